/* Arrow batches, finished files, and bare files. */
#include <stdio.h>

#include "support/warehouse.h"
#include "support/writing.h"

/* A Parquet file of its own. */
static const char *make_file(const char *path, const char *columns, const char *json)
{
    tarn_type *type = NULL;
    tarn_writer *writer = NULL;

    path = path ? path : test_format("%s/engine.parquet", test_directory());
    assert_ok(tarn_type_parse_columns(columns, &type, &test_error));
    assert_ok(tarn_writer_open_file(NULL, path, type, NULL, &writer, &test_error));
    assert_ok(tarn_writer_load_text(writer, json_of(json), strlen(json), NULL, &test_error));
    assert_false(test_file_exists(path));
    assert_ok(tarn_writer_commit(writer, NULL, &test_error));
    tarn_writer_free(writer);
    assert_fails(tarn_writer_open_file(NULL, path, type, NULL, &writer, &test_error),
                 TARN_ERR_EXISTS, path);
    tarn_type_free(type);
    return path;
}

static tarn_status add(writing *l, const char *path, bool in_place, const char *partition)
{
    tarn_add_options options = {sizeof options, in_place, options_of(partition)};
    tarn_writer *writer = NULL;
    tarn_status status = tarn_writer_open(l->table, NULL, &writer, &test_error);

    if (status == TARN_OK)
        status = tarn_writer_add_file(writer, path, &options, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_commit(writer, &l->result, &test_error);
    tarn_writer_free(writer);
    return status;
}

TEST(a_file_may_be_narrower_than_its_table)
{
    writing *l =
        writing_new("a BIGINT NOT NULL, b DOUBLE, c STRING, d DECIMAL(20, 1), e TIMESTAMP, "
                    "r ROW<x INT, y ARRAY<BIGINT>>, m MAP<STRING, VARIANT>",
                    NULL);
    const char *row =
        "{'a':1,'b':0.5,'d':2.5,'e':'2025-01-02T03:04:05','r':{'y':[3]},'m':{'k':[]}}";

    assert_ok(add(l,
                  make_file(NULL,
                            "r ROW<y ARRAY<INT>>, b FLOAT, a INT, d DECIMAL(5, 1), e TIMESTAMP(3), "
                            "m MAP<STRING, VARIANT>",
                            row),
                  false, NULL));
    assert_rows(scan_table(l->table), row);
    assert_int_equal(tarn_files_get(list_files(l), 0)->indexed, TARN_INDEX_FOOTER);
    assert_contains(l->warning, "Java Paimon");
    assert_ok(add(l, make_file(NULL, "a INT NOT NULL", ""), false, NULL));
    assert_contains(l->warning, "no rows");
    assert_int_equal(l->result.snapshot_id, 0);
}

TEST(a_file_that_java_would_not_read_rightly_is_added_with_a_warning)
{
    static const char *const cases[][2] = {
        {"i TINYINT, d DECIMAL(5, 1), t TIMESTAMP(5), s MAP<STRING, INT>", NULL},
        {"n INT", "'n': Java Paimon 2.0 cannot read the file's INT as the table's BIGINT"},
        {"a ARRAY<FLOAT>", "the file's FLOAT as the table's DOUBLE"},
        {"t TIMESTAMP(3)", "misreads the file's milliseconds"},
        {"r ROW<x INT>", "column 'r': column 'y': Java Paimon cannot read a file that lacks"},
    };
    writing *l = writing_new("i INT, d DECIMAL(20, 1), n BIGINT, a ARRAY<DOUBLE>, t TIMESTAMP, "
                             "r ROW<x INT, y INT>, s MULTISET<STRING>",
                             NULL);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(add(l, make_file(NULL, cases[i][0], "{}"), false, NULL));
        if (cases[i][1])
            assert_contains(l->warning, cases[i][1]);
        else
            assert_string_equal(l->warning, "");
    }
    writing_create_table(l, "u", "i INT, v VARIANT", NULL);
    assert_ok(add(l, make_file(NULL, "i INT", "{}"), false, NULL));
    assert_contains(l->warning, "column 'v': Java Paimon 2.0 cannot read a file that lacks");
}

