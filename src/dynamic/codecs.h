/* The compression libraries that are slow to load. Snappy brings the C++ library with it. */
#ifndef TARN_DYNAMIC_CODECS_H
#define TARN_DYNAMIC_CODECS_H

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <snappy-c.h>

#include "dynamic/library.h"

#define LIBSNAPPY_FUNCTIONS(F) F(snappy_compress) F(snappy_uncompress)
#define LIBBROTLIENC_FUNCTIONS(F) F(BrotliEncoderCompress)
#define LIBBROTLIDEC_FUNCTIONS(F) F(BrotliDecoderDecompress)

DECLARE_LIBRARY(libsnappy, LIBSNAPPY_FUNCTIONS);
DECLARE_LIBRARY(libbrotlienc, LIBBROTLIENC_FUNCTIONS);
DECLARE_LIBRARY(libbrotlidec, LIBBROTLIDEC_FUNCTIONS);

#endif
