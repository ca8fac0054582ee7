#include "variant/quick_assemble.h"

#include <stdlib.h>

#include "base/number.h"
#include "types/value.h"
#include "variant/keys.h"
#include "variant/quick_check.h"

/* So that every offset fits two bytes. */
#define MAX_ROW_SIZE UINT16_MAX
#define SORTED_METADATA_FLAG 0x10

_Static_assert(TARN_MAX_TYPE_DEPTH + QUICK_MAX_DEPTH < TARN_VARIANT_MAX_DEPTH,
               "no row can be nested too deeply");

typedef enum node_kind {
    NODE_NUMBER, /* stored as its slot is, in up to eight bytes */
    NODE_STRING,
    NODE_BOOLEAN,
    NODE_DECIMAL,
    NODE_OTHER_SCALAR,
    NODE_OBJECT,
    NODE_ARRAY
} node_kind;

typedef struct quick_node {
    node_kind kind;
    tarn_variant_tag tag;
    uint32_t slot_size;
    uint32_t offset_width; /* of a container: what its last value needed */
    uint32_t name_number;  /* of a field, in `names` */
    uint64_t name_head;

    /* The columns being read. Each is NULL if it has no value in any row. */
    const tarn_column *typed;
    const tarn_column *untyped;
    tarn__buf present; /* of an object: for each row, words with a bit for each field it has */

    struct quick_node *children; /* fields are in the order of their names */
    size_t child_count;
    const layout_node *layout;
    size_t position; /* of a field, in its ROW */
    int128 decimal_limit;
} quick_node;

/* Where a field's name is in the metadata that has this serial. */
typedef struct name_place {
    uint64_t serial;
    uint32_t id;
} name_place;

/* A guess at a key's number in `names`, by its head and its size. */
typedef struct name_slot {
    uint64_t head;
    uint32_t number;
    uint8_t size;
    bool is_unsure; /* a long name falls here, or more than one does */
} name_slot;

struct quick_assembler {
    quick_node root;
    const tarn_column *shredded;
    const tarn_column *metadata;
    key_table names; /* of the fields at every depth */
    name_slot *slots;
    unsigned slot_shift;
    quick_checker checker;

    uint64_t placed_serial;
    name_place *places; /* by a name's number */
    tarn__buf is_name;  /* a byte for each key of the metadata */
    uint32_t id_width;

    const uint8_t *limit; /* of the row being written; the slack lies beyond */
    tarn__buf offsets;    /* uint16_t: a stack, for the members of the open containers */
};

/* ---- Setting up ---- */

static node_kind kind_of(const tarn_type *type)
{
    switch (type->kind) {
    case TARN_TYPE_TINYINT:
    case TARN_TYPE_SMALLINT:
    case TARN_TYPE_INT:
    case TARN_TYPE_BIGINT:
    case TARN_TYPE_DOUBLE:
    case TARN_TYPE_DATE:
        return NODE_NUMBER;
    case TARN_TYPE_TIMESTAMP:
    case TARN_TYPE_TIMESTAMP_LTZ:
        return tarn__column_ticks_per_second(type) == MICROS_PER_SECOND ? NODE_NUMBER
                                                                        : NODE_OTHER_SCALAR;
    case TARN_TYPE_VARCHAR:
        return NODE_STRING;
    case TARN_TYPE_BOOLEAN:
        return NODE_BOOLEAN;
    case TARN_TYPE_DECIMAL:
        return type->scale <= type->precision ? NODE_DECIMAL : NODE_OTHER_SCALAR;
    case TARN_TYPE_ROW:
        return NODE_OBJECT;
    case TARN_TYPE_ARRAY:
        return NODE_ARRAY;
    default:
        return NODE_OTHER_SCALAR;
    }
}

