/* The inner loop of JSON strings, in a portable form and in vector code. */
#ifndef TARN_VARIANT_JSON_SCAN_H
#define TARN_VARIANT_JSON_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct json_run {
    size_t size;
    bool is_ascii;
} json_run;

/*
 * Copy up to `size` bytes, stopping before a quote, a backslash or a control character. It reads
 * no more than `size` bytes, and may write any of the first `size` at `to`.
 */
typedef json_run json_copy_function(uint8_t *to, const uint8_t *from, size_t size);

json_copy_function tarn__json_copy_portable;

/* The fastest that this processor can run. */
json_copy_function *tarn__json_best_copy(void);

#endif
