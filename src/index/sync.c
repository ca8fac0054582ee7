/*
 * The edits come from the manifests that changed if the index's snapshot can still be read, and
 * otherwise from comparing all the live files with tarn_files. A long list of edits takes several
 * transactions, between which the index describes no snapshot: plans then read the manifests.
 */
#include "index/sync.h"

#include "base/clock.h"
#include "base/progress.h"
#include "index/changes.h"
#include "index/record.h"
#include "index/settings.h"
#include "paimon/live.h"

#define EDITS_PER_TRANSACTION 16384
#define FACT_BYTES_PER_TRANSACTION ((size_t)32 << 20)
#define MAX_ATTEMPTS 100

typedef struct sync_run {
    index_sync *sync;
    tarn__buf edits;
    tarn__buf scratch;
    tarn__arena arena; /* for the edits */
    progress_meter meter;
    bool is_mismatch;
    bool is_upgrade; /* every live file is added again, to be recorded as this format does */
} sync_run;

static tarn_status push_edit(sync_run *run, file_edit edit, tarn_error *err)
{
    return tarn__buf_append(&run->edits, &edit, sizeof edit) ? TARN_OK : tarn__out_of_memory(err);
}

/* Commit the edits so far. `moves` says that they, or the lack of them, change the live files. */
static tarn_status commit_edits(sync_run *run, bool moves, bool is_last, tarn_error *err)
{
    edit_batch batch = {.edits = BUF_ITEMS(&run->edits, file_edit),
                        .count = BUF_COUNT(&run->edits, file_edit),
                        .basis = moves ? &run->sync->head : NULL,
                        .reaches_snapshot = is_last};
    tarn_status status = tarn__index_edit(&run->sync->state, &batch, err);

    run->is_mismatch = batch.is_mismatch;
    if (status == TARN_OK)
        run->sync->head = batch.head;
    tarn__buf_clear(&run->edits);
    tarn__arena_reset(&run->arena);
    return status;
}

static tarn_status commit_if_many(sync_run *run, tarn_error *err)
{
    if (BUF_COUNT(&run->edits, file_edit) < EDITS_PER_TRANSACTION)
        return TARN_OK;
    return commit_edits(run, true, false, err);
}

/* The last edits go with the first descriptions, so that a small load costs one transaction. */
static tarn_status commit_with_descriptions(sync_run *run, bool moves, tarn_error *err)
{
    const index_sync *sync = run->sync;
    size_t bytes = 0;
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < sync->description_count; i++) {
        if (bytes > FACT_BYTES_PER_TRANSACTION) {
            status = commit_edits(run, moves, true, err);
            moves = false;
            bytes = 0;
        }
        bytes += tarn__facts_size(sync->descriptions[i].facts);
        if (status == TARN_OK)
            status = push_edit(run, sync->descriptions[i], err);
    }
    return status == TARN_OK && (moves || run->edits.size) ? commit_edits(run, moves, true, err)
                                                           : status;
}

/* ---- From the manifests that changed ---- */

static tarn_status follow_changes(sync_run *run, const file_changes *changes, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < changes->removed.count; i++) {
        const file_identity *identity = tarn__arena_memdup(
            &run->arena, tarn__map_key(&changes->removed, i).data, sizeof *identity);

        status =
            identity
                ? push_edit(run, (file_edit){EDIT_RETIRE, identity->key, &identity->placement}, err)
                : tarn__out_of_memory(err);
        if (status == TARN_OK)
            status = commit_if_many(run, err);
    }
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&changes->added, tarn_bytes); i++) {
        tarn_bytes packed = BUF_ITEMS(&changes->added, tarn_bytes)[i];
        file_entry entry;

        status = tarn__entry_unpack(packed, ENTRY_WHOLE, &run->arena, &entry, err);
        if (status == TARN_OK)
            status = push_edit(
                run, (file_edit){EDIT_ADD, tarn__entry_key(&entry.manifest), .entry = packed}, err);
        if (status == TARN_OK)
            status = commit_if_many(run, err);
    }
    return status;
}

/* ---- From all the manifests ---- */

#define IS_STILL_LIVE (-1) /* in place of a row's number */

