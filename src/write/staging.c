#include "write/staging.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "base/utf8.h"
#include "commit/advice.h"
#include "io/path.h"
#include "paimon/binary_row.h"
#include "paimon/live.h"
#include "write/column_stats.h"

#define MAX_COMMIT_ID_SIZE 256
#define COMMIT_ID_PREFIX "tarn-commit-" /* of the snapshot's commit user */
#define FILE_SOURCE_COMPACTION 1

struct staging {
    const tarn_table *table;
    const write_settings *settings;
    table_layout *layout;
    stats_plan stats;
    table_commit *commit;
    char uuid[UUID_TEXT_SIZE];
    size_t name_count;
    tarn_write_result totals;
    commit_kind kind;
    bool overwrites;
    bool is_dry_run;
    int64_t earlier_snapshot;
    tarn__map partitions; /* that have rows, if they are to be overwritten */

    tarn__map made;     /* directories known to exist */
    tarn__map changed;  /* directories to sync before the commit */
    tarn__map in_place; /* paths */
    tarn__buf owned;    /* const char *: the paths to delete unless committed */
    tarn__buf scratch;
    tarn__arena arena;
    tarn__arena entry_memory; /* for one entry at a time */
};

static tarn_status check_table(void *user, const tarn_schema *newest, manifest_list manifests,
                               tarn_error *err);

static tarn_status start_commit(staging *stage, const tarn_options *options,
                                const write_intent *intent, tarn_error *err)
{
    const char *id = intent->commit_id;
    commit_spec spec = {.kind = intent->kind,
                        .operation = intent->operation,
                        .read = intent->read ? intent->read : stage->table->first_seen,
                        .identifier = BATCH_COMMIT_IDENTIFIER,
                        .is_once = id != NULL,
                        .purges = true,
                        .options = options,
                        .check = check_table,
                        .user = stage};
    tarn_status status;

    if (id && (!*id || strlen(id) > MAX_COMMIT_ID_SIZE || !tarn__utf8_is_valid(id, strlen(id))))
        return tarn__fail(err, TARN_ERR_INVALID, "a commit id must be 1 to %d bytes of UTF-8",
                          MAX_COMMIT_ID_SIZE);
    if (id && !(spec.commit_user = tarn__arena_printf(&stage->arena, COMMIT_ID_PREFIX "%s", id)))
        return tarn__out_of_memory(err);
    status = tarn__commit_new(stage->table, &spec, &stage->commit, err);
    if (status != TARN_OK || !id)
        return status;
    return tarn__commit_find_earlier(stage->commit, &stage->earlier_snapshot, err);
}

tarn_status tarn__staging_new(const tarn_table *table, const tarn_options *options,
                              const write_settings *settings, const write_intent *intent,
                              staging **out, tarn_error *err)
{
    staging *stage = calloc(1, sizeof *stage);
    tarn_status status;

    *out = NULL;
    if (!stage)
        return tarn__out_of_memory(err);
    stage->table = table;
    stage->settings = settings;
    stage->kind = intent->kind;
    stage->overwrites = intent->overwrites;
    stage->is_dry_run = intent->is_dry_run;
    tarn__new_uuid(stage->uuid);
    status = tarn__layout_new(table->path, table->schema, &stage->layout, err);
    if (status == TARN_OK)
        status =
            tarn__stats_plan_read(table->schema->row, options, &stage->arena, &stage->stats, err);
    if (status == TARN_OK)
        status = start_commit(stage, options, intent, err);
    if (status == TARN_OK)
        *out = stage;
    else
        tarn__staging_free(stage);
    return status;
}

