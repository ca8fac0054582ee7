#include "base/text.h"
#include "column/arrow.h"
#include "types/value.h"
#include "variant/helpers.h"
#include "variant/shredding.h"

static const tarn_type *physical_of(const char *logical)
{
    const tarn_type *physical;

    assert_ok(tarn__shredding_physical(new_arena(), type_of(logical), &physical, &test_error));
    return physical;
}

static const char *sql_of(const tarn_type *type)
{
    tarn__buf *sql = new_buf();

    tarn__type_write_sql(type, sql);
    return tarn__buf_text(sql);
}

static void free_shredder(void *shredder)
{
    tarn__shredder_free(shredder);
}

static void free_assembler(void *assembler)
{
    tarn__assembler_free(assembler);
}

static variant_shredder *new_shredder(const tarn_type *physical)
{
    variant_shredder *shredder;

    assert_ok(tarn__shredder_new(physical, &shredder, &test_error));
    test_defer(free_shredder, shredder);
    return shredder;
}

static variant_assembler *new_assembler(const tarn_type *group)
{
    variant_assembler *assembler;

    assert_ok(tarn__assembler_new(group, &assembler, &test_error));
    test_defer(free_assembler, assembler);
    return assembler;
}

/* The rules of column/column.h. */
static void assert_well_formed(const tarn_column *column)
{
    size_t nulls = 0;

    for (size_t row = 0; row < column->length; row++) {
        if (!tarn__column_is_null(column, row))
            continue;
        nulls++;
        for (size_t i = 0; column->type->kind == TARN_TYPE_ROW && i < column->child_count; i++)
            assert_true(tarn__column_is_null(&column->children[i], row));
        if (tarn__column_has_offsets(column->type))
            assert_int_equal(tarn__column_offsets(column)[row],
                             tarn__column_offsets(column)[row + 1]);
    }
    assert_int_equal(nulls, column->null_count);
    assert_int_equal(column->validity.size, nulls ? bitmap_size(column->length) : 0);
    for (size_t i = 0; i < column->child_count; i++) {
        assert_int_equal(column->children[i].length,
                         column->type->kind == TARN_TYPE_ROW
                             ? column->length
                             : (size_t)tarn__column_offsets(column)[column->length]);
        assert_well_formed(&column->children[i]);
    }
}

static tarn_column *shred(const char *logical, const tarn_variant *variants, size_t count)
{
    tarn_column *column = new_column(physical_of(logical));

    assert_ok(tarn__shred(new_shredder(column->type), variants, count, column, &test_error));
    assert_well_formed(column);
    return column;
}

/* The same keys in the same order, and each scalar in the same bytes. */
static void assert_same_encoding(const tarn_variant *a, const uint8_t *in_a, const tarn_variant *b,
                                 const uint8_t *in_b)
{
    assert_int_equal(tarn__variant_tag(in_a), tarn__variant_tag(in_b));
    if (!tarn__variant_is_container(in_a)) {
        assert_int_equal(tarn__variant_size(in_a), tarn__variant_size(in_b));
        assert_memory_equal(in_a, in_b, tarn__variant_size(in_a));
        return;
    }
    variant_dictionary a_keys = tarn__variant_dictionary(a->metadata);
    variant_dictionary b_keys = tarn__variant_dictionary(b->metadata);
    variant_container first = tarn__variant_container(in_a);
    variant_container second = tarn__variant_container(in_b);

    assert_int_equal(first.count, second.count);
    for (uint32_t i = 0; i < first.count; i++) {
        assert_true(!first.id_width || str_equal(tarn__variant_member_key(&a_keys, &first, i),
                                                 tarn__variant_member_key(&b_keys, &second, i)));
        assert_same_encoding(a, tarn__variant_member(&first, i), b,
                             tarn__variant_member(&second, i));
    }
}

