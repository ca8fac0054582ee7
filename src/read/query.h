/* What one scan is asked to do. Its threads share this, and change only the counters. */
#ifndef TARN_READ_QUERY_H
#define TARN_READ_QUERY_H

#include <tarn/scan.h>

#include "base/progress.h"
#include "filter/bind.h"
#include "read/batch.h"

typedef struct scan_file {
    const char *path;
    int64_t bytes;
    int64_t rows;
    const tarn_type *columns;    /* the ROW that it was written with; NULL for a bare file */
    const tarn_value *partition; /* a value for each partition key */
} scan_file;

/* Files, and the columns to read them as. */
typedef struct scan_source {
    const tarn_type *row;
    const size_t *partition_columns; /* the position in `row` of each partition key */
    size_t partition_count;
    const scan_file *files;
    size_t file_count;
} scan_source;

typedef struct scan_counters {
    _Atomic int64_t files_read;
    _Atomic int64_t row_groups_total;
    _Atomic int64_t row_groups_read;
    _Atomic int64_t bytes_read;
    _Atomic int64_t rows_read;
} scan_counters;

typedef struct scan_query {
    tarn_io *io;
    scan_source source;
    const bound_filter *filter; /* or NULL */
    const bound_select *select;
    batch_type *type;
    uint64_t limit; /* UINT64_MAX for none */
    size_t batch_rows;
    size_t threads;
    bool canonical_variants;
    const tarn_text_options *text; /* if set, each batch also gets its text */

    progress_meter progress;
    scan_counters counters;
    atomic_bool is_stopping;
} scan_query;

/* The refs of the filter and then those of the select list are numbered as one list. */
static inline size_t query_filter_refs(const scan_query *query)
{
    return query->filter ? query->filter->ref_count : 0;
}

static inline size_t query_ref_count(const scan_query *query)
{
    return query_filter_refs(query) + query->select->ref_count;
}

static inline const filter_ref *query_ref(const scan_query *query, size_t ref)
{
    size_t first = query_filter_refs(query);

    return ref < first ? &query->filter->refs[ref] : &query->select->refs[ref - first];
}

#endif
