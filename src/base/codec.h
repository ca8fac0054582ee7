/* Block compression. A zeroed state is ready; it keeps contexts between calls, for one thread. */
#ifndef TARN_BASE_CODEC_H
#define TARN_BASE_CODEC_H

#include "base/buf.h"

typedef enum codec_kind {
    CODEC_NONE,
    CODEC_SNAPPY,  /* a raw block */
    CODEC_GZIP,    /* reading also takes zlib streams and several members */
    CODEC_DEFLATE, /* no header, as in Avro */
    CODEC_ZSTD,
    CODEC_LZ4_RAW,
    CODEC_LZ4_HADOOP, /* Hadoop's framing; reading falls back to a raw block */
    CODEC_BROTLI
} codec_kind;

typedef struct codec_state {
    struct ZSTD_CCtx_s *zstd_compressor;
    struct ZSTD_DCtx_s *zstd_decompressor;
} codec_state;

const char *tarn__codec_name(codec_kind kind);

/* Append the compressed bytes. A level of 0 is the codec's default. */
tarn_status tarn__compress(codec_state *state, codec_kind kind, int level, const void *data,
                           size_t size, tarn__buf *out, tarn_error *err);

/* Where the size is known. TARN_ERR_CORRUPT unless exactly `out_size` bytes come out. */
tarn_status tarn__decompress_exact(codec_state *state, codec_kind kind, const void *data,
                                   size_t size, void *out, size_t out_size, tarn_error *err);

/* Where it is not: append at most `limit` bytes, or fail with TARN_ERR_LIMIT. Not LZ4 or Brotli. */
tarn_status tarn__decompress(codec_state *state, codec_kind kind, const void *data, size_t size,
                             size_t limit, tarn__buf *out, tarn_error *err);

void tarn__codec_state_free(codec_state *state);

/* The CRC-32 of zlib, Parquet pages and Avro's snappy blocks. */
uint32_t tarn__crc32(const void *data, size_t size);

#endif
