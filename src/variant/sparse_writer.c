#include "variant/sparse_writer.h"

bool tarn__sparse_begin(sparse_writer *writer, tarn_column *column, uint32_t rows,
                        uint32_t *set_rows)
{
    size_t size = rows * tarn__column_width(column->type);

    *writer = (sparse_writer){.column = column, .rows = rows};
    writer->set_rows = set_rows;
    if (tarn__column_has_offsets(column->type)) {
        writer->end = (size_t)tarn__column_offsets(column)[column->length];
        writer->ends = tarn__buf_extend(&column->offsets, rows * sizeof(int32_t));
        return writer->ends != NULL;
    }
    if (column->type->kind == TARN_TYPE_ROW)
        return true;
    if (column->type->kind == TARN_TYPE_BOOLEAN)
        size = bitmap_size(column->length + rows) - column->values.size;
    writer->slots = tarn__buf_push_zeroed(&column->values, size);
    return writer->slots != NULL;
}

bool tarn__sparse_mark(const sparse_writer *writer, tarn_column *column)
{
    size_t first = column->length;
    uint8_t *validity;

    if (writer->set_count == writer->rows)
        return tarn__column_add_valid(column, writer->rows);
    if (!tarn__column_add_nulls(column, writer->rows))
        return false;
    validity = column->validity.data;
    for (uint32_t i = 0; i < writer->set_count; i++) {
        size_t row = first + writer->set_rows[i];

        validity[row / 8] |= (uint8_t)(1U << row % 8);
    }
    column->null_count -= writer->set_count;
    return true;
}

tarn_status tarn__sparse_end(sparse_writer *writer, tarn_error *err)
{
    if (writer->end > INT32_MAX)
        return tarn__fail(err, TARN_ERR_LIMIT,
                          "a shredded column would pass 2 GiB; write fewer rows at a time");
    if (writer->ends) {
        int32_t *ends = writer->ends;
        int32_t end = (int32_t)writer->end;

        for (size_t row = writer->ended_rows, rows = writer->rows; row < rows; row++)
            ends[row] = end;
    }
    return tarn__sparse_mark(writer, writer->column) ? TARN_OK : tarn__out_of_memory(err);
}
