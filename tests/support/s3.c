#include "support/s3.h"

#include "base/random.h"
#include "support/test.h"

static void need_server(void)
{
    if (!tarn_has_feature("s3") || !getenv("TARN_TEST_S3_ENDPOINT"))
        test_needs("a build with libcurl and an S3 server: see tools/s3-server.sh");
}

static void free_options(void *options)
{
    tarn_options_free(options);
}

tarn_options *test_s3_options(void)
{
    static const char *const sources[][2] = {{"s3.endpoint", "TARN_TEST_S3_ENDPOINT"},
                                             {"s3.access-key", "TARN_TEST_S3_ACCESS_KEY"},
                                             {"s3.secret-key", "TARN_TEST_S3_SECRET_KEY"}};
    tarn_options *options;

    need_server();
    assert_ok(tarn_options_new(&options, &test_error));
    test_defer(free_options, options);
    for (size_t i = 0; i < 3; i++)
        assert_ok(tarn_options_set(options, sources[i][0], getenv(sources[i][1]), &test_error));
    return options;
}

const char *test_s3_directory(void)
{
    char uuid[UUID_TEXT_SIZE];

    need_server();
    tarn__new_uuid(uuid);
    return test_format("s3://tarn/%s", uuid);
}
