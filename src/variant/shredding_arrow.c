/* Shredding and reassembly for engines, which hold their columns as Arrow arrays. */
#include "column/arrow.h"

#include "variant/shredding.h"

static bool start_outputs(struct ArrowSchema *schema, struct ArrowArray *array)
{
    if (schema)
        schema->release = NULL;
    if (array)
        array->release = NULL;
    return schema && array;
}

static tarn_status export_column(tarn_column *column, struct ArrowSchema *schema,
                                 struct ArrowArray *array, tarn_error *err)
{
    tarn_status status = tarn_type_to_arrow(column->type, schema, err);

    if (status != TARN_OK)
        return status;
    status = tarn__arrow_export(column, array, err);
    if (status != TARN_OK)
        schema->release(schema);
    return status;
}

tarn_status tarn_variant_shred(const tarn_type *type, const tarn_variant *variants, size_t count,
                               struct ArrowSchema *schema, struct ArrowArray *array,
                               tarn_error *err)
{
    variant_shredder *shredder = NULL;
    const tarn_type *physical = NULL;
    tarn_column column = {0};
    tarn__arena arena = {0};
    tarn_status status;

    if (!start_outputs(schema, array) || !type || (!variants && count))
        return tarn__fail(err, TARN_ERR_INVALID, "shred: type, variants or an output is NULL");
    status = tarn__shredding_physical(&arena, type, &physical, err);
    if (status == TARN_OK)
        status = tarn__shredder_new(physical, &shredder, err);
    if (status == TARN_OK)
        status = tarn__column_init(&column, physical, err);
    if (status == TARN_OK)
        status = tarn__shred(shredder, variants, count, &column, err);
    if (status == TARN_OK)
        status = export_column(&column, schema, array, err);
    tarn__column_free(&column);
    tarn__shredder_free(shredder);
    tarn__arena_free(&arena);
    return status;
}

static tarn_status import_column(tarn__arena *arena, const struct ArrowSchema *schema,
                                 const struct ArrowArray *array, tarn_column *out, tarn_error *err)
{
    struct ArrowSchema bare = *schema;
    const tarn_type *physical = NULL;
    tarn_status status;

    /* Marked with the Variant extension, the struct would be taken for a plain column. */
    bare.metadata = NULL;
    status = tarn__arrow_import_type(arena, &bare, &physical, err);
    if (status == TARN_OK)
        status = tarn__column_init(out, physical, err);
    return status == TARN_OK ? tarn__arrow_import(out, &bare, array, 0, (size_t)array->length, err)
                             : status;
}

tarn_status tarn_variant_reassemble(const struct ArrowSchema *shredded_schema,
                                    const struct ArrowArray *shredded, struct ArrowSchema *schema,
                                    struct ArrowArray *array, tarn_error *err)
{
    variant_assembler *assembler = NULL;
    tarn_column input = {0};
    tarn_column output = {0};
    tarn__arena arena = {0};
    tarn_status status;

    if (!start_outputs(schema, array) || !shredded_schema || !shredded)
        return tarn__fail(err, TARN_ERR_INVALID, "reassemble: an input or an output is NULL");
    status = import_column(&arena, shredded_schema, shredded, &input, err);
    if (status == TARN_OK)
        status = tarn__assembler_new(input.type, &assembler, err);
    if (status == TARN_OK)
        status = tarn__column_init(&output, tarn__type_of(TARN_TYPE_VARIANT, true), err);
    if (status == TARN_OK)
        status = tarn__assemble(assembler, &input, NULL, input.length, &output, err);
    if (status == TARN_OK)
        status = export_column(&output, schema, array, err);
    tarn__column_free(&output);
    tarn__column_free(&input);
    tarn__assembler_free(assembler);
    tarn__arena_free(&arena);
    return status;
}
