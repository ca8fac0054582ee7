/* JSON's strings and numbers in full, and the parser's messages. */
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "variant/json_parser.h"

#define MAX_QUOTED_WORD 24

const uint8_t *tarn__json_fail(json_parser *parser, const uint8_t *at, const char *cause)
{
    if (cause)
        (void)tarn__builder_fail(parser->builder, TARN_ERR_INVALID, "%s", cause);
    parser->fault = at;
    return NULL;
}

static void describe(const uint8_t *at, const uint8_t *end, char *out, size_t size)
{
    uint32_t code_point;
    int length = 0;

    while (length < MAX_QUOTED_WORD && at + length < end && json_is_word_byte(at[length]))
        length++;
    if (at == end)
        (void)snprintf(out, size, "the end of the text");
    else if (*at == '\'')
        (void)snprintf(out, size, "a single quote");
    else if (*at >= ' ' && *at < 0x7F)
        (void)snprintf(out, size, "'%.*s'", MAX_OF(length, 1), (const char *)at);
    else if (tarn__utf8_decode(at, (size_t)(end - at), &code_point))
        (void)snprintf(out, size, "the character U+%04X", (unsigned)code_point);
    else
        (void)snprintf(out, size, "the byte 0x%02X, which is not UTF-8", *at);
}

const uint8_t *tarn__json_expected(json_parser *parser, const uint8_t *at, const char *wanted)
{
    char found[64];

    describe(at, parser->end, found, sizeof found);
    (void)tarn__builder_fail(parser->builder, TARN_ERR_INVALID, "expected %s, but found %s", wanted,
                             found);
    return tarn__json_fail(parser, at, NULL);
}

/* `\uXXXX`, from the backslash on. */
static const uint8_t *read_code_unit(json_parser *parser, const uint8_t *at, uint32_t *unit)
{
    *unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = at + i < parser->end ? hex_digit_value(at[i]) : -1;

        if (digit < 0)
            return tarn__json_expected(parser, at + i, "four hexadecimal digits after \\u");
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return at + 6;
}

static const uint8_t *read_code_point(json_parser *parser, const uint8_t *at, uint32_t *code_point)
{
    const uint8_t *next = read_code_unit(parser, at, code_point);
    size_t left;
    uint32_t low = 0;

    if (!next || *code_point < 0xD800 || *code_point > 0xDFFF)
        return next;
    left = MIN_OF((size_t)(parser->end - next), 2);
    if (*code_point < 0xDC00 && memcmp(next, "\\u", left) == 0) {
        if (left < 2)
            return tarn__json_expected(parser, parser->end, "the rest of a surrogate pair");
        next = read_code_unit(parser, next, &low);
        if (!next)
            return NULL;
    }
    if (low < 0xDC00 || low > 0xDFFF)
        return tarn__json_fail(parser, at, "half of a surrogate pair cannot be stored as UTF-8");
    *code_point = 0x10000 + ((*code_point - 0xD800) << 10) + (low - 0xDC00);
    return next;
}

