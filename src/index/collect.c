#include "index/collect.h"

#include <stdlib.h>

#include "base/text.h"
#include "index/budget.h"
#include "index/path_key.h"
#include "index/tally.h"
#include "parquet/shredding.h"
#include "variant/layout.h"

/* Objects that are used as maps have no end of keys. These bound the memory that they cost. */
#define MAX_TALLIES 16384
#define MAX_MEMBERS 4096

#define MAX_HASHED_PATHS 512
#define MAX_HASHED_COLUMNS 64
#define ROWS_PER_REVIEW 2048

#define RECENT_MEMBER_BITS 11
#define MANY_ROWS 64

typedef struct column_tally {
    path_tally *root; /* NULL for a column that has none, such as a Variant in an array */
    uint64_t rows;
} column_tally;

struct path_collector {
    const tarn_type *row;
    index_settings settings;
    variant_columns variants;
    column_tally *columns;  /* for each of `variants` */
    column_tally *ordinary; /* for each field of `row` */
    uint64_t most_rows;     /* that any of them has had */
    tarn__map keys;
    tarn__buf tallies; /* path_tally *, by key number; parents come first */
    tarn__buf hashed;  /* path_tally * */
    tarn__buf key;
    path_tally **recent_members; /* by a hash of parent and name; NULL until rows are many */
    tarn__arena arena;
    bool failed; /* out of memory */

    /* The row being read. */
    uint64_t row_number;
    variant_dictionary dictionary;
    uint64_t dictionary_mark; /* changes with the dictionary; an id goes in the low 32 bits */
};

/* ---- The tree of paths ---- */

static path_tally *find_tally(const path_collector *c, tarn_bytes key)
{
    ptrdiff_t number = tarn__map_find(&c->keys, key.data, key.size);

    return number < 0 ? NULL : BUF_ITEMS(&c->tallies, path_tally *)[number];
}

static void start_hashing(path_collector *c, path_tally *tally)
{
    if (c->settings.bloom_budget == 0)
        return;
    if (c->settings.names_blooms) {
        if (tarn__map_find(&c->settings.bloom_paths, tally->key.data, tally->key.size) < 0)
            return;
        for (path_tally *on_way = tally; on_way; on_way = on_way->parent)
            on_way->is_pinned = true;
    } else if (BUF_COUNT(&c->hashed, path_tally *) >= MAX_HASHED_PATHS) {
        return;
    }
    tally->is_hashed = tarn__buf_append(&c->hashed, (const void *)&tally, sizeof(path_tally *));
    c->failed |= !tally->is_hashed;
}

/* A tally for the path in `c->key`. */
static path_tally *new_tally(path_collector *c, path_tally *parent, tarn_str name)
{
    path_tally *tally = tarn__arena_calloc(&c->arena, 1, sizeof *tally);
    ptrdiff_t number = -1;
    tarn_str key;

    if (tally && !c->key.failed && tarn__buf_reserve(&c->tallies, sizeof(path_tally *)))
        number = tarn__map_add(&c->keys, c->key.data, c->key.size, NULL);
    if (number < 0) {
        c->failed = true;
        return NULL;
    }
    tarn__buf_append(&c->tallies, (const void *)&tally, sizeof(path_tally *));
    key = tarn__map_key(&c->keys, (size_t)number);
    tally->key = (tarn_bytes){(const uint8_t *)key.data, key.size};
    if (name.data)
        tally->name = (tarn_str){key.data + key.size - name.size, name.size};
    if (parent) {
        tally->parent = parent;
        tally->depth = parent->depth + 1;
        tally->is_partial = parent->is_open || parent->is_partial;
        parent->member_count++;
    }
    start_hashing(c, tally);
    return tally;
}

static path_tally *find_inner(path_collector *c, const path_tally *parent, tarn_str name)
{
    tarn__buf_clear(&c->key);
    tarn__buf_append(&c->key, parent->key.data, parent->key.size);
    tarn__key_add_step(&c->key, name);
    c->failed |= c->key.failed;
    return c->key.failed ? NULL : find_tally(c, bytes_of(&c->key));
}

