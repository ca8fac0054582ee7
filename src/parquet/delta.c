#include "parquet/delta.h"

#include <string.h>

#include "base/bytes.h"
#include "parquet/bits.h"

/* ---- Decoding ---- */

static bool read_signed(delta_decoder *delta, uint64_t *out)
{
    uint64_t raw;

    if (!load_varint(&delta->at, delta->end, &raw))
        return false;
    *out = (uint64_t)zigzag_decode(raw);
    return true;
}

bool tarn__delta_start(delta_decoder *delta, const uint8_t *data, size_t size)
{
    uint64_t block, miniblocks, count;

    *delta = (delta_decoder){.at = data, .end = data + size};
    if (size == 0)
        return true; /* a page of nulls may have no header */
    if (!load_varint(&delta->at, delta->end, &block) ||
        !load_varint(&delta->at, delta->end, &miniblocks) ||
        !load_varint(&delta->at, delta->end, &count) || !read_signed(delta, &delta->last))
        return false;
    if (block > INT32_MAX || miniblocks == 0 || miniblocks > block || count > INT32_MAX ||
        block % (miniblocks * DELTA_GROUP) != 0)
        return false;
    delta->miniblocks = (size_t)miniblocks;
    delta->groups = (size_t)(block / miniblocks / DELTA_GROUP);
    if (count > 0) {
        delta->left = (size_t)count - 1;
        delta->waiting[DELTA_GROUP - 1] = delta->last;
        delta->waiting_count = 1;
    }
    return true;
}

static bool start_miniblock(delta_decoder *delta)
{
    if (delta->miniblocks_left == 0) {
        if (!read_signed(delta, &delta->least) ||
            delta->miniblocks > (size_t)(delta->end - delta->at))
            return false;
        delta->widths = delta->at;
        delta->at += delta->miniblocks;
        delta->miniblocks_left = delta->miniblocks;
    }
    delta->miniblocks_left--;
    delta->width = *delta->widths++;
    delta->groups_left = delta->groups;
    return delta->width <= 64;
}

/* Decode the next `count` values: a whole group, or all that are left. */
static bool decode_group(delta_decoder *delta, uint64_t *out, size_t count)
{
    if (delta->groups_left == 0 && !start_miniblock(delta))
        return false;
    size_t available = (size_t)(delta->end - delta->at);
    size_t size = (size_t)delta->width * DELTA_GROUP / 8;
    uint64_t last = delta->last;
    uint64_t least = delta->least;

    if ((count * delta->width + 7) / 8 > available)
        return false;
    if (delta->width <= 32) {
        uint32_t excess[DELTA_GROUP];

        tarn__unpack32(delta->at, available, delta->width, excess, count);
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            out[i] = last += least + excess[i];
    } else {
        tarn__unpack64(delta->at, available, delta->width, out, count);
        for (size_t i = 0; i < count; i++)
            out[i] = last += least + out[i];
    }
    delta->last = last;
    delta->at += size < available ? size : available;
    delta->groups_left--;
    delta->left -= count;
    return true;
}

bool tarn__delta_read(delta_decoder *delta, uint64_t *out, size_t count)
{
    if (count > delta->left + delta->waiting_count)
        return false;
    while (count > 0) {
        size_t step = delta->left < DELTA_GROUP ? delta->left : DELTA_GROUP;

        if (delta->waiting_count > 0) {
            step = count < delta->waiting_count ? count : delta->waiting_count;
            memcpy(out, delta->waiting + DELTA_GROUP - delta->waiting_count, step * sizeof *out);
            delta->waiting_count -= step;
        } else if (step <= count) {
            if (!decode_group(delta, out, step))
                return false;
        } else {
            if (!decode_group(delta, delta->waiting + DELTA_GROUP - step, step))
                return false;
            delta->waiting_count = step;
            continue;
        }
        out += step;
        count -= step;
    }
    return true;
}

const uint8_t *tarn__delta_end(const delta_decoder *delta)
{
    delta_decoder walk = *delta;
    size_t per_miniblock = walk.groups * DELTA_GROUP;

    while (walk.left > 0) {
        if (!start_miniblock(&walk))
            return NULL;
        size_t size = per_miniblock / 8 * walk.width;

        if (size > (size_t)(walk.end - walk.at))
            return NULL;
        walk.at += size;
        walk.left -= walk.left < per_miniblock ? walk.left : per_miniblock;
    }
    return walk.at;
}

/* ---- Encoding ---- */

#define MINIBLOCKS 4
#define MINIBLOCK 64
#define BLOCK ((size_t)MINIBLOCKS * MINIBLOCK)

size_t tarn__delta_bound(size_t count, size_t value_size)
{
    size_t blocks = count / BLOCK + 1;

    return (size_t)4 * MAX_VARINT_SIZE +
           blocks * (MAX_VARINT_SIZE + MINIBLOCKS + BLOCK * value_size) + PACK_SLACK;
}

static inline int64_t value_at(const uint8_t *values, size_t index, size_t value_size)
{
    return value_size == 4 ? load_i32(values + 4 * index) : load_i64(values + 8 * index);
}

/* Encode the `count` differences that follow values[0]. */
static uint8_t *encode_block(const uint8_t *values, size_t count, size_t value_size, uint8_t *out)
{
    uint64_t excess[BLOCK] = {0};
    int64_t least = INT64_MAX;

    for (size_t i = 0; i < count; i++) {
        uint64_t raw = (uint64_t)value_at(values, i + 1, value_size) -
                       (uint64_t)value_at(values, i, value_size);
        /* Readers of INT32 refuse widths above 32, so its differences wrap at 32 bits. */
        int64_t difference = value_size == 4 ? (int32_t)(uint32_t)raw : (int64_t)raw;

        excess[i] = (uint64_t)difference;
        least = difference < least ? difference : least;
    }
    out += store_varint(out, zigzag_encode(least));
    uint8_t *widths = memset(out, 0, MINIBLOCKS);

    out += MINIBLOCKS;
    for (size_t first = 0; first < count; first += MINIBLOCK) {
        size_t end = first + MINIBLOCK < count ? first + MINIBLOCK : count;
        uint64_t all = 0;

        for (size_t i = first; i < end; i++)
            all |= excess[i] -= (uint64_t)least;
        unsigned width = tarn__bit_width(all);

        *widths++ = (uint8_t)width;
        tarn__pack64(excess + first, MINIBLOCK, width, out);
        out += (size_t)width * MINIBLOCK / 8;
    }
    return out;
}

size_t tarn__delta_encode(const uint8_t *values, size_t count, size_t value_size, uint8_t *out)
{
    uint8_t *at = out;

    at += store_varint(at, BLOCK);
    at += store_varint(at, MINIBLOCKS);
    at += store_varint(at, count);
    at += store_varint(at, zigzag_encode(count ? value_at(values, 0, value_size) : 0));
    for (size_t done = 1; done < count; done += BLOCK) {
        size_t step = count - done < BLOCK ? count - done : BLOCK;

        at = encode_block(values + (done - 1) * value_size, step, value_size, at);
    }
    return (size_t)(at - out);
}
