#include "catalog/table.h"

#include <stdlib.h>

#include "catalog/table_write.h"

/*
 * Opening takes no lock, so a rename or a drop can take the directory away between the look at the
 * row and the look at the files. Only a directory that stays missing is damage.
 */
#define MAX_OPEN_ATTEMPTS 16

static tarn_status read_schema(tarn_table *table, object_name name, tarn_error *err)
{
    json_cache *cache = table->catalog->schemas;
    const char *moved = NULL;
    tarn_error cause;
    tarn_status status =
        tarn__schema_read_cached(table->io, table->path, cache, &table->schema, err);

    if (status != TARN_ERR_NOT_FOUND)
        return status;
    status = tarn__follow_rename(table->catalog, name, &table->arena, &moved, &cause);
    if (status != TARN_OK && err)
        *err = cause;
    if (status != TARN_OK || !moved)
        return status == TARN_OK ? TARN_ERR_NOT_FOUND : status;
    table->path = moved;
    return tarn__schema_read_cached(table->io, table->path, cache, &table->schema, err);
}

/* It has no schema yet. NULL when out of memory. */
static tarn_table *new_handle(tarn_catalog *catalog, object_name name)
{
    tarn_table *table = calloc(1, sizeof *table);

    if (!table)
        return NULL;
    table->catalog = catalog;
    table->io = catalog->io;
    table->database = tarn__arena_strdup(&table->arena, name.database);
    table->name = tarn__arena_strdup(&table->arena, name.name);
    table->path = tarn__table_path(catalog, name, &table->arena);
    if (table->database && table->name && table->path)
        return table;
    tarn_table_free(table);
    return NULL;
}

tarn_status tarn__table_load(tarn_catalog *catalog, object_name name, tarn_table **out,
                             tarn_error *err)
{
    tarn_table *table = new_handle(catalog, name);
    tarn_status status = table ? read_schema(table, name, err) : tarn__out_of_memory(err);

    *out = status == TARN_OK ? table : NULL;
    if (status != TARN_OK)
        tarn_table_free(table);
    return tarn__context(err, status, "table %s.%s", name.database, name.name);
}

typedef struct row_search {
    const tarn_catalog *catalog;
    name_probe probe;
} row_search;

static tarn_status find_row(sql_txn *txn, void *context, tarn_error *err)
{

    row_search *search = context;
    int64_t found = 0;
    tarn_status status = tarn__find_table(txn, search->catalog, search->probe.name, &found, err);

    if (status == TARN_OK)
        status = tarn__sql_flush(txn, err);
    if (status != TARN_OK || found)
        return status;
    tarn__probe_name(txn, search->catalog, &search->probe);
    status = tarn__sql_flush(txn, err);
    if (status != TARN_OK)
        return status;
    return tarn__explain_missing(txn, search->catalog, &search->probe, KIND_TABLE, 0, err);
}

tarn_status tarn_table_open(tarn_catalog *catalog, const char *database, const char *name,
                            tarn_table **out, tarn_error *err)
{
    row_search search = {.catalog = catalog, .probe.name = {database, name}};
    tarn_status status;

    if (out)
        *out = NULL;
    if (!catalog || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "open table: catalog or out is NULL");
    status = tarn__check_object(KIND_TABLE, search.probe.name, err);
    if (status == TARN_OK)
        status = tarn__need_warehouse(catalog, err);
    if (status != TARN_OK)
        return status;
    for (int attempt = 0; attempt < MAX_OPEN_ATTEMPTS; attempt++) {
        status = tarn__sql_read(catalog->sql, 0, find_row, &search, err);
        if (status != TARN_OK)
            return status;
        status = tarn__table_load(catalog, search.probe.name, out, err);
        if (status != TARN_ERR_NOT_FOUND)
            return status;
    }
    tarn__error_append(err, "; if the warehouse is the right one, its files are gone");
    return tarn__error_as(err, TARN_ERR_CORRUPT);
}

