/* The builder's public calls, which check their order and their arguments. */
#include "types/value.h"
#include "variant/builder.h"

static bool is_usable(const tarn_variant_builder *builder)
{
    return builder && builder->status == TARN_OK;
}

static tarn_status outcome(const tarn_variant_builder *builder)
{
    return builder ? builder->status : TARN_ERR_INVALID;
}

static bool misuse(tarn_variant_builder *builder, const char *cause)
{
    return tarn__builder_fail(builder, TARN_ERR_INVALID, "build Variant: %s", cause);
}

static bool is_in_object(const tarn_variant_builder *builder)
{
    return builder->depth > 0 && builder->open[builder->depth - 1].is_object;
}

bool tarn__builder_expect_value(tarn_variant_builder *builder)
{
    if (!is_usable(builder))
        return false;
    if (builder->depth == 0) {
        if (builder->has_root)
            return misuse(builder, "a second value was added outside any object or array");
        builder->has_root = true;
        return true;
    }
    if (!is_in_object(builder))
        return tarn__builder_element(builder);
    if (!builder->has_key)
        return misuse(builder, "a value was added to an object without a key");
    builder->has_key = false;
    return true;
}

tarn_status tarn_variant_begin_object(tarn_variant_builder *builder)
{
    if (tarn__builder_expect_value(builder))
        tarn__builder_begin(builder, true);
    return outcome(builder);
}

tarn_status tarn_variant_begin_array(tarn_variant_builder *builder)
{
    if (tarn__builder_expect_value(builder))
        tarn__builder_begin(builder, false);
    return outcome(builder);
}

tarn_status tarn_variant_end(tarn_variant_builder *builder)
{
    if (!is_usable(builder))
        return outcome(builder);
    if (builder->depth == 0)
        misuse(builder, "there is no object or array to end");
    else if (builder->has_key)
        misuse(builder, "a key has no value");
    else
        tarn__builder_end(builder);
    return outcome(builder);
}

tarn_status tarn_variant_add_key(tarn_variant_builder *builder, const char *key, size_t size)
{
    if (!is_usable(builder))
        return outcome(builder);
    if (!is_in_object(builder)) {
        misuse(builder, "a key was added outside an object");
    } else if (builder->has_key) {
        misuse(builder, "a key has no value");
    } else if (size && (!key || !tarn__utf8_is_valid(key, size))) {
        misuse(builder, "a key is not valid UTF-8");
    } else {
        uint32_t number = tarn__builder_intern(builder, (tarn_str){key, size});

        builder->has_key = number != NO_KEY && tarn__builder_field(builder, number, 0);
    }
    return outcome(builder);
}

static bool expect_scalar(tarn_variant_builder *builder, const tarn_value *value)
{
    if (!tarn__builder_expect_value(builder))
        return false;
    if (!value)
        return misuse(builder, "a value is NULL");
    builder->status = tarn__value_check(value, &builder->error);
    return builder->status == TARN_OK;
}

tarn_status tarn_variant_add_tagged(tarn_variant_builder *builder, const tarn_value *value,
                                    tarn_variant_tag tag)
{
    if (expect_scalar(builder, value))
        tarn__builder_scalar(builder, value, tag);
    return outcome(builder);
}

tarn_status tarn_variant_add_value(tarn_variant_builder *builder, const tarn_value *value)
{
    if (expect_scalar(builder, value))
        tarn__builder_scalar(builder, value, tarn__variant_tag_for(value));
    return outcome(builder);
}

static tarn_status add(tarn_variant_builder *builder, tarn_value value)
{
    return tarn_variant_add_value(builder, &value);
}

tarn_status tarn_variant_add_null(tarn_variant_builder *builder)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_NULL});
}

tarn_status tarn_variant_add_bool(tarn_variant_builder *builder, bool value)
{
    return add(builder, value_of_boolean(value));
}

tarn_status tarn_variant_add_int64(tarn_variant_builder *builder, int64_t value)
{
    return add(builder, value_of_integer(value));
}

tarn_status tarn_variant_add_decimal(tarn_variant_builder *builder, tarn_decimal value)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_DECIMAL, .as.decimal = value});
}

tarn_status tarn_variant_add_float(tarn_variant_builder *builder, float value)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_FLOAT, .as.real = value});
}

tarn_status tarn_variant_add_double(tarn_variant_builder *builder, double value)
{
    return add(builder, value_of_double(value));
}

tarn_status tarn_variant_add_string(tarn_variant_builder *builder, const char *text, size_t size)
{
    return add(builder, value_of_string(text, size));
}

tarn_status tarn_variant_add_binary(tarn_variant_builder *builder, const void *bytes, size_t size)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_BINARY, .as.binary = {bytes, size}});
}

tarn_status tarn_variant_add_date(tarn_variant_builder *builder, int32_t days)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_DATE, .as.date = days});
}

tarn_status tarn_variant_add_time(tarn_variant_builder *builder, int64_t nanos)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_TIME, .as.time = nanos});
}

tarn_status tarn_variant_add_instant(tarn_variant_builder *builder, tarn_timestamp value)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_INSTANT, .as.timestamp = value});
}

tarn_status tarn_variant_add_local_timestamp(tarn_variant_builder *builder, tarn_timestamp value)
{
    return add(builder, (tarn_value){.kind = TARN_VALUE_LOCAL_TIMESTAMP, .as.timestamp = value});
}

tarn_status tarn_variant_add_uuid(tarn_variant_builder *builder, const uint8_t uuid[16])
{
    tarn_value value = {.kind = TARN_VALUE_UUID};

    if (uuid)
        memcpy(value.as.uuid, uuid, sizeof value.as.uuid);
    return tarn_variant_add_value(builder, uuid ? &value : NULL);
}

tarn_status tarn_variant_add_variant(tarn_variant_builder *builder, const tarn_variant *variant)
{
    if (!tarn__builder_expect_value(builder))
        return outcome(builder);
    if (!tarn__variant_is_present(variant))
        misuse(builder, "a value is NULL");
    else if (tarn__builder_copy_from(builder, variant->metadata))
        tarn__builder_copy(builder, variant->value);
    return outcome(builder);
}

tarn_status tarn_variant_builder_finish(tarn_variant_builder *builder, tarn_variant *out,
                                        tarn_error *err)
{
    if (!builder || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "build Variant: builder or out is NULL");
    if (is_usable(builder) && builder->depth > 0)
        misuse(builder, "an object or array was not ended");
    else if (is_usable(builder) && !builder->has_root)
        misuse(builder, "no value was added");
    return tarn__builder_finish(builder, out, err);
}