/* Reassembly of a whole batch must give the same values, valid and sorted, or the same error. */
static void assert_batch_agrees(const tarn_column *shredded, const tarn_column *expected,
                                tarn_status status)
{
    variant_assembler *assembler = new_assembler(shredded->type);
    tarn_column *input = new_column(shredded->type);
    tarn_column *out = new_column(expected->type);
    tarn_error error;

    for (int batch = 0; batch < 2; batch++) {
        tarn__column_clear(input);
        assert_ok(tarn__column_append_range(input, shredded, 0, shredded->length, &error));
        assert_int_equal(tarn__assemble_batch(assembler, input, out, &error), status);
    }
    if (status != TARN_OK) {
        assert_string_equal(error.message, test_error.message);
        return;
    }
    assert_int_equal(out->length, expected->length);
    for (size_t row = 0; row < out->length; row++) {
        tarn_variant wanted = tarn__column_variant(expected, row);
        tarn_variant got = tarn__column_variant(out, row);
        tarn_variant checked;

        assert_int_equal(got.value == NULL, wanted.value == NULL);
        for (size_t i = 0; i < out->child_count; i++)
            assert_int_equal(tarn__column_is_null(&out->children[i], row), got.value == NULL);
        if (!got.value)
            continue;
        assert_ok(tarn_variant_open(got.metadata, got.metadata_size, got.value, got.value_size,
                                    &checked, &test_error));
        assert_true(checked.hints & VARIANT_HINT_SORTED);
        assert_int_equal(checked.metadata_size, got.metadata_size);
        assert_int_equal(checked.value_size, got.value_size);
        assert_same_encoding(&wanted, wanted.value, &got, got.value);
    }
}

static tarn_status assemble_rows(const tarn_column *shredded, tarn_column **out)
{
    *out = new_column(type_of("VARIANT"));
    return tarn__assemble(new_assembler(shredded->type), shredded, NULL, shredded->length, *out,
                          &test_error);
}

static tarn_status try_assemble(const tarn_column *shredded, tarn_column **out)
{
    tarn_status status = assemble_rows(shredded, out);

    assert_batch_agrees(shredded, *out, status);
    return status;
}

static tarn_variant assemble_one(const tarn_column *shredded, size_t row)
{
    tarn_column *variants;
    tarn_variant variant;

    assert_ok(try_assemble(shredded, &variants));
    variant = tarn__column_variant(variants, row);
    return keep(&variant);
}

/* A column by names with dots between them. An array's element has any name. */
static tarn_column *at(tarn_column *column, const char *path)
{
    char *rest = test_format("%s", path);

    for (char *name = strsep(&rest, "."); name; name = strsep(&rest, "."))
        column = &column->children[column->type->kind == TARN_TYPE_ROW
                                       ? tarn__type_index_of_name(column->type, name)
                                       : 0];
    return column;
}

/* The rows of a leaf, with `-` for NULL, and a `value` as JSON under its root's metadata. */
static const char *rows_of(tarn_column *root, const char *path)
{
    const tarn_column *leaf = at(root, path);
    tarn__buf *text = new_buf();

    for (size_t row = 0; row < leaf->length; row++) {
        tarn_value value = tarn__column_value(leaf, row);

        tarn__buf_append(text, " ", row > 0);
        if (value.kind == TARN_VALUE_BINARY) {
            tarn_bytes m = tarn__column_bytes(at(root, "metadata"), MIN_OF(row, root->length - 1));
            tarn_variant v = {m.data, m.size, value.as.binary.data, value.as.binary.size, 0};

            v = keep(&v);
            tarn__buf_append_text(text, json_of(&v));
        } else if (value.kind == TARN_VALUE_NULL) {
            tarn__buf_append_byte(text, '-');
        } else {
            tarn__value_write_text(&value, text);
        }
    }
    return tarn__buf_text(text);
}

TEST(shred_objects_as_the_specification_lays_them_out)
{
    const tarn_variant rows[] = {
        parse("{\"kind\":\"noop\",\"ts\":1}"),
        parse("{\"kind\":\"login\",\"ts\":2,\"mail\":{\"to\":\"x\"},\"a\":[]}"),
        parse("\"text\""),
        parse("{\"kind\":null,\"ts\":\"soon\"}"),
        parse("{}"),
        parse("null"),
        {0},
    };
    tarn_column *c = shred("ROW<kind STRING, ts BIGINT>", rows, COUNT_OF(rows));

    assert_string_equal(rows_of(c, "value"),
                        "- {\"a\":[],\"mail\":{\"to\":\"x\"}} \"text\" - - null -");
    assert_string_equal(rows_of(c, "typed_value.kind.typed_value"), "noop login - - - - -");
    assert_string_equal(rows_of(c, "typed_value.kind.value"), "- - - null - - -");
    assert_string_equal(rows_of(c, "typed_value.ts.typed_value"), "1 2 - - - - -");
    assert_string_equal(rows_of(c, "typed_value.ts.value"), "- - - \"soon\" - - -");
    assert_int_equal(at(c, "typed_value")->null_count, 3);
    assert_int_equal(c->null_count, 1);
}

