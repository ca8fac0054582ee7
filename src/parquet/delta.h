/*
 * DELTA_BINARY_PACKED: integers as differences, which wrap around.
 *
 * A header gives the values in a block, the miniblocks in a block, the count and the first value.
 * Each block has its least difference, a bit width for each miniblock, and the packed amounts by
 * which the differences exceed the least.
 */
#ifndef TARN_PARQUET_DELTA_H
#define TARN_PARQUET_DELTA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every miniblock is a whole number of these. */
#define DELTA_GROUP 32

typedef struct delta_decoder {
    const uint8_t *at, *end;
    size_t miniblocks; /* in a block */
    size_t groups;     /* in a miniblock */
    size_t left;       /* values not yet decoded */
    uint64_t last;
    uint64_t least;
    const uint8_t *widths; /* of the block's miniblocks that have not started */
    size_t miniblocks_left;
    size_t groups_left;
    unsigned width;
    /* Values decoded and not yet taken: the last `waiting_count`. */
    uint64_t waiting[DELTA_GROUP];
    size_t waiting_count;
} delta_decoder;

/* These return false if the data is bad or runs out. 32-bit values are the low halves. */
bool tarn__delta_start(delta_decoder *delta, const uint8_t *data, size_t size);
bool tarn__delta_read(delta_decoder *delta, uint64_t *out, size_t count);

/* Where the encoded values end, for a decoder that has just started. NULL if they are bad. */
const uint8_t *tarn__delta_end(const delta_decoder *delta);

/* Encode integers of 4 or 8 bytes into `out`, of at least the bound. Returns the bytes written. */
size_t tarn__delta_bound(size_t count, size_t value_size);
size_t tarn__delta_encode(const uint8_t *values, size_t count, size_t value_size, uint8_t *out);

#endif
