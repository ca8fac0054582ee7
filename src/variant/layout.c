#include "variant/layout.h"

#include <stdlib.h>

#include "variant/store.h"

tarn_variant_tag tarn__leaf_tag(const tarn_type *type)
{
    static const tarn_variant_tag tags[] = {
        [TARN_TYPE_BOOLEAN] = TARN_VARIANT_TRUE,     [TARN_TYPE_TINYINT] = TARN_VARIANT_INT8,
        [TARN_TYPE_SMALLINT] = TARN_VARIANT_INT16,   [TARN_TYPE_INT] = TARN_VARIANT_INT32,
        [TARN_TYPE_BIGINT] = TARN_VARIANT_INT64,     [TARN_TYPE_FLOAT] = TARN_VARIANT_FLOAT,
        [TARN_TYPE_DOUBLE] = TARN_VARIANT_DOUBLE,    [TARN_TYPE_CHAR] = TARN_VARIANT_STRING,
        [TARN_TYPE_VARCHAR] = TARN_VARIANT_STRING,   [TARN_TYPE_BINARY] = TARN_VARIANT_BINARY,
        [TARN_TYPE_VARBINARY] = TARN_VARIANT_BINARY, [TARN_TYPE_DATE] = TARN_VARIANT_DATE,
        [TARN_TYPE_TIME] = TARN_VARIANT_TIME,        [TARN_TYPE_UUID] = TARN_VARIANT_UUID,
    };
    bool in_nanos = type->precision > 6;

    switch (type->kind) {
    case TARN_TYPE_DECIMAL:
        return decimal_tag(type->precision);
    case TARN_TYPE_TIMESTAMP:
        return in_nanos ? TARN_VARIANT_LOCAL_TIMESTAMP_NANOS : TARN_VARIANT_LOCAL_TIMESTAMP;
    case TARN_TYPE_TIMESTAMP_LTZ:
        return in_nanos ? TARN_VARIANT_INSTANT_NANOS : TARN_VARIANT_INSTANT;
    default:
        return (size_t)type->kind < COUNT_OF(tags) ? tags[type->kind] : TARN_VARIANT_NULL;
    }
}

static tarn_status bad_layout(tarn_error *err, const char *cause, const tarn_type *type)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "invalid shredded Variant: %s: %s", cause,
                      tarn__type_label(type).text);
}

static tarn_status init_node(variant_layout *layout, layout_node *node, const tarn_type *group,
                             tarn_error *err);

static bool index_short_names(layout_node *node)
{
    unsigned bits = 3;

    /* In so sparse a table, the first slot mostly settles it. */
    while ((size_t)1 << bits < 6 * node->child_count)
        bits++;
    node->slot_shift = 64 - bits;
    node->short_names = calloc((size_t)1 << bits, sizeof *node->short_names);
    for (uint32_t i = 0; node->short_names && i < node->child_count; i++) {
        tarn_str key = tarn__map_key(&node->names, i);
        short_name name = short_name_of(key);

        name.position = i + 1;
        if (key.size <= MAX_SHORT_NAME)
            *short_name_slot(node, name) = name;
    }
    return node->short_names != NULL;
}

static tarn_status init_fields(variant_layout *layout, layout_node *node, tarn_error *err)
{
    for (size_t i = 0; i < node->child_count; i++) {
        const tarn_field *field = &node->typed->fields[i];
        bool is_new = false;
        tarn_status status;

        if (tarn__map_add(&node->names, field->name, strlen(field->name), &is_new) < 0)
            return tarn__out_of_memory(err);
        node->longest_name = MAX_OF(node->longest_name, strlen(field->name));
        if (!is_new)
            return bad_layout(err, "a field is repeated", node->typed);
        status = init_node(layout, &node->children[i], field->type, err);
        if (status != TARN_OK)
            return tarn__context(err, status, "field '%s'", field->name);
    }
    return index_short_names(node) ? TARN_OK : tarn__out_of_memory(err);
}

static bool is_bytes_or_absent(const tarn_type *group, ptrdiff_t child)
{
    return child < 0 || tarn__type_is_binary(group->fields[child].type);
}

static tarn_status init_node(variant_layout *layout, layout_node *node, const tarn_type *group,
                             tarn_error *err)
{
    size_t count;

    node->number = layout->node_count++;
    if (group->kind != TARN_TYPE_ROW)
        return bad_layout(err, "expected a group of value and typed_value", group);
    node->at = tarn__shredded_group(group);
    if (node->at.value < 0 && node->at.typed_value < 0)
        return bad_layout(err, "a group has neither value nor typed_value", group);
    if (!is_bytes_or_absent(group, node->at.value) || !is_bytes_or_absent(group, node->at.metadata))
        return bad_layout(err, "metadata and value must be binary", group);
    if (node->at.typed_value < 0)
        return TARN_OK;
    node->typed = group->fields[node->at.typed_value].type;
    if (node->typed->kind != TARN_TYPE_ROW && node->typed->kind != TARN_TYPE_ARRAY)
        return tarn__leaf_tag(node->typed) != TARN_VARIANT_NULL
                   ? TARN_OK
                   : bad_layout(err, "typed_value cannot have this type", node->typed);
    count = node->typed->kind == TARN_TYPE_ROW ? node->typed->field_count : 1;
    node->children = calloc(count + 1, sizeof *node->children);
    if (!node->children)
        return tarn__out_of_memory(err);
    node->child_count = count;
    return node->typed->kind == TARN_TYPE_ROW
               ? init_fields(layout, node, err)
               : init_node(layout, node->children, node->typed->element, err);
}

tarn_status tarn__variant_layout_init(variant_layout *layout, const tarn_type *group,
                                      tarn_error *err)
{
    *layout = (variant_layout){0};
    return init_node(layout, &layout->root, group, err);
}

static void free_node(layout_node *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        free_node(&node->children[i]);
    free(node->children);
    free(node->short_names);
    tarn__map_free(&node->names);
}

void tarn__variant_layout_free(variant_layout *layout)
{
    free_node(&layout->root);
}
