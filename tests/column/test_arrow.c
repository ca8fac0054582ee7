/* Arrow layouts that tarn never exports, made by hand. tests/read has the round trips. */
#include "column/arrow.h"
#include "read/text.h"
#include "support/faults.h"
#include "support/test.h"

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

#define ITEMS(type, ...) ((const type[]){__VA_ARGS__})
#define SCHEMA(text, ...)                                                                          \
    (&(struct ArrowSchema){.release = release_schema, .flags = 2, .format = text, __VA_ARGS__})
#define ARRAY(rows, ...)                                                                           \
    (&(struct ArrowArray){.release = release_array, .null_count = -1, .length = rows, __VA_ARGS__})
#define BUFFERS(...)                                                                               \
    .buffers = (const void *[]){__VA_ARGS__}, .n_buffers = COUNT_OF(((const void *[]){__VA_ARGS__}))
#define CHILDREN(type, ...)                                                                        \
    .children = (struct type *[]){__VA_ARGS__},                                                    \
    .n_children = COUNT_OF(((struct type *[]){__VA_ARGS__}))
#define FLAT(text) SCHEMA(text, .name = "x")
#define SLOTS(type, ...)                                                                           \
    ARRAY(COUNT_OF(ITEMS(type, __VA_ARGS__)), BUFFERS(NULL, ITEMS(type, __VA_ARGS__)))

/* The rows as text parted by blanks, or the error's message. */
static const char *import(const char *sql, const struct ArrowSchema *schema,
                          const struct ArrowArray *array)
{
    tarn__buf text = {0};
    const char *result;
    tarn_column column;
    tarn_status status;
    tarn_type *type;

    assert_ok(tarn_type_parse(sql, &type, &test_error));
    assert_ok(tarn__column_init(&column, type, &test_error));
    status = tarn__arrow_import(&column, schema, array, 0, (size_t)array->length, &test_error);
    for (size_t row = 0; status == TARN_OK && row < column.length; row++) {
        tarn__buf_append_text(&text, row ? " " : "");
        assert_ok(tarn__write_cell(&column, row, &text, &test_error));
    }
    result = test_format("%s", status == TARN_OK ? tarn__buf_text(&text) : test_error.message);
    tarn__buf_free(&text);
    tarn__column_free(&column);
    tarn_type_free(type);
    return result;
}

TEST(numbers_are_converted_where_they_fit_exactly)
{
    assert_string_equal(import("INT", FLAT("c"), SLOTS(int8_t, -1, 2)), "-1 2");
    assert_string_equal(import("INT", FLAT("S"), SLOTS(uint16_t, 65535)), "65535");
    assert_string_equal(import("DECIMAL(21, 1)", FLAT("L"), SLOTS(uint64_t, UINT64_MAX)),
                        "18446744073709551615.0");
    assert_string_equal(import("BIGINT", FLAT("g"), SLOTS(double, 3.0)), "3");
    assert_string_equal(import("DOUBLE", FLAT("e"), SLOTS(uint16_t, 0xC100, 1, 0x7C00)),
                        "-2.5 5.960464477539063E-8 Infinity");
    assert_string_equal(import("INT", FLAT("d:5,-2,32"), SLOTS(int32_t, 7)), "700");
    assert_string_equal(import("DECIMAL(5, 2)", FLAT("d:40,1,256"),
                               ARRAY(1, BUFFERS(NULL, ITEMS(int64_t, -15, -1, -1, -1)))),
                        "-1.50");
    assert_contains(import("TINYINT", FLAT("i"), SLOTS(int32_t, 300)), "300 does not fit");
    assert_contains(import("BIGINT", FLAT("L"), SLOTS(uint64_t, UINT64_MAX)), "does not fit");
    assert_contains(import("BIGINT", FLAT("g"), SLOTS(double, 0.5)), "does not fit");
    assert_contains(import("FLOAT", FLAT("g"), SLOTS(double, 0.1)), "does not fit");
    assert_contains(import("DOUBLE", FLAT("l"), SLOTS(int64_t, INT64_MAX)), "does not fit");
    assert_contains(import("STRING", FLAT("i"), SLOTS(int32_t, 1)), "Arrow has INT where STRING");
}

TEST(every_time_unit_is_read)
{
    assert_string_equal(import("DATE", FLAT("tdm"), SLOTS(int64_t, -86400000)), "1969-12-31");
    assert_string_equal(import("TIME(3)", FLAT("tts"), SLOTS(int32_t, 61)), "00:01:01");
    assert_string_equal(import("TIMESTAMP_LTZ", FLAT("tss:Europe/Oslo"), SLOTS(int64_t, -1)),
                        "1969-12-31T23:59:59Z");
    assert_contains(import("TIMESTAMP", FLAT("tsn:"), SLOTS(int64_t, 1)), "does not fit");
    assert_contains(import("TIMESTAMP", FLAT("tsu:UTC"), SLOTS(int64_t, 1)), "Arrow has");
    assert_contains(import("TIME", FLAT("tts"), SLOTS(int32_t, 86400)), "out of range");
    assert_contains(import("INT", FLAT("tDs"), SLOTS(int64_t, 1)), "no type for the Arrow format");
}

