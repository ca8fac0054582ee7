#include "read/file_reader.h"

#include <stdlib.h>

#include "read/collection.h"

/* One target's values in the current batch. The three columns are made when first needed. */
typedef struct input_state {
    /* The rows that were left when it was decoded; `decoded_count` is 0 until then. */
    size_t decoded_at; /* in the reader's `selections` */
    size_t decoded_count;
    parquet_values decoded;
    tarn_column converted;

    /* The same values, for the `current_count` rows that were left when it was last loaded. */
    size_t current_count;
    parquet_values current;
    tarn_column kept_column;
    tarn_column kept_typed;

    size_t select_refs; /* how many refs of the select list read it */
} input_state;

struct file_reader {
    file_batch batch;
    scan_query *query;
    const file_binding *binding;
    parquet_reader *parquet;
    int64_t bytes_counted;

    parquet_range *ranges; /* what is left of those that the row groups so far do not hold */
    size_t range_count;
    size_t row_group;
    tarn__buf group_ranges; /* parquet_range: those of the row group, counted from its start */
    size_t group_range;     /* none before this one has rows left */
    int64_t next_row;       /* all before it have been passed */

    input_state *inputs;
    size_t input_count;
    tarn_column *followed; /* for each ref that goes through an array or a map */
    tarn__buf selections;  /* uint32_t: each list that `batch.kept` has been, end to end */
    size_t selection_at;   /* where the last of them starts */
    tarn__buf scratch;
    tarn__arena arena;
};

/* ---- Dropping rows ---- */

static tarn_status keep_rows(lazy_rows *rows, const uint32_t *kept, size_t count, tarn_error *err)
{
    file_reader *reader = (file_reader *)rows;
    size_t at = BUF_COUNT(&reader->selections, uint32_t);
    const uint32_t *before;
    uint32_t *after;

    if (count == rows->count)
        return TARN_OK;
    after = tarn__buf_extend(&reader->selections, count * sizeof *after);
    if (!after)
        return tarn__out_of_memory(err);
    before = BUF_ITEMS(&reader->selections, uint32_t) + reader->selection_at;
    if (reader->batch.kept) {
        for (size_t i = 0; i < count; i++)
            after[i] = before[kept[i]];
    } else if (count) {
        memcpy(after, kept, count * sizeof *after);
    }
    reader->selection_at = at;
    reader->batch.kept = after;
    rows->count = count;
    return TARN_OK;
}

tarn_status tarn__file_reader_drop(file_reader *reader, const deleted_rows *deleted,
                                   tarn_error *err)
{
    file_batch *batch = &reader->batch;
    uint32_t *live;

    if (deleted->count == 0)
        return TARN_OK;
    if (!tarn__buf_reserve(&reader->selections, batch->rows.count * sizeof *live))
        return tarn__out_of_memory(err);
    live = BUF_ITEMS(&reader->selections, uint32_t);
    batch->rows.count =
        tarn__deleted_rows_list_live(deleted, batch->span.first, batch->rows.count, live);
    if (batch->rows.count < (size_t)batch->span.count) {
        reader->selections.size = batch->rows.count * sizeof *live;
        batch->kept = live;
    }
    return TARN_OK;
}

/* Where the rows that are left are, among those that an input holds. NULL when out of memory. */
static const uint32_t *find_kept_rows(file_reader *reader, const input_state *state)
{
    const uint32_t *decoded = BUF_ITEMS(&reader->selections, uint32_t) + state->decoded_at;
    const file_batch *batch = &reader->batch;
    uint32_t *found;

    if (state->decoded_count == (size_t)batch->span.count)
        return batch->kept;
    tarn__buf_clear(&reader->scratch);
    found = tarn__buf_extend(&reader->scratch, batch->rows.count * sizeof *found);
    for (uint32_t i = 0, at = 0; found && i < batch->rows.count; i++) {
        while (decoded[at] != batch->kept[i])
            at++;
        found[i] = at;
    }
    return found;
}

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
    const tarn_column *stored = state->decoded.column;
    tarn_status status;

    if (!input->conversion)
        return TARN_OK;
    state->decoded.column = &state->converted;
    status = reuse_column(&state->converted, input->type, err);
    return status == TARN_OK ? tarn__convert(input->conversion, stored, &state->converted, err)
                             : status;
}

