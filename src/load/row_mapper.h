/* Makes a batch of the table's columns from a batch of an input's, by a load's rules. */
#ifndef TARN_LOAD_ROW_MAPPER_H
#define TARN_LOAD_ROW_MAPPER_H

#include "load/column_rules.h"

/* One thread's. */
typedef struct row_mapper row_mapper;

/*
 * `input` is a ROW, each of whose fields must name a column or be read by an expression. It and
 * `rules` must outlive `*out`. Free that even after a failure.
 */
tarn_status tarn__mapper_new(const column_rules *rules, const tarn_type *input, row_mapper **out,
                             tarn_error *err);
void tarn__mapper_free(row_mapper *mapper);

/*
 * The result shares the buffers of `input`, and lasts until that changes or the next call. A
 * failure names the column but not the row: use tarn__mapper_check_row() to find it.
 */
tarn_status tarn__mapper_run(row_mapper *mapper, const tarn_column *input, tarn_error *err);

/* Fail as the call above would for that one row. */
tarn_status tarn__mapper_check_row(row_mapper *mapper, const tarn_column *input, size_t row,
                                   tarn_error *err);

/* Add the rows of the last run to a writer, on the writer's thread. `name` is the input's. */
tarn_status tarn__mapper_write(const row_mapper *mapper, tarn_writer *writer, const char *name,
                               tarn_error *err);

#endif
