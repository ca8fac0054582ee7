/* Files merged by key, against a plain model. They are written here, and read through tasks. */
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/json.h"
#include "io/local.h"
#include "read/helpers.h"
#include "read/merge_rules.h"
#include "support/faults.h"
#include "types/value.h"

#define MAX_RUNS 80
#define NO_RANK (-1)

/* Each shape spells a key's number in its own way, which keeps the order. */
typedef enum key_shape {
    KEY_BIGINT,
    KEY_STRING,
    KEY_INT_AND_STRING,
    KEY_DOUBLE,
    KEY_DECIMAL,
    KEY_NULLABLE,
    KEY_SHAPE_COUNT
} key_shape;

typedef struct record {
    int key;
    int tag; /* every other value of the row follows from it */
    row_kind kind;
    int rank; /* for `sequence.field`, or NO_RANK */
    int64_t sequence;
} record;

typedef struct keyed_table {
    key_shape shape;
    bool is_thin;
    const char *options; /* the members of a JSON object */
    size_t page_rows;
    size_t group_rows;
    size_t run_count;
    const char *files; /* the items of a JSON array */
} keyed_table;

static const char *const key_types[] = {"BIGINT", "STRING",         "INT",
                                        "DOUBLE", "DECIMAL(20, 2)", "INT"};

static const char *columns_of(const keyed_table *table)
{
    return test_format(
        "k %s, k2 STRING, tag INT, rank INT, odd BOOLEAN, list ARRAY<INT>, v VARIANT",
        key_types[table->shape]);
}

static void free_type(void *type)
{
    tarn_type_free(type);
}

static const tarn_type *parse_columns(const char *text)
{
    tarn_type *type;

    assert_ok(tarn_type_parse_columns(text, &type, &test_error));
    test_defer(free_type, type);
    return type;
}

static void put(tarn_column *column, tarn_value value)
{
    assert_ok(tarn__column_append_value(column, &value, &test_error));
}

static void put_key(key_shape shape, int key, tarn_column *columns)
{
    char first[32];
    char second[] = {'a', '\0', (char)(key % 7)};
    int size = snprintf(first, sizeof first, "a long common start %04d", key);
    const tarn_value values[] = {value_of_integer(key - 50),
                                 value_of_string(first, (size_t)size),
                                 value_of_integer(key / 7 - 3),
                                 value_of_double((key - 50) / 4.0),
                                 value_of_decimal((int128)key * 25 - 1000, 2),
                                 key ? value_of_integer(key - 50) : (tarn_value){0}};

    put(&columns[0], values[shape]);
    put(&columns[1], value_of_string(second, (size_t)MIN_OF(key % 7, 3)));
}

/* `tag` and the columns after it. */
static void put_values(const record *r, tarn_variant_builder *builder, tarn_column *columns)
{
    const char *json = r->tag % 5 ? test_format("{\"n\":%d}", r->tag) : "{\"n\":\"none\"}";
    tarn_variant v;

    put(&columns[0], value_of_integer(r->tag));
    put(&columns[1], r->rank == NO_RANK ? (tarn_value){0} : value_of_integer(r->rank));
    put(&columns[2], r->tag % 3 ? value_of_boolean(r->tag % 2) : (tarn_value){0});
    for (int i = 0; i < r->tag % 3; i++)
        put(&columns[3].children[0], value_of_integer(r->tag));
    assert_ok(tarn__column_end_row(&columns[3], &test_error));
    assert_ok(tarn_variant_parse_json(builder, json, strlen(json), &v, &test_error));
    assert_ok(tarn__column_append_variant(&columns[4], (tarn_bytes){v.metadata, v.metadata_size},
                                          (tarn_bytes){v.value, v.value_size}, &test_error));
}

#define VALUES "tag, odd, list, v.n AS n"

static void print_values(int tag, tarn__buf *out)
{
    tarn__buf_printf(out, "{\"tag\":%d%s,\"list\":[", tag,
                     tag % 3 == 0 ? "" : (tag % 2 ? ",\"odd\":true" : ",\"odd\":false"));
    for (int i = 0; i < tag % 3; i++)
        tarn__buf_printf(out, "%s%d", i ? "," : "", tag);
    if (tag % 5)
        tarn__buf_printf(out, "],\"n\":%d}\n", tag);
    else
        tarn__buf_append_text(out, "],\"n\":\"none\"}\n");
}