static tarn_status decode_input(file_reader *reader, size_t number, dictionary_column *encoded,
                                tarn_error *err)
{
    const file_binding *binding = reader->binding;
    const parquet_node *node = BUF_ITEMS(&binding->targets, parquet_target)[number].node;
    lazy_rows *rows = &reader->batch.rows;
    input_state *state = &reader->inputs[number];
    parquet_values *values = &state->decoded;
    const uint32_t *kept = reader->batch.kept;
    tarn_status status =
        encoded
            ? tarn__parquet_reader_read_encoded(reader->parquet, number, kept, rows->count, encoded,
                                                values, err)
            : tarn__parquet_reader_read(reader->parquet, number, kept, rows->count, values, err);

    if (status != TARN_OK)
        return status;
    rows->decoded_bytes += (values->column ? tarn__column_size(values->column) : 0) +
                           (values->typed ? tarn__column_size(values->typed) : 0);
    status = convert_input(&BUF_ITEMS(&binding->inputs, file_input)[number], state, err);
    state->decoded_at = reader->selection_at;
    state->decoded_count = state->current_count = rows->count;
    state->current = *values;
    return tarn__context(err, status, "%s: column %s", binding->file->io.path,
                         tarn__parquet_label(node).text);
}

static tarn_status copy_rows(const tarn_column **column, const uint32_t *rows, size_t count,
                             tarn_column *storage, tarn_error *err)
{
    const tarn_column *all = *column;
    tarn_status status;

    if (!all)
        return TARN_OK;
    *column = storage;
    status = reuse_column(storage, all->type, err);
    return status == TARN_OK ? tarn__column_append_rows(storage, all, rows, count, err) : status;
}

static tarn_status load_input(file_reader *reader, size_t number, tarn_error *err)
{
    input_state *state = &reader->inputs[number];
    size_t count = reader->batch.rows.count;
    const uint32_t *rows;
    tarn_status status;

    if (state->decoded_count == 0)
        return decode_input(reader, number, NULL, err);
    if (state->current_count == count)
        return TARN_OK;
    /* An earlier stage has decoded it, and rows have been dropped since. */
    rows = find_kept_rows(reader, state);
    if (!rows)
        return tarn__out_of_memory(err);
    state->current = state->decoded;
    state->current_count = count;
    status = copy_rows(&state->current.column, rows, count, &state->kept_column, err);
    return status == TARN_OK
               ? copy_rows(&state->current.typed, rows, count, &state->kept_typed, err)
               : status;
}

static tarn_status load_ref(lazy_rows *rows, size_t number, operand *out, tarn_error *err)
{
    file_reader *reader = (file_reader *)rows;
    const filter_ref *ref = &reader->binding->wanted.items[number];
    const file_ref *place = &reader->binding->refs[number];
    const parquet_values *values = &reader->inputs[place->input].current;
    tarn_status status = place->constant ? TARN_OK : load_input(reader, place->input, err);

    *out = (operand){.constant = place->constant};
    if (status != TARN_OK || place->constant)
        return status;
    if (ref->field->type->kind == TARN_TYPE_VARIANT && ref->use != REF_NULLNESS) {
        out->typed = values->typed;
        out->variants = values->column;
        out->step_count = values->steps_left + place->steps_cut;
        out->steps = ref->steps + (ref->step_count - out->step_count);
    } else if (ref->step_count) {
        return tarn__follow_collections(ref, values->column, &reader->followed[number], out, err);
    } else {
        out->typed = values->column;
    }
    return TARN_OK;
}

/* The column that holds all of an operand's values just as `type` would, or NULL. */
static const tarn_column *whole_column(const operand *values, const tarn_type *type)
{
    if (type->kind == TARN_TYPE_VARIANT)
        return !values->typed && values->step_count == 0 ? values->variants : NULL;
    return tarn__operand_has_type(values, type) ? values->typed : NULL;
}

static tarn_status move_ref(lazy_rows *rows, size_t number, tarn_column *out,
                            dictionary_column *encoded, tarn_error *err)
{
    file_reader *reader = (file_reader *)rows;
    const file_ref *place = &reader->binding->refs[number];
    input_state *state = &reader->inputs[place->input];
    tarn_status status = TARN_OK;
    operand values;

    if (place->constant || state->select_refs != 1)
        return TARN_OK;
    if (encoded && state->decoded_count == 0 && tarn__type_is_text(out->type) &&
        !BUF_ITEMS(&reader->binding->inputs, file_input)[place->input].conversion)
        status = decode_input(reader, place->input, encoded, err);
    if (status != TARN_OK || (encoded && encoded->indices.length))
        return status;
    status = load_ref(rows, number, &values, err);
    const tarn_column *column = status == TARN_OK ? whole_column(&values, out->type) : NULL;

    /* Buffers that were made for many more rows would waste memory in a batch. */
    if (column && (column == state->current.column || column == state->current.typed) &&
        2 * rows->count > (size_t)reader->batch.span.count)
        tarn__column_swap(out, (tarn_column *)column);
    return status;
}

