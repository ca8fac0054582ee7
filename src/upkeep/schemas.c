/* A branch's schemas: reading one, adding one, and removing the newest. */
#include <inttypes.h>

#include <tarn/remote.h>

#include "base/clock.h"
#include "base/remedy.h"
#include "catalog/properties.h"
#include "index/store.h"
#include "index/table_state.h"
#include "index/upkeep.h"
#include "io/io.h"
#include "paimon/manifest.h"
#include "paimon/roots.h"
#include "upkeep/session.h"

tarn_status tarn_table_read_schema(const tarn_table *table, int64_t id, tarn_schema **out,
                                   tarn_error *err)
{
    tarn_status status;

    if (out)
        *out = NULL;
    if (!table || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "read schema: table or out is NULL");
    status = id < 0 ? TARN_ERR_NOT_FOUND
                    : tarn__schema_read(table->io, branch_path_of(table), id, out, err);
    if (status == TARN_ERR_NOT_FOUND)
        status = tarn__fail(err, status, "schema %" PRId64 " does not exist", id);
    return tarn__context(err, status, "table %s.%s", table->database, table->name);
}

/* ---- Altering a branch ---- */

typedef struct branch_alter {
    const tarn_table *branch;
    const tarn_changes *changes;
} branch_alter;

static tarn_status alter_branch(void *context, tarn_error *err)
{
    const branch_alter *alter = context;
    const tarn_table *branch = alter->branch;
    tarn_schema *old = NULL, *next = NULL;
    int64_t snapshot_id = 0;
    tarn_status status = tarn__schema_read_latest(branch->io, branch->branch_path, &old, err);

    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail_about(err, status, TARN_OBJECT_BRANCH, branch->branch,
                                "branch '%s' does not exist", branch->branch);
    if (status != TARN_OK)
        return status;
    status = tarn__snapshot_latest_id(branch->io, branch->branch_path, &snapshot_id, err);
    if (status != TARN_OK)
        goto done;
    status =
        tarn__schema_apply(old, alter->changes, snapshot_id != 0, tarn__wall_millis(), &next, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__schema_publish(branch->io, branch->branch_path, next, err);
    if (status == TARN_ERR_EXISTS)
        status = tarn__fail(err, TARN_ERR_CONFLICT, "another writer changed its schema first");
done:
    tarn_schema_free(next);
    tarn_schema_free(old);
    return status;
}

tarn_status tarn_branch_alter(const tarn_table *table, const tarn_changes *changes, tarn_error *err)
{
    tarn_status status;

    if (!table || !changes)
        return tarn__fail(err, TARN_ERR_INVALID, "alter branch: table or changes is NULL");
    if (!table->branch)
        return tarn_table_alter(table->catalog, table->database, table->name, changes, 0, err);
    if (tarn_changes_count(changes) == 0)
        return TARN_OK;
    status = tarn__table_locked(table, alter_branch, &(branch_alter){table, changes}, err);
    return tarn__context(err, status, "table %s.%s", table->database, table->name);
}

/* ---- Rolling back ---- */

typedef struct schema_rollback {
    upkeep_session session;
    int64_t target;
    table_roots roots;
} schema_rollback;

/* A writer with an old handle names its own schema, which may be older than others' files. */
static tarn_status find_newest_needed(const upkeep_session *session, const table_root *root,
                                      int64_t *needed, tarn_error *err)
{
    tarn__arena arena = {0};
    manifest_list manifests = {0};
    tarn_status status = TARN_OK;

    *needed = root->snapshot.schema_id;
    if (root->problem)
        return tarn__fail_as(err, root->problem);
    if (root->folder != FOLDER_CHANGELOG)
        status = tarn__snapshot_manifests(session->io, session->table->path, &root->snapshot,
                                          &arena, &manifests, err);
    for (size_t i = 0; status == TARN_OK && i < manifests.count; i++)
        *needed = MAX_OF(*needed, manifests.items[i].schema_id);
    tarn__arena_free(&arena);
    return status;
}

static tarn_status check_unneeded(schema_rollback *undo, tarn_error *err)
{
    const upkeep_session *session = &undo->session;
    tarn_status status = tarn__roots_read(session->io, session->table->path, &undo->roots, err);

    if (status != TARN_OK)
        return status;
    if (!undo->roots.is_steady)
        return tarn__fail(err, TARN_ERR_CONFLICT, "others keep changing it: try again");
    for (size_t i = 0; i < roots_count(&undo->roots); i++) {
        const table_root *root = roots_get(&undo->roots, i);
        int64_t needed = 0;

        if (strcmp(root->branch_path, session->branch_path) != 0)
            continue;
        status = find_newest_needed(session, root, &needed, err);
        if (status == TARN_OK && needed > undo->target)
            status = tarn__fail_about(err, TARN_ERR_CONFLICT, TARN_OBJECT_SNAPSHOT, NULL,
                                      "it needs schema %" PRId64, needed);
        if (status != TARN_OK)
            return tarn__root_blame(root, status, err);
    }
    return TARN_OK;
}

/* The newest first, so that a failure leaves a schema that the table has had. */
static tarn_status remove_newer(void *context, tarn_error *err)
{
    schema_rollback *undo = context;
    upkeep_session *session = &undo->session;
    tarn_schema *newest = NULL;
    int64_t id;
    tarn_status status = check_unneeded(undo, err);

    if (status == TARN_OK)
        status = tarn__schema_read_latest(session->io, session->branch_path, &newest, err);
    if (status != TARN_OK)
        return status;
    id = newest->id;
    tarn_schema_free(newest);
    for (; id > undo->target; id--) {
        const char *path =
            tarn__folder_id_path(session->branch_path, FOLDER_SCHEMA, id, &session->arena);

        status = path ? tarn__io_remove(session->io, path, err) : tarn__out_of_memory(err);
        if (status != TARN_OK)
            return status;
    }
    return tarn__session_sync(session, FOLDER_SCHEMA, err);
}

static tarn_status drop_index(const tarn_table *table, tarn_error *err)
{
    index_head head;
    tarn_status status = tarn__head_fetch(table, &head, err);

    if (status != TARN_OK || !head.id)
        return status;
    status = tarn__index_delete(table, err);
    if (status == TARN_OK)
        tarn__advise(table->catalog, TARN_REMEDY_DEEP_INDEX,
                     "the index of %s.%s is deleted, since its schema is rolled back",
                     table->database, table->name);
    return status;
}

static tarn_status roll_back(schema_rollback *undo, tarn_error *err)
{
    upkeep_session *session = &undo->session;
    bool is_main = session->branch == session->table;
    tarn_schema *target = NULL;
    tarn_status status =
        tarn__schema_read(session->io, session->branch_path, undo->target, &target, err);

    tarn_schema_free(target);
    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail(err, status, "schema %" PRId64 " does not exist", undo->target);
    if (status != TARN_OK || undo->target == session->branch->schema->id)
        return status;
    /* This is checked again under the locks, but a refusal should not cost the index. */
    status = check_unneeded(undo, err);
    if (status == TARN_OK && is_main)
        status = drop_index(session->table, err);
    if (status == TARN_OK)
        status = tarn__table_locked(session->branch, remove_newer, undo, err);
    if (status == TARN_OK && is_main)
        tarn__properties_follow_schema(session->table);
    return status;
}

tarn_status tarn_table_rollback_schema(const tarn_table *table, int64_t id, tarn_error *err)
{
    schema_rollback undo = {.target = id};
    tarn_status status;

    if (id < 0)
        return tarn__fail(err, TARN_ERR_INVALID, "a schema's id is not negative");
    status = tarn__session_open(&undo.session, table, USE_VERSIONS, (tarn_cleanup_options){0}, NULL,
                                err);
    if (status == TARN_OK)
        status = roll_back(&undo, err);
    tarn__roots_free(&undo.roots);
    return tarn__session_close(&undo.session, NULL, status, err);
}
