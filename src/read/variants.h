/* Passes over the Variants of a column, at any depth. */
#ifndef TARN_READ_VARIANTS_H
#define TARN_READ_VARIANTS_H

#include <tarn/variant.h>

#include "column/column.h"

/* Check them all, and clear the `*hints` that are not true of every one. */
tarn_status tarn__check_variants(const tarn_column *column, uint32_t *hints, tarn_error *err);

/* Replace each, which must be valid, by its canonical form. */
tarn_status tarn__canonicalize_variants(tarn_column *column, tarn_variant_builder *builder,
                                        tarn_error *err);

/* A row, not null, of a VARIANT column that has been checked. */
static inline tarn_variant variant_at(const tarn_column *column, size_t row)
{
    tarn_bytes metadata = tarn__column_bytes(&column->children[VARIANT_METADATA_CHILD], row);
    tarn_bytes value = tarn__column_bytes(&column->children[VARIANT_VALUE_CHILD], row);

    return (tarn_variant){metadata.data, metadata.size, value.data, value.size, 0};
}

#endif
