/* Reading what S3 sends back: a little XML, and Content-Range. */
#ifndef TARN_IO_S3_REPLY_H
#define TARN_IO_S3_REPLY_H

#include <tarn/sys/io.h>

#include "base/buf.h"
#include "io/keys.h"

static inline tarn_str xml_of(const tarn__buf *body)
{
    return (tarn_str){body->size ? (const char *)body->data : "", body->size};
}

/* Replace `out` with the text of the first <name>. TARN_ERR_IO if it is missing or malformed. */
tarn_status tarn__xml_text(tarn_str xml, const char *name, tarn__buf *out, tarn_error *err);

/* Visit the names under `prefix` in one page of ListObjectsV2. `token` becomes the next page's, or
 * empty after the last. `*has_entries` is set by any entry, even a directory's own marker. */
tarn_status tarn__s3_read_listing(tarn_str xml, const char *prefix, tarn_list_fn visit, void *user,
                                  tarn__buf *token, bool *has_entries, tarn_error *err);

/* The same for a page of a listing without a delimiter. `root` is its directory's key, with a '/'.
 */
tarn_status tarn__s3_read_keys(tarn_str xml, const char *root, const key_listing *listing,
                               tarn__buf *token, tarn_error *err);

/* Whether it is a whole reply to DeleteObjects that names no failure. */
bool tarn__s3_all_are_removed(tarn_str xml);

/* `bytes FIRST-LAST/TOTAL` */
bool tarn__s3_read_range(const char *text, int64_t *first, int64_t *size, int64_t *total);

#endif
