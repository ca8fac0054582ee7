/* The bytes of one row group. Small chunks that lie near each other are fetched together. */
#ifndef TARN_PARQUET_SOURCE_H
#define TARN_PARQUET_SOURCE_H

#include "base/codec.h"
#include "parquet/values.h"

/* A run of small chunks, fetched whole when the first of them is needed. */
typedef struct source_span {
    parquet_extent extent;
    uint8_t *data;
} source_span;

/* What the leaves of one reader share. */
typedef struct parquet_source {
    const io_file *file;
    const parquet_footer *footer;
    const parquet_row_group *group;
    bool is_sparse;    /* only some ranges of rows are wanted */
    size_t read_ahead; /* for each chunk that is in no span */
    size_t large_chunks;
    int64_t expected_size; /* of the chunks that may be read, decoded */
    tarn__buf leaves;      /* size_t: the numbers of those chunks */
    tarn__buf spans;
    tarn__arena arena; /* lasts for the row group */
    batch_room room;
    codec_state codec;
    int64_t bytes_read;
} parquet_source;

/* Start a row group, name each leaf that may be read, and then plan the reads. */
void tarn__source_start(parquet_source *source, size_t row_group, bool is_sparse);
void tarn__source_expect(parquet_source *source, const parquet_node *leaf);
tarn_status tarn__source_plan(parquet_source *source, tarn_error *err);

/* All of a chunk if a span holds it; otherwise NULL. */
tarn_status tarn__source_chunk(parquet_source *source, const parquet_chunk *chunk,
                               const uint8_t **out, tarn_error *err);

tarn_status tarn__source_read(parquet_source *source, int64_t offset, void *out, size_t size,
                              tarn_error *err);
void tarn__source_free(parquet_source *source);

#endif
