/*
 * What every change to a table does around its own work. Before: take the locks, see who has the
 * names, refuse a wrong warehouse, and deal with markers that earlier changes left. After: bring
 * the files into line with what was or was not committed.
 */
#ifndef TARN_CATALOG_TABLE_WRITE_H
#define TARN_CATALOG_TABLE_WRITE_H

#include "catalog/recover.h"
#include "catalog/rows.h"

/* A name that a change concerns. */
typedef struct table_place {
    name_probe probe;
    const char *path;
    intent copy; /* an unfinished copy from or to this name, if its `path` is not NULL */
} table_place;

typedef struct table_write {
    /* The caller sets these, and the probes' names. */
    tarn_catalog *catalog;
    uint32_t flags;
    unsigned needs;
    tarn_progress progress; /* can cancel a wait for a lock row */
    table_place table;
    table_place target; /* of a rename */
    /* Optional. Reads files for the body, under the locks, on a thread beside the search for
     * markers. */
    tarn_status (*read_meanwhile)(void *context, tarn_error *err);

    bool has_database; /* of the target if there is one, else of the table */
    intent marker;     /* of this change, if its `path` is not NULL */

    /* A marker that must be dealt with before another attempt. */
    intent obstacle;
    recover_mode obstacle_mode;
    tarn__buf trash; /* const char * */
    tarn__arena arena;
} table_write;

/* Checks the catalog, the flags, the table's name and that there is a warehouse. */
tarn_status tarn__table_write_check(const table_write *write, uint32_t allowed, tarn_error *err);

/* Runs `body` with the locks held and `write` filled in. Afterwards, call the next function. */
tarn_status tarn__table_write(table_write *write, sql_body body, void *context, tarn_error *err);
void tarn__table_write_free(table_write *write);

/* ---- For bodies ---- */

/* The result if the table is not there: see tarn__explain_missing(). */
tarn_status tarn__table_write_missing(sql_txn *txn, const table_write *write, tarn_error *err);

/* Sync this change's marker. From here on the body is not run again. */
tarn_status tarn__table_write_intend(sql_txn *txn, table_write *write, intent_kind kind,
                                     table_identity identity, tarn_error *err);

/* Return this, to have the table's unfinished copy deleted and the body run again. */
tarn_status tarn__table_write_give_up_copy(table_write *write, tarn_error *err);

/* TARN_ERR_EXISTS if the directory of a free name holds a table's schemas or snapshots. */
tarn_status tarn__need_vacant_directory(const table_write *write, const table_place *place,
                                        tarn_error *err);

/*
 * TARN_ERR_INVALID if the catalog has tables and the warehouse has the directory of none of their
 * databases. Flushes.
 */
tarn_status tarn__check_warehouse(sql_txn *txn, tarn_catalog *catalog, tarn_error *err);

#endif