/* `padded` is scratch memory. */
static bool name_field(quick_assembler *quick, quick_node *field, tarn_str name, tarn__buf *padded)
{
    tarn__buf_clear(padded);
    if (!tarn__buf_append(padded, name.data, name.size) ||
        !tarn__buf_fill(padded, 0, VARIANT_SLACK))
        return false;
    field->name_head = key_head((tarn_str){(const char *)padded->data, name.size});
    field->name_number = tarn__keys_find(&quick->names, padded->data, name.size);
    if (field->name_number == NO_KEY)
        field->name_number = tarn__keys_add(&quick->names, padded->data, name.size);
    return field->name_number != NO_KEY;
}

static bool name_fields(quick_assembler *quick, quick_node *object)
{
    numbered_key *names = calloc(object->child_count + 1, sizeof *names);
    tarn__buf padded = {0};
    bool ok = true;

    if (!names)
        return false;
    for (uint32_t i = 0; i < object->child_count; i++)
        names[i] = (numbered_key){tarn__map_key(&object->layout->names, i), i};
    tarn__sort_keys(names, object->child_count);
    for (size_t i = 0; ok && i < object->child_count; i++) {
        object->children[i].position = names[i].number;
        ok = name_field(quick, &object->children[i], names[i].text, &padded);
    }
    tarn__buf_free(&padded);
    free(names);
    return ok;
}

static bool init_node(quick_assembler *quick, quick_node *node, const layout_node *layout)
{
    const tarn_type *type = layout->typed;

    node->layout = layout;
    if (!type)
        return true;
    node->kind = kind_of(type);
    node->tag = tarn__leaf_tag(type);
    node->slot_size = (uint32_t)tarn__column_width(type);
    node->offset_width = 1;
    if (node->kind == NODE_DECIMAL)
        node->decimal_limit = tarn__power_of_ten(type->precision);
    if (node->kind != NODE_OBJECT && node->kind != NODE_ARRAY)
        return true;
    node->children = calloc(layout->child_count + 1, sizeof *node->children);
    if (!node->children)
        return false;
    node->child_count = layout->child_count;
    if (node->kind == NODE_OBJECT && !name_fields(quick, node))
        return false;
    for (size_t i = 0; i < node->child_count; i++) {
        if (!init_node(quick, &node->children[i], &layout->children[node->children[i].position]))
            return false;
    }
    return true;
}

static inline name_slot *slot_of(const quick_assembler *quick, uint64_t head, size_t size)
{
    return &quick->slots[(head ^ head >> 32 ^ size) * UINT64_C(0x9E3779B97F4A7C15) >>
                         quick->slot_shift];
}

static bool index_names(quick_assembler *quick)
{
    size_t count = BUF_COUNT(&quick->names.keys, known_key);

    quick->slot_shift = (unsigned)__builtin_clzll(16 * count);
    quick->slots = calloc((SIZE_MAX >> quick->slot_shift) + 1, sizeof *quick->slots);
    quick->places = calloc(count, sizeof *quick->places);
    if (!quick->slots || !quick->places)
        return false;
    for (uint32_t number = NO_KEY + 1; number < count; number++) {
        tarn_str name = tarn__keys_text(&quick->names, number);
        name_slot *slot = slot_of(quick, key_head(name), name.size);

        *slot = (name_slot){key_head(name), number, (uint8_t)name.size,
                            slot->number != NO_KEY || name.size > 8};
    }
    return true;
}

quick_assembler *tarn__quick_assembler_new(const layout_node *root)
{
    quick_assembler *quick = calloc(1, sizeof *quick);

    if (!quick)
        return NULL;
    tarn__quick_checker_init(&quick->checker);
    if (tarn__keys_init(&quick->names) && init_node(quick, &quick->root, root) &&
        index_names(quick))
        return quick;
    tarn__quick_assembler_free(quick);
    return NULL;
}

static void free_node(quick_node *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        free_node(&node->children[i]);
    free(node->children);
    tarn__buf_free(&node->present);
}

void tarn__quick_assembler_free(quick_assembler *quick)
{
    if (!quick)
        return;
    free_node(&quick->root);
    tarn__keys_free(&quick->names);
    tarn__quick_checker_free(&quick->checker);
    free(quick->slots);
    free(quick->places);
    tarn__buf_free(&quick->is_name);
    tarn__buf_free(&quick->offsets);
    free(quick);
}

