/* The newest state of a table, which a commit reads before it takes the locks and again under them.
 */
#ifndef TARN_COMMIT_HEAD_H
#define TARN_COMMIT_HEAD_H

#include "catalog/table.h"
#include "paimon/manifest.h"

/* Start with {.table = ...}. What a read puts here lasts until the head is freed. */
typedef struct table_head {
    const tarn_table *table;
    paimon_snapshot snapshot;
    manifest_list manifests;
    const tarn_schema *schema; /* the newest; it lasts only until the next read */
    tarn_schema *own_schema;
    tarn__arena arena;
} table_head;

/* Reads only what has changed. TARN_ERR_UNSUPPORTED if any of it is in a newer format. */
tarn_status tarn__table_head_read(table_head *head, tarn_error *err);

/* The same where `latest`, whose text must outlive the head, goes with the table's own schema. */
tarn_status tarn__table_head_move(table_head *head, const paimon_snapshot *latest, tarn_error *err);

void tarn__table_head_free(table_head *head);

#endif
