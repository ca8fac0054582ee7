/* Building types, and walks over them. */
#include "types/type.h"

#include <string.h>

#define SCALAR(name, ...)                                                                          \
    [TARN_TYPE_##name] = {{.kind = TARN_TYPE_##name, .nullable = false, __VA_ARGS__},              \
                          {.kind = TARN_TYPE_##name, .nullable = true, __VA_ARGS__}}

static const tarn_type scalars[TARN_TYPE_UUID + 1][2] = {
    SCALAR(BOOLEAN, ),
    SCALAR(TINYINT, ),
    SCALAR(SMALLINT, ),
    SCALAR(INT, ),
    SCALAR(BIGINT, ),
    SCALAR(FLOAT, ),
    SCALAR(DOUBLE, ),
    SCALAR(DECIMAL, .precision = 10),
    SCALAR(CHAR, .length = 1),
    SCALAR(VARCHAR, .length = TARN_MAX_LENGTH),
    SCALAR(BINARY, .length = 1),
    SCALAR(VARBINARY, .length = TARN_MAX_LENGTH),
    SCALAR(DATE, ),
    SCALAR(TIME, ),
    SCALAR(TIMESTAMP, .precision = 6),
    SCALAR(TIMESTAMP_LTZ, .precision = 6),
    SCALAR(VARIANT, ),
    SCALAR(BLOB, ),
    SCALAR(GEOMETRY, .crs = "OGC:CRS84"),
    SCALAR(GEOGRAPHY, .crs = "OGC:CRS84", .algorithm = "spherical"),
    SCALAR(UUID, ),
};

const tarn_type *tarn__type_of(tarn_type_kind kind, bool nullable)
{
    if ((unsigned)kind > TARN_TYPE_UUID || scalars[kind][0].kind == TARN_TYPE_NONE)
        return NULL;
    return &scalars[kind][nullable];
}

const tarn_type *tarn__type_new(tarn__arena *arena, const tarn_type *model)
{
    tarn_type *type = model ? tarn__arena_alloc(arena, sizeof *type) : NULL;

    if (type)
        *type = *model;
    return type;
}

const tarn_type *tarn__type_decimal(tarn__arena *arena, int32_t precision, int32_t scale,
                                    bool nullable)
{
    tarn_type model = {
        .kind = TARN_TYPE_DECIMAL, .nullable = nullable, .precision = precision, .scale = scale};

    return tarn__type_new(arena, &model);
}

const tarn_type *tarn__type_temporal(tarn__arena *arena, tarn_type_kind kind, int32_t precision,
                                     bool nullable)
{
    tarn_type model = {.kind = kind, .nullable = nullable, .precision = precision};

    return tarn__type_new(arena, &model);
}

const tarn_type *tarn__type_array(tarn__arena *arena, const tarn_type *element, bool nullable)
{
    tarn_type model = {.kind = TARN_TYPE_ARRAY, .nullable = nullable, .element = element};

    return element ? tarn__type_new(arena, &model) : NULL;
}

const tarn_type *tarn__type_map(tarn__arena *arena, const tarn_type *key, const tarn_type *value,
                                bool nullable)
{
    tarn_type model = {.kind = TARN_TYPE_MAP, .nullable = nullable, .key = key, .value = value};

    return key && value ? tarn__type_new(arena, &model) : NULL;
}

const tarn_type *tarn__type_row(tarn__arena *arena, const tarn_field *fields, size_t count,
                                bool nullable)
{
    tarn_type model = {
        .kind = TARN_TYPE_ROW, .nullable = nullable, .fields = fields, .field_count = count};

    if (!fields && count > 0)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!fields[i].name || !fields[i].type)
            return NULL;
    return tarn__type_new(arena, &model);
}

const tarn_type *tarn__type_with_nullable(tarn__arena *arena, const tarn_type *type, bool nullable)
{
    if (!type || type->nullable == nullable)
        return type;
    tarn_type model = *type;

    model.nullable = nullable;
    return tarn__type_new(arena, &model);
}

tarn_field *tarn__fields_new(tarn__arena *arena, size_t count)
{
    return tarn__arena_calloc(arena, count ? count : 1, sizeof(tarn_field));
}

/* ---- Copies ---- */

static bool copy_text(tarn__arena *arena, const char **text)
{
    return !*text || (*text = tarn__arena_strdup(arena, *text)) != NULL;
}

static bool copy_member(tarn__arena *arena, const tarn_type **member)
{
    return !*member || (*member = tarn__type_copy(arena, *member)) != NULL;
}

const tarn_type *tarn__type_copy(tarn__arena *arena, const tarn_type *type)
{
    if (!type)
        return NULL;
    tarn_type copy = *type;

    if (!copy_member(arena, &copy.element) || !copy_member(arena, &copy.key) ||
        !copy_member(arena, &copy.value) || !copy_text(arena, &copy.crs) ||
        !copy_text(arena, &copy.algorithm))
        return NULL;
    if (type->kind == TARN_TYPE_ROW) {
        tarn_field *fields = tarn__fields_new(arena, type->field_count);

        if (!fields)
            return NULL;
        for (size_t i = 0; i < type->field_count; i++) {
            tarn_field *field = &fields[i];

            *field = type->fields[i];
            if (!copy_text(arena, &field->name) || !copy_member(arena, &field->type) ||
                !copy_text(arena, &field->description) || !copy_text(arena, &field->default_value))
                return NULL;
        }
        copy.fields = fields;
    }
    return tarn__type_new(arena, &copy);
}

static bool number_member(tarn__arena *arena, const tarn_type **member, int32_t *next_id)
{
    return !*member || (*member = tarn__type_number(arena, *member, false, next_id)) != NULL;
}

/* Stops at the reserved ids, which the check of a schema then refuses, so it cannot overflow. */
static int32_t take_id(int32_t *next_id)
{
    return *next_id < FIRST_RESERVED_FIELD_ID ? (*next_id)++ : *next_id;
}

const tarn_type *tarn__type_number(tarn__arena *arena, const tarn_type *type, bool as_columns,
                                   int32_t *next_id)
{
    if (!type || !tarn__type_is_nested(type))
        return type;
    tarn_type copy = *type;

    if (!number_member(arena, &copy.element, next_id) ||
        !number_member(arena, &copy.key, next_id) || !number_member(arena, &copy.value, next_id))
        return NULL;
    if (type->kind == TARN_TYPE_ROW) {
        tarn_field *fields = tarn__fields_new(arena, type->field_count);

        if (!fields)
            return NULL;
        for (size_t i = 0; i < type->field_count; i++) {
            fields[i] = type->fields[i];
            if (as_columns)
                fields[i].id = take_id(next_id);
            if (!number_member(arena, &fields[i].type, next_id))
                return NULL;
            if (!as_columns)
                fields[i].id = take_id(next_id);
        }
        copy.fields = fields;
    }
    return tarn__type_new(arena, &copy);
}

/* ---- Looking ---- */

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_type(const tarn_type *a, const tarn_type *b, bool exactly)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->nullable != b->nullable || a->length != b->length ||
        a->precision != b->precision || a->scale != b->scale || a->field_count != b->field_count ||
        !same_text(a->crs, b->crs) || !same_text(a->algorithm, b->algorithm))
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const tarn_field *x = &a->fields[i];
        const tarn_field *y = &b->fields[i];

        if (!same_text(x->name, y->name) || !same_type(x->type, y->type, exactly))
            return false;
        if (exactly && (x->id != y->id || !same_text(x->description, y->description) ||
                        !same_text(x->default_value, y->default_value)))
            return false;
    }
    return same_type(a->element, b->element, exactly) && same_type(a->key, b->key, exactly) &&
           same_type(a->value, b->value, exactly);
}

