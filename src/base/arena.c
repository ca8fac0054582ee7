#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

#define FIRST_BLOCK_SIZE ((size_t)960)
#define MAX_BLOCK_SIZE ((size_t)1 << 20)

struct arena_block {
    struct arena_block *next;
    size_t size;
    alignas(max_align_t) unsigned char data[];
};

static struct arena_block *new_block(size_t size, struct arena_block *next)
{
    struct arena_block *block = malloc(sizeof *block + size);

    if (!block)
        return NULL;
    block->next = next;
    block->size = size;
    ASAN_POISON_MEMORY_REGION(block->data, size);
    return block;
}

static void *take(tarn__arena *arena, size_t size)
{
    struct arena_block *newest = arena->blocks;
    struct arena_block *block;
    size_t usual;

    if (newest && size <= newest->size - arena->used) {
        arena->used += size;
        return newest->data + arena->used - size;
    }
    usual = newest ? MIN_OF(newest->size * 2, MAX_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    if (newest && size > usual / 2) {
        /* A block of its own, behind the newest, whose free room stays in use. */
        block = new_block(size, newest->next);
        if (block)
            newest->next = block;
    } else {
        block = new_block(MAX_OF(usual, size), newest);
        if (block)
            *arena = (tarn__arena){block, size};
    }
    return block ? block->data : NULL;
}

void *tarn__arena_alloc(tarn__arena *arena, size_t size)
{
    const size_t mask = alignof(max_align_t) - 1;
    void *memory = size <= PTRDIFF_MAX / 2 ? take(arena, (size + mask) & ~mask) : NULL;

    if (memory)
        ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

bool tarn__arena_reserve(tarn__arena *arena, size_t size)
{
    struct arena_block *block;

    if (size <= FIRST_BLOCK_SIZE || (arena->blocks && size <= arena->blocks->size - arena->used))
        return true;
    block = size <= PTRDIFF_MAX / 2 ? new_block(size, arena->blocks) : NULL;
    if (block)
        *arena = (tarn__arena){block, 0};
    return block != NULL;
}

void *tarn__arena_calloc(tarn__arena *arena, size_t count, size_t size)
{
    size_t total;
    void *memory = checked_multiply(count, size, &total) ? tarn__arena_alloc(arena, total) : NULL;

    return memory ? memset(memory, 0, total) : NULL;
}

void *tarn__arena_memdup(tarn__arena *arena, const void *data, size_t size)
{
    void *copy = tarn__arena_alloc(arena, size);

    return copy && size ? memcpy(copy, data, size) : copy;
}

char *tarn__arena_strndup(tarn__arena *arena, const char *text, size_t size)
{
    char *copy = size < SIZE_MAX ? tarn__arena_alloc(arena, size + 1) : NULL;

    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *tarn__arena_strdup(tarn__arena *arena, const char *text)
{
    return tarn__arena_strndup(arena, text, strlen(text));
}

char *tarn__arena_printf(tarn__arena *arena, const char *format, ...)
{
    char small[256];
    va_list args;
    char *text;
    int size;

    va_start(args, format);
    size = vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (size < 0)
        return NULL;
    if ((size_t)size < sizeof small)
        return tarn__arena_strndup(arena, small, (size_t)size);
    text = tarn__arena_alloc(arena, (size_t)size + 1);
    if (!text)
        return NULL;
    va_start(args, format);
    size = vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return size < 0 ? NULL : text;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *next = block->next;

        free(block);
        block = next;
    }
}

void tarn__arena_reset(tarn__arena *arena)
{
    if (!arena->blocks)
        return;
    free_blocks(arena->blocks->next);
    arena->blocks->next = NULL;
    ASAN_POISON_MEMORY_REGION(arena->blocks->data, arena->used);
    arena->used = 0;
}

void tarn__arena_free(tarn__arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (tarn__arena){0};
}
