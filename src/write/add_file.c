/* Parquet files that an engine wrote: their partition, their copy, and Java's view of them. */
#include <limits.h>
#include <stdlib.h>

#include "base/remedy.h"
#include "base/sized.h"
#include "base/text.h"
#include "io/path.h"
#include "paimon/binary_row.h"
#include "parquet/rewrite.h"
#include "parquet/stats.h"
#include "types/value.h"
#include "write/annotation.h"
#include "write/file_fit.h"
#include "write/file_values.h"
#include "write/folder_values.h"
#include "write/notices.h"
#include "write/partition_text.h"
#include "write/writer.h"

#define COPY_SIZE ((size_t)8 << 20)

/* ---- The partition ---- */

static bool bounds_allow(const parquet_stats *stats, const tarn_value *value)
{
    if (value->kind == TARN_VALUE_NULL)
        return stats->all_null || (!stats->has_min && stats->null_count == PARQUET_UNKNOWN);
    if (stats->all_null || stats->null_count > 0)
        return false;
    /* A bound that may have been cut short need not be the value, but must not rule it out. */
    for (int sign = -1; sign <= 1; sign += 2) {
        bool is_known = sign < 0 ? stats->has_min : stats->has_max;
        int order = is_known ? tarn__value_compare(sign < 0 ? &stats->min : &stats->max, value) : 0;
        bool may_be_cut = (value->kind == TARN_VALUE_STRING || value->kind == TARN_VALUE_BINARY) &&
                          (sign < 0 ? !stats->min_exact : !stats->max_exact) &&
                          value->as.binary.size >= PARQUET_BOUND_SIZE / 4;

        if (order != 0 && (!may_be_cut || (order < 0) != (sign < 0)))
            return false;
    }
    return true;
}

static tarn_status find_partition_value(const tarn_writer *writer, const tarn_field *field,
                                        const char *given, const parquet_footer *footer,
                                        tarn__arena *arena, tarn_value *out, tarn_error *err)
{
    const parquet_node *leaf = footer ? tarn__parquet_child(footer->root, field->name) : NULL;
    parquet_stats stats = {.null_count = PARQUET_UNKNOWN};
    tarn_status status = TARN_OK;

    if (leaf)
        tarn__parquet_file_stats(footer, leaf, &stats);
    if (given) {
        status =
            tarn__partition_text_parse(writer->table->schema, field->type, given, arena, out, err);
        if (status == TARN_OK && !bounds_allow(&stats, out))
            return tarn__fail(err, TARN_ERR_TYPE, "the file has values other than '%s'", given);
    } else if (stats.has_min && stats.has_max && !stats.all_null) {
        *out = stats.min;
        if (tarn__value_compare(&stats.min, &stats.max) != 0 || stats.null_count != 0 ||
            stats.nan_count > 0)
            return tarn__fail_with_remedy(err, TARN_ERR_TYPE, TARN_REMEDY_LOAD_FILE,
                                          "the file has rows of more than one partition");
    } else if (!stats.all_null) {
        (void)tarn__fail_about(err, TARN_ERR_INVALID, TARN_OBJECT_COLUMN, field->name,
                               "its value is not known; give one for %s with the file",
                               field->name);
        tarn__error_set_remedy(err, TARN_REMEDY_PARTITION);
        return TARN_ERR_INVALID;
    }
    if (status == TARN_OK && out->kind == TARN_VALUE_NULL && !field->type->nullable)
        return tarn__fail(err, TARN_ERR_TYPE, "it is NOT NULL");
    return status;
}

/* Append the BinaryRow. `footer` may be NULL. */
static tarn_status find_partition(const tarn_writer *writer, const tarn_options *given,
                                  const parquet_footer *footer, tarn__buf *out, tarn_error *err)
{
    const tarn_type *keys = tarn__layout_partition_type(tarn__staging_layout(writer->staging));
    tarn__arena arena = {0};
    tarn_value *values = tarn__arena_calloc(&arena, keys->field_count, sizeof *values);
    tarn_status status =
        values ? tarn__partition_text_check_names(keys, given, err) : tarn__out_of_memory(err);

    for (size_t i = 0; status == TARN_OK && i < keys->field_count; i++) {
        const tarn_field *field = &keys->fields[i];

        status = find_partition_value(writer, field, tarn_options_get(given, field->name), footer,
                                      &arena, &values[i], err);
        status = tarn__context(err, status, "partition column '%s'", field->name);
    }
    if (status == TARN_OK && !tarn__binary_row_encode(keys, values, out))
        status = tarn__out_of_memory(err);
    tarn__arena_free(&arena);
    return status;
}

