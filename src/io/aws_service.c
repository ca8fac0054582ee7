/* What the sources of credentials share: calling a service, and reading what it answers. */
#include "io/aws_sources.h"

#include "base/calendar.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "io/s3_reply.h"

#define CODE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Only the error's code is quoted, since its message may repeat a token. */
static tarn_status explain_refusal(const http_request *request, const s3_reply *reply,
                                   s3_failure *failure, tarn_error *err)
{
    tarn__buf text = {0};
    bool has_code = tarn__xml_text(xml_of(&reply->body), "Code", &text, NULL) == TARN_OK &&
                    strspn((char *)text.data, CODE_CHARACTERS) == text.size;
    const char *code = has_code ? (char *)text.data : "";

    if (reply->code == 429 || starts_with(code, "Throttling"))
        *failure = S3_THROTTLED;
    else if (reply->code >= 500 || strcmp(code, "IDPCommunicationError") == 0)
        *failure = S3_FAILED;
    else
        *failure = S3_REFUSED;
    tarn_status status = *failure == S3_REFUSED ? TARN_ERR_PERMISSION : TARN_ERR_UNAVAILABLE;

    tarn_error_set(err, status, "the %s endpoint %s (HTTP %ld%s%.40s)", request->service,
                   *failure == S3_REFUSED ? "refused" : "failed", reply->code, *code ? " " : "",
                   code);
    tarn__buf_free(&text);
    return status;
}

tarn_status tarn__aws_call(aws_search *search, const http_request *request, const char **body,
                           tarn_error *err)
{
    s3_retry retry = tarn__s3_retry_start(search->client);
    s3_reply reply = {0};
    s3_failure failure;
    tarn_status status;

    do {
        status = tarn__s3_exchange(search->client, request, &reply, err);
        failure = status == TARN_ERR_UNAVAILABLE ? S3_UNREACHABLE : S3_REFUSED;
        if (status == TARN_OK && reply.code / 100 != 2)
            status = explain_refusal(request, &reply, &failure, err);
    } while (tarn__s3_retry_wait(&retry, failure, &status, err));
    tarn_str text = tarn__trim(xml_of(&reply.body));

    *body = tarn__arena_strndup(&search->arena, text.data, text.size);
    tarn__buf_free(&reply.body);
    return status != TARN_OK || *body ? status : tarn__out_of_memory(err);
}

tarn_status tarn__aws_set_expiry(aws_search *search, const char *expiration, tarn_error *err)
{
    tarn_timestamp time;
    bool has_zone;

    search->expires_millis = 0;
    if (expiration && !(tarn__parse_timestamp(tarn__trim(str_of(expiration)), &time, &has_zone) &&
                        tarn__timestamp_to_ticks(time, 1000, &search->expires_millis)))
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "the answer's Expiration is not a time such as 2030-01-31T12:00:00Z");
    return TARN_OK;
}

static tarn_status take_members(aws_search *search, const json_t *answer, bool is_from_process,
                                tarn_error *err)
{
    const char *names[] = {"AccessKeyId", "SecretAccessKey",
                           is_from_process ? "SessionToken" : "Token"};
    const char **parts[] = {&search->found.access_key, &search->found.secret_key,
                            &search->found.token};
    const json_t *expiration = json_object_get(answer, "Expiration");

    if (is_from_process && json_number_value(json_object_get(answer, "Version")) != 1)
        return tarn__fail(err, TARN_ERR_PERMISSION, "the answer's Version is not the number 1");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = tarn__json_string(answer, names[i]);
        tarn_str text = tarn__trim(str_of(value ? value : ""));

        if (text.size == 0 && parts[i] != &search->found.token)
            return tarn__fail(err, TARN_ERR_PERMISSION, "the answer has no %s", names[i]);
        *parts[i] = text.size ? tarn__arena_strndup(&search->arena, text.data, text.size) : NULL;
        if (text.size && !*parts[i])
            return tarn__out_of_memory(err);
    }
    if (!expiration || json_is_null(expiration))
        return tarn__aws_set_expiry(search, NULL, err);
    return tarn__aws_set_expiry(
        search, json_is_string(expiration) ? json_string_value(expiration) : "", err);
}

tarn_status tarn__aws_read_json(aws_search *search, const char *text, bool is_from_process,
                                tarn_error *err)
{
    json_t *answer = NULL;
    /* The parser's own message would quote the text. */
    tarn_status status = tarn__json_parse(text, strlen(text), TARN_ERR_INVALID, &answer, NULL);

    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    status = json_is_object(answer)
                 ? take_members(search, answer, is_from_process, err)
                 : tarn__fail(err, TARN_ERR_PERMISSION, "the answer is not one JSON object");
    json_decref(answer);
    return status;
}

tarn_status tarn__aws_check_text(const char *text, const char *what, tarn_error *err)
{
    for (; *text; text++) {
        if ((uint8_t)*text < ' ')
            return tarn__fail(err, TARN_ERR_INVALID,
                              "%s holds a control character, such as a line end", what);
        if ((uint8_t)*text > '~')
            return tarn__fail(err, TARN_ERR_INVALID, "%s holds a character that is not ASCII",
                              what);
    }
    return TARN_OK;
}

tarn_status tarn__aws_read_file(const char *path, tarn__buf *text, tarn_error *err)
{
    tarn_status status = tarn__read_text_file(path, text, err);

    if (status == TARN_OK && memchr(text->data, '\0', text->size))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "it holds a NUL, as when a part of it is UTF-16: save it as UTF-8");
    return status;
}

static tarn_status take_token(aws_search *search, const tarn__buf *text, const char **out,
                              tarn_error *err)
{
    tarn_str token = tarn__trim(xml_of(text));

    if (token.size == 0)
        return tarn__fail(err, TARN_ERR_PERMISSION, "it is empty");
    *out = tarn__arena_strndup(&search->arena, token.data, token.size);
    return *out ? tarn__aws_check_text(*out, "the token", err) : tarn__out_of_memory(err);
}

tarn_status tarn__aws_read_token(aws_search *search, const char *path, const char **out,
                                 tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status = tarn__aws_read_file(path, &text, err);

    if (status == TARN_OK)
        status = take_token(search, &text, out, err);
    tarn__buf_free(&text);
    /* Every JSON Web Token starts so, and one that was given for a path must not be quoted. */
    if (status != TARN_OK && starts_with(path, "eyJ"))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "the token file's path looks like the token itself");
    return tarn__context(err, status, "token file %s", path);
}
