/* A request's target, and the members of its body. */
#include "serve/request.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* tarn_options keeps its keys in a list, so many would cost time. */
#define MAX_QUERY_PARAMETERS 64

/* ---- The target ---- */

/* A `+` is a blank in the path too, since Paimon's clients encode names as forms are encoded. */
static tarn_status decode(const char *text, size_t size, char **out, tarn_error *err)
{
    char *decoded = calloc(size + 1, 1);
    size_t length = 0;

    *out = decoded;
    if (!decoded)
        return serve_out_of_memory(err);
    for (size_t i = 0; i < size; i++) {
        if (text[i] != '%') {
            decoded[length++] = (char)(text[i] == '+' ? ' ' : text[i]);
            continue;
        }
        if (size - i < 3 || !isxdigit((unsigned char)text[i + 1]) ||
            !isxdigit((unsigned char)text[i + 2]))
            return serve_fail(err, TARN_ERR_INVALID,
                              "the URL has a '%%' that two hexadecimal digits do not follow");
        const char digits[] = {text[i + 1], text[i + 2], '\0'};

        decoded[length] = (char)strtol(digits, NULL, 16);
        if (decoded[length++] == '\0')
            return serve_fail(err, TARN_ERR_INVALID, "the URL holds a NUL character");
        i += 2;
    }
    return TARN_OK;
}

static tarn_status add_parameter(serve_request *request, const char *text, size_t size,
                                 tarn_error *err)
{
    size_t key_size = strcspn(text, "=&");
    size_t value_start = key_size < size ? key_size + 1 : size;
    char *key = NULL;
    char *value = NULL;
    tarn_status status = decode(text, key_size, &key, err);

    if (status != TARN_OK)
        goto done;
    status = decode(text + value_start, size - value_start, &value, err);
    if (status != TARN_OK)
        goto done;
    status = tarn_options_set(request->query, key, value, err);
done:
    free(key);
    free(value);
    return status;
}

static tarn_status parse_query(serve_request *request, const char *text, tarn_error *err)
{
    tarn_status status = tarn_options_new(&request->query, err);

    while (status == TARN_OK && *text) {
        size_t size = strcspn(text, "&");

        if (tarn_options_count(request->query) == MAX_QUERY_PARAMETERS)
            return serve_fail(err, TARN_ERR_LIMIT, "the query has more than %d parameters",
                              MAX_QUERY_PARAMETERS);
        if (size && *text != '=')
            status = add_parameter(request, text, size, err);
        text += size + (text[size] == '&');
    }
    return status;
}

tarn_status serve_request_parse_target(serve_request *request, const char *target, tarn_error *err)
{
    if (*target != '/')
        return serve_fail(err, TARN_ERR_INVALID, "the request's path does not start with '/'");
    /* A base URI that ends in a slash makes some clients start with two. */
    while (target[1] == '/')
        target++;
    while (*target == '/') {
        size_t size = strcspn(++target, "/?");

        if (request->segment_count == SERVE_MAX_SEGMENTS)
            return serve_fail(err, TARN_ERR_LIMIT, "the path has more than %d segments",
                              SERVE_MAX_SEGMENTS);
        tarn_status status =
            decode(target, size, &request->segments[request->segment_count++], err);

        if (status != TARN_OK)
            return status;
        target += size;
    }
    return *target == '?' ? parse_query(request, target + 1, err) : TARN_OK;
}

void serve_request_clear(serve_request *request)
{
    for (size_t i = 0; i < request->segment_count; i++)
        free(request->segments[i]);
    tarn_options_free(request->query);
    json_decref(request->body);
    free(request->response.text);
    *request = (serve_request){0};
}

const char *serve_param(const serve_request *request, const char *name)
{
    const char *at = request->route->pattern;
    size_t size = strlen(name);

    for (size_t i = 0; at && i < request->segment_count; i++, at = strchr(at + 1, '/'))
        if (at[1] == '{' && strncmp(at + 2, name, size) == 0 && at[2 + size] == '}')
            return request->segments[i];
    return NULL;
}

const char *serve_query(const serve_request *request, const char *name)
{
    return tarn_options_get(request->query, name);
}

tarn_status serve_query_integer(const serve_request *request, const char *name, int64_t min,
                                int64_t max, int64_t *value, tarn_error *err)
{
    const char *text = serve_query(request, name);
    char *end;

    if (!text || !*text)
        return TARN_OK;
    errno = 0;
    long long number = strtoll(text, &end, 10);

    if (errno || *end || number < min || number > max)
        return serve_fail(err, TARN_ERR_INVALID,
                          "'%s' must be a whole number from %" PRId64 " to %" PRId64, name, min,
                          max);
    *value = number;
    return TARN_OK;
}

/* ---- Members ---- */

/* JSON_TRUE stands for both booleans. `*member` is NULL if an optional one is missing. */
static tarn_status get_member(const json_t *object, const char *key, serve_need need,
                              json_type type, json_t **member, tarn_error *err)
{
    static const char *const TYPE_NAMES[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "an array",
        [JSON_STRING] = "a string",    [JSON_INTEGER] = "a whole number",
        [JSON_TRUE] = "true or false",
    };
    json_t *found = json_object_get(object, key);

    *member = NULL;
    if (!found || json_is_null(found))
        return need == SERVE_OPTIONAL ? TARN_OK
                                      : serve_fail(err, TARN_ERR_INVALID, "'%s' is missing", key);
    if ((json_is_false(found) ? JSON_TRUE : json_typeof(found)) != type)
        return serve_fail(err, TARN_ERR_INVALID, "'%s' must be %s", key, TYPE_NAMES[type]);
    *member = found;
    return TARN_OK;
}

tarn_status serve_get_string(const json_t *object, const char *key, serve_need need,
                             const char **value, tarn_error *err)
{
    json_t *member;
    tarn_status status = get_member(object, key, need, JSON_STRING, &member, err);

    if (member)
        *value = json_string_value(member);
    return status;
}

tarn_status serve_get_integer(const json_t *object, const char *key, serve_need need,
                              int64_t *value, tarn_error *err)
{
    json_t *member;
    tarn_status status = get_member(object, key, need, JSON_INTEGER, &member, err);

    if (member)
        *value = json_integer_value(member);
    return status;
}

tarn_status serve_get_boolean(const json_t *object, const char *key, serve_need need, bool *value,
                              tarn_error *err)
{
    json_t *member;
    tarn_status status = get_member(object, key, need, JSON_TRUE, &member, err);

    if (member)
        *value = json_is_true(member);
    return status;
}

tarn_status serve_get_object(const json_t *object, const char *key, serve_need need, json_t **value,
                             tarn_error *err)
{
    json_t *member;
    tarn_status status = get_member(object, key, need, JSON_OBJECT, &member, err);

    if (member)
        *value = member;
    return status;
}

tarn_status serve_get_array(const json_t *object, const char *key, serve_need need, json_t **value,
                            tarn_error *err)
{
    json_t *member;
    tarn_status status = get_member(object, key, need, JSON_ARRAY, &member, err);

    if (member)
        *value = member;
    return status;
}
