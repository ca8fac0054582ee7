/* Paths and URIs as text. As in Hadoop, a URI's path is literal: `%20` is three characters. */
#ifndef TARN_IO_PATH_H
#define TARN_IO_PATH_H

#include <tarn/core.h>

/* The length of a leading `scheme` before `:/`, or 0. */
size_t tarn__path_scheme_size(const char *path);

/* The local path within `path`, which may be a `file:` URI. NULL for any other URI. */
const char *tarn__path_local(const char *path);

/* What follows the last slash. */
const char *tarn__path_name(const char *path);

/* New strings to free(), or NULL when out of memory. */
char *tarn__path_join(const char *directory, const char *name);
char *tarn__path_parent(const char *path);

/* To free(): a local path made absolute, without `file:`; any path without its trailing slashes.
 * TARN_ERR_INVALID for an S3 location that cannot hold a table. */
tarn_status tarn__path_absolute(const char *path, char **out, tarn_error *err);

/* Whether it starts s3: or s3a:. */
bool tarn__path_is_s3(const char *path);

#define S3_LOCATION_RULE "an S3 location is s3://BUCKET/KEY, with no user, password or port"

#endif
