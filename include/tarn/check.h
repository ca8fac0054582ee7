/**
 * Checking a catalog against its warehouse and index, and fixing what is safe to fix.
 *
 * Both can run while others use the catalog: a problem is checked again, with locks held, before
 * it is fixed. The rules of <tarn/catalog.h> on ownership, threads and errors apply here too.
 */
#ifndef TARN_CHECK_H
#define TARN_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/catalog.h>
#include <tarn/core.h>

TARN_BEGIN_DECLS

/** The kinds of problem that a check can find. */
typedef enum tarn_problem_kind {
    TARN_PROBLEM_NAME_CLASH = 1,         /**< a table and a view share a name */
    TARN_PROBLEM_MISSING_DIRECTORY = 2,  /**< a table's row has no schema file */
    TARN_PROBLEM_UNREGISTERED_TABLE = 3, /**< a table's directory has no row */
    TARN_PROBLEM_UNREGISTERED_DATABASE = 4,
    TARN_PROBLEM_DAMAGED_SCHEMA = 5,
    TARN_PROBLEM_DAMAGED_VIEW = 6,
    TARN_PROBLEM_DAMAGED_SNAPSHOT = 7,
    TARN_PROBLEM_MISSING_MANIFEST = 8,
    TARN_PROBLEM_DAMAGED_MANIFEST = 9,
    TARN_PROBLEM_MISSING_DATA_FILE = 10,
    TARN_PROBLEM_DAMAGED_DATA_FILE = 11, /**< the wrong size or, with `deep`, a bad page */
    TARN_PROBLEM_STALE_LOCK = 12,
    TARN_PROBLEM_DRIFTED_PROPERTIES = 13, /**< the copy in SQL differs from the schema */
    TARN_PROBLEM_UNFINISHED_CHANGE = 14,  /**< a create, rename or drop was interrupted */
    TARN_PROBLEM_STALE_INDEX = 15,        /**< an index is damaged, or its table is gone */
    TARN_PROBLEM_INVALID_NAME = 16,       /**< a name that points outside the warehouse */
    TARN_PROBLEM_WRONG_WAREHOUSE = 17,
    TARN_PROBLEM_UNREADABLE = 18,     /**< files that could not be checked */
    TARN_PROBLEM_FOLDER_SPELLING = 19 /**< a partition's folder has another name. Since: 0.2 */
} tarn_problem_kind;

/** A stable name for a kind, such as "name-clash". Never NULL. */
TARN_API const char *tarn_problem_kind_name(tarn_problem_kind kind);

/** One finding. The library owns these, and may add members at the end. */
typedef struct tarn_problem {
    tarn_problem_kind kind;
    const char *database; /**< NULL if it concerns no database */
    const char *name;     /**< the table or view, or NULL */
    const char *message;  /**< what is wrong */
    const char *remedy;   /**< what to do about it */
    bool repairable;      /**< tarn_repair() fixes it */
    bool repaired;        /**< this call fixed it */
    int64_t remedy_code;  /**< a tarn_remedy, for your own wording. Since: 0.2 */
} tarn_problem;

/**
 * What to check. Start from TARN_INIT(tarn_check_options). NULL in its place means the defaults.
 */
typedef struct tarn_check_options {
    size_t struct_size;

    /** Look only at this database, and only at this table or view in it. Either may be NULL. */
    const char *database;
    const char *name;

    /** Counts the tables looked at. */
    tarn_progress progress;

    /** Do not read snapshots or manifests, nor look for data files. */
    bool skip_files;

    /** For tarn_repair(): change nothing. */
    bool dry_run;

    /** Continue even if the warehouse looks like another catalog's. */
    bool force;

    /** If not 0, look at every snapshot, and read every page of its data files. Since: 0.2 */
    uint64_t deep;
} tarn_check_options;

/** The problems that a check or a repair found. */
typedef struct tarn_report tarn_report;

/**
 * Find problems, changing nothing. It returns TARN_OK even if it finds some. Without `deep`, it
 * checks the files of each branch's newest snapshot and of its tags.
 * Errors: TARN_ERR_NOT_FOUND if `database` or `name` is neither in the catalog nor in the
 *   warehouse; TARN_ERR_CANCELLED.
 */
TARN_API tarn_status tarn_check(tarn_catalog *catalog, const tarn_check_options *options,
                                tarn_report **out, tarn_error *err);

/**
 * As tarn_check(), and fix each problem that is `repairable`. It deletes no table, view or data,
 * except to finish a drop that was committed. On an empty catalog it registers every table in the
 * warehouse. It can be interrupted and run again.
 */
TARN_API tarn_status tarn_repair(tarn_catalog *catalog, const tarn_check_options *options,
                                 tarn_report **out, tarn_error *err);

/** The number of problems. */
TARN_API size_t tarn_report_count(const tarn_report *report);

/** The problem at a position, or NULL past the end. */
TARN_API const tarn_problem *tarn_report_get(const tarn_report *report, size_t index);

/** How many tables were checked. */
TARN_API size_t tarn_report_table_count(const tarn_report *report);

/** How many views were checked. */
TARN_API size_t tarn_report_view_count(const tarn_report *report);

/** Free a report, with its problems. */
TARN_API void tarn_report_free(tarn_report *report);

TARN_END_DECLS

#endif
