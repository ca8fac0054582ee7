/* Requests that are about many objects at once. */
#ifndef TARN_IO_S3_BULK_H
#define TARN_IO_S3_BULK_H

#include "io/keys.h"
#include "io/s3.h"

#define S3_MAX_KEYS 1000

tarn_status tarn__s3_list_keys(s3_client *client, key_listing *listing, tarn_error *err);

/*
 * Remove up to S3_MAX_KEYS objects with one request. `*is_done` is false, and some may be left, if
 * they cannot go in one request or the store refuses any. Removing them one by one then tells why.
 */
tarn_status tarn__s3_remove_batch(s3_client *client, const char *const *paths, size_t count,
                                  bool *is_done, tarn_error *err);

#endif
