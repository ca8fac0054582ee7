/**
 * The catalog: databases and tables, stored as Apache Paimon's JDBC catalog stores them.
 *
 * Names. A name is UTF-8, case sensitive and taken as it is: nothing in it is quoted. A table and
 * a view never share one. Names that could point outside the warehouse (`/`, `.`, `..`) are
 * refused. A new name also may not be blank or contain a control character, `:` or `\`, and a
 * table's may not contain `$`, since Paimon would misread those.
 *
 * Ownership. Arguments are read only during a call. Free what a function hands out with the
 * matching free function, which accepts NULL. On failure `*out` is NULL. Getters accept NULL and
 * then return zero or NULL; what they return lives as long as the object.
 *
 * Threads. A catalog may be shared by threads. The other objects here never change, so they may
 * be shared too. Do not carry a catalog across fork().
 *
 * Errors. Beyond those named, any call that reaches the catalog may give TARN_ERR_INVALID,
 * _UNAVAILABLE, _PERMISSION, _BACKEND, _IO or _NOMEM. A change may also give _LOCK_TIMEOUT,
 * _LIMIT, _VERSION or _COMMIT_UNKNOWN. A change that fails has changed nothing, unless the status
 * is _COMMIT_UNKNOWN: then it was made either wholly or not at all.
 */
#ifndef TARN_CATALOG_H
#define TARN_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/core.h>
#include <tarn/options.h>
#include <tarn/remedy.h>
#include <tarn/schema.h>
#include <tarn/sys/backend.h>
#include <tarn/sys/io.h>

TARN_BEGIN_DECLS

/** The most characters in the name of a database, table or view, or in a property's key. */
#define TARN_MAX_NAME_LENGTH 255

/** The most characters in the value of a database's property. */
#define TARN_MAX_PROPERTY_LENGTH 1000

/** Bits for the `flags` of a change. Each function says which it takes, and refuses the rest. */
enum {
    TARN_IF_NOT_EXISTS = 1 << 0, /**< succeed, doing nothing, if the name is taken */
    TARN_IF_EXISTS = 1 << 1,     /**< succeed, doing nothing, if nothing has the name */
    TARN_CASCADE = 1 << 2,       /**< drop a database's tables and views with it */
    TARN_PURGE = 1 << 3,         /**< with TARN_CASCADE: delete the tables' files too */
    TARN_KEEP_FILES = 1 << 4,    /**< drop a table but leave its directory */
    TARN_OR_REPLACE = 1 << 5,    /**< replace a view that exists, atomically */
    TARN_KEEP_DIALECTS = 1 << 6, /**< with TARN_OR_REPLACE: keep dialects that are not given anew */
    TARN_COPY = 1 << 7,          /**< rename a table by copying it, if it cannot be moved */
    TARN_FORCE = 1 << 8          /**< change a table even if the warehouse looks wrong */
};

/* ---- Opening ---- */

/** An open catalog, with its pool of connections. */
typedef struct tarn_catalog tarn_catalog;

/**
 * Receives a warning: something that a successful call left undone or left behind. It runs on the
 * calling thread, with no lock held.
 */
typedef void (*tarn_warning_fn)(void *user, const char *message);

/** As tarn_warning_fn, with what would fix the cause. Since: 0.2 */
typedef void (*tarn_advice_fn)(void *user, const char *message, tarn_remedy remedy);

/**
 * How to open a catalog. Start from TARN_INIT(tarn_catalog_config). The `user` pointers must
 * outlive the catalog.
 */
typedef struct tarn_catalog_config {
    size_t struct_size;

    /**
     * A path, `sqlite:PATH`, `postgresql://…` or `mysql://…`, or the `jdbc:` form of one. NULL
     * takes the option `uri`.
     */
    const char *uri;

    /**
     * The root of the tables' files: a path or an `s3://` URL. NULL takes the option `warehouse`.
     * With neither, calls that need a file give TARN_ERR_INVALID.
     */
    const char *warehouse;

    /**
     * Paimon's catalog options, or NULL: `metastore` (`jdbc`, or `filesystem` to take the databases
     * and tables from the warehouse and change none of them), `catalog-key`, `client-pool-size`,
     * `jdbc.*`, `lock.*`, `lock-*`, `sync-all-properties`, `table-default.*` and `s3.*`; also
     * `connect-timeout` and `statement-timeout`. Others are ignored.
     */
    const tarn_options *options;

    /** Optional. */
    tarn_warning_fn on_warning;
    void *warning_user;

    /** A backend to use in place of the one that the URI selects, or NULL. */
    const tarn_backend *backend;

    /** File I/O to use in place of the built-in one, or NULL. It must outlive the catalog. */
    tarn_io *io;

    /** Supplies S3 credentials to the built-in file I/O in place of the options. Optional. */
    tarn_credentials_provider credentials;

    /** If set, it is called in place of `on_warning`, with `warning_user`. Since: 0.2 */
    tarn_advice_fn on_advice;

    /**
     * Optional. Polled several times a second, on any thread, while a call waits for a server, a
     * lock or the built-in S3 client. While it returns true, such calls fail with
     * TARN_ERR_CANCELLED, or with TARN_ERR_COMMIT_UNKNOWN if a commit was under way. Waits of under
     * a quarter of a second are not interrupted, so that a call can clean up. Since: 0.2
     */
    bool (*is_cancelled)(void *user);
    void *cancel_user;
} tarn_catalog_config;

