/* The validator: whatever it accepts must be safe to print, cast, infer from and shred. */
#include <stdlib.h>

#include "variant/cast.h"
#include "variant/quick_check.h"
#include "variant/shredding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_same_value(const tarn_variant *a, const tarn_variant *b)
{
    tarn_variant_builder *builders[2] = {NULL, NULL};
    tarn_variant forms[2];

    for (int i = 0; i < 2; i++)
        require(tarn_variant_builder_new(0, &builders[i], NULL) == TARN_OK &&
                tarn_variant_canonicalize(builders[i], i ? b : a, &forms[i], NULL) == TARN_OK);
    require(
        !compare_bytes(forms[0].metadata, forms[0].metadata_size, forms[1].metadata,
                       forms[1].metadata_size) &&
        !compare_bytes(forms[0].value, forms[0].value_size, forms[1].value, forms[1].value_size));
    tarn_variant_builder_free(builders[0]);
    tarn_variant_builder_free(builders[1]);
}

static void check_shredding(const tarn_variant *variant, const tarn_type *logical)
{
    const tarn_type *physical = NULL;
    variant_shredder *shredder = NULL;
    variant_assembler *assembler = NULL;
    tarn_column column = {0};
    tarn_column batch = {0};
    tarn__arena arena = {0};
    tarn_variant back;

    require(tarn__shredding_check(logical, NULL) == TARN_OK &&
            tarn__shredding_physical(&arena, logical, &physical, NULL) == TARN_OK &&
            tarn__column_init(&column, physical, NULL) == TARN_OK &&
            tarn__shredder_new(physical, &shredder, NULL) == TARN_OK &&
            tarn__shred(shredder, variant, 1, &column, NULL) == TARN_OK &&
            tarn__assembler_new(physical, &assembler, NULL) == TARN_OK &&
            tarn__assemble_row(assembler, tarn__column_bytes(column.children, 0), &column, 0, &back,
                               NULL) == TARN_OK);
    check_same_value(variant, &back);
    require(tarn__column_init(&batch, tarn__type_of(TARN_TYPE_VARIANT, true), NULL) == TARN_OK &&
            tarn__assemble_batch(assembler, &column, &batch, NULL) == TARN_OK);
    back = tarn__column_variant(&batch, 0);
    check_same_value(variant, &back);
    tarn__column_free(&batch);
    tarn__assembler_free(assembler);
    tarn__shredder_free(shredder);
    tarn__column_free(&column);
    tarn__arena_free(&arena);
}

static void check_inference(const tarn_variant *variant, const char *strategy)
{
    tarn_variant_inferrer *inferrer = NULL;
    tarn_options *options = NULL;

    require(tarn_options_new(&options, NULL) == TARN_OK &&
            tarn_options_set(options, "variant.shredding.strategy", strategy, NULL) == TARN_OK &&
            tarn_options_set(options, "variant.shredding.maxSchemaWidth", "9", NULL) == TARN_OK &&
            tarn_variant_inferrer_new(options, 1, &inferrer, NULL) == TARN_OK &&
            tarn_variant_inferrer_add(inferrer, 0, variant, NULL) == TARN_OK &&
            tarn_variant_inferrer_finish(inferrer, NULL) == TARN_OK);
    check_shredding(variant, tarn_variant_inferrer_type(inferrer, 0));
    tarn_variant_inferrer_free(inferrer);
    tarn_options_free(options);
}

static void check_casts(const tarn_variant *variant)
{
    tarn__buf scratch = {0};

    for (tarn_type_kind kind = TARN_TYPE_BOOLEAN; kind <= TARN_TYPE_UUID; kind++) {
        const tarn_type *type = tarn__type_of(kind, true);
        tarn_column column = {0};

        if (type && tarn__cast_check_type(type, NULL) == TARN_OK)
            require(tarn__column_init(&column, type, NULL) == TARN_OK &&
                    tarn__cast_append(variant, TARN_VARIANT_TRY, &scratch, &column, NULL) ==
                        TARN_OK);
        tarn__column_free(&column);
    }
    tarn__buf_free(&scratch);
}

/* What the quick check passes, the full one must. The metadata's size is the first byte. */
static void check_quickly(const uint8_t *data, size_t size)
{
    uint8_t *padded = size > 0 && data[0] < size ? calloc(1, size + VARIANT_SLACK) : NULL;
    quick_checker checker;
    tarn_variant variant;

    if (!padded)
        return;
    memcpy(padded, data, size);
    tarn_bytes metadata = {padded + 1, data[0]};
    tarn_bytes value = {metadata.data + metadata.size, size - 1 - metadata.size};

    tarn__quick_checker_init(&checker);
    if (quick_check_metadata(&checker, metadata) && tarn__quick_check_value(&checker, value))
        require(tarn_variant_open(metadata.data, metadata.size, value.data, value.size, &variant,
                                  NULL) == TARN_OK &&
                variant.hints == VARIANT_HINT_SORTED && variant.value_size == value.size);
    tarn__quick_checker_free(&checker);
    free(padded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn_variant variant;
    tarn_error err;
    char *json = NULL;

    check_quickly(data, size);
    if (tarn_variant_open_joined(data, size, &variant, &err) != TARN_OK)
        return 0;
    require(tarn_variant_to_json(&variant, 0, &json, NULL, NULL) == TARN_OK);
    tarn_free(json);
    check_casts(&variant);
    check_inference(&variant, size % 2 ? "paimon" : "frequency");
    return 0;
}