/* The tally of a path inside `parent`, or NULL if it cannot have one. */
static path_tally *inner_tally(path_collector *c, path_tally *parent, tarn_str name)
{
    if (parent->depth < MAX_PATH_STEPS && parent->key.size + name.size < MAX_PATH_KEY_SIZE) {
        path_tally *tally = find_inner(c, parent, name);

        if (tally)
            return tally;
        if (c->keys.count < MAX_TALLIES && parent->member_count < MAX_MEMBERS)
            return new_tally(c, parent, name);
    }
    parent->is_open = true;
    return NULL;
}

/* The same for a member. Where keys vary from row to row, this spares building a whole path. */
static path_tally *member_tally(path_collector *c, path_tally *parent, tarn_str name)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    short_name ends = short_name_of(name);
    uint64_t hash = (ends.head + (uintptr_t)parent) * odd;
    path_tally **recent;

    if (!c->recent_members)
        return inner_tally(c, parent, name);
    recent = &c->recent_members[(hash ^ hash >> 32 ^ ends.tail) * odd >> (64 - RECENT_MEMBER_BITS)];
    if (!*recent || (*recent)->parent != parent || !str_equal((*recent)->name, name))
        *recent = inner_tally(c, parent, name);
    return *recent;
}

/* ---- Values ---- */

static void add_container(path_collector *c, path_tally *tally, const uint8_t *value);

static inline void add_hash(path_collector *c, path_tally *tally, uint64_t hash)
{
    if (!hash_set_add(&tally->hashes, hash))
        c->failed = true;
}

static inline void add_value(path_collector *c, path_tally *tally, const uint8_t *value)
{
    tarn_variant_tag tag = tarn__variant_tag(value);

    tally->rows += tally->last_row != c->row_number;
    tally->last_row = c->row_number;
    if (tag == TARN_VARIANT_STRING) {
        tarn_str text = tarn__variant_text(value);

        tally->rises += text_range_add(&tally->strings, (const uint8_t *)text.data, text.size);
        readings_add(&tally->readings, text);
        if (tally->is_hashed)
            add_hash(c, tally, stats_hash_bytes(text.data, text.size));
    } else if (tarn__variant_tag_is_integer(tag)) {
        int64_t integer = tarn__variant_int(value);

        tally_integer(tally, integer);
        if (tally->is_hashed)
            add_hash(c, tally, stats_hash_double((double)integer));
    } else if (tarn__variant_is_container(value)) {
        add_container(c, tally, value);
    } else if (tag == TARN_VARIANT_NULL) {
        tally->nulls++;
    } else if (tag == TARN_VARIANT_TRUE || tag == TARN_VARIANT_FALSE) {
        tally->booleans[tag == TARN_VARIANT_TRUE]++;
    } else if (!tarn__tally_other(tally, value, &c->arena)) {
        c->failed = true;
    }
}

static void add_members(path_collector *c, path_tally *tally, const variant_container *object)
{
    path_tally **guess = &tally->first_member;

    for (uint32_t i = 0; i < object->count; i++) {
        uint32_t id = tarn__variant_member_id(object, i);
        path_tally *member = *guess;

        if (!member || member->name_mark != (c->dictionary_mark | id)) {
            tarn_str name = tarn__variant_key(&c->dictionary, id);

            if (!member || !str_equal(member->name, name))
                member = member_tally(c, tally, name);
            if (!member)
                continue;
            member->name_mark = c->dictionary_mark | id;
            *guess = member;
        }
        add_value(c, member, tarn__variant_member(object, i));
        guess = &member->next_member;
    }
}

/* Recursion stops at MAX_PATH_STEPS, past which there are no tallies. */
static void add_container(path_collector *c, path_tally *tally, const uint8_t *value)
{
    variant_container container = tarn__variant_container(value);

    if (tarn__variant_is_object(value)) {
        tally->objects++;
        add_members(c, tally, &container);
        return;
    }
    tally->arrays++;
    if (container.count && !tally->elements)
        tally->elements = inner_tally(c, tally, (tarn_str){NULL, 0});
    for (uint32_t i = 0; tally->elements && i < container.count; i++)
        add_value(c, tally->elements, tarn__variant_member(&container, i));
}

