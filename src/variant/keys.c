#include "variant/keys.h"

#include <stdlib.h>

#include "base/random.h"

#define FIRST_SLOT_COUNT 64
#define MAX_KEPT_KEYS 65536
#define MAX_KEPT_TEXT ((size_t)4 << 20)

/* Sorting costs about this many bytes of comparison for each key, besides its text. */
#define WORK_PER_KEY 32

#define RANKS_PER_WORD 64
#define RANKS_PER_GROUP 4096

static size_t key_count(const key_table *table)
{
    return BUF_COUNT(&table->keys, known_key);
}

bool tarn__keys_init(key_table *table)
{
    known_key *none = BUF_PUSH(&table->keys, known_key);

    if (!none || !tarn__buf_fill(&table->text, ' ', VARIANT_SLACK))
        return false;
    none->start = 1;
    table->slots = calloc(FIRST_SLOT_COUNT, sizeof *table->slots);
    table->slot_count = FIRST_SLOT_COUNT;
    table->seed = tarn__random();
    table->epoch = table->document = table->ranked = 1;
    return table->slots != NULL;
}

void tarn__keys_free(key_table *table)
{
    tarn__buf_free(&table->keys);
    tarn__buf_free(&table->text);
    free(table->slots);
    tarn__buf_free(&table->rank_bits);
    tarn__buf_free(&table->rank_owner);
    tarn__buf_free(&table->scratch);
    tarn__buf_free(&table->dictionary);
    tarn__buf_free(&table->written);
    tarn__buf_free(&table->metadata);
}

static void forget_keys(key_table *table)
{
    uint32_t *fewer = realloc(table->slots, FIRST_SLOT_COUNT * sizeof *fewer);

    if (fewer)
        table->slots = fewer;
    table->slot_count = FIRST_SLOT_COUNT;
    memset(table->slots, 0, FIRST_SLOT_COUNT * sizeof *table->slots);
    table->keys.size = sizeof(known_key);
    memset(table->guesses, 0, sizeof table->guesses);
    table->text.size = VARIANT_SLACK;
    table->written.size = table->unranked_work = 0;
    table->document = table->ranked = 1;
    table->epoch++;
}

void tarn__keys_next_document(key_table *table)
{
    table->dictionary.size = table->dictionary_bytes = 0;
    table->document++;
    if (table->document == 0 || key_count(table) > MAX_KEPT_KEYS ||
        table->text.size > MAX_KEPT_TEXT)
        forget_keys(table);
}

static void place(key_table *table, uint32_t number)
{
    size_t slot = tarn__keys_entry(table, number)->hash & (table->slot_count - 1);

    while (table->slots[slot] != NO_KEY)
        slot = (slot + 1) & (table->slot_count - 1);
    table->slots[slot] = number;
}

static bool grow_slots(key_table *table)
{
    uint32_t *slots = calloc(table->slot_count * 2, sizeof *slots);

    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count *= 2;
    for (uint32_t number = 1; number < key_count(table); number++)
        place(table, number);
    return true;
}

