#include "types/value.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/utf8.h"

const char *tarn__value_kind_name(tarn_value_kind kind)
{
    static const char *const names[] = {
        [TARN_VALUE_NULL] = "null",       [TARN_VALUE_BOOLEAN] = "boolean",
        [TARN_VALUE_INTEGER] = "integer", [TARN_VALUE_DECIMAL] = "decimal",
        [TARN_VALUE_FLOAT] = "float",     [TARN_VALUE_DOUBLE] = "double",
        [TARN_VALUE_STRING] = "string",   [TARN_VALUE_BINARY] = "binary",
        [TARN_VALUE_DATE] = "date",       [TARN_VALUE_TIME] = "time",
        [TARN_VALUE_INSTANT] = "instant", [TARN_VALUE_LOCAL_TIMESTAMP] = "local timestamp",
        [TARN_VALUE_UUID] = "UUID",
    };

    return (size_t)kind < COUNT_OF(names) ? names[kind] : "unknown";
}

tarn_value_kind tarn__value_kind_of_type(const tarn_type *type)
{
    static const tarn_value_kind kinds[] = {
        [TARN_TYPE_BOOLEAN] = TARN_VALUE_BOOLEAN,
        [TARN_TYPE_TINYINT] = TARN_VALUE_INTEGER,
        [TARN_TYPE_SMALLINT] = TARN_VALUE_INTEGER,
        [TARN_TYPE_INT] = TARN_VALUE_INTEGER,
        [TARN_TYPE_BIGINT] = TARN_VALUE_INTEGER,
        [TARN_TYPE_FLOAT] = TARN_VALUE_FLOAT,
        [TARN_TYPE_DOUBLE] = TARN_VALUE_DOUBLE,
        [TARN_TYPE_DECIMAL] = TARN_VALUE_DECIMAL,
        [TARN_TYPE_CHAR] = TARN_VALUE_STRING,
        [TARN_TYPE_VARCHAR] = TARN_VALUE_STRING,
        [TARN_TYPE_BINARY] = TARN_VALUE_BINARY,
        [TARN_TYPE_VARBINARY] = TARN_VALUE_BINARY,
        [TARN_TYPE_BLOB] = TARN_VALUE_BINARY,
        [TARN_TYPE_GEOMETRY] = TARN_VALUE_BINARY,
        [TARN_TYPE_GEOGRAPHY] = TARN_VALUE_BINARY,
        [TARN_TYPE_DATE] = TARN_VALUE_DATE,
        [TARN_TYPE_TIME] = TARN_VALUE_TIME,
        [TARN_TYPE_TIMESTAMP] = TARN_VALUE_LOCAL_TIMESTAMP,
        [TARN_TYPE_TIMESTAMP_LTZ] = TARN_VALUE_INSTANT,
        [TARN_TYPE_UUID] = TARN_VALUE_UUID,
    };

    return kinds[type->kind];
}

static const char *find_fault(const tarn_value *value)
{
    const tarn_decimal *decimal = &value->as.decimal;

    switch (value->kind) {
    case TARN_VALUE_DECIMAL:
        if (decimal->scale < 0 || decimal->scale > MAX_DECIMAL_DIGITS)
            return "a scale outside 0 to 38";
        return tarn__count_digits(decimal_unscaled(*decimal)) > MAX_DECIMAL_DIGITS
                   ? "more than 38 digits"
                   : NULL;
    case TARN_VALUE_STRING:
        if (!value->as.string.data && value->as.string.size)
            return "a size but no data";
        return tarn__utf8_is_valid(value->as.string.data, value->as.string.size)
                   ? NULL
                   : "bytes that are not UTF-8";
    case TARN_VALUE_BINARY:
        return !value->as.binary.data && value->as.binary.size ? "a size but no data" : NULL;
    case TARN_VALUE_TIME:
        return value->as.time < 0 || value->as.time >= SECONDS_PER_DAY * NANOS_PER_SECOND
                   ? "nanoseconds outside a day"
                   : NULL;
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return value->as.timestamp.nanos < 0 || value->as.timestamp.nanos >= NANOS_PER_SECOND
                   ? "nanoseconds outside a second"
                   : NULL;
    default:
        return (size_t)value->kind > TARN_VALUE_UUID ? "a kind that does not exist" : NULL;
    }
}

tarn_status tarn__value_check(const tarn_value *value, tarn_error *err)
{
    const char *fault;

    if (!value)
        return tarn__fail(err, TARN_ERR_INVALID, "the value is NULL");
    fault = find_fault(value);
    return fault ? tarn__fail(err, TARN_ERR_INVALID, "the %s value has %s",
                              tarn__value_kind_name(value->kind), fault)
                 : TARN_OK;
}

static tarn_decimal as_decimal(const tarn_value *exact)
{
    return exact->kind == TARN_VALUE_DECIMAL ? exact->as.decimal : decimal_of(exact->as.integer, 0);
}

double tarn__value_to_double(const tarn_value *number)
{
    if (number->kind == TARN_VALUE_INTEGER)
        return (double)number->as.integer;
    if (number->kind == TARN_VALUE_DECIMAL)
        return tarn__decimal_to_double(decimal_unscaled(number->as.decimal),
                                       number->as.decimal.scale);
    return number->as.real;
}

static int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_numbers(const tarn_value *a, const tarn_value *b)
{
    tarn_decimal left;
    tarn_decimal right;

    if (a->kind == TARN_VALUE_INTEGER && b->kind == TARN_VALUE_INTEGER)
        return compare_integers(a->as.integer, b->as.integer);
    if (value_kind_is_floating(a->kind) || value_kind_is_floating(b->kind))
        return compare_doubles(tarn__value_to_double(a), tarn__value_to_double(b));
    left = as_decimal(a);
    right = as_decimal(b);
    return tarn__compare_decimals(decimal_unscaled(left), left.scale, decimal_unscaled(right),
                                  right.scale);
}

int tarn__value_compare(const tarn_value *a, const tarn_value *b)
{
    switch (a->kind) {
    case TARN_VALUE_NULL:
        return 0;
    case TARN_VALUE_BOOLEAN:
        return compare_integers(a->as.boolean, b->as.boolean);
    case TARN_VALUE_STRING:
    case TARN_VALUE_BINARY:
        return compare_bytes(a->as.binary.data, a->as.binary.size, b->as.binary.data,
                             b->as.binary.size);
    case TARN_VALUE_DATE:
        return compare_integers(a->as.date, b->as.date);
    case TARN_VALUE_TIME:
        return compare_integers(a->as.time, b->as.time);
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        if (a->as.timestamp.seconds != b->as.timestamp.seconds)
            return compare_integers(a->as.timestamp.seconds, b->as.timestamp.seconds);
        return compare_integers(a->as.timestamp.nanos, b->as.timestamp.nanos);
    case TARN_VALUE_UUID:
        return memcmp(a->as.uuid, b->as.uuid, sizeof a->as.uuid);
    default:
        return compare_numbers(a, b);
    }
}

bool tarn__value_keep(tarn_value *value, tarn__arena *arena)
{
    if (value->kind != TARN_VALUE_STRING && value->kind != TARN_VALUE_BINARY)
        return true;
    value->as.string.data =
        tarn__arena_strndup(arena, value->as.string.data, value->as.string.size);
    return value->as.string.data != NULL;
}
