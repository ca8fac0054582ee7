#include "paimon/manifest_format.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static const avro_field stats_fields[] = {
    {"_MIN_VALUES", AVRO_BYTES, offsetof(paimon_stats, min)},
    {"_MAX_VALUES", AVRO_BYTES, offsetof(paimon_stats, max)},
    {"_NULL_COUNTS", AVRO_LONGS, offsetof(paimon_stats, null_counts),
     AVRO_OPTIONAL | AVRO_OPTIONAL_ITEMS},
};
static const avro_record stats_record = {stats_fields, COUNT_OF(stats_fields),
                                         sizeof(paimon_stats)};

#define META(member) offsetof(stored_meta, meta.member)

static const avro_field meta_fields[] = {
    {"_VERSION", AVRO_INT, offsetof(stored_meta, version)},
    {"_FILE_NAME", AVRO_STRING, offsetof(stored_meta, name)},
    {"_FILE_SIZE", AVRO_LONG, META(size)},
    {"_NUM_ADDED_FILES", AVRO_LONG, META(added)},
    {"_NUM_DELETED_FILES", AVRO_LONG, META(deleted)},
    {"_PARTITION_STATS", AVRO_RECORD, META(partition_stats), 0, &stats_record},
    {"_SCHEMA_ID", AVRO_LONG, META(schema_id)},
    {"_MIN_BUCKET", AVRO_INT, META(min_bucket), AVRO_OPTIONAL},
    {"_MAX_BUCKET", AVRO_INT, META(max_bucket), AVRO_OPTIONAL},
    {"_MIN_LEVEL", AVRO_INT, META(min_level), AVRO_OPTIONAL},
    {"_MAX_LEVEL", AVRO_INT, META(max_level), AVRO_OPTIONAL},
    {"_MIN_ROW_ID", AVRO_LONG, META(min_row_id), AVRO_OPTIONAL},
    {"_MAX_ROW_ID", AVRO_LONG, META(max_row_id), AVRO_OPTIONAL},
    {"_TOTAL_BUCKETS", AVRO_INT, META(total_buckets), AVRO_OPTIONAL},
    {"_EXTRA_FILES", AVRO_STRINGS, META(extra_files), AVRO_OPTIONAL},
};
const avro_record tarn__meta_record = {meta_fields, COUNT_OF(meta_fields), sizeof(stored_meta),
                                       META(unknown)};

#define ENTRY(member) offsetof(stored_entry, entry.member)

static const avro_field file_fields[] = {
    {"_FILE_NAME", AVRO_STRING, ENTRY(file_name)},
    {"_FILE_SIZE", AVRO_LONG, ENTRY(file_size)},
    {"_ROW_COUNT", AVRO_LONG, ENTRY(row_count)},
    {"_MIN_KEY", AVRO_BYTES, ENTRY(min_key)},
    {"_MAX_KEY", AVRO_BYTES, ENTRY(max_key)},
    {"_KEY_STATS", AVRO_RECORD, ENTRY(key_stats), 0, &stats_record},
    {"_VALUE_STATS", AVRO_RECORD, ENTRY(value_stats), 0, &stats_record},
    {"_MIN_SEQUENCE_NUMBER", AVRO_LONG, ENTRY(min_sequence)},
    {"_MAX_SEQUENCE_NUMBER", AVRO_LONG, ENTRY(max_sequence)},
    {"_SCHEMA_ID", AVRO_LONG, ENTRY(schema_id)},
    {"_LEVEL", AVRO_INT, ENTRY(level)},
    {"_EXTRA_FILES", AVRO_STRINGS, ENTRY(extra_files)},
    {"_CREATION_TIME", AVRO_LONG, ENTRY(creation_millis), AVRO_OPTIONAL | AVRO_MILLIS},
    {"_DELETE_ROW_COUNT", AVRO_LONG, ENTRY(delete_row_count), AVRO_OPTIONAL},
    {"_EMBEDDED_FILE_INDEX", AVRO_BYTES, ENTRY(embedded_index), AVRO_OPTIONAL},
    {"_FILE_SOURCE", AVRO_INT, ENTRY(file_source), AVRO_OPTIONAL},
    {"_VALUE_STATS_COLS", AVRO_STRINGS, ENTRY(stats_columns), AVRO_OPTIONAL},
    {"_EXTERNAL_PATH", AVRO_STRING, ENTRY(external_path), AVRO_OPTIONAL},
    {"_FIRST_ROW_ID", AVRO_LONG, ENTRY(first_row_id), AVRO_OPTIONAL},
    {"_WRITE_COLS", AVRO_STRINGS, ENTRY(write_columns), AVRO_OPTIONAL},
    {"_WRITE_COLS_SEQUENCES", AVRO_LONGS, ENTRY(write_column_sequences), AVRO_OPTIONAL},
};
static const avro_record file_record = {file_fields, COUNT_OF(file_fields), sizeof(stored_entry)};

