/* The Variants of a column that the Parquet reader has checked. */
#ifndef TARN_READ_VARIANTS_H
#define TARN_READ_VARIANTS_H

#include "column/column.h"
#include "variant/encoding.h"

/* Replace each, at any depth, by its canonical form. */
tarn_status tarn__canonicalize_variants(tarn_column *column, tarn_variant_builder *builder,
                                        tarn_error *err);

/* A row, not null, of a VARIANT column. Bytes that trail the value are left out. */
static inline tarn_variant variant_at(const tarn_column *column, size_t row)
{
    tarn_bytes metadata = tarn__column_bytes(&column->children[VARIANT_METADATA_CHILD], row);
    tarn_bytes value = tarn__column_bytes(&column->children[VARIANT_VALUE_CHILD], row);

    return (tarn_variant){metadata.data, metadata.size, value.data, tarn__variant_size(value.data),
                          0};
}

#endif
