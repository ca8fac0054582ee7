/* zlib's CRC-32, which takes as long as decoding a page of numbers unless it is folded first. */
#include <zlib.h>

#include "base/codec.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
#define BLOCK_SIZE (LANES * sizeof(__m128i))

/*
 * A block can be moved a block further on, with no change to the checksum, by multiplying it by
 * x^512 modulo the polynomial. So all whole blocks are folded into one, and zlib does the rest.
 */
__attribute__((target("pclmul"))) static uint32_t folded_crc32(const uint8_t *data, size_t size)
{
    /* x^480 and x^544, bit-reflected: one for each half of a lane. */
    const __m128i factors = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
    __m128i lanes[LANES];
    size_t at = BLOCK_SIZE;

    for (size_t i = 0; i < LANES; i++)
        lanes[i] = _mm_loadu_si128((const void *)(data + i * sizeof *lanes));
    lanes[0] ^= _mm_cvtsi32_si128(-1);
    for (; size - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = _mm_clmulepi64_si128(lanes[i], factors, 0x00) ^
                       _mm_clmulepi64_si128(lanes[i], factors, 0x11) ^
                       _mm_loadu_si128((const void *)(data + at + i * sizeof *lanes));
    }
    /* zlib inverts the value that it is given, and the ones that start a checksum are in already.
     */
    return (uint32_t)crc32_z(crc32_z(UINT32_MAX, (const void *)lanes, BLOCK_SIZE), data + at,
                             size - at);
}
#endif

uint32_t tarn__crc32(const void *data, size_t size)
{
#ifdef __x86_64__
    if (size >= 2 * BLOCK_SIZE && __builtin_cpu_supports("pclmul"))
        return folded_crc32(data, size);
#endif
    return (uint32_t)crc32_z(0, data, size);
}
