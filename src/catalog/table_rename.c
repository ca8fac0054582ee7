/*
 * Renaming a table. Where directories can move, that is one transaction. On an object store:
 *
 * 1. Under the locks, write the marker and copy one schema file, which keeps Java off the new name.
 * 2. With no lock, copy the files that are not there yet.
 * 3. Under the locks, check that the table has not changed, and rename its rows.
 * 4. Delete the original, as after a drop.
 */
#include <stdlib.h>

#include "base/map.h"
#include "base/progress.h"
#include "base/remedy.h"
#include "catalog/table_write.h"
#include "paimon/snapshot.h"

/* Enough to tell that a table was written to. */
typedef struct table_version {
    size_t schema_count;
    int64_t snapshot_id;
} table_version;

typedef struct table_rename {
    table_write write;
    intent copy; /* its `path` is NULL until step 1 is done */
    table_version version;
    tarn__buf stale; /* const char *: what an earlier attempt copied and the original has lost */
} table_rename;

/* Whether the rename goes on. If it does not, `*status` is its result. */
static bool may_rename(sql_txn *txn, const table_write *write, tarn_status *status, tarn_error *err)
{
    if (!write->table.probe.is_table) {
        *status = tarn__table_write_missing(txn, write, err);
        return false;
    }
    *status = write->has_database ? tarn__need_free_name(&write->target.probe, KIND_TABLE, err)
                                  : tarn__no_database(write->target.probe.name.database, err);
    return *status == TARN_OK;
}

static tarn_status clear_target(const table_write *write, tarn_error *err)
{
    const table_place *target = &write->target;
    tarn_status status = tarn__need_vacant_directory(write, target, err);

    if (status == TARN_OK)
        status = tarn__directory_remove_if_empty(write->catalog->io, target->path, err);
    if (status != TARN_ERR_NOT_EMPTY)
        return status;
    return tarn__fail_about(
        err, TARN_ERR_EXISTS, TARN_OBJECT_TABLE, target->probe.name.name,
        "Table %s.%s is not in the catalog, but files already exist in %s: move them "
        "away first.",
        target->probe.name.database, target->probe.name.name, target->path);
}

static tarn_status intend(sql_txn *txn, table_write *write, intent_kind kind, tarn_error *err)
{
    table_identity identity;
    tarn_status status =
        tarn__directory_identity(write->catalog->io, write->table.path, &identity, err);

    if (status == TARN_OK && identity.schema_id == NO_SCHEMA_ID)
        return tarn__fail(err, TARN_ERR_CORRUPT, "table %s.%s has no schema file under %s",
                          write->table.probe.name.database, write->table.probe.name.name,
                          write->table.path);
    if (status == TARN_OK)
        status = clear_target(write, err);
    return status == TARN_OK ? tarn__table_write_intend(txn, write, kind, identity, err) : status;
}

static tarn_status rename_rows(sql_txn *txn, const table_write *write, tarn_error *err)
{
    return tarn__rename_table_rows(txn, write->catalog, write->table.probe.name,
                                   write->target.probe.name, err);
}

static tarn_status move_table(sql_txn *txn, void *context, tarn_error *err)
{
    table_write *write = context;
    tarn_status status;

    if (!may_rename(txn, write, &status, err))
        return status;
    status = rename_rows(txn, write, err);
    if (status == TARN_OK)
        status = intend(txn, write, INTENT_RENAME, err);
    if (status == TARN_OK)
        status =
            tarn__directory_move(write->catalog->io, write->table.path, write->target.path, err);
    return status;
}

/* ---- Copying ---- */

static tarn_status read_version(const table_write *write, table_version *out, tarn_error *err)
{
    tarn_io *io = write->catalog->io;
    int64_t *ids = NULL;
    tarn_status status = tarn__schema_list(io, write->table.path, &ids, &out->schema_count, err);

    free(ids);
    if (status != TARN_OK)
        return status;
    return tarn__snapshot_latest_id(io, write->table.path, &out->snapshot_id, err);
}

