/* The column statistics that a manifest keeps of a data file, made from the file's footer. */
#ifndef TARN_WRITE_COLUMN_STATS_H
#define TARN_WRITE_COLUMN_STATS_H

#include "paimon/manifest.h"
#include "parquet/footer.h"

/* How much each column's bounds keep: a count of characters or bytes, or one of these. */
#define STATS_NONE (-1)
#define STATS_COUNTS 0
#define STATS_FULL INT32_MAX

typedef struct stats_plan {
    const tarn_type *columns;
    int32_t *modes;
    bool is_dense; /* columns without statistics are left out */
} stats_plan;

/* From `metadata.stats-*` and `fields.<name>.stats-mode`. */
tarn_status tarn__stats_plan_read(const tarn_type *columns, const tarn_options *options,
                                  tarn__arena *arena, stats_plan *out, tarn_error *err);

/* Set the entry's value_stats and stats_columns, in `arena`. The file's columns fit the plan's. */
tarn_status tarn__stats_from_footer(const stats_plan *plan, const parquet_footer *footer,
                                    tarn__arena *arena, manifest_entry *entry, tarn_error *err);

#endif