TEST(shred_arrays_as_the_specification_lays_them_out)
{
    const tarn_variant rows[] = {parse("[\"a\",null]"), parse("[]"), parse("7"),
                                 parse("[1,\"b\"]")};
    tarn_column *c = shred("ARRAY<STRING>", rows, COUNT_OF(rows));

    assert_string_equal(rows_of(c, "value"), "- - 7 -");
    assert_string_equal(rows_of(c, "typed_value.element.typed_value"), "a - - b");
    assert_string_equal(rows_of(c, "typed_value.element.value"), "- null 1 -");
}

TEST(shred_types_a_number_only_if_it_fits_exactly)
{
    const tarn_variant rows[] = {parse("127"),  parse("128"),  parse("-128.00"), parse("1.5"),
                                 parse("1.25"), parse("1000"), parse("1e0"),     parse("\"1\"")};

    assert_string_equal(rows_of(shred("TINYINT", rows, COUNT_OF(rows)), "typed_value"),
                        "127 - -128 - - - - -");
    assert_string_equal(rows_of(shred("DECIMAL(4, 1)", rows, COUNT_OF(rows)), "typed_value"),
                        "127.0 128.0 -128.0 1.5 - - - -");
    assert_string_equal(rows_of(shred("DOUBLE", rows, COUNT_OF(rows)), "typed_value"),
                        "- - - - - - 1.0 -");
    assert_string_equal(rows_of(shred("FLOAT", rows, COUNT_OF(rows)), "typed_value"),
                        "- - - - - - - -");
}

static const char *cast_text(const tarn_variant *variant, const char *type)
{
    tarn__buf *text = new_buf();
    tarn_value value;
    void *storage;

    assert_ok(
        tarn_variant_get(variant, path_of("$.p"), type_of(type), 0, &value, &storage, &test_error));
    tarn__value_write_text(&value, text);
    tarn_free(storage);
    return tarn__buf_text(text);
}

TEST(values_and_casts_do_not_depend_on_the_layout)
{
    static const char *const layouts[] = {"VARIANT", "ROW<p BIGINT>", "ROW<p DECIMAL(18, 2)>",
                                          "ROW<p DOUBLE>"};
    static const char *const targets[] = {"STRING", "BIGINT", "DOUBLE", "DECIMAL(9, 1)", "BOOLEAN"};
    const tarn_variant rows[] = {parse("{\"p\":10.0}"), parse("{\"p\":0.05}"), parse("{\"p\":1e2}"),
                                 parse("{\"p\":100}")};
    tarn_value hundred = value_of_integer(100);

    for (size_t i = 0; i < COUNT_OF(layouts) * COUNT_OF(rows); i++) {
        size_t row = i % COUNT_OF(rows);
        tarn_variant back =
            assemble_one(shred(layouts[i / COUNT_OF(rows)], rows, COUNT_OF(rows)), row);
        tarn_value p;

        assert_same_value(&back, &rows[row]);
        for (size_t t = 0; t < COUNT_OF(targets); t++)
            assert_string_equal(cast_text(&back, targets[t]), cast_text(&rows[row], targets[t]));
        assert_true(tarn_variant_find(&back, "p", 1, &back));
        assert_ok(tarn_variant_as_value(&back, &p, &test_error));
        assert_int_equal(tarn__value_compare(&p, &hundred) == 0, row >= 2);
    }
}

