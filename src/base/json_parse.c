/*
 * JSON text to Jansson's values, as RFC 8259 defines it.
 *
 * Jansson's own parser is not used: when an allocation fails, its lexer drops the character in hand
 * and goes on, which changes a string silently or reads past a buffer. As in that parser, integers
 * beyond 64 bits are refused, and by default the last of two equal keys wins and \u0000 is refused.
 */
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "base/json_grammar.h"
#include "base/number.h"
#include "base/utf8.h"

/* Room for the deepest type, at three levels for each ROW. */
#define MAX_JSON_DEPTH 1000

struct json_reader {
    const uint8_t *at; /* in a token; after a failure, at the fault */
    const uint8_t *end;
    bool is_exact;     /* a key may not repeat, and a string that is no key may hold \u0000 */
    const char *fault; /* NULL after a failure means that memory ran out */
    tarn__buf key_text, string_text; /* where they have escapes */
    tarn_str key;                    /* of the next value, in an object */
    json_t *root;
    size_t depth;
    json_t **open; /* the containers, which the root owns */
};

static bool fail(json_reader *parser, const char *fault)
{
    parser->fault = parser->at < parser->end ? fault : "the text ends too soon";
    return false;
}

/* Read `text` if it comes next, with no blank before it. */
static bool take(json_reader *parser, const char *text)
{
    size_t size = strlen(text);

    if ((size_t)(parser->end - parser->at) < size || memcmp(parser->at, text, size) != 0)
        return false;
    parser->at += size;
    return true;
}

/* ---- Strings ---- */

static bool read_escape(json_reader *parser, tarn__buf *text)
{
    json_escape escape = json_read_escape(parser->at, parser->end);
    uint8_t bytes[4];

    if (escape.expected || (escape.code_point == 0 && !parser->is_exact))
        return fail(parser, "invalid escape");
    if (json_is_surrogate(escape.code_point))
        return fail(parser, "half of a surrogate pair");
    parser->at = escape.end;
    return tarn__buf_append(text, bytes, tarn__utf8_encode(escape.code_point, bytes));
}

/* After the opening quote. `*out` is in the input, or in `text` if it has escapes. */
static bool read_string(json_reader *parser, tarn__buf *text, tarn_str *out)
{
    for (tarn__buf_clear(text);;) {
        const uint8_t *run = parser->at;
        const uint8_t *at = run;

        while (at < parser->end && *at != '"' && *at != '\\' && *at >= ' ')
            at++;
        size_t size = (size_t)(at - run);

        parser->at = at;
        if (at == parser->end || *at < ' ')
            return fail(parser, "a control character in a string");
        if ((text->size || *at == '\\') && !tarn__buf_append(text, run, size))
            return false;
        if (take(parser, "\"")) {
            *out = text->size ? (tarn_str){(const char *)text->data, text->size}
                              : (tarn_str){(const char *)run, size};
            return true;
        }
        if (!read_escape(parser, text))
            return false;
    }
}

/* ---- Values ---- */

static json_t *read_number(json_reader *parser)
{
    json_numeral number = json_read_numeral(parser->at, parser->end);
    tarn_str text = {(const char *)parser->at, (size_t)(number.end - parser->at)};
    bool is_integer = number.scale == 0 && !number.has_exponent;
    int64_t integer = 0;
    double real = 0;

    parser->at = number.end;
    if (!number.is_valid) {
        fail(parser, text.size == 0 ? "expected a value" : "expected a digit");
        return NULL;
    }
    if (is_integer && tarn__parse_int64(text, &integer))
        return json_integer(integer);
    if (!is_integer && tarn__parse_double(text, &real) && isfinite(real))
        return json_real(real);
    parser->at -= text.size;
    fail(parser, "the number is too large");
    return NULL;
}

static json_t *read_scalar(json_reader *parser)
{
    tarn_str text;

    if (take(parser, "\""))
        return read_string(parser, &parser->string_text, &text)
                   ? json_stringn_nocheck(text.data, text.size)
                   : NULL;
    if (take(parser, "true"))
        return json_true();
    if (take(parser, "false"))
        return json_false();
    return take(parser, "null") ? json_null() : read_number(parser);
}

