/* Files, partitions, statistics and commits. */
#include <pthread.h>

#include "base/text.h"
#include "catalog/table.h"
#include "paimon/binary_row.h"
#include "paimon/live.h"
#include "support/backends.h"
#include "support/s3.h"
#include "support/warehouse.h"
#include "support/writing.h"
#include "types/value.h"

static const char *numbered_rows(int count, int partitions)
{
    tarn__buf *json = new_buffer();
    test_random random = {1};

    for (int id = 0; id < count; id++)
        tarn__buf_printf(json, "{\"id\":%d,\"p\":%d,\"v\":{\"n\":%d,\"s\":\"%016llx\"}}\n", id,
                         id % partitions, id, (unsigned long long)test_next(&random));
    return tarn__buf_text(json);
}

#define COLUMNS "id INT, p INT, v VARIANT"

TEST(files_roll_by_rows_and_are_indexed_deeply)
{
    writing *l = writing_new(COLUMNS, "variant.inferShreddingSchema=true");
    const char *rows = numbered_rows(250, 1);
    const tarn_files *files;

    l->write.rows_per_file = 100;
    l->write.threads = 3;
    assert_ok(load(l, rows));
    assert_true(l->result.snapshot_id == 1 && l->result.rows == 250 && l->result.files == 3);
    files = list_files(l);
    for (size_t i = 0; i < 3; i++) {
        const tarn_file *file = tarn_files_get(files, i);

        assert_int_equal(file->rows, i < 2 ? 100 : 50);
        assert_int_equal(file->indexed, TARN_INDEX_DEEP);
        assert_contains(file->shredding[0]->type_json, "BIGINT");
        l->result.bytes -= file->bytes;
    }
    assert_int_equal(l->result.bytes, 0);
    assert_rows(scan_table(l->table), rows);

    l->write.options = options_of("variant.inferShreddingSchema=false");
    assert_ok(load(l, "{'v':{'n':1}}"));
    assert_null(tarn_files_get(list_files(l), 3)->shredding[0]->type_json);
    assert_ok(load(l, "\n"));
    assert_int_equal(l->result.snapshot_id, 0);
    assert_int_equal(tarn_files_snapshot(list_files(l)), 2);
}

TEST(files_roll_near_their_target_size)
{
    writing *l = writing_new(COLUMNS, "target-file-size=40 kb");
    const tarn_files *files;

    l->write.threads = 2;
    assert_ok(load(l, numbered_rows(15000, 1)));
    files = list_files(l);
    assert_true(tarn_files_count(files) > 3);
    for (size_t i = 0; i + 1 < tarn_files_count(files); i++)
        assert_in_range(tarn_files_get(files, i)->bytes, 30 << 10, 65 << 10);
}

TEST(many_partitions_in_little_memory_still_get_one_file_each)
{
    writing *l = writing_new(COLUMNS, "partition=p");
    const char *rows = numbered_rows(2000, 50);
    tarn_writer *writer = NULL;

    l->write.buffer_size = 400000;
    l->write.threads = 2;
    assert_ok(tarn_writer_open(l->table, &l->write, &writer, &test_error));
    for (int i = 0; i < 2; i++)
        assert_ok(tarn_writer_load_text(writer, rows, strlen(rows), NULL, &test_error));
    assert_true(test_count_files(l->table->path) > 1); /* the schema, and parked rows */
    assert_ok(tarn_writer_commit(writer, &l->result, &test_error));
    assert_fails(tarn_writer_commit(writer, NULL, &test_error), TARN_ERR_INVALID, "already");
    tarn_writer_free(writer);
    assert_int_equal(l->result.files, 50);
    assert_int_equal(test_count_files(l->table->path), 50 + 7);
    assert_rows_in_any_order(scan_table(l->table), test_format("%s%s", rows, rows));
}

/* `user` is the files being written now, and the most so far. */
static void count_open_files(void *user, const char *operation, const char *path)
{
    int *open = user;

    (void)path;
    open[0] += (strcmp(operation, "create") == 0) - (strcmp(operation, "finish") == 0);
    open[1] = MAX_OF(open[0], open[1]);
}

TEST(few_files_are_open_at_once)
{
    static int open[2];
    writing *l = writing_new(COLUMNS, "partition=p");
    const char *rows = numbered_rows(80, 40);

    l->write.buffer_size = 1; /* each row is a group */
    l->faulty->before_step = count_open_files;
    l->faulty->user = open;
    assert_ok(load(l, rows));
    l->faulty->before_step = NULL;
    assert_in_range(open[1], 2, 32);
    assert_rows_in_any_order(scan_table(l->table), rows);
}

