#include "base/codec.h"

#include <limits.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/bytes.h"
#include "dynamic/codecs.h"

/* zlib and LZ4 count in ints. */
#define MAX_BLOCK_SIZE ((size_t)LZ4_MAX_INPUT_SIZE)

#define HADOOP_HEADER_SIZE 8
#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_OR_ZLIB_WINDOW (MAX_WBITS + 32)

typedef enum outcome {
    DONE,
    NEEDS_ROOM,
    DAMAGED,
    NO_MEMORY
} outcome;

/* `size` is the room on the way in, and the bytes produced on the way out. */
typedef struct output {
    uint8_t *data;
    size_t size;
} output;

const char *tarn__codec_name(codec_kind kind)
{
    static const char *const names[] = {
        [CODEC_NONE] = "uncompressed", [CODEC_SNAPPY] = "snappy", [CODEC_GZIP] = "gzip",
        [CODEC_DEFLATE] = "deflate",   [CODEC_ZSTD] = "zstd",     [CODEC_LZ4_RAW] = "lz4_raw",
        [CODEC_LZ4_HADOOP] = "lz4",    [CODEC_BROTLI] = "brotli",
    };

    return names[kind];
}

void tarn__codec_state_free(codec_state *state)
{
    ZSTD_freeCCtx(state->zstd_compressor);
    ZSTD_freeDCtx(state->zstd_decompressor);
    *state = (codec_state){0};
}

static tarn_status load_codec(codec_kind kind, bool compresses, tarn_error *err)
{
    if (kind == CODEC_SNAPPY)
        return LOAD_LIBRARY(libsnappy, "snappy compression", err);
    if (kind != CODEC_BROTLI)
        return TARN_OK;
    return compresses ? LOAD_LIBRARY(libbrotlienc, "brotli compression", err)
                      : LOAD_LIBRARY(libbrotlidec, "brotli compression", err);
}

/* ---- Compressing: with room enough, these fail only for want of memory ---- */

