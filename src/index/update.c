/* tarn_index_update(): catch up with the newest snapshot, read the files that lack facts, forget.
 */
#include <tarn/index.h>

#include <stdlib.h>

#include "base/sized.h"
#include "index/bloom_rows.h"
#include "index/examine.h"
#include "index/sync.h"
#include "index/upkeep.h"

/* The data that is read for one transaction, and so the most work that a kill can lose. */
#define DEEP_BYTES_PER_BATCH (INT64_C(256) << 20)

typedef struct indexer {
    const tarn_table *table;
    tarn_index_options options;
    tarn_index_depth depth;
    size_t threads;
    index_sync sync;
    tarn_index_report report;
    progress_meter meter;

    /* The files of one leaf. */
    index_node leaf;
    examined_file files[NODE_SLOTS];
    file_edit edits[NODE_SLOTS];
    size_t count;
    tarn__buf path;
    tarn__arena arena;
} indexer;

/* Leaves the leaf empty if another process has forgotten all its files, or the whole index. */
static tarn_status fetch_leaf(sql_txn *txn, void *context, tarn_error *err)
{
    static const sql_query COUNT = {SQL_INDEX, "SELECT COUNT(*) FROM tarn_files WHERE index_id = ?1"
                                               " AND file_no BETWEEN ?2 AND ?3"};
    static const tarn__map no_paths;
    indexer *x = context;
    int64_t first = x->leaf.id.number * NODE_SLOTS, count = 0;
    tarn_status status;

    tarn__node_reset(&x->leaf, x->leaf.id);
    tarn__sql_integer(
        txn, &COUNT,
        SQL_ARGS(sql_int(x->sync.head.id), sql_int(first), sql_int(first + NODE_SLOTS - 1)),
        &count);
    status = tarn__sql_flush(txn, err);
    if (status != TARN_OK || !count)
        return status;
    return tarn__nodes_read(txn, x->sync.head.id, &x->leaf, 1, (node_request){&no_paths, 0, true},
                            err);
}

/* Add a file of the leaf to the batch, unless another process has seen to it. */
static tarn_status queue_file(indexer *x, unsigned slot, tarn_error *err)
{
    examined_file *file = &x->files[x->count];
    file_record record;
    file_entry entry;
    tarn_status status;

    if (!x->leaf.slots[slot].live)
        return tarn__progress_add(&x->meter, 1, err);
    status = tarn__record_read(&x->leaf, slot, ENTRY_WHOLE, &x->arena, &record, &entry, err);
    if (status != TARN_OK ||
        (record.depth >= x->depth && !(record.is_outdated && x->depth == TARN_INDEX_DEEP)))
        return status == TARN_OK ? tarn__progress_add(&x->meter, 1, err) : status;
    *file = (examined_file){.bytes = entry.manifest.file_size, .rows = entry.manifest.row_count};
    status = tarn__state_schema(&x->sync.state, entry.manifest.schema_id, &file->schema, err);
    if (status == TARN_OK)
        status = tarn__state_find_file(&x->sync.state, &entry.manifest, &x->path, err);
    if (status != TARN_OK)
        return status;
    file->lacks_variants = tarn__entry_lacks_variants(&entry.manifest, file->schema);
    file->path = tarn__arena_strdup(&x->arena, (const char *)x->path.data);
    x->edits[x->count++] =
        (file_edit){EDIT_DESCRIBE, tarn__entry_key(&entry.manifest), .entry = record.entry};
    return file->path ? TARN_OK : tarn__out_of_memory(err);
}

/* Read the batch, and store what was learnt even if the reading is cancelled. */
static tarn_status index_batch(indexer *x, tarn_error *err)
{
    edit_batch batch = {.edits = x->edits};
    tarn_status status = tarn__examine_files(&x->sync.state, x->files, x->count, x->depth,
                                             x->threads, &x->meter, err);

    for (size_t i = 0; i < x->count; i++) {
        const examined_file *file = &x->files[i];

        if (file->facts) {
            x->edits[batch.count] = x->edits[i];
            x->edits[batch.count++].facts = file->facts;
        } else if (file->problem) {
            x->report.files_unreadable++;
            if (x->options.unreadable)
                x->options.unreadable(x->options.unreadable_context, file->path,
                                      file->problem->message);
        }
    }
    if (batch.count && (status == TARN_OK || status == TARN_ERR_CANCELLED)) {
        tarn_status stored =
            tarn__index_edit(&x->sync.state, &batch, status == TARN_OK ? err : NULL);

        status = status == TARN_OK ? stored : status;
        x->report.files_indexed += (int64_t)batch.count;
    }
    tarn__examined_clear(x->files, x->count);
    x->count = 0;
    return status;
}

/* Index some of the files from `*next` on: those of one leaf, up to the size of a batch. */
static tarn_status index_some(indexer *x, const file_row *rows, size_t count, size_t *next,
                              tarn_error *err)
{
    int64_t leaf = rows[*next].number / NODE_SLOTS, bytes = 0;
    tarn_status status;

    x->leaf.id = (node_id){0, leaf};
    tarn__arena_reset(&x->arena);
    status = tarn__sql_read(x->table->catalog->sql, SQL_SNAPSHOT, fetch_leaf, x, err);
    while (status == TARN_OK && *next < count && rows[*next].number / NODE_SLOTS == leaf &&
           x->count < NODE_SLOTS && (bytes < DEEP_BYTES_PER_BATCH || x->count < 2 * x->threads)) {
        size_t before = x->count;

        status = queue_file(x, (unsigned)(rows[(*next)++].number % NODE_SLOTS), err);
        if (x->count > before && x->depth == TARN_INDEX_DEEP)
            bytes += MIN_OF(x->files[before].bytes, DEEP_BYTES_PER_BATCH);
    }
    return status == TARN_OK ? index_batch(x, err) : status;
}