static void use_dictionary(path_collector *c, tarn_bytes metadata)
{
    c->dictionary = tarn__variant_dictionary(metadata.data);
    c->dictionary_mark += UINT64_C(1) << 32;
    if (c->dictionary_mark)
        return;
    /* The marks have come round again. */
    for (size_t i = 0; i < c->keys.count; i++)
        BUF_ITEMS(&c->tallies, path_tally *)[i]->name_mark = 0;
    c->dictionary_mark = UINT64_C(1) << 32;
}

static void count_rows(path_collector *c, column_tally *column, uint64_t rows)
{
    column->rows += rows;
    c->most_rows = MAX_OF(c->most_rows, column->rows);
}

/* Until the end, the budget has some slack: the rows to come may change which paths are best. */
static void review_blooms(path_collector *c, bool is_final)
{
    size_t budget = tarn__bloom_budget(&c->settings, c->most_rows);

    if (!c->failed)
        c->failed = !tarn__choose_blooms(&c->hashed, &c->settings,
                                         is_final ? budget : budget + budget / 4, is_final);
}

tarn_status tarn__collector_add_column(path_collector *c, size_t number, const tarn_column *column,
                                       size_t first, size_t count, tarn_error *err)
{
    column_tally *tally = &c->columns[number];
    tarn_bytes last_metadata = {0};

    if (!c->recent_members && count >= MANY_ROWS) {
        c->recent_members = (path_tally **)tarn__arena_calloc(
            &c->arena, (size_t)1 << RECENT_MEMBER_BITS, sizeof(path_tally *));
        c->failed |= !c->recent_members;
    }
    for (size_t row = first; row < first + count && !c->failed; row++) {
        if (!tarn__column_is_null(column, row)) {
            tarn_bytes metadata =
                tarn__column_bytes(&column->children[VARIANT_METADATA_CHILD], row);

            if (!bytes_equal(metadata, last_metadata))
                use_dictionary(c, metadata);
            last_metadata = metadata;
            c->row_number++;
            add_value(c, tally->root,
                      tarn__column_bytes(&column->children[VARIANT_VALUE_CHILD], row).data);
        }
        count_rows(c, tally, 1);
        if (tally->rows % ROWS_PER_REVIEW == 0)
            review_blooms(c, false);
    }
    return c->failed ? tarn__out_of_memory(err) : TARN_OK;
}

bool tarn__collector_wants_values(const path_collector *c, size_t position)
{
    return c->ordinary[position].root && c->ordinary[position].root->is_hashed;
}

tarn_status tarn__collector_add_values(path_collector *c, size_t position,
                                       const tarn_column *column, size_t first, size_t count,
                                       tarn_error *err)
{
    column_tally *tally = &c->ordinary[position];

    while (count && !c->failed && tarn__collector_wants_values(c, position)) {
        size_t rows = MIN_OF(count, ROWS_PER_REVIEW - tally->rows % ROWS_PER_REVIEW);

        c->failed = !tarn__tally_column(tally->root, column, first, first + rows);
        count_rows(c, tally, rows);
        if (tally->rows % ROWS_PER_REVIEW == 0)
            review_blooms(c, false);
        first += rows;
        count -= rows;
    }
    count_rows(c, tally, count);
    return c->failed ? tarn__out_of_memory(err) : TARN_OK;
}

tarn_status tarn__collector_add(path_collector *c, const tarn_column *batch, size_t first,
                                size_t count, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < c->variants.count; i++) {
        const variant_column *variant = &c->variants.items[i];
        const tarn_column *column = batch;

        for (size_t step = 0; step < variant->route_length; step++)
            column = &column->children[variant->route[step]];
        if (variant->route)
            status = tarn__collector_add_column(c, i, column, first, count, err);
    }
    for (size_t i = 0; status == TARN_OK && i < c->row->field_count; i++)
        status = tarn__collector_add_values(c, i, &batch->children[i], first, count, err);
    return status;
}

