#include "catalog/recover.h"

#include <stdlib.h>

#include "catalog/rows.h"
#include "catalog/txn.h"
#include "paimon/snapshot.h"

/* One of a marker's names, as it is under the locks. */
typedef struct side {
    name_probe probe;
    const char *path;
    directory_content content;
} side;

typedef struct recovery {
    tarn_catalog *catalog;
    const intent *marker;
    recover_mode mode;
    recover_outcome *outcome;
    side from;
    side to;
    bool has_marker;
    bool has_database;
    bool is_done;         /* the files agree with the rows */
    const char *trash;    /* to delete once the locks are gone */
    const char *to_empty; /* a directory whose bulk must go before the rest can */
    bool has_emptied;
    tarn__arena arena;
} recovery;

/* ---- Deleting a directory, without holding its name's locks for long ---- */

static tarn_status condemn(recovery *work, const side *doomed, tarn_error *err)
{
    tarn_io *io = work->catalog->io;
    const char *trash = tarn__intent_trash(work->marker, &work->arena);
    tarn_file_info info = {TARN_FILE_DIRECTORY};
    tarn_status status = TARN_OK;

    if (doomed->content != HOLDS_THIS_TABLE &&
        !(doomed->content == HOLDS_NO_TABLE && work->has_marker))
        return TARN_OK;
    if (!trash)
        return tarn__out_of_memory(err);
    /* An object store has no links, so where there is a schema there is a directory. */
    if (!work->catalog->is_object_store || doomed->content != HOLDS_THIS_TABLE)
        status = tarn__io_stat(io, doomed->path, false, &info, err);
    if (status != TARN_OK)
        return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
    if (info.kind != TARN_FILE_DIRECTORY)
        return tarn__io_remove(io, doomed->path, err);

    /* The move also fails where a database lies on another file system than the trash. */
    if (!work->catalog->is_object_store) {
        work->trash = trash;
        if (tarn__directory_move(io, doomed->path, trash, NULL) == TARN_OK)
            return TARN_OK;
    }
    if (work->has_emptied)
        return tarn__directory_remove(io, doomed->path, work->marker->identity, err);
    work->to_empty = doomed->path;
    return TARN_OK;
}

/*
 * With no lock held, delete the files whose names no later table can have. The name is not reused
 * while the marker stands, so a listing made before the marker was last seen has no new files.
 */
static tarn_status empty_directory(recovery *work, tarn_error *err)
{
    tarn_io *io = work->catalog->io;
    tarn__buf files = {0};
    bool has_marker = false;
    tarn_status status = tarn__directory_files(io, work->to_empty, &work->arena, &files, err);
    const char **paths = BUF_ITEMS(&files, const char *);
    size_t count = 0;

    if (status == TARN_OK)
        status = tarn__io_exists(io, work->marker->path, &has_marker, err);
    for (size_t i = 0; status == TARN_OK && has_marker && i < BUF_COUNT(&files, const char *);
         i++) {
        if (tarn__is_fixed_name(paths[i]))
            continue;
        paths[count] = tarn__arena_printf(&work->arena, "%s/%s", work->to_empty, paths[i]);
        if (!paths[count++])
            status = tarn__out_of_memory(err);
    }
    if (status == TARN_OK)
        status = tarn__io_remove_many(io, paths, count, err);
    tarn__buf_free(&files);
    work->has_emptied = true;
    return status;
}

/* ---- Each kind of change ---- */

static void note_outcome(const recovery *work, bool is_committed)
{
    if (work->has_marker && *work->outcome == OUTCOME_UNKNOWN)
        *work->outcome = is_committed ? OUTCOME_COMMITTED : OUTCOME_NOT_COMMITTED;
}

/*
 * Rows are also missing after a cascade, which leaves files on purpose, and in a new catalog over
 * an old warehouse. Then the database is missing too, and nothing may be deleted.
 */
static bool is_row_really_gone(const recovery *work)
{
    return !work->from.probe.is_table && (work->has_database || work->mode == RECOVER_OWN);
}

