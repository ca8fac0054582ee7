/**
 * What every other header builds on: statuses, errors, borrowed text, progress.
 *
 * Conventions of the whole API:
 * - A function that can fail returns a tarn_status and takes a `tarn_error *` last. That pointer
 *   may be NULL, needs no set-up or clean-up, and means something only after a failure.
 * - Text is UTF-8. Arguments are read only during the call, unless a function says otherwise.
 * - On failure an output handle is NULL. Functions that free accept NULL.
 * - A struct that starts with `struct_size` may gain members. Start it with TARN_INIT(); zero is
 *   every member's default.
 * - Enums only gain values, so be ready for one that you do not know.
 * - The library has no global set-up. It never prints, exits or installs a signal handler, and its
 *   results depend on neither the locale nor the time zone.
 */
#ifndef TARN_CORE_H
#define TARN_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TARN_VERSION "0.2.0"
#define TARN_VERSION_NUMBER 200 /* major * 10000 + minor * 100 + patch */

#if defined(__GNUC__)
#define TARN_API __attribute__((visibility("default")))
#else
#define TARN_API
#endif

/* clang-format off */
#ifdef __cplusplus
#define TARN_BEGIN_DECLS extern "C" {
#define TARN_END_DECLS }
#define TARN_INIT(type) ([] { type init{}; init.struct_size = sizeof init; return init; }())
#else
#define TARN_BEGIN_DECLS
#define TARN_END_DECLS
/** A struct with every default: `tarn_scan_options options = TARN_INIT(tarn_scan_options);` */
#define TARN_INIT(type) {.struct_size = sizeof(type)}
#endif
/* clang-format on */

TARN_BEGIN_DECLS

/** The result of a call. */
typedef enum tarn_status {
    TARN_OK = 0,
    TARN_ERR_INVALID = 1,        /**< a bad argument or bad input */
    TARN_ERR_NOT_FOUND = 2,      /**< no such object or file */
    TARN_ERR_EXISTS = 3,         /**< the name is taken */
    TARN_ERR_NOT_EMPTY = 4,      /**< the database or directory still holds something */
    TARN_ERR_CONFLICT = 5,       /**< someone else won; nothing was stored, so a retry is safe */
    TARN_ERR_UNAVAILABLE = 6,    /**< a server cannot be reached, or did not answer in time */
    TARN_ERR_LOCK_TIMEOUT = 7,   /**< a lock was not acquired in time */
    TARN_ERR_COMMIT_UNKNOWN = 8, /**< the change may have been stored: check before retrying */
    TARN_ERR_PERMISSION = 9,     /**< wrong credentials, or a missing privilege */
    TARN_ERR_CORRUPT = 10,       /**< something stored is damaged */
    TARN_ERR_IO = 11,            /**< any other failure of a file or an object store */
    TARN_ERR_BACKEND = 12,       /**< any other failure of the SQL database */
    TARN_ERR_UNSUPPORTED = 13,   /**< valid, but not supported by this version or build */
    TARN_ERR_TYPE = 14,          /**< a value has the wrong type, or a cast failed */
    TARN_ERR_LIMIT = 15,         /**< beyond a documented limit */
    TARN_ERR_NOMEM = 16,
    TARN_ERR_CANCELLED = 17, /**< a callback asked to stop */
    TARN_ERR_VERSION = 18 /**< a newer tarn has changed the catalog so that this one cannot write */
} tarn_status;

/** The details of a failure. <tarn/remedy.h> has functions that read more from it. */
typedef struct tarn_error {
    tarn_status status;
    int32_t native_code; /**< errno, an HTTP status or the database's own code; 0 if none */
    char sqlstate[8];    /**< empty if none */
    int64_t offset;      /**< the byte of the input where the fault lies, from 0; -1 if none */
    int64_t line;        /**< from 1; 0 if none */
    int64_t column;      /**< in characters, from 1; 0 if none */
    int64_t reserved[4];
    char message[1024]; /**< names the object and the cause, and never holds a secret */
} tarn_error;

/** Borrowed text, which need not end in NUL. */
typedef struct tarn_str {
    const char *data;
    size_t size;
} tarn_str;

/** Borrowed bytes. */
typedef struct tarn_bytes {
    const uint8_t *data;
    size_t size;
} tarn_bytes;

/** How far a long call has got. The library makes it, and may add members at the end. */
typedef struct tarn_progress_report {
    const char *stage; /**< such as "loading" */
    const char *unit;  /**< such as "bytes" or "files" */
    uint64_t done;
    uint64_t total; /**< 0 if unknown */
} tarn_progress_report;

/**
 * A callback that watches a long call. `report` may be NULL. It may run on any thread, but never on
 * two at once for the same call. If it returns false, the call stops with TARN_ERR_CANCELLED.
 */
typedef struct tarn_progress {
    bool (*report)(void *user, const tarn_progress_report *report);
    void *user;
} tarn_progress;

/** The version of the library in use, which may be newer than TARN_VERSION. */
TARN_API const char *tarn_version(void);

/** The version of the library in use, in the form of TARN_VERSION_NUMBER. */
TARN_API int32_t tarn_version_number(void);

/** Whether this build has an optional part: "mysql" or "s3". */
TARN_API bool tarn_has_feature(const char *name);

/** A status's name in lower case, such as "not_found". Never NULL. */
TARN_API const char *tarn_status_name(tarn_status status);

/** Fill in `err`, which may be NULL, and return `status`. For backends and callbacks. */
TARN_API tarn_status tarn_error_set(tarn_error *err, tarn_status status, const char *format, ...)
#if defined(__GNUC__)
    __attribute__((format(printf, 3, 4)))
#endif
    ;

/** For "did you mean": the name most like `typed`, or NULL if none is close. */
TARN_API const char *tarn_nearest_name(const char *typed, const char *const *names, size_t count);

/** Free text or bytes that the library handed over. */
TARN_API void tarn_free(void *memory);

TARN_END_DECLS

#endif
