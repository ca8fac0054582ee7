/*
 * Reading the Avro files in <table>/manifest/.
 *
 * A snapshot names two manifest lists, a list names manifests, and a manifest's entries each add
 * or delete one data file. A manifest never changes and its name is never used again, so
 * (manifest name, entry ordinal) is a permanent key. Optional numbers are PAIMON_NULL when null,
 * and optional strings and arrays have a NULL pointer. Strings are not NUL-terminated unless they
 * are declared `const char *`. `unknown` holds the fields that tarn has no member for, which the
 * manifest writer writes again.
 */
#ifndef TARN_PAIMON_MANIFEST_H
#define TARN_PAIMON_MANIFEST_H

#include "paimon/manifest_records.h"
#include "paimon/snapshot.h"

/* An entry for a plain append with no statistics. Fill in the name, size, rows and the rest. */
manifest_entry tarn__entry_for_append(int64_t schema_id);

/* Chooses partitions by their BinaryRow. */
typedef bool (*partition_test_fn)(void *user, tarn_bytes partition);

/* ---- Manifest lists ---- */

/* A snapshot's manifests: the base list's, then the delta list's. None if `snapshot->id` is 0. */
tarn_status tarn__snapshot_manifests(tarn_io *io, const char *table_path,
                                     const paimon_snapshot *snapshot, tarn__arena *arena,
                                     manifest_list *out, tarn_error *err);

/* The manifests of one list. `size` may be PAIMON_NULL. */
tarn_status tarn__manifest_list_read(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, tarn__arena *arena, manifest_list *out,
                                     tarn_error *err);

/* ---- Entries ---- */

/*
 * Reads manifests one after another, a block at a time, and allocates nothing per entry. Use one
 * reader for many manifests: it keeps its buffers and its compiled Avro schema. One thread at a
 * time; `io` and `table_path` must outlive it.
 */
typedef struct manifest_reader manifest_reader;

tarn_status tarn__manifest_reader_new(tarn_io *io, const char *table_path, manifest_reader **out,
                                      tarn_error *err);
void tarn__manifest_reader_free(manifest_reader *reader);

/*
 * Say that these manifests, or those of them that delete files, will be opened in this order, so
 * that a distant store can be asked for several at once. The list must last until they are.
 */
tarn_status tarn__manifest_reader_expect(manifest_reader *reader, manifest_list manifests,
                                         bool wants_only_deletes, tarn_error *err);

/* Turn to the start of a manifest, leaving the last one wherever it was. `meta` is borrowed. */
tarn_status tarn__manifest_open(manifest_reader *reader, const manifest_meta *meta,
                                tarn_error *err);

/*
 * `*entry` is NULL at the end, and otherwise good until the next call on the reader.
 * TARN_ERR_CORRUPT at the end if the entries were not as many as `meta` says.
 */
tarn_status tarn__manifest_next(manifest_reader *reader, const manifest_entry **entry,
                                tarn_error *err);

/* Whether the entries of the open manifest have fields that tarn does not know. */
bool tarn__manifest_has_unknown_fields(const manifest_reader *reader);

#endif
