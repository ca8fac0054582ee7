/**
 * Scans: the rows of a table, of a Parquet file, or of one part of a plan.
 *
 *     tarn_scan_options options = TARN_INIT(tarn_scan_options);
 *     options.select = "id, payload.user.id::bigint AS user";
 *     options.filter = filter;
 *     status = tarn_scan_table(table, &options, &scan, &err);
 *     while (status == TARN_OK) {
 *         status = tarn_scan_next(scan, &batch, &err);
 *         if (!batch)
 *             break;
 *         ...
 *         tarn_batch_free(batch);
 *     }
 *     tarn_scan_free(scan);
 *
 * A scan reads only the bytes that its select list and filter need, on several threads. The order
 * of the rows does not depend on the number of threads: splits come in order, and within a split
 * rows come in file order or, if merged, in key order. Only a few batches per thread are read
 * ahead. Use a scan from one thread at a time, except to cancel it.
 */
#ifndef TARN_SCAN_H
#define TARN_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/arrow.h>
#include <tarn/batch.h>
#include <tarn/catalog.h>
#include <tarn/core.h>
#include <tarn/filter.h>
#include <tarn/plan.h>
#include <tarn/sys/io.h>

TARN_BEGIN_DECLS

/** The most rows that `batch_rows` may ask for. */
#define TARN_SCAN_MAX_BATCH_ROWS (1024 * 1024)

/** A read in progress. */
typedef struct tarn_scan tarn_scan;

/** What to read. Start from TARN_INIT(tarn_scan_options). */
typedef struct tarn_scan_options {
    size_t struct_size;
    /** Comma-separated expressions, each with an optional `AS name`. NULL means `*`. */
    const char *select;
    /** NULL keeps every row. */
    const tarn_filter *filter;
    /** At most one of these, and only for tarn_scan_table(). With neither, the newest snapshot. */
    int64_t snapshot;
    const char *tag;
    /** If `has_limit`, stop after `limit` rows. */
    uint64_t limit;
    bool has_limit;
    /** Give Variant columns and paths in the form of tarn_variant_canonicalize(). */
    bool canonical_variants;
    /** 0 means one for each core. With 1, all work is done on the caller's thread. */
    uint32_t threads;
    /** The most rows in a batch. 0 means 8,192. */
    uint32_t batch_rows;
    /** Counts files. It is also called while nothing matches, so that it can cancel. */
    tarn_progress progress;
    /** In place of `select`: see tarn_filter_builder_finish_select(). Since: 0.2 */
    const tarn_select *select_list;
} tarn_scan_options;

/*
 * Each way to start a scan takes `options`, which may be NULL, and gives a scan to free with
 * tarn_scan_free(). The scan depends on no handle that it was given, not even the table's
 * catalog or `io`. Where `io` is NULL, the built-in file system is used.
 *
 * Errors: TARN_ERR_INVALID or TARN_ERR_TYPE if the select list or the filter does not fit the
 *   columns; TARN_ERR_NOT_FOUND for a missing snapshot, tag or bare file; TARN_ERR_UNSUPPORTED,
 *   saying why, where the rows would be wrong: formats other than Parquet, and the ways of merging
 *   rows that docs/scanning.md does not list.
 */

/** Plan a table with the filter, and read the files that the plan keeps. */
TARN_API tarn_status tarn_scan_table(const tarn_table *table, const tarn_scan_options *options,
                                     tarn_scan **out, tarn_error *err);

/** Read a Parquet file that belongs to no table. */
TARN_API tarn_status tarn_scan_file(tarn_io *io, const char *path, const tarn_scan_options *options,
                                    tarn_scan **out, tarn_error *err);

/** Read one split of a plan of `table`. A plan does not filter rows: give the filter again. */
TARN_API tarn_status tarn_scan_split(const tarn_table *table, const tarn_plan *plan, size_t split,
                                     const tarn_scan_options *options, tarn_scan **out,
                                     tarn_error *err);

