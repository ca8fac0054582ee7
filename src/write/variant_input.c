#include "write/variant_input.h"

#include "column/arrow_field.h"
#include "variant/shredding.h"
#include "variant/validate.h"

tarn_status tarn__variant_input_append_json(tarn_variant_builder **builder, tarn_str json,
                                            tarn_column *out, tarn_error *err)
{
    tarn_status status = *builder ? TARN_OK : tarn_variant_builder_new(0, builder, err);
    tarn_variant variant;
    tarn_error cause;

    if (status != TARN_OK)
        return status;
    status = tarn_variant_parse_json(*builder, json.data, json.size, &variant, &cause);
    if (status == TARN_OK)
        return tarn__column_append_view(out, &variant, err);
    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    status = status == TARN_ERR_LIMIT ? status : TARN_ERR_TYPE;
    return tarn__fail(err, status, "text for a VARIANT must be JSON: %s", cause.message);
}

/* ---- Types. These return NULL when out of memory. ---- */

static const arrow_field *find_child(const arrow_field *field, const char *name)
{
    for (size_t i = 0; i < field->child_count; i++)
        if (strcmp(field->children[i].name, name) == 0)
            return &field->children[i];
    return NULL;
}

static const tarn_type *variant_form(tarn__arena *arena, const tarn_type *type,
                                     const arrow_field *field)
{
    tarn_field *fields;

    if (tarn__type_is_text(field->type))
        return tarn__type_of(TARN_TYPE_VARCHAR, type->nullable);
    if (field->layout != ARROW_STRUCT || !find_child(field, "typed_value"))
        return type;
    fields = tarn__fields_new(arena, field->child_count);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < field->child_count; i++)
        fields[i] = (tarn_field){.name = field->children[i].name, .type = field->children[i].type};
    return tarn__type_row(arena, fields, field->child_count, type->nullable);
}

static const tarn_type *form_of(tarn__arena *arena, const tarn_type *type,
                                const arrow_field *field);

static const tarn_type *row_form(tarn__arena *arena, const tarn_type *row, const arrow_field *field)
{
    tarn_field *fields = tarn__fields_new(arena, row->field_count);
    bool differs = false;

    if (!fields)
        return NULL;
    for (size_t i = 0; i < row->field_count; i++) {
        fields[i] = row->fields[i];
        if (tarn__type_contains(fields[i].type, TARN_TYPE_VARIANT))
            fields[i].type = form_of(arena, fields[i].type, find_child(field, fields[i].name));
        if (!fields[i].type)
            return NULL;
        differs |= fields[i].type != row->fields[i].type;
    }
    return differs ? tarn__type_row(arena, fields, row->field_count, row->nullable) : row;
}

/* Where the shapes differ, the type is left for the import to refuse. */
static const tarn_type *form_of(tarn__arena *arena, const tarn_type *type, const arrow_field *field)
{
    tarn_type copy = *type;
    const tarn_type **member = type->kind == TARN_TYPE_MAP ? &copy.value : &copy.element;
    const tarn_type *before = *member;

    while (field && field->layout == ARROW_DICTIONARY)
        field = &field->children[1];
    if (!field || field->layout == ARROW_NULLS)
        return type;
    if (type->kind == TARN_TYPE_VARIANT)
        return variant_form(arena, type, field);
    if (type->kind != field->type->kind)
        return type;
    if (type->kind == TARN_TYPE_ROW)
        return row_form(arena, type, field);
    if (type->kind == TARN_TYPE_ARRAY)
        *member = form_of(arena, before, field->children);
    else if (type->kind == TARN_TYPE_MAP)
        *member = form_of(arena, before, &field->children->children[MAP_VALUE_CHILD]);
    if (*member == before)
        return type;
    return *member ? tarn__type_new(arena, &copy) : NULL;
}

tarn_status tarn__variant_input_type(tarn__arena *arena, const tarn_type *type,
                                     const struct ArrowSchema *schema, const tarn_type **out,
                                     tarn_error *err)
{
    arrow_field field;
    tarn_status status = tarn__arrow_field(arena, schema, &field, err);

    if (status != TARN_OK)
        return status;
    *out = form_of(arena, type, &field);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}

/* ---- Values ---- */

static tarn_status parse_texts(const tarn_column *texts, tarn_column *out, tarn_error *err)
{
    tarn_variant_builder *builder = NULL;
    tarn_status status = TARN_OK;

    for (size_t row = 0; status == TARN_OK && row < texts->length; row++) {
        tarn_value text = tarn__column_value(texts, row);

        status = text.kind == TARN_VALUE_NULL
                     ? tarn__column_append_nulls(out, 1, err)
                     : tarn__variant_input_append_json(&builder, text.as.string, out, err);
    }
    tarn_variant_builder_free(builder);
    return status;
}

static tarn_status assemble(const tarn_column *shredded, tarn_column *out, tarn_error *err)
{
    variant_assembler *assembler = NULL;
    tarn_status status = tarn__assembler_new(shredded->type, &assembler, err);

    if (status == TARN_OK)
        status = tarn__assemble(assembler, shredded, NULL, shredded->length, out, err);
    tarn__assembler_free(assembler);
    return status;
}

static tarn_status convert_variants(tarn_column *column, const tarn_type *type, const char *name,
                                    tarn_error *err)
{
    tarn_type_kind form = column->type->kind;
    tarn_column given = *column;
    tarn_status status;

    if (form == TARN_TYPE_VARIANT) {
        /* The shredder and the collector trust their input, and Java needs its keys in order. */
        status = tarn__variant_accept_column(column, err);
    } else {
        status = tarn__column_init(column, type, err);
        if (status == TARN_OK)
            status = form == TARN_TYPE_ROW ? assemble(&given, column, err)
                                           : parse_texts(&given, column, err);
        tarn__column_free(&given);
    }
    if (status == TARN_OK || status == TARN_ERR_NOMEM)
        return status;
    tarn__error_prefix(err, "field '%s'%s", name,
                       form == TARN_TYPE_VARCHAR ? "" : " holds bytes that are no Variant");
    return tarn__error_as(err, TARN_ERR_TYPE);
}

static tarn_status convert(tarn_column *column, const tarn_type *type, const char *name,
                           tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (type->kind == TARN_TYPE_VARIANT)
        return convert_variants(column, type, name, err);
    column->type = type;
    for (size_t i = 0; status == TARN_OK && i < column->child_count; i++)
        status = convert(&column->children[i], tarn__column_child_type(type, i),
                         type->kind == TARN_TYPE_ROW ? type->fields[i].name : name, err);
    return status;
}

tarn_status tarn__variant_input_convert(tarn_column *column, const tarn_type *type, tarn_error *err)
{
    return convert(column, type, "", err);
}
