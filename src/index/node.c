#include "index/node.h"

#include <xxhash.h>

#include "base/codec.h"
#include "index/path_key.h"

/* Fewer bytes of records are stored as they are. */
#define MIN_COMPRESSED_RECORDS 512

/* No LZ4 block grows more than this many times, which bounds what a damaged size can ask for. */
#define MAX_LZ4_RATIO 255

void tarn__node_reset(index_node *node, node_id id)
{
    node->id = id;
    node->shards = 0;
    memset(node->slots, 0, sizeof node->slots);
    memset(node->records, 0, sizeof node->records);
    memset(node->has_part, 0, sizeof node->has_part);
    tarn__map_clear(&node->keys);
    tarn__buf_clear(&node->columns);
    tarn__arena_reset(&node->arena);
}

void tarn__node_free(index_node *node)
{
    tarn__map_free(&node->keys);
    tarn__buf_free(&node->columns);
    tarn__arena_free(&node->arena);
}

/* ---- The tree ---- */

/* The slots given out on a level. */
static int64_t slots_on_level(unsigned level, int64_t file_count)
{
    return file_count >> (NODE_SLOT_BITS * level);
}

size_t tarn__tree_roots(int64_t file_count, node_id roots[MAX_TREE_LEVELS])
{
    size_t count = 0;

    for (unsigned level = MAX_TREE_LEVELS; level-- > 0;) {
        int64_t slots = slots_on_level(level, file_count);

        if (slots % NODE_SLOTS)
            roots[count++] = (node_id){level, slots / NODE_SLOTS};
    }
    return count;
}

bool tarn__node_is_begun(node_id id, int64_t file_count)
{
    return slots_on_level(id.level, file_count) > id.number * NODE_SLOTS;
}

bool tarn__node_is_full(node_id id, int64_t file_count)
{
    return slots_on_level(id.level + 1, file_count) > id.number;
}

uint64_t tarn__node_live_slots(const index_node *node)
{
    uint64_t slots = 0;

    for (unsigned slot = 0; slot < NODE_SLOTS; slot++)
        slots |= node->slots[slot].live ? SLOT_BIT(slot) : 0;
    return slots;
}

uint64_t tarn__node_used_slots(const index_node *node)
{
    uint64_t slots = 0;

    for (unsigned slot = 0; slot < NODE_SLOTS; slot++)
        slots |= node->slots[slot].live || node->slots[slot].retired ? SLOT_BIT(slot) : 0;
    return slots;
}

/* ---- Statistics ---- */

static size_t count_slots(uint64_t slots)
{
    return (size_t)__builtin_popcountll(slots);
}

static tarn_bytes key_at(const index_node *node, size_t number)
{
    tarn_str key = tarn__map_key(&node->keys, number);

    return (tarn_bytes){(const uint8_t *)key.data, key.size};
}

const node_column *tarn__node_column(const index_node *node, tarn_bytes key)
{
    ptrdiff_t number = tarn__map_find(&node->keys, key.data, key.size);

    return number < 0 ? NULL : &BUF_ITEMS(&node->columns, node_column)[number];
}

static node_column *add_column(index_node *node, tarn_bytes key)
{
    ptrdiff_t number = -1;
    bool is_new = false;

    if (tarn__buf_reserve(&node->columns, sizeof(node_column)))
        number = tarn__map_add(&node->keys, key.data, key.size, &is_new);
    if (number < 0)
        return NULL;
    return is_new ? BUF_PUSH(&node->columns, node_column)
                  : &BUF_ITEMS(&node->columns, node_column)[number];
}

static bool reserve_stats(index_node *node, node_column *column, size_t count)
{
    size_t capacity = MIN_OF(MAX_OF(count, column->capacity * 4), NODE_SLOTS);
    tarn_bytes *statistics;

    if (count <= column->capacity)
        return true;
    statistics = tarn__arena_alloc(&node->arena, capacity * sizeof *statistics);
    if (!statistics)
        return false;
    if (column->present)
        memcpy(statistics, column->statistics, count_slots(column->present) * sizeof *statistics);
    column->statistics = statistics;
    column->capacity = capacity;
    return true;
}

static void remove_stats(node_column *column, unsigned slot)
{
    size_t at = count_slots(column->present & (SLOT_BIT(slot) - 1));

    if (!(column->present & SLOT_BIT(slot)))
        return;
    column->present &= ~SLOT_BIT(slot);
    memmove(column->statistics + at, column->statistics + at + 1,
            (count_slots(column->present) - at) * sizeof *column->statistics);
}

void tarn__node_clear_stats(index_node *node, unsigned slot, unsigned which)
{
    node_column *columns = BUF_ITEMS(&node->columns, node_column);

    for (size_t i = 0; i < node->keys.count; i++) {
        key_parts parts;

        if (columns[i].present & SLOT_BIT(slot) && tarn__key_parse(key_at(node, i), &parts) &&
            which & (parts.is_from_manifest ? STATS_FROM_MANIFEST : STATS_FROM_FILE))
            remove_stats(&columns[i], slot);
    }
}