static void assert_round_trip(test_random *random, tarn_variant_builder *builder, size_t count)
{
    tarn__buf *logical = new_buf();
    tarn_column *plain = new_column(type_of("VARIANT"));
    size_t split = test_below(random, count);
    int depth = (int)test_below(random, 4);
    variant_shredder *shredder;
    tarn_column *shredded;
    tarn_column *back;

    write_random_type(logical, random, depth);
    for (size_t row = 0; row < count; row++) {
        tarn_variant v;

        add_random_value(builder, random, depth);
        assert_ok(tarn_variant_builder_finish(builder, &v, &test_error));
        assert_ok(test_below(random, 10) ? tarn__column_append_view(plain, &v, &test_error)
                                         : tarn__column_append_nulls(plain, 1, &test_error));
    }
    shredded = new_column(physical_of(tarn__buf_text(logical)));
    shredder = new_shredder(shredded->type);
    assert_ok(tarn__shred_column(shredder, plain, 0, split, shredded, &test_error));
    assert_ok(tarn__shred_column(shredder, plain, split, count - split, shredded, &test_error));
    assert_well_formed(shredded);
    assert_ok(try_assemble(shredded, &back));
    for (size_t row = 0; row < count; row++) {
        tarn_variant before = tarn__column_variant(plain, row);
        tarn_variant after = tarn__column_variant(back, row);

        assert_int_equal(before.value == NULL, after.value == NULL);
        if (after.value) {
            after = keep(&after);
            assert_same_value(&before, &after);
        }
    }
}

TEST(shred_and_reassembly_keep_any_value_under_any_type)
{
    tarn_variant_builder *builder = new_builder(0);
    test_random random = {6};

    for (size_t i = 0; i < 100 * test_size("TARN_TEST_SCALE", 1); i++)
        assert_round_trip(&random, builder, i % 50 ? 40 : 1100);
}

TEST(shred_tells_apart_rows_whose_ids_agree_but_whose_keys_do_not)
{
    const tarn_variant rows[] = {parse("{\"a\":1}"), parse("{\"a\":2}"), parse("{\"b\":3}"),
                                 parse("{\"c\":4}"), parse("{\"a\":5}")};
    tarn_column *c = shred("ROW<a INT, b INT>", rows, COUNT_OF(rows));

    assert_string_equal(rows_of(c, "typed_value.a.typed_value"), "1 2 - - 5");
    assert_string_equal(rows_of(c, "typed_value.b.typed_value"), "- - 3 - -");
}

TEST(shred_types_map_both_ways)
{
    const tarn_type *physical =
        physical_of("ROW<a ARRAY<VARIANT>, b CHAR(3) NOT NULL, c VARIANT, d TIMESTAMP(3)>");
    const tarn_type *logical;

    assert_true(tarn_type_equal(
        physical,
        type_of("ROW<metadata BYTES NOT NULL, value BYTES, typed_value ROW<"
                "a ROW<value BYTES, typed_value ARRAY<ROW<value BYTES NOT NULL> NOT NULL>>"
                " NOT NULL, b ROW<value BYTES, typed_value STRING> NOT NULL,"
                "c ROW<value BYTES> NOT NULL,"
                "d ROW<value BYTES, typed_value TIMESTAMP(6)> NOT NULL>>")));
    assert_ok(tarn__shredding_logical(new_arena(), physical, &logical, &test_error));
    assert_string_equal(
        sql_of(logical),
        sql_of(type_of("ROW<a ARRAY<VARIANT>, b STRING, c VARIANT, d TIMESTAMP(6)>")));
    assert_ok(tarn__shredding_check(logical, &test_error));
}

TEST(shred_types_that_cannot_work_are_refused)
{
    static const char *const logicals[][2] = {
        {"ROW<a ROW<b MAP<STRING, INT>>>",
         "field 'a': field 'b': a Variant cannot be shredded as MAP"},
        {"ARRAY<UUID>", "Java Paimon cannot read"},
        {"TIME", "Java Paimon cannot read"},
        {"TIMESTAMP(9)", "Java Paimon cannot read"},
        {"ROW<` ` INT>", "blank name"},
    };
    static const char *const physicals[][2] = {
        {"INT", "expected a group"},
        {"ROW<metadata BYTES>", "neither value nor typed_value"},
        {"ROW<metadata BYTES, value INT>", "must be binary"},
        {"ROW<typed_value MAP<STRING, INT>>", "cannot have this type"},
        {"ROW<typed_value ROW<a INT>>", "field 'a': invalid shredded Variant: expected a group"},
    };
    const tarn_type *type;

    for (size_t i = 0; i < COUNT_OF(logicals); i++)
        assert_fails(tarn__shredding_check(type_of(logicals[i][0]), &test_error), TARN_ERR_INVALID,
                     logicals[i][1]);
    for (size_t i = 0; i < COUNT_OF(physicals); i++)
        assert_fails(
            tarn__shredding_logical(new_arena(), type_of(physicals[i][0]), &type, &test_error),
            TARN_ERR_CORRUPT, physicals[i][1]);
    type = type_of(test_format("%sINT%s", repeat("ARRAY<", 101), repeat(">", 101)));
    assert_fails(tarn__shredding_check(type, &test_error), TARN_ERR_LIMIT, "100 levels");
}

