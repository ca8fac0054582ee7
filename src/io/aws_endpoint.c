#include "io/aws_endpoint.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/text.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define GLOBAL_REGION "us-east-1"
#define LOOPBACK_NETWORK 127

tarn_status tarn__aws_endpoint_parse(const char *text, bool uses_tls, const char *what,
                                     tarn__arena *arena, aws_endpoint *out, tarn_error *err)
{
    if (starts_with(text, "http://") || starts_with(text, "https://")) {
        uses_tls = starts_with(text, "https://");
        text = strchr(text, ':') + strlen("://");
    }
    size_t size = strspn(text, HOST_CHARACTERS ":[]");

    if (size == 0 || (text[size] && text[size] != '/') || strpbrk(text, " \t\r\n"))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "%s must be a host and port, such as https://host:9000", what);
    *out = (aws_endpoint){uses_tls ? "https" : "http", tarn__arena_strndup(arena, text, size),
                          tarn__arena_strdup(arena, text[size] ? text + size : "/")};
    return out->host && out->path ? TARN_OK : tarn__out_of_memory(err);
}

const char *tarn__aws_default_host(const char *service, const char *region, tarn__arena *arena)
{
    return tarn__arena_printf(arena, "%s.%s.amazonaws.com%s", service, region,
                              starts_with(region, "cn-") ? ".cn" : "");
}

/* s3.eu-west-1.amazonaws.com, s3-eu-west-1.amazonaws.com, or PrivateLink's
 * bucket.vpce-ID.s3.eu-west-1.vpce.amazonaws.com */
tarn_str tarn__aws_host_region(const char *host)
{
    const char *end = strstr(host, ".vpce.amazonaws.com");

    if (!end)
        end = strstr(host, ".amazonaws.com");
    if (!end)
        return str_of("");
    const char *start = end;

    while (start > host && start[-1] != '.')
        start--;
    if (starts_with(start, "s3-"))
        start += strlen("s3-");
    if (!memchr(start, '-', (size_t)(end - start)) || starts_with(start, "external-1."))
        return str_of(GLOBAL_REGION);
    return (tarn_str){start, (size_t)(end - start)};
}

tarn_status tarn__aws_check_region(const char *region, tarn_error *err)
{
    if (region[strspn(region, HOST_CHARACTERS)])
        return tarn__fail(err, TARN_ERR_INVALID, "'%s' is not an S3 region", region);
    return TARN_OK;
}

bool tarn__aws_host_takes_buckets(const char *host)
{
    /* AWS, Alibaba's OSS and Tencent's COS. */
    return strstr(host, ".amazonaws.com") || strstr(host, ".aliyuncs.com") ||
           strstr(host, ".myqcloud.com");
}

static tarn_str without_port(const char *host)
{
    return (tarn_str){host, *host == '[' ? strcspn(host, "]") + (strchr(host, ']') != NULL)
                                         : strcspn(host, ":")};
}

bool tarn__aws_host_is_loopback(const char *host)
{
    tarn_str name = without_port(host);
    char text[INET6_ADDRSTRLEN];
    struct in_addr address;

    (void)snprintf(text, sizeof text, "%.*s", (int)name.size, name.data);
    if (inet_pton(AF_INET, text, &address) == 1)
        return ntohl(address.s_addr) >> 24 == LOOPBACK_NETWORK;
    return tarn__equal_fold(name, "localhost") || tarn__equal_fold(name, "[::1]");
}

bool tarn__aws_host_is_container_agent(const char *host)
{
    tarn_str name = without_port(host);

    return tarn__aws_host_is_loopback(host) || tarn__equal_fold(name, "169.254.170.2") ||
           tarn__equal_fold(name, "169.254.170.23") || tarn__equal_fold(name, "[fd00:ec2::23]");
}
