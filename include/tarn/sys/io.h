/**
 * File I/O. tarn reaches every warehouse file through a tarn_io, so a host can supply its own
 * storage. The built-in one serves local paths and `file:`, `s3://` and `s3a://` URIs.
 */
#ifndef TARN_SYS_IO_H
#define TARN_SYS_IO_H

#include <tarn/core.h>
#include <tarn/options.h>

TARN_BEGIN_DECLS

/** A file system. Any number of threads may share one. */
typedef struct tarn_io tarn_io;

/** What a name in a file system refers to. */
typedef enum tarn_file_kind {
    TARN_FILE_REGULAR = 1,
    TARN_FILE_DIRECTORY = 2, /**< on an object store, a prefix that some key has */
    TARN_FILE_LINK = 3,      /**< a symbolic link, not followed */
    TARN_FILE_OTHER = 4
} tarn_file_kind;

/** What `stat` says of a file. */
typedef struct tarn_file_info {
    tarn_file_kind kind;
    uint64_t size;
    int64_t modified_millis; /**< since 1970; 0 if unknown */
    int64_t reserved[4];
} tarn_file_info;

/** How `put` treats a file that exists, and whether it must survive a power loss. */
typedef enum tarn_put_mode {
    TARN_PUT_CREATE = 1,  /**< durable; TARN_ERR_EXISTS if the name is taken, even in a race */
    TARN_PUT_REPLACE = 2, /**< durable */
    TARN_PUT_HINT = 3     /**< replaces, and may be lost in a power failure */
} tarn_put_mode;

/** Receives one entry of a directory, by its own name. A failure stops the listing. */
typedef tarn_status (*tarn_list_fn)(void *user, const char *name, tarn_file_kind kind,
                                    tarn_error *err);

/**
 * What a file system must do. Slots are only ever appended, and are required unless marked
 * optional. Any thread may call any slot at any time; of an open file, only `read` is called by
 * several at once. A missing file or directory is TARN_ERR_NOT_FOUND. No slot makes a missing
 * parent.
 */
typedef struct tarn_io_ops {
    size_t struct_size;

    /** On entry `*size` is the expected size, which you may trust, or -1: then set the real one. */
    tarn_status (*open)(void *user, const char *path, void **file, int64_t *size, tarn_error *err);
    /** May read less than asked, but reads nothing only at the end of the file. */
    tarn_status (*read)(void *file, uint64_t offset, void *buffer, size_t size, size_t *done,
                        tarn_error *err);
    void (*close)(void *file);

    /** Start a file under a name that is new. It ends with either `finish` or `discard`. */
    tarn_status (*create)(void *user, const char *path, void **file, tarn_error *err);
    /** May write less than asked, but at least one byte. */
    tarn_status (*write)(void *file, const void *data, size_t size, size_t *done, tarn_error *err);
    /** Make the bytes durable. Frees `file`; after a failure it leaves nothing stored. */
    tarn_status (*finish)(void *file, tarn_error *err);
    /** Free `file` and remove what was written. */
    void (*discard)(void *file);

    /**
     * Store a whole small file so that nobody sees a part of it. TARN_ERR_COMMIT_UNKNOWN means that
     * it may be there; after any other failure it is not.
     */
    tarn_status (*put)(void *user, const char *path, const void *data, size_t size,
                       tarn_put_mode mode, tarn_error *err);

    tarn_status (*stat)(void *user, const char *path, bool follow_link, tarn_file_info *info,
                        tarn_error *err);
    /** In any order. An object store may list a missing directory as empty. */
    tarn_status (*list)(void *user, const char *path, tarn_list_fn visit, void *visit_user,
                        tarn_error *err);
    /** Remove a file, a link or an empty directory. */
    tarn_status (*remove)(void *user, const char *path, tarn_error *err);

    /* An object store leaves the next three NULL, which is how tarn recognises one. */

    /** TARN_ERR_EXISTS if the name is taken. */
    tarn_status (*make_directory)(void *user, const char *path, tarn_error *err);
    /** Make the changes to a directory's entries durable. */
    tarn_status (*sync_directory)(void *user, const char *path, tarn_error *err);
    /** Move a file or a directory atomically. Never replace anything: give TARN_ERR_EXISTS. */
    tarn_status (*rename)(void *user, const char *from, const char *to, tarn_error *err);

    /** Optional. Called last, on any thread. */
    void (*destroy)(void *user);

    /**
     * Optional, for an object store whose calls mostly wait: how many of them tarn should have
     * under way at once for `path`, up to 256. With more than 1, tarn reads ahead, and finishes and
     * removes files side by side, on threads of its own. Since: 0.2
     */
    uint32_t (*concurrency)(void *user, const char *path);
} tarn_io_ops;

/**
 * Supplies S3 credentials that expire. It sets "s3.access-key", "s3.secret-key" and, if there is
 * one, "s3.session-token" in `credentials`, and `*expires_millis` (since 1970) if it knows when
 * they end. tarn asks before the first request, shortly before that time, and when the server says
 * that they have expired. It may run on any thread, but never on two at once.
 */
typedef struct tarn_credentials_provider {
    tarn_status (*fetch)(void *user, tarn_options *credentials, int64_t *expires_millis,
                         tarn_error *err);
    void *user;
} tarn_credentials_provider;

/**
 * The built-in file system. `options` (Paimon's `s3.*`) and `credentials` are copied, and may be
 * NULL. Nothing is opened or checked until a path is used.
 */
TARN_API tarn_status tarn_io_builtin(const tarn_options *options,
                                     const tarn_credentials_provider *credentials, tarn_io **out,
                                     tarn_error *err);

/**
 * Let `is_cancelled` end the built-in file system's waits for S3, as
 * tarn_catalog_config.is_cancelled does. It does nothing to a file system of your own, or to NULL.
 *
 * Ownership: `user` must outlive `io`.
 * Threads: call it before `io` is used.
 * Since: 0.2
 */
TARN_API void tarn_io_set_cancel(tarn_io *io, bool (*is_cancelled)(void *user), void *user);

/** Make a file system from your own functions, which are then given every path. `ops` is copied. */
TARN_API tarn_status tarn_io_new(const tarn_io_ops *ops, void *user, tarn_io **out,
                                 tarn_error *err);

/**
 * Free a file system, after the catalogs and writers that use it. A scan keeps its own reference.
 */
TARN_API void tarn_io_free(tarn_io *io);

TARN_END_DECLS

#endif
