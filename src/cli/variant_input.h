/* What the `variant` commands read: a whole file, or standard input. */
#ifndef TARN_CLI_VARIANT_INPUT_H
#define TARN_CLI_VARIANT_INPUT_H

#include <tarn/variant.h>

typedef struct variant_input {
    const char *name; /* for messages */
    char *data;
    size_t size;
    bool is_mapped;
} variant_input;

/* `path` is NULL or "-" for standard input. Close it even after a failure. */
tarn_status variant_input_open(variant_input *input, const char *path, tarn_error *err);
void variant_input_close(variant_input *input);

/* If it is UTF-16, turn it into UTF-8. */
tarn_status variant_input_decode_text(variant_input *input, tarn_error *err);

/* Put the input's name before the message of a failure, and return `status`. */
tarn_status variant_input_blame(const variant_input *input, tarn_status status, tarn_error *err);

#endif
