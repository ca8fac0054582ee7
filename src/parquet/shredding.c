#include "parquet/shredding.h"

#include "base/text.h"
#include "parquet/schema.h"
#include "parquet/stats.h"

parquet_slot tarn__parquet_slot(const parquet_node *group)
{
    parquet_slot slot = {.group = group,
                         .value = tarn__parquet_child(group, "value"),
                         .typed = tarn__parquet_child(group, "typed_value")};

    if (!slot.typed) {
        slot.kind = PARQUET_SLOT_UNTYPED;
    } else if (slot.typed->is_leaf) {
        slot.kind = PARQUET_SLOT_SCALAR;
    } else if (slot.typed->type->kind == TARN_TYPE_ARRAY) {
        slot.kind = PARQUET_SLOT_ARRAY;
        slot.element = tarn__parquet_element(slot.typed);
    } else {
        slot.kind = PARQUET_SLOT_OBJECT;
    }
    return slot;
}

const parquet_node *tarn__parquet_metadata(const parquet_node *variant)
{
    return tarn__parquet_child(variant, "metadata");
}

/* The slot that a step leads to, or NULL if the shredding does not go there. */
static const parquet_node *follow(const parquet_slot *slot, const variant_step *step)
{
    if (!step->key.data)
        return slot->element;
    for (size_t i = 0; slot->kind == PARQUET_SLOT_OBJECT && i < slot->typed->child_count; i++) {
        if (str_equal(str_of(slot->typed->children[i].name), step->key))
            return &slot->typed->children[i];
    }
    return NULL;
}

parquet_place tarn__parquet_place(const parquet_node *variant, const variant_step *steps,
                                  size_t step_count)
{
    parquet_place place = {.slot = tarn__parquet_slot(variant), .steps_left = step_count};

    for (size_t i = 0; i < step_count; i++) {
        const parquet_node *next = follow(&place.slot, &steps[i]);

        if (!next)
            break;
        place.pooled |= !steps[i].key.data;
        place.slot = tarn__parquet_slot(next);
        place.steps_left--;
    }
    return place;
}

bool tarn__parquet_all_null(const parquet_footer *footer, size_t row_group,
                            const parquet_node *node)
{
    for (size_t i = 0; node && i < node->leaf_count; i++) {
        const parquet_node *leaf = footer->leaves[node->first_leaf + i];
        parquet_stats stats;

        if (row_group == PARQUET_WHOLE_FILE)
            tarn__parquet_file_stats(footer, leaf, &stats);
        else
            tarn__parquet_chunk_stats(footer, row_group, leaf, &stats);
        if (!stats.all_null)
            return false;
    }
    return true;
}
