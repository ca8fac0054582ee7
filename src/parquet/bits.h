/* Bit packing, least significant bit first, and work on arrays of levels, eight at a time. */
#ifndef TARN_PARQUET_BITS_H
#define TARN_PARQUET_BITS_H

#include <stddef.h>
#include <stdint.h>

/* The bits that `value` needs. */
static inline unsigned tarn__bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/*
 * Unpack `count` values of `width` bits from `in`, which has `size` bytes. Bits past the end read
 * as zero. The first uses vector instructions if the processor has them.
 */
void tarn__unpack32(const uint8_t *in, size_t size, unsigned width, uint32_t *out, size_t count);
void tarn__unpack32_portable(const uint8_t *in, size_t size, unsigned width, uint32_t *out,
                             size_t count);
void tarn__unpack64(const uint8_t *in, size_t size, unsigned width, uint64_t *out, size_t count);
/* `count` is a multiple of 8. */
void tarn__unpack8(const uint8_t *in, size_t size, unsigned width, uint8_t *out, size_t count);

/*
 * Pack `count` values, a multiple of 8, that each fit in `width` bits. `out` needs PACK_SLACK
 * bytes more than the result.
 */
#define PACK_SLACK 16
void tarn__pack8(const uint8_t *in, size_t count, unsigned width, uint8_t *out);
void tarn__pack32(const uint32_t *in, size_t count, unsigned width, uint8_t *out);
void tarn__pack64(const uint64_t *in, size_t count, unsigned width, uint8_t *out);

/* How many levels are at least `floor`. */
size_t tarn__levels_count(const uint8_t *levels, size_t count, uint8_t floor);

/* As tarn__levels_count(), and set bit i of `bitmap` to whether level i is. */
size_t tarn__levels_to_bitmap(const uint8_t *levels, size_t count, uint8_t floor, uint8_t *bitmap);

/*
 * Copy levels to `out`, adding one to each that is at least `floor` and whose bit of `bitmap`,
 * counted from `first_bit`, is set. A NULL bitmap is all ones. Returns how many were raised.
 */
size_t tarn__levels_raise(const uint8_t *levels, size_t count, uint8_t floor, const uint8_t *bitmap,
                          size_t first_bit, uint8_t *out);

#endif
