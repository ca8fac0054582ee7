/**
 * The index: each file's shredding schemas and Variant path statistics, kept in the catalog's SQL
 * store. It is derived from the files, so losing it costs speed and never data.
 *
 * tarn_index_report, tarn_path and tarn_path_kind are made only by the library, which may append
 * members to them.
 */
#ifndef TARN_INDEX_H
#define TARN_INDEX_H

#include <tarn/catalog.h>
#include <tarn/files.h>

TARN_BEGIN_DECLS

/** How to update an index. Start from TARN_INIT(tarn_index_options). */
typedef struct tarn_index_options {
    size_t struct_size;
    /** Read the Variant columns' values, and not only the footers. */
    bool deep;
    /** Discard what is recorded and start again. */
    bool rebuild;
    /** Threads that read files; 0 means one for each processor. */
    int32_t threads;
    /** Counts files. Cancelling keeps the work done so far. */
    tarn_progress progress;
    /** Optional. Called on the calling thread for each unreadable file, which stays unindexed. */
    void (*unreadable)(void *context, const char *path, const char *message);
    void *unreadable_context;
} tarn_index_options;

/** What an update of an index did. */
typedef struct tarn_index_report {
    int64_t snapshot;         /**< the snapshot that the index now describes; 0 if there is none */
    int64_t files_total;      /**< its live files */
    int64_t files_deep;       /**< those of them that have statistics from their values */
    int64_t files_indexed;    /**< read and recorded by this call */
    int64_t files_unreadable; /**< tried by this call without success */
    int64_t files_forgotten;  /**< removed by this call, since no snapshot or tag holds them */
} tarn_index_report;

/**
 * Bring a table's index up to its newest snapshot, reading only files that are not yet indexed.
 *
 * Work is committed as it goes, so a call that is killed loses little. Writers, planners and other
 * indexers may run meanwhile. `options` and `report` may be NULL.
 *
 * Ownership: free `*report` with tarn_free().
 * Errors: TARN_ERR_PERMISSION if the role cannot write; TARN_ERR_CORRUPT for damaged Paimon
 *   metadata, or for a damaged index, which `rebuild` fixes; TARN_ERR_UNSUPPORTED for a type of
 *   table that has no snapshots; TARN_ERR_CANCELLED.
 */
TARN_API tarn_status tarn_index_update(const tarn_table *table, const tarn_index_options *options,
                                       tarn_index_report **report, tarn_error *err);

/**
 * Find the tables whose index is up to date, so that tarn_index_update() with the same `options`
 * would do nothing. Call it before you update many tables on S3: it takes two requests per table,
 * and makes many at once. On other storage it would save no time, so it reports no table as up to
 * date. Nothing is written.
 *
 * `databases` and `names` name `count` tables. `reports[i]` becomes what the update would report,
 * or NULL if the table needs one or may need one. `options` may be NULL.
 *
 * Ownership: free each report with tarn_free(). After a failure all are NULL.
 * Errors: those of the SQL server; TARN_ERR_UNAVAILABLE; TARN_ERR_CANCELLED.
 * Since: 0.2
 */
TARN_API tarn_status tarn_index_find_idle(tarn_catalog *catalog, const char *const *databases,
                                          const char *const *names, size_t count,
                                          const tarn_index_options *options,
                                          tarn_index_report **reports, tarn_error *err);

/**
 * Delete the indexes of tables that are no longer in the catalog, as after a drop by another
 * engine. Update the other tables first: a renamed table then keeps its index.
 * `removed`, which may be NULL, gets the number of indexes deleted.
 */
TARN_API tarn_status tarn_index_prune(tarn_catalog *catalog, int64_t *removed, tarn_error *err);

/** Start from TARN_INIT(tarn_index_status_options). Since: 0.2 */
typedef struct tarn_index_status_options {
    size_t struct_size;
    tarn_progress progress;
} tarn_index_status_options;

/** How current and how large a table's index is. Start it with TARN_INIT(). Since: 0.2 */
typedef struct tarn_index_status {
    size_t struct_size;
    int64_t snapshot;         /**< the table's newest; 0 if there is none */
    int64_t indexed_snapshot; /**< the one whose files the index lists; 0 if there is none */
    /** 0 if the index is of the newest snapshot; otherwise at least 1, even after a rollback. */
    int64_t snapshots_behind;
    /** The age of the oldest unexpired snapshot that the index has not seen. */
    int64_t millis_behind;
    /** The newest snapshot's files, each of which is in one of the next three counts. */
    int64_t files_total;
    int64_t files_not_indexed;
    int64_t files_footer_only;
    int64_t files_deep;
    /** Deep ones that an older tarn indexed, and that the next update reads again. */
    int64_t files_outdated;
    int64_t data_bytes; /**< of those files */
    /** The values in the index's SQL rows. The database adds its own overhead. */
    int64_t index_bytes;
    int64_t bloom_bytes; /**< the part of that which is Bloom filters */
} tarn_index_status;

