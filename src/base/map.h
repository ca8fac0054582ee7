/*
 * Gives each distinct run of bytes a number: 0, 1, 2 in order of arrival. Keep what belongs to a
 * key in an array beside the map. Keys are copied. A zeroed map is empty.
 */
#ifndef TARN_BASE_MAP_H
#define TARN_BASE_MAP_H

#include "base/arena.h"
#include "base/buf.h"

typedef struct tarn__map {
    struct map_slot *slots;
    size_t slot_count; /* a power of two, or 0 */
    size_t count;
    tarn__buf keys; /* tarn_str, by number */
    tarn__arena arena;
} tarn__map;

/* XXH3, 64 bits. It is the same in every version, so it may be stored. */
uint64_t tarn__hash(const void *data, size_t size);

/* The key's number, or -1 when out of memory. `added` may be NULL. */
ptrdiff_t tarn__map_add(tarn__map *map, const void *key, size_t size, bool *added);

/* The key's number, or -1. */
ptrdiff_t tarn__map_find(const tarn__map *map, const void *key, size_t size);

/* The map's copy, which has a NUL after it and does not move until a clear. */
static inline tarn_str tarn__map_key(const tarn__map *map, size_t number)
{
    return BUF_ITEMS(&map->keys, tarn_str)[number];
}

/* Empty it, keeping most of its memory. */
void tarn__map_clear(tarn__map *map);
void tarn__map_free(tarn__map *map);

#endif
