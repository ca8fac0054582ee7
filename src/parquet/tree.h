/*
 * Builds a column from the leaves below a node.
 *
 * Each part of the column takes its nulls and its offsets from the levels of its first leaf. A
 * node inside arrays gives a row for each element of the innermost one.
 */
#ifndef TARN_PARQUET_TREE_H
#define TARN_PARQUET_TREE_H

#include "column/dictionary_column.h"
#include "parquet/leaf.h"

typedef struct read_tree read_tree;

/* `node` holds nothing unsupported, and at least one leaf. */
tarn_status tarn__tree_new(parquet_source *source, const parquet_node *node, read_tree **out,
                           tarn_error *err);
void tarn__tree_free(read_tree *tree);

/* The source has moved to a row group. If the tree may be read there, tell the source so. */
void tarn__tree_start(read_tree *tree, bool may_be_read);

/* Replace `out`, a column of the node's type. Errors name the file and the column. */
tarn_status tarn__tree_read(read_tree *tree, const row_request *request, tarn_column *out,
                            tarn_error *err);

/*
 * Let reads fill `encoded`, an empty one, in place of their `out`; or no longer, if it is NULL.
 * They do if the tree is a leaf of text and the rows all come from a small dictionary. `tree` may
 * be NULL.
 */
void tarn__tree_encode_into(read_tree *tree, dictionary_column *encoded);

/*
 * After a read, set `picks[i]`, for each row requested, to the row of the column that is the
 * element at `indices`, one for each array above the node; or to `none` if there is no such one.
 * `picks` has room for one more.
 */
void tarn__tree_pick(const read_tree *tree, const uint32_t *indices, uint32_t none,
                     uint32_t *picks);

/*
 * Make room for nulls in a column that holds `present` values end to end: give it `count` rows,
 * with a value in each whose level is `max`. `size` is that of a slot, or 0 for strings.
 */
bool tarn__spread_values(tarn_column *column, size_t size, size_t present, const uint8_t *levels,
                         size_t count, uint8_t max);

#endif
