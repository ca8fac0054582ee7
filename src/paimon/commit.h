/* Turns manifest entries into a table's next snapshot. It looks at no data file and knows no SQL.
 */
#ifndef TARN_PAIMON_COMMIT_H
#define TARN_PAIMON_COMMIT_H

#include "paimon/manifest.h"
#include "paimon/schema.h"

typedef struct paimon_commit paimon_commit;

typedef tarn_status (*commit_step)(void *context, tarn_error *err);

/* Either function may be NULL. */
typedef struct commit_hooks {
    /* Call `step` under the table's locks. */
    tarn_status (*locked)(void *user, commit_step step, void *context, tarn_error *err);
    /* Under those locks: may the entries go on top of these manifests and this newest schema? */
    tarn_status (*check)(void *user, manifest_list manifests, int64_t schema_id, tarn_error *err);
    void *user;
} commit_hooks;

/*
 * `options` are the table's, of which `manifest.*` and `commit.*` count. `io`, `table_path` and
 * `schema` must outlive `*out`.
 */
tarn_status tarn__commit_new(tarn_io *io, const char *table_path, const tarn_schema *schema,
                             const tarn_options *options, paimon_commit **out, tarn_error *err);

/* Deletes the manifests that it wrote, unless they were or may have been committed. */
void tarn__commit_free(paimon_commit *commit);

/* An entry for a plain append with no statistics. Fill in the name, size, rows and the rest. */
manifest_entry tarn__entry_for_append(int64_t schema_id);

/* Entries of either kind, which are written out as they come. */
tarn_status tarn__commit_add(paimon_commit *commit, const manifest_entry *entry, tarn_error *err);

/*
 * Publish the snapshot, once. Its kind is APPEND, or OVERWRITE if an entry deletes. `hooks` may be
 * NULL. After any error but TARN_ERR_COMMIT_UNKNOWN, nothing was published.
 */
tarn_status tarn__commit_publish(paimon_commit *commit, const commit_hooks *hooks,
                                 int64_t *snapshot_id, tarn_error *err);

#endif
