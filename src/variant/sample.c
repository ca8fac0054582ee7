#include "variant/sample.h"

#include "base/number.h"
#include "types/type.h"
#include "variant/store.h"

/* In a path's name, these set a root and an element apart from any field. */
#define ROOT_MARK 0x80000000U
#define ELEMENT_MARK 0x40000000U

static bool can_name_field(const char *key, size_t size)
{
    return strlen(key) == size && !tarn__name_is_blank(key);
}

/* Find or make a path. `*number` is NO_PATH if there are too many, or it cannot be shredded. */
static bool find_path(variant_sample *sample, uint32_t owner, tarn_str key, uint32_t *number,
                      bool *is_new)
{
    tarn__buf *name = &sample->name;
    sampled_path *path;
    ptrdiff_t found;

    tarn__buf_clear(name);
    *is_new = false;
    if (!tarn__buf_append(name, &owner, sizeof owner) ||
        !tarn__buf_append(name, key.data, key.size))
        return false;
    found = tarn__map_find(&sample->names, name->data, name->size);
    *number = found < 0 ? NO_PATH : (uint32_t)found;
    if (found >= 0 || sample->names.count >= MAX_SAMPLED_PATHS)
        return true;
    if (!tarn__buf_text(name))
        return false;
    if (owner < ELEMENT_MARK && !can_name_field((const char *)name->data + sizeof owner, key.size))
        return true;
    if (!tarn__buf_reserve(&sample->paths, sizeof *path) ||
        tarn__map_add(&sample->names, name->data, name->size, is_new) < 0)
        return false;
    *number = tarn__sample_size(sample);
    sample->paths.size += sizeof *path;
    path = tarn__sample_path(sample, *number);
    *path = (sampled_path){owner & ROOT_MARK ? NO_PATH : owner & ~ELEMENT_MARK, NO_PATH, NO_PATH,
                           NO_PATH};
    return true;
}

bool tarn__sample_start(variant_sample *sample, size_t columns, int max_depth)
{
    tarn__map_clear(&sample->names);
    tarn__buf_clear(&sample->paths);
    sample->max_depth = max_depth;
    for (uint32_t column = 0; column < columns; column++) {
        uint32_t number;
        bool is_new;

        if (!find_path(sample, ROOT_MARK | column, (tarn_str){"", 0}, &number, &is_new))
            return false;
    }
    return true;
}

void tarn__sample_free(variant_sample *sample)
{
    tarn__map_free(&sample->names);
    tarn__buf_free(&sample->paths);
    tarn__buf_free(&sample->name);
}

const char *tarn__sample_key(const variant_sample *sample, uint32_t number)
{
    return tarn__map_key(&sample->names, number).data + sizeof(uint32_t);
}

static sampled_kind kind_of(tarn_variant_tag tag)
{
    switch (tag) {
    case TARN_VARIANT_OBJECT:
        return SAMPLED_OBJECT;
    case TARN_VARIANT_ARRAY:
        return SAMPLED_ARRAY;
    case TARN_VARIANT_TRUE:
    case TARN_VARIANT_FALSE:
        return SAMPLED_BOOLEAN;
    case TARN_VARIANT_STRING:
        return SAMPLED_STRING;
    case TARN_VARIANT_DOUBLE:
        return SAMPLED_DOUBLE;
    case TARN_VARIANT_FLOAT:
        return SAMPLED_FLOAT;
    case TARN_VARIANT_BINARY:
        return SAMPLED_BINARY;
    case TARN_VARIANT_DATE:
        return SAMPLED_DATE;
    case TARN_VARIANT_INSTANT:
        return SAMPLED_INSTANT;
    case TARN_VARIANT_LOCAL_TIMESTAMP:
        return SAMPLED_LOCAL_TIMESTAMP;
    default:
        return tarn__variant_tag_is_integer(tag) || tarn__variant_tag_is_decimal(tag)
                   ? SAMPLED_EXACT
                   : SAMPLED_UNTYPED;
    }
}

static void widen(exact_range *range, const uint8_t *value)
{
    bool is_integer = tarn__variant_tag_is_integer(tarn__variant_tag(value));
    int128 unscaled = is_integer ? tarn__variant_int(value) : tarn__variant_unscaled(value);
    int scale = is_integer ? 0 : value[1];
    int digits;

    tarn__strip_zeros(&unscaled, &scale);
    digits = tarn__count_digits(unscaled);
    if (is_integer && digits > MAX_DECIMAL8_DIGITS) {
        range->has_long = true;
    } else {
        range->whole_digits = MAX_OF(range->whole_digits, digits - scale);
        range->scale = MAX_OF(range->scale, scale);
    }
}

static bool add_value(variant_sample *sample, const variant_dictionary *dictionary, uint32_t number,
                      const uint8_t *value, int depth);

static bool add_fields(variant_sample *sample, const variant_dictionary *dictionary,
                       uint32_t number, const variant_container *object, int depth)
{
    for (uint32_t i = 0; i < object->count; i++) {
        tarn_str key = tarn__variant_member_key(dictionary, object, i);
        uint32_t field;
        bool is_new;

        if (key.size > MAX_SAMPLED_KEY_SIZE)
            continue;
        if (!find_path(sample, number, key, &field, &is_new))
            return false;
        if (is_new) {
            tarn__sample_path(sample, field)->next_field =
                tarn__sample_path(sample, number)->first_field;
            tarn__sample_path(sample, number)->first_field = field;
        }
        if (!add_value(sample, dictionary, field, tarn__variant_member(object, i), depth + 1))
            return false;
    }
    return true;
}

static bool add_elements(variant_sample *sample, const variant_dictionary *dictionary,
                         uint32_t number, const variant_container *array, int depth)
{
    bool is_hollow = true;
    uint32_t element;
    bool is_new;

    if (!find_path(sample, ELEMENT_MARK | number, (tarn_str){"", 0}, &element, &is_new))
        return false;
    tarn__sample_path(sample, number)->element = element;
    for (uint32_t i = 0; i < array->count; i++) {
        const uint8_t *member = tarn__variant_member(array, i);

        is_hollow &= tarn__variant_tag(member) == TARN_VARIANT_NULL;
        if (!add_value(sample, dictionary, element, member, depth + 1))
            return false;
    }
    tarn__sample_path(sample, number)->has_hollow_array |= is_hollow;
    return true;
}

static bool add_value(variant_sample *sample, const variant_dictionary *dictionary, uint32_t number,
                      const uint8_t *value, int depth)
{
    tarn_variant_tag tag = tarn__variant_tag(value);
    sampled_kind kind = kind_of(tag);
    variant_container container;
    sampled_path *path;

    if (number == NO_PATH)
        return true;
    path = tarn__sample_path(sample, number);
    path->count++;
    if (tag == TARN_VARIANT_NULL)
        return true;
    if (tarn__variant_is_container(value) && depth >= sample->max_depth)
        kind = SAMPLED_UNTYPED;
    path->kinds[kind]++;
    if (kind == SAMPLED_EXACT)
        widen(&path->range, value);
    if (kind != SAMPLED_OBJECT && kind != SAMPLED_ARRAY)
        return true;
    container = tarn__variant_container(value);
    return kind == SAMPLED_OBJECT ? add_fields(sample, dictionary, number, &container, depth)
                                  : add_elements(sample, dictionary, number, &container, depth);
}

bool tarn__sample_add(variant_sample *sample, size_t column, const tarn_variant *variant)
{
    variant_dictionary dictionary = tarn__variant_dictionary(variant->metadata);

    return add_value(sample, &dictionary, (uint32_t)column, variant->value, 0);
}
