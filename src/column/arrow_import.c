/* Appends Arrow arrays to columns. Rows are taken in runs that are all null or all not. */
#include "base/map.h"
#include "column/arrow_field.h"
#include "column/exact.h"

/* One column, and the field that fills it. */
typedef struct import_node {
    const char *name;
    tarn_column *column;
    const arrow_field *field; /* NULL if Arrow lacks it */
    size_t position;          /* among the children of its struct */
    struct import_node *children;
} import_node;

static tarn_status match(tarn__arena *arena, import_node *node, tarn_error *err);
static tarn_status import_rows(const import_node *node, const arrow_field *field,
                               const struct ArrowArray *array, int128 first, int128 count,
                               tarn_error *err);

/* ---- Matching fields to columns ---- */

static const char *child_name(const tarn_type *type, size_t child)
{
    if (type->kind == TARN_TYPE_ROW)
        return type->fields[child].name;
    if (type->kind == TARN_TYPE_VARIANT)
        return child == VARIANT_METADATA_CHILD ? "metadata" : "value";
    if (tarn__column_is_map(type))
        return child == MAP_KEY_CHILD ? "key" : "value";
    return "element";
}

static tarn_status match_by_name(import_node *node, const arrow_field *field, tarn_error *err)
{
    tarn__map names = {0};
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < node->column->child_count && status == TARN_OK; i++) {
        const char *name = node->children[i].name;

        if (tarn__map_add(&names, name, strlen(name), NULL) < 0)
            status = tarn__out_of_memory(err);
    }
    for (size_t i = 0; i < field->child_count && status == TARN_OK; i++) {
        const char *name = field->children[i].name;
        ptrdiff_t child = tarn__map_find(&names, name, strlen(name));

        if (child < 0 || node->children[child].field) {
            status = tarn__fail(err, TARN_ERR_TYPE, "the Arrow field '%.200s' %s", name,
                                child < 0 ? "matches no column" : "is given twice");
        } else {
            node->children[child].field = &field->children[i];
            node->children[child].position = i;
        }
    }
    tarn__map_free(&names);
    return status;
}

static bool can_fill(const arrow_field *field, const tarn_type *type)
{
    if (type->kind == TARN_TYPE_ROW || type->kind == TARN_TYPE_VARIANT)
        return field->layout == ARROW_STRUCT;
    if (tarn__type_is_nested(type))
        return field->type->kind == (tarn__column_is_map(type) ? TARN_TYPE_MAP : TARN_TYPE_ARRAY);
    return tarn__exact_may_fit(field->type, type);
}

static tarn_status match_children(tarn__arena *arena, import_node *node, const arrow_field *field,
                                  tarn_error *err)
{
    const tarn_type *type = node->column->type;
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < node->column->child_count; i++) {
        import_node *child = &node->children[i];

        *child = (import_node){child_name(type, i), &node->column->children[i], .position = i};
        if (field->layout != ARROW_STRUCT)
            child->field =
                tarn__column_is_map(type) ? &field->children->children[i] : field->children;
    }
    if (field->layout == ARROW_STRUCT)
        status = match_by_name(node, field, err);
    for (size_t i = 0; i < node->column->child_count && status == TARN_OK; i++) {
        status = match(arena, &node->children[i], err);
        status = tarn__context(err, status, "field '%.100s'", node->children[i].name);
    }
    return status;
}

static tarn_status match(tarn__arena *arena, import_node *node, tarn_error *err)
{
    const arrow_field *field = node->field;

    while (field && field->layout == ARROW_DICTIONARY)
        field = &field->children[1];
    if (!field || field->layout == ARROW_NULLS)
        return TARN_OK;
    if (!can_fill(field, node->column->type))
        return tarn__fail(err, TARN_ERR_TYPE, "Arrow has %s where %s is needed",
                          tarn__type_label(field->type).text,
                          tarn__type_label(node->column->type).text);
    node->children = tarn__arena_calloc(arena, node->column->child_count, sizeof *node);
    return node->children ? match_children(arena, node, field, err) : tarn__out_of_memory(err);
}

/* ---- Scalars ---- */

static tarn_status malformed(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_INVALID,
                      "the Arrow array has an offset, an index or a value that is out of range");
}

static bool has_same_slots(const arrow_field *field, const tarn_type *type)
{
    if (field->type->kind != type->kind || field->width != tarn__column_width(type))
        return false;
    if (tarn__type_is_timestamp(type))
        return type->precision == field->type->precision &&
               field->ticks == tarn__column_ticks_per_second(type);
    return field->layout == ARROW_FLOATS || type->kind == TARN_TYPE_DATE ||
           (field->layout == ARROW_SIGNED && tarn__type_is_integer(type));
}

static tarn_status import_scalars(tarn_column *column, const arrow_field *field,
                                  const struct ArrowArray *array, size_t first, size_t count,
                                  tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (has_same_slots(field, column->type)) {
        const uint8_t *slots = array->buffers[1];

        slots += ((size_t)array->offset + first) * field->width;
        return tarn__buf_append(&column->values, slots, count * field->width) &&
                       tarn__column_add_valid(column, count)
                   ? TARN_OK
                   : tarn__out_of_memory(err);
    }
    for (size_t row = first; row < first + count && status == TARN_OK; row++) {
        tarn_value value;

        if (!tarn__arrow_value(field, array, row, &value))
            return malformed(err);
        status = tarn__exact_append(column, &value, err);
    }
    return status;
}

