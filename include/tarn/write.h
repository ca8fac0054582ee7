/**
 * Writing: append JSON, Parquet and Arrow data or ready-made files to a table, or write one bare
 * Parquet file.
 *
 *     tarn_writer *writer = NULL;
 *     tarn_status status = tarn_writer_open(table, NULL, &writer, &err);
 *     if (status == TARN_OK)
 *         status = tarn_writer_load_file(writer, "events.jsonl.gz", NULL, &err);
 *     if (status == TARN_OK)
 *         status = tarn_writer_commit(writer, NULL, &err);
 *     tarn_writer_free(writer);
 *
 * All that a writer is given becomes visible at once, as one snapshot, or not at all.
 *
 * Ownership: arguments are read only during the call, unless a member says otherwise.
 * Threads: use a writer from one thread at a time. It runs threads of its own, but makes every
 *   callback on the thread that called it. Any number of writers, in any number of processes, may
 *   append to one table.
 * Errors: after a failure a writer can only be freed, and refuses other calls.
 */
#ifndef TARN_WRITE_H
#define TARN_WRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/arrow.h>
#include <tarn/catalog.h>
#include <tarn/core.h>
#include <tarn/options.h>
#include <tarn/sys/io.h>
#include <tarn/types.h>

TARN_BEGIN_DECLS

/** The most bytes of JSON in one record. */
#define TARN_MAX_RECORD_SIZE ((size_t)128 << 20)

/** An append in progress. */
typedef struct tarn_writer tarn_writer;

/**
 * How to write. Start with TARN_INIT(tarn_write_options). NULL in its place means all the defaults.
 */
typedef struct tarn_write_options {
    size_t struct_size;

    /**
     * Table options that override the table's own for this writer, such as `target-file-size`,
     * `file.compression`, `variant.shreddingSchema` and `variant.inferShreddingSchema`; or NULL.
     * The catalog's warning callback is told of any that a writer cannot change.
     */
    const tarn_options *options;

    /** The most rows in one file; 0 leaves that to the table's options. */
    int64_t rows_per_file;

    /** Threads that parse and encode, up to 16; 0 means one for each core, and 1 the caller's. */
    size_t threads;

    /** About how many bytes of rows may wait in memory to be written; 0 means 128 MiB. */
    size_t buffer_size;

    /** Reports progress, and can cancel. It is used until the writer is freed. */
    tarn_progress progress;

    /**
     * Replace the partitions that get rows: the commit removes the files that they had when the
     * writer was opened. With no partition columns, that is the whole table. If no rows are
     * written, nothing is removed. The commit fails with TARN_ERR_CONFLICT if another writer has
     * removed one of those files. Since: 0.2
     */
    bool overwrite;

    /** Check and count the rows, and what they would overwrite, but commit nothing. Since: 0.2 */
    bool dry_run;

    /**
     * A key that makes the write safe to retry. Nothing is committed if the table has a snapshot
     * with this id and the same `overwrite`, even from a writer that runs at the same time. The id
     * is remembered until that snapshot expires or is rolled back. From 1 to 256 bytes of UTF-8; or
     * NULL. Since: 0.2
     */
    const char *commit_id;
} tarn_write_options;

/**
 * Start an append to a table. Free the writer before closing the catalog. `table` may be freed
 * before the writer.
 *
 * Errors: TARN_ERR_UNSUPPORTED, with the reason, for a table that tarn cannot write correctly, such
 *   as one with a primary key, fixed buckets or row tracking.
 */
TARN_API tarn_status tarn_writer_open(const tarn_table *table, const tarn_write_options *options,
                                      tarn_writer **out, tarn_error *err);

/**
 * Start writing one Parquet file, with no catalog. `columns` is a ROW. The file appears at `path`
 * on commit. `io` must outlive the writer; NULL means local files.
 *
 * Errors: TARN_ERR_EXISTS, from this call or a later one, if there is a file at `path`.
 */
TARN_API tarn_status tarn_writer_open_file(tarn_io *io, const char *path, const tarn_type *columns,
                                           const tarn_write_options *options, tarn_writer **out,
                                           tarn_error *err);

/**
 * The snapshot that already had the writer's `commit_id` when it was opened; or 0. If there is one,
 * the writer need not be given its rows before it is committed.
 *
 * Since: 0.2
 */
TARN_API int64_t tarn_writer_earlier_snapshot(const tarn_writer *writer);

/** Free a writer. Unless it was committed, the files that it wrote are deleted. Accepts NULL. */
TARN_API void tarn_writer_free(tarn_writer *writer);

/* ---- Arrow ---- */

