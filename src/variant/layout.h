/* A physical shredding type, checked and indexed for walking. */
#ifndef TARN_VARIANT_LAYOUT_H
#define TARN_VARIANT_LAYOUT_H

#include "base/map.h"
#include "variant/shredding.h"

/* One group. */
typedef struct layout_node {
    shredded_group at;
    const tarn_type *typed;       /* the type of `typed_value`, or NULL */
    struct layout_node *children; /* an object's fields by position, or an array's element */
    size_t child_count;
    tarn__map names; /* a field's position */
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

/* The position of an object's shredded field, or -1. A huge key is not even hashed. */
static inline ptrdiff_t tarn__variant_layout_position(const layout_node *node, tarn_str key)
{
    return key.size > node->longest_name ? -1 : tarn__map_find(&node->names, key.data, key.size);
}

/* The tag of the values in a leaf; TARN_VARIANT_NULL for a type that cannot be one. */
tarn_variant_tag tarn__leaf_tag(const tarn_type *type);

#endif
