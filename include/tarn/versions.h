/**
 * A table's versions: snapshots, tags, branches and consumers, stored as Paimon stores them.
 *
 * Each call that takes a table works on that handle's branch: the main one, unless the handle is
 * from tarn_table_open_branch(). Changes are made under the table's locks.
 *
 * The rules of <tarn/catalog.h> on ownership, threads and errors apply here too, except that a
 * change to several files may fail partway. The table is then still valid, and repeating the call
 * finishes the change. A change gives TARN_ERR_UNSUPPORTED if a table option rules it out, and
 * TARN_ERR_CONFLICT if the name now belongs to a different table. tarn_ref and tarn_partition are
 * made only by the library, which may append members to them. All of this header is since 0.2.
 */
#ifndef TARN_VERSIONS_H
#define TARN_VERSIONS_H

#include <tarn/catalog.h>
#include <tarn/filter.h>
#include <tarn/value.h>

TARN_BEGIN_DECLS

/* ---- Times as text ---- */

/**
 * Parse a duration such as `7d`, `90 min` or `250`, as Paimon's options spell it, into
 * milliseconds.
 * Since: 0.2
 */
TARN_API tarn_status tarn_duration_parse(const char *text, int64_t *millis, tarn_error *err);

/**
 * Parse a time such as `2025-01-31`, `2025-01-31 12:00:00.250` or `2025-01-31T12:00+01:00` into
 * milliseconds since 1970. Without a zone it is in UTC.
 * Since: 0.2
 */
TARN_API tarn_status tarn_time_parse(const char *text, int64_t *millis, tarn_error *err);

/* ---- Snapshots ---- */

/** The ids of the oldest and the newest snapshot; both 0 if there is none. Since: 0.2 */
TARN_API tarn_status tarn_snapshot_range(const tarn_table *table, int64_t *oldest, int64_t *newest,
                                         tarn_error *err);

/**
 * The id of the snapshot that was the newest at a time, in milliseconds since 1970.
 * Errors: TARN_ERR_NOT_FOUND if the table had none then, or if it has expired.
 * Since: 0.2
 */
TARN_API tarn_status tarn_snapshot_as_of(const tarn_table *table, int64_t millis, int64_t *id,
                                         tarn_error *err);

/**
 * Read a snapshot's stored JSON: that of `tag` if it is not NULL, otherwise that of snapshot `id`,
 * where 0 means the newest. The keys that only a tag has are left out.
 *
 * Ownership: free `*json` with tarn_free().
 * Errors: TARN_ERR_NOT_FOUND, also if the table has no snapshot; TARN_ERR_CONFLICT in place of
 *   that if it has been renamed or dropped since it was opened.
 * Since: 0.2
 */
TARN_API tarn_status tarn_snapshot_json(const tarn_table *table, int64_t id, const char *tag,
                                        char **json, tarn_error *err);

/* ---- Listings ---- */

/** A tag, a branch or a consumer. A number that does not apply, or is not known, is 0. */
typedef struct tarn_ref {
    const char *name;
    /** A tag's snapshot, a branch's newest, or the next that a consumer will read. */
    int64_t snapshot_id;
    int64_t time_millis; /**< when that snapshot was committed */
    int64_t total_rows;  /**< in its live files, before any merge by key */
    /** For a tag that expires: its creation time, in its creator's local time, and its lifetime. */
    int64_t created_millis;
    int64_t retain_millis;
    const char *problem; /**< why it could not be read, or NULL */
} tarn_ref;

/**
 * A list of tags, branches or consumers, sorted by the bytes of their names. Getters accept NULL,
 * and then return zero or NULL.
 */
typedef struct tarn_refs tarn_refs;

/** List the table's tags. `options` may be NULL. Since: 0.2 */
TARN_API tarn_status tarn_tag_list(const tarn_table *table, const tarn_list_options *options,
                                   tarn_refs **out, tarn_error *err);

/** List the table's branches, other than the main one. `options` may be NULL. Since: 0.2 */
TARN_API tarn_status tarn_branch_list(const tarn_table *table, const tarn_list_options *options,
                                      tarn_refs **out, tarn_error *err);

/** List the table's streaming consumers. `options` may be NULL. Since: 0.2 */
TARN_API tarn_status tarn_consumer_list(const tarn_table *table, const tarn_list_options *options,
                                        tarn_refs **out, tarn_error *err);

/** Read one tag, as a list of one. Errors: TARN_ERR_NOT_FOUND, TARN_ERR_CORRUPT. Since: 0.2 */
TARN_API tarn_status tarn_tag_get(const tarn_table *table, const char *name, tarn_refs **out,
                                  tarn_error *err);

/** The number of entries in this page of the list. Since: 0.2 */
TARN_API size_t tarn_refs_count(const tarn_refs *refs);

/** The entry at a position, or NULL past the end. Since: 0.2 */
TARN_API const tarn_ref *tarn_refs_get(const tarn_refs *refs, size_t index);

