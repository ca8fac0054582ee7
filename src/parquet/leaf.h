/*
 * Reads the levels and values of one leaf for chosen rows.
 *
 * A leaf stores entries. An entry's definition level says how many of the optional and repeated
 * nodes above it are present, and it has a value if all are. Its repetition level says which array
 * it continues; 0 starts a row. Outside arrays, an entry is a row.
 */
#ifndef TARN_PARQUET_LEAF_H
#define TARN_PARQUET_LEAF_H

#include "parquet/pages.h"
#include "parquet/values.h"

/* Rows of a row group: `first` plus each of `rows`, or if that is NULL, `count` from `first`. */
typedef struct row_request {
    int64_t first;
    const uint32_t *rows;
    size_t count;
} row_request;

typedef struct leaf_reader {
    const parquet_node *node;
    page_cursor pages;
    value_decoder values;
    int64_t row; /* the rows begun so far */

    /* The page being read */
    size_t entries_left;
    rle_decoder def_decoder, rep_decoder;
    tarn__buf old_levels[2]; /* BIT_PACKED levels, made into the hybrid encoding */
    tarn__buf rep_ahead;     /* decoded, and used from `rep_used` on */
    size_t rep_used;

    /* The entries of the last request. There is no `rep` outside arrays. */
    tarn__buf def, rep;
    size_t value_count;
} leaf_reader;

void tarn__leaf_init(leaf_reader *leaf, parquet_source *source, const parquet_node *node);
void tarn__leaf_free(leaf_reader *leaf);

/* Forget the position, for the source has moved to a row group. */
static inline void tarn__leaf_restart(leaf_reader *leaf)
{
    leaf->pages.chunk = NULL;
}

/* Replace the levels, and the values in `out` as values.h leaves them. Rows only go forward. */
tarn_status tarn__leaf_read(leaf_reader *leaf, const row_request *request, tarn_column *out,
                            tarn_error *err);

#endif
