/** Expiry: removing old snapshots, and the files that nothing needs any longer. */
#ifndef TARN_EXPIRE_H
#define TARN_EXPIRE_H

#include <tarn/versions.h>

TARN_BEGIN_DECLS

/**
 * What to expire. Start from TARN_INIT(tarn_expire_options). NULL in its place means the defaults.
 */
typedef struct tarn_expire_options {
    size_t struct_size;

    /**
     * Setting either overrides the table's `snapshot.*` options. `keep` keeps that many of the
     * newest snapshots. If `has_older_than`, a snapshot is kept until the next one is
     * `older_than_millis` old.
     */
    int64_t keep;
    int64_t older_than_millis;
    bool has_older_than;

    /**
     * Also delete orphans: files in the table's folders that nothing refers to. They must be over a
     * day old or, if `has_orphan_age`, older than `orphan_age_millis`. An age under a day gets a
     * warning, since a running writer's files look like orphans.
     */
    bool orphans;
    bool has_orphan_age;

    /** Count what would be removed, and change nothing. */
    bool dry_run;

    int64_t orphan_age_millis;

    /** Whatever the other settings say, keep a snapshot until the next one is this old. */
    int64_t least_age_millis;

    tarn_progress progress;
} tarn_expire_options;

/**
 * Remove the old snapshots of the handle's branch and the tags whose time is up, then the files
 * that only they held, and then those files' rows in the index. The newest snapshot always stays,
 * as do those that a consumer has yet to read. Other engines may read, write and expire meanwhile.
 *
 * An expiry that is interrupted leaves the table valid, but may leave orphans.
 *
 * Errors: TARN_ERR_CORRUPT, with nothing removed, if a snapshot, tag, branch, changelog or consumer
 *   that stays cannot be read; TARN_ERR_UNSUPPORTED, naming the option; TARN_ERR_CANCELLED.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_expire(const tarn_table *table, const tarn_expire_options *options,
                                       tarn_cleanup_result *result, tarn_error *err);

TARN_END_DECLS

#endif
