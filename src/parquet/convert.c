#include "parquet/convert.h"

#include "base/calendar.h"
#include "base/number.h"
#include "column/column.h"

#define DAY_SECONDS INT64_C(86400)
#define DAY_NANOS (DAY_SECONDS * 1000000000)
#define DAY_MICROS (DAY_SECONDS * 1000000)
/* An INT96 is the nanoseconds of a day, and then its Julian number. */
#define JULIAN_DAY_OF_1970 2440588
#define INT96_SIZE 12

size_t tarn__parquet_physical_size(const parquet_node *leaf)
{
    static const uint8_t sizes[] = {
        [PARQUET_BOOLEAN] = 1,        [PARQUET_INT32] = 4, [PARQUET_INT64] = 8,
        [PARQUET_INT96] = INT96_SIZE, [PARQUET_FLOAT] = 4, [PARQUET_DOUBLE] = 8,
        [PARQUET_BYTE_ARRAY] = 0};

    return leaf->physical == PARQUET_FIXED ? (size_t)leaf->type_length : sizes[leaf->physical];
}

size_t tarn__parquet_slot_size(const parquet_node *leaf)
{
    return leaf->type->kind == TARN_TYPE_BOOLEAN ? 1 : tarn__column_width(leaf->type);
}

bool tarn__parquet_is_verbatim(const parquet_node *leaf)
{
    return leaf->type->kind != TARN_TYPE_DECIMAL && !leaf->annotation.is_unsigned &&
           tarn__parquet_physical_size(leaf) == tarn__parquet_slot_size(leaf);
}

/* ---- Reading ---- */

static tarn_status out_of_range(const parquet_node *leaf, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "a value is out of range for %s",
                      leaf->annotation.is_unsigned ? "its unsigned type"
                                                   : tarn__type_label(leaf->type).text);
}

static bool decimals_are_valid(const tarn_type *type, const uint8_t *slots, size_t count)
{
    int128 limit = tarn__power_of_ten(type->precision);
    bool valid = true;

    for (size_t i = 0; i < count; i++) {
        int128 value = load_i128(slots + 16 * i);

        valid &= value < limit && value > -limit;
    }
    return valid;
}

tarn_status tarn__parquet_decimal_slot(const parquet_node *leaf, tarn_bytes bytes, uint8_t *out,
                                       tarn_error *err)
{
    /* A leading byte may only repeat the sign of the next. */
    while (bytes.size > sizeof(int128) && bytes.data[0] == (bytes.data[1] & 0x80 ? 0xFF : 0)) {
        bytes.data++;
        bytes.size--;
    }
    if (bytes.size == 0)
        return tarn__fail(err, TARN_ERR_CORRUPT, "a decimal has no bytes");
    int128 value = load_signed_be(bytes.data, MIN_OF(bytes.size, sizeof value));

    if (bytes.size > sizeof value ||
        (bytes.size == sizeof value && (value >= tarn__power_of_ten(MAX_DECIMAL_DIGITS) ||
                                        value <= -tarn__power_of_ten(MAX_DECIMAL_DIGITS))))
        return tarn__fail(err, TARN_ERR_CORRUPT, "a decimal has more than 38 digits");
    store_i128(out, value);
    return decimals_are_valid(leaf->type, out, 1) ? TARN_OK : out_of_range(leaf, err);
}

