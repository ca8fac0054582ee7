/* An Arrow schema, checked and decoded: how each field's arrays are laid out, and its type. */
#ifndef TARN_COLUMN_ARROW_FIELD_H
#define TARN_COLUMN_ARROW_FIELD_H

#include "column/arrow.h"

typedef enum arrow_layout {
    ARROW_NULLS,
    ARROW_BITS,
    ARROW_SIGNED, /* integers, decimals, dates, times and timestamps */
    ARROW_UNSIGNED,
    ARROW_FLOATS,
    ARROW_FIXED_BYTES,
    ARROW_BYTES,
    ARROW_BYTE_VIEWS,
    ARROW_DICTIONARY, /* its children are the indexes and the values */
    ARROW_LIST,
    ARROW_LIST_VIEW,
    ARROW_FIXED_LIST,
    ARROW_STRUCT
} arrow_layout;

typedef struct arrow_field {
    const char *name; /* the schema's */
    const tarn_type *type;
    arrow_layout layout;
    size_t width;  /* the bytes of a slot or an offset; the elements of a fixed list */
    int64_t ticks; /* in a second; for a date, in a day */
    int32_t scale; /* of a decimal, which may be negative */
    struct arrow_field *children;
    size_t child_count;
} arrow_field;

tarn_status tarn__arrow_field(tarn__arena *arena, const struct ArrowSchema *schema,
                              arrow_field *out, tarn_error *err);

/* Whether an array has the buffers and children that its field calls for, at every depth. */
bool tarn__arrow_array_fits(const arrow_field *field, const struct ArrowArray *array);

/* A row's slot or offset in a buffer of integers of the field's width. */
int128 tarn__arrow_integer(const arrow_field *field, const struct ArrowArray *array, size_t buffer,
                           size_t row);

/* A scalar that is not null; text and UUIDs come as BINARY. False if Arrow's rules forbid it. */
bool tarn__arrow_value(const arrow_field *field, const struct ArrowArray *array, size_t row,
                       tarn_value *out);

#endif
