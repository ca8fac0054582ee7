#include "parquet/values.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "parquet/convert.h"

/* Values are decoded this many at a time, through buffers on the stack. */
#define BLOCK 512
/* Short strings are copied with one move of this size, so buffers have this much to spare. */
#define COPY_SLACK 16
#define PREFETCH_DISTANCE 4096
/* A larger dictionary costs more to pass on with each batch than its indices save. */
#define MAX_KEPT_DICTIONARY_COUNT 1000
#define MAX_KEPT_DICTIONARY_SIZE (64 << 10)

typedef struct delta_state {
    delta_decoder numbers; /* the integers, or the lengths of strings or of their suffixes */
    delta_decoder prefixes;
    tarn__buf value; /* the last of DELTA_BYTE_ARRAY, or one put together from streams */
} delta_state;

static tarn_status damaged(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "a page's values are damaged or cut short");
}

tarn_status tarn__room_take(batch_room *room, size_t bytes, tarn_error *err)
{
    if (bytes <= room->bytes) {
        room->bytes -= bytes;
        return TARN_OK;
    }
    room->has_run_out = true;
    return tarn__fail(err, TARN_ERR_LIMIT, "a row has more than the limit of %d bytes",
                      PARQUET_MAX_ROW_SIZE);
}

size_t tarn__room_per_element(const parquet_node *leaf)
{
    return 2 + MAX_OF(tarn__parquet_slot_size(leaf), sizeof(int32_t));
}

void tarn__values_init(value_decoder *decoder, const parquet_node *leaf, batch_room *room)
{
    *decoder = (value_decoder){.leaf = leaf,
                               .room = room,
                               .physical_size = tarn__parquet_physical_size(leaf),
                               .slot_size = tarn__parquet_slot_size(leaf)};
}

void tarn__values_free(value_decoder *decoder)
{
    if (decoder->delta)
        tarn__buf_free(&decoder->delta->value);
    free(decoder->delta);
    tarn__column_free(&decoder->dictionary);
}

bool tarn__values_begin(const value_decoder *decoder, tarn_column *column)
{
    tarn__buf_clear(&column->values);
    tarn__buf_clear(&column->offsets);
    return tarn__buf_reserve(&column->values, 0) &&
           (decoder->slot_size > 0 || BUF_PUSH(&column->offsets, int32_t));
}

/* ---- Starting a page ---- */

static bool encoding_fits(parquet_physical physical, int32_t encoding)
{
    switch (encoding) {
    case PARQUET_RLE:
        return physical == PARQUET_BOOLEAN;
    case PARQUET_DELTA_BINARY_PACKED:
        return physical == PARQUET_INT32 || physical == PARQUET_INT64;
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY:
    case PARQUET_DELTA_BYTE_ARRAY:
        return physical == PARQUET_BYTE_ARRAY || physical == PARQUET_FIXED;
    case PARQUET_BYTE_STREAM_SPLIT:
        return physical != PARQUET_BOOLEAN && physical != PARQUET_BYTE_ARRAY;
    default:
        return encoding == PARQUET_PLAIN || encoding == PARQUET_RLE_DICTIONARY;
    }
}

static size_t bytes_left(const value_decoder *decoder)
{
    return (size_t)(decoder->end - decoder->at);
}

/* Start on delta-encoded lengths, and move past them. */
static bool start_lengths(value_decoder *decoder, delta_decoder *lengths)
{
    if (!tarn__delta_start(lengths, decoder->at, bytes_left(decoder)))
        return false;
    decoder->at = tarn__delta_end(lengths);
    return decoder->at != NULL;
}

static bool start_encoding(value_decoder *decoder)
{
    size_t size = bytes_left(decoder);
    const uint8_t *data = decoder->at;

    switch (decoder->encoding) {
    case PARQUET_RLE_DICTIONARY: /* the width in a byte; a page of nulls may lack even that */
        decoder->rle = size ? tarn__rle_decoder(data + 1, size - 1, data[0]) : (rle_decoder){0};
        return decoder->rle.width <= 32;
    case PARQUET_RLE: /* the size in four bytes */
        decoder->rle = size >= 4 ? tarn__rle_decoder(data + 4, size - 4, 1) : (rle_decoder){0};
        return true;
    case PARQUET_DELTA_BINARY_PACKED:
        return tarn__delta_start(&decoder->delta->numbers, data, size);
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY:
        return start_lengths(decoder, &decoder->delta->numbers);
    case PARQUET_DELTA_BYTE_ARRAY:
        tarn__buf_clear(&decoder->delta->value);
        return start_lengths(decoder, &decoder->delta->prefixes) &&
               start_lengths(decoder, &decoder->delta->numbers);
    case PARQUET_BYTE_STREAM_SPLIT:
        return size % decoder->physical_size == 0;
    default:
        return true;
    }
}

