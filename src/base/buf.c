#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

#define MIN_CAPACITY ((size_t)64)

bool tarn__buf_grow(tarn__buf *buf, size_t extra)
{
    size_t needed;
    size_t capacity;
    uint8_t *data;

    if (!checked_add(buf->size, extra, &needed) || needed >= PTRDIFF_MAX / 2) {
        buf->failed = true;
        return false;
    }
    /* One byte is always spare, for tarn__buf_text(). */
    if (needed < buf->capacity)
        return true;
    capacity = MAX_OF(MAX_OF(needed + 1, buf->capacity * 2), MIN_CAPACITY);
    data = realloc(buf->data, capacity);
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

bool tarn__buf_fill(tarn__buf *buf, uint8_t byte, size_t count)
{
    void *place = tarn__buf_extend(buf, count);

    if (place)
        memset(place, byte, count);
    return place != NULL;
}

bool tarn__buf_vprintf(tarn__buf *buf, const char *format, va_list args)
{
    size_t wanted = 0;

    while (tarn__buf_reserve(buf, wanted)) {
        size_t room = buf->capacity - buf->size;
        va_list copy;
        int size;

        va_copy(copy, args);
        size = vsnprintf((char *)buf->data + buf->size, room, format, copy);
        va_end(copy);
        if (size < 0)
            break;
        wanted = (size_t)size;
        if (wanted < room) {
            buf->size += wanted;
            return true;
        }
    }
    buf->failed = true;
    return false;
}

bool tarn__buf_printf(tarn__buf *buf, const char *format, ...)
{
    va_list args;
    bool ok;

    va_start(args, format);
    ok = tarn__buf_vprintf(buf, format, args);
    va_end(args);
    return ok;
}

char *tarn__buf_text(tarn__buf *buf)
{
    if (buf->failed || !tarn__buf_reserve(buf, 0))
        return NULL;
    buf->data[buf->size] = '\0';
    return (char *)buf->data;
}

char *tarn__buf_take(tarn__buf *buf)
{
    char *text = tarn__buf_text(buf);

    if (!text)
        free(buf->data);
    *buf = (tarn__buf){0};
    return text;
}

void tarn__buf_free(tarn__buf *buf)
{
    free(buf->data);
    *buf = (tarn__buf){0};
}
