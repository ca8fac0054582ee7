/* The rows of paimon_distributed_locks that others have committed. */
#ifndef TARN_CATALOG_LOCK_ROW_H
#define TARN_CATALOG_LOCK_ROW_H

#include "catalog/catalog.h"

typedef struct lock_row {
    bool exists;
    char acquired_at[48]; /* tells one holder of an id from the next */
    int64_t age_seconds;
    int64_t lease_seconds;
} lock_row;

/* Whether no time zone that the holder may have been in puts the age inside the lease. */
bool tarn__lease_is_over(int64_t age_seconds, int64_t lease_seconds);

tarn_status tarn__lock_row_read(tarn_catalog *catalog, const char *id, lock_row *out,
                                tarn_error *err);

/* Delete the row, unless it has passed to another holder since `acquired_at`. */
tarn_status tarn__lock_row_break(tarn_catalog *catalog, const char *id, const char *acquired_at,
                                 tarn_error *err);

#endif
