#include "variant/builder.h"

#include <stdlib.h>

#include "types/value.h"

#define MAX_REMEMBERED_FIELDS 15

/* A key takes over 100 bytes while it is built and sorted, so the limit on size is not enough. */
#define MAX_KEYS 4000000

tarn_status tarn_variant_builder_new(uint32_t flags, tarn_variant_builder **out, tarn_error *err)
{
    tarn_variant_builder *builder;

    if (!out)
        return tarn__fail(err, TARN_ERR_INVALID, "new Variant builder: out is NULL");
    *out = NULL;
    if (flags & ~(uint32_t)TARN_VARIANT_KEEP_LAST_KEY)
        return tarn__fail(err, TARN_ERR_INVALID, "new Variant builder: unknown flags %#x", flags);
    builder = calloc(1, sizeof *builder);
    if (!builder || !tarn__keys_init(&builder->keys)) {
        tarn_variant_builder_free(builder);
        return tarn__out_of_memory(err);
    }
    builder->flags = flags;
    builder->copy_plain = tarn__json_best_copy();
    *out = builder;
    return TARN_OK;
}

void tarn_variant_builder_free(tarn_variant_builder *builder)
{
    if (!builder)
        return;
    tarn__buf_free(&builder->scalars);
    tarn__buf_free(&builder->headers);
    tarn__buf_free(&builder->places);
    tarn__buf_free(&builder->members);
    tarn__buf_free(&builder->order);
    tarn__keys_free(&builder->keys);
    tarn__buf_free(&builder->source_keys);
    tarn__buf_free(&builder->value);
    free(builder);
}

void tarn_variant_builder_reset(tarn_variant_builder *builder)
{
    if (!builder)
        return;
    tarn__buf_clear(&builder->scalars);
    tarn__buf_clear(&builder->headers);
    tarn__buf_clear(&builder->places);
    tarn__buf_clear(&builder->members);
    tarn__keys_next_document(&builder->keys);
    builder->depth = 0;
    builder->has_key = builder->has_root = builder->has_gaps = false;
    builder->status = TARN_OK;
}

static bool too_large(tarn_variant_builder *builder)
{
    return tarn__builder_fail(builder, TARN_ERR_LIMIT,
                              "the Variant is larger than the limit of %zu MiB",
                              TARN_VARIANT_MAX_SIZE >> 20);
}

static bool too_many_keys(tarn_variant_builder *builder)
{
    return tarn__builder_fail(builder, TARN_ERR_LIMIT,
                              "the Variant has more than the limit of %d keys", MAX_KEYS);
}

/* Buffers grow by doubling, so between these checks a position cannot pass 32 bits. */
bool tarn__builder_grow(tarn_variant_builder *builder, tarn__buf *buf, size_t extra)
{
    /* Near the limit, the offset of each open member is sure to take three bytes or more. */
    size_t least_size = builder->scalars.size + builder->headers.size +
                        3 * BUF_COUNT(&builder->members, open_member);

    if (buf == &builder->scalars)
        least_size += extra - VARIANT_SLACK;
    if (least_size > TARN_VARIANT_MAX_SIZE)
        return too_large(builder);
    return tarn__buf_grow(buf, extra) || tarn__builder_out_of_memory(builder);
}

uint32_t tarn__builder_intern_in_place(tarn_variant_builder *builder, size_t size)
{
    key_table *keys = &builder->keys;
    const uint8_t *text = builder->scalars.data + builder->scalars.size;
    uint32_t number = tarn__keys_find(keys, text, size);

    if (number != NO_KEY)
        return number;
    if (keys->dictionary_bytes + keys->dictionary.size > TARN_VARIANT_MAX_SIZE) {
        too_large(builder);
        return NO_KEY;
    }
    if (BUF_COUNT(&keys->dictionary, uint32_t) >= MAX_KEYS) {
        too_many_keys(builder);
        return NO_KEY;
    }
    number = tarn__keys_add(keys, text, size);
    if (number == NO_KEY)
        (void)tarn__builder_out_of_memory(builder);
    return number;
}

uint32_t tarn__builder_intern(tarn_variant_builder *builder, tarn_str key)
{
    uint8_t *padded = tarn__builder_room(builder, MIN_OF(key.size, TARN_VARIANT_MAX_SIZE * 8));

    if (!padded)
        return NO_KEY;
    if (key.size)
        memcpy(padded, key.data, key.size);
    return tarn__builder_intern_in_place(builder, key.size);
}

bool tarn__builder_too_deep(tarn_variant_builder *builder)
{
    return tarn__builder_fail(builder, TARN_ERR_LIMIT,
                              "the Variant is nested deeper than the limit of %d levels",
                              TARN_VARIANT_MAX_DEPTH);
}

/* What a header is made from. */
typedef struct closing {
    const open_member *members;
    uint32_t count;
    uint32_t start;
    uint32_t size;
    uint32_t owner;
} closing;

