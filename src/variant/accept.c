/* Taking in a column of Variants from an engine. */
#include "variant/builder.h"
#include "variant/shredding.h"
#include "variant/validate.h"

/* A null row gives a zeroed view. */
static tarn_status open_row(const tarn_column *variants, size_t row, tarn_variant *out,
                            bool *is_tidy, tarn_error *err)
{
    tarn_variant given = tarn__column_variant(variants, row);
    tarn_status status;

    *out = given;
    *is_tidy = true;
    if (!given.value)
        return TARN_OK;
    status = tarn_variant_open(given.metadata, given.metadata_size, given.value, given.value_size,
                               out, err);
    *is_tidy = (out->hints & VARIANT_HINT_SORTED) && out->metadata_size == given.metadata_size &&
               out->value_size == given.value_size;
    return status;
}

static tarn_status append_tidied(tarn_variant_builder *builder, const tarn_column *variants,
                                 size_t row, tarn_column *out, tarn_error *err)
{
    tarn_variant variant;
    bool is_tidy;
    tarn_status status = open_row(variants, row, &variant, &is_tidy, err);

    if (status == TARN_OK && !is_tidy)
        status = tarn__builder_rewrite(builder, &variant, &variant, err);
    if (status != TARN_OK)
        return status;
    return variant.value ? tarn__column_append_view(out, &variant, err)
                         : tarn__column_append_nulls(out, 1, err);
}

static tarn_status rebuild(tarn_column *variants, tarn_error *err)
{
    tarn_variant_builder *builder = NULL;
    tarn_column tidied = {0};
    tarn_status status = tarn__column_init(&tidied, variants->type, err);

    if (status == TARN_OK)
        status = tarn_variant_builder_new(0, &builder, err);
    for (size_t row = 0; row < variants->length && status == TARN_OK; row++)
        status = append_tidied(builder, variants, row, &tidied, err);
    tarn_variant_builder_free(builder);
    tarn__column_free(status == TARN_OK ? variants : &tidied);
    if (status == TARN_OK)
        *variants = tidied;
    return status;
}

tarn_status tarn__variant_accept_column(tarn_column *variants, tarn_error *err)
{
    for (size_t row = 0; row < variants->length; row++) {
        tarn_variant variant;
        bool is_tidy;
        tarn_status status = open_row(variants, row, &variant, &is_tidy, err);

        if (status != TARN_OK)
            return status;
        if (!is_tidy)
            return rebuild(variants, err);
    }
    return TARN_OK;
}