bool tarn__node_put_stats(index_node *node, unsigned slot, const stats_set *statistics)
{
    const stats_item *items = BUF_ITEMS(&statistics->items, const stats_item);

    for (size_t i = 0; i < BUF_COUNT(&statistics->items, stats_item); i++) {
        const uint8_t *copy =
            tarn__arena_memdup(&node->arena, items[i].packed, items[i].packed_size);
        node_column *column = add_column(node, items[i].key);
        size_t count, at;

        if (!copy || !column)
            return false;
        remove_stats(column, slot);
        count = count_slots(column->present);
        at = count_slots(column->present & (SLOT_BIT(slot) - 1));
        if (!reserve_stats(node, column, count + 1))
            return false;
        memmove(column->statistics + at + 1, column->statistics + at,
                (count - at) * sizeof *column->statistics);
        column->statistics[at] = (tarn_bytes){copy, items[i].packed_size};
        column->present |= SLOT_BIT(slot);
    }
    return true;
}

/* ---- Parts ---- */

static uint32_t checksum(tarn_bytes content, const int64_t place[3])
{
    uint64_t seed = tarn__hash(place, 3 * sizeof *place);

    return (uint32_t)XXH3_64bits_withSeed(content.data, content.size, seed);
}

void tarn__seal(tarn__buf *content, const int64_t place[3])
{
    uint32_t sum = checksum(bytes_of(content), place);

    tarn__buf_append(content, &sum, sizeof sum);
}

bool tarn__unseal(tarn_bytes *content, const int64_t place[3])
{
    if (content->size < sizeof(uint32_t))
        return false;
    content->size -= sizeof(uint32_t);
    return load_u32(content->data + content->size) == checksum(*content, place);
}

unsigned tarn__part_of_key(tarn_bytes key)
{
    return PART_FIRST_SHARD + (unsigned)(tarn__hash(key.data, key.size) % NODE_SHARDS);
}

static void read_directory(index_node *node, unpacker *in)
{
    uint64_t most = UINT64_C(1) << (NODE_SLOT_BITS * node->id.level);

    node->shards = unpack_fixed(in);
    for (uint64_t left = unpack_fixed(in); left; left &= left - 1) {
        node_slot *slot = &node->slots[lowest_slot(left)];

        slot->live = (int64_t)unpack_upto(in, most);
        slot->retired = (int64_t)unpack_upto(in, most - (uint64_t)slot->live);
        slot->highest_field_id = (int32_t)unpack_upto(in, INT32_MAX);
    }
}

/* Take the rest of `in` into the node's memory. False when out of memory. */
static bool keep_bytes(index_node *node, unpacker *in)
{
    size_t size = unpack_left(in);
    const uint8_t *copy = tarn__arena_memdup(&node->arena, in->at, size);

    if (copy)
        *in = unpacker_of((tarn_bytes){copy, size});
    return copy != NULL;
}

/* Likewise for a size and an LZ4 block. */
static bool keep_decompressed(index_node *node, unpacker *in)
{
    size_t size = (size_t)unpack_upto(in, (uint64_t)unpack_left(in) * MAX_LZ4_RATIO);
    uint8_t *plain = tarn__arena_alloc(&node->arena, size);

    if (!plain)
        return false;
    if (!in->failed && tarn__decompress_exact(&(codec_state){0}, CODEC_LZ4_RAW, in->at,
                                              unpack_left(in), plain, size, NULL) == TARN_OK)
        *in = unpacker_of((tarn_bytes){plain, size});
    else
        in->failed = true;
    return true;
}

static bool read_records(index_node *node, unpacker *in)
{
    unpacker rest = *in;
    bool is_compressed = unpack_fixed(&rest) == 0 && !rest.failed && unpack_left(&rest);

    if (is_compressed)
        *in = rest;
    if (!(is_compressed ? keep_decompressed(node, in) : keep_bytes(node, in)))
        return false;
    for (uint64_t left = in->failed ? 0 : unpack_fixed(in); left; left &= left - 1)
        node->records[lowest_slot(left)] = unpack_bytes(in);
    return true;
}

static bool read_column(index_node *node, tarn_bytes key, uint64_t present, unpacker *statistics)
{
    node_column *column = add_column(node, key);
    size_t count = count_slots(present);

    if (!column || !keep_bytes(node, statistics) || !reserve_stats(node, column, count))
        return false;
    column->present = present;
    for (size_t i = 0; i < count; i++) {
        column->statistics[i] = unpack_bytes(statistics);
        statistics->failed |= column->statistics[i].size == 0;
    }
    if (statistics->failed)
        column->present = 0;
    return true;
}

