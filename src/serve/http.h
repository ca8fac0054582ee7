/* HTTP and TLS, by libmicrohttpd. Each connection has a thread, since handlers block. */
#ifndef TARN_SERVE_HTTP_H
#define TARN_SERVE_HTTP_H

#include "serve/service.h"

typedef struct serve_http serve_http;

/* PEM text, which must outlive the server. Both are NULL for plain HTTP. */
typedef struct serve_tls {
    char *certificate;
    char *key;
} serve_tls;

/* Serve a listening socket, which the caller must not close afterwards. */
tarn_status serve_http_start(serve_service *service, int listener, const serve_tls *tls,
                             serve_http **out, tarn_error *err);

/* Accept no more connections. Those that are open go on. */
void serve_http_stop_accepting(serve_http *http);

/* Close every connection, and wait for their threads. Accepts NULL. */
void serve_http_stop(serve_http *http);

#endif
