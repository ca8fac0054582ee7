#include "serve/filter_literal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "serve/request.h"

#define MAX_DECIMAL_DIGITS 38
#define NANOS_PER_SECOND INT64_C(1000000000)

__extension__ typedef unsigned __int128 uint128;

typedef struct literal_kind {
    const char *name;
    tarn_value_kind kind;
    const char *expected;
    bool is_hex;
} literal_kind;

static const literal_kind KINDS[] = {
    {"null", TARN_VALUE_NULL, "null"},
    {"boolean", TARN_VALUE_BOOLEAN, "true or false"},
    {"integer", TARN_VALUE_INTEGER, "a whole number"},
    {"decimal", TARN_VALUE_DECIMAL, "a string of up to 38 digits, such as \"-1.50\""},
    {"float", TARN_VALUE_FLOAT, "a number, \"NaN\", \"Infinity\" or \"-Infinity\""},
    {"double", TARN_VALUE_DOUBLE, "a number, \"NaN\", \"Infinity\" or \"-Infinity\""},
    {"string", TARN_VALUE_STRING, "a string"},
    {"string_hex", TARN_VALUE_STRING, "a string of hexadecimal bytes", true},
    {"binary", TARN_VALUE_BINARY, "a string of hexadecimal bytes", true},
    {"uuid", TARN_VALUE_UUID, "a string such as \"00112233-4455-6677-8899-aabbccddeeff\""},
    {"date", TARN_VALUE_DATE, "the days since 1970, in 32 bits"},
    {"time", TARN_VALUE_TIME, "the nanoseconds since midnight"},
    {"instant", TARN_VALUE_INSTANT, "[seconds, nanoseconds]"},
    {"local_timestamp", TARN_VALUE_LOCAL_TIMESTAMP, "[seconds, nanoseconds]"},
};

static bool read_integer(const json_t *json, int64_t min, int64_t max, int64_t *out)
{
    *out = json_integer_value(json);
    return json_is_integer(json) && *out >= min && *out <= max;
}

static bool read_decimal(const char *text, tarn_decimal *out)
{
    static const char DIGITS[] = "0123456789";
    bool is_negative = *text == '-';
    const char *whole = text + is_negative;
    const char *point = whole + strspn(whole, DIGITS);
    size_t scale = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    const char *first = whole + strspn(whole, "0");
    uint128 unscaled = 0;

    if (point == whole || point[scale ? scale + 1 : 0] ||
        (size_t)(point - first) + scale > MAX_DECIMAL_DIGITS)
        return false;
    for (const char *at = first; *at; at++)
        if (at != point)
            unscaled = 10 * unscaled + (unsigned)(*at - '0');
    if (is_negative)
        unscaled = -unscaled;
    *out = (tarn_decimal){(uint64_t)unscaled, (int64_t)(unscaled >> 64), (int32_t)scale};
    return true;
}

static bool read_real(const json_t *json, const char *text, double *out)
{
    if (json_is_number(json))
        *out = json_number_value(json);
    else if (strcmp(text, "NaN") == 0)
        *out = NAN;
    else if (strcmp(text, "Infinity") == 0)
        *out = INFINITY;
    else if (strcmp(text, "-Infinity") == 0)
        *out = -INFINITY;
    else
        return false;
    return true;
}

/* Exactly `count` bytes. */
static bool read_hex(const char *text, size_t count, uint8_t *out)
{
    for (size_t i = 0; i < count; i++, text += 2) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        const char digits[] = {text[0], text[1], '\0'};

        out[i] = (uint8_t)strtol(digits, NULL, 16);
    }
    return true;
}

static bool read_uuid(const char *text, uint8_t *out)
{
    static const size_t GROUP_SIZES[] = {4, 2, 2, 2, 6};

    for (size_t i = 0; i < 5; i++) {
        if (!read_hex(text, GROUP_SIZES[i], out))
            return false;
        out += GROUP_SIZES[i];
        text += 2 * GROUP_SIZES[i];
        if (*text++ != (i < 4 ? '-' : '\0'))
            return false;
    }
    return true;
}

static bool read_timestamp(const json_t *json, tarn_timestamp *out)
{
    int64_t nanos;

    if (json_array_size(json) != 2 ||
        !read_integer(json_array_get(json, 0), INT64_MIN, INT64_MAX, &out->seconds) ||
        !read_integer(json_array_get(json, 1), 0, NANOS_PER_SECOND - 1, &nanos))
        return false;
    out->nanos = (int32_t)nanos;
    return true;
}

/* `bytes` has room for the value if it is in hexadecimal, and is otherwise NULL. */
static bool read_value(const json_t *json, uint8_t *bytes, tarn_value *out)
{
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    size_t size = json_string_length(json);
    int64_t days;
    bool is_valid;

    switch (out->kind) {
    case TARN_VALUE_BOOLEAN:
        out->as.boolean = json_is_true(json);
        return json_is_boolean(json);
    case TARN_VALUE_INTEGER:
        return read_integer(json, INT64_MIN, INT64_MAX, &out->as.integer);
    case TARN_VALUE_DECIMAL:
        return read_decimal(text, &out->as.decimal);
    case TARN_VALUE_FLOAT:
        is_valid = read_real(json, text, &out->as.real);
        out->as.real = (float)out->as.real;
        return is_valid;
    case TARN_VALUE_DOUBLE:
        return read_real(json, text, &out->as.real);
    case TARN_VALUE_STRING:
        out->as.string = bytes ? (tarn_str){(const char *)bytes, size / 2} : (tarn_str){text, size};
        return json_is_string(json) &&
               (!bytes || (size % 2 == 0 && read_hex(text, size / 2, bytes)));
    case TARN_VALUE_BINARY:
        out->as.binary = (tarn_bytes){bytes, size / 2};
        return bytes && json_is_string(json) && size % 2 == 0 && read_hex(text, size / 2, bytes);
    case TARN_VALUE_UUID:
        return read_uuid(text, out->as.uuid);
    case TARN_VALUE_DATE:
        is_valid = read_integer(json, INT32_MIN, INT32_MAX, &days);
        out->as.date = (int32_t)days;
        return is_valid;
    case TARN_VALUE_TIME:
        return read_integer(json, 0, 86400 * NANOS_PER_SECOND - 1, &out->as.time);
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return read_timestamp(json, &out->as.timestamp);
    default:
        return json_is_null(json);
    }
}

tarn_status serve_literal_read(const char *kind, const json_t *json, tarn_value *out, void **owned,
                               tarn_error *err)
{
    *owned = NULL;
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
        if (strcmp(KINDS[i].name, kind) != 0)
            continue;
        if (KINDS[i].is_hex && !(*owned = malloc(json_string_length(json) / 2 + 1)))
            return serve_out_of_memory(err);
        *out = (tarn_value){.kind = KINDS[i].kind};
        if (!read_value(json, *owned, out))
            return serve_fail(err, TARN_ERR_INVALID, "in the filter, '%s' takes %s", kind,
                              KINDS[i].expected);
        return TARN_OK;
    }
    return serve_fail(err, TARN_ERR_INVALID, "the filter cannot have '%.100s' here", kind);
}
