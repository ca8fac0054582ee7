#include <errno.h>
#include <inttypes.h>

#include "column/arrow.h"
#include "write/notices.h"
#include "write/router.h"
#include "write/variant_input.h"
#include "write/writer.h"

/* A record batch is converted this many rows at a time, so that a huge one is never held twice. */
#define SLICE_ROWS 4096

typedef struct arrow_batch {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    const tarn_type *columns;
    const tarn_type *form; /* those columns, with each Variant in the form that Arrow has */
    tarn_column rows;      /* the last slice */
} arrow_batch;

static tarn_status import_slice(arrow_batch *batch, size_t first, size_t count, tarn_error *err)
{
    tarn_column *rows = &batch->rows;
    tarn_status status = TARN_OK;

    if (rows->type == batch->form) {
        tarn__column_clear(rows);
    } else {
        tarn__column_free(rows);
        status = tarn__column_init(rows, batch->form, err);
    }
    if (status == TARN_OK)
        status = tarn__arrow_import(rows, batch->schema, batch->array, first, count, err);
    if (status != TARN_OK)
        return status;
    if (rows->null_count > 0)
        return tarn__fail(err, TARN_ERR_TYPE, "a whole row of the Arrow batch is null");
    return tarn__variant_input_convert(rows, batch->columns, err);
}

/* A slice from `first` has failed: find the row, unless even no rows would fail. */
static tarn_status blame_row(arrow_batch *batch, size_t first, size_t count, uint64_t rows_before,
                             tarn_status failure, tarn_error *err)
{
    tarn__column_free(&batch->rows);
    batch->rows = (tarn_column){0};
    if (failure == TARN_ERR_NOMEM || import_slice(batch, first, 0, NULL) != TARN_OK)
        return failure;
    for (size_t i = 0; i < count; i++) {
        tarn_status status = import_slice(batch, first + i, 1, err);

        if (status != TARN_OK)
            return tarn__context(err, status, "row %" PRIu64, rows_before + i + 1);
    }
    return failure;
}

static tarn_status append_slice(tarn_writer *writer, arrow_batch *batch, size_t first, size_t count,
                                progress_meter *meter, tarn_error *err)
{
    tarn_status status = import_slice(batch, first, count, err);

    if (status != TARN_OK)
        return blame_row(batch, first, count, meter->done, status, err);
    tarn__notice_rows(writer, &batch->rows);
    status = tarn__router_add(writer->router, &batch->rows, err);
    return status == TARN_OK ? tarn__progress_add(meter, count, err) : status;
}

static tarn_status append_batch(tarn_writer *writer, const struct ArrowSchema *schema,
                                const struct ArrowArray *array, progress_meter *meter,
                                tarn_error *err)
{
    arrow_batch batch = {schema, array, writer->settings.columns};
    size_t length = (size_t)array->length;
    tarn__arena arena = {0};
    tarn_status status;

    if (!schema->release || !array->release || array->length < 0)
        return tarn__fail(err, TARN_ERR_INVALID, "the Arrow batch or its schema has been released");
    if (length == 0)
        return TARN_OK;
    status = tarn__variant_input_type(&arena, batch.columns, schema, &batch.form, err);
    for (size_t first = 0; status == TARN_OK && first < length; first += SLICE_ROWS)
        status =
            append_slice(writer, &batch, first, MIN_OF(SLICE_ROWS, length - first), meter, err);
    tarn__column_free(&batch.rows);
    tarn__arena_free(&arena);
    return status;
}

tarn_status tarn_writer_append_arrow(tarn_writer *writer, const struct ArrowSchema *schema,
                                     const struct ArrowArray *batch, tarn_error *err)
{
    progress_meter meter;
    tarn_status status = tarn__writer_enter(writer, schema && batch, err);

    if (status != TARN_OK)
        return status;
    tarn__progress_start(&meter, writer->progress, "appending", "rows", (uint64_t)batch->length);
    return tarn__writer_leave(writer, append_batch(writer, schema, batch, &meter, err), err);
}

static tarn_status check_stream(struct ArrowArrayStream *stream, int code, tarn_error *err)
{
    tarn_status status = code == ENOMEM ? TARN_ERR_NOMEM : TARN_ERR_IO;
    const char *message;

    if (code == 0)
        return TARN_OK;
    message = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    return tarn__fail(err, status, "the Arrow stream failed: %s",
                      message ? message : "no reason given");
}

tarn_status tarn_writer_append_stream(tarn_writer *writer, struct ArrowArrayStream *stream,
                                      tarn_error *err)
{
    struct ArrowSchema schema = {0};
    progress_meter meter;
    tarn_status status = tarn__writer_enter(writer, stream && stream->release, err);

    if (status != TARN_OK)
        return status;
    tarn__progress_start(&meter, writer->progress, "appending", "rows", 0);
    status = check_stream(stream, stream->get_schema(stream, &schema), err);
    if (status != TARN_OK)
        return tarn__writer_leave(writer, status, err);
    while (status == TARN_OK) {
        struct ArrowArray batch = {0};

        status = check_stream(stream, stream->get_next(stream, &batch), err);
        if (status != TARN_OK || !batch.release)
            break;
        status = append_batch(writer, &schema, &batch, &meter, err);
        batch.release(&batch);
    }
    if (schema.release)
        schema.release(&schema);
    return tarn__writer_leave(writer, status, err);
}
