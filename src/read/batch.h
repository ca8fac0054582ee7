/* Batches, and the type that they share with their scan. All their Variants are valid. */
#ifndef TARN_READ_BATCH_H
#define TARN_READ_BATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include <tarn/batch.h>

#include "column/dictionary_column.h"

/* Counted, since a batch may outlive its scan, and be freed on any thread. */
typedef struct batch_type {
    _Atomic size_t holders;
    const tarn_type *row;
    tarn__arena arena;
    bool keeps_dictionaries; /* set before the first batch is made */

    /* Freed batches are kept for new rows, since fresh memory costs a page fault every 4 KiB. */
    pthread_mutex_t lock;
    tarn_batch *spares;
    size_t spare_room; /* in bytes */
} batch_type;

struct tarn_batch {
    batch_type *type;
    size_t row_count;
    tarn_column rows;
    /*
     * If the type keeps dictionaries, one for each column. Where one has rows, the column has none.
     * Otherwise NULL.
     */
    dictionary_column *encoded;
    tarn__buf text;   /* for a scan that writes text, which may then free `rows` */
    tarn_batch *next; /* in a queue */
};

/* Copies `row`. NULL when out of memory. */
batch_type *tarn__batch_type_new(const tarn_type *row);
void tarn__batch_type_release(batch_type *type);

/* No more batches will be made: free the spare ones, and keep no more. */
void tarn__batch_type_retire(batch_type *type);

tarn_status tarn__batch_new(batch_type *type, tarn_batch **out, tarn_error *err);

/* About the memory that it holds. */
size_t tarn__batch_size(const tarn_batch *batch);

#endif
