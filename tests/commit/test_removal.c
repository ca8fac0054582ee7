#include <tarn/remote.h>

#include "base/text.h"
#include "paimon/index_manifest.h"
#include "paimon/manifest_writer.h"
#include "support/bare_table.h"
#include "support/warehouse.h"

static manifest_entry file_named(const char *name)
{
    manifest_entry entry = tarn__entry_for_append(0);

    entry.file_name = str_of(name);
    entry.row_count = 10;
    return entry;
}

/* Each letter of `removed` and `added` names a file. */
static table_commit *start_change(bare_table *table, commit_kind kind, const char *removed,
                                  const char *added)
{
    table_commit *commit = start_commit(table, (commit_spec){.kind = kind});

    for (; *removed; removed++) {
        manifest_entry entry = file_named(test_format("%c", *removed));

        assert_ok(tarn__commit_remove(commit, &entry, &test_error));
    }
    for (; *added; added++) {
        manifest_entry entry = file_named(test_format("%c", *added));

        assert_ok(tarn__commit_add(commit, &entry, NULL, &test_error));
    }
    return commit;
}

static tarn_status publish(table_commit *commit)
{
    commit_result result;

    return tarn__commit_publish(commit, &result, &test_error);
}

static void assert_live(bare_table *table, const char *names)
{
    const char *wanted = "";
    const char *live = NULL;

    assert_ok(list_live(table, &live));
    assert_int_equal(table->snapshot.total_rows, 10 * strlen(names));
    for (; *names; names++)
        wanted = test_format("%sbucket-0/%c 10 0 0 0\n", wanted, *names);
    assert_string_equal(live, wanted);
}

static bare_table *table_with(const char *names)
{
    bare_table *table = create_table("a INT", NULL, NULL);

    assert_ok(publish(start_change(table, COMMIT_APPEND, "", names)));
    return table;
}

/* Add a snapshot whose one index file has a vector for each letter of `files`. */
static void set_index(bare_table *table, const char *type, const char *name, const char *files)
{
    vector_range ranges[8] = {0};
    index_manifest_entry entry = {INDEX_MANIFEST_VERSION,
                                  str_of(type),
                                  {*files ? ranges : NULL, strlen(files)},
                                  file_named(name)};
    manifest_writer *writer = NULL;

    for (size_t i = 0; files[i]; i++)
        ranges[i] = (vector_range){{&files[i], 1}, 1 + 30 * (int64_t)i, 22, 1};
    assert_ok(read_latest(table));
    assert_ok(tarn__manifest_writer_new(table->io, table->path, table->schema, NULL, &writer,
                                        &test_error));
    assert_ok(tarn__manifest_writer_index(writer, (index_manifest){&entry, 1},
                                          &table->snapshot.index_manifest, &test_error));
    table->snapshot.id++;
    assert_ok(tarn__snapshot_publish(table->io, table->path, &table->snapshot, &test_error));
    tarn__manifest_writer_keep(writer);
    tarn__manifest_writer_free(writer);
}

static index_manifest read_index(bare_table *table)
{
    index_manifest index;

    assert_ok(read_latest(table));
    assert_ok(tarn__index_manifest_read(table->io, table->path, &table->snapshot, &table->arena,
                                        &index, &test_error));
    return index;
}

TEST(files_that_others_add_survive_a_compaction_and_a_truncation)
{
    bare_table *table = table_with("ab");
    table_commit *commit = start_change(table, COMMIT_COMPACT, "ab", "c");

    assert_ok(publish(start_change(table, COMMIT_APPEND, "", "x")));
    assert_ok(publish(commit));
    assert_live(table, "xc");
    assert_string_equal(table->snapshot.commit_kind, "COMPACT");
    assert_int_equal(table->snapshot.delta_rows, -10);

    commit = start_commit(table, (commit_spec){.kind = COMMIT_OVERWRITE, .operation = "TRUNCATE"});
    assert_ok(publish(start_change(table, COMMIT_APPEND, "", "y")));
    assert_ok(tarn__commit_remove_partitions(commit, NULL, NULL, &test_error));
    assert_ok(publish(commit));
    assert_live(table, "y");
    assert_string_equal(table->snapshot.operation, "TRUNCATE");
}

TEST(an_append_cannot_remove)
{
    table_commit *commit = start_change(table_with("a"), COMMIT_APPEND, "", "");

    assert_fails(tarn__commit_remove_partitions(commit, NULL, NULL, &test_error), TARN_ERR_INVALID,
                 "append");
}

