#include "variant/shredding_fit.h"

#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "variant/path.h"
#include "variant/shredding.h"

/* About what an entry of a leaf takes in memory, with its levels. */
#define ENTRY_SIZE 12
/* A run of rows may grow this many times by shredding, or else up to the size below. */
#define MAX_GROWTH 64
#define HARMLESS_SIZE ((uint64_t)16 << 20)
#define RUN_ROWS 1024
/* With this much at most, a value whose numbers were widened is still within a Variant's limit. */
#define MAX_SHREDDED_ROW_SIZE ((uint64_t)96 << 20)

/* ---- Case ---- */

/* The same number for both cases of a Latin, Greek or Cyrillic letter. */
static uint32_t fold_case(uint32_t c)
{
    if ((c >= 'A' && c <= 'Z') || (c >= 0xC0 && c <= 0xDE) || (c >= 0x391 && c <= 0x3AB) ||
        (c >= 0x410 && c <= 0x42F))
        return c + 0x20;
    if (c >= 0x400 && c <= 0x40F)
        return c + 0x50;
    if ((c >= 0x139 && c <= 0x148) || (c >= 0x179 && c <= 0x17E))
        return c + (c & 1);
    return c >= 0x100 && c <= 0x177 ? c | 1 : c;
}

/* The number that `names` gives to a name's folded form, or -1 when out of memory. */
static ptrdiff_t add_folded(tarn__map *names, const char *name, tarn__buf *scratch, bool *is_new)
{
    tarn__buf_clear(scratch);
    for (size_t at = 0, size = strlen(name); at < size;) {
        uint32_t code_point = 0;
        size_t length = tarn__utf8_decode(name + at, size - at, &code_point);

        at += MAX_OF(length, 1);
        code_point = fold_case(code_point);
        tarn__buf_append(scratch, &code_point, sizeof code_point);
    }
    tarn__buf_append_byte(scratch, 0);
    return scratch->failed ? -1 : tarn__map_add(names, scratch->data, scratch->size, is_new);
}

bool tarn__shredding_drop_case_twins(tarn_field *fields, size_t *count, const double *weights)
{
    tarn__map names = {0};
    tarn__buf scratch = {0};
    tarn__buf winners = {0}; /* a field's position for each folded name */
    size_t kept = 0;
    bool ok = false;

    for (size_t i = 0; i < *count; i++) {
        bool is_new = false;
        ptrdiff_t number = add_folded(&names, fields[i].name, &scratch, &is_new);

        if (number < 0 || (is_new && !tarn__buf_append(&winners, &i, sizeof i)))
            goto done;
        size_t *winner = BUF_ITEMS(&winners, size_t) + number;

        if (weights && weights[i] > weights[*winner]) {
            fields[*winner].name = NULL;
            *winner = i;
        } else if (!is_new) {
            fields[i].name = NULL;
        }
    }
    for (size_t i = 0; i < *count; i++) {
        if (fields[i].name) {
            fields[kept] = fields[i];
            fields[kept].id = (int32_t)kept;
            kept++;
        }
    }
    *count = kept;
    ok = true;
done:
    tarn__map_free(&names);
    tarn__buf_free(&scratch);
    tarn__buf_free(&winners);
    return ok;
}

const tarn_type *tarn__shredding_without_case_twins(tarn__arena *arena, const tarn_type *logical)
{
    size_t count = logical->field_count;

    if (logical->kind == TARN_TYPE_ARRAY)
        return tarn__type_array(arena, tarn__shredding_without_case_twins(arena, logical->element),
                                logical->nullable);
    if (logical->kind != TARN_TYPE_ROW)
        return logical;
    tarn_field *fields = tarn__arena_memdup(arena, logical->fields, count * sizeof *fields);

    if (!fields || !tarn__shredding_drop_case_twins(fields, &count, NULL))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        fields[i].type = tarn__shredding_without_case_twins(arena, fields[i].type);
        if (!fields[i].type)
            return NULL;
    }
    return tarn__type_row(arena, fields, count, logical->nullable);
}

/* ---- Arrays ---- */

/* A node of a logical type that is an array or has one below it. */
typedef struct array_route {
    variant_step step;       /* from its parent, if that is a ROW */
    uint64_t element_leaves; /* 0 for a ROW */
    struct array_route *first_child;
    struct array_route *next;
} array_route;

