/* What one scan is asked to do. Its threads share this, and change only the counters. */
#ifndef TARN_READ_QUERY_H
#define TARN_READ_QUERY_H

#include <tarn/scan.h>

#include "base/progress.h"
#include "filter/bind.h"
#include "io/prefetch.h"
#include "read/batch.h"
#include "read/source.h"

typedef struct ref_list {
    const filter_ref *items;
    size_t count;
    /* So many of the first are columns of the primary key, to be read from a file's copy of it. */
    size_t key_count;
} ref_list;

typedef struct merge_rules merge_rules;

typedef struct scan_counters {
    _Atomic int64_t files_read;
    _Atomic int64_t row_groups_total;
    _Atomic int64_t row_groups_read;
    _Atomic int64_t bytes_read;
    _Atomic int64_t rows_read;
} scan_counters;

/* More work for each finished batch, such as rendering it, on the thread that made the batch. */
typedef struct batch_consumer {
    tarn_status (*consume)(void *user, tarn_batch *batch, tarn_error *err); /* or NULL */
    void *user;
} batch_consumer;

typedef struct scan_query {
    tarn_io *io;
    scan_source source;
    const bound_filter *filter; /* or NULL */
    const bound_select *select;
    ref_list refs;            /* the filter's, and then the select list's */
    const merge_rules *merge; /* NULL unless a split is merged by key */
    batch_type *type;
    uint64_t limit; /* UINT64_MAX for none */
    size_t batch_rows;
    size_t threads;
    size_t io_depth;           /* requests at once */
    io_prefetcher *prefetcher; /* NULL unless the files are on a distant store */
    bool canonical_variants;
    batch_consumer consumer;

    progress_meter progress;
    scan_counters counters;
    atomic_bool is_stopping;
} scan_query;

static inline size_t query_filter_refs(const scan_query *query)
{
    return query->filter ? query->filter->ref_count : 0;
}

#endif