/* ---- Making and merging ---- */

static void add_ordinary_roots(path_collector *c)
{
    size_t count = 0;

    c->ordinary = tarn__arena_calloc(&c->arena, c->row->field_count, sizeof *c->ordinary);
    c->failed |= !c->ordinary;
    for (size_t i = 0; !c->failed && i < c->row->field_count; i++) {
        const tarn_field *field = &c->row->fields[i];
        path_tally *root;

        if (!tarn__bloom_suits_type(field->type) ||
            (!c->settings.names_blooms && count++ >= MAX_HASHED_COLUMNS))
            continue;
        tarn__buf_clear(&c->key);
        tarn__key_of_column_bloom(&c->key, field);
        root = c->ordinary[i].root = new_tally(c, NULL, (tarn_str){NULL, 0});
        if (root) {
            root->name = str_of(field->name);
            root->is_column = true;
        }
    }
}

static tarn_status add_roots(path_collector *c, tarn_error *err)
{
    if (!tarn__variant_columns(c->row, &c->arena, &c->variants))
        return tarn__out_of_memory(err);
    c->columns = tarn__arena_calloc(&c->arena, c->variants.count, sizeof *c->columns);
    for (size_t i = 0; c->columns && i < c->variants.count; i++) {
        if (!c->variants.items[i].route)
            continue;
        tarn__buf_clear(&c->key);
        tarn__key_of_variant(&c->key, c->variants.items[i].field_id);
        c->columns[i].root = new_tally(c, NULL, (tarn_str){NULL, 0});
    }
    add_ordinary_roots(c);
    return !c->columns || c->failed ? tarn__out_of_memory(err) : TARN_OK;
}

tarn_status tarn__collector_new_for(const tarn_schema *schema, const tarn_type *columns,
                                    path_collector **out, tarn_error *err)
{
    path_collector *c = calloc(1, sizeof *c);
    tarn_status status =
        c ? tarn__settings_read(schema, &c->settings, err) : tarn__out_of_memory(err);

    if (status == TARN_OK) {
        c->row = columns;
        status = add_roots(c, err);
    }
    if (status != TARN_OK)
        tarn__collector_free(c);
    *out = status == TARN_OK ? c : NULL;
    return status;
}

tarn_status tarn__collector_new(const tarn_schema *schema, path_collector **out, tarn_error *err)
{
    return tarn__collector_new_for(schema, schema->row, out, err);
}

void tarn__collector_free(path_collector *c)
{
    if (!c)
        return;
    for (size_t i = 0; i < BUF_COUNT(&c->hashed, path_tally *); i++)
        tarn__hash_set_free(&BUF_ITEMS(&c->hashed, path_tally *)[i]->hashes);
    tarn__settings_free(&c->settings);
    tarn__map_free(&c->keys);
    tarn__buf_free(&c->tallies);
    tarn__buf_free(&c->hashed);
    tarn__buf_free(&c->key);
    tarn__arena_free(&c->arena);
    free(c);
}

/* Whether `other` may have had this path in its rows without tallying all of its values. */
static bool may_have_missed(const path_collector *other, const path_tally *tally)
{
    for (const path_tally *outer = tally; outer; outer = outer->parent) {
        const path_tally *found = find_tally(other, outer->key);

        if (found)
            return found->is_partial || (outer != tally && found->is_open);
    }
    return true;
}

tarn_status tarn__collector_merge(path_collector *into, path_collector *from, tarn_error *err)
{
    path_tally **sources = BUF_ITEMS(&from->tallies, path_tally *);

    for (size_t i = 0; i < from->keys.count && !into->failed; i++) {
        path_tally *source = sources[i];
        path_tally *tally = find_tally(into, source->parent ? source->parent->key : source->key);

        if (tally && source->parent)
            tally = inner_tally(into, tally, source->name);
        if (tally && !tarn__tally_merge(tally, source, &into->arena))
            into->failed = true;
    }
    for (size_t i = 0; i < into->keys.count; i++) {
        path_tally *tally = BUF_ITEMS(&into->tallies, path_tally *)[i];
        const path_tally *source = find_tally(from, tally->key);

        tally->is_partial |= may_have_missed(from, tally);
        tally->is_open |= source && source->is_open;
    }
    for (size_t i = 0; i < into->variants.count; i++)
        count_rows(into, &into->columns[i], from->columns[i].rows);
    for (size_t i = 0; i < into->row->field_count; i++)
        count_rows(into, &into->ordinary[i], from->ordinary[i].rows);
    review_blooms(into, false);
    return into->failed ? tarn__out_of_memory(err) : TARN_OK;
}

