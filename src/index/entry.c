#include "index/entry.h"

#include <stddef.h>
#include <xxhash.h>

/* ---- Identity ---- */

static file_key mix(file_key key, const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, key.low);

    return (file_key){hash.high64 ^ key.high, hash.low64};
}

file_key tarn__entry_key(const manifest_entry *entry)
{
    file_key key = {0, (uint64_t)entry->bucket};

    key = mix(key, entry->partition.data, entry->partition.size);
    key = mix(key, entry->file_name.data, entry->file_name.size);
    if (entry->external_path.data)
        key = mix(key, entry->external_path.data, entry->external_path.size);
    return key;
}

uint64_t tarn__entry_side_hash(const manifest_entry *entry)
{
    file_key hash = {0, 0};

    for (size_t i = 0; i < entry->extra_files.count; i++)
        hash = mix(hash, entry->extra_files.items[i].data, entry->extra_files.items[i].size);
    if (entry->embedded_index.data)
        hash = mix(hash, entry->embedded_index.data, entry->embedded_index.size);
    return hash.low;
}

file_identity tarn__entry_identity(const manifest_entry *entry, uint64_t side_hash)
{
    return (file_identity){tarn__entry_key(entry), side_hash + (uint64_t)entry->level};
}

bool tarn__entry_same_file(const manifest_entry *a, const manifest_entry *b)
{
    return a->file_size == b->file_size && a->row_count == b->row_count &&
           a->schema_id == b->schema_id && a->creation_millis == b->creation_millis;
}

/* ---- Packing ---- */

#define AT(member) offsetof(manifest_entry, member)

enum {
    HAS_EXTERNAL_PATH = 1,
    HAS_LOCAL_TIME_BOUNDS = 2
};

/* The stored order. */
static const size_t NUMBERS[] = {AT(bucket),           AT(total_buckets), AT(file_size),
                                 AT(row_count),        AT(min_sequence),  AT(max_sequence),
                                 AT(schema_id),        AT(level),         AT(creation_millis),
                                 AT(delete_row_count), AT(first_row_id)};

/* A null is 0. It is the least number, which zigzag makes the greatest, so adding 1 wraps. */
static void pack_optional(tarn__buf *out, int64_t value)
{
    pack_uint(out, zigzag_encode(value) + 1);
}

static inline int64_t unpack_optional(unpacker *in)
{
    return zigzag_decode(unpack_uint(in) - 1);
}

/* The row without fields, which most entries have five of. */
static const uint8_t EMPTY_ROW[12];

static void pack_row(tarn__buf *out, tarn_bytes row)
{
    if (bytes_equal(row, (tarn_bytes){EMPTY_ROW, sizeof EMPTY_ROW})) {
        pack_uint(out, 0);
    } else {
        pack_uint(out, row.size + 1);
        tarn__buf_append(out, row.data, row.size);
    }
}

static inline tarn_bytes unpack_row(unpacker *in)
{
    uint64_t size = unpack_uint(in);

    return size ? unpack_raw(in, size - 1) : (tarn_bytes){EMPTY_ROW, sizeof EMPTY_ROW};
}

static void pack_longs(tarn__buf *out, avro_longs longs)
{
    pack_uint(out, longs.items ? longs.count + 1 : 0);
    for (size_t i = 0; longs.items && i < longs.count; i++)
        pack_optional(out, longs.items[i]);
}

static void pack_strings(tarn__buf *out, avro_strings strings)
{
    pack_uint(out, strings.items ? strings.count + 1 : 0);
    for (size_t i = 0; strings.items && i < strings.count; i++)
        pack_bytes(out, strings.items[i].data, strings.items[i].size);
}

static void pack_stats(tarn__buf *out, const paimon_stats *stats)
{
    pack_row(out, stats->min);
    pack_row(out, stats->max);
    pack_longs(out, stats->null_counts);
}

void tarn__entry_pack(const manifest_entry *entry, tarn__buf *out)
{
    const uint8_t *members = (const uint8_t *)entry;

    pack_bytes(out, entry->file_name.data, entry->file_name.size);
    pack_uint(out, (entry->external_path.data ? HAS_EXTERNAL_PATH : 0U) |
                       (entry->has_local_time_bounds ? HAS_LOCAL_TIME_BOUNDS : 0U));
    if (entry->external_path.data)
        pack_bytes(out, entry->external_path.data, entry->external_path.size);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        pack_optional(out, load_i64(members + NUMBERS[i]));
    pack_row(out, entry->partition);
    pack_row(out, entry->min_key);
    pack_row(out, entry->max_key);
    pack_strings(out, entry->write_columns);
    pack_uint(out, tarn__entry_side_hash(entry));
    pack_stats(out, &entry->key_stats);
    pack_stats(out, &entry->value_stats);
    pack_strings(out, entry->stats_columns);
}