/* Java demands exactly these six, in this order. _FILE's fields lie in the same struct. */
static const avro_field entry_fields[] = {
    {"_VERSION", AVRO_INT, offsetof(stored_entry, version)},
    {"_KIND", AVRO_INT, ENTRY(kind)},
    {"_PARTITION", AVRO_BYTES, ENTRY(partition)},
    {"_BUCKET", AVRO_INT, ENTRY(bucket)},
    {"_TOTAL_BUCKETS", AVRO_INT, ENTRY(total_buckets)},
    {"_FILE", AVRO_RECORD, 0, 0, &file_record},
};
const avro_record tarn__entry_record = {entry_fields, COUNT_OF(entry_fields), sizeof(stored_entry),
                                        ENTRY(unknown)};

tarn_status tarn__manifest_file_explain(const io_file *file, int64_t known, tarn_status status,
                                        tarn_error *err)
{
    static const avro_field version_field = {"_VERSION", AVRO_INT, 0};
    static const avro_record version_record = {&version_field, 1, sizeof(int64_t)};
    avro_reader reader = {.record = &version_record};
    int64_t version = 0;
    bool found = false;

    if (status == TARN_ERR_CORRUPT && tarn__avro_reader_start(&reader, file, NULL) == TARN_OK &&
        tarn__avro_reader_next(&reader, &version, &found, NULL) == TARN_OK && found &&
        version != known)
        status = tarn__check_record_version(version, known, err);
    tarn__avro_reader_free(&reader);
    return status;
}

tarn_status tarn__manifest_file_open(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, io_prefetcher *prefetcher, io_file *file,
                                     tarn_error *err)
{
    char *path = tarn__folder_name_path(table_path, FOLDER_MANIFEST, name, NULL);
    tarn_status status;

    *file = (io_file){0};
    if (!path)
        return tarn__out_of_memory(err);
    status = tarn__io_open(io, path, size > 0 ? size : -1, file, err);
    if (status == TARN_OK)
        status = tarn__prefetch_attach(prefetcher, file, err);
    if (status == TARN_OK)
        status = tarn__prefetch_end(file, file->size, err);
    if (status != TARN_OK)
        tarn__io_close(file);
    free(path);
    return status;
}

tarn_status tarn__manifest_file_visit(const io_file *file, int64_t size, int64_t version,
                                      avro_reader *reader, void *record, record_fn visit,
                                      void *user, tarn_error *err)
{
    bool found = true;
    tarn_status status = tarn__avro_reader_start(reader, file, err);

    while (status == TARN_OK && found) {
        status = tarn__avro_reader_next(reader, record, &found, err);
        if (status == TARN_OK && found)
            status = visit(user, record, err);
    }
    /* Avro has no end mark, so a file that was cut between blocks looks whole. */
    if (status == TARN_OK && size > 0 && file->size != (uint64_t)size)
        status = tarn__fail(err, TARN_ERR_CORRUPT, "it has %" PRIu64 " bytes, not %" PRId64,
                            file->size, size);
    status = tarn__manifest_file_explain(file, version, status, err);
    return tarn__context(err, status, "%s", file->path);
}

tarn_status tarn__manifest_file_read(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, int64_t version, avro_reader *reader,
                                     void *record, record_fn visit, void *user, tarn_error *err)
{
    io_file file;
    tarn_status status = tarn__manifest_file_open(io, table_path, name, size, NULL, &file, err);

    if (status == TARN_OK)
        status = tarn__manifest_file_visit(&file, size, version, reader, record, visit, user, err);
    tarn__io_close(&file);
    return status;
}

tarn_status tarn__check_record_version(int64_t version, int64_t known, tarn_error *err)
{
    if (version == known)
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "its records are of version %" PRId64 ", and tarn reads %" PRId64, version,
                      known);
}

bool tarn__stats_keep(paimon_stats *stats, tarn__arena *arena)
{
    return tarn__avro_record_keep(&stats_record, stats, arena);
}
