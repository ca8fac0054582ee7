/* The Variants among a table's columns, at any depth. */
#ifndef TARN_INDEX_VARIANT_COLUMNS_H
#define TARN_INDEX_VARIANT_COLUMNS_H

#include "parquet/footer.h"

typedef struct variant_column {
    const char *name; /* "payload", "order.extra" or "order.items.element" */
    int32_t field_id; /* its own, or that of the nearest field that holds it */
    /*
     * The positions of the fields that lead to it through ROWs. NULL inside an array or a map,
     * where it has a shredding schema but no statistics.
     */
    const size_t *route;
    size_t route_length;
} variant_column;

typedef struct variant_columns {
    const variant_column *items; /* in schema order */
    size_t count;
} variant_columns;

/* False when out of memory. */
bool tarn__variant_columns(const tarn_type *row, tarn__arena *arena, variant_columns *out);

/* Where a file that was written with `row` keeps a column. NULL if it has no such Variant. */
const parquet_variant *tarn__variant_in_footer(const parquet_footer *footer, const tarn_type *row,
                                               const variant_column *column);

#endif