/* The file's own values come first: Paimon, for one, names a date's folder by its number. */
static bool folder_decides(tarn_writer *writer, const parquet_footer *footer,
                           const tarn_field *field, const char *text)
{
    const parquet_node *leaf = tarn__parquet_child(footer->root, field->name);
    tarn__arena arena = {0};
    parquet_stats stats;
    tarn_value value;
    bool is_a_value;
    bool is_allowed;

    if (!leaf)
        return true;
    tarn__parquet_file_stats(footer, leaf, &stats);
    is_a_value = tarn__partition_text_parse(writer->table->schema, field->type, text, &arena,
                                            &value, NULL) == TARN_OK;
    is_allowed = is_a_value && bounds_allow(&stats, &value);
    if (is_a_value && !is_allowed)
        tarn__notice_folder_differs(writer, footer->name, field->name);
    tarn__arena_free(&arena);
    return is_allowed;
}

/* Put in `partition` what the file's `key=value` folders say of it. */
static tarn_status read_folders(tarn_writer *writer, const parquet_footer *footer,
                                const tarn_options *given, tarn_options *partition, tarn_error *err)
{
    tarn_options *values = NULL;
    tarn_status status;

    for (size_t i = 0; i < tarn_options_count(given); i++)
        tarn__folder_values_replace(writer, tarn_options_key(given, i));
    status = tarn__folder_values_read(writer, footer->name, false, &values, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_options_count(values); i++) {
        const char *name = tarn_options_key(values, i);
        const char *text = tarn_options_value(values, i);

        if (tarn__name_list_find(writer->table->schema->partition_keys, name) >= 0) {
            if (!tarn_options_get(given, name) &&
                folder_decides(writer, footer, tarn_type_find_field(writer->settings.columns, name),
                               text))
                status = tarn_options_set(partition, name, text, err);
        } else if (!tarn__parquet_child(footer->root, name) &&
                   tarn__notice_is_due(writer, "folder of added file", name)) {
            tarn__advise(writer->table->catalog, TARN_REMEDY_LOAD_FILE,
                         "%s: column '%s' is NULL, since an added file takes only a partition "
                         "column's value from its folder",
                         footer->name, name);
        }
    }
    tarn_options_free(values);
    return status;
}

static tarn_status find_partition_of_file(tarn_writer *writer, const tarn_options *given,
                                          const parquet_footer *footer, tarn__buf *out,
                                          tarn_error *err)
{
    tarn_options *partition = NULL;
    tarn_status status = tarn_options_copy(given, &partition, err);

    if (status == TARN_OK)
        status = read_folders(writer, footer, given, partition, err);
    if (status == TARN_OK)
        status = find_partition(writer, partition, footer, out, err);
    tarn_options_free(partition);
    return status;
}

/* ---- The file ---- */

static tarn_status copy_start(const tarn_writer *writer, const io_file *from, uint64_t size,
                              io_writer *to, tarn_error *err)
{
    void *buffer = malloc(MIN_OF(size + 1, COPY_SIZE));
    progress_meter meter;
    tarn_status status = buffer ? TARN_OK : tarn__out_of_memory(err);

    tarn__progress_start(&meter, writer->progress, "copying", "bytes", size);
    for (uint64_t at = 0; status == TARN_OK && at < size; at += COPY_SIZE) {
        size_t count = MIN_OF(size - at, COPY_SIZE);

        status = tarn__io_read(from, at, buffer, count, err);
        if (status == TARN_OK)
            status = tarn__io_write(to, buffer, count, err);
        if (status == TARN_OK)
            status = tarn__progress_add(&meter, count, err);
    }
    free(buffer);
    return status;
}

static tarn_status copy_in(const tarn_writer *writer, const io_file *source, staged_file *file,
                           tarn_error *err)
{
    io_writer copy = {0};
    tarn__buf tail = {0};
    int64_t keep = 0;
    tarn_status status =
        tarn__parquet_add_field_ids(file->footer, writer->settings.columns, &keep, &tail, err);

    if (status == TARN_OK)
        status = tarn__staging_new_path(writer->staging, file->partition, true, &file->path, err);
    if (status == TARN_OK)
        status = tarn__io_create(writer->io, file->path, &copy, err);
    if (status == TARN_OK)
        status = copy_start(writer, source, (uint64_t)keep, &copy, err);
    if (status == TARN_OK)
        status = tarn__io_write(&copy, tail.data, tail.size, err);
    file->size = (int64_t)copy.size;
    if (status == TARN_OK)
        status = tarn__io_finish(&copy, err);
    tarn__io_discard(&copy);
    tarn__buf_free(&tail);
    return status;
}

/*
 * One spelling for each file, with no link or `..`, so that it cannot be added twice. A file inside
 * the table is spelled from the table's own path, which may have links.
 */
static tarn_status resolve_path(const char *table_path, const char *path, char **out,
                                tarn_error *err)
{
    const char *local_table = tarn__path_local(table_path);
    char real[PATH_MAX];
    char table[PATH_MAX];

    if (!tarn__path_local(path) || !realpath(tarn__path_local(path), real))
        return tarn__path_absolute(path, out, err);
    if (local_table && realpath(local_table, table) && starts_with(real, table) &&
        real[strlen(table)] == '/')
        *out = tarn__format("%s%s", table_path, real + strlen(table));
    else
        *out = tarn__strdup(real);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}

