/* A data file, open for one scan, and where a list of refs is found in it. */
#ifndef TARN_READ_FILE_H
#define TARN_READ_FILE_H

#include "filter/footer_stats.h"
#include "paimon/deleted_rows.h"
#include "parquet/reader.h"
#include "read/convert.h"
#include "read/query.h"

/* It never changes, so threads may share it. */
typedef struct open_file {
    const scan_file *entry;
    tarn_io *file_system;
    io_file io;
    parquet_footer *footer;
    deleted_rows deleted;
} open_file;

/* Open a file and read its footer and its deletion vector. */
tarn_status tarn__file_open(scan_query *query, const scan_file *entry, open_file **out,
                            tarn_error *err);
void tarn__file_close(open_file *file);

/* Hold no handle from now on, but open the file for each read. Call it before sharing the file. */
void tarn__file_release_handle(open_file *file);

/* The `column` of a ref to something that files store beside the table's columns, under its name.
 */
#define SYSTEM_COLUMN SIZE_MAX

/* How to make a target's column into the table's. Refs that need the same leaves share one. */
typedef struct file_input {
    const tarn_type *type;
    const conversion *conversion; /* or NULL */
} file_input;

typedef struct file_ref {
    /* A partition value, or a null for what the file lacks. Otherwise NULL. */
    const tarn_value *constant;
    size_t input;
    size_t steps_cut; /* the last steps of its path, which the shared target leaves out */
    stats_leaves leaves;
} file_ref;

/* Some refs, found in one file. It never changes, so threads may share it. */
typedef struct file_binding {
    const open_file *file;
    ref_list wanted;
    file_ref *refs;    /* one for each that is wanted */
    tarn__buf targets; /* parquet_target */
    tarn__buf inputs;  /* file_input, one for each target */
    tarn__arena arena;
} file_binding;

/* The refs must be of the source's row. Free `*out` even after a failure. */
tarn_status tarn__file_bind(const scan_source *source, const open_file *file, ref_list refs,
                            file_binding *out, tarn_error *err);

/* Accepts a zeroed one. */
void tarn__file_binding_free(file_binding *binding);

/*
 * Tell the query's prefetcher which chunks may be read, in the row groups that are marked; NULL is
 * all. Those of the first `sure_refs` are fetched at once, unless a limit may end the scan early.
 */
tarn_status tarn__file_prefetch(const scan_query *query, const file_binding *binding,
                                size_t sure_refs, const bool *row_groups, tarn_error *err);

/* The same for every row group, where every ref is sure to be read unless there is a filter. */
tarn_status tarn__file_prefetch_all(const scan_query *query, const file_binding *binding,
                                    tarn_error *err);

typedef struct decoded_size {
    double bytes;
    double dictionary_bytes; /* as stored; each slice of the rows reads them all */
    bool has_page_index;     /* for every leaf, so that a slice of the rows can find its pages */
} decoded_size;

/* A guess at the memory that the refs' values take, over one row group. */
decoded_size tarn__file_decoded_size(const file_binding *binding, size_t row_group);

#endif
