/*
 * The Variant encoding, and unchecked readers of it. Use them only on bytes that came from a
 * builder or passed variant/validate.h.
 *
 * Metadata is a header byte (version 1; the width of its numbers, less one, in the top two bits),
 * a count, count + 1 offsets and the keys' bytes. A value starts with a byte whose low two bits
 * give its basic type; the other six hold a primitive's type id, a short string's length, or the
 * widths of a container's numbers. A container is a count, key ids (objects only), count + 1
 * offsets and the members. All numbers are little-endian.
 *
 * An object should list its keys in UTF-8 order, but Paimon 2.0 uses UTF-16 order and DuckDB 1.5
 * none, and DuckDB's dictionaries repeat keys while claiming to be sorted. So compare keys by
 * their bytes and never by id, and rely on order only under VARIANT_HINT_SORTED.
 */
#ifndef TARN_VARIANT_ENCODING_H
#define TARN_VARIANT_ENCODING_H

#include <tarn/variant.h>

#include "base/bytes.h"
#include "base/utf8.h"

enum {
    VARIANT_BASIC_PRIMITIVE = 0,
    VARIANT_BASIC_SHORT_STRING = 1,
    VARIANT_BASIC_OBJECT = 2,
    VARIANT_BASIC_ARRAY = 3,
    VARIANT_VERSION = 1,
    VARIANT_MAX_SHORT_STRING = 63,
    VARIANT_MAX_SMALL_COUNT = 255
};

#define MICROS_PER_SECOND INT64_C(1000000)
#define NANOS_PER_MICRO 1000

/* In tarn_variant.hints: every object lists its keys in UTF-8 order. */
#define VARIANT_HINT_SORTED 1U

typedef struct variant_dictionary {
    const uint8_t *offsets;
    const uint8_t *keys;
    uint32_t count;
    uint32_t width;
} variant_dictionary;

/* An object or an array. */
typedef struct variant_container {
    const uint8_t *ids;
    const uint8_t *offsets;
    const uint8_t *members;
    uint32_t count;
    uint32_t id_width; /* 0 for an array */
    uint32_t offset_width;
} variant_container;

/* An unsigned number of 1 to 4 bytes. */
static inline uint32_t tarn__variant_uint(const uint8_t *p, uint32_t width)
{
    if (width == 1)
        return p[0];
    if (width == 2)
        return load_u16(p);
    return width == 3 ? load_u16(p) | (uint32_t)p[2] << 16 : load_u32(p);
}

static inline variant_dictionary tarn__variant_dictionary(const uint8_t *metadata)
{
    variant_dictionary d;

    d.width = (uint32_t)(metadata[0] >> 6) + 1;
    d.count = tarn__variant_uint(metadata + 1, d.width);
    d.offsets = metadata + 1 + d.width;
    /* Some writers leave out the one offset of an empty dictionary. */
    d.keys = d.offsets + (d.count ? ((size_t)d.count + 1) * d.width : 0);
    return d;
}

static inline tarn_str tarn__variant_key(const variant_dictionary *d, uint32_t id)
{
    const uint8_t *entry = d->offsets + (size_t)id * d->width;
    uint32_t start = tarn__variant_uint(entry, d->width);

    return (tarn_str){(const char *)d->keys + start,
                      tarn__variant_uint(entry + d->width, d->width) - start};
}

static inline bool tarn__variant_is_container(const uint8_t *value)
{
    return (value[0] & 2) != 0;
}

static inline bool tarn__variant_is_object(const uint8_t *value)
{
    return (value[0] & 3) == VARIANT_BASIC_OBJECT;
}

static inline bool tarn__variant_is_array(const uint8_t *value)
{
    return (value[0] & 3) == VARIANT_BASIC_ARRAY;
}

static inline tarn_variant_tag tarn__variant_tag(const uint8_t *value)
{
    switch (value[0] & 3) {
    case VARIANT_BASIC_PRIMITIVE:
        return (tarn_variant_tag)(value[0] >> 2);
    case VARIANT_BASIC_SHORT_STRING:
        return TARN_VARIANT_STRING;
    case VARIANT_BASIC_OBJECT:
        return TARN_VARIANT_OBJECT;
    default:
        return TARN_VARIANT_ARRAY;
    }
}

static inline bool tarn__variant_tag_is_integer(tarn_variant_tag tag)
{
    return tag >= TARN_VARIANT_INT8 && tag <= TARN_VARIANT_INT64;
}

static inline bool tarn__variant_tag_is_decimal(tarn_variant_tag tag)
{
    return tag >= TARN_VARIANT_DECIMAL4 && tag <= TARN_VARIANT_DECIMAL16;
}

/* The bytes of a container's count: 1 or 4. */
static inline uint32_t tarn__variant_count_width(const uint8_t *value)
{
    return value[0] & (tarn__variant_is_object(value) ? 0x40 : 0x10) ? 4 : 1;
}

