#include "index/examine.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/text.h"
#include "index/collect.h"
#include "index/settings.h"
#include "parquet/prefetch.h"
#include "parquet/reader.h"
#include "variant/validate.h"

#define ROWS_PER_BATCH 2048
#define KEY_PREFIX "_KEY_"

typedef struct examination {
    const table_state *state;
    examined_file *files;
    tarn_index_depth depth;
    progress_meter *meter;
    index_settings settings;
    io_prefetcher *prefetcher; /* NULL unless the files are on a distant store */
    io_file *opened_ahead;     /* then one for each file, which is zeroed if it is not open */
} examination;

static tarn_status check_variants(const tarn_column *column, tarn_error *err)
{
    tarn_bytes checked = {0};
    tarn_variant variant = {0};
    tarn_status status = TARN_OK;

    for (size_t row = 0; status == TARN_OK && row < column->length; row++) {
        tarn_bytes metadata, value;

        if (tarn__column_is_null(column, row))
            continue;
        metadata = tarn__column_bytes(&column->children[VARIANT_METADATA_CHILD], row);
        value = tarn__column_bytes(&column->children[VARIANT_VALUE_CHILD], row);
        if (!checked.size || !bytes_equal(metadata, checked))
            status = tarn__variant_check_metadata(metadata.data, metadata.size, &variant, err);
        checked = metadata;
        if (status == TARN_OK)
            status = tarn__variant_check_value(value.data, value.size, &variant, err);
    }
    return status;
}

static tarn_status collect_column(const examination *job, const io_file *file,
                                  const parquet_footer *footer, const parquet_variant *variant,
                                  path_collector *collector, size_t number, tarn_error *err)
{
    parquet_reader *reader = NULL;
    const parquet_target target = {.node = variant->node};
    tarn_status status =
        tarn__parquet_prefetch_chunks(file, footer, &target, 1, NULL, PREFETCH_NOW, err);

    if (status == TARN_OK)
        status = tarn__parquet_reader_open(file, footer, &target, 1, &reader, err);
    for (size_t group = 0; status == TARN_OK && group < footer->row_group_count; group++) {
        parquet_range batch;

        status = tarn__parquet_reader_start(reader, group, NULL, 0, err);
        while (status == TARN_OK && tarn__parquet_reader_next(reader, ROWS_PER_BATCH, &batch)) {
            parquet_values values;

            status = tarn__parquet_reader_read(reader, 0, NULL, 0, &values, err);
            if (status != TARN_OK)
                break;
            status = check_variants(values.column, err);
            status = tarn__context(err, status, "%s: column %s", footer->name, variant->name);
            if (status == TARN_OK)
                status = tarn__collector_add_column(collector, number, values.column, 0,
                                                    values.column->length, err);
            if (status == TARN_OK)
                status = tarn__progress_add(job->meter, 0, err);
        }
    }
    tarn__parquet_reader_free(reader);
    return status;
}

/* Whether a scan gives a leaf's values as they are stored, so that their hashes will do. */
static bool is_read_unchanged(const tarn_type *stored, const tarn_type *written)
{
    tarn_value_kind kind = tarn__value_kind_of_type(stored);

    if (kind != tarn__value_kind_of_type(written))
        return false;
    return tarn__column_has_offsets(stored) || kind == TARN_VALUE_INTEGER ||
           (stored->precision == written->precision && stored->scale == written->scale);
}

/* A row that deletes a key may have it only in the key's copy, so that is taken if there is one. */
static const parquet_node *find_leaf(const parquet_footer *footer, const tarn_field *field)
{
    const parquet_node *leaf = tarn__parquet_child(footer->root, field->name);

    for (size_t i = 0; i < footer->root->child_count; i++) {
        const char *name = footer->root->children[i].name;

        if (starts_with(name, KEY_PREFIX) && strcmp(name + strlen(KEY_PREFIX), field->name) == 0)
            leaf = &footer->root->children[i];
    }
    if (!leaf || !leaf->is_leaf || leaf->rep_level || leaf->unsupported)
        return NULL;
    return is_read_unchanged(leaf->type, field->type) ? leaf : NULL;
}