/**
 * Append a record batch. Its fields are matched to columns by name, and a column that it lacks is
 * NULL. A value is converted to its column's type if it fits exactly. Since 0.2, a Variant may also
 * be given as a string of JSON, or shredded.
 *
 * Ownership: both structs stay the caller's, who may release them as soon as this returns.
 * Errors: TARN_ERR_TYPE, naming the row and the field, for a field with no column, a value that
 *   does not fit, a NULL in a NOT NULL column or bytes that are not a valid Variant.
 */
TARN_API tarn_status tarn_writer_append_arrow(tarn_writer *writer, const struct ArrowSchema *schema,
                                              const struct ArrowArray *batch, tarn_error *err);

/** Append every batch of a stream, which stays the caller's to release. */
TARN_API tarn_status tarn_writer_append_stream(tarn_writer *writer, struct ArrowArrayStream *stream,
                                               tarn_error *err);

/* ---- Finding input ---- */

/**
 * The data files that `path` stands for, to be given to tarn_writer_load_files() or
 * tarn_writer_add_file(). It is a file, a folder, or else a glob with `*`, `?`, `[a-z]` or `**`. A
 * folder gives the files at any depth, in order of name. Hidden files, markers such as `_SUCCESS`,
 * and the files that an earlier call gave for this writer are left out.
 *
 * Ownership: free `*out` with tarn_names_free().
 * Errors: TARN_ERR_NOT_FOUND if nothing has that name or matches it; TARN_ERR_UNSUPPORTED for the
 *   folder of a Paimon, Delta Lake or Hudi table.
 * Since: 0.2
 */
TARN_API tarn_status tarn_writer_find_files(tarn_writer *writer, const char *path, tarn_names **out,
                                            tarn_error *err);

/* ---- Loading JSON and Parquet ---- */

/** What a JSON array at the top level means when whole values go `into` a column. */
typedef enum tarn_array_mode {
    TARN_ARRAY_AUTO = 0, /**< rows if it is all of the input and starts with an object */
    TARN_ARRAY_ROWS = 1, /**< each element is a row */
    TARN_ARRAY_VALUE = 2 /**< it is one row */
} tarn_array_mode;

/** How to read a date such as 01/02/2025. */
typedef enum tarn_date_order {
    TARN_DATE_ORDER_UNKNOWN = 0, /**< refuse it, unless only one reading is a date */
    TARN_DATE_ORDER_DMY = 1,
    TARN_DATE_ORDER_MDY = 2
} tarn_date_order;

/** A record that could not be loaded. It is borrowed for the length of the callback. */
typedef struct tarn_bad_record {
    size_t struct_size;
    const char *source;  /**< the name of the input */
    int64_t line;        /**< of the fault, from 1 */
    int64_t column;      /**< in characters, from 1 */
    const char *message; /**< the cause */
    tarn_str text;       /**< the record, without its last line end */
    tarn_remedy remedy;  /**< Since: 0.2 */
} tarn_bad_record;

/**
 * How to read the input. Start with TARN_INIT(tarn_load_options). NULL in its place means all the
 * defaults.
 */
typedef struct tarn_load_options {
    size_t struct_size;

    /**
     * The column that takes each whole JSON value. With NULL, each value is an object whose keys
     * name columns: exactly, or else in any letter case if that leaves one column.
     */
    const char *into;
    tarn_array_mode arrays;
    tarn_date_order date_order;

    /**
     * If set, a bad record is handed to this, in input order, and the load goes on without it.
     * Any status but TARN_OK ends the load with that status and the message put in `err`.
     */
    tarn_status (*on_bad_record)(void *user, const tarn_bad_record *record, tarn_error *err);
    void *user;

    /**
     * A map from column names to select expressions, such as "day" to "e.at::date"; or NULL. An
     * expression's values replace the input's. For JSON it reads the table's columns as the record
     * has filled them, and for Parquet the file's columns. Since: 0.2
     */
    const tarn_options *columns;

    /**
     * Values of partition columns, as in tarn_add_options; or NULL. A row that has another value of
     * its own is a bad record. Since: 0.2
     */
    const tarn_options *partition;
} tarn_load_options;

/** Put up to `capacity` bytes in `buffer`, and their number in `*size`: 0 at the end. */
typedef tarn_status (*tarn_read_fn)(void *user, void *buffer, size_t capacity, size_t *size,
                                    tarn_error *err);

/**
 * Append the JSON that `read` gives: JSON Lines, an array of records or pretty-printed records, in
 * UTF-8 or UTF-16, plain or compressed with gzip or zstd. It streams. `name` is what messages call
 * the input.
 *
 * Errors: TARN_ERR_INVALID for bad JSON or a key with no column, TARN_ERR_TYPE for a value that
 *   does not fit its column, TARN_ERR_LIMIT. Their messages start with `name:line:column: `.
 */
TARN_API tarn_status tarn_writer_load(tarn_writer *writer, const char *name, tarn_read_fn read,
                                      void *read_user, const tarn_load_options *options,
                                      tarn_error *err);

