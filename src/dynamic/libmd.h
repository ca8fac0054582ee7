/* MD5 and SHA-256, for the checksums and signatures of S3 requests. */
#ifndef TARN_DYNAMIC_LIBMD_H
#define TARN_DYNAMIC_LIBMD_H

#include <md5.h>
#include <sha2.h>

#include "dynamic/library.h"

#define LIBMD_FUNCTIONS(F)                                                                         \
    F(MD5Init) F(MD5Update) F(MD5Final) F(SHA256Init) F(SHA256Update) F(SHA256Final)

DECLARE_LIBRARY(libmd, LIBMD_FUNCTIONS);

#endif
