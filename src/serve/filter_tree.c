/*
 * The builder remembers its own first failure, and takes NULL for a node. So these functions check
 * only the tree's shape, and return NULL after noting a fault in it.
 */
#include "serve/filter_tree.h"

#include <stdlib.h>
#include <string.h>

#include "serve/filter_literal.h"
#include "serve/request.h"

typedef struct tree_reader {
    tarn_filter_builder *builder;
    tarn_status status;
    tarn_error *err;
} tree_reader;

typedef struct tree_operator tree_operator;

struct tree_operator {
    const char *name;
    const char *shape; /* of its operands, for a message */
    tarn_expr *(*read)(tree_reader *reader, const tree_operator *op, const json_t *operands);
    union {
        tarn_expr *(*unary)(tarn_filter_builder *, tarn_expr *);
        tarn_expr *(*with_text)(tarn_filter_builder *, tarn_expr *, const char *);
        tarn_expr *(*binary)(tarn_filter_builder *, tarn_expr *, tarn_expr *);
        tarn_compare compare;
    } as;
};

/* Jansson's limit on nesting bounds the recursion. */
static tarn_expr *read_node(tree_reader *reader, const json_t *node);

static tarn_expr *misshapen(tree_reader *reader, const tree_operator *op)
{
    reader->status = serve_fail(reader->err, TARN_ERR_INVALID, "in the filter, '%s' takes %s",
                                op->name, op->shape);
    return NULL;
}

/* The key of a node's one member, or NULL after any fault. */
static const char *open_node(tree_reader *reader, const json_t *node, const json_t **value)
{
    if (reader->status != TARN_OK)
        return NULL;
    if (json_object_size(node) != 1) {
        reader->status = serve_fail(reader->err, TARN_ERR_INVALID,
                                    "each node of the filter must be an object with one member");
        return NULL;
    }
    void *member = json_object_iter((json_t *)node);

    *value = json_object_iter_value(member);
    return json_object_iter_key(member);
}

static tarn_expr *read_operand(tree_reader *reader, const json_t *operands, size_t index)
{
    return read_node(reader, json_array_get(operands, index));
}

static tarn_expr *read_column(tree_reader *reader, const tree_operator *op, const json_t *name)
{
    return json_is_string(name) ? tarn_expr_column(reader->builder, json_string_value(name))
                                : misshapen(reader, op);
}

static tarn_expr *read_unknown(tree_reader *reader, const tree_operator *op, const json_t *operand)
{
    return json_is_null(operand) ? tarn_expr_unknown(reader->builder) : misshapen(reader, op);
}

static tarn_expr *read_unary(tree_reader *reader, const tree_operator *op, const json_t *operand)
{
    return json_is_object(operand) ? op->as.unary(reader->builder, read_node(reader, operand))
                                   : misshapen(reader, op);
}

static tarn_expr *read_with_text(tree_reader *reader, const tree_operator *op,
                                 const json_t *operands)
{
    const char *text = json_string_value(json_array_get(operands, 1));

    if (json_array_size(operands) != 2 || !text)
        return misshapen(reader, op);
    return op->as.with_text(reader->builder, read_operand(reader, operands, 0), text);
}

static tarn_expr *read_index(tree_reader *reader, const tree_operator *op, const json_t *operands)
{
    const json_t *index = json_array_get(operands, 1);
    json_int_t position = json_is_integer(index) ? json_integer_value(index) : -1;

    if (json_array_size(operands) != 2 || position < 0 || position > UINT32_MAX)
        return misshapen(reader, op);
    return tarn_expr_index(reader->builder, read_operand(reader, operands, 0), (uint32_t)position);
}

static tarn_expr *read_compare(tree_reader *reader, const tree_operator *op, const json_t *operands)
{
    if (json_array_size(operands) != 2)
        return misshapen(reader, op);
    tarn_expr *left = read_operand(reader, operands, 0);

    return tarn_expr_compare(reader->builder, op->as.compare, left,
                             read_operand(reader, operands, 1));
}

static tarn_expr *read_chain(tree_reader *reader, const tree_operator *op, const json_t *operands)
{
    if (json_array_size(operands) == 0)
        return misshapen(reader, op);
    tarn_expr *chain = read_operand(reader, operands, 0);

    for (size_t i = 1; chain && i < json_array_size(operands); i++)
        chain = op->as.binary(reader->builder, chain, read_operand(reader, operands, i));
    return chain;
}

static tarn_expr *read_like(tree_reader *reader, const tree_operator *op, const json_t *operands)
{
    const char *pattern = json_string_value(json_array_get(operands, 1));
    const json_t *escape = json_array_get(operands, 2);

    if (!pattern || json_array_size(operands) > 3 || (escape && json_string_length(escape) != 1))
        return misshapen(reader, op);
    return tarn_expr_like(reader->builder, read_operand(reader, operands, 0), pattern,
                          *(escape ? json_string_value(escape) : ""));
}