tarn_bytes tarn__entry_keep(const manifest_entry *entry, tarn__buf *scratch, tarn__arena *arena)
{
    tarn__buf_clear(scratch);
    tarn__entry_pack(entry, scratch);
    if (scratch->failed)
        return (tarn_bytes){NULL, 0};
    return (tarn_bytes){tarn__arena_memdup(arena, scratch->data, scratch->size), scratch->size};
}

static inline tarn_str unpack_str(unpacker *in)
{
    tarn_bytes bytes = unpack_bytes(in);

    return (tarn_str){(const char *)bytes.data, bytes.size};
}

/* These give false when out of memory. Each item takes a byte, which bounds the count. */
static bool unpack_longs(unpacker *in, tarn__arena *arena, avro_longs *out)
{
    size_t count = (size_t)unpack_upto(in, unpack_left(in));
    int64_t *items;

    if (!count--)
        return true;
    items = tarn__arena_alloc(arena, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = unpack_optional(in);
    *out = (avro_longs){items, count};
    return items != NULL;
}

static bool unpack_strings(unpacker *in, tarn__arena *arena, avro_strings *out)
{
    size_t count = (size_t)unpack_upto(in, unpack_left(in));
    tarn_str *items;

    if (!count--)
        return true;
    items = tarn__arena_alloc(arena, count * sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = unpack_str(in);
    *out = (avro_strings){items, count};
    return items != NULL;
}

static bool unpack_stats(unpacker *in, tarn__arena *arena, paimon_stats *out)
{
    out->min = unpack_row(in);
    out->max = unpack_row(in);
    return unpack_longs(in, arena, &out->null_counts);
}

/* These take the unpacker by value and give it back, so that the caller's stays in registers. */
static unpacker unpack_list(unpacker in, tarn__arena *arena, avro_strings *out, bool *has_memory)
{
    *has_memory &= unpack_strings(&in, arena, out);
    return in;
}

static unpacker unpack_all_stats(unpacker in, tarn__arena *arena, manifest_entry *entry,
                                 bool *has_memory)
{
    *has_memory &= unpack_stats(&in, arena, &entry->key_stats) &&
                   unpack_stats(&in, arena, &entry->value_stats) &&
                   unpack_strings(&in, arena, &entry->stats_columns);
    return in;
}

tarn_status tarn__entry_unpack(tarn_bytes packed, entry_parts parts, tarn__arena *arena,
                               file_entry *out, tarn_error *err)
{
    static const manifest_entry blank = {.kind = ENTRY_ADD, .file_source = PAIMON_NULL};
    manifest_entry *entry = &out->manifest;
    uint8_t *members = (uint8_t *)entry;
    unpacker in = unpacker_of(packed);
    bool has_memory = true;
    uint64_t flags;

    *entry = blank;
    entry->file_name = unpack_str(&in);
    flags = unpack_upto(&in, HAS_EXTERNAL_PATH | HAS_LOCAL_TIME_BOUNDS);
    entry->has_local_time_bounds = flags & HAS_LOCAL_TIME_BOUNDS;
    if (flags & HAS_EXTERNAL_PATH)
        entry->external_path = unpack_str(&in);
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        store_i64(members + NUMBERS[i], unpack_optional(&in));
    entry->partition = unpack_row(&in);
    entry->min_key = unpack_row(&in);
    entry->max_key = unpack_row(&in);
    if (unpack_left(&in) && *in.at == 0)
        in.at++; /* a null list, as in all tables without data evolution */
    else
        in = unpack_list(in, arena, &entry->write_columns, &has_memory);
    out->side_hash = unpack_uint(&in);
    if (parts == ENTRY_WITHOUT_STATS)
        in.at = in.end;
    else
        in = unpack_all_stats(in, arena, entry, &has_memory);
    if (!has_memory)
        return tarn__out_of_memory(err);
    if (!unpack_done(&in) || entry->file_size < 0 || entry->row_count < 0)
        return index_damaged(err, "a file's entry");
    return TARN_OK;
}
