/* Where S3 is, and how long to wait for it: from options, the usual variables or a profile. */
#include "io/s3.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/text.h"
#include "io/aws_profile.h"
#include "io/aws_sources.h"

#define DEFAULT_REGION "us-east-1"

static bool is_same_name(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (*a != *b && !(strchr(".-", *a) && strchr(".-", *b)))
            return false;
    return *a == *b;
}

/* Those that Java Paimon reads come first, and win over the others. */
static const char *const PREFIXES[] = {"s3.",    "s3a.",           "fs.s3a.",
                                       "fs.s3.", "hadoop.fs.s3a.", "spark.hadoop.fs.s3a."};
#define PAIMON_PREFIX_COUNT 3

static const struct {
    const char *spelling;
    const char *name;
} SYNONYMS[] = {{"accessKeyId", "access-key"},
                {"accessKeySecret", "secret-key"},
                {"securityToken", "session-token"},
                {"security-token", "session-token"}};

/* What follows a key's prefix, or NULL if it is not S3's. */
static const char *after_prefix(const char *key, bool *is_paimons)
{
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        *is_paimons = i < PAIMON_PREFIX_COUNT;
        if (starts_with(key, PREFIXES[i]))
            return key + strlen(PREFIXES[i]);
    }
    return NULL;
}

/* What follows `bucket.NAME.`, or NULL. */
static const char *after_bucket(const char *rest, tarn_str bucket)
{
    if (!rest || !starts_with(rest, "bucket."))
        return NULL;
    rest += strlen("bucket.");
    return strncmp(rest, bucket.data, bucket.size) == 0 && rest[bucket.size] == '.'
               ? rest + bucket.size + 1
               : NULL;
}

bool tarn__s3_has_bucket_options(const tarn_options *options, tarn_str bucket)
{
    bool is_paimons;

    for (size_t i = 0; i < tarn_options_count(options); i++)
        if (after_bucket(after_prefix(tarn_options_key(options, i), &is_paimons), bucket))
            return true;
    return false;
}

static bool spells(const char *text, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (is_same_name(text, SYNONYMS[i].spelling))
            text = SYNONYMS[i].name;
    return is_same_name(text, name);
}

const char *tarn__s3_option(const s3_client *client, const char *name, const char **key)
{
    int best_rank = -1;

    *key = NULL;
    for (size_t i = 0; i < tarn_options_count(client->options); i++) {
        bool is_paimons;
        const char *rest = after_prefix(tarn_options_key(client->options, i), &is_paimons);
        const char *own = client->bucket ? after_bucket(rest, str_of(client->bucket)) : NULL;
        int rank = (own ? 2 : 0) + is_paimons;

        if (rest && rank > best_rank && spells(own ? own : rest, name)) {
            best_rank = rank;
            *key = tarn_options_key(client->options, i);
        }
    }
    return tarn_options_get(client->options, *key);
}

const char *tarn__s3_key(const s3_client *client, const char *name)
{
    const char *key;

    tarn__s3_option(client, name, &key);
    return key;
}

const char *tarn__aws_variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

