/* What a target's columns can hold, and which names they take for the same. */
#ifndef TARN_MIGRATE_CAPACITY_H
#define TARN_MIGRATE_CAPACITY_H

#include "migrate/records.h"

typedef struct column_capacity {
    int64_t characters;
    int64_t bytes;
    bool is_utf8; /* and holds all of Unicode */
    char charset[64];
    char collation[64]; /* empty if it compares bytes */
} column_capacity;

typedef struct target_capacity {
    sql_txn *txn;
    column_capacity columns[RECORD_KINDS][RECORD_FIELDS];
    bool folds; /* some column has a collation */
} target_capacity;

/* A table that is missing is taken to be as tarn would create it. */
tarn_status tarn__capacity_read(target_capacity *capacity, sql_txn *txn, tarn_error *err);

/* TARN_ERR_LIMIT or TARN_ERR_INVALID if the record would not be stored as it is. May flush. */
tarn_status tarn__capacity_check(const target_capacity *capacity, const catalog_record *record,
                                 tarn_error *err);

/* Appends bytes that are equal just for texts that the column's collation finds equal. Flushes. */
tarn_status tarn__capacity_fold(const target_capacity *capacity, const column_capacity *column,
                                tarn_str text, tarn__buf *out, tarn_error *err);

#endif