static tarn_status undo_create(recovery *work, tarn_error *err)
{
    tarn_io *io = work->catalog->io;
    const char *path = work->from.path;
    const char *schemas = tarn__folder_path(path, FOLDER_SCHEMA, &work->arena);
    int64_t *ids = NULL;
    size_t schema_count = 0;
    int64_t snapshot_id = 0;
    tarn_status status =
        schemas ? tarn__schema_list(io, path, &ids, &schema_count, err) : tarn__out_of_memory(err);

    free(ids);
    if (status == TARN_OK)
        status = tarn__snapshot_latest_id(io, path, &snapshot_id, err);
    if (status != TARN_OK || schema_count > 1 || snapshot_id != 0)
        return status; /* it has been used, so it was committed once */
    status = tarn__io_remove_tree(io, schemas, err);
    if (status == TARN_OK)
        status = tarn__directory_remove_if_empty(io, path, err);
    return status == TARN_ERR_NOT_EMPTY ? TARN_OK : status;
}

static tarn_status recover_create(recovery *work, tarn_error *err)
{
    note_outcome(work, work->from.probe.is_table && work->from.content == HOLDS_THIS_TABLE);
    if (!is_row_really_gone(work) || work->from.content == HOLDS_ANOTHER_TABLE)
        return TARN_OK;
    return undo_create(work, err);
}

static tarn_status recover_drop(recovery *work, tarn_error *err)
{
    note_outcome(work, !work->from.probe.is_table || work->from.content == HOLDS_ANOTHER_TABLE);
    return is_row_really_gone(work) ? condemn(work, &work->from, err) : TARN_OK;
}

static tarn_status recover_rename(recovery *work, tarn_error *err)
{
    const side *from = &work->from;
    const side *to = &work->to;
    tarn_status status;

    note_outcome(work, to->probe.is_table && to->content == HOLDS_THIS_TABLE);
    if (!from->probe.is_table || to->probe.is_table || from->content != HOLDS_NO_TABLE ||
        to->content != HOLDS_THIS_TABLE)
        return TARN_OK;
    status = tarn__directory_move(work->catalog->io, to->path, from->path, err);
    if (status == TARN_ERR_EXISTS)
        tarn__error_append(err, "; a writer has put files there since: move them away");
    return status;
}

static tarn_status recover_copy(recovery *work, tarn_error *err)
{
    const side *from = &work->from;
    const side *to = &work->to;
    bool is_committed = to->probe.is_table && to->content == HOLDS_THIS_TABLE;
    bool is_resumable = from->probe.is_table && from->content == HOLDS_THIS_TABLE &&
                        !to->probe.is_table && to->content != HOLDS_ANOTHER_TABLE;

    if (is_resumable && work->mode != RECOVER_GIVE_UP) {
        *work->outcome = work->has_marker ? OUTCOME_PENDING : OUTCOME_UNKNOWN;
        return TARN_OK;
    }
    note_outcome(work, is_committed);
    if (is_resumable)
        return condemn(work, to, err);
    return is_committed && !from->probe.is_table ? condemn(work, from, err) : TARN_OK;
}

/* ---- The transaction ---- */

static tarn_status look_at(recovery *work, side *place, tarn_error *err)
{
    place->path = tarn__table_path(work->catalog, place->probe.name, &work->arena);
    if (!place->path)
        return tarn__out_of_memory(err);
    return tarn__directory_content(work->catalog->io, place->path, work->marker->identity,
                                   &place->content, err);
}