#define MAX_CELLS 4

/* One row of leaves in the type's order: hex for bytes or text, digits for a number, NULL. */
static void fill(tarn_column *column, const char *const cells[static MAX_CELLS], size_t *used)
{
    const char *cell;

    if (column->child_count > 0) {
        for (size_t i = 0; i < column->child_count; i++)
            fill(&column->children[i], cells, used);
        assert_ok(tarn__column_end_row(column, &test_error));
        return;
    }
    assert_true(*used < MAX_CELLS);
    cell = cells[(*used)++];
    if (!cell) {
        assert_ok(tarn__column_append_nulls(column, 1, &test_error));
    } else if (tarn__column_has_offsets(column->type)) {
        tarn_bytes bytes = bytes_of(cell);

        assert_ok(tarn__column_append_bytes(column, bytes.data, bytes.size, &test_error));
    } else {
        int128 number = strtoll(cell, NULL, 10);

        assert_true(tarn__buf_append(&column->values, &number, tarn__column_width(column->type)));
        assert_true(tarn__column_add_valid(column, 1));
    }
}

static tarn_column *one_row(const char *physical, const char *const cells[static MAX_CELLS])
{
    tarn_column *column = new_column(type_of(physical));
    size_t used = 0;

    fill(column, cells, &used);
    return column;
}

#define KEYS_A_B "01 02 00 01 02 61 62"
#define PARTLY_SHREDDED                                                                            \
    "ROW<metadata BYTES, value BYTES, typed_value ROW<a ROW<value BYTES, typed_value INT>>>"

