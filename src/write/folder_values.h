/* The values that `key=value` folders give to the columns of the files in them, as in Hive. */
#ifndef TARN_WRITE_FOLDER_VALUES_H
#define TARN_WRITE_FOLDER_VALUES_H

#include <tarn/options.h>

#include "write/writer_state.h"

/*
 * The text of each value by its column's name, with the table's `partition.default-name` for NULL.
 * A folder that names no scalar column gets a warning. Free `*out` even after a failure.
 */
tarn_status tarn__folder_values_read(tarn_writer *writer, const char *path, tarn_options **out,
                                     tarn_error *err);

#endif