static bool pack_zlib(int window, int level, tarn_bytes in, output *out)
{
    z_stream stream = {.next_in = in.data,
                       .avail_in = (uInt)in.size,
                       .next_out = out->data,
                       .avail_out = (uInt)out->size};
    bool ok;

    if (deflateInit2(&stream, level > 0 ? MIN_OF(level, 9) : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                     window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    ok = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    out->size = stream.total_out;
    return deflateEnd(&stream) == Z_OK && ok;
}

static bool pack_zstd(codec_state *state, int level, tarn_bytes in, output *out)
{
    if (!state->zstd_compressor)
        state->zstd_compressor = ZSTD_createCCtx();
    if (!state->zstd_compressor)
        return false;
    out->size =
        ZSTD_compressCCtx(state->zstd_compressor, out->data, out->size, in.data, in.size, level);
    return !ZSTD_isError(out->size);
}

static bool pack_lz4(size_t header_size, tarn_bytes in, output *out)
{
    int size = LZ4_compress_default((const char *)in.data, (char *)out->data + header_size,
                                    (int)in.size, LZ4_compressBound((int)in.size));

    if (header_size) {
        store_u32_be(out->data, (uint32_t)in.size);
        store_u32_be(out->data + 4, (uint32_t)size);
    }
    out->size = header_size + (size_t)size;
    return size > 0;
}

static bool pack(codec_state *state, codec_kind kind, int level, tarn_bytes in, output *out)
{
    switch (kind) {
    case CODEC_SNAPPY:
        return tarn__libsnappy.snappy_compress((const char *)in.data, in.size, (char *)out->data,
                                               &out->size) == SNAPPY_OK;
    case CODEC_GZIP:
    case CODEC_DEFLATE:
        return pack_zlib(kind == CODEC_GZIP ? GZIP_WINDOW : -MAX_WBITS, level, in, out);
    case CODEC_ZSTD:
        return pack_zstd(state, level, in, out);
    case CODEC_LZ4_RAW:
    case CODEC_LZ4_HADOOP:
        return pack_lz4(kind == CODEC_LZ4_HADOOP ? HADOOP_HEADER_SIZE : 0, in, out);
    case CODEC_BROTLI:
        return tarn__libbrotlienc.BrotliEncoderCompress(
            level > 0 ? MIN_OF(level, BROTLI_MAX_QUALITY) : 4, BROTLI_DEFAULT_WINDOW,
            BROTLI_MODE_GENERIC, in.size, in.data, &out->size, out->data);
    case CODEC_NONE:
        break;
    }
    memcpy(out->data, in.data, in.size);
    out->size = in.size;
    return true;
}

static tarn_bytes input_of(const void *data, size_t size)
{
    return (tarn_bytes){size ? data : (const uint8_t *)"", size};
}

static tarn_status fail_too_large(codec_kind kind, size_t limit, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_LIMIT, "a block of %s data holds more than %zu bytes",
                      tarn__codec_name(kind), limit);
}

tarn_status tarn__compress(codec_state *state, codec_kind kind, int level, const void *data,
                           size_t size, tarn__buf *out, tarn_error *err)
{
    /* Snappy's worst case, a sixth more, is the worst of all. */
    output room = {.size = size + size / 6 + 1024};
    tarn_status status = load_codec(kind, true, err);

    if (status != TARN_OK)
        return status;
    if (size > MAX_BLOCK_SIZE)
        return fail_too_large(kind, MAX_BLOCK_SIZE, err);
    if (!tarn__buf_reserve(out, room.size))
        return tarn__out_of_memory(err);
    room.data = out->data + out->size;
    if (!pack(state, kind, level, input_of(data, size), &room))
        return tarn__out_of_memory(err);
    out->size += room.size;
    return TARN_OK;
}

/* ---- Decompressing ---- */

static outcome unpack_zlib(int window, tarn_bytes in, output *out)
{
    z_stream stream = {.next_in = in.data,
                       .avail_in = (uInt)in.size,
                       .next_out = out->data,
                       .avail_out = (uInt)out->size};
    int result;

    if (inflateInit2(&stream, window) != Z_OK)
        return NO_MEMORY;
    do
        result = inflate(&stream, Z_FINISH);
    while (result == Z_STREAM_END && window > 0 && stream.avail_in &&
           inflateReset(&stream) == Z_OK);
    out->size -= stream.avail_out;
    (void)inflateEnd(&stream);
    if (result == Z_STREAM_END)
        return DONE;
    if (result == Z_BUF_ERROR && stream.avail_out == 0)
        return NEEDS_ROOM;
    return result == Z_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

static outcome unpack_zstd(codec_state *state, tarn_bytes in, output *out)
{
    if (!state->zstd_decompressor)
        state->zstd_decompressor = ZSTD_createDCtx();
    if (!state->zstd_decompressor)
        return NO_MEMORY;
    out->size =
        ZSTD_decompressDCtx(state->zstd_decompressor, out->data, out->size, in.data, in.size);
    if (!ZSTD_isError(out->size))
        return DONE;
    return ZSTD_getErrorCode(out->size) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
}

static outcome unpack_snappy(tarn_bytes in, output *out)
{
    snappy_status result = tarn__libsnappy.snappy_uncompress((const char *)in.data, in.size,
                                                             (char *)out->data, &out->size);

    if (result == SNAPPY_OK)
        return DONE;
    return result == SNAPPY_BUFFER_TOO_SMALL ? NEEDS_ROOM : DAMAGED;
}

static outcome unpack_lz4(tarn_bytes in, output *out)
{
    int size =
        LZ4_decompress_safe((const char *)in.data, (char *)out->data, (int)in.size, (int)out->size);

    out->size = size < 0 ? 0 : (size_t)size;
    return size < 0 ? DAMAGED : DONE;
}

/* Each frame is its plain size, then chunks that each start with their packed size. */
static bool unpack_hadoop_frames(tarn_bytes in, const output *out)
{
    size_t produced = 0;
    size_t frame_end = 0;

    for (size_t at = 0; at < in.size;) {
        output part = {out->data + produced, frame_end - produced};
        size_t size;

        if (in.size - at < 4)
            return false;
        size = load_u32_be(in.data + at);
        at += 4;
        if (produced == frame_end) {
            if (size > out->size - produced)
                return false;
            frame_end += size;
            continue;
        }
        if (size > in.size - at || unpack_lz4((tarn_bytes){in.data + at, size}, &part) != DONE)
            return false;
        at += size;
        produced += part.size;
    }
    return produced == out->size;
}

static outcome unpack(codec_state *state, codec_kind kind, tarn_bytes in, output *out)
{
    switch (kind) {
    case CODEC_SNAPPY:
        return unpack_snappy(in, out);
    case CODEC_GZIP:
    case CODEC_DEFLATE:
        return unpack_zlib(kind == CODEC_GZIP ? GZIP_OR_ZLIB_WINDOW : -MAX_WBITS, in, out);
    case CODEC_ZSTD:
        return unpack_zstd(state, in, out);
    case CODEC_LZ4_HADOOP:
        return out->size == 0 || unpack_hadoop_frames(in, out) ? DONE : unpack_lz4(in, out);
    case CODEC_LZ4_RAW:
        return unpack_lz4(in, out);
    case CODEC_BROTLI:
        return tarn__libbrotlidec.BrotliDecoderDecompress(
                   in.size, in.data, &out->size, out->data) == BROTLI_DECODER_RESULT_SUCCESS
                   ? DONE
                   : DAMAGED;
    case CODEC_NONE:
        break;
    }
    if (in.size > out->size)
        return NEEDS_ROOM;
    memcpy(out->data, in.data, in.size);
    out->size = in.size;
    return DONE;
}

static tarn_status fail_unpacking(codec_kind kind, outcome result, tarn_error *err)
{
    if (result == NO_MEMORY)
        return tarn__out_of_memory(err);
    return tarn__fail(err, TARN_ERR_CORRUPT, "a block of %s data %s", tarn__codec_name(kind),
                      result == DAMAGED ? "is damaged" : "does not have its stated size");
}

tarn_status tarn__decompress_exact(codec_state *state, codec_kind kind, const void *data,
                                   size_t size, void *out, size_t out_size, tarn_error *err)
{
    uint8_t nowhere;
    output room = {out_size ? out : &nowhere, out_size};
    tarn_status status = load_codec(kind, false, err);
    outcome result;

    if (status != TARN_OK)
        return status;
    if (size == 0 && out_size == 0)
        return TARN_OK;
    if (size > MAX_BLOCK_SIZE || out_size > MAX_BLOCK_SIZE)
        return fail_too_large(kind, MAX_BLOCK_SIZE, err);
    result = unpack(state, kind, input_of(data, size), &room);
    return result == DONE && room.size == out_size ? TARN_OK : fail_unpacking(kind, result, err);
}

tarn_status tarn__decompress(codec_state *state, codec_kind kind, const void *data, size_t size,
                             size_t limit, tarn__buf *out, tarn_error *err)
{
    tarn_status status = load_codec(kind, false, err);

    if (status != TARN_OK)
        return status;
    limit = MIN_OF(limit, MAX_BLOCK_SIZE);
    if (size > MAX_BLOCK_SIZE)
        return fail_too_large(kind, MAX_BLOCK_SIZE, err);

    /* Start again with twice the room: that costs at most twice the work, and trusts no header. */
    for (size_t wanted = MIN_OF(size * 4 + 4096, limit);;) {
        output room;
        outcome result;

        if (!tarn__buf_reserve(out, wanted))
            return tarn__out_of_memory(err);
        wanted = MIN_OF(out->capacity - out->size - 1, limit);
        room = (output){out->data + out->size, wanted};
        result = unpack(state, kind, input_of(data, size), &room);
        if (result == DONE) {
            out->size += room.size;
            return TARN_OK;
        }
        if (result != NEEDS_ROOM)
            return fail_unpacking(kind, result, err);
        if (wanted == limit)
            return fail_too_large(kind, limit, err);
        wanted = MIN_OF(wanted * 2, limit);
    }
}