static uint64_t count_leaves(const tarn_type *logical)
{
    if (logical->kind == TARN_TYPE_ARRAY)
        return 1 + count_leaves(logical->element);
    if (logical->kind != TARN_TYPE_ROW)
        return logical->kind == TARN_TYPE_VARIANT ? 1 : 2;
    uint64_t count = 1;

    for (size_t i = 0; i < logical->field_count; i++)
        count += count_leaves(logical->fields[i].type);
    return count;
}

/* Put a route for `logical` at the front of `*list`, if it needs one. False when out of memory. */
static bool add_route(tarn__arena *arena, const tarn_type *logical, const char *key,
                      array_route **list)
{
    array_route route = {.step.key = str_of(key), .next = *list};

    if (logical->kind == TARN_TYPE_ARRAY) {
        route.element_leaves = count_leaves(logical->element);
        if (!add_route(arena, logical->element, "", &route.first_child))
            return false;
    }
    for (size_t i = 0; i < logical->field_count; i++)
        if (!add_route(arena, logical->fields[i].type, logical->fields[i].name, &route.first_child))
            return false;
    if (route.element_leaves == 0 && !route.first_child)
        return true;
    *list = tarn__arena_memdup(arena, &route, sizeof route);
    return *list != NULL;
}

static uint64_t count_entries(const array_route *route, const variant_dictionary *dictionary,
                              const uint8_t *value)
{
    uint64_t entries = 0;

    if (route->element_leaves == 0) {
        for (const array_route *field = route->first_child; field; field = field->next) {
            const uint8_t *member = tarn__variant_follow(dictionary, value, &field->step, 1, 0);

            entries += member ? count_entries(field, dictionary, member) : 0;
        }
        return entries;
    }
    if (!tarn__variant_is_array(value))
        return 0;
    variant_container array = tarn__variant_container(value);

    for (uint32_t i = 0; route->first_child && i < array.count; i++)
        entries += count_entries(route->first_child, dictionary, tarn__variant_member(&array, i));
    return entries + array.count * route->element_leaves;
}

static bool is_in_proportion(uint64_t added, uint64_t size)
{
    return added <= MAX_OF(HARMLESS_SIZE, MAX_GROWTH * size);
}

/*
 * Whether a run suits by its size alone, which spares the caller's thread a walk of every row. Each
 * element of an array takes two bytes or more, and adds at most an entry to each leaf.
 */
static bool is_small_run(const tarn_column *variants, size_t first, uint64_t leaves)
{
    const int32_t *offsets = tarn__column_offsets(&variants->children[VARIANT_VALUE_CHILD]);
    uint64_t size =
        (uint64_t)(offsets[MIN_OF(first + RUN_ROWS, variants->length)] - offsets[first]);

    return size / 2 * leaves * ENTRY_SIZE <= HARMLESS_SIZE;
}

static uint64_t most_element_leaves(const array_route *route)
{
    uint64_t most = 0;

    /* An array's leaves include those of the arrays inside it. */
    for (; route; route = route->next)
        most = MAX_OF(most, route->element_leaves ? route->element_leaves
                                                  : most_element_leaves(route->first_child));
    return most;
}

static bool run_suits(const array_route *route, const tarn_column *variants, size_t first)
{
    uint64_t run_added = 0, run_size = 0;

    for (size_t row = first; row < MIN_OF(first + RUN_ROWS, variants->length); row++) {
        tarn_variant variant = tarn__column_variant(variants, row);

        if (!variant.value)
            continue;
        variant_dictionary dictionary = tarn__variant_dictionary(variant.metadata);
        uint64_t added = ENTRY_SIZE * count_entries(route, &dictionary, variant.value);

        run_added += added;
        run_size += variant.value_size;
        if (added + variant.value_size > MAX_SHREDDED_ROW_SIZE ||
            !is_in_proportion(added, variant.value_size) || !is_in_proportion(run_added, run_size))
            return false;
    }
    return true;
}

tarn_status tarn__shredding_suits(const tarn_type *logical, const tarn_column *variants, bool *out,
                                  tarn_error *err)
{
    tarn__arena arena = {0};
    array_route *route = NULL;
    bool ok = add_route(&arena, logical, "", &route);
    uint64_t leaves = most_element_leaves(route);

    *out = true;
    for (size_t first = 0; ok && route && *out && first < variants->length; first += RUN_ROWS)
        *out = is_small_run(variants, first, leaves) || run_suits(route, variants, first);
    tarn__arena_free(&arena);
    return ok ? TARN_OK : tarn__out_of_memory(err);
}
