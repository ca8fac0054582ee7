/* JSON as text, for the answers whose tree would cost several times the library call behind them.
 */
#ifndef TARN_SERVE_JSON_TEXT_H
#define TARN_SERVE_JSON_TEXT_H

#include <tarn/core.h>

/* Start it zeroed, and free() `data`, which ends in a NUL. */
typedef struct serve_text {
    char *data;
    size_t size;
    size_t capacity;
    bool has_failed; /* memory ran out, or a string was not UTF-8 */
} serve_text;

/*
 * Append `format`, in which `'` stands for a double quote. `%s` takes a string, which is quoted and
 * escaped, or NULL for null; `%d` an int64_t; `%b` a bool; and `%j` a tarn_str of JSON.
 */
void serve_text_add(serve_text *text, const char *format, ...);

/*
 * The text of the value of each of `keys` in the object `json`, which must be valid JSON. `data` is
 * NULL for a key that is missing or is spelled with escapes.
 */
void serve_text_find(const char *json, const char *const *keys, size_t count, tarn_str *values);

#endif
