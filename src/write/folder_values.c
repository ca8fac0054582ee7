#include "write/folder_values.h"

#include "base/text.h"
#include "base/utf8.h"
#include "io/path.h"
#include "types/value.h"
#include "write/notices.h"

#define PASSED_OVER "folder passed over"

/* Hive escapes every '%', so text with a bad escape is from a writer that escapes nothing. */
static const char *unescape(tarn_str text, tarn__buf *out)
{
    tarn__buf_clear(out);
    if (!tarn__percent_decode(out, text) || (out->size && memchr(out->data, '\0', out->size))) {
        out->size = 0;
        tarn__buf_append(out, text.data, text.size);
    }
    return tarn__buf_text(out);
}

/* Hive writes its keys in lower case. */
static const tarn_field *find_column(const tarn_type *columns, const char *key)
{
    const tarn_field *found = tarn_type_find_field(columns, key);
    size_t count = 0;

    if (found)
        return found;
    for (size_t i = 0; i < columns->field_count; i++) {
        if (tarn__equal_fold(str_of(columns->fields[i].name), key)) {
            found = &columns->fields[i];
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* DuckDB has written NULL as `NULL`, which cannot be told from text. */
static bool means_null(const char *text, const tarn_type *type)
{
    return strcmp(text, "__HIVE_DEFAULT_PARTITION__") == 0 ||
           strcmp(text, tarn__default_partition_name(NULL)) == 0 ||
           (!tarn__type_is_text(type) && (!*text || strcmp(text, "NULL") == 0));
}

static tarn_status add_value(tarn_writer *writer, const char *path, const char *key,
                             const char *text, tarn_options *values, tarn_error *err)
{
    const tarn_field *column = find_column(writer->settings.columns, key);

    if (!column || tarn__value_kind_of_type(column->type) == TARN_VALUE_NULL) {
        if (tarn__notice_is_due(writer, "folder key", key))
            tarn__warn(writer->table->catalog,
                       "%s: the value of its folder '%s=' is left out, since the table has no "
                       "%scolumn of that name",
                       path, key, column ? "scalar " : "");
        return TARN_OK;
    }
    if (!tarn__utf8_is_valid(text, strlen(text)))
        return tarn__fail(err, TARN_ERR_INVALID, "%s: the value of its folder '%s=' is not UTF-8",
                          path, key);
    if (means_null(text, column->type))
        text = tarn__default_partition_name(writer->table ? writer->table->schema : NULL);
    return tarn_options_set(values, column->name, text, err);
}

void tarn__folder_values_replace(tarn_writer *writer, const char *column)
{
    (void)tarn__notice_is_due(writer, PASSED_OVER, column);
}

static void pass_over(tarn_writer *writer, const char *path, const char *key)
{
    const tarn_field *column = find_column(writer->settings.columns, key);

    if (column && tarn__notice_is_due(writer, PASSED_OVER, column->name))
        tarn__warn(writer->table->catalog,
                   "%s: its folder '%s=' lies above the input, so it gives no value; to use it, "
                   "name that folder or a quoted glob that matches it",
                   path, key);
}

tarn_status tarn__folder_values_note_search(tarn_writer *writer, const char *path,
                                            size_t named_size, tarn_error *err)
{
    bool is_new = false;

    if (tarn__map_add(&writer->searched_paths, path, strlen(path), &is_new) < 0 ||
        (is_new && !tarn__buf_append(&writer->named_sizes, &named_size, sizeof named_size)))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

/* Where the unbroken run of `key=value` folders that ends at `end` starts. */
static const char *start_of_run(const char *path, const char *end)
{
    for (;;) {
        const char *start = end;

        while (start > path && start[-1] == '/')
            start--;
        while (start > path && start[-1] != '/')
            start--;
        if (!memchr(start, '=', (size_t)(end - start)))
            return end;
        end = start;
    }
}

static bool is_in_table(const tarn_writer *writer, const char *path)
{
    return writer->table && starts_with(path, writer->table->path) &&
           path[strlen(writer->table->path)] == '/';
}

/* The folders before this place in `path` only say where the data is kept. */
static const char *first_with_value(const tarn_writer *writer, const char *path, bool is_json)
{
    ptrdiff_t search = tarn__map_find(&writer->searched_paths, path, strlen(path));

    /* Release 0.1 loads such a file, and gives it nothing from its folders. */
    if (search < 0 && is_json)
        return tarn__path_name(path);
    if (is_in_table(writer, path))
        return path + strlen(writer->table->path);
    return start_of_run(path, search < 0 ? tarn__path_name(path)
                                         : path + BUF_ITEMS(&writer->named_sizes, size_t)[search]);
}

tarn_status tarn__folder_values_read(tarn_writer *writer, const char *path, bool is_json,
                                     tarn_options **out, tarn_error *err)
{
    const char *first = first_with_value(writer, path, is_json);
    const char *folder = path;
    tarn__buf key = {0};
    tarn__buf text = {0};
    tarn_status status = tarn_options_new(out, err);

    /* The folders above the table say nothing of its rows, and need no warning. */
    if (is_in_table(writer, path))
        folder += strlen(writer->table->path);
    for (const char *end; status == TARN_OK && (end = strchr(folder, '/')); folder = end + 1) {
        const char *equals = memchr(folder, '=', (size_t)(end - folder));

        if (!equals || equals == folder)
            continue;
        if (!unescape((tarn_str){folder, (size_t)(equals - folder)}, &key) ||
            !unescape((tarn_str){equals + 1, (size_t)(end - equals - 1)}, &text))
            status = tarn__out_of_memory(err);
        else if (folder < first)
            pass_over(writer, path, (const char *)key.data);
        else
            status =
                add_value(writer, path, (const char *)key.data, (const char *)text.data, *out, err);
    }
    tarn__buf_free(&key);
    tarn__buf_free(&text);
    return status;
}
