#include "write/writer.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sized.h"
#include "io/path.h"
#include "paimon/binary_row.h"
#include "paimon/table_options.h"
#include "write/annotation.h"
#include "write/chooser.h"
#include "write/data_file.h"
#include "write/notices.h"
#include "write/router.h"

#define DEFAULT_BUFFER_SIZE ((size_t)128 << 20)

/* The caller's thread cannot feed more, and each would only keep memory of its own. */
#define MAX_WRITER_THREADS 16

/* A file that is missing from under a writer most often means that the table has gone. */
static tarn_status explain_missing_file(const tarn_writer *writer, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_error reason;
    tarn_status status =
        tarn__table_open_for_write(writer->table, writer->progress, &table, &reason);

    tarn_table_free(table);
    if (status != TARN_ERR_NOT_FOUND && status != TARN_ERR_CONFLICT)
        return TARN_ERR_NOT_FOUND;
    return tarn__fail(err, status, "table %s.%s was renamed or dropped while it was being written",
                      writer->table->database, writer->table->name);
}

tarn_status tarn__writer_leave(tarn_writer *writer, tarn_status status, tarn_error *err)
{
    if (status != TARN_OK)
        writer->is_spent = true;
    return status == TARN_ERR_NOT_FOUND && writer->table ? explain_missing_file(writer, err)
                                                         : status;
}

/* ---- Opening ---- */

/* Finds a column that Parquet cannot hold, or a bad index option, before any work is done. */
static tarn_status try_settings(tarn_writer *writer, tarn_error *err)
{
    parquet_layout *layout = NULL;
    path_collector *collector = NULL;
    tarn_status status = tarn__chooser_layout(writer->chooser, NULL, &writer->arena, &layout, err);

    if (status == TARN_OK && writer->table)
        status = tarn__collector_new(writer->table->schema, &collector, err);
    tarn__collector_free(collector);
    tarn__parquet_layout_free(layout);
    return status;
}

static void warn_of_idle_options(const tarn_writer *writer, const tarn_options *given)
{
    for (size_t i = 0; writer->table && i < tarn_options_count(given); i++)
        if (!tarn__option_is_per_write(tarn_options_key(given, i)))
            tarn__warn(writer->table->catalog,
                       "option '%s' is ignored: it is not one that a single write can set",
                       tarn_options_key(given, i));
}

static tarn_status start_staging(tarn_writer *writer, const tarn_write_options *options,
                                 const write_intent *rewrite, tarn_error *err)
{
    const write_intent intent = {.kind = options->overwrite ? COMMIT_OVERWRITE : COMMIT_APPEND,
                                 .operation = options->overwrite ? "OVERWRITE" : NULL,
                                 .overwrites = options->overwrite,
                                 .is_dry_run = options->dry_run,
                                 .commit_id = options->commit_id};
    tarn_status status;

    if (!writer->table && (options->overwrite || options->dry_run || options->commit_id))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "overwrite, dry_run and commit_id are only for a table");
    if (!writer->table)
        return TARN_OK;
    status = tarn__staging_new(writer->table, writer->options, &writer->settings,
                               rewrite ? rewrite : &intent, &writer->staging, err);
    writer->writes_no_rows = options->dry_run || tarn_writer_earlier_snapshot(writer);
    return status;
}

