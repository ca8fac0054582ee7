#include "filter/kernels.h"

static void within_32(const int32_t *values, size_t count, int32_t low, int32_t high, truth flip,
                      truth *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] =
            truth_of((uint32_t)values[i] - (uint32_t)low <= (uint32_t)high - (uint32_t)low) ^ flip;
}

static void within_64(const int64_t *values, size_t count, int64_t low, int64_t high, truth flip,
                      truth *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] =
            truth_of((uint64_t)values[i] - (uint64_t)low <= (uint64_t)high - (uint64_t)low) ^ flip;
}

static void within_double(const double *values, size_t count, double low, double high, truth flip,
                          truth *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = truth_of((values[i] >= low) & (values[i] <= high)) ^ flip;
}

const filter_kernels tarn__portable_kernels = {within_32, within_64, within_double};

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Each kernel takes 32 values at a time, as a bit each that is set for those outside the range. */
#define LANES 32

AVX2 static inline void store_truths(uint32_t outside, truth flip, truth *out)
{
    const __m256i byte_of_lane =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    const __m256i bit_of_lane = _mm256_set1_epi64x((long long)0x8040201008040201ULL);
    __m256i bits = _mm256_shuffle_epi8(_mm256_set1_epi32((int)outside), byte_of_lane);
    __m256i inside = _mm256_cmpeq_epi8(_mm256_and_si256(bits, bit_of_lane), _mm256_setzero_si256());
    __m256i truths = _mm256_and_si256(inside, _mm256_set1_epi8(TRUTH_TRUE));

    _mm256_storeu_si256((void *)out, _mm256_xor_si256(truths, _mm256_set1_epi8((char)flip)));
}

AVX2 static void within_32_avx2(const int32_t *values, size_t count, int32_t low, int32_t high,
                                truth flip, truth *out)
{
    const __m256i lows = _mm256_set1_epi32(low);
    const __m256i highs = _mm256_set1_epi32(high);
    size_t at = 0;

    for (; at + LANES <= count; at += LANES) {
        uint32_t outside = 0;

#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i += 8) {
            __m256i next = _mm256_loadu_si256((const void *)(values + at + i));
            __m256i mask =
                _mm256_or_si256(_mm256_cmpgt_epi32(lows, next), _mm256_cmpgt_epi32(next, highs));

            outside |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(mask)) << i;
        }
        store_truths(outside, flip, out + at);
    }
    within_32(values + at, count - at, low, high, flip, out + at);
}

AVX2 static void within_64_avx2(const int64_t *values, size_t count, int64_t low, int64_t high,
                                truth flip, truth *out)
{
    const __m256i lows = _mm256_set1_epi64x(low);
    const __m256i highs = _mm256_set1_epi64x(high);
    size_t at = 0;

    for (; at + LANES <= count; at += LANES) {
        uint32_t outside = 0;

#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i += 4) {
            __m256i next = _mm256_loadu_si256((const void *)(values + at + i));
            __m256i mask =
                _mm256_or_si256(_mm256_cmpgt_epi64(lows, next), _mm256_cmpgt_epi64(next, highs));

            outside |= (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(mask)) << i;
        }
        store_truths(outside, flip, out + at);
    }
    within_64(values + at, count - at, low, high, flip, out + at);
}

AVX2 static void within_double_avx2(const double *values, size_t count, double low, double high,
                                    truth flip, truth *out)
{
    const __m256d lows = _mm256_set1_pd(low);
    const __m256d highs = _mm256_set1_pd(high);
    size_t at = 0;

    for (; at + LANES <= count; at += LANES) {
        uint32_t outside = 0;

#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i += 4) {
            __m256d next = _mm256_loadu_pd(values + at + i);
            __m256d mask = _mm256_or_pd(_mm256_cmp_pd(next, lows, _CMP_NGE_UQ),
                                        _mm256_cmp_pd(next, highs, _CMP_NLE_UQ));

            outside |= (uint32_t)_mm256_movemask_pd(mask) << i;
        }
        store_truths(outside, flip, out + at);
    }
    within_double(values + at, count - at, low, high, flip, out + at);
}

const filter_kernels *tarn__filter_kernels(void)
{
    static const filter_kernels avx2 = {within_32_avx2, within_64_avx2, within_double_avx2};

    return __builtin_cpu_supports("avx2") ? &avx2 : &tarn__portable_kernels;
}
#else
const filter_kernels *tarn__filter_kernels(void)
{
    return &tarn__portable_kernels;
}
#endif
