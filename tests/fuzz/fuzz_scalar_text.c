/* Numbers, dates and times: whatever parses prints as text that parses to an equal value. */
#include <stdlib.h>

#include "base/encoding.h"
#include "types/value.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn__buf text = {0};

    for (tarn_value_kind kind = TARN_VALUE_BOOLEAN; kind <= TARN_VALUE_UUID; kind++) {
        tarn_value value;
        tarn_value again;

        tarn__buf_clear(&text);
        if (!tarn__value_parse((tarn_str){(const char *)data, size}, kind, &value) ||
            !tarn__value_write_text(&value, &text))
            continue;
        if (!tarn__value_parse((tarn_str){(char *)text.data, text.size}, kind, &again) ||
            tarn__value_compare(&value, &again) != 0)
            abort();
    }
    tarn__buf_clear(&text);
    if (tarn__buf_append(&text, data, size))
        (void)tarn__decode_text(&text, NULL);
    tarn__buf_free(&text);
    return 0;
}