/* Read an ordinary column for as long as it may get a Bloom filter. */
static tarn_status collect_values(const examination *job, const io_file *file,
                                  const parquet_footer *footer, const parquet_node *leaf,
                                  path_collector *collector, size_t position, tarn_error *err)
{
    parquet_reader *reader = NULL;
    tarn_status status =
        tarn__parquet_reader_open(file, footer, &(parquet_target){.node = leaf}, 1, &reader, err);

    for (size_t group = 0; status == TARN_OK && group < footer->row_group_count; group++) {
        parquet_range batch;

        status = tarn__parquet_reader_start(reader, group, NULL, 0, err);
        while (status == TARN_OK && tarn__collector_wants_values(collector, position) &&
               tarn__parquet_reader_next(reader, ROWS_PER_BATCH, &batch)) {
            parquet_values values;

            status = tarn__parquet_reader_read(reader, 0, NULL, 0, &values, err);
            if (status == TARN_OK)
                status = tarn__collector_add_values(collector, position, values.column, 0,
                                                    values.column->length, err);
            if (status == TARN_OK)
                status = tarn__progress_add(job->meter, 0, err);
        }
    }
    tarn__parquet_reader_free(reader);
    return status;
}

static tarn_status read_values(const examination *job, const io_file *file,
                               const parquet_footer *footer, examined_file *examined,
                               tarn_error *err)
{
    const tarn_type *row = examined->schema->schema->row;
    variant_columns variants = examined->schema->variants;
    path_collector *collector;
    tarn_status status = tarn__collector_new_for(job->state->newest->schema, row, &collector, err);

    for (size_t i = 0; status == TARN_OK && i < variants.count; i++) {
        const parquet_variant *variant = tarn__variant_in_footer(footer, row, &variants.items[i]);

        if (variant && variants.items[i].route)
            status = collect_column(job, file, footer, variant, collector, i, err);
    }
    for (size_t i = 0; status == TARN_OK && i < row->field_count; i++) {
        const parquet_node *leaf =
            tarn__collector_wants_values(collector, i) ? find_leaf(footer, &row->fields[i]) : NULL;

        if (leaf)
            status = collect_values(job, file, footer, leaf, collector, i, err);
    }
    if (status == TARN_OK)
        status = tarn__collector_finish(collector, footer, &examined->facts, err);
    tarn__collector_free(collector);
    return status;
}

static tarn_status open_file(const examination *job, const examined_file *examined, io_file *file,
                             tarn_error *err)
{
    tarn_status status =
        tarn__io_open(job->state->table->io, examined->path, examined->bytes, file, err);

    if (status == TARN_OK)
        status = tarn__prefetch_attach(job->prefetcher, file, err);
    if (status == TARN_OK)
        status = tarn__parquet_prefetch_footer(file, job->depth == TARN_INDEX_DEEP, err);
    if (status != TARN_OK)
        tarn__io_close(file);
    return status;
}

static tarn_status read_file(const examination *job, examined_file *examined, tarn_error *err)
{
    const tarn_type *row = examined->schema->schema->row;
    parquet_footer *footer = NULL;
    io_file own = {0};
    io_file *file = job->opened_ahead ? &job->opened_ahead[examined - job->files] : &own;
    tarn_status status = file->ops ? TARN_OK : open_file(job, examined, file, err);

    if (status == TARN_OK)
        status = tarn__parquet_footer_read(file, row, &footer, err);
    if (status != TARN_OK)
        goto done;
    if (footer->row_count != examined->rows || footer->file_size != examined->bytes)
        status =
            tarn__fail(err, TARN_ERR_CORRUPT,
                       "%s has %lld rows in %lld bytes, but its manifest says %lld in %lld",
                       examined->path, (long long)footer->row_count, (long long)footer->file_size,
                       (long long)examined->rows, (long long)examined->bytes);
    else if (job->depth == TARN_INDEX_DEEP)
        status = read_values(job, file, footer, examined, err);
    else
        status = tarn__facts_from_footer(footer, row, &examined->facts, err);
    if (status == TARN_OK)
        tarn__stats_set_trim(&examined->facts->statistics,
                             tarn__stats_budget(&job->settings, examined->bytes));
done:
    tarn__parquet_footer_free(footer);
    tarn__io_close(file);
    return status;
}

