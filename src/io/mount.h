/* Which file system serves a path. */
#ifndef TARN_IO_MOUNT_H
#define TARN_IO_MOUNT_H

#include <stdatomic.h>

#include <tarn/sys/io.h>

#include "io/kept_files.h"
#include "io/listed_keys.h"
#include "io/uploads.h"

struct tarn_io {
    atomic_size_t references;
    bool is_custom;
    tarn_io_ops ops; /* the host's, for every path; or ours for S3 */
    void *user;

    /* A view has a base, which serves every path, and some of the rest. See view.c. */
    tarn_io *base;
    io_uploads *uploads;
    kept_files *kept;
    listed_keys *listed;
};

typedef struct io_mount {
    const tarn_io_ops *ops;
    void *user;
} io_mount;

/*
 * TARN_ERR_UNSUPPORTED for a scheme that this build does not serve. In a view, it first waits for
 * the uploads to `path` and below it, so that every operation finds what was written before.
 */
tarn_status tarn__io_mount(tarn_io *io, const char *path, io_mount *mount, tarn_error *err);

#endif
