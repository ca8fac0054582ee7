/* One SchemaElement of the footer, to and from Thrift. */
#ifndef TARN_PARQUET_ELEMENT_H
#define TARN_PARQUET_ELEMENT_H

#include "parquet/footer.h"
#include "parquet/thrift.h"

enum {
    ELEMENT_FIELD_ID = 9 /* the Thrift field that holds a node's field id */
};

/*
 * Fill in what the element itself says of a zeroed node, `child_count` included. False when out of
 * memory; bad input fails `in`.
 */
bool tarn__parquet_element_read(thrift_reader *in, tarn__arena *arena, parquet_node *node);

void tarn__parquet_element_write(const parquet_node *node, tarn__buf *out);

#endif
