/*
 * What the parts of the JSON parser share. A function that reads takes the place where it starts
 * and returns the place after what it read, or NULL once a failure has been recorded.
 */
#ifndef TARN_VARIANT_JSON_PARSER_H
#define TARN_VARIANT_JSON_PARSER_H

#include "variant/builder.h"

typedef struct json_parser {
    tarn_variant_builder *builder;
    const uint8_t *start;
    const uint8_t *end;
    const uint8_t *fault;      /* `end` if the text is cut short */
    const uint8_t *padded_end; /* from any place before it, TEXT_PADDING bytes can be read */
} json_parser;

/* Fail at `at`, saying what should have been there and what is. */
const uint8_t *tarn__json_expected(json_parser *parser, const uint8_t *at, const char *wanted);

/* Fail at `at` with this cause; with NULL, for the failure that the builder has recorded. */
const uint8_t *tarn__json_fail(json_parser *parser, const uint8_t *at, const char *cause);

/*
 * Decode the string whose opening quote is just before `at`, to `gap` bytes past the builder's
 * scalars. The slack is there after it.
 */
const uint8_t *tarn__json_read_text(json_parser *parser, const uint8_t *at, size_t gap,
                                    size_t *size);

/* Add a number that is too long for 64 bits, has an exponent or is malformed. The room is there. */
const uint8_t *tarn__json_read_any_number(json_parser *parser, const uint8_t *at);

/* Whether a number or a word would run on into this byte. */
static inline bool json_is_word_byte(uint8_t byte)
{
    return (uint8_t)((byte | 0x20) - 'a') < 26 || (uint8_t)(byte - '0') < 10 || byte == '.' ||
           byte == '-' || byte == '+' || byte == '_';
}

#endif
