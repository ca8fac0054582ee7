/* Publishing a snapshot that another writer prepared, and checked for conflicts against its base.
 */
#include <inttypes.h>

#include <tarn/remote.h>

#include "base/map.h"
#include "base/remedy.h"
#include "base/text.h"
#include "catalog/table.h"
#include "index/sync.h"
#include "io/io.h"
#include "paimon/lineage.h"
#include "paimon/manifest.h"

typedef struct prepared_commit {
    const tarn_table *table;
    tarn_str json;
    const char *base_uuid;
    paimon_snapshot snapshot;
    tarn_schema *newest;
    tarn__arena arena;
} prepared_commit;

/* ---- What it names ---- */

static tarn_status check_names(const paimon_snapshot *snapshot, tarn_error *err)
{
    if (snapshot->statistics && !is_file_name(str_of(snapshot->statistics)))
        return tarn__fail(err, TARN_ERR_INVALID, "its \"statistics\" is not the name of a file");
    return TARN_OK;
}

static tarn_status check_file(prepared_commit *commit, const char *name, tarn_error *err)
{
    const char *path;
    bool exists = false;
    tarn_status status;

    if (!name)
        return TARN_OK;
    path = tarn__folder_name_path(commit->table->path, FOLDER_MANIFEST, name, &commit->arena);
    status =
        path ? tarn__io_exists(commit->table->io, path, &exists, err) : tarn__out_of_memory(err);
    if (status != TARN_OK || exists)
        return status;
    return tarn__fail(err, TARN_ERR_INVALID, "the snapshot names %s, which does not exist", path);
}

/* The schema must exist. Files that were written with it must be readable with the newest. */
static tarn_status check_schema(const prepared_commit *commit, int64_t id, bool has_new_files,
                                tarn_error *err)
{
    const tarn_table *table = commit->table;
    tarn_schema *schema = NULL;
    tarn_status status;

    if (id == commit->newest->id)
        return TARN_OK;
    status = tarn__schema_read(table->io, branch_path_of(table), id, &schema, err);
    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "the snapshot needs schema %" PRId64 ", which does not exist", id);
    if (status == TARN_OK && has_new_files && id < commit->newest->id &&
        !tarn__schema_may_follow(schema, commit->newest))
        status = tarn__fail(err, TARN_ERR_INVALID,
                            "the snapshot adds files of schema %" PRId64
                            ", and the table has been replaced since",
                            id);
    tarn_schema_free(schema);
    return status;
}

/* A list that tarn cannot read, by its format or its version, is taken on trust, and is empty. */
static tarn_status read_list(prepared_commit *commit, const char *name, int64_t size,
                             manifest_list *list, tarn_error *err)
{
    tarn_status status;

    *list = (manifest_list){0};
    if (!tarn__schema_option_is(commit->newest, "manifest.format", "avro", "avro"))
        return check_file(commit, name, err);
    status = tarn__manifest_list_read(commit->table->io, commit->table->path, name, size,
                                      &commit->arena, list, err);
    if (status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT)
        return tarn__error_as(err, TARN_ERR_INVALID);
    if (status != TARN_ERR_UNSUPPORTED)
        return status;
    *list = (manifest_list){0};
    return TARN_OK;
}

static tarn_status check_delta(prepared_commit *commit, manifest_list *delta, tarn_error *err)
{
    const paimon_snapshot *snapshot = &commit->snapshot;
    tarn_status status =
        read_list(commit, snapshot->delta_list, snapshot->delta_list_size, delta, err);

    for (size_t i = 0; status == TARN_OK && i < delta->count; i++) {
        status = check_file(commit, delta->items[i].name, err);
        if (status == TARN_OK && delta->items[i].added > 0)
            status = check_schema(commit, delta->items[i].schema_id, true, err);
    }
    return status;
}

static tarn_status refuse_stale(const prepared_commit *commit, tarn_error *err)
{
    return tarn__fail_about(err, TARN_ERR_CONFLICT, TARN_OBJECT_SNAPSHOT, NULL,
                            "snapshot %" PRId64 " was not made from the table's newest",
                            commit->snapshot.id);
}

