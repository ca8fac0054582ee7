/* What a load makes of JSON, good and bad. Most cases need no table, and write a bare file. */
#include <inttypes.h>
#include <zlib.h>

#include <tarn/remedy.h>

#include "support/writing.h"

typedef struct outcome {
    tarn_status status;
    const char *rows; /* after success */
} outcome;

static outcome convert_bytes(const char *columns, const void *json, size_t size,
                             tarn_load_options options)
{
    const char *directory = test_directory();
    const char *path = test_format("%s/out.parquet", directory);
    tarn_write_options write = {.struct_size = sizeof write, .threads = 2};
    tarn_type *type = NULL;
    tarn_writer *writer = NULL;
    tarn_scan *scan = NULL;
    tarn_status status;

    options.struct_size = sizeof options;
    assert_ok(tarn_type_parse_columns(columns, &type, &test_error));
    assert_ok(tarn_writer_open_file(NULL, path, type, &write, &writer, &test_error));
    tarn_type_free(type);
    status = tarn_writer_load_text(writer, json, size, &options, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_commit(writer, NULL, &test_error);
    tarn_writer_free(writer);
    assert_int_equal(test_count_files(directory), status == TARN_OK);
    if (status != TARN_OK)
        return (outcome){status, NULL};
    assert_ok(tarn_scan_file(NULL, path, NULL, &scan, &test_error));
    return (outcome){status, scan_text(scan)};
}

static outcome convert(const char *columns, const char *json, tarn_load_options options)
{
    return convert_bytes(columns, json_of(json), strlen(json), options);
}

static void assert_gives(outcome got, const char *rows)
{
    assert_ok(got.status);
    assert_rows(got.rows, rows);
}

static const tarn_load_options by_keys;
static const tarn_load_options into_v = {.into = "v"};

TEST(every_layout_gives_the_same_rows)
{
    static const char *const layouts[] = {
        "{'id':1,'v':{'a':[1]}}\n{'id':2}\n",
        "{'id':1,'v':{'a':[1]}}\r\n\r\n \t\r\n{'id':2}",
        "{'id':1,'v':{'a':[1]}}\r{'id':2}\r\x1A",
        "{'id':1,'v':{'a':[1]}}{'id':2}",
        "\xEF\xBB\xBF{'id':1,'v':{'a':[1]}}\n\xEF\xBB\xBF{'id':2}\n",
        "\x1E{'id':1,'v':{'a':[1]}}\n\x1E{'id':2}\n",
        "[{'id':1,'v':{'a':[1]}},{'id':2}]",
        "\n[\n  {\n    'id' : 1 ,\n    'v' : { 'a' : [ 1 ] }\n  },\n  { 'id': 2 }\n]\n",
        "[{'id':1,'v':{'a':[1]}}]\n[]\n[{'id':2}]\n",
        "{\n'v':\n{\n'a':\n[1]\n},\n'id':1\n}\n{\n'id':2\n}\n",
        "{'ID':'1',' V ':{'a':[1]}}\n{'\\u0069d':2.0}\n",
    };

    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        assert_gives(convert("id BIGINT, v VARIANT", layouts[i], by_keys),
                     "{'id':1,'v':{'a':[1]}}\n{'id':2}");
    assert_gives(convert("id INT", "", by_keys), "");
    assert_gives(convert("id INT", " [ ] ", by_keys), "");
    assert_gives(convert("id INT, v VARIANT", "{'id':null,'v':null}", by_keys), "{'v':null}");
    assert_gives(convert("`Größe` INT, a INT, A INT", "{'GRÖßE':1,'A':2}", by_keys),
                 "{'Größe':1,'A':2}");
}

static void append_gzip(tarn__buf *out, const void *data, size_t size)
{
    z_stream z = {.next_in = (Bytef *)data, .avail_in = (uInt)size};

    assert_int_equal(deflateInit2(&z, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    z.avail_out = (uInt)deflateBound(&z, size);
    assert_true(tarn__buf_reserve(out, z.avail_out));
    z.next_out = out->data + out->size;
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    out->size += z.total_out;
    deflateEnd(&z);
}

TEST(gzip_and_utf16_are_read_and_their_damage_is_reported)
{
    static const char wide[] = "\xFF\xFE\"\0\xE9\0\x3D\xD8\x00\xDE\"\0\r\0\n\0";
    tarn__buf *packed = new_buffer();

    assert_gives(convert_bytes("v VARIANT", wide, sizeof wide - 1, into_v), "{'v':'é😀'}");
    assert_gives(convert_bytes("v VARIANT", "\0[\0\x31\0]", 6, into_v), "{'v':[1]}");
    assert_fails(convert_bytes("v VARIANT", wide, 6, into_v).status, TARN_ERR_INVALID, "cut short");
    assert_fails(convert_bytes("v VARIANT", wide, 8, into_v).status, TARN_ERR_INVALID,
                 "half a char");

    append_gzip(packed, wide, 7);
    append_gzip(packed, wide + 7, sizeof wide - 8);
    assert_gives(convert_bytes("v VARIANT", packed->data, packed->size, into_v), "{'v':'é😀'}");
    assert_fails(convert_bytes("v VARIANT", packed->data, packed->size - 3, into_v).status,
                 TARN_ERR_INVALID, "<text>: the gzip data is cut short");
    tarn__buf_append(packed, "\0\0\0", 3);
    assert_gives(convert_bytes("v VARIANT", packed->data, packed->size, into_v), "{'v':'é😀'}");
    packed->data[packed->size - 9] ^= 1;
    assert_fails(convert_bytes("v VARIANT", packed->data, packed->size, into_v).status,
                 TARN_ERR_INVALID, "damaged");
    assert_fails(convert("v VARIANT", "PAR1....", into_v).status, TARN_ERR_INVALID, "plain file");
}

TEST(whole_values_go_into_one_column)
{
    tarn_load_options options = into_v;

    assert_gives(convert("id INT, v VARIANT", "1\n'a'\nnull\n[2]\n{}\n-3.5", options),
                 "{'v':1}\n{'v':'a'}\n{'v':null}\n{'v':[2]}\n{'v':{}}\n{'v':-3.5}");
    assert_gives(convert("v VARIANT", "[{'a':1},2]", options), "{'v':{'a':1}}\n{'v':2}");
    assert_gives(convert("v VARIANT", "[{'a':1}]\n[2]", options), "{'v':[{'a':1}]}\n{'v':[2]}");
    assert_gives(convert("v VARIANT", "[1,2]", options), "{'v':[1,2]}");
    assert_fails(convert("v VARIANT", "2025-01-01 log line", options).status, TARN_ERR_INVALID,
                 "<text>:1:5: ");
    assert_fails(convert("id INT NOT NULL, v VARIANT", "1", options).status, TARN_ERR_TYPE, "'id'");
    assert_fails(convert("vv VARIANT", "1", options).status, TARN_ERR_INVALID, "no column 'v'");
    options.arrays = TARN_ARRAY_ROWS;
    assert_gives(convert("v VARIANT", "[1,2] [3]", options), "{'v':1}\n{'v':2}\n{'v':3}");
    options.arrays = TARN_ARRAY_VALUE;
    assert_gives(convert("v VARIANT", "[{}]", options), "{'v':[{}]}");
}

TEST(values_are_converted_exactly)
{
    static const char *const cases[][3] = {
        {"BIGINT", "-9223372036854775808", "-9223372036854775808"},
        {"BIGINT", "9223372036854775807", "9223372036854775807"},
        {"INT", "' +042 '", "42"},
        {"INT", "4.2e1", "42"},
        {"INT", "25.000", "25"},
        {"DECIMAL(5, 3)", "'1.500'", "1.500"},
        {"DECIMAL(38, 2)", "123456789012345678901234567890.5", "123456789012345678901234567890.50"},
        {"DOUBLE", "'0.1'", "0.1"},
        {"FLOAT", "'-Infinity'", "'-Infinity'"},
        {"BOOLEAN", "'TRUE'", "true"},
        {"STRING", "1.50", "'1.50'"},
        {"VARCHAR(2)", "'é\\n'", "'é\\n'"},
        {"BYTES", "'AP8='", "'AP8='"},
        {"DATE", "'2025/1/2'", "'2025-01-02'"},
        {"DATE", "'20250102'", "'2025-01-02'"},
        {"DATE", "'31.01.2025'", "'2025-01-31'"},
        {"DATE", "'1/31/2025'", "'2025-01-31'"},
        {"DATE", "'02-JAN-2025'", "'2025-01-02'"},
        {"DATE", "'Thursday, January 2nd, 2025'", "'2025-01-02'"},
        {"DATE", "'2025-01-02T00:00:00.000Z'", "'2025-01-02'"},
        {"TIME(3)", "'12:04 AM'", "'00:04:00'"},
        {"TIMESTAMP", "'2025-01-02 03:04:05+00:00'", "'2025-01-02T03:04:05'"},
        {"TIMESTAMP", "'Jan 2, 2025, 3:04:05.5 pm'", "'2025-01-02T15:04:05.500'"},
        {"TIMESTAMP_LTZ", "'Thu, 02 Jan 2025 03:04:05 +0100'", "'2025-01-02T02:04:05Z'"},
        {"TIMESTAMP_LTZ", "'20250102T030405Z'", "'2025-01-02T03:04:05Z'"},
        {"ARRAY<ROW<a INT, v VARIANT>>", "[{'V':null},null,{'a':'1'}]",
         "[{'v':null},null,{'a':1}]"},
        {"MAP<STRING, DATE>", "[['k', '2025-1-2'], ['n', null]]", "{'k':'2025-01-02','n':null}"},
        {"MAP<INT, INT>", "{'1': 2}", "{'1':2}"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome got = convert(test_format("c %s", cases[i][0]),
                              test_format("{'c': %s}", cases[i][1]), by_keys);

        assert_ok(got.status);
        assert_string_equal(got.rows, json_of(test_format("{'c':%s}\n", cases[i][2])));
    }
    assert_gives(convert("c DATE", "{'c':'01/02/2025'}",
                         (tarn_load_options){.date_order = TARN_DATE_ORDER_DMY}),
                 "{'c':'2025-02-01'}");
    assert_gives(convert("c DATE", "{'c':'01/02/2025'}",
                         (tarn_load_options){.date_order = TARN_DATE_ORDER_MDY}),
                 "{'c':'2025-01-02'}");
    assert_fails(convert("c DATE", "{'c':'1/31/2025'}",
                         (tarn_load_options){.date_order = TARN_DATE_ORDER_DMY})
                     .status,
                 TARN_ERR_TYPE, "month is past 12");
}

TEST(a_map_takes_each_key_once)
{
    static const char *const maps[] = {"{'1':1,'1':2}", "{'1':1,'2':1,'01':2}", "[[1,1],[1,2]]"};

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        assert_fails(convert("c MAP<INT, INT>", test_format("{'c':%s}", maps[i]), by_keys).status,
                     TARN_ERR_INVALID, "repeats");
    assert_gives(convert("c MAP<INT, INT>", "{'c':[[2,1],[1,1]]}{'c':{'1':1,'2':1}}", by_keys),
                 "{'c':{'2':1,'1':1}}\n{'c':{'1':1,'2':1}}");
}

TEST(a_value_that_does_not_fit_is_refused_with_its_place_and_cause)
{
    static const char *const cases[][3] = {
        {"TINYINT", "128", "128 does not fit TINYINT"},
        {"BIGINT", "9223372036854775808", "does not fit BIGINT"},
        {"INT", "1.5", "1.5 does not fit INT"},
        {"INT", "true", "true does not fit INT"},
        {"INT", "''", "write null"},
        {"INT", "'1,234'", "comma"},
        {"INT", "'25.000'", "thousands"},
        {"DECIMAL(9, 2)", "'-1.500'", "thousands"},
        {"INT", "[1]", "an array does not fit INT"},
        {"INT NOT NULL", "null", "null does not fit"},
        {"DECIMAL(5, 2)", "1.234", "does not fit DECIMAL(5, 2)"},
        {"FLOAT", "1e39", "does not fit FLOAT"},
        {"BOOLEAN", "1", "does not fit BOOLEAN"},
        {"VARCHAR(2)", "'abc'", "too long"},
        {"BYTES", "'!'", "base64"},
        {"DATE", "'01/02/2025'", "give a date order"},
        {"DATE", "'31/01/25'", "four digits"},
        {"DATE", "'30 Feb 2025'", "does not fit DATE: write a date that exists"},
        {"TIMESTAMP", "'Fri Jan 31 10:00:00 2025'", "as in 2025-01-31T15:04:05"},
        {"DATE", "'2025-01-02 10:00'", "time of day"},
        {"TIME(0)", "'10:00:00.5'", "fewer digits"},
        {"TIME(3)", "'13:00 PM'", "does not fit TIME"},
        {"TIMESTAMP", "1735689600", "no unit"},
        {"TIMESTAMP", "'2025-01-02T03:04:05+10:00'", "offset from UTC"},
        {"TIMESTAMP(3)", "'2025-01-02T03:04:05.0001'", "fewer digits"},
        {"ROW<a INT>", "'x'", "a string does not fit ROW"},
        {"VECTOR<FLOAT, 2>", "[1]", "an array of 1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome got = convert(test_format("c %s", cases[i][0]),
                              test_format("\r\n{'c': %s}", cases[i][1]), by_keys);

        assert_fails(got.status, TARN_ERR_TYPE, "<text>:2:7: column 'c': ");
        assert_contains(test_error.message, cases[i][2]);
        assert_true(test_error.line == 2 && test_error.column == 7);
    }
}

TEST(an_ambiguous_date_has_a_date_order_for_its_remedy)
{
    assert_fails(convert("c DATE", "{'c':'01/02/2025'}", by_keys).status, TARN_ERR_TYPE, "the day");
    assert_int_equal(tarn_error_remedy(&test_error), TARN_REMEDY_DATE_ORDER);
}

TEST(a_missing_column_is_marked)
{
    assert_fails(convert("id INT", "{'nope':1}", by_keys).status, TARN_ERR_INVALID, "no column");
    assert_object(TARN_OBJECT_COLUMN, "nope");
    assert_fails(convert("id INT", "1", into_v).status, TARN_ERR_INVALID, "no column");
    assert_object(TARN_OBJECT_COLUMN, "v");
}

TEST(bad_records_are_placed)
{
    static const char *const cases[][2] = {
        {"{'id':1}\n{'é':1,'idd':2}", ":2:8: key \"idd\" has no column; did you mean 'id'?"},
        {"{'id':1,'ID':2}", ":1:9: column 'id': a duplicate key"},
        {"{'AB':1}", ":1:2: key \"AB\" could mean several"},
        {"{'id':1}\r{'id':1}\r  {'id':2,\n{'id':3}\n", ":3:3: the record that starts here is cut"},
        {"{'id':1}\n{'v':'abc\n{'id':3}\n", ":2:1: the record that starts here is cut short"},
        {"{'id':1}\n{\n 'v': [1,\n", ":2:1: the record that starts here is cut short"},
        {"{\n  'id': 'x',\n  'v': tru\n}\n", ":3:8: "},
        {"{'id':01}", ":1:"},
        {"{'v':'\xE9'}", ":1:7: "},
        {"{'id':1},\n{'id':2}", ":1:9: records are parted by commas only inside [ ]"},
        {"{'id':1}\n[1]", ":2:1: a record must be an object"},
        {"[{'id':1} {'id':2}]", ":1:11: expected ',' or ']'"},
        {"[{'id':1},]", ":1:11: expected a record after the comma"},
        {"[{'id':1},\n{'id':2}", ":2:9: the input is cut short"},
        {"[{'id':1},\n{'id':", ":2:1: the record that starts here is cut short"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(
            convert("id INT, `é` INT, ab INT, Ab INT, v VARIANT", cases[i][0], by_keys).status,
            TARN_ERR_INVALID, cases[i][1]);
}

static tarn_status note_bad_record(void *user, const tarn_bad_record *record, tarn_error *err)
{
    tarn__buf_printf(user, "%" PRId64 "<%.*s>", record->line, (int)record->text.size,
                     record->text.data);
    return tarn__buf_status(user, err);
}

TEST(bad_records_are_set_aside_whole_and_cost_no_good_one)
{
    static const char *const cases[][2] = {
        {"{'id':1}\r\n{'v':\r\n{'id':'x'}\r\njunk\r\n{'id':3} 7\r\n{\r\n{'id':2}\r\n{'id",
         "2<{'v':>3<{'id':'x'}>4<junk>5<{'id':3} 7>6<{>8<{'id>"},
        {"{\n  'id': 1\n}\n{\n  'v': [\n    {,}\n  ]\n}\n{\n  'id': 2\n}\n",
         "6<{\n  'v': [\n    {,}\n  ]\n}>"},
        {"{'id':1}\n{'v': [\n{'id':x},\n{'id':7}\n]}\n{'id':2}\n",
         "3<{'v': [\n{'id':x},\n{'id':7}\n]}>"},
        {"{'id':1}\n{\n'v': [\n{\n'id':7\n}\n],\n'id': tru\n}\n{'id':2}\n",
         "8<{\n'v': [\n{\n'id':7\n}\n],\n'id': tru\n}>"},
        {"[{'id':1},{'v':[1,,']']},5,{'no':{}},{'id':2}]", "1<{'v':[1,,']']}>1<5>1<{'no':{}}>"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tarn__buf *bad = new_buffer();
        tarn_load_options options = {.on_bad_record = note_bad_record, .user = bad};

        assert_gives(convert("id INT, v VARIANT", cases[i][0], options), "{'id':1}\n{'id':2}");
        assert_string_equal(tarn__buf_text(bad), json_of(cases[i][1]));
    }
}

/* Inputs of several pieces, with one record that is larger than a piece and one that is bad. */
TEST(long_inputs_keep_their_order_and_their_line_numbers)
{
    static const struct {
        const char *open, *before_key, *between, *close;
        int lines; /* for each record */
    } layouts[] = {{"", "", "\r\n", "", 1},
                   {"", "\n ", "\r", "\n", 2},
                   {"[", "", ",\n", "]", 1},
                   {"", "", "", "", 0}};
    const int count = 1500;

    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        tarn__buf *json = new_buffer();
        tarn__buf *wanted = new_buffer();
        tarn__buf *bad = new_buffer();

        tarn__buf_append_text(json, layouts[i].open);
        for (int id = 0; id < count; id++) {
            int width = id == 700 ? 600000 : 700;

            if (id == count - 2) {
                tarn__buf_printf(json, "{%s\"id\":[]}", layouts[i].before_key);
            } else {
                tarn__buf_printf(json, "{%s\"id\":%d,\"s\":\"%*s\"}", layouts[i].before_key, id,
                                 width, "\\\"},[");
                tarn__buf_printf(wanted, "{\"id\":%d,\"s\":\"%*s\"}\n", id, width, "\\\"},[");
            }
            tarn__buf_append_text(json, id + 1 < count ? layouts[i].between : layouts[i].close);
        }
        assert_true(
            strcmp(convert_bytes("id INT, s STRING", json->data, json->size,
                                 (tarn_load_options){.on_bad_record = note_bad_record, .user = bad})
                       .rows,
                   tarn__buf_text(wanted)) == 0);
        assert_int_equal(strtol(tarn__buf_text(bad), NULL, 10),
                         layouts[i].lines ? (count - 1) * layouts[i].lines : 1);
    }
}
