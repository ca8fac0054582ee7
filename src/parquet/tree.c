#include "parquet/tree.h"

#include <stdlib.h>

#include "parquet/bits.h"
#include "parquet/schema.h"
#include "variant/shredding.h"

/* With at least one row in so many wanted, decoding all and dropping the rest beats skipping. */
#define DENSE_SLOTS 24
#define DENSE_STRINGS 6
/* With at most one row in so many dropped, slots are moved in runs rather than one by one. */
#define LONG_RUN 16

typedef enum tree_kind {
    TREE_LEAF,
    TREE_ROW,
    TREE_COLLECTION,
    TREE_VARIANT /* its one child reads the physical group */
} tree_kind;

struct read_tree {
    tree_kind kind;
    const parquet_node *node;
    /* An entry is a row of this column if it is at least `row_def` and repeats at most `row_rep`.
     */
    uint8_t row_def, row_rep;
    uint8_t valid_def;
    const parquet_node *repeated; /* of a collection */
    leaf_reader *leaf;            /* a leaf's own; otherwise the first below */
    read_tree *children;
    size_t child_count;
    tarn__buf row_levels;
    variant_assembler *assembler;
    tarn_column physical;
    dictionary_column *encoded; /* or NULL */
};

/* ---- Building ---- */

static tarn_status build(parquet_source *source, const parquet_node *node, bool as_physical,
                         read_tree *tree, tarn_error *err);

static void place(read_tree *tree, tree_kind kind, const parquet_node *node,
                  const parquet_node *holder)
{
    tree->kind = kind;
    tree->node = node;
    tree->valid_def = holder->def_level;
    tree->row_rep = holder->rep_level;
    while (holder->parent && holder->repetition != PARQUET_REPEATED)
        holder = holder->parent;
    tree->row_def = holder->def_level;
}

static bool add_children(read_tree *tree, size_t count)
{
    tree->children = calloc(count, sizeof *tree->children);
    tree->child_count = tree->children ? count : 0;
    return tree->children != NULL;
}

/* A tree with one child, which reads `node`. */
static tarn_status build_over(parquet_source *source, const parquet_node *node, bool as_physical,
                              read_tree *tree, tarn_error *err)
{
    if (!add_children(tree, 1))
        return tarn__out_of_memory(err);
    tarn_status status = build(source, node, as_physical, tree->children, err);

    tree->leaf = tree->children->leaf;
    return status;
}

/* A node as a member of its parent: a repeated one is an array of itself. */
static tarn_status build_member(parquet_source *source, const parquet_node *node, read_tree *tree,
                                tarn_error *err)
{
    if (node->repetition != PARQUET_REPEATED)
        return build(source, node, false, tree, err);
    place(tree, TREE_COLLECTION, node, node->parent);
    tree->repeated = node;
    return build_over(source, node, false, tree, err);
}

static tarn_status build_members(parquet_source *source, const parquet_node *group, read_tree *tree,
                                 tarn_error *err)
{
    tarn_status status =
        add_children(tree, group->child_count) ? TARN_OK : tarn__out_of_memory(err);

    for (size_t i = 0; status == TARN_OK && i < group->child_count; i++)
        status = build_member(source, &group->children[i], &tree->children[i], err);
    if (status == TARN_OK)
        tree->leaf = tree->children->leaf;
    return status;
}

static tarn_status build_variant(parquet_source *source, const parquet_node *node, read_tree *tree,
                                 tarn_error *err)
{
    const tarn_type *physical = tarn__parquet_variant_of(source->footer, node)->physical;
    tarn_status status = tarn__assembler_new(physical, &tree->assembler, err);

    place(tree, TREE_VARIANT, node, node);
    if (status == TARN_OK)
        status = tarn__column_init(&tree->physical, physical, err);
    return status == TARN_OK ? build_over(source, node, true, tree, err) : status;
}

