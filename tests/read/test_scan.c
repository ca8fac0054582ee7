/* What a scan reads, in what order, and what it hands over. */
#include <time.h>

#include "base/text.h"
#include "read/helpers.h"
#include "read/scan.h"
#include "support/faults.h"

static const char *rising_file(int rows, file_shape shape)
{
    tarn__buf lines = {0};
    const char *path;

    for (int row = 0; row < rows; row++)
        tarn__buf_printf(&lines, "{\"n\":%d,\"s\":\"text %d\"}\n", row, row);
    shape.shredding = "ROW<n BIGINT, s STRING>";
    path = write_documents(tarn__buf_text(&lines), shape);
    tarn__buf_free(&lines);
    return path;
}

TEST(statistics_skip_row_groups_and_pages)
{
    const char *path = rising_file(1000, (file_shape){.group_rows = 200, .page_rows = 20});
    outcome result = query(path, "v.s AS x", "v.n = 450 OR v.n::int IN (461, 999)");

    assert_string_equal(values_of(result), "\"text 450\" \"text 461\" \"text 999\"");
    assert_int_equal(result.stats.row_groups_total, 5);
    assert_int_equal(result.stats.row_groups_read, 2);
    assert_int_equal(result.stats.rows_read, 60);
    assert_int_equal(result.stats.rows_returned, 3);
    assert_int_equal(query(path, "id", "v.absent = 1 OR v IS NULL").stats.row_groups_read, 0);
    assert_int_equal(query(path, "id", "v.n = '450' OR v.n IS NULL").stats.row_groups_read, 0);
}

TEST(a_value_outside_the_typed_column_is_found)
{
    const char *path = write_documents("{\"n\":1}\n{\"n\":9}\n{\"n\":2}\n{\"n\":50.5}",
                                       (file_shape){"ROW<n BIGINT>", 2, 1});
    outcome result = query(path, "id AS x", "v.n > 10");

    assert_string_equal(values_of(result), "3");
    assert_int_equal(result.stats.rows_read, 1);
}

TEST(threads_keep_the_order_and_the_limit)
{
    const char *path = rising_file(3000, (file_shape){.group_rows = 70});
    const char *where = "v.s LIKE '%1%'";
    const char *all = query(path, NULL, where).text;

    for (uint32_t threads = 1; threads <= 8; threads += 3) {
        tarn_scan_options options = {.threads = threads, .batch_rows = 16 * threads};

        assert_string_equal(query_with(path, options, where).text, all);
        options.has_limit = true;
        for (options.limit = 0; options.limit < 300; options.limit += 97) {
            outcome result = query_with(path, options, where);

            assert_ok(result.status);
            assert_int_equal(result.stats.rows_returned, options.limit);
            assert_true(starts_with(all, result.text));
        }
    }
}

TEST(threads_report_the_first_error_after_the_rows_before_it)
{
    const char *path =
        write_documents("1\n2\n\"first\"\n4\n\"second\"\n\"third\"", (file_shape){.group_rows = 1});

    for (int round = 0; round < 20; round++) {
        outcome result =
            query_with(path, (tarn_scan_options){.select = "v::int AS x", .threads = 4}, NULL);

        assert_fails(result.status, TARN_ERR_TYPE, "first");
        assert_string_equal(result.text, "{\"x\":1}\n{\"x\":2}\n");
    }
}

static size_t count_parts(scan_query *query)
{
    open_split *split;
    size_t count;

    assert_ok(tarn__split_open(query, query->source.splits, &split, &test_error));
    count = split->part_count;
    tarn__split_close(split);
    return count;
}

/* One row group, which is sliced, and whose rows are more than the threads may hold. */
TEST(a_slow_reader_holds_the_threads_back)
{
    enum {
        ROWS = 200000
    };
    const char *path = rising_file(ROWS, (file_shape){0});
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn__buf select = {0};
    int64_t next = 0;
    tarn_batch *batch;
    tarn_scan *scan;

    for (int i = 0; i < 120; i++)
        tarn__buf_printf(&select, "id AS c%d, ", i);
    tarn__buf_append_text(&select, "v");
    options.select = tarn__buf_text(&select);
    options.threads = 2;
    assert_ok(tarn_scan_file(NULL, path, &options, &scan, &test_error));
    while (tarn_scan_next(scan, &batch, &test_error) == TARN_OK && batch) {
        tarn_value first;

        /* Give the threads the time to get as far ahead as they may. */
        for (int64_t seen = 0; next == 0 && seen != tarn_scan_get_stats(scan)->rows_read;) {
            seen = tarn_scan_get_stats(scan)->rows_read;
            nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
        }
        assert_ok(tarn_column_value(tarn_batch_column(batch, 119), 0, &first, &test_error));
        assert_int_equal(first.as.integer, next);
        assert_true((tarn_scan_get_stats(scan)->rows_read - next) * 120 * 8 < 120 << 20);
        next += (int64_t)tarn_batch_rows(batch);
        tarn_batch_free(batch);
    }
    assert_int_equal(next, ROWS);
    assert_int_equal(tarn_scan_get_stats(scan)->row_groups_read, 1);
    assert_int_equal(count_parts(&scan->query), 4);
    tarn_scan_free(scan);
    tarn__buf_free(&select);
}