/* ---- Starting on a column ---- */

static inline size_t words_per_row(const quick_node *object)
{
    return object->child_count / 64 + 1;
}

static bool is_always_there(const quick_node *field)
{
    return (field->typed && !field->typed->null_count) ||
           (field->untyped && !field->untyped->null_count);
}

/* Set `bit` in one word of each row in which a column that has nulls has a value. */
static void mark_rows(const tarn_column *column, uint64_t *words, size_t stride, uint64_t bit)
{
    for (size_t first = 0; column && first < column->length; first += 64) {
        size_t count = MIN_OF(column->length - first, 64);
        uint64_t valid = load_u64(column->validity.data + first / 8) & UINT64_MAX >> (64 - count);

        for (; valid; valid &= valid - 1)
            words[(first + (size_t)__builtin_ctzll(valid)) * stride] |= bit;
    }
}

static bool list_present_fields(quick_node *object)
{
    size_t stride = words_per_row(object);
    size_t size = object->typed->length * stride;

    tarn__buf_clear(&object->present);
    uint64_t *words = tarn__buf_extend(&object->present, size * sizeof *words);

    if (!words)
        return false;
    memset(words, 0, stride * sizeof *words);
    for (size_t i = 0; i < object->child_count; i++)
        words[i / 64] |= (uint64_t)is_always_there(&object->children[i]) << i % 64;
    for (size_t done = stride; done < size; done *= 2)
        memcpy(words + done, words, MIN_OF(done, size - done) * sizeof *words);
    for (size_t i = 0; i < object->child_count; i++) {
        const quick_node *field = &object->children[i];

        if (is_always_there(field))
            continue;
        mark_rows(field->typed, words + i / 64, stride, UINT64_C(1) << i % 64);
        mark_rows(field->untyped, words + i / 64, stride, UINT64_C(1) << i % 64);
    }
    return true;
}

static tarn_column *child_with_values(tarn_column *group, ptrdiff_t child)
{
    return child >= 0 && group->children[child].null_count < group->children[child].length
               ? &group->children[child]
               : NULL;
}

static bool add_slack(tarn_column *column)
{
    return !column || ((column->child_count || tarn__buf_reserve(&column->values, VARIANT_SLACK)) &&
                       (!column->null_count || tarn__buf_reserve(&column->validity, 8)));
}

static bool start_node(quick_node *node, tarn_column *group)
{
    tarn_column *typed = child_with_values(group, node->layout->at.typed_value);
    tarn_column *untyped = child_with_values(group, node->layout->at.value);

    node->typed = typed;
    node->untyped = untyped;
    if (!add_slack(typed) || !add_slack(untyped))
        return false;
    if (!typed)
        return true;
    for (size_t i = 0; i < node->child_count; i++) {
        if (!start_node(&node->children[i], &typed->children[node->children[i].position]))
            return false;
    }
    return node->kind != NODE_OBJECT || list_present_fields(node);
}

bool tarn__quick_assembler_start(quick_assembler *quick, tarn_column *shredded)
{
    tarn_column *metadata = &shredded->children[quick->root.layout->at.metadata];

    quick->shredded = shredded;
    quick->metadata = metadata;
    quick_checker_forget(&quick->checker);
    quick->checker.heads.failed = quick->is_name.failed = false;
    /* Each member of an open container has a byte or more of that container's header. */
    return add_slack(metadata) && start_node(&quick->root, shredded) &&
           (!quick->root.typed ||
            tarn__buf_reserve(&quick->offsets, MAX_ROW_SIZE * sizeof(uint16_t)));
}

bool tarn__quick_assembler_is_plain(quick_assembler *quick)
{
    const tarn_column *values = quick->root.untyped;

    if (quick->root.typed || !values)
        return false;
    for (size_t row = 0; row < values->length; row++) {
        if (!tarn__column_is_null(quick->shredded, row) &&
            (!quick_check_metadata(&quick->checker, tarn__column_bytes(quick->metadata, row)) ||
             !tarn__quick_check_value(&quick->checker, tarn__column_bytes(values, row))))
            return false;
    }
    return true;
}

