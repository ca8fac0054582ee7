/*
 * Where a Variant group keeps a path.
 *
 * The group itself, each shredded field and each shredded array's element is a "slot": a group of
 * `value`, in the Variant encoding, and `typed_value`, either of which may be absent.
 * `typed_value` is a scalar leaf, a group of slots by key, or a list of one slot. An object is
 * always in `typed_value` if that is a group of slots, and so is an array if it is a list.
 */
#ifndef TARN_PARQUET_SHREDDING_H
#define TARN_PARQUET_SHREDDING_H

#include "parquet/footer.h"
#include "variant/path.h"

typedef enum parquet_slot_kind {
    PARQUET_SLOT_UNTYPED,
    PARQUET_SLOT_SCALAR,
    PARQUET_SLOT_OBJECT, /* each of typed->children is a slot, named by its key */
    PARQUET_SLOT_ARRAY   /* `element` is a slot */
} parquet_slot_kind;

typedef struct parquet_slot {
    parquet_slot_kind kind;
    const parquet_node *group;
    const parquet_node *value; /* a leaf, or NULL */
    const parquet_node *typed; /* NULL if untyped */
    const parquet_node *element;
} parquet_slot;

/* Look into a slot of a Variant that is not `unsupported`, starting with the Variant's node. */
parquet_slot tarn__parquet_slot(const parquet_node *group);

/* A Variant's `metadata` leaf. Its null count is the number of SQL NULLs. */
const parquet_node *tarn__parquet_metadata(const parquet_node *variant);

/*
 * How far the shredding goes along a path.
 *
 * With no steps left, the path's values are those of slot.typed and slot.value, so where `value`
 * is all null and the slot is a scalar, the statistics of `typed` are the path's. With steps
 * left, the path can only be inside slot.value, so where that is all null no row has it: this is
 * the key that a fully shredded object lacks.
 */
typedef struct parquet_place {
    parquet_slot slot;
    size_t steps_left;
    /* An index was followed: statistics pool all positions, and their counts are not of rows. */
    bool pooled;
} parquet_place;

parquet_place tarn__parquet_place(const parquet_node *variant, const variant_step *steps,
                                  size_t step_count);

#define PARQUET_WHOLE_FILE SIZE_MAX

/*
 * Whether the footer proves that `node`, a leaf or a group, holds no value in a row group or in
 * PARQUET_WHOLE_FILE. True for a NULL node, such as an absent `value`. A group whose leaves are all
 * null may still hold empty objects and arrays.
 */
bool tarn__parquet_all_null(const parquet_footer *footer, size_t row_group,
                            const parquet_node *node);

#endif
