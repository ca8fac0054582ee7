#include "read/batch.h"

#include <stdlib.h>

#include "read/text.h"
#include "types/value.h"
#include "variant/shredding.h"

#define MAX_SPARE_BYTES ((size_t)64 << 20)

batch_type *tarn__batch_type_new(const tarn_type *row)
{
    batch_type *type = malloc(sizeof *type);

    if (!type)
        return NULL;
    *type = (batch_type){
        .holders = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .spare_room = MAX_SPARE_BYTES};
    type->row = tarn__type_copy(&type->arena, row);
    if (type->row)
        return type;
    tarn__batch_type_release(type);
    return NULL;
}

static size_t encoded_count(const tarn_batch *batch)
{
    return batch->encoded ? batch->type->row->field_count : 0;
}

static void destroy(tarn_batch *batch)
{
    for (size_t i = 0; i < encoded_count(batch); i++)
        dictionary_column_free(&batch->encoded[i]);
    free(batch->encoded);
    tarn__column_free(&batch->rows);
    tarn__buf_free(&batch->text);
    free(batch);
}

void tarn__batch_type_retire(batch_type *type)
{
    if (!type)
        return;
    pthread_mutex_lock(&type->lock);
    tarn_batch *spares = type->spares;

    type->spares = NULL;
    type->spare_room = 0;
    pthread_mutex_unlock(&type->lock);
    while (spares) {
        tarn_batch *batch = spares;

        spares = batch->next;
        destroy(batch);
    }
}

void tarn__batch_type_release(batch_type *type)
{
    if (!type || --type->holders)
        return;
    tarn__batch_type_retire(type);
    pthread_mutex_destroy(&type->lock);
    tarn__arena_free(&type->arena);
    free(type);
}

static tarn_batch *take_spare(batch_type *type)
{
    pthread_mutex_lock(&type->lock);
    tarn_batch *batch = type->spares;

    if (batch) {
        type->spares = batch->next;
        type->spare_room += tarn__batch_size(batch);
        batch->next = NULL;
    }
    pthread_mutex_unlock(&type->lock);
    return batch;
}

static tarn_status make_batch(batch_type *type, tarn_batch **out, tarn_error *err)
{
    tarn_batch *batch = calloc(1, sizeof *batch);

    if (!batch)
        return tarn__out_of_memory(err);
    batch->type = type;
    tarn_status status = tarn__column_init(&batch->rows, type->row, err);

    if (status == TARN_OK && type->keeps_dictionaries &&
        !(batch->encoded = calloc(type->row->field_count + 1, sizeof *batch->encoded)))
        status = tarn__out_of_memory(err);
    if (status == TARN_OK)
        *out = batch;
    else
        destroy(batch);
    return status;
}

tarn_status tarn__batch_new(batch_type *type, tarn_batch **out, tarn_error *err)
{
    *out = take_spare(type);
    tarn_status status = *out ? TARN_OK : make_batch(type, out, err);

    if (status == TARN_OK)
        type->holders++;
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
    size_t size = memory_of(&batch->rows) + batch->text.capacity;

    for (size_t i = 0; i < encoded_count(batch); i++)
        size += memory_of(&batch->encoded[i].indices) + memory_of(&batch->encoded[i].values);
    return size;
}

/* A consumer may have freed a column or replaced it, or failed half way through making it anew. */
static bool is_intact(const tarn_column *column, const tarn_type *type)
{
    if (column->type != type || column->child_count != tarn__column_child_count(type) ||
        (tarn__column_has_offsets(type) && !column->offsets.size) ||
        (!column->child_count && !column->values.data))
        return false;
    for (size_t i = 0; i < column->child_count; i++) {
        if (!is_intact(&column->children[i], tarn__column_child_type(type, i)))
            return false;
    }
    return true;
}

static bool keep_spare(tarn_batch *batch)
{
    batch_type *type = batch->type;
    size_t size = tarn__batch_size(batch);

    if (!is_intact(&batch->rows, type->row))
        return false;
    batch->row_count = 0;
    tarn__column_clear(&batch->rows);
    tarn__buf_clear(&batch->text);
    for (size_t i = 0; i < encoded_count(batch); i++)
        dictionary_column_clear(&batch->encoded[i]);
    pthread_mutex_lock(&type->lock);
    bool has_room = size <= type->spare_room;

    if (has_room) {
        type->spare_room -= size;
        batch->next = type->spares;
        type->spares = batch;
    }
    pthread_mutex_unlock(&type->lock);
    return has_room;
}

void tarn_batch_free(tarn_batch *batch)
{
    if (!batch)
        return;
    batch_type *type = batch->type;

    if (!keep_spare(batch))
        destroy(batch);
    tarn__batch_type_release(type);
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
