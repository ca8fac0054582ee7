/* Writing the encoding. Each function returns the bytes that count, and may scribble past them. */
#ifndef TARN_VARIANT_STORE_H
#define TARN_VARIANT_STORE_H

#include "base/buf.h"
#include "variant/encoding.h"

/* The room to have past the end of what is stored, and of a key that is looked up. */
#define VARIANT_SLACK 64

#define MAX_DECIMAL4_DIGITS 9
#define MAX_DECIMAL8_DIGITS 18

static inline uint8_t primitive_header(tarn_variant_tag tag)
{
    return (uint8_t)(tag << 2);
}

/* The bytes that an id or an offset needs. */
static inline uint32_t uint_width(size_t greatest)
{
    return 1U + (greatest > 0xFF) + (greatest > 0xFFFF) + (greatest > 0xFFFFFF);
}

static inline tarn_variant_tag integer_tag(int64_t number)
{
    return (tarn_variant_tag)(TARN_VARIANT_INT8 + (number != (int8_t)number) +
                              (number != (int16_t)number) + (number != (int32_t)number));
}

/* `digits` is the greater of the precision and the scale, since Java limits both. */
static inline tarn_variant_tag decimal_tag(int digits)
{
    return (tarn_variant_tag)(TARN_VARIANT_DECIMAL4 + (digits > MAX_DECIMAL4_DIGITS) +
                              (digits > MAX_DECIMAL8_DIGITS));
}

/* An id or an offset. It writes nothing past that. */
static inline size_t store_uint(uint8_t *to, uint32_t number, uint32_t width)
{
    if (width == 1)
        *to = (uint8_t)number;
    else if (width == 2)
        store_u16(to, (uint16_t)number);
    else
        memcpy(to, &number, width);
    return width;
}

/* An integer, a date, a time or a timestamp. */
static inline size_t store_int(uint8_t *to, tarn_variant_tag tag, int64_t number)
{
    to[0] = primitive_header(tag);
    store_i64(to + 1, number);
    return tarn__variant_fixed_size(tag);
}

static inline size_t store_decimal(uint8_t *to, tarn_variant_tag tag, int128 unscaled, int scale)
{
    to[0] = primitive_header(tag);
    to[1] = (uint8_t)scale;
    store_i128(to + 2, unscaled);
    return tarn__variant_fixed_size(tag);
}

static inline size_t store_double(uint8_t *to, double number)
{
    to[0] = primitive_header(TARN_VARIANT_DOUBLE);
    store_f64(to + 1, number);
    return tarn__variant_fixed_size(TARN_VARIANT_DOUBLE);
}

/* What comes before the bytes of a string or a binary. It writes nothing past that. */
static inline size_t store_text_header(uint8_t *to, tarn_variant_tag tag, size_t size)
{
    if (tag == TARN_VARIANT_STRING && size <= VARIANT_MAX_SHORT_STRING) {
        to[0] = (uint8_t)(size << 2 | VARIANT_BASIC_SHORT_STRING);
        return 1;
    }
    to[0] = primitive_header(tag);
    store_u32(to + 1, (uint32_t)size);
    return 5;
}

/* A container's first byte and count. `id_width` is 0 for an array. */
static inline size_t store_container_start(uint8_t *to, uint32_t count, uint32_t id_width,
                                           uint32_t offset_width)
{
    uint32_t is_large = count > VARIANT_MAX_SMALL_COUNT;
    uint32_t kind = id_width ? VARIANT_BASIC_OBJECT | (id_width - 1) << 4 | is_large << 6
                             : VARIANT_BASIC_ARRAY | is_large << 4;

    to[0] = (uint8_t)(kind | (offset_width - 1) << 2);
    store_u32(to + 1, count);
    return is_large ? 5 : 2;
}

/* The most bytes that come before a container's members. */
static inline size_t container_header_bound(size_t count)
{
    return 5 + 4 * count + 4 * (count + 1);
}

/* For where both sides have slack: a short run is copied at a fixed size, without a call. */
static inline size_t store_run(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= 32)
        memcpy(to, from, 32);
    else
        memcpy(to, from, size);
    return size;
}

/* The narrowest tag for a value, which may still be unable to hold it. */
tarn_variant_tag tarn__variant_tag_for(const tarn_value *value);

/* The bytes of a value's string or binary; otherwise 0. */
static inline size_t value_text_size(const tarn_value *value)
{
    if (value->kind == TARN_VALUE_STRING)
        return value->as.string.size;
    return value->kind == TARN_VALUE_BINARY ? value->as.binary.size : 0;
}

/* Needs room for value_text_size() and the slack. Returns 0 if `tag` cannot hold the value. */
size_t tarn__variant_store(uint8_t *to, const tarn_value *value, tarn_variant_tag tag);

/* Drop the zeros that end a decimal's fraction. */
void tarn__strip_zeros(int128 *unscaled, int *scale);

#endif