static tarn_status build(parquet_source *source, const parquet_node *node, bool as_physical,
                         read_tree *tree, tarn_error *err)
{
    tarn_type_kind kind = as_physical ? TARN_TYPE_ROW : node->type->kind;

    if (node->is_leaf) {
        place(tree, TREE_LEAF, node, node);
        tree->leaf = malloc(sizeof *tree->leaf);
        if (!tree->leaf)
            return tarn__out_of_memory(err);
        tarn__leaf_init(tree->leaf, source, node);
        return TARN_OK;
    }
    if (kind == TARN_TYPE_VARIANT)
        return build_variant(source, node, tree, err);
    place(tree, kind == TARN_TYPE_ROW ? TREE_ROW : TREE_COLLECTION, node, node);
    if (kind == TARN_TYPE_ROW)
        return build_members(source, node, tree, err);
    tree->repeated = node->children;
    if (kind == TARN_TYPE_MAP)
        return build_members(source, tree->repeated, tree, err);
    return build_over(source, tarn__parquet_element(node), false, tree, err);
}

static void free_parts(read_tree *tree)
{
    for (size_t i = 0; i < tree->child_count; i++)
        free_parts(&tree->children[i]);
    free(tree->children);
    if (tree->kind == TREE_LEAF && tree->leaf) {
        tarn__leaf_free(tree->leaf);
        free(tree->leaf);
    }
    tarn__buf_free(&tree->row_levels);
    tarn__assembler_free(tree->assembler);
    tarn__column_free(&tree->physical);
}

void tarn__tree_free(read_tree *tree)
{
    if (tree)
        free_parts(tree);
    free(tree);
}

tarn_status tarn__tree_new(parquet_source *source, const parquet_node *node, read_tree **out,
                           tarn_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    tarn_status status = node->parent->type->kind == TARN_TYPE_ROW
                             ? build_member(source, node, *out, err)
                             : build(source, node, false, *out, err);

    if (status != TARN_OK) {
        tarn__tree_free(*out);
        *out = NULL;
    }
    return status;
}

void tarn__tree_start(read_tree *tree, bool may_be_read)
{
    if (tree->kind == TREE_LEAF) {
        tarn__leaf_restart(tree->leaf);
        if (may_be_read)
            tarn__source_expect(tree->leaf->pages.source, tree->node);
    }
    for (size_t i = 0; i < tree->child_count; i++)
        tarn__tree_start(&tree->children[i], may_be_read);
}

/* ---- Nulls ---- */

/* The definition level of each of the column's rows. */
static bool row_levels(read_tree *tree, tarn_bytes *out)
{
    const leaf_reader *leaf = tree->leaf;
    size_t count = 0;

    if (leaf->node->rep_level == 0 ||
        (leaf->node->rep_level == tree->row_rep && leaf->value_count == leaf->def.size)) {
        *out = (tarn_bytes){leaf->def.data, leaf->def.size};
        return true;
    }
    if (!tarn__buf_reserve(&tree->row_levels, leaf->def.size))
        return false;
    /* Locals, for a store of a byte might otherwise have changed any of them. */
    uint8_t *levels = tree->row_levels.data;
    const uint8_t *def = leaf->def.data, *rep = leaf->rep.data;
    uint8_t row_def = tree->row_def, row_rep = tree->row_rep;

    for (size_t i = 0, entries = leaf->def.size; i < entries; i++) {
        levels[count] = def[i];
        count += (size_t)(def[i] >= row_def) & (rep[i] <= row_rep);
    }
    *out = (tarn_bytes){levels, count};
    return true;
}

static bool set_validity(const read_tree *tree, tarn_bytes levels, tarn_column *out)
{
    out->length = levels.size;
    out->null_count = out->validity.size = 0;
    if (tree->leaf->value_count == tree->leaf->def.size)
        return true;
    if (!tarn__buf_reserve(&out->validity, bitmap_size(levels.size)))
        return false;
    out->null_count = levels.size - tarn__levels_to_bitmap(levels.data, levels.size,
                                                           tree->valid_def, out->validity.data);
    out->validity.size = out->null_count ? bitmap_size(levels.size) : 0;
    return true;
}

/* ---- Leaves ---- */

/* From the end, so that no value is overwritten before it moves. Slots have up to two words. */
static inline void spread_slots(uint8_t *slots, size_t size, size_t present, const uint8_t *levels,
                                size_t count, uint8_t max)
{
    while (present > 0 && count > present) {
        uint64_t words[2] = {0};
        bool has_value = levels[--count] == max;
        uint64_t mask = 0 - (uint64_t)has_value;

        memcpy(words, slots + (present - 1) * size, size);
        words[0] &= mask;
        words[1] &= mask;
        memcpy(slots + count * size, words, size);
        present -= has_value;
    }
    if (present == 0)
        memset(slots, 0, count * size);
}

