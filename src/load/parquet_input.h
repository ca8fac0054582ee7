/* Loads a Parquet file by reading its rows, a batch at a time, and writing them again. */
#ifndef TARN_LOAD_PARQUET_INPUT_H
#define TARN_LOAD_PARQUET_INPUT_H

#include "write/writer_state.h"

/* `options` are whole and checked. A message about a value starts with "path: row N: ". */
tarn_status tarn__parquet_input_load(tarn_writer *writer, const io_file *file,
                                     const tarn_load_options *options, tarn_error *err);

#endif
