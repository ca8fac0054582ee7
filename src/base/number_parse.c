/*
 * Text to numbers. strtod() only ever sees digits and an exponent, never a decimal point, which is
 * the one thing in its input that depends on the locale.
 */
#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

/* No double needs more digits than this to be told from the midpoint to its neighbour. */
#define MAX_DECIDING_DIGITS 780
#define MAX_EXPONENT INT64_C(1000000000000)

/* digits * 10^exponent, where `digits` has no leading zero and may have a point inside. */
typedef struct numeral {
    bool is_negative;
    tarn_str digits;
    size_t digit_count;
    int64_t exponent;
} numeral;

static bool take_sign(const char **at, const char *end)
{
    bool is_negative = *at < end && **at == '-';

    if (*at < end && (is_negative || **at == '+'))
        (*at)++;
    return is_negative;
}

static bool scan_exponent(const char *at, const char *end, int64_t *exponent)
{
    bool is_negative = take_sign(&at, end);
    int64_t value = 0;

    if (at == end)
        return false;
    for (; at < end; at++) {
        if (!ascii_is_digit(*at))
            return false;
        value = MIN_OF(value * 10 + (*at - '0'), MAX_EXPONENT);
    }
    *exponent += is_negative ? -value : value;
    return true;
}

static bool scan_numeral(tarn_str text, numeral *out)
{
    const char *at = text.data;
    const char *end;
    bool has_digit = false;
    bool has_point = false;

    if (text.size == 0)
        return false;
    end = at + text.size;
    *out = (numeral){.is_negative = take_sign(&at, end)};
    for (; at < end; at++) {
        if (*at == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!ascii_is_digit(*at))
            break;
        has_digit = true;
        out->exponent -= has_point;
        if (!out->digits.data && *at != '0')
            out->digits.data = at;
        out->digit_count += out->digits.data != NULL;
    }
    if (out->digits.data)
        out->digits.size = (size_t)(at - out->digits.data);
    return has_digit &&
           (at == end || (ascii_lower(*at) == 'e' && scan_exponent(at + 1, end, &out->exponent)));
}

static uint128 value_of_digits(const numeral *number)
{
    uint128 value = 0;

    for (size_t i = 0; i < number->digits.size; i++)
        if (number->digits.data[i] != '.')
            value = value * 10 + (unsigned)(number->digits.data[i] - '0');
    return value;
}

bool tarn__parse_int64(tarn_str text, int64_t *out)
{
    const char *at = text.data;
    const char *end;
    bool is_negative;
    int64_t negated = 0;

    if (text.size == 0)
        return false;
    end = at + text.size;
    is_negative = take_sign(&at, end);
    if (at == end)
        return false;
    for (; at < end; at++)
        if (!ascii_is_digit(*at) || __builtin_mul_overflow(negated, 10, &negated) ||
            __builtin_sub_overflow(negated, *at - '0', &negated))
            return false;
    if (!is_negative && negated == INT64_MIN)
        return false;
    *out = is_negative ? negated : -negated;
    return true;
}

bool tarn__parse_decimal(tarn_str text, int128 *unscaled, int *scale)
{
    numeral number;

    if (!scan_numeral(text, &number))
        return false;
    if (number.digit_count == 0)
        number.exponent = MAX_OF(MIN_OF(number.exponent, 0), -MAX_DECIMAL_DIGITS);
    while (number.digit_count > MAX_DECIMAL_DIGITS || number.exponent < -MAX_DECIMAL_DIGITS) {
        char last = number.digits.data[--number.digits.size];

        if (last == '.')
            continue;
        if (last != '0')
            return false;
        number.digit_count--;
        number.exponent++;
    }
    *scale = (int)MAX_OF(-number.exponent, 0);
    if (number.exponent > MAX_DECIMAL_DIGITS ||
        !tarn__rescale((int128)value_of_digits(&number), (int)-number.exponent, *scale, unscaled))
        return false;
    if (number.is_negative)
        *unscaled = -*unscaled;
    return true;
}

/* digits / 10^scale, where that can be rounded rightly without long arithmetic. */
static bool divide_exactly(uint64_t digits, int64_t scale, double *out)
{
    uint64_t power;
    uint128 dividend;
    uint128 quotient;
    int shift;

    if (scale < 0 || scale > 19)
        return false;
    power = (uint64_t)tarn__power_of_ten((int)scale);
    if (digits <= UINT64_C(1) << 53) {
        *out = (double)digits / (double)power;
        return true;
    }
    /* The quotient has at least 63 bits, so its lowest can stand for the remainder. */
    shift = 64 + __builtin_clzll(digits);
    dividend = (uint128)digits << shift;
    quotient = dividend / power;
    *out = ldexp((double)(quotient | (quotient * power != dividend)), -shift);
    return true;
}

#define SPELLING_SIZE (MAX_DECIDING_DIGITS + 32)

static const char *spell_without_point(const numeral *number, char out[SPELLING_SIZE])
{
    int64_t exponent = number->exponent;
    bool dropped_some = false;
    size_t size = 0;

    out[size++] = number->is_negative ? '-' : '+';
    out[size++] = '0';
    for (size_t i = 0; i < number->digits.size; i++) {
        char digit = number->digits.data[i];

        if (digit == '.')
            continue;
        if (size < MAX_DECIDING_DIGITS) {
            out[size++] = digit;
        } else {
            dropped_some |= digit != '0';
            exponent++;
        }
    }
    if (dropped_some)
        out[size - 1] = '1';
    (void)snprintf(out + size, SPELLING_SIZE - size, "e%lld", (long long)exponent);
    return out;
}

bool tarn__parse_double(tarn_str text, double *out)
{
    char spelling[SPELLING_SIZE];
    numeral number;

    if (!scan_numeral(text, &number))
        return false;
    if (number.digit_count <= 19 &&
        divide_exactly((uint64_t)value_of_digits(&number), -number.exponent, out))
        *out = number.is_negative ? -*out : *out;
    else
        *out = strtod(spell_without_point(&number, spelling), NULL);
    return true;
}

bool tarn__parse_float(tarn_str text, float *out)
{
    char spelling[SPELLING_SIZE];
    numeral number;

    if (!scan_numeral(text, &number))
        return false;
    *out = strtof(spell_without_point(&number, spelling), NULL);
    return true;
}

double tarn__decimal_to_double(int128 unscaled, int scale)
{
    uint128 size = magnitude_of(unscaled);
    char text[NUMBER_TEXT_SIZE + 16];
    size_t length;
    double value;

    if (size <= UINT64_MAX && divide_exactly((uint64_t)size, scale, &value))
        return unscaled < 0 ? -value : value;
    length = tarn__format_decimal(unscaled, 0, text);
    (void)snprintf(text + length, sizeof text - length, "e%d", -scale);
    return strtod(text, NULL);
}
