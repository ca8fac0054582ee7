#include <jansson.h>

#include "support/faults.h"
#include "variant/helpers.h"
#include "variant/json.h"

static tarn_status try_parse(tarn_variant_builder *builder, const char *json, tarn_variant *out)
{
    return tarn_variant_parse_json(builder, exact_copy(json, strlen(json)), strlen(json), out,
                                   &test_error);
}

TEST(json_numbers_take_the_narrowest_exact_type)
{
    static const struct {
        const char *json;
        tarn_variant_tag tag;
        const char *printed; /* or NULL for the same */
    } cases[] = {
        {"0", TARN_VARIANT_INT8},
        {"-0", TARN_VARIANT_INT8, "0"},
        {"-128", TARN_VARIANT_INT8},
        {"128", TARN_VARIANT_INT16},
        {"-32769", TARN_VARIANT_INT32},
        {"2147483648", TARN_VARIANT_INT64},
        {"9223372036854775807", TARN_VARIANT_INT64},
        {"-9223372036854775808", TARN_VARIANT_INT64},
        {"9223372036854775808", TARN_VARIANT_DECIMAL16},
        {"18446744073709551617", TARN_VARIANT_DECIMAL16},
        {"99999999999999999999999999999999999999", TARN_VARIANT_DECIMAL16},
        {"100000000000000000000000000000000000000", TARN_VARIANT_DOUBLE, "1.0E38"},
        {"0.10", TARN_VARIANT_DECIMAL4},
        {"-0.0", TARN_VARIANT_DECIMAL4, "0.0"},
        {"99999999.9", TARN_VARIANT_DECIMAL4},
        {"100000000.0", TARN_VARIANT_DECIMAL8},
        {"0.000000001", TARN_VARIANT_DECIMAL4},
        {"0.0000000001", TARN_VARIANT_DECIMAL8},
        {"0.999999999999999999", TARN_VARIANT_DECIMAL8},
        {"1.000000000000000000", TARN_VARIANT_DECIMAL16},
        {"0.00000000000000000000000000000000000001", TARN_VARIANT_DECIMAL16},
        {"0.000000000000000000000000000000000000001", TARN_VARIANT_DOUBLE, "1.0E-39"},
        {"1e2", TARN_VARIANT_DOUBLE, "100.0"},
        {"-1.5E+3", TARN_VARIANT_DOUBLE, "-1500.0"},
        {"1e-999", TARN_VARIANT_DOUBLE, "0.0"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tarn_variant alone = parse(cases[i].json);
        tarn_variant inside = parse(test_format("[%s,0]", cases[i].json));

        assert_int_equal(tarn_variant_get_tag(&alone), cases[i].tag);
        assert_string_equal(json_of(&alone), cases[i].printed ? cases[i].printed : cases[i].json);
        assert_true(tarn_variant_element(&inside, 0, &inside));
        assert_string_equal(hex_of(inside.value, inside.value_size),
                            hex_of(alone.value, alone.value_size));
    }
}

TEST(json_gives_the_bytes_that_the_specification_describes)
{
    tarn_variant v = parse("{\"b\":[1,\"xy\"],\"a\":null}");

    assert_string_equal(hex_of(v.metadata, v.metadata_size), "01020001026261");
    assert_string_equal(hex_of(v.value, v.value_size), "020201000a000b03020002050c0109787900");
}

TEST(json_faults_say_what_and_where)
{
    static const struct {
        const char *json;
        const char *message;
    } cases[] = {
        {"", "no JSON value"},
        {" \n", "no JSON value"},
        {"{\"a\":1,}", "column 8: expected a key in double quotes, but found '}'"},
        {"[1,]", "column 4: expected a value, but found ']'"},
        {"{\n  \"é\": tru\n}", "line 2, column 8: expected a value, but found 'tru'"},
        {"{'a':1}", "found a single quote"},
        {"{\"a\" 1}", "expected ':' after a key"},
        {"[1 2]", "expected ',' or ']', but found '2'"},
        {"[1}", "expected ',' or ']'"},
        {"{\"a\":1]", "expected ',' or '}'"},
        {"[NaN]", "found 'NaN'"},
        {"[True]", "found 'True'"},
        {"truefalse", "found 'truefalse'"},
        {"[01]", "may not start with a zero"},
        {"[-]", "expected a digit"},
        {"[1.]", "expected a digit"},
        {"[.5]", "expected a value"},
        {"[+1]", "expected a value"},
        {"[1e+]", "expected a digit"},
        {"[1.2.3]", "expected the end of a number"},
        {"[0x10]", "expected the end of a number"},
        {"1e999", "too large for a double"},
        {"\"a\tb\"", "U+0009 must be escaped"},
        {"\"a\nb\"", "the line ends inside a string"},
        {"\"\\x\"", "after a backslash"},
        {"\"\\u12g4\"", "four hexadecimal digits"},
        {"\"\\ud800 \"", "surrogate"},
        {"\"\\ud800\\u0041\"", "surrogate"},
        {"\"\\udc00\"", "surrogate"},
        {"\"caf\xe9\"", "column 5: the byte 0xE9 is not UTF-8"},
        {"{\"\xed\xa0\x80\":1}", "is not UTF-8"},
        {"\xe2\x80\x9c", "the character U+201C"},
        {"[\xff]", "the byte 0xFF"},
        {"{} x", "column 4: expected nothing after the value"},
        {"{\"a\":1,\"b\":{\"a\":2},\"\\u0061\":3}", "column 20: an object repeats the key 'a'"},
        {"\xff\xfe[", "UTF-16"},
    };
    tarn_variant_builder *builder = new_builder(0);
    tarn_variant v;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(try_parse(builder, cases[i].json, &v), TARN_ERR_INVALID, cases[i].message);
        assert_ok(try_parse(builder, "{\"a\":[1]}", &v));
        assert_string_equal(json_of(&v), "{\"a\":[1]}");
    }
    assert_fails(try_parse(builder, "[\r\n1,\r\n?]", &v), TARN_ERR_INVALID, "line 3, column 1");
    assert_int_equal(test_error.offset, 7);
}

