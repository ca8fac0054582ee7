#include "read/part.h"

#include <stdlib.h>

#include "filter/eval.h"
#include "read/canonical.h"
#include "read/collection.h"
#include "read/text.h"

/* Wide rows come in smaller batches, of about this size. A first short read finds how wide. */
#define BATCH_BYTES ((size_t)8 << 20)
#define FIRST_READ_ROWS 32
#define READ_GROWTH 32

typedef enum input_rows {
    HOLDS_NOTHING,
    HOLDS_ALL_ROWS,
    HOLDS_PASSED_ROWS
} input_rows;

/* One target's values for the rows last read. The three columns are made when first needed. */
typedef struct input_state {
    input_rows holds;
    parquet_values values;
    tarn_column converted;
    tarn_column passed_column;
    tarn_column passed_typed;
} input_state;

struct part_cursor {
    scan_query *query;
    const open_file *file;
    parquet_reader *reader;
    tarn__buf ranges;
    stats_verdict *verdicts;
    input_state *inputs;
    size_t input_count;
    tarn_column *followed; /* for each ref that goes through an array or a map */
    evaluator eval;
    tarn_variant_builder *builder; /* for canonical Variants */
    tarn__arena arena;

    size_t first_ref;    /* of the list being evaluated: the filter's, or the select list's */
    uint32_t *passed;    /* positions among the rows last read */
    size_t passed_count; /* 0 while all of them are wanted */
    size_t read_rows;    /* how many to read next */
    size_t read_bytes;   /* decoded for the rows last read */
    uint64_t rows_wanted;
};

/* ---- Loading refs ---- */

static tarn_status reuse_column(tarn_column *column, const tarn_type *type, tarn_error *err)
{
    if (!column->type)
        return tarn__column_init(column, type, err);
    tarn__column_clear(column);
    return TARN_OK;
}

static tarn_status convert_input(const file_input *input, input_state *state, tarn_error *err)
{
    const tarn_column *stored = state->values.column;
    tarn_status status;

    if (!input->conversion)
        return TARN_OK;
    state->values.column = &state->converted;
    status = reuse_column(&state->converted, input->type, err);
    return status == TARN_OK ? tarn__convert(input->conversion, stored, &state->converted, err)
                             : status;
}

static tarn_status read_input(part_cursor *c, size_t number, tarn_error *err)
{
    const parquet_node *node = BUF_ITEMS(&c->file->targets, parquet_target)[number].node;
    input_state *state = &c->inputs[number];
    tarn_status status =
        tarn__parquet_reader_read(c->reader, number, c->passed_count ? c->passed : NULL,
                                  c->passed_count, &state->values, err);

    if (status != TARN_OK)
        return status;
    state->holds = c->passed_count ? HOLDS_PASSED_ROWS : HOLDS_ALL_ROWS;
    c->read_bytes += (state->values.column ? tarn__column_size(state->values.column) : 0) +
                     (state->values.typed ? tarn__column_size(state->values.typed) : 0);
    status = convert_input(&BUF_ITEMS(&c->file->inputs, file_input)[number], state, err);
    return tarn__context(err, status, "%s: column %s", c->file->io.path,
                         tarn__parquet_label(node).text);
}

static tarn_status keep_passed(const part_cursor *c, const tarn_column **column,
                               tarn_column *storage, tarn_error *err)
{
    const tarn_column *all = *column;
    tarn_status status;

    if (!all)
        return TARN_OK;
    *column = storage;
    status = reuse_column(storage, all->type, err);
    return status == TARN_OK
               ? tarn__column_append_rows(storage, all, c->passed, c->passed_count, err)
               : status;
}

static tarn_status load_input(part_cursor *c, size_t number, tarn_error *err)
{
    input_state *state = &c->inputs[number];
    tarn_status status;

    if (state->holds == HOLDS_NOTHING)
        return read_input(c, number, err);
    if (state->holds == HOLDS_PASSED_ROWS || c->passed_count == 0)
        return TARN_OK;
    /* The filter has decoded it already. */
    state->holds = HOLDS_PASSED_ROWS;
    status = keep_passed(c, &state->values.column, &state->passed_column, err);
    return status == TARN_OK ? keep_passed(c, &state->values.typed, &state->passed_typed, err)
                             : status;
}

