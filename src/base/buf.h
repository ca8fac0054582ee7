/*
 * A growing run of bytes, for text, encodings and arrays. A zeroed buffer is empty.
 *
 * Failure is sticky: once an allocation has failed, `failed` stays set until a clear, so a run of
 * appends can be checked once at its end with tarn__buf_status().
 */
#ifndef TARN_BASE_BUF_H
#define TARN_BASE_BUF_H

#include <stdarg.h>
#include <string.h>

#include "base/error.h"

typedef struct tarn__buf {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} tarn__buf;

bool tarn__buf_grow(tarn__buf *buf, size_t extra);

/* Make room for `extra` more bytes. After success `data` is not NULL, even for 0. */
static inline bool tarn__buf_reserve(tarn__buf *buf, size_t extra)
{
    return extra < buf->capacity - buf->size || tarn__buf_grow(buf, extra);
}

/* Add `size` bytes for the caller to fill. NULL when out of memory. */
static inline void *tarn__buf_extend(tarn__buf *buf, size_t size)
{
    if (!tarn__buf_reserve(buf, size))
        return NULL;
    buf->size += size;
    return buf->data + buf->size - size;
}

static inline bool tarn__buf_append(tarn__buf *buf, const void *data, size_t size)
{
    void *place = tarn__buf_extend(buf, size);

    if (place && size)
        memcpy(place, data, size);
    return place != NULL;
}

static inline bool tarn__buf_append_byte(tarn__buf *buf, uint8_t byte)
{
    return tarn__buf_append(buf, &byte, 1);
}

static inline bool tarn__buf_append_text(tarn__buf *buf, const char *text)
{
    return tarn__buf_append(buf, text, strlen(text));
}

bool tarn__buf_fill(tarn__buf *buf, uint8_t byte, size_t count);
bool tarn__buf_printf(tarn__buf *buf, const char *format, ...) TARN_PRINTF(2, 3);
bool tarn__buf_vprintf(tarn__buf *buf, const char *format, va_list args) TARN_PRINTF(2, 0);

/* The contents with a NUL after them, lent until the next change. NULL if anything failed. */
char *tarn__buf_text(tarn__buf *buf);

/* The same, given to the caller to free(). The buffer is left zeroed, even after a failure. */
char *tarn__buf_take(tarn__buf *buf);

static inline tarn_status tarn__buf_status(const tarn__buf *buf, tarn_error *err)
{
    return buf->failed ? tarn__out_of_memory(err) : TARN_OK;
}

/* Empty it, keeping its memory. */
static inline void tarn__buf_clear(tarn__buf *buf)
{
    buf->size = 0;
    buf->failed = false;
}

void tarn__buf_free(tarn__buf *buf);

/* A buffer as an array of `type`. BUF_PUSH adds a zeroed item and gives its address, or NULL. */
#define BUF_ITEMS(buf, type) ((type *)(void *)(buf)->data)
#define BUF_COUNT(buf, type) ((buf)->size / sizeof(type))
#define BUF_PUSH(buf, type) ((type *)tarn__buf_push_zeroed((buf), sizeof(type)))

static inline void *tarn__buf_push_zeroed(tarn__buf *buf, size_t size)
{
    void *item = tarn__buf_extend(buf, size);

    return item ? memset(item, 0, size) : NULL;
}

#endif
