/* Variants from the other forms in which engines hold them: JSON text, and shredded columns. */
#ifndef TARN_WRITE_VARIANT_INPUT_H
#define TARN_WRITE_VARIANT_INPUT_H

#include <tarn/arrow.h>
#include <tarn/variant.h>

#include "column/column.h"

/* Append one JSON document to a VARIANT column. `*builder` starts NULL, and is the caller's. */
tarn_status tarn__variant_input_append_json(tarn_variant_builder **builder, tarn_str json,
                                            tarn_column *out, tarn_error *err);

/*
 * `type`, with each VARIANT in the form that the Arrow field has there: STRING, or the ROW of a
 * shredded one. `*out` is `type` itself if all are plain, and otherwise lives in `arena`.
 */
tarn_status tarn__variant_input_type(tarn__arena *arena, const tarn_type *type,
                                     const struct ArrowSchema *schema, const tarn_type **out,
                                     tarn_error *err);

/*
 * Turn a column of such a type into one of `type`, whose Variants are valid and have their keys in
 * order. TARN_ERR_TYPE, naming the field, for a value that is no Variant. The column can then only
 * be freed.
 */
tarn_status tarn__variant_input_convert(tarn_column *column, const tarn_type *type,
                                        tarn_error *err);

#endif