bool tarn__spread_values(tarn_column *column, size_t size, size_t present, const uint8_t *levels,
                         size_t count, uint8_t max)
{
    tarn__buf *buf = size ? &column->values : &column->offsets;

    if (!tarn__buf_extend(buf, (count - present) * (size ? size : sizeof(int32_t))))
        return false;
    if (size == 0) {
        int32_t *offsets = BUF_ITEMS(buf, int32_t);

        for (; present > 0 && count > present; count--) {
            offsets[count] = offsets[present];
            present -= levels[count - 1] == max;
        }
        if (present == 0)
            memset(offsets + 1, 0, count * sizeof *offsets);
    } else if (size == 8) { /* a constant size makes each copy one move */
        spread_slots(buf->data, 8, present, levels, count, max);
    } else if (size == 4) {
        spread_slots(buf->data, 4, present, levels, count, max);
    } else if (size == 16) {
        spread_slots(buf->data, 16, present, levels, count, max);
    } else if (size == 1) {
        spread_slots(buf->data, 1, present, levels, count, max);
    } else {
        spread_slots(buf->data, 2, present, levels, count, max);
    }
    return true;
}

static inline void keep_slots(tarn__buf *slots, size_t size, const row_request *request)
{
    uint8_t *data = slots->data;
    const uint32_t *rows = request->rows;
    uint32_t base = rows[0];

    for (size_t i = 0, count = request->count; i < count; i++)
        memmove(data + i * size, data + (rows[i] - base) * size, size);
    slots->size = request->count * size;
}

/* Where the run of consecutive rows that starts at `first` ends, in the request's list. */
static inline size_t run_end(const row_request *request, size_t first)
{
    const uint32_t *rows = request->rows;
    size_t end = first + 1;

    while (end + LONG_RUN <= request->count &&
           rows[end + LONG_RUN - 1] - rows[first] == end + LONG_RUN - 1 - first)
        end += LONG_RUN;
    while (end < request->count && rows[end] == rows[end - 1] + 1)
        end++;
    return end;
}

static void keep_slot_runs(tarn__buf *slots, size_t size, const row_request *request)
{
    for (size_t i = 0, end; i < request->count; i = end) {
        end = run_end(request, i);
        memmove(slots->data + i * size, slots->data + (request->rows[i] - request->rows[0]) * size,
                (end - i) * size);
    }
    slots->size = request->count * size;
}

static void keep_any_slots(tarn__buf *slots, size_t size, const row_request *request)
{
    if ((slots->size / size - request->count) * LONG_RUN <= request->count)
        keep_slot_runs(slots, size, request);
    else if (size == 8) /* a constant size makes each copy one move */
        keep_slots(slots, 8, request);
    else if (size == 4)
        keep_slots(slots, 4, request);
    else if (size == 1)
        keep_slots(slots, 1, request);
    else
        keep_slots(slots, size, request);
}

static void keep_strings(tarn_column *column, const row_request *request)
{
    int32_t *offsets = BUF_ITEMS(&column->offsets, int32_t);
    int32_t size = 0;

    /* Where there are no bytes, every offset is zero already. */
    for (size_t i = 0, end; i < request->count && column->values.size; i = end) {
        const int32_t *from = offsets + (request->rows[i] - request->rows[0]);
        int32_t shift = from[0] - size;
        int32_t length;

        end = run_end(request, i);
        length = from[end - i] - from[0];
        memmove(column->values.data + size, column->values.data + from[0], (size_t)length);
        for (size_t row = 0; row < end - i; row++)
            offsets[i + row] = from[row] - shift;
        size += length;
    }
    offsets[request->count] = size;
    column->offsets.size = (request->count + 1) * sizeof *offsets;
    column->values.size = (size_t)size;
}

/* Of the rows from the first requested to the last, keep those requested. */
static void keep_requested(leaf_reader *leaf, const row_request *request, size_t slot_size,
                           tarn_column *out)
{
    if (leaf->value_count == leaf->def.size) {
        leaf->value_count = leaf->def.size = request->count;
    } else {
        keep_any_slots(&leaf->def, 1, request);
        leaf->value_count =
            tarn__levels_count(leaf->def.data, leaf->def.size, leaf->node->def_level);
    }
    if (slot_size)
        keep_any_slots(&out->values, slot_size, request);
    else
        keep_strings(out, request);
}

