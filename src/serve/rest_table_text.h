/* A table as the protocol describes it. Clients ask for this far more often than for all else. */
#ifndef TARN_SERVE_REST_TABLE_TEXT_H
#define TARN_SERVE_REST_TABLE_TEXT_H

#include <tarn/catalog.h>

/* `name` is the table's, or that with its branch. `*out` is JSON, to free(). */
tarn_status rest_table_text(const tarn_table *table, const char *name, char **out, tarn_error *err);

#endif
