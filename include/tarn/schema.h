/**
 * Table schemas: the definition that a table is created from, the schema that is stored, and the
 * changes that lead from one schema to the next.
 *
 * Column names are case sensitive. A *column path* names a column at any depth, with dots between
 * the steps: `address.city`. The step into an ARRAY is `element`, and the step into a MAP is
 * `value`: `items.element.sku`. Backticks protect a dot in a name, and a backtick inside them is
 * doubled.
 */
#ifndef TARN_SCHEMA_H
#define TARN_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/core.h>
#include <tarn/options.h>
#include <tarn/types.h>

TARN_BEGIN_DECLS

/** The most fields that a table may have, nested ones included. */
#define TARN_MAX_COLUMNS 100000

/** What a table is created from. All that it points to is read only during the call. */
typedef struct tarn_table_def {
    size_t struct_size;

    /**
     * The columns: either SQL text, as for tarn_type_parse_columns(), or a ROW. Give exactly one.
     * The ROW's field ids are kept.
     */
    const char *columns;
    const tarn_type *row_type;

    /** Names of top-level columns. Primary-key columns become NOT NULL. */
    const char *const *primary_keys;
    size_t primary_key_count;
    const char *const *partition_keys;
    size_t partition_key_count;

    /** Paimon's table options, or NULL. */
    const tarn_options *options;

    /** The table's comment, or NULL. */
    const char *comment;

    /**
     * The Variant paths to store as typed columns, or NULL:
     * `payload.user.id BIGINT, payload.items[].sku STRING, payload['a.b'] DOUBLE`.
     * `[]` means every element of an array, and the type VARIANT keeps a path apart but untyped.
     * This sets the option `variant.shreddingSchema`, which `options` must then not hold.
     */
    const char *shred;
} tarn_table_def;

/* ---- A stored schema ---- */

/**
 * One version of a table's schema. It never changes, so threads may share it. What a getter returns
 * lives as long as the schema. Getters accept NULL, and then return zero or NULL.
 */
typedef struct tarn_schema tarn_schema;

/** Parse the content of a Paimon `schema-N` file. TARN_ERR_CORRUPT if it is not one. */
TARN_API tarn_status tarn_schema_from_json(const char *json, tarn_schema **out, tarn_error *err);

/** Free a schema that was handed out as a non-const pointer. Accepts NULL. */
TARN_API void tarn_schema_free(tarn_schema *schema);

/** The stored JSON, byte for byte. */
TARN_API const char *tarn_schema_json(const tarn_schema *schema);

/** 0 for a table's first schema, and one more with each alter. */
TARN_API int64_t tarn_schema_id(const tarn_schema *schema);

/** The columns, as a ROW. */
TARN_API const tarn_type *tarn_schema_row_type(const tarn_schema *schema);

/** The highest field id that the table has ever used, dropped columns included. */
TARN_API int32_t tarn_schema_highest_field_id(const tarn_schema *schema);

/** The number of columns in the primary key; 0 if there is none. */
TARN_API size_t tarn_schema_primary_key_count(const tarn_schema *schema);

/** The name of the primary key's column at a position, or NULL past the end. */
TARN_API const char *tarn_schema_primary_key(const tarn_schema *schema, size_t index);

/** The number of partition columns. */
TARN_API size_t tarn_schema_partition_key_count(const tarn_schema *schema);

/** The name of the partition column at a position, or NULL past the end. */
TARN_API const char *tarn_schema_partition_key(const tarn_schema *schema, size_t index);

/** The options as stored. */
TARN_API const tarn_options *tarn_schema_options(const tarn_schema *schema);

/**
 * One option's value, or NULL if it is not set. For `bucket` and `file.format`, whose defaults
 * depend on the age of the schema file, the value in effect is returned even then.
 */
TARN_API const char *tarn_schema_option(const tarn_schema *schema, const char *key);

/** The table's comment, or NULL. */
TARN_API const char *tarn_schema_comment(const tarn_schema *schema);

/** When this version was made, in milliseconds since 1970 UTC; 0 if that was not recorded. */
TARN_API int64_t tarn_schema_time_millis(const tarn_schema *schema);

/* ---- Changes ---- */

/**
 * A batch of changes, which tarn_table_alter() applies in order to make one new schema: all of
 * them, or none. Each change sees the columns and options that the earlier ones left.
 *
 * Ownership: the functions below copy their arguments. A batch can be applied more than once.
 * Threads: add to a batch from one thread at a time.
 * Errors: adding checks only the syntax, and leaves the batch as it was on failure. Applying gives
 *   TARN_ERR_NOT_FOUND for a missing column, TARN_ERR_EXISTS for a name that is taken, and
 *   TARN_ERR_INVALID for any other refusal.
 */
