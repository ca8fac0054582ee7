/* Numbers to text. */
#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

/* d.ddd * 10^exponent */
typedef struct scientific {
    char digits[NUMBER_TEXT_SIZE];
    size_t count;
    int exponent;
} scientific;

/* Fill backwards from `end`, and return the start. */
static char *put_digits(uint128 value, char *end)
{
    uint64_t rest;

    for (; value > UINT64_MAX; value /= 10)
        *--end = (char)('0' + (int)(value % 10));
    rest = (uint64_t)value;
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    return end;
}

size_t tarn__format_decimal(int128 unscaled, int scale, char *out)
{
    char digits[NUMBER_TEXT_SIZE];
    char *end = digits + sizeof digits;
    char *at = put_digits(magnitude_of(unscaled), end);
    size_t size = 0;

    while (end - at <= scale)
        *--at = '0';
    if (unscaled < 0)
        out[size++] = '-';
    for (; at < end; at++) {
        if (end - at == scale)
            out[size++] = '.';
        out[size++] = *at;
    }
    out[size] = '\0';
    return size;
}

size_t tarn__format_int64(int64_t value, char *out)
{
    return tarn__format_decimal(value, 0, out);
}

/*
 * For a value that has a fraction and is not tiny: hold the fraction exactly in 128 bits, and give
 * out digits until no other value of `precision` bits is nearer to them.
 */
static bool digits_by_fixed_point(double value, int precision, scientific *out)
{
    int exponent;
    uint64_t mantissa = (uint64_t)ldexp(frexp(value, &exponent), precision);
    int shift = precision - exponent + 2; /* two more bits, to hold a quarter of a step */
    uint128 above = 2;
    uint128 below = mantissa == UINT64_C(1) << (precision - 1) ? 1 : 2;
    uint128 one;
    uint128 fraction;
    int64_t whole;

    if (shift < 2 || shift > 120)
        return false;
    one = (uint128)1 << shift;
    whole = (int64_t)(((uint128)mantissa << 2) >> shift);
    fraction = ((uint128)mantissa << 2) & (one - 1);
    out->count = whole ? tarn__format_int64(whole, out->digits) : 0;
    out->exponent = (int)out->count - 1;
    for (bool is_done = fraction == 0; !is_done;) {
        int digit = (int)(fraction * 10 >> shift);
        bool can_round_down;
        bool can_round_up;

        fraction = fraction * 10 & (one - 1);
        above *= 10;
        below *= 10;
        can_round_down = fraction < below;
        can_round_up = fraction + above > one;
        is_done = can_round_down || can_round_up;
        if (can_round_up && (!can_round_down || fraction * 2 + (unsigned)(digit % 2) > one))
            digit++;
        if (digit || out->count)
            out->digits[out->count++] = (char)('0' + digit);
        else
            out->exponent--;
    }
    return true;
}

/* For the rest: ask printf() for more digits until they read back. Java never takes just one. */
static void digits_by_trial(double value, bool is_float, scientific *out)
{
    int fewest = is_float ? 6 : 15;

    if (is_float ? !isnormal((float)value) : !isnormal(value))
        fewest = 2;
    for (int wanted = fewest; wanted <= 17; wanted++) {
        char text[64];
        const char *at = text;

        (void)snprintf(text, sizeof text, "%.*e", wanted - 1, value);
        for (out->count = 0; *at && *at != 'e'; at++)
            if (ascii_is_digit(*at))
                out->digits[out->count++] = *at;
        out->exponent = *at ? (int)strtol(at + 1, NULL, 10) : 0;
        (void)snprintf(text, sizeof text, "%.*se%d", (int)out->count, out->digits,
                       out->exponent - (int)out->count + 1);
        if (is_float ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            return;
    }
}

static size_t lay_out(const scientific *number, char *out)
{
    bool is_plain = number->exponent >= -3 && number->exponent < 7;
    int point = is_plain ? number->exponent + 1 : 1; /* the digits that come before it */
    int count = (int)number->count;
    size_t size = 0;

    while (count > 1 && number->digits[count - 1] == '0')
        count--;
    for (int i = MIN_OF(point - 1, 0); i < MAX_OF(count, point + 1); i++) {
        if (i == point)
            out[size++] = '.';
        out[size++] = (char)(i >= 0 && i < count ? number->digits[i] : '0');
    }
    out[size] = '\0';
    if (is_plain)
        return size;
    out[size++] = 'E';
    return size + tarn__format_int64(number->exponent, out + size);
}

static size_t format_real(double value, bool is_float, char *out)
{
    scientific number = {"0", 1, 0};
    size_t size = 0;

    if (isnan(value))
        return (size_t)(stpcpy(out, "NaN") - out);
    if (signbit(value))
        out[size++] = '-';
    if (isinf(value))
        return (size_t)(stpcpy(out + size, "Infinity") - out);
    value = fabs(value);
    if (value != 0 && !digits_by_fixed_point(value, is_float ? 24 : 53, &number))
        digits_by_trial(value, is_float, &number);
    return size + lay_out(&number, out + size);
}

size_t tarn__format_double(double value, char *out)
{
    return format_real(value, false, out);
}

size_t tarn__format_float(float value, char *out)
{
    return format_real(value, true, out);
}
