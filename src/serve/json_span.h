/* Passing on a part of stored JSON as text, where building its tree would cost more than the rest.
 */
#ifndef TARN_SERVE_JSON_SPAN_H
#define TARN_SERVE_JSON_SPAN_H

#include <tarn/core.h>

/*
 * The text of the array or the object that is the member `key` of the object at `text`, which must
 * be valid JSON. `data` is NULL if there is none, or if the key is spelled with escapes.
 */
tarn_str serve_json_find(const char *text, const char *key);

/* A copy of `text` with `replacement` for `span`, which lies in it. NULL when out of memory. */
char *serve_json_replace(const char *text, tarn_str span, tarn_str replacement);

#endif
