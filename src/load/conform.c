#include "load/conform.h"

#include "base/calendar.h"
#include "column/exact.h"
#include "parquet/footer.h"
#include "types/value.h"
#include "variant/encoding.h"
#include "write/variant_input.h"

#define NO_SOURCE SIZE_MAX

struct conform_plan {
    bool is_copy;
    size_t source;          /* as a child: which child of the input it reads, or NO_SOURCE */
    conform_plan *children; /* one for each child of the table's column */
};

/* ---- Planning ---- */

static tarn_status plan_column(tarn__arena *arena, const tarn_type *from, const tarn_type *to,
                               const key_map *keys, conform_plan *plan, tarn_error *err);

static bool scalar_is_copy(const tarn_type *from, const tarn_type *to)
{
    if (from->kind != to->kind)
        return false;
    if (to->kind == TARN_TYPE_TIME && from->precision > MAX_STORED_TIME_PRECISION)
        return false;
    if (to->kind == TARN_TYPE_TIME || tarn__type_is_timestamp(to))
        return from->precision <= to->precision &&
               tarn__column_ticks_per_second(from) == tarn__column_ticks_per_second(to);
    return from->length <= to->length && from->precision <= to->precision &&
           from->scale == to->scale;
}

static bool is_scalar(const tarn_type *type)
{
    return tarn__value_kind_of_type(type) != TARN_VALUE_NULL;
}

static bool may_fit(const tarn_type *from, const tarn_type *to)
{
    bool is_text = tarn__type_is_text(from);

    if (to->kind == TARN_TYPE_VARIANT)
        return from->kind == TARN_TYPE_VARIANT || is_text;
    if (is_scalar(to))
        return from->kind == TARN_TYPE_VARIANT || is_text || tarn__exact_may_fit(from, to);
    if (to->kind == TARN_TYPE_ROW || from->kind == TARN_TYPE_ROW)
        return from->kind == to->kind;
    return tarn__type_is_nested(from) && tarn__column_is_map(from) == tarn__column_is_map(to);
}

static tarn_status match_fields(const tarn_type *from, const key_map *keys, conform_plan *children,
                                tarn_error *err)
{
    tarn__buf scratch = {0};
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < from->field_count; i++) {
        const char *name = from->fields[i].name;
        size_t field = 0;

        status = tarn__key_map_find(keys, (tarn_str){name, strlen(name)}, &scratch, &field, err);
        if (status == TARN_OK && children[field].source != NO_SOURCE)
            status = tarn__fail(err, TARN_ERR_TYPE, "two fields stand for '%s'",
                                keys->type->fields[field].name);
        if (status == TARN_OK)
            children[field].source = i;
    }
    tarn__buf_free(&scratch);
    return status;
}

static tarn_status plan_children(tarn__arena *arena, const tarn_type *from, const tarn_type *to,
                                 const key_map *keys, conform_plan *plan, tarn_error *err)
{
    size_t count = tarn__column_child_count(to);
    bool is_row = to->kind == TARN_TYPE_ROW;
    tarn_status status;

    plan->children = tarn__arena_calloc(arena, count, sizeof *plan->children);
    if (!plan->children)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        plan->children[i].source = is_row ? NO_SOURCE : i;
    status = is_row ? match_fields(from, keys, plan->children, err) : TARN_OK;
    plan->is_copy = from->kind == to->kind && from->length == to->length;
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        conform_plan *child = &plan->children[i];
        const tarn_type *wanted = tarn__column_child_type(to, i);
        const tarn_type *given;

        plan->is_copy &= child->source == i;
        if (child->source == NO_SOURCE)
            continue;
        given = tarn__column_child_type(from, child->source);
        /* A MULTISET's counts have no member of their own, and need no keys. */
        status = plan_column(arena, given, wanted,
                             &keys->members[MIN_OF(i, keys->member_count - 1)], child, err);
        if (status != TARN_OK && is_row)
            tarn__error_prefix(err, "field '%s'", to->fields[i].name);
        plan->is_copy &= child->is_copy && (wanted->nullable || !given->nullable);
    }
    return status;
}

static tarn_status plan_column(tarn__arena *arena, const tarn_type *from, const tarn_type *to,
                               const key_map *keys, conform_plan *plan, tarn_error *err)
{
    if (from == to) {
        plan->is_copy = true;
        return TARN_OK;
    }
    if (from == &tarn__parquet_null_type)
        return TARN_OK;
    if (!may_fit(from, to))
        return tarn__fail(err, TARN_ERR_TYPE, "%s does not fit %s", tarn__type_label(from).text,
                          tarn__type_label(to).text);
    if (tarn__type_is_nested(to))
        return plan_children(arena, from, to, keys, plan, err);
    plan->is_copy = scalar_is_copy(from, to);
    return TARN_OK;
}

tarn_status tarn__conform_plan(tarn__arena *arena, const tarn_type *from, const tarn_type *to,
                               const key_map *keys, const conform_plan **out, tarn_error *err)
{
    conform_plan *plan = tarn__arena_calloc(arena, 1, sizeof *plan);

    *out = plan;
    return plan ? plan_column(arena, from, to, keys, plan, err) : tarn__out_of_memory(err);
}

