#include "parquet/reader.h"

#include <stdlib.h>

#include "parquet/path_reader.h"
#include "parquet/schema.h"
#include "parquet/shredding.h"
#include "parquet/tree.h"

/* A batch has fewer rows than asked for if, going by the footer, it would pass this size. */
#define BATCH_SIZE_GOAL (16 << 20)
/* The footer tells only the mean. A batch that passes this is read again with fewer rows. */
#define MAX_BATCH_SIZE (64 << 20)
#define RETRY_DIVISOR 8

typedef struct target_reader target_reader;
struct target_reader {
    read_tree *tree; /* for a whole column */
    path_reader *path;
    tarn_column column;

    /*
     * Paths that leave the shredding at one `value` leaf, as all do in a plain column, decode it
     * once a batch: the first of them records who has, and for which rows.
     */
    const parquet_node *shared_leaf;
    size_t steps_left;
    target_reader *leader;
    bool has_shared;
    const tarn_column *shared;
    tarn__buf shared_rows;
};

struct parquet_reader {
    parquet_source source;
    target_reader *targets;
    size_t target_count;
    tarn__buf positions;

    parquet_range whole_group;
    const parquet_range *ranges; /* those not finished */
    size_t range_count;
    parquet_range batch;
    size_t max_batch_rows;
};

/* ---- Opening ---- */

static tarn_status check_target(const parquet_footer *footer, const parquet_target *target,
                                tarn_error *err)
{
    const parquet_node *node = target->node;
    const parquet_node *fault = tarn__parquet_find_unsupported(node);

    if (fault)
        return tarn__parquet_blame(
            footer, fault, tarn__fail(err, TARN_ERR_UNSUPPORTED, "%s", fault->unsupported), err);
    if (!node->parent || node->parent->rep_level > 0 ||
        (target->is_path && (node->type->kind != TARN_TYPE_VARIANT || node->rep_level > 0)))
        return tarn__parquet_blame(
            footer, node, tarn__fail(err, TARN_ERR_INVALID, "it cannot be read in that way"), err);
    return TARN_OK;
}

static tarn_status open_column(parquet_reader *reader, const parquet_node *node, target_reader *out,
                               tarn_error *err)
{
    const parquet_node *parent = node->parent;
    const tarn_type *type =
        node->repetition == PARQUET_REPEATED && parent->type->kind == TARN_TYPE_ROW
            ? parent->type->fields[node - parent->children].type
            : node->type;

    if (type == node->type && node->repetition == PARQUET_REPEATED)
        return tarn__fail(err, TARN_ERR_INVALID, "part of an array or a map cannot be read alone");
    tarn_status status = tarn__tree_new(&reader->source, node, &out->tree, err);

    return status == TARN_OK ? tarn__column_init(&out->column, type, err) : status;
}

static tarn_status open_path(parquet_reader *reader, const parquet_target *target,
                             target_reader *out, tarn_error *err)
{
    parquet_place place = tarn__parquet_place(target->node, target->steps, target->step_count);
    tarn_status status = tarn__path_reader_new(&reader->source, target, &out->path, err);

    if (status != TARN_OK || place.pooled || place.steps_left == 0 || !place.slot.value)
        return status;
    out->shared_leaf = place.slot.value;
    out->steps_left = place.steps_left;
    out->leader = reader->targets;
    while (out->leader->shared_leaf != out->shared_leaf)
        out->leader++;
    return tarn__column_init(&out->column, tarn__type_of(TARN_TYPE_VARIANT, true), err);
}

tarn_status tarn__parquet_reader_open(const io_file *file, const parquet_footer *footer,
                                      const parquet_target *targets, size_t target_count,
                                      parquet_reader **out, tarn_error *err)
{
    parquet_reader *reader = calloc(1, sizeof *reader);
    tarn_status status = TARN_OK;

    *out = NULL;
    if (!reader)
        return tarn__out_of_memory(err);
    reader->source = (parquet_source){.file = file, .footer = footer};
    reader->targets = calloc(target_count + 1, sizeof *reader->targets);
    if (!reader->targets) {
        free(reader);
        return tarn__out_of_memory(err);
    }
    reader->target_count = target_count;
    for (size_t i = 0; i < target_count && status == TARN_OK; i++) {
        status = check_target(footer, &targets[i], err);
        if (status == TARN_OK && targets[i].is_path && targets[i].step_count > 0)
            status = open_path(reader, &targets[i], &reader->targets[i], err);
        else if (status == TARN_OK)
            status = open_column(reader, targets[i].node, &reader->targets[i], err);
    }
    if (status == TARN_OK)
        *out = reader;
    else
        tarn__parquet_reader_free(reader);
    return status;
}