typedef struct tarn_changes tarn_changes;

/** Where a column goes among its siblings. BEFORE and AFTER need the name of one as `anchor`. */
typedef enum tarn_position {
    TARN_POSITION_DEFAULT = 0, /**< last, unless the table has `add-column-before-partition` */
    TARN_POSITION_FIRST = 1,
    TARN_POSITION_LAST = 2,
    TARN_POSITION_BEFORE = 3,
    TARN_POSITION_AFTER = 4
} tarn_position;

/** Create an empty batch of changes. Free it with tarn_changes_free(). */
TARN_API tarn_status tarn_changes_new(tarn_changes **out, tarn_error *err);

/** Free a batch of changes. Accepts NULL. */
TARN_API void tarn_changes_free(tarn_changes *changes);

/** The number of changes in the batch. */
TARN_API size_t tarn_changes_count(const tarn_changes *changes);

/**
 * Set a table option. Options that decide how data is stored, such as `merge-engine`, cannot change
 * once the table has a snapshot.
 */
TARN_API tarn_status tarn_changes_set_option(tarn_changes *changes, const char *key,
                                             const char *value, tarn_error *err);

/** Remove a table option, under the same rule as tarn_changes_set_option(). */
TARN_API tarn_status tarn_changes_remove_option(tarn_changes *changes, const char *key,
                                                tarn_error *err);

/** Set the table's comment; NULL removes it. */
TARN_API tarn_status tarn_changes_set_comment(tarn_changes *changes, const char *comment,
                                              tarn_error *err);

/**
 * Replace `variant.shreddingSchema` with `paths`, written as for tarn_table_def's `shred`. NULL or
 * "" removes the option. Files already written keep their layout.
 */
TARN_API tarn_status tarn_changes_set_shred(tarn_changes *changes, const char *paths,
                                            tarn_error *err);

/** Add a nullable column. `comment` and `anchor` may be NULL. The type's field ids are ignored. */
TARN_API tarn_status tarn_changes_add_column(tarn_changes *changes, const char *path,
                                             const tarn_type *type, const char *comment,
                                             tarn_position position, const char *anchor,
                                             tarn_error *err);

/**
 * Add one column or several from SQL text, each as
 * `path TYPE [DEFAULT literal] [COMMENT 'text'] [FIRST | LAST | BEFORE name | AFTER name]`.
 */
TARN_API tarn_status tarn_changes_add_columns(tarn_changes *changes, const char *sql,
                                              tarn_error *err);

/**
 * Rename a column. `new_name` is a name, not a path. Keys and options that name the column are
 * updated too.
 */
TARN_API tarn_status tarn_changes_rename_column(tarn_changes *changes, const char *path,
                                                const char *new_name, tarn_error *err);

/** Drop a column. This is refused if a key or an option names it. */
TARN_API tarn_status tarn_changes_drop_column(tarn_changes *changes, const char *path,
                                              tarn_error *err);

/**
 * Change a column's type. With `keep_nullability`, the column stays nullable or NOT NULL as it was,
 * whatever `type` says.
 */
TARN_API tarn_status tarn_changes_set_column_type(tarn_changes *changes, const char *path,
                                                  const tarn_type *type, bool keep_nullability,
                                                  tarn_error *err);

/**
 * Allow or forbid NULL in a column. Forbidding it needs the table option
 * `alter-column-null-to-not-null.disabled=false`.
 */
TARN_API tarn_status tarn_changes_set_column_nullable(tarn_changes *changes, const char *path,
                                                      bool nullable, tarn_error *err);

/** Set a column's comment; NULL removes it. */
TARN_API tarn_status tarn_changes_set_column_comment(tarn_changes *changes, const char *path,
                                                     const char *comment, tarn_error *err);

/**
 * Set a column's default; NULL removes it. `value` is stored as given, and must be a value of the
 * column's type.
 */
TARN_API tarn_status tarn_changes_set_column_default(tarn_changes *changes, const char *path,
                                                     const char *value, tarn_error *err);

/** Move a top-level column. `name` and `anchor` are names, not paths. */
TARN_API tarn_status tarn_changes_move_column(tarn_changes *changes, const char *name,
                                              tarn_position position, const char *anchor,
                                              tarn_error *err);

/** Remove the primary key. This is refused once the table has a snapshot. */
TARN_API tarn_status tarn_changes_drop_primary_key(tarn_changes *changes, tarn_error *err);

TARN_END_DECLS

#endif
