/* The cells of one file, or of many files together, and the budget that they must keep to. */
#ifndef TARN_INDEX_CELL_SET_H
#define TARN_INDEX_CELL_SET_H

#include "index/cell.h"

typedef struct cell_item {
    tarn_bytes key;
    uint8_t *cell;
    size_t cell_size;
    uint64_t rank; /* the highest are kept first */
} cell_item;

#define RANK_ALWAYS_KEPT UINT64_MAX

/* A zeroed set is empty. */
typedef struct cell_set {
    tarn__buf items;
    tarn__buf scratch;
    tarn__arena arena;
    size_t size; /* of the keys and cells */
} cell_set;

/*
 * Add a path that the set lacks, copying both. A path's parent must be added too, with no lower a
 * rank. False when out of memory.
 */
bool tarn__cell_set_add(cell_set *set, tarn_bytes key, const path_stats *stats, uint64_t rank);

/* Drop the lowest ranks until `budget` bytes hold the rest. What is dropped becomes unknown. */
void tarn__cell_set_trim(cell_set *set, size_t budget);

void tarn__cell_set_clear(cell_set *set);
void tarn__cell_set_free(cell_set *set);

#endif
