#include "base/clock.h"

#include <errno.h>
#include <time.h>

#include "base/random.h"

static int64_t read_millis(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now); /* fails only for a clock that does not exist */
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t tarn__wall_millis(void)
{
    return read_millis(CLOCK_REALTIME);
}

int64_t tarn__steady_millis(void)
{
    return read_millis(CLOCK_MONOTONIC);
}

void tarn__sleep_millis(int64_t millis)
{
    struct timespec left = {.tv_sec = millis / 1000, .tv_nsec = millis % 1000 * 1000000};

    while (millis > 0 && nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

int64_t tarn__backoff_millis(unsigned attempt, int64_t first, int64_t cap)
{
    int64_t wait = attempt < 63 && first <= cap >> attempt ? first << attempt : cap;

    return wait <= 0 ? 0 : wait - (int64_t)(tarn__random() % (uint64_t)(wait / 2 + 1));
}