static bool is_plain_in_json(const uint8_t *text, size_t size)
{
    uint8_t seen = 0;

    for (size_t i = 0; i < size; i++) {
        if (text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            return false;
        seen |= text[i];
    }
    return seen < 0x80 || tarn__utf8_valid_size(text, size) == size;
}

uint32_t tarn__keys_add(key_table *table, const uint8_t *text, size_t size)
{
    uint32_t number = (uint32_t)key_count(table);
    uint8_t *to;

    /* A sparse table mostly finds a key at the first try, which the processor can predict. */
    if (((size_t)number * (number < MAX_KEPT_KEYS ? 8 : 2) > table->slot_count &&
         !grow_slots(table)) ||
        !tarn__buf_reserve(&table->keys, sizeof(known_key)) ||
        !tarn__buf_reserve(&table->text, size + VARIANT_SLACK) ||
        !tarn__buf_reserve(&table->dictionary, number * sizeof(uint32_t)))
        return NO_KEY;
    *tarn__keys_entry(table, number) = (known_key){.start = (uint32_t)table->text.size + 1,
                                                   .size = (uint32_t)size,
                                                   .hash = hash_padded(table->seed, text, size)};
    table->keys.size += sizeof(known_key);
    to = table->text.data + table->text.size;
    to[0] = is_plain_in_json(text, size) ? '"' : ' ';
    memcpy(to + 1, text, size);
    store_u64(to + 1 + size, '"' | ':' << 8);
    table->text.size += size + KEY_PUNCTUATION;
    place(table, number);
    return number;
}

static numbered_key *scratch_keys(key_table *table, size_t count)
{
    table->scratch.size = 0;
    return tarn__buf_extend(&table->scratch, count * sizeof(numbered_key));
}

static size_t group_count(size_t ranks)
{
    return ranks / RANKS_PER_GROUP + 1;
}

static bool rank_keys(key_table *table)
{
    uint32_t count = (uint32_t)key_count(table);
    size_t bits_size = group_count(count) * (RANKS_PER_GROUP / 8 + sizeof(uint64_t));
    numbered_key *keys = scratch_keys(table, count);

    if (!keys || !tarn__buf_reserve(&table->rank_bits, bits_size) ||
        !tarn__buf_reserve(&table->rank_owner, count * sizeof(uint32_t)))
        return false;
    memset(table->rank_bits.data, 0, bits_size);
    for (uint32_t number = 1; number < count; number++)
        keys[number - 1] = (numbered_key){tarn__keys_text(table, number), number};
    tarn__sort_keys(keys, count - 1);
    for (uint32_t rank = 0; rank < count - 1; rank++)
        tarn__keys_entry(table, keys[rank].number)->rank = rank + 1;
    table->ranked = count;
    table->unranked_work = 0;
    return true;
}

/* Set a bit for each member's rank, then read the bits back in order. */
static uint32_t sort_by_rank(const key_table *table, const open_member *members, uint32_t count,
                             uint32_t *order, uint32_t *repeated)
{
    const known_key *keys = tarn__keys_entry(table, 0);
    size_t groups = group_count(table->ranked);
    uint64_t *words = BUF_ITEMS(&table->rank_bits, uint64_t);
    uint64_t *used_words = words + groups * (RANKS_PER_GROUP / RANKS_PER_WORD);
    uint32_t *owner = BUF_ITEMS(&table->rank_owner, uint32_t);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = keys[members[i].key].rank;
        uint32_t word = rank / RANKS_PER_WORD;
        uint64_t bit = UINT64_C(1) << rank % RANKS_PER_WORD;

        if (words[word] & bit)
            *repeated = MIN_OF(*repeated, i);
        words[word] |= bit;
        used_words[word / 64] |= UINT64_C(1) << word % 64;
        owner[rank] = i;
    }
    for (size_t group = 0; group < groups; group++) {
        for (uint64_t used = used_words[group]; used; used &= used - 1) {
            size_t word = group * 64 + (size_t)__builtin_ctzll(used);

            for (uint64_t bits = words[word]; bits; bits &= bits - 1)
                order[kept++] = owner[word * RANKS_PER_WORD + (size_t)__builtin_ctzll(bits)];
            words[word] = 0;
        }
        used_words[group] = 0;
    }
    return kept;
}

static bool sort_by_bytes(key_table *table, const open_member *members, uint32_t *count,
                          uint32_t *order, uint32_t *repeated)
{
    numbered_key *keys = scratch_keys(table, *count);
    uint32_t kept = 0;

    if (!keys)
        return false;
    for (uint32_t i = 0; i < *count; i++) {
        keys[i] = (numbered_key){tarn__keys_text(table, members[i].key), i};
        table->unranked_work += WORK_PER_KEY + keys[i].text.size;
    }
    tarn__sort_keys(keys, *count);
    for (uint32_t i = 0; i < *count; i++) {
        if (i > 0 && keys[i].text.data == keys[i - 1].text.data) {
            *repeated = MIN_OF(*repeated, keys[i].number);
            kept--;
        }
        order[kept++] = keys[i].number;
    }
    *count = kept;
    return true;
}

