#include "index/variant_columns.h"

typedef struct column_walk {
    tarn__arena *arena;
    tarn__buf found;
    tarn__buf name;
    size_t route[TARN_MAX_TYPE_DEPTH + 1];
} column_walk;

#define OFF_ROUTE SIZE_MAX

static bool add_column(column_walk *walk, int32_t field_id, size_t depth)
{
    variant_column *column = BUF_PUSH(&walk->found, variant_column);

    if (!column || walk->name.failed)
        return false;
    column->field_id = field_id;
    column->name = tarn__arena_strndup(walk->arena, (const char *)walk->name.data, walk->name.size);
    if (!column->name || depth == OFF_ROUTE)
        return column->name != NULL;
    column->route = tarn__arena_memdup(walk->arena, walk->route, depth * sizeof(size_t));
    column->route_length = depth;
    return column->route != NULL;
}

static bool visit(column_walk *walk, const tarn_type *type, const char *name, int32_t field_id,
                  size_t depth)
{
    size_t name_size = walk->name.size;
    bool ok = true;

    if (!type || (type->kind != TARN_TYPE_VARIANT && !tarn__type_is_nested(type)))
        return true;
    if (name_size)
        tarn__buf_append_byte(&walk->name, '.');
    tarn__buf_append_text(&walk->name, name);
    if (type->kind == TARN_TYPE_VARIANT)
        ok = add_column(walk, field_id, depth);
    for (size_t i = 0; ok && i < type->field_count; i++) {
        const tarn_field *field = &type->fields[i];

        if (depth != OFF_ROUTE)
            walk->route[depth] = i;
        ok = visit(walk, field->type, field->name, field->id, depth + (depth != OFF_ROUTE));
    }
    ok = ok && visit(walk, type->element, "element", field_id, OFF_ROUTE) &&
         visit(walk, type->key, "key", field_id, OFF_ROUTE) &&
         visit(walk, type->value, "value", field_id, OFF_ROUTE);
    walk->name.size = name_size;
    return ok;
}

bool tarn__variant_columns(const tarn_type *row, tarn__arena *arena, variant_columns *out)
{
    column_walk walk = {.arena = arena};
    bool ok = visit(&walk, row, "", -1, 0);

    *out = (variant_columns){0};
    if (ok && walk.found.size) {
        out->items = tarn__arena_memdup(arena, walk.found.data, walk.found.size);
        ok = out->items != NULL;
        out->count = ok ? BUF_COUNT(&walk.found, variant_column) : 0;
    }
    tarn__buf_free(&walk.found);
    tarn__buf_free(&walk.name);
    return ok;
}

const parquet_variant *tarn__variant_in_footer(const parquet_footer *footer, const tarn_type *row,
                                               const variant_column *column)
{
    const parquet_node *node = footer->root;

    if (!column->route) {
        for (size_t i = 0; i < footer->variant_count; i++) {
            if (strcmp(footer->variants[i].name, column->name) == 0)
                return &footer->variants[i];
        }
        return NULL;
    }
    for (size_t i = 0; node && i < column->route_length; i++) {
        const tarn_field *field = &row->fields[column->route[i]];

        node = tarn__parquet_child(node, field->name);
        row = field->type;
    }
    if (!node || node->rep_level || node->type->kind != TARN_TYPE_VARIANT)
        return NULL;
    return tarn__parquet_variant_of(footer, node);
}