/**
 * Describe `count` of a plan's splits, from the position `first` of tarn_plan_split(), as text that
 * another process can give to tarn_scan_task() with no catalog. It holds no credentials.
 *
 * Ownership: free `*out` with tarn_free().
 * Errors: TARN_ERR_UNSUPPORTED as above; TARN_ERR_INVALID for splits past the end.
 * Since: 0.2
 */
TARN_API tarn_status tarn_scan_task_of_splits(const tarn_plan *plan, size_t first, size_t count,
                                              char **out, tarn_error *err);

/**
 * As tarn_scan_task_of_splits(), for `count` files from the position `first` of tarn_plan_file().
 * Part of a split cannot be read without the rest, and gives TARN_ERR_UNSUPPORTED.
 */
TARN_API tarn_status tarn_scan_task_create(const tarn_plan *plan, size_t first, size_t count,
                                           char **out, tarn_error *err);

/** Read the files of a task that this version, or an earlier one, described. */
TARN_API tarn_status tarn_scan_task(tarn_io *io, const char *task, const tarn_scan_options *options,
                                    tarn_scan **out, tarn_error *err);

/**
 * Make the call that is reading the scan, and any later one, fail soon with TARN_ERR_CANCELLED. A
 * scan that has already ended is left as it is. It does not wait, and accepts NULL.
 *
 * Threads: any thread may call it at any time until the scan is freed, or its Arrow stream
 * released. Since: 0.2
 */
TARN_API void tarn_scan_cancel(tarn_scan *scan);

/** Stop the scan's threads and free it. Accepts NULL. */
TARN_API void tarn_scan_free(tarn_scan *scan);

/** The ROW that every batch has. It lives as long as the scan. */
TARN_API const tarn_type *tarn_scan_type(const tarn_scan *scan);

/** Why the table's index could not be used, or NULL. The rows are still correct. */
TARN_API const char *tarn_scan_warning(const tarn_scan *scan);

/** What would fix the cause of tarn_scan_warning(), if that is known. Since: 0.2 */
TARN_API tarn_remedy tarn_scan_warning_remedy(const tarn_scan *scan);

/** As tarn_plan_hint(), for a scan that made its own plan. Since: 0.2 */
TARN_API const char *tarn_scan_hint(const tarn_scan *scan);

/**
 * The next batch, which has at least one row; NULL at the end.
 *
 * Ownership: free `*out` with tarn_batch_free().
 * Errors: TARN_ERR_TYPE for a cast that fails; TARN_ERR_CORRUPT, naming the file and the column;
 *   TARN_ERR_CANCELLED; those of the files. Once a call has failed, later ones fail likewise.
 */
TARN_API tarn_status tarn_scan_next(tarn_scan *scan, tarn_batch **out, tarn_error *err);

/** The text formats that a scan can write. */
typedef enum tarn_text_format {
    TARN_TEXT_JSONL = 0, /**< an object a line, with a key left out for SQL NULL */
    TARN_TEXT_CSV = 1    /**< a header line, then RFC 4180 rows that end in a line feed */
} tarn_text_format;

/** How to write a scan as text. Start from TARN_INIT(tarn_text_options). */
typedef struct tarn_text_options {
    size_t struct_size;
    tarn_text_format format;
    /** Write each Variant as `{"metadata": hex, "value": hex}`. */
    bool variant_bytes;
    /** In CSV, put no `'` before text that a spreadsheet would take for a formula. */
    bool raw_text;
} tarn_text_options;

/** Receives whole lines, on the caller's thread. A failure stops the scan. */
typedef tarn_status (*tarn_write_fn)(void *user, const char *text, size_t size, tarn_error *err);

/**
 * Write all the rows of a scan that has not been read from. The scan's threads make the text.
 * `options` may be NULL.
 */
TARN_API tarn_status tarn_scan_write_text(tarn_scan *scan, const tarn_text_options *options,
                                          tarn_write_fn write, void *user, tarn_error *err);

