/* Removing what the index no longer needs, and checking what it has. */
#ifndef TARN_INDEX_UPKEEP_H
#define TARN_INDEX_UPKEEP_H

#include <tarn/index.h>

#include "index/store.h"
#include "index/table_state.h"

/* Read all of a table's index, if it has one. TARN_ERR_CORRUPT if it is damaged. */
tarn_status tarn__index_check(const tarn_table *table, tarn_error *err);

/*
 * Whether an update would have nothing to do if the table is still at `*head`; it would then give
 * `*report`. This reads only SQL, so `table` needs only its catalog and its names.
 */
tarn_status tarn__index_is_complete(const tarn_table *table, bool is_deep, index_head *head,
                                    tarn_index_report *report, bool *is_complete, tarn_error *err);

/* Count the indexes whose table is not in the catalog. tarn_index_prune() deletes them. */
tarn_status tarn__index_orphans(tarn_catalog *catalog, int64_t *count, tarn_error *err);

/* Delete a table's index, whatever state it is in. */
tarn_status tarn__index_delete(const tarn_table *table, tarn_error *err);

/* If another engine renamed the table, give it the index that it left under its old name. */
tarn_status tarn__index_adopt(const tarn_table *table, tarn_error *err);

/* Remove the retired files that no snapshot or tag holds, and add their number to `*forgotten`. */
tarn_status tarn__index_forget(table_state *state, const index_head *head, int64_t *forgotten,
                               tarn_error *err);

#endif
