/*
 * Casts to scalar types. Each helper returns whether the cast succeeds.
 *
 * Spark has no Variant times, nanoseconds or UUID type. Those cast as their nearest kin do.
 */
#include "variant/cast.h"

#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "base/random.h"
#include "types/value.h"
#include "variant/json.h"
#include "variant/layout.h"
#include "variant/spark_text.h"

#define TWO_TO_THE_63 9223372036854775808.0
#define MAX_SHOWN_CHARACTERS 60

tarn_status tarn__cast_check_type(const tarn_type *type, tarn_error *err)
{
    tarn_status status = TARN_OK;

    switch (type->kind) {
    case TARN_TYPE_VARIANT:
        return TARN_OK;
    case TARN_TYPE_ARRAY:
        return tarn__cast_check_type(type->element, err);
    case TARN_TYPE_MAP:
        if (type->key->kind == TARN_TYPE_VARCHAR && type->key->length == TARN_MAX_LENGTH)
            return tarn__cast_check_type(type->value, err);
        return tarn__fail(err, TARN_ERR_INVALID, "a Variant casts only to a MAP with STRING keys");
    case TARN_TYPE_ROW:
        for (size_t i = 0; i < type->field_count && status == TARN_OK; i++)
            status = tarn__cast_check_type(type->fields[i].type, err);
        return status;
    default:
        break;
    }
    if (tarn__type_is_text(type) && type->length != TARN_MAX_LENGTH)
        return tarn__fail(err, TARN_ERR_INVALID, "a Variant cannot be cast to %s; use STRING",
                          tarn__type_label(type).text);
    if (tarn__leaf_tag(type) == TARN_VARIANT_NULL)
        return tarn__fail(err, TARN_ERR_INVALID, "a Variant cannot be cast to %s",
                          tarn__type_label(type).text);
    return TARN_OK;
}

/* Spark divides an instant's microseconds as a double. */
static double seconds_of(tarn_timestamp time)
{
    int32_t micros = time.nanos / NANOS_PER_MICRO;

    return (double)((int128)time.seconds * MICROS_PER_SECOND + micros) / (double)MICROS_PER_SECOND;
}

/* Towards zero. Spark lets 2^63 pass as the greatest integer. */
static bool truncate_real(double real, int64_t *out)
{
    if (!(real >= -TWO_TO_THE_63 && real <= TWO_TO_THE_63))
        return false;
    *out = real == TWO_TO_THE_63 ? INT64_MAX : (int64_t)real;
    return true;
}

/* Towards zero. */
static bool truncate_decimal(tarn_decimal decimal, int scale, int128 *out)
{
    if (scale >= decimal.scale)
        return tarn__rescale(decimal_unscaled(decimal), decimal.scale, scale, out);
    *out = decimal_unscaled(decimal) / tarn__power_of_ten(decimal.scale - scale);
    return true;
}

static bool to_boolean(const tarn_value *value, bool *out)
{
    if (value->kind == TARN_VALUE_STRING)
        return tarn__spark_parse_boolean(value->as.string, out);
    if (value->kind == TARN_VALUE_BOOLEAN)
        *out = value->as.boolean;
    else if (value_kind_is_number(value->kind))
        *out = tarn__value_to_double(value) != 0;
    else
        return false;
    return true;
}

static bool to_int64(const tarn_value *value, int64_t *out)
{
    int128 wide = 0;

    switch (value->kind) {
    case TARN_VALUE_BOOLEAN:
        *out = value->as.boolean;
        return true;
    case TARN_VALUE_INTEGER:
        *out = value->as.integer;
        return true;
    case TARN_VALUE_DECIMAL:
        truncate_decimal(value->as.decimal, 0, &wide);
        *out = (int64_t)wide;
        return wide == *out;
    case TARN_VALUE_FLOAT:
    case TARN_VALUE_DOUBLE:
        return truncate_real(value->as.real, out);
    case TARN_VALUE_STRING:
        return tarn__spark_parse_integer(value->as.string, out);
    case TARN_VALUE_INSTANT:
        *out = value->as.timestamp.seconds;
        return true;
    default:
        return false;
    }
}

static bool to_integer(const tarn_value *value, const tarn_type *type, int64_t *out)
{
    int64_t most = INT64_MAX >> (64 - 8 * tarn__column_width(type));

    return to_int64(value, out) && *out <= most && *out >= -most - 1;
}

/* By way of text, since rounding to a double first would round twice. */
static double decimal_to_float(tarn_decimal decimal)
{
    char text[NUMBER_TEXT_SIZE];
    size_t size = tarn__format_decimal(decimal_unscaled(decimal), decimal.scale, text);
    float narrow = 0;

    tarn__parse_float((tarn_str){text, size}, &narrow);
    return narrow;
}