TEST(a_load_allocates_nothing_per_row)
{
    writing *l = writing_new(COLUMNS, "variant.inferShreddingSchema=true");
    size_t counts[2];

    for (int i = 0; i < 2; i++) {
        const char *rows = numbered_rows(i ? 20000 : 5000, 1);
        size_t before = count_allocations();

        assert_ok(load_bytes(l, rows, strlen(rows)));
        counts[i] = count_allocations() - before;
    }
    assert_true(counts[1] < counts[0] + 3000);
}

/* "column min max nulls;" for each column that has statistics in the table's first file. */
static const char *describe_stats(const writing *l)
{
    const tarn_table *table = l->table;
    const manifest_entry *entry = NULL;
    tarn__buf *text = new_buffer();
    tarn__arena arena = {0};
    live_files *files = NULL;
    paimon_snapshot snapshot;
    manifest_list manifests;

    assert_ok(tarn__snapshot_read_latest(table->io, table->path, &arena, &snapshot, &test_error));
    assert_ok(tarn__snapshot_manifests(table->io, table->path, &snapshot, &arena, &manifests,
                                       &test_error));
    assert_ok(tarn__live_files_open(table->io, table->path, manifests, &files, &test_error));
    assert_ok(tarn__live_files_next(files, &entry, &test_error));
    assert_non_null(entry);
    for (size_t i = 0; i < entry->stats_columns.count; i++) {
        const char *name = test_format("%.*s", (int)entry->stats_columns.items[i].size,
                                       entry->stats_columns.items[i].data);
        const tarn_type *type = tarn_type_find_field(table->schema->row, name)->type;

        tarn__buf_append_text(text, name);
        for (int is_max = 0; is_max < 2; is_max++) {
            binary_row row;
            tarn_value value;

            assert_ok(tarn__binary_row_open(
                is_max ? entry->value_stats.max : entry->value_stats.min, &row, &test_error));
            assert_ok(tarn__binary_row_get(&row, i, type, &value, &test_error));
            tarn__buf_append_byte(text, ' ');
            tarn__value_write_text(&value, text);
        }
        tarn__buf_printf(text, " %d;", (int)entry->value_stats.null_counts.items[i]);
    }
    tarn__live_files_free(files);
    tarn__arena_free(&arena);
    return tarn__buf_text(text);
}

TEST(manifest_bounds_hold_in_paimons_order)
{
    writing *l =
        writing_new("i INT, n DOUBLE, z FLOAT, s STRING, t STRING, u STRING, b BYTES, c INT, "
                    "x INT, e DATE, v VARIANT",
                    "metadata.stats-mode=truncate(2);fields.c.stats-mode=counts;"
                    "fields.x.stats-mode=none");

    assert_ok(
        load(l, "{'i':5,'n':1,'z':0,'s':'éab','t':'a\xF4\x8F\xBF\xBFz','b':'Af//','c':1}\n"
                "{'i':-2,'n':'NaN','s':'é\xED\x9F\xBFz','u':'\xF4\x8F\xBF\xBF\xF4\x8F\xBF\xBF!'}"));
    assert_string_equal(describe_stats(l), "i -2 5 0;n NULL NULL 0;z -0.0 0.0 1;"
                                           "s éa é\xEE\x80\x80 0;t a\xF4\x8F\xBF\xBF b 1;"
                                           "u NULL NULL 1;b Af8= Ag== 1;c NULL NULL 1;"
                                           "e NULL NULL 2;");
}

TEST(tables_that_need_more_than_an_append_are_refused)
{
    static const char *const cases[][2] = {
        {"primary-key=id;bucket=1", "primary key"},
        {"bucket=2;bucket-key=id", "fixed buckets"},
        {"row-tracking.enabled=true", "row tracking"},
        {"file.format=orc", "not parquet"},
        {"branch=b", "another branch"},
    };
    writing *l = writing_new("id INT", NULL);

    l->write.options = options_of("metadata.stats-mode=some");
    assert_fails(load(l, "{}"), TARN_ERR_INVALID, "db.t: option metadata.stats-mode");
    l->write.options = options_of("variant.shreddingSchema=\"INT\"");
    assert_fails(load(l, "{}"), TARN_ERR_INVALID, "variant.shreddingSchema");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        writing_create_table(l, test_format("t%zu", i), "id INT, b INT", cases[i][0]);
        assert_fails(load(l, "{}"), TARN_ERR_UNSUPPORTED, cases[i][1]);
    }
}

