/* Skips row groups by the footer's statistics, and pages by the page index. */
#include <math.h>

#include "read/file.h"

/*
 * Threads hand their rows over in order, and may hold only so many that are not yet due. A row
 * group whose rows would pass this is sliced, or all threads but one would wait. Where there are
 * fewer row groups than threads, smaller slices keep them all busy.
 */
#define SLICE_BYTES ((int64_t)24 << 20)
#define MIN_SLICE_BYTES ((int64_t)2 << 20)
#define MIN_SLICE_ROWS 8192
#define MAX_SLICES 256 /* for a file, shared among its row groups */
#define MAX_OWN_SLICES 16

#define LEAVES_PER_REF 3

/* One leaf's pages, and the one that holds the rows being judged. */
typedef struct leaf_pages {
    parquet_page_index index;
    size_t at;
    parquet_stats chunk; /* for a leaf with no pages */
} leaf_pages;

typedef struct pruner {
    const open_file *file;
    size_t row_group;
    leaf_pages *pages; /* LEAVES_PER_REF for each of the filter's refs; NULL for the row group */
    filter_stats stats;
} pruner;

static const parquet_stats *page_stats(const leaf_pages *leaf)
{
    return leaf->index.count ? &leaf->index.pages[leaf->at].stats : &leaf->chunk;
}

static const filter_stats *describe_ref(void *context, size_t number)
{
    pruner *p = context;
    const file_ref *ref = &p->file->refs[number];

    if (ref->constant) {
        tarn__stats_constant(&p->stats, ref->constant);
    } else if (p->pages) {
        const leaf_pages *pages = &p->pages[number * LEAVES_PER_REF];

        tarn__stats_of_leaves(&ref->leaves, page_stats(&pages[0]), page_stats(&pages[1]),
                              page_stats(&pages[2]), &p->stats);
    } else {
        tarn__stats_of_row_group(p->file->footer, p->row_group, &ref->leaves, &p->stats);
    }
    return &p->stats;
}

static stats_verdict judge(const scan_query *query, pruner *p, stats_verdict *terms)
{
    stats_provider provider = {describe_ref, p};

    return query->filter ? tarn__filter_judge(query->filter, &provider, terms) : STATS_EVERY_ROW;
}

/* ---- Row groups ---- */

/* A guess at the columns' size in memory; 0 if a slice could not find its pages. */
static double decoded_size(const scan_query *query, const open_file *file, size_t row_group)
{
    const parquet_chunk *chunks = file->footer->row_groups[row_group].chunks;
    double size = 0;

    for (size_t i = 0; i < query_ref_count(query); i++) {
        const parquet_target *target;
        const parquet_node *node;

        if (file->refs[i].constant)
            continue;
        target = &BUF_ITEMS(&file->targets, parquet_target)[file->refs[i].input];
        node = target->node;
        if (target->is_path)
            node = tarn__parquet_place(node, target->steps, target->step_count).slot.group;
        for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
            if (tarn__parquet_all_null(file->footer, row_group, file->footer->leaves[leaf]))
                continue;
            if (chunks[leaf].offset_index.size == 0)
                return 0;
            size += 2 * (double)chunks[leaf].pages.size + 4 * (double)chunks[leaf].value_count;
        }
    }
    return size;
}

static int64_t slice_rows(const scan_query *query, const open_file *file, size_t row_group)
{
    int64_t rows = file->footer->row_groups[row_group].row_count;
    double size = query->threads > 1 ? decoded_size(query, file, row_group) : 0;
    double groups = (double)query->source.file_count * (double)file->footer->row_group_count;
    double for_threads = MIN_OF(ceil((double)query->threads / groups), size / MIN_SLICE_BYTES);
    size_t most = MAX_OF(MAX_SLICES / file->footer->row_group_count, MAX_OWN_SLICES);
    int64_t slices = (int64_t)MIN_OF(MAX_OF(ceil(size / SLICE_BYTES), for_threads), (double)most);

    return slices > 1 ? MAX_OF(rows / slices + 1, MIN_SLICE_ROWS) : rows;
}