TEST(a_file_that_does_not_fit_is_refused)
{
    static const char *const cases[][3] = {
        {"id BIGINT", "{'id':1}", "column 'id': the file has BIGINT, and the table INT"},
        {"id INT", "{}", "column 'id': it is NOT NULL"},
        {"ID INT", "{}", "no column 'ID'; it has 'id'"},
        {"v VARIANT", "{}", "lacks the NOT NULL column 'id'"},
        {"id INT, v STRING", "{'id':1}", "the file has STRING, and the table VARIANT"},
        {"id INT, r ROW<d DECIMAL(5, 1)>", "{'id':1}", "column 'r': column 'd'"},
    };
    writing *l = writing_new("id INT NOT NULL, v VARIANT, r ROW<d DECIMAL(5, 2)>", NULL);
    const char *text = test_format("%s/rows.jsonl", test_directory());

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(add(l, make_file(NULL, cases[i][0], cases[i][1]), false, NULL), TARN_ERR_TYPE,
                     cases[i][2]);
    assert_fails(add(l, text, false, NULL), TARN_ERR_NOT_FOUND, text);
    test_write_file(text, "{\"id\": 1234567890}\n", 19);
    assert_fails(add(l, text, false, NULL), TARN_ERR_CORRUPT, text);
    assert_int_equal(test_count_files(tarn_table_path(l->table)), 1);
}

TEST(a_files_partition_comes_from_its_statistics_or_is_given)
{
    const char *columns = "k STRING, day DATE, n INT";
    writing *l = writing_new(columns, "partition=k,day");
    const char *bare = make_file(NULL, "n INT", "{'n':2}");
    const char *mixed = make_file(NULL, columns, "{'k':'a'}{'k':'b'}");

    assert_ok(add(l, make_file(NULL, columns, "{'k':'a/b','n':1}"), false, NULL));
    assert_contains(tarn_files_get(list_files(l), 0)->path, "/k=a%2Fb/day=__DEFAULT_PARTITION__/");
    assert_ok(add(l, bare, false, "k=__DEFAULT_PARTITION__;day=2025-01-02"));
    assert_rows_in_any_order(scan_table(l->table), "{'k':'a/b','n':1}\n{'day':'2025-01-02','n':2}");

    assert_remedy(add(l, bare, false, "k=a"), TARN_ERR_INVALID, TARN_REMEDY_PARTITION);
    assert_object(TARN_OBJECT_COLUMN, "day");
    assert_fails(add(l, bare, false, "n=1"), TARN_ERR_INVALID, "not partitioned by 'n'");
    assert_fails(add(l, bare, false, "k=a;day=soon"), TARN_ERR_TYPE, "does not fit DATE");
    assert_fails(add(l, mixed, false, NULL), TARN_ERR_TYPE, "more than one partition");
    assert_fails(add(l, mixed, false, "k=a"), TARN_ERR_TYPE, "values other than 'a'");
    assert_fails(add(l, make_file(NULL, columns, "{'k':'a'}{}"), false, NULL), TARN_ERR_TYPE,
                 "more than one partition");
}

TEST(an_engines_own_files_are_committed_where_they_lie)
{
    writing *l = writing_new("p INT, n INT", "partition=p");
    const char *outside = make_file(NULL, "p INT, n INT", "{'p':1,'n':1}");
    const char *astray = test_format("%s/astray.parquet", tarn_table_path(l->table));
    tarn_writer *writer = NULL;
    tarn_table *moved = NULL;
    char *inside = NULL;

    assert_ok(tarn_writer_open(l->table, NULL, &writer, &test_error));
    assert_ok(tarn_writer_new_path(writer, options_of("p=2"), &inside, &test_error));
    test_defer(tarn_free, inside);
    make_file(inside, "p INT, n INT", "{'p':2,'n':2}");
    tarn_writer_free(writer);

    assert_ok(add(l, outside, true, NULL));
    assert_ok(add(l, inside, true, NULL));
    assert_string_equal(tarn_files_get(list_files(l), 0)->path, outside);
    assert_string_equal(tarn_files_get(list_files(l), 1)->path, inside);
    assert_fails(add(l, test_format("file:%s", outside), true, NULL), TARN_ERR_EXISTS,
                 "already in");
    assert_fails(add(l, inside, true, NULL), TARN_ERR_EXISTS, "already in the table");
    assert_fails(add(l, make_file(astray, "p INT", "{'p':1}"), true, NULL), TARN_ERR_INVALID,
                 "p=1/bucket-0");

    assert_ok(tarn_table_rename(l->catalog, "db", "t", "db", "u", RENAME_FLAGS, NULL, &test_error));
    assert_ok(tarn_table_open(l->catalog, "db", "u", &moved, &test_error));
    assert_rows_in_any_order(scan_table(moved), "{'p':1,'n':1}\n{'p':2,'n':2}");
    tarn_table_free(moved);
}

