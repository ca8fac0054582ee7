/* Creating, altering and dropping a table. */
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/table_write.h"
#include "paimon/layout.h"
#include "paimon/live.h"
#include "paimon/newest.h"

/* Each is a schema that a writer without our locks has published first. */
#define MAX_PUBLISH_ATTEMPTS 100

/* How far the time of a new table may run ahead of the clock. */
#define MAX_CREATION_LEAD_MILLIS 1000

typedef struct table_change {
    table_write write;
    const tarn_table_def *def;
    const tarn_changes *changes;
    tarn_schema *schema;      /* to publish */
    tarn_options *properties; /* its copy in SQL, or NULL if none is kept */
    bool is_made;             /* the body did its work */
} table_change;

static table_change new_change(tarn_catalog *catalog, const char *database, const char *name,
                               uint32_t flags)
{
    return (table_change){
        .write = {.catalog = catalog, .flags = flags, .table.probe.name = {database, name}}};
}

static tarn_status end_change(table_change *change, tarn_status status)
{
    if (status == TARN_OK && change->is_made)
        tarn__warn_of_long_properties(change->write.catalog, change->write.table.probe.name,
                                      change->properties);
    tarn_options_free(change->properties);
    tarn_schema_free(change->schema);
    tarn__table_write_free(&change->write);
    return status;
}

static tarn_status name_failure(const table_change *change, tarn_status status, tarn_error *err)
{
    object_name name = change->write.table.probe.name;

    return tarn__context(err, status, "table %s.%s", name.database, name.name);
}

static tarn_status derive_properties(table_change *change, tarn_error *err)
{
    tarn_options_free(change->properties);
    change->properties = NULL;
    if (!change->write.catalog->syncs_properties)
        return TARN_OK;
    return tarn__schema_properties(change->schema, &change->properties, err);
}

/* ---- Create ---- */

/* A table's id is a hash of its first schema, so two that are made at once get different times. */
static int64_t claim_creation_time(tarn_catalog *catalog)
{
    int64_t now = tarn__wall_millis(), last = atomic_load(&catalog->last_creation_millis), claimed;

    do
        claimed = last >= now && last - now < MAX_CREATION_LEAD_MILLIS ? last + 1 : now;
    while (!atomic_compare_exchange_weak(&catalog->last_creation_millis, &last, claimed));
    return claimed;
}

static tarn_status derive_first_schema(table_change *change, int64_t now, tarn_error *err)
{
    if (change->schema && change->schema->time_millis == now)
        return TARN_OK;
    tarn_schema_free(change->schema);
    return tarn__schema_create(change->def, change->write.catalog->options, now, &change->schema,
                               err);
}

static tarn_status create_table(sql_txn *txn, void *context, tarn_error *err)
{
    table_change *change = context;
    table_write *write = &change->write;
    const name_probe *probe = &write->table.probe;
    tarn_status status;

    if (!write->has_database)
        return tarn__no_database(probe->name.database, err);
    if ((write->flags & TARN_IF_NOT_EXISTS) && (probe->is_table || probe->is_view))
        return TARN_OK;
    status = tarn__need_free_name(probe, KIND_TABLE, err);
    if (status == TARN_OK)
        status = tarn__need_vacant_directory(write, &write->table, err);
    /* Its time tells the table from others of this name, so that is taken under the lock. */
    if (status == TARN_OK)
        status = derive_first_schema(change, claim_creation_time(write->catalog), err);
    if (status != TARN_OK)
        return status;
    tarn__insert_table(txn, write->catalog, probe->name);
    status = tarn__store_properties(txn, write->catalog, probe->name, change->properties, err);
    if (status == TARN_OK)
        status = tarn__table_write_intend(txn, write, INTENT_CREATE,
                                          tarn__schema_identity(change->schema), err);
    if (status == TARN_OK)
        status = tarn__schema_publish(write->catalog->io, write->table.path, change->schema, err);
    change->is_made = true;
    return name_failure(change, status, err);
}

