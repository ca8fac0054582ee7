#include "commit/merge.h"

#include "avro/unknown.h"
#include "base/bytes.h"

/* An entry is rewritten only into a manifest this many times as large: log n times in all. */
#define MERGE_GROWTH 4

bool tarn__merge_may_rewrite(const manifest_meta *meta)
{
    return meta->min_row_id == PAIMON_NULL && meta->extra_files.count == 0 &&
           !tarn__avro_unknown_has_value(meta->unknown);
}

/* Entries that delete are left to the next removal's purge, or to Paimon. */
static bool can_merge(const manifest_meta *meta, int64_t max_size)
{
    return meta->deleted == 0 && meta->size <= max_size && tarn__merge_may_rewrite(meta);
}

/* The longest end of `list` that is worth merging. */
static manifest_list choose_run(manifest_list list, int64_t min_count, int64_t max_size)
{
    manifest_list run = {0};
    int64_t total = 0;
    int64_t largest = 0;

    for (size_t count = 1; count <= list.count; count++) {
        manifest_meta *first = &list.items[list.count - count];

        if (!can_merge(first, max_size))
            break;
        total += first->added;
        largest = MAX_OF(largest, first->added);
        if (count >= (size_t)MAX_OF(min_count, 2) &&
            largest * MIN_OF(min_count, MERGE_GROWTH) <= total)
            run = (manifest_list){first, count};
    }
    return run;
}

/*
 * A manifest stays as it is if its entries have unknown fields, which may speak of the file that
 * they are in; or if its header is the only sign that its bounds are in local time.
 */
static tarn_status copy_manifest(manifest_reader *reader, const manifest_meta *meta,
                                 manifest_writer *writer, bool *is_copied, tarn_error *err)
{
    tarn_status status = tarn__manifest_open(reader, meta, err);

    *is_copied = !tarn__manifest_has_unknown_fields(reader);
    while (status == TARN_OK && *is_copied) {
        const manifest_entry *entry = NULL;

        status = tarn__manifest_next(reader, &entry, err);
        if (!entry)
            break;
        *is_copied = !entry->has_local_time_bounds;
        if (*is_copied)
            status = tarn__manifest_writer_add(writer, entry, err);
    }
    return status;
}

/* Stops after a manifest that must stay, leaving in `*rest` those that follow it. */
static tarn_status copy_run(const tarn_table *table, manifest_writer *writer, manifest_list *rest,
                            bool *is_whole, tarn_error *err)
{
    manifest_reader *reader = NULL;
    tarn_status status = tarn__manifest_reader_new(table->io, table->path, &reader, err);

    if (status == TARN_OK)
        status = tarn__manifest_reader_expect(reader, *rest, false, err);
    *is_whole = true;
    for (; status == TARN_OK && *is_whole && rest->count > 0; rest->items++, rest->count--)
        status = copy_manifest(reader, rest->items, writer, is_whole, err);
    tarn__manifest_reader_free(reader);
    return status;
}

tarn_status tarn__merge_prepare(manifest_merge *merge, const table_head *head,
                                const tarn_options *options, int64_t min_count, tarn_error *err)
{
    const tarn_table *table = head->table;
    manifest_list rest = head->manifests;
    manifest_list run = {0};
    bool is_whole = false;

    while (!is_whole) {
        tarn_status status;

        tarn__manifest_writer_free(merge->writer);
        status = tarn__manifest_writer_new(table->io, table->path, table->schema, options,
                                           &merge->writer, err);
        if (status != TARN_OK)
            return status;
        run = choose_run(rest, min_count, tarn__manifest_writer_target_size(merge->writer) / 2);
        if (run.count == 0)
            return TARN_OK;
        rest = run;
        status = copy_run(table, merge->writer, &rest, &is_whole, err);
        if (status != TARN_OK)
            return status;
    }
    merge->from = run;
    return tarn__manifest_writer_finish(merge->writer, &merge->to, err);
}

/* Where `run` lies in `list`; or -1. */
static ptrdiff_t find_run(manifest_list list, manifest_list run)
{
    for (size_t first = 0; run.count > 0 && first + run.count <= list.count; first++) {
        size_t same = 0;

        while (same < run.count && strcmp(list.items[first + same].name, run.items[same].name) == 0)
            same++;
        if (same == run.count)
            return (ptrdiff_t)first;
    }
    return -1;
}

bool tarn__merge_apply(const manifest_merge *merge, manifest_list all,
                       manifest_list parts[MERGE_PART_COUNT])
{
    ptrdiff_t first = find_run(all, merge->from);
    size_t end = (size_t)first + merge->from.count;

    parts[0] = all;
    parts[1] = parts[2] = (manifest_list){0};
    if (first < 0)
        return false;
    parts[0].count = (size_t)first;
    parts[1] = merge->to;
    parts[2] = (manifest_list){all.items + end, all.count - end};
    return true;
}
