/* The quick check against the full one. */
#include "variant/helpers.h"
#include "variant/quick_check.h"

static bool is_tidy(tarn_bytes metadata, tarn_bytes value)
{
    tarn_variant v;

    return tarn_variant_open(metadata.data, metadata.size, value.data, value.size, &v, NULL) ==
               TARN_OK &&
           (v.hints & VARIANT_HINT_SORTED) && v.metadata_size == metadata.size &&
           v.value_size == value.size;
}

static uint8_t *padded_copy(const uint8_t *data, size_t size)
{
    tarn__buf *padded = new_buf();

    tarn__buf_append(padded, data, size);
    assert_true(tarn__buf_fill(padded, 0xFF, VARIANT_SLACK));
    return exact_copy(padded->data, padded->size);
}

static void assert_same_verdicts(const tarn_variant *variant)
{
    uint8_t *parts[] = {padded_copy(variant->metadata, variant->metadata_size),
                        padded_copy(variant->value, variant->value_size)};
    tarn_bytes bytes[] = {{parts[0], variant->metadata_size}, {parts[1], variant->value_size}};
    quick_checker checker;

    tarn__quick_checker_init(&checker);
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        /* Each byte goes through all its values, and so ends as it began. */
        for (size_t step = 0; step < 256 * bytes[part].size; step++) {
            parts[part][step / 256]++;
            quick_checker_forget(&checker);
            bool passes = quick_check_metadata(&checker, bytes[0]) &&
                          tarn__quick_check_value(&checker, bytes[1]);

            assert_int_equal(passes, is_tidy(bytes[0], bytes[1]));
        }
    }
    tarn__quick_checker_free(&checker);
}

TEST(quick_check_agrees_with_the_full_one_whatever_any_byte_becomes)
{
    const char *documents[] = {
        "{\"\":0,\"a\":[1,2.5,null,[],{}],\"a\\u0000\":true,\"é\":\"Tromsø\",\"b\":{\"a\":1e300}}",
        "{\"long_key_2\":12345678901234567890.5,\"long_key_1\":1234567890.5,\"long_key\":\"\"}",
        test_format("[\"%s\",\"%s\",{\"k\":\"%s\"}]", repeat("x", 32), repeat("y", 33),
                    repeat("é", 100)),
    };

    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        tarn_variant variant = parse(documents[i]);

        assert_same_verdicts(&variant);
    }
}
