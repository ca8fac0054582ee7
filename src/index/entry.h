/* Manifest entries as the index identifies and stores them. */
#ifndef TARN_INDEX_ENTRY_H
#define TARN_INDEX_ENTRY_H

#include "index/packing.h"
#include "paimon/manifest.h"

/* A 128-bit hash of what makes up a file's path. It stays the same when the file changes level. */
typedef struct file_key {
    uint64_t high, low;
} file_key;

file_key tarn__entry_key(const manifest_entry *entry);

/* With the key, what a DELETE entry must match: the level, the side files and the embedded index.
 */
typedef struct file_identity {
    file_key key;
    uint64_t placement;
} file_identity;

/* An entry without its side files and embedded index, which no plan needs. */
typedef struct file_entry {
    manifest_entry manifest;
    uint64_t side_hash; /* of those two; 0 if there are none */
} file_entry;

uint64_t tarn__entry_side_hash(const manifest_entry *entry);
file_identity tarn__entry_identity(const manifest_entry *entry, uint64_t side_hash);

/* Whether entries of one key can be taken for the same bytes, so that its facts still hold. */
bool tarn__entry_same_file(const manifest_entry *a, const manifest_entry *b);

void tarn__entry_pack(const manifest_entry *entry, tarn__buf *out);

/* A packed copy in `arena`, by way of `scratch`. `data` is NULL when out of memory. */
tarn_bytes tarn__entry_keep(const manifest_entry *entry, tarn__buf *scratch, tarn__arena *arena);

typedef enum entry_parts {
    ENTRY_WHOLE,
    ENTRY_WITHOUT_STATS /* which are left empty */
} entry_parts;

/* `out` borrows from `packed`, and has its arrays in `arena`. */
tarn_status tarn__entry_unpack(tarn_bytes packed, entry_parts parts, tarn__arena *arena,
                               file_entry *out, tarn_error *err);

#endif