static tarn_status index_files(indexer *x, file_group group, tarn_error *err)
{
    tarn__buf rows = {0};
    tarn_status status = tarn__files_fetch(x->table, x->sync.head.id, group, &rows, err);
    size_t count = BUF_COUNT(&rows, file_row);

    x->depth = group == FILES_WITHOUT_FOOTER ? TARN_INDEX_FOOTER : TARN_INDEX_DEEP;
    tarn__progress_start(&x->meter, x->options.progress, "indexing", "files", count);
    for (size_t next = 0; status == TARN_OK && next < count;)
        status = index_some(x, BUF_ITEMS(&rows, file_row), count, &next, err);
    tarn__buf_free(&rows);
    return status;
}

typedef struct file_count {
    const tarn_table *table;
    tarn_index_report *report;
} file_count;

static tarn_status count_files(sql_txn *txn, void *context, tarn_error *err)
{
    static const sql_query COUNT = {
        SQL_INDEX,
        "SELECT COUNT(*) FROM tarn_files WHERE index_id = ?1 AND live = 1 AND depth >= ?2"};
    const file_count *count = context;
    index_head head;
    tarn_status status = tarn__head_read(txn, count->table, &head, err);

    if (status != TARN_OK)
        return status;
    count->report->snapshot = head.snapshot_id;
    count->report->files_total = head.live_files;
    tarn__sql_integer(txn, &COUNT, SQL_ARGS(sql_int(head.id), sql_int(TARN_INDEX_DEEP)),
                      &count->report->files_deep);
    return tarn__sql_flush(txn, err);
}

tarn_status tarn__index_is_complete(const tarn_table *table, bool is_deep, index_head *head,
                                    tarn_index_report *report, bool *is_complete, tarn_error *err)
{
    const file_group groups[] = {is_deep ? FILES_WITHOUT_VALUES : FILES_WITHOUT_FOOTER,
                                 FILES_OUTDATED};
    tarn__buf rows = {0};
    bool has_work = false;
    tarn_status status = tarn__head_fetch(table, head, err);

    *is_complete = false;
    /* Whether a retired file can be forgotten depends on every snapshot and tag. */
    if (status != TARN_OK || !head->id || !head->has_lists || head_is_outdated(head) ||
        head->retired_files)
        return status;
    status = tarn__blooms_are_deferred(table, head->id, &has_work, err);
    for (size_t i = 0; status == TARN_OK && !has_work && i < COUNT_OF(groups); i++) {
        status = tarn__files_fetch(table, head->id, groups[i], &rows, err);
        has_work = rows.size > 0;
    }
    tarn__buf_free(&rows);
    if (status != TARN_OK || has_work)
        return status;
    *is_complete = true;
    return tarn__sql_read(table->catalog->sql, SQL_SNAPSHOT, count_files,
                          &(file_count){table, report}, err);
}

static tarn_status prepare(indexer *x, tarn_error *err)
{
    index_head head;
    tarn_status status = tarn__threads_wanted(x->options.threads, &x->threads, err);

    x->sync.progress = x->options.progress;
    if (status != TARN_OK)
        return status;
    if (x->options.rebuild)
        return tarn__index_delete(x->table, err);
    status = tarn__head_fetch(x->table, &head, err);
    return status == TARN_OK && !head.id ? tarn__index_adopt(x->table, err) : status;
}

static tarn_status update(indexer *x, tarn_error *err)
{
    tarn_status status = prepare(x, err);

    if (status == TARN_OK)
        status = tarn__index_sync(x->table, &x->sync, err);
    if (status == TARN_OK)
        status = index_files(x, x->options.deep ? FILES_WITHOUT_VALUES : FILES_WITHOUT_FOOTER, err);
    /* A file whose values were read once has them read again, for the newer statistics. */
    if (status == TARN_OK && !x->options.deep)
        status = index_files(x, FILES_OUTDATED, err);
    if (status == TARN_OK)
        status = tarn__index_forget(&x->sync.state, &x->sync.head, &x->report.files_forgotten, err);
    if (status == TARN_OK)
        status = tarn__blooms_stripe_deferred(x->table, x->sync.head.id, x->options.progress, err);
    return status == TARN_OK ? tarn__sql_read(x->table->catalog->sql, SQL_SNAPSHOT, count_files,
                                              &(file_count){x->table, &x->report}, err)
                             : status;
}

tarn_status tarn_index_update(const tarn_table *table, const tarn_index_options *options,
                              tarn_index_report **report, tarn_error *err)
{
    indexer *x;
    tarn_status status;

    if (report)
        *report = NULL;
    if (!table)
        return tarn__fail(err, TARN_ERR_INVALID, "index: table is NULL");
    x = calloc(1, sizeof *x);
    if (!x)
        return tarn__out_of_memory(err);
    x->table = table;
    status = tarn__copy_sized(&x->options, sizeof x->options, options, err);
    if (status == TARN_OK)
        status = tarn__state_explain(&x->sync.state, update(x, err), err);
    if (status == TARN_OK && report) {
        *report = malloc(sizeof **report);
        if (*report)
            **report = x->report;
        else
            status = tarn__out_of_memory(err);
    }
    tarn__state_close(&x->sync.state);
    tarn__node_free(&x->leaf);
    tarn__buf_free(&x->path);
    tarn__arena_free(&x->arena);
    free(x);
    return tarn__about_table(table, status, err);
}
