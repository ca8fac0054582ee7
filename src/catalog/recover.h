/*
 * Bringing a table's files into line with its rows, after a change that left a marker.
 *
 *     change   files before COMMIT              if it was committed     if it was not
 *     create   schema-0 is written              nothing to do           remove schema-0
 *     rename   the directory is moved           nothing to do           move it back
 *     copy     the directory is copied          delete the original     wait to be resumed
 *     drop     untouched                        delete the directory    nothing to do
 *
 * Every step can be repeated. None touches a directory that holds another table, or that has a row
 * of its own: Java knows nothing of markers, and may have reused a name.
 */
#ifndef TARN_CATALOG_RECOVER_H
#define TARN_CATALOG_RECOVER_H

#include "catalog/intent.h"

typedef enum recover_mode {
    RECOVER_FOUND,  /* a marker that someone else left */
    RECOVER_OWN,    /* the caller's own: act on it even if someone has removed it */
    RECOVER_GIVE_UP /* an unfinished copy: delete what was copied */
} recover_mode;

typedef enum recover_outcome {
    OUTCOME_UNKNOWN, /* someone else got there first */
    OUTCOME_COMMITTED,
    OUTCOME_NOT_COMMITTED,
    OUTCOME_PENDING /* a copy that can be resumed; its marker stays */
} recover_outcome;

/*
 * Takes the locks that it needs, so call it with none held. `*outcome` is set as soon as it is
 * known, even if the files then cannot be dealt with.
 */
tarn_status tarn__recover(tarn_catalog *catalog, const intent *marker, recover_mode mode,
                          recover_outcome *outcome, tarn_error *err);

/* The same for every marker that names a table of the database. */
tarn_status tarn__recover_database(tarn_catalog *catalog, const char *database, tarn_error *err);

#endif
