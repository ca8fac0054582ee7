/* Removing what the index no longer needs, and checking what it has. */
#ifndef TARN_INDEX_UPKEEP_H
#define TARN_INDEX_UPKEEP_H

#include "index/store.h"
#include "index/table_state.h"

/* Read all of a table's index, if it has one. TARN_ERR_CORRUPT if it is damaged. */
tarn_status tarn__index_check(const tarn_table *table, tarn_error *err);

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
