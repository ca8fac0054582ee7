#include "base/json.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"

/* ---- Writing. A `depth` of COMPACT means no blanks; Jansson's parser bounds the recursion. ----
 */

#define COMPACT (-1)

static void write_value(const json_t *json, int depth, tarn__buf *out);

static void start_line(int depth, tarn__buf *out)
{
    tarn__buf_append_byte(out, '\n');
    tarn__buf_fill(out, ' ', 2 * (size_t)depth);
}

static void write_object(const json_t *json, int depth, tarn__buf *out)
{
    json_t *object = (json_t *)json; /* Jansson's iterator lacks a const */
    bool is_pretty = depth != COMPACT;
    size_t count = 0;

    tarn__buf_append_byte(out, '{');
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (count++)
            tarn__buf_append_byte(out, ',');
        if (is_pretty)
            start_line(depth + 1, out);
        tarn__write_json_string(out, json_object_iter_key(at), json_object_iter_key_len(at));
        tarn__buf_append_text(out, is_pretty ? " : " : ":");
        write_value(json_object_iter_value(at), depth + is_pretty, out);
    }
    if (is_pretty && count)
        start_line(depth, out);
    tarn__buf_append_text(out, is_pretty && !count ? " }" : "}");
}

static void write_array(const json_t *array, int depth, tarn__buf *out)
{
    tarn__buf_append_byte(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i)
            tarn__buf_append_byte(out, ',');
        if (depth != COMPACT)
            tarn__buf_append_byte(out, ' ');
        write_value(json_array_get(array, i), depth, out);
    }
    tarn__buf_append_text(out, depth != COMPACT ? " ]" : "]");
}

static void write_value(const json_t *json, int depth, tarn__buf *out)
{
    char number[NUMBER_TEXT_SIZE];

    if (!json)
        out->failed = true;
    else if (json_is_object(json))
        write_object(json, depth, out);
    else if (json_is_array(json))
        write_array(json, depth, out);
    else if (json_is_string(json))
        tarn__write_json_string(out, json_string_value(json), json_string_length(json));
    else if (json_is_integer(json))
        tarn__buf_append(out, number, tarn__format_int64(json_integer_value(json), number));
    else if (json_is_real(json))
        tarn__buf_append(out, number, tarn__format_double(json_real_value(json), number));
    else if (json_is_boolean(json))
        tarn__buf_append_text(out, json_is_true(json) ? "true" : "false");
    else
        tarn__buf_append_text(out, "null");
}

bool tarn__json_write(const json_t *json, tarn__buf *out)
{
    write_value(json, COMPACT, out);
    return !out->failed;
}

bool tarn__json_write_pretty(const json_t *json, tarn__buf *out)
{
    write_value(json, 0, out);
    return !out->failed;
}

/* ---- Maps of strings ---- */

json_t *tarn__json_from_options(const tarn_options *options)
{
    json_t *object = json_object();

    for (size_t i = 0; object && i < tarn_options_count(options); i++)
        if (!tarn__json_put(object, tarn_options_key(options, i),
                            json_string(tarn_options_value(options, i)))) {
            json_decref(object);
            return NULL;
        }
    return object;
}

static tarn_status set_member(tarn_options *options, const char *key, const json_t *value,
                              tarn_status invalid, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status;

    if (json_is_string(value))
        return tarn_options_set(options, key, json_string_value(value), err);
    if (json_is_null(value))
        return TARN_OK;
    if (json_is_object(value) || json_is_array(value))
        return tarn__fail(err, invalid, "the value of '%s' is not a string", key);
    tarn__json_write(value, &text);
    status = tarn__buf_text(&text) ? tarn_options_set(options, key, (char *)text.data, err)
                                   : tarn__out_of_memory(err);
    tarn__buf_free(&text);
    return status;
}

tarn_status tarn__json_to_options(const json_t *object, tarn_status invalid, tarn_options **out,
                                  tarn_error *err)
{
    json_t *members = (json_t *)object;
    tarn_status status;

    *out = NULL;
    if (object && !json_is_null(object) && !json_is_object(object))
        return tarn__fail(err, invalid, "expected an object of strings");
    status = tarn_options_new(out, err);
    for (void *at = json_object_iter(members); at && status == TARN_OK;
         at = json_object_iter_next(members, at))
        status =
            set_member(*out, json_object_iter_key(at), json_object_iter_value(at), invalid, err);
    if (status != TARN_OK) {
        tarn_options_free(*out);
        *out = NULL;
    }
    return status;
}
