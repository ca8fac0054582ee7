/* Files that are being finished on other threads, while their writer goes on. Threads may share it.
 */
#ifndef TARN_IO_UPLOADS_H
#define TARN_IO_UPLOADS_H

#include <tarn/sys/io.h>

typedef struct io_uploads io_uploads;

tarn_status tarn__uploads_new(size_t depth, io_uploads **out, tarn_error *err);

/* Waits for them all. Accepts NULL. */
void tarn__uploads_free(io_uploads *uploads);

/*
 * Take over a file and its `path`, which is freed, and call `ops->finish` on it. This waits while
 * too many files or bytes are under way. Once any file has failed, it returns that failure.
 */
tarn_status tarn__uploads_finish(io_uploads *uploads, const tarn_io_ops *ops, void *handle,
                                 char *path, uint64_t size, tarn_error *err);

/* Wait for the files whose paths start with `prefix`. */
void tarn__uploads_wait(io_uploads *uploads, const char *prefix);

/* Wait for them all, and return the first failure that there has ever been. */
tarn_status tarn__uploads_flush(io_uploads *uploads, tarn_error *err);

#endif
