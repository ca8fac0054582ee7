/*
 * Where a table's data files lie:
 *
 *   <table>/[<data-file.path-directory>/][<key>=<value>/...]bucket-<b>/<file name>
 *
 * unless the entry has an external path. As in Java, the option may be absolute or start with `..`,
 * and so lead out of the table. A partition's values are spelled as Java spells them, with a JDK
 * from 19 on and in UTC; folder_search.h finds the files of writers that spell them otherwise.
 */
#ifndef TARN_PAIMON_LAYOUT_H
#define TARN_PAIMON_LAYOUT_H

#include "paimon/manifest.h"
#include "paimon/schema.h"
#include "types/value.h"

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

/* The table's directory, or its data directory if that lies outside it. */
const char *tarn__layout_root(const table_layout *layout);

/* Whether the data directory lies outside the table's. */
bool tarn__layout_is_outside(const table_layout *layout);

/* The directory that holds the partitions' folders, ending in '/'. */
const char *tarn__layout_data_path(const table_layout *layout);

/* Append `key=value` for the partition column at that position. Failure is left in `out`. */
void tarn__layout_write_folder(table_layout *layout, size_t column, tarn_value value,
                               tarn__buf *out);

/* Whether Java spells this partition value in its JVM's time zone. */
bool tarn__layout_is_zoned(const table_layout *layout, const tarn_value *value);

/* TARN_ERR_UNSUPPORTED if the folder in which Java looks for the partition depends on its JVM. */
tarn_status tarn__layout_check_writable(table_layout *layout, tarn_bytes partition,
                                        tarn_error *err);

/* Append a bucket's directory, relative to the root and ending in '/'. */
tarn_status tarn__layout_bucket_directory(table_layout *layout, tarn_bytes partition,
                                          int64_t bucket, tarn__buf *out, tarn_error *err);

bool tarn__layout_is_bucket_folder(const char *name);

/*
 * Append a data file's full path, without a NUL. It starts with the root and a '/' unless the
 * entry has an external path.
 */
tarn_status tarn__layout_file_path(table_layout *layout, const manifest_entry *entry,
                                   tarn__buf *out, tarn_error *err);

/* Append a bucket's folder and a '/'. It follows the folders of its partition. */
void tarn__layout_write_bucket(int64_t bucket, tarn__buf *out);

#endif
