/* Where a snapshot's deletion vectors are, from its index manifest. */
#ifndef TARN_PAIMON_DELETION_VECTORS_H
#define TARN_PAIMON_DELETION_VECTORS_H

#include "paimon/layout.h"

typedef struct deletion_vector {
    tarn_bytes partition; /* these three name the data file whose rows are deleted */
    int64_t bucket;
    tarn_str data_file;
    const char *path; /* the full path of the index file that holds the vector */
    int64_t offset;   /* as Paimon's DeletionFile has them */
    int64_t length;
    int64_t cardinality; /* the number of deleted rows, or PAIMON_NULL */
} deletion_vector;

typedef struct deletion_vectors {
    deletion_vector *items;
    size_t count;
} deletion_vectors;

/* All is put in `arena`. None if the snapshot has no index manifest. */
tarn_status tarn__deletion_vectors_read(tarn_io *io, table_layout *layout,
                                        const paimon_snapshot *snapshot, tarn__arena *arena,
                                        deletion_vectors *out, tarn_error *err);

/* The vector for a data file, or NULL. A binary search. */
const deletion_vector *tarn__deletion_vector_find(deletion_vectors vectors,
                                                  const manifest_entry *entry);

#endif
