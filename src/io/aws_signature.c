#include "io/aws_signature.h"

#include <stdlib.h>
#include <time.h>

#include "base/bytes.h"
#include "base/text.h"
#include "dynamic/libmd.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define DATE_SIZE 8

typedef struct digest {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} digest;

/* The texts that a signature is made from. */
typedef struct signing {
    char time[24];
    tarn__buf scope;
    tarn__buf header_names;
    tarn__buf text;
} signing;

static digest sha256(const void *first, size_t first_size, const void *second, size_t second_size)
{
    SHA2_CTX context;
    digest out;

    tarn__libmd.SHA256Init(&context);
    tarn__libmd.SHA256Update(&context, first, first_size);
    tarn__libmd.SHA256Update(&context, second, second_size);
    tarn__libmd.SHA256Final(out.bytes, &context);
    return out;
}

static digest hmac(const void *key, size_t key_size, tarn_str text)
{
    uint8_t block[SHA256_BLOCK_LENGTH] = {0};

    if (key_size > sizeof block)
        memcpy(block, sha256(key, key_size, "", 0).bytes, SHA256_DIGEST_LENGTH);
    else
        memcpy(block, key, key_size);
    for (size_t i = 0; i < sizeof block; i++)
        block[i] ^= 0x36;
    digest inner = sha256(block, sizeof block, text.data, text.size);

    for (size_t i = 0; i < sizeof block; i++)
        block[i] ^= 0x36 ^ 0x5c;
    return sha256(block, sizeof block, inner.bytes, sizeof inner.bytes);
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;

    while (*a != ':' && ascii_lower(*a) == ascii_lower(*b)) {
        a++;
        b++;
    }
    return (*a == ':' ? 0 : ascii_lower(*a)) - (*b == ':' ? 0 : ascii_lower(*b));
}

static void write_header(signing *self, const char *header)
{
    if (self->header_names.size)
        tarn__buf_append_byte(&self->header_names, ';');
    for (; *header != ':'; header++) {
        tarn__buf_append_byte(&self->header_names, (uint8_t)ascii_lower(*header));
        tarn__buf_append_byte(&self->text, (uint8_t)ascii_lower(*header));
    }
    tarn_str value = tarn__trim(str_of(header + 1));

    tarn__buf_append_byte(&self->text, ':');
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != ' ' || value.data[i + 1] != ' ')
            tarn__buf_append_byte(&self->text, (uint8_t)value.data[i]);
    tarn__buf_append_byte(&self->text, '\n');
}

/* Replaces `self->text` with the canonical request. `target` is the URL's path and query. */
static bool write_canonical_request(signing *self, http_request *request, const char *target,
                                    bool signs_body)
{
    size_t path_size = strcspn(target, "?");

    qsort((void *)request->headers, request->header_count, sizeof *request->headers, compare_names);
    tarn__buf_printf(&self->text, "%s\n%.*s\n%s\n", request->method, (int)path_size, target,
                     target[path_size] ? target + path_size + 1 : "");
    for (size_t i = 0; i < request->header_count; i++)
        write_header(self, request->headers[i]);
    if (!tarn__buf_text(&self->header_names))
        return false;
    tarn__buf_printf(&self->text, "\n%s\n", (char *)self->header_names.data);
    if (signs_body) {
        digest body = sha256(request->body.data, request->body.size, "", 0);

        tarn__write_hex(&self->text, body.bytes, sizeof body.bytes);
    } else {
        tarn__buf_append_text(&self->text, UNSIGNED_PAYLOAD);
    }
    return !self->text.failed;
}

/* Replaces the canonical request in `self->text` with the Authorization header. */
static bool write_authorization(signing *self, const aws_signer *signer, tarn__arena *arena)
{
    const char *secret = tarn__arena_printf(arena, "AWS4%s", signer->credentials->secret_key);
    digest hash = sha256(self->text.data, self->text.size, "", 0);

    tarn__buf_printf(&self->scope, "%.*s/%s/%s/aws4_request", DATE_SIZE, self->time, signer->region,
                     signer->service);
    if (!secret || !tarn__buf_text(&self->scope))
        return false;
    tarn__buf_clear(&self->text);
    tarn__buf_printf(&self->text, ALGORITHM "\n%s\n%s\n", self->time, (char *)self->scope.data);
    tarn__write_hex(&self->text, hash.bytes, sizeof hash.bytes);
    if (!tarn__buf_text(&self->text))
        return false;

    const char *steps[] = {signer->region, signer->service, "aws4_request",
                           (char *)self->text.data};

    hash = hmac(secret, strlen(secret), (tarn_str){self->time, DATE_SIZE});
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        hash = hmac(hash.bytes, sizeof hash.bytes, str_of(steps[i]));
    tarn__buf_clear(&self->text);
    tarn__buf_printf(
        &self->text, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=",
        signer->credentials->access_key, (char *)self->scope.data, (char *)self->header_names.data);
    tarn__write_hex(&self->text, hash.bytes, sizeof hash.bytes);
    return tarn__buf_text(&self->text) != NULL;
}

tarn_status tarn__aws_sign(const aws_signer *signer, http_request *request, tarn__arena *arena,
                           tarn_error *err)
{
    const char *host = strchr(request->url, ':') + strlen("://");
    size_t host_size = strcspn(host, "/");
    const char *token = signer->credentials->token;
    bool is_s3 = strcmp(signer->service, "s3") == 0;
    time_t now = (time_t)(signer->now_millis / 1000);
    signing self = {0};
    struct tm civil;
    tarn_status status = LOAD_LIBRARY(libmd, "S3", err);

    if (status != TARN_OK)
        return status;
    if (!gmtime_r(&now, &civil) || !strftime(self.time, sizeof self.time, "%Y%m%dT%H%M%SZ", &civil))
        return tarn__fail(err, TARN_ERR_IO, "this machine's clock gives no valid date");
    bool ok =
        http_add_header(request, tarn__arena_printf(arena, "Host: %.*s", (int)host_size, host)) &&
        http_add_header(request, tarn__arena_printf(arena, "x-amz-date: %s", self.time)) &&
        (!is_s3 || http_add_header(request, "x-amz-content-sha256: " UNSIGNED_PAYLOAD)) &&
        (!token ||
         http_add_header(request, tarn__arena_printf(arena, "x-amz-security-token: %s", token))) &&
        write_canonical_request(&self, request, host + host_size, !is_s3) &&
        write_authorization(&self, signer, arena) &&
        http_add_header(request, tarn__arena_strdup(arena, (char *)self.text.data));

    tarn__buf_free(&self.scope);
    tarn__buf_free(&self.header_names);
    tarn__buf_free(&self.text);
    return ok ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__aws_md5(tarn_bytes data, tarn__arena *arena, const char **out, tarn_error *err)
{
    uint8_t hash[MD5_DIGEST_LENGTH];
    tarn__buf text = {0};
    MD5_CTX context;
    tarn_status status = LOAD_LIBRARY(libmd, "S3", err);

    if (status != TARN_OK)
        return status;
    tarn__libmd.MD5Init(&context);
    if (data.size)
        tarn__libmd.MD5Update(&context, data.data, data.size);
    tarn__libmd.MD5Final(hash, &context);
    tarn__write_base64(&text, hash, sizeof hash);
    *out = tarn__buf_text(&text) ? tarn__arena_strdup(arena, (char *)text.data) : NULL;
    tarn__buf_free(&text);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}
