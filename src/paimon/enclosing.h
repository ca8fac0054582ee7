/* Whether a path that a user gave lies in the directory of some table, of any catalog. */
#ifndef TARN_PAIMON_ENCLOSING_H
#define TARN_PAIMON_ENCLOSING_H

#include <tarn/sys/io.h>

/*
 * The directory of the table around `file`, which need not exist, to free(); or NULL. A folder that
 * may not be read counts as no table's.
 */
tarn_status tarn__table_around(tarn_io *io, const char *file, char **out, tarn_error *err);

/* The same, but only for a file in a bucket's folder. Any other costs no request. */
tarn_status tarn__table_around_data(tarn_io *io, const char *file, char **out, tarn_error *err);

#endif
