#include <zlib.h>

#include "base/codec.h"
#include "support/test.h"

TEST(crc32_is_that_of_zlib_at_every_size_and_alignment)
{
    test_random random = {1};
    uint8_t bytes[1200];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)test_next(&random);
    for (size_t first = 0; first < sizeof bytes; first++)
        assert_int_equal(tarn__crc32(bytes + first, sizeof bytes - first),
                         crc32_z(0, bytes + first, sizeof bytes - first));
}
