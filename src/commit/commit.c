/*
 * Publishing, in order:
 *
 * 1. With no lock: read the newest snapshot and look for conflicts. Write the manifests of the
 *    change, its delta list and its index manifest, and merge small manifests.
 * 2. Under the table's locks: read the newest snapshot again, and repeat what it has outdated.
 *    Write a base list of its manifests, sync, and publish the next, which never replaces a file.
 *
 * Writers that take the locks so never lose to each other. One that does not can take the id
 * first, and step 2 is then tried again.
 *
 * On S3 a plain append takes the snapshot that it read for the newest in step 1, and writes the
 * base list there too. If no other commit has come between, step 2 then only looks and publishes.
 */
#include "commit/commit.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/options.h"
#include "base/random.h"
#include "commit/history.h"
#include "commit/indexing.h"
#include "commit/merge.h"
#include "commit/purge.h"
#include "commit/removal.h"
#include "paimon/live.h"

#define DEFAULT_MERGE_COUNT 10

static const char *const kind_names[] = {
    [COMMIT_APPEND] = "APPEND", [COMMIT_OVERWRITE] = "OVERWRITE", [COMMIT_COMPACT] = "COMPACT"};

struct table_commit {
    const tarn_table *table;
    commit_kind kind;
    bool is_once;
    bool purges;
    commit_check_fn check;
    void *user;
    paimon_snapshot read;
    tarn__arena arena;

    tarn_options *options;
    int64_t merge_count;
    int64_t max_retries;
    int64_t min_wait;
    int64_t max_wait;
    int64_t timeout;

    manifest_writer *add_writer;
    manifest_list added;
    int64_t added_rows;
    int64_t max_sequence;
    commit_indexing indexing;

    file_removal *removal; /* or NULL */
    manifest_writer *removal_writer;
    removal_output removed;

    table_head head;
    commit_history history;
    manifest_merge merge;
    bool is_purged;               /* `merge` is a purge, even if of nothing */
    manifest_writer *base_writer; /* which has written the base list, or NULL */
    bool is_merged;               /* in that list */
    bool is_base_early;           /* it was written in step 1, for `read`, and is not yet used */
    paimon_snapshot next;
    char uuid[UUID_TEXT_SIZE];
    int64_t earlier_id; /* of the snapshot that has this commit already, or 0 */
    bool lost_race;
};

static tarn_status read_options(table_commit *commit, const tarn_options *options, tarn_error *err)
{
    tarn_status status = tarn_options_copy(options, &commit->options, err);

    if (status == TARN_OK)
        status = tarn__option_int(options, "manifest.merge-min-count", 0, INT32_MAX,
                                  &commit->merge_count, err);
    if (status == TARN_OK)
        status = tarn__option_int(options, "commit.max-retries", 0, INT32_MAX, &commit->max_retries,
                                  err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, "commit.min-retry-wait", &commit->min_wait, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, "commit.max-retry-wait", &commit->max_wait, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, "commit.timeout", &commit->timeout, err);
    return status;
}

static tarn_status new_writer(const table_commit *commit, manifest_writer **out, tarn_error *err)
{
    const tarn_table *table = commit->table;

    return tarn__manifest_writer_new(table->io, table->path, table->schema, commit->options, out,
                                     err);
}

/* Copy the snapshot read, and fill in what the next one says of this commit alone. */
static tarn_status take_spec(table_commit *commit, const commit_spec *spec, tarn_error *err)
{
    const tarn_table *table = commit->table;

    tarn__new_uuid(commit->uuid);
    commit->next = (paimon_snapshot){
        .uuid = commit->uuid,
        .commit_user = spec->commit_user ? spec->commit_user : commit->uuid,
        .commit_identifier = spec->commit_user ? spec->identifier : BATCH_COMMIT_IDENTIFIER,
        .commit_kind = kind_names[spec->kind],
        .operation = spec->operation,
        .writer_version = TARN_WRITER_PREFIX TARN_VERSION};
    if (spec->read)
        commit->read = *spec->read;
    if (!tarn__snapshot_keep(&commit->next, &commit->arena) ||
        !tarn__snapshot_keep(&commit->read, &commit->arena))
        return tarn__out_of_memory(err);
    if (spec->read)
        return TARN_OK;
    return tarn__snapshot_read_latest(table->io, table->path, &commit->arena, &commit->read, err);
}