/* ---- Finishing ---- */

static void mark_shredded(path_collector *c, path_tally *tally, const tarn_type *type)
{
    if (!tally || !type)
        return;
    for (size_t i = 0; i < type->field_count; i++)
        mark_shredded(c, find_inner(c, tally, str_of(type->fields[i].name)), type->fields[i].type);
    if (type->element)
        mark_shredded(c, find_inner(c, tally, (tarn_str){NULL, 0}), type->element);
    tally->is_shredded = type->kind != TARN_TYPE_VARIANT && !tarn__type_is_nested(type);
}

static bool add_bloom(path_tally *tally, file_facts *facts)
{
    bloom_filter *bloom = BUF_PUSH(&facts->blooms, bloom_filter);

    for (int truth = 0; truth < 2; truth++) {
        tarn_value value = value_of_boolean(truth);

        if (tally->booleans[truth] && !hash_set_add(&tally->hashes, tarn__stats_hash(&value)))
            return false;
    }
    if (!bloom || !tarn__hash_set_flush(&tally->hashes) ||
        !tarn__bloom_build(&tally->hashes, &facts->arena, bloom))
        return false;
    bloom->path_hash = tarn__hash(tally->key.data, tally->key.size);
    tally->bloom_order = bloom->order;
    return true;
}

static bool add_stats(path_collector *c, uint64_t rows, file_facts *facts)
{
    for (size_t i = 0; i < c->keys.count; i++) {
        path_tally *tally = BUF_ITEMS(&c->tallies, path_tally *)[i];
        path_stats stats;

        if (tally->is_hashed && !add_bloom(tally, facts))
            return false;
        if (tally->is_column && !tally->is_hashed)
            continue;
        tarn__tally_stats(tally, rows, &stats);
        if (!tarn__stats_set_add(&facts->statistics, tally->key, &stats,
                                 !tally->parent || tally->is_pinned ? RANK_ALWAYS_KEPT
                                                                    : stats.rows))
            return false;
    }
    return true;
}

tarn_status tarn__collector_finish(path_collector *c, const parquet_footer *footer,
                                   file_facts **out, tarn_error *err)
{
    file_facts *facts;
    tarn_status status = tarn__facts_new(footer, c->row, c->variants, &facts, err);

    *out = NULL;
    if (status != TARN_OK)
        goto done;
    for (size_t i = 0; i < c->variants.count; i++) {
        column_tally *column = &c->columns[i];
        const parquet_variant *variant =
            tarn__variant_in_footer(footer, c->row, &c->variants.items[i]);

        mark_shredded(c, column->root, variant ? variant->shredding : NULL);
        /* The file lacks this column, whose values may then be in another file. */
        if (column->root && column->rows != (uint64_t)footer->row_count)
            column->root->is_partial = true;
    }
    for (size_t i = 0; i < c->row->field_count; i++) {
        if (c->ordinary[i].root && c->ordinary[i].rows != (uint64_t)footer->row_count)
            c->ordinary[i].root->is_partial = true;
    }
    review_blooms(c, true);
    if (c->failed || !add_stats(c, (uint64_t)footer->row_count, facts) ||
        !tarn__budget_apply(facts, &c->settings, footer->file_size)) {
        status = tarn__out_of_memory(err);
        goto done;
    }
    facts->depth = TARN_INDEX_DEEP;
    *out = facts;
    facts = NULL;
done:
    tarn__facts_free(facts);
    return status;
}