static inline variant_container tarn__variant_container(const uint8_t *value)
{
    uint32_t count_width = tarn__variant_count_width(value);
    variant_container c;

    c.count = tarn__variant_uint(value + 1, count_width);
    c.id_width = tarn__variant_is_object(value) ? (uint32_t)(value[0] >> 4 & 3) + 1 : 0;
    c.offset_width = (uint32_t)(value[0] >> 2 & 3) + 1;
    c.ids = value + 1 + count_width;
    c.offsets = c.ids + (size_t)c.count * c.id_width;
    c.members = c.offsets + ((size_t)c.count + 1) * c.offset_width;
    return c;
}

static inline const uint8_t *tarn__variant_member(const variant_container *c, uint32_t index)
{
    return c->members +
           tarn__variant_uint(c->offsets + (size_t)index * c->offset_width, c->offset_width);
}

static inline uint32_t tarn__variant_member_id(const variant_container *object, uint32_t index)
{
    return tarn__variant_uint(object->ids + (size_t)index * object->id_width, object->id_width);
}

static inline tarn_str tarn__variant_member_key(const variant_dictionary *d,
                                                const variant_container *object, uint32_t index)
{
    return tarn__variant_key(d, tarn__variant_member_id(object, index));
}

/* A string of either form, or a binary. */
static inline tarn_str tarn__variant_text(const uint8_t *value)
{
    if ((value[0] & 3) == VARIANT_BASIC_SHORT_STRING)
        return (tarn_str){(const char *)value + 1, (size_t)(value[0] >> 2)};
    return (tarn_str){(const char *)value + 5, tarn__variant_uint(value + 1, 4)};
}

/* A primitive's size with its first byte; for a string or a binary, up to the end of the length. */
static inline size_t tarn__variant_fixed_size(tarn_variant_tag tag)
{
    /* There is room for any six bits, though only the first 21 are types. */
    static const uint8_t sizes[64] = {1, 1, 1, 2, 3, 5, 9, 9, 6, 10, 18,
                                      5, 9, 9, 5, 5, 5, 9, 9, 9, 17};

    return sizes[tag & 63];
}

static inline size_t tarn__variant_size(const uint8_t *value)
{
    tarn_variant_tag tag = tarn__variant_tag(value);
    variant_container c;

    if (tag == TARN_VARIANT_STRING || tag == TARN_VARIANT_BINARY) {
        tarn_str text = tarn__variant_text(value);

        return (size_t)((const uint8_t *)text.data - value) + text.size;
    }
    if (!tarn__variant_is_container(value))
        return tarn__variant_fixed_size(tag);
    c = tarn__variant_container(value);
    return (size_t)(tarn__variant_member(&c, c.count) - value);
}

/* The number stored for an integer, a date, a time or a timestamp. */
static inline int64_t tarn__variant_int(const uint8_t *value)
{
    switch (value[0] >> 2) {
    case TARN_VARIANT_INT8:
        return (int8_t)value[1];
    case TARN_VARIANT_INT16:
        return load_i16(value + 1);
    case TARN_VARIANT_INT32:
    case TARN_VARIANT_DATE:
        return load_i32(value + 1);
    default:
        return load_i64(value + 1);
    }
}

/* A decimal's digits. Its scale is value[1]. */
static inline int128 tarn__variant_unscaled(const uint8_t *value)
{
    switch (value[0] >> 2) {
    case TARN_VARIANT_DECIMAL4:
        return load_i32(value + 2);
    case TARN_VARIANT_DECIMAL8:
        return load_i64(value + 2);
    default:
        return load_i128(value + 2);
    }
}

static inline float tarn__variant_float(const uint8_t *value)
{
    return load_f32(value + 1);
}

static inline double tarn__variant_double(const uint8_t *value)
{
    return load_f64(value + 1);
}

/* Whether a caller's view points at anything. */
static inline bool tarn__variant_is_present(const tarn_variant *variant)
{
    return variant && variant->metadata && variant->value;
}

/* The view of a value that lies somewhere inside `whole`. */
static inline tarn_variant tarn__variant_part(const tarn_variant *whole, const uint8_t *value)
{
    return (tarn_variant){whole->metadata, whole->metadata_size, value, tarn__variant_size(value),
                          whole->hints};
}

/* A field's value; NULL if it is missing or `value` is no object. `hints` are the view's, or 0. */
const uint8_t *tarn__variant_find(const variant_dictionary *dictionary, const uint8_t *value,
                                  tarn_str key, uint32_t hints);

/* Any value but a container. Text points into `value`. */
void tarn__variant_scalar(const uint8_t *value, tarn_value *out);

typedef struct numbered_key {
    tarn_str text;
    uint32_t number;
} numbered_key;

/* Into UTF-8 order; equal keys by their numbers. */
void tarn__sort_keys(numbered_key *keys, size_t count);

/* A key in a message, cut short if long: "'%.*s'", KEY_IN_MESSAGE(key) */
#define KEY_IN_MESSAGE(key) (int)tarn__utf8_prefix_size((key).data, (key).size, 80), (key).data

/* The three bytes of an empty dictionary: metadata for any value without keys. */
extern const uint8_t tarn__variant_no_keys[3];

extern const tarn_variant tarn__variant_null;

#endif