void tarn_table_free(tarn_table *table)
{
    if (!table)
        return;
    tarn_table_free(table->main);
    tarn_io_free(table->own_io);
    tarn_schema_free(table->schema);
    tarn__arena_free(&table->arena);
    free(table);
}

const char *tarn_table_database(const tarn_table *table)
{
    return table ? table->database : NULL;
}

const char *tarn_table_name(const tarn_table *table)
{
    return table ? table->name : NULL;
}

const char *tarn_table_path(const tarn_table *table)
{
    return table ? table->path : NULL;
}

const tarn_schema *tarn_table_schema(const tarn_table *table)
{
    return table ? table->schema : NULL;
}

/* ---- Work under the locks of an open table ---- */

typedef struct locked_work {
    table_write write;
    const tarn_table *table;
    const char *branch; /* to lock as well, or NULL */
    bool may_have_moved;
    table_locked_fn fn;
    void *context;
    tarn__arena *arena; /* if it is not NULL, `newest` is looked for */
    newest_query newest;
    bool has_run;
    tarn_status status;
    tarn_error cause;
} locked_work;

static tarn_status find_newest(void *context, tarn_error *err)
{
    locked_work *work = context;

    return tarn__newest_find(work->table->io, work->write.table.path, &work->newest, work->arena,
                             err);
}

static tarn_status run_if_same_table(sql_txn *txn, void *context, tarn_error *err)
{
    locked_work *work = context;
    const tarn_table *table = work->table;
    const char *path = work->write.table.path;
    directory_content content = HOLDS_THIS_TABLE;
    tarn_status status = TARN_OK;

    if (!work->write.table.probe.is_table)
        return tarn__table_write_missing(txn, &work->write, err);
    if (!work->newest.is_found)
        status = tarn__directory_content(table->io, path, tarn__schema_identity(table->schema),
                                         &content, err);
    if (status != TARN_OK)
        return status;
    if (content != HOLDS_THIS_TABLE || (!work->may_have_moved && strcmp(path, table->path) != 0))
        return tarn__fail(err, TARN_ERR_CONFLICT,
                          "table %s.%s has been replaced or moved since it was opened",
                          table->database, table->name);
    tarn__sql_no_retry(txn);
    work->has_run = true;
    work->status = work->fn(work->context, &work->cause);
    return TARN_OK;
}

/* Java locks the name by which it opened a branch, which is the table's or `table$branch_name`. */
static tarn_status add_branch_lock(locked_work *work, tarn_error *err)
{
    const tarn_table *table = work->table;
    const char *name =
        tarn__arena_printf(&work->write.arena, "%s$branch_%s", table->name, work->branch);
    const char *id = name ? tarn__arena_printf(&work->write.arena, "%s.%s.%s", table->catalog->key,
                                               table->database, name)
                          : NULL;

    if (!id)
        return tarn__out_of_memory(err);
    /* Java cannot take a lock whose id does not fit its column. */
    if (tarn__fits_column(id, (size_t)tarn__sql_settings(table->catalog->sql)->lock_key_max_length))
        work->write.target.probe.name = (object_name){table->database, name};
    return TARN_OK;
}

static tarn_status run_locked(locked_work *work, tarn_progress progress, tarn_error *err)
{
    const tarn_table *table = work->table;
    tarn_status status;

    /* Finding the table's own schema file shows that the warehouse is the right one. */
    work->write = (table_write){.catalog = table->catalog,
                                .flags = TARN_FORCE,
                                .progress = progress,
                                .table.probe.name = {table->database, table->name}};
    if (work->arena && tarn__io_has_keys(table->io, table->path)) {
        work->newest.schema_id = table->schema->id;
        work->newest.schema_text = (tarn_str){table->schema->json, table->schema->json_size};
        work->write.read_meanwhile = find_newest;
    }
    status = work->branch ? add_branch_lock(work, err) : TARN_OK;
    if (status == TARN_OK)
        status = tarn__table_write(&work->write, run_if_same_table, work, err);
    tarn__table_write_free(&work->write);
    if (!work->has_run)
        return status;
    if (work->status != TARN_OK && err)
        *err = work->cause;
    return work->status;
}

