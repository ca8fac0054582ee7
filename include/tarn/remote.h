/**
 * What a server needs to act for remote engines, which write their own data files and manifests
 * and leave the table's metadata to the catalog.
 *
 * Each call works on the branch of its handle. The rules of <tarn/versions.h> on locks and errors
 * apply here too. All of this header is since 0.2.
 */
#ifndef TARN_REMOTE_H
#define TARN_REMOTE_H

#include <tarn/catalog.h>

TARN_BEGIN_DECLS

/** What stays the same for a table's whole life. Start from TARN_INIT(tarn_table_origin). */
typedef struct tarn_table_origin {
    size_t struct_size;
    /**
     * 16 hexadecimal digits and a NUL: a hash of the table's first schema file, which holds the
     * time of its creation. It survives a rename, an alter and a replace, and differs after a drop
     * and a create, whoever does these. A copy of the table's directory has the same id.
     */
    char id[24];
    /** When the table was created, in milliseconds since 1970; 0 if that is not known. */
    int64_t created_millis;
} tarn_table_origin;

/**
 * Read the table's id and the time of its creation. A branch has those of its table.
 * Errors: TARN_ERR_CONFLICT if the table has been renamed or dropped since it was opened.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_get_origin(const tarn_table *table, tarn_table_origin *origin,
                                           tarn_error *err);

/**
 * Publish, byte for byte, a snapshot whose manifests another writer has made, in a table of any
 * kind. That writer must itself check for conflicts with its base: the snapshot that it builds on.
 * `base_uuid` is the base's `uuid`. If it is NULL, the base's files are compared with the table's.
 *
 * Publishing the same snapshot again succeeds and changes nothing. If the table has an index, its
 * list of live files is updated, but not their statistics; a failure to update it is a warning.
 *
 * Errors: TARN_ERR_CONFLICT about a TARN_OBJECT_SNAPSHOT if another commit came first, so that this
 *   one is certainly not published. TARN_ERR_COMMIT_UNKNOWN if the snapshot with its id has
 *   expired. TARN_ERR_INVALID if it is malformed, names a file outside the table, needs a schema or
 *   a manifest that is missing, or adds files that were written before a replace.
 * Since: 0.2
 */
TARN_API tarn_status tarn_snapshot_publish(const tarn_table *table, const char *json,
                                           const char *base_uuid, tarn_error *err);

/**
 * Read one of the table's schemas. Their ids run from 0 to that of tarn_table_schema().
 *
 * Ownership: free `*out` with tarn_schema_free().
 * Errors: TARN_ERR_NOT_FOUND, TARN_ERR_CORRUPT.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_read_schema(const tarn_table *table, int64_t id, tarn_schema **out,
                                            tarn_error *err);

/**
 * tarn_table_alter() for the handle's branch. Open the branch again to see the new schema.
 * Errors: those of tarn_changes; TARN_ERR_NOT_FOUND if the branch has been dropped.
 * Since: 0.2
 */
TARN_API tarn_status tarn_branch_alter(const tarn_table *table, const tarn_changes *changes,
                                       tarn_error *err);

/**
 * Make an older schema the newest, by removing those after it. Stop the table's writers first: the
 * ids are used again. The table's index is deleted, since it refers to those ids.
 *
 * Errors: TARN_ERR_NOT_FOUND for the schema; TARN_ERR_CONFLICT about a TARN_OBJECT_SNAPSHOT if a
 *   snapshot, a tag or a changelog needs a later one.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_rollback_schema(const tarn_table *table, int64_t id,
                                                tarn_error *err);

TARN_END_DECLS

#endif
