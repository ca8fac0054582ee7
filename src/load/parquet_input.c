#include "load/parquet_input.h"

#include <inttypes.h>

#include "base/remedy.h"
#include "load/row_mapper.h"
#include "parquet/prefetch.h"
#include "parquet/reader.h"
#include "write/file_fit.h"
#include "write/notices.h"

#define BATCH_ROWS 4096

typedef struct parquet_input {
    tarn_writer *writer;
    parquet_footer *footer;
    parquet_reader *reader;
    column_rules rules;
    row_mapper *mapper;
    tarn_column batch; /* its children are shallow copies of the reader's columns */
    progress_meter meter;
    tarn__arena arena;
} parquet_input;

static tarn_status read_batch(parquet_input *input, size_t rows, tarn_error *err)
{
    for (size_t i = 0; i < input->batch.child_count; i++) {
        parquet_values values;
        tarn_status status = tarn__parquet_reader_read(input->reader, i, NULL, 0, &values, err);

        if (status != TARN_OK)
            return status;
        input->batch.children[i] = *values.column;
    }
    input->batch.length = rows;
    return TARN_OK;
}

/* The batch has failed: find its first row that fails. `first_row` counts from 0 in the file. */
static tarn_status blame_row(parquet_input *input, int64_t first_row, tarn_status failure,
                             tarn_error *err)
{
    for (size_t row = 0; failure != TARN_ERR_NOMEM && row < input->batch.length; row++) {
        tarn_status status = tarn__mapper_check_row(input->mapper, &input->batch, row, err);

        if (status != TARN_OK)
            return tarn__context(err, status, "%s: row %" PRId64, input->footer->name,
                                 first_row + (int64_t)row + 1);
    }
    return tarn__context(err, failure, "%s", input->footer->name);
}

static tarn_status load_batch(parquet_input *input, size_t row_group, parquet_range rows,
                              tarn_error *err)
{
    tarn_status status = read_batch(input, (size_t)rows.count, err);

    if (status != TARN_OK)
        return tarn__parquet_reader_recover(input->reader, status, err);
    status = tarn__mapper_run(input->mapper, &input->batch, err);
    if (status != TARN_OK)
        return blame_row(input, input->footer->row_groups[row_group].first_row + rows.first, status,
                         err);
    status = tarn__mapper_write(input->mapper, input->writer, input->footer->name, err);
    return status == TARN_OK ? tarn__progress_add(&input->meter, (uint64_t)rows.count, err)
                             : status;
}

static tarn_status load_rows(parquet_input *input, tarn_error *err)
{
    tarn_status status = TARN_OK;

    tarn__progress_start(&input->meter, input->writer->progress, "loading", "rows",
                         (uint64_t)input->footer->row_count);
    for (size_t group = 0; status == TARN_OK && group < input->footer->row_group_count; group++) {
        parquet_range rows;

        status = tarn__parquet_reader_start(input->reader, group, NULL, 0, err);
        while (status == TARN_OK && tarn__parquet_reader_next(input->reader, BATCH_ROWS, &rows))
            status = load_batch(input, group, rows, err);
    }
    return status;
}

static tarn_status open_reader(parquet_input *input, const io_file *file, tarn_error *err)
{
    const parquet_node *root = input->footer->root;
    size_t count = root->child_count;
    parquet_target *targets = tarn__arena_calloc(&input->arena, count, sizeof *targets);
    tarn_status status = tarn__check_file_readable(input->footer, err);

    if (status == TARN_OK)
        status = tarn__mapper_new(&input->rules, root->type, &input->mapper, err);
    if (status != TARN_OK)
        return tarn__context(err, status, "%s", file->path);
    input->batch =
        (tarn_column){.type = root->type,
                      .children = tarn__arena_calloc(&input->arena, count, sizeof(tarn_column)),
                      .child_count = count};
    if (!targets || !input->batch.children)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        targets[i].node = &root->children[i];
    status =
        tarn__parquet_prefetch_chunks(file, input->footer, targets, count, NULL, PREFETCH_NOW, err);
    if (status != TARN_OK)
        return status;
    return tarn__parquet_reader_open(file, input->footer, targets, count, &input->reader, err);
}

tarn_status tarn__parquet_input_load(tarn_writer *writer, const io_file *file,
                                     const tarn_load_options *options, tarn_error *err)
{
    parquet_input input = {.writer = writer};
    tarn_status status;

    if (options->into)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "%s is Parquet, whose columns are matched by name; only JSON can be "
                          "loaded into one column",
                          file->path);
    status = tarn__column_rules_read(writer, options, file->path, false, &input.rules, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__parquet_footer_read(file, writer->settings.columns, &input.footer, err);
    if (status != TARN_OK)
        goto done;
    status = open_reader(&input, file, err);
    if (status != TARN_OK)
        goto done;
    tarn__notice_lost_meaning(writer, input.footer);
    status = load_rows(&input, err);
done:
    tarn__parquet_reader_free(input.reader);
    tarn__mapper_free(input.mapper);
    tarn__parquet_footer_free(input.footer);
    tarn__column_rules_free(&input.rules);
    tarn__arena_free(&input.arena);
    return status;
}
