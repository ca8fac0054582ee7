/* Walks a record as its table's types direct, so it recurses no deeper than they do. */
#include "load/json_row.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/remedy.h"
#include "base/text.h"
#include "types/value.h"
#include "variant/json.h"
#include "variant/json_parser.h"

/* Shorter than the longest BIGINT, so that it cannot overflow. */
#define MAX_PLAIN_DIGITS 18

static tarn_status parse_value(row_parser *parser, const key_map *keys, tarn_column *column,
                               tarn_error *err);

/* The next character that is not white space, or NUL at the end. */
static inline char peek(row_parser *parser)
{
    while (parser->at < parser->end && is_json_space(*parser->at))
        parser->at++;
    return (char)(parser->at < parser->end ? *parser->at : 0);
}

static inline bool accept(row_parser *parser, char c)
{
    bool is_next = peek(parser) == c;

    parser->at += is_next;
    return is_next;
}

static inline tarn_status expect(row_parser *parser, char c, tarn_error *err)
{
    return accept(parser, c) ? TARN_OK : tarn__fail(err, TARN_ERR_INVALID, "expected '%c'", c);
}

static tarn_status parse_variant(row_parser *parser, tarn_variant *out, tarn_error *err)
{
    json_stop stop;
    tarn_status status = tarn__variant_parse_json(
        parser->builder, parser->at, (size_t)(parser->end - parser->at), false, out, &stop, err);

    parser->at += stop.offset;
    return status;
}

/* `*out` lasts until the next value is parsed. */
static tarn_status parse_string(row_parser *parser, tarn_str *out, tarn_error *err)
{
    tarn_variant variant;
    tarn_status status;

    if (peek(parser) != '"')
        return expect(parser, '"', err);
    const char *text = parser->at + 1;
    size_t left = (size_t)(parser->end - text);
    size_t size = json_plain_size((const uint8_t *)text, left);

    if (size < left && text[size] == '"') {
        *out = (tarn_str){text, size};
        parser->at = text + size + 1;
        return TARN_OK;
    }
    status = parse_variant(parser, &variant, err);
    if (status == TARN_OK)
        *out = tarn__variant_text(variant.value);
    return status;
}

/* A number of digits only, as most in ordinary columns are. */
static bool parse_plain_integer(row_parser *parser, int64_t *out)
{
    const char *at = parser->at;
    const char *limit = at + MIN_OF(parser->end - at, MAX_PLAIN_DIGITS);
    int64_t value = 0;

    while (at < limit && ascii_is_digit(*at))
        value = value * 10 + (*at++ - '0');
    if (at == parser->at || at == limit || *parser->at == '0' || *at == '.' || (*at | 0x20) == 'e')
        return false;
    parser->at = at;
    *out = value;
    return true;
}

/* Pass a boolean, or a short number with no exponent, since no Variant is needed to check those. */
static bool pass_plain_token(row_parser *parser)
{
    const uint8_t *at = (const uint8_t *)parser->at, *end = (const uint8_t *)parser->end;
    const char *word = *at == 't' ? "true" : "false";
    size_t size = *at == 't' ? strlen("true") : strlen("false");

    if (!ascii_is_letter(*at)) {
        json_numeral number = json_read_numeral(at, end);

        size = (size_t)(number.end - at);
        if (!number.is_valid || number.has_exponent || size > MAX_DECIMAL_DIGITS)
            return false;
    } else if ((size_t)(end - at) < size || memcmp(at, word, size) != 0) {
        return false;
    }
    if (at + size == end || json_is_word_byte(at[size]))
        return false;
    parser->at += size;
    return true;
}

static tarn_status refuse_kind(row_parser *parser, const tarn_type *type, tarn_error *err)
{
    char first = peek(parser);
    const char *kind = "a number";

    if (first == '{' || first == '[')
        kind = first == '{' ? "an object" : "an array";
    else if (first == '"' || ascii_is_letter(first))
        kind = first == '"' ? "a string" : "a boolean";
    return tarn__fail(err, TARN_ERR_TYPE, "%s does not fit %s", kind, tarn__type_label(type).text);
}

static tarn_status parse_scalar(row_parser *parser, tarn_column *column, tarn_error *err)
{
    const char *start = parser->at;
    bool is_quoted = *start == '"';
    tarn_value integer = {.kind = TARN_VALUE_INTEGER};
    tarn_variant checked;
    tarn_str text = {0};
    tarn_status status;

    if (*start == '{' || *start == '[')
        return refuse_kind(parser, column->type, err);
    if (tarn__type_is_integer(column->type) && parse_plain_integer(parser, &integer.as.integer)) {
        status = tarn__column_append_value(column, &integer, err);
    } else if (column->type->kind == TARN_TYPE_BOOLEAN && ascii_is_letter(*start) &&
               pass_plain_token(parser)) {
        tarn_value truth = value_of_boolean(*start == 't');

        status = tarn__column_append_value(column, &truth, err);
    } else {
        if (is_quoted)
            status = parse_string(parser, &text, err);
        else
            status = pass_plain_token(parser) ? TARN_OK : parse_variant(parser, &checked, err);
        if (!is_quoted)
            text = (tarn_str){start, (size_t)(parser->at - start)};
        if (status == TARN_OK)
            status = tarn__scalar_text_append(&parser->scalars, column, text, is_quoted, err);
    }
    if (status != TARN_OK)
        parser->at = start;
    return status;
}