tarn_status tarn__table_locked(const tarn_table *table, table_locked_fn fn, void *context,
                               tarn_error *err)
{
    locked_work work = {.table = table->main ? table->main : table,
                        .branch = table->branch,
                        .fn = fn,
                        .context = context};

    return run_locked(&work, table->progress, err);
}

typedef struct locked_commit {
    locked_work work;
    table_commit_fn fn;
    void *context;
} locked_commit;

static tarn_status run_commit(void *context, tarn_error *err)
{
    const locked_commit *commit = context;

    return commit->fn(commit->context, &commit->work.newest, err);
}

tarn_status tarn__table_locked_after(const tarn_table *table, int64_t snapshot, tarn__arena *arena,
                                     table_commit_fn fn, void *context, tarn_error *err)
{
    locked_commit commit = {
        {.table = table->main ? table->main : table,
         .branch = table->branch,
         .fn = run_commit,
         .context = &commit,
         .arena = table->branch ? NULL : arena,
         .newest = {.snapshot_hint = snapshot, .will_publish = true, .seen = table->first_seen}},
        fn,
        context};

    return run_locked(&commit.work, table->progress, err);
}

typedef struct reopening {
    locked_work work;
    tarn_table **out;
} reopening;

/* For a table that has just been found in its place, with the same schema. */
static tarn_status copy_handle(const tarn_table *table, const paimon_snapshot *newest,
                               tarn_table **out, tarn_error *err)
{
    object_name name = {table->database, table->name};
    tarn_table *copy = new_handle(table->catalog, name);
    paimon_snapshot *seen = copy ? tarn__arena_memdup(&copy->arena, newest, sizeof *newest) : NULL;

    if (!seen || !tarn__snapshot_keep(seen, &copy->arena)) {
        tarn_table_free(copy);
        return tarn__out_of_memory(err);
    }
    copy->schema = tarn__schema_share(table->schema);
    copy->first_seen = seen;
    *out = copy;
    return TARN_OK;
}

static tarn_status reopen(void *context, tarn_error *err)
{
    const reopening *again = context;
    const tarn_table *table = again->work.table;

    if (again->work.newest.is_found)
        return copy_handle(table, &again->work.newest.snapshot, again->out, err);
    return tarn__table_load(table->catalog, (object_name){table->database, table->name}, again->out,
                            err);
}

tarn_status tarn__table_open_for_write(const tarn_table *table, tarn_progress progress,
                                       tarn_table **out, tarn_error *err)
{
    tarn__arena arena = {0};
    reopening again = {
        {.table = table, .may_have_moved = true, .fn = reopen, .context = &again, .arena = &arena},
        out};
    tarn_status status;

    *out = NULL;
    if (table->branch)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "table %s.%s: tarn writes rows only to the main branch, not to '%s'",
                          table->database, table->name, table->branch);
    status = run_locked(&again.work, progress, err);
    tarn__arena_free(&arena);
    if (*out)
        (*out)->progress = progress;
    return status;
}

tarn_status tarn__table_use_writer_view(tarn_table *table, bool may_use_threads, tarn_error *err)
{
    size_t depth = tarn__io_depth(table->io, table->path);

    if (depth == 1)
        return TARN_OK;

    const char *manifests = tarn__folder_path(table->path, FOLDER_MANIFEST, &table->arena);

    if (!manifests)
        return tarn__out_of_memory(err);

    tarn_status status = tarn__io_view_for_writer(table->io, manifests, may_use_threads ? depth : 1,
                                                  &table->own_io, err);

    if (status == TARN_OK)
        table->io = table->own_io;
    return status;
}
