/*
 * What the stages of a scan hand on: a batch of rows whose columns are decoded only when a stage
 * asks for them, and then only for the rows that no earlier stage has dropped.
 */
#ifndef TARN_READ_ROWS_H
#define TARN_READ_ROWS_H

#include "column/dictionary_column.h"
#include "filter/operand.h"

/* Fewer rows are not worth a dictionary, or a buffer that was made for a whole batch. */
#define MIN_MOVED_ROWS 1024

/* The first member of whatever yields the rows. */
typedef struct lazy_rows lazy_rows;
struct lazy_rows {
    size_t count;
    size_t decoded_bytes; /* for this batch so far */
    /* A ref's value in each row. It lasts until rows are dropped, or the batch ends. */
    tarn_status (*load)(lazy_rows *rows, size_t ref, operand *out, tarn_error *err);
    /* Drop all rows but these, which are ascending positions below `count`. */
    tarn_status (*keep)(lazy_rows *rows, const uint32_t *kept, size_t count, tarn_error *err);
    /*
     * NULL, or a way to have a ref of the select list with no copy, if nothing will load it again.
     * It fills `out`, an empty column, or else `encoded` if that is not NULL. It fills neither
     * unless the values are of the type of `out`.
     */
    tarn_status (*move)(lazy_rows *rows, size_t ref, tarn_column *out, dictionary_column *encoded,
                        tarn_error *err);
};

#endif
