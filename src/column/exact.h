/* Stores a scalar in a column of another type, if nothing of it is lost. */
#ifndef TARN_COLUMN_EXACT_H
#define TARN_COLUMN_EXACT_H

#include "column/column.h"

/* Whether values of the scalar type `from` may fit the scalar type `to`. */
bool tarn__exact_may_fit(const tarn_type *from, const tarn_type *to);

/*
 * Append a value that is not null. A number may be of any kind of number, and text, bytes and UUIDs
 * stand for one another. TARN_ERR_TYPE, showing the value, if it does not fit.
 */
tarn_status tarn__exact_append(tarn_column *column, const tarn_value *value, tarn_error *err);

#endif
