/* Server-side encryption: from the options to the headers that ask for it. */
#include "io/s3.h"

#include "base/json.h"
#include "base/options.h"
#include "base/text.h"
#include "io/aws_endpoint.h"
#include "io/aws_signature.h"
#include "io/aws_sources.h"

#define HEADER "x-amz-server-side-encryption"
#define CUSTOMER_KEY_SIZE 32

/* Hadoop's names, Hadoop's older names, and Trino's and Iceberg's. */
static const char *const ALGORITHM_OPTIONS[] = {
    "encryption.algorithm", "server-side-encryption-algorithm", "sse.type", NULL};
static const char *const KEY_OPTIONS[] = {"encryption.key", "server-side-encryption.key", "sse.key",
                                          "sse.kms-key-id", "sse.customer-key",           NULL};

static const struct {
    const char *spelling;
    const char *value; /* of the header; NULL for a customer's key */
} ALGORITHMS[] = {
    {"AES256", "AES256"},         {"SSE-S3", "AES256"}, {"s3", "AES256"},
    {"SSE-KMS", "aws:kms"},       {"kms", "aws:kms"},   {"aws:kms", "aws:kms"},
    {"DSSE-KMS", "aws:kms:dsse"}, {"SSE-C", NULL},      {"custom", NULL},
    {"customer", NULL},
};

/* The value of the first of `names` that is set, or NULL. One for the bucket wins. */
static const char *find_option(const s3_client *client, const char *const *names, const char **name)
{
    const char *found = NULL;

    for (; *names; names++) {
        const char *value = tarn__s3_setting(client, *names, NULL);
        bool is_for_bucket = value && strstr(tarn__s3_key(client, *names), ".bucket.");

        if (value && (!found || is_for_bucket)) {
            found = value;
            *name = *names;
        }
        if (is_for_bucket)
            break;
    }
    return found;
}

static bool add_header(s3_client *client, s3_encryption *out, const char *suffix, tarn_str value)
{
    out->headers[out->header_count] =
        tarn__arena_printf(&client->arena, HEADER "%s: %.*s", suffix, (int)value.size, value.data);
    return out->headers[out->header_count++] != NULL;
}

static tarn_status add_customer_key(s3_client *client, s3_settings *settings, const char *key,
                                    tarn_error *err)
{
    s3_encryption *out = &settings->encryption;
    tarn_str text = tarn__trim(str_of(key ? key : ""));
    tarn__buf bytes = {0};
    tarn__buf canonical = {0};
    const char *md5;
    tarn_status status;

    if (strcmp(settings->scheme, "https") != 0 && !tarn__aws_host_is_loopback(settings->host))
        return tarn__fail(
            err, TARN_ERR_INVALID,
            "SSE-C sends the key with each request, so it needs an https:// endpoint");
    if (!tarn__read_base64(&bytes, text) || bytes.size != CUSTOMER_KEY_SIZE) {
        status = bytes.failed ? tarn__out_of_memory(err)
                              : tarn__fail(err, TARN_ERR_INVALID,
                                           "SSE-C needs s3.encryption.key: 32 bytes in Base64");
        goto done;
    }
    status = tarn__aws_md5((tarn_bytes){bytes.data, bytes.size}, &client->arena, &md5, err);
    if (status != TARN_OK)
        goto done;
    out->has_customer_key = true;
    if (!tarn__write_base64(&canonical, bytes.data, bytes.size) ||
        !add_header(client, out, "-customer-algorithm", str_of("AES256")) ||
        !add_header(client, out, "-customer-key",
                    (tarn_str){(char *)canonical.data, canonical.size}) ||
        !add_header(client, out, "-customer-key-MD5", str_of(md5)))
        status = tarn__out_of_memory(err);
done:
    tarn__buf_free(&bytes);
    tarn__buf_free(&canonical);
    return status;
}

