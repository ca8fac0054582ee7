/* How a writer keeps the index current. */
#ifndef TARN_INDEX_RECORD_H
#define TARN_INDEX_RECORD_H

#include <tarn/catalog.h>

#include "index/facts.h"
#include "paimon/manifest.h"

typedef struct recorded_file {
    const manifest_entry *entry; /* as it is, or will be, committed */
    const file_facts *facts;     /* NULL if there are none */
} recorded_file;

/* What a commit knows without reading it again. */
typedef struct published_snapshot {
    const tarn_schema *schema; /* the newest */
    const paimon_snapshot *previous;
    const paimon_snapshot *snapshot;
} published_snapshot;

/*
 * Store the facts of `files` and bring the index up to the table's newest snapshot, at a cost that
 * follows the manifests that have changed.
 *
 * Call it after a commit, outside any transaction. A failure leaves the index behind but right, so
 * it is a warning and not the commit's failure. A writer that holds too many facts may also call
 * it before the commit and free them: they wait in the index until a snapshot has their files.
 */
tarn_status tarn__index_record(const tarn_table *table, const recorded_file *files, size_t count,
                               tarn_error *err);

/* The same just after a commit. On a distant store it goes no further than that snapshot. */
tarn_status tarn__index_record_commit(const tarn_table *table, const recorded_file *files,
                                      size_t count, const published_snapshot *published,
                                      tarn_error *err);

#endif
