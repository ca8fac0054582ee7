/* Single scalars out of Arrow arrays. */
#include <math.h>

#include "base/calendar.h"
#include "base/number.h"
#include "column/arrow_field.h"
#include "types/value.h"

/* A view is a length, and either the bytes or a prefix, a buffer's number and an offset. */
#define MAX_INLINE_VIEW 12

int128 tarn__arrow_integer(const arrow_field *field, const struct ArrowArray *array, size_t buffer,
                           size_t row)
{
    const uint8_t *slot =
        (const uint8_t *)array->buffers[buffer] + ((size_t)array->offset + row) * field->width;
    int128 low = column_slot(slot, MIN_OF(field->width, sizeof low), 0);

    if (field->layout == ARROW_UNSIGNED)
        return low & (((int128)1 << 8 * field->width) - 1);
    /* 256 bits that do not fit become a number that is too long for any decimal. */
    if (field->width > sizeof low && load_i128(slot + sizeof low) != low >> 127)
        return tarn__power_of_ten(MAX_DECIMAL_DIGITS);
    return low;
}

static double half_to_double(uint16_t half)
{
    int exponent = half >> 10 & 0x1F;
    int fraction = half & 0x3FF;
    double magnitude = ldexp(exponent ? fraction + 0x400 : fraction, MAX_OF(exponent, 1) - 25);

    if (exponent == 0x1F)
        magnitude = fraction ? NAN : INFINITY;
    return half & 0x8000 ? -magnitude : magnitude;
}

static double read_float(const uint8_t *slot, size_t width)
{
    if (width == 2)
        return half_to_double(load_u16(slot));
    return width == 4 ? load_f32(slot) : load_f64(slot);
}

static bool read_view(const struct ArrowArray *array, const uint8_t *view, tarn_bytes *out)
{
    int64_t size = load_i32(view);
    int64_t buffer = load_i32(view + 8);
    int64_t offset = load_i32(view + 12);
    const int64_t *sizes = array->buffers[array->n_buffers - 1];

    *out = (tarn_bytes){view + 4, (size_t)size};
    if (size <= MAX_INLINE_VIEW)
        return size >= 0;
    if (buffer < 0 || buffer >= array->n_buffers - 3 || offset < 0 || offset + size > sizes[buffer])
        return false;
    out->data = (const uint8_t *)array->buffers[2 + buffer] + offset;
    return true;
}

static bool read_bytes(const arrow_field *field, const struct ArrowArray *array, size_t row,
                       tarn_bytes *out)
{
    int128 start = tarn__arrow_integer(field, array, 1, row);
    int128 end = tarn__arrow_integer(field, array, 1, row + 1);

    *out = (tarn_bytes){(const uint8_t *)"", 0};
    if (start < 0 || end < start || (end > start && !array->buffers[2]))
        return false;
    if (end > start)
        *out = (tarn_bytes){(const uint8_t *)array->buffers[2] + start, (size_t)(end - start)};
    return true;
}

static bool interpret_integer(const arrow_field *field, int128 number, tarn_value *out)
{
    switch (out->kind) {
    case TARN_VALUE_INTEGER:
        out->as.integer = (int64_t)number;
        return true;
    case TARN_VALUE_DECIMAL:
        if (field->scale < 0 && !tarn__rescale(number, 0, -field->scale, &number))
            return false;
        *out = value_of_decimal(number, field->type->scale);
        return tarn__count_digits(number) <= MAX_DECIMAL_DIGITS;
    case TARN_VALUE_DATE:
        out->as.date = (int32_t)(number / field->ticks);
        return (int128)out->as.date * field->ticks == number;
    case TARN_VALUE_TIME:
        out->as.time = (int64_t)(number * (NANOS_PER_SECOND / field->ticks));
        return number >= 0 && number / field->ticks < SECONDS_PER_DAY;
    default:
        out->as.timestamp = timestamp_from_ticks((int64_t)number, field->ticks);
        return true;
    }
}

bool tarn__arrow_value(const arrow_field *field, const struct ArrowArray *array, size_t row,
                       tarn_value *out)
{
    size_t position = (size_t)array->offset + row;
    const uint8_t *slots = array->buffers[1];

    out->kind = tarn__value_kind_of_type(field->type);
    switch (field->layout) {
    case ARROW_BITS:
        out->as.boolean = bit_get(slots, position);
        return true;
    case ARROW_FLOATS:
        out->as.real = read_float(slots + position * field->width, field->width);
        return true;
    case ARROW_FIXED_BYTES:
        out->kind = TARN_VALUE_BINARY;
        out->as.binary = (tarn_bytes){slots + position * field->width, field->width};
        return true;
    case ARROW_BYTES:
        out->kind = TARN_VALUE_BINARY;
        return read_bytes(field, array, row, &out->as.binary);
    case ARROW_BYTE_VIEWS:
        out->kind = TARN_VALUE_BINARY;
        return read_view(array, slots + position * field->width, &out->as.binary);
    default:
        return interpret_integer(field, tarn__arrow_integer(field, array, 1, row), out);
    }
}
