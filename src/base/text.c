#include "base/text.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/utf8.h"

#define MAX_SUGGESTION_SIZE 96

bool tarn__ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text);
    size_t suffix_size = strlen(suffix);

    return size >= suffix_size && memcmp(text + size - suffix_size, suffix, suffix_size) == 0;
}

bool tarn__equal_fold(tarn_str text, const char *word)
{
    for (size_t i = 0; i < text.size; i++)
        if (!word[i] || ascii_lower(text.data[i]) != ascii_lower(word[i]))
            return false;
    return word[text.size] == '\0';
}

tarn_str tarn__trim(tarn_str text)
{
    while (text.size && ascii_is_space(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size && ascii_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

char *tarn__strndup(const char *text, size_t size)
{
    char *copy = size < SIZE_MAX ? malloc(size + 1) : NULL;

    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *tarn__strdup(const char *text)
{
    return tarn__strndup(text, strlen(text));
}

char *tarn__format(const char *format, ...)
{
    tarn__buf text = {0};
    va_list args;

    va_start(args, format);
    tarn__buf_vprintf(&text, format, args);
    va_end(args);
    return tarn__buf_take(&text);
}

static size_t next_character(tarn_str text, size_t at)
{
    do
        at++;
    while (at < text.size && utf8_is_continuation((uint8_t)text.data[at]));
    return at;
}

/* Only the latest `%` is ever revisited, so the time is at most text times pattern. */
bool tarn__like(tarn_str text, tarn_str pattern, char escape)
{
    size_t at = 0;
    size_t step = 0;
    size_t resume_at = 0;
    size_t resume_step = 0; /* just past the latest `%`; 0 before any */

    for (;;) {
        bool has_step = step < pattern.size;
        bool is_escaped = escape && step + 1 < pattern.size && pattern.data[step] == escape;

        if (has_step && !is_escaped && pattern.data[step] == '%') {
            resume_step = ++step;
            resume_at = at;
            if (step == pattern.size)
                return true;
        } else if (at == text.size) {
            return !has_step;
        } else if (has_step && !is_escaped && pattern.data[step] == '_') {
            at = next_character(text, at);
            step++;
        } else if (has_step && pattern.data[step + is_escaped] == text.data[at]) {
            at++;
            step += 1 + is_escaped;
        } else if (resume_step) {
            at = resume_at = next_character(text, resume_at);
            step = resume_step;
        } else {
            return false;
        }
    }
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(tarn_str a, tarn_str b)
{
    size_t rows[3][MAX_SUGGESTION_SIZE + 1] = {{0}};

    for (size_t j = 0; j <= b.size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        char letter = ascii_lower(a.data[i - 1]);

        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            char other = ascii_lower(b.data[j - 1]);

            row[j] = MIN_OF(MIN_OF(above[j], row[j - 1]) + 1, above[j - 1] + (letter != other));
            if (i > 1 && j > 1 && letter == ascii_lower(b.data[j - 2]) &&
                other == ascii_lower(a.data[i - 2]))
                row[j] = MIN_OF(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

void tarn__suggest(tarn__suggestion *suggestion, const char *name)
{
    tarn_str typed = str_of(suggestion->typed);
    tarn_str offered = str_of(name);
    size_t distance;

    if (typed.size > MAX_SUGGESTION_SIZE || offered.size > MAX_SUGGESTION_SIZE)
        return;
    distance = edit_distance(typed, offered);
    if (distance > (typed.size + 2) / 4 + (typed.size > 4) || distance > 3 ||
        distance >= typed.size || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = name;
    suggestion->distance = distance;
}

const char *tarn_nearest_name(const char *typed, const char *const *names, size_t count)
{
    tarn__suggestion suggestion = {.typed = typed};

    for (size_t i = 0; typed && names && i < count; i++)
        if (names[i])
            tarn__suggest(&suggestion, names[i]);
    return suggestion.best;
}
