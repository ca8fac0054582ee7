#include "base/random.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/text.h"

uint64_t tarn__random(void)
{
    static _Atomic uint64_t counter;
    struct timespec now = {0};
    uint64_t value;

    if (getentropy(&value, sizeof value) == 0)
        return value;

    /* A sandbox may forbid that call. We need values that differ, not secrets. */
    (void)clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid(),
                              (uintptr_t)&now, counter++};
    return tarn__hash(parts, sizeof parts);
}

void tarn__new_uuid(char out[UUID_TEXT_SIZE])
{
    uint8_t uuid[16];

    store_u64(uuid, tarn__random());
    store_u64(uuid + 8, tarn__random());
    uuid[6] = (uuid[6] & 0x0F) | 0x40;
    uuid[8] = (uuid[8] & 0x3F) | 0x80;
    tarn__format_uuid(uuid, out);
}

static bool follows_dash(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

void tarn__format_uuid(const uint8_t uuid[16], char out[UUID_TEXT_SIZE])
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < 16; i++) {
        if (follows_dash(i))
            *out++ = '-';
        *out++ = digits[uuid[i] >> 4];
        *out++ = digits[uuid[i] & 15];
    }
    *out = '\0';
}

bool tarn__parse_uuid(tarn_str text, uint8_t out[16])
{
    const char *at = text.data;

    if (text.size != UUID_TEXT_SIZE - 1)
        return false;
    for (size_t i = 0; i < 16; i++, at += 2) {
        if (follows_dash(i) && *at++ != '-')
            return false;
        if (hex_digit_value(at[0]) < 0 || hex_digit_value(at[1]) < 0)
            return false;
        out[i] = (uint8_t)(hex_digit_value(at[0]) * 16 + hex_digit_value(at[1]));
    }
    return true;
}
