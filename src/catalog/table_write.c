#include "catalog/table_write.h"

#include "base/parallel.h"
#include "base/remedy.h"
#include "catalog/listing.h"
#include "catalog/txn.h"
#include "catalog/warehouse.h"
#include "paimon/snapshot.h"

/* Each is a marker that was dealt with, so others are getting work done on the same names. */
#define MAX_ATTEMPTS 1000

typedef struct table_call {
    table_write *write;
    sql_body body;
    void *context;
} table_call;

/* ---- The wrong warehouse ---- */

typedef struct database_cursor {
    const char *name; /* NULL at the end */
    tarn__arena arena;
} database_cursor;

static tarn_status take_database(void *context, const tarn_sql_value *row, size_t columns,
                                 tarn_error *err)
{
    database_cursor *cursor = context;

    (void)columns;
    cursor->name = tarn__stored_name(&row[0], &cursor->arena);
    return cursor->name ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status has_directory(tarn_catalog *catalog, const char *database, tarn__arena *arena,
                                 bool *exists, tarn_error *err)
{
    const char *path = tarn__database_path(catalog, database, arena);
    tarn_status status = TARN_OK;

    *exists = false;
    if (!path)
        return tarn__out_of_memory(err);
    if (tarn__check_name(KIND_DATABASE, database, NULL) == TARN_OK)
        status = tarn__io_directory_exists(catalog->io, path, exists, err);
    if (status == TARN_OK && *exists)
        atomic_store(&catalog->is_warehouse_verified, true);
    return status;
}

tarn_status tarn__check_warehouse(sql_txn *txn, tarn_catalog *catalog, tarn_error *err)
{
    static const sql_query next = {SQL_TABLES,
                                   "SELECT database_name FROM paimon_tables WHERE catalog_key = ?1 "
                                   "AND database_name > ?2 ORDER BY database_name LIMIT 1"};
    database_cursor cursor = {.name = ""};
    const char *example = NULL;
    bool exists = atomic_load(&catalog->is_warehouse_verified);
    tarn_status status = TARN_OK;

    while (status == TARN_OK && !exists && cursor.name) {
        tarn__sql_rows(txn, &next, SQL_ARGS(DATABASE_VALUES(catalog, cursor.name)), take_database,
                       &cursor);
        cursor.name = NULL;
        status = tarn__sql_flush(txn, err);
        if (status == TARN_OK && cursor.name) {
            example = cursor.name;
            status = has_directory(catalog, cursor.name, &cursor.arena, &exists, err);
        }
    }
    if (status == TARN_OK && !exists && example)
        status = tarn__fail_with_remedy(
            err, TARN_ERR_INVALID, TARN_REMEDY_FORCE,
            "%s looks like the wrong warehouse: the catalog has tables, but it has "
            "none of their databases' directories, such as %s" DATABASE_SUFFIX,
            catalog->warehouse, example);
    tarn__arena_free(&cursor.arena);
    return status;
}

/* ---- Before the body ---- */

static bool has_target(const table_write *write)
{
    return write->target.probe.name.database != NULL;
}

static tarn_status stand_back(table_write *write, const intent *marker, recover_mode mode,
                              tarn_error *err)
{
    write->obstacle = *marker;
    write->obstacle_mode = mode;
    return tarn__fail(err, TARN_ERR_CONFLICT, "others keep changing table %s.%s: try again",
                      write->table.probe.name.database, write->table.probe.name.name);
}

static bool is_known_copy(const table_place *place, const intent *marker)
{
    return place->copy.path && strcmp(place->copy.path, marker->path) == 0;
}

static tarn_status meet_marker(table_write *write, const intent *marker, tarn_error *err)
{
    if (marker->kind == INTENT_TRASH) {
        tarn__buf_append(&write->trash, (const void *)&marker->path, sizeof marker->path);
        return tarn__buf_status(&write->trash, err);
    }
    /* Its writer held a lock that we hold now. */
    if (marker->kind == INTENT_TORN)
        return tarn__io_remove(write->catalog->io, marker->path, err);
    if (is_known_copy(&write->table, marker) || is_known_copy(&write->target, marker))
        return TARN_OK;
    return stand_back(write, marker, RECOVER_FOUND, err);
}

static void forget_ended_copy(table_place *place, const tarn__buf *found)
{
    for (size_t i = 0; i < BUF_COUNT(found, intent); i++)
        if (is_known_copy(place, &BUF_ITEMS(found, intent)[i]))
            return;
    place->copy.path = NULL;
}

static tarn_status meet_markers(table_write *write, tarn_error *err)
{
    object_name names[] = {write->table.probe.name, write->target.probe.name};
    tarn__buf found = {0};
    tarn_status status = tarn__intents_find(write->catalog, names, has_target(write) ? 2 : 1,
                                            &write->arena, &found, err);

    forget_ended_copy(&write->table, &found);
    forget_ended_copy(&write->target, &found);
    tarn__buf_clear(&write->trash);
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&found, intent); i++)
        status = meet_marker(write, &BUF_ITEMS(&found, intent)[i], err);
    tarn__buf_free(&found);
    return status;
}