void tarn__tree_encode_into(read_tree *tree, dictionary_column *encoded)
{
    if (tree && tree->kind == TREE_LEAF && tarn__type_is_text(tree->node->type))
        tree->encoded = encoded;
}

static tarn_status copy_dictionary(const read_tree *tree, tarn_error *err)
{
    const value_decoder *decoder = &tree->leaf->values;
    tarn_column dictionary = decoder->dictionary;
    tarn_column *values = &tree->encoded->values;

    dictionary.length = decoder->dictionary_count;
    return tarn__column_append_range(values, &dictionary, 0, dictionary.length, err);
}

/* Read the entries. If they stay indices, `*out` becomes the column of those. */
static tarn_status read_entries(read_tree *tree, const row_request *request, tarn_column **out,
                                tarn_error *err)
{
    dictionary_column *encoded = tree->encoded;
    leaf_reader *leaf = tree->leaf;

    if (!encoded)
        return tarn__leaf_read(leaf, request, *out, err);
    if (!encoded->values.type &&
        (tarn__column_init(&encoded->indices, tarn__type_of(TARN_TYPE_INT, true), err) != TARN_OK ||
         tarn__column_init(&encoded->values, tarn__type_of(TARN_TYPE_VARCHAR, true), err) !=
             TARN_OK)) {
        dictionary_column_free(encoded);
        return TARN_ERR_NOMEM;
    }
    leaf->values.indices = &encoded->indices.values;
    tarn_status status = tarn__leaf_read(leaf, request, *out, err);

    leaf->values.indices = NULL;
    if (status != TARN_OK || encoded->indices.values.size == 0)
        return status;
    *out = &encoded->indices;
    return copy_dictionary(tree, err);
}

static tarn_status read_leaf(read_tree *tree, const row_request *request, tarn_column *out,
                             tarn_error *err)
{
    leaf_reader *leaf = tree->leaf;
    size_t size = leaf->values.slot_size;
    row_request wider = *request;
    tarn_bytes levels;

    if (request->rows && request->count > 0 && tree->row_rep == 0) {
        size_t span = (size_t)(request->rows[request->count - 1] - request->rows[0]) + 1;

        if (span <= request->count * (size ? DENSE_SLOTS : DENSE_STRINGS))
            wider = (row_request){request->first + request->rows[0], NULL, span};
    }
    tarn_status status = read_entries(tree, &wider, &out, err);

    if (status != TARN_OK)
        return status;
    if (tree->encoded && out == &tree->encoded->indices)
        size = sizeof(int32_t);
    if (!row_levels(tree, &levels) ||
        !tarn__spread_values(out, size, leaf->value_count, levels.data, levels.size,
                             tree->valid_def))
        return tarn__out_of_memory(err);
    if (request->rows && wider.count > request->count) {
        keep_requested(leaf, request, size, out);
        levels.size = request->count;
    }
    if (tree->node->type->kind == TARN_TYPE_BOOLEAN) {
        tarn__levels_to_bitmap(out->values.data, levels.size, 1, out->values.data);
        out->values.size = bitmap_size(levels.size);
    }
    return set_validity(tree, levels, out) ? TARN_OK : tarn__out_of_memory(err);
}

/* ---- Groups ---- */

/* Returns the number of elements, or -1 if the levels continue an array that has none. */
static int32_t fill_offsets(const read_tree *tree, int32_t *restrict offsets)
{
    const uint8_t *def = tree->leaf->def.data;
    const uint8_t *rep = tree->leaf->rep.data;
    uint8_t element_def = tree->repeated->def_level;
    uint8_t element_rep = tree->repeated->rep_level;
    int32_t elements = 0;
    bool is_open = false;
    bool is_wrong = false;
    size_t row = 0;

    for (size_t i = 0, count = tree->leaf->def.size; i < count; i++) {
        bool has_element = def[i] >= element_def;

        offsets[row] = elements;
        row += (size_t)(rep[i] < element_rep) & (def[i] >= tree->row_def);
        elements += (rep[i] <= element_rep) & has_element;
        is_wrong |= (rep[i] >= element_rep) & !(is_open & has_element);
        is_open = has_element;
    }
    offsets[row] = elements;
    return is_wrong ? -1 : elements;
}