static tarn_status compare_entry(sync_run *run, const manifest_entry *entry, file_row *rows,
                                 size_t count, tarn_error *err)
{
    file_key key = tarn__entry_key(entry);
    file_row *row = tarn__find_row(rows, count, key);
    tarn_bytes packed;
    tarn_status status = TARN_OK;

    if (row && row->number != IS_STILL_LIVE) {
        row->number = IS_STILL_LIVE;
        tarn__buf_clear(&run->scratch);
        tarn__entry_pack(entry, &run->scratch);
        if (!run->is_upgrade && !run->scratch.failed &&
            row->entry_hash == tarn__hash(run->scratch.data, run->scratch.size))
            return TARN_OK;
        status = push_edit(run, (file_edit){EDIT_RETIRE, key}, err);
    }
    packed = tarn__entry_keep(entry, &run->scratch, &run->arena);
    if (status == TARN_OK)
        status = packed.data ? push_edit(run, (file_edit){EDIT_ADD, key, .entry = packed}, err)
                             : tarn__out_of_memory(err);
    return status == TARN_OK ? commit_if_many(run, err) : status;
}

static tarn_status compare_all(sync_run *run, manifest_list manifests, tarn_error *err)
{
    const tarn_table *table = run->sync->state.table;
    tarn__buf indexed = {0};
    live_files *live = NULL;
    const manifest_entry *entry;
    tarn_status status = tarn__files_fetch(table, run->sync->head.id, FILES_LIVE, &indexed, err);
    file_row *rows = BUF_ITEMS(&indexed, file_row);
    size_t count = BUF_COUNT(&indexed, file_row);

    tarn__sort_rows(rows, count);
    tarn__progress_start(&run->meter, run->sync->progress, "listing", "files",
                         (uint64_t)tarn__live_file_count(manifests));
    if (status == TARN_OK && (int64_t)count != run->sync->head.live_files)
        status = tarn__fail(err, TARN_ERR_CONFLICT, "the index's files are not as many as it says");
    if (status == TARN_OK)
        status = tarn__live_files_open(table->io, table->path, manifests, &live, err);
    while (status == TARN_OK && (status = tarn__live_files_next(live, &entry, err)) == TARN_OK &&
           entry) {
        status = tarn__progress_add(&run->meter, 1, err);
        if (status == TARN_OK)
            status = compare_entry(run, entry, rows, count, err);
    }
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        if (rows[i].number != IS_STILL_LIVE)
            status = push_edit(run, (file_edit){EDIT_RETIRE, rows[i].key}, err);
        if (status == TARN_OK)
            status = commit_if_many(run, err);
    }
    tarn__live_files_free(live);
    tarn__buf_free(&indexed);
    return status;
}

/* ---- Attempts ---- */

static tarn_status catch_up(sync_run *run, bool trusts_changes, tarn_error *err)
{
    index_sync *sync = run->sync;
    const tarn_table *table = sync->state.table;
    file_changes changes = {0};
    tarn__arena arena = {0};
    manifest_list manifests;
    tarn_status status = tarn__snapshot_manifests(table->io, table->path, &sync->state.snapshot,
                                                  &arena, &manifests, err);

    if (status == TARN_OK && trusts_changes && !run->is_upgrade)
        status = tarn__changes_since(table, &sync->head, manifests, &changes, err);
    if (status == TARN_OK)
        status = changes.is_known ? follow_changes(run, &changes, err)
                                  : compare_all(run, manifests, err);
    if (status == TARN_OK)
        status = commit_with_descriptions(run, true, err);
    tarn__changes_free(&changes);
    tarn__arena_free(&arena);
    return status;
}

/* A commit's own snapshot will do if the index is just behind it, and asking the store is slow. */
static tarn_status open_state(index_sync *sync, const tarn_table *table, tarn_error *err)
{
    const published_snapshot *own = sync->published;

    sync->published = NULL;
    if (own && tarn__io_depth(table->io, table->path) > 1 &&
        (own->previous->id ? tarn__head_is_at(&sync->head, own->previous) : !sync->head.id) &&
        sync->head.schema_id <= own->schema->id)
        return tarn__state_open_at(table, own->schema, own->snapshot, &sync->state, err);
    return tarn__state_open(table, 0, NULL, &sync->state, err);
}

