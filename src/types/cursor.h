/*
 * Reading the SQL text of types, columns and column paths, a token at a time.
 *
 * Functions that can fail return false or NULL and leave the reason in the cursor's `status` and
 * `err`. Each first skips blanks. Strings that they return are in the cursor's arena.
 */
#ifndef TARN_TYPES_CURSOR_H
#define TARN_TYPES_CURSOR_H

#include "base/error.h"
#include "types/type.h"

/* The bytes of a default value that needs no quotes. */
#define NUMBER_BYTES "0123456789+-.eE"

typedef struct text_cursor {
    const char *start;
    const char *at;
    const char *end;
    const char *subject; /* what is being read, for messages: "type" */
    tarn__arena *arena;
    tarn_error *err;
    tarn_status status;
    tarn_status invalid; /* the status for bad syntax */
    bool in_cast;        /* bare TIMESTAMP, BINARY and VARCHAR mean what they do to Spark */
    bool paimon_only;    /* accept only what Paimon reads inside a JSON string */
} text_cursor;

/* False if the text is not UTF-8 or holds a NUL. */
bool tarn__cursor_open(text_cursor *cursor, tarn__arena *arena, const char *subject,
                       const char *text, size_t size, tarn_error *err);

/* These record a failure at the current position, and return false. */
bool tarn__cursor_fail(text_cursor *cursor, const char *format, ...) TARN_PRINTF(2, 3);
bool tarn__cursor_expected(text_cursor *cursor, const char *what);
bool tarn__cursor_out_of_memory(text_cursor *cursor);

/* The next byte, unread; 0 at the end. */
char tarn__cursor_peek(text_cursor *cursor);

/* Read a mark, or a keyword given in upper case, if it comes next. These never fail. */
bool tarn__cursor_accept(text_cursor *cursor, char mark);
bool tarn__cursor_accept_word(text_cursor *cursor, const char *keyword);

bool tarn__cursor_expect(text_cursor *cursor, char mark);
bool tarn__cursor_expect_word(text_cursor *cursor, const char *keyword);
bool tarn__cursor_expect_end(text_cursor *cursor, const char *otherwise);

/* The bare word that comes next, unread; empty if there is none. */
tarn_str tarn__cursor_word(text_cursor *cursor);

/* Whether `text` needs no quotes as a name. */
bool tarn__is_bare_column_name(const char *text);

/* Text between two of whichever quote comes next, where a doubled quote is one. */
const char *tarn__cursor_quoted(text_cursor *cursor);

/* A bare word, or text in backticks or double quotes. */
const char *tarn__cursor_name(text_cursor *cursor);

/* Digits that make a number from `low` to `high`. `what` names it in a message. */
bool tarn__cursor_number(text_cursor *cursor, const char *what, int32_t low, int32_t high,
                         int32_t *out);

/* ---- The grammar, in type_parse.c. Field ids are left at 0. ---- */

/* A type with its nullability, lying inside `depth` other types. */
const tarn_type *tarn__cursor_type(text_cursor *cursor, int depth);

/* What follows a column's name: its type, default value and comment. */
bool tarn__cursor_column(text_cursor *cursor, int depth, tarn_field *field);

/* Whether a VECTOR can hold `element`. */
static inline bool tarn__is_vector_element(const tarn_type *element)
{
    return element->kind >= TARN_TYPE_BOOLEAN && element->kind <= TARN_TYPE_DOUBLE;
}

#endif
