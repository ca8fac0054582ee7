#include "serve/exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "serve/address.h"
#include "serve/log.h"
#include "serve/routes.h"

#define MAX_BODY_SIZE ((size_t)SERVE_MAX_BODY_MIB << 20)
#define MAX_SIZE_OF_ALL_BODIES ((size_t)256 << 20)
#define MAX_SIZE_OF_ALL_TREES ((size_t)1 << 30)
#define MAX_UPLOAD_SECONDS 120
#define MAX_LOGGED_PATH 600
#define NO_ROOM "the server has no room for another body just now"

serve_exchange *serve_exchange_new(serve_service *service, const char *target)
{
    size_t size = strlen(target) + 1;
    serve_exchange *exchange = malloc(sizeof *exchange + size);

    if (!exchange)
        return NULL;
    *exchange = (serve_exchange){.request = {.service = service,
                                             .catalog = service->catalog,
                                             .catalog_options = service->catalog_options},
                                 .service = service,
                                 .started = serve_seconds()};
    memcpy(exchange->target, target, size);
    service->requests_in_flight++;
    return exchange;
}

static void refuse(serve_exchange *exchange, unsigned code, const char *message)
{
    serve_reply_error(&exchange->request, code, NULL, NULL, "%s", message);
}

static void refuse_long_body(serve_exchange *exchange)
{
    serve_reply_error(&exchange->request, 413, NULL, NULL, "the body is longer than %d MiB",
                      SERVE_MAX_BODY_MIB);
}

/* It replaces any other refusal, so that a stranger learns nothing. */
static void check_access(serve_exchange *exchange, const serve_head *head)
{
    const serve_route *route = exchange->request.route;
    serve_access needed = route ? route->access : SERVE_READ;

    if (needed == SERVE_PUBLIC)
        return;
    if (!exchange->service->tokens) {
        /* A web page can make a browser call loopback, also under a name of the page's own. */
        if (head->origin || (head->host && !serve_host_is_loopback(head->host)))
            refuse(exchange, 403,
                   "a server without tokens answers only to localhost, and not to web pages");
        return;
    }
    serve_access granted = serve_tokens_check(exchange->service->tokens, head->authorization);

    if (granted == SERVE_PUBLIC)
        refuse(exchange, 401, "the request has no valid bearer token");
    else if (granted < needed)
        refuse(exchange, 403, "this token may only read");
}

bool serve_exchange_begin(serve_exchange *exchange, const serve_head *head)
{
    serve_request *request = &exchange->request;
    bool is_too_long =
        head->content_length && strtoull(head->content_length, NULL, 10) > MAX_BODY_SIZE;
    tarn_error err;
    tarn_status status = serve_request_parse_target(request, exchange->target, &err);

    (void)snprintf(exchange->method, sizeof exchange->method, "%s",
                   *head->method ? head->method : "-");
    if (status == TARN_OK)
        serve_route_find(request, head->method);
    else
        serve_reply_failure(request, status, &err);
    if (is_too_long)
        refuse_long_body(exchange);
    check_access(exchange, head);
    return !is_too_long;
}

static void drop_body(serve_exchange *exchange)
{
    exchange->service->body_bytes -= exchange->body_capacity;
    exchange->body_capacity = 0;
    free(exchange->body);
    exchange->body = NULL;
}

static bool reserve_body(serve_exchange *exchange, size_t size)
{
    if (size <= exchange->body_capacity)
        return true;
    size_t capacity = size < MAX_BODY_SIZE / 2 ? 2 * size : MAX_BODY_SIZE;
    size_t added = capacity - exchange->body_capacity;

    exchange->body_capacity = capacity;
    if (atomic_fetch_add(&exchange->service->body_bytes, added) + added > MAX_SIZE_OF_ALL_BODIES)
        return false;
    char *body = realloc(exchange->body, capacity);

    if (body)
        exchange->body = body;
    return body != NULL;
}