TEST(reassembly_reads_what_other_writers_make)
{
    static const struct {
        const char *type;
        const char *cells[MAX_CELLS];
        const char *json;
    } cases[] = {
        {"ROW<value BYTES, metadata BYTES>", {"0c 05", "01 00"}, "5"},
        {"ROW<value BYTES, metadata BYTES>",
         {"02 02 01 00 00 01 02 04 08", KEYS_A_B},
         "{\"a\":false,\"b\":true}"},
        {"ROW<typed_value INT, metadata BYTES, _note INT>", {"5", "01 00 00", "9"}, "5"},
        {"ROW<metadata BYTES, value BYTES, typed_value INT>", {"01 00 00"}, "null"},
        {"ROW<metadata BYTES, typed_value ARRAY<ROW<typed_value INT>>>", {"01 00 00"}, "[null]"},
        {"ROW<metadata BYTES, typed_value ROW<z ROW<typed_value INT>, y ROW<value BYTES>>>",
         {"01 00 00", "1", "04"},
         "{\"y\":true,\"z\":1}"},
        {PARTLY_SHREDDED,
         {KEYS_A_B, "02 02 00 01 00 01 02 04 08", NULL, "3"},
         "{\"a\":3,\"b\":false}"},
        {PARTLY_SHREDDED, {KEYS_A_B, "02 02 00 01 00 01 02 04 08"}, "{\"b\":false}"},
        {"ROW<metadata BYTES, typed_value TIMESTAMP(3)>",
         {"01 00 00", "1"},
         "\"1970-01-01T00:00:00.001\""},
        {"ROW<metadata BYTES, typed_value DECIMAL(3, 1)>",
         {"01 00 00", "12345678901"},
         "1234567890.1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tarn_variant v = assemble_one(one_row(cases[i].type, cases[i].cells), 0);

        assert_string_equal(json_of(&v), cases[i].json);
    }
}

TEST(reassembly_refuses_conflicts_and_damage)
{
    static const struct {
        const char *type;
        const char *cells[MAX_CELLS];
        const char *message;
    } cases[] = {
        {"ROW<metadata BYTES, value BYTES, typed_value INT>", {"010000", "00", "1"}, "both set"},
        {"ROW<metadata BYTES, typed_value ARRAY<ROW<value BYTES, typed_value INT>>>",
         {"010000", "00", "1"},
         "both set"},
        {PARTLY_SHREDDED, {KEYS_A_B, "0c 01"}, "not an object"},
        {PARTLY_SHREDDED, {KEYS_A_B, NULL, "18 01"}, "cut short"},
        {PARTLY_SHREDDED, {KEYS_A_B, "02 01 05 00 01 00"}, "key id"},
        {PARTLY_SHREDDED, {"01 09", "02 00 00"}, "metadata"},
        {"ROW<metadata BYTES, value BYTES>", {NULL, "00"}, "metadata: it is empty"},
        {"ROW<value BYTES>", {"00"}, "no metadata"},
        {"ROW<metadata BYTES, typed_value TIME(6)>", {"010000", "9223372036854775807"}, "time"},
        {"ROW<metadata BYTES, typed_value TIMESTAMP(3)>",
         {"010000", "9223372036854775807"},
         "hold"},
    };
    tarn_column *out;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(try_assemble(one_row(cases[i].type, cases[i].cells), &out), TARN_ERR_CORRUPT,
                     cases[i].message);
    assert_fails(assemble_rows(one_row("ROW<metadata BYTES, typed_value STRING>",
                                       (const char *[MAX_CELLS]){"010000", "ff"}),
                               &out),
                 TARN_ERR_CORRUPT, "UTF-8");
}

/* Change a byte of `metadata` or of a `value`, now and then. */
static void damage(tarn_column *column, test_random *random)
{
    for (size_t i = 0; i < column->child_count; i++)
        damage(&column->children[i], random);
    if (!tarn__type_is_binary(column->type) || !column->values.size || test_below(random, 2))
        return;
    uint8_t *byte = column->values.data + test_below(random, column->values.size);

    *byte ^= (uint8_t)(test_below(random, 2) ? 1U << test_below(random, 8) : test_next(random));
}

TEST(reassembly_of_a_batch_finds_the_same_damage)
{
    tarn_variant_builder *builder = new_builder(0);
    size_t count = 2000 * test_size("TARN_TEST_SCALE", 1);
    test_random random = {7};
    size_t refused = 0;

    for (size_t i = 0; i < count; i++) {
        tarn__buf *logical = new_buf();
        tarn_column *shredded;
        tarn_column *out;
        tarn_variant v;

        write_random_type(logical, &random, 2);
        add_random_value(builder, &random, 3);
        v = finish(builder);
        shredded = shred(i % 3 ? tarn__buf_text(logical) : "VARIANT", &v, 1);
        damage(shredded, &random);
        refused += try_assemble(shredded, &out) != TARN_OK;
    }
    assert_in_range(refused, count / 10, count - count / 10);
}

/* Each count of members, keys and bytes at which a number in a header gets wider. */
TEST(reassembly_of_values_near_each_width)
{
    static const size_t counts[] = {0, 1, 63, 64, 65, 255, 256, 257, 300};
    tarn_variant rows[2 * COUNT_OF(counts) + 60];
    tarn__buf *logical = new_buf();
    tarn_column *out;
    size_t count = 0;

    tarn__buf_append_text(logical, "ROW<a ARRAY<STRING>, s STRING");
    for (size_t key = 0; key < 300; key += 2)
        tarn__buf_printf(logical, ", long_key_%zu INT", key);
    tarn__buf_append_text(logical, ">");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        tarn__buf *json = new_buf();

        for (size_t key = 0; key < counts[i]; key++)
            tarn__buf_printf(json, "%s\"long_key_%zu\":%zu", key ? "," : "", key, key);
        rows[count++] = parse(test_format("{%s}", tarn__buf_text(json)));
        rows[count++] = parse(test_format("{\"a\":[%s1]}", repeat("\"\",", counts[i])));
    }
    for (size_t i = 0; i < 60; i++)
        rows[count++] =
            parse(test_format("{\"a\":[\"%s\"],\"s\":\"é\",\"t\":[]}",
                              repeat("x", (i % 2 ? 230 : UINT16_MAX - 45) + i * 3 / 4)));
    assert_ok(try_assemble(shred(tarn__buf_text(logical), rows, count), &out));
    assert_ok(try_assemble(shred("VARIANT", rows, count), &out));
}

/* The second name ends a few bytes before the end of the memory that the first one needed. */
TEST(reassembly_reads_nothing_past_a_long_field_name)
{
    const char *first = repeat("a", 133), *second = repeat("b", 256);
    tarn_variant row = parse(test_format("{\"%s\":1,\"%s\":2}", first, second));
    tarn_column *out;

    assert_ok(
        try_assemble(shred(test_format("ROW<%s INT, %s INT>", first, second), &row, 1), &out));
}

