/* Numbers to and from text, exactly and with no regard for the locale. */
#ifndef TARN_BASE_NUMBER_H
#define TARN_BASE_NUMBER_H

#include <tarn/core.h>

#include "base/bytes.h"

#define MAX_DECIMAL_DIGITS 38

/* Room for what any tarn__format_* function writes. They add a NUL and return the length. */
#define NUMBER_TEXT_SIZE 48

static inline uint128 magnitude_of(int128 value)
{
    return value < 0 ? 0 - (uint128)value : (uint128)value;
}

/* 10^exponent, for 0 to 38. */
int128 tarn__power_of_ten(int exponent);

/* The digits of the magnitude; 1 for zero. */
int tarn__count_digits(int128 value);

/* Change the scale. False if that would drop a digit that is not zero, or pass 38 digits. */
bool tarn__rescale(int128 unscaled, int from_scale, int to_scale, int128 *out);

/* The same, rounding half away from zero. False only past 38 digits. */
bool tarn__rescale_rounding(int128 unscaled, int from_scale, int to_scale, int128 *out);

/* Exact; negative, zero or positive. */
int tarn__compare_decimals(int128 a, int a_scale, int128 b, int b_scale);

/* The nearest double. */
double tarn__decimal_to_double(int128 unscaled, int scale);

/* Parsers take the whole text, with an optional sign and no blanks. False if it does not fit. */
bool tarn__parse_int64(tarn_str text, int64_t *out);

/* `12.50`, `.5`, `1e3`. Keeps the scale as written where it can; the scale is 0 to 38. */
bool tarn__parse_decimal(tarn_str text, int128 *unscaled, int *scale);

/* The same forms, correctly rounded; an infinity if too large. No NaN, Infinity or hexadecimal. */
bool tarn__parse_double(tarn_str text, double *out);
bool tarn__parse_float(tarn_str text, float *out);

size_t tarn__format_int64(int64_t value, char *out);

/* Plain, with all `scale` digits after the point. */
size_t tarn__format_decimal(int128 unscaled, int scale, char *out);

/*
 * The shortest text that reads back the same, laid out as Java's Double.toString() does: `1.0`,
 * `0.001`, `1.0E7`, `1.5E-4`, `NaN`, `-Infinity`. Finite values are valid JSON.
 */
size_t tarn__format_double(double value, char *out);
size_t tarn__format_float(float value, char *out);

#endif
