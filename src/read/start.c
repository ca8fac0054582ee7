/* The ways to start a scan. Each finds a source, and then all go on alike. */
#include <stdlib.h>

#include "base/parallel.h"
#include "base/sized.h"
#include "catalog/table.h"
#include "read/merge_rules.h"
#include "read/scan.h"
#include "read/source.h"

#define DEFAULT_BATCH_ROWS 8192

static tarn_status read_options(const tarn_scan_options *given, bool is_of_table,
                                tarn_scan_options *options, tarn_error *err)
{
    tarn_status status = tarn__copy_sized(options, sizeof *options, given, err);

    if (status != TARN_OK)
        return status;
    if (!is_of_table && (options->snapshot || options->tag))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "a snapshot or a tag can be chosen only for a whole table");
    if (options->select && options->select_list)
        return tarn__fail(err, TARN_ERR_INVALID, "give a select list as text or built, not both");
    if (options->batch_rows > TARN_SCAN_MAX_BATCH_ROWS)
        return tarn__fail(err, TARN_ERR_LIMIT, "a batch can have at most %d rows",
                          TARN_SCAN_MAX_BATCH_ROWS);
    return TARN_OK;
}

static tarn_status new_scan(tarn_io *io, tarn_scan **out, tarn_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    if (!io)
        return tarn_io_builtin(NULL, NULL, &(*out)->query.io, err);
    (*out)->query.io = tarn__io_retain(io);
    return TARN_OK;
}

static tarn_status bind_expressions(tarn__arena *arena, const tarn_scan_options *options,
                                    scan_query *query, tarn_error *err)
{
    const tarn_type *row = query->source.row;
    tarn_status status =
        options->select_list
            ? tarn__select_bind_list(arena, options->select_list, row, &query->select, err)
            : tarn__select_bind(arena, options->select, row, &query->select, err);
    size_t first;
    filter_ref *refs;

    if (status == TARN_OK && options->filter)
        status = tarn__filter_bind(arena, options->filter, row, &query->filter, err);
    if (status != TARN_OK)
        return status;
    first = query_filter_refs(query);
    refs = tarn__arena_calloc(arena, first + query->select->ref_count, sizeof *refs);
    if (!refs)
        return tarn__out_of_memory(err);
    query->refs = (ref_list){refs, first + query->select->ref_count};
    for (size_t i = 0; i < query->refs.count; i++)
        refs[i] = i < first ? query->filter->refs[i] : query->select->refs[i - first];
    return TARN_OK;
}

/* `path` stands for all the files. Who asks for one thread gets no others, even to wait. */
static tarn_status start_prefetcher(scan_query *query, const char *path, uint32_t threads,
                                    tarn_error *err)
{
    size_t depth = path ? tarn__io_depth(query->io, path) : 1;

    query->io_depth = threads == 1 ? 1 : depth;
    if (depth == 1 || query->prefetcher)
        return TARN_OK;
    return tarn__prefetcher_new(query->io_depth, &query->prefetcher, err);
}

/* Set up the query, given its source. */
static tarn_status bind_query(tarn_scan *scan, const tarn_scan_options *options, tarn_error *err)
{
    scan_query *query = &scan->query;
    tarn_status status = bind_expressions(&scan->arena, options, query, err);

    if (status == TARN_OK)
        status = tarn__merge_rules_read(&scan->arena, query, &query->merge, err);
    if (status == TARN_OK)
        status =
            start_prefetcher(query, query->source.file_count ? query->source.files->path : NULL,
                             options->threads, err);
    if (status != TARN_OK)
        return status;
    query->limit = options->has_limit ? options->limit : UINT64_MAX;
    query->batch_rows = options->batch_rows ? options->batch_rows : DEFAULT_BATCH_ROWS;
    query->canonical_variants = options->canonical_variants;
    query->threads = tarn__thread_count(options->threads);
    /* Reading ahead for the first few rows would be wasted. */
    if (!query->filter && query->limit <= DEFAULT_BATCH_ROWS)
        query->threads = 1;
    tarn__progress_start(&query->progress, options->progress, "scanning", "files",
                         query->source.file_count);
    if (scan->stats.files_total == 0)
        scan->stats.files_total = (int64_t)query->source.file_count;
    query->type = tarn__batch_type_new(query->select->type);
    return query->type ? TARN_OK : tarn__out_of_memory(err);
}

