/* Gathers rows that arrive one by one, and inserts them many at a time. */
#ifndef TARN_MIGRATE_ROW_WRITER_H
#define TARN_MIGRATE_ROW_WRITER_H

#include "base/arena.h"
#include "base/buf.h"
#include "sql/sql.h"

/* Start with {.txn = txn}. */
typedef struct row_writer {
    sql_txn *txn;
    const sql_query *insert; /* of the rows gathered */
    size_t columns;
    tarn__buf values;
    tarn__arena arena;
    size_t bytes;
} row_writer;

/* Copies the row. `insert` is as for tarn__sql_insert(), and must last until the next flush. */
tarn_status tarn__row_writer_add(row_writer *writer, const sql_query *insert,
                                 const tarn_sql_value *row, size_t columns, tarn_error *err);

/* Sends everything, and flushes the transaction. */
tarn_status tarn__row_writer_flush(row_writer *writer, tarn_error *err);
void tarn__row_writer_free(row_writer *writer);

#endif