static tarn_status load_ref(void *context, size_t number, operand *out, tarn_error *err)
{
    part_cursor *c = context;
    const filter_ref *ref = query_ref(c->query, c->first_ref + number);
    const file_ref *place = &c->file->refs[c->first_ref + number];
    const input_state *state = &c->inputs[place->input];
    tarn_status status = place->constant ? TARN_OK : load_input(c, place->input, err);

    *out = (operand){.constant = place->constant};
    if (status != TARN_OK || place->constant)
        return status;
    if (ref->field->type->kind == TARN_TYPE_VARIANT && ref->use != REF_NULLNESS) {
        out->typed = state->values.typed;
        out->variants = state->values.column;
        out->step_count = state->values.steps_left + place->steps_cut;
        out->steps = ref->steps + (ref->step_count - out->step_count);
    } else if (ref->step_count) {
        return tarn__follow_collections(ref, state->values.column,
                                        &c->followed[c->first_ref + number], out, err);
    } else {
        out->typed = state->values.column;
    }
    return TARN_OK;
}

/* ---- Batches ---- */

/* Filter the rows that the reader is at, and append those that pass. */
static tarn_status append_matches(part_cursor *c, size_t rows, tarn_column *out, tarn_error *err)
{
    const scan_query *query = c->query;
    size_t count = (size_t)MIN_OF(rows, c->rows_wanted);
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < c->input_count; i++)
        c->inputs[i].holds = HOLDS_NOTHING;
    c->first_ref = c->passed_count = c->read_bytes = 0;
    if (c->verdicts)
        status = tarn__eval_filter(&c->eval, query->filter, c->verdicts, rows, count, c->passed,
                                   &count, err);
    c->first_ref = query_filter_refs(query);
    c->passed_count = count < rows ? count : 0;
    for (size_t i = 0; i < out->child_count && count && status == TARN_OK; i++)
        status = tarn__eval_item(&c->eval, query->select->items[i], count, &out->children[i], err);
    if (status == TARN_ERR_TYPE && err && !strstr(err->message, c->file->io.path))
        tarn__error_append(err, " (in %s)", c->file->io.path);
    if (status != TARN_OK) {
        tarn__column_truncate(out, out->length);
        return tarn__parquet_reader_recover(c->reader, status, err);
    }
    out->length += count;
    c->rows_wanted -= count;
    c->query->counters.rows_read += (int64_t)rows;
    return TARN_OK;
}

static tarn_status fill_batch(part_cursor *c, tarn_column *out, tarn_error *err)
{
    scan_query *query = c->query;
    tarn_status status = TARN_OK;
    parquet_range range;

    while (status == TARN_OK && c->rows_wanted && !query->is_stopping &&
           out->length <= query->batch_rows / 2 && tarn__column_size(out) < BATCH_BYTES) {
        size_t rows = MIN_OF(c->read_rows, query->batch_rows - out->length);

        if (!tarn__parquet_reader_next(
                c->reader, c->verdicts ? rows : (size_t)MIN_OF(rows, c->rows_wanted), &range))
            break;
        rows = (size_t)range.count;
        status = append_matches(c, rows, out, err);
        c->read_rows = MIN_OF(MIN_OF(c->read_rows * READ_GROWTH, query->batch_rows),
                              BATCH_BYTES / (c->read_bytes / rows + 1) + 1);
        if (status == TARN_OK)
            status = tarn__progress_add(&query->progress, 0, err);
    }
    return status;
}

static tarn_status finish_batch(part_cursor *c, tarn_batch *batch, tarn_error *err)
{
    const scan_query *query = c->query;
    tarn_status status = TARN_OK;

    batch->row_count = batch->rows.length;
    if (query->canonical_variants && !c->builder)
        status = tarn_variant_builder_new(0, &c->builder, err);
    if (status == TARN_OK && query->canonical_variants)
        status = tarn__canonicalize_variants(&batch->rows, c->builder, err);
    if (status == TARN_OK && query->text)
        status = tarn__write_rows(&batch->rows, query->text, &batch->text, err);
    /* Only a limit can call for the text of fewer rows. */
    if (query->text && query->limit == UINT64_MAX)
        tarn__column_free(&batch->rows);
    return status;
}

