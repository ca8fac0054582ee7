/* Opens the files of a merge, and finds which of their records it needs. */
#include "read/keyed_split.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/prune.h"

/* Shared among the threads. A split with more than its share holds none open between reads. */
#define MAX_OPEN_FILES 128

/* ---- One file ---- */

/* Of an integer column. What the footer does not tell is the widest possible. */
static number_bounds bounds_of(const file_binding *binding, size_t ref)
{
    const parquet_node *leaf = binding->refs[ref].leaves.typed;
    parquet_stats stats = {0};

    if (leaf)
        tarn__parquet_file_stats(binding->file->footer, leaf, &stats);
    if (!stats.has_min || !stats.has_max || stats.min.kind != TARN_VALUE_INTEGER)
        return (number_bounds){INT64_MIN, INT64_MAX};
    return (number_bounds){stats.min.as.integer, stats.max.as.integer};
}

static tarn_status prune_file(scan_query *query, const file_binding *filter, tarn__buf *ranges,
                              tarn_error *err)
{
    const parquet_footer *footer = filter->file->footer;
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < footer->row_group_count && status == TARN_OK; i++) {
        parquet_range rows = {footer->row_groups[i].first_row, footer->row_groups[i].row_count};

        if (rows.count && tarn__prune_row_group(query, filter, i, NULL) != STATS_NO_ROW)
            status = tarn__prune_pages(query, filter, i, rows, ranges, err);
    }
    return status;
}

/* Leave the statistics of only those columns that all the records of a key share. */
static void forget_values(const scan_source *source, file_binding *filter)
{
    for (size_t i = 0; i < filter->wanted.count; i++) {
        size_t column = filter->wanted.items[i].column;

        if (tarn__column_list_find(source->primary_keys, column) < 0 &&
            tarn__column_list_find(source->partition_keys, column) < 0)
            filter->refs[i] = (file_ref){0};
    }
}

