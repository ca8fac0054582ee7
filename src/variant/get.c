/* variant_get: casts to any type, into a value, a builder or a column. */
#include "base/calendar.h"
#include "base/text.h"
#include "types/value.h"
#include "variant/builder.h"
#include "variant/cast.h"
#include "variant/layout.h"

typedef struct caster {
    bool is_lenient;
    tarn__buf *scratch;
    tarn_error *err;
} caster;

static bool has_shape_of(const tarn_variant *variant, const tarn_type *type)
{
    if (type->kind == TARN_TYPE_ARRAY)
        return tarn__variant_is_array(variant->value);
    return tarn__type_is_nested(type) && tarn__variant_is_object(variant->value);
}

/* For what is no container of the type's own shape: a scalar, a null or a failure. */
static tarn_status cast_leaf(const caster *c, const tarn_variant *variant, const tarn_type *type,
                             tarn_value *out)
{
    tarn_status status;

    *out = (tarn_value){.kind = TARN_VALUE_NULL};
    if (!variant)
        return TARN_OK;
    status = tarn__cast_variant(variant, type, c->scratch, out, c->is_lenient ? NULL : c->err);
    if (!c->is_lenient || status == TARN_OK)
        return status;
    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(c->err);
    return status == TARN_ERR_TYPE ? TARN_OK
                                   : tarn__fail(c->err, status, "the Variant's JSON is too large");
}

static const tarn_variant *field_of(const tarn_variant *object, const tarn_field *field,
                                    tarn_variant *out)
{
    return tarn_variant_find(object, field->name, strlen(field->name), out) ? out : NULL;
}

tarn_status tarn_variant_cast_type_parse(const char *sql, tarn_type **out, tarn_error *err)
{
    tarn__arena arena = {0};
    const tarn_type *type = NULL;
    tarn_status status;
    tarn_str text;
    size_t used = 0;

    if (out)
        *out = NULL;
    if (!sql || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "parse type: sql or out is NULL");
    text = tarn__trim(str_of(sql));
    status = tarn__type_parse_prefix(&arena, text.data, text.size, &used, &type, err);
    if (status == TARN_OK && used < text.size)
        status = tarn__fail(err, TARN_ERR_INVALID, "invalid type '%s': expected nothing after %.*s",
                            sql, (int)used, text.data);
    if (status == TARN_OK)
        status = tarn__cast_check_type(type, err);
    if (status == TARN_OK)
        status = tarn_type_copy(type, out, err);
    tarn__arena_free(&arena);
    return status;
}

static tarn_status check_request(const tarn_variant *variant, const tarn_type *type, uint32_t flags,
                                 tarn_error *err)
{
    if (!tarn__variant_is_present(variant) || !type)
        return tarn__fail(err, TARN_ERR_INVALID, "cast Variant: variant or type is NULL");
    if (flags & ~(uint32_t)TARN_VARIANT_TRY)
        return tarn__fail(err, TARN_ERR_INVALID, "cast Variant: unknown flags %#x", flags);
    return tarn__cast_check_type(type, err);
}

tarn_status tarn_variant_get(const tarn_variant *variant, const tarn_variant_path *path,
                             const tarn_type *type, uint32_t flags, tarn_value *out, void **storage,
                             tarn_error *err)
{
    tarn__buf scratch = {0};
    caster c = {(flags & TARN_VARIANT_TRY) != 0, &scratch, err};
    tarn_status status = check_request(variant, type, flags, err);
    tarn_variant found;
    tarn_value value;

    if (storage)
        *storage = NULL;
    if (status != TARN_OK)
        return status;
    if (!path || !out || !storage)
        return tarn__fail(err, TARN_ERR_INVALID, "cast Variant: path, out or storage is NULL");
    if (tarn__value_kind_of_type(type) == TARN_VALUE_NULL)
        return tarn__fail(err, TARN_ERR_INVALID, "%s is no scalar type; use tarn_variant_add_cast",
                          tarn__type_label(type).text);
    status =
        cast_leaf(&c, tarn_variant_find_path(variant, path, &found) ? &found : NULL, type, &value);
    if (status != TARN_OK) {
        tarn__buf_free(&scratch);
        return status;
    }
    *out = value;
    *storage = scratch.data;
    return TARN_OK;
}

/* ---- Into a builder, whose failure is the caster's ---- */

static void add_cast(const caster *c, tarn_variant_builder *builder, const tarn_variant *variant,
                     const tarn_type *type);

