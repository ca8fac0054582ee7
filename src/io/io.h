/*
 * Files, over any tarn_io. A path is local, or a URI. Messages name the path.
 *
 * Nothing here makes a missing parent unasked: a writer that raced with a drop or a rename must not
 * bring the table's directory back.
 */
#ifndef TARN_IO_IO_H
#define TARN_IO_IO_H

#include <tarn/sys/io.h>

#include "base/arena.h"
#include "base/buf.h"
#include "io/keys.h"

/* Keep `io` until one more tarn_io_free(). Returns it. */
tarn_io *tarn__io_retain(tarn_io *io);

/* Whether `path` is where directories are only prefixes, and nothing can be renamed. */
bool tarn__io_is_object_store(tarn_io *io, const char *path);

/* Whether the built-in file system serves `path` from a local or mounted disk. */
bool tarn__io_is_local(tarn_io *io, const char *path);

/* How many requests for `path` are worth having under way at once. For local files it is 1. */
size_t tarn__io_depth(tarn_io *io, const char *path);

/* ---- Reading. Several threads may read one file at once. A zeroed io_file may be closed. ---- */

typedef struct io_file {
    const tarn_io_ops *ops;
    void *handle;
    char *path;
    uint64_t size;
    struct kept_files *kept; /* of a view, which gets the file if it is read whole; or NULL */
} io_file;

/* `expected_size` is -1, or what a manifest says, which spares an object store a request. */
tarn_status tarn__io_open(tarn_io *io, const char *path, int64_t expected_size, io_file *file,
                          tarn_error *err);

/* Exactly `size` bytes. TARN_ERR_CORRUPT if the file ends first. */
tarn_status tarn__io_read(const io_file *file, uint64_t offset, void *buffer, size_t size,
                          tarn_error *err);
void tarn__io_close(io_file *file);

/* Replace `out` with a whole file, and a NUL that is not counted. TARN_ERR_LIMIT past `limit`. */
tarn_status tarn__io_read_all(tarn_io *io, const char *path, size_t limit, tarn__buf *out,
                              tarn_error *err);

/* ---- Writing ---- */

typedef struct io_writer {
    const tarn_io_ops *ops;
    void *handle;
    uint64_t size; /* written so far */
    bool is_open;
    struct io_uploads *uploads; /* of a view, which finishes the file; or NULL */
    char *path;                 /* only with `uploads` */
} io_writer;

/* A file under a new name. Writes are not buffered. */
tarn_status tarn__io_create(tarn_io *io, const char *path, io_writer *writer, tarn_error *err);
tarn_status tarn__io_write(io_writer *writer, const void *data, size_t size, tarn_error *err);

/* Sync and close. The name is durable only after tarn__io_sync_directory() on its directory. */
tarn_status tarn__io_finish(io_writer *writer, tarn_error *err);

/* Remove an unfinished file. Does nothing to a writer that is zeroed or finished. */
void tarn__io_discard(io_writer *writer);

/* Create, write and finish. */
tarn_status tarn__io_write_all(tarn_io *io, const char *path, const void *data, size_t size,
                               tarn_error *err);

/* Publish a small file at once; unless it is a hint, with its directory synced too. */
tarn_status tarn__io_put(tarn_io *io, const char *path, const void *data, size_t size,
                         tarn_put_mode mode, tarn_error *err);

/*
 * TARN_PUT_CREATE, for a name that a read has just shown to be free. A store that takes the
 * condition is then not asked about the name again beforehand.
 */
tarn_status tarn__io_put_unseen(tarn_io *io, const char *path, const void *data, size_t size,
                                tarn_error *err);

/* Copy a file's bytes to a new name, as tarn__io_create() to tarn__io_finish() would. */
tarn_status tarn__io_copy(tarn_io *io, const char *from, const char *to, tarn_error *err);

/* ---- Names ---- */

tarn_status tarn__io_stat(tarn_io *io, const char *path, bool follow_link, tarn_file_info *info,
                          tarn_error *err);

