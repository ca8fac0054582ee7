/*
 * A request from its first line to its response: checks, routing, the body, the handler and the
 * log. It knows no HTTP library and no socket.
 */
#ifndef TARN_SERVE_EXCHANGE_H
#define TARN_SERVE_EXCHANGE_H

#include "serve/service.h"

#define SERVE_MAX_BODY_MIB 16

/* Each header is NULL if it was not sent. */
typedef struct serve_head {
    const char *method;
    const char *authorization;
    const char *host;
    const char *origin;
    const char *content_length;
} serve_head;

typedef struct serve_exchange {
    serve_request request;
    serve_service *service;
    double started;
    char method[16]; /* "" until the headers have come */
    char *body;
    size_t body_capacity;
    size_t body_size;  /* counts what was thrown away too */
    size_t tree_bytes; /* its part of the service's */
    char *failure;     /* for the log: why the server itself failed */
    char target[];
} serve_exchange;

/* `target` is the path and the query, as they were sent. NULL when out of memory. */
serve_exchange *serve_exchange_new(serve_service *service, const char *target);

/* False if the body is not worth waiting for, so that the response should be sent at once. */
bool serve_exchange_begin(serve_exchange *exchange, const serve_head *head);

/* The next piece of the body. False if the connection should be closed with no response. */
bool serve_exchange_append(serve_exchange *exchange, const char *data, size_t size);

/* Make `request.response`, unless the request has been refused already. */
void serve_exchange_run(serve_exchange *exchange);

/* Log it and free it. `peer` is the client's address. */
void serve_exchange_end(serve_exchange *exchange, const char *peer, bool was_sent);

#endif
