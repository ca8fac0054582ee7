/* Reading data files for their facts, several at a time. */
#ifndef TARN_INDEX_EXAMINE_H
#define TARN_INDEX_EXAMINE_H

#include "base/progress.h"
#include "index/facts.h"
#include "index/table_state.h"

typedef struct examined_file {
    const char *path;
    int64_t bytes;
    int64_t rows;
    bool lacks_variants; /* then it is not opened */
    const file_schema *schema;

    /* One of these is set. */
    file_facts *facts;
    tarn_error *problem;
} examined_file;

/*
 * A file that cannot be read gets a `problem`, and is no failure. `meter` counts files. Clear each
 * file afterwards, even after a failure.
 */
tarn_status tarn__examine_files(const table_state *state, examined_file *files, size_t count,
                                tarn_index_depth depth, size_t threads, progress_meter *meter,
                                tarn_error *err);
void tarn__examined_clear(examined_file *files, size_t count);

/* The threads that an option asks for. */
tarn_status tarn__threads_wanted(int32_t option, size_t *threads, tarn_error *err);

#endif
