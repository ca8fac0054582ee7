/*
 * Two rules keep the time linear, here and in every later walk.
 *
 * The members of a container may not add up to more bytes than it has. So offsets that overlap
 * cannot make a few bytes into a huge tree.
 *
 * Keys are compared directly only when that is cheap. For an object with long keys, or with many
 * that are out of order, the dictionary is sorted once and keys are told apart by their ranks.
 */
#include "variant/validate.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#define MAX_COMPARED_KEY_SIZE 256
#define MAX_PAIRED_KEYS 16

typedef struct key_rank {
    uint32_t rank;      /* of the key with this id; equal keys share one */
    uint32_t last_seen; /* the last object, counted from 1, to have the key of this rank */
} key_rank;

typedef struct validator {
    const uint8_t *start;
    variant_dictionary dictionary;
    key_rank *ranks; /* made on first need */
    uint32_t ranked_objects;
    bool is_sorted;
    tarn_error *err;
} validator;

static tarn_status bad_metadata(tarn_error *err, const char *cause)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "invalid Variant metadata: %s", cause);
}

static tarn_status too_large(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_LIMIT, "the Variant is larger than the limit of %zu MiB",
                      TARN_VARIANT_MAX_SIZE >> 20);
}

static tarn_status check_dictionary(const variant_dictionary *d, size_t room, size_t *keys_size,
                                    tarn_error *err)
{
    uint32_t first = tarn__variant_uint(d->offsets, d->width);
    uint32_t total = tarn__variant_uint(d->offsets + (size_t)d->count * d->width, d->width);
    uint32_t previous = 0;

    if (total > room)
        return bad_metadata(err, "its keys are cut short");
    if (first != 0)
        return bad_metadata(err, "its first offset is not 0");
    for (uint32_t i = 1; i < d->count; i++) {
        uint32_t offset = tarn__variant_uint(d->offsets + (size_t)i * d->width, d->width);

        if (offset < previous || offset > total)
            return bad_metadata(err, "its offsets are out of order");
        if (offset < total && utf8_is_continuation(d->keys[offset]))
            return bad_metadata(err, "a key is not valid UTF-8");
        previous = offset;
    }
    if (!tarn__utf8_is_valid(d->keys, total))
        return bad_metadata(err, "a key is not valid UTF-8");
    *keys_size = total;
    return TARN_OK;
}

tarn_status tarn__variant_check_metadata(const uint8_t *metadata, size_t size, tarn_variant *out,
                                         tarn_error *err)
{
    size_t width;
    size_t count;
    size_t used;

    if (size == 0)
        return bad_metadata(err, "it is empty");
    if ((metadata[0] & 0x0F) != VARIANT_VERSION)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "the Variant metadata has version %d; only version 1 is known",
                          metadata[0] & 0x0F);
    width = (size_t)(metadata[0] >> 6) + 1;
    if (size < 1 + width)
        return bad_metadata(err, "it is cut short");
    count = tarn__variant_uint(metadata + 1, (uint32_t)width);
    used = 1 + width * (count + 2);
    if (count == 0 && size == 1 + width) {
        used = size;
    } else if (size < used) {
        return bad_metadata(err, "its offsets are cut short");
    } else if (count > 0) {
        variant_dictionary dictionary = tarn__variant_dictionary(metadata);
        size_t keys_size = 0;
        tarn_status status = check_dictionary(&dictionary, size - used, &keys_size, err);

        if (status != TARN_OK)
            return status;
        used += keys_size;
    }
    if (used > TARN_VARIANT_MAX_SIZE)
        return too_large(err);
    out->metadata = metadata;
    out->metadata_size = used;
    return TARN_OK;
}

static tarn_status bad_value(const validator *v, const uint8_t *at, const char *cause)
{
    tarn_error_set(v->err, TARN_ERR_CORRUPT, "invalid Variant value at byte %td: %s", at - v->start,
                   cause);
    if (v->err)
        v->err->offset = at - v->start;
    return TARN_ERR_CORRUPT;
}

static tarn_status repeated_key(const validator *v, const uint8_t *object, tarn_str key)
{
    tarn_status status = bad_value(v, object, "an object repeats the key");

    tarn__error_append(v->err, " '%.*s'", KEY_IN_MESSAGE(key));
    return status;
}

static bool rank_dictionary(validator *v)
{
    uint32_t count = v->dictionary.count;
    numbered_key *keys = malloc(count * sizeof *keys);
    uint32_t rank = 0;

    v->ranks = keys ? calloc(count, sizeof *v->ranks) : NULL;
    if (!v->ranks) {
        free(keys);
        return false;
    }
    for (uint32_t id = 0; id < count; id++)
        keys[id] = (numbered_key){tarn__variant_key(&v->dictionary, id), id};
    tarn__sort_keys(keys, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && !str_equal(keys[i - 1].text, keys[i].text))
            rank++;
        v->ranks[keys[i].number].rank = rank;
    }
    free(keys);
    return true;
}