static float half_to_float(uint16_t half)
{
    uint32_t exponent = half >> 10 & 0x1FU;
    uint32_t fraction = half & 0x3FFU;
    uint32_t bits = (exponent == 0x1F ? 0xFF : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude = exponent == 0 ? (float)fraction * 0x1p-24F : load_f32(&bits);

    return half & 0x8000 ? -magnitude : magnitude;
}

static tarn_status fixed_to_slots(const parquet_node *leaf, const uint8_t *in, size_t count,
                                  uint8_t *out, tarn_error *err)
{
    size_t size = (size_t)leaf->type_length;
    tarn_status status = TARN_OK;

    for (size_t i = 0; i < count && status == TARN_OK; i++, in += size) {
        if (leaf->type->kind == TARN_TYPE_FLOAT)
            store_f32(out + 4 * i, half_to_float(load_u16(in)));
        else
            status = tarn__parquet_decimal_slot(leaf, (tarn_bytes){in, size}, out + 16 * i, err);
    }
    return status;
}

static tarn_status int96_to_slots(const parquet_node *leaf, const uint8_t *in, size_t count,
                                  uint8_t *out, tarn_error *err)
{
    for (size_t i = 0; i < count; i++, in += INT96_SIZE) {
        int64_t days = (int64_t)load_i32(in + 8) - JULIAN_DAY_OF_1970;
        int64_t nanos = load_i64(in);

        if (tarn__column_has_wide_ticks(leaf->type))
            store_i128(out + 16 * i, (int128)days * DAY_NANOS + nanos);
        else if (nanos % 1000 != 0)
            return tarn__fail(
                err, TARN_ERR_UNSUPPORTED,
                "a timestamp has nanoseconds, though the footer says that Spark wrote it");
        else /* Spark's arithmetic wraps, and reading undoes that */
            store_u64(out + 8 * i, (uint64_t)days * DAY_MICROS + (uint64_t)(nanos / 1000));
    }
    return TARN_OK;
}

/* To a slot of `size` bytes, if every value is from `least` to `most`. */
static inline bool narrow(const uint8_t *in, size_t count, int32_t least, int32_t most, size_t size,
                          uint8_t *out)
{
    bool fits = true;

    for (size_t i = 0; i < count; i++) {
        int32_t value = load_i32(in + 4 * i);

        fits &= value >= least && value <= most;
        memcpy(out + size * i, &value, size);
    }
    return fits;
}

static bool int32_to_slots(const parquet_node *leaf, const uint8_t *in, size_t count, uint8_t *out)
{
    switch (leaf->type->kind) {
    case TARN_TYPE_TINYINT:
        return narrow(in, count, INT8_MIN, INT8_MAX, 1, out);
    case TARN_TYPE_SMALLINT:
        return leaf->annotation.is_unsigned ? narrow(in, count, 0, UINT8_MAX, 2, out)
                                            : narrow(in, count, INT16_MIN, INT16_MAX, 2, out);
    case TARN_TYPE_INT: /* a signed one is verbatim */
        return narrow(in, count, 0, UINT16_MAX, 4, out);
    case TARN_TYPE_BIGINT:
        for (size_t i = 0; i < count; i++)
            store_i64(out + 8 * i, load_u32(in + 4 * i));
        return true;
    case TARN_TYPE_TIME:
        for (size_t i = 0; i < count; i++)
            store_i64(out + 8 * i, (int64_t)load_i32(in + 4 * i) * 1000);
        return true;
    default:
        for (size_t i = 0; i < count; i++)
            store_i128(out + 16 * i, load_i32(in + 4 * i));
        return true;
    }
}

static bool times_are_valid(const tarn_type *type, const uint8_t *slots, size_t count)
{
    uint64_t day = (uint64_t)(DAY_SECONDS * tarn__column_ticks_per_second(type));
    bool valid = true;

    for (size_t i = 0; i < count; i++)
        valid &= load_u64(slots + 8 * i) < day;
    return valid;
}

static bool are_trusted(const parquet_node *leaf, const uint8_t *in, size_t count)
{
    size_t size = tarn__parquet_physical_size(leaf);
    bool trusted = true;

    for (size_t i = 0; i < count; i++, in += size) {
        int64_t value = size == INT96_SIZE ? (int64_t)load_i32(in + 8) - JULIAN_DAY_OF_1970
                        : size == 8        ? load_i64(in)
                                           : load_i32(in);

        trusted &= value >= leaf->trusted.least && value <= leaf->trusted.most;
    }
    return trusted;
}

/* The Gregorian day that has the year, month and day which `days` has in the Julian calendar. */
static int64_t julian_to_gregorian(int64_t days)
{
    /* Years start on 1 March here, so that a leap day is the last of its four years. */
    int64_t since_year_0 = days + 719470;
    int64_t year = floor_divide(4 * since_year_0 + 3, 1461);
    int64_t day_of_year = since_year_0 - floor_divide(1461 * year, 4);

    return tarn__days_from_civil((civil_date){year, 3, 1}) + day_of_year;
}

static bool convert_julian_dates(uint8_t *slots, size_t count)
{
    for (size_t i = 0; i < count; i++, slots += 4) {
        int64_t days = load_i32(slots);

        days = days < FIRST_GREGORIAN_DAY ? julian_to_gregorian(days) : days;
        if (days < INT32_MIN)
            return false;
        store_i32(slots, (int32_t)days);
    }
    return true;
}

tarn_status tarn__parquet_to_slots(const parquet_node *leaf, const uint8_t *in, size_t count,
                                   uint8_t *out, tarn_error *err)
{
    if (leaf->trusted.refusal && !are_trusted(leaf, in, count))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED, "%s", leaf->trusted.refusal);
    if (tarn__parquet_is_verbatim(leaf)) {
        memcpy(out, in, count * tarn__parquet_physical_size(leaf));
    } else if (leaf->physical == PARQUET_FIXED) {
        return fixed_to_slots(leaf, in, count, out, err);
    } else if (leaf->physical == PARQUET_INT96) {
        return int96_to_slots(leaf, in, count, out, err);
    } else if (leaf->physical == PARQUET_INT64) {
        bool is_unsigned = leaf->annotation.is_unsigned;

        for (size_t i = 0; i < count; i++, in += 8)
            store_i128(out + 16 * i, is_unsigned ? (int128)load_u64(in) : (int128)load_i64(in));
    } else if (!int32_to_slots(leaf, in, count, out)) {
        return out_of_range(leaf, err);
    }
    if ((leaf->type->kind == TARN_TYPE_TIME && !times_are_valid(leaf->type, out, count)) ||
        (leaf->type->kind == TARN_TYPE_DECIMAL && !decimals_are_valid(leaf->type, out, count)) ||
        (leaf->has_julian_dates && !convert_julian_dates(out, count)))
        return out_of_range(leaf, err);
    return TARN_OK;
}

