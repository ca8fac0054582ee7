/* What a Parquet reader is asked for, and what it gives. */
#ifndef TARN_PARQUET_TARGET_H
#define TARN_PARQUET_TARGET_H

#include "column/column.h"
#include "parquet/footer.h"
#include "variant/path.h"

/* What to read: a column, a field of a ROW at any depth, or a path in one that is a Variant. */
typedef struct parquet_target {
    const parquet_node *node; /* not inside an array or a map */
    /* Read a path, which may have no steps, as parquet_values describes. */
    bool is_path;
    const variant_step *steps; /* must outlive the reader */
    size_t step_count;
    /* For a path that ends at a shredded scalar: put every row in `column`, none in `typed`. */
    bool as_variant;
} parquet_target;

/*
 * One target's rows. The columns are the reader's, and last until the next batch. Unless
 * `steps_left` is set, a caller that has no more use for them may tarn__column_swap() them.
 *
 * For a column, `column` has the node's type, and its Variants are whole again.
 *
 * For a path, a row's value is in `typed`, or in `column`, or it is null in both and missing.
 * `typed` is the scalar typed_value at the path's end, as stored. `column` is a VARIANT column of
 * the rest, in which the path's last `steps_left` steps are still to be followed. Each is NULL if
 * it would be all null, which changes from batch to batch; so a fully shredded path is `typed`
 * alone, and a path that the batch lacks is neither.
 */
typedef struct parquet_values {
    const tarn_column *column;
    const tarn_column *typed;
    size_t steps_left;
} parquet_values;

#endif
