#include "write/notices.h"

#include <stdlib.h>

#include "base/text.h"

#define NULL_PARTITION "null partition"

/* Without the memory to remember a warning, it may be given again. */
bool tarn__notice_is_due(tarn_writer *writer, const char *topic, const char *name)
{
    char *key = writer->table ? tarn__format("%s/%s", topic, name) : NULL;
    bool is_new = true;

    if (key && tarn__map_add(&writer->settled_notices, key, strlen(key), &is_new) < 0)
        is_new = true;
    free(key);
    return writer->table && is_new;
}

void tarn__notice_lost_meaning(tarn_writer *writer, const parquet_footer *footer)
{
    const char *cause = footer->warning;

    if (cause && starts_with(cause, footer->name))
        cause += strlen(footer->name);
    if (cause && tarn__notice_is_due(writer, "meaning", cause))
        tarn__warn(writer->table->catalog, "%s", footer->warning);
    for (size_t i = 0; i < footer->leaf_count; i++) {
        const parquet_node *leaf = footer->leaves[i];

        if (leaf->is_instant && leaf->type->kind == TARN_TYPE_TIMESTAMP &&
            tarn__notice_is_due(writer, "instants", tarn__parquet_label(leaf).text))
            tarn__warn(writer->table->catalog,
                       "%s: column %s holds instants, so the table's TIMESTAMP shows them in UTC "
                       "and not in their writer's time zone",
                       footer->name, tarn__parquet_label(leaf).text);
    }
}

void tarn__notice_folder_differs(tarn_writer *writer, const char *path, const char *column)
{
    if (tarn__notice_is_due(writer, "folder differs", column))
        tarn__warn(
            writer->table->catalog,
            "%s: column '%s' has other values than its folder gives; the file's own are kept", path,
            column);
}

static name_list partition_keys(const tarn_writer *writer)
{
    return writer->table ? writer->table->schema->partition_keys : (name_list){0};
}

void tarn__notice_partition_given(tarn_writer *writer, const char *name)
{
    (void)tarn__notice_is_due(writer, NULL_PARTITION, name);
}

void tarn__notice_rows(tarn_writer *writer, const tarn_column *rows)
{
    name_list keys = partition_keys(writer);

    writer->has_new_rows |= rows->length > 0;
    for (size_t i = 0; i < keys.count; i++) {
        const tarn_column *values =
            &rows->children[tarn__type_index_of_name(rows->type, keys.names[i])];

        if (values->null_count < values->length)
            tarn__notice_partition_given(writer, keys.names[i]);
    }
}

void tarn__notice_null_partitions(tarn_writer *writer)
{
    name_list keys = partition_keys(writer);

    for (size_t i = 0; writer->has_new_rows && i < keys.count; i++)
        if (tarn__notice_is_due(writer, NULL_PARTITION, keys.names[i]))
            tarn__advise(writer->table->catalog, TARN_REMEDY_FILL_COLUMN,
                         "the partition column '%s' is NULL in every row, so they all go to the "
                         "default partition",
                         keys.names[i]);
}