/* Every other run is shredded. Returns the path. */
static const char *add_run(keyed_table *table, const record *records, size_t count)
{
    const char *copy =
        table->is_thin ? "" : test_format("_KEY_k %s, _KEY_k2 STRING, ", key_types[table->shape]);
    const tarn_type *type = parse_columns(
        test_format("%s_SEQUENCE_NUMBER BIGINT, _VALUE_KIND TINYINT, %s", copy, columns_of(table)));
    const char *path = test_format("%s/run-%zu.parquet", test_directory(), table->run_count);
    parquet_shredding shredding = {.field_id = type->fields[type->field_count - 1].id,
                                   .type = parse_columns("n BIGINT")};
    parquet_write_options options = {.page_rows = table->page_rows,
                                     .shredding = &shredding,
                                     .shredding_count = table->run_count % 2};
    tarn_variant_builder *builder;
    tarn_column rows;

    assert_ok(tarn_variant_builder_new(0, &builder, &test_error));
    assert_ok(tarn__column_init(&rows, type, &test_error));
    for (const record *r = records; r < records + count; r++) {
        tarn_column *columns = rows.children + (table->is_thin ? 0 : 2);

        if (!table->is_thin)
            put_key(table->shape, r->key, rows.children);
        put(&columns[0], value_of_integer(r->sequence));
        put(&columns[1], value_of_integer(r->kind));
        put_key(table->shape, r->key, &columns[2]);
        put_values(r, builder, &columns[4]);
        assert_ok(tarn__column_end_row(&rows, &test_error));
    }
    write_rows(path, &rows, &options, table->group_rows);
    tarn__column_free(&rows);
    tarn_variant_builder_free(builder);
    table->files = test_format("%s%s{\"path\":\"%s\",\"bytes\":-1,\"rows\":%zu,\"schema\":0,"
                               "\"level\":0,\"min_sequence\":%zu,\"max_sequence\":%zu,"
                               "\"first_row_id\":-1}",
                               table->run_count ? table->files : "", table->run_count ? "," : "",
                               path, count, table->run_count, table->run_count);
    table->run_count++;
    return path;
}

#define ADD_RUN(table, ...)                                                                        \
    add_run(table, (record[]){__VA_ARGS__}, sizeof((record[]){__VA_ARGS__}) / sizeof(record))

/* Each split merges all the runs. */
static const char *task_of_splits(const keyed_table *table, size_t split_count)
{
    const char *split = test_format("{\"kind\":\"by_key\",\"files\":%zu}", table->run_count);
    const char *splits = split, *files = table->files;
    json_t *fields = tarn__fields_to_json(parse_columns(columns_of(table)));
    tarn__buf text = {0};
    const char *task;

    for (size_t i = 1; i < split_count; i++) {
        splits = test_format("%s,%s", splits, split);
        files = test_format("%s,%s", files, table->files);
    }
    assert_true(tarn__json_write(fields, &text));
    task =
        test_format("{\"version\":2,\"schemas\":[%s],\"partition_columns\":[],\"key_columns\":[%s],"
                    "\"options\":{%s\"primary-key.nullable\":\"%s\"},\"files\":[%s],"
                    "\"splits\":[%s]}",
                    tarn__buf_text(&text), table->shape == KEY_INT_AND_STRING ? "0,1" : "0",
                    table->options ? table->options : "",
                    table->shape == KEY_NULLABLE ? "true" : "false", files, splits);
    tarn__buf_free(&text);
    json_decref(fields);
    return task;
}

static const char *task_of(const keyed_table *table)
{
    return task_of_splits(table, 1);
}

static outcome scan_task(const char *task, tarn_scan_options options, const char *where)
{
    tarn_filter *filter = NULL;
    tarn_scan *scan = NULL;
    tarn_status status = where ? tarn_filter_parse(where, &filter, &test_error) : TARN_OK;

    options.struct_size = sizeof options;
    options.filter = filter;
    if (status == TARN_OK)
        status = tarn_scan_task(NULL, task, &options, &scan, &test_error);
    tarn_filter_free(filter);
    return finish_scan(status, scan);
}

static outcome tags_where(const keyed_table *table, const char *where)
{
    return scan_task(task_of(table), (tarn_scan_options){.select = "tag AS x", .threads = 1},
                     where);
}

