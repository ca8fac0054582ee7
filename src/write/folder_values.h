/* The values that `key=value` folders give to the columns of the files in them, as in Hive. */
#ifndef TARN_WRITE_FOLDER_VALUES_H
#define TARN_WRITE_FOLDER_VALUES_H

#include <tarn/options.h>

#include "write/writer_state.h"

/* Note that a search of the folder in the first `named_size` bytes of `path` has found it. */
tarn_status tarn__folder_values_note_search(tarn_writer *writer, const char *path,
                                            size_t named_size, tarn_error *err);

/*
 * The text of each value by its column's name, with the table's `partition.default-name` for NULL.
 * A folder that names no scalar column, or lies too far above what the caller named, gets a
 * warning. Free `*out` even after a failure.
 */
tarn_status tarn__folder_values_read(tarn_writer *writer, const char *path, bool is_json,
                                     tarn_options **out, tarn_error *err);

/* The caller has given this column its values, so a folder that is passed over is no loss. */
void tarn__folder_values_replace(tarn_writer *writer, const char *column);

#endif
