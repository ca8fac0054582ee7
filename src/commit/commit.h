/*
 * One change to a table: files added and removed, which become its next snapshot or nothing.
 *
 *   commit_spec spec = {.kind = COMMIT_COMPACT, .read = &snapshot};
 *
 *   tarn__commit_new(table, &spec, &commit, err);
 *   tarn__commit_remove(commit, small_file, err);
 *   tarn__commit_add(commit, large_file, facts, err);
 *   tarn__commit_publish(commit, &result, err);
 *   tarn__commit_free(commit);
 *
 * It fails with TARN_ERR_CONFLICT if, since the snapshot that it read, the table has been replaced,
 * or a file that it removes has gone or has another deletion vector. Files that others added stay.
 * It looks at no data file: the caller makes those durable first, and deletes them after a failure.
 */
#ifndef TARN_COMMIT_COMMIT_H
#define TARN_COMMIT_COMMIT_H

#include "catalog/table.h"
#include "index/facts.h"
#include "paimon/manifest.h"

typedef struct table_commit table_commit;

typedef enum commit_kind {
    COMMIT_APPEND,    /* adds rows, and may remove no file */
    COMMIT_OVERWRITE, /* removes rows, and may add some */
    COMMIT_COMPACT    /* keeps the rows, so streaming readers pass over it */
} commit_kind;

/* Under the table's locks: may the change go on top of this schema and these manifests? */
typedef tarn_status (*commit_check_fn)(void *user, const tarn_schema *newest,
                                       manifest_list manifests, tarn_error *err);

/* Zeroed, it is a plain append. All that it points to is copied. */
typedef struct commit_spec {
    commit_kind kind;
    const char *operation;       /* Paimon's word for it, such as "TRUNCATE"; or NULL */
    const paimon_snapshot *read; /* what the change is based on; NULL for the newest */
    const char *commit_user;     /* NULL for a new one, and a batch commit's identifier */
    int64_t identifier;
    /* Commit nothing if an unexpired snapshot has this user, identifier and kind. */
    bool is_once;
    /* Leave the bounds of removed files in no manifest of the new snapshot; see purge.h. */
    bool purges;
    const tarn_options *options; /* `manifest.*` and `commit.*`; NULL for the table's */
    commit_check_fn check;       /* may be NULL */
    void *user;
} commit_spec;

typedef struct commit_result {
    int64_t snapshot_id;
    bool was_committed_before; /* under `is_once`: the snapshot is that one, with other files */
    int64_t removed_files;
    int64_t removed_rows; /* as the manifests count them: unmerged, and deleted ones too */
} commit_result;

/*
 * `table` is from tarn__table_open_for_write(), and must outlive `*out`. One without a catalog is a
 * bare directory, which has no locks and no index. TARN_ERR_UNSUPPORTED if the table is in a newer
 * format. Whether its options allow the change is for the caller to say.
 */
tarn_status tarn__commit_new(const tarn_table *table, const commit_spec *spec, table_commit **out,
                             tarn_error *err);

/* Deletes the manifests that it wrote, unless they were or may have been committed. */
void tarn__commit_free(table_commit *commit);

/* Add a file. `facts`, for the index, may be NULL, and are taken over even on failure. */
tarn_status tarn__commit_add(table_commit *commit, const manifest_entry *entry, file_facts *facts,
                             tarn_error *err);

/*
 * Remove a file of the snapshot read, with its deletion vector. Only the partition, bucket and name
 * of `entry` count: the DELETE entry is a copy of the stored one. The first removal reads that
 * snapshot's deletion vectors, so make it before long work, during which they could expire.
 */
tarn_status tarn__commit_remove(table_commit *commit, const manifest_entry *entry, tarn_error *err);

/* Remove all that the snapshot read has in the partitions that pass `test`, or in all if NULL. */
tarn_status tarn__commit_remove_partitions(table_commit *commit, partition_test_fn test, void *user,
                                           tarn_error *err);

/* The files to be removed so far, and their unmerged rows less those of their deletion vectors. */
tarn_status tarn__commit_count_removed(table_commit *commit, int64_t *files, int64_t *rows,
                                       tarn_error *err);

/* Under `is_once`: the snapshot that has this commit already, as of the one read; or 0. */
tarn_status tarn__commit_find_earlier(table_commit *commit, int64_t *id, tarn_error *err);

/*
 * Publish the snapshot, once, and then update the index; a failure of that is only a warning. After
 * any error but TARN_ERR_COMMIT_UNKNOWN, nothing was published.
 */
tarn_status tarn__commit_publish(table_commit *commit, commit_result *result, tarn_error *err);

#endif
