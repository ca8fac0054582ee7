/**
 * The rows of Paimon's lock table.
 *
 * tarn's own locks end with its transaction, so they never show here and never need releasing. A
 * row that is listed belongs to Java Paimon, or was left by a Java process that died.
 *
 * The rules of <tarn/catalog.h> on ownership, threads and errors apply here too.
 */
#ifndef TARN_LOCK_H
#define TARN_LOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/catalog.h>
#include <tarn/core.h>

TARN_BEGIN_DECLS

/** One row. The library owns these, and may add members at the end. */
typedef struct tarn_lock_info {
    const char *id;          /**< `<catalog-key>.<database>.<name>` */
    const char *acquired_at; /**< as stored, in its holder's time zone */
    int64_t age_seconds;     /**< assumes that the holder has our connection's time zone */
    int64_t lease_seconds;
    bool expired; /**< the lease has run out, whatever the holder's time zone */
} tarn_lock_info;

/** A list of lock rows. */
typedef struct tarn_locks tarn_locks;

/** The locks under this catalog's key, sorted by id. `like` is as in tarn_list_options, or NULL. */
TARN_API tarn_status tarn_lock_list(tarn_catalog *catalog, const char *like, tarn_locks **out,
                                    tarn_error *err);

/** The number of locks in the list. */
TARN_API size_t tarn_locks_count(const tarn_locks *locks);

/** The lock at a position, or NULL past the end. */
TARN_API const tarn_lock_info *tarn_locks_get(const tarn_locks *locks, size_t index);

/** Free a list of locks. The locks themselves are not released. */
TARN_API void tarn_locks_free(tarn_locks *locks);

/**
 * Delete a lock's row, expired or not. Its holder is not told, so be sure that it has gone.
 * Flags: TARN_IF_EXISTS. Errors: TARN_ERR_NOT_FOUND.
 */
TARN_API tarn_status tarn_lock_release(tarn_catalog *catalog, const char *id, uint32_t flags,
                                       tarn_error *err);

TARN_END_DECLS

#endif
