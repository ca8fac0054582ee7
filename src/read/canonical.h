#ifndef TARN_READ_CANONICAL_H
#define TARN_READ_CANONICAL_H

#include <tarn/variant.h>

#include "column/column.h"

/* Replace each Variant of a column, at any depth, by its canonical form. They must be valid. */
tarn_status tarn__canonicalize_variants(tarn_column *column, tarn_variant_builder *builder,
                                        tarn_error *err);

#endif
