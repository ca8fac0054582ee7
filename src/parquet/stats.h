/*
 * What a footer and a page index say of a leaf's values. Whatever is absent, damaged or in an
 * order that tarn does not compare by is marked unknown, so that using these is always safe.
 */
#ifndef TARN_PARQUET_STATS_H
#define TARN_PARQUET_STATS_H

#include <tarn/value.h>

#include "parquet/footer.h"

#define PARQUET_UNKNOWN (-1)

typedef struct parquet_stats {
    /* Rows, for a leaf outside arrays and maps. Nulls included. May be PARQUET_UNKNOWN. */
    int64_t value_count;
    /* A null above the leaf counts. May be PARQUET_UNKNOWN, and in an array is unless all_null. */
    int64_t null_count;
    /* 0 unless the leaf is FLOAT or DOUBLE. May be PARQUET_UNKNOWN. */
    int64_t nan_count;
    /* Known to hold no value at all. There are no bounds then. */
    bool all_null;

    /*
     * Bounds on the values that are neither null nor NaN; a zero bound stands for both zeros.
     * Strings compare by unsigned bytes and borrow from the footer or the index's arena.
     */
    bool has_min, has_max;
    tarn_value min, max;
    /* The bound is a value in the data. Otherwise it may be cut short, and need not be UTF-8. */
    bool min_exact, max_exact;
} parquet_stats;

/* `value_count` may be PARQUET_UNKNOWN. */
void tarn__parquet_interpret_stats(const parquet_node *leaf, const parquet_raw_stats *raw,
                                   int64_t value_count, parquet_stats *out);

void tarn__parquet_chunk_stats(const parquet_footer *footer, size_t row_group,
                               const parquet_node *leaf, parquet_stats *out);

/* Over all row groups. */
void tarn__parquet_file_stats(const parquet_footer *footer, const parquet_node *leaf,
                              parquet_stats *out);

typedef struct parquet_page {
    int64_t first_row; /* in the row group */
    int64_t row_count;
    parquet_extent extent; /* header included */
    parquet_stats stats;   /* all unknown if the chunk has no column index */
} parquet_page;

/* The data pages of a chunk, which cover its rows in order. None if it has no page index. */
typedef struct parquet_page_index {
    const parquet_page *pages;
    size_t count;
    int64_t bytes_read;
} parquet_page_index;

/* Read a chunk's page index into `arena`. */
tarn_status tarn__parquet_page_index(const io_file *file, const parquet_footer *footer,
                                     size_t row_group, const parquet_node *leaf, tarn__arena *arena,
                                     parquet_page_index *out, tarn_error *err);

/* The same without the statistics. Its errors name neither the file nor the column. */
tarn_status tarn__parquet_offset_index(const io_file *file, const parquet_row_group *group,
                                       const parquet_node *leaf, tarn__arena *arena,
                                       parquet_page_index *out, tarn_error *err);

#endif