tarn_status tarn_table_create(tarn_catalog *catalog, const char *database, const char *name,
                              const tarn_table_def *def, uint32_t flags, tarn_error *err)
{
    table_change change = new_change(catalog, database, name, flags);
    tarn_status status = tarn__table_write_check(&change.write, TARN_IF_NOT_EXISTS, err);

    if (status == TARN_OK)
        status = tarn__check_new_object(KIND_TABLE, change.write.table.probe.name, err);
    if (status != TARN_OK)
        return status;
    if (!def)
        return tarn__fail(err, TARN_ERR_INVALID, "create table: def is NULL");
    change.def = def;
    status = derive_first_schema(&change, tarn__wall_millis(), err);
    if (status == TARN_OK)
        status = derive_properties(&change, err);
    status = name_failure(&change, status, err);
    change.write.needs =
        SQL_TABLES | (tarn_options_count(change.properties) > 0 ? SQL_TABLE_PROPERTIES : 0U);
    if (status == TARN_OK)
        status = tarn__table_write(&change.write, create_table, &change, err);
    return end_change(&change, status);
}

/* ---- Alter ---- */

static tarn_status derive_schema(table_change *change, tarn_error *err)
{
    tarn_io *io = change->write.catalog->io;
    const char *path = change->write.table.path;
    tarn_schema *old = NULL;
    int64_t snapshot_id = 0;
    tarn_status status = tarn__schema_read_latest(io, path, &old, err);

    if (status == TARN_ERR_NOT_FOUND)
        status = tarn__error_as(err, TARN_ERR_CORRUPT);
    if (status == TARN_OK)
        status = tarn__snapshot_latest_id(io, path, &snapshot_id, err);
    tarn_schema_free(change->schema);
    change->schema = NULL;
    if (status == TARN_OK)
        status = tarn__schema_apply(old, change->changes, snapshot_id != 0, tarn__wall_millis(),
                                    &change->schema, err);
    tarn_schema_free(old);
    return status == TARN_OK ? derive_properties(change, err) : status;
}

/* After a write whose reply was lost, a file that is there and is ours is a success. */
static tarn_status publish_schema(const table_change *change, tarn_error *err)
{
    tarn_io *io = change->write.catalog->io;
    const char *path = change->write.table.path;
    directory_content content;
    tarn_status status = tarn__schema_publish(io, path, change->schema, err);

    if (status == TARN_ERR_COMMIT_UNKNOWN && change->write.catalog->is_object_store &&
        tarn__directory_content(io, path, tarn__schema_identity(change->schema), &content, NULL) ==
            TARN_OK &&
        content == HOLDS_THIS_TABLE)
        return TARN_OK;
    return status;
}

/* The schema file is the commit. The copy in SQL goes first, so that a refusal comes in time. */
static tarn_status alter_table(sql_txn *txn, void *context, tarn_error *err)
{
    table_change *change = context;
    const table_write *write = &change->write;

    if (!write->table.probe.is_table)
        return tarn__table_write_missing(txn, write, err);
    if (tarn_changes_count(change->changes) == 0)
        return TARN_OK;
    for (int attempt = 0; attempt < MAX_PUBLISH_ATTEMPTS; attempt++) {
        tarn_status status = derive_schema(change, err);

        if (status == TARN_OK && change->properties)
            status = tarn__store_properties(txn, write->catalog, write->table.probe.name,
                                            change->properties, err);
        if (status == TARN_OK)
            status = tarn__sql_flush(txn, err);
        if (status != TARN_OK)
            return name_failure(change, status, err);
        tarn__sql_no_retry(txn);
        status = publish_schema(change, err);
        change->is_made = status == TARN_OK;
        if (status != TARN_ERR_EXISTS)
            return name_failure(change, status, err);
    }
    return name_failure(change,
                        tarn__fail(err, TARN_ERR_CONFLICT, "others keep changing its schema"), err);
}

tarn_status tarn_table_alter(tarn_catalog *catalog, const char *database, const char *name,
                             const tarn_changes *changes, uint32_t flags, tarn_error *err)
{
    table_change change = new_change(catalog, database, name, flags);
    tarn_status status = tarn__table_write_check(&change.write, TARN_IF_EXISTS, err);

    if (status != TARN_OK)
        return status;
    if (!changes)
        return tarn__fail(err, TARN_ERR_INVALID, "alter table: changes is NULL");
    change.changes = changes;
    change.write.needs = catalog->syncs_properties ? SQL_TABLE_PROPERTIES : 0;
    status = tarn__table_write(&change.write, alter_table, &change, err);
    if (status != TARN_OK && change.is_made) {
        if (change.properties)
            tarn__advise(
                catalog, TARN_REMEDY_REPAIR,
                "table %s.%s was altered, but the copy of its options in SQL may be out of "
                "date: a repair renews it",
                database, name);
        status = TARN_OK;
    }
    return end_change(&change, status);
}

