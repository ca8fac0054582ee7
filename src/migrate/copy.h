/* Copying into a catalog, from another or from records in memory. */
#ifndef TARN_MIGRATE_COPY_H
#define TARN_MIGRATE_COPY_H

#include <tarn/migrate.h>

#include "migrate/records.h"

/* tarn_migrate_copy(), from `set` if `source` is NULL. The options have been checked. */
tarn_status tarn__copy_into(tarn_catalog *target, const tarn_catalog *source, const record_set *set,
                            const tarn_migrate_options *options, tarn_migrate_report *report,
                            tarn_error *err);

#endif