tarn_status tarn__values_start(value_decoder *decoder, int32_t encoding, tarn_bytes body,
                               tarn_error *err)
{
    if (encoding == PARQUET_PLAIN_DICTIONARY)
        encoding = PARQUET_RLE_DICTIONARY;
    if (!encoding_fits(decoder->leaf->physical, encoding))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "a page has encoding %d, which is unknown for its type", (int)encoding);
    if (encoding != PARQUET_PLAIN && encoding != PARQUET_RLE_DICTIONARY && !decoder->delta) {
        decoder->delta = calloc(1, sizeof *decoder->delta);
        if (!decoder->delta)
            return tarn__out_of_memory(err);
    }
    decoder->encoding = (parquet_encoding)encoding;
    decoder->at = body.data;
    decoder->end = body.data + body.size;
    decoder->taken = 0;
    return start_encoding(decoder) ? TARN_OK : damaged(err);
}

tarn_status tarn__values_set_dictionary(value_decoder *decoder, int32_t encoding, tarn_bytes body,
                                        size_t count, tarn_error *err)
{
    if (decoder->has_dictionary)
        return tarn__fail(err, TARN_ERR_CORRUPT, "a chunk has two dictionaries");
    if (encoding != PARQUET_PLAIN && encoding != PARQUET_PLAIN_DICTIONARY)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "a dictionary has encoding %d, which is unknown", (int)encoding);
    if (count > PARQUET_MAX_VALUES)
        return tarn__fail(err, TARN_ERR_LIMIT, "a dictionary has %zu values, and the limit is %d",
                          count, PARQUET_MAX_VALUES);
    if (!tarn__values_begin(decoder, &decoder->dictionary))
        return tarn__out_of_memory(err);
    tarn_status status = tarn__values_start(decoder, PARQUET_PLAIN, body, err);

    if (status == TARN_OK)
        status = tarn__values_read(decoder, count, &decoder->dictionary, err);
    if (status == TARN_OK && !tarn__buf_fill(&decoder->dictionary.values, 0, COPY_SLACK))
        status = tarn__out_of_memory(err);
    decoder->has_dictionary = true;
    decoder->dictionary_count = count;
    return status;
}

/* ---- Storing ---- */

/* Make room for `count` strings of `size` bytes in all. `*offsets` starts at the last one's end. */
static tarn_status extend_strings(const value_decoder *decoder, tarn_column *out, size_t count,
                                  size_t size, int32_t **offsets, tarn_error *err)
{
    /* A dictionary's strings are no larger than its page. */
    if (out != &decoder->dictionary && tarn__room_take(decoder->room, size, err) != TARN_OK)
        return TARN_ERR_LIMIT;
    int32_t *added = tarn__buf_extend(&out->offsets, count * sizeof *added);

    if (!added || !tarn__buf_reserve(&out->values, size + COPY_SLACK))
        return tarn__out_of_memory(err);
    out->values.size += size;
    *offsets = added - 1;
    return TARN_OK;
}

/* `limit` is the end of what may be read at `from`. */
static inline void copy_string(uint8_t *to, const uint8_t *from, size_t size, const uint8_t *limit)
{
    if (size <= COPY_SLACK && limit - from >= COPY_SLACK)
        memcpy(to, from, COPY_SLACK);
    else
        memcpy(to, from, size);
}

/* Strings are each valid if they are so end to end, and none starts inside a character. */
static bool are_utf8(const uint8_t *data, const int32_t *offsets, size_t count)
{
    bool splits = false;

    for (size_t i = 1; i < count && offsets[i] < offsets[count]; i++)
        splits |= utf8_is_continuation(data[offsets[i]]);
    return !splits && tarn__utf8_is_valid(data + offsets[0], (size_t)(offsets[count] - offsets[0]));
}

static tarn_status store_decimals(const parquet_node *leaf, const tarn_bytes *strings, size_t count,
                                  tarn_column *out, tarn_error *err)
{
    uint8_t *slots = tarn__buf_extend(&out->values, count * sizeof(int128));
    tarn_status status = slots ? TARN_OK : tarn__out_of_memory(err);

    for (size_t i = 0; i < count && status == TARN_OK; i++)
        status = tarn__parquet_decimal_slot(leaf, strings[i], slots + i * sizeof(int128), err);
    return status;
}

