/* Reads an operand's rows, and casts them. */
#include "filter/operand.h"

#include "variant/cast.h"
#include "variant/shredding.h"

/* The Variant at the end of the steps. False if the row has none, or the path is missing. */
static bool follow_steps(const operand *values, size_t row, tarn_variant *out)
{
    tarn_variant whole = tarn__column_variant(values->variants, row);
    variant_dictionary dictionary;
    const uint8_t *found;

    if (!whole.value)
        return false;
    dictionary = tarn__variant_dictionary(whole.metadata);
    found = tarn__variant_follow(&dictionary, whole.value, values->steps, values->step_count, 0);
    if (found)
        *out = tarn__variant_part(&whole, found);
    return found != NULL;
}

stats_class tarn__operand_value(const operand *values, size_t row, tarn_value *out)
{
    tarn_variant variant;

    *out = (tarn_value){0};
    if (values->constant) {
        *out = *values->constant;
    } else if (values->typed && !tarn__column_is_null(values->typed, row)) {
        if (values->typed->child_count || values->typed->type->kind == TARN_TYPE_ROW)
            return STATS_NESTED;
        *out = tarn__column_value(values->typed, row);
    } else if (values->variants && follow_steps(values, row, &variant)) {
        if (tarn__variant_is_container(variant.value))
            return STATS_NESTED;
        tarn__variant_scalar(variant.value, out);
        if (out->kind == TARN_VALUE_NULL)
            return STATS_VARIANT_NULL;
    }
    return tarn__stats_class(out);
}

bool tarn__operand_has_type(const operand *values, const tarn_type *type)
{
    const tarn_type *own = values->typed ? values->typed->type : NULL;

    return own && !values->variants && own->kind == type->kind && own->scale == type->scale &&
           own->precision == type->precision && own->length == type->length;
}

#define WIDEN(from_type, to_type)                                                                  \
    for (size_t i = 0; i < rows; i++)                                                              \
    ((to_type *)slots)[i] = (to_type)BUF_ITEMS(&from->values, const from_type)[i]

#define WIDEN_INTEGERS(to_type)                                                                    \
    do {                                                                                           \
        if (from->type->kind == TARN_TYPE_TINYINT)                                                 \
            WIDEN(int8_t, to_type);                                                                \
        else if (from->type->kind == TARN_TYPE_SMALLINT)                                           \
            WIDEN(int16_t, to_type);                                                               \
        else if (from->type->kind == TARN_TYPE_INT)                                                \
            WIDEN(int32_t, to_type);                                                               \
        else                                                                                       \
            WIDEN(int64_t, to_type);                                                               \
    } while (0)

/* Writers shred integers to whatever width they saw, and queries ask for BIGINT or DOUBLE. */
static tarn_status widen_integers(const tarn_column *from, size_t rows, tarn_column *out,
                                  tarn_error *err)
{
    void *slots = tarn__buf_extend(&out->values, rows * sizeof(int64_t));

    if (!slots || !tarn__column_add_validity(out, from, 0, rows))
        return tarn__out_of_memory(err);
    if (out->type->kind == TARN_TYPE_BIGINT)
        WIDEN_INTEGERS(int64_t);
    else
        WIDEN_INTEGERS(double);
    return TARN_OK;
}

static tarn_status append_variant(const tarn_variant *variant, tarn_column *out, tarn_error *err)
{
    tarn_bytes metadata = {variant->metadata, variant->metadata_size};

    /* The rest of the document's keys would be most of a scalar's size. */
    if (!tarn__variant_is_container(variant->value))
        metadata = (tarn_bytes){tarn__variant_no_keys, sizeof tarn__variant_no_keys};
    return tarn__column_append_variant(out, metadata,
                                       (tarn_bytes){variant->value, variant->value_size}, err);
}

static tarn_status cast_row(const operand *values, size_t row, uint32_t flags, tarn__buf *scratch,
                            tarn_column *out, tarn_error *err)
{
    tarn_variant variant;
    tarn_value value;
    tarn_status status;

    if (operand_has_variant(values, row)) {
        if (!follow_steps(values, row, &variant))
            return tarn__column_append_nulls(out, 1, err);
        if (out->type->kind == TARN_TYPE_VARIANT)
            return append_variant(&variant, out, err);
        return tarn__cast_append(&variant, flags, scratch, out, err);
    }
    if (tarn__operand_value(values, row, &value) == STATS_MISSING)
        return tarn__column_append_nulls(out, 1, err);
    status = tarn__cast_value(&value, out->type, scratch, &value, err);
    return status == TARN_OK ? tarn__column_append_value(out, &value, err) : status;
}

static tarn_status cast_rows(const operand *values, size_t rows, cast_failures *failures,
                             tarn__buf *scratch, tarn_column *out, tarn_error *err)
{
    uint32_t flags = failures->marks ? 0 : TARN_VARIANT_TRY;
    size_t start = out->length;

    for (size_t row = 0; row < rows; row++) {
        /* Messages are slow to make, so a row that must have one is cast again. */
        tarn_status status = cast_row(values, row, flags, scratch, out, NULL);

        if (status == TARN_OK)
            continue;
        tarn__column_truncate(out, start + row);
        if (status == TARN_ERR_NOMEM)
            return tarn__out_of_memory(err);
        if (status != TARN_ERR_TYPE || (failures->marks && row == failures->blamed_row))
            return cast_row(values, row, flags, scratch, out, err);
        if (failures->marks) {
            failures->marks[row] = TRUTH_ANY;
            failures->has_marked = true;
        }
        status = tarn__column_append_nulls(out, 1, err);
        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

tarn_status tarn__operand_cast(const operand *values, size_t rows, cast_failures *failures,
                               tarn__buf *scratch, tarn_column *out, tarn_error *err)
{
    tarn_type_kind to = out->type->kind;

    if (values->constant ? values->constant->kind == TARN_VALUE_NULL
                         : !values->typed && !values->variants)
        return tarn__column_append_nulls(out, rows, err);
    if (tarn__operand_has_type(values, out->type))
        return tarn__column_append_range(out, values->typed, 0, rows, err);
    if (values->variants && to == TARN_TYPE_VARIANT && values->step_count == 0)
        return tarn__column_append_range(out, values->variants, 0, rows, err);
    if (values->typed && !values->variants && tarn__type_is_integer(values->typed->type) &&
        (to == TARN_TYPE_BIGINT || to == TARN_TYPE_DOUBLE))
        return widen_integers(values->typed, rows, out, err);
    return cast_rows(values, rows, failures, scratch, out, err);
}