static inline uint8_t *store_array_header(uint8_t *to, closing array, uint32_t width)
{
    to += store_container_start(to, array.count, 0, width);
    for (uint32_t i = 0; i < array.count; i++, to += width)
        store_u32(to, array.members[i].start - array.start);
    store_u32(to, array.size);
    return to + width;
}

static bool has_narrow_ids(const key_table *table)
{
    return BUF_COUNT(&table->dictionary, uint32_t) <= UINT8_MAX + 1;
}

static uint8_t *store_object_header(uint8_t *to, closing object, const uint32_t *order,
                                    const key_table *table)
{
    const known_key *keys = tarn__keys_entry(table, 0);
    uint32_t width = uint_width(object.size);
    uint32_t id_bits = 0;
    uint32_t id_width;

    if (!has_narrow_ids(table))
        for (uint32_t i = 0; i < object.count; i++)
            id_bits |= keys[object.members[order[i]].key].id;
    id_width = uint_width(id_bits);
    to += store_container_start(to, object.count, id_width, width);
    for (uint32_t i = 0; i < object.count; i++, to += id_width)
        store_u32(to, keys[object.members[order[i]].key].id);
    for (uint32_t i = 0; i < object.count; i++, to += width)
        store_u32(to, object.members[order[i]].start - object.start);
    store_u32(to, object.size);
    return to + width;
}

/*
 * The header of a small object whose fields sort as they did last time, which their ranks confirm.
 * NULL for any other.
 */
static inline uint8_t *store_familiar_header(uint8_t *to, closing object, const known_key *keys,
                                             uint32_t width)
{
    uint64_t order = keys[object.owner].last_order;
    uint32_t rank = 0;
    uint8_t *ids = to + store_container_start(to, object.count, 1, width);
    uint8_t *offsets = ids + object.count;

    if ((order & 15) != object.count)
        return NULL;
    for (size_t i = 0; i < object.count; i++) {
        const open_member *member = &object.members[(order >>= 4) & 15];
        const known_key *key = &keys[member->key];

        if (key->rank <= rank)
            return NULL;
        rank = key->rank;
        ids[i] = (uint8_t)key->id;
        store_uint(offsets + i * width, member->start - object.start, width);
    }
    offsets += (size_t)object.count * width;
    return offsets + store_uint(offsets, object.size, width);
}

/* The header of an object of few fields, in any order. NULL if they need the full sort. */
static uint8_t *store_placed_header(uint8_t *to, closing object, const key_table *table)
{
    known_key *keys = tarn__keys_entry(table, 0);
    uint32_t width = uint_width(object.size);
    int16_t places[MAX_PLACED_MEMBERS];
    uint8_t *ids = to + store_container_start(to, object.count, 1, width);
    uint8_t *offsets = ids + object.count;
    uint64_t order = object.count;

    if (object.count > MAX_PLACED_MEMBERS || !has_narrow_ids(table) ||
        !tarn__keys_place(table, object.members, object.count, places))
        return NULL;
    for (size_t i = 0; i < object.count; i++) {
        size_t place = (uint16_t)places[i];

        ids[place] = (uint8_t)keys[object.members[i].key].id;
        store_uint(offsets + place * width, object.members[i].start - object.start, width);
    }
    if (object.count <= MAX_REMEMBERED_FIELDS) {
        for (uint64_t i = 0; i < object.count; i++)
            order |= i << (4 * places[i] + 4);
        keys[object.owner].last_order = order;
    }
    offsets += (size_t)object.count * width;
    return offsets + store_uint(offsets, object.size, width);
}

/* Fill in `builder->order`, and deal with repeated keys. */
static bool sort_fields(tarn_variant_builder *builder, closing *object)
{
    uint32_t count = object->count;
    uint32_t repeated;
    tarn_str key;

    if (count > MAX_KEYS)
        return too_many_keys(builder);
    if (!tarn__builder_reserve(builder, &builder->order, count * sizeof(uint32_t)))
        return false;
    if (!tarn__keys_sort(&builder->keys, object->members, &object->count,
                         BUF_ITEMS(&builder->order, uint32_t), &repeated))
        return tarn__builder_out_of_memory(builder);
    if (object->count == count)
        return true;
    builder->has_gaps = true;
    if (builder->flags & TARN_VARIANT_KEEP_LAST_KEY)
        return true;
    builder->repeated_source = object->members[repeated].source;
    key = tarn__keys_text(&builder->keys, object->members[repeated].key);
    return tarn__builder_fail(builder, TARN_ERR_INVALID, "an object repeats the key '%.*s'",
                              KEY_IN_MESSAGE(key));
}

/* NULL after a failure. */
static __attribute__((noinline)) uint8_t *store_any_header(tarn_variant_builder *builder,
                                                           uint8_t *to, closing c, bool is_object)
{
    uint8_t *end;

    if (!is_object)
        return store_array_header(to, c, uint_width(c.size));
    end = store_placed_header(to, c, &builder->keys);
    if (end || !sort_fields(builder, &c))
        return end;
    return store_object_header(to, c, BUF_ITEMS(&builder->order, uint32_t), &builder->keys);
}

