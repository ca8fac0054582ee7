#include "base/sized.h"

#include <string.h>

#include "base/bytes.h"
#include "base/error.h"

/* Far above any struct of ours, so a larger size was never set. */
#define MAX_STRUCT_SIZE 4096

tarn_status tarn__copy_sized(void *ours, size_t our_size, const void *theirs, tarn_error *err)
{
    const uint8_t *bytes = theirs;
    size_t their_size;

    memset(ours, 0, our_size);
    if (theirs) {
        memcpy(&their_size, theirs, sizeof their_size);
        if (their_size < sizeof their_size || their_size > MAX_STRUCT_SIZE)
            return tarn__fail(err, TARN_ERR_INVALID,
                              "a struct_size is %zu: start the struct with TARN_INIT()",
                              their_size);
        for (size_t i = our_size; i < their_size; i++)
            if (bytes[i])
                return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                                  "a struct sets a member that is newer than tarn " TARN_VERSION);
        memcpy(ours, theirs, MIN_OF(our_size, their_size));
    }
    memcpy(ours, &our_size, sizeof our_size);
    return TARN_OK;
}
