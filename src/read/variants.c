#include "read/variants.h"

static tarn_status append_canonical(const tarn_variant *variant, tarn_variant_builder *builder,
                                    tarn_column *out, tarn_error *err)
{
    tarn_variant canonical;
    tarn_status status = tarn_variant_canonicalize(builder, variant, &canonical, err);

    if (status != TARN_OK)
        return status;
    return tarn__column_append_variant(out,
                                       (tarn_bytes){canonical.metadata, canonical.metadata_size},
                                       (tarn_bytes){canonical.value, canonical.value_size}, err);
}

tarn_status tarn__canonicalize_variants(tarn_column *column, tarn_variant_builder *builder,
                                        tarn_error *err)
{
    tarn_column before = *column;
    tarn_status status = TARN_OK;

    if (column->type->kind != TARN_TYPE_VARIANT) {
        for (size_t i = 0; i < column->child_count && status == TARN_OK; i++)
            status = tarn__canonicalize_variants(&column->children[i], builder, err);
        return status;
    }
    status = tarn__column_init(column, before.type, err);
    for (size_t row = 0; row < before.length && status == TARN_OK; row++) {
        tarn_variant variant = variant_at(&before, row);

        status = tarn__column_is_null(&before, row)
                     ? tarn__column_append_nulls(column, 1, err)
                     : append_canonical(&variant, builder, column, err);
    }
    tarn__column_free(&before);
    return status;
}
