/*
 * Snapshots: <table>/snapshot/snapshot-<N>, JSON, N from 1; and tags: <table>/tag/tag-<name>, a
 * copy of a snapshot that outlives its expiry.
 *
 * snapshot/LATEST and snapshot/EARLIEST are hints, which may be missing, stale or empty. Ids come
 * round again after a rollback, so an id does not identify a state; the manifest list names do.
 * For `branch_path`, see paths.h. Messages name the file but not the table.
 */
#ifndef TARN_PAIMON_SNAPSHOT_H
#define TARN_PAIMON_SNAPSHOT_H

#include <tarn/sys/io.h>

#include "base/arena.h"
#include "base/buf.h"
#include "paimon/paths.h"

#define MAX_SNAPSHOT_FILE_SIZE ((size_t)16 << 20)

/* What an optional number in a snapshot or a manifest holds when it is null or left out. */
#define PAIMON_NULL INT64_MIN

/* How the `writer_version` of tarn's own snapshots starts. */
#define TARN_WRITER_PREFIX "tarn-"

/* The commit identifier of a batch commit. */
#define BATCH_COMMIT_IDENTIFIER INT64_MAX

/* Optional members are NULL or PAIMON_NULL. File names are checked to hold no '/'. */
typedef struct paimon_snapshot {
    int64_t id;
    int64_t schema_id;
    int64_t time_millis;
    const char *uuid;           /* optional */
    const char *base_list;      /* a file in manifest/: the state before this commit */
    int64_t base_list_size;     /* optional */
    const char *delta_list;     /* this commit's changes */
    int64_t delta_list_size;    /* optional */
    const char *changelog_list; /* optional */
    const char *index_manifest; /* optional */
    const char *commit_user;
    int64_t commit_identifier;
    const char *commit_kind;    /* APPEND, COMPACT, OVERWRITE or ANALYZE */
    const char *writer_version; /* optional */
    int64_t total_rows;         /* optional */
    int64_t delta_rows;         /* optional */
    int64_t watermark;          /* optional */
    const char *statistics;     /* optional */
    int64_t next_row_id;        /* optional */
    const char *operation;      /* optional: WRITE, DELETE, TRUNCATE and the like */
    int64_t version;            /* optional: of the file's format. tarn always writes its own */
    int64_t max_sequence;       /* optional: of any file so far, from the key `properties` */
    const char *unknown_keys;   /* optional: a JSON object of the keys that tarn does not know */
} paimon_snapshot;

/* By their ids and the names of their manifest lists. */
bool tarn__snapshot_is_same(const paimon_snapshot *a, const paimon_snapshot *b);

/* Give its strings their own memory. False when out of memory. */
bool tarn__snapshot_keep(paimon_snapshot *snapshot, tarn__arena *arena);

/* ---- Reading. Strings are put in `arena`. ---- */

/* TARN_ERR_CORRUPT if `text` is not a snapshot; TARN_ERR_UNSUPPORTED if it is a newer Paimon's. */
tarn_status tarn__snapshot_parse(const char *text, size_t size, tarn__arena *arena,
                                 paimon_snapshot *out, tarn_error *err);

/* TARN_ERR_NOT_FOUND if it never existed or has expired. */
tarn_status tarn__snapshot_read(tarn_io *io, const char *branch_path, int64_t id,
                                tarn__arena *arena, paimon_snapshot *out, tarn_error *err);

/* The newest snapshot, whatever the hint says. `out->id` is 0 if the table has none. */
tarn_status tarn__snapshot_read_latest(tarn_io *io, const char *branch_path, tarn__arena *arena,
                                       paimon_snapshot *out, tarn_error *err);

/* The newest snapshot's id, or 0. */
tarn_status tarn__snapshot_latest_id(tarn_io *io, const char *branch_path, int64_t *id,
                                     tarn_error *err);

/* The ids present, ascending, in an array to free(). */
tarn_status tarn__snapshot_list(tarn_io *io, const char *branch_path, int64_t **ids, size_t *count,
                                tarn_error *err);

/* TARN_ERR_NOT_FOUND if there is no such tag; TARN_ERR_INVALID for a name that none can have. */
tarn_status tarn__tag_read(tarn_io *io, const char *branch_path, const char *name,
                           tarn__arena *arena, paimon_snapshot *out, tarn_error *err);

/* The tags' names, sorted by bytes. */
tarn_status tarn__tag_list(tarn_io *io, const char *branch_path, tarn__arena *arena,
                           const char ***names, size_t *count, tarn_error *err);

/* The tag's snapshot if `tag` is not NULL, else snapshot `id` if that is not 0, else the newest. */
tarn_status tarn__snapshot_resolve(tarn_io *io, const char *branch_path, int64_t id,
                                   const char *tag, tarn__arena *arena, paimon_snapshot *out,
                                   tarn_error *err);

/* ---- Writing ---- */

/* TARN_ERR_UNSUPPORTED if its format version or commit kind is one that tarn cannot build on. */
tarn_status tarn__snapshot_check_known(const paimon_snapshot *snapshot, tarn_error *err);

/*
 * Write the file durably, then the hints. TARN_ERR_EXISTS if another
 * commit has taken its id. After any error but TARN_ERR_COMMIT_UNKNOWN, it was not published.
 */
tarn_status tarn__snapshot_publish(tarn_io *io, const char *branch_path,
                                   const paimon_snapshot *snapshot, tarn_error *err);

/* The same, for a file whose bytes are given. `snapshot` is what they parse to. */
tarn_status tarn__snapshot_publish_json(tarn_io *io, const char *branch_path,
                                        const paimon_snapshot *snapshot, tarn_str json,
                                        tarn_error *err);

/* tarn__snapshot_publish(), just after a read has shown that the id is free. */
tarn_status tarn__snapshot_publish_unseen(tarn_io *io, const char *branch_path,
                                          const paimon_snapshot *snapshot, tarn_error *err);

#endif
