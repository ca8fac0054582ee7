/* A data file, open for one scan: where each ref is in it, and which of its rows to read. */
#ifndef TARN_READ_FILE_H
#define TARN_READ_FILE_H

#include "filter/footer_stats.h"
#include "parquet/reader.h"
#include "read/convert.h"
#include "read/query.h"

/* How to make a target's column into the table's. Refs that need the same leaves share one. */
typedef struct file_input {
    const tarn_type *type;
    const conversion *conversion; /* or NULL */
} file_input;

typedef struct file_ref {
    const tarn_value
        *constant; /* a partition value, or a null for what the file lacks; else NULL */
    size_t input;
    size_t steps_cut; /* the last steps of its path, which the shared target leaves out */
    stats_leaves leaves;
} file_ref;

/* What one thread reads at a go: a row group, or a slice of a large one. */
typedef struct file_part {
    size_t row_group;
    parquet_range rows;
} file_part;

/* It does not change once it is prepared, so threads may read different parts. */
typedef struct open_file {
    io_file io;
    parquet_footer *footer;
    file_ref *refs;    /* numbered as query_ref() numbers them */
    tarn__buf targets; /* parquet_target */
    tarn__buf inputs;  /* file_input, one for each target */
    tarn__buf parts;   /* file_part */
    tarn__arena arena;
} open_file;

/* Open a file and read its footer. */
tarn_status tarn__file_open(scan_query *query, const scan_file *entry, open_file **out,
                            tarn_error *err);
void tarn__file_close(open_file *file);

/* Find the refs, and list the parts that the footer does not rule out. */
tarn_status tarn__file_prepare(const scan_query *query, const scan_file *entry, open_file *file,
                               tarn_error *err);

/* ---- Skipping (prune.c) ---- */

tarn_status tarn__file_list_parts(const scan_query *query, open_file *file, tarn_error *err);

/*
 * Append the parquet_ranges of a part that its page index does not rule out. `verdicts` gets one
 * for each term of the filter, over the whole row group.
 */
tarn_status tarn__file_list_ranges(scan_query *query, const open_file *file, const file_part *part,
                                   stats_verdict *verdicts, tarn__buf *ranges, tarn_error *err);

#endif
