/* A writer's warnings about its input. Many files may share a cause, so each is given once. */
#ifndef TARN_WRITE_NOTICES_H
#define TARN_WRITE_NOTICES_H

#include "write/writer_state.h"

/* Whether to warn of `topic`, about the column or key `name`: only the first time, for a table. */
bool tarn__notice_is_due(tarn_writer *writer, const char *topic, const char *name);

/* Warn of the columns of a Parquet file that lose their meaning in the table. */
void tarn__notice_lost_meaning(tarn_writer *writer, const parquet_footer *footer);

/* Warn that the file at `path` has its own values for a column, and its folder another. */
void tarn__notice_folder_differs(tarn_writer *writer, const char *path, const char *column);

/* Note which partition columns have values in a batch of new rows. */
void tarn__notice_rows(tarn_writer *writer, const tarn_column *rows);

/* The caller has asked for this partition column's value, so it may well be NULL. */
void tarn__notice_partition_given(tarn_writer *writer, const char *name);

/* Warn of each partition column that was NULL in all of those rows. */
void tarn__notice_null_partitions(tarn_writer *writer);

#endif