/* ---- Cases ---- */

TEST(a_new_row_that_does_not_match_hides_an_old_one_that_does)
{
    keyed_table table = {0};

    ADD_RUN(&table, {1, 11}, {2, 12}, {3, 13});
    ADD_RUN(&table, {1, 91, .sequence = 1}, {3, 93, ROW_DELETE, .sequence = 2});
    assert_string_equal(values_of(tags_where(&table, NULL)), "91 12");
    assert_string_equal(values_of(tags_where(&table, "v.n < 50")), "12");
    assert_string_equal(values_of(tags_where(&table, "tag = 11")), "");
}

/* So many winners of one file are moved out of its reader, and not copied. */
TEST(long_stretches_of_one_run_merge_like_short_ones)
{
    enum {
        COUNT = 12000,
        NEWER_FROM = 6000
    };
    static record records[COUNT];
    keyed_table table = {0};
    tarn__buf expected = {0};
    size_t newer = 0;

    for (int key = 0; key < COUNT; key++)
        records[key] = (record){key, key};
    add_run(&table, records, COUNT);
    for (int key = 0; key < COUNT; key++) {
        bool is_replaced = (key % 10 == 0) == (key < NEWER_FROM);

        if (is_replaced)
            records[newer++] = (record){key, COUNT + key, .sequence = 1};
        print_values(is_replaced ? COUNT + key : key, &expected);
    }
    add_run(&table, records, newer);
    for (uint32_t threads = 1; threads <= 2; threads++) {
        tarn_scan_options options = {.select = "tag, odd, list, v", .threads = threads};
        const char *whole = scan_task(task_of(&table), options, NULL).text;

        options.batch_rows = 100;
        assert_string_equal(whole, scan_task(task_of(&table), options, NULL).text);
        options = (tarn_scan_options){.select = VALUES, .threads = threads};
        assert_string_equal(scan_task(task_of(&table), options, NULL).text,
                            tarn__buf_text(&expected));
    }
    tarn__buf_free(&expected);
}

TEST(a_sequence_field_decides_though_it_is_not_selected)
{
    keyed_table table = {.options = "\"sequence.field\":\"rank\","};

    ADD_RUN(&table, {1, 11, .rank = 9}, {2, 12, .rank = 5}, {3, 13, .rank = 0});
    ADD_RUN(&table, {1, 21, .rank = 5, 1}, {2, 22, .rank = 5, 2}, {3, 23, .rank = NO_RANK, 3});
    assert_string_equal(values_of(tags_where(&table, NULL)), "11 22 13");
    assert_string_equal(values_of(tags_where(&table, "tag = 21")), "");
    table.options = "\"sequence.field\":\"rank\",\"sequence.field.sort-order\":\"descending\",";
    assert_string_equal(values_of(tags_where(&table, NULL)), "21 22 13");
}

TEST(snapshot_ordering_overrules_the_stored_sequence_numbers)
{
    keyed_table table = {0};

    ADD_RUN(&table, {1, 11, .sequence = 9});
    ADD_RUN(&table, {1, 21, .sequence = 5});
    assert_string_equal(values_of(tags_where(&table, NULL)), "11");
    table.options = "\"sequence.snapshot-ordering\":\"true\",";
    assert_string_equal(values_of(tags_where(&table, NULL)), "21");
}

TEST(a_cast_fails_only_for_a_row_that_wins)
{
    keyed_table table = {0};

    ADD_RUN(&table, {1, 10}, {2, 12});
    ADD_RUN(&table, {1, 21, .sequence = 1});
    assert_string_equal(values_of(tags_where(&table, "v.n::int > 0")), "21 12");
    assert_contains(ADD_RUN(&table, {2, 30, .sequence = 2}), "run-2");
    assert_fails(tags_where(&table, "v.n::int > 0").status, TARN_ERR_TYPE, "run-2.parquet");
}

TEST(first_row_takes_no_retraction_unless_told_to_ignore_it)
{
    keyed_table table = {.options = "\"merge-engine\":\"first-row\","};

    ADD_RUN(&table, {1, 11, ROW_DELETE});
    ADD_RUN(&table, {1, 21, .sequence = 1});
    assert_fails(tags_where(&table, NULL).status, TARN_ERR_CORRUPT, "run-0.parquet");
    table.options = "\"merge-engine\":\"first-row\",\"first-row.ignore-delete\":\"true\",";
    assert_string_equal(values_of(tags_where(&table, NULL)), "21");
}