/* Give a value, or the NULL of a failure, to the innermost container. */
static bool add_value(json_reader *parser, json_t *value)
{
    tarn_str key = parser->key;

    if (!value || parser->depth == 0) {
        parser->root = value ? value : parser->root;
        return value != NULL;
    }
    json_t *container = parser->open[parser->depth - 1];
    size_t members = json_object_size(container);

    if (json_is_array(container))
        return tarn__json_push(container, value);
    if (json_object_setn_new_nocheck(container, key.data, key.size, value) != 0)
        return false;
    if (parser->is_exact && json_object_size(container) == members)
        return fail(parser, "a key is given twice");
    return !parser->is_exact || !key.size || !memchr(key.data, '\0', key.size) ||
           fail(parser, "a key holds \\u0000");
}

/* ---- For the grammar ---- */

READER_INLINE int json_closer(const json_reader *reader)
{
    if (reader->depth == 0)
        return 0;
    return json_is_object(reader->open[reader->depth - 1]) ? '}' : ']';
}

READER_INLINE bool json_open(json_reader *reader, const uint8_t *at, bool is_object)
{
    reader->at = at + 1;
    if (reader->depth == MAX_JSON_DEPTH)
        return fail(reader, "it is nested too deeply");
    json_t *container = is_object ? json_object() : json_array();

    if (!add_value(reader, container))
        return false;
    reader->open[reader->depth++] = container;
    return true;
}

READER_INLINE bool json_close(json_reader *reader, const uint8_t *at)
{
    (void)at;
    reader->depth--;
    return true;
}

READER_INLINE bool json_take_element(json_reader *reader, const uint8_t *at)
{
    (void)reader;
    (void)at;
    return true;
}

READER_INLINE const uint8_t *json_take_key(json_reader *reader, const uint8_t *at)
{
    reader->at = at;
    if (!take(reader, "\""))
        return json_refuse(reader, at, "expected a key in double quotes");
    if (!read_string(reader, &reader->key_text, &reader->key))
        return NULL;
    at = reader->at;
    return json_peek(&at, reader->end) == ':' ? at + 1 : json_refuse(reader, at, "expected ':'");
}

READER_INLINE const uint8_t *json_take_scalar(json_reader *reader, const uint8_t *at)
{
    reader->at = at;
    return add_value(reader, read_scalar(reader)) ? reader->at : NULL;
}

READER_INLINE const uint8_t *json_refuse(json_reader *reader, const uint8_t *at, const char *fault)
{
    reader->at = at;
    fail(reader, fault);
    return NULL;
}

/* ---- Documents ---- */

static json_t *read_document(json_reader *parser)
{
    const uint8_t *text = parser->at;

    parser->at += tarn__utf8_valid_size(text, (size_t)(parser->end - text));
    if (parser->at < parser->end) {
        fail(parser, "it is not UTF-8");
        return NULL;
    }
    parser->at = text;
    if (take(parser, "\xEF\xBB\xBF")) {
        parser->at = text;
        fail(parser, "it starts with a byte-order mark");
        return NULL;
    }
    const uint8_t *rest = json_read_value(parser, text, parser->end);

    tarn__buf_free(&parser->key_text);
    tarn__buf_free(&parser->string_text);
    if (rest) {
        parser->at = json_skip_space(rest, parser->end);
        if (parser->at == parser->end)
            return parser->root;
        fail(parser, "more text follows the value");
    }
    json_decref(parser->root);
    return NULL;
}

json_t *tarn__json_parse_exact(tarn_str text, const char **fault)
{
    const uint8_t *start = (const uint8_t *)text.data;
    json_t *open[MAX_JSON_DEPTH];
    json_reader parser = {.at = start, .end = start + text.size, .is_exact = true, .open = open};
    json_t *json = read_document(&parser);

    *fault = parser.fault;
    return json;
}

tarn_status tarn__json_parse(const char *text, size_t size, tarn_status invalid, json_t **out,
                             tarn_error *err)
{
    *out = NULL;
    if (size == 0)
        return tarn__fail(err, invalid, "it is empty, and should be JSON");
    json_t *open[MAX_JSON_DEPTH];
    json_reader parser = {
        .at = (const uint8_t *)text, .end = (const uint8_t *)text + size, .open = open};

    *out = read_document(&parser);
    if (*out)
        return TARN_OK;
    if (!parser.fault)
        return tarn__out_of_memory(err);
    size_t offset = (size_t)((const char *)parser.at - text);
    tarn_error place = {0};

    tarn__error_locate(&place, text, offset);
    tarn_error_set(err, invalid, "bad JSON at line %" PRId64 ", column %" PRId64 ": %s", place.line,
                   place.column, parser.fault);
    tarn__error_locate(err, text, offset);
    return invalid;
}