/* ---- Moving ---- */

static void count_bytes(file_reader *reader)
{
    int64_t bytes = tarn__parquet_reader_bytes(reader->parquet);

    if (bytes > reader->bytes_counted)
        reader->query->counters.bytes_read += bytes - reader->bytes_counted;
    reader->bytes_counted = bytes;
}

/* Move to the row group of the first range, and hand it its share of the ranges. */
static tarn_status start_row_group(file_reader *reader, tarn_error *err)
{
    const parquet_footer *footer = reader->binding->file->footer;
    const parquet_row_group *group = &footer->row_groups[reader->row_group];
    int64_t end;

    while (group->first_row + group->row_count <= reader->ranges->first)
        group++;
    reader->row_group = (size_t)(group - footer->row_groups);
    end = group->first_row + group->row_count;
    tarn__buf_clear(&reader->group_ranges);
    reader->group_range = 0;
    while (reader->range_count && reader->ranges->first < end) {
        parquet_range *range = reader->ranges;
        parquet_range inside = {range->first - group->first_row,
                                MIN_OF(range->count, end - range->first)};

        if (!tarn__buf_append(&reader->group_ranges, &inside, sizeof inside))
            return tarn__out_of_memory(err);
        range->first += inside.count;
        range->count -= inside.count;
        if (range->count == 0) {
            reader->ranges++;
            reader->range_count--;
        }
    }
    return tarn__parquet_reader_start(reader->parquet, reader->row_group,
                                      BUF_ITEMS(&reader->group_ranges, parquet_range),
                                      BUF_COUNT(&reader->group_ranges, parquet_range), err);
}

static void begin_batch(file_reader *reader, parquet_range span)
{
    span.first += reader->binding->file->footer->row_groups[reader->row_group].first_row;
    reader->batch =
        (file_batch){{(size_t)span.count, 0, load_ref, keep_rows, move_ref}, span, NULL};
    reader->next_row = span.first + span.count;
    tarn__buf_clear(&reader->selections);
    reader->selection_at = 0;
    for (size_t i = 0; i < reader->input_count; i++)
        reader->inputs[i].decoded_count = 0;
}

static tarn_status next_span(file_reader *reader, size_t max_rows, file_batch **out,
                             tarn_error *err)
{
    parquet_range span;

    *out = NULL;
    count_bytes(reader);
    while (!tarn__parquet_reader_next(reader->parquet, max_rows, &span)) {
        tarn_status status;

        if (reader->range_count == 0)
            return TARN_OK;
        status = start_row_group(reader, err);
        if (status != TARN_OK)
            return status;
    }
    begin_batch(reader, span);
    *out = &reader->batch;
    return TARN_OK;
}

tarn_status tarn__file_reader_next(file_reader *reader, size_t max_rows, file_batch **out,
                                   tarn_error *err)
{
    tarn_status status = next_span(reader, max_rows, out, err);

    if (*out)
        status = tarn__file_reader_drop(reader, &reader->binding->file->deleted, err);
    if (status != TARN_OK)
        *out = NULL;
    return status;
}

void tarn__file_reader_shorten(file_reader *reader, size_t rows)
{
    tarn__parquet_reader_shorten(reader->parquet, rows);
    reader->batch.rows.count = rows;
    reader->batch.span.count = (int64_t)rows;
    reader->next_row = reader->batch.span.first + reader->batch.span.count;
}

/* Where the next batch will start; INT64_MAX at the end. */
static int64_t next_position(file_reader *reader)
{
    const parquet_range *ranges = BUF_ITEMS(&reader->group_ranges, parquet_range);

    for (; reader->group_range < BUF_COUNT(&reader->group_ranges, parquet_range);
         reader->group_range++) {
        int64_t first = reader->binding->file->footer->row_groups[reader->row_group].first_row +
                        ranges[reader->group_range].first;

        if (first + ranges[reader->group_range].count > reader->next_row)
            return MAX_OF(first, reader->next_row);
    }
    return reader->range_count ? reader->ranges->first : INT64_MAX;
}

static tarn_status skip_to(file_reader *reader, int64_t position, tarn_error *err)
{
    int64_t next;

    while ((next = next_position(reader)) < position) {
        file_batch *skipped;
        tarn_status status = next_span(reader, (size_t)(position - next), &skipped, err);

        if (status != TARN_OK)
            return status;
    }
    if (next > position)
        return tarn__fail(err, TARN_ERR_INVALID, "%s: row %lld was asked for out of turn",
                          reader->binding->file->io.path, (long long)position);
    return TARN_OK;
}

