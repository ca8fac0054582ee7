/*
 * Reassembly goes a row at a time through a builder, which makes a new dictionary. So it needs
 * nothing of a row's metadata but the keys in its `value` leaves, and it puts keys in order.
 * A whole batch tries quick_assemble.h first, and comes here for the rows that it turns down.
 */
#include <stdlib.h>

#include "types/value.h"
#include "variant/builder.h"
#include "variant/layout.h"
#include "variant/quick_assemble.h"
#include "variant/validate.h"

/* A shredded field's key in the builder. */
typedef struct field_key {
    uint32_t number;
    uint32_t epoch;
} field_key;

struct variant_assembler {
    variant_layout layout;
    tarn_variant_builder *builder;
    field_key *keys;        /* for each node */
    quick_assembler *quick; /* made when first needed */

    tarn_bytes metadata;  /* the row's */
    bool is_copy_ready;   /* the builder knows the row's metadata */
    tarn__buf known_good; /* the last metadata to pass the check, which most rows repeat */
};

tarn_status tarn__assembler_new(const tarn_type *group, variant_assembler **out, tarn_error *err)
{
    variant_assembler *assembler = calloc(1, sizeof *assembler);
    tarn_status status;

    *out = NULL;
    if (!assembler)
        return tarn__out_of_memory(err);
    status = tarn__variant_layout_init(&assembler->layout, group, err);
    if (status == TARN_OK)
        status = tarn_variant_builder_new(0, &assembler->builder, err);
    if (status == TARN_OK) {
        assembler->keys = calloc(assembler->layout.node_count, sizeof *assembler->keys);
        if (!assembler->keys)
            status = tarn__out_of_memory(err);
    }
    if (status == TARN_OK)
        *out = assembler;
    else
        tarn__assembler_free(assembler);
    return status;
}

void tarn__assembler_free(variant_assembler *assembler)
{
    if (!assembler)
        return;
    tarn__quick_assembler_free(assembler->quick);
    tarn__variant_layout_free(&assembler->layout);
    tarn_variant_builder_free(assembler->builder);
    free(assembler->keys);
    tarn__buf_free(&assembler->known_good);
    free(assembler);
}

/* A child of a group, or NULL if it is absent or null in this row. */
static inline const tarn_column *child_in_row(const tarn_column *group, ptrdiff_t child, size_t row)
{
    return child < 0 || tarn__column_is_null(&group->children[child], row)
               ? NULL
               : &group->children[child];
}

static inline bool is_missing(const layout_node *node, const tarn_column *group, size_t row)
{
    return (!child_in_row(group, node->at.typed_value, row) &&
            !child_in_row(group, node->at.value, row)) ||
           tarn__column_is_null(group, row);
}

static tarn_status check_metadata(variant_assembler *assembler, tarn_variant *out, tarn_error *err)
{
    tarn__buf *good = &assembler->known_good;
    tarn_bytes metadata = assembler->metadata;
    tarn_status status;

    if (good->size > 0 && good->size == metadata.size &&
        memcmp(good->data, metadata.data, metadata.size) == 0) {
        *out = (tarn_variant){.metadata = metadata.data, .metadata_size = metadata.size};
        return TARN_OK;
    }
    status = tarn__variant_check_metadata(metadata.data, metadata.size, out, err);
    if (status != TARN_OK)
        return status;
    tarn__buf_clear(good);
    tarn__buf_append(good, out->metadata, out->metadata_size);
    return tarn__buf_status(good, err);
}

/* Check a `value` leaf, and let the builder copy from it. */
static const uint8_t *open_leaf(variant_assembler *assembler, const tarn_column *leaf, size_t row)
{
    tarn_variant_builder *builder = assembler->builder;
    tarn_bytes bytes = tarn__column_bytes(leaf, row);
    tarn_variant variant = {.metadata = tarn__variant_no_keys};

    if (bytes.size > 0 && tarn__variant_is_container(bytes.data)) {
        if (!assembler->is_copy_ready) {
            builder->status = check_metadata(assembler, &variant, &builder->error);
            if (builder->status != TARN_OK || !tarn__builder_copy_from(builder, variant.metadata))
                return NULL;
            assembler->is_copy_ready = true;
        }
        variant.metadata = assembler->metadata.data;
    }
    builder->status = tarn__variant_check_value(bytes.data, bytes.size, &variant, &builder->error);
    return builder->status == TARN_OK ? bytes.data : NULL;
}

