#include "column/arrow_field.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"

static tarn_status decode_field(tarn__arena *arena, const struct ArrowSchema *schema, int depth,
                                arrow_field *out, tarn_error *err);

/* A format that ends in `:` is followed by parameters. */
static const struct arrow_format {
    const char *text;
    arrow_layout layout;
    uint8_t width;
    tarn_type_kind kind;
    int32_t precision;
    int64_t ticks;
} formats[] = {
    {"n", ARROW_NULLS, 0, TARN_TYPE_VARCHAR},
    {"b", ARROW_BITS, 0, TARN_TYPE_BOOLEAN},
    {"c", ARROW_SIGNED, 1, TARN_TYPE_TINYINT},
    {"s", ARROW_SIGNED, 2, TARN_TYPE_SMALLINT},
    {"i", ARROW_SIGNED, 4, TARN_TYPE_INT},
    {"l", ARROW_SIGNED, 8, TARN_TYPE_BIGINT},
    {"C", ARROW_UNSIGNED, 1, TARN_TYPE_SMALLINT},
    {"S", ARROW_UNSIGNED, 2, TARN_TYPE_INT},
    {"I", ARROW_UNSIGNED, 4, TARN_TYPE_BIGINT},
    {"L", ARROW_UNSIGNED, 8, TARN_TYPE_DECIMAL, 20},
    {"e", ARROW_FLOATS, 2, TARN_TYPE_FLOAT},
    {"f", ARROW_FLOATS, 4, TARN_TYPE_FLOAT},
    {"g", ARROW_FLOATS, 8, TARN_TYPE_DOUBLE},
    {"d:", ARROW_SIGNED, 16, TARN_TYPE_DECIMAL},
    {"u", ARROW_BYTES, 4, TARN_TYPE_VARCHAR},
    {"U", ARROW_BYTES, 8, TARN_TYPE_VARCHAR},
    {"vu", ARROW_BYTE_VIEWS, 16, TARN_TYPE_VARCHAR},
    {"z", ARROW_BYTES, 4, TARN_TYPE_VARBINARY},
    {"Z", ARROW_BYTES, 8, TARN_TYPE_VARBINARY},
    {"vz", ARROW_BYTE_VIEWS, 16, TARN_TYPE_VARBINARY},
    {"w:", ARROW_FIXED_BYTES, 0, TARN_TYPE_BINARY},
    {"tdD", ARROW_SIGNED, 4, TARN_TYPE_DATE, 0, 1},
    {"tdm", ARROW_SIGNED, 8, TARN_TYPE_DATE, 0, 86400000},
    {"tts", ARROW_SIGNED, 4, TARN_TYPE_TIME, 0, 1},
    {"ttm", ARROW_SIGNED, 4, TARN_TYPE_TIME, 3, 1000},
    {"ttu", ARROW_SIGNED, 8, TARN_TYPE_TIME, 6, 1000000},
    {"ttn", ARROW_SIGNED, 8, TARN_TYPE_TIME, 9, 1000000000},
    {"tss:", ARROW_SIGNED, 8, TARN_TYPE_TIMESTAMP, 0, 1},
    {"tsm:", ARROW_SIGNED, 8, TARN_TYPE_TIMESTAMP, 3, 1000},
    {"tsu:", ARROW_SIGNED, 8, TARN_TYPE_TIMESTAMP, 6, 1000000},
    {"tsn:", ARROW_SIGNED, 8, TARN_TYPE_TIMESTAMP, 9, 1000000000},
    {"+l", ARROW_LIST, 4, TARN_TYPE_ARRAY},
    {"+L", ARROW_LIST, 8, TARN_TYPE_ARRAY},
    {"+vl", ARROW_LIST_VIEW, 4, TARN_TYPE_ARRAY},
    {"+vL", ARROW_LIST_VIEW, 8, TARN_TYPE_ARRAY},
    {"+w:", ARROW_FIXED_LIST, 0, TARN_TYPE_ARRAY},
    {"+m", ARROW_LIST, 4, TARN_TYPE_MAP},
    {"+s", ARROW_STRUCT, 0, TARN_TYPE_ROW},
};

static bool is_extension(const struct ArrowSchema *schema, const char *name)
{
    const char *at = schema->metadata;
    int32_t count = at ? load_i32(at) : 0;

    for (at = at ? at + 4 : NULL; count > 0; count--) {
        tarn_str key = {at + 4, load_u32(at)};
        tarn_str value = {key.data + key.size + 4, load_u32(key.data + key.size)};

        if (str_equal(key, str_of(ARROW_EXTENSION_KEY)))
            return str_equal(value, str_of(name));
        at = value.data + value.size;
    }
    return false;
}

