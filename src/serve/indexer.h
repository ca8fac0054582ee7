/* Keeps every table's deep index current, on threads of its own. */
#ifndef TARN_SERVE_INDEXER_H
#define TARN_SERVE_INDEXER_H

#include <stdio.h>

#include <tarn/catalog.h>

typedef struct serve_indexer serve_indexer;

/* It looks at every table now, and again `poll_seconds` after each look. */
tarn_status serve_indexer_start(tarn_catalog *catalog, int64_t poll_seconds, serve_indexer **out,
                                tarn_error *err);

/* Work under way is cancelled, and what it has done is kept. Accepts NULL. */
void serve_indexer_stop(serve_indexer *indexer);

/* Have a table indexed at once. It does not wait. A suffix such as `$branch_b` is ignored. */
void serve_indexer_notify(serve_indexer *indexer, const char *database, const char *table);

void serve_indexer_write_metrics(serve_indexer *indexer, FILE *out);

#endif