tarn_status tarn__commit_new(const tarn_table *table, const commit_spec *spec, table_commit **out,
                             tarn_error *err)
{
    table_commit *commit = malloc(sizeof *commit);
    tarn_status status;

    *out = NULL;
    if (!commit)
        return tarn__out_of_memory(err);
    *commit = (table_commit){.table = table,
                             .kind = spec->kind,
                             .is_once = spec->is_once,
                             .purges = spec->purges,
                             .check = spec->check,
                             .user = spec->user,
                             .merge_count = DEFAULT_MERGE_COUNT,
                             .max_retries = 10,
                             .min_wait = 10,
                             .max_wait = 10000,
                             .timeout = INT64_MAX,
                             .max_sequence = PAIMON_NULL,
                             .indexing.table = table,
                             .head.table = table,
                             .history.read = &commit->read};
    status = tarn__schema_check_version(table->schema, err);
    if (status != TARN_OK)
        goto done;
    status = read_options(commit, spec->options ? spec->options : table->schema->options, err);
    if (status != TARN_OK)
        goto done;
    status = take_spec(commit, spec, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__snapshot_check_known(&commit->read, err);
    if (status != TARN_OK)
        goto done;
    status = new_writer(commit, &commit->add_writer, err);
    if (status != TARN_OK)
        goto done;
    *out = commit;
    commit = NULL;
done:
    tarn__commit_free(commit);
    return status;
}

void tarn__commit_free(table_commit *commit)
{
    if (!commit)
        return;
    tarn__manifest_writer_free(commit->add_writer);
    tarn__manifest_writer_free(commit->removal_writer);
    tarn__manifest_writer_free(commit->merge.writer);
    tarn__manifest_writer_free(commit->base_writer);
    tarn__removal_free(commit->removal);
    tarn__indexing_free(&commit->indexing);
    tarn__table_head_free(&commit->head);
    tarn_options_free(commit->options);
    tarn__arena_free(&commit->arena);
    free(commit);
}

/* ---- The change ---- */

static tarn_status add_rows(int64_t *total, int64_t rows, tarn_error *err)
{
    if (__builtin_add_overflow(*total, rows, total))
        return tarn__fail(err, TARN_ERR_LIMIT, "the table's row count would overflow");
    return TARN_OK;
}

tarn_status tarn__commit_add(table_commit *commit, const manifest_entry *entry, file_facts *facts,
                             tarn_error *err)
{
    tarn_status status = tarn__indexing_add(&commit->indexing, entry, facts, err);

    if (status != TARN_OK)
        return status;
    if (entry->kind != ENTRY_ADD)
        return tarn__fail(err, TARN_ERR_INVALID, "an entry that deletes a file cannot be added");
    commit->max_sequence = MAX_OF(commit->max_sequence, entry->max_sequence);
    status = add_rows(&commit->added_rows, entry->row_count, err);
    return status == TARN_OK ? tarn__manifest_writer_add(commit->add_writer, entry, err) : status;
}

static tarn_status start_removal(table_commit *commit, tarn_error *err)
{
    if (commit->kind == COMMIT_APPEND)
        return tarn__fail(err, TARN_ERR_INVALID, "an append cannot remove files");
    if (commit->removal)
        return TARN_OK;
    return tarn__removal_new(commit->table, &commit->read, commit->purges, &commit->removal, err);
}

tarn_status tarn__commit_remove(table_commit *commit, const manifest_entry *entry, tarn_error *err)
{
    tarn_status status = start_removal(commit, err);

    return status == TARN_OK ? tarn__removal_add_file(commit->removal, entry, err) : status;
}

tarn_status tarn__commit_remove_partitions(table_commit *commit, partition_test_fn test, void *user,
                                           tarn_error *err)
{
    tarn_status status = start_removal(commit, err);

    return status == TARN_OK ? tarn__removal_add_partitions(commit->removal, test, user, err)
                             : status;
}

tarn_status tarn__commit_count_removed(table_commit *commit, int64_t *files, int64_t *rows,
                                       tarn_error *err)
{
    *files = *rows = 0;
    return commit->removal ? tarn__removal_count(commit->removal, files, rows, err) : TARN_OK;
}

tarn_status tarn__commit_find_earlier(table_commit *commit, int64_t *id, tarn_error *err)
{
    const table_head head = {.table = commit->table, .snapshot = commit->read};
    tarn_status status = tarn__history_find(&commit->history, &head, &commit->next, id, err);

    /* A later search stops where this one started, so it would not find the same again. */
    if (*id)
        commit->history.searched = (paimon_snapshot){0};
    return status;
}

/* ---- Manifests ---- */

/* Deletes come first, so that a commit may remove a file and add it again. */
static tarn_status write_delta_list(table_commit *commit, manifest_writer *writer, tarn_error *err)
{
    const manifest_list parts[] = {commit->removed.deletes, commit->added};
    size_t count = commit->removed.has_added ? 1 : COUNT_OF(parts);
    const char *name = NULL;
    tarn_status status =
        tarn__manifest_writer_list(writer, parts, count, &name, &commit->next.delta_list_size, err);

    if (status == TARN_OK)
        commit->next.delta_list = name;
    return status;
}

static tarn_status write_removal(table_commit *commit, tarn_error *err)
{
    tarn_status status;

    tarn__manifest_writer_free(commit->removal_writer);
    status = new_writer(commit, &commit->removal_writer, err);
    if (status != TARN_OK)
        return status;
    status = tarn__removal_write(commit->removal, &commit->head, commit->added,
                                 commit->removal_writer, &commit->removed, err);
    return status == TARN_OK ? write_delta_list(commit, commit->removal_writer, err) : status;
}

/* Read the newest state, unless it is `known`; look for conflicts; have a delta list that fits. */
static tarn_status catch_up(table_commit *commit, const paimon_snapshot *known, tarn_error *err)
{
    const table_head *head = &commit->head;
    tarn_status status = known ? tarn__table_head_move(&commit->head, known, err)
                               : tarn__table_head_read(&commit->head, err);

    if (status == TARN_OK && commit->is_once)
        status =
            tarn__history_find(&commit->history, head, &commit->next, &commit->earlier_id, err);
    if (status != TARN_OK || commit->earlier_id)
        return status;
    status = tarn__history_check(&commit->history, head, err);
    if (status != TARN_OK)
        return status;
    if (!commit->removal)
        return commit->next.delta_list ? TARN_OK
                                       : write_delta_list(commit, commit->add_writer, err);
    if (commit->next.delta_list && tarn__removal_holds(commit->removal, head))
        return TARN_OK;
    commit->next.delta_list = NULL;
    return write_removal(commit, err);
}

/* Purge again only if another commit has rewritten the same manifests. */
static tarn_status purge(table_commit *commit, tarn_error *err)
{
    manifest_list parts[MERGE_PART_COUNT];
    tarn_status status;

    if (commit->is_purged && (commit->merge.from.count == 0 ||
                              tarn__merge_apply(&commit->merge, commit->head.manifests, parts)))
        return TARN_OK;
    status =
        tarn__purge_prepare(&commit->merge, &commit->head, commit->options, commit->removal, err);
    commit->is_purged = status == TARN_OK;
    return status;
}

static bool wants_purge(const table_commit *commit)
{
    return commit->purges && commit->removal;
}

static tarn_status write_base_list(table_commit *commit, tarn_error *err)
{
    manifest_list parts[MERGE_PART_COUNT];
    tarn_status status;

    commit->is_merged = tarn__merge_apply(&commit->merge, commit->head.manifests, parts);
    tarn__manifest_writer_free(commit->base_writer);
    status = new_writer(commit, &commit->base_writer, err);
    if (status != TARN_OK)
        return status;
    status = tarn__manifest_writer_list(commit->base_writer, parts, COUNT_OF(parts),
                                        &commit->next.base_list, &commit->next.base_list_size, err);
    return status == TARN_OK ? tarn__manifest_writer_sync(commit->base_writer, err) : status;
}

/* All that can be done before the locks are taken. */
static tarn_status prepare(table_commit *commit, tarn_error *err)
{
    bool expects_no_rival = commit->table->first_seen && !commit->removal;
    tarn_status status = tarn__manifest_writer_finish(commit->add_writer, &commit->added, err);

    if (status != TARN_OK)
        return status;
    status = catch_up(commit, expects_no_rival ? &commit->read : NULL, err);
    if (status == TARN_OK && !commit->earlier_id)
        status = wants_purge(commit)
                     ? purge(commit, err)
                     : tarn__merge_prepare(&commit->merge, &commit->head, commit->options,
                                           commit->merge_count, err);
    if (status == TARN_OK && !commit->earlier_id && expects_no_rival) {
        status = write_base_list(commit, err);
        commit->is_base_early = status == TARN_OK;
    }
    if (status == TARN_OK)
        return TARN_OK;
    commit->merge.from = (manifest_list){0};
    /* Files may have just expired, or the table have moved. Under the locks it will be known. */
    return status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CONFLICT ? TARN_OK : status;
}

/* ---- The snapshot ---- */

/* For the snapshots of early Paimon, which kept no total. */
static tarn_status count_rows(const table_head *head, int64_t *total, tarn_error *err)
{
    live_files *files = NULL;
    const manifest_entry *entry = NULL;
    tarn_status status =
        tarn__live_files_open(head->table->io, head->table->path, head->manifests, &files, err);

    while (status == TARN_OK) {
        status = tarn__live_files_next(files, &entry, err);
        if (!entry)
            break;
        status = add_rows(total, entry->row_count, err);
    }
    tarn__live_files_free(files);
    return status;
}

/* Fill in what the next snapshot takes from the newest one, as Paimon carries it forward. */
static tarn_status follow_head(table_commit *commit, tarn_error *err)
{
    const paimon_snapshot *latest = &commit->head.snapshot;
    paimon_snapshot *next = &commit->next;
    int64_t now = tarn__wall_millis();

    next->id = latest->id + 1;
    next->schema_id = commit->head.schema->id;
    /* Time travel searches by time, so a slow clock must not put snapshots out of order. */
    next->time_millis = MAX_OF(now, latest->time_millis);
    next->index_manifest =
        commit->removal ? commit->removed.index_manifest : latest->index_manifest;
    next->watermark = latest->id ? latest->watermark : PAIMON_NULL;
    next->statistics = latest->schema_id == next->schema_id ? latest->statistics : NULL;
    next->next_row_id = latest->next_row_id == PAIMON_NULL ? 0 : latest->next_row_id;
    next->max_sequence = latest->id && latest->max_sequence != PAIMON_NULL
                             ? MAX_OF(latest->max_sequence, commit->max_sequence)
                             : PAIMON_NULL;
    next->unknown_keys = latest->unknown_keys;
    next->total_rows = next->delta_rows = commit->added_rows - commit->removed.rows;
    return latest->total_rows == PAIMON_NULL ? count_rows(&commit->head, &next->total_rows, err)
                                             : add_rows(&next->total_rows, latest->total_rows, err);
}

static tarn_status publish_next(table_commit *commit, bool is_id_unseen, tarn_error *err)
{
    const tarn_table *table = commit->table;
    bool has_base =
        commit->is_base_early && tarn__snapshot_is_same(&commit->head.snapshot, &commit->read);
    tarn_status status = has_base ? TARN_OK : write_base_list(commit, err);

    commit->is_base_early = false;
    if (status != TARN_OK)
        return status;
    status = has_base && is_id_unseen
                 ? tarn__snapshot_publish_unseen(table->io, table->path, &commit->next, err)
                 : tarn__snapshot_publish(table->io, table->path, &commit->next, err);
    commit->lost_race = status == TARN_ERR_EXISTS;
    if (status != TARN_OK && status != TARN_ERR_COMMIT_UNKNOWN)
        return status;
    tarn__manifest_writer_keep(commit->base_writer);
    if (!commit->removed.has_added)
        tarn__manifest_writer_keep(commit->add_writer);
    if (commit->removal)
        tarn__manifest_writer_keep(commit->removal_writer);
    if (commit->is_merged)
        tarn__manifest_writer_keep(commit->merge.writer);
    return status;
}

static tarn_status try_once(void *context, const newest_query *newest, tarn_error *err)
{
    table_commit *commit = context;
    tarn_status status = catch_up(commit, newest->is_found ? &newest->snapshot : NULL, err);

    if (status != TARN_OK || commit->earlier_id)
        return status;
    if (commit->check)
        status = commit->check(commit->user, commit->head.schema, commit->head.manifests, err);
    if (status == TARN_OK && wants_purge(commit))
        status = purge(commit, err);
    if (status != TARN_OK)
        return status;
    status = follow_head(commit, err);
    return status == TARN_OK ? publish_next(commit, newest->is_found && newest->is_next_unseen, err)
                             : status;
}

static tarn_status try_until_published(table_commit *commit, int64_t start, tarn_error *err)
{
    const tarn_catalog *catalog = commit->table->catalog;
    cancel_hook cancel = catalog ? tarn__sql_settings(catalog->sql)->cancel : (cancel_hook){0};

    for (unsigned retries = 0;; retries++) {
        tarn_status status;

        commit->lost_race = false;
        status = catalog ? tarn__table_locked_after(commit->table, commit->head.snapshot.id,
                                                    &commit->arena, try_once, commit, err)
                         : try_once(commit, &(newest_query){0}, err);
        if (!commit->lost_race)
            return status;
        if (retries >= commit->max_retries || tarn__steady_millis() - start >= commit->timeout)
            return tarn__fail(err, TARN_ERR_CONFLICT,
                              "other writers committed first on each of %u tries; raise the "
                              "table's commit.max-retries or commit.timeout",
                              retries + 1);
        if (!tarn__cancel_sleep(cancel,
                                tarn__backoff_millis(retries, commit->min_wait, commit->max_wait)))
            return tarn__fail(err, TARN_ERR_CANCELLED, "the commit was cancelled");
    }
}

tarn_status tarn__commit_publish(table_commit *commit, commit_result *result, tarn_error *err)
{
    int64_t start = tarn__steady_millis();
    tarn_status status = prepare(commit, err);

    *result = (commit_result){0};
    /* Nobody should wait for the locks while files are on their way. */
    if (status == TARN_OK)
        status = tarn__io_flush(commit->table->io, err);
    if (status == TARN_OK && !commit->earlier_id)
        status = try_until_published(commit, start, err);
    if (status != TARN_OK)
        return status;
    if (commit->earlier_id) {
        *result = (commit_result){.snapshot_id = commit->earlier_id, .was_committed_before = true};
        return TARN_OK;
    }
    *result = (commit_result){.snapshot_id = commit->next.id,
                              .removed_files = commit->removed.files,
                              .removed_rows = commit->removed.rows};
    tarn__indexing_finish(
        &commit->indexing,
        &(published_snapshot){commit->head.schema, &commit->head.snapshot, &commit->next});
    return TARN_OK;
}