/* Whether a child has a value in a row that is null. */
static bool outlives(const tarn_column *child, const tarn_column *parent)
{
    uint64_t extra = 0;
    size_t i = 0;

    if (child->null_count < parent->null_count)
        return true;
    for (; i + 8 < parent->validity.size; i += 8)
        extra |= load_u64(child->validity.data + i) & ~load_u64(parent->validity.data + i);
    for (; i < parent->validity.size; i++) {
        unsigned rows = (1U << MIN_OF(parent->length - 8 * i, 8)) - 1;

        extra |= child->validity.data[i] & ~(unsigned)parent->validity.data[i] & rows;
    }
    return extra != 0;
}

static tarn_status finish_group(read_tree *tree, tarn_column *out, tarn_error *err)
{
    tarn_bytes levels;
    bool agree = true;

    if (!row_levels(tree, &levels) || !set_validity(tree, levels, out))
        return tarn__out_of_memory(err);
    size_t child_length = out->length;

    if (tree->kind == TREE_COLLECTION) {
        out->offsets.size = 0;
        int32_t *offsets = tarn__buf_extend(&out->offsets, (out->length + 1) * sizeof *offsets);

        if (!offsets)
            return tarn__out_of_memory(err);
        child_length = (size_t)fill_offsets(tree, offsets);
    }
    for (size_t i = 0; i < tree->child_count && agree; i++)
        agree = out->children[i].length == child_length &&
                (tree->kind == TREE_COLLECTION || !outlives(&out->children[i], out));
    if (!agree)
        return tarn__fail(err, TARN_ERR_CORRUPT, "the levels of its leaves do not agree");
    return TARN_OK;
}

tarn_status tarn__tree_read(read_tree *tree, const row_request *request, tarn_column *out,
                            tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < tree->child_count; i++) {
        status =
            tarn__tree_read(&tree->children[i], request,
                            tree->kind == TREE_VARIANT ? &tree->physical : &out->children[i], err);
        if (status != TARN_OK)
            return status;
    }
    if (tree->kind == TREE_LEAF) {
        status = read_leaf(tree, request, out, err);
    } else if (tree->kind == TREE_VARIANT) {
        status = tarn__assemble_batch(tree->assembler, &tree->physical, out, err);
    } else {
        status = finish_group(tree, out, err);
    }
    return tarn__parquet_blame(tree->leaf->pages.source->footer, tree->node, status, err);
}

/* The usual case, of one array, with no branch that depends on the data. */
static void pick_from_array(const read_tree *tree, uint32_t index, uint32_t none, uint32_t *picks)
{
    const uint8_t *def = tree->leaf->def.data, *rep = tree->leaf->rep.data;
    uint32_t element = 0;
    size_t rows = 0;

    for (size_t i = 0, entries = tree->leaf->def.size; i < entries; i++) {
        picks[rows] = element; /* where the next row starts */
        rows += rep[i] == 0;
        element += (uint32_t)(def[i] >= tree->row_def) & (rep[i] <= 1);
    }
    picks[rows] = element;
    for (size_t row = 0; row < rows; row++)
        picks[row] = index < picks[row + 1] - picks[row] ? picks[row] + index : none;
}

void tarn__tree_pick(const read_tree *tree, const uint32_t *indices, uint32_t none, uint32_t *picks)
{
    const leaf_reader *leaf = tree->leaf;
    uint32_t positions[PARQUET_MAX_DEPTH] = {0};
    size_t depth = tree->row_rep;
    size_t rows = 0;
    uint32_t element = 0;

    if (depth == 1) {
        pick_from_array(tree, indices[0], none, picks);
        return;
    }
    for (size_t i = 0; i < leaf->def.size; i++) {
        size_t rep = leaf->rep.data[i];
        bool is_wanted = true;

        if (rep > depth)
            continue;
        if (rep == 0)
            picks[rows++] = none;
        for (size_t level = 0; level < depth; level++) {
            if (level + 1 >= rep)
                positions[level] = level + 1 == rep ? positions[level] + 1 : 0;
            is_wanted &= positions[level] == indices[level];
        }
        if (leaf->def.data[i] < tree->row_def)
            continue;
        if (is_wanted)
            picks[rows - 1] = element;
        element++;
    }
}
