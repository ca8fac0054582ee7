#include "read/canonical.h"

#include "variant/shredding.h"

static tarn_status append_canonical(tarn_variant variant, tarn_variant_builder *builder,
                                    tarn_column *out, tarn_error *err)
{
    tarn_variant canonical;
    tarn_status status;

    if (!variant.value)
        return tarn__column_append_nulls(out, 1, err);
    status = tarn_variant_canonicalize(builder, &variant, &canonical, err);
    return status == TARN_OK ? tarn__column_append_view(out, &canonical, err) : status;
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
    for (size_t row = 0; row < before.length && status == TARN_OK; row++)
        status = append_canonical(tarn__column_variant(&before, row), builder, column, err);
    tarn__column_free(&before);
    return status;
}
