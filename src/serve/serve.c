/* The server's life: start, signals, and an orderly stop. */
#include "serve/serve.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "serve/address.h"
#include "serve/http.h"
#include "serve/log.h"

#define DRAIN_SECONDS 30
#define CANCEL_SECONDS 2
#define DEFAULT_POOL_SIZE "16"
#define MIN_PLAN_SLOTS 8
#define MAX_PEM_SIZE (1 << 20)

static tarn_status read_pem(const char *path, char **out, tarn_error *err)
{
    if (!path)
        return TARN_OK;
    *out = calloc(MAX_PEM_SIZE + 1, 1);
    if (!*out)
        return serve_out_of_memory(err);
    FILE *file = fopen(path, "re");

    if (!file)
        return serve_fail(err, TARN_ERR_INVALID, "cannot open %s: %s", path, strerror(errno));
    (void)fread(*out, 1, MAX_PEM_SIZE, file);
    bool is_whole = feof(file);

    (void)fclose(file);
    return is_whole ? TARN_OK : serve_fail(err, TARN_ERR_INVALID, "%s is not a PEM file", path);
}

static void log_warning(void *user, const char *message)
{
    (void)user;
    serve_log("warning: %s", message);
}

static bool is_cancelled(void *user)
{
    return ((serve_service *)user)->is_cancelled;
}

/* The library's own pool is sized for one job, not for many clients. */
static tarn_status open_catalog(serve_service *service, tarn_error *err)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);
    tarn_options *options;
    tarn_status status = tarn_options_copy(service->catalog_options, &options, err);

    if (status == TARN_OK && !tarn_options_get(options, "client-pool-size"))
        status = tarn_options_set(options, "client-pool-size", DEFAULT_POOL_SIZE, err);
    config.options = options;
    config.on_warning = log_warning;
    config.is_cancelled = is_cancelled;
    config.cancel_user = service;
    if (status == TARN_OK)
        status = tarn_catalog_open(&config, &service->catalog, err);
    tarn_options_free(options);
    return status;
}

static tarn_status open_service(const serve_options *options, serve_service *service,
                                tarn_error *err)
{
    long slots = 2 * sysconf(_SC_NPROCESSORS_ONLN);

    (void)sem_init(&service->plan_slots, 0,
                   slots > MIN_PLAN_SLOTS ? (unsigned)slots : MIN_PLAN_SLOTS);
    service->metrics = serve_metrics_new();
    if (!service->metrics)
        return serve_out_of_memory(err);
    service->catalog_options = options->catalog;
    tarn_status status = open_catalog(service, err);

    if (status != TARN_OK)
        return status;
    if (!tarn_catalog_warehouse(service->catalog))
        return serve_fail(err, TARN_ERR_INVALID, "the server needs a warehouse (--warehouse)");
    return options->tokens_file ? serve_tokens_open(options->tokens_file, &service->tokens, err)
                                : TARN_OK;
}

static void close_service(serve_service *service)
{
    service->is_cancelled = true;
    serve_indexer_stop(service->indexer);
    serve_metrics_free(service->metrics);
    (void)sem_destroy(&service->plan_slots);
    serve_tokens_free(service->tokens);
    tarn_catalog_close(service->catalog);
}

/* Threads inherit the mask, so only sigwait() sees these signals. */
static void prepare_process(sigset_t *signals)
{
    struct rlimit files;

    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    /* The usual soft limit of 1,024 leaves no descriptor for files once connections are many. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
    serve_json_init();
}

static void reload_tokens(serve_service *service)
{
    tarn_error err;
    size_t count;

    if (!service->tokens)
        serve_log("there is no tokens file to reload");
    else if (serve_tokens_reload(service->tokens, &count, &err) == TARN_OK)
        serve_log("reloaded the tokens: %zu in all", count);
    else
        serve_log("kept the old tokens: %s", err.message);
}

/* Ends early if another SIGTERM or SIGINT comes. */
static void wait_for_requests(const serve_service *service, const sigset_t *signals, double seconds)
{
    const struct timespec pause = {.tv_nsec = 10L * 1000 * 1000};
    double deadline = serve_seconds() + seconds;

    while (service->requests_in_flight > 0 && serve_seconds() < deadline) {
        int number = sigtimedwait(signals, NULL, &pause);

        if (number == SIGTERM || number == SIGINT)
            return;
    }
}

static void serve_until_stopped(serve_service *service, serve_http *http, const sigset_t *signals)
{
    int number;

    while (sigwait(signals, &number) == 0 && number == SIGHUP)
        reload_tokens(service);
    service->is_draining = true;
    serve_http_stop_accepting(http);
    serve_log("stopping; requests in flight: %zu", (size_t)service->requests_in_flight);
    wait_for_requests(service, signals, DRAIN_SECONDS);
    /* Calls that still wait for a lock or a server give up, and their clients are told. */
    service->is_cancelled = true;
    wait_for_requests(service, signals, CANCEL_SECONDS);
}

tarn_status serve_run(const serve_options *options, tarn_error *err)
{
    serve_service service = {0};
    serve_tls tls = {0};
    serve_http *http = NULL;
    serve_address_text bound;
    char url[sizeof bound.text + sizeof "https://"];
    sigset_t signals;
    int listener;

    prepare_process(&signals);
    tarn_status status = open_service(options, &service, err);

    if (status != TARN_OK)
        goto done;
    status = read_pem(options->tls_cert_file, &tls.certificate, err);
    if (status != TARN_OK)
        goto done;
    status = read_pem(options->tls_key_file, &tls.key, err);
    if (status != TARN_OK)
        goto done;
    status = serve_address_listen(options->address, !service.tokens, &listener, &bound, err);
    if (status != TARN_OK)
        goto done;
    if (options->index_poll_seconds)
        status = serve_indexer_start(service.catalog, options->index_poll_seconds, &service.indexer,
                                     err);
    if (status != TARN_OK) {
        (void)close(listener);
        goto done;
    }
    status = serve_http_start(&service, listener, &tls, &http, err);
    if (status != TARN_OK)
        goto done;

    if (!tls.key && !serve_host_is_loopback(bound.text))
        serve_log("warning: without TLS, tokens cross the network as plain text");
    (void)snprintf(url, sizeof url, "%s://%s", tls.key ? "https" : "http", bound.text);
    options->on_listening(options->user, url);
    serve_until_stopped(&service, http, &signals);
done:
    serve_http_stop(http);
    close_service(&service);
    free(tls.certificate);
    free(tls.key);
    return status;
}
