/*
 * Appends a known number of rows to one column, of which only some are set, in rising order. The
 * others are null. The cost is a fill of memory plus the rows that are set.
 */
#ifndef TARN_VARIANT_SPARSE_WRITER_H
#define TARN_VARIANT_SPARSE_WRITER_H

#include "column/column.h"

typedef struct sparse_writer {
    tarn_column *column;
    uint32_t rows;
    uint32_t *set_rows;
    uint32_t set_count;
    uint8_t *slots; /* of the first new row, in a column that has slots */
    int32_t *ends;  /* of the first new row, in a column that has offsets */
    uint32_t ended_rows;
    size_t end; /* the last offset */
} sparse_writer;

/* `set_rows` is scratch with room for each row that will be set. False when out of memory. */
bool tarn__sparse_begin(sparse_writer *writer, tarn_column *column, uint32_t rows,
                        uint32_t *set_rows);

/* TARN_ERR_LIMIT if the offsets have passed 32 bits. */
tarn_status tarn__sparse_end(sparse_writer *writer, tarn_error *err);

/* Count the writer's rows, null and not, in another column. False when out of memory. */
bool tarn__sparse_mark(const sparse_writer *writer, tarn_column *column);

static inline void tarn__sparse_set(sparse_writer *writer, uint32_t row)
{
    writer->set_rows[writer->set_count++] = row;
}

/* Set a row of a column with offsets, giving it the next `size` bytes or elements. */
static inline void tarn__sparse_set_range(sparse_writer *writer, uint32_t row, size_t size)
{
    int32_t *ends = writer->ends;
    size_t end = writer->end;

    for (uint32_t skipped = writer->ended_rows; skipped < row; skipped++)
        ends[skipped] = (int32_t)end;
    ends[row] = (int32_t)(end + size);
    writer->end = end + size;
    writer->ended_rows = row + 1;
    tarn__sparse_set(writer, row);
}

/* Two moves that may overlap beat a call, for the short runs that most values are. */
static inline void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > 32) {
        memcpy(to, from, size);
    } else if (size >= 16) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline bool tarn__sparse_set_bytes(sparse_writer *writer, uint32_t row, const void *data,
                                          size_t size)
{
    uint8_t *to = tarn__buf_extend(&writer->column->values, size);

    if (!to)
        return false;
    copy_bytes(to, data, size);
    tarn__sparse_set_range(writer, row, size);
    return true;
}

#endif