static void warn_about_java(const tarn_writer *writer, const staged_file *file)
{
    tarn_error reason;

    if (tarn__check_file_for_java(file->footer, writer->table->schema, &reason) != TARN_OK)
        tarn__warn(writer->table->catalog, "%s", reason.message);
    if (file->is_in_place && tarn__parquet_lacks_field_ids(file->footer))
        tarn__warn(writer->table->catalog,
                   "%s: Java Paimon will not be able to read it, since its shredded Variant has no "
                   "field ids; a copy would be given them",
                   file->footer->name);
}

static void warn_about_meaning(tarn_writer *writer, const parquet_footer *footer)
{
    tarn__notice_lost_meaning(writer, footer);
    if (writer->settings.parquet.no_variant_annotation && tarn__annotation_is_in_file(footer))
        tarn__warn(writer->table->catalog,
                   "%s has the VARIANT annotation, which the table otherwise does without; "
                   "pyarrow before 22, and pypaimon with it, will not be able to read it",
                   footer->name);
}

static tarn_status stage_file(tarn_writer *writer, const io_file *source,
                              const parquet_footer *footer, const tarn_add_options *options,
                              tarn_error *err)
{
    staged_file file = {source->path, {0}, footer->file_size, footer, NULL, options->in_place};
    tarn__buf partition = {0};
    char *absolute = NULL;
    tarn_status status = tarn__check_file_fits(footer, writer->table->schema, err);

    if (status == TARN_OK && footer->row_count == 0) {
        tarn__warn(writer->table->catalog, "%s has no rows, so it is left out", source->path);
        return TARN_OK;
    }
    if (status == TARN_OK)
        status = find_partition_of_file(writer, options->partition, footer, &partition, err);
    status = tarn__context(err, status, "%s", source->path);
    if (status == TARN_OK)
        status = tarn__file_values_check(writer, source, footer, err);
    file.partition = (tarn_bytes){partition.data, partition.size};
    if (status == TARN_OK && options->in_place) {
        status = resolve_path(writer->table->path, source->path, &absolute, err);
        file.path = absolute;
    } else if (status == TARN_OK) {
        status = copy_in(writer, source, &file, err);
    }
    if (status == TARN_OK)
        status = tarn__facts_from_footer(footer, writer->settings.columns, &file.facts, err);
    if (status == TARN_OK)
        status = tarn__staging_add(writer->staging, &file, err);
    if (status == TARN_OK) {
        warn_about_meaning(writer, footer);
        warn_about_java(writer, &file);
    }
    free(absolute);
    tarn__buf_free(&partition);
    return status;
}

static tarn_status need_table(const tarn_writer *writer, tarn_error *err)
{
    return writer->table ? TARN_OK
                         : tarn__fail(err, TARN_ERR_INVALID, "a bare file cannot take other files");
}

tarn_status tarn_writer_add_file(tarn_writer *writer, const char *path,
                                 const tarn_add_options *options, tarn_error *err)
{
    tarn_add_options settings;
    io_file source = {0};
    parquet_footer *footer = NULL;
    tarn_status status = tarn__writer_enter(writer, path != NULL, err);

    if (status != TARN_OK)
        return status;
    status = need_table(writer, err);
    if (status == TARN_OK)
        status = tarn__copy_sized(&settings, sizeof settings, options, err);
    if (status == TARN_OK)
        status = tarn__io_open(writer->io, path, -1, &source, err);
    if (status == TARN_OK)
        status = tarn__parquet_footer_read(&source, writer->settings.columns, &footer, err);
    if (status == TARN_OK)
        status = stage_file(writer, &source, footer, &settings, err);
    tarn__parquet_footer_free(footer);
    tarn__io_close(&source);
    return tarn__writer_leave(writer, status, err);
}

tarn_status tarn_writer_new_path(tarn_writer *writer, const tarn_options *partition, char **out,
                                 tarn_error *err)
{
    tarn__buf row = {0};
    const char *path = NULL;
    tarn_status status = tarn__writer_enter(writer, out != NULL, err);

    if (out)
        *out = NULL;
    if (status != TARN_OK)
        return status;
    status = need_table(writer, err);
    if (status == TARN_OK)
        status = find_partition(writer, partition, NULL, &row, err);
    if (status == TARN_OK)
        status = tarn__staging_new_path(writer->staging, (tarn_bytes){row.data, row.size}, false,
                                        &path, err);
    if (status == TARN_OK) {
        *out = tarn__strdup(path);
        status = *out ? TARN_OK : tarn__out_of_memory(err);
    }
    tarn__buf_free(&row);
    return tarn__writer_leave(writer, status, err);
}
