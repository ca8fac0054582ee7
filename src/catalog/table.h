/* An open table, and the way to change its files under its locks. */
#ifndef TARN_CATALOG_TABLE_H
#define TARN_CATALOG_TABLE_H

#include <tarn/catalog.h>

#include "catalog/catalog.h"
#include "paimon/newest.h"
#include "paimon/schema.h"

/* Never changes once opened. */
struct tarn_table {
    tarn_catalog *catalog;
    tarn_io *io;     /* the catalog's, or else `own_io` */
    tarn_io *own_io; /* a writer's view of the catalog's, or NULL */
    const char *database;
    const char *name;
    const char *path; /* where the files are now, which an interrupted rename can change */
    tarn_schema *schema;
    tarn_progress progress; /* of the writer whose own handle this is */
    /* The newest snapshot when it was opened for a write, if that was read on the way; or NULL. */
    const paimon_snapshot *first_seen;

    /* These are NULL on the main branch. `schema` is the branch's, and `path` still the table's. */
    const char *branch;
    const char *branch_path;
    tarn_table *main;

    tarn__arena arena;
};

/* Where the handle's schemas, snapshots and tags lie; see paimon/paths.h. */
static inline const char *branch_path_of(const tarn_table *table)
{
    return table->branch ? table->branch_path : table->path;
}

/* tarn_table_open_branch(), with messages that do not name the table. */
tarn_status tarn__table_load_branch(const tarn_table *table, const char *branch, tarn_table **out,
                                    tarn_error *err);

/*
 * Open a table that is known to have a row, following an interrupted rename. TARN_ERR_NOT_FOUND if
 * it has no schema file. Runs no SQL.
 */
tarn_status tarn__table_load(tarn_catalog *catalog, object_name name, tarn_table **out,
                             tarn_error *err);

/*
 * Finish or undo any interrupted change to the table, so that its directory will stay where it is,
 * and hand out a fresh handle. Call this before writing files into a table. TARN_ERR_NOT_FOUND if
 * the name has gone; TARN_ERR_CONFLICT if it now means another table. `progress` can cancel a wait
 * for a lock row, now and whenever the new handle is locked. A branch's handle is refused.
 */
tarn_status tarn__table_open_for_write(const tarn_table *table, tarn_progress progress,
                                       tarn_table **out, tarn_error *err);

typedef tarn_status (*table_locked_fn)(void *context, tarn_error *err);

/*
 * Call `fn` at most once, under all three layers of the table's locks, after checking that the name
 * still means the same table in the same directory (errors as above). Keep `fn` short, and do not
 * call the catalog from it. Once `fn` has run, its status is the result: the transaction stores
 * nothing, so a failure to end it does not matter.
 */
tarn_status tarn__table_locked(const tarn_table *table, table_locked_fn fn, void *context,
                               tarn_error *err);

/* `newest` was found under the locks, with the table's own schema, if its `is_found` says so. */
typedef tarn_status (*table_commit_fn)(void *context, const newest_query *newest, tarn_error *err);

/*
 * tarn__table_locked() for a commit to the main branch, which expects to follow `snapshot`. What is
 * in `newest` lasts as long as `arena`.
 */
tarn_status tarn__table_locked_after(const tarn_table *table, int64_t snapshot, tarn__arena *arena,
                                     table_commit_fn fn, void *context, tarn_error *err);

/*
 * Have a handle from tarn__table_open_for_write() finish files on other threads and remember the
 * manifests, if it is on a distant store. Call it before the handle is used.
 */
tarn_status tarn__table_use_writer_view(tarn_table *table, bool may_use_threads, tarn_error *err);

#endif