/* ---- Runs ---- */

static tarn_status import_nulls(const import_node *node, size_t count, tarn_error *err)
{
    if (!node->column->type->nullable)
        return tarn__fail(err, TARN_ERR_TYPE, "it is NOT NULL, but a value is null or missing");
    return tarn__column_append_nulls(node->column, count, err);
}

/* Rows of a struct's children, or with `is_struct` false, of a list's one child. */
static tarn_status import_children(const import_node *node, const struct ArrowArray *array,
                                   bool is_struct, int128 first, int128 count, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (is_struct && (first < 0 || count < 0 || first + count > array->length))
        return malformed(err);
    for (size_t i = 0; i < node->column->child_count && count && status == TARN_OK; i++) {
        const import_node *child = &node->children[i];
        size_t nulls = child->column->null_count;

        status = child->field ? import_rows(child, child->field, array->children[child->position],
                                            first + (is_struct ? array->offset : 0), count, err)
                              : import_nulls(child, (size_t)count, err);
        if (status == TARN_OK && node->column->type->kind == TARN_TYPE_VARIANT &&
            child->column->null_count != nulls)
            status = tarn__fail(err, TARN_ERR_TYPE, "it is null in a Variant that is not");
        status = tarn__context(err, status, "field '%.100s'", child->name);
    }
    return status;
}

static tarn_status import_list(const import_node *node, const arrow_field *field,
                               const struct ArrowArray *array, size_t row, tarn_error *err)
{
    const tarn_type *type = node->column->type;
    bool is_map = tarn__column_is_map(type);
    int128 count = (int128)field->width;
    int128 first = count * (array->offset + (int128)row);
    tarn_status status;

    if (field->layout != ARROW_FIXED_LIST) {
        first = tarn__arrow_integer(field, array, 1, row);
        count = field->layout == ARROW_LIST ? tarn__arrow_integer(field, array, 1, row + 1) - first
                                            : tarn__arrow_integer(field, array, 2, row);
    }
    if (type->kind == TARN_TYPE_VECTOR && count != type->length)
        return tarn__fail(err, TARN_ERR_TYPE, "a list of %lld does not fit %s", (long long)count,
                          tarn__type_label(type).text);
    status = import_children(node, is_map ? array->children[0] : array, is_map, first, count, err);
    return status == TARN_OK ? tarn__column_end_row(node->column, err) : status;
}

static tarn_status import_valid(const import_node *node, const arrow_field *field,
                                const struct ArrowArray *array, size_t first, size_t count,
                                tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (field->layout < ARROW_DICTIONARY)
        return import_scalars(node->column, field, array, first, count, err);
    if (field->layout == ARROW_STRUCT) {
        status = import_children(node, array, true, (int128)first, (int128)count, err);
        return status != TARN_OK || tarn__column_add_valid(node->column, count)
                   ? status
                   : tarn__out_of_memory(err);
    }
    for (size_t row = first; row < first + count && status == TARN_OK; row++) {
        if (field->layout == ARROW_DICTIONARY)
            status = import_rows(node, &field->children[1], array->dictionary,
                                 tarn__arrow_integer(field->children, array, 1, row), 1, err);
        else
            status = import_list(node, field, array, row, err);
    }
    return status;
}

static tarn_status import_rows(const import_node *node, const arrow_field *field,
                               const struct ArrowArray *array, int128 first, int128 count,
                               tarn_error *err)
{
    size_t offset = (size_t)array->offset;
    size_t end = (size_t)(first + count);
    tarn_status status = TARN_OK;
    const uint8_t *validity;

    if (first < 0 || count < 0 || first + count > array->length)
        return malformed(err);
    if (field->layout == ARROW_NULLS)
        return count ? import_nulls(node, (size_t)count, err) : TARN_OK;
    validity = array->null_count ? array->buffers[0] : NULL;
    for (size_t row = (size_t)first, stop; row < end && status == TARN_OK; row = stop) {
        bool is_valid = !validity || bit_get(validity, offset + row);

        for (stop = validity ? row + 1 : end;
             stop < end && bit_get(validity, offset + stop) == is_valid;)
            stop++;
        status = is_valid ? import_valid(node, field, array, row, stop - row, err)
                          : import_nulls(node, stop - row, err);
    }
    return status;
}

tarn_status tarn__arrow_import(tarn_column *column, const struct ArrowSchema *schema,
                               const struct ArrowArray *array, size_t first, size_t count,
                               tarn_error *err)
{
    tarn__arena arena = {0};
    arrow_field field;
    import_node root = {.column = column, .field = &field};
    tarn_status status = tarn__arrow_field(&arena, schema, &field, err);

    if (status == TARN_OK && !tarn__arrow_array_fits(&field, array))
        status = tarn__fail(err, TARN_ERR_INVALID,
                            "the Arrow array is released, or does not match its schema");
    if (status == TARN_OK)
        status = match(&arena, &root, err);
    if (status == TARN_OK)
        status = import_rows(&root, &field, array, (int128)first, (int128)count, err);
    tarn__arena_free(&arena);
    return status;
}
