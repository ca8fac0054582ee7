/**
 * Upgrading, copying and backing up the SQL side of a catalog. Nothing here touches the warehouse.
 *
 * Threads: a catalog may be shared with other threads during any of these calls. Callbacks run on
 * the calling thread and must not use the catalogs involved.
 * Errors: besides those listed, any call may fail with TARN_ERR_UNAVAILABLE, _LOCK_TIMEOUT,
 * _PERMISSION, _VERSION, _BACKEND or _NOMEM.
 */
#ifndef TARN_MIGRATE_H
#define TARN_MIGRATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/catalog.h>
#include <tarn/core.h>

TARN_BEGIN_DECLS

/* ---- Schema versions ---- */

/** Whether a migration has been applied to a catalog. */
typedef enum tarn_migration_state {
    TARN_MIGRATION_APPLIED = 1,
    TARN_MIGRATION_PENDING = 2, /**< not recorded, or one of its SQL tables is missing */
    TARN_MIGRATION_CHANGED = 3, /**< recorded with a checksum other than this library's */
    TARN_MIGRATION_NEWER = 4    /**< applied by a newer tarn */
} tarn_migration_state;

/** One numbered change to tarn's SQL tables. The library may add members at the end. */
typedef struct tarn_migration {
    int32_t version;
    tarn_migration_state state;
    const char *name;
    const char *checksum; /**< as recorded or, if pending, as it will be */
    bool blocks_writes;   /**< a newer migration that stops this library from writing */
} tarn_migration;

/** A list of migrations, by rising version. */
typedef struct tarn_migrations tarn_migrations;

/** The number of migrations in the list. */
TARN_API size_t tarn_migrations_count(const tarn_migrations *list);

/** The migration at a position, or NULL past the end. It is valid until `list` is freed. */
TARN_API const tarn_migration *tarn_migrations_get(const tarn_migrations *list, size_t index);

/** Free a list of migrations. Accepts NULL. */
TARN_API void tarn_migrations_free(tarn_migrations *list);

/**
 * List every migration that this library or the catalog knows. Changes nothing.
 *
 * Ownership: free `*out` with tarn_migrations_free().
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_status(tarn_catalog *catalog, tarn_migrations **out,
                                         tarn_error *err);

/**
 * Apply the pending migrations, keeping whatever tables and rows Paimon made. Runners take turns,
 * and one that was killed can be run again.
 *
 * Ownership: `applied` may be NULL. Otherwise it receives the migrations that this call applied;
 *   free it with tarn_migrations_free().
 * Errors: TARN_ERR_CORRUPT if a migration is TARN_MIGRATION_CHANGED.
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_up(tarn_catalog *catalog, tarn_migrations **applied,
                                     tarn_error *err);

/**
 * Write what tarn_migrate_up() would do as a script for the database's own client. With a `role`
 * (on MySQL, `USER` or `USER@HOST`), the script also grants it all that tarn needs. Changes
 * nothing.
 *
 * Ownership: free `*script` with tarn_free().
 * Errors: TARN_ERR_INVALID for a role on SQLite; TARN_ERR_CORRUPT as tarn_migrate_up().
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_sql(tarn_catalog *catalog, const char *role, char **script,
                                      tarn_error *err);

/**
 * As tarn_migrate_sql(), but `role` is required, and is granted only what reading needs.
 * Since: 0.2
 */
TARN_API tarn_status tarn_migrate_sql_for_reader(tarn_catalog *catalog, const char *role,
                                                 char **script, tarn_error *err);

/* ---- Copies and dumps ---- */

/** What to do when the target has a different object of the same name. */
typedef enum tarn_on_conflict {
    TARN_ON_CONFLICT_FAIL = 0,
    TARN_ON_CONFLICT_SKIP = 1,
    TARN_ON_CONFLICT_REPLACE = 2 /**< but never a table by a view, or a view by a table */
} tarn_on_conflict;

/**
 * Options for a copy, an export or an import. Start from TARN_INIT(tarn_migrate_options). NULL in
 * its place means the defaults.
 */
typedef struct tarn_migrate_options {
    size_t struct_size;
    /**
     * Patterns for DATABASE or DATABASE.NAME, in which `*` and `%` match any text and `?` one
     * character, except between backticks. With no `include`, everything is included; `exclude`
     * wins. An `include` that matches nothing is TARN_ERR_NOT_FOUND.
     */
    const char *const *include;
    size_t include_count;
    const char *const *exclude;
    size_t exclude_count;
    tarn_on_conflict on_conflict; /**< copy and import */
    bool dry_run;                 /**< copy and import: check and count, but write nothing */
    tarn_progress progress;
} tarn_migrate_options;

/** What a copy or an import did. Start from TARN_INIT(tarn_migrate_report). */
typedef struct tarn_migrate_report {
    size_t struct_size;
    /* Written, or in a dry run to be written. */
    uint64_t databases;
    uint64_t tables;
    uint64_t views;
    uint64_t indexes;  /**< tables whose index went with them */
    uint64_t replaced; /**< of the databases, tables and views above */
    /* Not written. */
    uint64_t identical;
    uint64_t skipped;
    uint64_t properties_left_out;
} tarn_migrate_report;

/**
 * Copy databases, tables, views, their properties and the index from one consistent read of
 * `source`, which may be in use, into `target` under its own catalog key. The rows are written in
 * one transaction, and read back before it commits. `report` may be NULL. The target's warning
 * callback is told of each thing that is skipped or left out, and of a source that is empty.
 *
 * Errors, found before anything is written: TARN_ERR_CONFLICT for a name that is taken or that the
 *   target cannot tell from another; TARN_ERR_LIMIT or _INVALID for a value that it cannot hold.
 *   After any failure but TARN_ERR_COMMIT_UNKNOWN the target has the rows that it had; after that
 *   one, copying again is safe.
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_copy(tarn_catalog *source, tarn_catalog *target,
                                       const tarn_migrate_options *options,
                                       tarn_migrate_report *report, tarn_error *err);

/** Takes the next piece of a dump. Any status but TARN_OK ends the export with that status. */
typedef tarn_status (*tarn_dump_writer)(void *user, const void *data, size_t size, tarn_error *err);

/** Gives up to `capacity` more bytes of a dump, and sets `*size` to 0 at its end. */
typedef tarn_status (*tarn_dump_reader)(void *user, void *data, size_t capacity, size_t *size,
                                        tarn_error *err);

/**
 * Dump what tarn_migrate_copy() would copy, minus the index, as sorted JSON Lines. Equal catalogs
 * give equal bytes, on any backend and under any catalog key.
 *
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_export(tarn_catalog *catalog, const tarn_migrate_options *options,
                                         tarn_dump_writer write, void *user, tarn_error *err);

/**
 * Read a whole dump, then copy it into `catalog` as tarn_migrate_copy() would.
 *
 * Errors: those of tarn_migrate_copy(); TARN_ERR_INVALID, naming the line, for a dump that is cut
 *   short or damaged; TARN_ERR_VERSION for one in a newer format.
 * Since: 0.1
 */
TARN_API tarn_status tarn_migrate_import(tarn_catalog *catalog, const tarn_migrate_options *options,
                                         tarn_dump_reader read, void *user,
                                         tarn_migrate_report *report, tarn_error *err);

TARN_END_DECLS

#endif
