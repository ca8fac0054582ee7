#include "read/collection.h"

#include <stdlib.h>

#define NOWHERE UINT32_MAX

/* The row of a list's or a map's children to which a step leads from `row`. */
static uint32_t step_into(const tarn_column *column, uint32_t row, variant_step step)
{
    uint32_t first = (uint32_t)tarn__column_offsets(column)[row];
    uint32_t end = (uint32_t)tarn__column_offsets(column)[row + 1];
    tarn_value wanted = step.key.data ? value_of_string(step.key.data, step.key.size)
                                      : value_of_integer(step.index);

    if (!tarn__column_is_map(column->type))
        return step.index < end - first ? first + step.index : NOWHERE;
    /* Parquet lets the last of a repeated key win. */
    for (uint32_t at = end; at-- > first;) {
        tarn_value key = tarn__column_value(&column->children[MAP_KEY_CHILD], at);

        if (key.kind == wanted.kind && tarn__value_compare(&key, &wanted) == 0)
            return at;
    }
    return NOWHERE;
}

static tarn_status gather(const tarn_column *from, const uint32_t *rows, size_t count,
                          tarn_column *out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (out->type)
        tarn__column_clear(out);
    else
        status = tarn__column_init(out, from->type, err);
    for (size_t i = 0; i < count && status == TARN_OK; i++)
        status = rows[i] == NOWHERE ? tarn__column_append_nulls(out, 1, err)
                                    : tarn__column_append_range(out, from, rows[i], 1, err);
    return status;
}

tarn_status tarn__follow_collections(const filter_ref *ref, const tarn_column *from,
                                     tarn_column *storage, operand *out, tarn_error *err)
{
    const tarn_type *type = ref->field->type;
    size_t count = from->length;
    uint32_t *rows = calloc(count + 1, sizeof *rows);
    size_t taken = 0;
    tarn_status status;

    if (!rows)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)i;
    for (; taken < ref->step_count && type->kind != TARN_TYPE_VARIANT; taken++) {
        variant_step step = ref->steps[taken];
        size_t child = tarn__column_is_map(type) ? MAP_VALUE_CHILD : 0;

        if (type->kind == TARN_TYPE_ROW)
            child = (size_t)tarn__type_index_of_name(type, step.key.data);
        for (size_t i = 0; i < count && type->kind != TARN_TYPE_ROW; i++)
            rows[i] = rows[i] == NOWHERE ? NOWHERE : step_into(from, rows[i], step);
        from = &from->children[child];
        type = tarn__column_child_type(type, child);
    }
    status = gather(from, rows, count, storage, err);
    free(rows);
    *out = (operand){.steps = ref->steps + taken, .step_count = ref->step_count - taken};
    *(type->kind == TARN_TYPE_VARIANT ? &out->variants : &out->typed) = storage;
    return status;
}
