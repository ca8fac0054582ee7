/* Whether every reader can take a Parquet file for a data file of a table. */
#ifndef TARN_WRITE_FILE_FIT_H
#define TARN_WRITE_FILE_FIT_H

#include "paimon/schema.h"
#include "parquet/footer.h"

/* TARN_ERR_TYPE, naming the column, if one cannot be read, or would be read wrongly. */
tarn_status tarn__check_file_readable(const parquet_footer *footer, tarn_error *err);

/*
 * Columns match by exact name. The file may lack a partition column or a nullable one, and may hold
 * a narrower type. TARN_ERR_TYPE, naming the column, otherwise.
 */
tarn_status tarn__check_file_fits(const parquet_footer *footer, const tarn_schema *schema,
                                  tarn_error *err);

/* For a file that fits: TARN_ERR_UNSUPPORTED, as a warning, if Java Paimon will not read it
 * rightly. */
tarn_status tarn__check_file_for_java(const parquet_footer *footer, const tarn_schema *schema,
                                      tarn_error *err);

#endif
