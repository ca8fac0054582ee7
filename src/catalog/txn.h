/*
 * A change to the catalog, under three layers of locks:
 *
 * 1. A stripe, one of the process's 64 mutexes, against other threads.
 * 2. The transaction's own locks (sql/sql.h), against other tarn processes.
 * 3. Paimon's lock row, against Java. It is inserted and deleted within the transaction, so nobody
 *    ever sees it, yet the key makes Java's insert wait for the transaction to end.
 *
 * Bulk work takes only the second, on a whole database or catalog. Java locks neither.
 */
#ifndef TARN_CATALOG_TXN_H
#define TARN_CATALOG_TXN_H

#include "catalog/catalog.h"

typedef struct catalog_write {
    object_name names[2];   /* the second is zeroed unless there are two */
    unsigned needs;         /* as in sql_write */
    uint32_t flags;         /* with TARN_IF_EXISTS, a catalog that does not exist is no failure */
    tarn_progress progress; /* hears of a wait for a lock row, and can cancel it */
} catalog_write;

/*
 * tarn__sql_write() with all three layers, which are held once the body's first flush succeeds.
 * While Java holds a row, everything is given up and tried again until `lock-acquire-timeout`.
 */
tarn_status tarn__catalog_write(tarn_catalog *catalog, const catalog_write *write, sql_body body,
                                void *context, tarn_error *err);

/* tarn__sql_write() with the whole of a database locked, or of the catalog if that is NULL. */
tarn_status tarn__bulk_write(tarn_catalog *catalog, const char *database, unsigned needs,
                             uint32_t flags, sql_body body, void *context, tarn_error *err);

#endif
