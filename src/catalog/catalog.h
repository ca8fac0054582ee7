/* The catalog handle, and where its files lie. */
#ifndef TARN_CATALOG_CATALOG_H
#define TARN_CATALOG_CATALOG_H

#include <stdatomic.h>

#include <tarn/catalog.h>

#include "base/arena.h"
#include "catalog/name.h"
#include "paimon/json_cache.h"
#include "sql/sql.h"

/* When changes take Paimon's lock row: `lock.enabled`. */
typedef enum lock_row_mode {
    LOCK_ROW_NEVER,
    LOCK_ROW_IF_TABLE_EXISTS,
    LOCK_ROW_ALWAYS
} lock_row_mode;

/* Only the atomic members and the contents of the caches change after opening. */
struct tarn_catalog {
    sql_db *sql;
    tarn_io *io;
    const char *key;
    char *warehouse; /* without a trailing '/'; NULL if there is none */
    bool is_object_store;
    bool is_filesystem; /* see catalog/warehouse.h */
    bool syncs_properties;
    lock_row_mode lock_rows;
    int64_t max_sleep_ms;
    tarn_options *options;
    tarn_warning_fn on_warning;
    tarn_advice_fn on_advice;
    void *warning_user;
    tarn_io *own_io; /* `io` again, unless that is the caller's */
    json_cache *schemas;
    json_cache *views;
    atomic_bool is_warehouse_verified;
    _Atomic int64_t last_creation_millis; /* of a table, through this handle */
};

/* Call this with no lock held. */
void tarn__advise(const tarn_catalog *catalog, tarn_remedy remedy, const char *format, ...)
    TARN_PRINTF(3, 4);
#define tarn__warn(catalog, ...) tarn__advise((catalog), TARN_REMEDY_NONE, __VA_ARGS__)

/* TARN_ERR_INVALID, saying how to give one, if the catalog has no warehouse. */
tarn_status tarn__need_warehouse(const tarn_catalog *catalog, tarn_error *err);

/* Directories, in `arena`; NULL when out of memory. The names must have been checked. */
const char *tarn__database_path(const tarn_catalog *catalog, const char *database,
                                tarn__arena *arena);
const char *tarn__table_path(const tarn_catalog *catalog, object_name name, tarn__arena *arena);

/* Checks what every change is given: a catalog, and no flag but those `allowed`. */
tarn_status tarn__check_call(const tarn_catalog *catalog, uint32_t flags, uint32_t allowed,
                             tarn_error *err);

#endif