static bool to_floating(const tarn_value *value, bool as_float, double *out)
{
    if (value->kind == TARN_VALUE_STRING)
        return tarn__spark_parse_floating(value->as.string, as_float, out);
    if (value->kind == TARN_VALUE_BOOLEAN)
        *out = value->as.boolean;
    else if (value->kind == TARN_VALUE_INSTANT)
        *out = seconds_of(value->as.timestamp);
    else if (value->kind == TARN_VALUE_INTEGER && as_float)
        *out = (float)value->as.integer;
    else if (value->kind == TARN_VALUE_DECIMAL && as_float)
        *out = decimal_to_float(value->as.decimal);
    else if (value_kind_is_number(value->kind))
        *out = tarn__value_to_double(value);
    else
        return false;
    if (as_float)
        *out = (float)*out;
    return true;
}

/* A double counts as its shortest text, as in Java's BigDecimal.valueOf(). */
static bool real_to_unscaled(double real, int scale, int128 *out)
{
    char text[NUMBER_TEXT_SIZE];

    return tarn__spark_parse_decimal((tarn_str){text, tarn__format_double(real, text)}, scale, out);
}

static bool to_unscaled(const tarn_value *value, int scale, int128 *out)
{
    switch (value->kind) {
    case TARN_VALUE_BOOLEAN:
        return tarn__rescale(value->as.boolean, 0, scale, out);
    case TARN_VALUE_INTEGER:
        return tarn__rescale(value->as.integer, 0, scale, out);
    case TARN_VALUE_DECIMAL:
        return tarn__rescale_rounding(decimal_unscaled(value->as.decimal), value->as.decimal.scale,
                                      scale, out);
    case TARN_VALUE_FLOAT:
    case TARN_VALUE_DOUBLE:
        return real_to_unscaled(value->as.real, scale, out);
    case TARN_VALUE_STRING:
        return tarn__spark_parse_decimal(value->as.string, scale, out);
    case TARN_VALUE_INSTANT:
        return real_to_unscaled(seconds_of(value->as.timestamp), scale, out);
    default:
        return false;
    }
}

static bool to_decimal(const tarn_value *value, const tarn_type *type, tarn_decimal *out)
{
    int128 limit = tarn__power_of_ten(type->precision);
    int128 unscaled;

    if (!to_unscaled(value, type->scale, &unscaled) || unscaled >= limit || unscaled <= -limit)
        return false;
    *out = decimal_of(unscaled, type->scale);
    return true;
}

static bool has_timestamp(const tarn_value *value)
{
    return value->kind == TARN_VALUE_INSTANT || value->kind == TARN_VALUE_LOCAL_TIMESTAMP;
}

static bool to_date(const tarn_value *value, int32_t *out)
{
    int64_t days;

    if (value->kind == TARN_VALUE_STRING)
        return tarn__spark_parse_date(value->as.string, out);
    if (has_timestamp(value))
        days = floor_divide(value->as.timestamp.seconds, SECONDS_PER_DAY);
    else if (value->kind == TARN_VALUE_DATE)
        days = value->as.date;
    else
        return false;
    *out = (int32_t)days;
    return *out == days;
}

/* The nanoseconds in the last digit that a time or a timestamp keeps. */
static int32_t finest_nanos(const tarn_type *type)
{
    return (int32_t)tarn__power_of_ten(MAX_TIME_PRECISION - type->precision);
}

static bool to_time(const tarn_value *value, const tarn_type *type, int64_t *out)
{
    tarn_value time = *value;

    if (value->kind == TARN_VALUE_STRING &&
        !tarn__value_parse(value->as.string, TARN_VALUE_TIME, &time))
        return false;
    if (time.kind != TARN_VALUE_TIME)
        return false;
    *out = time.as.time - time.as.time % finest_nanos(type);
    return true;
}

/* A number counts seconds. */
static bool number_to_instant(const tarn_value *value, tarn_timestamp *out)
{
    int128 wide = 0;
    int64_t micros;

    if (value_kind_is_floating(value->kind)) {
        if (!truncate_real(value->as.real * (double)MICROS_PER_SECOND, &micros))
            return false;
    } else {
        tarn_decimal seconds = value->kind == TARN_VALUE_DECIMAL ? value->as.decimal
                                                                 : decimal_of(value->as.integer, 0);

        if (!truncate_decimal(seconds, 6, &wide) || wide != (int64_t)wide)
            return false;
        micros = (int64_t)wide;
    }
    *out = timestamp_from_ticks(micros, MICROS_PER_SECOND);
    return true;
}

static bool to_timestamp(const tarn_value *value, const tarn_type *type, tarn_timestamp *out)
{
    bool is_instant = type->kind == TARN_TYPE_TIMESTAMP_LTZ;
    int64_t ticks;

    if (has_timestamp(value)) {
        *out = value->as.timestamp;
    } else if (value->kind == TARN_VALUE_DATE) {
        *out = (tarn_timestamp){(int64_t)value->as.date * SECONDS_PER_DAY, 0};
    } else if (value->kind == TARN_VALUE_STRING) {
        if (!tarn__spark_parse_timestamp(value->as.string, is_instant, out))
            return false;
    } else if (!is_instant || !value_kind_is_number(value->kind) ||
               !number_to_instant(value, out)) {
        return false;
    }
    out->nanos -= out->nanos % finest_nanos(type);
    /* Spark's range, at every precision. */
    return tarn__timestamp_to_ticks(*out, MICROS_PER_SECOND, &ticks);
}

