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
#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"

/* Room for the deepest type, at three levels for each ROW. */
#define MAX_JSON_DEPTH 1000

typedef struct json_parser {
    const char *at;
    const char *end;
    bool is_exact;     /* a key may not repeat, and a string that is no key may hold \u0000 */
    const char *fault; /* NULL after a failure means that memory ran out */
    tarn__buf scratch; /* a stack of the unescaped strings in use */
} json_parser;

/* A string's content: in the text itself, or if `data` is NULL at `offset` in the scratch. */
typedef struct json_piece {
    const char *data;
    size_t offset;
    size_t size;
} json_piece;

static json_t *read_value(json_parser *parser, int depth);

static bool fail(json_parser *parser, const char *fault)
{
    parser->fault = parser->at < parser->end ? fault : "the text ends too soon";
    return false;
}

static char peek(json_parser *parser)
{
    for (; parser->at < parser->end; parser->at++)
        if (*parser->at != ' ' && *parser->at != '\n' && *parser->at != '\r' && *parser->at != '\t')
            return *parser->at;
    return '\0';
}

/* Read `text` if it comes next, with no blank before it. */
static bool take(json_parser *parser, const char *text)
{
    size_t size = strlen(text);

    if ((size_t)(parser->end - parser->at) < size || memcmp(parser->at, text, size) != 0)
        return false;
    parser->at += size;
    return true;
}

static bool take_mark(json_parser *parser, char mark)
{
    if (peek(parser) != mark)
        return false;
    parser->at++;
    return true;
}

/* ---- Strings ---- */

