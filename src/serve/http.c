#include "serve/http.h"

#ifdef HAVE_MICROHTTPD

#include <microhttpd.h>
#include <stdlib.h>
#include <unistd.h>

#include "dynamic/library.h"
#include "serve/address.h"
#include "serve/exchange.h"

#define MAX_CONNECTIONS 1024
#define MAX_IDLE_SECONDS 60
#define MAX_HEAD_SIZE (32 << 10)
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

#define MHD_FUNCTIONS(F)                                                                           \
    F(MHD_add_response_header)                                                                     \
    F(MHD_create_response_from_buffer)                                                             \
    F(MHD_destroy_response)                                                                        \
    F(MHD_get_connection_info)                                                                     \
    F(MHD_is_feature_supported)                                                                    \
    F(MHD_lookup_connection_value)                                                                 \
    F(MHD_queue_response)                                                                          \
    F(MHD_quiesce_daemon)                                                                          \
    F(MHD_start_daemon)                                                                            \
    F(MHD_stop_daemon)
DECLARE_LIBRARY(mhd, MHD_FUNCTIONS);
DEFINE_LIBRARY(mhd, MHD_FUNCTIONS, "libmicrohttpd.so.12", "libmicrohttpd12");

struct serve_http {
    struct MHD_Daemon *daemon;
    int listener; /* -1 until libmicrohttpd hands it back */
};

/* Only here is the target still encoded, so that `%2F` can be told from `/`. */
static void *on_target(void *service, const char *target, struct MHD_Connection *connection)
{
    (void)connection;
    return serve_exchange_new(service, target ? target : "");
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return tarn__mhd.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool add_headers(struct MHD_Response *out, const serve_exchange *exchange)
{
    const serve_response *response = &exchange->request.response;
    const struct {
        bool is_wanted;
        const char *name;
        const char *value;
    } headers[] = {
        {response->size > 0, "Content-Type", response->content_type},
        {response->code == 401, "WWW-Authenticate", "Bearer"},
        {exchange->service->is_draining, "Connection", "close"},
    };

    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (headers[i].is_wanted &&
            tarn__mhd.MHD_add_response_header(out, headers[i].name, headers[i].value) != MHD_YES)
            return false;
    return true;
}

/* The text lasts until on_completed(). */
static enum MHD_Result respond(struct MHD_Connection *connection, const serve_exchange *exchange)
{
    const serve_response *response = &exchange->request.response;
    struct MHD_Response *out = tarn__mhd.MHD_create_response_from_buffer(
        response->size, response->text, MHD_RESPMEM_PERSISTENT);

    if (!out)
        return MHD_NO;
    enum MHD_Result result = add_headers(out, exchange)
                                 ? tarn__mhd.MHD_queue_response(connection, response->code, out)
                                 : MHD_NO;

    tarn__mhd.MHD_destroy_response(out);
    return result;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **context)
{
    serve_exchange *exchange = *context;

    (void)user;
    (void)url;
    (void)version;
    if (!exchange)
        return MHD_NO;
    if (!*exchange->method) {
        serve_head head = {method, header(connection, "Authorization"), header(connection, "Host"),
                           header(connection, "Origin"), header(connection, "Content-Length")};

        return serve_exchange_begin(exchange, &head) ? MHD_YES : respond(connection, exchange);
    }
    if (*size) {
        bool goes_on = serve_exchange_append(exchange, data, *size);

        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    serve_exchange_run(exchange);
    return respond(connection, exchange);
}

static void on_completed(void *user, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode reason)
{
    const union MHD_ConnectionInfo *info =
        tarn__mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    serve_address_text peer = {"-"};

    (void)user;
    if (!*context)
        return;
    if (info && info->client_addr)
        peer = serve_address_format(info->client_addr);
    serve_exchange_end(*context, peer.text, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *context = NULL;
}

/* libmicrohttpd's own log stays off: its lines can quote a request. */
tarn_status serve_http_start(serve_service *service, int listener, const serve_tls *tls,
                             serve_http **out, tarn_error *err)
{
    struct MHD_OptionItem tls_options[] = {
        {tls->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, tls->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                     MHD_USE_POLL | MHD_USE_ITC | (tls->key ? MHD_USE_TLS : 0);
    tarn_status status = LOAD_LIBRARY(mhd, "the server", err);

    *out = NULL;
    if (status != TARN_OK)
        return status;
    if (tls->key && tarn__mhd.MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        return serve_fail(err, TARN_ERR_UNSUPPORTED, "this libmicrohttpd was built without TLS");
    serve_http *http = malloc(sizeof *http);

    if (!http)
        return serve_out_of_memory(err);
    http->listener = -1;
    http->daemon = tarn__mhd.MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, NULL, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, service, MHD_OPTION_NOTIFY_COMPLETED, on_completed,
        NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)MAX_IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEAD_SIZE,
        MHD_OPTION_ARRAY, tls_options, MHD_OPTION_END);
    if (!http->daemon) {
        free(http);
        return tls->key ? serve_fail(err, TARN_ERR_INVALID,
                                     "cannot start TLS: the certificate and its key must be PEM "
                                     "files that belong together, and the key not encrypted")
                        : serve_fail(err, TARN_ERR_IO, "cannot start the HTTP server");
    }
    *out = http;
    return TARN_OK;
}

void serve_http_stop_accepting(serve_http *http)
{
    http->listener = tarn__mhd.MHD_quiesce_daemon(http->daemon);
    /* New clients are refused at once, and do not wait in the backlog. */
    if (http->listener >= 0)
        (void)shutdown(http->listener, SHUT_RDWR);
}

void serve_http_stop(serve_http *http)
{
    if (!http)
        return;
    tarn__mhd.MHD_stop_daemon(http->daemon);
    if (http->listener >= 0)
        (void)close(http->listener);
    free(http);
}

#else

tarn_status serve_http_start(serve_service *service, int listener, const serve_tls *tls,
                             serve_http **out, tarn_error *err)
{
    (void)service;
    (void)listener;
    (void)tls;
    *out = NULL;
    return serve_fail(err, TARN_ERR_UNSUPPORTED,
                      "this tarn was built without libmicrohttpd, so it cannot serve");
}

void serve_http_stop_accepting(serve_http *http)
{
    (void)http;
}

void serve_http_stop(serve_http *http)
{
    (void)http;
}

#endif
