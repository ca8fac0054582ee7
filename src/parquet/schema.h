/* The tree of nodes, and the types that it stands for. */
#ifndef TARN_PARQUET_SCHEMA_H
#define TARN_PARQUET_SCHEMA_H

#include "parquet/footer.h"
#include "parquet/thrift.h"

/* The names of a GEOGRAPHY's edge algorithms, by their number in Parquet. */
#define PARQUET_EDGE_ALGORITHMS 5
extern const char *const tarn__parquet_edge_algorithms[PARQUET_EDGE_ALGORITHMS];

/* Set a node's parent, and the levels that follow from that and its repetition. */
void tarn__parquet_adopt(const parquet_node *parent, parquet_node *node);

/* Read the footer's list of elements into a tree, and append its leaves' addresses to `leaves`. */
tarn_status tarn__parquet_schema_read(thrift_reader *in, unsigned type, tarn__arena *arena,
                                      parquet_node **root, tarn__buf *leaves, tarn_error *err);

/*
 * Give each node its type, and list the footer's Variants. `columns` is as for
 * tarn__parquet_footer_read(). `int96_digits` is the precision that INT96 is read with.
 */
tarn_status tarn__parquet_schema_resolve(parquet_footer *footer, parquet_node *root,
                                         const tarn_type *columns, int32_t int96_digits,
                                         tarn_error *err);

/* The element of a node of type ARRAY: its repeated child, or that child's only child. */
const parquet_node *tarn__parquet_element(const parquet_node *list);

/* The first node at or below this one that cannot be read, or NULL. */
const parquet_node *tarn__parquet_find_unsupported(const parquet_node *node);

/* Put the file and the column before a failure's message, and return `status`. */
tarn_status tarn__parquet_blame(const parquet_footer *footer, const parquet_node *node,
                                tarn_status status, tarn_error *err);

#endif
