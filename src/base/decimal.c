/* Arithmetic on decimals of up to 38 digits. */
#include "base/number.h"

#define E19 ((int128)UINT64_C(10000000000000000000))

static const uint64_t small_powers[] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

int128 tarn__power_of_ten(int exponent)
{
    return exponent < 20 ? (int128)small_powers[exponent] : E19 * small_powers[exponent - 19];
}

int tarn__count_digits(int128 value)
{
    uint128 size = magnitude_of(value) | 1;
    uint64_t high = (uint64_t)(size >> 64);
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)size);
    int guess = bits * 1233 >> 12; /* log10(2) is about 1233 / 4096 */

    return guess + (size >= (uint128)tarn__power_of_ten(guess));
}

static bool fits(int128 value)
{
    return magnitude_of(value) < (uint128)(E19 * E19);
}

static bool scale_up(int128 unscaled, int digits, int128 *out)
{
    if (digits > MAX_DECIMAL_DIGITS ||
        magnitude_of(unscaled) >= (uint128)tarn__power_of_ten(MAX_DECIMAL_DIGITS - digits)) {
        *out = 0;
        return unscaled == 0;
    }
    *out = unscaled * tarn__power_of_ten(digits);
    return true;
}

bool tarn__rescale(int128 unscaled, int from_scale, int to_scale, int128 *out)
{
    int128 divisor;

    if (to_scale >= from_scale)
        return scale_up(unscaled, to_scale - from_scale, out);
    *out = 0;
    if (from_scale - to_scale > MAX_DECIMAL_DIGITS)
        return unscaled == 0;
    divisor = tarn__power_of_ten(from_scale - to_scale);
    *out = unscaled / divisor;
    return *out * divisor == unscaled;
}

bool tarn__rescale_rounding(int128 unscaled, int from_scale, int to_scale, int128 *out)
{
    int128 divisor;

    if (to_scale >= from_scale)
        return scale_up(unscaled, to_scale - from_scale, out);
    *out = 0;
    if (from_scale - to_scale > MAX_DECIMAL_DIGITS)
        return true;
    divisor = tarn__power_of_ten(from_scale - to_scale);
    *out = unscaled / divisor;
    if (magnitude_of(unscaled % divisor) >= (uint128)divisor / 2)
        *out += unscaled < 0 ? -1 : 1;
    return fits(*out);
}

int tarn__compare_decimals(int128 a, int a_scale, int128 b, int b_scale)
{
    int128 scaled;

    /* What overflows on the way to the finer scale is larger than anything that is there. */
    if (a_scale < b_scale) {
        if (!scale_up(a, b_scale - a_scale, &scaled))
            return a < 0 ? -1 : 1;
        a = scaled;
    } else if (b_scale < a_scale) {
        if (!scale_up(b, a_scale - b_scale, &scaled))
            return b < 0 ? 1 : -1;
        b = scaled;
    }
    return (a > b) - (a < b);
}
