#include "parquet/rle.h"

#include <string.h>

#include "base/bytes.h"
#include "parquet/bits.h"

#define GROUP 8

/* ---- Decoding ---- */

rle_decoder tarn__rle_decoder(const uint8_t *data, size_t size, unsigned width)
{
    return (rle_decoder){.at = data, .end = data + size, .width = width};
}

static bool start_run(rle_decoder *rle)
{
    uint64_t header;

    if (!load_varint(&rle->at, rle->end, &header) || header > UINT32_MAX)
        return false;
    size_t available = (size_t)(rle->end - rle->at);
    size_t length = (size_t)(header >> 1);

    rle->repeats = header % 2 == 0;
    if (rle->repeats) {
        size_t size = (rle->width + 7) / 8;

        if (size > available)
            return false;
        rle->value = 0;
        for (size_t i = 0; i < size; i++)
            rle->value |= (uint32_t)*rle->at++ << (8 * i);
        rle->left = length;
        return true;
    }
    size_t size = length * rle->width;

    rle->left = length * GROUP;
    if (size > available) { /* some writers do not pad the last group */
        size = available;
        rle->left = size * 8 / rle->width;
    }
    rle->packed = rle->at;
    rle->used = 0;
    rle->at += size;
    return true;
}

/* How many of `wanted` values to take in one step: whole groups, or part of one. 0 on failure. */
static size_t next_step(rle_decoder *rle, size_t wanted)
{
    while (rle->left == 0) {
        if (!start_run(rle))
            return 0;
    }
    size_t count = wanted < rle->left ? wanted : rle->left;

    if (rle->repeats)
        return count;
    if (rle->used == 0 && count >= GROUP)
        return count - count % GROUP;
    return count < GROUP - rle->used ? count : GROUP - rle->used;
}

static void advance(rle_decoder *rle, size_t count)
{
    rle->left -= count;
    if (!rle->repeats) {
        rle->packed += (rle->used + count) / GROUP * rle->width;
        rle->used = (unsigned)((rle->used + count) % GROUP);
    }
}

bool tarn__rle_read(rle_decoder *rle, uint32_t *out, size_t count)
{
    for (size_t step; count > 0; count -= step, out += step) {
        step = next_step(rle, count);
        if (step == 0)
            return false;
        if (rle->repeats) {
            uint32_t value = rle->value;

            for (size_t i = 0; i < step; i++)
                out[i] = value;
        } else if (rle->used == 0) {
            tarn__unpack32(rle->packed, (size_t)(rle->end - rle->packed), rle->width, out, step);
        } else {
            uint32_t group[GROUP];

            tarn__unpack32(rle->packed, (size_t)(rle->end - rle->packed), rle->width, group, GROUP);
            memcpy(out, group + rle->used, step * sizeof *out);
        }
        advance(rle, step);
    }
    return true;
}

bool tarn__rle_skip(rle_decoder *rle, size_t count)
{
    for (size_t step; count > 0; count -= step) {
        step = next_step(rle, count);
        if (step == 0)
            return false;
        advance(rle, step);
    }
    return true;
}

bool tarn__rle_read_levels(rle_decoder *rle, uint8_t max, uint8_t *out, size_t count,
                           size_t *at_max)
{
    bool can_exceed = (1U << rle->width) - 1 > max;

    *at_max = 0;
    for (size_t step; count > 0; count -= step, out += step) {
        step = next_step(rle, count);
        if (step == 0 || (rle->repeats && rle->value > max))
            return false;
        if (rle->repeats) {
            memset(out, (int)rle->value, step);
            *at_max += rle->value == max ? step : 0;
        } else {
            size_t size = (size_t)(rle->end - rle->packed);
            uint8_t group[GROUP];

            if (step >= GROUP) {
                tarn__unpack8(rle->packed, size, rle->width, out, step);
            } else {
                tarn__unpack8(rle->packed, size, rle->width, group, GROUP);
                memcpy(out, group + rle->used, step);
            }
            if (can_exceed && tarn__levels_count(out, step, (uint8_t)(max + 1)) > 0)
                return false;
            *at_max += tarn__levels_count(out, step, max);
        }
        advance(rle, step);
    }
    return true;
}

/* ---- Encoding ---- */

/* Shorter repeats stay packed: they save little, and every run costs the reader a branch. */
#define MIN_REPEAT 24
#define MAX_HEADER_SIZE 5

size_t tarn__rle_bound(size_t count, unsigned width)
{
    size_t runs = 2 * (count / MIN_REPEAT) + 2;

    return (count / GROUP + 1) * width + runs * (MAX_HEADER_SIZE + sizeof(uint32_t)) + PACK_SLACK;
}

/* The values are bytes or 32-bit words, as `size` says; inlining makes a copy for each. */
static inline uint8_t *put_packed(const uint8_t *values, size_t size, size_t count, unsigned width,
                                  uint8_t *out)
{
    size_t whole = count - count % GROUP;
    uint32_t last[GROUP] = {0};

    if (count == 0)
        return out;
    out += store_varint(out, (count + GROUP - 1) / GROUP * 2 + 1);
    if (size == 1)
        tarn__pack8(values, whole, width, out);
    else
        tarn__pack32((const void *)values, whole, width, out);
    out += whole / GROUP * width;
    if (whole == count)
        return out;
    for (size_t i = whole; i < count; i++)
        memcpy(&last[i - whole], values + i * size, size);
    tarn__pack32(last, GROUP, width, out);
    return out + width;
}

/* How many of `count` values, of which there is at least one, equal the first. */
static inline size_t repeat_length(const uint8_t *values, size_t size, size_t count)
{
    size_t length = 1;

    while (length + GROUP <= count &&
           memcmp(values + length * size, values + (length - 1) * size, GROUP * size) == 0)
        length += GROUP;
    if (length == 1 && count > GROUP)
        return length; /* too short to matter */
    while (length < count && memcmp(values + length * size, values, size) == 0)
        length++;
    return length;
}

static inline __attribute__((always_inline)) size_t
encode(const uint8_t *values, size_t size, size_t count, unsigned width, uint8_t *start)
{
    uint8_t *out = start;
    size_t packed_from = 0;

    for (size_t at = 0; at < count;) {
        size_t length = repeat_length(values + at * size, size, count - at);

        if (length < MIN_REPEAT && at + length < count) {
            at += GROUP;
            continue;
        }
        out = put_packed(values + packed_from * size, size, at - packed_from, width, out);
        out += store_varint(out, 2 * length);
        memcpy(out, values + at * size, size);
        out += (width + 7) / 8;
        packed_from = at += length;
    }
    out = put_packed(values + packed_from * size, size, count - packed_from, width, out);
    return (size_t)(out - start);
}

size_t tarn__rle_encode8(const uint8_t *values, size_t count, unsigned width, uint8_t *out)
{
    return encode(values, 1, count, width, out);
}

size_t tarn__rle_encode32(const uint32_t *values, size_t count, unsigned width, uint8_t *out)
{
    return encode((const uint8_t *)values, sizeof *values, count, width, out);
}