static bool corrupt(const variant_assembler *assembler, const char *cause)
{
    return tarn__builder_fail(assembler->builder, TARN_ERR_CORRUPT, "invalid shredded Variant: %s",
                              cause);
}

static bool add_scalar(variant_assembler *assembler, const tarn_column *leaf, size_t row)
{
    tarn_variant_builder *builder = assembler->builder;
    tarn_value value = tarn__column_value(leaf, row);
    tarn_variant_tag tag = tarn__leaf_tag(leaf->type);

    if (value.kind == TARN_VALUE_BOOLEAN || value.kind == TARN_VALUE_DECIMAL)
        tag = MAX_OF(tag, tarn__variant_tag_for(&value));
    if (tarn__value_check(&value, &builder->error) == TARN_OK) {
        if (tarn__builder_scalar(builder, &value, tag))
            return true;
        if (builder->status != TARN_ERR_TYPE)
            return false;
    }
    tarn__error_prefix(&builder->error, "invalid shredded Variant");
    builder->status = tarn__error_as(&builder->error, TARN_ERR_CORRUPT);
    return false;
}

static bool add_group(variant_assembler *assembler, const layout_node *node,
                      const tarn_column *group, size_t row);

static bool add_array(variant_assembler *assembler, const layout_node *node,
                      const tarn_column *list, size_t row)
{
    const int32_t *offsets = tarn__column_offsets(list);

    if (!tarn__builder_begin(assembler->builder, false))
        return false;
    for (int32_t element = offsets[row]; element < offsets[row + 1]; element++)
        if (!tarn__builder_element(assembler->builder) ||
            !add_group(assembler, node->children, list->children, (size_t)element))
            return false;
    return tarn__builder_end(assembler->builder);
}

static bool add_shredded_key(variant_assembler *assembler, const layout_node *node, size_t position)
{
    tarn_variant_builder *builder = assembler->builder;
    field_key *key = &assembler->keys[node->children[position].number];

    if (key->number == NO_KEY || key->epoch != builder->keys.epoch)
        *key = (field_key){tarn__builder_intern(builder, tarn__map_key(&node->names, position)),
                           builder->keys.epoch};
    return key->number != NO_KEY && tarn__builder_field(builder, key->number, 0);
}

static bool add_other_fields(variant_assembler *assembler, const layout_node *node,
                             const tarn_column *leaf, size_t row)
{
    tarn_variant_builder *builder = assembler->builder;
    const uint8_t *value = open_leaf(assembler, leaf, row);
    variant_container object;

    if (!value)
        return false;
    if (!tarn__variant_is_object(value))
        return corrupt(assembler, "a value that is not an object has shredded fields");
    object = tarn__variant_container(value);
    for (uint32_t i = 0; i < object.count; i++) {
        uint32_t id = tarn__variant_member_id(&object, i);
        tarn_str key = tarn__variant_key(&builder->source, id);

        if (tarn__variant_layout_position(node, key) < 0 &&
            (!tarn__builder_copy_key(builder, id) ||
             !tarn__builder_copy(builder, tarn__variant_member(&object, i))))
            return false;
    }
    return true;
}

static bool add_object(variant_assembler *assembler, const layout_node *node,
                       const tarn_column *fields, const tarn_column *others, size_t row)
{
    if (!tarn__builder_begin(assembler->builder, true))
        return false;
    for (size_t i = 0; i < node->child_count; i++)
        if (!is_missing(&node->children[i], &fields->children[i], row) &&
            (!add_shredded_key(assembler, node, i) ||
             !add_group(assembler, &node->children[i], &fields->children[i], row)))
            return false;
    return (!others || add_other_fields(assembler, node, others, row)) &&
           tarn__builder_end(assembler->builder);
}

static bool add_group(variant_assembler *assembler, const layout_node *node,
                      const tarn_column *group, size_t row)
{
    const tarn_column *untyped = child_in_row(group, node->at.value, row);
    const tarn_column *typed = child_in_row(group, node->at.typed_value, row);

    if (!typed) {
        const uint8_t *value =
            untyped ? open_leaf(assembler, untyped, row) : tarn__variant_null.value;

        return value && tarn__builder_copy(assembler->builder, value);
    }
    if (typed->type->kind == TARN_TYPE_ROW)
        return add_object(assembler, node, typed, untyped, row);
    if (untyped)
        return corrupt(assembler, "value and typed_value are both set");
    return typed->type->kind == TARN_TYPE_ARRAY ? add_array(assembler, node, typed, row)
                                                : add_scalar(assembler, typed, row);
}

