/* A scan: start.c makes one, and scan.c reads it. */
#ifndef TARN_READ_SCAN_H
#define TARN_READ_SCAN_H

#include "read/pipeline.h"

struct tarn_scan {
    scan_query query;
    scan_pipeline *pipeline; /* NULL once it has ended */
    bool has_begun;
    bool gives_own_schemas; /* it began with tarn_scan_next_arrow() */
    tarn_error error;       /* what ended it, if that has a status */
    tarn_scan_stats stats;
    tarn_text_options text;
    const char *warning;
    tarn_remedy warning_remedy;
    const char *hint;
    tarn__arena arena;
};

/* As tarn_scan_split(), for several of a plan's splits in the order listed. */
tarn_status tarn__scan_splits(const tarn_table *table, const tarn_plan *plan, const size_t *splits,
                              size_t count, const tarn_scan_options *options, tarn_scan **out,
                              tarn_error *err);

#endif
