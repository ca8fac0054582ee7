/* What a reader will need of a Parquet file, told to io/prefetch.h. Other files are left alone. */
#ifndef TARN_PARQUET_PREFETCH_H
#define TARN_PARQUET_PREFETCH_H

#include "io/prefetch.h"
#include "parquet/target.h"

/* Before the footer is read. If the rows are wanted too, a small file is fetched whole. */
tarn_status tarn__parquet_prefetch_footer(const io_file *file, bool wants_rows, tarn_error *err);

/* The chunks and page indexes of the targets, in the row groups that are `wanted`; NULL is all. */
tarn_status tarn__parquet_prefetch_chunks(const io_file *file, const parquet_footer *footer,
                                          const parquet_target *targets, size_t target_count,
                                          const bool *wanted, prefetch_urgency urgency,
                                          tarn_error *err);

#endif
