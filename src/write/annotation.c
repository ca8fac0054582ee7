#include "write/annotation.h"

bool tarn__annotation_is_in_file(const parquet_footer *footer)
{
    for (size_t i = 0; i < footer->variant_count; i++)
        if (footer->variants[i].node->annotation.kind == PARQUET_LOGICAL_VARIANT)
            return true;
    return false;
}

/* The path of the last file that a manifest adds. */
static tarn_status find_last_added(const tarn_table *table, const manifest_meta *meta,
                                   tarn__buf *path, tarn_error *err)
{
    manifest_reader *reader = NULL;
    table_layout *layout = NULL;
    const manifest_entry *entry = NULL;
    tarn_status status = tarn__layout_new(table->path, table->schema, &layout, err);

    if (status != TARN_OK)
        goto done;
    status = tarn__manifest_reader_new(table->io, table->path, &reader, err);
    if (status != TARN_OK)
        goto done;
    status = tarn__manifest_open(reader, meta, err);
    for (int64_t added = 0; status == TARN_OK && added < meta->added;) {
        status = tarn__manifest_next(reader, &entry, err);
        if (status != TARN_OK || !entry)
            break;
        if (entry->kind == ENTRY_ADD && ++added == meta->added)
            status = tarn__layout_file_path(layout, entry, path, err);
    }
done:
    tarn__manifest_reader_free(reader);
    tarn__layout_free(layout);
    return status;
}

/* `path` stays empty if the table has no rows. */
static tarn_status find_newest_file(const tarn_table *table, tarn__buf *path, tarn_error *err)
{
    tarn__arena arena = {0};
    paimon_snapshot snapshot;
    manifest_list list = {0};
    tarn_status status = TARN_OK;

    if (table->first_seen)
        snapshot = *table->first_seen;
    else
        status = tarn__snapshot_read_latest(table->io, table->path, &arena, &snapshot, err);
    if (status != TARN_OK || snapshot.id == 0 || snapshot.total_rows == 0)
        goto done;
    status = tarn__snapshot_manifests(table->io, table->path, &snapshot, &arena, &list, err);
    for (size_t i = list.count; status == TARN_OK && i > 0 && path->size == 0; i--)
        if (list.items[i - 1].added > 0)
            status = find_last_added(table, &list.items[i - 1], path, err);
done:
    tarn__arena_free(&arena);
    return status;
}

static tarn_status table_takes_annotation(const tarn_table *table, bool *out, tarn_error *err)
{
    tarn__buf path = {0};
    io_file file = {0};
    parquet_footer *footer = NULL;
    tarn_status status = find_newest_file(table, &path, err);

    *out = status == TARN_OK && path.size == 0;
    if (status != TARN_OK || *out)
        goto done;
    status = tarn__buf_text(&path)
                 ? tarn__io_open(table->io, (const char *)path.data, -1, &file, err)
                 : tarn__out_of_memory(err);
    if (status != TARN_OK)
        goto done;
    status = tarn__parquet_footer_read(&file, NULL, &footer, err);
    *out = status == TARN_OK && tarn__annotation_is_in_file(footer);
done:
    tarn__parquet_footer_free(footer);
    tarn__io_close(&file);
    tarn__buf_free(&path);
    return status;
}

tarn_status tarn__annotation_follow_table(tarn_writer *writer, tarn_error *err)
{
    bool is_annotated = false;
    tarn_error reason;

    if (!writer->table || tarn_options_get(writer->options, "tarn.parquet.variant-annotation") ||
        !tarn__type_contains(writer->settings.columns, TARN_TYPE_VARIANT))
        return TARN_OK;
    /* An old file that cannot be read does not stop a write: every reader takes the plain form. */
    if (table_takes_annotation(writer->table, &is_annotated, &reason) == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    writer->settings.parquet.no_variant_annotation = !is_annotated;
    return TARN_OK;
}
