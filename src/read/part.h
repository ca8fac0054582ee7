/* Reads one part of a file: decodes what the filter needs, and the rest for the rows that pass. */
#ifndef TARN_READ_PART_H
#define TARN_READ_PART_H

#include "read/file.h"

typedef struct part_cursor part_cursor;

/* The query and the file must outlive it. */
tarn_status tarn__part_open(scan_query *query, const open_file *file, size_t part,
                            part_cursor **out, tarn_error *err);
void tarn__part_close(part_cursor *cursor);

/* `*out` is NULL at the end of the part, or once the query is stopping. */
tarn_status tarn__part_next(part_cursor *cursor, tarn_batch **out, tarn_error *err);

#endif