/* ---- A row's metadata ---- */

static bool is_truly_sorted(const variant_dictionary *dictionary)
{
    for (uint32_t id = 1; id < dictionary->count; id++) {
        tarn_str before = tarn__variant_key(dictionary, id - 1);
        tarn_str key = tarn__variant_key(dictionary, id);

        if (compare_bytes(before.data, before.size, key.data, key.size) >= 0)
            return false;
    }
    return true;
}

/* Find the fields' names in the metadata that has just passed its check. */
static bool place_names(quick_assembler *quick)
{
    const variant_dictionary dictionary = quick->checker.dictionary;
    uint64_t serial = quick->checker.serial;

    if (quick->placed_serial == serial)
        return true;
    if (dictionary.count > UINT16_MAX || !tarn__buf_reserve(&quick->is_name, dictionary.count) ||
        ((quick->checker.metadata.data[0] & SORTED_METADATA_FLAG) && !is_truly_sorted(&dictionary)))
        return false;
    for (uint32_t id = 0; id < dictionary.count; id++) {
        tarn_str key = tarn__variant_key(&dictionary, id);
        uint64_t head = BUF_ITEMS(&quick->checker.heads, const uint64_t)[id];
        const name_slot *slot = slot_of(quick, head, key.size);
        /* No branch, since nothing foretells whether a key is shredded. */
        uint32_t number =
            slot->number * (uint32_t)((slot->head == head) & (slot->size == key.size));

        if (slot->is_unsure)
            number = tarn__keys_find(&quick->names, (const uint8_t *)key.data, key.size);
        quick->places[number] = (name_place){serial, id};
        quick->is_name.data[id] = number != NO_KEY;
    }
    quick->id_width = dictionary.count > UINT8_MAX + 1 ? 2 : 1;
    quick->placed_serial = serial;
    return true;
}

/* ---- Values. Each is written at `to`, and gives its end, or NULL to turn the row down. ---- */

static uint8_t *write_container(quick_assembler *quick, quick_node *node, size_t row, uint8_t *to,
                                uint16_t *offsets);

static inline bool has_value(const tarn_column *column, size_t row)
{
    return column && !tarn__column_is_null(column, row);
}

static inline bool fits(const quick_assembler *quick, const uint8_t *to, size_t size)
{
    return quick->limit - to >= (ptrdiff_t)size;
}

static uint8_t *write_untyped(const quick_assembler *quick, const quick_node *node, size_t row,
                              uint8_t *to)
{
    if (!has_value(node->untyped, row)) {
        *to = primitive_header(TARN_VARIANT_NULL);
        return to + 1;
    }
    tarn_bytes value = tarn__column_bytes(node->untyped, row);

    if (!fits(quick, to, value.size) || !tarn__quick_check_value(&quick->checker, value))
        return NULL;
    return to + store_run(to, value.data, value.size);
}

static uint8_t *write_other_scalar(const quick_assembler *quick, const quick_node *node, size_t row,
                                   uint8_t *to)
{
    tarn_value value = tarn__column_value(node->typed, row);

    if (!fits(quick, to, value_text_size(&value)) || value.kind == TARN_VALUE_DECIMAL ||
        tarn__value_check(&value, NULL) != TARN_OK)
        return NULL;
    size_t size = tarn__variant_store(to, &value, node->tag);

    return size ? to + size : NULL;
}