TEST(keys_out_of_order_are_an_error_that_names_the_file)
{
    for (int wrong = 1; wrong < 40; wrong += 3) {
        keyed_table table = {.shape = (key_shape)(wrong % KEY_NULLABLE), .page_rows = 4};
        record records[40];
        const char *path;

        for (int i = 0; i < 40; i++)
            records[i] = (record){10 + i, i};
        add_run(&table, records, 40);
        records[wrong].key = wrong % 2 ? 3 : 90;
        path = add_run(&table, records, 40);
        for (uint32_t threads = 1; threads <= 8; threads += 7) {
            tarn_scan_options options = {.threads = threads, .batch_rows = 3};

            assert_fails(scan_task(task_of(&table), options, NULL).status, TARN_ERR_CORRUPT,
                         test_format("%s: its keys are out of order", path));
        }
    }
}

TEST(a_damaged_record_is_an_error_that_names_the_file)
{
    keyed_table table = {0};
    keyed_table with_null = {.shape = KEY_NULLABLE};

    ADD_RUN(&table, {1, 11, (row_kind)7});
    assert_fails(tags_where(&table, NULL).status, TARN_ERR_CORRUPT,
                 "run-0.parquet: a record is of");
    ADD_RUN(&with_null, {0, 11});
    with_null.shape = KEY_INT_AND_STRING; /* the same columns, but none may be NULL */
    assert_fails(tags_where(&with_null, NULL).status, TARN_ERR_CORRUPT, "k has a NULL");
}

/* Three runs of the same 1,000 keys, in pages of 10. The tags of run R start at 1,000 R. */
static keyed_table three_runs(void)
{
    keyed_table table = {.page_rows = 10};
    record records[1000];

    for (int run = 0; run < 3; run++) {
        for (int i = 0; i < 1000; i++)
            records[i] = (record){i, 1000 * run + i, .sequence = 1000 * run + i};
        add_run(&table, records, COUNT_OF(records));
    }
    return table;
}

TEST(only_the_pages_that_can_hold_or_hide_a_match_are_merged)
{
    keyed_table table = three_runs();
    outcome result = tags_where(&table, "k = 505");

    assert_string_equal(values_of(result), "2555");
    assert_int_equal(result.stats.rows_read, 30);
    /* The oldest run cannot hide a match, and the newest gives a page of keys. */
    result = tags_where(&table, "tag = 1555");
    assert_string_equal(values_of(result), "");
    assert_int_equal(result.stats.rows_read, 20);
    assert_int_equal(result.stats.row_groups_read, 2);
    assert_int_equal(tags_where(&table, "tag = 2555").stats.rows_read, 10);
    assert_int_equal(tags_where(&table, "tag = 9999").stats.rows_read, 0);
}

TEST(a_merge_may_have_more_files_than_can_be_open)
{
    keyed_table table = {0};
    struct rlimit before;
    outcome result;
    const char *task;

    for (int run = 0; run < MAX_RUNS; run++)
        ADD_RUN(&table, {1, run, .sequence = run}, {2, 100 + run, .sequence = -run});
    task = task_of(&table);
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MAX_RUNS / 2, before.rlim_max}), 0);
    result = scan_task(task, (tarn_scan_options){.select = "tag AS x", .threads = 2}, NULL);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_string_equal(values_of(result), "79 100");
}

#define STORE_DEPTH 8

typedef struct slow_store {
    atomic_int opening;
    atomic_bool was_flooded;
} slow_store;

static tarn_status open_slowly(void *user, const char *path, void **file, int64_t *size,
                               tarn_error *err)
{
    slow_store *store = user;

    /* The splits that the scan has come to, and those that are opened ahead. */
    if (++store->opening > 3 * STORE_DEPTH)
        store->was_flooded = true;
    tarn__sleep_millis(10);
    store->opening--;
    return tarn__local_io.open(NULL, path, file, size, err);
}

static uint32_t store_depth(void *user, const char *path)
{
    (void)user;
    (void)path;
    return STORE_DEPTH;
}

