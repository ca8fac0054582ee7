#include "parquet/layout.h"

#include <stdlib.h>

#include "base/number.h"
#include "parquet/schema.h"
#include "variant/shredding.h"

#define DEFAULT_PAGE_BYTES (1 << 20)
#define DEFAULT_PAGE_ROWS 20000

#define DERIVED_ID_BASE (INT32_MAX / 4)
#define DERIVED_IDS_PER_FIELD 1024U

int32_t tarn__parquet_derived_id(derived_id what, int32_t field_id, unsigned depth)
{
    uint32_t offset = (uint32_t)field_id * DERIVED_IDS_PER_FIELD + depth;

    if (what == DERIVED_WRAPPER)
        offset += DERIVED_IDS_PER_FIELD / 2;
    return (int32_t)(what == DERIVED_KEY ? DERIVED_ID_BASE - offset : DERIVED_ID_BASE + offset);
}

/* ---- Leaves ---- */

static void store_as(parquet_node *leaf, parquet_physical physical, parquet_logical logical,
                     int32_t precision)
{
    leaf->physical = physical;
    leaf->annotation = (parquet_annotation){.kind = logical, .precision = precision};
}

static void store_decimal(parquet_node *leaf)
{
    int32_t precision = leaf->type->precision;
    int128 limit = tarn__power_of_ten(precision);

    store_as(leaf,
             precision <= 9    ? PARQUET_INT32
             : precision <= 18 ? PARQUET_INT64
                               : PARQUET_FIXED,
             PARQUET_LOGICAL_DECIMAL, precision);
    leaf->annotation.scale = leaf->type->scale;
    while (leaf->physical == PARQUET_FIXED && leaf->type_length < 16 &&
           (leaf->type_length == 0 || limit >> (8 * leaf->type_length - 1) > 0))
        leaf->type_length++;
}

/* Inside a Variant the specification decides, and outside it Java Paimon does. */
static void store_temporal(parquet_node *leaf, bool in_variant, bool keeps_type)
{
    const tarn_type *type = leaf->type;
    int32_t digits = type->precision > 6 ? 9 : type->precision > 3 ? 6 : 3;

    if (type->kind == TARN_TYPE_TIME && keeps_type && !in_variant) {
        store_as(leaf, digits == 3 ? PARQUET_INT32 : PARQUET_INT64, PARQUET_LOGICAL_TIME, digits);
    } else if (type->kind == TARN_TYPE_TIME) {
        store_as(leaf, in_variant ? PARQUET_INT64 : PARQUET_INT32, PARQUET_LOGICAL_TIME,
                 in_variant ? 6 : 3);
        leaf->annotation.is_utc = !in_variant;
    } else if (digits == 9 && !in_variant &&
               !(keeps_type && type->kind == TARN_TYPE_TIMESTAMP_LTZ)) {
        store_as(leaf, PARQUET_INT96, PARQUET_LOGICAL_NONE, 0);
    } else {
        store_as(leaf, PARQUET_INT64, PARQUET_LOGICAL_TIMESTAMP, digits);
        leaf->annotation.is_utc = type->kind == TARN_TYPE_TIMESTAMP_LTZ;
    }
}

static void store_spatial(parquet_node *leaf)
{
    const tarn_type *type = leaf->type;

    store_as(
        leaf, PARQUET_BYTE_ARRAY,
        type->kind == TARN_TYPE_GEOMETRY ? PARQUET_LOGICAL_GEOMETRY : PARQUET_LOGICAL_GEOGRAPHY, 0);
    leaf->annotation.crs = type->crs;
    for (int32_t i = 0; type->algorithm && i < PARQUET_EDGE_ALGORITHMS; i++) {
        if (strcmp(type->algorithm, tarn__parquet_edge_algorithms[i]) == 0)
            leaf->annotation.algorithm = i;
    }
}

static void store_scalar(parquet_node *leaf, bool in_variant, bool keeps_time_types)
{
    static const struct {
        parquet_physical physical;
        parquet_logical logical;
        int32_t bits;
    } simple[TARN_TYPE_UUID + 1] = {
        [TARN_TYPE_BOOLEAN] = {PARQUET_BOOLEAN, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_TINYINT] = {PARQUET_INT32, PARQUET_LOGICAL_INTEGER, 8},
        [TARN_TYPE_SMALLINT] = {PARQUET_INT32, PARQUET_LOGICAL_INTEGER, 16},
        [TARN_TYPE_INT] = {PARQUET_INT32, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_BIGINT] = {PARQUET_INT64, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_FLOAT] = {PARQUET_FLOAT, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_DOUBLE] = {PARQUET_DOUBLE, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_CHAR] = {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_STRING, 0},
        [TARN_TYPE_VARCHAR] = {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_STRING, 0},
        [TARN_TYPE_BINARY] = {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_VARBINARY] = {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_BLOB] = {PARQUET_BYTE_ARRAY, PARQUET_LOGICAL_NONE, 0},
        [TARN_TYPE_DATE] = {PARQUET_INT32, PARQUET_LOGICAL_DATE, 0},
        [TARN_TYPE_UUID] = {PARQUET_FIXED, PARQUET_LOGICAL_UUID, 0}};
    tarn_type_kind kind = leaf->type->kind;

    if (kind == TARN_TYPE_DECIMAL)
        store_decimal(leaf);
    else if (kind == TARN_TYPE_TIME || tarn__type_is_timestamp(leaf->type))
        store_temporal(leaf, in_variant, keeps_time_types);
    else if (kind == TARN_TYPE_GEOMETRY || kind == TARN_TYPE_GEOGRAPHY)
        store_spatial(leaf);
    else
        store_as(leaf, simple[kind].physical, simple[kind].logical, simple[kind].bits);
    if (kind == TARN_TYPE_UUID)
        leaf->type_length = 16;
}