/* Find the candidates, and the blocks of the records whose keys can match. */
static tarn_status list_records(const keyed_split *split, keyed_file *file, tarn_error *err)
{
    scan_query *query = split->query;
    bool picks = merge_picks_a_record(split->rules);
    ref_list refs = {query->refs.items, query_filter_refs(query)};
    tarn__buf by_key = {0};
    file_binding filter;
    tarn_status status = tarn__file_bind(&query->source, file->file, refs, &filter, err);

    if (status == TARN_OK && picks && !file->entry->only_hides)
        status = prune_file(query, &filter, &file->candidates, err);
    if (status != TARN_OK)
        goto done;
    forget_values(&query->source, &filter);
    status = prune_file(query, &filter, &by_key, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__key_blocks_list(query, &split->key, &file->order, &by_key, &file->arena,
                                   &file->blocks, err);
    if (!picks) {
        file->candidates = by_key;
        by_key = (tarn__buf){0};
    }
done:
    tarn__file_binding_free(&filter);
    tarn__buf_free(&by_key);
    return status;
}

static tarn_status open_keyed_file(const keyed_split *split, keyed_file *file, tarn_error *err)
{
    const merge_rules *rules = split->rules;
    const scan_file *entry = file->entry;
    scan_query *query = split->query;
    tarn_status status = tarn__progress_check(&query->progress, err);

    if (status == TARN_OK)
        status = tarn__file_open(query, entry, &file->file, err);
    if (status == TARN_OK)
        status = tarn__file_bind(&query->source, file->file, rules->order_refs, &file->order, err);
    if (status == TARN_OK)
        status = tarn__file_prefetch_all(query, &file->order, err);
    if (status == TARN_OK)
        status = list_records(split, file, err);
    if (status != TARN_OK)
        return status;
    file->kinds = bounds_of(&file->order, merge_kind_ref(rules));
    file->sequences = bounds_of(&file->order, merge_sequence_ref(rules));
    if (rules->orders_by_snapshot && entry->min_sequence == entry->max_sequence)
        file->sequences = (number_bounds){entry->min_sequence, entry->min_sequence};
    if (split->file_count > MAX_OPEN_FILES / query->threads)
        tarn__file_release_handle(file->file);
    if (file->candidates.size == 0)
        return TARN_OK;
    status = tarn__file_bind(&query->source, file->file, rules->value_refs, &file->values, err);
    return status == TARN_OK ? tarn__file_prefetch_all(query, &file->values, err) : status;
}

static void close_keyed_file(keyed_file *file)
{
    tarn__file_binding_free(&file->order);
    tarn__file_binding_free(&file->values);
    tarn__buf_free(&file->candidates);
    tarn__buf_free(&file->blocks);
    tarn__arena_free(&file->arena);
    tarn__file_close(file->file);
    *file = (keyed_file){.entry = file->entry};
}

/* ---- All of them ---- */

static tarn_status open_if_it_may_match(void *user, size_t item, size_t worker, tarn_error *err)
{
    keyed_split *split = user;
    keyed_file *file = &split->files[item];

    (void)worker;
    return file->entry->only_hides ? TARN_OK : open_keyed_file(split, file, err);
}

static tarn_status open_if_it_only_hides(void *user, size_t item, size_t worker, tarn_error *err)
{
    keyed_split *split = user;
    keyed_file *file = &split->files[item];

    (void)worker;
    return file->entry->only_hides ? open_keyed_file(split, file, err) : TARN_OK;
}

/* Close the files that have no candidate, and whose records would lose to every candidate. */
static void close_losers(keyed_split *split)
{
    const merge_rules *rules = split->rules;
    number_bounds candidates = {INT64_MAX, INT64_MIN};

    if (!merge_picks_a_record(rules) || rules->sequence_field_count)
        return;
    for (size_t i = 0; i < split->file_count; i++) {
        if (split->files[i].candidates.size) {
            candidates.min = MIN_OF(candidates.min, split->files[i].sequences.min);
            candidates.max = MAX_OF(candidates.max, split->files[i].sequences.max);
        }
    }
    for (size_t i = 0; i < split->file_count; i++) {
        keyed_file *file = &split->files[i];
        bool loses = rules->engine == MERGE_ENGINE_FIRST_ROW ? file->sequences.min > candidates.max
                                                             : file->sequences.max < candidates.min;

        if (loses && file->candidates.size == 0)
            close_keyed_file(file);
    }
}

static int by_least_sequence(const void *left, const void *right)
{
    const keyed_file *a = left;
    const keyed_file *b = right;

    if (a->sequences.min != b->sequences.min)
        return a->sequences.min < b->sequences.min ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

/* A file whose sequence numbers lie apart from all others' need not have them decoded. */
static void sort_by_sequence(keyed_split *split)
{
    keyed_file *files = split->files;
    int64_t greatest = INT64_MIN;

    qsort(files, split->file_count, sizeof *files, by_least_sequence);
    for (size_t i = 0; i < split->file_count; i++) {
        number_bounds own = files[i].sequences;

        files[i].has_one_sequence =
            own.min == own.max || (own.min > greatest && (i + 1 == split->file_count ||
                                                          own.max < files[i + 1].sequences.min));
        greatest = MAX_OF(greatest, own.max);
    }
}

static void count_row_groups(scan_query *query, const keyed_file *file)
{
    const parquet_row_group *group = file->file->footer->row_groups;
    int64_t counted_to = 0;

    for (size_t i = 0; i < BUF_COUNT(&file->blocks, key_block); i++) {
        int64_t row = BUF_ITEMS(&file->blocks, key_block)[i].rows.first;

        query->counters.row_groups_read += row >= counted_to;
        for (; counted_to <= row; group++)
            counted_to = group->first_row + group->row_count;
    }
}

/* Keep the blocks that may have a key of `spans`, and the files that have such a block. */
static void keep_needed(keyed_split *split, const tarn__buf *spans)
{
    size_t kept = 0;

    for (size_t i = 0; i < split->file_count; i++) {
        keyed_file *file = &split->files[i];

        tarn__key_blocks_keep(&file->blocks, spans);
        if (file->blocks.size == 0) {
            close_keyed_file(file);
            continue;
        }
        count_row_groups(split->query, file);
        split->files[kept++] = *file;
    }
    split->file_count = kept;
}

static tarn_status open_files(keyed_split *split, tarn_error *err)
{
    const scan_query *query = split->query;
    /* The splits that the scan's threads open at once share the cores, or the store's depth. */
    size_t threads =
        MAX_OF(query->threads, query->io_depth) / MIN_OF(query->threads, query->source.split_count);
    tarn__buf spans = {0};
    tarn_status status =
        tarn__parallel_for(split->file_count, threads, open_if_it_may_match, split, err);

    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < split->file_count; i++)
        tarn__key_blocks_spans(&split->files[i].blocks, &split->files[i].candidates, &spans);
    status = tarn__buf_status(&spans, err);
    if (status == TARN_OK && spans.size)
        status = tarn__parallel_for(split->file_count, threads, open_if_it_only_hides, split, err);
    if (status == TARN_OK) {
        tarn__key_spans_unite(&spans);
        close_losers(split);
        keep_needed(split, &spans);
        sort_by_sequence(split);
    }
    tarn__buf_free(&spans);
    return status;
}

static void close_split(open_split *base)
{
    keyed_split *split = (keyed_split *)base;

    for (size_t i = 0; i < split->file_count; i++)
        close_keyed_file(&split->files[i]);
    tarn__buf_free(&split->cuts);
    free(split->files);
    free(split);
}

tarn_status tarn__keyed_split_open(scan_query *query, const scan_split *source, open_split **out,
                                   tarn_error *err)
{
    const merge_rules *rules = query->merge;
    const filter_ref *refs = rules->order_refs.items;
    keyed_file *files = calloc(source->file_count, sizeof *files);
    keyed_split *split = files ? malloc(sizeof *split) : NULL;
    tarn_status status;

    *out = NULL;
    if (!split) {
        free(files);
        return tarn__out_of_memory(err);
    }
    *split = (keyed_split){
        .base = {0, rules->function ? tarn__combine_part_open : tarn__pick_part_open, close_split},
        .query = query,
        .rules = rules,
        .key = {refs, rules->key_count, rules->allows_null_keys},
        .sequence = {refs + rules->key_count, rules->sequence_field_count, true,
                     rules->sequence_descends},
        .files = files,
        .file_count = source->file_count};
    for (size_t i = 0; i < source->file_count; i++)
        files[i].entry = &source->files[i];
    status = open_files(split, err);
    if (status == TARN_OK)
        status = tarn__keyed_split_cut(split, err);
    if (status == TARN_OK)
        *out = &split->base;
    else
        close_split(&split->base);
    return status;
}
