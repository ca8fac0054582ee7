/* Copies in memory of the small files of one directory, whose files never change. Thread-safe. */
#ifndef TARN_IO_KEPT_FILES_H
#define TARN_IO_KEPT_FILES_H

#include <tarn/sys/io.h>

typedef struct kept_files kept_files;

tarn_status tarn__kept_files_new(const char *directory, kept_files **out, tarn_error *err);

/* Accepts NULL. */
void tarn__kept_files_free(kept_files *files);

/* Keep a copy if the file is in the directory and there is room. */
void tarn__kept_files_add(kept_files *files, const char *path, tarn_bytes content);

/* The copy, which lasts as long as `files`; or NULL. */
const tarn_bytes *tarn__kept_files_find(kept_files *files, const char *path);

/* Only `read` and `close`, whose handle is such a copy. */
extern const tarn_io_ops tarn__kept_file_io;

#endif
