#include "support/bare_table.h"
#include "support/warehouse.h"

#include <inttypes.h>

static void close_table(void *argument)
{
    bare_table *table = argument;

    tarn__layout_free(table->layout);
    tarn_schema_free(table->schema);
    tarn__arena_free(&table->arena);
    free(table);
}

bare_table *open_table(const char *path)
{
    bare_table *table = calloc(1, sizeof *table);

    assert_non_null(table);
    table->faulty = faulty_io_new();
    table->io = table->faulty->io;
    table->path = path;
    test_defer(close_table, table);
    assert_ok(tarn__schema_read_latest(table->io, path, &table->schema, &test_error));
    assert_ok(tarn__layout_new(path, table->schema, &table->layout, &test_error));
    return table;
}

bare_table *create_table(const char *columns, const char *key, const char *option)
{
    const char *path = test_warehouse();
    const char *value = option ? strchr(option, '=') : NULL;
    tarn_table_def def = TARN_INIT(tarn_table_def);
    tarn_options *options = NULL;
    tarn_schema *schema = NULL;

    assert_ok(tarn_options_new(&options, &test_error));
    if (value)
        assert_ok(tarn_options_set(options, test_format("%.*s", (int)(value - option), option),
                                   value + 1, &test_error));
    def.columns = columns;
    def.partition_keys = &key;
    def.partition_key_count = key != NULL;
    def.options = options;
    assert_ok(tarn__schema_create(&def, NULL, 0, &schema, &test_error));
    assert_ok(tarn__schema_publish(faulty_io_new()->io, path, schema, &test_error));
    tarn_schema_free(schema);
    tarn_options_free(options);
    return open_table(path);
}

static void free_commit(void *commit)
{
    tarn__commit_free(commit);
}

table_commit *start_commit(const bare_table *table, commit_spec spec)
{
    tarn_table *handle = calloc(1, sizeof *handle);
    table_commit *commit = NULL;

    assert_non_null(handle);
    test_defer(free, handle);
    *handle = (tarn_table){.io = table->io, .path = table->path, .schema = table->schema};
    assert_ok(tarn__commit_new(handle, &spec, &commit, &test_error));
    test_defer(free_commit, commit);
    return commit;
}

tarn_status read_latest(bare_table *table)
{
    tarn_status status = tarn__snapshot_read_latest(table->io, table->path, &table->arena,
                                                    &table->snapshot, &test_error);

    return status != TARN_OK
               ? status
               : tarn__snapshot_manifests(table->io, table->path, &table->snapshot, &table->arena,
                                          &table->manifests, &test_error);
}

tarn_status list_live(bare_table *table, const char **out)
{
    live_files *files = NULL;
    const manifest_entry *entry = NULL;
    tarn__buf text = {0};
    tarn_status status = read_latest(table);

    if (status == TARN_OK)
        status =
            tarn__live_files_open(table->io, table->path, table->manifests, &files, &test_error);
    while (status == TARN_OK) {
        status = tarn__live_files_next(files, &entry, &test_error);
        if (!entry)
            break;
        status = tarn__layout_bucket_directory(table->layout, entry->partition, entry->bucket,
                                               &text, &test_error);
        tarn__buf_printf(&text, "%.*s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                         (int)entry->file_name.size, entry->file_name.data, entry->row_count,
                         entry->file_size, entry->level, entry->schema_id);
    }
    *out = tarn__buf_text(&text) ? tarn__arena_strdup(&table->arena, (char *)text.data) : NULL;
    tarn__live_files_free(files);
    tarn__buf_free(&text);
    return status == TARN_OK && !*out ? tarn__out_of_memory(&test_error) : status;
}
