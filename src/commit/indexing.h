/* The facts of a commit's new files, on their way to the index. */
#ifndef TARN_COMMIT_INDEXING_H
#define TARN_COMMIT_INDEXING_H

#include "catalog/table.h"
#include "index/record.h"

/* Start with {.table = ...}. For a table without a catalog, nothing is done. */
typedef struct commit_indexing {
    const tarn_table *table;
    tarn__buf files; /* recorded_file */
    size_t size;     /* about how much memory those hold */
    tarn__arena arena;
    tarn_error error; /* the first */
} commit_indexing;

/* Copies `entry`, and takes over `facts` even on failure. */
tarn_status tarn__indexing_add(commit_indexing *indexing, const manifest_entry *entry,
                               file_facts *facts, tarn_error *err);

/* Bring the index up to the published snapshot, or warn that it is behind. */
void tarn__indexing_finish(commit_indexing *indexing, const published_snapshot *published);

void tarn__indexing_free(commit_indexing *indexing);

#endif