const char *tarn__s3_setting(const s3_client *client, const char *name, const char *variable)
{
    const char *key;
    const char *value = tarn__s3_option(client, name, &key);

    if (value && *value)
        return value;
    return variable ? tarn__aws_variable(variable) : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static tarn_status read_flag(const s3_client *client, const char *name, bool *value,
                             tarn_error *err)
{
    return tarn__option_bool(client->options, tarn__s3_key(client, name), value, err);
}

/* `address` is NULL for AWS's own. The region in its name wins over the profile's. */
static tarn_status read_region(s3_client *client, const tarn_options *profile, const char *address,
                               s3_settings *settings, tarn_error *err)
{
    const char *given = either(tarn__s3_setting(client, "endpoint.region", NULL),
                               either(tarn__s3_setting(client, "region", "AWS_REGION"),
                                      tarn__aws_variable("AWS_DEFAULT_REGION")));
    tarn_str region = given ? str_of(given) : tarn__aws_host_region(either(address, ""));

    if (region.size == 0)
        region = str_of(either(tarn_options_get(profile, "region"), DEFAULT_REGION));
    settings->region = tarn__arena_strndup(&client->arena, region.data, region.size);
    return settings->region ? tarn__aws_check_region(settings->region, err)
                            : tarn__out_of_memory(err);
}

static tarn_status read_endpoint(s3_client *client, const char *address, s3_settings *settings,
                                 tarn_error *err)
{
    aws_endpoint endpoint;
    bool uses_tls = true;
    tarn_status status = read_flag(client, "connection.ssl.enabled", &uses_tls, err);

    if (status != TARN_OK)
        return status;
    if (!address && !(address = tarn__aws_default_host("s3", settings->region, &client->arena)))
        return tarn__out_of_memory(err);
    status = tarn__aws_endpoint_parse(address, uses_tls, "the S3 endpoint", &client->arena,
                                      &endpoint, err);
    if (status != TARN_OK)
        return status;
    if (endpoint.path[strspn(endpoint.path, "/")])
        return tarn__fail(err, TARN_ERR_INVALID,
                          "the S3 endpoint must be a host and port, without a path");
    settings->scheme = endpoint.scheme;
    settings->host = endpoint.host;
    return TARN_OK;
}

static tarn_status read_place(s3_client *client, const tarn_options *profile, s3_settings *settings,
                              tarn_error *err)
{
    const char *given = either(tarn__s3_setting(client, "endpoint", "AWS_ENDPOINT_URL_S3"),
                               tarn__aws_variable("AWS_ENDPOINT_URL"));
    const char *address = either(given, either(tarn_options_get(profile, "s3.endpoint_url"),
                                               tarn_options_get(profile, "endpoint_url")));
    /* A profile's style is for the profile's endpoint. */
    const char *style = either(given ? NULL : tarn_options_get(profile, "s3.addressing_style"), "");
    const char *bundle = either(tarn__s3_setting(client, "ca-bundle", "AWS_CA_BUNDLE"),
                                tarn_options_get(profile, "ca_bundle"));

    if (bundle && !(settings->ca_bundle = tarn__arena_strdup(&client->arena, bundle)))
        return tarn__out_of_memory(err);
    tarn_status status = read_region(client, profile, address, settings, err);
    if (status != TARN_OK)
        return status;
    status = read_endpoint(client, address, settings, err);
    if (status != TARN_OK)
        return status;
    settings->is_path_style =
        strcmp(style, "path") == 0 ||
        (strcmp(style, "virtual") != 0 && !tarn__aws_host_takes_buckets(settings->host));
    return read_flag(client, "path.style.access", &settings->is_path_style, err);
}

static tarn_status read_place_and_profile(s3_client *client, s3_settings *settings, tarn_error *err)
{
    tarn_options *profile = NULL;
    tarn_status status = tarn__aws_profile_read_current(client, &profile, err);

    if (status == TARN_OK)
        status = read_place(client, profile, settings, err);
    tarn_options_free(profile);
    return status;
}

void tarn__s3_refuse_option(const s3_client *client, s3_settings *settings, const char *name,
                            bool stops_reads, const char *remedy)
{
    if (!tarn__s3_setting(client, name, NULL) || settings->unmet_stops_reads)
        return;
    settings->unmet_option = tarn__s3_key(client, name);
    settings->unmet_remedy = remedy;
    settings->unmet_stops_reads = stops_reads;
}

static tarn_status read_proxy(const s3_client *client, s3_settings *settings, tarn_error *err)
{
    tarn_status status = tarn__option_bool(
        client->options, tarn__s3_key(client, "proxy.ssl.enabled"), &settings->proxy_has_tls, err);

    settings->proxy = tarn__s3_setting(client, "proxy.host", NULL);
    settings->proxy_user = tarn__s3_setting(client, "proxy.username", NULL);
    settings->proxy_password = tarn__s3_setting(client, "proxy.password", NULL);
    settings->proxy_port = settings->proxy_has_tls ? 443 : 80;
    if (status != TARN_OK || !settings->proxy)
        return status;
    return tarn__option_int(client->options, tarn__s3_key(client, "proxy.port"), 1, UINT16_MAX,
                            &settings->proxy_port, err);
}

static tarn_status read_timeouts(const s3_client *client, s3_settings *settings, tarn_error *err)
{
    const char *keys[] = {"connect-timeout", tarn__s3_key(client, "connection.establish.timeout"),
                          tarn__s3_key(client, "connection.timeout")};
    int64_t *values[] = {&settings->connect_millis, &settings->connect_millis,
                         &settings->stall_millis};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        tarn_status status = tarn__option_millis(client->options, keys[i], values[i], err);

        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

static tarn_status read_flags(const s3_client *client, s3_settings *settings, tarn_error *err)
{
    static const char *const NAMES[] = {"anonymous", "request.md5.header",
                                        "create.conditional.enabled"};
    bool *values[] = {&settings->is_anonymous, &settings->sends_checksums,
                      &settings->has_conditional_writes};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        tarn_status status = read_flag(client, NAMES[i], values[i], err);

        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

static tarn_status read_settings(s3_client *client, s3_settings *settings, tarn_error *err)
{
    static tarn_status (*const READERS[])(const s3_client *, s3_settings *, tarn_error *) = {
        read_flags, read_proxy, read_timeouts, tarn__s3_read_retry_options};

    *settings = (s3_settings){.connect_millis = 10000,
                              .stall_millis = 60000,
                              .sends_checksums = true,
                              .has_conditional_writes = true};
    /* Ignoring these would store data less safely, or in another place. Others are ignored. */
    tarn__s3_refuse_option(client, settings, "acl.default", false,
                           "tarn sets no ACL; use a bucket policy, and leave the option out");
    tarn__s3_refuse_option(client, settings, "accesspoint.arn", true,
                           "use the access point's alias as the bucket's name");
    /* A host that supplies the credentials has seen to any role. */
    tarn_status status =
        client->provider.fetch ? TARN_OK : tarn__aws_choose_sources(client, settings, err);

    for (size_t i = 0; status == TARN_OK && i < COUNT_OF(READERS); i++)
        status = READERS[i](client, settings, err);
    if (status != TARN_OK)
        return status;
    status = read_place_and_profile(client, settings, err);
    return status == TARN_OK ? tarn__s3_read_encryption(client, settings, err) : status;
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
