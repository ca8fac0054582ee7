/*
 * The core of the builder, under the public calls, the JSON parser and reassembly.
 *
 * A container's header comes before its members, but its size is known only after them. Moving
 * the members to make room would copy a byte once for each level above it. So scalars go to one
 * stream and finished headers to another, and the two are woven together once, at the end.
 *
 * Functions that return bool have recorded any failure in the builder. They trust the caller to
 * give each value of a container a member first.
 */
#ifndef TARN_VARIANT_BUILDER_H
#define TARN_VARIANT_BUILDER_H

#include "variant/json_scan.h"
#include "variant/keys.h"

/* The JSON parser reads a short text from a copy, with zeros after it that it may read too. */
#define MAX_PADDED_TEXT 2048
#define TEXT_PADDING 80

typedef struct open_container {
    uint32_t first_member; /* in bytes, in `members` */
    uint32_t place;        /* in bytes, in `places` */
    uint32_t start;
    uint32_t owner;    /* the key of the innermost field that it is in */
    uint32_t last_key; /* of an object; the same as `owner` in an array */
    uint32_t misses;   /* keys of an object that the parser failed to guess */
    bool is_object;
} open_container;

/* Where a header belongs among the scalars, and where it is. */
typedef struct header_place {
    uint32_t before_scalar;
    uint32_t start;
    uint32_t size;
} header_place;

struct tarn_variant_builder {
    tarn__buf scalars;
    tarn__buf headers;
    tarn__buf places;  /* header_place, in the order in which the containers began */
    tarn__buf members; /* open_member, of all open containers */
    tarn__buf order;
    key_table keys;
    uint32_t depth;

    uint32_t flags;
    bool has_key;  /* of the public calls: a key waits for its value */
    bool has_root; /* of the public calls: the outermost value has begun */
    bool has_gaps; /* the values of repeated keys are still among the bytes */
    uint32_t repeated_source;
    tarn_status status;
    json_copy_function *copy_plain;

    variant_dictionary source; /* of the Variant being copied */
    tarn__buf source_keys;
    uint64_t source_serial;

    tarn__buf value; /* the last one finished */
    tarn_error error;
    uint8_t padded_text[MAX_PADDED_TEXT + TEXT_PADDING];
    open_container open[TARN_VARIANT_MAX_DEPTH];
};

/* Record a failure. Worth false. */
#define tarn__builder_fail(builder, code, ...)                                                     \
    ((builder)->status = tarn__fail(&(builder)->error, (code), __VA_ARGS__), false)

#define tarn__builder_out_of_memory(builder)                                                       \
    tarn__builder_fail((builder), TARN_ERR_NOMEM, "out of memory")

/* Grow one of the builder's buffers, unless the value has passed the limit. */
bool tarn__builder_grow(tarn_variant_builder *builder, tarn__buf *buf, size_t extra);

static inline bool tarn__builder_reserve(tarn_variant_builder *builder, tarn__buf *buf,
                                         size_t extra)
{
    return extra < buf->capacity - buf->size || tarn__builder_grow(builder, buf, extra);
}

/* Room for `size` bytes and the slack after the scalars, or NULL. Add what is used to their size.
 */
static inline uint8_t *tarn__builder_room(tarn_variant_builder *builder, size_t size)
{
    if (!tarn__builder_reserve(builder, &builder->scalars, size + VARIANT_SLACK))
        return NULL;
    return builder->scalars.data + builder->scalars.size;
}

/* The size of the value so far, less the headers of open containers. */
static inline uint32_t tarn__builder_position(const tarn_variant_builder *builder)
{
    return (uint32_t)(builder->scalars.size + builder->headers.size);
}

static inline bool tarn__builder_member(tarn_variant_builder *builder, uint32_t key,
                                        uint32_t source)
{
    tarn__buf *members = &builder->members;

    if (!tarn__builder_reserve(builder, members, sizeof(open_member)))
        return false;
    *(open_member *)(void *)(members->data + members->size) =
        (open_member){key, tarn__builder_position(builder), source};
    members->size += sizeof(open_member);
    return true;
}

/* The next value is an element of the innermost array. */
static inline bool tarn__builder_element(tarn_variant_builder *builder)
{
    return tarn__builder_member(builder, NO_KEY, 0);
}

/* The next value is a field of the innermost object. */
static inline bool tarn__builder_field(tarn_variant_builder *builder, uint32_t key, uint32_t source)
{
    tarn__keys_use(&builder->keys, key);
    return tarn__builder_member(builder, key, source);
}

/* A key's number, which is good while `keys.epoch` stays the same. NO_KEY after a failure. */
uint32_t tarn__builder_intern(tarn_variant_builder *builder, tarn_str key);

/* The same for a key that has been written at tarn__builder_room(). */
uint32_t tarn__builder_intern_in_place(tarn_variant_builder *builder, size_t size);

bool tarn__builder_too_deep(tarn_variant_builder *builder);

static inline bool tarn__builder_begin(tarn_variant_builder *builder, bool is_object)
{
    open_container *open = &builder->open[builder->depth];
    uint32_t owner = builder->depth ? open[-1].last_key : NO_KEY;
    tarn__buf *places = &builder->places;

    if (builder->depth == TARN_VARIANT_MAX_DEPTH)
        return tarn__builder_too_deep(builder);
    if (!tarn__builder_reserve(builder, places, sizeof(header_place)))
        return false;
    open->first_member = (uint32_t)builder->members.size;
    open->place = (uint32_t)places->size;
    open->start = tarn__builder_position(builder);
    open->owner = owner;
    open->last_key = is_object ? NO_KEY : owner;
    open->misses = 0;
    open->is_object = is_object;
    ((header_place *)(void *)(places->data + places->size))->before_scalar =
        (uint32_t)builder->scalars.size;
    places->size += sizeof(header_place);
    builder->depth++;
    return true;
}

bool tarn__builder_end(tarn_variant_builder *builder);

/* `value` must be in range, as tarn__value_check() has it. */
bool tarn__builder_scalar(tarn_variant_builder *builder, const tarn_value *value,
                          tarn_variant_tag tag);

/* Give the value or the failure, and start afresh. */
tarn_status tarn__builder_finish(tarn_variant_builder *builder, tarn_variant *out, tarn_error *err);

/* Of the public calls: check that a value may come now, and give it its member. */
bool tarn__builder_expect_value(tarn_variant_builder *builder);

/* Copying from a valid Variant: name its metadata, again for each document, then copy any parts. */
bool tarn__builder_copy_from(tarn_variant_builder *builder, const uint8_t *metadata);
bool tarn__builder_copy_key(tarn_variant_builder *builder, uint32_t id);
bool tarn__builder_copy(tarn_variant_builder *builder, const uint8_t *value);

/* Copy a whole Variant as the next document. Its keys come out sorted, with none unused. */
tarn_status tarn__builder_rewrite(tarn_variant_builder *builder, const tarn_variant *variant,
                                  tarn_variant *out, tarn_error *err);

#endif
