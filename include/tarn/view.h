/**
 * Views: columns, a default query, and a query for each SQL dialect that needs its own. Queries
 * are stored as given, and never parsed. Views have no files, so they need no warehouse.
 *
 * The rules of <tarn/catalog.h> on names, ownership, threads and errors apply here too.
 */
#ifndef TARN_VIEW_H
#define TARN_VIEW_H

#include <stddef.h>
#include <stdint.h>

#include <tarn/catalog.h>
#include <tarn/core.h>
#include <tarn/options.h>
#include <tarn/types.h>

TARN_BEGIN_DECLS

/** The most bytes in a view's JSON. A server's column may hold less. */
#define TARN_MAX_VIEW_SIZE (15 * 1024 * 1024)

/** What a view is created from. Start from TARN_INIT(tarn_view_def). */
typedef struct tarn_view_def {
    size_t struct_size;

    /** Either SQL text, as for tarn_type_parse_columns(), or a ROW. Give exactly one. */
    const char *columns;
    const tarn_type *row_type;

    /** The query for every dialect that has none of its own. Required. */
    const char *query;

    /** Each may be NULL. `dialects` maps a name, such as `spark`, to its query. */
    const tarn_options *dialects;
    const tarn_options *options;
    const char *comment;
} tarn_view_def;

/**
 * Create a view.
 * Flags: TARN_IF_NOT_EXISTS, or TARN_OR_REPLACE with or without TARN_KEEP_DIALECTS.
 * Errors: TARN_ERR_NOT_FOUND for the database; TARN_ERR_EXISTS. A table is never replaced.
 */
TARN_API tarn_status tarn_view_create(tarn_catalog *catalog, const char *database, const char *name,
                                      const tarn_view_def *def, uint32_t flags, tarn_error *err);

/**
 * List the views of a database.
 * Errors: TARN_ERR_NOT_FOUND for the database.
 */
TARN_API tarn_status tarn_view_list(tarn_catalog *catalog, const char *database,
                                    const tarn_list_options *options, tarn_names **out,
                                    tarn_error *err);

/**
 * Rename a view, within its database or into another.
 * Flags: TARN_IF_EXISTS.
 * Errors: TARN_ERR_NOT_FOUND for the view or the new database; TARN_ERR_EXISTS.
 */
TARN_API tarn_status tarn_view_rename(tarn_catalog *catalog, const char *database, const char *name,
                                      const char *new_database, const char *new_name,
                                      uint32_t flags, tarn_error *err);

/**
 * Drop a view.
 * Flags: TARN_IF_EXISTS.
 * Errors: TARN_ERR_NOT_FOUND; also, whatever the flags, if the name is a table's.
 */
TARN_API tarn_status tarn_view_drop(tarn_catalog *catalog, const char *database, const char *name,
                                    uint32_t flags, tarn_error *err);

/* ---- A stored view ---- */

/** A view as it was when it was read. It does not depend on the catalog. */
typedef struct tarn_view tarn_view;

/**
 * Read a view. Free `*out` with tarn_view_free().
 * Errors: TARN_ERR_NOT_FOUND; TARN_ERR_CORRUPT if what is stored is not a view.
 */
TARN_API tarn_status tarn_view_get(tarn_catalog *catalog, const char *database, const char *name,
                                   tarn_view **out, tarn_error *err);

/** Free a view that was read. The stored view is not changed. */
TARN_API void tarn_view_free(tarn_view *view);

/** The stored JSON, byte for byte. */
TARN_API const char *tarn_view_json(const tarn_view *view);

/** The columns, as a ROW. */
TARN_API const tarn_type *tarn_view_row_type(const tarn_view *view);

/** The query for `dialect`; the default query if `dialect` is NULL or has none of its own. */
TARN_API const char *tarn_view_query(const tarn_view *view, const char *dialect);

/** A map from each dialect's name to its query. */
TARN_API const tarn_options *tarn_view_dialects(const tarn_view *view);

/** The view's options. */
TARN_API const tarn_options *tarn_view_options(const tarn_view *view);

/** The view's comment, or NULL. */
TARN_API const char *tarn_view_comment(const tarn_view *view);

/* ---- Changes ---- */

/**
 * A batch of changes, which tarn_view_alter() applies in order: all of them, or none. To change
 * the columns or the default query, replace the view.
 *
 * Ownership: the functions below copy their arguments. A batch can be applied more than once.
 * Threads: add to a batch from one thread at a time.
 */
typedef struct tarn_view_changes tarn_view_changes;

/** Create an empty batch of changes. Free it with tarn_view_changes_free(). */
TARN_API tarn_status tarn_view_changes_new(tarn_view_changes **out, tarn_error *err);

/** Free a batch of changes. Accepts NULL. */
TARN_API void tarn_view_changes_free(tarn_view_changes *changes);

/** The number of changes in the batch. */
TARN_API size_t tarn_view_changes_count(const tarn_view_changes *changes);

/** Set one of the view's options. */
TARN_API tarn_status tarn_view_changes_set_option(tarn_view_changes *changes, const char *key,
                                                  const char *value, tarn_error *err);

/** Remove one of the view's options. It is no error if it is not set. */
TARN_API tarn_status tarn_view_changes_remove_option(tarn_view_changes *changes, const char *key,
                                                     tarn_error *err);

/** Set the view's comment; NULL removes it. */
TARN_API tarn_status tarn_view_changes_set_comment(tarn_view_changes *changes, const char *comment,
                                                   tarn_error *err);

/** Add a dialect. Applying this gives TARN_ERR_EXISTS if the view already has it. */
TARN_API tarn_status tarn_view_changes_add_dialect(tarn_view_changes *changes, const char *dialect,
                                                   const char *query, tarn_error *err);

/**
 * Replace a dialect's query. Applying this gives TARN_ERR_NOT_FOUND if the view lacks the dialect.
 */
TARN_API tarn_status tarn_view_changes_update_dialect(tarn_view_changes *changes,
                                                      const char *dialect, const char *query,
                                                      tarn_error *err);

/** Remove a dialect. Applying this gives TARN_ERR_NOT_FOUND if the view lacks it. */
TARN_API tarn_status tarn_view_changes_drop_dialect(tarn_view_changes *changes, const char *dialect,
                                                    tarn_error *err);

/**
 * Apply `changes`. JSON keys that tarn does not know are kept.
 * Flags: TARN_IF_EXISTS. Errors: TARN_ERR_NOT_FOUND, TARN_ERR_EXISTS, TARN_ERR_CORRUPT.
 */
TARN_API tarn_status tarn_view_alter(tarn_catalog *catalog, const char *database, const char *name,
                                     const tarn_view_changes *changes, uint32_t flags,
                                     tarn_error *err);

TARN_END_DECLS

#endif
