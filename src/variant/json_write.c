/* Variant to JSON. */
#include "base/text.h"
#include "types/value.h"
#include "variant/json.h"
#include "variant/spark_text.h"

typedef struct json_writer {
    variant_dictionary dictionary;
    tarn__buf *out;
    size_t size_limit;
    bool is_pretty;
    bool is_spark;
} json_writer;

static bool write_text(const json_writer *writer, tarn_str text)
{
    return writer->is_spark ? tarn__spark_write_json_string(text, writer->out)
                            : tarn__write_json_string(writer->out, text.data, text.size);
}

static bool write_scalar(const json_writer *writer, const uint8_t *value)
{
    tarn_value scalar;

    tarn__variant_scalar(value, &scalar);
    return writer->is_spark ? tarn__spark_write_json(&scalar, writer->out)
                            : tarn__value_write_json(&scalar, writer->out);
}

static bool new_line(const json_writer *writer, size_t depth)
{
    return !writer->is_pretty || (tarn__buf_append_byte(writer->out, '\n') &&
                                  tarn__buf_fill(writer->out, ' ', 2 * depth));
}

static bool write_key(const json_writer *writer, const variant_container *object, uint32_t index)
{
    return write_text(writer, tarn__variant_member_key(&writer->dictionary, object, index)) &&
           tarn__buf_append(writer->out, ": ", writer->is_pretty ? 2 : 1);
}

static bool write_value(const json_writer *writer, const uint8_t *value, size_t depth)
{
    bool is_object = tarn__variant_is_object(value);
    variant_container c;

    if (!tarn__variant_is_container(value))
        return write_scalar(writer, value);
    c = tarn__variant_container(value);
    if (!tarn__buf_append_byte(writer->out, is_object ? '{' : '['))
        return false;
    for (uint32_t i = 0; i < c.count; i++)
        if (writer->out->size > writer->size_limit ||
            (i > 0 && !tarn__buf_append_byte(writer->out, ',')) || !new_line(writer, depth + 1) ||
            (is_object && !write_key(writer, &c, i)) ||
            !write_value(writer, tarn__variant_member(&c, i), depth + 1))
            return false;
    return (c.count == 0 || new_line(writer, depth)) &&
           tarn__buf_append_byte(writer->out, is_object ? '}' : ']');
}

tarn_status tarn__variant_write_json(const tarn_variant *variant, uint32_t flags, tarn__buf *out,
                                     tarn_error *err)
{
    json_writer writer = {
        .dictionary = tarn__variant_dictionary(variant->metadata),
        .out = out,
        .size_limit = out->size + VARIANT_MAX_JSON_SIZE,
        .is_pretty = (flags & TARN_VARIANT_PRETTY) != 0,
        .is_spark = (flags & VARIANT_JSON_SPARK) != 0,
    };

    if (write_value(&writer, variant->value, 0))
        return TARN_OK;
    if (out->size <= writer.size_limit)
        return tarn__out_of_memory(err);
    return tarn__fail(err, TARN_ERR_LIMIT, "the Variant's JSON is larger than the limit of %zu MiB",
                      VARIANT_MAX_JSON_SIZE >> 20);
}

tarn_status tarn_variant_to_json(const tarn_variant *variant, uint32_t flags, char **out,
                                 size_t *size, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status;

    if (out)
        *out = NULL;
    if (!tarn__variant_is_present(variant) || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "Variant to JSON: variant or out is NULL");
    if (flags & ~(uint32_t)TARN_VARIANT_PRETTY)
        return tarn__fail(err, TARN_ERR_INVALID, "Variant to JSON: unknown flags %#x", flags);
    status = tarn__variant_write_json(variant, flags, &text, err);
    if (status != TARN_OK) {
        tarn__buf_free(&text);
        return status;
    }
    if (size)
        *size = text.size;
    *out = tarn__buf_take(&text);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}
