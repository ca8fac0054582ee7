#include "index/bloom.h"

#include <stdlib.h>

#define BLOCK_WORDS 8
#define BLOCK_SIZE (BLOCK_WORDS * sizeof(uint32_t))
#define MAX_PART_BLOCKS 120 /* so that a part's row fits in a page of 4 KiB */
#define FIRST_SET_CAPACITY 32

/* ---- Sets ---- */

static bool put_hash(uint64_t *slots, size_t capacity, uint64_t hash)
{
    size_t at = (size_t)hash & (capacity - 1);

    for (; slots[at]; at = (at + 1) & (capacity - 1)) {
        if (slots[at] == hash)
            return false;
    }
    slots[at] = hash;
    return true;
}

/* Keep the set at most half full once it holds `count`. */
static bool make_room(hash_set *set, size_t count)
{
    size_t capacity = MAX_OF(set->capacity, FIRST_SET_CAPACITY);
    uint64_t *slots;

    while (capacity / 2 < count)
        capacity *= 2;
    if (capacity == set->capacity)
        return true;
    slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->slots[i])
            put_hash(slots, capacity, set->slots[i]);
    }
    free(set->slots);
    set->slots = slots;
    set->capacity = capacity;
    return true;
}

bool tarn__hash_set_flush(hash_set *set)
{
    if (set->count >= set->capacity / 2 && !make_room(set, set->count + 1))
        return false;
    if (set->pending)
        set->count += put_hash(set->slots, set->capacity, set->pending);
    set->pending = 0;
    return true;
}

bool tarn__hash_set_merge(hash_set *into, hash_set *from)
{
    if (!tarn__hash_set_flush(from) || !make_room(into, into->count + from->count))
        return false;
    for (size_t i = 0; i < from->capacity; i++) {
        if (from->slots[i])
            into->count += put_hash(into->slots, into->capacity, from->slots[i]);
    }
    return true;
}

void tarn__hash_set_free(hash_set *set)
{
    free(set->slots);
    *set = (hash_set){0};
}

/* ---- Filters ---- */

/* The one bit of a block's word that a hash sets. The multipliers are Parquet's. */
static uint32_t word_bit(uint64_t hash, size_t word)
{
    static const uint32_t salts[BLOCK_WORDS] = {0x47B6137BU, 0x44974D91U, 0x8824AD5BU, 0xA2B7289DU,
                                                0x705495C7U, 0x2DF1424BU, 0x9EFC4947U, 0x5C6BFB31U};

    return UINT32_C(1) << ((uint32_t)hash * salts[word] >> 27);
}

static size_t block_offset(size_t part_size, unsigned order, uint64_t hash)
{
    uint64_t below_part = hash << (order - 1) >> 32;

    return (size_t)(below_part * (part_size / BLOCK_SIZE) >> 32) * BLOCK_SIZE;
}

uint32_t tarn__bloom_part(unsigned order, uint64_t hash)
{
    return bloom_first_part(order) + (uint32_t)(hash >> 32 >> (33 - order));
}

/* 10.5 bits a value give about 1% false positives. */
size_t tarn__bloom_size(size_t count)
{
    return (count * 21 / 16 / BLOCK_SIZE + 1) * BLOCK_SIZE;
}

bool tarn__bloom_build(const hash_set *set, tarn__arena *arena, bloom_filter *out)
{
    size_t blocks = tarn__bloom_size(set->count) / BLOCK_SIZE;

    for (out->order = 1; blocks > MAX_PART_BLOCKS && out->order < MAX_BLOOM_ORDER; out->order++)
        blocks = (blocks + 1) / 2;
    out->part_size = blocks * BLOCK_SIZE;
    out->bits = tarn__arena_calloc(arena, bloom_first_part(out->order), out->part_size);
    if (!out->bits)
        return false;
    for (size_t i = 0; i < set->capacity; i++) {
        uint64_t hash = set->slots[i];
        uint8_t *block;

        if (!hash)
            continue;
        block =
            out->bits + block_offset(out->part_size, out->order, hash) +
            (tarn__bloom_part(out->order, hash) - bloom_first_part(out->order)) * out->part_size;
        for (size_t word = 0; word < BLOCK_WORDS; word++, block += sizeof(uint32_t))
            store_u32(block, load_u32(block) | word_bit(hash, word));
    }
    return true;
}

bool tarn__bloom_may_contain(tarn_bytes part, unsigned order, uint64_t hash)
{
    const uint8_t *block;

    if (!part.size || part.size % BLOCK_SIZE)
        return true;
    hash = bloom_hash(hash);
    block = part.data + block_offset(part.size, order, hash);
    for (size_t word = 0; word < BLOCK_WORDS; word++, block += sizeof(uint32_t)) {
        if (!(load_u32(block) & word_bit(hash, word)))
            return false;
    }
    return true;
}
