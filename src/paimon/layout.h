/*
 * Where a table's data files lie:
 *
 *   <table>/[<data-file.path-directory>/][<key>=<value>/...]bucket-<b>/<file name>
 *
 * unless the entry has an external path. A partition's values are spelled as Java spells them.
 */
#ifndef TARN_PAIMON_LAYOUT_H
#define TARN_PAIMON_LAYOUT_H

#include "paimon/manifest.h"
#include "paimon/schema.h"

/* Remembers the directories of the partitions that it has seen, so it is for one thread. */
typedef struct table_layout table_layout;

/* `table_path` and `schema` must outlive `*out`. */
tarn_status tarn__layout_new(const char *table_path, const tarn_schema *schema, table_layout **out,
                             tarn_error *err);
void tarn__layout_free(table_layout *layout);

const char *tarn__layout_table_path(const table_layout *layout);
const tarn_schema *tarn__layout_schema(const table_layout *layout);

/* A ROW of the partition columns. */
const tarn_type *tarn__layout_partition_type(const table_layout *layout);

/* What stands for a partition value that is null or blank. */
const char *tarn__default_partition_name(const tarn_schema *schema);

/* Append a bucket's directory, relative to the table's and ending in '/'. */
tarn_status tarn__layout_bucket_directory(table_layout *layout, tarn_bytes partition,
                                          int64_t bucket, tarn__buf *out, tarn_error *err);

/*
 * Append a data file's full path, without a NUL. It starts with `table_path` and a '/' unless the
 * entry has an external path.
 */
tarn_status tarn__layout_file_path(table_layout *layout, const manifest_entry *entry,
                                   tarn__buf *out, tarn_error *err);

#endif
