/* Chooses the file for each column, and opens only the files that are chosen. */
#include "read/joined_split.h"

#include <stdlib.h>

#include "base/remedy.h"
#include "base/text.h"
#include "read/prune.h"

/* ---- Choosing ---- */

static const char *name_of(const scan_file *file)
{
    const char *slash = strrchr(file->path, '/');

    return slash ? slash + 1 : file->path;
}

static bool has_column(const scan_file *file, const tarn_field *column)
{
    ptrdiff_t old = tarn__type_index_of_id(file->columns, column->id);

    if (old < 0 || !file->written_columns)
        return old >= 0;
    for (size_t i = 0; i < file->written_column_count; i++) {
        if (strcmp(file->written_columns[i], file->columns->fields[old].name) == 0)
            return true;
    }
    return false;
}

/* `*out` is NULL if no file has the column. Of two with one sequence, the first in the plan wins.
 */
static tarn_status find_supplier(const scan_split *source, const tarn_field *column,
                                 const scan_file **out, tarn_error *err)
{
    *out = NULL;
    for (const scan_file *file = source->files; file < source->files + source->file_count; file++) {
        if (!has_column(file, column))
            continue;
        if (tarn__file_is_dedicated(file->path))
            return tarn__fail_with_remedy(
                err, TARN_ERR_UNSUPPORTED, TARN_REMEDY_PLAN,
                "%s holds the column %s, and tarn reads no BLOB or vector files; leave the column "
                "out, or plan the files for an engine that can",
                file->path, column->name);
        if (!*out || file->max_sequence > (*out)->max_sequence)
            *out = file;
    }
    return TARN_OK;
}

/* A name such as `a.b` is of a field that was written apart from the rest of its column. */
static tarn_status check_whole_columns(const scan_file *file, tarn_error *err)
{
    for (size_t i = 0; i < file->written_column_count; i++) {
        const char *name = file->written_columns[i];

        if (strchr(name, '.') && tarn__type_index_of_name(file->columns, name) < 0)
            return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                              "%s holds the field %s alone, and tarn joins only whole columns",
                              file->path, name);
    }
    return TARN_OK;
}

static bool is_older(const scan_file *a, const scan_file *b)
{
    if (a->max_sequence != b->max_sequence)
        return a->max_sequence < b->max_sequence;
    return strcmp(name_of(a), name_of(b)) < 0;
}

/* Check that the files hold the same rows. The oldest has the deletion vector for all of them. */
static tarn_status find_oldest(const scan_split *source, const scan_file **out, tarn_error *err)
{
    const scan_file *oldest = NULL;

    for (const scan_file *file = source->files; file < source->files + source->file_count; file++) {
        tarn_status status;

        if (tarn__file_is_dedicated(file->path))
            continue;
        if (oldest && (file->first_row_id < 0 || file->first_row_id != oldest->first_row_id ||
                       file->rows != oldest->rows))
            return tarn__fail(err, TARN_ERR_CORRUPT,
                              "%s and %s are to be joined, but do not have the same row ids",
                              oldest->path, file->path);
        status = check_whole_columns(file, err);
        if (status != TARN_OK)
            return status;
        if (!oldest || is_older(file, oldest))
            oldest = file;
    }
    *out = oldest;
    if (!oldest)
        return tarn__fail(err, TARN_ERR_CORRUPT, "%s: no data file has its rows",
                          source->files->path);
    return TARN_OK;
}

/* Where a file is among those that are needed, which it joins if it is not yet. */
static size_t need_file(joined_split *split, const scan_file *entry)
{
    for (size_t i = 0; i < split->file_count; i++) {
        if (split->files[i].entry.path == entry->path)
            return i;
    }
    split->files[split->file_count].entry = *entry;
    split->files[split->file_count].entry.deletion_vector = NULL;
    return split->file_count++;
}

static tarn_status assign_refs(joined_split *split, const scan_split *source,
                               const scan_file *oldest, tarn_error *err)
{
    const scan_query *query = split->query;

    for (size_t i = 0; i < query->refs.count; i++) {
        const filter_ref *ref = &query->refs.items[i];
        const scan_file *supplier = NULL;
        tarn_status status = TARN_OK;

        if (tarn__column_list_find(query->source.partition_keys, ref->column) < 0)
            status = find_supplier(source, ref->fields[0], &supplier, err);
        if (status != TARN_OK)
            return status;
        /* Any file gives a partition's value, or the NULL of a column that all of them lack. */
        split->refs[i].file = supplier ? need_file(split, supplier) : 0;
    }
    if (split->file_count == 0)
        need_file(split, oldest);
    for (size_t i = 0; i < query->refs.count; i++) {
        tarn__buf *refs = &split->files[split->refs[i].file].refs;

        split->refs[i].ref = BUF_COUNT(refs, filter_ref);
        if (!tarn__buf_append(refs, &query->refs.items[i], sizeof(filter_ref)))
            return tarn__out_of_memory(err);
    }
    return TARN_OK;
}

