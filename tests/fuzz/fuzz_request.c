/*
 * A request to the server: its target, route, token, body and filter tree. The input is the method,
 * the target, the Authorization header and the Host header, a line each, and then the body. The
 * catalog lies where no file can be, so a handler stops at its first call that needs one.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "serve/exchange.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static serve_service service;
static serve_tokens *tokens;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void open_tokens(void)
{
    static const char LINES[] = "r read\nw write\n";
    static char path[] = "/tmp/tarn-fuzz-tokens-XXXXXX";
    int file = mkstemp(path);

    require(file >= 0 && write(file, LINES, strlen(LINES)) == (ssize_t)strlen(LINES));
    require(serve_tokens_open(path, &tokens, NULL) == TARN_OK);
    require(close(file) == 0 && unlink(path) == 0);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);

    (void)argc;
    (void)argv;
    config.uri = "/dev/null/catalog.db";
    config.warehouse = "/dev/null/warehouse";
    require(tarn_catalog_open(&config, &service.catalog, NULL) == TARN_OK);
    require(sem_init(&service.plan_slots, 0, 1) == 0);
    service.metrics = serve_metrics_new();
    open_tokens();
    serve_json_init();
    /* The request log goes nowhere. libFuzzer and the sanitizers keep the real stream. */
    stderr = fopen("/dev/null", "we");
    require(service.metrics && stderr);
    return 0;
}

static const char *take_line(char **at)
{
    char *line = *at;
    char *end = line + strcspn(line, "\n");

    *at = *end ? end + 1 : end;
    *end = '\0';
    return line;
}

/* A failure has the protocol's body, and nobody gets further than their token allows. */
static void check_response(const serve_exchange *exchange, const serve_head *head)
{
    const serve_response *response = &exchange->request.response;
    const serve_route *route = exchange->request.route;
    json_t *json;

    if (service.tokens && route && serve_tokens_check(tokens, head->authorization) < route->access)
        require(response->code == 401 || response->code == 403);
    if (response->code == 200)
        return;
    require(serve_json_parse(response->text, response->size, &json, NULL) == TARN_OK);
    require(json_integer_value(json_object_get(json, "code")) == response->code);
    require(json_is_string(json_object_get(json, "message")));
    json_decref(json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    serve_head head = {0};

    require(text);
    char *at = memcpy(text, data, size);

    head.method = take_line(&at);
    const char *target = take_line(&at);

    head.authorization = take_line(&at);
    head.host = take_line(&at);
    service.tokens = *head.authorization ? tokens : NULL;

    serve_exchange *exchange = serve_exchange_new(&service, target);
    size_t body_size = size - (size_t)(at - text);

    require(exchange && serve_exchange_begin(exchange, &head));
    require(serve_exchange_append(exchange, at, body_size / 3));
    require(serve_exchange_append(exchange, at + body_size / 3, body_size - body_size / 3));
    serve_exchange_run(exchange);
    check_response(exchange, &head);
    serve_exchange_end(exchange, "-", true);
    require(service.body_bytes == 0 && service.requests_in_flight == 0);
    free(text);
    return 0;
}