static tarn_status look(sql_txn *txn, recovery *work, tarn_error *err)
{
    const tarn_catalog *catalog = work->catalog;
    bool has_two_names = work->to.probe.name.database != NULL;
    tarn_status status;

    tarn__need_write_access(txn);
    tarn__probe_name(txn, catalog, &work->from.probe);
    if (has_two_names)
        tarn__probe_name(txn, catalog, &work->to.probe);
    status = tarn__database_exists(txn, catalog, work->from.probe.name.database,
                                   &work->has_database, err);
    if (status == TARN_OK)
        status = tarn__io_exists(catalog->io, work->marker->path, &work->has_marker, err);
    if (status == TARN_OK)
        status = look_at(work, &work->from, err);
    if (status == TARN_OK && has_two_names)
        status = look_at(work, &work->to, err);
    return status;
}

static tarn_status recover_locked(sql_txn *txn, void *context, tarn_error *err)
{
    static tarn_status (*const by_kind[])(recovery *, tarn_error *) = {
        [INTENT_CREATE] = recover_create,
        [INTENT_RENAME] = recover_rename,
        [INTENT_COPY] = recover_copy,
        [INTENT_DROP] = recover_drop,
    };
    recovery *work = context;
    tarn_status status = look(txn, work, err);

    work->to_empty = NULL;
    if (status == TARN_OK && (work->has_marker || work->mode == RECOVER_OWN))
        status = by_kind[work->marker->kind](work, err);
    if (status != TARN_OK || work->to_empty)
        return status;
    if (*work->outcome != OUTCOME_PENDING)
        status = tarn__io_remove(work->catalog->io, work->marker->path, err);
    /* Were it back after a power cut, it would undo a later drop's wish to keep the files. */
    if (status == TARN_OK && work->marker->kind == INTENT_DROP && work->from.probe.is_table &&
        work->has_marker)
        status = tarn__intents_sync(work->catalog, &work->arena, err);
    work->is_done = status == TARN_OK;
    return status;
}

tarn_status tarn__recover(tarn_catalog *catalog, const intent *marker, recover_mode mode,
                          recover_outcome *outcome, tarn_error *err)
{
    catalog_write write = {.names = {marker->names[0], marker->names[1]}, .needs = SQL_TABLES};
    recovery work = {.catalog = catalog,
                     .marker = marker,
                     .mode = mode,
                     .outcome = outcome,
                     .from.probe.name = marker->names[0],
                     .to.probe.name = marker->names[1]};
    tarn_status status;

    *outcome = OUTCOME_UNKNOWN;
    status = tarn__catalog_write(catalog, &write, recover_locked, &work, err);
    if (status == TARN_OK && work.to_empty) {
        status = empty_directory(&work, err);
        if (status == TARN_OK)
            status = tarn__catalog_write(catalog, &write, recover_locked, &work, err);
    }
    /* The transaction stores nothing, so how it ended says nothing of any change. */
    if (work.is_done)
        status = work.trash ? tarn__io_remove_tree(catalog->io, work.trash, err) : TARN_OK;
    else if (status == TARN_ERR_COMMIT_UNKNOWN)
        status = tarn__error_as(err, TARN_ERR_UNAVAILABLE);
    tarn__arena_free(&work.arena);
    return tarn__context(err, status, "clean up after the %s of table %s.%s",
                         tarn__intent_verb(marker->kind), marker->names[0].database,
                         marker->names[0].name);
}

tarn_status tarn__recover_database(tarn_catalog *catalog, const char *database, tarn_error *err)
{
    tarn__arena arena = {0};
    tarn__buf found = {0};
    tarn_status status = tarn__intents_find(catalog, NULL, 0, &arena, &found, err);

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&found, intent); i++) {
        const intent *marker = &BUF_ITEMS(&found, intent)[i];
        const char *from = marker->names[0].database;
        const char *to = marker->names[1].database;
        recover_outcome outcome;

        if ((from && strcmp(from, database) == 0) || (to && strcmp(to, database) == 0))
            status = tarn__recover(catalog, marker, RECOVER_FOUND, &outcome, err);
        else if (marker->kind == INTENT_TRASH) /* whoever's it is, and if it can be */
            (void)tarn__io_remove_tree(catalog->io, marker->path, NULL);
    }
    tarn__buf_free(&found);
    tarn__arena_free(&arena);
    return status;
}
