/**
 * Removing rows, and compacting files.
 *
 * Each call makes one snapshot or none. It deletes no file: earlier snapshots keep their rows until
 * they expire. It works on the snapshot that is the newest when it starts, so rows that others add
 * meanwhile stay as they are.
 *
 * `options` may be NULL, for the defaults, and so may `result`.
 * Errors: TARN_ERR_CONFLICT if another writer has meanwhile replaced the table, removed a file that
 *   this call would remove, or deleted rows from such a file: call it again. TARN_ERR_UNSUPPORTED,
 *   with the reason; TARN_ERR_CANCELLED. After any error but TARN_ERR_COMMIT_UNKNOWN, the table is
 *   unchanged.
 */
#ifndef TARN_REWRITE_H
#define TARN_REWRITE_H

#include <tarn/catalog.h>
#include <tarn/filter.h>
#include <tarn/options.h>

TARN_BEGIN_DECLS

/** What a removal or a compaction did. Start with TARN_INIT(tarn_rewrite_result). Since: 0.2 */
typedef struct tarn_rewrite_result {
    size_t struct_size;
    int64_t snapshot_id; /**< 0 after a dry run, and if there was nothing to do */
    /** With a primary key or data evolution, these are the stored records, before any merge. */
    int64_t rows_removed;
    int64_t files_removed;
    int64_t rows_rewritten; /**< that moved from the removed files to new ones */
    int64_t files_added;    /**< 0 after a dry run */
    int64_t bytes_added;
} tarn_rewrite_result;

/** How to remove rows. Start with TARN_INIT(tarn_remove_options). Since: 0.2 */
typedef struct tarn_remove_options {
    size_t struct_size;
    /** Count what would be removed, and write nothing. */
    bool dry_run;
    /** 0 means one for each core. */
    uint32_t threads;
    tarn_progress progress;
} tarn_remove_options;

/** Remove every row of a table of any kind. Since: 0.2 */
TARN_API tarn_status tarn_table_truncate(const tarn_table *table,
                                         const tarn_remove_options *options,
                                         tarn_rewrite_result *result, tarn_error *err);

/**
 * Remove partitions from a table of any kind. `partition` maps column names to values as text, with
 * the table's `partition.default-name` for NULL. A column that is left out matches any value. It is
 * not an error if no partition matches.
 *
 * Errors: TARN_ERR_INVALID if it names no column, or one that is not a partition column;
 *   TARN_ERR_TYPE for a value that does not fit its column.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_drop_partition(const tarn_table *table,
                                               const tarn_options *partition,
                                               const tarn_remove_options *options,
                                               tarn_rewrite_result *result, tarn_error *err);

/**
 * Remove the rows for which `filter` is true, from a table that tarn_writer_open() accepts. A file
 * whose rows all match is dropped, one with some that match is rewritten, and the others stay.
 *
 * Errors: TARN_ERR_INVALID if the filter has a term that is left to an engine, such as
 *   tarn_expr_unknown(); those of a scan with it.
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_delete(const tarn_table *table, const tarn_filter *filter,
                                       const tarn_remove_options *options,
                                       tarn_rewrite_result *result, tarn_error *err);

/** What to compact, and how. Start with TARN_INIT(tarn_compact_options). Since: 0.2 */
typedef struct tarn_compact_options {
    size_t struct_size;
    /** Compact only the partitions that match. It may name only partition columns. */
    const tarn_filter *partitions;
    /** Up to 8 comma-separated columns or Variant paths to sort by, in Z-order if several. */
    const char *cluster_by;
    /** As in tarn_write_options. */
    const tarn_options *options;
    int64_t rows_per_file;
    /** About how many bytes of rows are sorted in memory at a time; 0 means 256 MiB. */
    size_t sort_buffer_size;
    /** Rewrite every file, as `cluster_by` does. */
    bool all_files;
    /** Count what would be rewritten, and write nothing. */
    bool dry_run;
    /** 0 means one for each core. */
    uint32_t threads;
    tarn_progress progress;
} tarn_compact_options;

/**
 * Rewrite the files that are small, have a deletion vector, or were written with different
 * shredding options, in a table that tarn_writer_open() accepts. No row changes, and streaming
 * readers ignore the snapshot.
 *
 * Since: 0.2
 */
TARN_API tarn_status tarn_table_compact(const tarn_table *table,
                                        const tarn_compact_options *options,
                                        tarn_rewrite_result *result, tarn_error *err);

TARN_END_DECLS

#endif