/**
 * Open a catalog. This only checks the configuration: the first call that needs a connection makes
 * it, and the first change creates the SQL tables that it needs. A read creates nothing, and gives
 * TARN_ERR_NOT_FOUND for a SQLite file that does not exist.
 */
TARN_API tarn_status tarn_catalog_open(const tarn_catalog_config *config, tarn_catalog **out,
                                       tarn_error *err);

/** Close a catalog once no call is using it, and its tables have been freed. Accepts NULL. */
TARN_API void tarn_catalog_close(tarn_catalog *catalog);

/** The value of `catalog-key`. */
TARN_API const char *tarn_catalog_key(const tarn_catalog *catalog);

/** The warehouse, made absolute if it is a local path; NULL if there is none. */
TARN_API const char *tarn_catalog_warehouse(const tarn_catalog *catalog);

/* ---- Names and listings ---- */

/**
 * Split `database.name` at its first dot. A part in backticks may hold dots, and a backtick in it
 * is doubled. Free both parts with tarn_free(). If `name` is NULL, `text` is just a database.
 */
TARN_API tarn_status tarn_name_parse(const char *text, char **database, char **name,
                                     tarn_error *err);

/** Which part of a listing to return. NULL in its place means all of it. */
typedef struct tarn_list_options {
    size_t struct_size;

    /**
     * A SQL LIKE pattern: `%` is any text, `_` any one character, and `\` escapes the next
     * character. It is case sensitive on every backend. NULL or "" matches every name.
     */
    const char *like;

    /** The most names to return; 0 for all. */
    size_t page_size;

    /** tarn_names_next_token() of the page before, or NULL for the first page. */
    const char *page_token;
} tarn_list_options;

/** Names, sorted by their bytes. */
typedef struct tarn_names tarn_names;

/** The number of names in this page of the listing. */
TARN_API size_t tarn_names_count(const tarn_names *names);

/** The name at a position, or NULL past the end. */
TARN_API const char *tarn_names_get(const tarn_names *names, size_t index);

/** The token for the next page. NULL on the last page, even a full one. */
TARN_API const char *tarn_names_next_token(const tarn_names *names);

/** Free a listing. */
TARN_API void tarn_names_free(tarn_names *names);

/* ---- Databases ---- */

/**
 * Create a database. `properties` may be NULL; its comment is the property `comment`.
 * Flags: TARN_IF_NOT_EXISTS. Errors: TARN_ERR_EXISTS.
 */
TARN_API tarn_status tarn_database_create(tarn_catalog *catalog, const char *database,
                                          const tarn_options *properties, uint32_t flags,
                                          tarn_error *err);

/** List the databases. Paimon's built-in database `sys` is left out. */
TARN_API tarn_status tarn_database_list(tarn_catalog *catalog, const tarn_list_options *options,
                                        tarn_names **out, tarn_error *err);

/** A database's properties, sorted by key. Errors: TARN_ERR_NOT_FOUND. */
TARN_API tarn_status tarn_database_get(tarn_catalog *catalog, const char *database,
                                       tarn_options **out, tarn_error *err);

/**
 * Remove the properties named in `unset`, which need not exist, then store those in `set`. Either
 * may be NULL. Flags: TARN_IF_EXISTS. Errors: TARN_ERR_NOT_FOUND.
 */
TARN_API tarn_status tarn_database_alter(tarn_catalog *catalog, const char *database,
                                         const tarn_options *set, const char *const *unset,
                                         size_t unset_count, uint32_t flags, tarn_error *err);

/**
 * Drop a database. A cascade is atomic, and leaves the tables' files with a warning. A purge first
 * drops the tables one at a time, so if it is interrupted some of them remain, intact.
 * Flags: TARN_IF_EXISTS, TARN_CASCADE, TARN_PURGE, TARN_FORCE.
 * Errors: TARN_ERR_NOT_FOUND, TARN_ERR_NOT_EMPTY.
 */
TARN_API tarn_status tarn_database_drop(tarn_catalog *catalog, const char *database, uint32_t flags,
                                        tarn_error *err);

/* ---- Tables ----
 *
 * If the catalog has tables, but the warehouse has no directory for any of their databases, tarn
 * assumes that the warehouse is wrong. A change to a table then gives TARN_ERR_INVALID, unless it
 * has TARN_FORCE. */

/**
 * Create a table. Flags: TARN_IF_NOT_EXISTS, TARN_FORCE.
 * Errors: TARN_ERR_NOT_FOUND for the database; TARN_ERR_EXISTS if a table or a view has the name,
 *   or if the table's directory holds the files of a table that is not in the catalog.
 */