void tarn__staging_free(staging *stage)
{
    if (!stage)
        return;
    /* Directories stay: another writer may be about to use them. */
    (void)tarn__io_remove_many(stage->table->io, BUF_ITEMS(&stage->owned, const char *),
                               BUF_COUNT(&stage->owned, const char *), NULL);
    tarn__commit_free(stage->commit);
    tarn__layout_free(stage->layout);
    tarn__map_free(&stage->partitions);
    tarn__map_free(&stage->made);
    tarn__map_free(&stage->changed);
    tarn__map_free(&stage->in_place);
    tarn__buf_free(&stage->owned);
    tarn__buf_free(&stage->scratch);
    tarn__arena_free(&stage->entry_memory);
    tarn__arena_free(&stage->arena);
    free(stage);
}

table_layout *tarn__staging_layout(const staging *stage)
{
    return stage->layout;
}

/* ---- Paths ---- */

/* Without its last slash, and lent until `scratch` is next used. */
static tarn_status find_directory(staging *stage, tarn_bytes partition, tarn_str *out,
                                  tarn_error *err)
{
    tarn__buf *path = &stage->scratch;
    tarn_status status = tarn__layout_check_writable(stage->layout, partition, err);

    if (status != TARN_OK)
        return status;
    tarn__buf_clear(path);
    tarn__buf_printf(path, "%s/", tarn__layout_root(stage->layout));
    status = tarn__layout_bucket_directory(stage->layout, partition, 0, path, err);
    if (status != TARN_OK)
        return status;
    path->data[--path->size] = '\0';
    *out = (tarn_str){(const char *)path->data, path->size};
    return TARN_OK;
}

static const char *new_name(staging *stage)
{
    return tarn__arena_printf(&stage->arena, "%s%s-%zu%s", stage->settings->file_prefix,
                              stage->uuid, stage->name_count++, stage->settings->file_suffix);
}

tarn_status tarn__staging_new_path(staging *stage, tarn_bytes partition, bool is_owned,
                                   const char **path, tarn_error *err)
{
    const char *name = new_name(stage);
    const char *base = tarn__layout_is_outside(stage->layout) ? NULL : stage->table->path;
    tarn_str directory;
    bool is_new = false;
    tarn_status status = find_directory(stage, partition, &directory, err);

    if (status != TARN_OK)
        return status;
    *path = name ? tarn__arena_printf(&stage->arena, "%s/%s", directory.data, name) : NULL;
    if (!*path || tarn__map_add(&stage->made, directory.data, directory.size, &is_new) < 0 ||
        (is_owned && !tarn__buf_append(&stage->owned, (const void *)path, sizeof *path)))
        return tarn__out_of_memory(err);
    return is_new ? tarn__io_make_directories(stage->table->io, base, directory.data, err)
                  : TARN_OK;
}

/* A local path is the same file with or without `file:`. */
static const char *plain_path(const char *path)
{
    const char *local = tarn__path_local(path);

    return local ? local : path;
}

/* Set the entry's name, and its external path if it needs one. */
static tarn_status place_file(staging *stage, const staged_file *file, manifest_entry *entry,
                              tarn_error *err)
{
    const char *path = plain_path(file->path);
    const char *table = plain_path(stage->table->path);
    const char *name = tarn__path_name(path);
    const char *home;
    tarn_str directory;
    tarn_status status = find_directory(stage, file->partition, &directory, err);

    if (status != TARN_OK)
        return status;
    home = plain_path(directory.data);
    if (starts_with(path, home) && name == path + strlen(home) + 1 &&
        tarn__ends_with(name, ".parquet")) {
        name = tarn__map_add(&stage->changed, directory.data, directory.size, NULL) < 0
                   ? NULL
                   : tarn__arena_strdup(&stage->entry_memory, name);
    } else if (starts_with(path, table) && path[strlen(table)] == '/') {
        /* An external path into the table would be left behind by a rename. */
        return tarn__fail(err, TARN_ERR_INVALID,
                          "%s is inside the table, so to stay in place it must be a .parquet file "
                          "in %s",
                          path, home);
    } else {
        /* Paimon takes the format from the name, and a bucket's deletion vectors go by it. */
        entry->external_path =
            (tarn_str){tarn__arena_strdup(&stage->entry_memory, path), strlen(path)};
        name = entry->external_path.data ? new_name(stage) : NULL;
    }
    if (!name)
        return tarn__out_of_memory(err);
    entry->file_name = str_of(name);
    return TARN_OK;
}