/* Stands for a writer that takes no lock, and gets in after the conflict check. */
static void publish_first(void *user, const char *operation, const char *path)
{
    table_commit **rival = (table_commit **)user;
    table_commit *commit = *rival;

    if (commit && strcmp(operation, "put") == 0 && strstr(path, "/snapshot-")) {
        *rival = NULL;
        assert_ok(publish(commit));
    }
}

TEST(a_file_is_removed_only_once_whenever_the_rival_comes)
{
    for (int is_late = 0; is_late < 2; is_late++) {
        bare_table *table = table_with("abc");
        table_commit *rival = start_change(open_table(table->path), COMMIT_OVERWRITE, "b", "");
        table_commit *commit = start_change(table, COMMIT_COMPACT, "ab", "d");

        table->faulty->before_step = is_late ? publish_first : NULL;
        table->faulty->user = (void *)&rival;
        if (!is_late)
            assert_ok(publish(rival));
        assert_fails(publish(commit), TARN_ERR_CONFLICT, "1 of the 2 files");
        table->faulty->before_step = NULL;
        assert_live(table, "ac");
    }
}

TEST(a_new_or_changed_deletion_vector_is_a_conflict_for_its_own_file_only)
{
    bare_table *table = table_with("abc");
    table_commit *of_a = start_change(table, COMMIT_COMPACT, "a", "x");
    table_commit *of_b = start_change(table, COMMIT_COMPACT, "b", "y");

    set_index(table, INDEX_TYPE_VECTORS, "index-1", "a");
    assert_fails(publish(of_a), TARN_ERR_CONFLICT, "deletion vector");
    assert_ok(publish(of_b));
    assert_int_equal(read_index(table).count, 1);

    of_a = start_change(table, COMMIT_COMPACT, "a", "x");
    set_index(table, INDEX_TYPE_VECTORS, "index-2", "a");
    assert_fails(publish(of_a), TARN_ERR_CONFLICT, "deletion vector");
    assert_live(table, "acy");
}

TEST(a_removed_file_takes_its_own_deletion_vector_with_it)
{
    bare_table *table = table_with("abc");
    const vector_range *range;
    index_manifest index;

    set_index(table, INDEX_TYPE_VECTORS, "index-1", "ab");
    assert_ok(publish(start_change(table, COMMIT_OVERWRITE, "a", "")));
    index = read_index(table);
    assert_int_equal(index.count, 1);
    assert_int_equal(index.items[0].ranges.count, 1);
    range = index.items[0].ranges.items;
    assert_string_equal(range->data_file.data, "b");
    assert_int_equal(range->offset, 31);
    assert_ok(publish(start_change(table, COMMIT_OVERWRITE, "b", "")));
    assert_int_equal(read_index(table).count, 0);
}

TEST(a_hash_index_stays_as_long_as_its_bucket_has_a_file)
{
    bare_table *table = table_with("ab");

    set_index(table, INDEX_TYPE_HASH, "index-1", "");
    assert_ok(publish(start_change(table, COMMIT_OVERWRITE, "a", "")));
    assert_ok(publish(start_change(table, COMMIT_COMPACT, "b", "c")));
    assert_int_equal(read_index(table).count, 1);
    assert_ok(publish(start_change(table, COMMIT_OVERWRITE, "c", "")));
    assert_int_equal(read_index(table).count, 0);
}

TEST(an_unknown_index_goes_with_all_its_files_or_stops_the_commit)
{
    bare_table *table = table_with("ab");

    set_index(table, "btree", "index-1", "");
    assert_fails(publish(start_change(table, COMMIT_OVERWRITE, "a", "")), TARN_ERR_UNSUPPORTED,
                 "btree");
    assert_ok(publish(start_change(table, COMMIT_OVERWRITE, "ab", "")));
    assert_int_equal(read_index(table).count, 0);
}

static bool is_partition(void *wanted, tarn_bytes partition)
{
    const tarn_bytes *row = wanted;

    return row->size == partition.size && memcmp(row->data, partition.data, row->size) == 0;
}