/* The usual headers, each with its width as a constant. NULL for any other. */
static inline uint8_t *store_usual_header(const key_table *table, uint8_t *to, closing c,
                                          bool is_object)
{
    const known_key *keys = tarn__keys_entry(table, 0);

    if (!is_object)
        return c.size <= UINT8_MAX ? store_array_header(to, c, 1) : NULL;
    if (c.count > MAX_REMEMBERED_FIELDS || !has_narrow_ids(table))
        return NULL;
    if (c.size <= UINT8_MAX)
        return store_familiar_header(to, c, keys, 1);
    return c.size <= UINT16_MAX ? store_familiar_header(to, c, keys, 2) : NULL;
}

/* An empty container goes among the scalars, and gives back its place. */
static bool end_empty(tarn_variant_builder *builder, const open_container *open)
{
    uint8_t *to = tarn__builder_room(builder, 0);
    size_t size;

    if (!to)
        return false;
    size = store_container_start(to, 0, open->is_object ? 1 : 0, 1);
    builder->scalars.size += size + store_uint(to + size, 0, 1);
    builder->places.size = open->place;
    return true;
}

bool tarn__builder_end(tarn_variant_builder *builder)
{
    const open_container *open = &builder->open[--builder->depth];
    header_place *place = (void *)(builder->places.data + open->place);
    size_t members_size = builder->members.size - open->first_member;
    closing c = {
        .count = (uint32_t)(members_size / sizeof(open_member)),
        .owner = open->owner,
        .start = open->start,
        .size = tarn__builder_position(builder) - open->start,
    };
    uint8_t *start;
    uint8_t *end;

    if (members_size == 0)
        return end_empty(builder, open);
    c.members = (void *)(builder->members.data + open->first_member);
    builder->members.size = open->first_member;
    if (!tarn__builder_reserve(builder, &builder->headers,
                               container_header_bound(c.count) + VARIANT_SLACK))
        return false;
    start = builder->headers.data + builder->headers.size;
    end = store_usual_header(&builder->keys, start, c, open->is_object);
    if (!end)
        end = store_any_header(builder, start, c, open->is_object);
    if (!end)
        return false;
    place->start = (uint32_t)builder->headers.size;
    place->size = (uint32_t)(end - start);
    builder->headers.size += place->size;
    return true;
}

bool tarn__builder_scalar(tarn_variant_builder *builder, const tarn_value *value,
                          tarn_variant_tag tag)
{
    size_t size = value_text_size(value);
    uint8_t *to;

    if (size > TARN_VARIANT_MAX_SIZE)
        return too_large(builder);
    to = tarn__builder_room(builder, size);
    if (!to)
        return false;
    size = tarn__variant_store(to, value, tag);
    builder->scalars.size += size;
    return size > 0 ||
           tarn__builder_fail(builder, TARN_ERR_TYPE, "a Variant %s cannot hold this %s exactly",
                              tarn_variant_tag_name(tag), tarn__value_kind_name(value->kind));
}

static bool weave(tarn_variant_builder *builder, tarn_variant *out)
{
    const header_place *places = BUF_ITEMS(&builder->places, header_place);
    size_t place_count = BUF_COUNT(&builder->places, header_place);
    size_t size = tarn__builder_position(builder);
    bool has_metadata = tarn__keys_has_metadata(&builder->keys);
    const uint8_t *headers = builder->headers.data;
    const uint8_t *scalars;
    size_t copied = 0;
    uint8_t *to;

    if (size > TARN_VARIANT_MAX_SIZE ||
        (!has_metadata && tarn__keys_metadata_size(&builder->keys) > TARN_VARIANT_MAX_SIZE))
        return too_large(builder);
    if (!tarn__builder_room(builder, 0))
        return false;
    if (!tarn__buf_reserve(&builder->value, size + VARIANT_SLACK) ||
        (!has_metadata && !tarn__keys_write_metadata(&builder->keys)))
        return tarn__builder_out_of_memory(builder);
    scalars = builder->scalars.data;
    to = builder->value.data;
    for (size_t i = 0; i < place_count; i++) {
        header_place place = places[i];

        to += store_run(to, scalars + copied, place.before_scalar - copied);
        copied = place.before_scalar;
        to += store_run(to, headers + place.start, place.size);
    }
    store_run(to, scalars + copied, builder->scalars.size - copied);
    *out = (tarn_variant){builder->keys.metadata.data, builder->keys.metadata.size,
                          builder->value.data, size, VARIANT_HINT_SORTED};
    return true;
}

tarn_status tarn__builder_finish(tarn_variant_builder *builder, tarn_variant *out, tarn_error *err)
{
    tarn_variant woven;
    tarn_status status;

    if (builder->status == TARN_OK && weave(builder, &woven)) {
        /* What a repeated key replaced must not linger in the bytes. */
        if (builder->has_gaps)
            return tarn__builder_rewrite(builder, &woven, out, err);
        *out = woven;
    }
    status = builder->status;
    if (status != TARN_OK && err)
        *err = builder->error;
    tarn_variant_builder_reset(builder);
    return status;
}