/* Up to three small integers parted by commas. Returns how many, or 0 for other text. */
static size_t read_parameters(const char *text, long numbers[3])
{
    for (size_t count = 0; count < 3;) {
        char *end;

        numbers[count] = strtol(text, &end, 10);
        if (end == text || numbers[count] > INT32_MAX || numbers[count] < INT32_MIN)
            return 0;
        count++;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static bool apply_parameters(const char *text, arrow_field *field, tarn_type *type)
{
    long numbers[3] = {0, 0, 128};
    size_t count;

    if (type->kind == TARN_TYPE_TIMESTAMP) {
        type->kind = *text ? TARN_TYPE_TIMESTAMP_LTZ : TARN_TYPE_TIMESTAMP;
        return true;
    }
    count = read_parameters(text, numbers);
    if (type->kind != TARN_TYPE_DECIMAL) {
        field->width = (size_t)numbers[0];
        type->length = type->kind == TARN_TYPE_BINARY ? (int32_t)numbers[0] : 0;
        return count == 1 && numbers[0] > 0;
    }
    if (count < 2 || numbers[0] < 1 || labs(numbers[1]) > MAX_DECIMAL_PRECISION ||
        (numbers[2] != 32 && numbers[2] != 64 && numbers[2] != 128 && numbers[2] != 256))
        return false;
    field->width = (size_t)numbers[2] / 8;
    field->scale = (int32_t)numbers[1];
    type->scale = MAX_OF(field->scale, 0);
    type->precision = (int32_t)MIN_OF(MAX_OF(numbers[0] - MIN_OF(field->scale, 0), type->scale),
                                      MAX_DECIMAL_PRECISION);
    return true;
}

static bool decode_format(const char *text, arrow_field *field, tarn_type *type)
{
    for (const struct arrow_format *each = formats; each < formats + COUNT_OF(formats); each++) {
        size_t size = strlen(each->text);
        bool has_parameters = each->text[size - 1] == ':';

        if (strncmp(text, each->text, size + !has_parameters) != 0)
            continue;
        field->layout = each->layout;
        field->width = each->width;
        field->ticks = each->ticks;
        type->kind = each->kind;
        type->precision = each->precision;
        if (each->kind == TARN_TYPE_VARCHAR || each->kind == TARN_TYPE_VARBINARY)
            type->length = TARN_MAX_LENGTH;
        return !has_parameters || apply_parameters(text + size, field, type);
    }
    return false;
}

static tarn_status malformed(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_INVALID, "the Arrow schema is released or malformed");
}

static tarn_status decode_children(tarn__arena *arena, const struct ArrowSchema *schema, int depth,
                                   arrow_field *field, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (schema->n_children < 0 || (schema->n_children && !schema->children) ||
        (field->layout != ARROW_STRUCT && schema->n_children != 1))
        return malformed(err);
    field->child_count = (size_t)schema->n_children;
    field->children = tarn__arena_calloc(arena, field->child_count, sizeof *field->children);
    if (!field->children)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < field->child_count && status == TARN_OK; i++)
        status = decode_field(arena, schema->children[i], depth + 1, &field->children[i], err);
    return status;
}

static tarn_status set_members(tarn__arena *arena, const arrow_field *field, tarn_type *type,
                               tarn_error *err)
{
    tarn_field *fields;

    if (type->kind == TARN_TYPE_ARRAY) {
        type->element = field->children->type;
        return TARN_OK;
    }
    if (type->kind == TARN_TYPE_MAP) {
        if (field->children->layout != ARROW_STRUCT || field->children->child_count != 2)
            return malformed(err);
        type->key = field->children->children[0].type;
        type->value = field->children->children[1].type;
        return TARN_OK;
    }
    fields = tarn__fields_new(arena, field->child_count);
    if (!fields)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < field->child_count; i++) {
        fields[i].type = field->children[i].type;
        fields[i].name = tarn__arena_strdup(arena, field->children[i].name);
        if (!fields[i].name)
            return tarn__out_of_memory(err);
    }
    type->fields = fields;
    type->field_count = field->child_count;
    return TARN_OK;
}

static tarn_status decode_dictionary(tarn__arena *arena, const struct ArrowSchema *schema,
                                     int depth, arrow_field *field, tarn_type *type,
                                     tarn_error *err)
{
    arrow_field *parts = tarn__arena_calloc(arena, 2, sizeof *parts);
    tarn_status status;

    if (!parts)
        return tarn__out_of_memory(err);
    if (field->layout != ARROW_SIGNED && field->layout != ARROW_UNSIGNED)
        return malformed(err);
    parts[0] = *field;
    *field = (arrow_field){field->name, .layout = ARROW_DICTIONARY, .children = parts};
    status = decode_field(arena, schema->dictionary, depth + 1, &parts[1], err);
    if (status == TARN_OK)
        *type = *parts[1].type;
    return status;
}