/* `rewrite` is NULL for new rows. */
static tarn_status configure(tarn_writer *writer, const tarn_type *columns,
                             const tarn_write_options *given, const write_intent *rewrite,
                             tarn_error *err)
{
    write_settings *settings = &writer->settings;
    tarn_write_options options;
    tarn_status status = tarn__copy_sized(&options, sizeof options, given, err);

    if (status == TARN_OK && options.rows_per_file < 0)
        status = tarn__fail(err, TARN_ERR_INVALID, "rows_per_file is negative");
    if (status == TARN_OK)
        status = tarn_options_copy(writer->table ? writer->table->schema->options : NULL,
                                   &writer->options, err);
    if (status == TARN_OK)
        status = tarn__options_merge(writer->options, options.options, err);
    if (status == TARN_OK)
        status = tarn__write_settings_read(columns, writer->options, &writer->arena, settings, err);
    if (status != TARN_OK)
        return status;
    warn_of_idle_options(writer, options.options);
    if (!writer->table)
        settings->file_rows = settings->file_bytes = INT64_MAX;
    else if (options.rows_per_file)
        settings->file_rows = options.rows_per_file;
    writer->threads = tarn__thread_count(options.threads);
    writer->threads = MIN_OF(writer->threads, MAX_WRITER_THREADS);
    writer->buffer_size = options.buffer_size ? options.buffer_size : DEFAULT_BUFFER_SIZE;
    writer->progress = options.progress;
    settings->parquet.keeps_number_types = rewrite != NULL;

    status = tarn__annotation_follow_table(writer, err);
    if (status == TARN_OK)
        status = tarn__chooser_new(settings, writer->options, &writer->chooser, err);
    if (status == TARN_OK)
        status = try_settings(writer, err);
    if (status == TARN_OK)
        status = start_staging(writer, &options, rewrite, err);
    if (status == TARN_OK)
        status = tarn__pool_new(writer->threads, &writer->pool, err);
    return status == TARN_OK ? tarn__router_new(writer, &writer->router, err) : status;
}

static tarn_status hand_over(tarn_writer *writer, tarn_status status, tarn_writer **out)
{
    if (status == TARN_OK)
        *out = writer;
    else
        tarn_writer_free(writer);
    return status;
}

tarn_status tarn__writer_open_rewrite(const tarn_table *table, const tarn_write_options *options,
                                      const write_intent *intent, tarn_writer **out,
                                      tarn_error *err)
{
    tarn_write_options known;
    tarn_writer *writer;
    tarn_status status;

    if (out)
        *out = NULL;
    if (!table || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "open writer: table or out is NULL");
    writer = calloc(1, sizeof *writer);
    if (!writer)
        return tarn__out_of_memory(err);
    status = tarn__copy_sized(&known, sizeof known, options, err);
    if (status == TARN_OK)
        status = tarn__table_open_for_write(table, known.progress, &writer->table, err);
    if (status == TARN_OK)
        status = tarn__table_use_writer_view(writer->table, known.threads != 1, err);
    if (status != TARN_OK)
        return hand_over(writer, status, out);
    writer->io = writer->table->io;
    status = tarn__check_appendable(writer->table->schema, err);
    if (status == TARN_OK)
        status = configure(writer, writer->table->schema->row, options, intent, err);
    return hand_over(writer, tarn__context(err, status, "%s.%s", table->database, table->name),
                     out);
}

tarn_status tarn_writer_open(const tarn_table *table, const tarn_write_options *options,
                             tarn_writer **out, tarn_error *err)
{
    return tarn__writer_open_rewrite(table, options, NULL, out, err);
}

int64_t tarn_writer_earlier_snapshot(const tarn_writer *writer)
{
    return writer && writer->staging ? tarn__staging_earlier_snapshot(writer->staging) : 0;
}

