#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "paimon/binary_row.h"
#include "support/bare_table.h"
#include "support/warehouse.h"
#include "types/value.h"

/* Commit files f<first> on, of one row each. */
static tarn_status commit_files(const bare_table *table, int kind, size_t first, size_t count)
{
    const tarn_table bare = {.io = table->io, .path = table->path, .schema = table->schema};
    const commit_spec spec = {.kind = kind == ENTRY_ADD ? COMMIT_APPEND : COMMIT_OVERWRITE};
    manifest_entry entry = tarn__entry_for_append(table->schema->id);
    table_commit *commit = NULL;
    commit_result result;
    char name[32];
    tarn_status status = tarn__commit_new(&bare, &spec, &commit, &test_error);

    entry.row_count = 1;
    for (size_t i = first; status == TARN_OK && i < first + count; i++) {
        entry.file_name = (tarn_str){name, (size_t)snprintf(name, sizeof name, "f%zu", i)};
        status = kind == ENTRY_ADD ? tarn__commit_add(commit, &entry, NULL, &test_error)
                                   : tarn__commit_remove(commit, &entry, &test_error);
    }
    if (status == TARN_OK)
        status = tarn__commit_publish(commit, &result, &test_error);
    tarn__commit_free(commit);
    return status;
}

/* The live files are exactly f0 to f<count - 1>, in order. */
static void assert_files(bare_table *table, size_t count)
{
    const char *live = NULL;
    char line[64];

    assert_ok(list_live(table, &live));
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)snprintf(line, sizeof line, "bucket-0/f%zu 1 0 0 0\n", i);

        assert_memory_equal(live, line, size);
        live += size;
    }
    assert_string_equal(live, "");
    assert_int_equal(table->snapshot.total_rows, count);
}

TEST(a_deleted_file_is_gone_until_it_is_added_again)
{
    bare_table *table = create_table("a INT", NULL, NULL);

    assert_files(table, 0);
    assert_ok(commit_files(table, ENTRY_ADD, 0, 3));
    assert_ok(commit_files(table, ENTRY_DELETE, 1, 2));
    assert_files(table, 1);
    assert_string_equal(table->snapshot.commit_kind, "OVERWRITE");
    for (size_t i = 1; i < 25; i++)
        assert_ok(commit_files(table, ENTRY_ADD, i, 1));
    assert_files(table, 25);
}

typedef struct commit_work {
    uint64_t steps;
    uint64_t bytes;
} commit_work;

TEST(the_thousandth_commit_costs_about_what_the_tenth_did)
{
    bare_table *table = create_table("a INT", NULL, NULL);
    faulty_io *store = faulty_object_store_new(); /* no directories to sync */
    commit_work early = {0};
    commit_work late = {0};

    table->io = store->io;
    for (size_t n = 1; n <= 1005; n++) {
        commit_work *work = n <= 25 ? &early : &late;

        store->steps = store->bytes_read = store->bytes_written = 0;
        assert_ok(commit_files(table, ENTRY_ADD, n - 1, 1));
        if ((n > 5 && n <= 25) || n > 985) { /* twenty commits each, merges included */
            work->steps += store->steps;
            work->bytes += store->bytes_read + store->bytes_written;
        }
    }
    assert_in_range(late.steps, 1, early.steps * 5 / 4);
    assert_in_range(late.bytes, 1, early.bytes * 3 / 2);
    assert_files(table, 1005);
    assert_in_range(table->manifests.count, 1, 25);
}

TEST(many_entries_stream_without_memory_or_allocations_for_each)
{
    size_t count = test_size("TARN_TEST_SCALE", 1) * 30000;
    bare_table *table = create_table("a INT", NULL, "manifest.target-file-size=16 kb");
    const manifest_entry *entry = NULL;
    live_files *files = NULL;
    size_t seen = 0;
    size_t before;

    assert_ok(commit_files(table, ENTRY_ADD, 0, count));
    assert_ok(read_latest(table));
    assert_true(table->manifests.count > 1);
    before = count_allocations();
    assert_ok(tarn__live_files_open(table->io, table->path, table->manifests, &files, &test_error));
    while (tarn__live_files_next(files, &entry, &test_error) == TARN_OK && entry)
        seen++;
    assert_int_equal(seen, count);
    assert_in_range(count_allocations() - before, 1, 1000 + 3 * table->manifests.count);
    tarn__live_files_free(files);
}

TEST(a_manifest_has_true_partition_statistics)
{
    static const char *const keys[] = {"m", NULL, "a key of more than sixteen bytes", "z", NULL};
    bare_table *table = create_table("k STRING, a INT", "k", NULL);
    const tarn_type *type = tarn__layout_partition_type(table->layout);
    manifest_entry entry = tarn__entry_for_append(0);
    table_commit *commit = start_commit(table, (commit_spec){.kind = COMMIT_APPEND});
    const paimon_stats *stats;
    tarn_value value;
    commit_result result;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        tarn__buf row = {0};

        value = keys[i] ? value_of_string(keys[i], strlen(keys[i])) : (tarn_value){0};
        assert_true(tarn__binary_row_encode(type, &value, &row));
        entry.partition = (tarn_bytes){row.data, row.size};
        entry.file_name = str_of(test_format("f%zu", i));
        assert_ok(tarn__commit_add(commit, &entry, NULL, &test_error));
        tarn__buf_free(&row);
    }
    assert_ok(tarn__commit_publish(commit, &result, &test_error));
    assert_ok(read_latest(table));
    stats = &table->manifests.items[0].partition_stats;
    assert_int_equal(stats->null_counts.items[0], 2);
    assert_ok(tarn__binary_row_decode(stats->min, type, &value, &test_error));
    assert_true(str_equal(value.as.string, str_of(keys[2])));
    assert_ok(tarn__binary_row_decode(stats->max, type, &value, &test_error));
    assert_true(str_equal(value.as.string, str_of("z")));
}

