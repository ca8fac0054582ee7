#include "parquet/bits.h"

#include "base/bytes.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define HAVE_AVX2_UNPACK 1
#endif

#define LOW_BITS UINT64_C(0x0101010101010101)
#define HIGH_BITS UINT64_C(0x8080808080808080)

static inline uint64_t load_word_within(const uint8_t *in, size_t size, size_t offset)
{
    uint64_t word = 0;

    if (offset + sizeof word <= size)
        return load_u64(in + offset);
    for (size_t i = offset; i < size; i++)
        word |= (uint64_t)in[i] << (8 * (i - offset));
    return word;
}

static inline uint64_t low_mask(unsigned width)
{
    return width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
}

/* ---- Unpacking ---- */

void tarn__unpack32_portable(const uint8_t *in, size_t size, unsigned width, uint32_t *out,
                             size_t count)
{
    uint64_t mask = low_mask(width);

    for (size_t i = 0, bit = 0; i < count; i++, bit += width)
        out[i] = (uint32_t)(load_word_within(in, size, bit / 8) >> (bit % 8) & mask);
}

#ifdef HAVE_AVX2_UNPACK
/* Up to this width, a value at any bit of a byte lies within four bytes. */
#define MAX_AVX2_WIDTH 25

/*
 * Eight values take `width` bytes. Each half of the register is loaded from where its four values
 * start, and a shuffle gives each lane the four bytes around its value. Returns the values done.
 */
__attribute__((target("avx2"))) static size_t
unpack32_avx2(const uint8_t *in, size_t size, unsigned width, uint32_t *out, size_t count)
{
    int half = (int)width / 2;
    __m256i bits =
        _mm256_sub_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                            _mm256_set1_epi32((int)width)),
                         _mm256_setr_epi32(0, 0, 0, 0, 8 * half, 8 * half, 8 * half, 8 * half));
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)low_mask(width));
    size_t done = 0;

    for (size_t at = 0; done + 8 <= count && at + (size_t)half + 16 <= size; at += width) {
        __m256i lanes =
            _mm256_loadu2_m128i((const void *)(in + at + half), (const void *)(in + at));

        lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(lanes, shuffle), shifts);
        _mm256_storeu_si256((void *)(out + done), _mm256_and_si256(lanes, mask));
        done += 8;
    }
    return done;
}
#endif

void tarn__unpack32(const uint8_t *in, size_t size, unsigned width, uint32_t *out, size_t count)
{
    size_t done = 0;

#ifdef HAVE_AVX2_UNPACK
    if (width <= MAX_AVX2_WIDTH && __builtin_cpu_supports("avx2"))
        done = unpack32_avx2(in, size, width, out, count);
#endif
    size_t used = done / 8 * width;
    tarn__unpack32_portable(in + used, size - used, width, out + done, count - done);
}

void tarn__unpack64(const uint8_t *in, size_t size, unsigned width, uint64_t *out, size_t count)
{
    uint64_t mask = low_mask(width);

    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t value = load_word_within(in, size, bit / 8) >> (bit % 8);

        if (bit % 8 + width > 64)
            value |= load_word_within(in, size, bit / 8 + 8) << (64 - bit % 8);
        out[i] = value & mask;
    }
}

void tarn__unpack8(const uint8_t *in, size_t size, unsigned width, uint8_t *out, size_t count)
{
    uint64_t fours = low_mask(4 * width);
    uint64_t twos = low_mask(2 * width) * UINT64_C(0x0000000100000001);
    uint64_t ones = low_mask(width) * UINT64_C(0x0001000100010001);

    /* Halve the group three times, moving each upper half to its own lane. */
    for (size_t i = 0, at = 0; i < count; i += 8, at += width) {
        uint64_t word = load_word_within(in, size, at);

        word = (word & fours) | (word >> (4 * width) & fours) << 32;
        word = (word & twos) | (word >> (2 * width) & twos) << 16;
        word = (word & ones) | (word >> width & ones) << 8;
        store_u64(out + i, word);
    }
}

/* ---- Packing ---- */

void tarn__pack8(const uint8_t *in, size_t count, unsigned width, uint8_t *out)
{
    const uint64_t ones = UINT64_C(0x00ff00ff00ff00ff);
    const uint64_t twos = UINT64_C(0x0000ffff0000ffff);

    for (size_t i = 0; i < count; i += 8, out += width) {
        uint64_t word = load_u64(in + i);

        word = (word & ones) | (word >> 8 & ones) << width;
        word = (word & twos) | (word >> 16 & twos) << (2 * width);
        word = (word & UINT32_MAX) | (word >> 32) << (4 * width);
        store_u64(out, word);
    }
}

typedef struct packer {
    uint8_t *out;
    uint64_t pending;
    unsigned bits; /* in `pending`; under 8 between calls */
} packer;