/* It may end past the limit, within the slack. `offsets` is the top of their stack. */
static inline __attribute__((always_inline)) uint8_t *
write_value(quick_assembler *quick, quick_node *node, size_t row, uint8_t *to, uint16_t *offsets)
{
    const tarn_column *typed = node->typed;

    if (!has_value(typed, row))
        return write_untyped(quick, node, row, to);
    if (has_value(node->untyped, row) && node->kind != NODE_OBJECT)
        return NULL;
    switch (node->kind) {
    case NODE_NUMBER:
        store_u64(to + 1, load_u64(typed->values.data + row * node->slot_size));
        *to = primitive_header(node->tag);
        return to + 1 + node->slot_size;
    case NODE_STRING: {
        tarn_bytes text = tarn__column_bytes(typed, row);

        if (!fits(quick, to, text.size))
            return NULL;
        to += store_text_header(to, TARN_VARIANT_STRING, text.size);
        return to + store_run(to, text.data, text.size);
    }
    case NODE_BOOLEAN:
        *to = primitive_header(bit_get(typed->values.data, row) ? TARN_VARIANT_TRUE
                                                                : TARN_VARIANT_FALSE);
        return to + 1;
    case NODE_DECIMAL: {
        int128 unscaled = load_i128(typed->values.data + row * sizeof unscaled);

        if (unscaled >= node->decimal_limit || unscaled <= -node->decimal_limit)
            return NULL;
        return to + store_decimal(to, node->tag, unscaled, typed->type->scale);
    }
    case NODE_OTHER_SCALAR:
        return write_other_scalar(quick, node, row, to);
    default:
        return write_container(quick, node, row, to, offsets);
    }
}

/* A container whose members are being written. Its offsets have the width of the node's last. */
typedef struct open_value {
    uint8_t *start;
    uint8_t *ids;
    uint8_t *members;
    uint16_t *offsets;
    size_t count;
} open_value;

static inline bool begin_value(const quick_assembler *quick, const quick_node *node,
                               uint32_t id_width, open_value *open)
{
    if (!fits(quick, open->start, open->count * (id_width + node->offset_width)))
        return false;
    open->ids =
        open->start + store_container_start(open->start, (uint32_t)open->count, id_width, 1);
    open->members = open->ids + open->count * id_width + (open->count + 1) * node->offset_width;
    return open->members <= quick->limit;
}

static inline uint8_t *end_value(const quick_assembler *quick, quick_node *node, open_value open,
                                 const uint8_t *end)
{
    size_t size = (size_t)(end - open.members);
    uint32_t width = size > UINT8_MAX ? 2 : 1;
    uint8_t *offsets = open.members - (open.count + 1) * node->offset_width;
    uint8_t *members = offsets + (open.count + 1) * width;

    if (!fits(quick, offsets, (open.count + 1) * width + size))
        return NULL;
    if (members != open.members)
        memmove(members, open.members, size);
    node->offset_width = width;
    *open.start |= (uint8_t)((width - 1) << 2);
    for (size_t i = 0; i < open.count; i++, offsets += width)
        store_u16(offsets, open.offsets[i]);
    store_uint(offsets, (uint32_t)size, width);
    return members + size;
}

static inline uint8_t *write_array(quick_assembler *quick, quick_node *node, size_t row,
                                   open_value open)
{
    size_t first = (size_t)tarn__column_offsets(node->typed)[row];

    open.count = (size_t)tarn__column_offsets(node->typed)[row + 1] - first;
    if (!begin_value(quick, node, 0, &open))
        return NULL;
    uint8_t *to = open.members;

    for (size_t i = 0; i < open.count; i++) {
        open.offsets[i] = (uint16_t)(to - open.members);
        to = write_value(quick, node->children, first + i, to, open.offsets + open.count);
        if (!to || to > quick->limit)
            return NULL;
    }
    return end_value(quick, node, open, to);
}

/* The fields of an object that are not shredded. False if one of them should have been. */
static bool open_others(const quick_assembler *quick, const quick_node *node, size_t row,
                        variant_container *out)
{
    tarn_bytes value = tarn__column_bytes(node->untyped, row);

    if (!tarn__quick_check_value(&quick->checker, value) || !tarn__variant_is_object(value.data))
        return false;
    *out = tarn__variant_container(value.data);
    for (uint32_t i = 0; i < out->count; i++) {
        uint32_t id = tarn__variant_member_id(out, i);

        if (quick->is_name.data[id] &&
            tarn__variant_layout_position(node->layout,
                                          tarn__variant_key(&quick->checker.dictionary, id)) >= 0)
            return false;
    }
    return true;
}