/* A row keeps the metadata that is stored for it, whatever the rows around it have. */
TEST(reassembly_of_a_batch_gives_no_row_the_keys_of_another)
{
    tarn_variant rows[] = {parse("{\"secret\":1,\"a\":2,\"b\":3}"), parse("{\"a\":4}"),
                           parse("{\"other\":5}"), parse("6")};
    tarn_column *shredded = shred("ROW<a INT, b INT>", rows, COUNT_OF(rows));
    tarn_column *out = new_column(type_of("VARIANT"));

    assert_ok(tarn__assemble_batch(new_assembler(shredded->type), shredded, out, &test_error));
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        tarn_variant got = tarn__column_variant(out, row);

        assert_string_equal(hex_of(got.metadata, got.metadata_size),
                            hex_of(rows[row].metadata, rows[row].metadata_size));
    }
}

TEST(reassembly_of_a_batch_passes_on_no_false_claim_of_sorted_keys)
{
    tarn_column *shredded = one_row(
        PARTLY_SHREDDED, (const char *[MAX_CELLS]){"11 02 00 01 02 62 61", NULL, NULL, "3"});
    tarn_column *out = new_column(type_of("VARIANT"));

    assert_ok(tarn__assemble_batch(new_assembler(shredded->type), shredded, out, &test_error));
    tarn_variant v = tarn__column_variant(out, 0);

    assert_string_equal(hex_of(v.metadata, v.metadata_size), hex_of("\1\1\0\1a", 5));
}

TEST(reassembly_of_one_field)
{
    const tarn_variant rows[] = {parse("{\"u\":{\"id\":1,\"x\":[2]}}"), parse("{}"), parse("3")};
    tarn_column *root = shred("ROW<u ROW<id BIGINT>>", rows, COUNT_OF(rows));
    const tarn_column *group = at(root, "typed_value.u");
    variant_assembler *assembler = new_assembler(group->type);
    tarn_variant v;

    for (size_t row = COUNT_OF(rows); row-- > 0;) {
        assert_ok(tarn__assemble_row(assembler, tarn__column_bytes(at(root, "metadata"), row),
                                     group, row, &v, &test_error));
        assert_int_equal(v.value != NULL, row == 0);
    }
    assert_string_equal(json_of(&v), "{\"id\":1,\"x\":[2]}");
    assert_true(tarn_variant_find(&v, "id", 2, &v));
    assert_int_equal(tarn_variant_get_tag(&v), TARN_VARIANT_INT64);
}

TEST(shred_and_reassemble_through_arrow)
{
    const tarn_variant rows[] = {parse("{\"a\":[1,\"x\"],\"b\":2}"), {0}, parse("null")};
    tarn_column *back = new_column(type_of("VARIANT"));
    struct ArrowSchema schemas[2];
    struct ArrowArray arrays[2];

    assert_ok(tarn_variant_shred(type_of("ROW<a ARRAY<INT>>"), rows, COUNT_OF(rows), &schemas[0],
                                 &arrays[0], &test_error));
    assert_string_equal(schemas[0].children[2]->name, "typed_value");
    assert_int_equal(arrays[0].children[2]->null_count, 2);
    assert_ok(
        tarn_variant_reassemble(&schemas[0], &arrays[0], &schemas[1], &arrays[1], &test_error));
    assert_ok(tarn__arrow_import(back, &schemas[1], &arrays[1], 0, COUNT_OF(rows), &test_error));
    for (size_t i = 0; i < 2; i++) {
        schemas[i].release(&schemas[i]);
        arrays[i].release(&arrays[i]);
    }
    assert_true(tarn__column_is_null(back, 1));
    for (size_t row = 0; row < COUNT_OF(rows); row += 2) {
        tarn_variant v = tarn__column_variant(back, row);

        assert_same_value(&v, &rows[row]);
    }
    assert_fails(
        tarn_variant_shred(type_of("MULTISET<INT>"), rows, 1, schemas, arrays, &test_error),
        TARN_ERR_INVALID, "cannot be shredded");
    assert_true(!schemas[0].release && !arrays[0].release);
}
