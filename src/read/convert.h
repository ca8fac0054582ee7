/*
 * Turns a column as a file stores it into the column that the table has now. Three types meet here:
 * the `stored` one of the Parquet file, the `written` one of the schema that the file was written
 * with, and the `wanted` one. Fields go from wanted to written by id, and on to stored by name.
 */
#ifndef TARN_READ_CONVERT_H
#define TARN_READ_CONVERT_H

#include "column/column.h"

typedef struct conversion conversion;

/* `*out` is NULL if the stored column will do. TARN_ERR_CORRUPT if it cannot be what was written.
 */
tarn_status tarn__conversion_plan(tarn__arena *arena, const tarn_type *stored,
                                  const tarn_type *written, const tarn_type *wanted,
                                  const conversion **out, tarn_error *err);

/* Whether every scalar comes out equal to the stored one, so that the file's statistics hold. */
bool tarn__conversion_keeps_values(const conversion *plan);

/* Put all of `from` in an empty column of the wanted type. */
tarn_status tarn__convert(const conversion *plan, const tarn_column *from, tarn_column *out,
                          tarn_error *err);

#endif