static bool read_shard(index_node *node, unpacker *in, const tarn__map *wanted)
{
    while (!in->failed && unpack_left(in)) {
        tarn_bytes key = unpack_bytes(in);
        uint64_t present = unpack_uint(in);
        unpacker statistics = unpacker_of(unpack_bytes(in));
        key_parts parts;

        if (in->failed || (wanted && tarn__map_find(wanted, key.data, key.size) < 0))
            continue;
        if (tarn__key_parse(key, &parts) && !read_column(node, key, present, &statistics))
            return false;
        in->failed = !unpack_done(&statistics);
    }
    return true;
}

tarn_status tarn__node_read_part(index_node *node, unsigned part, tarn_bytes content,
                                 const tarn__map *wanted, tarn_error *err)
{
    const int64_t place[] = {node->id.level, node->id.number, part};
    bool has_memory = true;
    unpacker in;

    if (part >= PART_COUNT || !tarn__unseal(&content, place))
        return index_damaged(err, "a block's checksum");
    in = unpacker_of(content);
    if (part == PART_DIRECTORY)
        read_directory(node, &in);
    else if (part == PART_RECORDS)
        has_memory = read_records(node, &in);
    else
        has_memory = read_shard(node, &in, wanted);
    if (!has_memory)
        return tarn__out_of_memory(err);
    node->has_part[part] = true;
    return unpack_done(&in) ? TARN_OK : index_damaged(err, "a block");
}

static void write_column(tarn_bytes key, const node_column *column, tarn__buf *statistics,
                         tarn__buf *shard)
{
    tarn__buf_clear(statistics);
    for (size_t i = 0; i < count_slots(column->present); i++)
        pack_bytes(statistics, column->statistics[i].data, column->statistics[i].size);
    pack_bytes(shard, key.data, key.size);
    pack_uint(shard, column->present);
    pack_bytes(shard, statistics->data, statistics->size);
    shard->failed |= statistics->failed;
}

static void write_slots(const index_node *node, uint64_t shards, tarn__buf *directory,
                        tarn__buf *records)
{
    uint64_t used = tarn__node_used_slots(node);

    pack_fixed(directory, shards);
    pack_fixed(directory, used);
    if (node->id.level == 0)
        pack_fixed(records, used);
    for (; used; used &= used - 1) {
        unsigned slot = lowest_slot(used);

        pack_uint(directory, (uint64_t)node->slots[slot].live);
        pack_uint(directory, (uint64_t)node->slots[slot].retired);
        pack_uint(directory, (uint64_t)node->slots[slot].highest_field_id);
        if (node->id.level == 0)
            pack_bytes(records, node->records[slot].data, node->records[slot].size);
    }
}

/*
 * A leaf's records are much alike, and are most of what a plan fetches. Compressed here, they cost
 * a server little to store and to send. An empty bitmap, which no records follow, marks them.
 */
static void compress_records(tarn__buf *records)
{
    tarn__buf packed = {0};

    if (records->failed || records->size < MIN_COMPRESSED_RECORDS)
        return;
    pack_fixed(&packed, 0);
    pack_uint(&packed, records->size);
    tarn_status status = tarn__compress(&(codec_state){0}, CODEC_LZ4_RAW, 0, records->data,
                                        records->size, &packed, NULL);

    records->failed = packed.failed || status == TARN_ERR_NOMEM;
    if (!records->failed && status == TARN_OK && packed.size < records->size) {
        memcpy(records->data, packed.data, packed.size);
        records->size = packed.size;
    }
    tarn__buf_free(&packed);
}

tarn_status tarn__node_write_parts(const index_node *node, tarn__buf parts[PART_COUNT],
                                   tarn_error *err)
{
    const node_column *columns = BUF_ITEMS(&node->columns, const node_column);
    tarn__buf statistics = {0};
    uint64_t shards = 0;

    for (unsigned part = 0; part < PART_COUNT; part++)
        tarn__buf_clear(&parts[part]);
    for (size_t i = 0; i < node->keys.count; i++) {
        unsigned part = tarn__part_of_key(key_at(node, i));

        if (columns[i].present) {
            shards |= SLOT_BIT(part - PART_FIRST_SHARD);
            write_column(key_at(node, i), &columns[i], &statistics, &parts[part]);
        }
    }
    tarn__buf_free(&statistics);
    write_slots(node, shards, &parts[PART_DIRECTORY], &parts[PART_RECORDS]);
    compress_records(&parts[PART_RECORDS]);
    for (unsigned part = 0; part < PART_COUNT; part++) {
        if (parts[part].size)
            tarn__seal(&parts[part], (const int64_t[]){node->id.level, node->id.number, part});
        if (parts[part].failed)
            return tarn__out_of_memory(err);
    }
    return TARN_OK;
}
