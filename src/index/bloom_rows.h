/*
 * Storing the Bloom filters of a leaf. While it fills, each file's are rows of their own, so that a
 * commit writes only what it adds. Once it is full they are gathered into stripes (stripes.h).
 */
#ifndef TARN_INDEX_BLOOM_ROWS_H
#define TARN_INDEX_BLOOM_ROWS_H

#include "base/progress.h"
#include "index/facts.h"
#include "index/store.h"

/* What one transaction does to a leaf's filters. */
typedef struct bloom_changes {
    int64_t leaf;
    uint64_t dropped;                    /* the slots whose stored filters go */
    const file_facts *added[NODE_SLOTS]; /* and those that get new ones */
    bool was_begun, was_full, is_full;
} bloom_changes;

/* Where striping would mean reading much back, it is left for tarn__blooms_stripe_deferred(). */
tarn_status tarn__blooms_store(sql_txn *txn, int64_t index_id, const bloom_changes *changes,
                               tarn_error *err);

/* Queue a reminder to stripe a full leaf. */
tarn_status tarn__blooms_defer(sql_txn *txn, int64_t index_id, int64_t leaf, tarn_error *err);

/* Stripe the leaves that have a reminder, each in a transaction of its own. */
tarn_status tarn__blooms_stripe_deferred(const tarn_table *table, int64_t index_id,
                                         tarn_progress progress, tarn_error *err);

/* Whether tarn__blooms_stripe_deferred() has anything to do. */
tarn_status tarn__blooms_are_deferred(const tarn_table *table, int64_t index_id, bool *are_deferred,
                                      tarn_error *err);

#endif
