/* Which file system serves a path. */
#ifndef TARN_IO_MOUNT_H
#define TARN_IO_MOUNT_H

#include <tarn/sys/io.h>

typedef struct io_mount {
    const tarn_io_ops *ops;
    void *user;
} io_mount;

/* TARN_ERR_UNSUPPORTED for a scheme that this build does not serve. */
tarn_status tarn__io_mount(tarn_io *io, const char *path, io_mount *mount, tarn_error *err);

#endif
