/* Walks the pages of one chunk: fetches, checks and decompresses them, or passes over them. */
#ifndef TARN_PARQUET_PAGES_H
#define TARN_PARQUET_PAGES_H

#include "parquet/source.h"
#include "parquet/stats.h"

typedef struct page_header {
    int32_t type;
    int32_t stored_size;
    int32_t uncompressed_size;
    bool has_crc;
    uint32_t crc;
    int32_t value_count; /* nulls included */
    int32_t encoding;
    /* Version 1 */
    int32_t def_encoding, rep_encoding;
    /* Version 2, whose levels come first and are never compressed */
    int32_t def_size, rep_size;
    bool is_compressed;
} page_header;

typedef struct page_cursor {
    parquet_source *source;
    const parquet_node *leaf;
    const parquet_chunk *chunk; /* NULL until it is opened in a row group */
    int64_t position;           /* of the next byte to use */
    int64_t values_left;        /* by the footer; unknown after a jump, and then INT64_MAX */

    const uint8_t *whole; /* the chunk, if it is in a span */
    tarn__buf window;     /* otherwise, the part of it that was fetched last */
    int64_t window_offset;
    tarn__buf inflated;

    bool has_tried_index;
    parquet_page_index index;
    size_t next_page; /* in the index */
    size_t streak;    /* pages since the last jump */
} page_cursor;

tarn_status tarn__pages_open(page_cursor *pages, tarn_error *err);
void tarn__pages_free(page_cursor *pages);

bool tarn__pages_at_end(const page_cursor *pages);

/*
 * Between pages, at row `*row`: jump as near to the page of row `wanted` as the page index allows.
 * It stays put while the dictionary is still ahead.
 */
tarn_status tarn__pages_jump(page_cursor *pages, int64_t wanted, int64_t *row, tarn_error *err);

/* Read the next header. Then pass over the page or load it. */
tarn_status tarn__pages_next(page_cursor *pages, page_header *header, tarn_error *err);
void tarn__pages_pass(page_cursor *pages, const page_header *header);

/* `levels` are those of a version 2 page. Both last until the next header is read. */
tarn_status tarn__pages_load(page_cursor *pages, const page_header *header, tarn_bytes *levels,
                             tarn_bytes *body, tarn_error *err);

#endif
