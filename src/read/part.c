#include "read/part.h"

#include <stdlib.h>

#include "read/canonical.h"
#include "read/rows.h"

/* Wide rows come in smaller batches, of about this size. A first short read finds how wide. */
#define BATCH_BYTES ((size_t)8 << 20)
#define FIRST_READ_ROWS 32
#define READ_GROWTH 32

struct part_cursor {
    scan_query *query;
    part_reader *reader;
    tarn_variant_builder *builder; /* for canonical Variants */
    size_t read_rows;              /* how many to read next */
    uint64_t rows_wanted;
    bool is_at_end;
};

static bool wants_more(const part_cursor *c)
{
    return !c->is_at_end && c->rows_wanted && !c->query->is_stopping;
}

static tarn_status take_step(part_cursor *c, tarn_batch *batch, tarn_error *err)
{
    scan_query *query = c->query;
    tarn_column *out = &batch->rows;
    size_t before = out->length;
    size_t rows = MIN_OF(c->read_rows, query->batch_rows - before);
    read_step step = {.max_rows = rows,
                      .max_matches = (size_t)MIN_OF(rows, c->rows_wanted),
                      .encoded = batch->encoded};
    tarn_status status = c->reader->read(c->reader, &step, out, err);

    c->is_at_end = step.is_at_end;
    if (status != TARN_OK)
        return status;
    c->rows_wanted -= out->length - before;
    if (step.rows)
        c->read_rows = MIN_OF(MIN_OF(c->read_rows * READ_GROWTH, query->batch_rows),
                              BATCH_BYTES / (step.decoded_bytes / step.rows + 1) + 1);
    return tarn__progress_add(&query->progress, 0, err);
}

static bool has_room(const part_cursor *c, const tarn_batch *batch)
{
    size_t rows = batch->rows.length;

    return rows <= c->query->batch_rows / 2 && !(batch->encoded && rows >= MIN_MOVED_ROWS) &&
           tarn__column_size(&batch->rows) < BATCH_BYTES;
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
    if (status != TARN_OK || !query->consumer.consume)
        return status;
    return query->consumer.consume(query->consumer.user, batch, err);
}

tarn_status tarn__part_next(part_cursor *cursor, tarn_batch **out, tarn_error *err)
{
    tarn_batch *batch;
    tarn_status status;

    *out = NULL;
    if (!wants_more(cursor))
        return TARN_OK;
    status = tarn__batch_new(cursor->query->type, &batch, err);
    while (status == TARN_OK && wants_more(cursor) && has_room(cursor, batch))
        status = take_step(cursor, batch, err);
    if (status == TARN_OK && batch->rows.length)
        status = finish_batch(cursor, batch, err);
    if (status == TARN_OK && batch->row_count)
        *out = batch;
    else
        tarn_batch_free(batch);
    return status;
}

tarn_status tarn__part_open(scan_query *query, const open_split *split, size_t part,
                            part_cursor **out, tarn_error *err)
{
    part_cursor *c = malloc(sizeof *c);
    tarn_status status;

    *out = NULL;
    if (!c)
        return tarn__out_of_memory(err);
    *c = (part_cursor){.query = query, .read_rows = FIRST_READ_ROWS, .rows_wanted = query->limit};
    status = split->open_part(split, part, &c->reader, err);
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
    if (cursor->reader)
        cursor->reader->close(cursor->reader);
    tarn_variant_builder_free(cursor->builder);
    free(cursor);
}