/* `first` is as for tarn__pipeline_new(). */
static tarn_status finish(tarn_status status, tarn_scan *scan, open_split *first, tarn_scan **out,
                          tarn_error *err)
{
    if (status == TARN_OK)
        status = tarn__pipeline_new(&scan->query, first, &scan->pipeline, err);
    else
        tarn__split_close(first);
    if (status == TARN_OK)
        *out = scan;
    else
        tarn_scan_free(scan);
    return status;
}

static tarn_status check_arguments(bool are_given, tarn_scan **out, tarn_error *err)
{
    if (out)
        *out = NULL;
    return are_given && out ? TARN_OK
                            : tarn__fail(err, TARN_ERR_INVALID, "start scan: an argument is NULL");
}

/* ---- Tables ---- */

static tarn_status use_plan(tarn_scan *scan, const tarn_table *table, const tarn_plan *plan,
                            split_choice chosen, const tarn_scan_options *options, tarn_error *err)
{
    tarn_status status =
        tarn__source_from_plan(&scan->arena, plan, chosen, &scan->query.source, err);

    if (status == TARN_OK)
        status = bind_query(scan, options, err);
    return tarn__context(err, status, "cannot scan %s.%s", table->database, table->name);
}

static tarn_status plan_table(tarn_scan *scan, const tarn_table *table,
                              const tarn_scan_options *options, tarn_error *err)
{
    tarn_plan_options wanted = TARN_INIT(tarn_plan_options);
    tarn_plan *plan = NULL;
    tarn_status status;

    wanted.filter = options->filter;
    wanted.snapshot = options->snapshot;
    wanted.tag = options->tag;
    wanted.progress = options->progress;
    status = tarn_plan_create(table, &wanted, &plan, err);
    scan->stats.files_total = tarn_plan_files_total(plan);
    if (status == TARN_OK)
        status = use_plan(scan, table, plan, (split_choice){0, tarn_plan_split_count(plan)},
                          options, err);
    if (status == TARN_OK && tarn_plan_warning(plan) &&
        !(scan->warning = tarn__arena_strdup(&scan->arena, tarn_plan_warning(plan))))
        status = tarn__out_of_memory(err);
    if (status == TARN_OK && tarn_plan_hint(plan) &&
        !(scan->hint = tarn__arena_strdup(&scan->arena, tarn_plan_hint(plan))))
        status = tarn__out_of_memory(err);
    scan->warning_remedy = tarn_plan_warning_remedy(plan);
    tarn_plan_free(plan);
    return status;
}

tarn_status tarn_scan_table(const tarn_table *table, const tarn_scan_options *options,
                            tarn_scan **out, tarn_error *err)
{
    tarn_scan_options chosen;
    tarn_scan *scan = NULL;
    tarn_status status = check_arguments(table != NULL, out, err);

    if (status == TARN_OK)
        status = read_options(options, true, &chosen, err);
    if (status == TARN_OK)
        status = new_scan(table->io, &scan, err);
    if (status == TARN_OK)
        status = plan_table(scan, table, &chosen, err);
    return finish(status, scan, NULL, out, err);
}

