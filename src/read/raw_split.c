/* A split of one file that needs no merge. A part is a row group, or a slice of a large one. */
#include <math.h>
#include <stdlib.h>

#include "read/file_reader.h"
#include "read/project.h"
#include "read/prune.h"
#include "read/split.h"

/*
 * Threads hand their rows over in order, and may hold only so many that are not yet due. A row
 * group whose rows would pass this is sliced, or all threads but one would wait. Where there are
 * fewer row groups than threads, smaller slices keep them all busy. On local files each thread gets
 * several, if they cost little to open: the rows that wait then reuse a little memory many times.
 */
#define SLICE_BYTES ((int64_t)24 << 20)
#define MIN_SLICE_BYTES ((int64_t)2 << 20)
#define LOCAL_SLICES_PER_THREAD 4
#define MIN_SLICE_TO_DICTIONARY 64
#define MIN_SLICE_ROWS 8192
#define MAX_SLICES 256 /* for a file, shared among its row groups */
#define MAX_OWN_SLICES 16

typedef struct raw_part {
    size_t row_group;
    parquet_range rows; /* counted from the start of the file */
} raw_part;

typedef struct raw_split {
    open_split base;
    scan_query *query;
    open_file *file;
    file_binding binding;
    tarn__buf parts; /* raw_part */
} raw_split;

typedef struct raw_reader {
    part_reader base;
    scan_query *query;
    file_reader *file;
    projector projector;
    stats_verdict verdicts[];
} raw_reader;

/* ---- Reading a part ---- */

static tarn_status read_rows(part_reader *base, read_step *step, tarn_column *out, tarn_error *err)
{
    raw_reader *reader = (raw_reader *)base;
    size_t max_rows = tarn__projector_filters(&reader->projector)
                          ? step->max_rows
                          : MIN_OF(step->max_rows, step->max_matches);
    file_batch *batch;
    tarn_status status = tarn__file_reader_next(reader->file, max_rows, &batch, err);

    step->is_at_end = !batch;
    if (!batch)
        return status;
    reader->projector.encoded = step->encoded;
    status = tarn__project(&reader->projector, &batch->rows, step->max_matches, out, err);
    step->rows = (size_t)batch->span.count;
    step->decoded_bytes = batch->rows.decoded_bytes;
    if (status != TARN_OK)
        return tarn__file_reader_recover(reader->file, status, err);
    reader->query->counters.rows_read += batch->span.count;
    return TARN_OK;
}

static void close_part(part_reader *base)
{
    raw_reader *reader = (raw_reader *)base;

    tarn__file_reader_close(reader->file);
    tarn__projector_free(&reader->projector);
    free(reader);
}

static tarn_status open_part(const open_split *base, size_t number, part_reader **out,
                             tarn_error *err)
{
    const raw_split *split = (const raw_split *)base;
    const raw_part *part = &BUF_ITEMS(&split->parts, raw_part)[number];
    scan_query *query = split->query;
    size_t terms = query->filter ? query->filter->term_count : 0;
    raw_reader *reader = calloc(1, sizeof *reader + terms * sizeof(stats_verdict));
    tarn__buf ranges = {0};
    tarn_status status;

    *out = NULL;
    if (!reader)
        return tarn__out_of_memory(err);
    reader->base = (part_reader){read_rows, close_part};
    reader->query = query;
    reader->projector = (projector){.query = query, .verdicts = reader->verdicts};
    query->counters.row_groups_read +=
        part->rows.first == split->file->footer->row_groups[part->row_group].first_row;
    tarn__prune_row_group(query, &split->binding, part->row_group, reader->verdicts);
    status = tarn__prune_pages(query, &split->binding, part->row_group, part->rows, &ranges, err);
    if (status == TARN_OK)
        status = tarn__file_reader_open(query, &split->binding, BUF_ITEMS(&ranges, parquet_range),
                                        BUF_COUNT(&ranges, parquet_range), &reader->file, err);
    tarn__buf_free(&ranges);
    if (status == TARN_OK)
        *out = &reader->base;
    else
        close_part(&reader->base);
    return status;
}

/* ---- Listing the parts ---- */

