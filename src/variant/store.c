#include "variant/store.h"

#include "base/calendar.h"
#include "base/number.h"
#include "types/value.h"

tarn_variant_tag tarn__variant_tag_for(const tarn_value *value)
{
    switch (value->kind) {
    case TARN_VALUE_BOOLEAN:
        return value->as.boolean ? TARN_VARIANT_TRUE : TARN_VARIANT_FALSE;
    case TARN_VALUE_INTEGER:
        return integer_tag(value->as.integer);
    case TARN_VALUE_DECIMAL: {
        int digits = tarn__count_digits(decimal_unscaled(value->as.decimal));

        return decimal_tag(MAX_OF(digits, value->as.decimal.scale));
    }
    case TARN_VALUE_FLOAT:
        return TARN_VARIANT_FLOAT;
    case TARN_VALUE_DOUBLE:
        return TARN_VARIANT_DOUBLE;
    case TARN_VALUE_STRING:
        return TARN_VARIANT_STRING;
    case TARN_VALUE_BINARY:
        return TARN_VARIANT_BINARY;
    case TARN_VALUE_DATE:
        return TARN_VARIANT_DATE;
    case TARN_VALUE_TIME:
        return TARN_VARIANT_TIME;
    case TARN_VALUE_INSTANT:
        return value->as.timestamp.nanos % NANOS_PER_MICRO ? TARN_VARIANT_INSTANT_NANOS
                                                           : TARN_VARIANT_INSTANT;
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return value->as.timestamp.nanos % NANOS_PER_MICRO ? TARN_VARIANT_LOCAL_TIMESTAMP_NANOS
                                                           : TARN_VARIANT_LOCAL_TIMESTAMP;
    case TARN_VALUE_UUID:
        return TARN_VARIANT_UUID;
    default:
        return TARN_VARIANT_NULL;
    }
}

static size_t store_exact(uint8_t *to, tarn_decimal number, tarn_variant_tag tag)
{
    int128 unscaled = decimal_unscaled(number);

    if (tarn__variant_tag_is_decimal(tag))
        return decimal_tag(tarn__count_digits(unscaled)) <= tag
                   ? store_decimal(to, tag, unscaled, number.scale)
                   : 0;
    if (!tarn__variant_tag_is_integer(tag) ||
        (number.scale && !tarn__rescale(unscaled, number.scale, 0, &unscaled)) ||
        unscaled != (int64_t)unscaled || integer_tag((int64_t)unscaled) > tag)
        return 0;
    return store_int(to, tag, (int64_t)unscaled);
}

static size_t store_timestamp(uint8_t *to, const tarn_value *value, tarn_variant_tag tag)
{
    bool is_instant = value->kind == TARN_VALUE_INSTANT;
    bool in_nanos =
        tag == (is_instant ? TARN_VARIANT_INSTANT_NANOS : TARN_VARIANT_LOCAL_TIMESTAMP_NANOS);
    int64_t ticks;

    if ((!in_nanos && tag != tarn__variant_tag_for(value)) ||
        !tarn__timestamp_to_ticks(value->as.timestamp,
                                  in_nanos ? NANOS_PER_SECOND : MICROS_PER_SECOND, &ticks))
        return 0;
    return store_int(to, tag, ticks);
}

static size_t store_text(uint8_t *to, tarn_variant_tag tag, const void *data, size_t size)
{
    size_t header_size = store_text_header(to, tag, size);

    if (size)
        memcpy(to + header_size, data, size);
    return header_size + size;
}

/* For the kinds that have just one tag. */
static size_t store_as_it_is(uint8_t *to, const tarn_value *value, tarn_variant_tag tag)
{
    to[0] = primitive_header(tag);
    switch (value->kind) {
    case TARN_VALUE_FLOAT:
        store_f32(to + 1, (float)value->as.real);
        break;
    case TARN_VALUE_DOUBLE:
        return store_double(to, value->as.real);
    case TARN_VALUE_STRING:
        return store_text(to, tag, value->as.string.data, value->as.string.size);
    case TARN_VALUE_BINARY:
        return store_text(to, tag, value->as.binary.data, value->as.binary.size);
    case TARN_VALUE_DATE:
        return store_int(to, tag, value->as.date);
    case TARN_VALUE_TIME:
        return value->as.time % NANOS_PER_MICRO
                   ? 0
                   : store_int(to, tag, value->as.time / NANOS_PER_MICRO);
    case TARN_VALUE_UUID:
        memcpy(to + 1, value->as.uuid, sizeof value->as.uuid);
        break;
    default:
        break;
    }
    return tarn__variant_fixed_size(tag);
}

size_t tarn__variant_store(uint8_t *to, const tarn_value *value, tarn_variant_tag tag)
{
    switch (value->kind) {
    case TARN_VALUE_INTEGER:
        return store_exact(to, decimal_of(value->as.integer, 0), tag);
    case TARN_VALUE_DECIMAL:
        return store_exact(to, value->as.decimal, tag);
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return store_timestamp(to, value, tag);
    default:
        return tag == tarn__variant_tag_for(value) ? store_as_it_is(to, value, tag) : 0;
    }
}

void tarn__strip_zeros(int128 *unscaled, int *scale)
{
    for (; *scale > 0 && *unscaled % 10 == 0; --*scale)
        *unscaled /= 10;
}
