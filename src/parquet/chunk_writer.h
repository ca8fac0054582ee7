/*
 * Turns one leaf's entries into the pages of a chunk.
 *
 * A page's values are gathered plain, and an encoding is chosen when the page ends: the dictionary
 * for as long as it pays, and otherwise deltas or the plain values, whichever is smaller.
 */
#ifndef TARN_PARQUET_CHUNK_WRITER_H
#define TARN_PARQUET_CHUNK_WRITER_H

#include "parquet/bounds.h"
#include "parquet/dictionary.h"
#include "parquet/layout.h"

typedef struct page_location {
    int64_t size;
    int64_t first_row;
} page_location;

typedef struct encoded_chunk {
    tarn__buf dictionary;   /* the page, if there is one */
    tarn__buf pages;        /* the data pages */
    tarn__buf locations;    /* of those */
    tarn__buf column_index; /* Thrift; empty if there is none */
    parquet_bounds bounds;
    uint32_t encodings; /* a bit for each parquet_encoding */
    int64_t value_count;
    int64_t null_count;
    int64_t uncompressed_size;
    int64_t string_bytes; /* of a BYTE_ARRAY leaf's values, without their lengths */
} encoded_chunk;

void tarn__encoded_chunk_free(encoded_chunk *chunk);

struct parquet_encoded {
    int64_t row_count;
    size_t chunk_count;
    encoded_chunk chunks[];
};

/* Scratch space that the leaves of one encoder share. */
typedef struct page_workspace {
    const parquet_layout *layout;
    codec_state codec;
    tarn__buf body, other_values, indices, compressed, gathered;
    parquet_bounds bounds;
} page_workspace;

void tarn__page_workspace_free(page_workspace *work);

/* The levels of some whole rows at one node, and the rows of its column that they stand for. */
typedef struct level_run {
    const uint8_t *def;
    const uint8_t *rep; /* NULL outside arrays */
    size_t count;
    size_t present;  /* entries that reach the node */
    uint8_t row_def; /* entries at this level or above take the column's rows in turn */
    size_t first;
    size_t rows;
} level_run;

typedef struct chunk_writer {
    const parquet_node *leaf;
    page_workspace *work;
    encoded_chunk chunk;
    int64_t first_row; /* of the page */

    tarn__buf def, rep;
    tarn__buf values; /* plain, but with a byte for each boolean */
    size_t value_count;

    parquet_dictionary dictionary;
    bool is_dictionary_closed;
    uint32_t dictionary_count; /* as of the last page that used it */
    size_t dictionary_size;
    /* Of the pages that used it: their values, and their size with it and without. */
    size_t indexed_count, indexed_size, unindexed_size;

    bool lacks_index;
    tarn__buf null_pages, mins, maxes, null_counts, nan_counts; /* the column index's lists */
} chunk_writer;

void tarn__chunk_writer_free(chunk_writer *writer);

tarn_status tarn__chunk_writer_add(chunk_writer *writer, const tarn_column *column,
                                   const level_run *run, tarn_error *err);

/* The bytes of the page so far. */
static inline size_t tarn__chunk_writer_page_size(const chunk_writer *writer)
{
    return writer->values.size + writer->rep.size + writer->def.size / 8;
}

/* `end_row` is the number of rows in the row group so far. */
tarn_status tarn__chunk_writer_end_page(chunk_writer *writer, int64_t end_row, tarn_error *err);

/* End the chunk, move it to `out`, and be ready for the next. */
tarn_status tarn__chunk_writer_finish(chunk_writer *writer, int64_t end_row, encoded_chunk *out,
                                      tarn_error *err);

#endif