/* The strings lie in order in one buffer. */
static tarn_status store_strings(const value_decoder *decoder, const tarn_bytes *strings,
                                 size_t count, tarn_column *out, tarn_error *err)
{
    const uint8_t *limit = strings[count - 1].data + strings[count - 1].size;
    int32_t *offsets;
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += strings[i].size;
    tarn_status status = extend_strings(decoder, out, count, size, &offsets, err);

    if (status != TARN_OK)
        return status;
    uint8_t *data = out->values.data;
    int32_t end = offsets[0];

    for (size_t i = 0; i < count; i++) {
        copy_string(data + end, strings[i].data, strings[i].size, limit);
        offsets[i + 1] = end += (int32_t)strings[i].size;
    }
    if (tarn__type_is_text(decoder->leaf->type) && !are_utf8(data, offsets, count))
        return tarn__fail(err, TARN_ERR_CORRUPT, "a string is not valid UTF-8");
    return TARN_OK;
}

static tarn_status store_fixed(const value_decoder *decoder, const uint8_t *values, size_t count,
                               tarn_column *out, tarn_error *err)
{
    if (!out)
        return TARN_OK;
    if (decoder->slot_size > 0) {
        uint8_t *slots = tarn__buf_extend(&out->values, count * decoder->slot_size);

        return slots ? tarn__parquet_to_slots(decoder->leaf, values, count, slots, err)
                     : tarn__out_of_memory(err);
    }
    int32_t *offsets;
    tarn_status status =
        extend_strings(decoder, out, count, count * decoder->physical_size, &offsets, err);

    if (status != TARN_OK)
        return status;
    memcpy(out->values.data + offsets[0], values, count * decoder->physical_size);
    for (size_t i = 0; i < count; i++)
        offsets[i + 1] = offsets[i] + (int32_t)decoder->physical_size;
    return TARN_OK;
}

static tarn_status store_byte_arrays(const value_decoder *decoder, const tarn_bytes *strings,
                                     size_t count, tarn_column *out, tarn_error *err)
{
    if (!out)
        return TARN_OK;
    if (decoder->physical_size == 0)
        return decoder->slot_size > 0 ? store_decimals(decoder->leaf, strings, count, out, err)
                                      : store_strings(decoder, strings, count, out, err);
    for (size_t i = 0; i < count; i++) {
        if (strings[i].size != decoder->physical_size)
            return damaged(err);
    }
    return store_fixed(decoder, strings[0].data, count, out, err); /* they are end to end */
}

/* ---- The encodings. Each decodes from 1 to BLOCK values. ---- */

static inline void gather(uint8_t *restrict out, const uint8_t *restrict dictionary,
                          const uint32_t *indices, size_t count, size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, dictionary + indices[i] * size, size);
}

static tarn_status gather_slots(const value_decoder *decoder, const uint32_t *indices, size_t count,
                                tarn_column *out, tarn_error *err)
{
    const uint8_t *dictionary = decoder->dictionary.values.data;
    uint8_t *slots = tarn__buf_extend(&out->values, count * decoder->slot_size);

    if (!slots)
        return tarn__out_of_memory(err);
    switch (decoder->slot_size) { /* a constant size makes each copy one move */
    case 1:
        gather(slots, dictionary, indices, count, 1);
        break;
    case 2:
        gather(slots, dictionary, indices, count, 2);
        break;
    case 4:
        gather(slots, dictionary, indices, count, 4);
        break;
    case 8:
        gather(slots, dictionary, indices, count, 8);
        break;
    default:
        gather(slots, dictionary, indices, count, 16);
    }
    return TARN_OK;
}

static tarn_status gather_strings(const value_decoder *decoder, const uint32_t *indices,
                                  size_t count, tarn_column *out, tarn_error *err)
{
    const int32_t *starts = tarn__column_offsets(&decoder->dictionary);
    const uint8_t *dictionary = decoder->dictionary.values.data;
    int32_t *offsets;
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += (size_t)(starts[indices[i] + 1] - starts[indices[i]]);
    tarn_status status = extend_strings(decoder, out, count, size, &offsets, err);

    if (status != TARN_OK)
        return status;
    uint8_t *data = out->values.data;
    int32_t end = offsets[0];

    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = dictionary + starts[indices[i]];
        int32_t length = starts[indices[i] + 1] - starts[indices[i]];

        copy_string(data + end, from, (size_t)length, from + COPY_SLACK);
        offsets[i + 1] = end += length;
    }
    return TARN_OK;
}

