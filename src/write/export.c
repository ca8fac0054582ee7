/* Writes the rows of a scan to one file that belongs to no table. */
#include <tarn/scan.h>

#include <stdlib.h>

#include "io/output.h"
#include "io/real_path.h"
#include "paimon/enclosing.h"
#include "parquet/writer.h"
#include "read/scan.h"

#define ROW_GROUP_BYTES ((size_t)64 << 20) /* before encoding */
#define ROW_GROUP_ROWS ((size_t)1 << 20)
#define ZSTD_LEVEL 1

typedef struct parquet_export {
    io_writer *output;
    parquet_layout *layout;
    parquet_encoder *encoder;
    parquet_writer *writer;
    size_t group_rows;
    size_t group_bytes;
    tarn__buf bytes;
} parquet_export;

static tarn_status flush(parquet_export *file, tarn_error *err)
{
    tarn_status status = tarn__io_write(file->output, file->bytes.data, file->bytes.size, err);

    tarn__buf_clear(&file->bytes);
    return status;
}

static tarn_status end_row_group(parquet_export *file, tarn_error *err)
{
    parquet_encoded *group = NULL;
    tarn_status status = tarn__parquet_encoder_finish(file->encoder, &group, err);

    if (status == TARN_OK)
        status = tarn__parquet_writer_add(file->writer, group, &file->bytes, err);
    tarn__parquet_encoded_free(group);
    file->group_rows = file->group_bytes = 0;
    return status == TARN_OK ? flush(file, err) : status;
}

static tarn_status add_batch(parquet_export *file, const tarn_column *rows, tarn_error *err)
{
    tarn_status status = tarn__parquet_encoder_append(file->encoder, rows, 0, rows->length, err);

    file->group_rows += rows->length;
    file->group_bytes += tarn__column_size(rows);
    if (status != TARN_OK ||
        (file->group_rows < ROW_GROUP_ROWS && file->group_bytes < ROW_GROUP_BYTES))
        return status;
    return end_row_group(file, err);
}

static tarn_status add_rows(parquet_export *file, tarn_scan *scan, tarn_error *err)
{
    for (;;) {
        tarn_batch *batch = NULL;
        tarn_status status = tarn_scan_next(scan, &batch, err);

        if (status != TARN_OK)
            return status;
        if (!batch)
            return file->group_rows > 0 ? end_row_group(file, err) : TARN_OK;
        status = add_batch(file, &batch->rows, err);
        tarn_batch_free(batch);
        if (status != TARN_OK)
            return status;
    }
}

static tarn_status write_parquet(tarn_scan *scan, const char *path, io_writer *output,
                                 tarn_error *err)
{
    const parquet_write_options options = {
        .codec = PARQUET_ZSTD, .level = ZSTD_LEVEL, .keeps_time_types = true};
    parquet_export file = {.output = output};
    parquet_footer *footer = NULL;
    tarn_status status =
        tarn__parquet_layout_new(tarn_scan_type(scan), &options, &file.layout, err);

    if (status != TARN_OK)
        goto done;
    status = tarn__parquet_encoder_new(file.layout, &file.encoder, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__parquet_writer_new(file.layout, path, &file.writer, err);
    if (status != TARN_OK)
        goto done;
    status = add_rows(&file, scan, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__parquet_writer_finish(file.writer, &file.bytes, &footer, err);
    if (status == TARN_OK)
        status = flush(&file, err);
done:
    tarn__parquet_footer_free(footer);
    tarn__parquet_writer_free(file.writer);
    tarn__parquet_encoder_free(file.encoder);
    tarn__parquet_layout_free(file.layout);
    tarn__buf_free(&file.bytes);
    return status;
}

static tarn_status write_text(void *user, const char *text, size_t size, tarn_error *err)
{
    return tarn__io_write(user, text, size, err);
}

/* A table's file may lie outside its directory. A bare file may be replaced by its own rows. */
static bool is_read_from_table(const scan_source *source, const char *path)
{
    char target_buffer[PATH_MAX], buffer[PATH_MAX];
    const char *target = tarn__path_identity(path, target_buffer);

    for (size_t i = 0; i < source->file_count; i++)
        if (source->files[i].columns &&
            strcmp(tarn__path_identity(source->files[i].path, buffer), target) == 0)
            return true;
    return false;
}

static tarn_status check_no_table_is_harmed(const tarn_scan *scan, tarn_io *io, const char *path,
                                            tarn_error *err)
{
    char *table = NULL;
    tarn_status status = tarn__table_around(io, path, &table, err);

    if (table)
        status = tarn__fail(err, TARN_ERR_INVALID,
                            "cannot write %s: it is in the folder of the table at %s", path, table);
    else if (status == TARN_OK && is_read_from_table(&scan->query.source, path))
        status = tarn__fail(err, TARN_ERR_INVALID,
                            "cannot write %s: it is a data file of the table", path);
    free(table);
    return status;
}

/* With no `text` options, as Parquet. */
static tarn_status save(tarn_scan *scan, tarn_io *io, const char *path,
                        const tarn_text_options *text, tarn_error *err)
{
    io_output output;
    tarn_status status;

    if (!scan || !path)
        return tarn__fail(err, TARN_ERR_INVALID, "save scan: scan or path is NULL");
    io = io ? io : scan->query.io;
    status = check_no_table_is_harmed(scan, io, path, err);
    if (status != TARN_OK)
        return status;
    status = tarn__output_open(io, path, &output, err);
    if (status == TARN_OK)
        status = text ? tarn_scan_write_text(scan, text, write_text, &output.writer, err)
                      : write_parquet(scan, path, &output.writer, err);
    if (status == TARN_OK)
        status = tarn__output_publish(&output, err);
    tarn__output_free(&output);
    return status;
}

tarn_status tarn_scan_save_parquet(tarn_scan *scan, tarn_io *io, const char *path, tarn_error *err)
{
    return save(scan, io, path, NULL, err);
}

tarn_status tarn_scan_save_text(tarn_scan *scan, tarn_io *io, const char *path,
                                const tarn_text_options *options, tarn_error *err)
{
    const tarn_text_options defaults = TARN_INIT(tarn_text_options);

    return save(scan, io, path, options ? options : &defaults, err);
}