static tarn_status meet_markers_or_read(void *user, size_t step, size_t worker, tarn_error *err)
{
    const table_call *call = user;

    (void)worker;
    return step == 0 ? meet_markers(call->write, err)
                     : call->write->read_meanwhile(call->context, err);
}

static tarn_status prepare_and_run(sql_txn *txn, void *context, tarn_error *err)
{
    const table_call *call = context;
    table_write *write = call->write;
    tarn_catalog *catalog = write->catalog;
    const table_place *last = has_target(write) ? &write->target : &write->table;
    tarn_status status;

    tarn__need_write_access(txn);
    tarn__probe_name(txn, catalog, &write->table.probe);
    if (has_target(write))
        tarn__probe_name(txn, catalog, &write->target.probe);
    status =
        tarn__database_exists(txn, catalog, last->probe.name.database, &write->has_database, err);
    if (status == TARN_OK && !(write->flags & TARN_FORCE))
        status = tarn__check_warehouse(txn, catalog, err);
    if (status == TARN_OK)
        status = write->read_meanwhile
                     ? tarn__parallel_for(2, 2, meet_markers_or_read, context, err)
                     : meet_markers(write, err);
    return status == TARN_OK ? call->body(txn, call->context, err) : status;
}

static void note_copy(table_place *place, const intent *copy)
{
    if (place->probe.name.database && (same_name(copy->names[0], place->probe.name) ||
                                       same_name(copy->names[1], place->probe.name)))
        place->copy = *copy;
}

static tarn_status clear_obstacle(table_write *write, tarn_error *err)
{
    recover_outcome outcome;
    tarn_status status =
        tarn__recover(write->catalog, &write->obstacle, write->obstacle_mode, &outcome, err);

    if (outcome == OUTCOME_PENDING) {
        note_copy(&write->table, &write->obstacle);
        note_copy(&write->target, &write->obstacle);
    }
    return status;
}

/* ---- After it ---- */

static tarn_status conclude(table_write *write, tarn_status status, tarn_error *err)
{
    const intent *marker = &write->marker;
    recover_outcome outcome;
    tarn_error cause;
    tarn_status cleaned;

    if (status == TARN_OK && (marker->kind == INTENT_CREATE || marker->kind == INTENT_RENAME)) {
        /* If this fails, the next change to the table removes it. */
        (void)tarn__io_remove(write->catalog->io, marker->path, NULL);
        return TARN_OK;
    }
    /* If a drop is in doubt, the missing row may be the work of one that keeps the files. */
    cleaned = tarn__recover(write->catalog, marker,
                            status != TARN_OK && marker->kind == INTENT_DROP ? RECOVER_FOUND
                                                                             : RECOVER_OWN,
                            &outcome, &cause);
    if (status == TARN_ERR_COMMIT_UNKNOWN && outcome == OUTCOME_COMMITTED)
        status = TARN_OK;
    else if (status == TARN_ERR_COMMIT_UNKNOWN && outcome != OUTCOME_UNKNOWN)
        status = tarn__fail(
            err, TARN_ERR_UNAVAILABLE,
            "a reply was lost during the %s of table %s.%s, which did not take effect",
            tarn__intent_verb(marker->kind), marker->names[0].database, marker->names[0].name);
    if (cleaned != TARN_OK)
        tarn__advise(write->catalog, TARN_REMEDY_REPAIR, "could not %s; a repair will try again",
                     cause.message);
    return status;
}

static void empty_trash(const table_write *write)
{
    for (size_t i = 0; i < BUF_COUNT(&write->trash, const char *); i++) {
        tarn_error cause;

        if (tarn__io_remove_tree(write->catalog->io, BUF_ITEMS(&write->trash, const char *)[i],
                                 &cause) != TARN_OK)
            tarn__warn(write->catalog, "files of a dropped table are left: %s", cause.message);
    }
}