/* The search starts at `from`, since a writer keeps the order of the manifests. */
static bool lists(const manifest_list *list, const char *name, size_t from)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[(from + i) % list->count].name, name) == 0)
            return true;
    return false;
}

/* The hashes of the files that the manifests add, less those that they delete. Shared ones are
 * skipped. */
static tarn_status sum_files(const tarn_table *table, const manifest_list *list,
                             const manifest_list *other, uint64_t *sum, tarn_error *err)
{
    manifest_reader *reader = NULL;
    tarn_status status = tarn__manifest_reader_new(table->io, table->path, &reader, err);

    for (size_t i = 0; status == TARN_OK && i < list->count; i++) {
        const manifest_entry *entry = NULL;

        if (lists(other, list->items[i].name, i))
            continue;
        status = tarn__manifest_open(reader, &list->items[i], err);
        while (status == TARN_OK &&
               (status = tarn__manifest_next(reader, &entry, err)) == TARN_OK && entry) {
            uint64_t hash = tarn__hash(entry->file_name.data, entry->file_name.size);

            *sum = entry->kind == ENTRY_ADD ? *sum + hash : *sum - hash;
        }
    }
    tarn__manifest_reader_free(reader);
    return status;
}

/*
 * Ids come round again after a rollback, and the rows of a commit that was made since would be
 * lost. So a base must hold the newest snapshot's files, however its manifests have been merged.
 */
static tarn_status check_same_files(prepared_commit *commit, const manifest_list *base,
                                    const paimon_snapshot *latest, tarn_error *err)
{
    const tarn_table *table = commit->table;
    uint64_t base_sum = 0, live_sum = 0;
    manifest_list live;
    tarn_status status =
        tarn__snapshot_manifests(table->io, table->path, latest, &commit->arena, &live, err);

    if (status == TARN_OK)
        status = sum_files(table, &live, base, &live_sum, err);
    if (status != TARN_OK)
        return status;
    status = sum_files(table, base, &live, &base_sum, err);
    if (status == TARN_ERR_NOT_FOUND || (status == TARN_OK && base_sum != live_sum))
        return refuse_stale(commit, err);
    return status;
}

/* A snapshot that names a missing file would make the table unreadable for everyone. */
static tarn_status check_contents(prepared_commit *commit, const paimon_snapshot *latest,
                                  tarn_error *err)
{
    const paimon_snapshot *snapshot = &commit->snapshot;
    const char *files[] = {snapshot->changelog_list, snapshot->index_manifest};
    manifest_list base = {0}, delta = {0};
    tarn_status status = check_schema(commit, snapshot->schema_id, false, err);

    for (size_t i = 0; status == TARN_OK && i < COUNT_OF(files); i++)
        status = check_file(commit, files[i], err);
    if (status == TARN_OK)
        status = read_list(commit, snapshot->base_list, snapshot->base_list_size, &base, err);
    if (status == TARN_OK)
        status = check_delta(commit, &delta, err);
    if (status != TARN_OK || commit->base_uuid || base.count == 0)
        return status;
    /* This is how Java replaces a table's manifests, as when it leaves out those that are lost. */
    if (delta.count == 0 && strcmp(snapshot->commit_kind, "OVERWRITE") == 0)
        return TARN_OK;
    status = check_same_files(commit, &base, latest, err);
    return status == TARN_ERR_UNSUPPORTED ? TARN_OK : status;
}

/* ---- Publishing ---- */

/* Its id is taken: by itself, if the writer missed the first answer. */
static tarn_status find_published(prepared_commit *commit, tarn_error *err)
{
    const paimon_snapshot *ours = &commit->snapshot;
    paimon_snapshot stored;
    tarn_status status = tarn__snapshot_read(commit->table->io, branch_path_of(commit->table),
                                             ours->id, &commit->arena, &stored, err);

    /* A writer that is told that it lost deletes its manifests, which later snapshots may share. */
    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail(err, TARN_ERR_COMMIT_UNKNOWN,
                          "snapshot %" PRId64 " has expired, so it is not known whose it was",
                          ours->id);
    if (status != TARN_OK)
        return status;
    if (!tarn__snapshot_is_same(&stored, ours) ||
        (stored.uuid && ours->uuid && strcmp(stored.uuid, ours->uuid) != 0))
        return refuse_stale(commit, err);
    return TARN_OK;
}

