/* The Avro records of the files in <table>/manifest/, and the way to open one. */
#ifndef TARN_PAIMON_MANIFEST_FORMAT_H
#define TARN_PAIMON_MANIFEST_FORMAT_H

#include "avro/container.h"
#include "io/prefetch.h"
#include "paimon/manifest_records.h"

#define MANIFEST_VERSION 2

typedef struct stored_meta {
    int64_t version;
    tarn_str name;
    manifest_meta meta; /* but for its name */
} stored_meta;

typedef struct stored_entry {
    int64_t version;
    manifest_entry entry;
} stored_entry;

extern const avro_record tarn__meta_record;
extern const avro_record tarn__entry_record;

/* Receives one record, which lasts until it returns. */
typedef tarn_status (*record_fn)(void *user, const void *record, tarn_error *err);

/*
 * Read a whole file of manifest/ through `record`, a struct. `size` may be PAIMON_NULL. `version`
 * is the _VERSION that the struct is for.
 */
tarn_status tarn__manifest_file_read(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, int64_t version, avro_reader *reader,
                                     void *record, record_fn visit, void *user, tarn_error *err);

/* The same in two steps. With a `prefetcher`, opening starts to fetch the file. */
tarn_status tarn__manifest_file_open(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, io_prefetcher *prefetcher, io_file *file,
                                     tarn_error *err);
tarn_status tarn__manifest_file_visit(const io_file *file, int64_t size, int64_t version,
                                      avro_reader *reader, void *record, record_fn visit,
                                      void *user, tarn_error *err);

/*
 * Records of another version may have other fields. This turns the TARN_ERR_CORRUPT of reading such
 * a file into TARN_ERR_UNSUPPORTED, and returns any other `status` as it is.
 */
tarn_status tarn__manifest_file_explain(const io_file *file, int64_t known, tarn_status status,
                                        tarn_error *err);

/* TARN_ERR_UNSUPPORTED unless a record's _VERSION is the one that tarn knows. */
tarn_status tarn__check_record_version(int64_t version, int64_t known, tarn_error *err);

/* Give `stats` their own memory. False when out of memory. */
bool tarn__stats_keep(paimon_stats *stats, tarn__arena *arena);

#endif
