/*
 * How one snapshot's live files differ from another's, from the manifests that they do not share.
 *
 * A snapshot's files are the sum of its entries, an ADD counting 1 and a DELETE -1. A manifest
 * never changes, so those that both snapshots have cancel out unread. This holds whatever lies
 * between the two: appends, compaction, merged manifests, an overwrite or a rollback.
 */
#ifndef TARN_INDEX_CHANGES_H
#define TARN_INDEX_CHANGES_H

#include "index/store.h"

/* Beyond this many entries in the manifests that differ, all the manifests are streamed instead. */
#define MAX_CHANGED_ENTRIES 200000

typedef struct file_changes {
    bool is_known; /* false if the difference cannot be had, or would cost more than the whole */
    tarn__map removed; /* file_identity */
    tarn__buf added;   /* tarn_bytes: packed entries, in order */
    tarn__arena arena;
} file_changes;

/* From the files of `head` to those of `manifests`. Free `out` even after a failure. */
tarn_status tarn__changes_since(const tarn_table *table, const index_head *head,
                                manifest_list manifests, file_changes *out, tarn_error *err);
void tarn__changes_free(file_changes *changes);

#endif