/* Groups of a fixed size, which compilers turn into vector code. */
static bool are_below(const uint32_t *indices, size_t count, uint32_t limit)
{
    uint32_t beyond[8] = {0};
    size_t i = 0;

    for (; i + 8 <= count; i += 8) {
        for (size_t lane = 0; lane < 8; lane++)
            beyond[lane] |= indices[i + lane] >= limit;
    }
    for (; i < count; i++)
        beyond[0] |= indices[i] >= limit;
    for (size_t lane = 1; lane < 8; lane++)
        beyond[0] |= beyond[lane];
    return !beyond[0];
}

static tarn_status read_indices(value_decoder *decoder, size_t count, tarn_column *out,
                                tarn_error *err)
{
    uint32_t indices[BLOCK];

    if (!decoder->has_dictionary)
        return tarn__fail(err, TARN_ERR_CORRUPT, "a page needs a dictionary that its chunk lacks");
    if (!out)
        return tarn__rle_skip(&decoder->rle, count) ? TARN_OK : damaged(err);
    if (!tarn__rle_read(&decoder->rle, indices, count))
        return damaged(err);
    if (!are_below(indices, count, (uint32_t)decoder->dictionary_count))
        return tarn__fail(err, TARN_ERR_CORRUPT, "a page has an index beyond its dictionary");
    if (decoder->indices)
        return tarn__buf_append(decoder->indices, indices, count * sizeof *indices)
                   ? TARN_OK
                   : tarn__out_of_memory(err);
    return decoder->slot_size > 0 ? gather_slots(decoder, indices, count, out, err)
                                  : gather_strings(decoder, indices, count, out, err);
}

static tarn_status read_booleans(value_decoder *decoder, size_t count, tarn_column *out,
                                 tarn_error *err)
{
    uint8_t values[BLOCK];
    size_t trues;

    if (decoder->encoding == PARQUET_RLE) {
        if (!tarn__rle_read_levels(&decoder->rle, 1, values, count, &trues))
            return damaged(err);
    } else {
        size_t first = decoder->taken;

        if (bitmap_size(first + count) > bytes_left(decoder))
            return damaged(err);
        for (size_t i = 0; i < count; i++)
            values[i] = bit_get(decoder->at, first + i);
        decoder->taken += count;
    }
    return store_fixed(decoder, values, count, out, err);
}

static tarn_status read_plain(value_decoder *decoder, size_t count, tarn_column *out,
                              tarn_error *err)
{
    const uint8_t *at = decoder->at;
    tarn_bytes strings[BLOCK];

    if (decoder->physical_size > 0) {
        if (count * decoder->physical_size > bytes_left(decoder))
            return damaged(err);
        decoder->at += count * decoder->physical_size;
        return store_fixed(decoder, at, count, out, err);
    }
    for (size_t i = 0; i < count; i++) {
        size_t left = (size_t)(decoder->end - at);

        if (left < 4 || load_u32(at) > left - 4)
            return damaged(err);
        /* Each length leads to the next, so the processor cannot look ahead by itself. */
        __builtin_prefetch(at + MIN_OF(left, PREFETCH_DISTANCE));
        __builtin_prefetch(at + MIN_OF(left, PREFETCH_DISTANCE + 64));
        strings[i] = (tarn_bytes){at + 4, load_u32(at)};
        at += 4 + strings[i].size;
    }
    decoder->at = at;
    return store_byte_arrays(decoder, strings, count, out, err);
}

static tarn_status read_delta_integers(value_decoder *decoder, size_t count, tarn_column *out,
                                       tarn_error *err)
{
    uint64_t values[BLOCK];
    uint8_t *bytes = (uint8_t *)values;

    if (!tarn__delta_read(&decoder->delta->numbers, values, count))
        return damaged(err);
    for (size_t i = 0; decoder->physical_size == 4 && i < count; i++)
        store_u32(bytes + 4 * i, (uint32_t)values[i]);
    return store_fixed(decoder, bytes, count, out, err);
}

