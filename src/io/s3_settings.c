/* Where S3 is, and how long to wait for it: from options, or else from the usual variables. */
#include "io/s3.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/text.h"

#define DEFAULT_REGION "us-east-1"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static bool is_same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (*a != *b && !(strchr(".-", *a) && strchr(".-", *b)))
            return false;
    return *a == *b;
}

const char *tarn__s3_option(const tarn_options *options, const char *name, const char **key)
{
    static const char *const prefixes[] = {"s3.", "s3a.", "fs.s3a."};

    for (size_t i = 0; (*key = tarn_options_key(options, i)); i++)
        for (size_t j = 0; j < COUNT_OF(prefixes); j++)
            if (starts_with(*key, prefixes[j]) && is_same_name(*key + strlen(prefixes[j]), name))
                return tarn_options_value(options, i);
    return NULL;
}

/* The key that an option was given under, or NULL, which no option has. */
static const char *key_of(const tarn_options *options, const char *name)
{
    const char *key;

    tarn__s3_option(options, name, &key);
    return key;
}

static const char *option_or_variable(const tarn_options *options, const char *name,
                                      const char *variable, const char *other_variable)
{
    const char *value = tarn_options_get(options, key_of(options, name));

    if (!value || !*value)
        value = getenv(variable);
    if ((!value || !*value) && other_variable)
        value = getenv(other_variable);
    return value && *value ? value : NULL;
}

/* AWS's own hosts name their region: s3.eu-west-1.amazonaws.com. */
static tarn_str region_in_host(const char *host)
{
    const char *end = strstr(host, ".amazonaws.com");
    const char *start = end;

    while (start && start > host && start[-1] != '.')
        start--;
    if (start && starts_with(start, "s3-"))
        start += strlen("s3-");
    if (!start || !memchr(start, '-', (size_t)(end - start)))
        return str_of(DEFAULT_REGION);
    return (tarn_str){start, (size_t)(end - start)};
}

static tarn_status read_place(s3_client *client, s3_settings *settings, tarn_error *err)
{
    const tarn_options *options = client->options;
    const char *host =
        option_or_variable(options, "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *region = tarn_options_get(options, key_of(options, "endpoint.region"));
    bool uses_tls = true;
    tarn_status status =
        tarn__option_bool(options, key_of(options, "connection.ssl.enabled"), &uses_tls, err);
    tarn_str named;
    size_t size;

    if (status != TARN_OK)
        return status;
    if (!region || !*region)
        region = option_or_variable(options, "region", "AWS_REGION", "AWS_DEFAULT_REGION");
    named = region ? str_of(region) : region_in_host(host ? host : "");
    settings->region = tarn__arena_strndup(&client->arena, named.data, named.size);
    if (settings->region && !host)
        host = tarn__arena_printf(&client->arena, "s3.%s.amazonaws.com%s", settings->region,
                                  starts_with(settings->region, "cn-") ? ".cn" : "");
    if (!settings->region || !host)
        return tarn__out_of_memory(err);
    if (settings->region[strspn(settings->region, HOST_CHARACTERS)])
        return tarn__fail(err, TARN_ERR_INVALID, "'%s' is not an S3 region", settings->region);

    if (starts_with(host, "http://") || starts_with(host, "https://")) {
        uses_tls = starts_with(host, "https://");
        host = strchr(host, ':') + strlen("://");
    }
    settings->scheme = uses_tls ? "https" : "http";
    size = strspn(host, HOST_CHARACTERS ":[]");
    if (size == 0 || host[size + strspn(host + size, "/")]) /* unquoted: it may hold a password */
        return tarn__fail(err, TARN_ERR_INVALID,
                          "the S3 endpoint must be a host and port, such as https://host:9000");
    settings->host = tarn__arena_strndup(&client->arena, host, size);
    settings->is_path_style = !strstr(host, ".amazonaws.com");
    return settings->host ? TARN_OK : tarn__out_of_memory(err);
}

/* Other options of Hadoop's are ignored, but ignoring these would store data less safely. */
static const char *encryption_option(const tarn_options *options)
{
    static const char *const names[] = {"encryption.algorithm", "server-side-encryption-algorithm"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *key;
        const char *value = tarn__s3_option(options, names[i], &key);

        if (value && *value)
            return key;
    }
    return NULL;
}

static tarn_status read_settings(s3_client *client, s3_settings *settings, tarn_error *err)
{
    const tarn_options *options = client->options;
    const char *bundle = option_or_variable(options, "ca-bundle", "AWS_CA_BUNDLE", NULL);
    tarn_status status;

    *settings = (s3_settings){.connect_millis = 10000, .stall_millis = 60000, .retry_limit = 5};
    settings->encryption_option = encryption_option(options);
    if (bundle && !(settings->ca_bundle = tarn__arena_strdup(&client->arena, bundle)))
        return tarn__out_of_memory(err);
    status = read_place(client, settings, err);
    if (status == TARN_OK)
        status = tarn__option_bool(options, key_of(options, "path.style.access"),
                                   &settings->is_path_style, err);
    if (status == TARN_OK)
        status =
            tarn__option_bool(options, key_of(options, "anonymous"), &settings->is_anonymous, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, "connect-timeout", &settings->connect_millis, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, key_of(options, "connection.establish.timeout"),
                                     &settings->connect_millis, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, key_of(options, "connection.timeout"),
                                     &settings->stall_millis, err);
    if (status == TARN_OK)
        status = tarn__option_int(options, key_of(options, "retry.limit"), 0, 100,
                                  &settings->retry_limit, err);
    return status;
}

tarn_status tarn__s3_read_settings(s3_client *client, tarn_error *err)
{
    tarn_status status = TARN_OK;

    pthread_mutex_lock(&client->mutex);
    if (!client->has_settings) {
        tarn__arena_reset(&client->arena);
        status = read_settings(client, &client->settings, err);
        client->has_settings = status == TARN_OK;
    }
    pthread_mutex_unlock(&client->mutex);
    return status;
}
