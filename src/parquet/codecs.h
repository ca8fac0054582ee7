/* Parquet's compression codecs. */
#ifndef TARN_PARQUET_CODECS_H
#define TARN_PARQUET_CODECS_H

#include "base/codec.h"
#include "parquet/format.h"

/* UNSUPPORTED for LZO, and for a number that is no parquet_codec. */
tarn_status tarn__parquet_codec_kind(int32_t codec, codec_kind *out, tarn_error *err);

/* A codec by the name that `file.compression` gives it, in any case. */
tarn_status tarn__parquet_codec_parse(const char *name, parquet_codec *out, tarn_error *err);

/* The most bytes that `size` compressed ones can stand for. */
uint64_t tarn__parquet_codec_bound(codec_kind kind, size_t size);

#endif
