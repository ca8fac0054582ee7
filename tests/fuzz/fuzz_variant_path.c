/* Paths: whatever parses must lead to the end of a value that is built from its steps. */
#include <stdlib.h>

#include "variant/path.h"

#define MAX_BUILT_INDEX 20

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whether the value holds every index of the path. */
static bool build(tarn_variant_builder *builder, const tarn_variant_path *path)
{
    bool is_whole = true;

    for (const variant_step *step = path->steps; step < path->steps + path->count; step++) {
        if (step->key.data) {
            tarn_variant_begin_object(builder);
            tarn_variant_add_key(builder, step->key.data, step->key.size);
            continue;
        }
        tarn_variant_begin_array(builder);
        for (uint32_t i = 0; i < step->index && i < MAX_BUILT_INDEX; i++)
            tarn_variant_add_null(builder);
        is_whole &= step->index <= MAX_BUILT_INDEX;
    }
    tarn_variant_add_bool(builder, true);
    for (size_t i = 0; i < path->count; i++)
        tarn_variant_end(builder);
    return is_whole;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn_variant_builder *builder = NULL;
    tarn__arena arena = {0};
    tarn_variant_path path;
    tarn_variant variant;
    tarn_error err;

    if (tarn__variant_path_parse(&arena, (const char *)data, size, &path, &err) == TARN_OK &&
        tarn_variant_builder_new(0, &builder, NULL) == TARN_OK) {
        bool is_whole = build(builder, &path);

        if (tarn_variant_builder_finish(builder, &variant, NULL) != TARN_OK ||
            tarn_variant_find_path(&variant, &path, &variant) != is_whole ||
            (is_whole && tarn_variant_get_tag(&variant) != TARN_VARIANT_TRUE))
            abort();
    }
    tarn_variant_builder_free(builder);
    tarn__arena_free(&arena);
    return 0;
}
