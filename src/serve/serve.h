/*
 * The server behind `tarn serve`: Paimon's REST protocol, and plans, over HTTP. It uses the
 * library's public API only. This is the one header of the folder that the command includes.
 */
#ifndef TARN_SERVE_SERVE_H
#define TARN_SERVE_SERVE_H

#include <tarn/options.h>

#define SERVE_DEFAULT_ADDRESS "127.0.0.1:8181"

typedef struct serve_options {
    const tarn_options *catalog; /* as for tarn_catalog_open(), with `uri` and `warehouse` */
    const char *address;         /* HOST:PORT, where port 0 takes any free port */
    const char *tokens_file;     /* or NULL, to serve loopback only and ask for no token */
    const char *tls_cert_file;   /* both or neither */
    const char *tls_key_file;
    int64_t index_poll_seconds; /* 0 to index nothing */
    /* Called once, when connections are being accepted. */
    void (*on_listening)(void *user, const char *url);
    void *user;
} serve_options;

/*
 * Serve until SIGTERM or SIGINT, and log to standard error. Call it before the process has started
 * any thread, since it blocks the signals that it waits for.
 */
tarn_status serve_run(const serve_options *options, tarn_error *err);

#endif