tarn_status tarn__part_next(part_cursor *cursor, tarn_batch **out, tarn_error *err)
{
    int64_t bytes_before = tarn__parquet_reader_bytes(cursor->reader);
    tarn_batch *batch = NULL;
    tarn_status status =
        cursor->ranges.size ? tarn__batch_new(cursor->query->type, &batch, err) : TARN_OK;

    *out = NULL;
    if (batch)
        status = fill_batch(cursor, &batch->rows, err);
    cursor->query->counters.bytes_read += tarn__parquet_reader_bytes(cursor->reader) - bytes_before;
    if (status == TARN_OK && batch && batch->rows.length)
        status = finish_batch(cursor, batch, err);
    if (status == TARN_OK && batch && batch->row_count)
        *out = batch;
    else
        tarn_batch_free(batch);
    return status;
}

/* ---- Opening ---- */

static bool allocate(part_cursor *c, size_t rows)
{
    const bound_filter *filter = c->query->filter;

    c->inputs = tarn__arena_calloc(&c->arena, BUF_COUNT(&c->file->inputs, file_input) + 1,
                                   sizeof *c->inputs);
    c->input_count = c->inputs ? BUF_COUNT(&c->file->inputs, file_input) : 0;
    c->followed = tarn__arena_calloc(&c->arena, query_ref_count(c->query), sizeof *c->followed);
    if (filter) {
        c->verdicts = tarn__arena_calloc(&c->arena, filter->term_count, sizeof *c->verdicts);
        c->passed = tarn__arena_alloc(&c->arena, rows * sizeof *c->passed);
    }
    return c->inputs && c->followed && (!filter || (c->verdicts && c->passed));
}

static tarn_status start(part_cursor *c, const file_part *part, tarn_error *err)
{
    const open_file *file = c->file;
    tarn_status status;
    size_t certain = 0;

    if (!allocate(c, (size_t)MIN_OF(part->rows.count, (int64_t)c->query->batch_rows)))
        return tarn__out_of_memory(err);
    c->query->counters.row_groups_read += part->rows.first == 0;
    status = tarn__file_list_ranges(c->query, file, part, c->verdicts, &c->ranges, err);
    while (c->verdicts && c->verdicts[certain] == STATS_EVERY_ROW) {
        if (++certain == c->query->filter->term_count)
            c->verdicts = NULL; /* no filter is needed */
    }
    if (status == TARN_OK)
        status = tarn__parquet_reader_open(&file->io, file->footer,
                                           BUF_ITEMS(&file->targets, parquet_target),
                                           c->input_count, &c->reader, err);
    if (status != TARN_OK || c->ranges.size == 0)
        return status;
    return tarn__parquet_reader_start(c->reader, part->row_group,
                                      BUF_ITEMS(&c->ranges, parquet_range),
                                      BUF_COUNT(&c->ranges, parquet_range), err);
}

tarn_status tarn__part_open(scan_query *query, const open_file *file, size_t part,
                            part_cursor **out, tarn_error *err)
{
    part_cursor *c = malloc(sizeof *c);
    tarn_status status;

    *out = NULL;
    if (!c)
        return tarn__out_of_memory(err);
    *c = (part_cursor){.query = query,
                       .file = file,
                       .eval = {load_ref, c},
                       .read_rows = FIRST_READ_ROWS,
                       .rows_wanted = query->limit};
    status = start(c, &BUF_ITEMS(&file->parts, file_part)[part], err);
    if (status == TARN_OK)
        *out = c;
    else
        tarn__part_close(c);
    return status;
}

void tarn__part_close(part_cursor *cursor)
{
    if (!cursor)
        return;
    for (size_t i = 0; i < cursor->input_count; i++) {
        tarn__column_free(&cursor->inputs[i].converted);
        tarn__column_free(&cursor->inputs[i].passed_column);
        tarn__column_free(&cursor->inputs[i].passed_typed);
    }
    for (size_t i = 0; cursor->followed && i < query_ref_count(cursor->query); i++)
        tarn__column_free(&cursor->followed[i]);
    tarn__parquet_reader_free(cursor->reader);
    tarn__eval_free(&cursor->eval);
    tarn_variant_builder_free(cursor->builder);
    tarn__buf_free(&cursor->ranges);
    tarn__arena_free(&cursor->arena);
    free(cursor);
}
