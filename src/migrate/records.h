/* The rows of Paimon's four SQL tables in one shape, from a catalog or from memory. */
#ifndef TARN_MIGRATE_RECORDS_H
#define TARN_MIGRATE_RECORDS_H

#include "base/arena.h"
#include "base/buf.h"
#include "sql/sql.h"

/* In the order of a scan: an object comes before the properties that hang from it. */
typedef enum record_kind {
    RECORD_TABLE,
    RECORD_VIEW,
    RECORD_TABLE_PROPERTY,
    RECORD_DATABASE_PROPERTY,
    RECORD_KINDS
} record_kind;

typedef enum record_field {
    FIELD_DATABASE,
    FIELD_NAME,
    FIELD_KEY,
    FIELD_VALUE,
    RECORD_FIELDS
} record_field;

/* Each field has a NUL after it. Its `data` is NULL if the kind lacks it, or for SQL NULL. */
typedef struct catalog_record {
    record_kind kind;
    tarn_str fields[RECORD_FIELDS];
} catalog_record;

typedef struct record_layout {
    const char *table;
    const char *columns[RECORD_FIELDS]; /* NULL where the kind lacks the field */
    sql_query select;                   /* those columns, for the catalog key ?1 */
    sql_query insert;                   /* the catalog key, then those columns */
} record_layout;

const record_layout *tarn__record_layout(record_kind kind);

/* An object's digest is the sum of its records' hashes. Dumps store it, so it cannot change. */
uint64_t tarn__record_hash(const catalog_record *record);

/* For messages: "table shop.sales", or "property 'k' of database shop". */
typedef struct record_label {
    char text[400];
} record_label;
record_label tarn__record_label(const catalog_record *record);

/* The record is valid during the call. */
typedef tarn_status (*record_sink)(void *context, const catalog_record *record, tarn_error *err);

/* Records in memory, in the order added. A zeroed set is empty. */
typedef struct record_set {
    tarn__buf records;
    tarn__arena arena;
} record_set;

/* A record_sink that copies into a record_set. */
tarn_status tarn__record_set_add(void *set, const catalog_record *record, tarn_error *err);
void tarn__record_set_free(record_set *set);

/* Either a set, or a catalog within a transaction. */
typedef struct record_source {
    const record_set *set;
    sql_txn *txn;
    const char *catalog_key;
} record_source;

/* Passes on every record, kind by kind, without holding them all. */
tarn_status tarn__scan_records(const record_source *source, record_sink sink, void *context,
                               tarn_error *err);

#endif
