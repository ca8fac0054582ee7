/* Text, with no regard for the locale. */
#ifndef TARN_BASE_TEXT_H
#define TARN_BASE_TEXT_H

#include "base/buf.h"

static inline tarn_str str_of(const char *text)
{
    return (tarn_str){text, strlen(text)};
}

static inline bool str_equal(tarn_str a, tarn_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool ascii_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool ascii_is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

/* 0 to 15, or -1. */
static inline int hex_digit_value(int c)
{
    if (ascii_is_digit(c))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tarn__ends_with(const char *text, const char *suffix);

/* Whether `text` is `word`, ignoring ASCII case. */
bool tarn__equal_fold(tarn_str text, const char *word);

/* Without ASCII white space at either end. */
tarn_str tarn__trim(tarn_str text);

/* New strings to free(), or NULL when out of memory. tarn__strndup() copies exactly `size`. */
char *tarn__strdup(const char *text);
char *tarn__strndup(const char *text, size_t size);
char *tarn__format(const char *format, ...) TARN_PRINTF(1, 2);

/* SQL's LIKE over UTF-8, case-sensitive: `%` is any run and `_` one character. `escape` makes the
 * next character literal, or is '\0' for none. */
bool tarn__like(tarn_str text, tarn_str pattern, char escape);

/* For "did you mean": start with {.typed = word}, offer each name, then read `best`. */
typedef struct tarn__suggestion {
    const char *typed;
    const char *best; /* the nearest of the names offered, or NULL if none is near */
    size_t distance;
} tarn__suggestion;
void tarn__suggest(tarn__suggestion *suggestion, const char *name);

bool tarn__write_hex(tarn__buf *out, const void *data, size_t size);
bool tarn__write_base64(tarn__buf *out, const void *data, size_t size);

/* These append the bytes. False for bad text, or with `out->failed` set when out of memory. */
bool tarn__read_hex(tarn__buf *out, tarn_str text);
bool tarn__read_base64(tarn__buf *out, tarn_str text);
bool tarn__percent_decode(tarn__buf *out, tarn_str text);

/* %XX for all but letters, digits, `-._~` and the characters in `keep`. */
bool tarn__percent_encode(tarn__buf *out, tarn_str text, const char *keep);

/* With its quotes. Bytes that are not UTF-8 become U+FFFD, so the result is always JSON. */
bool tarn__write_json_string(tarn__buf *out, const char *text, size_t size);

#endif
