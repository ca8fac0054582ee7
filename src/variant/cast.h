/*
 * The casts of Spark 4's variant_get, in UTC. They give TARN_ERR_TYPE, with a message that shows
 * the value, where Spark raises an error; try_variant_get takes that for NULL. Pass a NULL `err`
 * there, and no message is made.
 */
#ifndef TARN_VARIANT_CAST_H
#define TARN_VARIANT_CAST_H

#include "base/buf.h"
#include "column/column.h"
#include "types/type.h"
#include "variant/encoding.h"

/* TARN_ERR_INVALID unless variant_get can give this type. The functions below rely on it. */
tarn_status tarn__cast_check_type(const tarn_type *type, tarn_error *err);

/*
 * Cast a scalar, such as one from a shredded leaf, to a scalar type. Null gives null. Text in
 * `*out` points into `*value` or into `scratch`, which is emptied first. `out` may be `value`.
 */
tarn_status tarn__cast_value(const tarn_value *value, const tarn_type *type, tarn__buf *scratch,
                             tarn_value *out, tarn_error *err);

/* The same for any Variant: an object or an array casts to text only, as JSON. */
tarn_status tarn__cast_variant(const tarn_variant *variant, const tarn_type *type,
                               tarn__buf *scratch, tarn_value *out, tarn_error *err);

/*
 * Cast to the column's type, which may be VARIANT or nested, and append one row. A NULL `variant`
 * is a missing path. Under TARN_VARIANT_TRY, each part that fails becomes NULL.
 */
tarn_status tarn__cast_append(const tarn_variant *variant, uint32_t flags, tarn__buf *scratch,
                              tarn_column *column, tarn_error *err);

#endif