void tarn__parquet_reader_free(parquet_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->target_count; i++) {
        tarn__tree_free(reader->targets[i].tree);
        tarn__path_reader_free(reader->targets[i].path);
        tarn__column_free(&reader->targets[i].column);
        tarn__buf_free(&reader->targets[i].shared_rows);
    }
    free(reader->targets);
    tarn__buf_free(&reader->positions);
    tarn__source_free(&reader->source);
    free(reader);
}

/* ---- Moving ---- */

static bool ranges_fit(const parquet_range *ranges, size_t count, int64_t row_count)
{
    int64_t end = 0;

    for (size_t i = 0; i < count; i++) {
        if (ranges[i].first < end || ranges[i].count < 0 ||
            ranges[i].count > row_count - ranges[i].first)
            return false;
        end = ranges[i].first + ranges[i].count;
    }
    return true;
}

/* Put every leaf at the start of a row group. */
static tarn_status rewind_leaves(parquet_reader *reader, size_t row_group, bool is_sparse,
                                 tarn_error *err)
{
    tarn__source_start(&reader->source, row_group, is_sparse);
    for (size_t i = 0; i < reader->target_count; i++) {
        if (reader->targets[i].path)
            tarn__path_reader_start(reader->targets[i].path, row_group);
        else
            tarn__tree_start(reader->targets[i].tree, true);
    }
    return tarn__source_plan(&reader->source, err);
}

tarn_status tarn__parquet_reader_start(parquet_reader *reader, size_t row_group,
                                       const parquet_range *ranges, size_t range_count,
                                       tarn_error *err)
{
    parquet_source *source = &reader->source;
    const parquet_footer *footer = source->footer;

    if (row_group >= footer->row_group_count ||
        (ranges && !ranges_fit(ranges, range_count, footer->row_groups[row_group].row_count)))
        return tarn__fail(err, TARN_ERR_INVALID, "%s: no such rows in row group %zu", footer->name,
                          row_group);
    int64_t rows = footer->row_groups[row_group].row_count;

    reader->whole_group = (parquet_range){0, rows};
    reader->ranges = ranges ? ranges : &reader->whole_group;
    reader->range_count = ranges ? range_count : 1;
    reader->batch = (parquet_range){0};
    tarn_status status = rewind_leaves(
        reader, row_group, reader->range_count > 0 && reader->ranges->count < rows, err);

    reader->max_batch_rows =
        (size_t)(BATCH_SIZE_GOAL / (source->expected_size / MAX_OF(rows, 1) + 1)) + 1;
    return status;
}

tarn_status tarn__parquet_reader_recover(parquet_reader *reader, tarn_status failure,
                                         tarn_error *err)
{
    const parquet_source *source = &reader->source;

    if (failure != TARN_ERR_LIMIT || !source->room.has_run_out || reader->batch.count == 1)
        return failure;
    reader->max_batch_rows = MAX_OF((size_t)reader->batch.count / RETRY_DIVISOR, 1);
    reader->batch.count = 0;
    return rewind_leaves(reader, (size_t)(source->group - source->footer->row_groups),
                         source->is_sparse, err);
}

static size_t room_of_batch(const parquet_reader *reader)
{
    return reader->batch.count > 1 ? MAX_BATCH_SIZE : PARQUET_MAX_ROW_SIZE;
}

bool tarn__parquet_reader_next(parquet_reader *reader, size_t max_rows, parquet_range *batch)
{
    int64_t limit = (int64_t)MIN_OF(MAX_OF(max_rows, 1), reader->max_batch_rows);

    for (size_t i = 0; i < reader->target_count; i++)
        reader->targets[i].has_shared = false;
    for (; reader->range_count > 0; reader->ranges++, reader->range_count--) {
        int64_t first = MAX_OF(reader->batch.first + reader->batch.count, reader->ranges->first);
        int64_t left = reader->ranges->first + reader->ranges->count - first;

        if (left > 0) {
            *batch = reader->batch = (parquet_range){first, MIN_OF(left, limit)};
            reader->source.room = (batch_room){room_of_batch(reader)};
            return true;
        }
    }
    return false;
}