bool tarn_type_equal(const tarn_type *a, const tarn_type *b)
{
    return same_type(a, b, false);
}

bool tarn__type_identical(const tarn_type *a, const tarn_type *b)
{
    return same_type(a, b, true);
}

ptrdiff_t tarn__type_index_of_name(const tarn_type *row, const char *name)
{
    for (size_t i = 0; i < row->field_count; i++)
        if (strcmp(row->fields[i].name, name) == 0)
            return (ptrdiff_t)i;
    return -1;
}

ptrdiff_t tarn__type_index_of_id(const tarn_type *row, int32_t id)
{
    for (size_t i = 0; i < row->field_count; i++)
        if (row->fields[i].id == id)
            return (ptrdiff_t)i;
    return -1;
}

size_t tarn__type_member_count(const tarn_type *type)
{
    if (type->kind == TARN_TYPE_MAP)
        return 2;
    return type->element ? 1 : type->field_count;
}

const tarn_type *tarn__type_member(const tarn_type *type, size_t index)
{
    if (type->kind == TARN_TYPE_MAP)
        return index == 0 ? type->key : type->value;
    return type->element ? type->element : type->fields[index].type;
}

bool tarn__type_contains(const tarn_type *type, tarn_type_kind kind)
{
    if (type->kind == kind)
        return true;
    for (size_t i = 0; i < tarn__type_member_count(type); i++)
        if (tarn__type_contains(tarn__type_member(type, i), kind))
            return true;
    return false;
}

int32_t tarn__type_highest_id(const tarn_type *type)
{
    int32_t highest = -1;

    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].id > highest)
            highest = type->fields[i].id;
    for (size_t i = 0; i < tarn__type_member_count(type); i++) {
        int32_t inner = tarn__type_highest_id(tarn__type_member(type, i));

        if (inner > highest)
            highest = inner;
    }
    return highest;
}

tarn_str tarn__field_default_text(const tarn_field *field)
{
    const char *text = field->default_value;
    size_t size = text ? strlen(text) : 0;

    if (size >= 2 && text[0] == '\'' && text[size - 1] == '\'')
        return (tarn_str){text + 1, size - 2};
    return (tarn_str){text, size};
}