/* ---- Writing ---- */

static tarn_status times_to_millis(const tarn_type *type, const uint8_t *in, size_t count,
                                   uint8_t *out, tarn_error *err)
{
    int64_t ticks = tarn__column_ticks_per_second(type) / 1000;

    for (size_t i = 0; i < count; i++) {
        if (load_i64(in + 8 * i) % ticks != 0)
            return tarn__fail(err, TARN_ERR_TYPE,
                              "a time has digits past the milliseconds that Paimon stores");
        store_i32(out + 4 * i, (int32_t)(load_i64(in + 8 * i) / ticks));
    }
    return TARN_OK;
}

static tarn_status slots_to_int96(const uint8_t *in, size_t count, uint8_t *out, tarn_error *err)
{
    for (size_t i = 0; i < count; i++, out += INT96_SIZE) {
        int128 nanos = load_i128(in + 16 * i);
        int64_t in_day = (int64_t)(nanos % DAY_NANOS);
        int128 day = nanos / DAY_NANOS - (in_day < 0) + JULIAN_DAY_OF_1970;

        if (day != (int32_t)day)
            return tarn__fail(err, TARN_ERR_TYPE, "a timestamp is too far away for an INT96");
        store_i64(out, in_day < 0 ? in_day + DAY_NANOS : in_day);
        store_i32(out + 8, (int32_t)day);
    }
    return TARN_OK;
}

tarn_status tarn__parquet_from_slots(const parquet_node *leaf, const uint8_t *in, size_t count,
                                     uint8_t *out, tarn_error *err)
{
    size_t size = tarn__parquet_physical_size(leaf);
    size_t slot = tarn__parquet_slot_size(leaf);

    if (leaf->type->kind == TARN_TYPE_TIME && leaf->physical == PARQUET_INT32)
        return times_to_millis(leaf->type, in, count, out, err);
    if (leaf->physical == PARQUET_INT96)
        return slots_to_int96(in, count, out, err);
    for (size_t i = 0; i < count; i++, in += slot, out += size) {
        if (tarn__column_has_wide_ticks(leaf->type) && load_i128(in) != load_i64(in))
            return tarn__fail(err, TARN_ERR_TYPE,
                              "a timestamp is outside the years 1677 to 2262, which Parquet's "
                              "nanoseconds span; cast it to microseconds");
        if (leaf->physical == PARQUET_FIXED)
            store_signed_be(out, size, load_i128(in));
        else if (leaf->physical == PARQUET_INT64)
            store_i64(out, load_i64(in));
        else
            store_i32(out, slot == 1 ? (int8_t)*in : slot == 2 ? load_i16(in) : load_i32(in));
    }
    return TARN_OK;
}