/* Follows links. Fails only if it cannot tell. */
tarn_status tarn__io_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err);

/* The same where it is known which of the two the path would be, which spares S3 a request. */
tarn_status tarn__io_file_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err);
tarn_status tarn__io_directory_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err);

/* In any order. A missing directory is empty. */
tarn_status tarn__io_list(tarn_io *io, const char *path, tarn_list_fn visit, void *user,
                          tarn_error *err);

typedef struct io_entry {
    const char *name;
    tarn_file_kind kind;
} io_entry;

/* The same as an array in `arena`, sorted by name. */
tarn_status tarn__io_list_sorted(tarn_io *io, const char *path, tarn__arena *arena,
                                 io_entry **entries, size_t *count, tarn_error *err);

/* One directory, not synced. TARN_ERR_EXISTS if the name is taken. On an object store, nothing. */
tarn_status tarn__io_make_directory(tarn_io *io, const char *path, tarn_error *err);

/*
 * A directory and its missing parents, durably. If `base` is not NULL it is a prefix of `path` that
 * is never made: TARN_ERR_NOT_FOUND if it is missing.
 */
tarn_status tarn__io_make_directories(tarn_io *io, const char *base, const char *path,
                                      tarn_error *err);

tarn_status tarn__io_sync_directory(tarn_io *io, const char *path, tarn_error *err);

typedef tarn_status (*io_work)(void *user, tarn_error *err);

/*
 * Do `work`, which must not change the entries of `directories`, and sync those. On local files the
 * two overlap, since each mostly waits for the disk; `work` may then run on another thread.
 */
tarn_status tarn__io_work_and_sync(tarn_io *io, io_work work, void *user,
                                   const char *const *directories, size_t count, tarn_error *err);

/* Not synced; never replaces. TARN_ERR_UNSUPPORTED on an object store. */
tarn_status tarn__io_rename(tarn_io *io, const char *from, const char *to, tarn_error *err);

/* A file, a link or an empty directory; not synced. It is fine if it is already gone. */
tarn_status tarn__io_remove(tarn_io *io, const char *path, tarn_error *err);

/* The same for a whole tree. It follows no link, not even `path` itself. */
tarn_status tarn__io_remove_tree(tarn_io *io, const char *path, tarn_error *err);

/* tarn__io_remove_tree(), with fewer requests where only empty directories are likely to be left.
 */
tarn_status tarn__io_remove_emptied_tree(tarn_io *io, const char *path, tarn_error *err);

/* ---- Many files at once ---- */

/* Whether tarn__io_list_keys() can be used for `path`. */
bool tarn__io_has_keys(tarn_io *io, const char *path);

tarn_status tarn__io_list_keys(tarn_io *io, key_listing *listing, tarn_error *err);

/* In any order. One that cannot be removed does not stop the others; a store that is down does. */
tarn_status tarn__io_remove_many(tarn_io *io, const char *const *paths, size_t count,
                                 tarn_error *err);

/* ---- Views: file systems in front of another, for one job. Free them with tarn_io_free(). ---- */

/*
 * Files on an object store are finished on up to `depth` threads, after tarn__io_finish() has
 * returned. A put first waits for them all and fails if one did, so nothing is ever published that
 * points at a missing file. Files of `kept_directory`, which must never change, are read only once.
 */
tarn_status tarn__io_view_for_writer(tarn_io *io, const char *kept_directory, size_t depth,
                                     tarn_io **out, tarn_error *err);

/* Wait for a view's files, and return the first failure. It does nothing to other file systems. */
tarn_status tarn__io_flush(tarn_io *io, tarn_error *err);

/*
 * List all of `directory` now, if its keys can be listed. Directories below it that have no files
 * then stay empty in the view, so it must not be used to decide what to delete.
 */
tarn_status tarn__io_view_as_listed(tarn_io *io, const char *directory, tarn_io **out,
                                    tarn_error *err);

/* The size of a file that such a view has listed. False says nothing. */
bool tarn__io_listed_size(tarn_io *io, const char *path, uint64_t *size);

#endif