int64_t tarn__slice_rows(const scan_query *query, const file_binding *binding, size_t row_group)
{
    const parquet_footer *footer = binding->file->footer;
    int64_t rows = footer->row_groups[row_group].row_count;
    decoded_size guess = tarn__file_decoded_size(binding, row_group);
    double size = query->threads > 1 && guess.has_page_index ? guess.bytes : 0;
    double groups = (double)query->source.file_count * (double)footer->row_group_count;
    double per_group = (double)query->threads / groups;
    double for_memory = query->prefetcher
                            ? 0
                            : MIN_OF(floor(LOCAL_SLICES_PER_THREAD * per_group),
                                     size / (MIN_SLICE_TO_DICTIONARY * guess.dictionary_bytes + 1));
    double for_threads = MIN_OF(MAX_OF(ceil(per_group), for_memory), size / MIN_SLICE_BYTES);
    size_t most = MAX_OF(MAX_SLICES / footer->row_group_count, MAX_OWN_SLICES);
    int64_t slices = (int64_t)MIN_OF(MAX_OF(ceil(size / SLICE_BYTES), for_threads), (double)most);

    return slices > 1 ? MAX_OF(rows / slices + 1, MIN_SLICE_ROWS) : rows;
}

static tarn_status list_parts(raw_split *split, tarn_error *err)
{
    const parquet_footer *footer = split->file->footer;

    for (size_t i = 0; i < footer->row_group_count; i++) {
        int64_t end = footer->row_groups[i].first_row + footer->row_groups[i].row_count;
        raw_part part = {i, {footer->row_groups[i].first_row, 0}};
        int64_t step;

        if (tarn__prune_row_group(split->query, &split->binding, i, NULL) == STATS_NO_ROW)
            continue;
        step = tarn__slice_rows(split->query, &split->binding, i);
        for (; part.rows.first < end; part.rows.first += part.rows.count) {
            part.rows.count = MIN_OF(step, end - part.rows.first);
            tarn__buf_append(&split->parts, &part, sizeof part);
        }
    }
    split->base.part_count = BUF_COUNT(&split->parts, raw_part);
    return tarn__buf_status(&split->parts, err);
}

/* Where the filter may pass few rows, the other columns are fetched only as they are needed. */
static tarn_status prefetch_parts(const raw_split *split, tarn_error *err)
{
    const scan_query *query = split->query;
    bool *is_wanted = calloc(split->file->footer->row_group_count, sizeof *is_wanted);
    size_t sure_refs = query->refs.count;
    tarn_status status;

    if (!is_wanted)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < split->base.part_count; i++) {
        size_t group = BUF_ITEMS(&split->parts, raw_part)[i].row_group;

        if (query->filter && !is_wanted[group] &&
            tarn__prune_row_group(query, &split->binding, group, NULL) != STATS_EVERY_ROW)
            sure_refs = query_filter_refs(query);
        is_wanted[group] = true;
    }
    status = tarn__file_prefetch(query, &split->binding, sure_refs, is_wanted, err);
    free(is_wanted);
    return status;
}

/* A bare file's columns are its own, so one that cannot be read is refused even with no rows. */
static tarn_status check_readable(const raw_split *split, tarn_error *err)
{
    file_reader *reader;
    tarn_status status =
        tarn__file_reader_open(split->query, &split->binding, NULL, 0, &reader, err);

    tarn__file_reader_close(reader);
    return status;
}

static void close_split(open_split *base)
{
    raw_split *split = (raw_split *)base;

    tarn__buf_free(&split->parts);
    tarn__file_binding_free(&split->binding);
    tarn__file_close(split->file);
    free(split);
}

tarn_status tarn__raw_split_open(scan_query *query, open_file *file, open_split **out,
                                 tarn_error *err)
{
    raw_split *split = malloc(sizeof *split);
    tarn_status status;

    *out = NULL;
    if (!split) {
        tarn__file_close(file);
        return tarn__out_of_memory(err);
    }
    *split = (raw_split){{0, open_part, close_split}, query, file};
    status = tarn__file_bind(&query->source, file, query->refs, &split->binding, err);
    if (status == TARN_OK)
        status = list_parts(split, err);
    if (status == TARN_OK && query->prefetcher && split->base.part_count)
        status = prefetch_parts(split, err);
    if (status == TARN_OK && !file->entry->columns)
        status = check_readable(split, err);
    if (status == TARN_OK)
        *out = &split->base;
    else
        close_split(&split->base);
    return status;
}