tarn_status tarn__file_reader_take(file_reader *reader, const int64_t *positions, size_t count,
                                   file_batch **out, tarn_error *err)
{
    int64_t first = positions[0];
    size_t span = (size_t)MIN_OF(positions[count - 1] - first + 1, (int64_t)UINT32_MAX);
    tarn_status status = skip_to(reader, first, err);
    size_t taken = 0;
    uint32_t *rows;

    *out = NULL;
    if (status == TARN_OK)
        status = next_span(reader, span, out, err);
    if (status != TARN_OK)
        return status;
    tarn__buf_clear(&reader->scratch);
    rows = tarn__buf_extend(&reader->scratch, count * sizeof *rows);
    if (!rows)
        return tarn__out_of_memory(err);
    for (; taken < count && positions[taken] < reader->next_row; taken++)
        rows[taken] = (uint32_t)(positions[taken] - first);
    return keep_rows(&reader->batch.rows, rows, taken, err);
}

tarn_status tarn__file_reader_recover(file_reader *reader, tarn_status failure, tarn_error *err)
{
    const char *path = reader->binding->file->io.path;

    if (failure == TARN_ERR_TYPE && err && !strstr(err->message, path))
        tarn__error_append(err, " (in %s)", path);
    reader->next_row = reader->batch.span.first;
    return tarn__parquet_reader_recover(reader->parquet, failure, err);
}

/* ---- Opening ---- */

static tarn_status start(file_reader *reader, const parquet_range *ranges, size_t range_count,
                         tarn_error *err)
{
    const file_binding *binding = reader->binding;
    const open_file *file = binding->file;
    size_t input_count = BUF_COUNT(&binding->inputs, file_input);
    tarn__arena *arena = &reader->arena;

    reader->inputs = tarn__arena_calloc(arena, input_count + 1, sizeof *reader->inputs);
    reader->followed = tarn__arena_calloc(arena, binding->wanted.count, sizeof *reader->followed);
    reader->ranges = tarn__arena_calloc(arena, range_count, sizeof *ranges);
    if (!reader->inputs || !reader->followed || !reader->ranges)
        return tarn__out_of_memory(err);
    reader->input_count = input_count;
    for (size_t i = query_filter_refs(reader->query); i < binding->wanted.count; i++)
        reader->inputs[binding->refs[i].input].select_refs += !binding->refs[i].constant;
    for (size_t i = 0; i < range_count; i++) {
        if (ranges[i].first < 0 || ranges[i].count > file->footer->row_count - ranges[i].first)
            return tarn__fail(err, TARN_ERR_INVALID, "%s: it has no such rows", file->io.path);
        if (ranges[i].count > 0)
            reader->ranges[reader->range_count++] = ranges[i];
    }
    return tarn__parquet_reader_open(&file->io, file->footer,
                                     BUF_ITEMS(&binding->targets, parquet_target), input_count,
                                     &reader->parquet, err);
}

tarn_status tarn__file_reader_open(scan_query *query, const file_binding *binding,
                                   const parquet_range *ranges, size_t range_count,
                                   file_reader **out, tarn_error *err)
{
    file_reader *reader = malloc(sizeof *reader);
    tarn_status status;

    *out = NULL;
    if (!reader)
        return tarn__out_of_memory(err);
    *reader = (file_reader){.query = query, .binding = binding};
    status = start(reader, ranges, range_count, err);
    if (status == TARN_OK)
        *out = reader;
    else
        tarn__file_reader_close(reader);
    return status;
}

void tarn__file_reader_close(file_reader *reader)
{
    if (!reader)
        return;
    if (reader->parquet)
        count_bytes(reader);
    for (size_t i = 0; i < reader->input_count; i++) {
        tarn__column_free(&reader->inputs[i].converted);
        tarn__column_free(&reader->inputs[i].kept_column);
        tarn__column_free(&reader->inputs[i].kept_typed);
    }
    for (size_t i = 0; reader->followed && i < reader->binding->wanted.count; i++)
        tarn__column_free(&reader->followed[i]);
    tarn__parquet_reader_free(reader->parquet);
    tarn__buf_free(&reader->group_ranges);
    tarn__buf_free(&reader->selections);
    tarn__buf_free(&reader->scratch);
    tarn__arena_free(&reader->arena);
    free(reader);
}
