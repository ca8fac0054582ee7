#include "column/exact.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "types/value.h"

static bool is_bytes(tarn_value_kind kind)
{
    return kind == TARN_VALUE_STRING || kind == TARN_VALUE_BINARY || kind == TARN_VALUE_UUID;
}

static bool kinds_may_fit(tarn_value_kind from, tarn_value_kind to)
{
    return value_kinds_compare(from, to) || (is_bytes(from) && is_bytes(to));
}

bool tarn__exact_may_fit(const tarn_type *from, const tarn_type *to)
{
    return kinds_may_fit(tarn__value_kind_of_type(from), tarn__value_kind_of_type(to));
}

/* A number as another kind of number. False if that would change it. */
static bool convert_number(tarn_value *value, tarn_value_kind kind)
{
    double real = tarn__value_to_double(value);
    int128 whole;

    if (value_kind_is_floating(kind)) {
        bool is_exact = value->kind != TARN_VALUE_INTEGER || (int128)real == value->as.integer;

        /* A decimal fraction has no exact binary form, so it alone may round. */
        if (value->kind == TARN_VALUE_DECIMAL && value->as.decimal.scale > 0 &&
            kind == TARN_VALUE_FLOAT)
            real = (float)real;
        if (value->kind == TARN_VALUE_DECIMAL && value->as.decimal.scale == 0)
            is_exact = (int128)real == decimal_unscaled(value->as.decimal);
        *value = (tarn_value){.kind = kind, .as.real = real};
        return is_exact && (kind == TARN_VALUE_DOUBLE || isnan(real) || (float)real == real);
    }
    if (value_kind_is_floating(value->kind)) {
        if (!(fabs(real) < 1e38) || real != floor(real))
            return false;
        *value = value_of_decimal((int128)real, 0);
    } else if (value->kind == TARN_VALUE_INTEGER) {
        *value = value_of_decimal(value->as.integer, 0);
    }
    if (kind == TARN_VALUE_DECIMAL)
        return true;
    if (!tarn__rescale(decimal_unscaled(value->as.decimal), value->as.decimal.scale, 0, &whole))
        return false;
    *value = value_of_integer((int64_t)whole);
    return value->as.integer == whole;
}

static bool is_too_long(const tarn_type *type, tarn_bytes bytes)
{
    size_t limit = (size_t)type->length;

    return limit && bytes.size > limit &&
           (!tarn__type_is_text(type) ||
            tarn__utf8_length((const char *)bytes.data, bytes.size) > limit);
}

/* A column's ticks may be finer than its type: TIMESTAMP(0) is kept in milliseconds. */
static bool is_too_precise(const tarn_type *type, const tarn_value *value)
{
    int64_t nanos;

    if (type->kind != TARN_TYPE_TIME && !tarn__type_is_timestamp(type))
        return false;
    nanos = type->kind == TARN_TYPE_TIME ? value->as.time : value->as.timestamp.nanos;
    return nanos % (int64_t)tarn__power_of_ten(MAX_TIME_PRECISION - type->precision) != 0;
}

static tarn_status append_bytes(tarn_column *column, tarn_bytes bytes, tarn_error *err)
{
    tarn_value uuid = {.kind = TARN_VALUE_UUID};

    if (tarn__type_is_text(column->type) && !tarn__utf8_is_valid(bytes.data, bytes.size))
        return tarn__fail(err, TARN_ERR_TYPE, "the text is not UTF-8");
    if (is_too_long(column->type, bytes))
        return tarn__fail(err, TARN_ERR_TYPE, "a value is too long for %s",
                          tarn__type_label(column->type).text);
    if (column->type->kind != TARN_TYPE_UUID)
        return tarn__column_append_bytes(column, bytes.data, bytes.size, err);
    if (bytes.size != sizeof uuid.as.uuid)
        return tarn__fail(err, TARN_ERR_TYPE, "a UUID has 16 bytes, not %zu", bytes.size);
    memcpy(uuid.as.uuid, bytes.data, bytes.size);
    return tarn__column_append_value(column, &uuid, err);
}

static tarn_status refuse(const tarn_type *type, const tarn_value *value, tarn_error *err)
{
    tarn__buf text = {0};

    tarn__value_write_text(value, &text);
    tarn_error_set(err, TARN_ERR_TYPE, "the %s %.100s does not fit %s exactly",
                   tarn__value_kind_name(value->kind),
                   tarn__buf_text(&text) ? (const char *)text.data : "value",
                   tarn__type_label(type).text);
    tarn__buf_free(&text);
    return TARN_ERR_TYPE;
}

tarn_status tarn__exact_append(tarn_column *column, const tarn_value *value, tarn_error *err)
{
    tarn_value_kind kind = tarn__value_kind_of_type(column->type);
    tarn_value converted = *value;

    if (!kinds_may_fit(value->kind, kind))
        return refuse(column->type, value, err);
    if (value->kind == TARN_VALUE_UUID)
        return append_bytes(column, (tarn_bytes){value->as.uuid, sizeof value->as.uuid}, err);
    if (is_bytes(value->kind))
        return append_bytes(column, value->as.binary, err);
    if (value->kind == kind ? is_too_precise(column->type, value)
                            : !convert_number(&converted, kind))
        return refuse(column->type, value, err);
    return tarn__column_append_value(column, &converted, err);
}