TEST(strings_come_in_every_layout)
{
    struct ArrowArray *words = ARRAY(3, BUFFERS(NULL, ITEMS(int32_t, 0, 1, 3, 3), "abc"));
    struct ArrowSchema *coded = SCHEMA("c", .dictionary = FLAT("u"));
    const int32_t views[] = {2, 'h' | 'i' << 8, 0, 0, 13, 0, 0, 1};

    assert_string_equal(
        import("STRING", FLAT("U"),
               ARRAY(2, .offset = 1, BUFFERS("\x05", ITEMS(int64_t, 0, 1, 1, 3), "abc"))),
        "null bc");
    assert_string_equal(
        import("STRING", FLAT("vu"),
               ARRAY(2, BUFFERS(NULL, views, "-thirteen long", ITEMS(int64_t, 14)))),
        "hi thirteen long");
    assert_contains(import("STRING", FLAT("vu"),
                           ARRAY(2, BUFFERS(NULL, views, "-thirteen", ITEMS(int64_t, 9)))),
                    "out of range");
    assert_string_equal(
        import("STRING", coded, ARRAY(2, .dictionary = words, BUFFERS(NULL, ITEMS(int8_t, 1, 0)))),
        "bc a");
    assert_contains(
        import("STRING", coded, ARRAY(1, .dictionary = words, BUFFERS(NULL, ITEMS(int8_t, 3)))),
        "out of range");
    assert_string_equal(import("UUID", FLAT("w:16"), ARRAY(1, BUFFERS(NULL, "0123456789abcdef"))),
                        "30313233-3435-3637-3839-616263646566");
    assert_contains(import("STRING", FLAT("w:1"), ARRAY(1, BUFFERS(NULL, "\xFF"))), "not UTF-8");
    assert_contains(import("STRING", FLAT("u"), SLOTS(int32_t, 1)), "does not match its schema");
}

TEST(lists_come_in_every_layout)
{
    struct ArrowArray *elements = SLOTS(int32_t, 1, 2, 3, 4);

#define LIST_OF_INTS(text) SCHEMA(text, CHILDREN(ArrowSchema, FLAT("i")))
    assert_string_equal(
        import("ARRAY<BIGINT>", LIST_OF_INTS("+L"),
               ARRAY(2, BUFFERS(NULL, ITEMS(int64_t, 1, 1, 3)), CHILDREN(ArrowArray, elements))),
        "[] [2,3]");
    assert_string_equal(import("ARRAY<INT>", LIST_OF_INTS("+vl"),
                               ARRAY(2, BUFFERS(NULL, ITEMS(int32_t, 2, 0), ITEMS(int32_t, 2, 1)),
                                     CHILDREN(ArrowArray, elements))),
                        "[3,4] [1]");
    assert_string_equal(
        import("VECTOR<INT, 2>", LIST_OF_INTS("+w:2"),
               ARRAY(1, .offset = 1, BUFFERS(NULL), CHILDREN(ArrowArray, elements))),
        "[3,4]");
    assert_contains(import("VECTOR<INT, 3>", LIST_OF_INTS("+w:2"),
                           ARRAY(1, BUFFERS(NULL), CHILDREN(ArrowArray, elements))),
                    "a list of 2 does not fit");
    assert_contains(
        import("ARRAY<INT>", LIST_OF_INTS("+l"),
               ARRAY(1, BUFFERS(NULL, ITEMS(int32_t, 0, 5)), CHILDREN(ArrowArray, elements))),
        "out of range");
#undef LIST_OF_INTS
}

TEST(fields_are_matched_by_name)
{
    struct ArrowSchema *schema =
        SCHEMA("+s", CHILDREN(ArrowSchema, SCHEMA("i", .name = "b"), SCHEMA("n", .name = "a")));
    struct ArrowArray *array =
        ARRAY(2, .offset = 1, BUFFERS("\x03"),
              CHILDREN(ArrowArray, SLOTS(int32_t, 1, 2, 3), ARRAY(3, .n_buffers = 0)));

    assert_string_equal(import("ROW<a DATE, b INT NOT NULL, c INT>", schema, array),
                        "{\"b\":2} null");
    assert_contains(import("ROW<b INT>", schema, array), "'a' matches no column");
    assert_contains(import("ROW<a INT NOT NULL, b INT>", schema, array), "'a': it is NOT NULL");
    assert_contains(import("VARIANT", schema, array), "matches no column");
}

TEST(types_go_to_arrow_and_back)
{
    const char *sql = "ROW<a BIGINT NOT NULL, b DECIMAL(20, 2), c ARRAY<STRING>, d UUID, "
                      "e MAP<STRING NOT NULL, ROW<v VARIANT>>, f TIMESTAMP_LTZ(9), g TIME(6)>";
    tarn_type *type;

    assert_ok(tarn_type_parse(sql, &type, &test_error));
    for (size_t n = 0;; n++) {
        struct ArrowSchema schema;
        tarn_type *again = NULL;
        tarn_status status;

        fail_allocation(n);
        status = tarn_type_to_arrow(type, &schema, &test_error);
        if (status == TARN_OK) {
            status = tarn_type_from_arrow(&schema, &again, &test_error);
            schema.release(&schema);
        }
        if (!stop_failing_allocations()) {
            assert_true(tarn_type_equal(type, again));
            tarn_type_free(again);
            break;
        }
        assert_int_equal(status, TARN_ERR_NOMEM);
    }
    tarn_type_free(type);
}