/* No statistics, since the same rows may have their Variants in another file. */
static tarn_status pass_over(const examination *job, examined_file *file, tarn_error *err)
{
    file_facts *facts;
    tarn_status status = tarn__facts_new(NULL, NULL, file->schema->variants, &facts, err);

    if (status != TARN_OK) {
        tarn__facts_free(facts);
        return status;
    }
    facts->depth = job->depth;
    file->facts = facts;
    return TARN_OK;
}

/* A table without Variants may be of a format that tarn does not read, and that is no fault. */
static bool has_nothing_to_read(const examined_file *file)
{
    const char *extension = strrchr(file->path, '.');

    return file->lacks_variants ||
           (!file->schema->variants.count && (!extension || strcmp(extension, ".parquet") != 0));
}

static tarn_status examine(void *user, size_t item, size_t worker, tarn_error *err)
{
    const examination *job = user;
    examined_file *file = &job->files[item];
    tarn_error cause;
    tarn_status status =
        has_nothing_to_read(file) ? pass_over(job, file, &cause) : read_file(job, file, &cause);

    (void)worker;
    /* These say nothing about the file. */
    if (status == TARN_ERR_NOMEM || status == TARN_ERR_CANCELLED || status == TARN_ERR_UNAVAILABLE)
        return tarn__fail(err, status, "%s", cause.message);
    if (status != TARN_OK) {
        file->problem = malloc(sizeof cause);
        if (!file->problem)
            return tarn__out_of_memory(err);
        *file->problem = cause;
    }
    return tarn__progress_add(job->meter, 1, err);
}

/* A file that cannot be opened now is tried again in its turn, and the failure is reported then. */
static tarn_status open_ahead(examination *job, size_t count, tarn_error *err)
{
    size_t depth = count ? tarn__io_depth(job->state->table->io, job->files->path) : 1;

    if (depth == 1)
        return TARN_OK;
    job->opened_ahead = calloc(count, sizeof *job->opened_ahead);
    if (!job->opened_ahead)
        return tarn__out_of_memory(err);

    tarn_status status = tarn__prefetcher_new(depth, &job->prefetcher, err);

    for (size_t i = 0; status == TARN_OK && i < count; i++)
        if (!has_nothing_to_read(&job->files[i]))
            (void)open_file(job, &job->files[i], &job->opened_ahead[i], NULL);
    return status;
}

tarn_status tarn__examine_files(const table_state *state, examined_file *files, size_t count,
                                tarn_index_depth depth, size_t threads, progress_meter *meter,
                                tarn_error *err)
{
    examination job = {state, files, depth, meter};
    tarn_status status = tarn__settings_read(state->newest->schema, &job.settings, err);

    if (status == TARN_OK)
        status = open_ahead(&job, count, err);
    if (status == TARN_OK)
        status = tarn__parallel_for(count, threads, examine, &job, err);
    for (size_t i = 0; job.opened_ahead && i < count; i++)
        tarn__io_close(&job.opened_ahead[i]);
    free(job.opened_ahead);
    tarn__prefetcher_free(job.prefetcher);
    tarn__settings_free(&job.settings);
    return status;
}

void tarn__examined_clear(examined_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tarn__facts_free(files[i].facts);
        free(files[i].problem);
        files[i].facts = NULL;
        files[i].problem = NULL;
    }
}

tarn_status tarn__threads_wanted(int32_t option, size_t *threads, tarn_error *err)
{
    *threads = tarn__thread_count((size_t)MAX_OF(option, 0));
    return option < 0 ? tarn__fail(err, TARN_ERR_INVALID, "threads must not be negative") : TARN_OK;
}
