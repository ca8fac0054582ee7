/*
 * A split, open for one scan. It is cut into parts, which threads read independently, and whose
 * rows come in the order of the parts. Each kind of split joins the stages in its own way.
 */
#ifndef TARN_READ_SPLIT_H
#define TARN_READ_SPLIT_H

#include "read/file.h"

/* One step through a part. */
typedef struct read_step {
    size_t max_rows;    /* to put through the filter; at least 1 */
    size_t max_matches; /* to append; at least 1 */
    /* NULL, or the batch's. A step that fills one must be the only one to add rows. */
    dictionary_column *encoded;

    /* Results, which start as zero. A step may read nothing and yet not be the last. */
    size_t rows;
    size_t decoded_bytes;
    bool is_at_end;
} read_step;

/* The first members of each kind's own structs. */
typedef struct open_split open_split;
typedef struct part_reader part_reader;

struct part_reader {
    /* Append the selected values of more rows that match to `out`, a ROW of the query's type. */
    tarn_status (*read)(part_reader *reader, read_step *step, tarn_column *out, tarn_error *err);
    void (*close)(part_reader *reader);
};

struct open_split {
    size_t part_count;
    /* Threads may call this at once. The split must outlive the reader. */
    tarn_status (*open_part)(const open_split *split, size_t part, part_reader **out,
                             tarn_error *err);
    void (*close)(open_split *split);
};

/* Open the files that are needed, and list the parts that their footers do not rule out. */
tarn_status tarn__split_open(scan_query *query, const scan_split *split, open_split **out,
                             tarn_error *err);

/* Accepts NULL. */
void tarn__split_close(open_split *split);

/* ---- The kinds ---- */

/* One file, whose rows are the table's as they stand. This takes `file`, even if it fails. */
tarn_status tarn__raw_split_open(scan_query *query, open_file *file, open_split **out,
                                 tarn_error *err);

/* Files whose records are merged by primary key. See keyed_split.h. */
tarn_status tarn__keyed_split_open(scan_query *query, const scan_split *source, open_split **out,
                                   tarn_error *err);

/* Files whose columns are joined by row id. See joined_split.h. */
tarn_status tarn__joined_split_open(scan_query *query, const scan_split *source, open_split **out,
                                    tarn_error *err);

/* How many rows of a row group to make a part of. In raw_split.c. */
int64_t tarn__slice_rows(const scan_query *query, const file_binding *binding, size_t row_group);

#endif
