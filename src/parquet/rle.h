/*
 * The hybrid of run-length encoding and bit packing, for levels, dictionary indices and booleans.
 *
 * Each run starts with a varint. If that is even, half of it is how often the value in the next
 * whole bytes repeats. If odd, half of it is the number of packed groups of eight that follow.
 */
#ifndef TARN_PARQUET_RLE_H
#define TARN_PARQUET_RLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rle_decoder {
    const uint8_t *at, *end;
    unsigned width;
    size_t left; /* in the current run */
    bool repeats;
    uint32_t value;        /* of a run that repeats */
    const uint8_t *packed; /* of one that does not: the group that holds the next value */
    unsigned used;         /* values already taken from that group */
} rle_decoder;

/* `width` is at most 32. The functions below return false if the data is bad or runs out. */
rle_decoder tarn__rle_decoder(const uint8_t *data, size_t size, unsigned width);
bool tarn__rle_read(rle_decoder *rle, uint32_t *out, size_t count);
bool tarn__rle_skip(rle_decoder *rle, size_t count);

/* Read levels of at most `max`, and count those that equal it. The width is at most 8. */
bool tarn__rle_read_levels(rle_decoder *rle, uint8_t max, uint8_t *out, size_t count,
                           size_t *at_max);

/* The room that the encoders need. They return the bytes that they wrote. */
size_t tarn__rle_bound(size_t count, unsigned width);
size_t tarn__rle_encode8(const uint8_t *values, size_t count, unsigned width, uint8_t *out);
size_t tarn__rle_encode32(const uint32_t *values, size_t count, unsigned width, uint8_t *out);

#endif
