/*
 * The keys that a builder has met, kept from one document to the next.
 *
 * Documents in a stream mostly share their keys, so the work on a key is done once: it gets a
 * number, and a rank in UTF-8 order by which objects are sorted without comparing any bytes.
 */
#ifndef TARN_VARIANT_KEYS_H
#define TARN_VARIANT_KEYS_H

#include "variant/store.h"

/* The number of an entry that is no key. It stands for the document when guessing keys. */
#define NO_KEY 0

/* In `text` a key stands as JSON has it, with this many bytes around it: "key": */
#define KEY_PUNCTUATION 3

typedef struct known_key {
    uint32_t start; /* in `text` */
    uint32_t size;
    uint32_t rank;        /* from 1; 0 for none yet */
    uint32_t document;    /* the last one to use the key */
    uint32_t id;          /* in that document's dictionary */
    uint32_t next_key;    /* what last followed this key in an object */
    uint32_t first_child; /* what last came first in an object under this key */
    uint32_t hash;
    /* Of the last small object under this key, four bits each: its count, then its order. */
    uint64_t last_order;
} known_key;

/* A member of an object or an array that is being built. */
typedef struct open_member {
    uint32_t key;
    uint32_t start;  /* of its value, as tarn__builder_position() counts */
    uint32_t source; /* where its key is in the JSON text */
} open_member;

typedef struct key_table {
    tarn__buf keys; /* known_key */
    tarn__buf text;
    uint32_t *slots; /* key numbers, by hash */
    size_t slot_count;
    uint64_t seed;
    uint32_t epoch; /* changes when the keys are forgotten */

    uint32_t ranked;      /* the keys numbered below this have a rank */
    size_t unranked_work; /* spent on sorting by bytes since the keys were last ranked */
    tarn__buf rank_bits;  /* a bit for each rank, then a bit for each 64; zero between sorts */
    tarn__buf rank_owner; /* uint32_t: the member that has each rank */
    tarn__buf scratch;

    uint32_t document;
    tarn__buf dictionary; /* uint32_t: this document's key numbers, by id */
    size_t dictionary_bytes;
    tarn__buf written; /* the dictionary that `metadata` holds */
    tarn__buf metadata;
} key_table;

/* These return false, or NO_KEY, when out of memory. */

bool tarn__keys_init(key_table *table);
void tarn__keys_free(key_table *table);

/* Start an empty dictionary, and forget the keys if there are very many. */
void tarn__keys_next_document(key_table *table);

static inline known_key *tarn__keys_entry(const key_table *table, uint32_t number)
{
    return BUF_ITEMS(&table->keys, known_key) + number;
}

static inline tarn_str tarn__keys_text(const key_table *table, uint32_t number)
{
    const known_key *key = tarn__keys_entry(table, number);

    return (tarn_str){(const char *)table->text.data + key->start, key->size};
}

/* Put a key in this document's dictionary. Interning it has made the room. */
static inline void tarn__keys_use(key_table *table, uint32_t number)
{
    known_key *key = tarn__keys_entry(table, number);
    size_t count = BUF_COUNT(&table->dictionary, uint32_t);

    if (key->document == table->document)
        return;
    key->document = table->document;
    key->id = (uint32_t)count;
    BUF_ITEMS(&table->dictionary, uint32_t)[count] = number;
    table->dictionary.size += sizeof(uint32_t);
    table->dictionary_bytes += key->size;
}

/* Whether two runs of bytes are equal. Eight bytes past the end of each must be readable. */
static inline bool padded_equal(const uint8_t *a, const uint8_t *b, size_t size)
{
    for (; size >= 8; size -= 8, a += 8, b += 8)
        if (load_u64(a) != load_u64(b))
            return false;
    return ((load_u64(a) ^ load_u64(b)) & ((UINT64_C(1) << 8 * size) - 1)) == 0;
}

/* Seeded at random, so that no input can be made to collide. */
static inline uint32_t hash_padded(uint64_t seed, const uint8_t *text, size_t size)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = seed + size;
    uint128 product;

    for (; size >= 8; size -= 8, text += 8) {
        product = (uint128)(hash ^ load_u64(text)) * odd;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    product = (uint128)(hash ^ (load_u64(text) & ((UINT64_C(1) << 8 * size) - 1))) * odd;
    return (uint32_t)((uint64_t)product >> 32) ^ (uint32_t)(product >> 64);
}

/* A key's number, or NO_KEY if it is new. Eight bytes past its end must be readable. */
static inline uint32_t tarn__keys_find(const key_table *table, const uint8_t *text, size_t size)
{
    uint32_t hash = hash_padded(table->seed, text, size);
    size_t mask = table->slot_count - 1;
    size_t slot = hash & mask;

    for (; table->slots[slot] != NO_KEY; slot = (slot + 1) & mask) {
        const known_key *key = tarn__keys_entry(table, table->slots[slot]);

        if (key->hash == hash && key->size == size &&
            padded_equal(table->text.data + key->start, text, size))
            break;
    }
    return table->slots[slot];
}

/* Give a new key its number. It must be padded likewise. */
uint32_t tarn__keys_add(key_table *table, const uint8_t *text, size_t size);

/*
 * Put the positions of `*count` members in `order`, by key. Of members with one key only the last
 * is kept: then `*count` falls, and `*repeated` is the position of a member that came second.
 */
bool tarn__keys_sort(key_table *table, const open_member *members, uint32_t *count, uint32_t *order,
                     uint32_t *repeated);

/* The size that this document's metadata has so far. */
size_t tarn__keys_metadata_size(const key_table *table);

/* Make `metadata` this document's. */
bool tarn__keys_write_metadata(key_table *table);

#endif
