/* The time, and waiting. */
#ifndef TARN_BASE_CLOCK_H
#define TARN_BASE_CLOCK_H

#include <stdint.h>

/* Since 1970. */
int64_t tarn__wall_millis(void);

/* For timeouts: never goes back. */
int64_t tarn__steady_millis(void);

void tarn__sleep_millis(int64_t millis);

/* How long to wait before retry number `attempt` (from 0): doubling from `first` up to `cap`, less
 * a random part of up to half, so that racers drift apart. */
int64_t tarn__backoff_millis(unsigned attempt, int64_t first, int64_t cap);

#endif
