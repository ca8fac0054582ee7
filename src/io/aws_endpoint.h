/* What the address of S3, or of a service that hands out credentials, says. Nothing is sent. */
#ifndef TARN_IO_AWS_ENDPOINT_H
#define TARN_IO_AWS_ENDPOINT_H

#include "base/arena.h"

typedef struct aws_endpoint {
    const char *scheme; /* "http" or "https" */
    const char *host;   /* with its port */
    const char *path;   /* starts with a slash */
} aws_endpoint;

/* `uses_tls` decides for text without a scheme. Messages call it `what`, and never quote it. */
tarn_status tarn__aws_endpoint_parse(const char *text, bool uses_tls, const char *what,
                                     tarn__arena *arena, aws_endpoint *out, tarn_error *err);

/* AWS's own host for a service in a region. NULL when out of memory. */
const char *tarn__aws_default_host(const char *service, const char *region, tarn__arena *arena);

/* The region that one of AWS's hosts is in. Empty for any other host. */
tarn_str tarn__aws_host_region(const char *host);

tarn_status tarn__aws_check_region(const char *region, tarn_error *err);

/* Whether the store at `host` is known to want the bucket in the host's name. */
bool tarn__aws_host_takes_buckets(const char *host);

bool tarn__aws_host_is_loopback(const char *host);

/* Whether `host` is loopback, or the address of the ECS or EKS agent on this machine. */
bool tarn__aws_host_is_container_agent(const char *host);

#endif