/**
 * Report how current and how large a table's index is. Nothing is written and no data file is
 * opened, but the database scans all the index's rows. `options` may be NULL.
 *
 * Errors: TARN_ERR_VERSION for an index in a newer format; those of tarn_files_list().
 * Since: 0.2
 */
TARN_API tarn_status tarn_index_get_status(const tarn_table *table,
                                           const tarn_index_status_options *options,
                                           tarn_index_status *out, tarn_error *err);

/* ---- What is inside the Variant columns ---- */

/** The values of one kind at a path. */
typedef struct tarn_path_kind {
    /**
     * "integer", "decimal", "double", "string", "boolean", "date",
     * "time", "instant", "timestamp", "binary", "uuid", "object", "array" or "null".
     */
    const char *name;
    int64_t values;
    /** Bounds, of kind NULL where there are none. NaN is left out of them. */
    const tarn_value *min;
    const tarn_value *max;
    /** Whether the bound is a value in the data, and not a long one that was cut short. */
    bool min_exact;
    bool max_exact;
} tarn_path_kind;

/** One path inside a Variant column, and the values found there. */
typedef struct tarn_path {
    const char *column;
    /** As a filter spells it, with `[]` for an array's elements: `payload.items[].sku`. */
    const char *path;
    /** The rows that have the path, out of tarn_paths_rows(). */
    int64_t rows;
    /** The files that keep it in a typed column, out of tarn_paths_files(). */
    int64_t files_shredded;
    /** The most common first. */
    const tarn_path_kind *const *kinds;
    size_t kind_count;
} tarn_path;

/** Which paths to describe. Start from TARN_INIT(tarn_paths_options). */
typedef struct tarn_paths_options {
    size_t struct_size;
    /** A Variant column's path, or NULL for all of them. */
    const char *column;
    /**
     * Files without deep statistics are sampled, evenly over the table. This is how many to read:
     * 0 means 16, and -1 none.
     */
    int32_t sample_files;
    /** Threads that read them; 0 means one for each processor. */
    int32_t threads;
    tarn_progress progress;
    /** Set at most one, to describe that version, with its own columns. Since: 0.2 */
    int64_t snapshot;
    const char *tag;
    /** List only this many paths, those that the most rows have; 0 means all. Since: 0.2 */
    uint64_t limit;
} tarn_paths_options;

/**
 * A list of paths. It never changes, so threads may share it. Getters accept NULL, and then return
 * zero or NULL.
 */
typedef struct tarn_paths tarn_paths;

/**
 * Describe the paths in a snapshot's files, as stored: before any merging by key. Nothing
 * is written. `options` may be NULL.
 *
 * Ownership: free `*out` with tarn_paths_free(); it does not depend on `table`.
 * Errors: TARN_ERR_INVALID if the table has no Variant column; TARN_ERR_NOT_FOUND if `column` is
 *   not one; those of tarn_files_list(), and of a sampled file.
 */
TARN_API tarn_status tarn_paths_list(const tarn_table *table, const tarn_paths_options *options,
                                     tarn_paths **out, tarn_error *err);

/** Free a list of paths. */
TARN_API void tarn_paths_free(tarn_paths *paths);

/** The number of paths in the list. */
TARN_API size_t tarn_paths_count(const tarn_paths *paths);

/**
 * The path at a position, or NULL past the end. Paths are ordered by column, and each comes before
 * those inside it.
 */
TARN_API const tarn_path *tarn_paths_get(const tarn_paths *paths, size_t index);

/** How many paths `limit` left out. Since: 0.2 */
TARN_API size_t tarn_paths_omitted(const tarn_paths *paths);

/** The number of rows that the list describes. */
TARN_API int64_t tarn_paths_rows(const tarn_paths *paths);

/** The number of files that the list describes. */
TARN_API int64_t tarn_paths_files(const tarn_paths *paths);

/** The number of files in the snapshot, described or not. */
TARN_API int64_t tarn_paths_files_total(const tarn_paths *paths);

/**
 * Whether the counts may include rows that a scan does not return, because a later write has
 * replaced or deleted them while the files still store them.
 *
 * Since: 0.2
 */
TARN_API bool tarn_paths_of_stored_rows(const tarn_paths *paths);

/** False if rare paths were left out to stay within the statistics' budget. */
TARN_API bool tarn_paths_complete(const tarn_paths *paths);

/**
 * A value for the option `variant.shreddingSchema` that shreds the common paths to their usual
 * types. `*json` is NULL if no path is worth it; free it with tarn_free().
 */
TARN_API tarn_status tarn_paths_suggest(const tarn_paths *paths, char **json, tarn_error *err);

TARN_END_DECLS

#endif
