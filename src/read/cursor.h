/* Reads one part of a file: decodes what the filter needs, and the rest for the rows that pass. */
#ifndef TARN_READ_CURSOR_H
#define TARN_READ_CURSOR_H

#include "read/file.h"

typedef struct scan_cursor scan_cursor;

/* The query and the file must outlive it. */
tarn_status tarn__cursor_open(scan_query *query, const open_file *file, size_t part,
                              scan_cursor **out, tarn_error *err);
void tarn__cursor_close(scan_cursor *cursor);

/* `*out` is NULL at the end of the part, or once the query is stopping. */
tarn_status tarn__cursor_next(scan_cursor *cursor, tarn_batch **out, tarn_error *err);

#endif