static bool read_unit(json_parser *parser, uint32_t *unit)
{
    *unit = 0;
    if (!take(parser, "\\u"))
        return false;
    for (int i = 0; i < 4; i++, parser->at++) {
        int digit = parser->at < parser->end ? hex_digit_value(*parser->at) : -1;

        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

static bool read_escape(json_parser *parser)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter =
        parser->end - parser->at > 1 ? memchr(letters, parser->at[1], sizeof letters - 1) : NULL;
    uint32_t code = 0;
    uint32_t low = 0;
    uint8_t bytes[4];

    if (letter) {
        parser->at += 2;
        return tarn__buf_append(&parser->scratch, &meanings[letter - letters], 1);
    }
    if (!read_unit(parser, &code) || (code == 0 && !parser->is_exact))
        return fail(parser, "invalid escape");
    if (code >= 0xd800 && code <= 0xdfff) {
        if (code >= 0xdc00 || !read_unit(parser, &low) || low < 0xdc00 || low > 0xdfff)
            return fail(parser, "half of a surrogate pair");
        code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    return tarn__buf_append(&parser->scratch, bytes, tarn__utf8_encode(code, bytes));
}

/* After the opening quote. */
static bool read_string(json_parser *parser, json_piece *out)
{
    size_t offset = parser->scratch.size;

    for (;;) {
        const char *run = parser->at;
        const char *at = run;

        while (at < parser->end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
            at++;
        size_t size = (size_t)(at - run);

        parser->at = at;
        if (take(parser, "\"")) {
            *out = (json_piece){run, offset, size};
            if (parser->scratch.size == offset)
                return true;
            *out = (json_piece){NULL, offset, parser->scratch.size - offset + size};
            return tarn__buf_append(&parser->scratch, run, size);
        }
        if (at == parser->end || *at != '\\')
            return fail(parser, "a control character in a string");
        if (!tarn__buf_append(&parser->scratch, run, size) || !read_escape(parser))
            return false;
    }
}

/* The bytes, which last until the next string is read. */
static const char *pop_string(json_parser *parser, json_piece piece)
{
    parser->scratch.size = piece.offset;
    return piece.data ? piece.data : (const char *)parser->scratch.data + piece.offset;
}

/* ---- Values ---- */

static bool take_digits(json_parser *parser)
{
    const char *first = parser->at;

    while (parser->at < parser->end && ascii_is_digit(*parser->at))
        parser->at++;
    return parser->at > first;
}

static json_t *read_number(json_parser *parser)
{
    const char *first = parser->at;
    int64_t integer = 0;
    double real = 0;

    take(parser, "-");
    bool ok = take(parser, "0") || take_digits(parser);
    const char *integer_end = parser->at;

    if (ok && take(parser, "."))
        ok = take_digits(parser);
    if (ok && (take(parser, "e") || take(parser, "E"))) {
        if (!take(parser, "+"))
            take(parser, "-");
        ok = take_digits(parser);
    }
    if (!ok) {
        fail(parser, parser->at == first ? "expected a value" : "expected a digit");
        return NULL;
    }
    tarn_str text = {first, (size_t)(parser->at - first)};

    if (parser->at == integer_end && tarn__parse_int64(text, &integer))
        return json_integer(integer);
    if (parser->at > integer_end && tarn__parse_double(text, &real) && isfinite(real))
        return json_real(real);
    parser->at = first;
    fail(parser, "the number is too large");
    return NULL;
}

static bool read_member(json_parser *parser, json_t *object, int depth)
{
    json_piece key = {0};

    if (!take_mark(parser, '"'))
        return fail(parser, "expected a key in double quotes");
    if (!read_string(parser, &key))
        return false;
    if (!take_mark(parser, ':'))
        return fail(parser, "expected ':'");
    json_t *value = read_value(parser, depth);
    const char *name = pop_string(parser, key);
    size_t members = json_object_size(object);

    if (json_object_setn_new_nocheck(object, name, key.size, value) != 0)
        return false;
    if (parser->is_exact && json_object_size(object) == members)
        return fail(parser, "a key is given twice");
    return !parser->is_exact || !memchr(name, '\0', key.size) ||
           fail(parser, "a key holds \\u0000");
}

/* After the opening bracket. */
static bool fill(json_parser *parser, json_t *container, char close, int depth)
{
    if (depth > MAX_JSON_DEPTH)
        return fail(parser, "it is nested too deeply");
    if (take_mark(parser, close))
        return true;
    do {
        if (close == '}' ? !read_member(parser, container, depth)
                         : !tarn__json_push(container, read_value(parser, depth)))
            return false;
    } while (take_mark(parser, ','));
    return take_mark(parser, close) ||
           fail(parser, close == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static json_t *read_value(json_parser *parser, int depth)
{
    char first = peek(parser);
    json_piece piece = {0};

    if (first == '{' || first == '[') {
        json_t *container = first == '{' ? json_object() : json_array();

        parser->at++;
        if (container && fill(parser, container, first == '{' ? '}' : ']', depth + 1))
            return container;
        json_decref(container);
        return NULL;
    }
    if (take(parser, "\""))
        return read_string(parser, &piece)
                   ? json_stringn_nocheck(pop_string(parser, piece), piece.size)
                   : NULL;
    if (take(parser, "true"))
        return json_true();
    if (take(parser, "false"))
        return json_false();
    return take(parser, "null") ? json_null() : read_number(parser);
}

static json_t *read_document(json_parser *parser)
{
    const char *text = parser->at;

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
    json_t *json = read_value(parser, 0);

    tarn__buf_free(&parser->scratch);
    if (!json)
        return NULL;
    peek(parser);
    if (parser->at == parser->end)
        return json;
    fail(parser, "more text follows the value");
    json_decref(json);
    return NULL;
}

json_t *tarn__json_parse_exact(tarn_str text, const char **fault)
{
    json_parser parser = {.at = text.data, .end = text.data + text.size, .is_exact = true};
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
    json_parser parser = {.at = text, .end = text + size};

    *out = read_document(&parser);
    if (*out)
        return TARN_OK;
    if (!parser.fault)
        return tarn__out_of_memory(err);
    tarn_error place = {0};

    tarn__error_locate(&place, text, (size_t)(parser.at - text));
    tarn_error_set(err, invalid, "bad JSON at line %" PRId64 ", column %" PRId64 ": %s", place.line,
                   place.column, parser.fault);
    tarn__error_locate(err, text, (size_t)(parser.at - text));
    return invalid;
}