static tarn_expr *read_in(tree_reader *reader, const tree_operator *op, const json_t *operands)
{
    const json_t *list = json_array_get(operands, 1);
    size_t count = json_array_size(list);
    tarn_expr *node = NULL;

    if (json_array_size(operands) != 2 || !json_is_array(list))
        return misshapen(reader, op);
    tarn_value *values = calloc(count + 1, sizeof *values);
    void **owned = calloc(count + 1, sizeof *owned);

    if (!values || !owned) {
        reader->status = serve_out_of_memory(reader->err);
        goto done;
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *value;
        const char *kind = open_node(reader, json_array_get(list, i), &value);

        if (!kind)
            goto done;
        reader->status = serve_literal_read(kind, value, &values[i], &owned[i], reader->err);
    }
    if (reader->status == TARN_OK)
        node = tarn_expr_in(reader->builder, read_operand(reader, operands, 0), values, count);
done:
    for (size_t i = 0; owned && i < count; i++)
        free(owned[i]);
    free((void *)owned);
    free(values);
    return node;
}

static const tree_operator OPERATORS[] = {
    {"column", "a name", read_column},
    {"key", "[node, key]", read_with_text, {.with_text = tarn_expr_key}},
    {"index", "[node, position]", read_index},
    {"elements", "a node", read_unary, {.unary = tarn_expr_elements}},
    {"path", "[node, path]", read_with_text, {.with_text = tarn_expr_path}},
    {"cast", "[node, type]", read_with_text, {.with_text = tarn_expr_cast}},
    {"try_cast", "[node, type]", read_with_text, {.with_text = tarn_expr_try_cast}},
    {"any_zone", "a node", read_unary, {.unary = tarn_expr_any_zone}},
    {"variant_kind", "a node", read_unary, {.unary = tarn_expr_variant_kind}},
    {"variant_type", "a node", read_unary, {.unary = tarn_expr_variant_type}},
    {"eq", "two nodes", read_compare, {.compare = TARN_COMPARE_EQ}},
    {"ne", "two nodes", read_compare, {.compare = TARN_COMPARE_NE}},
    {"lt", "two nodes", read_compare, {.compare = TARN_COMPARE_LT}},
    {"le", "two nodes", read_compare, {.compare = TARN_COMPARE_LE}},
    {"gt", "two nodes", read_compare, {.compare = TARN_COMPARE_GT}},
    {"ge", "two nodes", read_compare, {.compare = TARN_COMPARE_GE}},
    {"same", "two nodes", read_compare, {.compare = TARN_COMPARE_SAME}},
    {"in", "[node, [literal, ...]]", read_in},
    {"like", "[node, pattern] or [node, pattern, one ASCII character]", read_like},
    {"is_null", "a node", read_unary, {.unary = tarn_expr_is_null}},
    {"and", "an array of nodes", read_chain, {.binary = tarn_expr_and}},
    {"or", "an array of nodes", read_chain, {.binary = tarn_expr_or}},
    {"not", "a node", read_unary, {.unary = tarn_expr_not}},
    {"any", "a node", read_unary, {.unary = tarn_expr_any}},
    {"unknown", "null", read_unknown},
};

static tarn_expr *read_literal(tree_reader *reader, const char *kind, const json_t *json)
{
    tarn_value value;
    void *owned;

    reader->status = serve_literal_read(kind, json, &value, &owned, reader->err);
    tarn_expr *node = reader->status == TARN_OK ? tarn_expr_literal(reader->builder, &value) : NULL;

    free(owned);
    return node;
}

static tarn_expr *read_node(tree_reader *reader, const json_t *node)
{
    const json_t *operands;
    const char *name = open_node(reader, node, &operands);

    if (!name)
        return NULL;
    for (size_t i = 0; i < sizeof OPERATORS / sizeof *OPERATORS; i++)
        if (strcmp(OPERATORS[i].name, name) == 0)
            return OPERATORS[i].read(reader, &OPERATORS[i], operands);
    return read_literal(reader, name, operands);
}

tarn_status serve_filter_from_tree(const json_t *tree, tarn_filter **out, tarn_error *err)
{
    tree_reader reader = {.err = err};

    *out = NULL;
    reader.status = tarn_filter_builder_new(&reader.builder, err);
    tarn_expr *root = read_node(&reader, tree);

    if (reader.status == TARN_OK)
        reader.status = tarn_filter_builder_finish(reader.builder, root, out, err);
    tarn_filter_builder_free(reader.builder);
    return reader.status;
}