TEST(nothing_is_allocated_per_row)
{
    const char *path = rising_file(20000, (file_shape){0});
    size_t before = count_allocations();

    assert_ok(query(path, "v, v.s, v.n::string", "v.s LIKE '%1%' OR v.n::int > 5").status);
    assert_true(count_allocations() - before < 1000);
}

static bool stop_at_once(void *user, const tarn_progress_report *report)
{
    (void)user;
    (void)report;
    return false;
}

TEST(a_scan_can_be_cancelled_or_dropped)
{
    const char *path = rising_file(1000, (file_shape){.group_rows = 50});

    for (uint32_t threads = 1; threads <= 3; threads += 2) {
        tarn_scan_options options = {sizeof options, .threads = threads};
        tarn_batch *batch;
        tarn_scan *scan;

        assert_ok(tarn_scan_file(NULL, path, &options, &scan, &test_error));
        assert_ok(tarn_scan_next(scan, &batch, &test_error));
        tarn_scan_free(scan);
        assert_string_equal(tarn_field_name(tarn_type_field(tarn_batch_type(batch), 1)), "v");
        tarn_batch_free(batch);

        options.progress.report = stop_at_once;
        assert_ok(tarn_scan_file(NULL, path, &options, &scan, &test_error));
        assert_fails(tarn_scan_next(scan, &batch, &test_error), TARN_ERR_CANCELLED, "");
        assert_fails(tarn_scan_next(scan, &batch, &test_error), TARN_ERR_CANCELLED, "");
        tarn_scan_free(scan);
    }
}

TEST(bad_arguments_are_refused)
{
    const char *path = rising_file(1, (file_shape){0});
    tarn_scan *scan;

    assert_fails(query_with(path, (tarn_scan_options){.snapshot = 1}, NULL).status,
                 TARN_ERR_INVALID, "only for a whole table");
    assert_fails(query_with(path, (tarn_scan_options){.batch_rows = UINT32_MAX}, NULL).status,
                 TARN_ERR_LIMIT, "at most");
    assert_fails(query(test_format("%s.not", path), NULL, NULL).status, TARN_ERR_NOT_FOUND, ".not");
    assert_fails(tarn_scan_file(NULL, NULL, NULL, &scan, &test_error), TARN_ERR_INVALID, "NULL");
    assert_fails(tarn_scan_table(NULL, NULL, &scan, &test_error), TARN_ERR_INVALID, "NULL");
    assert_null(scan);
}

/* ---- The Parquet project's shredding cases ---- */

static void check_case_row(int number, const tarn_column *column, size_t row,
                           tarn_variant_builder *builder)
{
    const char *path = test_format(
        "%s/case-%03d%s_row-%zu.variant.bin", test_shared_path("parquet-testing/shredded_variant"),
        number, number == 43 || number == 84 || number == 125 ? "-INVALID" : "", row);
    tarn_variant expected;
    tarn_variant got;
    const char *bytes;
    size_t size;

    assert_int_equal(tarn_column_is_null(column, row), !test_file_exists(path));
    if (tarn_column_is_null(column, row))
        return;
    bytes = test_read_file(path, &size);
    assert_ok(tarn_variant_open_joined(bytes, size, &expected, &test_error));
    assert_ok(tarn_variant_canonicalize(builder, &expected, &expected, &test_error));
    assert_ok(tarn_column_variant(column, row, &got, &test_error));
    assert_int_equal(got.value_size, expected.value_size);
    assert_memory_equal(got.value, expected.value, got.value_size);
    assert_int_equal(got.metadata_size, expected.metadata_size);
    assert_memory_equal(got.metadata, expected.metadata, got.metadata_size);
}

TEST(every_shredding_case_scans_to_its_canonical_bytes)
{
    tarn_scan_options options = {sizeof options, .canonical_variants = true, .threads = 1};
    tarn_variant_builder *builder;
    size_t files = 0;

    assert_ok(tarn_variant_builder_new(0, &builder, &test_error));
    for (int n = 1; n <= 138; n++) {
        bool may_fail = n == 43 || n == 84 || n == 125;
        bool must_fail = n == 40 || n == 42 || n == 87 || n == 127 || n == 128 || n == 137;
        const char *path = test_format("%s/case-%03d%s.parquet",
                                       test_shared_path("parquet-testing/shredded_variant"), n,
                                       may_fail ? "-INVALID" : "");
        tarn_batch *batch = NULL;
        tarn_scan *scan;
        tarn_status status;

        if (!test_file_exists(path))
            continue;
        files++;
        status = tarn_scan_file(NULL, path, &options, &scan, &test_error);
        if (status == TARN_OK)
            status = tarn_scan_next(scan, &batch, &test_error);
        if (must_fail || (may_fail && status != TARN_OK)) {
            assert_int_not_equal(status, TARN_OK);
            assert_contains(test_error.message, path);
        } else {
            assert_ok(status);
            assert_non_null(batch);
        }
        for (size_t row = 0; row < tarn_batch_rows(batch); row++)
            check_case_row(n, tarn_batch_column(batch, 1), row, builder);
        tarn_batch_free(batch);
        tarn_scan_free(scan);
    }
    assert_int_equal(files, 137);
    tarn_variant_builder_free(builder);
}
