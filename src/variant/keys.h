/*
 * The keys that a builder has met, kept from one document to the next.
 *
 * Documents in a stream mostly share their keys, so the work on a key is done once: it gets a
 * number, and a rank in UTF-8 order by which objects are sorted without comparing any bytes.
 */
#ifndef TARN_VARIANT_KEYS_H
#define TARN_VARIANT_KEYS_H

#include "variant/store.h"

/* The number of an entry that is no key. It stands for the document, as the owner of an object. */
#define NO_KEY 0

/*
 * In `text` a key stands as JSON has it, with this many bytes around it: "key":
 * One that JSON must escape, and NO_KEY, start with a blank instead, so that no token matches them.
 */
#define KEY_PUNCTUATION 3

typedef struct known_key {
    uint32_t start; /* in `text` */
    uint32_t size;
    uint32_t rank;     /* from 1; 0 for none yet */
    uint32_t document; /* the last one to use the key */
    uint32_t id;       /* in that document's dictionary */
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

#define GUESS_COUNT 4096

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

    uint16_t guesses[GUESS_COUNT]; /* for the JSON parser: the key that last came in each place */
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

static inline uint64_t hash_words(uint64_t seed, uint64_t first, uint64_t second)
{
    uint128 product = (uint128)(first ^ seed) * (second ^ seed * UINT64_C(0x9E3779B97F4A7C15));

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#define HASHED_AT_ONCE 16

/* Of fewer than HASHED_AT_ONCE bytes, though it reads that many. */
static inline uint32_t hash_short(uint64_t seed, const uint8_t *text, size_t size)
{
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const uint8_t *mask = (const uint8_t *)ones_then_zeros + HASHED_AT_ONCE - size;
    uint64_t hash = hash_words(seed + size, load_u64(text) & load_u64(mask),
                               load_u64(text + 8) & load_u64(mask + 8));

    return (uint32_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* Seeded at random, so that no input can be made to collide. */
static inline uint32_t hash_padded(uint64_t seed, const uint8_t *text, size_t size)
{
    for (; size >= HASHED_AT_ONCE; size -= HASHED_AT_ONCE, text += HASHED_AT_ONCE)
        seed += hash_words(seed, load_u64(text), load_u64(text + 8));
    return hash_short(seed, text, size);
}

/* A key's number, or NO_KEY if it is new. Sixteen bytes past its end must be readable. */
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

/* The most members that tarn__keys_place() takes. */
#define MAX_PLACED_MEMBERS 32

/*
 * A quicker sort of few members: give each its place in the order. False, which is no failure, if
 * a key repeats or has no rank that fits.
 */
bool tarn__keys_place(const key_table *table, const open_member *members, uint32_t count,
                      int16_t places[MAX_PLACED_MEMBERS]);

/* The bytes of each number in this document's metadata. */
static inline uint32_t tarn__keys_metadata_width(const key_table *table)
{
    return uint_width(MAX_OF(BUF_COUNT(&table->dictionary, uint32_t), table->dictionary_bytes));
}

/* The size that this document's metadata has so far. */
static inline size_t tarn__keys_metadata_size(const key_table *table)
{
    return 1 + tarn__keys_metadata_width(table) * (BUF_COUNT(&table->dictionary, uint32_t) + 2) +
           table->dictionary_bytes;
}

/* Whether `metadata` is this document's already, as it is when its keys are those of the last. */
static inline bool tarn__keys_has_metadata(const key_table *table)
{
    const tarn__buf *dictionary = &table->dictionary;

    return dictionary->size && dictionary->size == table->written.size &&
           memcmp(dictionary->data, table->written.data, dictionary->size) == 0;
}

/* Make `metadata` this document's. */
bool tarn__keys_write_metadata(key_table *table);

#endif
