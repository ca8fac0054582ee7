/* Text to values, as Spark's ANSI casts read it. */
#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"
#include "variant/encoding.h"
#include "variant/spark_text.h"

#define MAX_ZONE_SECONDS (18 * 3600)

typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

/* Java's trim() drops all up to the blank. Spark's own also drops DEL. */
static bool is_trimmed(char c, bool with_delete)
{
    return (uint8_t)c <= ' ' || (with_delete && c == 0x7F);
}

static cursor trimmed(tarn_str text, bool with_delete)
{
    cursor c = {text.data, text.size ? text.data + text.size : text.data};

    while (c.at < c.end && is_trimmed(*c.at, with_delete))
        c.at++;
    while (c.at < c.end && is_trimmed(c.end[-1], with_delete))
        c.end--;
    return c;
}

static tarn_str rest_of(cursor c)
{
    return (tarn_str){c.at, (size_t)(c.end - c.at)};
}

static bool take(cursor *c, const char *word)
{
    size_t size = strlen(word);

    if ((size_t)(c->end - c->at) < size || memcmp(c->at, word, size) != 0)
        return false;
    c->at += size;
    return true;
}

/* -1 or 1. */
static int take_sign(cursor *c)
{
    return !take(c, "+") && take(c, "-") ? -1 : 1;
}

static bool at_digit(const cursor *c)
{
    return c->at < c->end && ascii_is_digit(*c->at);
}

/* A whole run of digits, of a length within the bounds. */
static bool take_number(cursor *c, int least_digits, int most_digits, int64_t *out)
{
    int digits = 0;

    for (*out = 0; at_digit(c); c->at++) {
        if (++digits > most_digits)
            return false;
        *out = *out * 10 + (*c->at - '0');
    }
    return digits >= least_digits;
}

static bool is_one_of(tarn_str text, const char *const *words)
{
    for (; *words; words++)
        if (tarn__equal_fold(text, *words))
            return true;
    return false;
}

bool tarn__spark_parse_boolean(tarn_str text, bool *out)
{
    static const char *const yes[] = {"t", "true", "y", "yes", "1", NULL};
    static const char *const no[] = {"f", "false", "n", "no", "0", NULL};

    text = rest_of(trimmed(text, true));
    *out = is_one_of(text, yes);
    return *out || is_one_of(text, no);
}

bool tarn__spark_parse_integer(tarn_str text, int64_t *out)
{
    return tarn__parse_int64(rest_of(trimmed(text, true)), out);
}

static bool take_exponent(cursor *c, int64_t *exponent)
{
    int sign = take_sign(c);

    if (!at_digit(c))
        return false;
    for (*exponent = 0; at_digit(c); c->at++)
        *exponent = MIN_OF(*exponent * 10 + (*c->at - '0'), (int64_t)INT32_MAX + 1);
    *exponent *= sign;
    return true;
}

/* What follows `0x` in Java's hexadecimal form, such as `1.8p3`. */
static bool parse_hexadecimal(cursor c, bool as_float, double *out)
{
    bool has_digit = false;
    bool has_point = false;
    uint64_t bits = 0;
    int64_t shift = 0;
    int64_t exponent;

    for (; c.at < c.end && (hex_digit_value(*c.at) >= 0 || (*c.at == '.' && !has_point)); c.at++) {
        int digit = hex_digit_value(*c.at);

        if (digit < 0) {
            has_point = true;
        } else if (bits >> 60 == 0) {
            bits = bits << 4 | (uint64_t)digit;
            shift -= has_point ? 4 : 0;
        } else {
            bits |= digit != 0; /* enough to round rightly */
            shift += has_point ? 0 : 4;
        }
        has_digit |= digit >= 0;
    }
    if (!has_digit || !(take(&c, "p") || take(&c, "P")) || !take_exponent(&c, &exponent))
        return false;
    exponent = MAX_OF(MIN_OF(exponent + shift, 100000), -100000);
    *out = as_float ? ldexpf((float)bits, (int)exponent) : ldexp((double)bits, (int)exponent);
    return c.at == c.end;
}

static bool parse_magnitude(cursor c, bool as_float, double *out)
{
    float narrow;

    if (c.at < c.end && (ascii_lower(c.end[-1]) == 'd' || ascii_lower(c.end[-1]) == 'f'))
        c.end--;
    if (take(&c, "0x") || take(&c, "0X"))
        return parse_hexadecimal(c, as_float, out);
    if (c.at == c.end || *c.at == '+' || *c.at == '-')
        return false;
    if (!as_float)
        return tarn__parse_double(rest_of(c), out);
    if (!tarn__parse_float(rest_of(c), &narrow))
        return false;
    *out = narrow;
    return true;
}

bool tarn__spark_parse_floating(tarn_str text, bool as_float, double *out)
{
    static const char *const infinities[] = {"inf", "infinity", NULL};
    cursor c = trimmed(text, false);
    bool is_bare_nan = tarn__equal_fold(rest_of(c), "nan");
    int sign = take_sign(&c);

    if (is_bare_nan || str_equal(rest_of(c), str_of("NaN"))) {
        *out = NAN;
        return true;
    }
    if (is_one_of(rest_of(c), infinities))
        *out = INFINITY;
    else if (!parse_magnitude(c, as_float, out))
        return false;
    *out *= sign;
    return true;
}

