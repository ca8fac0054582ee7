/*
 * Creating, renaming and dropping branches.
 *
 * On a file system a branch comes and goes at once, by a rename from or to a folder that no engine
 * takes for a branch. An object store has no rename. There a branch gets its snapshots first and
 * loses its schemas first, so that a half-made one fails to open rather than look empty.
 */
#include <stdlib.h>

#include "base/remedy.h"
#include "base/sized.h"
#include "base/text.h"
#include "catalog/directory.h"
#include "catalog/listing.h"
#include "paimon/tag.h"
#include "upkeep/cleanup.h"
#include "upkeep/nested.h"

typedef struct branch_change {
    upkeep_session session;
    const char *name;
    const char *path;
    const char *new_name; /* of a rename */
    const char *tag;      /* of a create */
    uint32_t flags;
    tarn__buf text;
} branch_change;

static tarn_status end_change(branch_change *change, tarn_cleanup_result *result,
                              tarn_status status, tarn_error *err)
{
    tarn__buf_free(&change->text);
    return tarn__session_close(&change->session, result, status, err);
}

static bool is_object_store(const upkeep_session *session)
{
    return tarn__io_is_object_store(session->io, session->table->path);
}

static tarn_status look_for(upkeep_session *session, const char *name, const char **path,
                            bool *exists, tarn_error *err)
{
    *exists = false;
    *path = tarn__folder_name_path(session->table->path, FOLDER_BRANCH, name, &session->arena);
    return *path ? tarn__io_exists(session->io, *path, exists, err) : tarn__out_of_memory(err);
}

static tarn_status refuse_taken(const char *name, tarn_error *err)
{
    return tarn__fail_about(err, TARN_ERR_EXISTS, TARN_OBJECT_BRANCH, name,
                            "branch '%s' already exists", name);
}

static tarn_status refuse_missing(const char *name, tarn_error *err)
{
    return tarn__fail_about(err, TARN_ERR_NOT_FOUND, TARN_OBJECT_BRANCH, name,
                            "branch '%s' does not exist", name);
}

/* Whether the branch may lose its name. */
static tarn_status check_removable(const upkeep_session *session, const char *name, tarn_error *err)
{
    static const char *const keys[] = {"scan.fallback-branch", "scan.primary-branch",
                                       "scan.fallback-snapshot-branch",
                                       "scan.fallback-delta-branch"};

    if (!name || strcmp(name, MAIN_BRANCH) == 0)
        return tarn__fail(err, TARN_ERR_INVALID, "name a branch other than the main one");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = tarn_schema_option(session->table->schema, keys[i]);

        if (value && str_equal(tarn__trim(str_of(value)), str_of(name)))
            return tarn__fail_about(err, TARN_ERR_CONFLICT, TARN_OBJECT_BRANCH, name,
                                    "engines read branch '%s' by option %s: unset that first", name,
                                    keys[i]);
    }
    return tarn__folder_check_name(FOLDER_BRANCH, name, err);
}

static tarn_status clear_staging(upkeep_session *session, const char **path, tarn_error *err)
{
    *path = tarn__branch_staging_path(session->table->path, &session->arena);
    return *path ? tarn__io_remove_tree(session->io, *path, err) : tarn__out_of_memory(err);
}

static tarn_status remove_branch(void *context, tarn_error *err)
{
    branch_change *change = context;
    upkeep_session *session = &change->session;
    const char *first = NULL;
    tarn_status status;

    if (is_object_store(session)) {
        first = tarn__folder_path(change->path, FOLDER_SCHEMA, &session->arena);
        status = first ? tarn__io_remove_tree(session->io, first, err) : tarn__out_of_memory(err);
        return status == TARN_OK ? tarn__io_remove_tree(session->io, change->path, err) : status;
    }
    status = clear_staging(session, &first, err);
    if (status == TARN_OK)
        status = tarn__directory_move(session->io, change->path, first, err);
    return status == TARN_OK ? tarn__io_remove_tree(session->io, first, err) : status;
}

/* ---- Creating ---- */