TEST(json_every_prefix_is_cut_short)
{
    const char *json =
        test_format(" {\"k\\u00e9y\":[true,false,null,-12.5e+3,\"é\\ud83d\\ude00\\n\","
                    "1%se-400],\"next\" : { } }",
                    repeat("0", 400));
    tarn_variant_builder *builder = new_builder(0);
    tarn_variant v;
    json_stop stop;

    for (size_t size = 0; size < strlen(json); size++) {
        assert_int_equal(
            tarn__variant_parse_json(builder, exact_copy(json, size), size, true, &v, &stop, NULL),
            TARN_ERR_INVALID);
        assert_true(stop.cut_short);
    }
    assert_ok(tarn__variant_parse_json(builder, json, strlen(json), true, &v, &stop, &test_error));
    assert_int_equal(stop.offset, strlen(json));
    assert_int_not_equal(tarn__variant_parse_json(builder, "12", 2, true, &v, &stop, NULL),
                         TARN_OK);
    assert_true(stop.cut_short);
    assert_ok(tarn__variant_parse_json(builder, "12", 2, false, &v, &stop, &test_error));
    assert_int_not_equal(tarn__variant_parse_json(builder, "[1,x", 4, true, &v, &stop, NULL),
                         TARN_OK);
    assert_false(stop.cut_short);
}

TEST(json_can_keep_the_last_of_repeated_keys)
{
    tarn_variant_builder *builder = new_builder(TARN_VARIANT_KEEP_LAST_KEY);
    tarn_variant v;

    /* Often enough for the keys to have been ranked. */
    for (int i = 0; i < 20; i++) {
        assert_ok(try_parse(builder, "{\"a\":{\"gone\":\"secret\"},\"b\":1,\"a\":2,\"a\":3}", &v));
        v = keep(&v);
        assert_string_equal(json_of(&v), "{\"a\":3,\"b\":1}");
        assert_null(memmem(v.value, v.value_size, "secret", 6));
        assert_null(memmem(v.metadata, v.metadata_size, "gone", 4));
    }
}

TEST(json_documents_follow_one_another)
{
    static const char text[] = "\xef\xbb\xbf{\"a\":1}\r\n\r\n[2] 3\"x\"\n";
    static const char *const expected[] = {"{\"a\":1}", "[2]", "3", "\"x\""};
    tarn_variant_builder *builder = new_builder(0);
    size_t offset = 0;
    tarn_variant v;

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(
            tarn_variant_parse_json_next(builder, text, sizeof text - 1, &offset, &v, &test_error));
        assert_string_equal(json_of(&v), expected[i]);
    }
    assert_int_equal(
        tarn_variant_parse_json_next(builder, text, sizeof text - 1, &offset, &v, NULL),
        TARN_ERR_NOT_FOUND);
}