/** The token for the next page, or NULL on the last page. Since: 0.2 */
TARN_API const char *tarn_refs_next_token(const tarn_refs *refs);

/** Free a list. Since: 0.2 */
TARN_API void tarn_refs_free(tarn_refs *refs);

/* ---- What a change removes ---- */

/**
 * How to run a change that deletes files. Start from TARN_INIT(tarn_cleanup_options). NULL in its
 * place means the defaults.
 */
typedef struct tarn_cleanup_options {
    size_t struct_size;
    /** Count what would be removed, and change nothing. */
    bool dry_run;
    tarn_progress progress;
} tarn_cleanup_options;

/**
 * What a change removed. Start from TARN_INIT(tarn_cleanup_result). A call takes NULL in its place.
 */
typedef struct tarn_cleanup_result {
    size_t struct_size;
    int64_t snapshot_id; /**< the newest afterwards; 0 if there is none, or the branch is gone */
    int64_t snapshots;   /**< removed */
    int64_t tags;
    int64_t data_files;     /**< deleted, with changelog files and the files beside data files */
    int64_t metadata_files; /**< manifests, their lists, index files and statistics */
    int64_t bytes;          /**< of the data and metadata files */
    int64_t orphan_files;   /**< how many of those files were orphans */
    int64_t files_left;     /**< no longer needed by the table, but not deleted */
} tarn_cleanup_result;

/* ---- Tags ---- */

/** What to tag. Start from TARN_INIT(tarn_tag_options). NULL in its place means the defaults. */
typedef struct tarn_tag_options {
    size_t struct_size;
    /** 0 for the newest. One that has expired is accepted while another tag holds it. */
    int64_t snapshot;
    /** How long until an expiry drops it; 0 for `tag.default-time-retained`, or else for ever. */
    int64_t retain_millis;
} tarn_tag_options;

/**
 * Tag a snapshot, so that it stays readable after it expires. Flags: TARN_IF_NOT_EXISTS.
 * Errors: TARN_ERR_EXISTS; TARN_ERR_NOT_FOUND for the snapshot.
 * Since: 0.2
 */
TARN_API tarn_status tarn_tag_create(const tarn_table *table, const char *name,
                                     const tarn_tag_options *options, uint32_t flags,
                                     tarn_error *err);

/**
 * Drop a tag, and delete the files that only it held. If another snapshot, tag or branch cannot be
 * read, the tag is dropped and the files stay, with a warning. Flags: TARN_IF_EXISTS.
 * Errors: TARN_ERR_NOT_FOUND.
 * Since: 0.2
 */
TARN_API tarn_status tarn_tag_drop(const tarn_table *table, const char *name,
                                   const tarn_cleanup_options *options, uint32_t flags,
                                   tarn_cleanup_result *result, tarn_error *err);

/* ---- Branches ---- */

/**
 * Open a branch of the table; NULL and "main" are the main one. Plans, scans and listings of the
 * new handle read that branch. Rows cannot be written through it.
 *
 * Ownership: free `*out` with tarn_table_free(); it does not depend on `table`.
 * Errors: TARN_ERR_NOT_FOUND.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_open_branch(const tarn_table *table, const char *branch,
                                            tarn_table **out, tarn_error *err);

/** The name of the handle's branch: "main", unless another was opened. Since: 0.2 */
TARN_API const char *tarn_table_branch(const tarn_table *table);

/**
 * Start a branch at a tag. If `tag` is NULL, it starts with the newest schema and no rows.
 * Flags: TARN_IF_NOT_EXISTS. Errors: TARN_ERR_EXISTS; TARN_ERR_NOT_FOUND for the tag.
 * Since: 0.2
 */
TARN_API tarn_status tarn_branch_create(const tarn_table *table, const char *name, const char *tag,
                                        uint32_t flags, tarn_error *err);

/**
 * Rename a branch.
 * Stop the branch's writers first. On an object store its snapshots are copied.
 * Errors: TARN_ERR_NOT_FOUND, TARN_ERR_EXISTS; TARN_ERR_CONFLICT if a table option names it.
 * Since: 0.2
 */
TARN_API tarn_status tarn_branch_rename(const tarn_table *table, const char *name,
                                        const char *new_name, tarn_error *err);

/**
 * Drop a branch, and delete the files that only it held, as tarn_tag_drop() does.
 * Flags: TARN_IF_EXISTS. Errors: TARN_ERR_NOT_FOUND; TARN_ERR_CONFLICT if a table option names it.
 * Since: 0.2
 */
TARN_API tarn_status tarn_branch_drop(const tarn_table *table, const char *name,
                                      const tarn_cleanup_options *options, uint32_t flags,
                                      tarn_cleanup_result *result, tarn_error *err);

