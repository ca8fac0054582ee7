/* CSV is not read. It is recognised, so that the message can say what to do with it. */
#ifndef TARN_LOAD_CSV_H
#define TARN_LOAD_CSV_H

#include <tarn/core.h>

/* For the start of an input that gave no row as JSON: TARN_ERR_INVALID if it looks like CSV. */
tarn_status tarn__csv_refuse(const char *name, tarn_str text, tarn_error *err);

#endif