TEST(json_a_guessed_key_is_never_taken_for_another)
{
    static const char *const keys[] = {"ab",    "abc",      "a",       "",          "a\\\"",
                                       "a\\\\", "abcdefgh", "abcdefg", "abcdefghi", "a\\n"};
    tarn_variant_builder *builder = new_builder(0);
    tarn_variant v;

    for (size_t i = 0; i < COUNT_OF(keys) * COUNT_OF(keys) * 2; i++) {
        size_t which = i % 2 ? i / 2 % COUNT_OF(keys) : i / 2 / COUNT_OF(keys);
        const char *json = test_format("{\"%s\":\"some padding after the key\"}", keys[which]);

        assert_ok(try_parse(builder, json, &v));
        assert_string_equal(json_of(&v), json);
    }
    assert_fails(try_parse(builder, "{\"a\n\":\"some padding after the key\"}", &v),
                 TARN_ERR_INVALID, "inside a string");
}

TEST(json_a_remembered_order_is_never_trusted)
{
    tarn_variant_builder *builder = new_builder(0);
    test_random random = {7};

    for (int i = 0; i < 2000; i++) {
        int keys[] = {'a' + (int)test_below(&random, 4), 'a' + (int)test_below(&random, 6)};
        const char *json = test_format("{\"c\":1,\"%c\":2,\"%c\":\"%s\"}", keys[0], keys[1],
                                       repeat("x", i % 100 ? 1 : 300));
        bool repeats = keys[0] == 'c' || keys[1] == 'c' || keys[0] == keys[1];
        tarn_variant fresh;
        tarn_variant v;

        assert_int_equal(try_parse(builder, json, &v), repeats ? TARN_ERR_INVALID : TARN_OK);
        if (!repeats) {
            fresh = parse(json);
            assert_string_equal(hex_of(v.value, v.value_size),
                                hex_of(fresh.value, fresh.value_size));
        }
    }
}

TEST(json_strings_of_every_length)
{
    for (size_t size = 0; size < 200; size++) {
        for (int special = 0; special < 3; special++) {
            const char *tail = (const char *[]){"", "é", "\\n"}[special];
            const char *json = test_format("\"%s%s\"", repeat("x", size), tail);
            tarn_variant v = parse(json);
            tarn_str text;

            assert_string_equal(json_of(&v), json);
            assert_ok(tarn_variant_as_string(&v, &text, &test_error));
            assert_int_equal(v.value_size, text.size + (text.size < 64 ? 1 : 5));
        }
    }
}

/* Parse `json` with blanks around it, and give the Variant's bytes or the fault's cause. */
static const char *outcome_between(tarn_variant_builder *builder, size_t before, const char *json,
                                   size_t after)
{
    const char *text = test_format("%*s%s%*s", (int)before, "", json, (int)after, "");
    tarn_variant variant;
    json_stop stop;

    if (tarn__variant_parse_json(builder, exact_copy(text, strlen(text)), strlen(text), false,
                                 &variant, &stop, &test_error) != TARN_OK)
        return test_format("%zu: %s", stop.offset - before, test_error.message);
    return test_format("%zu: %s %s", stop.offset - before,
                       hex_of(variant.metadata, variant.metadata_size),
                       hex_of(variant.value, variant.value_size));
}

/* At the end of a long text, every token takes the general code. */
TEST(json_reads_alike_in_a_short_text_and_at_either_end_of_a_long_one)
{
    static const char *const pieces[] = {
        "0",     "0", "1",    "9",     "127",  "128", "32767", "32768", "1234567", "99999999",
        ".",     ".", "-",    "e",     ",",    ",",   ",",     " ",     ":",       "\"",
        "\"a\"", "é", "true", "false", "null", "\\n", "\xFF",  "],[",   "{\"a\":", "}"};
    tarn_variant_builder *builder = new_builder(0);
    test_random random = {5};
    tarn__buf *json = new_buf();

    for (size_t i = 0; i < 3000 * test_size("TARN_TEST_SCALE", 1); i++) {
        tarn__buf_clear(json);
        tarn__buf_append_text(json, "[[");
        for (size_t left = 1 + test_below(&random, 4); left > 0; left--)
            tarn__buf_append_text(json, pieces[test_below(&random, COUNT_OF(pieces))]);
        tarn__buf_append_text(json, "]]\n");
        const char *general = outcome_between(builder, 2100, tarn__buf_text(json), 0);

        assert_string_equal(outcome_between(builder, 0, tarn__buf_text(json), 0), general);
        assert_string_equal(outcome_between(builder, i % 1100, tarn__buf_text(json), 2100),
                            general);
    }
}

