/* Requests: their URLs, when to try again, and what a refusal means. */
#include "io/s3.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/aws_signature.h"
#include "io/path.h"
#include "io/s3_reply.h"

#define MAX_CODE_SIZE 41
#define NO_PATH_STYLE                                                                              \
    "the store wants the bucket in the host's name: set s3.path.style.access=false"

typedef enum remedy {
    GIVE_UP,
    RESEND, /* the request had no effect */
    WAIT,
    SLOW_DOWN,
    REFRESH_CREDENTIALS
} remedy;

typedef struct refusal {
    const char *code;
    tarn_status status;
    remedy remedy;
    const char *meaning;
} refusal;

static const refusal refusals[] = {
    {"NoSuchBucket", TARN_ERR_IO, GIVE_UP, "the bucket does not exist"},
    {"NoSuchKey", TARN_ERR_NOT_FOUND, GIVE_UP, "there is no such object"},
    {"NoSuchUpload", TARN_ERR_IO, GIVE_UP, "the server has forgotten the upload"},
    {"InvalidAccessKeyId", TARN_ERR_PERMISSION, REFRESH_CREDENTIALS,
     "the credentials are wrong: the access key is unknown"},
    {"SignatureDoesNotMatch", TARN_ERR_PERMISSION, GIVE_UP,
     "the credentials are wrong: the secret key does not match"},
    {"InvalidToken", TARN_ERR_PERMISSION, REFRESH_CREDENTIALS,
     "the credentials are wrong: the session token is invalid"},
    {"ExpiredToken", TARN_ERR_PERMISSION, REFRESH_CREDENTIALS, "the credentials have expired"},
    {"TokenRefreshRequired", TARN_ERR_PERMISSION, REFRESH_CREDENTIALS,
     "the credentials have expired"},
    {"RequestTimeTooSkewed", TARN_ERR_PERMISSION, GIVE_UP,
     "this machine's clock is too far from the server's"},
    {"AuthorizationHeaderMalformed", TARN_ERR_IO, GIVE_UP, "the region or the access key is wrong"},
    {"PermanentRedirect", TARN_ERR_IO, GIVE_UP, "the bucket is at another endpoint: set s3.region"},
    {"TemporaryRedirect", TARN_ERR_IO, GIVE_UP, "the bucket is at another endpoint: set s3.region"},
    {"InvalidObjectState", TARN_ERR_IO, GIVE_UP,
     "the object is archived, and must be restored first"},
    {"KeyTooLongError", TARN_ERR_LIMIT, GIVE_UP, "the key is longer than 1,024 bytes"},
    {"NotImplemented", TARN_ERR_UNSUPPORTED, GIVE_UP, "the server lacks a part of S3"},
    {"ConditionalRequestConflict", TARN_ERR_UNAVAILABLE, WAIT, "another write is under way"},
    {"OperationAborted", TARN_ERR_UNAVAILABLE, WAIT, "another write is under way"},
    {"RequestTimeout", TARN_ERR_UNAVAILABLE, WAIT, "the server tired of waiting for the request"},
    {"InternalError", TARN_ERR_UNAVAILABLE, WAIT, "the server failed"},
    {"SlowDown", TARN_ERR_UNAVAILABLE, SLOW_DOWN, "the server is overloaded"},
    {"KMS.ThrottlingException", TARN_ERR_UNAVAILABLE, SLOW_DOWN, "the key service is overloaded"},
    {"KMS.NotFoundException", TARN_ERR_IO, GIVE_UP, "the KMS key does not exist"},
    {"KMS.DisabledException", TARN_ERR_IO, GIVE_UP, "the KMS key is disabled"},
    {"BadDigest", TARN_ERR_IO, RESEND, "the bytes were damaged on their way to the server"},
    {"SecondLevelDomainForbidden", TARN_ERR_IO, GIVE_UP, NO_PATH_STYLE},
    {"PathStyleDomainForbidden", TARN_ERR_IO, GIVE_UP, NO_PATH_STYLE},
    {"VirtualHostDomainRequired", TARN_ERR_IO, GIVE_UP, NO_PATH_STYLE},
};

static refusal interpret(long http_code, const char *code)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (strcmp(code, refusals[i].code) == 0)
            return refusals[i];
    if (http_code == 401 || http_code == 403)
        return (refusal){code, TARN_ERR_PERMISSION, GIVE_UP, "the credentials do not allow it"};
    if (http_code == 412)
        return (refusal){code, TARN_ERR_EXISTS, GIVE_UP, "the object exists"};
    if (http_code == 501)
        return (refusal){code, TARN_ERR_UNSUPPORTED, GIVE_UP, "the server lacks a part of S3"};
    if (http_code == 429)
        return (refusal){code, TARN_ERR_UNAVAILABLE, SLOW_DOWN, "the server is overloaded"};
    if (http_code >= 500 || http_code == 408)
        return (refusal){code, TARN_ERR_UNAVAILABLE, WAIT, "the server failed"};
    /* Even a 404, without S3's code: a proxy's must not read as "this table has no snapshot". */
    return (refusal){code, TARN_ERR_IO, GIVE_UP, "the server refused"};
}

