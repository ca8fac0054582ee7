/* The ways to read a scan: as batches, as text and as an Arrow stream. */
#include "read/scan.h"

#include <stdlib.h>

#include "base/sized.h"
#include "column/arrow.h"
#include "read/text.h"

static void stop(tarn_scan *scan)
{
    tarn__pipeline_free(scan->pipeline);
    scan->pipeline = NULL;
    tarn__batch_type_retire(scan->query.type);
    tarn__prefetcher_free(scan->query.prefetcher);
    scan->query.prefetcher = NULL;
}

void tarn_scan_free(tarn_scan *scan)
{
    if (!scan)
        return;
    stop(scan);
    tarn__batch_type_release(scan->query.type);
    tarn__source_close(&scan->query.source);
    tarn_io_free(scan->query.io);
    tarn__arena_free(&scan->arena);
    free(scan);
}

const tarn_type *tarn_scan_type(const tarn_scan *scan)
{
    return scan ? scan->query.type->row : NULL;
}

const char *tarn_scan_warning(const tarn_scan *scan)
{
    return scan ? scan->warning : NULL;
}

tarn_remedy tarn_scan_warning_remedy(const tarn_scan *scan)
{
    return scan ? scan->warning_remedy : TARN_REMEDY_NONE;
}

const char *tarn_scan_hint(const tarn_scan *scan)
{
    return scan ? scan->hint : NULL;
}

const tarn_scan_stats *tarn_scan_get_stats(tarn_scan *scan)
{
    if (!scan)
        return NULL;
    scan->stats.files_read = scan->query.counters.files_read;
    scan->stats.row_groups_total = scan->query.counters.row_groups_total;
    scan->stats.row_groups_read = scan->query.counters.row_groups_read;
    scan->stats.bytes_read = scan->query.counters.bytes_read;
    scan->stats.rows_read = scan->query.counters.rows_read;
    return &scan->stats;
}

void tarn_scan_cancel(tarn_scan *scan)
{
    if (scan)
        tarn__progress_cancel(&scan->query.progress);
}

static tarn_status cut_batch(const scan_query *query, tarn_batch *batch, size_t rows,
                             tarn_error *err)
{
    const batch_consumer *consumer = &query->consumer;

    tarn__column_truncate(&batch->rows, rows);
    batch->row_count = rows;
    return consumer->consume ? consumer->consume(consumer->user, batch, err) : TARN_OK;
}

static tarn_status next_batch(tarn_scan *scan, tarn_batch **out, tarn_error *err)
{
    tarn_batch *batch = NULL;
    tarn_status status;
    uint64_t wanted;

    *out = NULL;
    scan->has_begun = true;
    wanted = scan->query.limit - (uint64_t)scan->stats.rows_returned;
    status = scan->pipeline ? tarn__progress_check(&scan->query.progress, &scan->error)
                            : scan->error.status;
    if (status == TARN_OK && scan->pipeline && wanted)
        status = tarn__pipeline_next(scan->pipeline, &batch, &scan->error);
    if (batch && batch->row_count > wanted)
        status = cut_batch(&scan->query, batch, (size_t)wanted, &scan->error);
    scan->error.status = status;
    if (status != TARN_OK || !batch || batch->row_count == wanted)
        stop(scan);
    if (status != TARN_OK) {
        tarn_batch_free(batch);
        if (err)
            *err = scan->error;
        return status;
    }
    scan->stats.rows_returned += (int64_t)tarn_batch_rows(batch);
    *out = batch;
    return TARN_OK;
}

tarn_status tarn_scan_next(tarn_scan *scan, tarn_batch **out, tarn_error *err)
{
    if (out)
        *out = NULL;
    if (!scan || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "next batch: scan or out is NULL");
    if (scan->gives_own_schemas)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "next batch: the scan is being read with tarn_scan_next_arrow()");
    return next_batch(scan, out, err);
}

/* ---- Text ---- */

static tarn_status render_batch(void *user, tarn_batch *batch, tarn_error *err)
{
    const tarn_scan *scan = user;
    tarn_status status;

    tarn__buf_clear(&batch->text);
    status = tarn__write_rows(&batch->rows, &scan->text, &batch->text, err);
    /* Without a LIMIT the rendered text is final, so free the columns now. */
    if (scan->query.limit == UINT64_MAX)
        tarn__column_free(&batch->rows);
    return status;
}

