/*
 * A column of values, laid out as Arrow lays it out, so that it can be handed over without a copy.
 * A batch of rows is a column whose type is a ROW.
 *
 *   type                        values                         offsets   children
 *   BOOLEAN                     a bit each
 *   TINYINT to DOUBLE           at their own width
 *   DECIMAL                     int128, unscaled
 *   DATE                        int32 days
 *   TIME, the timestamps        int64 ticks; see tarn__column_ticks_per_second()
 *   timestamps of nanoseconds   int128 ticks, unlike Arrow's, which end in the year 2262
 *   UUID                        16 bytes
 *   text, binary, BLOB, GEO*    the bytes                      yes
 *   ARRAY, VECTOR                                              yes       the elements
 *   MAP                                                        yes       keys, values
 *   MULTISET                                                   yes       elements, INT counts
 *   ROW                                                                  one for each field
 *   VARIANT                                                              metadata, value (BYTES)
 *
 * `offsets` holds length + 1 int32s, from 0. `validity` is empty while `null_count` is 0, and
 * otherwise has a bit for each row, set where it is not null. A null row still has its slot (of
 * zeros), an empty range of offsets, and a row in each child of a ROW or VARIANT. That child row is
 * null too, whatever its type says, so a leaf can be read without its parents.
 *
 * Fast code fills the buffers directly and keeps to these rules.
 */
#ifndef TARN_COLUMN_COLUMN_H
#define TARN_COLUMN_COLUMN_H

#include <tarn/value.h>

#include "base/buf.h"
#include "base/bytes.h"
#include "types/type.h"

typedef struct tarn_column tarn_column;

struct tarn_column {
    const tarn_type *type; /* borrowed */
    size_t length;
    size_t null_count;
    tarn__buf validity;
    tarn__buf offsets;
    tarn__buf values;
    tarn_column *children;
    size_t child_count;
};

enum {
    VARIANT_METADATA_CHILD,
    VARIANT_VALUE_CHILD
};
enum {
    MAP_KEY_CHILD,
    MAP_VALUE_CHILD
};

/* An empty column, with its children. Free it even after a failure; a zeroed one may be freed. */
tarn_status tarn__column_init(tarn_column *column, const tarn_type *type, tarn_error *err);

/* Empty it, keeping its memory. */
void tarn__column_clear(tarn_column *column);
void tarn__column_free(tarn_column *column);

/* Exchange the rows and the memory of two columns of the same layout. Each keeps its type. */
void tarn__column_swap(tarn_column *a, tarn_column *b);

/* The bytes of one slot; 0 for BOOLEAN and the types without slots. */
size_t tarn__column_width(const tarn_type *type);
bool tarn__column_has_offsets(const tarn_type *type);

/* The children that a column of this type has. */
size_t tarn__column_child_count(const tarn_type *type);
const tarn_type *tarn__column_child_type(const tarn_type *type, size_t index);

static inline bool tarn__column_is_map(const tarn_type *type)
{
    return type->kind == TARN_TYPE_MAP || type->kind == TARN_TYPE_MULTISET;
}

/* Timestamps count milli-, micro- or nanoseconds, by precision; TIME micro- or nanoseconds. */
static inline int64_t tarn__column_ticks_per_second(const tarn_type *type)
{
    if (type->precision > 6)
        return 1000000000;
    return type->precision > 3 || type->kind == TARN_TYPE_TIME ? 1000000 : 1000;
}

static inline bool tarn__column_has_wide_ticks(const tarn_type *type)
{
    return tarn__type_is_timestamp(type) && type->precision > 6;
}

/* The timestamp in a slot. Its seconds must fit an int64. */
tarn_timestamp tarn__column_timestamp(const tarn_type *type, int128 slot);

/* The bytes in use, children included. */
size_t tarn__column_size(const tarn_column *column);

/* ---- Reading ---- */

static inline bool tarn__column_is_null(const tarn_column *column, size_t row)
{
    return column->null_count && !bit_get(column->validity.data, row);
}

static inline const int32_t *tarn__column_offsets(const tarn_column *column)
{
    return BUF_ITEMS(&column->offsets, const int32_t);
}

/* A row of a text or binary column. Its `data` is never NULL. */
static inline tarn_bytes tarn__column_bytes(const tarn_column *column, size_t row)
{
    const int32_t *offsets = tarn__column_offsets(column);

    return (tarn_bytes){column->values.data + offsets[row],
                        (size_t)(offsets[row + 1] - offsets[row])};
}

/* One of the slots of a column whose slots are integers, decimals or ticks. */
static inline int128 column_slot(const uint8_t *slots, size_t width, size_t row)
{
    switch (width) {
    case 1:
        return (int128)(slots[row] ^ 0x80) - 0x80;
    case 2:
        return load_i16(slots + 2 * row);
    case 4:
        return load_i32(slots + 4 * row);
    case 8:
        return load_i64(slots + 8 * row);
    default:
        return load_i128(slots + 16 * row);
    }
}

/* A row of a scalar column, borrowing its bytes. */
tarn_value tarn__column_value(const tarn_column *column, size_t row);

/* ---- Appending. After a failure the column can only be cleared, truncated or freed. ---- */

/* Count `count` more rows in `length`, `null_count` and `validity`, and nowhere else. */
bool tarn__column_add_nulls(tarn_column *column, size_t count);
bool tarn__column_add_valid_bits(tarn_column *column, size_t count);
bool tarn__column_add_validity(tarn_column *column, const tarn_column *from, size_t first,
                               size_t count);

static inline bool tarn__column_add_valid(tarn_column *column, size_t count)
{
    if (column->null_count)
        return tarn__column_add_valid_bits(column, count);
    column->length += count;
    return true;
}

tarn_status tarn__column_append_nulls(tarn_column *column, size_t count, tarn_error *err);

/* To a text or binary column. TARN_ERR_LIMIT when it would pass 2 GiB. */
tarn_status tarn__column_append_bytes(tarn_column *column, const void *data, size_t size,
                                      tarn_error *err);

/*
 * To a scalar column: a null, or a value of its kind (tarn__value_kind_of_type()). TARN_ERR_TYPE if
 * it has another kind, is out of range or has more digits than the column keeps.
 */
tarn_status tarn__column_append_value(tarn_column *column, const tarn_value *value,
                                      tarn_error *err);

tarn_status tarn__column_append_variant(tarn_column *column, tarn_bytes metadata, tarn_bytes value,
                                        tarn_error *err);

/* End a row of a nested column that is not null, after appending its contents to the children. */
tarn_status tarn__column_end_row(tarn_column *column, tarn_error *err);

/* Copy rows from a column of the same layout: a run of them, or those listed. */
tarn_status tarn__column_append_range(tarn_column *column, const tarn_column *from, size_t first,
                                      size_t count, tarn_error *err);
tarn_status tarn__column_append_rows(tarn_column *column, const tarn_column *from,
                                     const uint32_t *rows, size_t count, tarn_error *err);

/* Keep the first `length` rows, and drop any part of a row that was begun after them. */
void tarn__column_truncate(tarn_column *column, size_t length);

#endif
