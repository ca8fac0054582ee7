/*
 * JSON's grammar (RFC 8259), in one pass and without recursion, for every parser of it.
 *
 * A file that includes this defines `struct json_reader` and the functions declared below, which
 * make what it wants of the text. They are bound when it is compiled, so that a parser is one
 * function with its state in registers.
 *
 * A function that reads takes the place where it starts, which is never at a blank, and returns
 * the place after what it read. After a failure, which the reader records, it returns NULL or
 * false.
 */
#ifndef TARN_BASE_JSON_GRAMMAR_H
#define TARN_BASE_JSON_GRAMMAR_H

#include "base/json_token.h"

#define READER_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

#define JSON_EXPECTED "expected "

typedef struct json_reader json_reader;

/* The bracket that would close the innermost container, or 0 outside them all. */
READER_INLINE int json_closer(const json_reader *reader);

/* `at` is at the bracket. */
READER_INLINE bool json_open(json_reader *reader, const uint8_t *at, bool is_object);
READER_INLINE bool json_close(json_reader *reader, const uint8_t *at);

/* Before each value of an array; and of an object, whose key and colon it reads. */
READER_INLINE bool json_take_element(json_reader *reader, const uint8_t *at);
READER_INLINE const uint8_t *json_take_key(json_reader *reader, const uint8_t *at);

/* Any value but a container. `at` is before the end. */
READER_INLINE const uint8_t *json_take_scalar(json_reader *reader, const uint8_t *at);

/* Record a fault at `at`, which reads JSON_EXPECTED and what should be there. Give NULL. */
READER_INLINE const uint8_t *json_refuse(json_reader *reader, const uint8_t *at, const char *fault);

/* Move `*at` past any blanks and give the byte there, or -1 at the end. */
READER_INLINE int json_peek(const uint8_t **at, const uint8_t *end)
{
    if (LIKELY(*at != end && **at > ' '))
        return **at;
    *at = json_skip_space(*at, end);
    return *at < end ? **at : -1;
}

/* After a value: close the containers that end there, and pass the comma if one is still open. */
READER_INLINE const uint8_t *json_read_ends(json_reader *reader, const uint8_t *at,
                                            const uint8_t *end)
{
    for (int closer; (closer = json_closer(reader)) != 0; at++) {
        int byte;

        if (LIKELY(at != end && *at == ','))
            return at + 1;
        byte = json_peek(&at, end);
        if (byte == ',')
            return at + 1;
        if (byte != closer)
            return json_refuse(reader, at,
                               closer == '}' ? JSON_EXPECTED "',' or '}'"
                                             : JSON_EXPECTED "',' or ']'");
        if (!json_close(reader, at))
            return NULL;
    }
    return at;
}

/* Read up to where the next member starts, or to the end of the outermost value. */
READER_INLINE const uint8_t *json_read_step(json_reader *reader, const uint8_t *at,
                                            const uint8_t *end)
{
    int byte = json_peek(&at, end);

    if (byte < 0)
        return json_refuse(reader, at, JSON_EXPECTED "a value");
    if (byte == '{' || byte == '[') {
        if (!json_open(reader, at++, byte == '{'))
            return NULL;
        if (json_peek(&at, end) != json_closer(reader))
            return at;
    } else {
        at = json_take_scalar(reader, at);
    }
    return at ? json_read_ends(reader, at, end) : NULL;
}

/* Blanks before the value are skipped, and nothing after it is read. */
READER_INLINE const uint8_t *json_read_value(json_reader *reader, const uint8_t *at,
                                             const uint8_t *end)
{
    do {
        at = json_read_step(reader, at, end);
        if (!at || !json_closer(reader))
            return at;
        json_peek(&at, end);
        if (json_closer(reader) == '}')
            at = json_take_key(reader, at);
        else if (!json_take_element(reader, at))
            return NULL;
    } while (at);
    return NULL;
}

#endif
