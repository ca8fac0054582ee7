/* The S3 server that tools/s3-server.sh starts. Both skip the test without it. */
#ifndef TARN_TESTS_S3_H
#define TARN_TESTS_S3_H

#include <tarn/options.h>

/* Its endpoint and credentials. They last until the test ends. */
tarn_options *test_s3_options(void);

/* A prefix that nothing has used: s3://tarn/<uuid>. */
const char *test_s3_directory(void);

#endif