/* Whether a refusal points to another region. Replies that are about other things name one too. */
static bool names_other_region(const s3_client *client, s3_reply *reply)
{
    tarn__buf region = {0};

    if (reply->code / 100 != 3 && reply->code != 400)
        return false;
    if (!*reply->bucket_region &&
        tarn__xml_text(xml_of(&reply->body), "Region", &region, NULL) == TARN_OK &&
        region.size < sizeof reply->bucket_region)
        memcpy(reply->bucket_region, region.data, region.size + 1);
    tarn__buf_free(&region);
    return *reply->bucket_region && strcmp(reply->bucket_region, client->settings.region) != 0;
}

/* Stores refuse a read with a wrong or missing SSE-C key under codes that do not say so. */
static const char *customer_key_hint(const s3_settings *settings, const char *code)
{
    bool is_invalid = strcmp(code, "InvalidRequest") == 0 || strcmp(code, "InvalidArgument") == 0;

    if (!settings->encryption.has_customer_key)
        return is_invalid ? "; was the object written with an SSE-C key?" : "";
    return is_invalid || strcmp(code, "AccessDenied") == 0
               ? "; was the object written with this SSE-C key?"
               : "";
}

/* The server's own words are left out, since they may quote the request and its token. */
static tarn_status judge_reply(const s3_client *client, const s3_request *request, s3_reply *reply,
                               remedy *next, tarn_error *err)
{
    bool is_success = reply->code / 100 == 2;
    char code[MAX_CODE_SIZE] = "";
    tarn__buf text = {0};

    /* Completing an upload can fail after "200 OK" has been sent. */
    if (is_success && strcmp(request->method, "POST") != 0)
        return TARN_OK;
    tarn_status status = tarn__xml_text(xml_of(&reply->body), "Code", &text, NULL);
    if (status == TARN_OK && text.size < sizeof code)
        memcpy(code, text.data, text.size + 1);
    tarn__buf_free(&text);
    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    if (status != TARN_OK && is_success)
        return TARN_OK;

    refusal found = interpret(reply->code, code);
    *next = found.remedy;
    reply->may_have_run |= found.remedy == WAIT;
    if (names_other_region(client, reply))
        tarn_error_set(err, found.status, "the bucket is in another region: set s3.region=%s",
                       reply->bucket_region);
    else
        tarn_error_set(err, found.status, "%s (HTTP %ld%s%s)", found.meaning, reply->code,
                       *code ? " " : "", code);
    if (request->method[0] == 'G' && !request->is_for_bucket)
        tarn__error_append(err, "%s", customer_key_hint(&client->settings, code));
    if (err)
        err->native_code = (int32_t)reply->code;
    return found.status;
}

void tarn__s3_split(const char *path, tarn_str *bucket, const char **key)
{
    const char *start = path + tarn__path_scheme_size(path) + 1;

    start += strspn(start, "/");
    *bucket = (tarn_str){start, strcspn(start, "/")};
    *key = start + bucket->size + strspn(start + bucket->size, "/");
}

static tarn_status make_url(const s3_settings *settings, const s3_request *request, tarn__buf *url,
                            tarn_error *err)
{
    const char *key;
    tarn_str bucket;
    bool is_valid;

    tarn__s3_split(request->path, &bucket, &key);
    is_valid = bucket.size > 0 && bucket.size <= 255 && bucket.data[0] != '.';
    for (size_t i = 0; i < bucket.size; i++)
        is_valid &= ascii_is_letter(bucket.data[i]) || ascii_is_digit(bucket.data[i]) ||
                    strchr("._-", bucket.data[i]);
    if (!is_valid)
        return tarn__fail(err, TARN_ERR_INVALID, S3_LOCATION_RULE);

    /* Without a key, the request would be for the bucket. */
    if (!*key && !request->is_for_bucket)
        return tarn__fail(err, TARN_ERR_INVALID, "cannot %s %s: it is a bucket, not a file",
                          request->action, request->path);

    /* A certificate for *.host does not cover a bucket that has a dot in its name. */
    if (settings->is_path_style || memchr(bucket.data, '.', bucket.size))
        tarn__buf_printf(url, "%s://%s/%.*s/", settings->scheme, settings->host, (int)bucket.size,
                         bucket.data);
    else
        tarn__buf_printf(url, "%s://%.*s.%s/", settings->scheme, (int)bucket.size, bucket.data,
                         settings->host);
    if (!request->is_for_bucket)
        tarn__percent_encode(url, str_of(key), "/");
    if (request->query)
        tarn__buf_printf(url, "?%s", request->query);
    return tarn__buf_text(url) ? TARN_OK : tarn__out_of_memory(err);
}

static bool is_removal(const s3_request *request)
{
    return strcmp(request->method, "DELETE") == 0 || strcmp(request->action, "remove") == 0;
}