static tarn_status read_newest_schema(prepared_commit *commit, tarn_error *err)
{
    const tarn_table *table = commit->table;
    tarn_status status =
        tarn__schema_read_latest(table->io, branch_path_of(table), &commit->newest, err);

    if (status == TARN_ERR_NOT_FOUND && table->branch)
        return tarn__fail_about(err, status, TARN_OBJECT_BRANCH, table->branch,
                                "branch '%s' does not exist", table->branch);
    return status;
}

static tarn_status publish_if_next(void *context, tarn_error *err)
{
    prepared_commit *commit = context;
    const tarn_table *table = commit->table;
    paimon_snapshot latest;
    tarn_status status = read_newest_schema(commit, err);

    if (status != TARN_OK)
        return status;
    status =
        tarn__snapshot_read_latest(table->io, branch_path_of(table), &commit->arena, &latest, err);
    if (status != TARN_OK)
        return status;
    if (commit->snapshot.id <= latest.id)
        return find_published(commit, err);
    if (commit->snapshot.id != latest.id + 1 ||
        (commit->base_uuid && (!latest.uuid || strcmp(latest.uuid, commit->base_uuid) != 0)))
        return refuse_stale(commit, err);
    status = check_contents(commit, &latest, err);
    if (status != TARN_OK)
        return status;
    status = tarn__snapshot_publish_json(table->io, branch_path_of(table), &commit->snapshot,
                                         commit->json, err);
    return status == TARN_ERR_EXISTS ? refuse_stale(commit, err) : status;
}

/* A table that nobody has indexed is left without an index. */
static void update_index(const tarn_table *table, int64_t snapshot_id)
{
    index_sync sync = {0};
    tarn_error cause;
    tarn_status status = tarn__head_fetch(table, &sync.head, &cause);

    if (status == TARN_OK && sync.head.id)
        status = tarn__index_sync(table, &sync, &cause);
    tarn__state_close(&sync.state);
    if (status != TARN_OK)
        tarn__advise(table->catalog, TARN_REMEDY_DEEP_INDEX,
                     "snapshot %" PRId64 " of %s.%s is committed, but is not in the index: %s",
                     snapshot_id, table->database, table->name, cause.message);
}

static tarn_status publish(prepared_commit *commit, tarn_error *err)
{
    const tarn_table *table = commit->table;
    tarn_status status = tarn__snapshot_parse(commit->json.data, commit->json.size, &commit->arena,
                                              &commit->snapshot, err);

    if (status == TARN_ERR_CORRUPT)
        status = tarn__error_as(err, TARN_ERR_INVALID);
    if (status == TARN_OK)
        status = check_names(&commit->snapshot, err);
    if (status != TARN_OK)
        return tarn__context(err, status, "the snapshot");
    if (!table->catalog)
        return publish_if_next(commit, err);
    status = tarn__table_locked(table, publish_if_next, commit, err);
    if (status == TARN_OK && !table->branch)
        update_index(table, commit->snapshot.id);
    return status;
}

tarn_status tarn_snapshot_publish(const tarn_table *table, const char *json, const char *base_uuid,
                                  tarn_error *err)
{
    prepared_commit commit = {.table = table, .base_uuid = base_uuid};
    tarn_status status;

    if (!table || !json)
        return tarn__fail(err, TARN_ERR_INVALID, "publish snapshot: table or json is NULL");
    commit.json = str_of(json);
    if (commit.json.size > MAX_SNAPSHOT_FILE_SIZE)
        return tarn__fail(err, TARN_ERR_LIMIT, "the snapshot is over %zu MiB",
                          MAX_SNAPSHOT_FILE_SIZE >> 20);
    status = publish(&commit, err);
    tarn_schema_free(commit.newest);
    tarn__arena_free(&commit.arena);
    return status;
}
