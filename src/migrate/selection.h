/* The part of a catalog that a caller's patterns pick. */
#ifndef TARN_MIGRATE_SELECTION_H
#define TARN_MIGRATE_SELECTION_H

#include <tarn/migrate.h>

#include "migrate/records.h"

/* Copies the caller's options, which may be NULL, and checks them. */
tarn_status tarn__read_migrate_options(const tarn_migrate_options *theirs,
                                       tarn_migrate_options *ours, tarn_error *err);

/*
 * Scans the records that `options` select, and reports progress as `stage`. A database goes with
 * any of its tables and views. TARN_ERR_NOT_FOUND if an include pattern matches nothing, since a
 * typing mistake must not pass for a finished copy.
 */
tarn_status tarn__scan_selection(const record_source *source, const tarn_migrate_options *options,
                                 const char *stage, record_sink sink, void *context,
                                 tarn_error *err);

/* For a source that gave no record: a mistyped key or database must not pass for a good backup. */
void tarn__warn_of_empty_source(const tarn_catalog *source, const tarn_migrate_options *options,
                                const tarn_catalog *listener);

#endif
