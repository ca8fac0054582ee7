#include "parquet/codecs.h"

#include "base/text.h"

static const struct {
    const char *name;
    parquet_codec codec;
    codec_kind kind;
} codecs[] = {
    {"none", PARQUET_UNCOMPRESSED, CODEC_NONE}, {"uncompressed", PARQUET_UNCOMPRESSED, CODEC_NONE},
    {"snappy", PARQUET_SNAPPY, CODEC_SNAPPY},   {"gzip", PARQUET_GZIP, CODEC_GZIP},
    {"brotli", PARQUET_BROTLI, CODEC_BROTLI},   {"lz4", PARQUET_LZ4_HADOOP, CODEC_LZ4_HADOOP},
    {"zstd", PARQUET_ZSTD, CODEC_ZSTD},         {"lz4_raw", PARQUET_LZ4_RAW, CODEC_LZ4_RAW},
};

tarn_status tarn__parquet_codec_kind(int32_t codec, codec_kind *out, tarn_error *err)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if ((int32_t)codecs[i].codec == codec) {
            *out = codecs[i].kind;
            return TARN_OK;
        }
    }
    if (codec == PARQUET_LZO)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED, "LZO compression is not supported");
    return tarn__fail(err, TARN_ERR_UNSUPPORTED, "compression codec %d is unknown", (int)codec);
}

uint64_t tarn__parquet_codec_bound(codec_kind kind, size_t size)
{
    /* Each format's longest run, over the bytes that it takes to state it. */
    static const uint32_t ratios[] = {
        [CODEC_NONE] = 1,       [CODEC_SNAPPY] = 22,     [CODEC_GZIP] = 1032,
        [CODEC_DEFLATE] = 1032, [CODEC_LZ4_RAW] = 255,   [CODEC_LZ4_HADOOP] = 255,
        [CODEC_ZSTD] = 1 << 15, [CODEC_BROTLI] = 1 << 24};

    return (uint64_t)size * ratios[kind];
}

tarn_status tarn__parquet_codec_parse(const char *name, parquet_codec *out, tarn_error *err)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (tarn__equal_fold(str_of(name), codecs[i].name)) {
            *out = codecs[i].codec;
            return TARN_OK;
        }
    }
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "cannot write Parquet compressed with '%s': use zstd, snappy, gzip, brotli, "
                      "lz4, lz4_raw or none",
                      name);
}
