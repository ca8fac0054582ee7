/* Memory that is freed all at once. A zeroed arena is empty, and one may be moved by assignment. */
#ifndef TARN_BASE_ARENA_H
#define TARN_BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

typedef struct tarn__arena {
    struct arena_block *blocks; /* newest first */
    size_t used;                /* of the newest block */
} tarn__arena;

/* All of these return NULL when out of memory, and only then. Memory is aligned for any type. */

void *tarn__arena_alloc(tarn__arena *arena, size_t size);
/* Zeroed, with the product checked. */
void *tarn__arena_calloc(tarn__arena *arena, size_t count, size_t size);
void *tarn__arena_memdup(tarn__arena *arena, const void *data, size_t size);
char *tarn__arena_strdup(tarn__arena *arena, const char *text);
/* Exactly `size` bytes, then a NUL. */
char *tarn__arena_strndup(tarn__arena *arena, const char *text, size_t size);
char *tarn__arena_printf(tarn__arena *arena, const char *format, ...) TARN_PRINTF(2, 3);

/* Make room in one block for about `size` bytes to come. False when out of memory. */
bool tarn__arena_reserve(tarn__arena *arena, size_t size);

/* Forget everything, but keep the newest block for reuse. */
void tarn__arena_reset(tarn__arena *arena);
void tarn__arena_free(tarn__arena *arena);

#endif