/* A file with a fixed name may have changed since an earlier attempt, so it is always copied. */
static tarn_status copy_small_file(tarn_io *io, const char *from, const char *to, tarn_error *err)
{
    tarn__buf bytes = {0};
    tarn_status status = tarn__io_read_all(io, from, MAX_SCHEMA_FILE_SIZE, &bytes, err);

    if (status == TARN_OK)
        status = tarn__io_put(io, to, bytes.data, bytes.size, TARN_PUT_REPLACE, err);
    tarn__buf_free(&bytes);
    return status;
}

static tarn_status copy_if_missing(tarn_io *io, const char *from, const char *to, tarn_error *err)
{
    tarn_file_info original;
    tarn_file_info copy;
    tarn_status status = tarn__io_stat(io, to, false, &copy, err);

    if (status == TARN_ERR_NOT_FOUND)
        return tarn__io_copy(io, from, to, err);
    if (status == TARN_OK)
        status = tarn__io_stat(io, from, true, &original, err);
    if (status != TARN_OK || copy.size == original.size)
        return status;
    status = tarn__io_remove(io, to, err);
    return status == TARN_OK ? tarn__io_copy(io, from, to, err) : status;
}

static tarn_status copy_file(table_write *write, const char *relative, tarn_error *err)
{
    const char *from = tarn__arena_printf(&write->arena, "%s/%s", write->table.path, relative);
    const char *to = tarn__arena_printf(&write->arena, "%s/%s", write->target.path, relative);

    if (!from || !to)
        return tarn__out_of_memory(err);
    if (tarn__is_fixed_name(relative))
        return copy_small_file(write->catalog->io, from, to, err);
    return copy_if_missing(write->catalog->io, from, to, err);
}

static tarn_status begin_copy(sql_txn *txn, void *context, tarn_error *err)
{
    table_rename *rename = context;
    table_write *write = &rename->write;
    intent copy = write->table.copy;
    const char *schema;
    tarn_status status;

    if (!may_rename(txn, write, &status, err))
        return status;
    if (copy.path && !same_name(copy.names[1], write->target.probe.name))
        return tarn__table_write_give_up_copy(write, err);
    if (!copy.path) {
        status = intend(txn, write, INTENT_COPY, err);
        copy = write->marker;
    }
    if (status != TARN_OK)
        return status;
    schema = tarn__folder_id_path("", FOLDER_SCHEMA, copy.identity.schema_id, &write->arena);
    status = schema ? copy_file(write, schema + 1, err) : tarn__out_of_memory(err);
    if (status == TARN_OK)
        status = read_version(write, &rename->version, err);
    if (status == TARN_OK)
        rename->copy = copy;
    return status;
}

/* A snapshot that a rollback has removed since an earlier attempt must not come back. */
static tarn_status find_stale_files(table_rename *rename, const tarn__map *originals,
                                    tarn_error *err)
{
    table_write *write = &rename->write;
    tarn__buf copies = {0};
    tarn_status status =
        tarn__directory_files(write->catalog->io, write->target.path, &write->arena, &copies, err);

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&copies, const char *); i++) {
        const char *file = BUF_ITEMS(&copies, const char *)[i];

        if (tarn__map_find(originals, file, strlen(file)) >= 0)
            continue;
        file = tarn__arena_printf(&write->arena, "%s/%s", write->target.path, file);
        if (!file || !tarn__buf_append(&rename->stale, (const void *)&file, sizeof file))
            status = tarn__out_of_memory(err);
    }
    tarn__buf_free(&copies);
    return status;
}

