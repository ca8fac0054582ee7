/* What a tarn_writer holds, for the stages that it drives. */
#ifndef TARN_WRITE_WRITER_STATE_H
#define TARN_WRITE_WRITER_STATE_H

#include <tarn/variant.h>

#include "base/map.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "write/staging.h"

struct tarn_writer {
    tarn_io *io;
    tarn_options *options;
    write_settings settings;
    size_t threads;
    size_t buffer_size;
    tarn_progress progress;
    task_pool *pool;
    struct shredding_chooser *chooser;
    struct row_router *router;
    int64_t bad_records;
    tarn__map found_files;     /* by tarn_writer_find_files() */
    tarn__map searched_paths;  /* those of them that a folder or a glob gave, as spelled */
    tarn__buf named_sizes;     /* size_t: how much of each of those paths the caller named */
    tarn__map settled_notices; /* the warnings that have been given, or are known not to be due */
    bool has_new_rows;         /* from a load or an append */
    bool is_spent;             /* it has failed or committed */
    tarn__arena arena;

    /* For a table. */
    tarn_table *table;
    staging *staging;
    bool writes_no_rows; /* in a dry run, or if they have been committed before */

    /* For a bare file, which is written at `draft_path` and then moved. */
    tarn_io *own_io;
    const char *path;
    const char *draft_path;
    bool has_draft;
    tarn_write_result result;
};

#endif