#define ARROW_COLUMNS "id INT NOT NULL, v VARIANT, a ARRAY<STRING>"
#define ARROW_ROWS "{'id':1,'v':{'k':[1,'x']},'a':['p',null]}\n{'id':2}\n{'id':1,'v':null}\n"

static void open_stream(struct ArrowArrayStream *stream)
{
    tarn_scan *scan = NULL;

    assert_ok(
        tarn_scan_file(NULL, make_file(NULL, ARROW_COLUMNS, ARROW_ROWS), NULL, &scan, &test_error));
    assert_ok(tarn_scan_to_arrow(scan, stream, &test_error));
}

static int fail_to_read(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    (void)stream;
    (void)out;
    return 5;
}

TEST(an_arrow_stream_is_appended_whole_or_not_at_all)
{
    writing *l = writing_new("a ARRAY<STRING>, id BIGINT, v VARIANT, more INT",
                             "partition=id;variant.inferShreddingSchema=true");
    struct ArrowArrayStream stream;
    tarn_writer *writer = NULL;

    open_stream(&stream);
    assert_ok(tarn_writer_open(l->table, NULL, &writer, &test_error));
    assert_ok(tarn_writer_append_stream(writer, &stream, &test_error));
    assert_ok(tarn_writer_commit(writer, NULL, &test_error));
    tarn_writer_free(writer);
    assert_rows_in_any_order(scan_table(l->table), ARROW_ROWS);

    stream.get_next = fail_to_read;
    assert_ok(tarn_writer_open(l->table, NULL, &writer, &test_error));
    assert_fails(tarn_writer_append_stream(writer, &stream, &test_error), TARN_ERR_IO, "stream");
    assert_fails(tarn_writer_commit(writer, NULL, &test_error), TARN_ERR_INVALID, "failed");
    tarn_writer_free(writer);
    stream.release(&stream);
}

TEST(an_arrow_batch_with_bad_variant_bytes_is_refused)
{
    writing *l = writing_new(ARROW_COLUMNS, NULL);
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    tarn_writer *writer = NULL;

    open_stream(&stream);
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_ok(tarn_writer_open(l->table, NULL, &writer, &test_error));
    assert_ok(tarn_writer_append_arrow(writer, &schema, &batch, &test_error));
    ((uint8_t *)batch.children[1]->children[1]->buffers[2])[1] = 200; /* the object's count */
    assert_fails(tarn_writer_append_arrow(writer, &schema, &batch, &test_error), TARN_ERR_TYPE,
                 "field 'v' holds bytes that are no Variant");
    tarn_writer_free(writer);
    batch.release(&batch);
    schema.release(&schema);
    stream.release(&stream);
    assert_int_equal(test_count_files(tarn_table_path(l->table)), 1);
}

TEST(null_arguments_are_refused)
{
    tarn_writer *writer = NULL;

    assert_fails(tarn_writer_open(NULL, NULL, &writer, &test_error), TARN_ERR_INVALID, "NULL");
    assert_fails(tarn_writer_open_file(NULL, "x", NULL, NULL, &writer, &test_error),
                 TARN_ERR_INVALID, "ROW");
    assert_fails(tarn_writer_load_file(NULL, "x", NULL, &test_error), TARN_ERR_INVALID, "NULL");
    assert_ok(tarn_writer_open(writing_new("a INT", NULL)->table, NULL, &writer, &test_error));
    assert_fails(tarn_writer_add_file(writer, NULL, NULL, &test_error), TARN_ERR_INVALID, "NULL");
    tarn_writer_free(writer);
    tarn_writer_free(NULL);
}