/**
 * Fast-forward: replace the table's snapshots, schemas and tags, from where the branch began, with
 * the branch's. The branch stays, and no data file is deleted. Open the table again afterwards,
 * since its schema may have changed.
 *
 * Errors: TARN_ERR_NOT_FOUND; TARN_ERR_INVALID if the branch has no snapshot; TARN_ERR_CONFLICT if
 *   a tag that would stay needs a schema that would be removed.
 * Since: 0.2
 */
TARN_API tarn_status tarn_branch_forward(const tarn_table *table, const char *name,
                                         const tarn_cleanup_options *options,
                                         tarn_cleanup_result *result, tarn_error *err);

/* ---- Undoing and replacing ---- */

/** Where to roll back to. Start from TARN_INIT(tarn_rollback_options). */
typedef struct tarn_rollback_options {
    size_t struct_size;
    /** Set either `snapshot` or `tag`. An expired snapshot is accepted while a tag holds it. */
    int64_t snapshot;
    const char *tag;
    /** Unless this is 0, give TARN_ERR_CONFLICT if it is not the newest snapshot. */
    int64_t from_snapshot;
    /** Count what would be removed, and change nothing. */
    bool dry_run;
    tarn_progress progress;
} tarn_rollback_options;

/**
 * Make an older snapshot the newest, by removing those after it and their tags. The schema stays.
 * Their files stay until orphans are removed, since a commit in progress may refer to them.
 *
 * Errors: TARN_ERR_NOT_FOUND; TARN_ERR_CORRUPT if its manifests cannot be read; TARN_ERR_CONFLICT
 *   if the table has been replaced since, or another writer committed meanwhile.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_rollback(const tarn_table *table,
                                         const tarn_rollback_options *options,
                                         tarn_cleanup_result *result, tarn_error *err);

/**
 * Paimon's REPLACE TABLE: a snapshot with no rows, and then `def` as the next schema. Older
 * snapshots and tags keep their own columns. A failure between the two leaves the table empty.
 *
 * Flags: TARN_IF_EXISTS.
 * Errors: TARN_ERR_NOT_FOUND; TARN_ERR_UNSUPPORTED if the partition keys or the `type` differ.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_replace(tarn_catalog *catalog, const char *database,
                                        const char *name, const tarn_table_def *def, uint32_t flags,
                                        tarn_error *err);

/* ---- Consumers ---- */

/**
 * Set the snapshot that a streaming reader reads next, which expiry then keeps with all after it.
 * 0 forgets the consumer, which need not exist.
 * Errors: TARN_ERR_NOT_FOUND unless the snapshot exists, or is the next to be made.
 * Since: 0.2
 */
TARN_API tarn_status tarn_consumer_reset(const tarn_table *table, const char *name,
                                         int64_t next_snapshot, tarn_error *err);

/* ---- Partitions ---- */

/** One partition of a table, and the size of its files. */
typedef struct tarn_partition {
    /** Its folders, as in `day=20089/city=a%2Fb`. */
    const char *name;
    /** For each partition key: its value, and the same as text, as in Paimon's partition specs. */
    const tarn_value *values;
    const char *const *spec;
    size_t key_count;
    int64_t files;
    int64_t rows; /**< as stored: before merging, and with any deleted ones */
    int64_t bytes;
    int64_t last_file_millis; /**< when its newest file was made, in the writer's local time */
    int64_t total_buckets;
} tarn_partition;

/**
 * Which partitions to list. Start from TARN_INIT(tarn_partitions_options). NULL in its place means
 * the defaults.
 */
typedef struct tarn_partitions_options {
    size_t struct_size;
    /** On partition columns only. NULL keeps every partition. */
    const tarn_filter *filter;
    /** Set at most one of `snapshot` and `tag`. With neither, the newest snapshot is listed. */
    int64_t snapshot;
    const char *tag;
    tarn_progress progress;
} tarn_partitions_options;

/**
 * A list of partitions, sorted by their values with NULL first. Getters accept NULL, and then
 * return zero or NULL.
 */
typedef struct tarn_partitions tarn_partitions;

/**
 * List the partitions that have files. A table without partition keys has none.
 *
 * Ownership: free `*out` with tarn_partitions_free(); it does not depend on `table`.
 * Errors: those of tarn_files_list(); TARN_ERR_INVALID if the filter names another column.
 * Since: 0.2
 */
TARN_API tarn_status tarn_partition_list(const tarn_table *table,
                                         const tarn_partitions_options *options,
                                         tarn_partitions **out, tarn_error *err);

/** The number of partitions in the list. Since: 0.2 */
TARN_API size_t tarn_partitions_count(const tarn_partitions *partitions);

/** The partition at a position, or NULL past the end. Since: 0.2 */
TARN_API const tarn_partition *tarn_partitions_get(const tarn_partitions *partitions, size_t index);

/** The schema that names the partition keys. Since: 0.2 */
TARN_API const tarn_schema *tarn_partitions_schema(const tarn_partitions *partitions);

/** Free a list of partitions. Since: 0.2 */
TARN_API void tarn_partitions_free(tarn_partitions *partitions);

TARN_END_DECLS

#endif