static const uint8_t *read_escape(json_parser *parser, const uint8_t *at, uint32_t *code_point)
{
    static const uint8_t meanings[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                          ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    uint8_t letter = at + 1 < parser->end ? at[1] : 0;

    if (letter == 'u')
        return read_code_point(parser, at, code_point);
    if (letter >= sizeof meanings || !meanings[letter])
        return tarn__json_expected(parser, at + 1, "one of \" \\ / b f n r t u after a backslash");
    *code_point = meanings[letter];
    return at + 2;
}

static const uint8_t *control_character(json_parser *parser, const uint8_t *at)
{
    if (*at == '\n' || *at == '\r')
        return tarn__json_fail(parser, at, "the line ends inside a string");
    (void)tarn__builder_fail(parser->builder, TARN_ERR_INVALID,
                             "the control character U+%04X must be escaped in a string", *at);
    return tarn__json_fail(parser, at, NULL);
}

/* Escapes are ASCII, so the text can be checked as it was written. */
static const uint8_t *check_utf8(json_parser *parser, const uint8_t *start, const uint8_t *quote)
{
    const uint8_t *bad = start + tarn__utf8_valid_size(start, (size_t)(quote - start));

    if (bad == quote)
        return quote + 1;
    (void)tarn__builder_fail(parser->builder, TARN_ERR_INVALID,
                             "the byte 0x%02X is not UTF-8; convert the text from its encoding",
                             *bad);
    return tarn__json_fail(parser, bad, NULL);
}

const uint8_t *tarn__json_read_text(json_parser *parser, const uint8_t *at, size_t gap,
                                    size_t *size)
{
    tarn_variant_builder *builder = parser->builder;
    const uint8_t *start = at;
    bool is_ascii = true;
    size_t used = gap;

    for (;;) {
        uint8_t *to = tarn__builder_room(builder, used);
        uint32_t code_point = 0;
        size_t room;
        json_run run;

        if (!to)
            return tarn__json_fail(parser, start - 1, NULL);
        room = builder->scalars.capacity - builder->scalars.size - used - VARIANT_SLACK;
        run = builder->copy_plain(to + used, at, MIN_OF(room, (size_t)(parser->end - at)));
        is_ascii &= run.is_ascii;
        used += run.size;
        at += run.size;
        if (at == parser->end)
            return tarn__json_expected(parser, at, "the rest of a string");
        if (*at == '"') {
            *size = used - gap;
            return is_ascii ? at + 1 : check_utf8(parser, start, at);
        }
        if (*at < ' ')
            return control_character(parser, at);
        if (*at == '\\') {
            at = read_escape(parser, at, &code_point);
            if (!at)
                return NULL;
            used += tarn__utf8_encode(code_point, to + used);
        }
    }
}

static const uint8_t *read_digits(json_parser *parser, const uint8_t *at)
{
    if (at == parser->end || !ascii_is_digit(*at))
        return tarn__json_expected(parser, at, "a digit");
    while (at < parser->end && ascii_is_digit(*at))
        at++;
    return at;
}

/* Store a number without an exponent exactly. Returns 0 if it has too many digits. */
static size_t store_exact(uint8_t *to, const uint8_t *start, const uint8_t *end, size_t scale)
{
    int128 unscaled = 0;
    int digits = 0;

    if (scale > MAX_DECIMAL_DIGITS)
        return 0;
    for (const uint8_t *at = start; at < end; at++) {
        if (!ascii_is_digit(*at) || (digits == 0 && *at == '0'))
            continue;
        if (++digits > MAX_DECIMAL_DIGITS)
            return 0;
        unscaled = unscaled * 10 + (*at - '0');
    }
    if (*start == '-')
        unscaled = -unscaled;
    if (scale == 0 && unscaled == (int64_t)unscaled)
        return store_int(to, integer_tag((int64_t)unscaled), (int64_t)unscaled);
    return store_decimal(to, decimal_tag(MAX_OF(digits, (int)scale)), unscaled, (int)scale);
}

static const uint8_t *add_number(json_parser *parser, const uint8_t *start, const uint8_t *end,
                                 size_t scale, bool has_exponent)
{
    tarn__buf *scalars = &parser->builder->scalars;
    uint8_t *to = scalars->data + scalars->size;
    size_t size = has_exponent ? 0 : store_exact(to, start, end, scale);
    double real;

    if (size == 0) {
        if (!tarn__parse_double((tarn_str){(const char *)start, (size_t)(end - start)}, &real) ||
            isinf(real))
            return tarn__json_fail(parser, start, "the number is too large for a double");
        size = store_double(to, real);
    }
    scalars->size += size;
    return end;
}

const uint8_t *tarn__json_read_any_number(json_parser *parser, const uint8_t *at)
{
    const uint8_t *start = at;
    const uint8_t *first_digit = at + (*at == '-');
    const uint8_t *end = parser->end;
    bool has_exponent;
    size_t scale = 0;

    at = read_digits(parser, first_digit);
    if (at && *first_digit == '0' && at - first_digit > 1)
        return tarn__json_fail(parser, start, "a number may not start with a zero");
    if (at && at < end && *at == '.') {
        const uint8_t *fraction = at + 1;

        at = read_digits(parser, fraction);
        scale = at ? (size_t)(at - fraction) : 0;
    }
    has_exponent = at && at < end && (*at | 0x20) == 'e';
    if (has_exponent)
        at = read_digits(parser, at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')));
    if (!at)
        return NULL;
    if (at < end && json_is_word_byte(*at))
        return tarn__json_expected(parser, at, "the end of a number");
    if (at == end && parser->builder->depth > 0)
        return tarn__json_expected(parser, at, "the rest of an object or array");
    return add_number(parser, start, at, scale, has_exponent);
}
