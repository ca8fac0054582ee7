/* A backend that leaves out the statements that take a transaction's locks, and dawdles. */
#ifndef TARN_TESTS_RACE_UNLOCKED_H
#define TARN_TESTS_RACE_UNLOCKED_H

#include "support/catalogs.h"

typedef struct unlocked_backend {
    tarn_backend backend;
    const tarn_backend *inner;
} unlocked_backend;

/* `wrapper` must not move afterwards. */
void unlocked_backend_init(unlocked_backend *wrapper, const char *uri);

#endif
