/* Options from a file of `key=value` lines. */
#include <stdlib.h>

#include "base/encoding.h"
#include "base/options.h"
#include "base/text.h"
#include "base/utf8.h"

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static bool has_at(tarn_str text, size_t at, const char *part)
{
    return at + strlen(part) <= text.size && memcmp(text.data + at, part, strlen(part)) == 0;
}

static bool starts_comment(tarn_str text, size_t at)
{
    return at > 0 && ascii_is_space(text.data[at - 1]) &&
           (text.data[at] == '#' || text.data[at] == ';');
}

static tarn_status read_key(tarn_str line, const char *equals, tarn_str *out, tarn_error *err)
{
    tarn_str key = tarn__trim((tarn_str){line.data, equals ? (size_t)(equals - line.data) : 0});
    bool is_quoted = key.size >= 2 && is_quote(*key.data) && key.data[key.size - 1] == *key.data;

    if (*line.data == '[' || *line.data == '{' || *line.data == '<')
        return tarn__fail(err, TARN_ERR_INVALID, "expected key=value, not a section, JSON or XML");
    if (!is_quoted && memchr(line.data, ':', equals ? key.size : line.size))
        return tarn__fail(err, TARN_ERR_INVALID, "expected key=value, not key: value");
    if (!equals)
        return tarn__fail(err, TARN_ERR_INVALID, "expected key=value");
    *out = is_quoted ? (tarn_str){key.data + 1, key.size - 2} : key;
    bool is_plain = out->size > 0;

    for (size_t i = 0; i < out->size; i++)
        is_plain = is_plain && out->data[i] > ' ' && out->data[i] <= '~' && out->data[i] != '"';
    return is_plain
               ? TARN_OK
               : tarn__fail(err, TARN_ERR_INVALID,
                            "expected key=value, with a key of ASCII characters and no blanks");
}

/* The closing quote is the first that only a comment, or nothing, follows. */
static bool unquote(tarn_str *value)
{
    for (size_t end = 1; end < value->size; end++) {
        size_t next = end + 1;

        if (value->data[end] != *value->data)
            continue;
        while (next < value->size && ascii_is_space(value->data[next]))
            next++;
        if (next == value->size || starts_comment(*value, next)) {
            *value = (tarn_str){value->data + 1, end - 1};
            return true;
        }
    }
    return false;
}

/* What other kinds of config file, or the eye, would read otherwise in a bare value; or NULL. */
static const char *doubt_about(tarn_str rest, tarn_str value)
{
    static const char no_break_space[] = "\xC2\xA0";

    for (size_t i = 0; i < rest.size; i++) {
        if (starts_comment(rest, i))
            return "is followed by what may be a comment";
        if (has_at(rest, i, "\\:") || has_at(rest, i, "\\="))
            return "has a backslash that Java would take for an escape";
    }
    if (value.size > 0 && value.data[value.size - 1] == '\\')
        return "ends in a backslash, which does not join lines";
    if (has_at(value, 0, "\xE2\x80\x9C") || has_at(value, 0, "\xE2\x80\x98"))
        return "starts with a curly quote";
    if (has_at(value, 0, no_break_space) ||
        (value.size >= 2 && has_at(value, value.size - 2, no_break_space)))
        return "starts or ends with a no-break space";
    return NULL;
}

/* `rest` is all that follows the `=`. */
static tarn_status read_value(tarn_str rest, tarn_str *out, tarn_error *err)
{
    const char *doubt;

    *out = tarn__trim(rest);
    if (out->size > 0 && is_quote(*out->data))
        doubt = unquote(out) ? NULL : "starts with a quote but does not end with it";
    else
        doubt = doubt_about(rest, *out);
    return doubt ? tarn__fail(err, TARN_ERR_INVALID,
                              "the value %s; if that is part of it, put it all in quotes", doubt)
                 : TARN_OK;
}

static tarn_status read_line(tarn_options *options, tarn_str line, tarn_error *err)
{
    const char *equals = memchr(line.data, '=', line.size);
    tarn_status status;
    tarn_str key = {0};
    tarn_str value = {0};
    char *key_text;
    char *value_text;

    if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';' || line.data[0] == '!')
        return TARN_OK;
    if (memchr(line.data, '\0', line.size) || !tarn__utf8_is_valid(line.data, line.size))
        return tarn__fail(err, TARN_ERR_INVALID, "it is not UTF-8 text");
    status = read_key(line, equals, &key, err);
    if (status == TARN_OK) {
        size_t start = (size_t)(equals - line.data) + 1;

        status = read_value((tarn_str){line.data + start, line.size - start}, &value, err);
    }
    if (status != TARN_OK)
        return status;

    key_text = tarn__strndup(key.data, key.size);
    value_text = tarn__strndup(value.data, value.size);
    status = key_text && value_text ? tarn_options_set(options, key_text, value_text, err)
                                    : tarn__out_of_memory(err);
    free(key_text);
    free(value_text);
    return status;
}

static tarn_status read_lines(tarn_options *options, const char *text, size_t size, tarn_error *err)
{
    for (size_t start = 0, end; start < size; start = end + 1) {
        tarn_status status;

        for (end = start; end < size && text[end] != '\n' && text[end] != '\r';)
            end++;
        status = read_line(options, tarn__trim((tarn_str){text + start, end - start}), err);
        if (status != TARN_OK) {
            tarn__error_locate(err, text, start);
            return tarn__context(err, status, "line %lld", err ? (long long)err->line : 0);
        }
    }
    return TARN_OK;
}

tarn_status tarn_options_load(tarn_options *options, const char *path, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status;

    if (!options || !path)
        return tarn__fail(err, TARN_ERR_INVALID, "load options: options or path is NULL");
    status = tarn__read_text_file(path, &text, err);
    if (status == TARN_OK)
        status = read_lines(options, (const char *)text.data, text.size, err);
    tarn__buf_free(&text);
    return tarn__context(err, status, "config file %s", path);
}