/**
 * As tarn_writer_load(), from a file that the writer's file I/O reads.
 *
 * Since 0.2, the file may be Parquet, whose rows are converted exactly and written again. A row
 * that does not fit ends the load, with a message that starts with `path: row N: `. Also since 0.2,
 * a `key=value` folder in `path` gives that column's value to the rows that have none: for JSON,
 * only if tarn_writer_find_files() found the file in a folder or by a glob.
 */
TARN_API tarn_status tarn_writer_load_file(tarn_writer *writer, const char *path,
                                           const tarn_load_options *options, tarn_error *err);

/**
 * As tarn_writer_load_file() for each of the `files` that tarn_writer_find_files() gave. On an
 * object store it fetches several at once. Since: 0.2
 */
TARN_API tarn_status tarn_writer_load_files(tarn_writer *writer, const tarn_names *files,
                                            const tarn_load_options *options, tarn_error *err);

/** As tarn_writer_load(), from memory. */
TARN_API tarn_status tarn_writer_load_text(tarn_writer *writer, const char *json, size_t size,
                                           const tarn_load_options *options, tarn_error *err);

/* ---- Parquet files that an engine wrote ---- */

/**
 * How to add a file. Start with TARN_INIT(tarn_add_options). NULL in its place means all the
 * defaults.
 */
typedef struct tarn_add_options {
    size_t struct_size;

    /**
     * Leave the file where it is. One that lies at a path from tarn_writer_new_path() becomes an
     * ordinary file of the table; any other is recorded by its external path. The writer never
     * changes or deletes it, but Paimon's snapshot expiry may, once no snapshot holds it.
     */
    bool in_place;

    /**
     * The partition of the file's rows: a map from column names to values as text, with the table's
     * `partition.default-name` for NULL. A column that is left out must have one value throughout
     * the file, given by the footer's statistics or, since 0.2, by a `key=value` folder in its
     * path. May be NULL.
     */
    const tarn_options *partition;
} tarn_add_options;

/**
 * Check a Parquet file against the table's columns, by name, and copy it in, with the field ids
 * that Java Paimon needs. Every value is read and checked. The catalog's warning callback is told
 * if Java will not be able to read the file, or if a column loses its meaning. Its footer gives its
 * statistics.
 *
 * Errors: TARN_ERR_TYPE, naming the column, if the file does not fit the table; TARN_ERR_CORRUPT if
 *   it is not Parquet or is damaged; TARN_ERR_UNSUPPORTED or TARN_ERR_LIMIT if it has a value that
 *   cannot be read; TARN_ERR_EXISTS, from this call or from the commit, for a file in place that
 *   the table already has.
 */
TARN_API tarn_status tarn_writer_add_file(tarn_writer *writer, const char *path,
                                          const tarn_add_options *options, tarn_error *err);

/**
 * An unused path in the table at which an engine, on any machine, can write a file of one
 * partition, to be added in place. `partition` is as above, and names every partition column. The
 * directory is made. Free `*out` with tarn_free().
 */
TARN_API tarn_status tarn_writer_new_path(tarn_writer *writer, const tarn_options *partition,
                                          char **out, tarn_error *err);

/* ---- Committing ---- */

/** What a commit stored. Start with TARN_INIT(tarn_write_result). */
typedef struct tarn_write_result {
    size_t struct_size;
    int64_t snapshot_id; /**< 0 for a bare file, and if there were no rows to commit */
    int64_t rows;
    int64_t files;
    int64_t bytes;       /**< of those files */
    int64_t bad_records; /**< left out by loads */

    /** True if an earlier snapshot had this `commit_id`, so no rows were added. Since: 0.2 */
    bool was_committed_before;
    int64_t rows_removed;  /**< by an overwrite. Since: 0.2 */
    int64_t files_removed; /**< Since: 0.2 */
} tarn_write_result;

/**
 * Finish the files and commit them, durably. A race with another commit is retried, within the
 * table's `commit.max-retries` and `commit.timeout`. The files' shredding schemas and statistics
 * are then put in the catalog's index; a failure to do so is only a warning. `result` may be NULL.
 * Afterwards the writer can only be freed.
 *
 * Errors: TARN_ERR_NOT_FOUND or TARN_ERR_CONFLICT if the table was renamed, dropped or replaced
 *   meanwhile; TARN_ERR_CONFLICT if every try lost its race. After any error nothing is committed,
 *   except TARN_ERR_COMMIT_UNKNOWN: the snapshot may then exist, so the files are kept.
 */
TARN_API tarn_status tarn_writer_commit(tarn_writer *writer, tarn_write_result *result,
                                        tarn_error *err);

TARN_END_DECLS

#endif