TARN_API tarn_status tarn_table_create(tarn_catalog *catalog, const char *database,
                                       const char *name, const tarn_table_def *def, uint32_t flags,
                                       tarn_error *err);

/**
 * List the tables of a database.
 * Errors: TARN_ERR_NOT_FOUND for the database.
 */
TARN_API tarn_status tarn_table_list(tarn_catalog *catalog, const char *database,
                                     const tarn_list_options *options, tarn_names **out,
                                     tarn_error *err);

/**
 * Make one new schema from `changes`. Flags: TARN_IF_EXISTS, TARN_FORCE.
 * Errors: TARN_ERR_NOT_FOUND, TARN_ERR_CORRUPT, and those of tarn_changes.
 */
TARN_API tarn_status tarn_table_alter(tarn_catalog *catalog, const char *database, const char *name,
                                      const tarn_changes *changes, uint32_t flags, tarn_error *err);

/**
 * Rename a table, within its database or into another, and move its directory.
 *
 * An object store cannot move a directory, so there TARN_COPY is needed. Stop the table's writers
 * first. If the copy is interrupted the table keeps its old name, and the same call resumes it.
 * `progress` may be NULL; it counts the files copied.
 * Flags: TARN_IF_EXISTS, TARN_COPY, TARN_FORCE.
 * Errors: TARN_ERR_NOT_FOUND for the table or the new database, TARN_ERR_EXISTS,
 *   TARN_ERR_UNSUPPORTED without a TARN_COPY that is needed, TARN_ERR_CANCELLED.
 */
TARN_API tarn_status tarn_table_rename(tarn_catalog *catalog, const char *database,
                                       const char *name, const char *new_database,
                                       const char *new_name, uint32_t flags,
                                       const tarn_progress *progress, tarn_error *err);

/**
 * Drop a table and delete its directory, following no link. Files on external paths stay, with a
 * warning. A table whose files are damaged or gone can be dropped.
 * Flags: TARN_IF_EXISTS, TARN_KEEP_FILES, TARN_FORCE.
 * Errors: TARN_ERR_NOT_FOUND; also, whatever the flags, if the name is a view's.
 */
TARN_API tarn_status tarn_table_drop(tarn_catalog *catalog, const char *database, const char *name,
                                     uint32_t flags, tarn_error *err);

/**
 * An open table: its name, directory and schema as they were when it was opened. Nothing is cached
 * between opens. Calls that take a table read its newest snapshot each time.
 */
typedef struct tarn_table tarn_table;

/**
 * Open a table. Free it before closing the catalog.
 * Errors: TARN_ERR_NOT_FOUND; TARN_ERR_CORRUPT if it is in the catalog but its newest schema file
 *   is missing or damaged.
 */
TARN_API tarn_status tarn_table_open(tarn_catalog *catalog, const char *database, const char *name,
                                     tarn_table **out, tarn_error *err);

/** Free a table handle. The table itself is not changed. */
TARN_API void tarn_table_free(tarn_table *table);

/** The name of the table's database. */
TARN_API const char *tarn_table_database(const tarn_table *table);

/** The table's name, without its database. */
TARN_API const char *tarn_table_name(const tarn_table *table);

/** The directory that holds the table's files. */
TARN_API const char *tarn_table_path(const tarn_table *table);

/** The schema that the table had when it was opened. */
TARN_API const tarn_schema *tarn_table_schema(const tarn_table *table);

/* ---- History ---- */

/** One commit. The library owns these, and may add members at the end. */
typedef struct tarn_snapshot_info {
    int64_t id;
    int64_t schema_id;
    int64_t time_millis;     /**< since 1970 UTC */
    const char *commit_kind; /**< APPEND, COMPACT, OVERWRITE or ANALYZE */
    const char *commit_user;
    int64_t total_rows; /**< in live files, before any merge by key */
    int64_t delta_rows; /**< rows added minus rows deleted */
} tarn_snapshot_info;

/** A table's schemas and its unexpired snapshots, each oldest first. */
typedef struct tarn_history tarn_history;

/**
 * Read a table's schemas and snapshots. Free `*out` with tarn_history_free().
 * Errors: TARN_ERR_CORRUPT, naming the file.
 */
TARN_API tarn_status tarn_table_history(const tarn_table *table, tarn_history **out,
                                        tarn_error *err);

/** The number of schemas. */
TARN_API size_t tarn_history_schema_count(const tarn_history *history);

/** The schema at a position, or NULL past the end. */
TARN_API const tarn_schema *tarn_history_schema(const tarn_history *history, size_t index);

/** The number of snapshots. */
TARN_API size_t tarn_history_snapshot_count(const tarn_history *history);

/** The snapshot at a position, or NULL past the end. */
TARN_API const tarn_snapshot_info *tarn_history_snapshot(const tarn_history *history, size_t index);

/** Free a history, with its schemas and snapshots. */
TARN_API void tarn_history_free(tarn_history *history);

TARN_END_DECLS

#endif
