#include "read/batch.h"

#include <stdlib.h>

#include "read/text.h"
#include "types/value.h"
#include "variant/shredding.h"

batch_type *tarn__batch_type_new(const tarn_type *row)
{
    batch_type *type = calloc(1, sizeof *type);

    if (!type)
        return NULL;
    type->holders = 1;
    type->row = tarn__type_copy(&type->arena, row);
    if (type->row)
        return type;
    tarn__batch_type_release(type);
    return NULL;
}

void tarn__batch_type_release(batch_type *type)
{
    if (!type || --type->holders)
        return;
    tarn__arena_free(&type->arena);
    free(type);
}

tarn_status tarn__batch_new(batch_type *type, tarn_batch **out, tarn_error *err)
{
    tarn_batch *batch = calloc(1, sizeof *batch);
    tarn_status status;

    *out = NULL;
    if (!batch)
        return tarn__out_of_memory(err);
    type->holders++;
    batch->type = type;
    status = tarn__column_init(&batch->rows, type->row, err);
    if (status == TARN_OK)
        *out = batch;
    else
        tarn_batch_free(batch);
    return status;
}

static size_t memory_of(const tarn_column *column)
{
    size_t size = sizeof *column + column->validity.capacity + column->offsets.capacity +
                  column->values.capacity;

    for (size_t i = 0; i < column->child_count; i++)
        size += memory_of(&column->children[i]);
    return size;
}

size_t tarn__batch_size(const tarn_batch *batch)
{
    return memory_of(&batch->rows) + batch->text.capacity;
}

void tarn_batch_free(tarn_batch *batch)
{
    if (!batch)
        return;
    tarn__column_free(&batch->rows);
    tarn__buf_free(&batch->text);
    tarn__batch_type_release(batch->type);
    free(batch);
}

size_t tarn_batch_rows(const tarn_batch *batch)
{
    return batch ? batch->row_count : 0;
}

const tarn_type *tarn_batch_type(const tarn_batch *batch)
{
    return batch ? batch->type->row : NULL;
}

const tarn_column *tarn_batch_column(const tarn_batch *batch, size_t index)
{
    return batch ? tarn_column_child(&batch->rows, index) : NULL;
}

const tarn_type *tarn_column_type(const tarn_column *column)
{
    return column ? column->type : NULL;
}

size_t tarn_column_rows(const tarn_column *column)
{
    return column ? column->length : 0;
}

bool tarn_column_is_null(const tarn_column *column, size_t row)
{
    return row >= tarn_column_rows(column) || tarn__column_is_null(column, row);
}

const tarn_column *tarn_column_child(const tarn_column *column, size_t index)
{
    bool exists = column && tarn__type_is_nested(column->type) && index < column->child_count;

    return exists ? &column->children[index] : NULL;
}

static tarn_status check_row(const tarn_column *column, size_t row, bool has_outputs,
                             tarn_error *err)
{
    if (!column || !has_outputs)
        return tarn__fail(err, TARN_ERR_INVALID, "the column or an output is NULL");
    if (row >= column->length)
        return tarn__fail(err, TARN_ERR_INVALID, "there is no row %zu in a column of %zu", row,
                          column->length);
    return TARN_OK;
}

static tarn_status wrong_type(const tarn_column *column, const char *wanted, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_TYPE, "the column is %s, not %s",
                      tarn__type_label(column->type).text, wanted);
}

tarn_status tarn_column_value(const tarn_column *column, size_t row, tarn_value *out,
                              tarn_error *err)
{
    tarn_status status = check_row(column, row, out != NULL, err);

    if (status != TARN_OK)
        return status;
    if (tarn__value_kind_of_type(column->type) == TARN_VALUE_NULL)
        return wrong_type(column, "a scalar", err);
    *out = tarn__column_value(column, row);
    return TARN_OK;
}

tarn_status tarn_column_variant(const tarn_column *column, size_t row, tarn_variant *out,
                                tarn_error *err)
{
    tarn_status status = check_row(column, row, out != NULL, err);

    if (status != TARN_OK)
        return status;
    if (column->type->kind != TARN_TYPE_VARIANT)
        return wrong_type(column, "VARIANT", err);
    if (tarn__column_is_null(column, row))
        return tarn__fail(err, TARN_ERR_NOT_FOUND, "row %zu is SQL NULL", row);
    *out = tarn__column_variant(column, row);
    out->value_size = tarn__variant_size(out->value); /* a file may store bytes after it */
    return TARN_OK;
}

tarn_status tarn_column_range(const tarn_column *column, size_t row, size_t *first, size_t *count,
                              tarn_error *err)
{
    tarn_status status = check_row(column, row, first && count, err);

    if (status != TARN_OK)
        return status;
    if (!tarn__type_is_nested(column->type) || column->type->kind == TARN_TYPE_ROW)
        return wrong_type(column, "an array or a map", err);
    *first = (size_t)tarn__column_offsets(column)[row];
    *count = (size_t)tarn__column_offsets(column)[row + 1] - *first;
    return TARN_OK;
}

tarn_status tarn_column_text(const tarn_column *column, size_t row, char **out, size_t *size,
                             tarn_error *err)
{
    tarn_status status = check_row(column, row, out != NULL, err);
    tarn__buf text = {0};

    if (out)
        *out = NULL;
    if (status == TARN_OK && !tarn__column_is_null(column, row))
        status = tarn__write_cell(column, row, &text, err);
    if (size)
        *size = text.size;
    if (status == TARN_OK && !tarn__column_is_null(column, row) && !(*out = tarn__buf_take(&text)))
        status = tarn__out_of_memory(err);
    tarn__buf_free(&text);
    return status;
}