TEST(javas_tables_lose_a_partition_or_all_their_files_and_vectors)
{
    const char *shop = test_source_path("tests/data/paimon-java/warehouse/shop.db");
    bare_table *table = open_table(test_warehouse_copy(test_format("%s/profiles_dv", shop)));
    table_commit *commit = start_commit(table, (commit_spec){.kind = COMMIT_OVERWRITE});
    const manifest_entry *entry = NULL;
    live_files *files = NULL;
    commit_result result;
    tarn_bytes partition;
    int64_t before;

    assert_true(read_index(table).count > 0);
    assert_ok(tarn__commit_remove_partitions(commit, NULL, NULL, &test_error));
    assert_ok(publish(commit));
    assert_live(table, "");
    assert_null(table->snapshot.index_manifest);

    table = open_table(test_warehouse_copy(test_format("%s/sales", shop)));
    commit = start_commit(table, (commit_spec){.kind = COMMIT_OVERWRITE});
    assert_ok(read_latest(table));
    before = tarn__live_file_count(table->manifests);
    assert_ok(tarn__live_files_open(table->io, table->path, table->manifests, &files, &test_error));
    assert_ok(tarn__live_files_next(files, &entry, &test_error));
    partition = entry->partition;
    assert_ok(tarn__commit_remove_partitions(commit, is_partition, &partition, &test_error));
    tarn__live_files_free(files);
    assert_ok(tarn__commit_publish(commit, &result, &test_error));
    assert_ok(read_latest(table));
    assert_in_range(result.removed_files, 1, before - 1);
    assert_int_equal(tarn__live_file_count(table->manifests), before - result.removed_files);
}

TEST(a_removal_is_whole_or_absent_after_a_fault_at_any_step)
{
    bare_table *table = table_with("ab");
    const tarn_table bare = {.io = table->io, .path = table->path, .schema = table->schema};
    const manifest_entry entry = file_named("a");
    tarn_status status = TARN_ERR_IO;
    uint64_t before;

    set_index(table, INDEX_TYPE_VECTORS, "index-1", "ab");
    before = test_hash_tree(table->path);
    for (size_t step = 0; status != TARN_OK; step++) {
        table_commit *commit = NULL;

        assert_int_equal(test_hash_tree(table->path), before);
        faulty_io_arm(table->faulty, IO_FAULT_ONCE, step);
        status =
            tarn__commit_new(&bare, &(commit_spec){.kind = COMMIT_OVERWRITE}, &commit, &test_error);
        if (status == TARN_OK)
            status = tarn__commit_remove(commit, &entry, &test_error);
        if (status == TARN_OK)
            status = publish(commit);
        tarn__commit_free(commit);
        assert_true(status == TARN_OK || table->faulty->was_hit);
        faulty_io_arm(table->faulty, IO_FAULT_NONE, 0);
    }
    assert_live(table, "b");
    assert_int_equal(read_index(table).items[0].ranges.count, 1);
}

TEST(a_commit_that_is_made_once_finds_its_earlier_self)
{
    const commit_spec spec = {.commit_user = "job", .identifier = 7, .is_once = true};
    const manifest_entry entry = file_named("b");
    bare_table *table = table_with("a");
    table_commit *tries[] = {start_commit(table, spec), start_commit(table, spec)};
    commit_result result;

    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        assert_ok(tarn__commit_add(tries[i], &entry, NULL, &test_error));
        assert_ok(tarn__commit_publish(tries[i], &result, &test_error));
        assert_int_equal(result.snapshot_id, 2);
        assert_int_equal(result.was_committed_before, i == 1);
        assert_ok(publish(start_change(table, COMMIT_APPEND, "", i ? "d" : "c")));
    }
    assert_live(table, "abcd");
}

TEST(a_prepared_snapshot_is_published_as_it_is_and_only_on_its_base)
{
    bare_table *table = table_with("a");
    const tarn_table bare = {.io = table->io, .path = table->path, .schema = table->schema};
    const char *path = test_format("%s/snapshot/snapshot-2", table->path);
    const char *base;
    char *json;

    assert_ok(read_latest(table));
    base = table->snapshot.uuid;
    assert_ok(publish(start_change(table, COMMIT_APPEND, "", "b")));
    json = test_format("{\"novel\":1.10,%s", test_read_file(path, NULL) + 1);
    assert_ok(tarn__io_remove(table->io, path, &test_error));

    assert_fails(tarn_snapshot_publish(&bare, json, "another", &test_error), TARN_ERR_CONFLICT,
                 "newest");
    for (int i = 0; i < 2; i++)
        assert_ok(tarn_snapshot_publish(&bare, json, base, &test_error));
    assert_string_equal(test_read_file(path, NULL), json);
    assert_live(table, "ab");
    *strstr(json, "manifest-list") = 'x';
    assert_fails(tarn_snapshot_publish(&bare, json, base, &test_error), TARN_ERR_CONFLICT,
                 "newest");
    assert_fails(tarn_snapshot_publish(&bare, "{}", NULL, &test_error), TARN_ERR_INVALID, "id");
}