static tarn_writer *start_append(const writing *l)
{
    tarn_write_options options = {.struct_size = sizeof options, .threads = 1, .rows_per_file = 1};
    tarn_writer *writer = NULL;

    assert_ok(tarn_writer_open(l->table, &options, &writer, &test_error));
    assert_ok(tarn_writer_load_text(writer, "{\"id\":1}", 8, NULL, &test_error));
    return writer;
}

static tarn_status finish_append(tarn_writer *writer)
{
    tarn_status status = tarn_writer_commit(writer, NULL, &test_error);

    tarn_writer_free(writer);
    return status;
}

TEST(a_commit_never_lands_in_a_table_that_was_renamed_dropped_or_replaced)
{
    writing *l = writing_new("id INT", NULL);
    const char *path = test_format("%s", l->table->path);
    tarn_writer *writer = start_append(l);

    assert_ok(
        tarn_table_rename(l->catalog, "db", "t", "db", "moved", RENAME_FLAGS, NULL, &test_error));
    assert_fails(finish_append(writer), TARN_ERR_NOT_FOUND, "renamed or dropped");
    /* SeaweedFS goes on listing a directory for a while after its last object has gone. */
    assert_false(test_is_on_s3() ? test_count_files(path) > 0 : test_file_exists(path));

    writing_create_table(l, "t", "id INT", NULL);
    writer = start_append(l);
    assert_ok(tarn_table_drop(l->catalog, "db", "t", 0, &test_error));
    writing_create_table(l, "t", "id STRING", NULL);
    assert_fails(finish_append(writer), TARN_ERR_CONFLICT, "db.t");
    assert_int_equal(test_count_files(path), 1);
}

TEST(a_commit_follows_an_alter_unless_that_rules_it_out)
{
    writing *l = writing_new("id INT", NULL);
    tarn_writer *writer = start_append(l);
    tarn_changes *changes = NULL;

    assert_ok(tarn_changes_new(&changes, &test_error));
    assert_ok(tarn_changes_add_columns(changes, "b INT", &test_error));
    assert_ok(tarn_table_alter(l->catalog, "db", "t", changes, 0, &test_error));
    assert_ok(finish_append(writer));
    assert_ok(load(l, "{'id':2,'b':3}")); /* though the handle is from before the alter */
    assert_int_equal(tarn_files_get(list_files(l), 0)->schema_id, 0);
    assert_int_equal(tarn_files_get(list_files(l), 1)->schema_id, 1);

    writing_create_table(l, "u", "id INT", NULL);
    writer = start_append(l);
    assert_ok(tarn_changes_set_option(changes, "row-tracking.enabled", "true", &test_error));
    assert_ok(tarn_table_alter(l->catalog, "db", "u", changes, 0, &test_error));
    assert_fails(finish_append(writer), TARN_ERR_UNSUPPORTED, "row tracking");
    tarn_changes_free(changes);
}

#define RACERS 4
#define APPENDS 4

static void *append_often(void *argument)
{
    writing own = *(const writing *)argument;

    for (int i = 0; i < APPENDS; i++)
        if (load_bytes(&own, "{\"p\":1}", 7) != TARN_OK)
            return argument;
    return NULL;
}

static void race_appends(writing *l)
{
    pthread_t threads[RACERS];
    void *failure[RACERS];

    writing_create_table(l, "t", COLUMNS, "partition=p;manifest.merge-min-count=3");
    for (size_t i = 0; i < RACERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, append_often, l), 0);
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(threads[i], &failure[i]);
    for (size_t i = 0; i < RACERS; i++)
        assert_null(failure[i]);
    assert_int_equal(tarn_files_snapshot(list_files(l)), RACERS * APPENDS);
    assert_int_equal(strlen(scan_table(l->table)), strlen("{'p':1}\n") * RACERS * APPENDS);
}

TEST_BACKENDS(threads_append_at_once_and_lose_nothing)
{
    race_appends(writing_open(db->uri, test_warehouse(), (tarn_catalog_config){0}));
}

TEST(threads_append_at_once_on_s3)
{
    tarn_catalog_config config = {.options = test_s3_options()};
    writing *l =
        writing_open(test_format("%s/catalog.db", test_directory()), test_s3_directory(), config);
    const char *rows = numbered_rows(300, 12);

    race_appends(l);
    writing_create_table(l, "parked", COLUMNS, "partition=p");
    l->write.buffer_size = 40000;
    assert_ok(load(l, rows));
    assert_rows_in_any_order(scan_table(l->table), rows);
}
