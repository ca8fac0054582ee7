#include "base/options.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

typedef struct unit {
    const char *names; /* parted by blanks */
    int64_t times;
    int64_t over;
} unit;

static const unit duration_units[] = {
    {"ms milli millis millisecond milliseconds", 1, 1},
    {"s sec secs second seconds", 1000, 1},
    {"m min minute minutes", 60000, 1},
    {"h hour hours", 3600000, 1},
    {"d day days", 86400000, 1},
    {"\xC2\xB5s micro micros microsecond microseconds", 1, 1000},
    {"ns nano nanos nanosecond nanoseconds", 1, 1000000},
    {0},
};

static const unit size_units[] = {
    {"b bytes", 1, 1},
    {"k kb kib kibibytes", INT64_C(1) << 10, 1},
    {"m mb mib mebibytes", INT64_C(1) << 20, 1},
    {"g gb gib gibibytes", INT64_C(1) << 30, 1},
    {"t tb tib tebibytes", INT64_C(1) << 40, 1},
    {0},
};

/* No name at all means the first unit. */
static const unit *find_unit(const unit *units, tarn_str name)
{
    char wanted[16];

    if (name.size == 0 || name.size >= sizeof wanted)
        return name.size ? NULL : units;
    memcpy(wanted, name.data, name.size);
    wanted[name.size] = '\0';
    for (; units->names; units++)
        for (const char *at = units->names; *at; at += *at == ' ') {
            tarn_str word = {at, strcspn(at, " ")};

            if (tarn__equal_fold(word, wanted))
                return units;
            at += word.size;
        }
    return NULL;
}

static tarn_status read_quantity(const tarn_options *options, const char *key, const unit *units,
                                 const char *expected, int64_t *value, tarn_error *err)
{
    const char *given = tarn_options_get(options, key);
    const unit *found;
    tarn_str text;
    size_t digits;
    int64_t count;

    if (!given)
        return TARN_OK;
    text = tarn__trim(str_of(given));
    digits = strspn(text.data, "0123456789");
    found = find_unit(units, tarn__trim((tarn_str){text.data + digits, text.size - digits}));
    if (!found || !tarn__parse_int64((tarn_str){text.data, digits}, &count) ||
        __builtin_mul_overflow(count, found->times, &count))
        return tarn__fail(err, TARN_ERR_INVALID, "option %s is '%s', but must be %s", key, given,
                          expected);
    *value = count / found->over;
    return TARN_OK;
}

tarn_status tarn__option_millis(const tarn_options *options, const char *key, int64_t *value,
                                tarn_error *err)
{
    /* Long enough to mean "for ever", and safe to add to any clock. */
    const int64_t longest = INT64_MAX / 4;
    tarn_status status = read_quantity(
        options, key, duration_units, "a duration such as '500 ms', '30 s' or '8 min'", value, err);

    if (*value > longest)
        *value = longest;
    return status;
}

tarn_status tarn__option_size(const tarn_options *options, const char *key, int64_t *value,
                              tarn_error *err)
{
    return read_quantity(options, key, size_units, "a size such as '4096' or '128 mb'", value, err);
}

tarn_status tarn__option_bool(const tarn_options *options, const char *key, bool *value,
                              tarn_error *err)
{
    const char *given = tarn_options_get(options, key);
    tarn_str text;

    if (!given)
        return TARN_OK;
    text = tarn__trim(str_of(given));
    if (!tarn__equal_fold(text, "true") && !tarn__equal_fold(text, "false"))
        return tarn__fail(err, TARN_ERR_INVALID, "option %s is '%s', but must be true or false",
                          key, given);
    *value = tarn__equal_fold(text, "true");
    return TARN_OK;
}

tarn_status tarn__option_int(const tarn_options *options, const char *key, int64_t min, int64_t max,
                             int64_t *value, tarn_error *err)
{
    const char *given = tarn_options_get(options, key);
    int64_t parsed;

    if (!given)
        return TARN_OK;
    if (!tarn__parse_int64(tarn__trim(str_of(given)), &parsed) || parsed < min || parsed > max)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "option %s is '%s', but must be a whole number from %" PRId64
                          " to %" PRId64,
                          key, given, min, max);
    *value = parsed;
    return TARN_OK;
}

tarn_status tarn__option_double(const tarn_options *options, const char *key, double min,
                                double max, double *value, tarn_error *err)
{
    const char *given = tarn_options_get(options, key);
    char low[NUMBER_TEXT_SIZE];
    char high[NUMBER_TEXT_SIZE];
    double parsed;

    if (!given)
        return TARN_OK;
    if (tarn__parse_double(tarn__trim(str_of(given)), &parsed) && parsed >= min && parsed <= max) {
        *value = parsed;
        return TARN_OK;
    }
    tarn__format_double(min, low);
    tarn__format_double(max, high);
    return tarn__fail(err, TARN_ERR_INVALID,
                      "option %s is '%s', but must be a number from %s to %s", key, given, low,
                      high);
}
