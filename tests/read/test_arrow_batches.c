/* Batches as Arrow: their dictionaries, and the memory that they share with their scan. */
#include <pthread.h>

#include "column/arrow.h"
#include "read/helpers.h"
#include "read/rows.h"
#include "support/faults.h"
#include "types/value.h"

#define ROWS 60000
#define TEXT_SIZE 320
#define MAX_BATCHES 256

/* Few strings, then nulls, few again, and then pages that are too large for the dictionary. */
static size_t string_of(uint64_t id, char text[static TEXT_SIZE])
{
    if (id % 11 == 0 || (id >= 15000 && id < 32000))
        return SIZE_MAX;
    if (id % 13 == 0)
        return 0;
    return (size_t)snprintf(text, TEXT_SIZE, "é %0*d", id < 45000 ? 1 : 300,
                            (int)(id < 45000 ? id % 50 : id));
}

static const char *write_groups(int64_t count, size_t group_rows)
{
    const char *path = test_format("%s/data.parquet", test_directory());
    tarn_column rows;
    tarn_type *type;

    assert_ok(tarn_type_parse("ROW<id BIGINT, s STRING>", &type, &test_error));
    assert_ok(tarn__column_init(&rows, type, &test_error));
    for (int64_t id = 0; id < count; id++) {
        tarn_value number = value_of_integer(id);
        char text[TEXT_SIZE];
        size_t size = string_of((uint64_t)id, text);
        tarn_value string = size == SIZE_MAX ? (tarn_value){0} : value_of_string(text, size);

        assert_ok(tarn__column_append_value(&rows.children[0], &number, &test_error));
        assert_ok(tarn__column_append_value(&rows.children[1], &string, &test_error));
        assert_ok(tarn__column_end_row(&rows, &test_error));
    }
    write_rows(path, &rows, &(parquet_write_options){.page_rows = 5000, .page_bytes = 8 << 20},
               group_rows);
    tarn__column_free(&rows);
    tarn_type_free(type);
    return path;
}

static const char *write_strings(int64_t count)
{
    return write_groups(count, 0);
}

static tarn_scan *start(const char *path, tarn_scan_options options, const char *where)
{
    tarn_filter *filter = NULL;
    tarn_scan *scan;

    if (where)
        assert_ok(tarn_filter_parse(where, &filter, &test_error));
    options.filter = filter;
    assert_ok(tarn_scan_file(NULL, path, &options, &scan, &test_error));
    tarn_filter_free(filter);
    return scan;
}

typedef struct arrow_batch {
    struct ArrowSchema schema;
    struct ArrowArray array;
} arrow_batch;

static void release(arrow_batch *batch)
{
    batch->schema.release(&batch->schema);
    batch->array.release(&batch->array);
}

/* The first column is `id`, and each of the others is `s`. */
static void assert_strings(const arrow_batch *batch)
{
    tarn__arena arena = {0};
    const tarn_type *type;
    tarn_column rows;

    assert_ok(tarn__arrow_import_type(&arena, &batch->schema, &type, &test_error));
    assert_ok(tarn__column_init(&rows, type, &test_error));
    assert_ok(tarn__arrow_import(&rows, &batch->schema, &batch->array, 0,
                                 (size_t)batch->array.length, &test_error));
    for (size_t i = 1; i < rows.child_count; i++) {
        for (size_t row = 0; row < rows.length; row++) {
            char text[TEXT_SIZE] = "";
            size_t size =
                string_of((uint64_t)tarn__column_value(rows.children, row).as.integer, text);
            tarn_bytes got = tarn__column_bytes(&rows.children[i], row);

            assert_int_equal(tarn__column_is_null(&rows.children[i], row) ? SIZE_MAX : got.size,
                             size);
            assert_memory_equal(got.data, text, got.size);
        }
    }
    tarn__column_free(&rows);
    tarn__arena_free(&arena);
}

typedef struct row_counts {
    int64_t all;
    int64_t encoded;
} row_counts;

