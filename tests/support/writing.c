#include "support/writing.h"
#include "support/warehouse.h"

#include <jansson.h>
#include <stdio.h>

static void close_lake(void *argument)
{
    writing *l = argument;

    tarn_table_free(l->table);
    tarn_catalog_close(l->catalog);
    free(l);
}

static void keep_warning(void *user, const char *message)
{
    writing *l = user;

    (void)snprintf(l->warning, sizeof l->warning, "%s", message);
}

writing *writing_open(const char *uri, const char *warehouse, tarn_catalog_config config)
{
    writing *l = malloc(sizeof *l);

    assert_non_null(l);
    *l = (writing){.uri = uri,
                   .warehouse = warehouse,
                   .write = {.struct_size = sizeof l->write, .threads = 1},
                   .load = TARN_INIT(tarn_load_options),
                   .result = TARN_INIT(tarn_write_result)};
    test_defer(close_lake, l);
    config.struct_size = sizeof config;
    config.uri = uri;
    config.warehouse = warehouse;
    config.on_warning = keep_warning;
    config.warning_user = l;
    assert_ok(tarn_catalog_open(&config, &l->catalog, &test_error));
    return l;
}

void writing_create_table(writing *l, const char *name, const char *columns, const char *options)
{
    tarn_table_def def = TARN_INIT(tarn_table_def);

    def.columns = columns;
    def.options = options_of(options);
    assert_ok(tarn_database_create(l->catalog, "db", NULL, TARN_IF_NOT_EXISTS, &test_error));
    assert_ok(tarn_table_create(l->catalog, "db", name, &def, 0, &test_error));
    tarn_table_free(l->table);
    assert_ok(tarn_table_open(l->catalog, "db", name, &l->table, &test_error));
}

writing *writing_new(const char *columns, const char *options)
{
    const char *directory = test_directory();
    faulty_io *faulty = faulty_io_new();
    writing *l = writing_open(test_format("%s/catalog.db", directory),
                              test_format("%s/warehouse", test_warehouse()),
                              (tarn_catalog_config){.io = faulty->io});

    l->faulty = faulty;
    writing_create_table(l, "t", columns, options);
    return l;
}

char *json_of(const char *text)
{
    char *json = test_format("%s", text);

    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

tarn_status load_bytes(writing *l, const void *bytes, size_t size)
{
    tarn_writer *writer = NULL;
    tarn_status status = tarn_writer_open(l->table, &l->write, &writer, &test_error);

    if (status == TARN_OK)
        status = tarn_writer_load_text(writer, bytes, size, &l->load, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_commit(writer, &l->result, &test_error);
    tarn_writer_free(writer);
    return status;
}

tarn_status load(writing *l, const char *json)
{
    return load_bytes(l, json_of(json), strlen(json));
}

static void free_buffer(void *buffer)
{
    tarn__buf_free(buffer);
    free(buffer);
}

tarn__buf *new_buffer(void)
{
    tarn__buf *buffer = calloc(1, sizeof *buffer);

    assert_non_null(buffer);
    test_defer(free_buffer, buffer);
    return buffer;
}

static tarn_status append_text(void *user, const char *text, size_t size, tarn_error *err)
{
    tarn__buf_append(user, text, size);
    return tarn__buf_status(user, err);
}

const char *scan_text(tarn_scan *scan)
{
    tarn__buf *text = new_buffer();
    tarn_status status = tarn_scan_write_text(scan, NULL, append_text, text, &test_error);

    tarn_scan_free(scan);
    assert_ok(status);
    return tarn__buf_text(text);
}

const char *scan_table(const tarn_table *table)
{
    tarn_scan *scan = NULL;

    assert_ok(tarn_scan_table(table, NULL, &scan, &test_error));
    return scan_text(scan);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Each line through Jansson, with its keys sorted and its numbers as doubles. */
static char **canonical_lines(const char *text, size_t *count)
{
    tarn__buf *lines = new_buffer();

    for (*count = 0; *text; ++*count) {
        size_t size = strcspn(text, "\n");
        json_t *value = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
        char *line = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT);

        assert_non_null(line);
        test_defer(free, line);
        json_decref(value);
        assert_true(tarn__buf_append(lines, (const void *)&line, sizeof line));
        text += size + (text[size] == '\n');
    }
    return BUF_ITEMS(lines, char *);
}

static void compare_rows(const char *got, const char *wanted, bool in_order)
{
    size_t count;
    size_t wanted_count;
    char **lines = canonical_lines(got, &count);
    char **wanted_lines = canonical_lines(json_of(wanted), &wanted_count);

    assert_int_equal(count, wanted_count);
    if (!in_order && count > 0) {
        qsort((void *)lines, count, sizeof *lines, compare_lines);
        qsort((void *)wanted_lines, count, sizeof *lines, compare_lines);
    }
    for (size_t i = 0; i < count && i < wanted_count; i++)
        assert_string_equal(lines[i], wanted_lines[i]);
}

void assert_rows(const char *got, const char *wanted)
{
    compare_rows(got, wanted, true);
}

void assert_rows_in_any_order(const char *got, const char *wanted)
{
    compare_rows(got, wanted, false);
}

static void free_files(void *files)
{
    tarn_files_free(files);
}

const tarn_files *list_files(const writing *l)
{
    tarn_files *files = NULL;

    assert_ok(tarn_files_list(l->table, NULL, &files, &test_error));
    test_defer(free_files, files);
    return files;
}
