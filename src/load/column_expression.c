#include "load/column_expression.h"

#include "read/collection.h"

static tarn_status load_ref(void *context, size_t number, operand *out, tarn_error *err)
{
    column_expression *expression = context;
    const filter_ref *ref = &expression->select->refs[number];
    const tarn_column *column = &expression->input->children[ref->column];

    for (size_t depth = 1; depth < ref->field_count; depth++)
        column =
            &column->children[tarn__type_index_of_name(column->type, ref->fields[depth]->name)];
    *out = (operand){.typed = column};
    if (column->type->kind == TARN_TYPE_VARIANT)
        *out = (operand){.variants = column, .steps = ref->steps, .step_count = ref->step_count};
    else if (ref->step_count)
        return tarn__follow_collections(ref, column, &expression->followed[number], out, err);
    return TARN_OK;
}

tarn_status tarn__column_expression_init(column_expression *out, tarn__arena *arena,
                                         const char *text, const tarn_type *input, tarn_error *err)
{
    tarn_status status;

    *out = (column_expression){.eval = {.load = load_ref, .context = out}};
    status = tarn__select_bind(arena, text, input, &out->select, err);
    if (status != TARN_OK)
        return status;
    if (out->select->type->field_count != 1)
        return tarn__fail(err, TARN_ERR_INVALID, "give one expression, not a list");
    out->followed = tarn__arena_calloc(arena, out->select->ref_count, sizeof *out->followed);
    if (!out->followed)
        return tarn__out_of_memory(err);
    return tarn__column_init(&out->values, out->select->type->fields[0].type, err);
}

void tarn__column_expression_free(column_expression *expression)
{
    for (size_t i = 0; expression->followed && i < expression->select->ref_count; i++)
        tarn__column_free(&expression->followed[i]);
    tarn__column_free(&expression->values);
    tarn__eval_free(&expression->eval);
}

tarn_status tarn__column_expression_run(column_expression *expression, const tarn_column *input,
                                        tarn_error *err)
{
    expression->input = input;
    tarn__column_clear(&expression->values);
    return tarn__eval_item(&expression->eval, expression->select->items[0], input->length,
                           &expression->values, err);
}