static inline bool key_precedes_field(const quick_assembler *quick, uint32_t id,
                                      const quick_node *field)
{
    uint64_t head = BUF_ITEMS(&quick->checker.heads, const uint64_t)[id];

    if (head != field->name_head)
        return head < field->name_head;
    tarn_str key = tarn__variant_key(&quick->checker.dictionary, id);
    tarn_str name = tarn__keys_text(&quick->names, field->name_number);

    return compare_bytes(key.data, key.size, name.data, name.size) < 0;
}

/* The builtin is a call, unless the compiler may assume a recent processor. */
static inline size_t count_ones(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >>
           56;
}

/* A field's id may scribble on the next, or on the offsets, which are written last. */
static inline void list_field(open_value *open, uint32_t id_width, uint32_t id, ptrdiff_t offset,
                              size_t index)
{
    store_u16(open->ids + index * id_width, (uint16_t)id);
    open->offsets[index] = (uint16_t)offset;
}

/* The others' values come first, as they are. The two sorted lists of keys are merged. */
static inline uint8_t *write_object(quick_assembler *quick, quick_node *node, size_t row,
                                    open_value open)
{
    size_t words = words_per_row(node);
    const uint64_t *present = BUF_ITEMS(&node->present, const uint64_t) + row * words;
    uint32_t id_width = quick->id_width;
    variant_container others = {0};
    uint32_t other = 0;
    size_t listed = 0;

    if (has_value(node->untyped, row) && !open_others(quick, node, row, &others))
        return NULL;
    open.count = others.count;
    for (size_t word = 0; word < words; word++)
        open.count += count_ones(present[word]);
    if (!begin_value(quick, node, id_width, &open))
        return NULL;
    uint8_t *to = open.members;

    if (others.count) {
        size_t size = (size_t)(tarn__variant_member(&others, others.count) - others.members);

        if (!fits(quick, to, size))
            return NULL;
        to += store_run(to, others.members, size);
    }
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = present[word]; bits; bits &= bits - 1) {
            quick_node *field = &node->children[64 * word + (size_t)__builtin_ctzll(bits)];
            const name_place *place = &quick->places[field->name_number];

            if (place->serial != quick->placed_serial)
                return NULL;
            for (; other < others.count &&
                   key_precedes_field(quick, tarn__variant_member_id(&others, other), field);
                 other++)
                list_field(&open, id_width, tarn__variant_member_id(&others, other),
                           tarn__variant_member(&others, other) - others.members, listed++);
            list_field(&open, id_width, place->id, to - open.members, listed++);
            to = write_value(quick, field, row, to, open.offsets + open.count);
            if (!to || to > quick->limit)
                return NULL;
        }
    }
    for (; other < others.count; other++)
        list_field(&open, id_width, tarn__variant_member_id(&others, other),
                   tarn__variant_member(&others, other) - others.members, listed++);
    return end_value(quick, node, open, to);
}

static uint8_t *write_container(quick_assembler *quick, quick_node *node, size_t row, uint8_t *to,
                                uint16_t *offsets)
{
    open_value open = {0};

    open.start = to;
    open.offsets = offsets;
    return node->kind == NODE_OBJECT ? write_object(quick, node, row, open)
                                     : write_array(quick, node, row, open);
}

bool tarn__quick_assemble(quick_assembler *quick, size_t row, tarn__buf *out)
{
    if (!quick_check_metadata(&quick->checker, tarn__column_bytes(quick->metadata, row)) ||
        (has_value(quick->root.typed, row) && !place_names(quick)) ||
        !tarn__buf_reserve(out, MAX_ROW_SIZE + VARIANT_SLACK))
        return false;
    uint8_t *start = out->data + out->size;

    quick->limit = start + MAX_ROW_SIZE;
    uint8_t *end =
        write_value(quick, &quick->root, row, start, BUF_ITEMS(&quick->offsets, uint16_t));

    if (!end)
        return false;
    out->size += (size_t)(end - start);
    return true;
}

bool tarn__quick_assembler_ran_out(const quick_assembler *quick)
{
    return quick->checker.heads.failed || quick->is_name.failed;
}