static row_counts read_strings(tarn_scan *scan)
{
    row_counts counts = {0};

    for (;;) {
        arrow_batch batch;

        assert_ok(tarn_scan_next_arrow(scan, &batch.schema, &batch.array, &test_error));
        if (!batch.array.release) {
            assert_true(batch.schema.release == NULL);
            tarn_scan_free(scan);
            return counts;
        }
        assert_strings(&batch);
        counts.all += batch.array.length;
        counts.encoded += batch.array.children[1]->dictionary ? batch.array.length : 0;
        release(&batch);
    }
}

TEST(strings_keep_their_dictionary_while_their_pages_use_it)
{
    static const struct {
        const char *select;
        const char *where;
        int64_t rows;
        bool has_dictionary;
    } cases[] = {
        {NULL, NULL, ROWS, true},
        {NULL, "id::string NOT LIKE '%7'", ROWS - ROWS / 10, true},
        {NULL, "id::string LIKE '%7'", ROWS / 10, false},
        {NULL, "id >= 7777", ROWS - 7777, true},
        {NULL, "s IS NULL OR s <> 'é 1x'", ROWS, false},
        {"id, s, s AS again", NULL, ROWS, false},
        {"id, s, s::string AS again", NULL, ROWS, false},
    };
    const char *path = write_strings(ROWS);
    tarn_scan_options options = TARN_INIT(tarn_scan_options);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        options.select = cases[i].select;
        options.threads = 1 + i % 2;
        row_counts counts = read_strings(start(path, options, cases[i].where));

        assert_int_equal(counts.all, cases[i].rows);
        assert_int_equal(counts.encoded > 0, cases[i].has_dictionary);
        assert_true(counts.encoded < 45000);
    }
}

/* Each row group meets the same strings in another order, so they have other indices. */
TEST(each_row_group_brings_its_own_dictionary)
{
    const char *path = write_groups(40000, 3001);
    tarn_scan_options options = TARN_INIT(tarn_scan_options);

    for (options.threads = 1; options.threads <= 2; options.threads++) {
        row_counts counts = read_strings(start(path, options, NULL));

        assert_int_equal(counts.all, 40000);
        assert_in_range(counts.encoded, 3 * 3001, 40000);
    }
}

/* Batches of few rows get copies of the decoded columns, and larger ones the columns themselves. */
TEST(columns_that_are_moved_hold_what_copies_do)
{
    static const char *const documents[] = {
        "{\"n\":1,\"s\":\"é\",\"o\":{\"x\":2,\"y\":3},\"a\":[4,null]}",
        "",
        "{\"n\":5,\"s\":6,\"o\":7,\"other\":{\"x\":8}}",
        "{\"s\":null,\"a\":[]}",
        "9",
        "{\"n\":10,\"o\":{},\"other\":\"text\"}",
        "null"};
    static const char *const shreddings[] = {
        NULL, "ROW<n BIGINT, s STRING, o ROW<x BIGINT>, a ARRAY<BIGINT>, other VARIANT>"};
    static const char *const selects[] = {
        "id, v, v AS again", "v, v.o, v.o.x, v.o.y",
        "v.other, v.other.x, v.missing, v.a[0], v.a[1]",
        "v.n::bigint AS typed, v.n, v.s::string AS text, v.a[0]::bigint AS first"};
    static const char *const filters[] = {NULL, "id::string NOT LIKE '%7'",
                                          "v IS NOT NULL AND v.other.x IS NULL"};
    tarn__buf lines = {0};

    for (size_t row = 0; row < 4500; row++)
        tarn__buf_printf(&lines, "%s\n", documents[row % COUNT_OF(documents)]);
    for (size_t i = 0; i < COUNT_OF(shreddings); i++) {
        const char *path = write_documents(tarn__buf_text(&lines), (file_shape){shreddings[i]});

        for (size_t k = 0; k < COUNT_OF(selects) * COUNT_OF(filters); k++) {
            tarn_scan_options options = {.select = selects[k % COUNT_OF(selects)], .threads = 1};
            const char *where = filters[k / COUNT_OF(selects)];

            options.batch_rows = MIN_MOVED_ROWS - 1;
            outcome copied = query_with(path, options, where);

            options.batch_rows = MIN_MOVED_ROWS * 3 / 2;
            outcome moved = query_with(path, options, where);

            assert_ok(copied.status);
            assert_ok(moved.status);
            assert_true(moved.stats.rows_returned > 3000);
            assert_string_equal(moved.text, copied.text);
        }
    }
    tarn__buf_free(&lines);
}

