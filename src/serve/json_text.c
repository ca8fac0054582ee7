#include "serve/json_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* ---- Writing ---- */

static void append(serve_text *text, const char *data, size_t size)
{
    if (text->has_failed)
        return;
    if (text->capacity - text->size <= size) {
        size_t capacity = 2 * (text->size + size) + 512;
        char *grown = realloc(text->data, capacity);

        text->has_failed = !grown;
        if (!grown)
            return;
        text->data = grown;
        text->capacity = capacity;
    }
    memcpy(text->data + text->size, data, size);
    text->size += size;
    text->data[text->size] = '\0';
}

static void append_word(serve_text *text, const char *word)
{
    append(text, word, strlen(word));
}

static void append_escaped(serve_text *text, const char *string)
{
    json_t *json = json_string(string);
    char *escaped = json_dumps(json, JSON_ENCODE_ANY);

    text->has_failed |= !escaped;
    if (escaped)
        append_word(text, escaped);
    free(escaped);
    json_decref(json);
}

static void append_string(serve_text *text, const char *string)
{
    const char *at = string;

    while (at && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
        at++;
    if (!string) {
        append_word(text, "null");
    } else if (*at) {
        append_escaped(text, string);
    } else {
        append_word(text, "\"");
        append(text, string, (size_t)(at - string));
        append_word(text, "\"");
    }
}

static void append_integer(serve_text *text, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];

    append(text, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, number));
}

static void append_format(serve_text *text, const char *piece, size_t size)
{
    append(text, piece, size);
    if (text->has_failed)
        return;
    for (char *at = text->data + text->size - size; *at; at++)
        if (*at == '\'')
            *at = '"';
}

void serve_text_add(serve_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%')); format = mark + 2) {
        append_format(text, format, (size_t)(mark - format));
        if (mark[1] == 's') {
            append_string(text, va_arg(arguments, const char *));
        } else if (mark[1] == 'd') {
            append_integer(text, va_arg(arguments, int64_t));
        } else if (mark[1] == 'b') {
            append_word(text, va_arg(arguments, int) ? "true" : "false");
        } else {
            tarn_str json = va_arg(arguments, tarn_str);

            append(text, json.data, json.size);
        }
    }
    append_format(text, format, strlen(format));
    va_end(arguments);
}

/* ---- Reading. Whatever the text, nothing goes past its NUL. ---- */

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

/* To the comma or the brace that follows a member's value. */
static const char *skip_value(const char *at)
{
    static const bool STOPS[256] = {[0] = true,   ['"'] = true, [','] = true, ['['] = true,
                                    [']'] = true, ['{'] = true, ['}'] = true};

    for (size_t depth = 0;;) {
        while (!STOPS[(unsigned char)*at])
            at++;
        bool opens = *at == '[' || *at == '{';

        if (*at == '"') {
            at = skip_string(at);
            continue;
        }
        if (!*at || (depth == 0 && !opens))
            return at;
        if (*at++ != ',')
            depth = opens ? depth + 1 : depth - 1;
    }
}

/* As in the library's parser, the last of two equal keys wins. */
void serve_text_find(const char *json, const char *const *keys, size_t count, tarn_str *values)
{
    memset(values, 0, count * sizeof *values);
    for (const char *key = strchr(json, '"'); key;) {
        const char *after = skip_string(key);
        const char *value = after + strspn(after, BLANKS ":");
        const char *end = skip_value(value);

        for (size_t i = 0; i < count; i++)
            if ((size_t)(after - key) == strlen(keys[i]) + 2 &&
                memcmp(key + 1, keys[i], strlen(keys[i])) == 0)
                values[i] = (tarn_str){value, (size_t)(end - value)};
        key = *end == ',' ? strchr(end, '"') : NULL;
    }
}
