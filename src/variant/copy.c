/* Copying one Variant into another, as it is or in canonical form. */
#include <math.h>

#include "types/value.h"
#include "variant/builder.h"

/* What an id of the source's dictionary became, so that no key is hashed twice. */
typedef struct source_key {
    uint64_t serial;
    uint32_t number;
} source_key;

typedef bool scalar_copier(tarn_variant_builder *builder, const uint8_t *value);

bool tarn__builder_copy_from(tarn_variant_builder *builder, const uint8_t *metadata)
{
    tarn__buf *keys = &builder->source_keys;
    size_t needed;

    builder->source = tarn__variant_dictionary(metadata);
    builder->source_serial++;
    needed = builder->source.count * sizeof(source_key);
    keys->failed = false;
    return needed <= keys->size || tarn__buf_fill(keys, 0, needed - keys->size) ||
           tarn__builder_out_of_memory(builder);
}

bool tarn__builder_copy_key(tarn_variant_builder *builder, uint32_t id)
{
    source_key *key = BUF_ITEMS(&builder->source_keys, source_key) + id;

    if (key->serial != builder->source_serial)
        *key = (source_key){builder->source_serial,
                            tarn__builder_intern(builder, tarn__variant_key(&builder->source, id))};
    return key->number != NO_KEY && tarn__builder_field(builder, key->number, 0);
}

static bool copy_scalar(tarn_variant_builder *builder, const uint8_t *value)
{
    size_t size = tarn__variant_size(value);
    uint8_t *to = tarn__builder_room(builder, size);

    if (!to)
        return false;
    memcpy(to, value, size);
    builder->scalars.size += size;
    return true;
}

static bool copy_canonical_scalar(tarn_variant_builder *builder, const uint8_t *value)
{
    tarn_value scalar;

    tarn__variant_scalar(value, &scalar);
    if (scalar.kind == TARN_VALUE_DECIMAL) {
        int128 unscaled = decimal_unscaled(scalar.as.decimal);
        int scale = scalar.as.decimal.scale;

        tarn__strip_zeros(&unscaled, &scale);
        scalar = scale == 0 && unscaled == (int64_t)unscaled ? value_of_integer((int64_t)unscaled)
                                                             : value_of_decimal(unscaled, scale);
    } else if (value_kind_is_floating(scalar.kind)) {
        if (isnan(scalar.as.real))
            scalar.as.real = NAN;
        else if (scalar.as.real == 0)
            scalar.as.real = 0;
    }
    return tarn__builder_scalar(builder, &scalar, tarn__variant_tag_for(&scalar));
}

static bool copy_value(tarn_variant_builder *builder, const uint8_t *value, scalar_copier *copier)
{
    bool is_object = tarn__variant_is_object(value);
    variant_container c;

    if (!tarn__variant_is_container(value))
        return copier(builder, value);
    c = tarn__variant_container(value);
    if (!tarn__builder_begin(builder, is_object))
        return false;
    for (uint32_t i = 0; i < c.count; i++) {
        bool has_member = is_object
                              ? tarn__builder_copy_key(builder, tarn__variant_member_id(&c, i))
                              : tarn__builder_element(builder);

        if (!has_member || !copy_value(builder, tarn__variant_member(&c, i), copier))
            return false;
    }
    return tarn__builder_end(builder);
}

bool tarn__builder_copy(tarn_variant_builder *builder, const uint8_t *value)
{
    return copy_value(builder, value, copy_scalar);
}

static tarn_status rewrite(tarn_variant_builder *builder, const tarn_variant *variant,
                           scalar_copier *copier, tarn_variant *out, tarn_error *err)
{
    tarn_variant_builder_reset(builder);
    if (tarn__builder_copy_from(builder, variant->metadata))
        copy_value(builder, variant->value, copier);
    return tarn__builder_finish(builder, out, err);
}

tarn_status tarn__builder_rewrite(tarn_variant_builder *builder, const tarn_variant *variant,
                                  tarn_variant *out, tarn_error *err)
{
    return rewrite(builder, variant, copy_scalar, out, err);
}

/* Copying in key order fixes both the dictionary's order and where each value lies. */
tarn_status tarn_variant_canonicalize(tarn_variant_builder *builder, const tarn_variant *variant,
                                      tarn_variant *out, tarn_error *err)
{
    tarn_variant sorted;

    if (!builder || !tarn__variant_is_present(variant) || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "canonicalize: builder, variant or out is NULL");
    sorted = *variant;
    if (!(variant->hints & VARIANT_HINT_SORTED)) {
        tarn_status status = tarn__builder_rewrite(builder, variant, &sorted, err);

        if (status != TARN_OK)
            return status;
    }
    return rewrite(builder, &sorted, copy_canonical_scalar, out, err);
}