TEST(json_that_grows_most_fits_the_room_made_for_it)
{
    static const char *const items[] = {"0,", "0.0,", "[],", "1e0,", "[[0]],", "{\"\":0},"};

    for (size_t i = 0; i < COUNT_OF(items); i++) {
        tarn_variant variant = parse(test_format("[%s0]", repeat(items[i], 5000)));

        assert_int_equal(tarn__variant_container(variant.value).count, 5001);
    }
}

TEST(json_objects_of_any_order_are_sorted_and_checked_for_repeats)
{
    tarn_variant_builder *builder = new_builder(0);
    test_random random = {6};
    tarn__buf *json = new_buf();

    for (size_t i = 0; i < 1000; i++) {
        bool is_used[400] = {0}, repeats = false;
        tarn_variant variant;

        tarn__buf_clear(json);
        for (size_t field = 0; field <= i % 40; field++) {
            size_t key = test_below(&random, COUNT_OF(is_used));

            repeats |= is_used[key];
            is_used[key] = true;
            tarn__buf_printf(json, "%c\"%03zu%*s\":%zu", field ? ',' : '{', key, (int)(key % 70),
                             "", key);
        }
        tarn__buf_append_byte(json, '}');
        assert_int_equal(try_parse(builder, tarn__buf_text(json), &variant),
                         repeats ? TARN_ERR_INVALID : TARN_OK);
        if (repeats)
            continue;
        variant_dictionary keys = tarn__variant_dictionary(variant.metadata);
        variant_container object = tarn__variant_container(variant.value);

        for (uint32_t key = 0, field = 0; key < COUNT_OF(is_used); key++) {
            if (!is_used[key])
                continue;
            assert_memory_equal(tarn__variant_member_key(&keys, &object, field).data,
                                test_format("%03u", key), 3);
            assert_int_equal(tarn__variant_int(tarn__variant_member(&object, field++)), key);
        }
    }
}

TEST(json_pretty)
{
    tarn_variant v = parse("{\"a\":[1,{}],\"b\":[]}");
    char *json;
    size_t size;

    assert_ok(tarn_variant_to_json(&v, TARN_VARIANT_PRETTY, &json, &size, &test_error));
    test_defer(tarn_free, json);
    assert_string_equal(json, "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}");
    assert_int_equal(size, strlen(json));
    assert_fails(tarn_variant_to_json(&v, 64, &json, NULL, &test_error), TARN_ERR_INVALID, "flags");
}

/* Jansson is the independent judge of what each text means. */
TEST(json_round_trips_keep_the_value)
{
    tarn_variant_builder *builder = new_builder(0);
    tarn__buf *text = new_buf();
    test_random random = {1};

    for (size_t i = 0; i < 500 * test_size("TARN_TEST_SCALE", 1); i++) {
        tarn_variant fresh;
        tarn_variant v;
        json_t *before;
        json_t *after;

        tarn__buf_clear(text);
        write_random_json(text, &random, 3);
        assert_ok(try_parse(builder, tarn__buf_text(text), &v));
        before = json_loads(tarn__buf_text(text), JSON_DECODE_ANY, NULL);
        after = json_loads(json_of(&v), JSON_DECODE_ANY, NULL);
        assert_true(json_equal(before, after));
        json_decref(before);
        json_decref(after);
        fresh = parse(tarn__buf_text(text));
        assert_int_equal(compare_bytes(v.value, v.value_size, fresh.value, fresh.value_size), 0);
        assert_int_equal(
            compare_bytes(v.metadata, v.metadata_size, fresh.metadata, fresh.metadata_size), 0);
    }
}

TEST(json_allocates_nothing_per_document)
{
    static const char json[] = "{\"z\":[1,2.5,1e3,{\"y\":\"é\\n\"}],\"a\":{\"c\":1,\"b\":2}}";
    tarn_variant_builder *builder = new_builder(0);
    size_t before = 0;
    tarn_variant v;

    for (int i = 0; i < 100; i++) {
        if (i == 10)
            before = count_allocations();
        assert_ok(tarn_variant_parse_json(builder, json, sizeof json - 1, &v, &test_error));
    }
    assert_int_equal(count_allocations(), before);
}
