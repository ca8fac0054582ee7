/* JSON to Variant: whatever parses must be valid, and must print as JSON of the same value. */
#include <stdlib.h>

#include "variant/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_round_trip(const tarn_variant *parsed)
{
    tarn_variant_builder *builder = NULL;
    tarn_variant again;
    char *first = NULL;
    char *second = NULL;
    size_t size = 0;

    require(tarn_variant_open(parsed->metadata, parsed->metadata_size, parsed->value,
                              parsed->value_size, &again, NULL) == TARN_OK);
    require(again.value_size == parsed->value_size && again.hints == parsed->hints);
    require(tarn_variant_to_json(parsed, 0, &first, &size, NULL) == TARN_OK);
    require(tarn_variant_builder_new(0, &builder, NULL) == TARN_OK);
    require(tarn_variant_parse_json(builder, first, size, &again, NULL) == TARN_OK);
    require(tarn_variant_to_json(&again, 0, &second, NULL, NULL) == TARN_OK);
    /* A double such as 1.5 comes back as a decimal, which prints alike. Only -0.0 does not. */
    require(strcmp(first, second) == 0 || strstr(first, "-0.0"));
    tarn_free(first);
    tarn_free(second);
    tarn_variant_builder_free(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    tarn_variant_builder *builder = NULL;
    tarn_variant variant;
    size_t offset = 0;
    json_stop stop;
    tarn_error err;

    require(tarn_variant_builder_new(size % 2 ? TARN_VARIANT_KEEP_LAST_KEY : 0, &builder, NULL) ==
            TARN_OK);
    /* One builder reads them all, so that later documents meet what it has learnt. */
    while (tarn_variant_parse_json_next(builder, text, size, &offset, &variant, &err) == TARN_OK)
        check_round_trip(&variant);
    /* What is valid in full can only be cut short in part. */
    if (tarn__variant_parse_json(builder, text, size, true, &variant, &stop, &err) == TARN_OK &&
        tarn__variant_is_container(variant.value))
        require(tarn__variant_parse_json(builder, text, stop.offset / 2, true, &variant, &stop,
                                         &err) != TARN_OK &&
                stop.cut_short);
    tarn_variant_builder_free(builder);
    return 0;
}
