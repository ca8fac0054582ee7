/* One select expression, evaluated over whole batches of an input. */
#ifndef TARN_LOAD_COLUMN_EXPRESSION_H
#define TARN_LOAD_COLUMN_EXPRESSION_H

#include "filter/bind.h"
#include "filter/eval.h"

/* One thread's. A zeroed one may be freed. */
typedef struct column_expression {
    const bound_select *select;
    tarn_column values; /* for the last batch */

    evaluator eval;
    const tarn_column *input;
    tarn_column *followed; /* for each ref that goes through an array or a map */
} column_expression;

/* Bind `text` to the ROW `input`. `*out` must not move. Free it even after a failure. */
tarn_status tarn__column_expression_init(column_expression *out, tarn__arena *arena,
                                         const char *text, const tarn_type *input, tarn_error *err);
void tarn__column_expression_free(column_expression *expression);

/* Replace `values`. TARN_ERR_TYPE for a cast that fails. */
tarn_status tarn__column_expression_run(column_expression *expression, const tarn_column *input,
                                        tarn_error *err);

#endif
