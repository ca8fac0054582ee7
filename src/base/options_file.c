/* Options from a file of `key=value` lines. */
#include <stdlib.h>

#include "base/encoding.h"
#include "base/options.h"
#include "base/text.h"
#include "base/utf8.h"

static tarn_str unquote(tarn_str text)
{
    if (text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
        text.data[text.size - 1] == text.data[0])
        return (tarn_str){text.data + 1, text.size - 2};
    return text;
}

static bool is_plain_key(tarn_str key)
{
    for (size_t i = 0; i < key.size; i++)
        if ((uint8_t)key.data[i] <= ' ' || (uint8_t)key.data[i] > '~' || key.data[i] == '"')
            return false;
    return key.size > 0;
}

static tarn_status read_line(tarn_options *options, tarn_str line, tarn_error *err)
{
    const char *equals = memchr(line.data, '=', line.size);
    tarn_status status;
    tarn_str key;
    tarn_str value;
    char *key_text;
    char *value_text;

    if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';' || line.data[0] == '!')
        return TARN_OK;
    if (memchr(line.data, '\0', line.size) || !tarn__utf8_is_valid(line.data, line.size))
        return tarn__fail(err, TARN_ERR_INVALID, "it is not UTF-8 text");
    if (!equals)
        return tarn__fail(err, TARN_ERR_INVALID, "expected key=value");
    key = unquote(tarn__trim((tarn_str){line.data, (size_t)(equals - line.data)}));
    value =
        unquote(tarn__trim((tarn_str){equals + 1, (size_t)(line.data + line.size - equals - 1)}));
    if (!is_plain_key(key))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "expected key=value, with a key of ASCII characters and no blanks");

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
