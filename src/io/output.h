/* A file at a path that a user chose. It replaces what is there only once it is whole. */
#ifndef TARN_IO_OUTPUT_H
#define TARN_IO_OUTPUT_H

#include "io/io.h"

/* Write to `writer` with tarn__io_write(). A zeroed one may be freed. */
typedef struct io_output {
    io_writer writer;
    tarn_io *io;
    char *path;  /* with its links followed */
    char *draft; /* beside it; NULL on an object store, where a file appears whole by itself */
    bool replaces;
} io_output;

/* Free `*out` even after a failure. */
tarn_status tarn__output_open(tarn_io *io, const char *path, io_output *out, tarn_error *err);

/* Make the file durable, and give it its name. */
tarn_status tarn__output_publish(io_output *output, tarn_error *err);

/* Unless it was published, nothing is left of it. */
void tarn__output_free(io_output *output);

#endif
