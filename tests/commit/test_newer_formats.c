/* What a newer Paimon may have written: a commit keeps it, or refuses as unsupported. */
#include "avro/unknown.h"
#include "base/text.h"
#include "paimon/index_manifest.h"
#include "paimon/manifest_format.h"
#include "paimon/manifest_writer.h"
#include "support/bare_table.h"
#include "support/warehouse.h"

#define NESTED_TYPE                                                                                \
    "{\"type\":\"record\",\"name\":\"record__NOVEL\",\"fields\":[{\"name\":\"at\",\"type\":"       \
    "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}},{\"name\":\"tags\",\"type\":"       \
    "{\"type\":\"map\",\"values\":[\"null\",\"string\"]}}]}"

static const avro_unknown_field novel_field = {NULL, "_NOVEL", NESTED_TYPE, false};
static const avro_unknown novel = {&novel_field, {(const uint8_t *)"\x54\2\2k\2\2v\0", 8}, NULL};

static void assert_novel(const avro_unknown *got, const avro_unknown *wanted)
{
    got = tarn__avro_unknown_find(got, wanted->field);
    assert_non_null(got);
    assert_string_equal(got->field->type, wanted->field->type);
    assert_int_equal(got->value.size, wanted->value.size);
    assert_memory_equal(got->value.data, wanted->value.data, wanted->value.size);
}

static tarn_status append(bare_table *table, const char *name, const avro_unknown *unknown)
{
    const tarn_table bare = {.io = table->io, .path = table->path, .schema = table->schema};
    manifest_entry entry = tarn__entry_for_append(0);
    table_commit *commit = NULL;
    commit_result result;
    tarn_status status = tarn__commit_new(&bare, &(commit_spec){0}, &commit, &test_error);

    entry.file_name = str_of(name);
    entry.unknown = unknown;
    if (status == TARN_OK)
        status = tarn__commit_add(commit, &entry, NULL, &test_error);
    if (status == TARN_OK)
        status = tarn__commit_publish(commit, &result, &test_error);
    tarn__commit_free(commit);
    return status == TARN_OK ? read_latest(table) : status;
}

/* Replace the first `old` in a file of the table, which may be binary. */
static void edit(const bare_table *table, const char *file, const char *old, const char *with)
{
    const char *path = test_format("%s/%s", table->path, file);
    size_t size = 0;
    const char *bytes = test_read_file(path, &size);
    const char *at = memmem(bytes, size, old, strlen(old));
    tarn__buf edited = {0};

    assert_non_null(at);
    tarn__buf_append(&edited, bytes, (size_t)(at - bytes));
    tarn__buf_append_text(&edited, with);
    at += strlen(old);
    tarn__buf_append(&edited, at, size - (size_t)(at - bytes));
    test_write_file(path, edited.data, edited.size);
    tarn__buf_free(&edited);
}

TEST(javas_sidecars_stay_in_the_list_through_commits_that_merge)
{
    bare_table *table = open_table(
        test_warehouse_copy(test_source_path("tests/data/awkward/warehouse/odd.db/sidecars")));
    manifest_entry entry = tarn__entry_for_append(0);
    commit_result result;

    assert_ok(read_latest(table));
    entry.partition = table->manifests.items[0].partition_stats.min;
    for (int i = 0; i < 12; i++) {
        table_commit *commit = start_commit(table, (commit_spec){.kind = COMMIT_APPEND});

        entry.file_name = str_of(test_format("f%d", i));
        assert_ok(tarn__commit_add(commit, &entry, NULL, &test_error));
        assert_ok(tarn__commit_publish(commit, &result, &test_error));
    }
    assert_ok(read_latest(table));
    assert_int_equal(table->manifests.count, 5);
    for (size_t i = 0; i < 2; i++) {
        const manifest_meta *meta = &table->manifests.items[i];

        assert_int_equal(meta->extra_files.count, 1);
        assert_string_equal(meta->extra_files.items[0].data,
                            test_format("%s.avro.sidecar", meta->name));
    }
}

TEST(an_unknown_field_of_a_list_stays_with_its_manifest)
{
    bare_table *table = create_table("a INT", NULL, "manifest.merge-min-count=2");
    manifest_writer *writer = NULL;

    assert_ok(append(table, "first", NULL));
    table->manifests.items[0].unknown = &novel;
    table->manifests.items[0].total_buckets = 4;
    assert_ok(tarn__manifest_writer_new(table->io, table->path, table->schema, NULL, &writer,
                                        &test_error));
    assert_ok(tarn__manifest_writer_list(writer, &table->manifests, 1, &table->snapshot.delta_list,
                                         &table->snapshot.delta_list_size, &test_error));
    table->snapshot.id++;
    assert_ok(tarn__snapshot_publish(table->io, table->path, &table->snapshot, &test_error));
    tarn__manifest_writer_keep(writer);
    tarn__manifest_writer_free(writer);
    for (int i = 0; i < 4; i++) {
        assert_ok(append(table, test_format("f%d", i), NULL));
        assert_novel(table->manifests.items[0].unknown, &novel);
        assert_int_equal(table->manifests.items[0].total_buckets, 4);
        assert_false(tarn__avro_unknown_has_value(table->manifests.items[1].unknown));
    }
    assert_true(table->manifests.count < 5);
}