/* All the headers but those of the signature, which each attempt makes anew. */
static tarn_status add_headers(const s3_settings *settings, const s3_request *request,
                               tarn__arena *arena, http_request *http, tarn_error *err)
{
    bool has_body = request->method[0] == 'P';
    const char *md5;

    if ((request->header && !http_add_header(http, request->header)) ||
        (has_body && !http_add_header(http, "Content-Type: application/octet-stream")) ||
        !tarn__s3_add_encryption(&settings->encryption, request, http))
        return tarn__out_of_memory(err);
    /* Removing many objects at once always needs a checksum. */
    if (!has_body ||
        !(http->is_removal || (settings->sends_checksums && strcmp(request->method, "PUT") == 0)))
        return TARN_OK;
    tarn_status status = tarn__aws_md5(request->body, arena, &md5, err);

    if (status != TARN_OK)
        return status;
    return http_add_header(http, tarn__arena_printf(arena, "Content-MD5: %s", md5))
               ? TARN_OK
               : tarn__out_of_memory(err);
}

static tarn_status attempt(s3_client *client, const s3_request *request, http_request http,
                           const s3_credentials *credentials, s3_reply *reply, remedy *next,
                           tarn_error *err)
{
    aws_signer signer = {credentials, "s3", client->settings.region, tarn__wall_millis()};
    tarn__arena arena = {0};
    tarn_status status =
        credentials->access_key ? tarn__aws_sign(&signer, &http, &arena, err) : TARN_OK;

    if (status == TARN_OK)
        status = tarn__s3_exchange(client, &http, reply, err);
    tarn__arena_free(&arena);
    *next = status == TARN_ERR_UNAVAILABLE ? WAIT : GIVE_UP;
    return status == TARN_OK ? judge_reply(client, request, reply, next, err) : status;
}

static s3_failure failure_of(remedy next, const s3_reply *reply)
{
    if (next == GIVE_UP || next == REFRESH_CREDENTIALS)
        return S3_REFUSED;
    /* Hadoop takes every 503 for throttling, whatever its code. */
    if (next == SLOW_DOWN || reply->code == 503)
        return S3_THROTTLED;
    return reply->code || reply->may_have_run ? S3_FAILED : S3_UNREACHABLE;
}

static tarn_status send_with_retries(s3_client *client, const s3_request *request,
                                     const http_request *http, tarn__arena *arena, s3_reply *reply,
                                     tarn_error *err)
{
    s3_retry retry = tarn__s3_retry_start(client);
    uint64_t refused = 0;

    for (;;) {
        s3_credentials credentials;
        remedy next;
        tarn_status status = tarn__s3_credentials(client, refused, arena, &credentials, err);

        if (status != TARN_OK)
            return status;
        status = attempt(client, request, *http, &credentials, reply, &next, err);
        if (next == REFRESH_CREDENTIALS && !refused && credentials.generation)
            refused = credentials.generation;
        else if (!tarn__s3_retry_wait(&retry, failure_of(next, reply), &status, err))
            return status;
        status = request->before_retry ? request->before_retry(client, request, err) : TARN_OK;
        if (status != TARN_OK)
            return status;
    }
}

tarn_status tarn__s3_client_for_path(s3_client *client, const char *path, s3_client **out,
                                     tarn_error *err)
{
    const char *key;
    tarn_str bucket;

    tarn__s3_split(path, &bucket, &key);
    *out = client;
    tarn_status status =
        client->bucket ? TARN_OK : tarn__s3_client_for_bucket(client, bucket, out, err);

    return status == TARN_OK ? tarn__s3_read_settings(*out, err) : status;
}

static tarn_status check_options(const s3_settings *settings, const s3_request *request,
                                 tarn_error *err)
{
    bool is_write = request->method[0] == 'P' && !is_removal(request);

    if (!settings->unmet_option || !(is_write || settings->unmet_stops_reads))
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_UNSUPPORTED, "cannot %s with %s: %s",
                      is_write ? "write" : "use S3", settings->unmet_option,
                      settings->unmet_remedy);
}

tarn_status tarn__s3_request(s3_client *client, const s3_request *request, s3_reply *reply,
                             tarn_error *err)
{
    http_request http = {"S3", request->method, .body = request->body,
                         .reply_limit = request->reply_limit, .is_removal = is_removal(request)};
    tarn__arena arena = {0};
    tarn__buf url = {0};

    reply->code = 0;
    reply->may_have_run = false;
    tarn_status status = tarn__s3_client_for_path(client, request->path, &client, err);
    if (status != TARN_OK)
        goto done;
    status = check_options(&client->settings, request, err);
    if (status != TARN_OK)
        goto done;
    status = make_url(&client->settings, request, &url, err);
    if (status != TARN_OK)
        goto done;
    http.url = (char *)url.data;
    status = add_headers(&client->settings, request, &arena, &http, err);
    if (status != TARN_OK)
        goto done;
    status = send_with_retries(client, request, &http, &arena, reply, err);
    status = tarn__context(err, status, "cannot %s %s", request->action, request->path);
done:
    tarn__arena_free(&arena);
    tarn__buf_free(&url);
    return status;
}