TEST(merges_that_open_at_once_share_the_depth_of_a_store)
{
    tarn_scan_options options = {sizeof options, .select = "tag AS x", .threads = STORE_DEPTH};
    tarn_io_ops ops = tarn__local_io;
    keyed_table table = {0};
    slow_store store = {0};
    tarn_scan *scan = NULL;
    tarn_io *io;

    ops.make_directory = ops.sync_directory = NULL;
    ops.rename = NULL;
    ops.open = open_slowly;
    ops.concurrency = store_depth;
    for (int run = 0; run < STORE_DEPTH; run++)
        ADD_RUN(&table, {1, run, .sequence = run});
    assert_ok(tarn_io_new(&ops, &store, &io, &test_error));

    tarn_status status =
        tarn_scan_task(io, task_of_splits(&table, STORE_DEPTH), &options, &scan, &test_error);
    outcome result = finish_scan(status, scan);

    tarn_io_free(io);
    assert_string_equal(values_of(result), "7 7 7 7 7 7 7 7");
    assert_false(store.was_flooded);
}

TEST(a_failing_allocation_in_a_merge_gives_an_error_or_the_right_rows)
{
    keyed_table table = {KEY_INT_AND_STRING, .options = "\"sequence.field\":\"rank\",", 2};
    tarn_scan_options options = {.select = VALUES, .threads = 1};
    size_t stride = MAX_OF(3 / test_size("TARN_TEST_SCALE", 1), 1);
    const char *expected;
    const char *task;
    bool was_hit = true;

    ADD_RUN(&table, {1, 11}, {2, 12}, {8, 13}, {9, 14});
    ADD_RUN(&table, {2, 22, .sequence = 1}, {7, 23, .sequence = 2});
    task = task_of(&table);
    expected = scan_task(task, options, "tag <> 13").text;
    for (size_t n = 0; was_hit; n += stride) {
        tarn_scan *scan = NULL;
        tarn_filter *filter;
        tarn_status status;
        outcome result;

        assert_ok(tarn_filter_parse("tag <> 13", &filter, &test_error));
        options.struct_size = sizeof options;
        options.filter = filter;
        fail_allocation(n);
        status = tarn_scan_task(NULL, task, &options, &scan, &test_error);
        result = finish_scan(status, scan);
        was_hit = stop_failing_allocations();
        tarn_filter_free(filter);
        if (result.status == TARN_OK && result.text)
            assert_string_equal(result.text, expected);
        else if (!was_hit || (result.status != TARN_ERR_NOMEM && result.status != TARN_OK))
            fail_msg("%s", test_error.message);
    }
}

/* ---- Random tables ---- */

#define KEYS 200

typedef struct merge_model {
    bool keeps_first;
    bool ignores_deletes;
    int rank_order; /* 1, -1, or 0 for no sequence field */
    bool has_winner[KEYS];
    record winners[KEYS];
} merge_model;

static bool is_later(const merge_model *model, const record *a, const record *b)
{
    if (!model->rank_order || a->rank == b->rank)
        return a->sequence > b->sequence;
    if (a->rank == NO_RANK || b->rank == NO_RANK)
        return b->rank == NO_RANK;
    return (a->rank - b->rank) * model->rank_order > 0;
}

static void model_add(merge_model *model, const record *r)
{
    if (model->ignores_deletes && row_kind_retracts(r->kind))
        return;
    if (!model->has_winner[r->key] ||
        is_later(model, r, &model->winners[r->key]) != model->keeps_first)
        model->winners[r->key] = *r;
    model->has_winner[r->key] = true;
}

/* A run covers some of the keys, and may repeat one. Runs may interleave their sequence numbers. */
static void add_random_run(keyed_table *table, merge_model *model, test_random *random)
{
    record records[2 * KEYS];
    int run = (int)table->run_count;
    int first = (int)test_below(random, 2) * (int)test_below(random, KEYS);
    int end =
        test_below(random, 2) ? KEYS : first + 1 + (int)test_below(random, KEYS - (size_t)first);
    uint64_t rarity = 1 + test_below(random, 4);
    bool retracts = test_below(random, 2);
    bool repeats = !test_below(random, 4);
    bool interleaves = !test_below(random, 3);
    size_t count = 0;

    for (int key = first; key < end && count < COUNT_OF(records);
         key += !repeats || test_below(random, 30)) {
        record *r = &records[count];

        if (count && test_below(random, rarity))
            continue;
        *r = (record){key, run * 1000 + (int)count, retracts ? (row_kind)test_below(random, 4) : 0,
                      (int)test_below(random, 4) - 1};
        r->sequence = interleaves ? (int64_t)count * 160 + 1 + run : r->tag * 16;
        model_add(model, r);
        count++;
    }
    add_run(table, records, count);
}

