#include "commit/head.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An append reads no entry, so it would not notice that another writer's are of a newer version. */
static tarn_status check_newest_manifest(const table_head *head, tarn_error *err)
{
    const char *writer = head->snapshot.writer_version;
    const manifest_entry *entry = NULL;
    manifest_reader *reader = NULL;
    tarn_status status;

    if (head->manifests.count == 0 ||
        (writer && strcmp(writer, TARN_WRITER_PREFIX TARN_VERSION) == 0))
        return TARN_OK;
    status = tarn__manifest_reader_new(head->table->io, head->table->path, &reader, err);
    if (status != TARN_OK)
        return status;
    status = tarn__manifest_open(reader, &head->manifests.items[head->manifests.count - 1], err);
    if (status == TARN_OK)
        status = tarn__manifest_next(reader, &entry, err);
    tarn__manifest_reader_free(reader);
    return status;
}

static tarn_status turn_to(table_head *head, const paimon_snapshot *latest, tarn_error *err)
{
    const tarn_table *table = head->table;
    tarn_status status;

    if (tarn__snapshot_is_same(&head->snapshot, latest))
        return TARN_OK;
    head->snapshot = *latest;
    status = tarn__snapshot_check_known(latest, err);
    if (status != TARN_OK)
        return status;
    status = tarn__snapshot_manifests(table->io, table->path, latest, &head->arena,
                                      &head->manifests, err);
    return status == TARN_OK ? check_newest_manifest(head, err) : status;
}

static tarn_status forget_snapshot(table_head *head, tarn_status failure)
{
    head->snapshot = (paimon_snapshot){0};
    head->manifests = (manifest_list){0};
    return failure;
}

static tarn_status read_schema(table_head *head, tarn_error *err)
{
    const tarn_table *table = head->table;
    int64_t *ids = NULL;
    size_t count = 0;
    tarn_status status = tarn__schema_list(table->io, table->path, &ids, &count, err);
    int64_t newest = count ? ids[count - 1] : -1;

    free(ids);
    if (status != TARN_OK)
        return status;
    if (newest < table->schema->id)
        return tarn__fail(err, TARN_ERR_CONFLICT, "schema %" PRId64 " has been removed",
                          table->schema->id);
    head->schema = table->schema;
    if (newest == table->schema->id)
        return TARN_OK;
    if (!head->own_schema || head->own_schema->id != newest) {
        tarn_schema_free(head->own_schema);
        head->own_schema = NULL;
        status = tarn__schema_read(table->io, table->path, newest, &head->own_schema, err);
        if (status != TARN_OK)
            return status;
    }
    head->schema = head->own_schema;
    return tarn__schema_check_version(head->schema, err);
}

tarn_status tarn__table_head_read(table_head *head, tarn_error *err)
{
    const tarn_table *table = head->table;
    paimon_snapshot latest;
    tarn_status status =
        tarn__snapshot_read_latest(table->io, table->path, &head->arena, &latest, err);

    if (status == TARN_OK)
        status = turn_to(head, &latest, err);
    return status == TARN_OK ? read_schema(head, err) : forget_snapshot(head, status);
}

tarn_status tarn__table_head_move(table_head *head, const paimon_snapshot *latest, tarn_error *err)
{
    tarn_status status = turn_to(head, latest, err);

    head->schema = head->table->schema;
    return status == TARN_OK ? TARN_OK : forget_snapshot(head, status);
}

void tarn__table_head_free(table_head *head)
{
    tarn_schema_free(head->own_schema);
    tarn__arena_free(&head->arena);
}
