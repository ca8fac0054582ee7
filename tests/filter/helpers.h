#ifndef TARN_TESTS_FILTER_HELPERS_H
#define TARN_TESTS_FILTER_HELPERS_H

#include "filter/bind.h"
#include "support/test.h"

/* These last until the test ends. */
tarn__arena *test_arena(void);
const tarn_type *columns_of(const char *sql);
const tarn_filter *filter_of(const char *text);

/* Bind to a row that has a column of each common type, and `v VARIANT`. */
tarn_status try_bind(const char *text, const bound_filter **out);
const bound_filter *bound(const char *text);

#endif