static void add_members(const caster *c, tarn_variant_builder *builder, const tarn_variant *variant,
                        const tarn_type *type)
{
    tarn_variant member;
    tarn_str key;

    if (type->kind == TARN_TYPE_ARRAY) {
        tarn_variant_begin_array(builder);
        for (size_t i = 0; tarn_variant_element(variant, i, &member); i++)
            add_cast(c, builder, &member, type->element);
    } else if (type->kind == TARN_TYPE_MAP) {
        tarn_variant_begin_object(builder);
        for (size_t i = 0; tarn_variant_field_at(variant, i, &key, &member); i++) {
            tarn_variant_add_key(builder, key.data, key.size);
            add_cast(c, builder, &member, type->value);
        }
    } else {
        tarn_variant_begin_object(builder);
        for (size_t i = 0; i < type->field_count; i++) {
            const tarn_field *field = &type->fields[i];

            tarn_variant_add_key(builder, field->name, strlen(field->name));
            add_cast(c, builder, field_of(variant, field, &member), field->type);
        }
    }
    tarn_variant_end(builder);
}

/* A Variant's nanoseconds span only the years 1677 to 2262. */
static void add_far_timestamp(const caster *c, tarn_variant_builder *builder,
                              const tarn_value *value)
{
    if (c->is_lenient && value->as.timestamp.nanos % NANOS_PER_MICRO)
        tarn_variant_add_null(builder);
    else
        tarn_variant_add_value(builder, value);
}

static void add_cast(const caster *c, tarn_variant_builder *builder, const tarn_variant *variant,
                     const tarn_type *type)
{
    tarn_value value;
    int64_t ticks;

    if (builder->status != TARN_OK)
        return;
    if (variant && type->kind == TARN_TYPE_VARIANT) {
        tarn_variant_add_variant(builder, variant);
    } else if (variant && has_shape_of(variant, type)) {
        add_members(c, builder, variant, type);
    } else {
        builder->status = cast_leaf(c, variant, type, &value);
        if (value.kind == TARN_VALUE_NULL || value.kind == TARN_VALUE_BOOLEAN)
            tarn_variant_add_value(builder, &value);
        else if (tarn__column_has_wide_ticks(type) &&
                 !tarn__timestamp_to_ticks(value.as.timestamp, NANOS_PER_SECOND, &ticks))
            add_far_timestamp(c, builder, &value);
        else
            tarn_variant_add_tagged(builder, &value, tarn__leaf_tag(type));
    }
}

tarn_status tarn_variant_add_cast(tarn_variant_builder *builder, const tarn_variant *variant,
                                  const tarn_type *type, uint32_t flags)
{
    tarn__buf scratch = {0};

    if (!builder)
        return TARN_ERR_INVALID;
    if (builder->status == TARN_OK)
        builder->status = check_request(variant, type, flags, &builder->error);
    add_cast(&(caster){(flags & TARN_VARIANT_TRY) != 0, &scratch, &builder->error}, builder,
             variant, type);
    tarn__buf_free(&scratch);
    return builder->status;
}

/* ---- Into a column ---- */

static tarn_status append_cast(const caster *c, const tarn_variant *variant, tarn_column *column);

static tarn_status append_members(const caster *c, const tarn_variant *variant, tarn_column *column)
{
    const tarn_type *type = column->type;
    tarn_status status = TARN_OK;
    tarn_variant member;
    tarn_str key;

    if (type->kind == TARN_TYPE_ARRAY) {
        for (size_t i = 0; status == TARN_OK && tarn_variant_element(variant, i, &member); i++)
            status = append_cast(c, &member, column->children);
    } else if (type->kind == TARN_TYPE_MAP) {
        for (size_t i = 0; status == TARN_OK && tarn_variant_field_at(variant, i, &key, &member);
             i++) {
            status = tarn__column_append_bytes(&column->children[MAP_KEY_CHILD], key.data, key.size,
                                               c->err);
            if (status == TARN_OK)
                status = append_cast(c, &member, &column->children[MAP_VALUE_CHILD]);
        }
    } else {
        for (size_t i = 0; status == TARN_OK && i < type->field_count; i++)
            status =
                append_cast(c, field_of(variant, &type->fields[i], &member), &column->children[i]);
    }
    return status == TARN_OK ? tarn__column_end_row(column, c->err) : status;
}

static tarn_status append_cast(const caster *c, const tarn_variant *variant, tarn_column *column)
{
    tarn_value value;
    tarn_status status;

    if (variant && column->type->kind == TARN_TYPE_VARIANT) {
        tarn_variant view = *variant;

        if (!tarn__variant_is_container(view.value)) {
            view.metadata = tarn__variant_no_keys;
            view.metadata_size = sizeof tarn__variant_no_keys;
        }
        return tarn__column_append_view(column, &view, c->err);
    }
    if (variant && has_shape_of(variant, column->type))
        return append_members(c, variant, column);
    status = cast_leaf(c, variant, column->type, &value);
    if (status != TARN_OK)
        return status;
    return value.kind == TARN_VALUE_NULL ? tarn__column_append_nulls(column, 1, c->err)
                                         : tarn__column_append_value(column, &value, c->err);
}

tarn_status tarn__cast_append(const tarn_variant *variant, uint32_t flags, tarn__buf *scratch,
                              tarn_column *column, tarn_error *err)
{
    return append_cast(&(caster){(flags & TARN_VARIANT_TRY) != 0, scratch, err}, variant, column);
}