/* `*schema_id` becomes that of the tag's snapshot. */
static tarn_status copy_tag(branch_change *change, const char *to, int64_t *schema_id,
                            tarn_error *err)
{
    upkeep_session *session = &change->session;
    tarn__arena *arena = &session->arena;
    paimon_snapshot snapshot;
    tarn_status status = tarn__snapshot_read_json(session->io, session->branch_path, 0, change->tag,
                                                  arena, &snapshot, &change->text, err);

    if (status != TARN_OK)
        return status;
    *schema_id = snapshot.schema_id;
    status = tarn__session_put(session, to, FOLDER_TAG,
                               tarn__folder_name_path(to, FOLDER_TAG, change->tag, arena),
                               &change->text, TARN_PUT_REPLACE, err);
    if (status == TARN_OK)
        status = tarn__tag_set_lifetime(&change->text, (tag_lifetime){0}, err);
    if (status != TARN_OK)
        return status;
    return tarn__session_put(session, to, FOLDER_SNAPSHOT,
                             tarn__folder_id_path(to, FOLDER_SNAPSHOT, snapshot.id, arena),
                             &change->text, TARN_PUT_REPLACE, err);
}

/* The newest first, since that one says what the branch's columns are. */
static tarn_status copy_schemas(branch_change *change, const char *to, int64_t last_id,
                                tarn_error *err)
{
    upkeep_session *session = &change->session;
    int64_t *ids = NULL;
    size_t count = 0;
    tarn_status status = tarn__schema_list(session->io, session->branch_path, &ids, &count, err);

    for (size_t i = count; status == TARN_OK && i-- > 0;) {
        const char *from;

        if (ids[i] > last_id)
            continue;
        from = tarn__folder_id_path(session->branch_path, FOLDER_SCHEMA, ids[i], &session->arena);
        status =
            from ? tarn__io_read_all(session->io, from, MAX_SCHEMA_FILE_SIZE, &change->text, err)
                 : tarn__out_of_memory(err);
        if (status == TARN_OK)
            status =
                tarn__session_put(session, to, FOLDER_SCHEMA,
                                  tarn__folder_id_path(to, FOLDER_SCHEMA, ids[i], &session->arena),
                                  &change->text, TARN_PUT_REPLACE, err);
    }
    free(ids);
    return status;
}

static tarn_status make_branch(void *context, tarn_error *err)
{
    branch_change *change = context;
    upkeep_session *session = &change->session;
    int64_t schema_id = INT64_MAX;
    const char *place;
    bool exists;
    tarn_status status = look_for(session, change->name, &change->path, &exists, err);

    if (status != TARN_OK)
        return status;
    if (exists)
        return change->flags & TARN_IF_NOT_EXISTS ? TARN_OK : refuse_taken(change->name, err);
    place = change->path;
    if (!is_object_store(session))
        status = clear_staging(session, &place, err);
    if (status != TARN_OK)
        return status;
    if (change->tag)
        status = copy_tag(change, place, &schema_id, err);
    if (status == TARN_OK)
        status = copy_schemas(change, place, schema_id, err);
    if (status == TARN_OK && place != change->path)
        status = tarn__directory_move(session->io, place, change->path, err);
    if (status != TARN_OK)
        (void)tarn__io_remove_tree(session->io, place, NULL);
    return status;
}

tarn_status tarn_branch_create(const tarn_table *table, const char *name, const char *tag,
                               uint32_t flags, tarn_error *err)
{
    branch_change change = {.name = name, .tag = tag, .flags = flags};
    tarn_status status = tarn__session_check_new_name(FOLDER_BRANCH, name, err);

    if (status != TARN_OK)
        return status;
    status = tarn__session_open(&change.session, table, USE_VERSIONS, (tarn_cleanup_options){0},
                                NULL, err);
    if (status == TARN_OK)
        status = tarn__check_call(table->catalog, flags, TARN_IF_NOT_EXISTS, err);
    if (status == TARN_OK)
        status = tarn__table_locked(change.session.table, make_branch, &change, err);
    return end_change(&change, NULL, status, err);
}

/* ---- Renaming ---- */

