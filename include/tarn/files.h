/**
 * A table's data files, and how each one shreds its Variant columns.
 *
 * The structs in this header are made only by the library and are borrowed by pointer. Later
 * versions may append members, so never copy one, take its size or step through an array of them.
 */
#ifndef TARN_FILES_H
#define TARN_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/catalog.h>
#include <tarn/core.h>
#include <tarn/types.h>
#include <tarn/value.h>

TARN_BEGIN_DECLS

/** How much the index knows of a file. */
typedef enum tarn_index_depth {
    TARN_INDEX_NONE = 0,
    TARN_INDEX_FOOTER = 1, /**< its shredding schemas, and what its footer proves */
    TARN_INDEX_DEEP = 2    /**< also statistics of every Variant path, from the values */
} tarn_index_depth;

/** How one file stores one Variant column. */
typedef struct tarn_shredding {
    /** The column, as the file's schema names it: `payload`, or `order.items.element` if nested. */
    const char *column;
    /** The id of the field that is the Variant, or of the nearest field that holds it. */
    int32_t field_id;
    /** The shape that it is shredded to, for tarn_type_from_json(); NULL for a plain column. */
    const char *type_json;
} tarn_shredding;

/** Where the positions of a file's deleted rows are stored, as in Paimon's DeletionFile. */
typedef struct tarn_deletion_vector {
    const char *path;
    int64_t offset;
    int64_t length;
    int64_t deleted_rows; /**< -1 if it was not recorded */
} tarn_deletion_vector;

/** One data file of a table. */
typedef struct tarn_file {
    const char *path;   /**< a full path or URL */
    const char *format; /**< the name's extension, such as "parquet" */
    int64_t rows;       /**< as stored: before merging, and with any deleted ones */
    int64_t bytes;

    /**
     * The ROW that the file was written with. Match it to the table's columns by field id, and to
     * the file's contents by name; a column that it lacks is NULL.
     */
    const tarn_type *columns;
    int64_t schema_id;

    /** A value for each partition key, in the schema's order. They override the file's own. */
    const tarn_value *partition;
    size_t partition_count;
    int32_t bucket;
    int32_t total_buckets;

    /** For merging by primary key. */
    int32_t level;
    int64_t min_sequence;
    int64_t max_sequence;
    int64_t delete_rows; /**< rows that retract a key; -1 if that was not recorded */

    /** For row tracking and data evolution: the first row's id or -1, and the columns written. */
    int64_t first_row_id;
    const char *const *written_columns; /**< NULL if the file holds all of `columns` */
    size_t written_column_count;

    /** NULL if none of its rows is deleted in this way. */
    const tarn_deletion_vector *deletion_vector;

    tarn_index_depth indexed;
    /** One for each Variant column. NULL if they are not known: the file's footer has them. */
    const tarn_shredding *const *shredding;
    size_t shredding_count;
} tarn_file;

/** Which files to list. Start from TARN_INIT(tarn_files_options). */
typedef struct tarn_files_options {
    size_t struct_size;
    /** Set at most one of `snapshot` and `tag`. With neither, the newest snapshot is listed. */
    int64_t snapshot;
    const char *tag;
    /** Leave `shredding` NULL for files that are not indexed, rather than read their footers. */
    bool skip_footers;
    /** Threads that read footers; 0 means one for each processor. */
    int32_t threads;
    tarn_progress progress;
} tarn_files_options;

/** The live files of one snapshot. It never changes, so threads may share it. */
typedef struct tarn_files tarn_files;

/**
 * List a snapshot's files, oldest first. Nothing is written. `options` may be NULL.
 *
 * Ownership: free `*out` with tarn_files_free(); it does not depend on `table`.
 * Errors: TARN_ERR_NOT_FOUND for a missing snapshot or tag; TARN_ERR_CORRUPT, naming the file, for
 *   damaged metadata. A footer that cannot be read is no error: see tarn_files_problem().
 */
TARN_API tarn_status tarn_files_list(const tarn_table *table, const tarn_files_options *options,
                                     tarn_files **out, tarn_error *err);

/** Free a list of files. */
TARN_API void tarn_files_free(tarn_files *files);

/** The snapshot's id, or 0 if the table has none. */
TARN_API int64_t tarn_files_snapshot(const tarn_files *files);

/** The number of files in the list. */
TARN_API size_t tarn_files_count(const tarn_files *files);

/**
 * The schema that the files are read with, which lives as long as `files`: the snapshot's own if
 * one was named, and otherwise the table's newest.
 *
 * Since: 0.2
 */
TARN_API const tarn_schema *tarn_files_schema(const tarn_files *files);

/** A file, which lives as long as `files`. NULL for an index past the end. */
TARN_API const tarn_file *tarn_files_get(const tarn_files *files, size_t index);

/** Why that file's footer could not be read, or NULL. */
TARN_API const char *tarn_files_problem(const tarn_files *files, size_t index);

/**
 * The rows in the newest snapshot's files, as stored: before any merge by key, and with deleted
 * ones. This reads no manifest, so it suits an engine's estimate. -1 if they were not recorded.
 *
 * Errors: those of tarn_files_list().
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_stored_rows(const tarn_table *table, int64_t *out, tarn_error *err);

TARN_END_DECLS

#endif
