/* Loading one input as JSON. load_file.c chooses between this and parquet_input.h. */
#ifndef TARN_LOAD_LOAD_H
#define TARN_LOAD_LOAD_H

#include <tarn/write.h>

typedef struct json_input {
    const char *name;
    tarn_read_fn read;
    void *user;
    uint64_t size; /* 0 if unknown */
    bool is_file;  /* so that `name` is a path */
} json_input;

/* Copy and check the caller's options, which may be NULL. */
tarn_status tarn__load_read_options(const tarn_load_options *given, tarn_load_options *out,
                                    tarn_error *err);

/* `options` are the caller's. */
tarn_status tarn__load_json(tarn_writer *writer, json_input input, const tarn_load_options *options,
                            tarn_error *err);

#endif
