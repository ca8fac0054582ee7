/* The last stages of a scan: the filter, and then the select list for the rows that pass. */
#ifndef TARN_READ_PROJECT_H
#define TARN_READ_PROJECT_H

#include "filter/eval.h"
#include "read/query.h"
#include "read/rows.h"

/* One thread's. Start with `query`, and any verdicts; it keeps its memory from batch to batch. */
typedef struct projector {
    const scan_query *query;
    /* NULL, or for each term of the filter what is known of all the rows to come. */
    const stats_verdict *verdicts;
    /* NULL, or for each item a place that may take its values in place of an empty `out`. */
    dictionary_column *encoded;

    evaluator eval;
    lazy_rows *rows;
    size_t first_ref; /* of the list being evaluated: the filter's, or the select list's */
    tarn__buf passed;
    tarn__buf ref_uses; /* uint32_t: how many items read each ref of the select list */
} projector;

/* Whether the filter may drop a row. */
bool tarn__projector_filters(const projector *p);

/*
 * Keep the first `limit` of `rows` that match, and append their selected values to `out`, a ROW.
 * The refs of `rows` must be numbered as the query's. After a failure `out` is as it was.
 */
tarn_status tarn__project(projector *p, lazy_rows *rows, size_t limit, tarn_column *out,
                          tarn_error *err);

void tarn__projector_free(projector *p);

#endif