typedef struct rival {
    bare_table *table;
    size_t wins;
    size_t next_file;
} rival;

/* A writer that takes no lock, and gets its snapshot in just ahead. */
static void commit_first(void *user, const char *operation, const char *path)
{
    rival *other = user;

    if (other->wins > 0 && strcmp(operation, "put") == 0 && strstr(path, "/snapshot-")) {
        other->wins--;
        assert_ok(commit_files(other->table, ENTRY_ADD, other->next_file++, 1));
    }
}

TEST(a_lost_race_is_retried_until_the_tries_run_out)
{
    bare_table *table = create_table("a INT", NULL, "commit.max-retries=3");
    rival other = {open_table(table->path), 3, 0};
    size_t files;

    table->faulty->before_step = commit_first;
    table->faulty->user = &other;
    assert_ok(commit_files(table, ENTRY_ADD, 3, 1));
    assert_files(table, 4);
    assert_int_equal(table->snapshot.id, 4);

    files = test_count_files(table->path);
    other = (rival){other.table, 4, 4};
    assert_fails(commit_files(table, ENTRY_ADD, 99, 1), TARN_ERR_CONFLICT, "each of 4 tries");
    assert_files(table, 8);
    assert_int_equal(test_count_files(table->path), files + 16); /* only the rival's */
}

TEST(a_merging_commit_is_whole_or_absent_after_a_fault_at_any_step)
{
    static const io_fault faults[] = {IO_FAULT_ONCE, IO_FAULT_DISK_FULL, IO_FAULT_LOST_REPLY};
    bare_table *model = create_table("a INT", NULL, "manifest.merge-min-count=2");

    assert_ok(commit_files(model, ENTRY_ADD, 0, 1));
    assert_ok(commit_files(model, ENTRY_ADD, 1, 1));
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        bare_table *table = NULL;

        for (size_t step = 0;; step++) {
            tarn_status status;
            bool was_hit;

            table = table ? table : open_table(test_warehouse_copy(model->path));
            faulty_io_arm(table->faulty, faults[i], step);
            status = commit_files(table, ENTRY_ADD, 2, 1);
            was_hit = table->faulty->was_hit;
            faulty_io_arm(table->faulty, IO_FAULT_NONE, 0);
            assert_files(table, status == TARN_OK ? 3 : 2);
            if (status != TARN_OK) {
                assert_int_equal(test_hash_tree(table->path), test_hash_tree(model->path));
                assert_true(was_hit);
                continue;
            }
            assert_int_equal(table->manifests.count, 2);
            table = NULL;
            if (!was_hit)
                break;
        }
    }
}

TEST(a_commit_carries_forward_what_java_keeps_in_a_snapshot)
{
    bare_table *table = create_table("a INT", NULL, NULL);
    const char *path = test_format("%s/snapshot/snapshot-1", table->path);
    const char *text;

    assert_ok(commit_files(table, ENTRY_ADD, 0, 2));
    assert_ok(read_latest(table));
    text = test_format("{\"id\":1,\"schemaId\":0,\"baseManifestList\":\"%s\","
                       "\"deltaManifestList\":\"%s\",\"indexManifest\":\"index-manifest-1\","
                       "\"commitUser\":\"u\",\"commitIdentifier\":1,\"commitKind\":\"ANALYZE\","
                       "\"timeMillis\":9000000000000,\"watermark\":55,\"statistics\":\"stat-1\"}",
                       table->snapshot.base_list, table->snapshot.delta_list);
    test_write_file(path, text, strlen(text));
    assert_ok(commit_files(table, ENTRY_ADD, 2, 1));
    assert_files(table, 3); /* its total was counted from the manifests */
    assert_string_equal(table->snapshot.index_manifest, "index-manifest-1");
    assert_string_equal(table->snapshot.statistics, "stat-1");
    assert_int_equal(table->snapshot.watermark, 55);
    assert_int_equal(table->snapshot.time_millis, 9000000000000);
}

TEST(a_manifest_with_unknown_fields_is_never_rewritten)
{
    bare_table *table = create_table("a INT", NULL, "manifest.merge-min-count=3");
    const char *newer;
    const char *path;
    size_t size = 0;
    char *bytes;

    assert_ok(commit_files(table, ENTRY_ADD, 0, 1));
    assert_ok(read_latest(table));
    newer = table->manifests.items[0].name;
    path = test_format("%s/manifest/%s", table->path, newer);
    bytes = test_read_file(path, &size);
    strstr(bytes, "_FILE_SOURCE")[1] = 'X';
    test_write_file(path, bytes, size);
    for (size_t i = 1; i < 5; i++)
        assert_ok(commit_files(table, ENTRY_ADD, i, 1));
    assert_files(table, 5);
    assert_int_equal(table->manifests.count, 3);
    assert_string_equal(table->manifests.items[0].name, newer);
}