static tarn_status decode_type(tarn__arena *arena, const struct ArrowSchema *schema, int depth,
                               arrow_field *field, tarn_type *type, tarn_error *err)
{
    tarn_status status;

    if (!decode_format(schema->format, field, type))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "tarn has no type for the Arrow format '%.40s'", schema->format);
    if (schema->dictionary)
        return decode_dictionary(arena, schema, depth, field, type, err);
    if (type->kind == TARN_TYPE_BINARY && field->width == 16 &&
        is_extension(schema, ARROW_UUID_EXTENSION))
        *type = (tarn_type){.kind = TARN_TYPE_UUID};
    if (!tarn__type_is_nested(type))
        return TARN_OK;
    status = decode_children(arena, schema, depth, field, err);
    if (status != TARN_OK)
        return status;
    if (type->kind != TARN_TYPE_ROW || !is_extension(schema, ARROW_VARIANT_EXTENSION))
        return set_members(arena, field, type, err);
    type->kind = TARN_TYPE_VARIANT;
    return TARN_OK;
}

static tarn_status decode_field(tarn__arena *arena, const struct ArrowSchema *schema, int depth,
                                arrow_field *out, tarn_error *err)
{
    tarn_type type = {0};
    tarn_status status;

    if (!schema || !schema->release || !schema->format)
        return malformed(err);
    if (depth >= TARN_MAX_TYPE_DEPTH)
        return tarn__fail(err, TARN_ERR_LIMIT, "the Arrow schema is nested more than %d deep",
                          TARN_MAX_TYPE_DEPTH);
    *out = (arrow_field){.name = schema->name ? schema->name : ""};
    if (!tarn__utf8_is_valid(out->name, strlen(out->name)))
        return tarn__fail(err, TARN_ERR_INVALID, "the name of an Arrow field is not UTF-8");
    status = decode_type(arena, schema, depth, out, &type, err);
    if (status != TARN_OK)
        return depth == 1 ? tarn__context(err, status, "Arrow field '%.100s'", out->name) : status;
    type.nullable = (schema->flags & ARROW_FLAG_NULLABLE) != 0;
    out->type = tarn__type_new(arena, &type);
    return out->type ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__arrow_field(tarn__arena *arena, const struct ArrowSchema *schema,
                              arrow_field *out, tarn_error *err)
{
    return decode_field(arena, schema, 0, out, err);
}

static int64_t buffers_needed(arrow_layout layout)
{
    switch (layout) {
    case ARROW_NULLS:
        return 0;
    case ARROW_STRUCT:
    case ARROW_FIXED_LIST:
        return 1;
    case ARROW_BYTES:
    case ARROW_BYTE_VIEWS:
    case ARROW_LIST_VIEW:
        return 3;
    default:
        return 2;
    }
}

bool tarn__arrow_array_fits(const arrow_field *field, const struct ArrowArray *array)
{
    int64_t buffers = buffers_needed(field->layout);

    if (!array || !array->release || array->length < 0 || array->offset < 0 ||
        array->n_buffers < buffers || (buffers && !array->buffers) ||
        (buffers > 1 && array->length && !array->buffers[1]) ||
        array->n_children != (int64_t)field->child_count || (array->n_children && !array->children))
        return false;
    if (field->layout == ARROW_DICTIONARY)
        return tarn__arrow_array_fits(&field->children[1], array->dictionary);
    for (size_t i = 0; i < field->child_count; i++) {
        if (!tarn__arrow_array_fits(&field->children[i], array->children[i]))
            return false;
    }
    return true;
}

tarn_status tarn__arrow_import_type(tarn__arena *arena, const struct ArrowSchema *schema,
                                    const tarn_type **out, tarn_error *err)
{
    arrow_field field = {0};
    tarn_status status = tarn__arrow_field(arena, schema, &field, err);

    *out = field.type;
    return status;
}

tarn_status tarn_type_from_arrow(const struct ArrowSchema *schema, tarn_type **out, tarn_error *err)
{
    tarn__arena arena = {0};
    const tarn_type *type;
    int32_t next_id = 0;
    tarn_status status;

    if (!out)
        return tarn__fail(err, TARN_ERR_INVALID, "type from Arrow: out is NULL");
    *out = NULL;
    status = tarn__arrow_import_type(&arena, schema, &type, err);
    if (status == TARN_OK) {
        type = tarn__type_number(&arena, type, true, &next_id);
        status = type ? tarn_type_copy(type, out, err) : tarn__out_of_memory(err);
    }
    tarn__arena_free(&arena);
    return status;
}