/* Backwards by name, which puts tags and snapshots before schemas. */
static tarn_status copy_branch(branch_change *change, const char *to, tarn_error *err)
{
    upkeep_session *session = &change->session;
    tarn__buf files = {0};
    tarn_status status =
        tarn__directory_files(session->io, change->path, &session->arena, &files, err);
    const char **names = BUF_ITEMS(&files, const char *);
    size_t count = BUF_COUNT(&files, const char *);

    if (count > 1)
        qsort((void *)names, count, sizeof *names, tarn__compare_names);
    for (size_t i = count; status == TARN_OK && i-- > 0;) {
        const char *source = tarn__arena_printf(&session->arena, "%s/%s", change->path, names[i]);
        const char *target = tarn__arena_printf(&session->arena, "%s/%s", to, names[i]);

        status = source && target ? tarn__io_copy(session->io, source, target, err)
                                  : tarn__out_of_memory(err);
    }
    tarn__buf_free(&files);
    if (status != TARN_OK)
        (void)tarn__io_remove_tree(session->io, to, NULL);
    return status;
}

static tarn_status move_branch(void *context, tarn_error *err)
{
    branch_change *change = context;
    upkeep_session *session = &change->session;
    const char *to;
    bool exists;
    tarn_status status = look_for(session, change->name, &change->path, &exists, err);

    if (status != TARN_OK || !exists)
        return status == TARN_OK ? refuse_missing(change->name, err) : status;
    status = look_for(session, change->new_name, &to, &exists, err);
    if (status != TARN_OK || exists)
        return status == TARN_OK ? refuse_taken(change->new_name, err) : status;
    if (!is_object_store(session))
        return tarn__directory_move(session->io, change->path, to, err);
    status = copy_branch(change, to, err);
    return status == TARN_OK ? remove_branch(change, err) : status;
}

tarn_status tarn_branch_rename(const tarn_table *table, const char *name, const char *new_name,
                               tarn_error *err)
{
    branch_change change = {.name = name, .new_name = new_name};
    tarn_status status = tarn__session_check_new_name(FOLDER_BRANCH, new_name, err);

    if (status != TARN_OK)
        return status;
    status = tarn__session_open(&change.session, table, USE_VERSIONS, (tarn_cleanup_options){0},
                                NULL, err);
    if (status == TARN_OK)
        status = check_removable(&change.session, name, err);
    if (status == TARN_OK)
        status = tarn__table_locked(change.session.table, move_branch, &change, err);
    return end_change(&change, NULL, status, err);
}

/* ---- Dropping ---- */

static tarn_status drop(branch_change *change, file_cleanup *cleanup, tarn_error *err)
{
    upkeep_session *session = &change->session;
    bool exists = false;
    tarn_status status =
        tarn__check_call(session->table->catalog, change->flags, TARN_IF_EXISTS, err);

    if (status == TARN_OK)
        status = check_removable(session, change->name, err);
    if (status == TARN_OK)
        status = look_for(session, change->name, &change->path, &exists, err);
    if (status != TARN_OK)
        return status;
    if (!exists)
        return change->flags & TARN_IF_EXISTS ? TARN_OK : refuse_missing(change->name, err);
    status = tarn__nested_check_branch(session->io, change->path, err);
    if (status == TARN_OK)
        status = tarn__cleanup_start(cleanup, err);
    for (size_t i = 0; status == TARN_OK && i < roots_count(&cleanup->roots); i++) {
        const table_root *root = roots_get(&cleanup->roots, i);

        if (strcmp(root->branch_path, change->path) == 0)
            status = tarn__cleanup_condemn(cleanup, root, err);
    }
    return status == TARN_OK ? tarn__cleanup_drop(cleanup, remove_branch, change, err) : status;
}

tarn_status tarn_branch_drop(const tarn_table *table, const char *name,
                             const tarn_cleanup_options *options, uint32_t flags,
                             tarn_cleanup_result *result, tarn_error *err)
{
    branch_change change = {.name = name, .flags = flags};
    file_cleanup cleanup = {.session = &change.session};
    tarn_cleanup_options wanted;
    tarn_status status = tarn__copy_sized(&wanted, sizeof wanted, options, err);

    if (status != TARN_OK)
        return status;
    status = tarn__session_open(&change.session, table, USE_VERSIONS, wanted, result, err);
    if (status == TARN_OK)
        status = drop(&change, &cleanup, err);
    tarn__cleanup_free(&cleanup);
    return end_change(&change, result, status, err);
}
