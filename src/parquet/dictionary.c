/* Open addressing. Most values are short, so one of up to a word is its own key. */
#include "parquet/dictionary.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/map.h"

#define FIRST_SLOT_BITS 6
/* Values chosen to collide make the dictionary give up, and so cost no more than this each. */
#define MAX_PROBES 128

typedef struct dictionary_slot {
    uint64_t key;    /* the value, or a longer one's hash */
    uint32_t number; /* from 1; 0 if the slot is free */
    uint32_t offset; /* in `plain` */
} dictionary_slot;

static inline size_t home_of(uint64_t key, unsigned bits)
{
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}

static bool grow(parquet_dictionary *dictionary)
{
    size_t old_count = dictionary->slots ? (size_t)1 << dictionary->slot_bits : 0;
    unsigned bits = dictionary->slots ? dictionary->slot_bits + 2 : FIRST_SLOT_BITS;
    size_t mask = ((size_t)1 << bits) - 1;
    dictionary_slot *slots = calloc(mask + 1, sizeof *slots);

    if (!slots)
        return false;
    for (size_t i = 0; i < old_count; i++) {
        if (!dictionary->slots[i].number)
            continue;
        size_t at = home_of(dictionary->slots[i].key, bits);

        while (slots[at].number)
            at = (at + 1) & mask;
        slots[at] = dictionary->slots[i];
    }
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_bits = bits;
    return true;
}

/* `value` is `size` bytes of the plain encoding, so a string starts with its length. */
static inline uint64_t key_of(const uint8_t *value, size_t size)
{
    if (size <= 8)
        return load_u32(value) | (uint64_t)load_u32(value + size - 4) << 32;
    if (size <= 16)
        return load_u64(value) * UINT64_C(0xD6E8FEB86659FD93) + load_u64(value + size - 8);
    return tarn__hash(value, size);
}

static inline bool holds(const parquet_dictionary *dictionary, const dictionary_slot *slot,
                         const uint8_t *value, size_t size, bool is_string)
{
    const uint8_t *stored = dictionary->plain.data + slot->offset;

    if (is_string && load_u32(stored) != load_u32(value))
        return false;
    if (size <= 8)
        return true;
    /* The keys are equal, so if the first words are, the last are too. */
    return size <= 16 ? load_u64(stored) == load_u64(value) : memcmp(stored, value, size) == 0;
}

static dictionary_result insert(parquet_dictionary *dictionary, dictionary_slot *slot, uint64_t key,
                                tarn_bytes value, size_t limit)
{
    if (dictionary->plain.size + value.size > limit)
        return DICTIONARY_FULL;
    size_t offset = dictionary->plain.size;

    if (!tarn__buf_append(&dictionary->plain, value.data, value.size))
        return DICTIONARY_NO_MEMORY;
    *slot = (dictionary_slot){key, ++dictionary->count, (uint32_t)offset};
    if (dictionary->count >> (dictionary->slot_bits - 1) && !grow(dictionary))
        return DICTIONARY_NO_MEMORY;
    return DICTIONARY_OK;
}

static inline __attribute__((always_inline)) dictionary_result
add_values(parquet_dictionary *dictionary, const uint8_t *plain, size_t count, size_t fixed,
           size_t limit, uint32_t *indices)
{
    for (size_t i = 0, size; i < count; i++, plain += size) {
        size = fixed ? fixed : 4 + (size_t)load_u32(plain);
        uint64_t key = key_of(plain, size);
        size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;
        size_t home = home_of(key, dictionary->slot_bits);
        dictionary_slot *slot = &dictionary->slots[home];

        for (size_t probes = 1;
             slot->number && !(slot->key == key && holds(dictionary, slot, plain, size, !fixed));
             probes++) {
            if (probes == MAX_PROBES)
                return DICTIONARY_FULL;
            slot = &dictionary->slots[(home + probes) & mask];
        }
        indices[i] = slot->number ? slot->number - 1 : dictionary->count;
        dictionary_result result =
            slot->number ? DICTIONARY_OK
                         : insert(dictionary, slot, key, (tarn_bytes){plain, size}, limit);

        if (result != DICTIONARY_OK)
            return result;
    }
    return DICTIONARY_OK;
}

dictionary_result tarn__dictionary_add(parquet_dictionary *dictionary, const uint8_t *plain,
                                       size_t count, size_t size, size_t limit, uint32_t *indices)
{
    if (!dictionary->slots && !grow(dictionary))
        return DICTIONARY_NO_MEMORY;
    if (size == 8) /* a constant size makes a loop for each */
        return add_values(dictionary, plain, count, 8, limit, indices);
    if (size == 0)
        return add_values(dictionary, plain, count, 0, limit, indices);
    return add_values(dictionary, plain, count, size, limit, indices);
}

void tarn__dictionary_close(parquet_dictionary *dictionary)
{
    free(dictionary->slots);
    dictionary->slots = NULL;
}
