/* The inner loop of JSON strings, in a portable form and in vector code. */
#ifndef TARN_VARIANT_JSON_SCAN_H
#define TARN_VARIANT_JSON_SCAN_H

#include "base/bytes.h"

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

#define JSON_BLOCK_SIZE 16

/* How many of the first bytes of two blocks are equal. */
static inline size_t json_common_prefix(const uint8_t *a, const uint8_t *b)
{
#ifdef __SSE2__
    __m128i equal =
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));

    return (unsigned)__builtin_ctz(~(unsigned)_mm_movemask_epi8(equal));
#else
    uint64_t low = load_u64(a) ^ load_u64(b), high = load_u64(a + 8) ^ load_u64(b + 8);

    if (low)
        return (size_t)__builtin_ctzll(low) / 8;
    return high ? 8 + (size_t)__builtin_ctzll(high) / 8 : JSON_BLOCK_SIZE;
#endif
}

/* The position of a block's first quote, or its size. */
static inline size_t json_find_quote(const uint8_t *block)
{
#ifdef __SSE2__
    __m128i quotes = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)block), _mm_set1_epi8('"'));

    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8(quotes) | 1U << JSON_BLOCK_SIZE);
#else
    const uint8_t *quote = memchr(block, '"', JSON_BLOCK_SIZE);

    return quote ? (size_t)(quote - block) : JSON_BLOCK_SIZE;
#endif
}

#ifdef __SSE2__
/* A bit for each quote, backslash, control character and byte that is not ASCII. */
static inline unsigned json_stops_of(__m128i block)
{
    /* Flipping one bit moves the quote down among the rest, which as signed bytes are all low. */
    __m128i flipped = block ^ _mm_set1_epi8('"' ^ ' ');

    return (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_set1_epi8(' ' + 1), flipped) |
                                       _mm_cmpeq_epi8(block, _mm_set1_epi8('\\')));
}
#endif

/* How many of `size` bytes are ASCII that stands for itself in a string. */
static inline size_t json_plain_size(const uint8_t *text, size_t size)
{
    size_t at = 0;

#ifdef __SSE2__
    for (; size - at >= JSON_BLOCK_SIZE; at += JSON_BLOCK_SIZE) {
        unsigned stops = json_stops_of(_mm_loadu_si128((const void *)(text + at)));

        if (stops)
            return at + (unsigned)__builtin_ctz(stops);
    }
#endif
    while (at < size && (int8_t)text[at] >= ' ' && text[at] != '"' && text[at] != '\\')
        at++;
    return at;
}

#define JSON_SHORT_LIMIT 64

/*
 * Copy the rest of a string that is plain ASCII and shorter than the limit, and give its size.
 * For any other, give the limit. It reads at most `size` bytes, and writes at most the limit.
 * It is inline, in instructions that need no check at run time, since most strings are such.
 */
static inline __attribute__((always_inline)) size_t
json_copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t most = size < JSON_SHORT_LIMIT ? size : JSON_SHORT_LIMIT;
    size_t at = 0;
    json_run tail;

#ifdef __SSE2__
#pragma GCC unroll 4
    for (; at + 16 <= most; at += 16) {
        __m128i block = _mm_loadu_si128((const void *)(from + at));
        unsigned stops = json_stops_of(block);

        _mm_storeu_si128((void *)(to + at), block);
        if (stops) {
            at += (unsigned)__builtin_ctz(stops);
            return from[at] == '"' ? at : JSON_SHORT_LIMIT;
        }
    }
#endif
    if (at == most)
        return JSON_SHORT_LIMIT;
    tail = tarn__json_copy_portable(to + at, from + at, most - at);
    at += tail.size;
    return tail.is_ascii && at < most && from[at] == '"' ? at : JSON_SHORT_LIMIT;
}

#endif