/* A row with nothing typed is used where it lies, unless its keys are out of order. */
static tarn_status take_untyped(variant_assembler *assembler, tarn_bytes value, tarn_variant *out,
                                tarn_error *err)
{
    tarn_status status = check_metadata(assembler, out, err);

    if (status == TARN_OK)
        status = tarn__variant_check_value(value.data, value.size, out, err);
    if (status != TARN_OK || (out->hints & VARIANT_HINT_SORTED))
        return status;
    return tarn__builder_rewrite(assembler->builder, out, out, err);
}

tarn_status tarn__assemble_row(variant_assembler *assembler, tarn_bytes metadata,
                               const tarn_column *group, size_t row, tarn_variant *out,
                               tarn_error *err)
{
    const layout_node *root = &assembler->layout.root;

    *out = (tarn_variant){0};
    if (is_missing(root, group, row))
        return TARN_OK;
    assembler->metadata = metadata;
    assembler->is_copy_ready = false;
    if (!child_in_row(group, root->at.typed_value, row))
        return take_untyped(assembler, tarn__column_bytes(&group->children[root->at.value], row),
                            out, err);
    add_group(assembler, root, group, row);
    return tarn__builder_finish(assembler->builder, out, err);
}

static tarn_status append_row(variant_assembler *assembler, const tarn_column *shredded, size_t row,
                              tarn_column *out, tarn_error *err)
{
    const tarn_column *metadata = &shredded->children[assembler->layout.root.at.metadata];
    tarn_variant variant;
    tarn_status status;

    if (tarn__column_is_null(shredded, row))
        return tarn__column_append_nulls(out, 1, err);
    status = tarn__assemble_row(assembler, tarn__column_bytes(metadata, row), shredded, row,
                                &variant, err);
    if (status != TARN_OK)
        return status;
    return tarn__column_append_view(out, variant.value ? &variant : &tarn__variant_null, err);
}

static tarn_status no_metadata(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "invalid Variant column: it has no metadata");
}

tarn_status tarn__assemble(variant_assembler *assembler, const tarn_column *shredded,
                           const uint32_t *rows, size_t count, tarn_column *out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (assembler->layout.root.at.metadata < 0)
        return no_metadata(err);
    for (size_t i = 0; i < count && status == TARN_OK; i++)
        status = append_row(assembler, shredded, rows ? rows[i] : i, out, err);
    return status;
}

static tarn_status append_row_quickly(variant_assembler *assembler, const tarn_column *shredded,
                                      size_t row, tarn_column *out, tarn_error *err)
{
    tarn_bytes metadata =
        tarn__column_bytes(&shredded->children[assembler->layout.root.at.metadata], row);
    tarn__buf *values = &out->children[VARIANT_VALUE_CHILD].values;

    /* The value's bytes are then in place, so none are added. */
    if (!tarn__column_is_null(shredded, row) && tarn__quick_assemble(assembler->quick, row, values))
        return tarn__column_append_variant(out, metadata, (tarn_bytes){0}, err);
    if (values->failed || tarn__quick_assembler_ran_out(assembler->quick))
        return tarn__out_of_memory(err);
    return append_row(assembler, shredded, row, out, err);
}

tarn_status tarn__assemble_batch(variant_assembler *assembler, tarn_column *shredded,
                                 tarn_column *out, tarn_error *err)
{
    const layout_node *root = &assembler->layout.root;
    tarn_status status = TARN_OK;

    tarn__column_clear(out);
    if (root->at.metadata < 0)
        return no_metadata(err);
    if (!assembler->quick)
        assembler->quick = tarn__quick_assembler_new(root);
    if (!assembler->quick || !tarn__quick_assembler_start(assembler->quick, shredded))
        return tarn__out_of_memory(err);
    if (tarn__quick_assembler_is_plain(assembler->quick)) {
        if (!tarn__column_add_validity(out, shredded, 0, shredded->length))
            return tarn__out_of_memory(err);
        tarn__column_swap(&out->children[VARIANT_METADATA_CHILD],
                          &shredded->children[root->at.metadata]);
        tarn__column_swap(&out->children[VARIANT_VALUE_CHILD], &shredded->children[root->at.value]);
        return TARN_OK;
    }
    for (size_t row = 0; row < shredded->length && status == TARN_OK; row++)
        status = append_row_quickly(assembler, shredded, row, out, err);
    return status;
}
