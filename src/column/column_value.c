/* A scalar column's slots, to and from tarn_value. */
#include "column/column.h"

#include "base/calendar.h"
#include "base/number.h"
#include "types/value.h"

tarn_timestamp tarn__column_timestamp(const tarn_type *type, int128 slot)
{
    tarn_timestamp time;

    if (slot == (int64_t)slot)
        return timestamp_from_ticks((int64_t)slot, tarn__column_ticks_per_second(type));
    time = timestamp_from_ticks((int64_t)(slot % NANOS_PER_SECOND), NANOS_PER_SECOND);
    time.seconds += (int64_t)(slot / NANOS_PER_SECOND);
    return time;
}

tarn_value tarn__column_value(const tarn_column *column, size_t row)
{
    const tarn_type *type = column->type;
    tarn_value value = {.kind = tarn__value_kind_of_type(type)};
    size_t width = tarn__column_width(type);
    const uint8_t *slot;

    if (value.kind == TARN_VALUE_NULL || tarn__column_is_null(column, row))
        return (tarn_value){.kind = TARN_VALUE_NULL};
    slot = column->values.data + row * width;
    switch (value.kind) {
    case TARN_VALUE_BOOLEAN:
        return value_of_boolean(bit_get(column->values.data, row));
    case TARN_VALUE_INTEGER:
        return value_of_integer((int64_t)column_slot(slot, width, 0));
    case TARN_VALUE_DECIMAL:
        return value_of_decimal(load_i128(slot), type->scale);
    case TARN_VALUE_FLOAT:
    case TARN_VALUE_DOUBLE:
        value.as.real = width == 4 ? load_f32(slot) : load_f64(slot);
        break;
    case TARN_VALUE_DATE:
        value.as.date = load_i32(slot);
        break;
    case TARN_VALUE_TIME:
        /* Unsigned, since a damaged file may hold anything. */
        value.as.time = (int64_t)(load_u64(slot) * (uint64_t)(NANOS_PER_SECOND /
                                                              tarn__column_ticks_per_second(type)));
        break;
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        value.as.timestamp = tarn__column_timestamp(type, column_slot(slot, width, 0));
        break;
    case TARN_VALUE_UUID:
        memcpy(value.as.uuid, slot, sizeof value.as.uuid);
        break;
    default:
        value.as.binary = tarn__column_bytes(column, row);
    }
    return value;
}

static bool store_ticks(const tarn_type *type, tarn_timestamp time, uint8_t *slot)
{
    int64_t per_second = tarn__column_ticks_per_second(type);
    int64_t ticks;
    bool fits;

    if (tarn__column_has_wide_ticks(type)) {
        store_i128(slot, (int128)time.seconds * NANOS_PER_SECOND + time.nanos);
        return true;
    }
    fits = tarn__timestamp_to_ticks(time, per_second, &ticks);
    store_i64(slot, ticks);
    return fits && time.nanos % (NANOS_PER_SECOND / per_second) == 0;
}

/* A narrow integer is the first bytes of its wide form. False if the value does not fit. */
static bool store_slot(const tarn_type *type, const tarn_value *value, uint8_t slot[16])
{
    int128 unscaled;

    switch (value->kind) {
    case TARN_VALUE_INTEGER:
        store_i64(slot, value->as.integer);
        return column_slot(slot, tarn__column_width(type), 0) == value->as.integer;
    case TARN_VALUE_DECIMAL:
        if (!tarn__rescale(decimal_unscaled(value->as.decimal), value->as.decimal.scale,
                           type->scale, &unscaled))
            return false;
        store_i128(slot, unscaled);
        return tarn__count_digits(unscaled) <= type->precision;
    case TARN_VALUE_FLOAT:
        store_f32(slot, (float)value->as.real);
        return true;
    case TARN_VALUE_DOUBLE:
        store_f64(slot, value->as.real);
        return true;
    case TARN_VALUE_DATE:
        store_i32(slot, value->as.date);
        return true;
    case TARN_VALUE_TIME:
        return store_ticks(type, timestamp_from_ticks(value->as.time, NANOS_PER_SECOND), slot);
    case TARN_VALUE_UUID:
        memcpy(slot, value->as.uuid, sizeof value->as.uuid);
        return true;
    default:
        return store_ticks(type, value->as.timestamp, slot);
    }
}

static tarn_status fail_misfit(const tarn_type *type, const tarn_value *value, tarn_error *err)
{
    tarn__buf text = {0};

    tarn__value_write_text(value, &text);
    tarn_error_set(err, TARN_ERR_TYPE, "%s does not fit %s",
                   tarn__buf_text(&text) ? (char *)text.data : "the value",
                   tarn__type_label(type).text);
    tarn__buf_free(&text);
    return TARN_ERR_TYPE;
}

tarn_status tarn__column_append_value(tarn_column *column, const tarn_value *value, tarn_error *err)
{
    uint8_t slot[16];
    bool ok;

    if (value->kind == TARN_VALUE_NULL)
        return tarn__column_append_nulls(column, 1, err);
    if (value->kind != tarn__value_kind_of_type(column->type))
        return tarn__fail(err, TARN_ERR_TYPE, "expected %s, but the value is of kind %s",
                          tarn__type_label(column->type).text, tarn__value_kind_name(value->kind));
    if (value->kind == TARN_VALUE_STRING || value->kind == TARN_VALUE_BINARY)
        return tarn__column_append_bytes(column, value->as.binary.data, value->as.binary.size, err);

    if (value->kind == TARN_VALUE_BOOLEAN) {
        ok = column->length % 8 || tarn__buf_append_byte(&column->values, 0);
        if (ok)
            bit_put(column->values.data, column->length, value->as.boolean);
    } else if (store_slot(column->type, value, slot)) {
        ok = tarn__buf_append(&column->values, slot, tarn__column_width(column->type));
    } else {
        return fail_misfit(column->type, value, err);
    }
    return ok && tarn__column_add_valid(column, 1) ? TARN_OK : tarn__out_of_memory(err);
}
