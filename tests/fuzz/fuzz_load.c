/*
 * JSON for a table of many types; the first byte picks the options. Input that is good as a whole
 * must give the same number of rows when it is cut where the splitter says that it may be.
 */
#include <stdlib.h>

#include "load/json_piece.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first column is filled by an expression, so that the mapper can refuse a row too. */
static const column_rules *table_rules(void)
{
    static column_rules rules;
    tarn_type *columns = NULL;

    if (rules.columns)
        return &rules;
    if (tarn_type_parse_columns(
            "filled TINYINT, v VARIANT, i INT, d DECIMAL(9, 2), f FLOAT, b BOOLEAN, "
            "s VARCHAR(8), x BINARY(4), day DATE, t TIME(3), ts TIMESTAMP, "
            "z TIMESTAMP_LTZ(9), a ARRAY<ROW<n INT NOT NULL, w VARIANT>>, "
            "m MAP<INT, STRING>, ms MULTISET<STRING>, vec VECTOR<FLOAT, 2>",
            &columns, NULL) != TARN_OK ||
        tarn__key_map_init(&rules.keys, columns, NULL) != TARN_OK)
        abort();
    rules.rules = tarn__arena_calloc(&rules.arena, columns->field_count, sizeof *rules.rules);
    if (!rules.rules)
        abort();
    rules.rules[0] = (column_rule){.kind = RULE_EXPRESSION, .text = "v.a::bigint"};
    rules.fills_any = true;
    rules.columns = columns;
    return &rules;
}

/* The rows, or -1 if there was a fault. */
static ptrdiff_t parse(json_piece piece, tarn_str text)
{
    ptrdiff_t rows;

    if (!tarn__buf_append(&piece.text, text.data, text.size) ||
        tarn_variant_builder_new(0, &piece.parser.builder, NULL) != TARN_OK ||
        tarn__mapper_new(table_rules(), piece.parser.keys->type, &piece.mapper, NULL) != TARN_OK ||
        tarn__column_init(&piece.rows, piece.parser.keys->type, NULL) != TARN_OK ||
        tarn__json_piece_parse(&piece.task, NULL) != TARN_OK)
        abort();
    for (size_t i = 0; i < piece.rows.child_count; i++)
        if (piece.rows.children[i].length != piece.rows.length)
            abort();
    rows = piece.faults.size ? -1 : (ptrdiff_t)piece.rows.length;
    tarn__json_piece_free(&piece);
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_piece piece = {.is_first = true, .is_last = true, .goes_past_faults = true};
    json_piece first;
    tarn_str text;
    ptrdiff_t rows;
    size_t cut;

    if (size == 0)
        return 0;
    text = (tarn_str){(const char *)data + 1, size - 1};
    piece.parser = (row_parser){.keys = &table_rules()->keys, .into = data[0] & 1 ? 1 : BY_KEYS};
    piece.parser.scalars.date_order = (tarn_date_order)(data[0] / 8 % 3);
    piece.place = tarn__json_first_place(text, (tarn_array_mode)(data[0] / 2 % 3), data[0] & 1);
    rows = parse(piece, text);

    first = piece;
    first.is_last = piece.is_first = false;
    cut = tarn__json_split((tarn_str){text.data, text.size * 3 / 4}, &piece.place);
    if (cut > 0) {
        ptrdiff_t before = parse(first, (tarn_str){text.data, cut});
        ptrdiff_t after = parse(piece, (tarn_str){text.data + cut, text.size - cut});

        if ((before < 0 || after < 0 ? -1 : before + after) != rows)
            abort();
    }
    return 0;
}