static tarn_status parse_context(const char *rest, json_t *pairs, tarn_error *err)
{
    tarn_str item;

    while (tarn__next_item(&rest, &item)) {
        const char *equals = memchr(item.data, '=', item.size);
        size_t size = equals ? (size_t)(equals - item.data) : 0;
        tarn_str name = tarn__trim((tarn_str){item.data, size});

        if (name.size == 0)
            return tarn__fail(err, TARN_ERR_INVALID,
                              "s3.encryption.context must be a list such as a=1,b=2");
        tarn_str value = tarn__trim((tarn_str){equals + 1, item.size - size - 1});

        if (json_object_setn_new(pairs, name.data, name.size, json_stringn(value.data, value.size)))
            return tarn__fail(err, TARN_ERR_INVALID, "s3.encryption.context is not UTF-8");
    }
    return TARN_OK;
}

/* `a=1,b=2` travels as a JSON object in Base64. */
static tarn_status add_context(s3_client *client, s3_encryption *out, const char *context,
                               tarn_error *err)
{
    json_t *pairs = json_object();
    tarn__buf json = {0};
    tarn__buf text = {0};
    tarn_status status = pairs ? parse_context(context, pairs, err) : tarn__out_of_memory(err);

    if (status == TARN_OK &&
        !(tarn__json_write(pairs, &json) && tarn__write_base64(&text, json.data, json.size) &&
          add_header(client, out, "-context", (tarn_str){(char *)text.data, text.size})))
        status = tarn__out_of_memory(err);
    json_decref(pairs);
    tarn__buf_free(&json);
    tarn__buf_free(&text);
    return status;
}

static tarn_status add_server_key(s3_client *client, s3_encryption *out, const char *algorithm,
                                  const char *key, tarn_error *err)
{
    const char *context = tarn__s3_setting(client, "encryption.context", NULL);
    tarn_status status = key ? tarn__aws_check_text(key, "the KMS key's name", err) : TARN_OK;

    if (status != TARN_OK)
        return status;
    if (!add_header(client, out, "", str_of(algorithm)) ||
        (key && !add_header(client, out, "-aws-kms-key-id", tarn__trim(str_of(key)))))
        return tarn__out_of_memory(err);
    return context && starts_with(algorithm, "aws:kms") ? add_context(client, out, context, err)
                                                        : TARN_OK;
}

tarn_status tarn__s3_read_encryption(s3_client *client, s3_settings *settings, tarn_error *err)
{
    const char *option = NULL;
    const char *key_option = NULL;
    const char *given = find_option(client, ALGORITHM_OPTIONS, &option);
    const char *key = find_option(client, KEY_OPTIONS, &key_option);
    tarn_str kind = tarn__trim(str_of(given ? given : "none"));
    size_t i = 0;

    if (tarn__equal_fold(kind, "none"))
        return TARN_OK;
    while (i < COUNT_OF(ALGORITHMS) && !tarn__equal_fold(kind, ALGORITHMS[i].spelling))
        i++;
    if (i == COUNT_OF(ALGORITHMS)) {
        /* What a client encrypted cannot be read either. */
        tarn__s3_refuse_option(client, settings, option, starts_with(kind.data, "CSE"),
                               "tarn knows only AES256, SSE-KMS, DSSE-KMS and SSE-C");
        return TARN_OK;
    }
    if (!ALGORITHMS[i].value)
        return add_customer_key(client, settings, key, err);
    if (key && !starts_with(ALGORITHMS[i].value, "aws:kms")) {
        tarn__s3_refuse_option(client, settings, key_option, false,
                               "AES256 uses the store's own key; ask for SSE-KMS or SSE-C");
        return TARN_OK;
    }
    return add_server_key(client, &settings->encryption, ALGORITHMS[i].value, key, err);
}

bool tarn__s3_add_encryption(const s3_encryption *encryption, const s3_request *request,
                             http_request *http)
{
    bool is_put = strcmp(request->method, "PUT") == 0;
    bool starts_object = request->query ? strcmp(request->query, "uploads=") == 0 : is_put;
    bool moves_bytes = is_put || strcmp(request->method, "GET") == 0;

    /* S3 refuses these headers on a request that has no use for them. */
    if (request->is_for_bucket || !(starts_object || (encryption->has_customer_key && moves_bytes)))
        return true;
    for (size_t i = 0; i < encryption->header_count; i++)
        if (!http_add_header(http, encryption->headers[i]))
            return false;
    return true;
}