/* An object appears whole or not at all, so it needs no draft. */
static tarn_status choose_draft_path(tarn_writer *writer, const char *path, tarn_error *err)
{
    const char *name = tarn__path_name(path);
    char uuid[UUID_TEXT_SIZE];
    bool exists = false;
    tarn_status status = tarn__io_exists(writer->io, path, &exists, err);

    if (status != TARN_OK)
        return status;
    if (exists)
        return tarn__fail(err, TARN_ERR_EXISTS, "%s already exists", path);
    tarn__new_uuid(uuid);
    writer->path = tarn__arena_strdup(&writer->arena, path);
    writer->draft_path =
        tarn__io_is_object_store(writer->io, path)
            ? writer->path
            : tarn__arena_printf(&writer->arena, "%.*s.%s.tmp", (int)(name - path), path, uuid);
    return writer->path && writer->draft_path ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn_writer_open_file(tarn_io *io, const char *path, const tarn_type *columns,
                                  const tarn_write_options *options, tarn_writer **out,
                                  tarn_error *err)
{
    tarn_writer *writer;
    tarn_status status;

    if (out)
        *out = NULL;
    if (!path || !out || tarn_type_field_count(columns) == 0)
        return tarn__fail(err, TARN_ERR_INVALID, "a file needs a path and a ROW of columns");
    writer = calloc(1, sizeof *writer);
    if (!writer)
        return tarn__out_of_memory(err);
    columns = tarn__type_copy(&writer->arena, columns);
    status = columns ? TARN_OK : tarn__out_of_memory(err);
    if (status == TARN_OK && !io)
        status = tarn_io_builtin(NULL, NULL, &writer->own_io, err);
    writer->io = io ? io : writer->own_io;
    if (status == TARN_OK)
        status = choose_draft_path(writer, path, err);
    if (status == TARN_OK)
        status = configure(writer, columns, options, NULL, err);
    return hand_over(writer, status, out);
}

void tarn_writer_free(tarn_writer *writer)
{
    if (!writer)
        return;
    tarn__router_free(writer->router);
    tarn__pool_free(writer->pool);
    tarn__staging_free(writer->staging);
    if (writer->has_draft)
        (void)tarn__io_remove(writer->io, writer->draft_path, NULL);
    tarn__chooser_free(writer->chooser);
    tarn_options_free(writer->options);
    tarn_table_free(writer->table);
    tarn_io_free(writer->own_io);
    tarn__map_free(&writer->found_files);
    tarn__map_free(&writer->searched_paths);
    tarn__buf_free(&writer->named_sizes);
    tarn__map_free(&writer->settled_notices);
    tarn__arena_free(&writer->arena);
    free(writer);
}

/* ---- Committing ---- */

static tarn_status write_empty_file(tarn_writer *writer, tarn_error *err)
{
    data_file file;
    tarn_status status = tarn__data_file_open(&file, writer, tarn__empty_row, NULL, err);

    if (status == TARN_OK)
        status = tarn__data_file_finish(&file, err);
    tarn__data_file_free(&file);
    return status;
}

static tarn_status publish_file(tarn_writer *writer, tarn_error *err)
{
    char *directory = tarn__path_parent(writer->path);
    tarn_status status = directory ? TARN_OK : tarn__out_of_memory(err);

    if (status == TARN_OK && !writer->has_draft)
        status = write_empty_file(writer, err);
    if (status == TARN_OK && writer->draft_path != writer->path)
        status = tarn__io_rename(writer->io, writer->draft_path, writer->path, err);
    if (status == TARN_OK) {
        writer->draft_path = writer->path; /* to be removed there, if it cannot be made durable */
        status = tarn__io_sync_directory(writer->io, directory, err);
    }
    if (status == TARN_OK)
        writer->has_draft = false;
    free(directory);
    return status;
}

tarn_status tarn_writer_commit(tarn_writer *writer, tarn_write_result *result, tarn_error *err)
{
    tarn_status status = tarn__writer_enter(writer, true, err);

    if (status != TARN_OK)
        return status;
    writer->is_spent = true;
    if (result && result->struct_size < sizeof result->struct_size)
        return tarn__fail(err, TARN_ERR_INVALID, "start the result with TARN_INIT()");
    tarn__notice_null_partitions(writer);
    status = tarn__router_finish(writer->router, err);
    if (status == TARN_OK)
        status = writer->staging ? tarn__staging_commit(writer->staging, &writer->result, err)
                                 : publish_file(writer, err);
    if (status == TARN_OK && result) {
        writer->result.struct_size = result->struct_size;
        writer->result.bad_records = writer->bad_records;
        memcpy(result, &writer->result, MIN_OF(result->struct_size, sizeof *result));
    }
    return tarn__writer_leave(writer, status, err);
}
