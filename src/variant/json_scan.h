/* The inner loop of JSON strings, in a portable form and in vector code. */
#ifndef TARN_VARIANT_JSON_SCAN_H
#define TARN_VARIANT_JSON_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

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

#define JSON_SHORT_LIMIT 64

/*
 * Copy the rest of a string that is plain ASCII and shorter than the limit, and give its size.
 * For any other, give the limit. It reads at most `size` bytes, and writes at most the limit.
 * It is inline, in instructions that need no check at run time, since most strings are such.
 */
static inline size_t json_copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t most = size < JSON_SHORT_LIMIT ? size : JSON_SHORT_LIMIT;
    size_t at = 0;
    json_run tail;

#ifdef __SSE2__
    for (; at + 16 <= most; at += 16) {
        __m128i block = _mm_loadu_si128((const void *)(from + at));
        /* As signed bytes, all that is not ASCII lies below the blank too. */
        unsigned stops = (unsigned)_mm_movemask_epi8(_mm_cmplt_epi8(block, _mm_set1_epi8(' ')) |
                                                     _mm_cmpeq_epi8(block, _mm_set1_epi8('"')) |
                                                     _mm_cmpeq_epi8(block, _mm_set1_epi8('\\')));

        _mm_storeu_si128((void *)(to + at), block);
        if (stops) {
            at += (size_t)__builtin_ctz(stops);
            return from[at] == '"' ? at : JSON_SHORT_LIMIT;
        }
    }
#endif
    tail = tarn__json_copy_portable(to + at, from + at, most - at);
    at += tail.size;
    return tail.is_ascii && at < most && from[at] == '"' ? at : JSON_SHORT_LIMIT;
}

#endif
