/* Opens a query's splits. On a distant store it opens the next ones ahead, on threads of its own.
 */
#ifndef TARN_READ_OPENER_H
#define TARN_READ_OPENER_H

#include "read/split.h"

typedef struct split_opener split_opener;

tarn_status tarn__opener_new(scan_query *query, split_opener **out, tarn_error *err);

/* Each split is taken at most once, and nearly in order. Threads may call this at once. */
tarn_status tarn__opener_take(split_opener *opener, size_t split, open_split **out,
                              tarn_error *err);

/* Closes the splits that nobody took. Accepts NULL. */
void tarn__opener_free(split_opener *opener);

#endif
