/* Values to text, as Spark spells them. */
#include "base/calendar.h"
#include "base/number.h"
#include "types/value.h"
#include "variant/spark_text.h"
#include "variant/store.h"

static bool write_date(int64_t days, tarn__buf *out)
{
    civil_date date = tarn__civil_from_days(days);
    const char *sign = date.year > 9999 ? "+" : "";

    return tarn__buf_printf(out, "%s%04lld-%02d-%02d", date.year < 0 ? "-" : sign,
                            (long long)(date.year < 0 ? -date.year : date.year), date.month,
                            date.day);
}

static bool write_time(int64_t nanos, tarn__buf *out)
{
    int seconds = (int)(nanos / NANOS_PER_SECOND);

    if (!tarn__buf_printf(out, "%02d:%02d:%02d.%09d", seconds / 3600, seconds / 60 % 60,
                          seconds % 60, (int)(nanos % NANOS_PER_SECOND)))
        return false;
    while (out->data[out->size - 1] == '0')
        out->size--;
    if (out->data[out->size - 1] == '.')
        out->size--;
    return true;
}

static bool write_timestamp(tarn_timestamp time, tarn__buf *out)
{
    return write_date(floor_divide(time.seconds, SECONDS_PER_DAY), out) &&
           tarn__buf_append_byte(out, ' ') &&
           write_time(floor_modulo(time.seconds, SECONDS_PER_DAY) * NANOS_PER_SECOND + time.nanos,
                      out);
}

static bool write_decimal(tarn_decimal decimal, tarn__buf *out)
{
    char text[NUMBER_TEXT_SIZE];
    int128 unscaled = decimal_unscaled(decimal);
    int scale = decimal.scale;

    tarn__strip_zeros(&unscaled, &scale);
    return tarn__buf_append(out, text, tarn__format_decimal(unscaled, scale, text));
}

bool tarn__spark_write_text(const tarn_value *value, tarn__buf *out)
{
    switch (value->kind) {
    case TARN_VALUE_DECIMAL:
        return write_decimal(value->as.decimal, out);
    case TARN_VALUE_DATE:
        return write_date(value->as.date, out);
    case TARN_VALUE_TIME:
        return write_time(value->as.time, out);
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return write_timestamp(value->as.timestamp, out);
    default:
        return tarn__value_write_text(value, out);
    }
}

bool tarn__spark_write_json_string(tarn_str text, tarn__buf *out)
{
    static const char letters['\\' + 1] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                           ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    size_t written = 0;

    tarn__buf_append_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];

        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        tarn__buf_append(out, text.data + written, i - written);
        written = i + 1;
        if (letters[byte])
            tarn__buf_printf(out, "\\%c", letters[byte]);
        else
            tarn__buf_printf(out, "\\u%04X", byte);
    }
    tarn__buf_append(out, text.data + written, text.size - written);
    return tarn__buf_append_byte(out, '"') && !out->failed;
}

bool tarn__spark_write_json(const tarn_value *value, tarn__buf *out)
{
    switch (value->kind) {
    case TARN_VALUE_STRING:
        return tarn__spark_write_json_string(value->as.string, out);
    case TARN_VALUE_DECIMAL:
        return write_decimal(value->as.decimal, out);
    case TARN_VALUE_DATE:
    case TARN_VALUE_TIME:
    case TARN_VALUE_INSTANT:
    case TARN_VALUE_LOCAL_TIMESTAMP:
        return tarn__buf_append_byte(out, '"') && tarn__spark_write_text(value, out) &&
               tarn__buf_append_text(out, value->kind == TARN_VALUE_INSTANT ? "+00:00\"" : "\"");
    default:
        return tarn__value_write_json(value, out);
    }
}