static tarn_status check_keys_by_rank(validator *v, const uint8_t *value,
                                      const variant_container *object)
{
    uint32_t previous = 0;

    if (!v->ranks && !rank_dictionary(v))
        return tarn__out_of_memory(v->err);
    v->ranked_objects++;
    for (uint32_t i = 0; i < object->count; i++) {
        uint32_t id = tarn__variant_member_id(object, i);
        uint32_t rank = v->ranks[id].rank;

        if (v->ranks[rank].last_seen == v->ranked_objects)
            return repeated_key(v, value, tarn__variant_key(&v->dictionary, id));
        v->ranks[rank].last_seen = v->ranked_objects;
        if (rank < previous)
            v->is_sorted = false;
        previous = rank;
    }
    return TARN_OK;
}

static tarn_status check_keys_in_pairs(validator *v, const uint8_t *value,
                                       const variant_container *object)
{
    tarn_str keys[MAX_PAIRED_KEYS];

    v->is_sorted = false;
    for (uint32_t i = 0; i < object->count; i++) {
        keys[i] = tarn__variant_member_key(&v->dictionary, object, i);
        for (uint32_t j = 0; j < i; j++)
            if (str_equal(keys[i], keys[j]))
                return repeated_key(v, value, keys[i]);
    }
    return TARN_OK;
}

static inline bool key_precedes(tarn_str a, tarn_str b)
{
    if (a.size && b.size && a.data[0] != b.data[0])
        return (uint8_t)a.data[0] < (uint8_t)b.data[0];
    return compare_bytes(a.data, a.size, b.data, b.size) < 0;
}

static tarn_status check_keys(validator *v, const uint8_t *value, const variant_container *object)
{
    tarn_str previous = {NULL, 0};
    bool has_long_key = false;
    bool is_rising = true;

    for (uint32_t i = 0; i < object->count; i++) {
        uint32_t id = tarn__variant_member_id(object, i);
        tarn_str key;

        if (id >= v->dictionary.count)
            return bad_value(v, value, "a key id is not in the metadata");
        key = tarn__variant_key(&v->dictionary, id);
        if (key.size > MAX_COMPARED_KEY_SIZE)
            has_long_key = true;
        else if (i > 0 && !key_precedes(previous, key))
            is_rising = false;
        previous = key;
    }
    if (object->count < 2 || (is_rising && !has_long_key))
        return TARN_OK;
    if (has_long_key || object->count > MAX_PAIRED_KEYS)
        return check_keys_by_rank(v, value, object);
    return check_keys_in_pairs(v, value, object);
}

/* What is wrong with a primitive of fixed size, or NULL. */
static inline const char *range_fault(const uint8_t *value, tarn_variant_tag tag)
{
    if (tarn__variant_tag_is_decimal(tag) && value[1] > MAX_DECIMAL_DIGITS)
        return "a decimal's scale is above 38";
    if (tag == TARN_VARIANT_DECIMAL16) {
        int128 limit = tarn__power_of_ten(MAX_DECIMAL_DIGITS);

        if (load_i128(value + 2) >= limit || load_i128(value + 2) <= -limit)
            return "a decimal has more than 38 digits";
    }
    if (tag == TARN_VARIANT_TIME && load_u64(value + 1) >= SECONDS_PER_DAY * MICROS_PER_SECOND)
        return "a time is not within a day";
    return NULL;
}

/* These take a value with `room` bytes, at least 1, that it may use, and give the size it has. */

static inline tarn_status check_scalar(const validator *v, const uint8_t *value, size_t room,
                                       size_t *size)
{
    tarn_variant_tag tag = tarn__variant_tag(value);
    bool is_short_string = (value[0] & 3) == VARIANT_BASIC_SHORT_STRING;
    const char *fault = NULL;

    if (tag > TARN_VARIANT_UUID)
        return tarn__fail(v->err, TARN_ERR_UNSUPPORTED,
                          "the Variant value at byte %td has the unknown type id %d",
                          value - v->start, (int)tag);
    *size = is_short_string ? 1 : tarn__variant_fixed_size(tag);
    if (*size > room)
        return bad_value(v, value, "it is cut short");
    if (tag == TARN_VARIANT_STRING || tag == TARN_VARIANT_BINARY) {
        tarn_str text = tarn__variant_text(value);

        *size += text.size;
        if (*size > room)
            return bad_value(v, value, "it is cut short");
        if (tag == TARN_VARIANT_STRING && !tarn__utf8_is_valid(text.data, text.size))
            fault = "a string is not valid UTF-8";
    } else {
        fault = range_fault(value, tag);
    }
    return fault ? bad_value(v, value, fault) : TARN_OK;
}