static void check_random_query(const keyed_table *table, const merge_model *model,
                               test_random *random)
{
    int low = (int)test_below(random, table->run_count * 1000) / 1000 * 1000 +
              (int)test_below(random, 60);
    int high = low + (test_below(random, 2) ? 12 : 2000);
    int key = (int)test_below(random, KEYS);
    uint64_t form = test_below(random, table->shape == KEY_BIGINT ? 4 : 3);
    const char *const filters[] = {NULL, test_format("tag BETWEEN %d AND %d", low, high),
                                   test_format("v.n BETWEEN %d AND %d", low, high),
                                   test_format("k >= %d AND tag <= %d", key - 50, high)};
    tarn_scan_options options = {.select = VALUES,
                                 .limit = test_below(random, 40),
                                 .has_limit = !test_below(random, 5),
                                 .threads = 1 + (uint32_t)test_below(random, 6),
                                 .batch_rows = (uint32_t)test_below(random, 20)};
    outcome result = scan_task(task_of(table), options, filters[form]);
    uint64_t left = options.has_limit ? options.limit : UINT64_MAX;
    tarn__buf expected = {0};

    for (int k = 0; k < KEYS && left; k++) {
        int tag = model->winners[k].tag;
        bool is_between = tag >= low && tag <= high;
        const bool matches[] = {true, is_between, is_between && tag % 5, k >= key && tag <= high};

        if (model->has_winner[k] && !row_kind_retracts(model->winners[k].kind) && matches[form]) {
            print_values(tag, &expected);
            left--;
        }
    }
    assert_ok(result.status);
    assert_string_equal(result.text, tarn__buf_text(&expected));
    tarn__buf_free(&expected);
}

TEST(random_merges_give_the_rows_of_a_plain_model_in_key_order)
{
    for (uint64_t seed = 0; seed < 48 * test_size("TARN_TEST_SCALE", 1); seed++) {
        test_random random = {seed};
        merge_model model = {.keeps_first = !test_below(&random, 4)};
        keyed_table table = {(key_shape)(seed % KEY_SHAPE_COUNT), test_below(&random, 2)};

        model.ignores_deletes = model.keeps_first || !test_below(&random, 4);
        model.rank_order = (int)test_below(&random, 3) - 1;
        table.page_rows = test_below(&random, 12);
        table.group_rows = test_below(&random, 3) * 25;
        table.options = test_format(
            "\"merge-engine\":\"%s\",\"ignore-delete\":\"%s\",\"sequence.field\":\"%s\","
            "\"sequence.field.sort-order\":\"%s\",",
            model.keeps_first ? "first-row" : "deduplicate",
            model.ignores_deletes ? "true" : "false", model.rank_order ? "rank" : "",
            model.rank_order < 0 ? "descending" : "ascending");
        for (uint64_t runs = 1 + test_below(&random, 7); runs > 0; runs--)
            add_random_run(&table, &model, &random);
        for (int i = 0; i < 8; i++)
            check_random_query(&table, &model, &random);
    }
}

/* ---- Plans and tasks ---- */

TEST(a_task_is_of_whole_splits_and_gives_the_merged_rows)
{
    const tarn_table *table = java_table("profiles");
    const char *expected;
    tarn_status status;
    tarn_scan *scan;
    tarn_plan *plan;
    char *task;

    status = tarn_scan_table(table, NULL, &scan, &test_error);
    expected = finish_scan(status, scan).text;
    assert_ok(tarn_plan_create(table, NULL, &plan, &test_error));
    assert_true(tarn_plan_split(plan, 0)->file_count > 1);
    assert_fails(tarn_scan_task_create(plan, 0, 1, &task, &test_error), TARN_ERR_UNSUPPORTED,
                 "part of a split");
    assert_ok(tarn_scan_task_create(plan, 0, tarn_plan_file_count(plan), &task, &test_error));
    tarn_plan_free(plan);
    test_defer(free, task);
    assert_string_equal(scan_task(task, (tarn_scan_options){0}, NULL).text, expected);
}
