/*
 * Decodes the values of a leaf's pages, in any encoding.
 *
 * Values are appended to a column's `values` and `offsets` alone, with no room for nulls, and with
 * a byte for each boolean.
 */
#ifndef TARN_PARQUET_VALUES_H
#define TARN_PARQUET_VALUES_H

#include "column/column.h"
#include "parquet/delta.h"
#include "parquet/footer.h"
#include "parquet/rle.h"

/* What the strings and array elements of a batch may still take, over all of its leaves. */
typedef struct batch_room {
    size_t bytes;
    bool has_run_out;
} batch_room;

/* TARN_ERR_LIMIT if there is not so much left. */
tarn_status tarn__room_take(batch_room *room, size_t bytes, tarn_error *err);

/* What one entry of a leaf inside an array takes, with its levels. */
size_t tarn__room_per_element(const parquet_node *leaf);

typedef struct value_decoder {
    const parquet_node *leaf;
    batch_room *room;
    size_t physical_size; /* 0 for BYTE_ARRAY */
    size_t slot_size;     /* 0 for a column with offsets */

    parquet_encoding encoding;
    const uint8_t *at, *end;
    size_t taken; /* plain booleans, and values split into streams */
    rle_decoder rle;
    struct delta_state *delta; /* made when first needed */

    bool has_dictionary;
    size_t dictionary_count;
    tarn_column dictionary;
    /*
     * NULL, or where to append the uint32 indices of strings in place of the strings. At a page
     * that does not use a small dictionary, those so far become strings after all, and this NULL.
     */
    tarn__buf *indices;
} value_decoder;

void tarn__values_init(value_decoder *decoder, const parquet_node *leaf, batch_room *room);
void tarn__values_free(value_decoder *decoder);

/* Empty a leaf's column for values to be appended. False when out of memory. */
bool tarn__values_begin(const value_decoder *decoder, tarn_column *column);

tarn_status tarn__values_set_dictionary(value_decoder *decoder, int32_t encoding, tarn_bytes body,
                                        size_t count, tarn_error *err);
tarn_status tarn__values_start(value_decoder *decoder, int32_t encoding, tarn_bytes body,
                               tarn_error *err);

/* Append the next `count` values to `out`, or skip them if it is NULL. */
tarn_status tarn__values_read(value_decoder *decoder, size_t count, tarn_column *out,
                              tarn_error *err);

#endif