bool tarn__conform_is_copy(const conform_plan *plan)
{
    return plan->is_copy;
}

/* ---- Values ---- */

static tarn_status append_nulls(tarn_column *to, size_t count, tarn_error *err)
{
    if (!to->type->nullable)
        return tarn__fail(err, TARN_ERR_TYPE, "it is NOT NULL, but has no value");
    return tarn__column_append_nulls(to, count, err);
}

static tarn_status append_scalar(conformer *work, const tarn_column *from, size_t row,
                                 tarn_column *to, tarn_error *err)
{
    tarn_value value = tarn__column_value(from, row);

    if (from->type->kind == TARN_TYPE_VARIANT) {
        const uint8_t *encoded = tarn__column_bytes(&from->children[VARIANT_VALUE_CHILD], row).data;

        if (tarn__variant_is_container(encoded))
            return tarn__fail(err, TARN_ERR_TYPE, "an %s does not fit %s",
                              tarn__variant_is_array(encoded) ? "array" : "object",
                              tarn__type_label(to->type).text);
        tarn__variant_scalar(encoded, &value);
    }
    if (value.kind == TARN_VALUE_NULL)
        return append_nulls(to, 1, err);
    if (to->type->kind == TARN_TYPE_VARIANT)
        return tarn__variant_input_append_json(&work->builder, value.as.string, to, err);
    if (value.kind == TARN_VALUE_STRING && tarn__value_kind_of_type(to->type) != TARN_VALUE_BINARY)
        return tarn__scalar_text_append(&work->scalars, to, value.as.string, true, err);
    if (value.kind == TARN_VALUE_TIME && value.as.time % (NANOS_PER_SECOND / 1000) != 0)
        return tarn__fail(err, TARN_ERR_TYPE,
                          "a time has digits past the milliseconds that Paimon stores");
    return tarn__exact_append(to, &value, err);
}

static tarn_status append_fields(conformer *work, const conform_plan *plan, const tarn_column *from,
                                 size_t first, size_t count, tarn_column *to, tarn_error *err)
{
    for (size_t i = 0; i < to->child_count; i++) {
        const conform_plan *child = &plan->children[i];
        tarn_status status = child->source == NO_SOURCE
                                 ? append_nulls(&to->children[i], count, err)
                                 : tarn__conform_append(work, child, &from->children[child->source],
                                                        first, count, &to->children[i], err);

        if (status != TARN_OK)
            return tarn__context(err, status, "field '%s'", to->type->fields[i].name);
    }
    return tarn__column_add_valid(to, count) ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status append_collection(conformer *work, const conform_plan *plan,
                                     const tarn_column *from, size_t row, tarn_column *to,
                                     tarn_error *err)
{
    const int32_t *offsets = tarn__column_offsets(from);
    int32_t count = offsets[row + 1] - offsets[row];

    if (to->type->kind == TARN_TYPE_VECTOR && count != to->type->length)
        return tarn__fail(err, TARN_ERR_TYPE, "an array of %d does not fit %s", (int)count,
                          tarn__type_label(to->type).text);
    for (size_t i = 0; i < to->child_count; i++) {
        tarn_status status =
            tarn__conform_append(work, &plan->children[i], &from->children[i], (size_t)offsets[row],
                                 (size_t)count, &to->children[i], err);

        if (status != TARN_OK)
            return status;
    }
    return tarn__column_end_row(to, err);
}

/* None of these rows is null. */
static tarn_status append_values(conformer *work, const conform_plan *plan, const tarn_column *from,
                                 size_t first, size_t count, tarn_column *to, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (from->type == &tarn__parquet_null_type)
        return tarn__fail(err, TARN_ERR_CORRUPT, "it has the Null type, but holds values");
    if (plan->is_copy)
        return tarn__column_append_range(to, from, first, count, err);
    if (to->type->kind == TARN_TYPE_ROW)
        return append_fields(work, plan, from, first, count, to, err);
    for (size_t row = first; status == TARN_OK && row < first + count; row++)
        status = plan->children ? append_collection(work, plan, from, row, to, err)
                                : append_scalar(work, from, row, to, err);
    return status;
}

tarn_status tarn__conform_append(conformer *work, const conform_plan *plan, const tarn_column *from,
                                 size_t first, size_t count, tarn_column *to, tarn_error *err)
{
    size_t end = first + count;
    tarn_status status = TARN_OK;

    for (size_t row = first, stop; status == TARN_OK && row < end; row = stop) {
        bool is_null = tarn__column_is_null(from, row);

        stop = from->null_count ? row + 1 : end;
        while (stop < end && tarn__column_is_null(from, stop) == is_null)
            stop++;
        status = is_null ? append_nulls(to, stop - row, err)
                         : append_values(work, plan, from, row, stop - row, to, err);
    }
    return status;
}

void tarn__conform_free(conformer *work)
{
    tarn__buf_free(&work->scalars.scratch);
    tarn_variant_builder_free(work->builder);
}
