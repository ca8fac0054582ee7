#include "variant/encoding.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/text.h"
#include "types/value.h"

/* Below this, comparing lengths in turn beats bisecting. */
#define MIN_BISECTED_KEYS 16

const uint8_t tarn__variant_no_keys[3] = {VARIANT_VERSION, 0, 0};

static const uint8_t null_value[] = {TARN_VARIANT_NULL};

const tarn_variant tarn__variant_null = {tarn__variant_no_keys, sizeof tarn__variant_no_keys,
                                         null_value, sizeof null_value, VARIANT_HINT_SORTED};

static const uint8_t *bisect(const variant_dictionary *dictionary, const variant_container *object,
                             tarn_str key)
{
    uint32_t low = 0;
    uint32_t high = object->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        tarn_str other = tarn__variant_member_key(dictionary, object, middle);
        int order = compare_bytes(other.data, other.size, key.data, key.size);

        if (order == 0)
            return tarn__variant_member(object, middle);
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const uint8_t *tarn__variant_find(const variant_dictionary *dictionary, const uint8_t *value,
                                  tarn_str key, uint32_t hints)
{
    variant_container object;

    if (!tarn__variant_is_object(value))
        return NULL;
    object = tarn__variant_container(value);
    if (object.count >= MIN_BISECTED_KEYS) {
        const uint8_t *found = bisect(dictionary, &object, key);

        if (found || (hints & VARIANT_HINT_SORTED))
            return found;
    }
    for (uint32_t i = 0; i < object.count; i++)
        if (str_equal(tarn__variant_member_key(dictionary, &object, i), key))
            return tarn__variant_member(&object, i);
    return NULL;
}

static tarn_value timestamp_value(const uint8_t *value, tarn_value_kind kind, int64_t per_second)
{
    return (tarn_value){.kind = kind,
                        .as.timestamp = timestamp_from_ticks(load_i64(value + 1), per_second)};
}

static tarn_value temporal_value(const uint8_t *value, tarn_variant_tag tag)
{
    switch (tag) {
    case TARN_VARIANT_DATE:
        return (tarn_value){.kind = TARN_VALUE_DATE, .as.date = load_i32(value + 1)};
    case TARN_VARIANT_TIME:
        return (tarn_value){.kind = TARN_VALUE_TIME,
                            .as.time = load_i64(value + 1) * NANOS_PER_MICRO};
    case TARN_VARIANT_INSTANT:
        return timestamp_value(value, TARN_VALUE_INSTANT, MICROS_PER_SECOND);
    case TARN_VARIANT_INSTANT_NANOS:
        return timestamp_value(value, TARN_VALUE_INSTANT, NANOS_PER_SECOND);
    case TARN_VARIANT_LOCAL_TIMESTAMP:
        return timestamp_value(value, TARN_VALUE_LOCAL_TIMESTAMP, MICROS_PER_SECOND);
    default:
        return timestamp_value(value, TARN_VALUE_LOCAL_TIMESTAMP, NANOS_PER_SECOND);
    }
}

void tarn__variant_scalar(const uint8_t *value, tarn_value *out)
{
    tarn_variant_tag tag = tarn__variant_tag(value);

    switch (tag) {
    case TARN_VARIANT_NULL:
        *out = (tarn_value){.kind = TARN_VALUE_NULL};
        break;
    case TARN_VARIANT_TRUE:
    case TARN_VARIANT_FALSE:
        *out = value_of_boolean(tag == TARN_VARIANT_TRUE);
        break;
    case TARN_VARIANT_INT8:
    case TARN_VARIANT_INT16:
    case TARN_VARIANT_INT32:
    case TARN_VARIANT_INT64:
        *out = value_of_integer(tarn__variant_int(value));
        break;
    case TARN_VARIANT_DECIMAL4:
    case TARN_VARIANT_DECIMAL8:
    case TARN_VARIANT_DECIMAL16:
        *out = value_of_decimal(tarn__variant_unscaled(value), value[1]);
        break;
    case TARN_VARIANT_FLOAT:
        *out = (tarn_value){.kind = TARN_VALUE_FLOAT, .as.real = tarn__variant_float(value)};
        break;
    case TARN_VARIANT_DOUBLE:
        *out = value_of_double(tarn__variant_double(value));
        break;
    case TARN_VARIANT_STRING:
        *out = (tarn_value){.kind = TARN_VALUE_STRING, .as.string = tarn__variant_text(value)};
        break;
    case TARN_VARIANT_BINARY:
        *out =
            (tarn_value){.kind = TARN_VALUE_BINARY, .as.binary = {value + 5, load_u32(value + 1)}};
        break;
    case TARN_VARIANT_UUID:
        out->kind = TARN_VALUE_UUID;
        memcpy(out->as.uuid, value + 1, sizeof out->as.uuid);
        break;
    default:
        *out = temporal_value(value, tag);
    }
}

static int compare_numbered_keys(const void *left, const void *right)
{
    const numbered_key *a = left;
    const numbered_key *b = right;
    int order = compare_bytes(a->text.data, a->text.size, b->text.data, b->text.size);

    return order ? order : (a->number > b->number) - (a->number < b->number);
}

void tarn__sort_keys(numbered_key *keys, size_t count)
{
    if (count > 1)
        qsort(keys, count, sizeof *keys, compare_numbered_keys);
}