/* ---- Groups ---- */

/* Where a node stands. */
typedef struct position {
    int32_t field_id;     /* of the nearest field */
    unsigned collections; /* between that field and here */
    size_t depth;
    bool in_variant;
} position;

static tarn_status lay_out(parquet_layout *layout, parquet_node *node, position at,
                           tarn_error *err);

static tarn_status refuse(const parquet_node *node, tarn_status status, const char *cause,
                          tarn_error *err)
{
    return tarn__fail(err, status, "column %s: %s", tarn__parquet_label(node).text, cause);
}

static bool add_children(parquet_layout *layout, parquet_node *group, size_t count)
{
    group->children = tarn__arena_calloc(&layout->arena, count, sizeof *group->children);
    group->child_count = count;
    layout->node_count += count;
    return group->children != NULL;
}

static parquet_node *name_child(parquet_node *group, size_t index, const char *name, int32_t id,
                                const tarn_type *type, parquet_repetition repetition)
{
    parquet_node *child = &group->children[index];

    *child = (parquet_node){.name = name,
                            .type = type,
                            .has_field_id = true,
                            .field_id = id,
                            .repetition = repetition,
                            .variant = NOT_SHREDDED};
    tarn__parquet_adopt(group, child);
    return child;
}

static parquet_repetition repetition_of(const tarn_type *type)
{
    return type->nullable ? PARQUET_OPTIONAL : PARQUET_REQUIRED;
}

static tarn_status lay_out_fields(parquet_layout *layout, parquet_node *group, const tarn_type *row,
                                  position at, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (row->field_count == 0)
        return refuse(group, TARN_ERR_UNSUPPORTED, "Parquet cannot hold a ROW with no fields", err);
    if (!add_children(layout, group, row->field_count))
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < row->field_count && status == TARN_OK; i++) {
        const tarn_field *field = &row->fields[i];

        status = lay_out(
            layout,
            name_child(group, i, field->name, field->id, field->type, repetition_of(field->type)),
            (position){field->id, 0, at.depth + 1, at.in_variant}, err);
    }
    return status;
}

static tarn_status lay_out_collection(parquet_layout *layout, parquet_node *node, position at,
                                      tarn_error *err)
{
    const tarn_type *type = node->type;
    bool is_map = type->kind == TARN_TYPE_MAP || type->kind == TARN_TYPE_MULTISET;
    const tarn_type *key = type->kind == TARN_TYPE_MAP ? type->key : type->element;
    const tarn_type *element = type->kind == TARN_TYPE_MAP ? type->value
                               : is_map                    ? tarn__type_of(TARN_TYPE_INT, false)
                                                           : type->element;
    tarn_status status = TARN_OK;

    at.collections++;
    at.depth += 2;
    node->annotation.kind = is_map ? PARQUET_LOGICAL_MAP : PARQUET_LOGICAL_LIST;
    if (!add_children(layout, node, 1))
        return tarn__out_of_memory(err);
    parquet_node *repeated =
        name_child(node, 0, is_map ? "key_value" : "list",
                   tarn__parquet_derived_id(DERIVED_WRAPPER, at.field_id, at.collections), NULL,
                   PARQUET_REPEATED);

    if (!add_children(layout, repeated, is_map ? 2 : 1))
        return tarn__out_of_memory(err);
    if (is_map) {
        int32_t id = tarn__parquet_derived_id(DERIVED_KEY, at.field_id, at.collections);

        status =
            lay_out(layout, name_child(repeated, 0, "key", id, key, PARQUET_REQUIRED), at, err);
    }
    parquet_node *last =
        name_child(repeated, repeated->child_count - 1, is_map ? "value" : "element",
                   tarn__parquet_derived_id(DERIVED_ELEMENT, at.field_id, at.collections), element,
                   repetition_of(element));

    return status == TARN_OK ? lay_out(layout, last, at, err) : status;
}