/* ---- Rows ---- */

static tarn_status in_field(row_parser *parser, const tarn_field *field, tarn_status status,
                            tarn_error *err)
{
    if (status == TARN_OK || status == TARN_ERR_NOMEM)
        return status;
    tarn__error_prefix(err, parser->is_named ? "in '%s'" : "column '%s'", field->name);
    parser->is_named = true;
    return status;
}

/* Keys mostly come in the order of the columns, so `*field` comes in as a guess. */
static tarn_status parse_key(row_parser *parser, const key_map *keys, size_t *field,
                             tarn_error *err)
{
    const char *start = parser->at;
    tarn_str key = {0};
    tarn_status status;

    if (keys->has_plain_names && *field < keys->member_count) {
        key = tarn__map_key(&keys->exact, *field);
        if ((size_t)(parser->end - start) > key.size + 1 && start[0] == '"' &&
            start[key.size + 1] == '"' && memcmp(start + 1, key.data, key.size) == 0) {
            parser->at += key.size + 2;
            return TARN_OK;
        }
    }
    status = parse_string(parser, &key, err);
    if (status == TARN_OK)
        status = tarn__key_map_find(keys, key, &parser->scalars.scratch, field, err);
    if (status != TARN_OK)
        parser->at = start;
    return status;
}

/* A field that has its value for this row is one row longer than the ROW. */
static tarn_status end_row(row_parser *parser, tarn_column *row, const char *start, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < row->child_count; i++) {
        const tarn_field *field = &row->type->fields[i];

        if (row->children[i].length > row->length)
            continue;
        if (!field->type->nullable) {
            parser->at = start;
            return in_field(parser, field,
                            tarn__fail(err, TARN_ERR_TYPE, "it is NOT NULL, but has no value"),
                            err);
        }
        status = tarn__column_append_nulls(&row->children[i], 1, err);
    }
    return status == TARN_OK ? tarn__column_end_row(row, err) : status;
}

static tarn_status parse_field(row_parser *parser, const key_map *keys, tarn_column *row,
                               size_t *field, tarn_error *err)
{
    const char *start;
    tarn_status status;

    peek(parser);
    start = parser->at;
    status = parse_key(parser, keys, field, err);
    if (status == TARN_OK)
        status = expect(parser, ':', err);
    if (status != TARN_OK)
        return status;
    if (row->children[*field].length > row->length) {
        parser->at = start;
        status = tarn__fail(err, TARN_ERR_INVALID, "a duplicate key gives it a second value");
    } else {
        status = parse_value(parser, &keys->members[*field], &row->children[*field], err);
    }
    return in_field(parser, &row->type->fields[*field], status, err);
}

static tarn_status parse_object(row_parser *parser, const key_map *keys, tarn_column *row,
                                tarn_error *err)
{
    const char *start = parser->at++;
    tarn_status status = TARN_OK;

    if (peek(parser) != '}') {
        size_t field = 0;

        do {
            status = parse_field(parser, keys, row, &field, err);
            field++;
        } while (status == TARN_OK && accept(parser, ','));
    }
    if (status == TARN_OK)
        status = expect(parser, '}', err);
    return status == TARN_OK ? end_row(parser, row, start, err) : status;
}

/* ---- Arrays and maps ---- */

typedef tarn_status (*item_parser)(row_parser *parser, const key_map *keys, tarn_column *column,
                                   tarn_error *err);

static tarn_status parse_element(row_parser *parser, const key_map *keys, tarn_column *column,
                                 tarn_error *err)
{
    return parse_value(parser, &keys->members[0], &column->children[0], err);
}

/* A MULTISET's counts have no member of their own. */
static tarn_status parse_map_value(row_parser *parser, const key_map *keys, tarn_column *map,
                                   tarn_error *err)
{
    return parse_value(parser, &keys->members[keys->member_count - 1],
                       &map->children[MAP_VALUE_CHILD], err);
}

/* "key": value */
static tarn_status parse_member(row_parser *parser, const key_map *keys, tarn_column *map,
                                tarn_error *err)
{
    tarn_column *key = &map->children[MAP_KEY_CHILD];
    tarn_status status;

    if (peek(parser) != '"')
        return expect(parser, '"', err);
    status = parse_value(parser, &keys->members[0], key, err);
    if (status == TARN_OK)
        status = expect(parser, ':', err);
    return status == TARN_OK ? parse_map_value(parser, keys, map, err) : status;
}

