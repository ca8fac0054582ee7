/* Dumps: whatever is accepted is written so that it reads back the same. */
#include <stdlib.h>

#include "base/bytes.h"
#include "migrate/dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static tarn_status read_some(void *user, void *data, size_t capacity, size_t *size, tarn_error *err)
{
    tarn_bytes *rest = user;

    (void)err;
    *size = MIN_OF(MIN_OF(rest->size, capacity), 1 + rest->size % 61);
    memcpy(data, rest->data, *size);
    rest->data += *size;
    rest->size -= *size;
    return TARN_OK;
}

static tarn_status append(void *out, const void *data, size_t size, tarn_error *err)
{
    tarn__buf_append(out, data, size);
    return tarn__buf_status(out, err);
}

static bool rewrite(tarn_bytes dump, tarn__buf *out)
{
    record_set set = {0};
    tarn_error error;
    bool is_valid = tarn__dump_read(read_some, &dump, (tarn_progress){0}, &set, &error) == TARN_OK;

    if (is_valid ? tarn__dump_write(&set, append, out, (tarn_progress){0}, &error) != TARN_OK
                 : error.line < 1)
        abort();
    tarn__record_set_free(&set);
    return is_valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn__buf first = {0};
    tarn__buf second = {0};

    if (rewrite((tarn_bytes){data, size}, &first) &&
        (!rewrite((tarn_bytes){first.data, first.size}, &second) ||
         compare_bytes(first.data, first.size, second.data, second.size) != 0))
        abort();
    tarn__buf_free(&first);
    tarn__buf_free(&second);
    return 0;
}
