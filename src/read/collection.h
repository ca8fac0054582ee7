/* Paths through ordinary arrays and maps, such as `tags[0]` and `prices['eu'].net`. */
#ifndef TARN_READ_COLLECTION_H
#define TARN_READ_COLLECTION_H

#include "filter/operand.h"

/*
 * Follow a ref's steps from a column of its field, as far as a Variant, and copy what each row
 * comes to into `storage`, which starts zeroed. `*out` is the result, with any steps that are left.
 */
tarn_status tarn__follow_collections(const filter_ref *ref, const tarn_column *from,
                                     tarn_column *storage, operand *out, tarn_error *err);

#endif