TEST(a_delete_entry_has_the_unknown_fields_of_the_entry_that_it_cancels)
{
    const avro_unknown_field of_file = {&tarn__entry_record.fields[5], "_COLOUR", "\"int\"", true};
    const avro_unknown both = {&of_file, {(const uint8_t *)"\6", 1}, &novel};
    bare_table *table = create_table("a INT", NULL, NULL);
    manifest_reader *reader = NULL;
    const manifest_entry *entry = NULL;
    table_commit *commit;
    commit_result result;

    assert_ok(append(table, "plain", NULL));
    assert_ok(append(table, "newer", &both));
    commit = start_commit(table, (commit_spec){.kind = COMMIT_OVERWRITE});
    assert_ok(tarn__commit_remove_partitions(commit, NULL, NULL, &test_error));
    assert_ok(tarn__commit_publish(commit, &result, &test_error));
    assert_ok(read_latest(table));
    assert_int_equal(table->manifests.count, 4);
    assert_ok(tarn__manifest_reader_new(table->io, table->path, &reader, &test_error));
    assert_ok(tarn__manifest_open(reader, &table->manifests.items[3], &test_error));
    assert_ok(tarn__manifest_next(reader, &entry, &test_error));
    assert_int_equal(entry->kind, ENTRY_DELETE);
    assert_novel(entry->unknown, &both);
    assert_novel(entry->unknown, &novel);
    tarn__manifest_reader_free(reader);
}

TEST(a_snapshot_keeps_unknown_keys_and_drops_those_of_one_commit)
{
    bare_table *table = create_table("a INT", NULL, NULL);
    const char *text;

    assert_ok(append(table, "a", NULL));
    edit(table, "snapshot/snapshot-1", "{",
         "{\"novel\":{\"k\":[1,null]},\"operation\":\"MERGE\",\"changelogRecordCount\":3,"
         "\"properties\":{\"offset\":\"9\",\"sequence.generation.max-sequence-number\":\"41\"},");
    assert_ok(append(table, "b", NULL));
    assert_ok(append(table, "c", NULL));
    assert_string_equal(table->snapshot.unknown_keys, "{\"novel\":{\"k\":[1,null]}}");
    assert_int_equal(table->snapshot.max_sequence, 41);
    text = test_read_file(test_format("%s/snapshot/snapshot-2", table->path), NULL);
    assert_null(strstr(text, "MERGE"));
    assert_null(strstr(text, "changelog"));
    assert_null(strstr(text, "offset"));
}

TEST(a_newer_format_stops_a_commit_and_is_not_called_corrupt)
{
    static const char *const cases[][4] = {
        {"snapshot/snapshot-1", "\"version\" : 3", "\"version\" : 4", "version 4"},
        {"snapshot/snapshot-1", "\"version\" : 3,\n  \"uuid\"", "\"version\":4,\"watermark\"",
         "version 4"},
        {"snapshot/snapshot-1", "APPEND", "SHUFFLE", "SHUFFLE"},
        {"schema/schema-1", "\"version\" : 3", "\"version\" : 4", "version 4"},
        {"schema/schema-1", "\"INT\"", "\"INTERVAL DAY\"", "'INTERVAL DAY' is unknown"},
        {"schema/schema-1", "\"INT\"", "{\"type\":\"TENSOR\"}", "'TENSOR' is unknown"},
        {NULL, "\x08null", "\x08lzma", "lzma"},
        {NULL, "\"long\"", "\"huge\"", "unknown"},
        {NULL, "Obj\1", "ORC\n", "ORC"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bare_table *table = create_table("a INT", NULL, "manifest.compression=none");
        const char *file = cases[i][0];
        uint64_t before;

        assert_ok(append(table, "a", NULL));
        test_write_file(test_format("%s/schema/schema-1", table->path), table->schema->json,
                        table->schema->json_size);
        edit(table, "schema/schema-1", "\"id\" : 0", "\"id\" : 1");
        edit(table, file ? file : test_format("manifest/%s", table->snapshot.delta_list),
             cases[i][1], cases[i][2]);
        before = test_hash_tree(table->path);
        assert_fails(append(table, "b", NULL), TARN_ERR_UNSUPPORTED, cases[i][3]);
        assert_int_equal(test_hash_tree(table->path), before);
    }
}

TEST(entries_of_a_newer_version_stop_an_append_even_if_their_fields_differ)
{
    bare_table *table = create_table("a INT", NULL, "manifest.compression=none");
    const char *manifest;

    assert_ok(append(table, "a", NULL));
    manifest = test_format("manifest/%s", table->manifests.items[0].name);
    edit(table, "snapshot/snapshot-1", TARN_WRITER_PREFIX, TARN_WRITER_PREFIX "9");
    for (int i = 0; i < 2; i++) {
        const char *path = test_format("%s/%s", table->path, manifest);
        size_t size = 0;
        char *bytes = test_read_file(path, &size);
        char *record = memmem(bytes, size, "\4\0\x18", 3); /* version 2, ADD, the empty row */

        if (record)
            *record = 6;
        else
            *strstr(bytes, "_ROW_COUNT") = 'X';
        test_write_file(path, bytes, size);
        assert_fails(append(table, "b", NULL), TARN_ERR_UNSUPPORTED, "version 3");
    }
}