/* [key, value] */
static tarn_status parse_pair(row_parser *parser, const key_map *keys, tarn_column *map,
                              tarn_error *err)
{
    tarn_status status;

    if (!accept(parser, '[') || peek(parser) == 'n')
        return tarn__fail(err, TARN_ERR_TYPE,
                          "%s takes an object, or [key, value] pairs whose keys are not null",
                          tarn__type_label(map->type).text);
    status = parse_element(parser, keys, map, err);
    if (status == TARN_OK)
        status = expect(parser, ',', err);
    if (status == TARN_OK)
        status = parse_map_value(parser, keys, map, err);
    return status == TARN_OK ? expect(parser, ']', err) : status;
}

static int compare_keys(const void *a, const void *b)
{
    return tarn__value_compare(a, b);
}

/* Of the last `count` keys, as values: readers disagree on which of two equal keys wins. */
static tarn_status check_keys_differ(row_parser *parser, const tarn_column *map, size_t count,
                                     tarn_error *err)
{
    const tarn_column *keys = &map->children[MAP_KEY_CHILD];
    tarn_value *values;

    if (count < 2 || tarn__value_kind_of_type(keys->type) == TARN_VALUE_NULL)
        return TARN_OK;
    tarn__buf_clear(&parser->scalars.scratch);
    values = tarn__buf_extend(&parser->scalars.scratch, count * sizeof *values);
    if (!values)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        values[i] = tarn__column_value(keys, keys->length - count + i);
    qsort(values, count, sizeof *values, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&values[i - 1], &values[i]) == 0)
            return tarn__fail(err, TARN_ERR_INVALID, "the map repeats a key");
    return TARN_OK;
}

static tarn_status parse_items(row_parser *parser, const key_map *keys, tarn_column *column,
                               item_parser parse_item, tarn_error *err)
{
    const char *start = parser->at++;
    char closer = *start == '[' ? ']' : '}';
    size_t count = 0;
    tarn_status status = TARN_OK;

    if (peek(parser) != closer) {
        do {
            status = parse_item(parser, keys, column, err);
            count++;
        } while (status == TARN_OK && accept(parser, ','));
    }
    if (status == TARN_OK)
        status = expect(parser, closer, err);
    if (status != TARN_OK)
        return status;
    if (column->type->kind == TARN_TYPE_VECTOR && count != (size_t)column->type->length)
        status = tarn__fail(err, TARN_ERR_TYPE, "an array of %zu does not fit %s", count,
                            tarn__type_label(column->type).text);
    else if (parse_item != parse_element)
        status = check_keys_differ(parser, column, count, err);
    if (status != TARN_OK)
        parser->at = start;
    return status == TARN_OK ? tarn__column_end_row(column, err) : status;
}

static tarn_status parse_null(row_parser *parser, tarn_column *column, tarn_error *err)
{
    if (parser->end - parser->at < 4 || memcmp(parser->at, "null", 4) != 0)
        return tarn__fail(err, TARN_ERR_INVALID, "expected null");
    if (!column->type->nullable)
        return tarn__fail(err, TARN_ERR_TYPE, "null does not fit %s",
                          tarn__type_label(column->type).text);
    parser->at += 4;
    return tarn__column_append_nulls(column, 1, err);
}

static tarn_status parse_value(row_parser *parser, const key_map *keys, tarn_column *column,
                               tarn_error *err)
{
    const tarn_type *type = column->type;
    bool is_map = type->kind == TARN_TYPE_MAP || type->kind == TARN_TYPE_MULTISET;
    char first = peek(parser);
    tarn_variant variant;
    tarn_status status;

    if (type->kind == TARN_TYPE_VARIANT) {
        status = parse_variant(parser, &variant, err);
        if (status != TARN_OK)
            return status;
        return tarn__column_append_variant(column,
                                           (tarn_bytes){variant.metadata, variant.metadata_size},
                                           (tarn_bytes){variant.value, variant.value_size}, err);
    }
    if (first == '\0')
        return tarn__fail(err, TARN_ERR_INVALID, "expected a value");
    if (first == 'n')
        return parse_null(parser, column, err);
    if (!tarn__type_is_nested(type))
        return parse_scalar(parser, column, err);
    if (first == '{' && type->kind == TARN_TYPE_ROW)
        return parse_object(parser, keys, column, err);
    if (first == '{' && is_map)
        return parse_items(parser, keys, column, parse_member, err);
    if (first == '[' && type->kind != TARN_TYPE_ROW)
        return parse_items(parser, keys, column, is_map ? parse_pair : parse_element, err);
    return refuse_kind(parser, type, err);
}

tarn_status tarn__parse_row(row_parser *parser, tarn_column *batch, tarn_error *err)
{
    const char *start = parser->at;
    size_t into = parser->into;
    tarn_status status;

    parser->is_named = false;
    if (into == BY_KEYS && *start == '{')
        return parse_object(parser, parser->keys, batch, err);
    if (into == BY_KEYS)
        return tarn__fail_with_remedy(
            err, TARN_ERR_INVALID, TARN_REMEDY_INTO_COLUMN,
            "a record must be an object, unless it is loaded into one column");
    status = parse_value(parser, &parser->keys->members[into], &batch->children[into], err);
    status = in_field(parser, &batch->type->fields[into], status, err);
    return status == TARN_OK ? end_row(parser, batch, start, err) : status;
}