static const tarn_type *shredding_of(const parquet_layout *layout, const parquet_node *node)
{
    for (size_t i = 0; node->rep_level == 0 && i < layout->options.shredding_count; i++) {
        const parquet_shredding *shredding = &layout->options.shredding[i];

        if (shredding->field_id == node->field_id && shredding->type &&
            shredding->type->kind != TARN_TYPE_VARIANT)
            return shredding->type;
    }
    return NULL;
}

static tarn_status lay_out_variant(parquet_layout *layout, parquet_node *node, position at,
                                   tarn_error *err)
{
    const tarn_type *bytes = tarn__type_of(TARN_TYPE_VARBINARY, false);
    const tarn_field plain_fields[] = {{.id = 0, .name = "value", .type = bytes},
                                       {.id = 1, .name = "metadata", .type = bytes}};
    const tarn_type plain = {.kind = TARN_TYPE_ROW, .fields = plain_fields, .field_count = 2};
    const tarn_type *physical = &plain;
    const tarn_type *shredding = shredding_of(layout, node);

    if (!layout->options.no_variant_annotation)
        node->annotation.kind = PARQUET_LOGICAL_VARIANT;
    at.in_variant = true;
    if (shredding) {
        tarn_status status = tarn__shredding_physical(&layout->arena, shredding, &physical, err);

        if (status != TARN_OK)
            return tarn__context(err, status, "column %s", tarn__parquet_label(node).text);
        node->variant = BUF_COUNT(&layout->shredded, const tarn_type *);
        if (!tarn__buf_append(&layout->shredded, (const void *)&physical,
                              sizeof(const tarn_type *)))
            return tarn__out_of_memory(err);
    }
    return lay_out_fields(layout, node, physical, at, err);
}

static tarn_status lay_out(parquet_layout *layout, parquet_node *node, position at, tarn_error *err)
{
    if (at.depth + node->rep_level > PARQUET_MAX_DEPTH)
        return refuse(node, TARN_ERR_LIMIT, "it is nested too deeply for a Parquet file", err);
    if (layout->node_count > PARQUET_MAX_NODES)
        return refuse(node, TARN_ERR_LIMIT, "there are too many columns for a Parquet file", err);
    if (node->type->kind == TARN_TYPE_ROW)
        return lay_out_fields(layout, node, node->type, at, err);
    if (node->type->kind == TARN_TYPE_VARIANT)
        return lay_out_variant(layout, node, at, err);
    if (tarn__type_is_nested(node->type))
        return lay_out_collection(layout, node, at, err);
    store_scalar(node, at.in_variant, layout->options.keeps_time_types);
    node->is_leaf = true;
    node->first_leaf = BUF_COUNT(&layout->leaves, parquet_node *);
    layout->root.leaf_count++;
    tarn__buf_append(&layout->leaves, (const void *)&node, sizeof(parquet_node *));
    return tarn__buf_status(&layout->leaves, err);
}

tarn_status tarn__parquet_layout_new(const tarn_type *columns, const parquet_write_options *options,
                                     parquet_layout **out, tarn_error *err)
{
    *out = NULL;
    if (columns->kind != TARN_TYPE_ROW || columns->field_count == 0)
        return tarn__fail(err, TARN_ERR_INVALID, "a Parquet file needs at least one column");
    parquet_layout *layout = calloc(1, sizeof *layout);

    if (!layout)
        return tarn__out_of_memory(err);
    layout->columns = columns;
    layout->root = (parquet_node){.name = "schema", .type = columns};
    layout->node_count = 1;
    layout->options = *options;
    layout->options.page_bytes = options->page_bytes
                                     ? MIN_OF(options->page_bytes, PARQUET_MAX_PAGE_SIZE / 4)
                                     : DEFAULT_PAGE_BYTES;
    layout->options.page_rows =
        options->page_rows ? MIN_OF(options->page_rows, PARQUET_MAX_VALUES) : DEFAULT_PAGE_ROWS;
    tarn_status status = tarn__parquet_codec_kind((int32_t)options->codec, &layout->codec, err);

    if (status == TARN_OK && options->shredding_count > 0) {
        layout->options.shredding =
            tarn__arena_memdup(&layout->arena, options->shredding,
                               options->shredding_count * sizeof *options->shredding);
        status = layout->options.shredding ? TARN_OK : tarn__out_of_memory(err);
    }
    if (status == TARN_OK)
        status = lay_out(layout, &layout->root, (position){0}, err);
    if (status == TARN_OK)
        *out = layout;
    else
        tarn__parquet_layout_free(layout);
    return status;
}

void tarn__parquet_layout_free(parquet_layout *layout)
{
    if (!layout)
        return;
    tarn__buf_free(&layout->leaves);
    tarn__buf_free(&layout->shredded);
    tarn__arena_free(&layout->arena);
    free(layout);
}
