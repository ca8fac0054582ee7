/* The files of a plan as a scan's source, and a source as the text of a task. */
#ifndef TARN_READ_SOURCE_H
#define TARN_READ_SOURCE_H

#include "read/query.h"

/*
 * Copy `count` of a plan's files from `first` into `arena`. TARN_ERR_UNSUPPORTED, saying why,
 * unless they are the table's rows as they stand.
 */
tarn_status tarn__source_from_plan(tarn__arena *arena, const tarn_plan *plan, size_t first,
                                   size_t count, scan_source *out, tarn_error *err);

tarn_status tarn__source_from_task(tarn__arena *arena, const char *task, scan_source *out,
                                   tarn_error *err);

#endif
