#include "serve/json_span.h"

#include <stdlib.h>
#include <string.h>

/* From an opening quote to the closing one. */
static const char *end_of_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return at;
}

tarn_str serve_json_find(const char *text, const char *key)
{
    size_t key_size = strlen(key);
    const char *start = NULL;
    bool follows_key = false; /* a string just before an array or an object can only be its key */
    size_t depth = 0;

    for (const char *at = text; *at; at++) {
        if (*at == '"') {
            const char *end = end_of_string(at);

            if (!*end)
                break;
            follows_key = depth == 1 && (size_t)(end - at) == key_size + 1 &&
                          memcmp(at + 1, key, key_size) == 0;
            at = end;
        } else if (*at == '{' || *at == '[') {
            if (depth++ == 1 && follows_key)
                start = at;
        } else if (*at == '}' || *at == ']') {
            if (--depth == 1 && start)
                return (tarn_str){start, (size_t)(at + 1 - start)};
            if (depth == 0)
                break;
        }
    }
    return (tarn_str){NULL, 0};
}

char *serve_json_replace(const char *text, tarn_str span, tarn_str replacement)
{
    size_t before = (size_t)(span.data - text);
    size_t after = strlen(span.data + span.size) + 1;
    char *copy = malloc(before + replacement.size + after);

    if (!copy)
        return NULL;
    memcpy(copy, text, before);
    memcpy(copy + before, replacement.data, replacement.size);
    memcpy(copy + before + replacement.size, span.data + span.size, after);
    return copy;
}
