#include "serve/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "serve/request.h"

typedef struct host_and_port {
    char host[256];
    const char *port; /* "" if there is none */
} host_and_port;

static bool split(const char *text, host_and_port *out)
{
    bool is_bracketed = *text == '[';
    const char *host = text + is_bracketed;
    size_t size = strcspn(host, is_bracketed ? "]" : ":");

    if (size == 0 || size >= sizeof out->host || (is_bracketed && !host[size]))
        return false;
    const char *rest = host + size + is_bracketed;

    memcpy(out->host, host, size);
    out->host[size] = '\0';
    out->port = rest + (*rest == ':');
    return (!*rest || *rest == ':') && !out->port[strspn(out->port, "0123456789")];
}

static bool is_loopback_v4(struct in_addr address)
{
    return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return is_loopback_v4(((const struct sockaddr_in *)address)->sin_addr);
    return address->sa_family == AF_INET6 &&
           IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

bool serve_host_is_loopback(const char *host)
{
    host_and_port parts;
    struct in_addr v4;
    struct in6_addr v6;

    if (!split(host, &parts))
        return false;
    if (inet_pton(AF_INET, parts.host, &v4) == 1)
        return is_loopback_v4(v4);
    if (inet_pton(AF_INET6, parts.host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcasecmp(parts.host, "localhost") == 0;
}

serve_address_text serve_address_format(const struct sockaddr *address)
{
    bool is_v6 = address->sa_family == AF_INET6;
    serve_address_text out = {"-"};
    char host[80];
    char port[8];

    if (getnameinfo(address, is_v6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                    sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        (void)snprintf(out.text, sizeof out.text, is_v6 ? "[%s]:%s" : "%s:%s", host, port);
    return out;
}

/* -1, with errno, after a failure. */
static int listen_on(const struct addrinfo *address, serve_address_text *bound)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_storage taken = {0};
    socklen_t size = sizeof taken;

    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&taken, &size) != 0) {
        int cause = errno;

        (void)close(listener);
        errno = cause;
        return -1;
    }
    *bound = serve_address_format((const struct sockaddr *)&taken);
    return listener;
}

tarn_status serve_address_listen(const char *address, bool loopback_only, int *socket_out,
                                 serve_address_text *bound, tarn_error *err)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    tarn_status status = TARN_OK;
    host_and_port parts;

    *socket_out = -1;
    if (!split(address, &parts) || !*parts.port || strtoul(parts.port, NULL, 10) > UINT16_MAX)
        return serve_fail(err, TARN_ERR_INVALID,
                          "'%s' is not HOST:PORT, such as 127.0.0.1:8181 or [::1]:8181", address);
    int fault = getaddrinfo(parts.host, parts.port, &hints, &found);

    if (fault)
        return serve_fail(err, TARN_ERR_INVALID, "cannot listen on %s: %s", address,
                          gai_strerror(fault));
    /* Java looks for a name's IPv4 address first. */
    const struct addrinfo *chosen = found;

    for (const struct addrinfo *at = found; at && chosen->ai_family != AF_INET; at = at->ai_next)
        if (at->ai_family == AF_INET)
            chosen = at;
    if (loopback_only && !is_loopback(chosen->ai_addr))
        status = serve_fail(err, TARN_ERR_INVALID,
                            "other machines could reach %s, so it needs --tokens", address);
    else if ((*socket_out = listen_on(chosen, bound)) < 0)
        status = serve_fail(err, TARN_ERR_IO, "cannot listen on %s: %s", address, strerror(errno));
    freeaddrinfo(found);
    return status;
}
