/* Metadata JSON, through Jansson. */
#ifndef TARN_BASE_JSON_H
#define TARN_BASE_JSON_H

#include <jansson.h>

#include <tarn/options.h>

#include "base/buf.h"

/* Bad text is reported with the status `invalid`, and its line and column. */
tarn_status tarn__json_parse(const char *text, size_t size, tarn_status invalid, json_t **out,
                             tarn_error *err);

/* For text that must lose nothing: a repeated key is refused, and a value may hold \u0000. On
 * failure `*fault` says why, or is NULL when out of memory. */
json_t *tarn__json_parse_exact(tarn_str text, const char **fault);

/* On one line, without blanks; or laid out as Java Paimon's files are. False when out of memory. */
bool tarn__json_write(const json_t *json, tarn__buf *out);
bool tarn__json_write_pretty(const json_t *json, tarn__buf *out);

/* A member that is a string; otherwise NULL. */
static inline const char *tarn__json_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* These consume `value`, which may be NULL from a failed constructor. False when out of memory. */
static inline bool tarn__json_put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

static inline bool tarn__json_push(json_t *array, json_t *value)
{
    return json_array_append_new(array, value) == 0;
}

/* An object of strings. NULL when out of memory, or if a string is not UTF-8. */
json_t *tarn__json_from_options(const tarn_options *options);

/* The reverse. NULL and null are empty; a null member is left out; other scalars become text. */
tarn_status tarn__json_to_options(const json_t *object, tarn_status invalid, tarn_options **out,
                                  tarn_error *err);

#endif