/**
 * As tarn_scan_write_text(), to a file. An existing file is replaced only once the new one is
 * complete, so a failure leaves it as it was. A NULL `io` means the scan's own file system.
 *
 * Errors: also TARN_ERR_INVALID if `path` is a directory, a device, in a table's folder, or a
 *   table's file that is scanned; TARN_ERR_EXISTS if your own `io` has directories and that file.
 * Since: 0.2
 */
TARN_API tarn_status tarn_scan_save_text(tarn_scan *scan, tarn_io *io, const char *path,
                                         const tarn_text_options *options, tarn_error *err);

/**
 * Write the remaining rows to a Parquet file. It replaces an existing file, and uses `io`, as
 * tarn_scan_save_text() does. Values keep their types, inside Variants too.
 *
 * Errors: also TARN_ERR_TYPE for a nanosecond instant outside the years 1677 to 2262.
 * Since: 0.2
 */
TARN_API tarn_status tarn_scan_save_parquet(tarn_scan *scan, tarn_io *io, const char *path,
                                            tarn_error *err);

/**
 * The remaining rows as a stream of Arrow record batches, made without a copy. The stream fails at
 * a nanosecond timestamp outside the years 1677 to 2262, which Arrow cannot hold.
 *
 * Ownership: this takes the scan, even if it fails. The stream frees it when it is released; until
 *   then tarn_scan_get_stats() may still be called. Its arrays may outlive it, and be released on
 *   any thread.
 */
TARN_API tarn_status tarn_scan_to_arrow(tarn_scan *scan, struct ArrowArrayStream *out,
                                        tarn_error *err);

/**
 * As tarn_scan_to_arrow(), but each Variant, at any depth, is a string of JSON. That is for
 * consumers that have no Variant type. Since: 0.2
 */
TARN_API tarn_status tarn_scan_to_arrow_json(tarn_scan *scan, struct ArrowArrayStream *out,
                                             tarn_error *err);

/**
 * The next rows as an Arrow record batch with a schema of its own. At the end, and after a failure,
 * the `release` of both is NULL.
 *
 * The schema is that of tarn_scan_type(), except that a STRING column may be dictionary-encoded,
 * with int32 indices, in a batch whose file stores it with a small dictionary. That can change from
 * one batch to the next. A dictionary may hold strings that no row of the batch has, and hold one
 * twice. An engine groups and compares such a column much faster.
 *
 * Ownership: release both, on any thread. They may outlive the scan.
 * Errors: those of tarn_scan_next() and tarn_scan_to_arrow(). Once a scan has been started with
 *   this function, reading it with any other gives TARN_ERR_INVALID.
 * Since: 0.2
 */
TARN_API tarn_status tarn_scan_next_arrow(tarn_scan *scan, struct ArrowSchema *schema,
                                          struct ArrowArray *array, tarn_error *err);

/**
 * The expression of the column that a select list calls `name`, as text for a filter. A NULL
 * `select` means `*`. A name that no other item has is assumed to be one of the columns of `*`.
 *
 * Ownership: free `*out` with tarn_free().
 * Errors: TARN_ERR_INVALID for a syntax error; TARN_ERR_NOT_FOUND.
 * Since: 0.2
 */
TARN_API tarn_status tarn_select_expression(const char *select, const char *name, char **out,
                                            tarn_error *err);

/** Counts of a scan's work. The library may add members at the end. */
typedef struct tarn_scan_stats {
    int64_t files_total;      /**< in the snapshot, split or task */
    int64_t files_read;       /**< opened */
    int64_t row_groups_total; /**< in the files that were opened */
    int64_t row_groups_read;
    int64_t bytes_read; /**< of data files, footers included */
    int64_t rows_read;  /**< that no statistics ruled out */
    int64_t rows_returned;
} tarn_scan_stats;

/** The work done so far, reading ahead included. Valid until the next call on the scan. */
TARN_API const tarn_scan_stats *tarn_scan_get_stats(tarn_scan *scan);

TARN_END_DECLS

#endif