/* `width` is at most 32. */
static inline void pack_bits(packer *p, uint64_t value, unsigned width)
{
    p->pending |= value << p->bits;
    p->bits += width;
    store_u64(p->out, p->pending);
    p->out += p->bits / 8;
    p->pending >>= p->bits & ~7U;
    p->bits %= 8;
}

void tarn__pack32(const uint32_t *in, size_t count, unsigned width, uint8_t *out)
{
    packer p = {0};

    p.out = out;
    if (width <= 16) {
        for (size_t i = 0; i < count; i += 2)
            pack_bits(&p, in[i] | in[i + 1] << width, 2 * width);
        return;
    }
    for (size_t i = 0; i < count; i++)
        pack_bits(&p, in[i], width);
}

void tarn__pack64(const uint64_t *in, size_t count, unsigned width, uint8_t *out)
{
    packer p = {0};

    p.out = out;
    for (size_t i = 0; i < count; i++) {
        if (width <= 32) {
            pack_bits(&p, in[i], width);
        } else {
            pack_bits(&p, in[i] & UINT32_MAX, 32);
            pack_bits(&p, in[i] >> 32, width - 32);
        }
    }
}

/* ---- Levels ---- */

/* One in each byte of `word` that is at least `floor`, and zero in the rest. */
static inline uint64_t bytes_at_least(uint64_t word, uint8_t floor)
{
    uint64_t low_seven = (word | HIGH_BITS) - (floor & 0x7fU) * LOW_BITS;

    return ((floor < 0x80 ? low_seven | word : low_seven & word) & HIGH_BITS) >> 7;
}

static inline size_t sum_bytes(uint64_t flags)
{
    return (size_t)(flags * LOW_BITS >> 56);
}

/* Do as many whole sixteens of levels as it returns, counting in `*found`. `bitmap` may be NULL. */
static inline size_t test_sixteens(const uint8_t *levels, size_t count, uint8_t floor,
                                   uint8_t *bitmap, size_t *found)
{
    size_t done = 0;

#ifdef __x86_64__
    __m128i sums = _mm_setzero_si128();

    for (; done + 16 <= count; done += 16) {
        __m128i some = _mm_loadu_si128((const void *)(levels + done));
        __m128i passes = _mm_cmpeq_epi8(_mm_max_epu8(some, _mm_set1_epi8((char)floor)), some);

        sums += _mm_sad_epu8(passes & _mm_set1_epi8(1), _mm_setzero_si128());
        if (bitmap)
            store_u16(bitmap + done / 8, (uint16_t)_mm_movemask_epi8(passes));
    }
    *found = (size_t)(sums[0] + sums[1]);
#else
    (void)levels, (void)count, (void)floor, (void)bitmap;
    *found = 0;
#endif
    return done;
}

size_t tarn__levels_count(const uint8_t *levels, size_t count, uint8_t floor)
{
    size_t found;
    size_t i = test_sixteens(levels, count, floor, NULL, &found);

    for (; i + 8 <= count; i += 8)
        found += sum_bytes(bytes_at_least(load_u64(levels + i), floor));
    for (; i < count; i++)
        found += levels[i] >= floor;
    return found;
}

size_t tarn__levels_to_bitmap(const uint8_t *levels, size_t count, uint8_t floor, uint8_t *bitmap)
{
    size_t found;

    for (size_t i = test_sixteens(levels, count, floor, bitmap, &found); i < count; i += 8) {
        uint64_t flags = bytes_at_least(load_word_within(levels, count, i), floor);

        if (count - i < 8)
            flags &= low_mask(8 * (unsigned)(count - i));
        found += sum_bytes(flags);
        bitmap[i / 8] = (uint8_t)(flags * UINT64_C(0x0102040810204080) >> 56);
    }
    return found;
}

/* Eight bits of a bitmap, one to a byte. */
static inline uint64_t spread_bits(const uint8_t *bitmap, size_t bit)
{
    uint64_t bits = bitmap[bit / 8];

    if (bit % 8)
        bits = (bits | (uint64_t)bitmap[bit / 8 + 1] << 8) >> (bit % 8) & 0xff;
    return bytes_at_least(bits * LOW_BITS & UINT64_C(0x8040201008040201), 1);
}

size_t tarn__levels_raise(const uint8_t *levels, size_t count, uint8_t floor, const uint8_t *bitmap,
                          size_t first_bit, uint8_t *out)
{
    size_t raised = 0;
    size_t i = 0;

    for (; i + 8 <= count; i += 8) {
        uint64_t word = load_u64(levels + i);
        uint64_t flags = bytes_at_least(word, floor);

        if (bitmap)
            flags &= spread_bits(bitmap, first_bit + i);
        raised += sum_bytes(flags);
        store_u64(out + i, word + flags);
    }
    for (; i < count; i++) {
        size_t bit = first_bit + i;
        bool raise = levels[i] >= floor && (!bitmap || bit_get(bitmap, bit));

        raised += raise;
        out[i] = (uint8_t)(levels[i] + raise);
    }
    return raised;
}
