#include "base/map.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/text.h"

struct map_slot {
    uint32_t hash;
    uint32_t number_plus_one; /* 0 in a free slot */
};

uint64_t tarn__hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

/* The key's slot, or the free one where it belongs. */
static struct map_slot *probe(const tarn__map *map, tarn_str key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->slot_count - 1)];

        if (!slot->number_plus_one ||
            (slot->hash == hash && str_equal(tarn__map_key(map, slot->number_plus_one - 1), key)))
            return slot;
    }
}

static bool grow(tarn__map *map)
{
    size_t count = map->slot_count ? map->slot_count * 2 : 16;
    struct map_slot *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;

    if (!slots)
        return false;
    for (size_t i = 0; i < map->slot_count; i++) {
        size_t at = map->slots[i].hash;

        if (!map->slots[i].number_plus_one)
            continue;
        while (slots[at & (count - 1)].number_plus_one)
            at++;
        slots[at & (count - 1)] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->slot_count = count;
    return true;
}

ptrdiff_t tarn__map_add(tarn__map *map, const void *key, size_t size, bool *added)
{
    uint32_t hash = (uint32_t)tarn__hash(key, size);
    struct map_slot *slot;
    tarn_str copy;

    if (added)
        *added = false;
    if (map->count >= map->slot_count / 2 && !grow(map))
        return -1;
    slot = probe(map, (tarn_str){key, size}, hash);
    if (slot->number_plus_one)
        return (ptrdiff_t)slot->number_plus_one - 1;

    copy = (tarn_str){tarn__arena_strndup(&map->arena, key, size), size};
    if (!copy.data || !tarn__buf_append(&map->keys, &copy, sizeof copy))
        return -1;
    *slot = (struct map_slot){hash, (uint32_t)++map->count};
    if (added)
        *added = true;
    return (ptrdiff_t)map->count - 1;
}

ptrdiff_t tarn__map_find(const tarn__map *map, const void *key, size_t size)
{
    const struct map_slot *slot;

    if (map->count == 0)
        return -1;
    slot = probe(map, (tarn_str){key, size}, (uint32_t)tarn__hash(key, size));
    return (ptrdiff_t)slot->number_plus_one - 1;
}

void tarn__map_clear(tarn__map *map)
{
    /* After one large use, many small ones must not each pay to wipe the large table. */
    if (map->slot_count > 256 && map->count < map->slot_count / 32) {
        free(map->slots);
        map->slots = NULL;
        map->slot_count = 0;
    }
    if (map->slots)
        memset(map->slots, 0, map->slot_count * sizeof *map->slots);
    map->count = 0;
    tarn__buf_clear(&map->keys);
    tarn__arena_reset(&map->arena);
}

void tarn__map_free(tarn__map *map)
{
    free(map->slots);
    tarn__buf_free(&map->keys);
    tarn__arena_free(&map->arena);
    *map = (tarn__map){0};
}
