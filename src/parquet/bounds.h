/* The least and the greatest of plain-encoded values, as statistics store them. */
#ifndef TARN_PARQUET_BOUNDS_H
#define TARN_PARQUET_BOUNDS_H

#include "base/buf.h"
#include "parquet/footer.h"

typedef struct parquet_bounds {
    bool exist; /* not until there is a value other than NaN */
    tarn__buf min, max;
    bool min_exact, max_exact;
    int64_t nan_count;
} parquet_bounds;

/* Whether a leaf's values have an order that readers agree on. */
bool tarn__bounds_are_defined(const parquet_node *leaf);

/*
 * Set `out` from `count` values; a boolean takes a byte. Long strings are cut. This and the next
 * return false when out of memory.
 */
bool tarn__bounds_of(const parquet_node *leaf, const uint8_t *plain, size_t count,
                     parquet_bounds *out);
bool tarn__bounds_merge(const parquet_node *leaf, parquet_bounds *total,
                        const parquet_bounds *part);

void tarn__bounds_free(parquet_bounds *bounds);

#endif