/* Each value is a prefix of the one before, and then its suffix. */
static tarn_status join_suffixes(value_decoder *decoder, const tarn_bytes *suffixes, size_t count,
                                 tarn_column *out, tarn_error *err)
{
    tarn__buf *value = &decoder->delta->value;
    uint64_t prefixes[BLOCK];
    tarn_status status = TARN_OK;

    if (!tarn__delta_read(&decoder->delta->prefixes, prefixes, count))
        return damaged(err);
    for (size_t i = 0; i < count && status == TARN_OK; i++) {
        if ((uint32_t)prefixes[i] > value->size)
            return damaged(err);
        value->size = (uint32_t)prefixes[i];
        if (!tarn__buf_append(value, suffixes[i].data, suffixes[i].size))
            return tarn__out_of_memory(err);
        status = store_byte_arrays(decoder, &(tarn_bytes){value->data, value->size}, 1, out, err);
    }
    return status;
}

static tarn_status read_delta_strings(value_decoder *decoder, size_t count, tarn_column *out,
                                      tarn_error *err)
{
    uint64_t lengths[BLOCK];
    tarn_bytes strings[BLOCK];

    if (!tarn__delta_read(&decoder->delta->numbers, lengths, count))
        return damaged(err);
    for (size_t i = 0; i < count; i++) {
        strings[i] = (tarn_bytes){decoder->at, (uint32_t)lengths[i]};
        if (strings[i].size > bytes_left(decoder))
            return damaged(err);
        decoder->at += strings[i].size;
    }
    if (decoder->encoding == PARQUET_DELTA_BYTE_ARRAY)
        return join_suffixes(decoder, strings, count, out, err);
    return store_byte_arrays(decoder, strings, count, out, err);
}

/* The page has every value's first byte, then every value's second, and so on. */
static tarn_status read_streams(value_decoder *decoder, size_t count, tarn_column *out,
                                tarn_error *err)
{
    size_t size = decoder->physical_size;
    size_t total = bytes_left(decoder) / size;
    const uint8_t *first = decoder->at + decoder->taken;

    if (count > total - decoder->taken)
        return damaged(err);
    decoder->taken += count;
    if (!out)
        return TARN_OK;
    tarn__buf_clear(&decoder->delta->value);
    uint8_t *values = tarn__buf_extend(&decoder->delta->value, count * size);

    if (!values)
        return tarn__out_of_memory(err);
    for (size_t byte = 0; byte < size; byte++) {
        for (size_t i = 0; i < count; i++)
            values[i * size + byte] = first[byte * total + i];
    }
    return store_fixed(decoder, values, count, out, err);
}

static tarn_status read_block(value_decoder *decoder, size_t count, tarn_column *out,
                              tarn_error *err)
{
    switch (decoder->encoding) {
    case PARQUET_RLE_DICTIONARY:
        return read_indices(decoder, count, out, err);
    case PARQUET_DELTA_BINARY_PACKED:
        return read_delta_integers(decoder, count, out, err);
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY:
    case PARQUET_DELTA_BYTE_ARRAY:
        return read_delta_strings(decoder, count, out, err);
    case PARQUET_BYTE_STREAM_SPLIT:
        return read_streams(decoder, count, out, err);
    default:
        return decoder->leaf->physical == PARQUET_BOOLEAN ? read_booleans(decoder, count, out, err)
                                                          : read_plain(decoder, count, out, err);
    }
}

static bool has_small_dictionary(const value_decoder *decoder)
{
    return decoder->encoding == PARQUET_RLE_DICTIONARY &&
           decoder->dictionary_count <= MAX_KEPT_DICTIONARY_COUNT &&
           decoder->dictionary.values.size <= MAX_KEPT_DICTIONARY_SIZE;
}

static tarn_status give_up_indices(value_decoder *decoder, tarn_column *out, tarn_error *err)
{
    tarn__buf *indices = decoder->indices;
    size_t count = BUF_COUNT(indices, uint32_t);

    decoder->indices = NULL;
    indices->size = 0;
    return count ? gather_strings(decoder, BUF_ITEMS(indices, uint32_t), count, out, err) : TARN_OK;
}

tarn_status tarn__values_read(value_decoder *decoder, size_t count, tarn_column *out,
                              tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (decoder->indices && count && out && out != &decoder->dictionary &&
        !has_small_dictionary(decoder))
        status = give_up_indices(decoder, out, err);
    for (size_t done = 0; done < count && status == TARN_OK; done += BLOCK)
        status = read_block(decoder, MIN_OF(count - done, BLOCK), out, err);
    return status;
}
