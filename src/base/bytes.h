/* Integers in bytes: unaligned loads and stores, varints, bitmaps, checked sizes. */
#ifndef TARN_BASE_BYTES_H
#define TARN_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Parquet's and Arrow's buffers are used in place. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tarn needs a little-endian machine"
#endif

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

/* load_u16(), store_u16() and so on, little-endian. */
#define DEFINE_LOAD_AND_STORE(name, type)                                                          \
    static inline type load_##name(const void *from)                                               \
    {                                                                                              \
        type value;                                                                                \
        memcpy(&value, from, sizeof value);                                                        \
        return value;                                                                              \
    }                                                                                              \
    static inline void store_##name(void *to, type value)                                          \
    {                                                                                              \
        memcpy(to, &value, sizeof value);                                                          \
    }

DEFINE_LOAD_AND_STORE(u16, uint16_t)
DEFINE_LOAD_AND_STORE(u32, uint32_t)
DEFINE_LOAD_AND_STORE(u64, uint64_t)
DEFINE_LOAD_AND_STORE(i16, int16_t)
DEFINE_LOAD_AND_STORE(i32, int32_t)
DEFINE_LOAD_AND_STORE(i64, int64_t)
DEFINE_LOAD_AND_STORE(i128, int128)
DEFINE_LOAD_AND_STORE(f32, float)
DEFINE_LOAD_AND_STORE(f64, double)

static inline uint32_t load_u32_be(const void *from)
{
    return __builtin_bswap32(load_u32(from));
}

static inline void store_u32_be(void *to, uint32_t value)
{
    store_u32(to, __builtin_bswap32(value));
}

/* Big-endian two's complement of 1 to 16 bytes. */
static inline int128 load_signed_be(const uint8_t *from, size_t size)
{
    uint128 value = from[0] & 0x80 ? ~(uint128)0 : 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | from[i];
    return (int128)value;
}

static inline void store_signed_be(uint8_t *to, size_t size, int128 value)
{
    for (size_t i = 0; i < size; i++)
        to[size - 1 - i] = (uint8_t)((uint128)value >> (8 * i));
}

#define MAX_VARINT_SIZE 10

/* Read a base-128 varint and move `*at` past it. False if it is cut short or too long. */
static inline bool load_varint(const uint8_t **at, const uint8_t *end, uint64_t *out)
{
    const uint8_t *next = *at;
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && next < end; shift += 7) {
        uint8_t byte = *next++;

        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *at = next;
            *out = value;
            return shift < 63 || byte < 2;
        }
    }
    return false;
}

/* Returns the bytes written, at most MAX_VARINT_SIZE. */
static inline size_t store_varint(uint8_t *to, uint64_t value)
{
    size_t size = 0;

    for (; value >= 0x80; value >>= 7)
        to[size++] = (uint8_t)(value | 0x80);
    to[size++] = (uint8_t)value;
    return size;
}

static inline uint64_t zigzag_encode(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

/* Bitmaps count from the low bit of byte 0, as Arrow's and Parquet's do. */
static inline size_t bitmap_size(size_t bits)
{
    return bits / 8 + (bits % 8 != 0);
}

static inline bool bit_get(const uint8_t *bitmap, size_t index)
{
    return bitmap[index / 8] >> (index % 8) & 1;
}

static inline void bit_put(uint8_t *bitmap, size_t index, bool value)
{
    unsigned others = bitmap[index / 8] & ~(1U << (index % 8));

    bitmap[index / 8] = (uint8_t)(others | (unsigned)value << (index % 8));
}

/* False on overflow. */
static inline bool checked_add(size_t a, size_t b, size_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool checked_multiply(size_t a, size_t b, size_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

/* Orders by unsigned bytes, a prefix first. Either pointer may be NULL for a size of 0. */
static inline int compare_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    size_t common = MIN_OF(a_size, b_size);
    int order = common ? memcmp(a, b, common) : 0;

    return order ? order : (a_size > b_size) - (a_size < b_size);
}

#endif