static bool all_are_ranked(const key_table *table, const open_member *members, uint32_t count)
{
    if (table->ranked < key_count(table))
        for (uint32_t i = 0; i < count; i++)
            if (members[i].key >= table->ranked)
                return false;
    return true;
}

bool tarn__keys_sort(key_table *table, const open_member *members, uint32_t *count, uint32_t *order,
                     uint32_t *repeated)
{
    *repeated = UINT32_MAX;
    /* Rank again only once that costs less than was spent for want of ranks. */
    if (table->ranked < key_count(table) &&
        table->unranked_work > 2 * (key_count(table) * WORK_PER_KEY + table->text.size) &&
        !rank_keys(table))
        return false;
    if (group_count(table->ranked) > (size_t)*count * 64 || !all_are_ranked(table, members, *count))
        return sort_by_bytes(table, members, count, order, repeated);
    *count = sort_by_rank(table, members, *count, order, repeated);
    return true;
}

typedef int16_t rank_lanes __attribute__((vector_size(16)));

/* A member's place is the number of lesser ranks. Counting them takes no branch to mispredict. */
bool tarn__keys_place(const key_table *table, const open_member *members, uint32_t count,
                      int16_t places[MAX_PLACED_MEMBERS])
{
    enum {
        VECTORS = MAX_PLACED_MEMBERS * sizeof(int16_t) / sizeof(rank_lanes)
    };
    const known_key *keys = tarn__keys_entry(table, 0);
    int16_t ranks[MAX_PLACED_MEMBERS] = {0};
    rank_lanes all[VECTORS], lesser[VECTORS] = {0};
    uint32_t sum = 0;

    if (table->ranked > INT16_MAX)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = (int16_t)keys[members[i].key].rank;
        if (ranks[i] == 0)
            return false;
    }
    memcpy(all, ranks, sizeof all);
    for (uint32_t i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++)
            lesser[v] -= all[v] > ranks[i];
    }
    memcpy(places, lesser, sizeof lesser);
    /* Members of one key share the least of their places, and the unused lanes have place 0. */
    for (size_t i = 0; i < MAX_PLACED_MEMBERS; i++)
        sum += (uint16_t)places[i];
    return sum == count * (count - 1) / 2;
}

/* The offsets and the keys are stored side by side, so neither may scribble on the other. */
static inline void store_metadata(const key_table *table, uint8_t *to, uint32_t width)
{
    const uint32_t *numbers = BUF_ITEMS(&table->dictionary, uint32_t);
    const known_key *keys = tarn__keys_entry(table, 0);
    const uint8_t *text = table->text.data;
    size_t count = BUF_COUNT(&table->dictionary, uint32_t);
    uint8_t *bytes = to + 1 + width * (count + 2);
    size_t offset = 0;

    *to++ = (uint8_t)(VARIANT_VERSION | (width - 1) << 6);
    to += store_uint(to, (uint32_t)count, width);
    for (size_t id = 0; id < count; id++) {
        const known_key *key = &keys[numbers[id]];

        offset += store_run(bytes + offset, text + key->start, key->size);
        store_uint(to + width * (id + 1), (uint32_t)offset, width);
    }
    store_uint(to, 0, width);
}

bool tarn__keys_write_metadata(key_table *table)
{
    size_t size = tarn__keys_metadata_size(table);
    uint32_t width = tarn__keys_metadata_width(table);
    const tarn__buf *dictionary = &table->dictionary;

    table->written.size = table->metadata.size = 0;
    if (!tarn__buf_reserve(&table->metadata, size + VARIANT_SLACK))
        return false;
    if (width == 1)
        store_metadata(table, table->metadata.data, 1);
    else
        store_metadata(table, table->metadata.data, width);
    table->metadata.size = size;
    return tarn__buf_append(&table->written, dictionary->data, dictionary->size);
}
