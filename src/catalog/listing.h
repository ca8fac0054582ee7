/* Listings of names: sorted by bytes and matched here, so that every backend gives the same. */
#ifndef TARN_CATALOG_LISTING_H
#define TARN_CATALOG_LISTING_H

#include "catalog/catalog.h"

/* A name from SQL, in `arena`. A NUL in it is spelled "/0", so that it is refused if it is used. */
const char *tarn__stored_name(const tarn_sql_value *value, tarn__arena *arena);

/* An empty list, or NULL when out of memory; and a copy of a name added to its end. */
tarn_names *tarn__names_new(void);
tarn_status tarn__names_add(tarn_names *names, const char *name, tarn_error *err);

/* For qsort() and bsearch() over `const char *`. */
int tarn__compare_names(const void *a, const void *b);

#endif