static bool to_bytes(const tarn_value *value, tarn_bytes *out)
{
    if (value->kind == TARN_VALUE_STRING)
        *out = (tarn_bytes){(const uint8_t *)value->as.string.data, value->as.string.size};
    else if (value->kind == TARN_VALUE_BINARY)
        *out = value->as.binary;
    else
        return false;
    return true;
}

static bool to_string(const tarn_value *value, tarn__buf *scratch, tarn_str *out)
{
    tarn_bytes bytes;

    if (to_bytes(value, &bytes)) {
        *out = (tarn_str){(const char *)bytes.data, bytes.size};
        return value->kind == TARN_VALUE_STRING || tarn__utf8_is_valid(bytes.data, bytes.size);
    }
    if (!tarn__spark_write_text(value, scratch))
        return false;
    *out = (tarn_str){(const char *)scratch->data, scratch->size};
    return true;
}

static bool to_uuid(const tarn_value *value, uint8_t out[16])
{
    if (value->kind != TARN_VALUE_UUID)
        return value->kind == TARN_VALUE_STRING && tarn__parse_uuid(value->as.string, out);
    memcpy(out, value->as.uuid, sizeof value->as.uuid);
    return true;
}

static bool convert(const tarn_value *value, const tarn_type *type, tarn__buf *scratch,
                    tarn_value *out)
{
    out->kind = tarn__value_kind_of_type(type);
    switch (out->kind) {
    case TARN_VALUE_BOOLEAN:
        return to_boolean(value, &out->as.boolean);
    case TARN_VALUE_INTEGER:
        return to_integer(value, type, &out->as.integer);
    case TARN_VALUE_DECIMAL:
        return to_decimal(value, type, &out->as.decimal);
    case TARN_VALUE_FLOAT:
    case TARN_VALUE_DOUBLE:
        return to_floating(value, out->kind == TARN_VALUE_FLOAT, &out->as.real);
    case TARN_VALUE_STRING:
        return to_string(value, scratch, &out->as.string);
    case TARN_VALUE_BINARY:
        return to_bytes(value, &out->as.binary);
    case TARN_VALUE_DATE:
        return to_date(value, &out->as.date);
    case TARN_VALUE_TIME:
        return to_time(value, type, &out->as.time);
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return to_timestamp(value, type, &out->as.timestamp);
    case TARN_VALUE_UUID:
        return to_uuid(value, out->as.uuid);
    default:
        return false;
    }
}

static tarn_status cannot_cast(const tarn_value *value, const tarn_type *type, tarn__buf *scratch,
                               tarn_error *err)
{
    tarn_value shown = *value;
    size_t size;

    if (!err)
        return TARN_ERR_TYPE;
    if (shown.kind == TARN_VALUE_STRING)
        shown.as.string.size = tarn__utf8_prefix_size(shown.as.string.data, shown.as.string.size,
                                                      MAX_SHOWN_CHARACTERS);
    else if (shown.kind == TARN_VALUE_BINARY)
        shown.as.binary.size = MIN_OF(shown.as.binary.size, MAX_SHOWN_CHARACTERS);
    tarn__buf_clear(scratch);
    if (!tarn__value_write_json(&shown, scratch))
        return tarn__out_of_memory(err);
    size = tarn__utf8_prefix_size(scratch->data, scratch->size, MAX_SHOWN_CHARACTERS);
    return tarn__fail(err, TARN_ERR_TYPE, "cannot cast the %s %.*s%s to %s",
                      tarn__value_kind_name(value->kind), (int)size, (const char *)scratch->data,
                      size < scratch->size ? "..." : "", tarn__type_label(type).text);
}

tarn_status tarn__cast_value(const tarn_value *value, const tarn_type *type, tarn__buf *scratch,
                             tarn_value *out, tarn_error *err)
{
    tarn_value result = {.kind = TARN_VALUE_NULL};

    tarn__buf_clear(scratch);
    if (value->kind != TARN_VALUE_NULL && !convert(value, type, scratch, &result))
        return scratch->failed ? tarn__out_of_memory(err) : cannot_cast(value, type, scratch, err);
    *out = result;
    return TARN_OK;
}

tarn_status tarn__cast_variant(const tarn_variant *variant, const tarn_type *type,
                               tarn__buf *scratch, tarn_value *out, tarn_error *err)
{
    tarn_value scalar;
    tarn_status status;

    if (!tarn__variant_is_container(variant->value)) {
        tarn__variant_scalar(variant->value, &scalar);
        return tarn__cast_value(&scalar, type, scratch, out, err);
    }
    if (!tarn__type_is_text(type))
        return tarn__fail(err, TARN_ERR_TYPE, "cannot cast an %s to %s",
                          tarn_variant_tag_name(tarn__variant_tag(variant->value)),
                          tarn__type_label(type).text);
    tarn__buf_clear(scratch);
    status = tarn__variant_write_json(variant, VARIANT_JSON_SPARK, scratch, err);
    if (status == TARN_OK)
        *out = value_of_string((const char *)scratch->data, scratch->size);
    return status;
}
