/* Avro's binary encoding, which decode.c describes. An optional value is ["null", T]. */
#include <stdio.h>

#include "avro/record.h"
#include "base/bytes.h"

#define MAX_RECORD_NAME 128

void tarn__avro_put_long(tarn__buf *out, int64_t value)
{
    if (tarn__buf_reserve(out, MAX_VARINT_SIZE))
        out->size += store_varint(out->data + out->size, zigzag_encode(value));
}

void tarn__avro_put_bytes(tarn__buf *out, const void *data, size_t size)
{
    tarn__avro_put_long(out, (int64_t)size);
    if (data)
        tarn__buf_append(out, data, size);
}

/* ---- The schema ---- */

static const char *type_json(const avro_field *field)
{
    switch (field->member) {
    case AVRO_INT:
        return "\"int\"";
    case AVRO_LONG:
        return field->flags & AVRO_MILLIS
                   ? "{\"type\":\"long\",\"logicalType\":\"timestamp-millis\"}"
                   : "\"long\"";
    case AVRO_STRING:
        return "\"string\"";
    case AVRO_BYTES:
        return "\"bytes\"";
    case AVRO_LONGS:
        return field->flags & AVRO_OPTIONAL_ITEMS
                   ? "{\"type\":\"array\",\"items\":[\"null\",\"long\"]}"
                   : "{\"type\":\"array\",\"items\":\"long\"}";
    default:
        return "{\"type\":\"array\",\"items\":\"string\"}";
    }
}

static void put_record_type(tarn__buf *out, const avro_record *record, const char *name,
                            const char *attributes)
{
    tarn__buf_printf(out, "{\"type\":\"record\",\"name\":\"%s\",%s\"fields\":[", name, attributes);
    for (size_t i = 0; i < record->count; i++) {
        const avro_field *field = &record->fields[i];
        char inner_name[MAX_RECORD_NAME];

        tarn__buf_printf(out, "%s{\"name\":\"%s\",\"type\":", i ? "," : "", field->name);
        if (field->member == AVRO_RECORD) {
            (void)snprintf(inner_name, sizeof inner_name, "%s_%s", name, field->name);
            put_record_type(out, field->record, inner_name, "");
        } else if (field->flags & AVRO_OPTIONAL) {
            tarn__buf_printf(out, "[\"null\",%s],\"default\":null", type_json(field));
        } else {
            tarn__buf_append_text(out, type_json(field));
        }
        tarn__buf_append_byte(out, '}');
    }
    tarn__buf_append_text(out, "]}");
}

void tarn__avro_put_schema(tarn__buf *out, const avro_record *record)
{
    put_record_type(out, record, "record", "\"namespace\":\"org.apache.paimon.avro.generated\",");
}

/* ---- Records ---- */

/* Write the branch of an optional value, and say whether the value follows. */
static bool put_branch(tarn__buf *out, bool is_optional, bool is_present)
{
    if (is_optional)
        tarn__avro_put_long(out, is_present);
    return is_present || !is_optional;
}

static void put_longs(tarn__buf *out, const avro_longs *array, bool optional_items)
{
    if (array->count)
        tarn__avro_put_long(out, (int64_t)array->count);
    for (size_t i = 0; array->items && i < array->count; i++)
        if (put_branch(out, optional_items, array->items[i] != AVRO_NULL))
            tarn__avro_put_long(out, array->items[i]);
    tarn__avro_put_long(out, 0);
}

static void put_strings(tarn__buf *out, const avro_strings *array)
{
    if (array->count)
        tarn__avro_put_long(out, (int64_t)array->count);
    for (size_t i = 0; array->items && i < array->count; i++)
        tarn__avro_put_bytes(out, array->items[i].data, array->items[i].size);
    tarn__avro_put_long(out, 0);
}

static void put_field(tarn__buf *out, const avro_field *field, const void *member)
{
    bool is_optional = field->flags & AVRO_OPTIONAL;
    const int64_t *number = member;
    const tarn_str *string = member;
    const tarn_bytes *bytes = member;
    const avro_longs *longs = member;
    const avro_strings *strings = member;

    switch (field->member) {
    case AVRO_INT:
    case AVRO_LONG:
        if (put_branch(out, is_optional, *number != AVRO_NULL))
            tarn__avro_put_long(out, *number);
        break;
    case AVRO_STRING:
        if (put_branch(out, is_optional, string->data != NULL))
            tarn__avro_put_bytes(out, string->data, string->size);
        break;
    case AVRO_BYTES:
        if (put_branch(out, is_optional, bytes->data != NULL))
            tarn__avro_put_bytes(out, bytes->data, bytes->size);
        break;
    case AVRO_LONGS:
        if (put_branch(out, is_optional, longs->items != NULL))
            put_longs(out, longs, field->flags & AVRO_OPTIONAL_ITEMS);
        break;
    case AVRO_STRINGS:
        if (put_branch(out, is_optional, strings->items != NULL))
            put_strings(out, strings);
        break;
    default:
        tarn__avro_put_record(out, field->record, member);
    }
}

void tarn__avro_put_record(tarn__buf *out, const avro_record *record, const void *from)
{
    for (size_t i = 0; i < record->count; i++)
        put_field(out, &record->fields[i], (const uint8_t *)from + record->fields[i].offset);
}
