/*
 * AWS Signature Version 4, and the MD5 digests that S3 asks for.
 *
 * libcurl can sign too, but version 7.88 sorts headers wrongly when one name is the start of
 * another, as the encryption headers' names are.
 */
#ifndef TARN_IO_AWS_SIGNATURE_H
#define TARN_IO_AWS_SIGNATURE_H

#include "io/s3.h"

typedef struct aws_signer {
    const s3_credentials *credentials;
    const char *service; /* "s3" or "sts". S3 bodies are not signed. */
    const char *region;
    int64_t now_millis;
} aws_signer;

/* Adds the headers that sign `request`. Its URL must be encoded, with the query sorted. */
tarn_status tarn__aws_sign(const aws_signer *signer, http_request *request, tarn__arena *arena,
                           tarn_error *err);

/* The MD5 of `data` in Base64, in `arena`. */
tarn_status tarn__aws_md5(tarn_bytes data, tarn__arena *arena, const char **out, tarn_error *err);

#endif