static tarn_status start_text(tarn_scan *scan, const tarn_text_options *options, tarn__buf *header,
                              tarn_error *err)
{
    tarn_status status;

    if (scan->has_begun)
        return tarn__fail(err, TARN_ERR_INVALID, "write text: the scan has been read from");
    status = tarn__copy_sized(&scan->text, sizeof scan->text, options, err);
    if (status != TARN_OK)
        return status;
    if (scan->text.format != TARN_TEXT_JSONL && scan->text.format != TARN_TEXT_CSV)
        return tarn__fail(err, TARN_ERR_INVALID, "%d is no tarn_text_format",
                          (int)scan->text.format);
    return tarn__write_header(tarn_scan_type(scan), &scan->text, header, err);
}

static tarn_status write_batches(tarn_scan *scan, const tarn__buf *header, tarn_write_fn write,
                                 void *user, tarn_error *err)
{
    tarn_batch *batch;
    /* A scan that fails at once writes nothing, not even its header. */
    tarn_status status = tarn_scan_next(scan, &batch, err);

    if (status == TARN_OK && header->size)
        status = write(user, (const char *)header->data, header->size, err);
    while (status == TARN_OK && batch) {
        status = write(user, (const char *)batch->text.data, batch->text.size, err);
        tarn_batch_free(batch);
        batch = NULL;
        if (status == TARN_OK)
            status = tarn_scan_next(scan, &batch, err);
    }
    tarn_batch_free(batch);
    return status;
}

tarn_status tarn_scan_write_text(tarn_scan *scan, const tarn_text_options *options,
                                 tarn_write_fn write, void *user, tarn_error *err)
{
    tarn__buf header = {0};
    tarn_error error = {0};
    tarn_status status;

    if (!scan || !write)
        return tarn__fail(err, TARN_ERR_INVALID, "write text: scan or write is NULL");
    status = start_text(scan, options, &header, &error);
    if (status == TARN_OK) {
        scan->query.consumer = (batch_consumer){render_batch, scan};
        error.status = status = write_batches(scan, &header, write, user, &error);
        scan->error = error;
        stop(scan);
    }
    tarn__buf_free(&header);
    if (status != TARN_OK && err)
        *err = error;
    return status;
}

/* ---- Arrow ---- */

static void give_back(void *batch)
{
    tarn_batch_free(batch);
}

/* This takes the batch. `schema` may be NULL. */
static tarn_status lend_batch(tarn_scan *scan, tarn_batch *batch, struct ArrowSchema *schema,
                              struct ArrowArray *out, tarn_error *err)
{
    arrow_loan loan = {&batch->rows, batch->encoded, give_back, batch};

    if (tarn__arrow_lend(&loan, schema, out, &scan->error) == TARN_OK)
        return TARN_OK;
    /* These rows are lost, so the scan must not go on as if they were not. */
    stop(scan);
    if (err)
        *err = scan->error;
    return scan->error.status;
}

tarn_status tarn_scan_next_arrow(tarn_scan *scan, struct ArrowSchema *schema,
                                 struct ArrowArray *array, tarn_error *err)
{
    tarn_batch *batch;

    if (schema)
        *schema = (struct ArrowSchema){0};
    if (array)
        *array = (struct ArrowArray){0};
    if (!scan || !schema || !array)
        return tarn__fail(err, TARN_ERR_INVALID, "next Arrow batch: scan, schema or array is NULL");
    if (!scan->has_begun) {
        scan->gives_own_schemas = true;
        /* A limit cuts the last batch short, which only plain columns allow. */
        scan->query.type->keeps_dictionaries = scan->query.limit == UINT64_MAX;
    }
    tarn_status status = next_batch(scan, &batch, err);

    return batch ? lend_batch(scan, batch, schema, array, err) : status;
}

static tarn_status next_array(void *context, struct ArrowArray *out, tarn_error *err)
{
    tarn_batch *batch;
    tarn_status status = tarn_scan_next(context, &batch, err);

    return batch ? lend_batch(context, batch, NULL, out, err) : status;
}

static void release_scan(void *context)
{
    tarn_scan_free(context);
}

tarn_status tarn_scan_to_arrow(tarn_scan *scan, struct ArrowArrayStream *out, tarn_error *err)
{
    arrow_source source = {tarn_scan_type(scan), next_array, release_scan, scan};

    if (scan && out)
        return tarn__arrow_stream(&source, out, err);
    tarn_scan_free(scan);
    return tarn__fail(err, TARN_ERR_INVALID, "scan to Arrow: scan or out is NULL");
}
