#include "variant/json_scan.h"

#include "base/bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* The top bit of each byte below `limit`. Bytes after the first such may be marked wrongly. */
static inline uint64_t bytes_below(uint64_t word, uint8_t limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

json_run tarn__json_copy_portable(uint8_t *to, const uint8_t *from, size_t size)
{
    uint64_t seen = 0;
    size_t at = 0;

    for (; size - at >= 8; at += 8) {
        uint64_t word = load_u64(from + at);
        uint64_t stops = bytes_below(word, ' ') | bytes_below(word ^ EACH_BYTE('"'), 1) |
                         bytes_below(word ^ EACH_BYTE('\\'), 1);

        store_u64(to + at, word);
        if (stops) {
            seen |= word & (stops ^ (stops - 1));
            return (json_run){at + (size_t)__builtin_ctzll(stops) / 8, !(seen & EACH_BYTE(0x80))};
        }
        seen |= word;
    }
    for (; at < size && from[at] >= ' ' && from[at] != '"' && from[at] != '\\'; at++) {
        to[at] = from[at];
        seen |= from[at];
    }
    return (json_run){at, !(seen & EACH_BYTE(0x80))};
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static json_run copy_avx2(uint8_t *to, const uint8_t *from,
                                                          size_t size)
{
    uint32_t high = 0;
    size_t at = 0;
    json_run tail;

    for (; size - at >= 32; at += 32) {
        __m256i block = _mm256_loadu_si256((const void *)(from + at));
        /* Flipping one bit moves the quote down beside the control characters. */
        __m256i flipped = _mm256_xor_si256(block, _mm256_set1_epi8('"' ^ ' '));
        __m256i is_low =
            _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(' ')), flipped);
        __m256i is_backslash = _mm256_cmpeq_epi8(block, _mm256_set1_epi8('\\'));
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(is_low, is_backslash));

        _mm256_storeu_si256((void *)(to + at), block);
        high |= (uint32_t)_mm256_movemask_epi8(block) & (stops ^ (stops - 1));
        if (stops)
            return (json_run){at + (size_t)__builtin_ctz(stops), !high};
    }
    tail = tarn__json_copy_portable(to + at, from + at, size - at);
    return (json_run){at + tail.size, tail.is_ascii && !high};
}
#endif

json_copy_function *tarn__json_best_copy(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return copy_avx2;
#endif
    return tarn__json_copy_portable;
}
