/* The public readers: checked forms of variant/encoding.h. */
#include "base/error.h"
#include "base/text.h"
#include "types/value.h"
#include "variant/encoding.h"

#define KIND(name) (1U << TARN_VALUE_##name)

tarn_variant_tag tarn_variant_get_tag(const tarn_variant *variant)
{
    return tarn__variant_is_present(variant) ? tarn__variant_tag(variant->value)
                                             : TARN_VARIANT_NULL;
}

const char *tarn_variant_tag_name(tarn_variant_tag tag)
{
    static const char *const names[] = {"null",
                                        "boolean",
                                        "boolean",
                                        "int8",
                                        "int16",
                                        "int32",
                                        "int64",
                                        "double",
                                        "decimal4",
                                        "decimal8",
                                        "decimal16",
                                        "date",
                                        "instant",
                                        "local timestamp",
                                        "float",
                                        "binary",
                                        "string",
                                        "time",
                                        "nanosecond instant",
                                        "nanosecond local timestamp",
                                        "uuid"};

    if (tag == TARN_VARIANT_OBJECT || tag == TARN_VARIANT_ARRAY)
        return tag == TARN_VARIANT_OBJECT ? "object" : "array";
    return (size_t)tag < COUNT_OF(names) ? names[tag] : "unknown";
}

size_t tarn_variant_count(const tarn_variant *variant)
{
    if (!tarn__variant_is_present(variant) || !tarn__variant_is_container(variant->value))
        return 0;
    return tarn__variant_container(variant->value).count;
}

bool tarn_variant_find(const tarn_variant *object, const char *key, size_t key_size,
                       tarn_variant *out)
{
    variant_dictionary dictionary;
    const uint8_t *found;

    if (!tarn__variant_is_present(object) || (!key && key_size))
        return false;
    dictionary = tarn__variant_dictionary(object->metadata);
    found =
        tarn__variant_find(&dictionary, object->value, (tarn_str){key, key_size}, object->hints);
    if (found && out)
        *out = tarn__variant_part(object, found);
    return found != NULL;
}

bool tarn_variant_field_at(const tarn_variant *object, size_t index, tarn_str *key,
                           tarn_variant *out)
{
    variant_dictionary dictionary;
    variant_container fields;

    if (index >= tarn_variant_count(object) || !tarn__variant_is_object(object->value))
        return false;
    dictionary = tarn__variant_dictionary(object->metadata);
    fields = tarn__variant_container(object->value);
    if (key)
        *key = tarn__variant_member_key(&dictionary, &fields, (uint32_t)index);
    if (out)
        *out = tarn__variant_part(object, tarn__variant_member(&fields, (uint32_t)index));
    return true;
}

bool tarn_variant_element(const tarn_variant *array, size_t index, tarn_variant *out)
{
    variant_container elements;

    if (index >= tarn_variant_count(array) || !tarn__variant_is_array(array->value))
        return false;
    elements = tarn__variant_container(array->value);
    if (out)
        *out = tarn__variant_part(array, tarn__variant_member(&elements, (uint32_t)index));
    return true;
}

/* Read a scalar whose kind is among `kinds`. `out` is the caller's, and is only checked. */
static tarn_status read_scalar(const tarn_variant *variant, unsigned kinds, const char *wanted,
                               const void *out, tarn_value *value, tarn_error *err)
{
    if (!tarn__variant_is_present(variant) || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "read Variant: variant or out is NULL");
    if (!tarn__variant_is_container(variant->value)) {
        tarn__variant_scalar(variant->value, value);
        if (kinds & 1U << value->kind)
            return TARN_OK;
    }
    return tarn__fail(err, TARN_ERR_TYPE, "expected %s, but the Variant's type is %s", wanted,
                      tarn_variant_tag_name(tarn__variant_tag(variant->value)));
}

static tarn_status find_field(const tarn_variant *object, const char *key, tarn_variant *field,
                              tarn_error *err)
{
    if (!tarn__variant_is_present(object) || !key)
        return tarn__fail(err, TARN_ERR_INVALID, "read Variant: object or key is NULL");
    if (!tarn__variant_is_object(object->value))
        return tarn__fail(err, TARN_ERR_TYPE, "expected an object, but the Variant's type is %s",
                          tarn_variant_tag_name(tarn__variant_tag(object->value)));
    if (!tarn_variant_find(object, key, strlen(key), field))
        return tarn__fail(err, TARN_ERR_NOT_FOUND, "the object has no key '%s'", key);
    return TARN_OK;
}

/* Defines tarn_variant_as_NAME() and tarn_variant_field_NAME(). `store` fills `out` from `value`.
 */
#define DEFINE_GETTERS(name, out_parameter, kinds, wanted, store)                                  \
    tarn_status tarn_variant_as_##name(const tarn_variant *variant, out_parameter,                 \
                                       tarn_error *err)                                            \
    {                                                                                              \
        tarn_value value;                                                                          \
        tarn_status status = read_scalar(variant, kinds, wanted, out, &value, err);                \
                                                                                                   \
        if (status == TARN_OK)                                                                     \
            (store);                                                                               \
        return status;                                                                             \
    }                                                                                              \
                                                                                                   \
    tarn_status tarn_variant_field_##name(const tarn_variant *object, const char *key,             \
                                          out_parameter, tarn_error *err)                          \
    {                                                                                              \
        tarn_variant field;                                                                        \
        tarn_status status = find_field(object, key, &field, err);                                 \
                                                                                                   \
        if (status != TARN_OK)                                                                     \
            return status;                                                                         \
        status = tarn_variant_as_##name(&field, out, err);                                         \
        return tarn__context(err, status, "key '%s'", key);                                        \
    }

DEFINE_GETTERS(bool, bool *out, KIND(BOOLEAN), "a boolean", *out = value.as.boolean)
DEFINE_GETTERS(int64, int64_t *out, KIND(INTEGER), "an integer", *out = value.as.integer)
DEFINE_GETTERS(decimal, tarn_decimal *out, KIND(INTEGER) | KIND(DECIMAL), "an exact number",
               *out = value.kind == TARN_VALUE_DECIMAL ? value.as.decimal
                                                       : decimal_of(value.as.integer, 0))
DEFINE_GETTERS(float, float *out, KIND(FLOAT), "a float", *out = (float)value.as.real)
DEFINE_GETTERS(double, double *out, KIND(FLOAT) | KIND(DOUBLE), "a double", *out = value.as.real)
DEFINE_GETTERS(string, tarn_str *out, KIND(STRING), "a string", *out = value.as.string)
DEFINE_GETTERS(binary, tarn_bytes *out, KIND(BINARY), "a binary", *out = value.as.binary)
DEFINE_GETTERS(date, int32_t *out, KIND(DATE), "a date", *out = value.as.date)
DEFINE_GETTERS(time, int64_t *out, KIND(TIME), "a time", *out = value.as.time)
DEFINE_GETTERS(instant, tarn_timestamp *out, KIND(INSTANT), "an instant", *out = value.as.timestamp)
DEFINE_GETTERS(local_timestamp, tarn_timestamp *out, KIND(LOCAL_TIMESTAMP), "a local timestamp",
               *out = value.as.timestamp)
DEFINE_GETTERS(uuid, uint8_t out[16], KIND(UUID), "a UUID",
               memcpy(out, value.as.uuid, sizeof value.as.uuid))

tarn_status tarn_variant_as_value(const tarn_variant *variant, tarn_value *out, tarn_error *err)
{
    return read_scalar(variant, ~0U, "a scalar", out, out, err);
}
