/* Rows as JSON Lines and as CSV. */
#ifndef TARN_READ_TEXT_H
#define TARN_READ_TEXT_H

#include <tarn/scan.h>

#include "column/column.h"

/* Append what comes before the rows, if anything does. */
tarn_status tarn__write_header(const tarn_type *row, const tarn_text_options *options,
                               tarn__buf *out, tarn_error *err);

/* Append a line for each row of a ROW column. */
tarn_status tarn__write_rows(const tarn_column *rows, const tarn_text_options *options,
                             tarn__buf *out, tarn_error *err);

/* Append one value that is not null, as tarn_column_text() gives it. */
tarn_status tarn__write_cell(const tarn_column *column, size_t row, tarn__buf *out,
                             tarn_error *err);

#endif
