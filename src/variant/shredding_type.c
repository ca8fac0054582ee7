/* Between logical and physical shredding types. */
#include "variant/layout.h"

typedef enum group_place {
    AT_ROOT,
    IN_OBJECT,
    IN_ARRAY
} group_place;

static tarn_status check_leaf(const tarn_type *type, bool for_java, tarn_error *err)
{
    tarn_variant_tag tag = tarn__leaf_tag(type);

    if (type->kind == TARN_TYPE_VARIANT)
        return TARN_OK;
    if (tag == TARN_VARIANT_NULL)
        return tarn__fail(err, TARN_ERR_INVALID, "a Variant cannot be shredded as %s",
                          tarn__type_label(type).text);
    if (for_java && tag >= TARN_VARIANT_TIME)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "Java Paimon cannot read a Variant shredded as %s; use VARIANT",
                          tarn__type_label(type).text);
    return TARN_OK;
}

static tarn_status check_type(const tarn_type *type, bool for_java, int depth, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (type->kind != TARN_TYPE_ROW && type->kind != TARN_TYPE_ARRAY)
        return check_leaf(type, for_java, err);
    if (depth == MAX_SHREDDING_DEPTH)
        return tarn__fail(err, TARN_ERR_LIMIT,
                          "the shredding type is nested deeper than the limit of %d levels",
                          MAX_SHREDDING_DEPTH);
    if (type->kind == TARN_TYPE_ARRAY)
        return check_type(type->element, for_java, depth + 1, err);
    if (type->field_count == 0)
        return tarn__fail(err, TARN_ERR_INVALID, "a shredded ROW needs at least one field");
    for (size_t i = 0; i < type->field_count; i++) {
        const tarn_field *field = &type->fields[i];

        if (for_java && tarn__name_is_blank(field->name))
            return tarn__fail(err, TARN_ERR_INVALID,
                              "Java Paimon cannot read a shredded field with a blank name");
        status = check_type(field->type, for_java, depth + 1, err);
        if (status == TARN_ERR_INVALID)
            tarn__error_prefix(err, "field '%s'", field->name);
        if (status != TARN_OK)
            break;
    }
    return status;
}

tarn_status tarn__shredding_check(const tarn_type *logical, tarn_error *err)
{
    return check_type(logical, true, 0, err);
}

static const tarn_type *group_for(tarn__arena *arena, const tarn_type *logical, group_place place);

static const tarn_type *object_for(tarn__arena *arena, const tarn_type *logical)
{
    tarn_field *fields = tarn__fields_new(arena, logical->field_count);

    for (size_t i = 0; fields && i < logical->field_count; i++) {
        const tarn_field *field = &logical->fields[i];

        fields[i] = (tarn_field){.id = field->id,
                                 .name = tarn__arena_strdup(arena, field->name),
                                 .type = group_for(arena, field->type, IN_OBJECT)};
        if (!fields[i].name || !fields[i].type)
            return NULL;
    }
    return fields ? tarn__type_row(arena, fields, logical->field_count, true) : NULL;
}

static const tarn_type *typed_value_for(tarn__arena *arena, const tarn_type *logical)
{
    switch (logical->kind) {
    case TARN_TYPE_ROW:
        return object_for(arena, logical);
    case TARN_TYPE_ARRAY:
        return tarn__type_array(arena, group_for(arena, logical->element, IN_ARRAY), true);
    case TARN_TYPE_DECIMAL:
        return tarn__type_decimal(arena, logical->precision, logical->scale, true);
    case TARN_TYPE_CHAR:
        return tarn__type_of(TARN_TYPE_VARCHAR, true);
    case TARN_TYPE_BINARY:
        return tarn__type_of(TARN_TYPE_VARBINARY, true);
    case TARN_TYPE_TIME:
        return tarn__type_temporal(arena, logical->kind, 6, true);
    case TARN_TYPE_TIMESTAMP:
    case TARN_TYPE_TIMESTAMP_LTZ:
        return tarn__type_temporal(arena, logical->kind, logical->precision > 6 ? 9 : 6, true);
    default:
        return tarn__type_of(logical->kind, true);
    }
}

static void add_child(tarn_field *fields, size_t *count, const char *name, const tarn_type *type)
{
    fields[*count] = (tarn_field){.id = (int32_t)*count, .name = name, .type = type};
    ++*count;
}

static const tarn_type *group_for(tarn__arena *arena, const tarn_type *logical, group_place place)
{
    bool is_typed = logical->kind != TARN_TYPE_VARIANT;
    const tarn_type *typed = is_typed ? typed_value_for(arena, logical) : NULL;
    tarn_field *fields = tarn__fields_new(arena, 3);
    size_t count = 0;

    if (!fields || (is_typed && !typed))
        return NULL;
    if (place == AT_ROOT)
        add_child(fields, &count, "metadata", tarn__type_of(TARN_TYPE_VARBINARY, false));
    add_child(fields, &count, "value",
              tarn__type_of(TARN_TYPE_VARBINARY, is_typed || place == IN_OBJECT));
    if (is_typed)
        add_child(fields, &count, "typed_value", typed);
    return tarn__type_row(arena, fields, count, place == AT_ROOT);
}

tarn_status tarn__shredding_physical(tarn__arena *arena, const tarn_type *logical,
                                     const tarn_type **out, tarn_error *err)
{
    tarn_status status = check_type(logical, false, 0, err);

    if (status != TARN_OK)
        return status;
    *out = group_for(arena, logical, AT_ROOT);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}

static const tarn_type *logical_of(tarn__arena *arena, const layout_node *node, int32_t *next_id)
{
    tarn_field *fields;

    if (!node->typed)
        return tarn__type_of(TARN_TYPE_VARIANT, true);
    if (node->typed->kind == TARN_TYPE_ARRAY)
        return tarn__type_array(arena, logical_of(arena, node->children, next_id), true);
    if (node->typed->kind != TARN_TYPE_ROW)
        return tarn__type_with_nullable(arena, node->typed, true);
    fields = tarn__fields_new(arena, node->child_count);
    for (size_t i = 0; fields && i < node->child_count; i++) {
        fields[i].name = node->typed->fields[i].name;
        fields[i].type = logical_of(arena, &node->children[i], next_id);
        fields[i].id = (*next_id)++;
        if (!fields[i].type)
            return NULL;
    }
    return fields ? tarn__type_row(arena, fields, node->child_count, true) : NULL;
}

tarn_status tarn__shredding_logical(tarn__arena *arena, const tarn_type *physical,
                                    const tarn_type **out, tarn_error *err)
{
    variant_layout layout;
    int32_t next_id = 0;
    tarn_status status = tarn__variant_layout_init(&layout, physical, err);

    if (status == TARN_OK) {
        *out = logical_of(arena, &layout.root, &next_id);
        if (!*out)
            status = tarn__out_of_memory(err);
    }
    tarn__variant_layout_free(&layout);
    return status;
}
