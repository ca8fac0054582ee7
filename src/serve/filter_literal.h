/* The literals of a filter tree, such as {"decimal": "1.50"}. */
#ifndef TARN_SERVE_FILTER_LITERAL_H
#define TARN_SERVE_FILTER_LITERAL_H

#include <jansson.h>

#include <tarn/value.h>

/*
 * Read the literal `{kind: json}`. A string is lent by `json`, or lies in `*owned`, which the
 * caller frees whatever the outcome. TARN_ERR_INVALID if there is no such kind, or `json` is not of
 * it.
 */
tarn_status serve_literal_read(const char *kind, const json_t *json, tarn_value *out, void **owned,
                               tarn_error *err);

#endif