/* ---- Files ---- */

static tarn_status note_in_place(staging *stage, const char *path, tarn_error *err)
{
    bool is_new = false;

    if (tarn__map_add(&stage->in_place, path, strlen(path), &is_new) < 0)
        return tarn__out_of_memory(err);
    return is_new ? TARN_OK : tarn__fail(err, TARN_ERR_EXISTS, "%s is given twice", path);
}

static tarn_status note_partition(staging *stage, tarn_bytes partition, tarn_error *err)
{
    if (stage->overwrites &&
        tarn__map_add(&stage->partitions, partition.data, partition.size, NULL) < 0)
        return tarn__out_of_memory(err);
    return TARN_OK;
}

static tarn_status describe_file(staging *stage, const staged_file *file, manifest_entry *entry,
                                 tarn_error *err)
{
    tarn_status status =
        file->is_in_place ? note_in_place(stage, plain_path(file->path), err) : TARN_OK;

    if (status == TARN_OK)
        status = note_partition(stage, file->partition, err);
    if (status != TARN_OK)
        return status;
    if (stage->kind == COMMIT_COMPACT)
        entry->file_source = FILE_SOURCE_COMPACTION;
    entry->partition = file->partition;
    entry->file_size = file->size;
    entry->row_count = file->footer->row_count;
    entry->min_sequence = stage->totals.rows;
    if (__builtin_add_overflow(entry->min_sequence, entry->row_count, &stage->totals.rows))
        return tarn__fail(err, TARN_ERR_LIMIT, "%s claims too many rows", file->path);
    entry->max_sequence = stage->totals.rows - 1;
    tarn__arena_reset(&stage->entry_memory);
    status = place_file(stage, file, entry, err);
    if (status != TARN_OK)
        return status;
    return tarn__stats_from_footer(&stage->stats, file->footer, &stage->entry_memory, entry, err);
}

tarn_status tarn__staging_add(staging *stage, const staged_file *file, tarn_error *err)
{
    manifest_entry entry = tarn__entry_for_append(stage->table->schema->id);
    tarn_status status = describe_file(stage, file, &entry, err);

    if (status != TARN_OK) {
        tarn__facts_free(file->facts);
        return status;
    }
    stage->totals.files++;
    stage->totals.bytes += file->size;
    if (!stage->is_dry_run)
        return tarn__commit_add(stage->commit, &entry, file->facts, err);
    tarn__facts_free(file->facts);
    return TARN_OK;
}

tarn_status tarn__staging_count_rows(staging *stage, tarn_bytes partition, size_t rows,
                                     tarn_error *err)
{
    tarn_status status = tarn__layout_check_writable(stage->layout, partition, err);

    stage->totals.rows += (int64_t)rows;
    return status == TARN_OK ? note_partition(stage, partition, err) : status;
}

tarn_status tarn__staging_remove(staging *stage, const manifest_entry *entry, tarn_error *err)
{
    return tarn__commit_remove(stage->commit, entry, err);
}

int64_t tarn__staging_rows(const staging *stage)
{
    return stage->totals.rows;
}

int64_t tarn__staging_earlier_snapshot(const staging *stage)
{
    return stage->earlier_snapshot;
}

/* ---- The commit ---- */

static tarn_status check_not_live(staging *stage, manifest_list manifests, tarn_error *err)
{
    live_files *files = NULL;
    const manifest_entry *entry = NULL;
    tarn_status status =
        tarn__live_files_open(stage->table->io, stage->table->path, manifests, &files, err);

    while (status == TARN_OK) {
        const char *path;

        status = tarn__live_files_next(files, &entry, err);
        if (!entry)
            break;
        tarn__buf_clear(&stage->scratch);
        status = tarn__layout_file_path(stage->layout, entry, &stage->scratch, err);
        if (status != TARN_OK)
            break;
        path = tarn__buf_text(&stage->scratch);
        if (!path)
            status = tarn__out_of_memory(err);
        else if (tarn__map_find(&stage->in_place, plain_path(path), strlen(plain_path(path))) >= 0)
            status = tarn__fail(err, TARN_ERR_EXISTS, "%s is already in the table", path);
    }
    tarn__live_files_free(files);
    return status;
}

