/*
 * The casts by which Java Paimon reads a column whose type has changed, in UTC. They are not those
 * of variant_get: integers wrap, text is cut or padded, and a decimal that overflows is NULL.
 */
#ifndef TARN_READ_PAIMON_CAST_H
#define TARN_READ_PAIMON_CAST_H

#include "column/column.h"

/*
 * Cast a scalar of the type `from`. Text in `*value` then points where it did, or into `scratch`.
 * TARN_ERR_TYPE where Java fails too, as for a string that is no number.
 */
tarn_status tarn__paimon_cast(tarn_value *value, const tarn_type *from, const tarn_type *to,
                              tarn__buf *scratch, tarn_error *err);

/* Append a row of any column as Java casts it to text: `[1, 2]`, `{a -> 1}`, `{1, x}`. */
void tarn__paimon_text(const tarn_column *column, size_t row, const tarn_type *type,
                       tarn__buf *out);

#endif
