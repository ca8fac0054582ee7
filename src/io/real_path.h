/* One spelling for the many paths that lead to a file. */
#ifndef TARN_IO_REAL_PATH_H
#define TARN_IO_REAL_PATH_H

#include <limits.h>

/* A local path that exists, without links, in `buffer`. Any other is returned as it is. */
const char *tarn__path_real(const char *path, char buffer[PATH_MAX]);

/* The same, without S3's choice of scheme. It is only for comparing. */
const char *tarn__path_identity(const char *path, char buffer[PATH_MAX]);

#endif
