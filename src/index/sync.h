/* Making the index's live files those of the table's newest snapshot. */
#ifndef TARN_INDEX_SYNC_H
#define TARN_INDEX_SYNC_H

#include "index/edit.h"
#include "index/record.h"

typedef struct index_sync {
    const file_edit *descriptions; /* to apply along the way */
    size_t description_count;
    tarn_progress progress;
    const published_snapshot *published; /* or NULL */

    /* Results. Close `state` even after a failure. */
    table_state state;
    index_head head;
} index_sync;

/* Reads no data file. It writes nothing if the index is current and there is nothing to add. */
tarn_status tarn__index_sync(const tarn_table *table, index_sync *sync, tarn_error *err);

#endif
