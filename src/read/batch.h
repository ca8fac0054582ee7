/* Batches, and the type that they share with their scan. All their Variants are valid. */
#ifndef TARN_READ_BATCH_H
#define TARN_READ_BATCH_H

#include <stdatomic.h>

#include <tarn/batch.h>

#include "column/column.h"

/* Counted, since a batch may outlive its scan. */
typedef struct batch_type {
    _Atomic size_t holders;
    const tarn_type *row;
    tarn__arena arena;
} batch_type;

struct tarn_batch {
    batch_type *type;
    size_t row_count;
    tarn_column rows;
    tarn__buf text;   /* for a scan that writes text, which may then free `rows` */
    tarn_batch *next; /* in a queue */
};

/* Copies `row`. NULL when out of memory. */
batch_type *tarn__batch_type_new(const tarn_type *row);
void tarn__batch_type_release(batch_type *type);

tarn_status tarn__batch_new(batch_type *type, tarn_batch **out, tarn_error *err);

/* About the memory that it holds. */
size_t tarn__batch_size(const tarn_batch *batch);

#endif