tarn_status tarn__table_write_check(const table_write *write, uint32_t allowed, tarn_error *err)
{
    tarn_status status = tarn__check_call(write->catalog, write->flags, allowed | TARN_FORCE, err);

    if (status == TARN_OK)
        status = tarn__need_shared_locks(write->catalog, err);
    if (status == TARN_OK)
        status = tarn__check_object(KIND_TABLE, write->table.probe.name, err);
    return status == TARN_OK ? tarn__need_warehouse(write->catalog, err) : status;
}

tarn_status tarn__table_write(table_write *write, sql_body body, void *context, tarn_error *err)
{
    catalog_write locks = {{write->table.probe.name, write->target.probe.name},
                           write->needs,
                           write->flags,
                           write->progress};
    table_call call = {write, body, context};
    tarn_status status = tarn__need_shared_locks(write->catalog, err);

    if (status != TARN_OK)
        return status;
    write->table.path = tarn__table_path(write->catalog, locks.names[0], &write->arena);
    if (has_target(write))
        write->target.path = tarn__table_path(write->catalog, locks.names[1], &write->arena);
    if (!write->table.path || (has_target(write) && !write->target.path))
        return tarn__out_of_memory(err);
    write->marker.path = NULL;
    for (int attempt = 1;; attempt++) {
        write->obstacle.path = NULL;
        status = tarn__catalog_write(write->catalog, &locks, prepare_and_run, &call, err);
        if (status == TARN_OK || !write->obstacle.path || attempt == MAX_ATTEMPTS)
            break;
        status = clear_obstacle(write, err);
        if (status != TARN_OK)
            return status;
    }
    empty_trash(write);
    return write->marker.path ? conclude(write, status, err) : status;
}

void tarn__table_write_free(table_write *write)
{
    tarn__buf_free(&write->trash);
    tarn__arena_free(&write->arena);
}

/* ---- For bodies ---- */

tarn_status tarn__table_write_missing(sql_txn *txn, const table_write *write, tarn_error *err)
{
    return tarn__explain_missing(txn, write->catalog, &write->table.probe, KIND_TABLE, write->flags,
                                 err);
}

tarn_status tarn__table_write_intend(sql_txn *txn, table_write *write, intent_kind kind,
                                     table_identity identity, tarn_error *err)
{
    tarn__sql_no_retry(txn);
    write->marker = (intent){.kind = kind,
                             .names = {write->table.probe.name, write->target.probe.name},
                             .identity = identity};
    return tarn__intent_write(write->catalog, &write->marker, &write->arena, err);
}

tarn_status tarn__table_write_give_up_copy(table_write *write, tarn_error *err)
{
    return stand_back(write, &write->table.copy, RECOVER_GIVE_UP, err);
}

tarn_status tarn__need_vacant_directory(const table_write *write, const table_place *place,
                                        tarn_error *err)
{
    tarn_io *io = write->catalog->io;
    object_name name = place->probe.name;
    directory_content content;
    int64_t snapshot_id = 0;
    bool exists;
    tarn_status status;

    if (place->copy.path) {
        (void)tarn__fail_about(err, TARN_ERR_EXISTS, TARN_OBJECT_TABLE, name.name,
                               "Table %s.%s is being copied to %s.%s: finish that rename first.",
                               place->copy.names[0].database, place->copy.names[0].name,
                               name.database, name.name);
        tarn__error_set_remedy(err, TARN_REMEDY_COPY);
        return TARN_ERR_EXISTS;
    }
    status = tarn__io_exists(io, place->path, &exists, err);
    if (status != TARN_OK || !exists)
        return status;
    status =
        tarn__directory_content(io, place->path, (table_identity){NO_SCHEMA_ID, 0}, &content, err);
    if (status == TARN_OK)
        status = tarn__snapshot_latest_id(io, place->path, &snapshot_id, err);
    if (status != TARN_OK || (content == HOLDS_NO_TABLE && snapshot_id == 0))
        return status;
    (void)tarn__fail_about(
        err, TARN_ERR_EXISTS, TARN_OBJECT_TABLE, name.name,
        "Table %s.%s is not in the catalog, but its files already exist in %s: bring "
        "it back with a repair, or delete them.",
        name.database, name.name, place->path);
    tarn__error_set_remedy(err, TARN_REMEDY_REPAIR);
    return TARN_ERR_EXISTS;
}