static tarn_status copy_files(table_rename *rename, tarn_error *err)
{
    table_write *write = &rename->write;
    tarn__buf files = {0};
    tarn__map originals = {0};
    progress_meter meter;
    tarn_status status =
        tarn__directory_files(write->catalog->io, write->table.path, &write->arena, &files, err);

    tarn__progress_start(&meter, write->progress, "copying", "files",
                         BUF_COUNT(&files, const char *));
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&files, const char *); i++) {
        const char *file = BUF_ITEMS(&files, const char *)[i];

        status = tarn__map_add(&originals, file, strlen(file), NULL) >= 0
                     ? copy_file(write, file, err)
                     : tarn__out_of_memory(err);
        if (status == TARN_OK)
            status = tarn__progress_add(&meter, 1, err);
    }
    if (status == TARN_OK)
        status = find_stale_files(rename, &originals, err);
    tarn__map_free(&originals);
    tarn__buf_free(&files);
    return status;
}

static tarn_status end_copy(sql_txn *txn, void *context, tarn_error *err)
{
    table_rename *rename = context;
    table_write *write = &rename->write;
    table_version now = {0};
    tarn_status status;

    if (!may_rename(txn, write, &status, err))
        return status;
    status = read_version(write, &now, err);
    if (status != TARN_OK)
        return status;
    if (!write->table.copy.path || strcmp(write->table.copy.path, rename->copy.path) != 0 ||
        now.schema_count != rename->version.schema_count ||
        now.snapshot_id != rename->version.snapshot_id)
        return tarn__fail(err, TARN_ERR_CONFLICT,
                          "table %s.%s changed while it was being copied: stop its writers",
                          write->table.probe.name.database, write->table.probe.name.name);
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&rename->stale, const char *); i++)
        status =
            tarn__io_remove(write->catalog->io, BUF_ITEMS(&rename->stale, const char *)[i], err);
    if (status != TARN_OK)
        return status;
    write->marker = rename->copy;
    return rename_rows(txn, write, err);
}

static tarn_status copy_table(table_rename *rename, tarn_error *err)
{
    table_write *write = &rename->write;
    tarn_status status = tarn__table_write(write, begin_copy, rename, err);

    if (status == TARN_OK && !rename->copy.path)
        return TARN_OK;
    if (status == TARN_OK)
        status = copy_files(rename, err);
    if (status == TARN_ERR_COMMIT_UNKNOWN) /* of a file, and not of the rename */
        status = tarn__error_as(err, TARN_ERR_UNAVAILABLE);
    if (status == TARN_OK)
        status = tarn__table_write(write, end_copy, rename, err);
    if (status != TARN_OK && rename->copy.path)
        tarn__error_append(err, "; the same rename resumes the copy");
    return status;
}

tarn_status tarn_table_rename(tarn_catalog *catalog, const char *database, const char *name,
                              const char *new_database, const char *new_name, uint32_t flags,
                              const tarn_progress *progress, tarn_error *err)
{
    table_rename rename = {
        .write = {.catalog = catalog,
                  .flags = flags,
                  .progress = progress ? *progress : (tarn_progress){0},
                  .table.probe.name = {database, name},
                  .target.probe = {.name = {new_database, new_name}, .source = {database, name}}}};
    tarn_status status = tarn__table_write_check(&rename.write, TARN_IF_EXISTS | TARN_COPY, err);

    if (status == TARN_OK)
        status = tarn__check_new_object(KIND_TABLE, rename.write.target.probe.name, err);
    if (status != TARN_OK)
        return status;
    if (!catalog->is_object_store)
        status = tarn__table_write(&rename.write, move_table, &rename.write, err);
    else if (flags & TARN_COPY)
        status = copy_table(&rename, err);
    else
        status = tarn__fail_with_remedy(
            err, TARN_ERR_UNSUPPORTED, TARN_REMEDY_COPY,
            "table %s.%s is on an object store, which cannot rename a directory: stop "
            "its writers and rename it by copying",
            database, name);
    tarn__buf_free(&rename.stale);
    tarn__table_write_free(&rename.write);
    return status;
}