/* ---- Drop ---- */

static bool is_outside(tarn_str path, const char *directory)
{
    size_t size = strlen(directory);

    return path.size <= size || memcmp(path.data, directory, size) != 0 || path.data[size] != '/';
}

/* Describe the live files that lie elsewhere. A damaged table must still drop, so this may not. */
static void find_external_files(tarn_io *io, const char *path, tarn__buf *note)
{
    tarn__arena arena = {0};
    paimon_snapshot snapshot;
    manifest_list manifests;
    live_files *files = NULL;
    const manifest_entry *entry = NULL;
    const char *example = NULL;
    uint64_t count = 0;
    tarn_status status = tarn__newest_snapshot(io, path, &arena, &snapshot, NULL);

    if (status != TARN_OK || snapshot.id == 0)
        goto done;
    status = tarn__snapshot_manifests(io, path, &snapshot, &arena, &manifests, NULL);
    if (status == TARN_OK)
        status = tarn__live_files_open(io, path, manifests, &files, NULL);
    while (status == TARN_OK && tarn__live_files_next(files, &entry, NULL) == TARN_OK && entry) {
        tarn_str external = entry->external_path;

        if (external.data && is_outside(external, path) && count++ == 0)
            example = tarn__arena_strndup(&arena, external.data, external.size);
    }
    if (example)
        tarn__buf_printf(note, "; %" PRIu64 " data file%s, such as %s", count,
                         count == 1 ? "" : "s", example);
    tarn__live_files_free(files);
done:
    tarn__arena_free(&arena);
}

static void find_external_paths(tarn_io *io, const char *path, tarn__buf *note)
{
    static const char *const keys[] = {"data-file.external-paths", "global-index.external-path"};
    tarn_schema *schema = NULL;
    table_layout *layout = NULL;

    if (tarn__schema_read_latest(io, path, &schema, NULL) != TARN_OK)
        return;
    if (tarn__layout_new(path, schema, &layout, NULL) == TARN_OK && tarn__layout_is_outside(layout))
        tarn__buf_printf(note, "; any under %s", tarn__layout_root(layout));
    tarn__layout_free(layout);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (tarn_schema_option(schema, keys[i]))
            tarn__buf_printf(note, "; any under %s", tarn_schema_option(schema, keys[i]));
    tarn_schema_free(schema);
    find_external_files(io, path, note);
}

static tarn_status drop_table(sql_txn *txn, void *context, tarn_error *err)
{
    table_change *change = context;
    table_write *write = &change->write;
    table_identity identity;
    tarn_status status;

    if (!write->table.probe.is_table)
        return tarn__table_write_missing(txn, write, err);
    if (write->table.copy.path)
        return tarn__table_write_give_up_copy(write, err);
    status = tarn__delete_table_rows(txn, write->catalog, write->table.probe.name, err);
    change->is_made = true;
    if (status != TARN_OK || (write->flags & TARN_KEEP_FILES))
        return status;
    status = tarn__directory_identity(write->catalog->io, write->table.path, &identity, err);
    if (status == TARN_OK)
        status = tarn__table_write_intend(txn, write, INTENT_DROP, identity, err);
    return name_failure(change, status, err);
}

tarn_status tarn_table_drop(tarn_catalog *catalog, const char *database, const char *name,
                            uint32_t flags, tarn_error *err)
{
    table_change change = new_change(catalog, database, name, flags);
    tarn__buf note = {0};
    tarn_status status =
        tarn__table_write_check(&change.write, TARN_IF_EXISTS | TARN_KEEP_FILES, err);

    if (status != TARN_OK)
        return status;
    if ((catalog->on_warning || catalog->on_advice) && !(flags & TARN_KEEP_FILES)) {
        const char *path =
            tarn__table_path(catalog, change.write.table.probe.name, &change.write.arena);

        if (path)
            find_external_paths(catalog->io, path, &note);
    }
    status = tarn__table_write(&change.write, drop_table, &change, err);
    if (status == TARN_OK && change.is_made && note.size > 0 && tarn__buf_text(&note))
        tarn__warn(catalog, "the files of table %s.%s on external paths are left: %s", database,
                   name, tarn__buf_text(&note) + strlen("; "));
    tarn__buf_free(&note);
    return end_change(&change, status);
}