/* Files of an older schema stay valid, as long as the table is still one that takes them. */
static tarn_status check_table(void *user, const tarn_schema *newest, manifest_list manifests,
                               tarn_error *err)
{
    staging *stage = user;
    tarn_status status =
        newest == stage->table->schema ? TARN_OK : tarn__check_appendable(newest, err);

    return status == TARN_OK && stage->in_place.count ? check_not_live(stage, manifests, err)
                                                      : status;
}

typedef struct overwritten {
    staging *stage;
    const tarn_type *keys;
    tarn_value *values;
    tarn_error error; /* of a stored partition that cannot be decoded */
} overwritten;

/* Writers store the same values in different bytes: pypaimon leaves no room for a null. */
static bool has_rows(void *user, tarn_bytes partition)
{
    overwritten *choice = user;
    tarn__buf *ours = &choice->stage->scratch;

    if (tarn__binary_row_decode(partition, choice->keys, choice->values, &choice->error) != TARN_OK)
        return false;
    tarn__buf_clear(ours);
    if (tarn__binary_row_encode(choice->keys, choice->values, ours))
        return tarn__map_find(&choice->stage->partitions, ours->data, ours->size) >= 0;
    (void)tarn__out_of_memory(&choice->error);
    return false;
}

static tarn_status remove_overwritten(staging *stage, tarn_error *err)
{
    overwritten choice = {stage, tarn__layout_partition_type(stage->layout)};
    tarn_status status;

    if (choice.keys->field_count == 0)
        return tarn__commit_remove_partitions(stage->commit, NULL, NULL, err);
    choice.values = tarn__arena_calloc(&stage->arena, choice.keys->field_count, sizeof(tarn_value));
    if (!choice.values)
        return tarn__out_of_memory(err);
    status = tarn__commit_remove_partitions(stage->commit, has_rows, &choice, err);
    return status == TARN_OK && choice.error.status != TARN_OK ? tarn__fail_as(err, &choice.error)
                                                               : status;
}

static tarn_write_result committed_before(int64_t snapshot_id)
{
    return (tarn_write_result){.snapshot_id = snapshot_id, .was_committed_before = true};
}

tarn_status tarn__staging_commit(staging *stage, tarn_write_result *result, tarn_error *err)
{
    commit_result committed;
    tarn_status status = TARN_OK;

    *result = stage->earlier_snapshot ? committed_before(stage->earlier_snapshot) : stage->totals;
    if (stage->earlier_snapshot)
        return TARN_OK;
    if (stage->overwrites && result->rows > 0)
        status = remove_overwritten(stage, err);
    if (status == TARN_OK)
        status = tarn__commit_count_removed(stage->commit, &result->files_removed,
                                            &result->rows_removed, err);
    if (stage->is_dry_run || (result->files == 0 && result->files_removed == 0))
        return status;
    for (size_t i = 0; status == TARN_OK && i < stage->changed.count; i++)
        status =
            tarn__io_sync_directory(stage->table->io, tarn__map_key(&stage->changed, i).data, err);
    if (status != TARN_OK)
        return status;
    status = tarn__commit_publish(stage->commit, &committed, err);
    if (status == TARN_OK && committed.was_committed_before) {
        *result = committed_before(committed.snapshot_id);
        return TARN_OK;
    }
    if (status == TARN_OK || status == TARN_ERR_COMMIT_UNKNOWN)
        tarn__buf_clear(&stage->owned);
    result->snapshot_id = committed.snapshot_id;
    if (status == TARN_OK)
        tarn__advise_expiry(stage->table, committed.snapshot_id);
    return status;
}
