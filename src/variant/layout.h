/* A physical shredding type, checked and indexed for walking. */
#ifndef TARN_VARIANT_LAYOUT_H
#define TARN_VARIANT_LAYOUT_H

#include "base/map.h"
#include "variant/shredding.h"

#define MAX_SHORT_NAME 16

/* A name of up to 16 bytes as two words that cover it, so that no bytes need comparing. */
typedef struct short_name {
    uint64_t head;
    uint64_t tail;
    uint32_t size;
    uint32_t position; /* from 1; 0 in an empty slot */
} short_name;

/* One group. */
typedef struct layout_node {
    shredded_group at;
    const tarn_type *typed;       /* the type of `typed_value`, or NULL */
    struct layout_node *children; /* an object's fields by position, or an array's element */
    size_t child_count;
    tarn__map names;         /* a field's position */
    short_name *short_names; /* a faster way there, by hash */
    unsigned slot_shift;
    size_t longest_name;
    size_t number; /* from 0, for arrays of state that lie beside the tree */
} layout_node;

typedef struct variant_layout {
    layout_node root;
    size_t node_count;
} variant_layout;

/* Free it even after a failure. Errors are those of tarn__shredding_logical(). */
tarn_status tarn__variant_layout_init(variant_layout *layout, const tarn_type *group,
                                      tarn_error *err);
void tarn__variant_layout_free(variant_layout *layout);

static inline short_name short_name_of(tarn_str key)
{
    const uint8_t *bytes = (const uint8_t *)key.data;
    uint32_t size = (uint32_t)key.size;

    if (size >= 8)
        return (short_name){load_u64(bytes), load_u64(bytes + size - 8), size, 0};
    if (size >= 4)
        return (short_name){load_u32(bytes), load_u32(bytes + size - 4), size, 0};
    if (size == 0)
        return (short_name){0};
    return (short_name){bytes[0], (uint64_t)bytes[size / 2] << 8 | bytes[size - 1], size, 0};
}

/* The slot that holds a name, or the empty one where it would go. */
static inline short_name *short_name_slot(const layout_node *node, short_name name)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = name.head * odd + name.size;
    size_t mask = SIZE_MAX >> node->slot_shift;

    hash = (hash ^ hash >> 32 ^ name.tail ^ name.tail >> 32) * odd;
    for (size_t at = hash >> node->slot_shift;; at = (at + 1) & mask) {
        short_name *slot = &node->short_names[at];

        if (!((slot->head ^ name.head) | (slot->tail ^ name.tail) | (slot->size ^ name.size)) ||
            slot->position == 0)
            return slot;
    }
}

/* The position of an object's shredded field, or -1. A huge key is not even hashed. */
static inline ptrdiff_t tarn__variant_layout_position(const layout_node *node, tarn_str key)
{
    if (key.size <= MAX_SHORT_NAME)
        return (ptrdiff_t)short_name_slot(node, short_name_of(key))->position - 1;
    return key.size > node->longest_name ? -1 : tarn__map_find(&node->names, key.data, key.size);
}

/* The tag of the values in a leaf; TARN_VARIANT_NULL for a type that cannot be one. */
tarn_variant_tag tarn__leaf_tag(const tarn_type *type);

#endif