/* ---- Opening ---- */

static tarn_status open_joined_file(joined_split *split, size_t number, tarn_error *err)
{
    scan_query *query = split->query;
    joined_file *file = &split->files[number];
    ref_list refs = {BUF_ITEMS(&file->refs, filter_ref), BUF_COUNT(&file->refs, filter_ref)};
    file_ref *filtered =
        tarn__arena_calloc(&split->arena, query_filter_refs(query), sizeof *filtered);
    tarn_status status;

    if (!filtered)
        return tarn__out_of_memory(err);
    status = tarn__file_open(query, &file->entry, &file->file, err);
    if (status == TARN_OK)
        status = tarn__file_bind(&query->source, file->file, refs, &file->binding, err);
    if (status == TARN_OK)
        status = tarn__file_prefetch_all(query, &file->binding, err);
    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < query_filter_refs(query); i++) {
        if (split->refs[i].file == number) {
            filtered[i] = file->binding.refs[split->refs[i].ref];
            file->is_filtered = true;
        }
    }
    file->statistics = (file_binding){.file = file->file, .refs = filtered};
    return TARN_OK;
}

/* The file that there is most to decode of. */
static const joined_file *find_largest(const joined_split *split)
{
    const joined_file *largest = split->files;
    double most = 0;

    for (const joined_file *file = split->files; file < split->files + split->file_count; file++) {
        double bytes = 0;

        for (size_t i = 0; i < file->file->footer->row_group_count; i++)
            bytes += tarn__file_decoded_size(&file->binding, i).bytes;
        if (bytes > most) {
            most = bytes;
            largest = file;
        }
    }
    return largest;
}

static tarn_status list_parts(joined_split *split, tarn_error *err)
{
    const joined_file *largest = find_largest(split);
    const parquet_footer *footer = largest->file->footer;

    for (size_t i = 0; i < footer->row_group_count; i++) {
        parquet_range part = {footer->row_groups[i].first_row, 0};
        int64_t end = part.first + footer->row_groups[i].row_count;
        int64_t step = tarn__slice_rows(split->query, &largest->binding, i);

        for (; part.first < end; part.first += part.count) {
            part.count = MIN_OF(step, end - part.first);
            tarn__buf_append(&split->parts, &part, sizeof part);
        }
    }
    split->base.part_count = BUF_COUNT(&split->parts, parquet_range);
    return tarn__buf_status(&split->parts, err);
}

static tarn_status start(joined_split *split, const scan_split *source, tarn_error *err)
{
    scan_query *query = split->query;
    const scan_file *oldest = NULL;
    tarn_status status = find_oldest(source, &oldest, err);

    if (status != TARN_OK)
        return status;
    split->files = tarn__arena_calloc(&split->arena, source->file_count, sizeof *split->files);
    split->refs = tarn__arena_calloc(&split->arena, query->refs.count, sizeof *split->refs);
    if (!split->files || !split->refs)
        return tarn__out_of_memory(err);
    status = assign_refs(split, source, oldest, err);
    for (size_t i = 0; i < split->file_count && status == TARN_OK; i++)
        status = open_joined_file(split, i, err);
    if (status == TARN_OK && oldest->deletion_vector)
        status = tarn__deleted_rows_read(query->io, oldest->deletion_vector, oldest->rows,
                                         &split->deleted, err);
    query->counters.bytes_read += split->deleted.bytes_read;
    return status == TARN_OK ? list_parts(split, err) : status;
}

static void close_split(open_split *base)
{
    joined_split *split = (joined_split *)base;

    for (size_t i = 0; i < split->file_count; i++) {
        tarn__file_binding_free(&split->files[i].binding);
        tarn__buf_free(&split->files[i].refs);
        tarn__file_close(split->files[i].file);
    }
    tarn__deleted_rows_free(&split->deleted);
    tarn__buf_free(&split->parts);
    tarn__arena_free(&split->arena);
    free(split);
}

tarn_status tarn__joined_split_open(scan_query *query, const scan_split *source, open_split **out,
                                    tarn_error *err)
{
    joined_split *split = malloc(sizeof *split);
    tarn_status status;

    *out = NULL;
    if (!split)
        return tarn__out_of_memory(err);
    *split = (joined_split){{0, tarn__joined_part_open, close_split}, query};
    status = start(split, source, err);
    if (status == TARN_OK)
        *out = &split->base;
    else
        close_split(&split->base);
    return status;
}
