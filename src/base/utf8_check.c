/* Checking UTF-8: a portable form, and vector code that is chosen at run time. */
#include "base/bytes.h"
#include "base/utf8.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define TOP_BITS UINT64_C(0x8080808080808080)
#define BLOCK_SIZE 32

size_t tarn__utf8_valid_size_portable(const void *text, size_t size)
{
    const uint8_t *bytes = text;
    size_t at = 0;

    while (at < size) {
        uint32_t code_point;
        size_t length = 8;

        if (size - at < 8 || (load_u64(bytes + at) & TOP_BITS))
            length = bytes[at] < 0x80 ? 1 : tarn__utf8_decode(bytes + at, size - at, &code_point);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

/* For up to a block, with loads that may overlap. */
static inline bool is_short_ascii(const uint8_t *bytes, size_t size)
{
    uint64_t seen;

    if (size >= 16)
        seen = load_u64(bytes) | load_u64(bytes + 8) | load_u64(bytes + size - 16) |
               load_u64(bytes + size - 8);
    else if (size >= 8)
        seen = load_u64(bytes) | load_u64(bytes + size - 8);
    else if (size >= 4)
        seen = load_u32(bytes) | load_u32(bytes + size - 4);
    else
        seen = size ? (uint8_t)(bytes[0] | bytes[size / 2] | bytes[size - 1]) : 0;
    return !(seen & TOP_BITS);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* Each of these gives all ones in the bytes where it holds. */

AVX2 static inline __m256i is_byte(__m256i bytes, uint8_t byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)byte));
}

AVX2 static inline __m256i is_at_least(__m256i bytes, uint8_t least)
{
    return _mm256_cmpeq_epi8(_mm256_max_epu8(bytes, _mm256_set1_epi8((char)least)), bytes);
}

/* Whether a block is wrong, given the one before it. */
AVX2 static inline bool has_fault(__m256i before, __m256i block)
{
    __m256i straddle = _mm256_permute2x128_si256(before, block, 0x21);
    __m256i back1 = _mm256_alignr_epi8(block, straddle, 15);
    __m256i back2 = _mm256_alignr_epi8(block, straddle, 14);
    __m256i back3 = _mm256_alignr_epi8(block, straddle, 13);
    __m256i must_continue =
        is_at_least(back1, 0xC0) | is_at_least(back2, 0xE0) | is_at_least(back3, 0xF0);
    __m256i continues = is_at_least(block, 0x80) & ~is_at_least(block, 0xC0);
    __m256i from_90 = is_at_least(block, 0x90);
    __m256i from_a0 = is_at_least(block, 0xA0);
    __m256i overlong = is_byte(block, 0xC0) | is_byte(block, 0xC1) |
                       (is_byte(back1, 0xE0) & ~from_a0) | (is_byte(back1, 0xF0) & ~from_90);
    __m256i surrogate = is_byte(back1, 0xED) & from_a0;
    __m256i too_large = is_at_least(block, 0xF5) | (is_byte(back1, 0xF4) & from_90);

    return _mm256_movemask_epi8((must_continue ^ continues) | overlong | surrogate | too_large);
}

/* `size` if all is valid. Otherwise the start of the block in which a fault shows. */
AVX2 static size_t pass_valid_blocks(const uint8_t *bytes, size_t size)
{
    __m256i before = _mm256_setzero_si256();
    uint8_t last[BLOCK_SIZE] = {0};
    size_t at = 0;

    for (; size - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        __m256i block = _mm256_loadu_si256((const void *)(bytes + at));

        if (_mm256_movemask_epi8(before | block) && has_fault(before, block))
            return at;
        before = block;
    }
    if (!_mm256_movemask_epi8(before) && is_short_ascii(bytes + at, size - at))
        return size;
    /* The zeros show up a character that is cut short. */
    memcpy(last, bytes + at, size - at);
    return has_fault(before, _mm256_loadu_si256((const void *)last)) ? MIN_OF(at, size - 1) : size;
}
#endif

size_t tarn__utf8_valid_size(const void *text, size_t size)
{
    const uint8_t *bytes = text;
    size_t at = 0;

    if (size <= BLOCK_SIZE && is_short_ascii(bytes, size))
        return size;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        at = pass_valid_blocks(bytes, size);
        if (at == size)
            return size;
        /* The fault may lie in a character that began before that block. */
        while (at > 0 && utf8_is_continuation(bytes[--at]))
            continue;
    }
#endif
    return at + tarn__utf8_valid_size_portable(bytes + at, size - at);
}
