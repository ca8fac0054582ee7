/* The parser of metadata JSON must agree with Jansson's on every text. */
#include <stdlib.h>

#include "base/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *theirs = json_loadb((const char *)data, size, JSON_DECODE_ANY, NULL);
    json_t *ours = NULL;
    tarn_error err;

    if (tarn__json_parse((const char *)data, size, TARN_ERR_CORRUPT, &ours, &err) == TARN_OK) {
        if (!json_equal(ours, theirs))
            abort();
    } else if (theirs && !strstr(err.message, "too deeply") && !memchr(data, '\0', size)) {
        abort(); /* Jansson goes deeper, and overlooks a NUL after a number or a word */
    }
    json_decref(ours);
    json_decref(theirs);
    return 0;
}
