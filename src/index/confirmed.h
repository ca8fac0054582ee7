/*
 * Reading schemas and snapshots while another thread or process may rename the table.
 *
 * Every table has files of these names, and a reader takes no lock. So a directory that is away for
 * a moment looks like a table with no snapshot, and another table may be in its place. It may even
 * be back before anyone looks again. A reading therefore counts only if the time of the database's
 * directory shows that no table has moved, or once a second reading agrees with it. Manifests and
 * data files need no such care, since their names are unique.
 */
#ifndef TARN_INDEX_CONFIRMED_H
#define TARN_INDEX_CONFIRMED_H

#include "catalog/table.h"
#include "paimon/snapshot.h"

/*
 * The newest schema and then, of the same table, what tarn__snapshot_resolve() gives. The caller
 * frees `*newest`, which may be set even after a failure. TARN_ERR_NOT_FOUND or TARN_ERR_CONFLICT
 * if the table has moved.
 */
tarn_status tarn__confirmed_snapshot(const tarn_table *table, int64_t id, const char *tag,
                                     tarn__arena *arena, tarn_schema **newest, paimon_snapshot *out,
                                     tarn_error *err);

/* A schema of the table that `known` belongs to. */
tarn_status tarn__confirmed_schema(const tarn_table *table, const tarn_schema *known, int64_t id,
                                   tarn_schema **out, tarn_error *err);

#endif
