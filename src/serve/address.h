/* Network addresses: where the server listens, and what counts as this machine. */
#ifndef TARN_SERVE_ADDRESS_H
#define TARN_SERVE_ADDRESS_H

#include <sys/socket.h>

#include <tarn/core.h>

/* `HOST:PORT`, with numbers only, and an IPv6 host in brackets. */
typedef struct serve_address_text {
    char text[96];
} serve_address_text;

serve_address_text serve_address_format(const struct sockaddr *address);

/* Listen on `HOST:PORT`. `*bound` has the port that was taken. Close `*socket_out` when done. */
tarn_status serve_address_listen(const char *address, bool loopback_only, int *socket_out,
                                 serve_address_text *bound, tarn_error *err);

/* Whether a Host header is `localhost` or a loopback address. It looks up no name. */
bool serve_host_is_loopback(const char *host);

#endif
