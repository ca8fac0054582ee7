/*
 * Copies a column into one of a table's type. Each value is stored exactly or refused.
 *
 * Fields of a ROW are matched as JSON keys are. Text is read as JSON for a VARIANT, and as a JSON
 * string would be for any other scalar. A Variant that holds a scalar stands for that scalar.
 */
#ifndef TARN_LOAD_CONFORM_H
#define TARN_LOAD_CONFORM_H

#include <tarn/variant.h>

#include "load/key_map.h"
#include "write/scalar_text.h"

typedef struct conform_plan conform_plan;

/* One thread's scratch memory. Start zeroed, but for `scalars.date_order`. */
typedef struct conformer {
    scalar_reader scalars;
    tarn_variant_builder *builder;
} conformer;

/*
 * `keys` mirrors `to`, except perhaps in whether it may be NULL. TARN_ERR_TYPE if no value of
 * `from` could fit.
 */
tarn_status tarn__conform_plan(tarn__arena *arena, const tarn_type *from, const tarn_type *to,
                               const key_map *keys, const conform_plan **out, tarn_error *err);

/* Whether a column of `from` is already one of `to`, if it has no NULL where that is refused. */
bool tarn__conform_is_copy(const conform_plan *plan);

/* Append rows of `from` to `to`. After a failure `to` can only be cleared or freed. */
tarn_status tarn__conform_append(conformer *work, const conform_plan *plan, const tarn_column *from,
                                 size_t first, size_t count, tarn_column *to, tarn_error *err);

void tarn__conform_free(conformer *work);

#endif
