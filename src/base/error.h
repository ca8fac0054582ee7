/* Reporting failures. The code that finds a fault writes the message; callers add where it was. */
#ifndef TARN_BASE_ERROR_H
#define TARN_BASE_ERROR_H

#include <errno.h>

#include <tarn/core.h>

#define TARN_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* An expression worth `status`, which it evaluates twice. A macro, so that analysers see that. */
#define tarn__fail(err, status, ...) (tarn_error_set((err), (status), __VA_ARGS__), (status))

#define tarn__out_of_memory(err) tarn__fail((err), TARN_ERR_NOMEM, "out of memory")

/* Put "<text>: " before the message, and return `status`. Does nothing for TARN_OK. */
#define tarn__context(err, status, ...)                                                            \
    ((status) == TARN_OK ? TARN_OK : (tarn__error_prefix((err), __VA_ARGS__), (status)))

void tarn__error_prefix(tarn_error *err, const char *format, ...) TARN_PRINTF(2, 3);

/* Add text after the message. */
void tarn__error_append(tarn_error *err, const char *format, ...) TARN_PRINTF(2, 3);

/* Give a failure another status, keeping its message. Returns `status`. */
static inline tarn_status tarn__error_as(tarn_error *err, tarn_status status)
{
    if (err)
        err->status = status;
    return status;
}

static inline tarn_status status_of_errno(int code)
{
    if (code == ENOENT || code == ENOTDIR)
        return TARN_ERR_NOT_FOUND;
    if (code == EEXIST)
        return TARN_ERR_EXISTS;
    if (code == ENOTEMPTY)
        return TARN_ERR_NOT_EMPTY;
    if (code == EACCES || code == EPERM || code == EROFS)
        return TARN_ERR_PERMISSION;
    if (code == ENAMETOOLONG)
        return TARN_ERR_LIMIT;
    return code == ENOMEM ? TARN_ERR_NOMEM : TARN_ERR_IO;
}

/* "<text>: <what `code` means>", with the status that fits. It leaves errno as it was. */
#define tarn__fail_errno(err, code, ...)                                                           \
    (tarn__error_from_errno((err), (code), __VA_ARGS__), status_of_errno(code))

void tarn__error_from_errno(tarn_error *err, int code, const char *format, ...) TARN_PRINTF(3, 4);

/* Set the offset, line and column of `err` to that byte of `text`. */
void tarn__error_locate(tarn_error *err, const char *text, size_t offset);

#endif