static bool container_fits(const uint8_t *value, size_t room)
{
    uint32_t count_width = tarn__variant_count_width(value);
    size_t offset_width = (size_t)(value[0] >> 2 & 3) + 1;
    size_t id_width = tarn__variant_is_object(value) ? (size_t)(value[0] >> 4 & 3) + 1 : 0;
    size_t header_size = 1 + count_width + offset_width;

    if (header_size > room)
        return false;
    header_size += tarn__variant_uint(value + 1, count_width) * (id_width + offset_width);
    return header_size <= room && tarn__variant_uint(value + header_size - offset_width,
                                                     (uint32_t)offset_width) <= room - header_size;
}

static tarn_status check_container(validator *v, const uint8_t *value, size_t room, int depth,
                                   size_t *size)
{
    tarn_status status = TARN_OK;
    variant_container c;
    size_t members_size;
    size_t unclaimed;

    if (depth == TARN_VARIANT_MAX_DEPTH)
        return tarn__fail(v->err, TARN_ERR_LIMIT,
                          "the Variant is nested deeper than the limit of %d levels",
                          TARN_VARIANT_MAX_DEPTH);
    if (!container_fits(value, room))
        return bad_value(v, value, "it is cut short");
    c = tarn__variant_container(value);
    members_size = unclaimed = (size_t)(tarn__variant_member(&c, c.count) - c.members);
    *size = (size_t)(c.members - value) + members_size;
    if (*size > TARN_VARIANT_MAX_SIZE)
        return too_large(v->err);
    if (c.id_width)
        status = check_keys(v, value, &c);
    for (uint32_t i = 0; i < c.count && status == TARN_OK; i++) {
        size_t offset = tarn__variant_uint(c.offsets + (size_t)i * c.offset_width, c.offset_width);
        size_t member_size = 0;
        size_t member_room;

        if (offset >= members_size)
            return bad_value(v, value, "a member lies outside its container");
        if (unclaimed == 0)
            return bad_value(v, value, "its members overlap");
        member_room = MIN_OF(members_size - offset, unclaimed);
        if (tarn__variant_is_container(c.members + offset))
            status = check_container(v, c.members + offset, member_room, depth + 1, &member_size);
        else
            status = check_scalar(v, c.members + offset, member_room, &member_size);
        unclaimed -= member_size;
    }
    return status;
}

tarn_status tarn__variant_check_value(const uint8_t *value, size_t size, tarn_variant *variant,
                                      tarn_error *err)
{
    validator v = {value, tarn__variant_dictionary(variant->metadata), NULL, 0, true, err};
    size_t used = 0;
    tarn_status status;

    if (size == 0)
        return tarn__fail(err, TARN_ERR_CORRUPT, "invalid Variant value: it is empty");
    status = tarn__variant_is_container(value) ? check_container(&v, value, size, 0, &used)
                                               : check_scalar(&v, value, size, &used);
    free(v.ranks);
    if (status != TARN_OK)
        return status;
    if (used > TARN_VARIANT_MAX_SIZE)
        return too_large(err);
    variant->value = value;
    variant->value_size = used;
    variant->hints = v.is_sorted ? VARIANT_HINT_SORTED : 0;
    return TARN_OK;
}

tarn_status tarn_variant_open(const void *metadata, size_t metadata_size, const void *value,
                              size_t value_size, tarn_variant *out, tarn_error *err)
{
    tarn_variant variant = {0};
    tarn_status status;

    if (!out || (!metadata && metadata_size) || (!value && value_size))
        return tarn__fail(err, TARN_ERR_INVALID, "open Variant: metadata, value or out is NULL");
    status = tarn__variant_check_metadata(metadata, metadata_size, &variant, err);
    if (status == TARN_OK)
        status = tarn__variant_check_value(value, value_size, &variant, err);
    if (status == TARN_OK)
        *out = variant;
    return status;
}

tarn_status tarn_variant_open_joined(const void *bytes, size_t size, tarn_variant *out,
                                     tarn_error *err)
{
    tarn_variant variant = {0};
    tarn_status status;

    if (!out || (!bytes && size))
        return tarn__fail(err, TARN_ERR_INVALID, "open Variant: bytes or out is NULL");
    status = tarn__variant_check_metadata(bytes, size, &variant, err);
    if (status == TARN_OK)
        status = tarn__variant_check_value(variant.metadata + variant.metadata_size,
                                           size - variant.metadata_size, &variant, err);
    if (status == TARN_OK)
        *out = variant;
    return status;
}
