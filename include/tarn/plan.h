/**
 * Plans: which files can hold a row that matches a filter, and how to read them correctly.
 *
 * A plan may keep a file that has no match, so apply the filter to the rows. It never drops a file
 * that has one, however stale the index is. In a table with a primary key, a row that does not
 * match may be an old version of its key. Planning opens no data file and writes nothing.
 *
 * tarn_split, tarn_plan_term and tarn_plan_tally are made only by the library, which may append
 * members to them. Getters accept NULL, and then return zero or NULL.
 */
#ifndef TARN_PLAN_H
#define TARN_PLAN_H

#include <tarn/arrow.h>
#include <tarn/catalog.h>
#include <tarn/files.h>
#include <tarn/filter.h>
#include <tarn/remedy.h>
#include <tarn/schema.h>

TARN_BEGIN_DECLS

/** What to plan. Start from TARN_INIT(tarn_plan_options). */
typedef struct tarn_plan_options {
    size_t struct_size;
    /** NULL keeps every file. */
    const tarn_filter *filter;
    /** Set at most one of `snapshot` and `tag`. With neither, the newest snapshot is planned. */
    int64_t snapshot;
    const char *tag;
    /** Record why each file was kept or skipped (tarn_plan_term_at()). This visits every file. */
    bool explain;
    /** Plan from the manifests alone. */
    bool ignore_index;
    tarn_progress progress;
} tarn_plan_options;

/** Files of one partition and bucket that are read together. */
typedef struct tarn_split {
    const tarn_file *const *files;
    size_t file_count;
    /**
     * True if the stored rows are the table's rows, except those in the file's deletion vector.
     * False if they must first be merged, by primary key or, under data evolution, by row id.
     */
    bool raw_readable;
} tarn_split;

/**
 * The files to read for one query. It never changes, so threads may share it. What a getter returns
 * lives as long as the plan.
 */
typedef struct tarn_plan tarn_plan;

/**
 * Plan a read of the table as it is now, not as it was when it was opened. `options` may be NULL.
 *
 * Ownership: free `*out` with tarn_plan_free(); it depends on neither the table nor the filter.
 * Errors: TARN_ERR_INVALID or TARN_ERR_TYPE if the filter does not fit the columns;
 *   TARN_ERR_NOT_FOUND for a missing snapshot or tag; TARN_ERR_UNSUPPORTED for a table that tarn
 *   cannot plan correctly, such as one with a fallback branch; TARN_ERR_CORRUPT for damaged Paimon
 *   metadata. An index that is missing, damaged or forbidden is no error: see tarn_plan_warning().
 */
TARN_API tarn_status tarn_plan_create(const tarn_table *table, const tarn_plan_options *options,
                                      tarn_plan **out, tarn_error *err);

/** Free a plan, with its splits and files. */
TARN_API void tarn_plan_free(tarn_plan *plan);

/** The snapshot's id, or 0 if the table has none. */
TARN_API int64_t tarn_plan_snapshot(const tarn_plan *plan);

/**
 * The name of the snapshot's base manifest list, or NULL if the table has no snapshot. Ids are
 * reused after a rollback or a re-create, but the names of its two lists identify a snapshot.
 *
 * Since: 0.2
 */
TARN_API const char *tarn_plan_base_manifest_list(const tarn_plan *plan);

/** The name of the snapshot's delta manifest list, or NULL if there is no snapshot. Since: 0.2 */
TARN_API const char *tarn_plan_delta_manifest_list(const tarn_plan *plan);

/** The schema to read with: the newest, or that of the snapshot or tag that was asked for. */
TARN_API const tarn_schema *tarn_plan_schema(const tarn_plan *plan);

/** The number of live files in the snapshot, kept or not. */
TARN_API int64_t tarn_plan_files_total(const tarn_plan *plan);

/** The number of splits. */
TARN_API size_t tarn_plan_split_count(const tarn_plan *plan);

/** The split at a position, or NULL past the end. */
TARN_API const tarn_split *tarn_plan_split(const tarn_plan *plan, size_t index);

/** The number of files in all the splits. */
TARN_API size_t tarn_plan_file_count(const tarn_plan *plan);

/** The file at a position, counting through the splits in order; NULL past the end. */
TARN_API const tarn_file *tarn_plan_file(const tarn_plan *plan, size_t index);

/**
 * That file's name in its manifest entry, by which Paimon knows it. For a file that was added
 * in place, it can differ from the last part of the path. NULL for an index past the end.
 *
 * Since: 0.2
 */
TARN_API const char *tarn_plan_file_name(const tarn_plan *plan, size_t index);

/** Why the index could not be used, or NULL. The plan is still correct. */
TARN_API const char *tarn_plan_warning(const tarn_plan *plan);

/** What would fix the cause of tarn_plan_warning(), if that is known. Since: 0.2 */
TARN_API tarn_remedy tarn_plan_warning_remedy(const tarn_plan *plan);

/**
 * A sentence for the user, if the index shows that one of the filter's paths is in no file, or
 * never has the kind that it is compared with. It offers the nearest path, or a cast. Otherwise
 * NULL. It lives as long as the plan.
 *
 * Since: 0.2
 */
TARN_API const char *tarn_plan_hint(const tarn_plan *plan);

/**
 * The plan as Arrow record batches, a row for each file; docs/planning.md lists the columns.
 *
 * Ownership: release `*out` when done. It does not depend on `plan`.
 */
TARN_API tarn_status tarn_plan_to_arrow(const tarn_plan *plan, struct ArrowArrayStream *out,
                                        tarn_error *err);

/* ---- Explaining. These give zero or NULL unless the plan was made with `explain`. ---- */

/** A number of files, and their total size. */
typedef struct tarn_plan_tally {
    int64_t files;
    int64_t bytes;
} tarn_plan_tally;

/** One of the conditions that the filter's outermost AND joins. */
typedef struct tarn_plan_term {
    const char *text;
    /** The files that this term was the first to rule out. */
    const tarn_plan_tally *removed;
} tarn_plan_term;

/** Why a file that no term ruled out was kept, or left out. */
typedef enum tarn_plan_reason {
    TARN_KEPT_MAY_MATCH = 0,    /**< the statistics allow a match */
    TARN_KEPT_NOT_INDEXED = 1,  /**< the filter names a Variant, and the file is not indexed */
    TARN_KEPT_NOT_SHREDDED = 2, /**< only its footer is indexed, which does not cover a path */
    TARN_KEPT_OVER_BUDGET = 3,  /**< a path did not fit in the file's statistics */
    TARN_KEPT_FOR_MERGE = 4,    /**< it has no match, but is merged with files that may */
    TARN_DROPPED_UNREAD = 5,    /**< Paimon's readers ignore it until it has been compacted */
    /** An IN list has too many values for its Bloom filter to rule them all out. Since: 0.2 */
    TARN_KEPT_LONG_LIST = 6
} tarn_plan_reason;

/** The number of conditions that the filter's outermost AND joins. */
TARN_API size_t tarn_plan_term_count(const tarn_plan *plan);

/** The condition at a position, with the files that it ruled out; NULL past the end. */
TARN_API const tarn_plan_term *tarn_plan_term_at(const tarn_plan *plan, size_t index);

/** The files that were kept, or left out, for one reason. */
TARN_API const tarn_plan_tally *tarn_plan_reason_tally(const tarn_plan *plan,
                                                       tarn_plan_reason reason);

TARN_END_DECLS

#endif