/* A refused request's body is read and thrown away, or its client might never see the response. */
bool serve_exchange_append(serve_exchange *exchange, const char *data, size_t size)
{
    const serve_response *response = &exchange->request.response;
    size_t offset = exchange->body_size;

    exchange->body_size += size;
    if (exchange->body_size > 2 * MAX_BODY_SIZE ||
        serve_seconds() - exchange->started > MAX_UPLOAD_SECONDS)
        return false;
    if (response->code || size == 0)
        return true;
    if (exchange->body_size > MAX_BODY_SIZE)
        refuse_long_body(exchange);
    else if (!reserve_body(exchange, exchange->body_size))
        refuse(exchange, 503, NO_ROOM);
    else
        memcpy(exchange->body + offset, data, size);
    if (response->code)
        drop_body(exchange);
    return true;
}

/* A body may take far more memory once it is parsed, and keeps that while it waits for a lock. */
static tarn_status parse_body(serve_exchange *exchange, tarn_error *err)
{
    size_t most = serve_json_most_bytes(exchange->body_size);

    if (atomic_fetch_add(&exchange->service->tree_bytes, most) + most > MAX_SIZE_OF_ALL_TREES) {
        exchange->service->tree_bytes -= most;
        return serve_fail(err, TARN_ERR_UNAVAILABLE, NO_ROOM);
    }
    exchange->tree_bytes = most;
    return serve_json_parse(exchange->body, exchange->body_size, &exchange->request.body, err);
}

static tarn_status handle(serve_exchange *exchange, tarn_error *err)
{
    serve_request *request = &exchange->request;

    /* Without a token, nobody gets to fill the server's memory with a parsed body. */
    if (request->route->access != SERVE_PUBLIC &&
        (exchange->body_size || strcmp(request->route->method, "POST") == 0)) {
        tarn_status status = parse_body(exchange, err);

        if (status != TARN_OK)
            return status;
        if (!json_is_object(request->body))
            return serve_fail(err, TARN_ERR_INVALID, "the body must be a JSON object");
    }
    return request->route->handle(request, err);
}

/* Any change to a table may have given it another snapshot. */
static void notify_indexer(const serve_request *request)
{
    const char *database = serve_param(request, "database");
    const char *table = serve_param(request, "table");

    if (request->service->indexer && request->route->access == SERVE_WRITE && database && table)
        serve_indexer_notify(request->service->indexer, database, table);
}

void serve_exchange_run(serve_exchange *exchange)
{
    serve_request *request = &exchange->request;
    tarn_error err = {0};

    if (request->response.code)
        return;
    tarn_status status = handle(exchange, &err);

    if (status != TARN_OK)
        serve_reply_failure(request, status, &err);
    else if (!request->response.code)
        request->response.code = 200;
    if (status != TARN_OK && request->response.code >= 500)
        exchange->failure = strdup(err.message);
    if (request->response.code == 200)
        notify_indexer(request);
}

/* The query and the headers are left out, since they may hold secrets. */
static void log_exchange(const serve_exchange *exchange, const char *peer, double seconds,
                         bool was_sent)
{
    const serve_response *response = &exchange->request.response;
    size_t path_size = *exchange->target == '/' ? strcspn(exchange->target, "? ") : 0;

    serve_log("%s %s %.*s%s %u %zu %.1fms%s%s%s", peer, *exchange->method ? exchange->method : "-",
              (int)(path_size < MAX_LOGGED_PATH ? path_size : MAX_LOGGED_PATH), exchange->target,
              path_size ? "" : "-", response->code, response->size, 1000 * seconds,
              was_sent ? "" : " (not delivered)", exchange->failure ? " " : "",
              exchange->failure ? exchange->failure : "");
}

void serve_exchange_end(serve_exchange *exchange, const char *peer, bool was_sent)
{
    serve_service *service = exchange->service;
    const serve_route *route = exchange->request.route;
    double seconds = serve_seconds() - exchange->started;

    serve_metrics_count_request(service->metrics, route ? route->name : "none",
                                exchange->request.response.code, seconds);
    log_exchange(exchange, peer, seconds, was_sent);
    drop_body(exchange);
    serve_request_clear(&exchange->request);
    service->tree_bytes -= exchange->tree_bytes;
    free(exchange->failure);
    free(exchange);
    service->requests_in_flight--;
}