tarn_status tarn_scan_split(const tarn_table *table, const tarn_plan *plan, size_t split,
                            const tarn_scan_options *options, tarn_scan **out, tarn_error *err)
{
    tarn_scan_options chosen;
    tarn_scan *scan = NULL;
    tarn_status status = check_arguments(table && plan, out, err);

    if (status == TARN_OK && split >= tarn_plan_split_count(plan))
        status = tarn__fail(err, TARN_ERR_INVALID, "there is no split %zu in a plan of %zu", split,
                            tarn_plan_split_count(plan));
    if (status == TARN_OK)
        status = read_options(options, false, &chosen, err);
    if (status == TARN_OK)
        status = new_scan(table->io, &scan, err);
    if (status == TARN_OK)
        status = use_plan(scan, table, plan, (split_choice){split, 1}, &chosen, err);
    return finish(status, scan, NULL, out, err);
}

tarn_status tarn__scan_splits(const tarn_table *table, const tarn_plan *plan, const size_t *splits,
                              size_t count, const tarn_scan_options *options, tarn_scan **out,
                              tarn_error *err)
{
    tarn_scan *scan = NULL;
    tarn_status status = new_scan(table->io, &scan, err);

    if (status == TARN_OK)
        status = use_plan(scan, table, plan, (split_choice){0, count, splits}, options, err);
    return finish(status, scan, NULL, out, err);
}

tarn_status tarn_scan_task(tarn_io *io, const char *task, const tarn_scan_options *options,
                           tarn_scan **out, tarn_error *err)
{
    tarn_scan_options chosen;
    tarn_scan *scan = NULL;
    tarn_status status = check_arguments(task != NULL, out, err);

    if (status == TARN_OK)
        status = read_options(options, false, &chosen, err);
    if (status == TARN_OK)
        status = new_scan(io, &scan, err);
    if (status == TARN_OK)
        status = tarn__source_from_task(&scan->arena, task, &scan->query.source, err);
    if (status == TARN_OK)
        status = bind_query(scan, &chosen, err);
    return finish(status, scan, NULL, out, err);
}

/* ---- Bare files ---- */

static tarn_status bind_to_file(tarn_scan *scan, const open_file *file,
                                const tarn_scan_options *options, tarn_error *err)
{
    scan_source *source = &scan->query.source;
    tarn_status status;

    *source = (scan_source){.row = tarn__type_copy(&scan->arena, file->footer->root->type),
                            .files = file->entry,
                            .file_count = 1};
    if (file->footer->warning)
        scan->warning = tarn__arena_strdup(&scan->arena, file->footer->warning);
    if (!source->row || (file->footer->warning && !scan->warning))
        return tarn__out_of_memory(err);
    status = tarn__source_split_by_file(&scan->arena, source, err);
    return status == TARN_OK ? bind_query(scan, options, err) : status;
}

static tarn_status use_file(tarn_scan *scan, const char *path, const tarn_scan_options *options,
                            open_split **split, tarn_error *err)
{
    scan_file *entry = tarn__arena_calloc(&scan->arena, 1, sizeof *entry);
    open_file *file;
    tarn_status status;

    if (!entry || !(entry->path = tarn__arena_strdup(&scan->arena, path)))
        return tarn__out_of_memory(err);
    entry->bytes = -1;
    status = start_prefetcher(&scan->query, path, options->threads, err);
    if (status != TARN_OK)
        return status;
    status = tarn__file_open(&scan->query, entry, &file, err);
    if (status != TARN_OK)
        return status;
    status = bind_to_file(scan, file, options, err);
    if (status == TARN_OK)
        return tarn__raw_split_open(&scan->query, file, split, err);
    tarn__file_close(file);
    return tarn__context(err, status, "cannot scan %s", path);
}

tarn_status tarn_scan_file(tarn_io *io, const char *path, const tarn_scan_options *options,
                           tarn_scan **out, tarn_error *err)
{
    tarn_scan_options chosen;
    tarn_scan *scan = NULL;
    open_split *split = NULL;
    tarn_status status = check_arguments(path != NULL, out, err);

    if (status == TARN_OK)
        status = read_options(options, false, &chosen, err);
    if (status == TARN_OK)
        status = new_scan(io, &scan, err);
    if (status == TARN_OK)
        status = use_file(scan, path, &chosen, &split, err);
    return finish(status, scan, split, out, err);
}