/* The first `kept` digits of a mantissa, padded with zeros, and rounded by the one after. */
static bool round_digits(cursor mantissa, int64_t kept, int128 *out)
{
    int128 limit = tarn__power_of_ten(MAX_DECIMAL_DIGITS - 1);

    *out = 0;
    for (; kept >= 0 && (mantissa.at < mantissa.end || *out != 0); kept--) {
        int digit;

        take(&mantissa, ".");
        digit = mantissa.at < mantissa.end ? *mantissa.at++ - '0' : 0;
        if (kept == 0)
            *out += digit >= 5;
        else if (*out >= limit)
            return false;
        else
            *out = *out * 10 + digit;
    }
    return true;
}

bool tarn__spark_parse_decimal(tarn_str text, int scale, int128 *unscaled)
{
    cursor c = trimmed(text, false);
    int sign = take_sign(&c);
    cursor mantissa = c;
    int64_t whole_digits = 0;
    int64_t exponent = 0;
    bool has_digit;

    for (; at_digit(&c); c.at++)
        whole_digits++;
    has_digit = whole_digits > 0;
    if (take(&c, "."))
        for (; at_digit(&c); c.at++)
            has_digit = true;
    mantissa.end = c.at;
    if ((take(&c, "e") || take(&c, "E")) && !take_exponent(&c, &exponent))
        return false;
    if (!has_digit || c.at < c.end || exponent > INT32_MAX || exponent < -INT32_MAX ||
        !round_digits(mantissa, whole_digits + exponent + scale, unscaled))
        return false;
    *unscaled *= sign;
    return true;
}

/* `[+-]yyyy[-m[-d]]`. Unless it has a day, nothing may follow. */
static bool take_date(cursor *c, int most_year_digits, int64_t *days)
{
    int sign = take_sign(c);
    int64_t year;
    int64_t month = 1;
    int64_t day = 1;

    if (!take_number(c, 4, most_year_digits, &year) ||
        (c->at < c->end && (!take(c, "-") || !take_number(c, 1, 2, &month))) ||
        (c->at < c->end && (!take(c, "-") || !take_number(c, 1, 2, &day))))
        return false;
    year *= sign;
    if (month < 1 || month > 12 || day < 1 || day > tarn__days_in_month(year, (int)month))
        return false;
    *days = tarn__days_from_civil((civil_date){year, (int)month, (int)day});
    return true;
}

bool tarn__spark_parse_date(tarn_str text, int32_t *days)
{
    cursor c = trimmed(text, true);
    int64_t wide;

    if (!take_date(&c, 7, &wide) || wide != (int32_t)wide)
        return false;
    *days = (int32_t)wide;
    return c.at == c.end || take(&c, " ") || take(&c, "T");
}

/* `h[:m[:s[.fraction]]]`. Unless it has seconds, nothing may follow. */
static bool take_time(cursor *c, tarn_timestamp *time)
{
    int64_t hour;
    int64_t minute = 0;
    int64_t second = 0;

    if (!take_number(c, 1, 2, &hour) ||
        (c->at < c->end && (!take(c, ":") || !take_number(c, 1, 2, &minute))) ||
        (c->at < c->end && (!take(c, ":") || !take_number(c, 1, 2, &second))))
        return false;
    *time = (tarn_timestamp){hour * 3600 + minute * 60 + second, 0};
    if (take(c, "."))
        for (int32_t unit = NANOS_PER_SECOND / 10; at_digit(c); c->at++, unit /= 10)
            time->nanos += (*c->at - '0') * unit;
    return hour < 24 && minute < 60 && second < 60;
}

/* `h`, `hh`, `hhmm`, `hhmmss`, `h:m` or `h:mm:ss`, to the end. */
static bool parse_offset(cursor c, int64_t *seconds)
{
    const char *start = c.at;
    int64_t hour;
    int64_t minute = 0;
    int64_t second = 0;
    ptrdiff_t digits;

    if (!take_number(&c, 1, 6, &hour))
        return false;
    digits = c.at - start;
    if (digits == 4 || digits == 6) {
        int64_t packed = digits == 4 ? hour * 100 : hour;

        hour = packed / 10000;
        minute = packed / 100 % 100;
        second = packed % 100;
    } else if (digits > 2 || (take(&c, ":") && !take_number(&c, 1, 2, &minute)) ||
               (take(&c, ":") && !take_number(&c, 2, 2, &second))) {
        return false;
    }
    *seconds = hour * 3600 + minute * 60 + second;
    return c.at == c.end && minute < 60 && second < 60 && *seconds <= MAX_ZONE_SECONDS;
}

static bool parse_zone(cursor c, int64_t *seconds)
{
    int sign;

    *seconds = 0;
    if (take(&c, "Z"))
        return c.at == c.end;
    (void)(take(&c, "UTC") || take(&c, "UT") || take(&c, "GMT"));
    if (c.at == c.end)
        return true;
    if (*c.at != '+' && *c.at != '-')
        return false;
    sign = take_sign(&c);
    if (!parse_offset(c, seconds))
        return false;
    *seconds *= sign;
    return true;
}

bool tarn__spark_parse_timestamp(tarn_str text, bool is_instant, tarn_timestamp *out)
{
    cursor c = trimmed(text, true);
    tarn_timestamp time = {0, 0};
    int64_t offset;
    int64_t days;

    if (!take_date(&c, 6, &days) ||
        (c.at < c.end && (!(take(&c, " ") || take(&c, "T")) || !take_time(&c, &time))) ||
        !parse_zone(trimmed(rest_of(c), false), &offset))
        return false;
    time.seconds += days * SECONDS_PER_DAY - (is_instant ? offset : 0);
    *out = time;
    return true;
}