TEST(a_limit_holds_for_batches_with_their_own_schemas)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);

    options.has_limit = true;
    options.limit = 9000;
    assert_int_equal(read_strings(start(write_strings(12000), options, NULL)).all, 9000);
}

TEST(a_scan_that_began_with_own_schemas_is_read_in_no_other_way)
{
    tarn_scan *scan =
        start(write_strings(12000), (tarn_scan_options)TARN_INIT(tarn_scan_options), NULL);
    arrow_batch first;
    tarn_batch *batch;

    assert_fails(tarn_scan_next_arrow(scan, NULL, &first.array, &test_error), TARN_ERR_INVALID,
                 "NULL");
    assert_ok(tarn_scan_next_arrow(scan, &first.schema, &first.array, &test_error));
    assert_fails(tarn_scan_next(scan, &batch, &test_error), TARN_ERR_INVALID, "next_arrow");
    assert_int_equal(first.array.length + read_strings(scan).all, 12000);
    release(&first);
}

static void *release_on_thread(void *batch)
{
    release(batch);
    return NULL;
}

TEST(arrays_that_are_kept_stay_as_they_are_while_others_are_reused)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    arrow_batch batches[MAX_BATCHES];
    pthread_t threads[MAX_BATCHES];
    size_t count = 0;

    options.batch_rows = 2048;
    options.threads = 2;
    tarn_scan *scan = start(write_strings(ROWS), options, NULL);

    for (;; count++) {
        arrow_batch *batch = &batches[count];

        assert_ok(tarn_scan_next_arrow(scan, &batch->schema, &batch->array, &test_error));
        if (!batch->array.release)
            break;
        if (count % 2)
            assert_int_equal(pthread_create(&threads[count], NULL, release_on_thread, batch), 0);
    }
    tarn_scan_free(scan);
    for (size_t i = 0; i < count; i++) {
        if (i % 2) {
            assert_int_equal(pthread_join(threads[i], NULL), 0);
        } else {
            assert_strings(&batches[i]);
            release(&batches[i]);
        }
    }
}

TEST(a_child_that_is_moved_out_outlives_its_batch)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    arrow_batch batch;

    options.threads = 1;
    tarn_scan *scan = start(write_strings(12000), options, NULL);

    assert_ok(tarn_scan_next_arrow(scan, &batch.schema, &batch.array, &test_error));
    struct ArrowArray ids = *batch.array.children[0];

    batch.array.children[0]->release = NULL;
    release(&batch);
    read_strings(scan);
    for (int64_t row = 0; row < ids.length; row++)
        assert_int_equal(((const int64_t *)ids.buffers[1])[row], row);
    ids.release(&ids);
}

TEST(a_freed_batch_gives_its_memory_to_the_next)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    size_t before = 0;
    tarn_batch *batch;

    options.select = "id";
    options.batch_rows = 1024;
    options.threads = 1;
    tarn_scan *scan = start(write_strings(ROWS), options, NULL);

    for (size_t i = 0; i < 40; i++) {
        before = i == 10 ? count_allocations() : before;
        assert_ok(tarn_scan_next(scan, &batch, &test_error));
        tarn_batch_free(batch);
    }
    assert_in_range(count_allocations() - before, 0, 5);
    tarn_scan_free(scan);
}

TEST(faults_in_batches_with_dictionaries)
{
    const char *path = write_strings(3000);
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    bool was_hit = true;

    options.threads = 1;
    for (size_t n = 0; was_hit; n++) {
        tarn_scan *scan = start(path, options, NULL);
        int64_t rows = 0;
        arrow_batch batch;
        tarn_status status;

        fail_allocation(n);
        while ((status = tarn_scan_next_arrow(scan, &batch.schema, &batch.array, &test_error)) ==
                   TARN_OK &&
               batch.array.release) {
            rows += batch.array.length;
            release(&batch);
        }
        was_hit = stop_failing_allocations();
        assert_true(!batch.schema.release && !batch.array.release);
        assert_true(status == TARN_OK ? rows == 3000 : was_hit && status == TARN_ERR_NOMEM);
        tarn_scan_free(scan);
    }
}
