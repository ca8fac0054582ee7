/* Types as SQL text and as JSON: whatever parses must print, and read back the same. */
#include <stdlib.h>

#include "types/type.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trips(tarn__arena *arena, const tarn_type *type)
{
    const tarn_type *again = NULL;
    tarn__buf text = {0};

    if (!tarn__type_write_sql(type, &text) ||
        tarn__type_parse(arena, (const char *)text.data, text.size, &again, NULL) != TARN_OK ||
        !tarn_type_equal(type, again))
        abort();
    tarn__buf_clear(&text);
    if (!tarn__type_write_json(type, &text) ||
        tarn__type_from_json_text(arena, (const char *)text.data, text.size, TARN_ERR_INVALID,
                                  &again, NULL) != TARN_OK ||
        !tarn__type_identical(type, again))
        abort();
    tarn__buf_free(&text);
    tarn__type_check_storable(type, NULL);
    for (size_t i = 0; i < type->field_count; i++)
        tarn__field_check_defaults(&type->fields[i], NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const tarn_type *type = NULL;
    tarn__arena arena = {0};
    tarn_error err;
    size_t used = 0;

    if (tarn__type_parse(&arena, text, size, &type, &err) == TARN_OK)
        check_round_trips(&arena, type);
    if (tarn__type_parse_columns(&arena, text, size, &type, &err) == TARN_OK)
        check_round_trips(&arena, type);
    if (tarn__type_from_json_text(&arena, text, size, TARN_ERR_INVALID, &type, &err) == TARN_OK)
        check_round_trips(&arena, type);
    if (tarn__type_parse_prefix(&arena, text, size, &used, &type, &err) == TARN_OK && used > size)
        abort();
    tarn__arena_free(&arena);
    return 0;
}
