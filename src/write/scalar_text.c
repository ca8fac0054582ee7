#include "write/scalar_text.h"

#include <math.h>

#include "base/number.h"
#include "base/remedy.h"
#include "base/text.h"
#include "base/utf8.h"
#include "types/value.h"
#include "write/dates.h"

#define MAX_SHOWN_CHARACTERS 48

/* 42, and also 42.0 and 4.2e1. */
static bool read_integer(tarn_str text, int64_t *out)
{
    int128 unscaled = 0;
    int scale = 0;

    if (tarn__parse_int64(text, out))
        return true;
    if (!tarn__parse_decimal(text, &unscaled, &scale) ||
        !tarn__rescale(unscaled, scale, 0, &unscaled))
        return false;
    *out = (int64_t)unscaled;
    return *out == unscaled;
}

/* "25.000" is how much of the world writes 25000. */
static bool may_be_thousands(tarn_str text)
{
    size_t sign = text.data[0] == '-' || text.data[0] == '+';

    return text.size >= sign + 5 && text.size <= sign + 7 && text.data[sign] != '0' &&
           text.data[text.size - 4] == '.' && ascii_is_digit(text.data[text.size - 3]) &&
           ascii_is_digit(text.data[text.size - 2]);
}

static bool read_number(const tarn_type *type, tarn_str text, bool is_quoted, tarn_value *out,
                        refusal *why)
{
    bool keeps_three_decimals =
        value_kind_is_floating(out->kind) || (out->kind == TARN_VALUE_DECIMAL && type->scale >= 3);

    if (is_quoted && !keeps_three_decimals && may_be_thousands(text)) {
        why->hint = "its point may separate thousands or decimals";
        return false;
    }
    if (memchr(text.data, ',', text.size))
        why->hint = "a comma may separate thousands or decimals, so write the number without one";
    if (out->kind == TARN_VALUE_INTEGER)
        return read_integer(text, &out->as.integer);
    if (!tarn__value_parse(text, out->kind, out))
        return false;
    /* An infinity that is not spelled as one has overflowed. */
    return out->kind == TARN_VALUE_DECIMAL || !isinf(out->as.real) ||
           ascii_is_letter(text.data[text.size - 1]);
}

static bool read_temporal(const scalar_reader *reader, const tarn_type *type, tarn_str text,
                          tarn_value *out, refusal *why)
{
    int precision = type->precision;
    int64_t nanos;

    if (out->kind == TARN_VALUE_DATE)
        why->hint = "write a date that exists, as in 2025-01-31";
    else if (out->kind == TARN_VALUE_TIME)
        why->hint = "write a time that exists, as in 15:04:05";
    else
        why->hint = "write a date and time that exist, as in 2025-01-31T15:04:05";
    if (!tarn__read_temporal(text, out->kind, reader->date_order, out, why))
        return false;
    if (out->kind == TARN_VALUE_DATE)
        return true;
    if (out->kind == TARN_VALUE_TIME)
        precision = MIN_OF(precision, MAX_STORED_TIME_PRECISION);
    nanos = out->kind == TARN_VALUE_TIME ? out->as.time : out->as.timestamp.nanos;
    why->hint = "the column keeps fewer digits of a second";
    return nanos % (int64_t)tarn__power_of_ten(MAX_TIME_PRECISION - precision) == 0;
}

static bool read_binary(scalar_reader *reader, const tarn_type *type, tarn_str text,
                        tarn_bytes *out, refusal *why)
{
    tarn__buf_clear(&reader->scratch);
    why->hint = "bytes are written in base64";
    if (!tarn__buf_reserve(&reader->scratch, 0) || !tarn__read_base64(&reader->scratch, text))
        return false;
    *out = (tarn_bytes){reader->scratch.data, reader->scratch.size};
    why->hint = "it is too long";
    return type->length == 0 || out->size <= (size_t)type->length;
}

static bool read_value(scalar_reader *reader, const tarn_type *type, tarn_str text, bool is_quoted,
                       tarn_value *out, refusal *why)
{
    out->kind = tarn__value_kind_of_type(type);
    if (out->kind == TARN_VALUE_STRING) {
        out->as.string = text;
        why->hint = "it is too long";
        return text.size <= (size_t)type->length ||
               tarn__utf8_length(text.data, text.size) <= (size_t)type->length;
    }
    text = tarn__trim(text);
    if (out->kind == TARN_VALUE_BINARY)
        return is_quoted && read_binary(reader, type, text, &out->as.binary, why);
    if (text.size == 0) {
        why->hint = "write null for no value";
        return false;
    }
    if (value_kind_is_number(out->kind))
        return read_number(type, text, is_quoted, out, why);
    if (out->kind == TARN_VALUE_BOOLEAN || out->kind == TARN_VALUE_UUID)
        return tarn__value_parse(text, out->kind, out);
    if (!is_quoted) {
        why->hint = "a number has no unit; write it as text, as in 2025-01-31T12:00:00";
        return false;
    }
    return read_temporal(reader, type, text, out, why);
}

tarn_status tarn__scalar_text_append(scalar_reader *reader, tarn_column *column, tarn_str text,
                                     bool is_quoted, tarn_error *err)
{
    const char *quote = is_quoted ? "\"" : "";
    refusal why = {0};
    tarn_value value;
    size_t shown;

    if (column->type->kind == TARN_TYPE_VARCHAR && text.size <= (size_t)column->type->length)
        return tarn__column_append_bytes(column, text.data, text.size, err);
    if (read_value(reader, column->type, text, is_quoted, &value, &why))
        return tarn__column_append_value(column, &value, err);
    if (reader->scratch.failed)
        return tarn__out_of_memory(err);
    shown = tarn__utf8_prefix_size(text.data, text.size, MAX_SHOWN_CHARACTERS);
    return tarn__fail_with_remedy(err, TARN_ERR_TYPE, why.remedy, "%s%.*s%s%s does not fit %s%s%s",
                                  quote, (int)shown, text.data, shown < text.size ? "..." : "",
                                  quote, tarn__type_label(column->type).text, why.hint ? ": " : "",
                                  why.hint ? why.hint : "");
}