tarn_status tarn__file_list_parts(const scan_query *query, open_file *file, tarn_error *err)
{
    pruner p = {.file = file};

    for (; p.row_group < file->footer->row_group_count; p.row_group++) {
        int64_t rows = file->footer->row_groups[p.row_group].row_count;
        file_part part = {p.row_group};
        int64_t step;

        if (judge(query, &p, NULL) == STATS_NO_ROW)
            continue;
        step = slice_rows(query, file, p.row_group);
        for (; part.rows.first < rows; part.rows.first += part.rows.count) {
            part.rows.count = MIN_OF(step, rows - part.rows.first);
            tarn__buf_append(&file->parts, &part, sizeof part);
        }
    }
    return tarn__buf_status(&file->parts, err);
}

/* ---- Pages ---- */

static tarn_status load_leaf(scan_query *query, const pruner *p, const parquet_node *leaf,
                             tarn__arena *arena, leaf_pages *out, tarn_error *err)
{
    const parquet_footer *footer = p->file->footer;
    tarn_status status;

    tarn__parquet_chunk_stats(footer, p->row_group, leaf, &out->chunk);
    if (out->chunk.all_null ||
        footer->row_groups[p->row_group].chunks[leaf->first_leaf].column_index.size == 0)
        return TARN_OK;
    status =
        tarn__parquet_page_index(&p->file->io, footer, p->row_group, leaf, arena, &out->index, err);
    query->counters.bytes_read += out->index.bytes_read;
    return status;
}

static tarn_status load_pages(scan_query *query, pruner *p, tarn__arena *arena, tarn_error *err)
{
    tarn_status status = TARN_OK;

    p->pages =
        tarn__arena_calloc(arena, query_filter_refs(query) * LEAVES_PER_REF, sizeof *p->pages);
    if (!p->pages)
        return tarn__out_of_memory(err);
    for (size_t ref = 0; ref < query_filter_refs(query); ref++) {
        const stats_leaves *leaves = &p->file->refs[ref].leaves;
        const parquet_node *nodes[LEAVES_PER_REF] = {leaves->metadata, leaves->value,
                                                     leaves->typed};

        for (size_t i = 0; i < LEAVES_PER_REF && status == TARN_OK; i++) {
            if (nodes[i])
                status =
                    load_leaf(query, p, nodes[i], arena, &p->pages[ref * LEAVES_PER_REF + i], err);
        }
    }
    return status;
}

/* Move every leaf to the page that holds `row`. Returns where the first of those pages ends. */
static int64_t seek_pages(leaf_pages *leaves, size_t count, int64_t row, int64_t end)
{
    for (leaf_pages *leaf = leaves; leaf < leaves + count; leaf++) {
        const parquet_page *pages = leaf->index.pages;

        while (leaf->at + 1 < leaf->index.count && pages[leaf->at + 1].first_row <= row)
            leaf->at++;
        if (leaf->at + 1 < leaf->index.count)
            end = MIN_OF(end, pages[leaf->at + 1].first_row);
    }
    return end;
}

static void add_range(tarn__buf *ranges, parquet_range range)
{
    size_t count = BUF_COUNT(ranges, parquet_range);
    parquet_range *last = count ? &BUF_ITEMS(ranges, parquet_range)[count - 1] : NULL;

    if (last && last->first + last->count == range.first)
        last->count += range.count;
    else
        tarn__buf_append(ranges, &range, sizeof range);
}

tarn_status tarn__file_list_ranges(scan_query *query, const open_file *file, const file_part *part,
                                   stats_verdict *verdicts, tarn__buf *ranges, tarn_error *err)
{
    pruner p = {file, part->row_group};
    int64_t end = part->rows.first + part->rows.count;
    tarn__arena arena = {0};
    tarn_status status;

    if (judge(query, &p, verdicts) == STATS_EVERY_ROW) {
        add_range(ranges, part->rows);
        return tarn__buf_status(ranges, err);
    }
    status = load_pages(query, &p, &arena, err);
    for (int64_t row = part->rows.first, stop; row < end && status == TARN_OK; row = stop) {
        stop = seek_pages(p.pages, query_filter_refs(query) * LEAVES_PER_REF, row, end);
        if (judge(query, &p, NULL) != STATS_NO_ROW)
            add_range(ranges, (parquet_range){row, stop - row});
    }
    tarn__arena_free(&arena);
    return status == TARN_OK ? tarn__buf_status(ranges, err) : status;
}