/* The head is read before the snapshot, so that the index never goes back to an older one. */
static tarn_status attempt(sync_run *run, const tarn_table *table, bool trusts_changes,
                           tarn_error *err)
{
    index_sync *sync = run->sync;
    tarn_status status = tarn__head_fetch(table, &sync->head, err);

    tarn__buf_clear(&run->edits);
    tarn__state_close(&sync->state);
    if (status == TARN_OK)
        status = open_state(sync, table, err);
    if (status != TARN_OK)
        return status;
    run->is_upgrade = head_is_outdated(&sync->head);
    if (run->is_upgrade || !tarn__head_is_at(&sync->head, &sync->state.snapshot))
        return catch_up(run, trusts_changes, err);
    return commit_with_descriptions(run, sync->head.schema_id != sync->state.newest->schema->id,
                                    err);
}

/* Whether the attempt failed for what another process did meanwhile, and so may go better. */
static bool was_overtaken(const index_sync *sync, const tarn_table *table, tarn_status status)
{
    index_head now;

    if (status == TARN_ERR_COMMIT_UNKNOWN)
        return true;
    if (status == TARN_ERR_CONFLICT)
        return tarn__head_fetch(table, &now, NULL) != TARN_OK || now.id != sync->head.id ||
               now.generation != sync->head.generation;
    return tarn__state_expired(&sync->state, status);
}

static tarn_status warn_of_options(const table_state *state, tarn_error *err)
{
    index_settings settings;
    tarn_status status = tarn__settings_read(state->newest->schema, &settings, err);

    if (status == TARN_OK && settings.problem.status != TARN_OK)
        tarn__warn(state->table->catalog, "table %s.%s: %s", state->table->database,
                   state->table->name, settings.problem.message);
    tarn__settings_free(&settings);
    return status;
}

tarn_status tarn__index_sync(const tarn_table *table, index_sync *sync, tarn_error *err)
{
    sync_run run = {.sync = sync};
    bool trusts_changes = true;
    tarn_status status = TARN_OK;

    for (unsigned tries = 0; tries < MAX_ATTEMPTS; tries++) {
        run.is_mismatch = false;
        status = attempt(&run, table, trusts_changes, err);
        if (run.is_mismatch && trusts_changes) {
            trusts_changes = false;
        } else if (was_overtaken(sync, table, status)) {
            tarn__sleep_millis(tarn__backoff_millis(tries, 1, 200));
        } else {
            if (status == TARN_ERR_CONFLICT)
                status = index_damaged(err, "tarn_files has lost or gained rows");
            break;
        }
    }
    tarn__buf_free(&run.edits);
    tarn__buf_free(&run.scratch);
    tarn__arena_free(&run.arena);
    return status == TARN_OK ? warn_of_options(&sync->state, err) : status;
}

tarn_status tarn__index_record(const tarn_table *table, const recorded_file *files, size_t count,
                               tarn_error *err)
{
    return tarn__index_record_commit(table, files, count, NULL, err);
}

tarn_status tarn__index_record_commit(const tarn_table *table, const recorded_file *files,
                                      size_t count, const published_snapshot *published,
                                      tarn_error *err)
{
    tarn__arena arena = {0};
    tarn__buf scratch = {0};
    file_edit *edits = tarn__arena_calloc(&arena, count, sizeof *edits);
    index_sync sync = {.descriptions = edits, .published = published};
    tarn_status status = edits ? TARN_OK : tarn__out_of_memory(err);

    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        file_edit edit = {EDIT_DESCRIBE, tarn__entry_key(files[i].entry), .facts = files[i].facts};

        if (!edit.facts)
            continue;
        edit.entry = tarn__entry_keep(files[i].entry, &scratch, &arena);
        edits[sync.description_count++] = edit;
        if (!edit.entry.data)
            status = tarn__out_of_memory(err);
    }
    if (status == TARN_OK)
        status = tarn__index_sync(table, &sync, err);
    tarn__state_close(&sync.state);
    tarn__buf_free(&scratch);
    tarn__arena_free(&arena);
    return status;
}
