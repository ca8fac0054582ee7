/*
 * A short way to a table's newest snapshot on S3, for a caller that has read its schema before.
 *
 * One listing names the newest schema and the newest snapshot, and the files that the caller
 * expects are read at the same time. The schema was first read before any of this, and is found
 * unchanged, so the snapshot is never older than it.
 */
#ifndef TARN_PAIMON_NEWEST_H
#define TARN_PAIMON_NEWEST_H

#include "paimon/snapshot.h"

typedef struct newest_query {
    int64_t schema_id;
    tarn_str schema_text;        /* empty if the id is enough */
    int64_t snapshot_hint;       /* the id that is likely to be the newest, or 0 */
    bool will_publish;           /* ask for the hint's successor by name, since a listing may lag */
    const paimon_snapshot *seen; /* one that was read together with that schema; or NULL */

    /* Results. Unless `is_found`, the caller must take the long way, which also finds any fault. */
    bool is_found;
    paimon_snapshot snapshot;
    bool is_next_unseen; /* a read has just shown that the snapshot has no successor */
} newest_query;

/* Fails only if the store does not answer, or memory runs out, or it is cancelled. */
tarn_status tarn__newest_find(tarn_io *io, const char *branch_path, newest_query *query,
                              tarn__arena *arena, tarn_error *err);

/* tarn__snapshot_read_latest(), with a request less on S3 if the history is short. */
tarn_status tarn__newest_snapshot(tarn_io *io, const char *branch_path, tarn__arena *arena,
                                  paimon_snapshot *out, tarn_error *err);

#endif