void tarn__parquet_reader_shorten(parquet_reader *reader, size_t rows)
{
    reader->batch.count = MIN_OF(reader->batch.count, (int64_t)rows);
    reader->source.room = (batch_room){room_of_batch(reader)};
}

/* ---- Reading ---- */

/* Find the requested rows among those that were decoded. False if one is not there. */
static bool find_shared_rows(const target_reader *leader, const row_request *request,
                             uint32_t *positions)
{
    const uint32_t *decoded = BUF_ITEMS(&leader->shared_rows, const uint32_t);
    size_t count = BUF_COUNT(&leader->shared_rows, uint32_t);
    uint32_t at = 0;

    for (size_t i = 0; i < request->count; i++) {
        uint32_t row = request->rows ? request->rows[i] : (uint32_t)i;

        while (at < count && decoded[at] < row)
            at++;
        if (at == count || decoded[at] != row)
            return false;
        positions[i] = at;
    }
    return true;
}

static tarn_status share(target_reader *leader, const row_request *request,
                         const tarn_column *column, tarn_error *err)
{
    tarn__buf_clear(&leader->shared_rows);
    uint32_t *rows = tarn__buf_extend(&leader->shared_rows, request->count * sizeof *rows);

    if (!rows)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < request->count; i++)
        rows[i] = request->rows ? request->rows[i] : (uint32_t)i;
    leader->has_shared = true;
    leader->shared = column;
    return TARN_OK;
}

static tarn_status read_shared(parquet_reader *reader, target_reader *target,
                               const row_request *request, parquet_values *out, tarn_error *err)
{
    target_reader *leader = target->leader;

    if (!tarn__buf_reserve(&reader->positions, request->count * sizeof(uint32_t)))
        return tarn__out_of_memory(err);
    uint32_t *positions = BUF_ITEMS(&reader->positions, uint32_t);

    if (!leader->has_shared || !find_shared_rows(leader, request, positions)) {
        tarn_status status = tarn__path_reader_read(target->path, request, out, err);

        return status == TARN_OK ? share(leader, request, out->column, err) : status;
    }
    *out = (parquet_values){.column = leader->shared, .steps_left = target->steps_left};
    if (!leader->shared || leader->shared->length == request->count)
        return TARN_OK;
    tarn__column_clear(&target->column);
    tarn_status status =
        tarn__column_append_rows(&target->column, leader->shared, positions, request->count, err);

    out->column = target->column.null_count < request->count ? &target->column : NULL;
    return status;
}

tarn_status tarn__parquet_reader_read(parquet_reader *reader, size_t target, const uint32_t *rows,
                                      size_t row_count, parquet_values *out, tarn_error *err)
{
    target_reader *chosen = &reader->targets[target];
    size_t batch_rows = (size_t)reader->batch.count;
    row_request request = {reader->batch.first, NULL, batch_rows};

    if (rows && row_count > 0 && rows[row_count - 1] >= batch_rows)
        return tarn__fail(err, TARN_ERR_INVALID, "a row was asked for that is not in the batch");
    if (rows && row_count < batch_rows)
        request = (row_request){reader->batch.first, rows, row_count};
    if (chosen->leader)
        return read_shared(reader, chosen, &request, out, err);
    if (chosen->path)
        return tarn__path_reader_read(chosen->path, &request, out, err);
    *out = (parquet_values){.column = &chosen->column};
    return tarn__tree_read(chosen->tree, &request, &chosen->column, err);
}

tarn_status tarn__parquet_reader_read_encoded(parquet_reader *reader, size_t target,
                                              const uint32_t *rows, size_t row_count,
                                              dictionary_column *encoded, parquet_values *out,
                                              tarn_error *err)
{
    read_tree *tree = reader->targets[target].tree;

    tarn__tree_encode_into(tree, encoded);
    tarn_status status = tarn__parquet_reader_read(reader, target, rows, row_count, out, err);

    tarn__tree_encode_into(tree, NULL);
    if (encoded->indices.length)
        *out = (parquet_values){0};
    return status;
}

size_t tarn__parquet_reader_batch_size(const parquet_reader *reader)
{
    return room_of_batch(reader) - reader->source.room.bytes;
}

int64_t tarn__parquet_reader_bytes(const parquet_reader *reader)
{
    return reader->source.bytes_read;
}

const size_t *tarn__parquet_reader_leaves(const parquet_reader *reader, size_t *count)
{
    *count = BUF_COUNT(&reader->source.leaves, size_t);
    return BUF_ITEMS(&reader->source.leaves, size_t);
}
