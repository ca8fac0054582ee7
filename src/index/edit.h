/* Changing the index: a batch of edits to files is one transaction. */
#ifndef TARN_INDEX_EDIT_H
#define TARN_INDEX_EDIT_H

#include "index/facts.h"
#include "index/store.h"
#include "index/table_state.h"

typedef enum edit_kind {
    EDIT_RETIRE,   /* a live file leaves the snapshot */
    EDIT_ADD,      /* a file that is not live joins it, with the facts that it had */
    EDIT_DESCRIBE, /* a file gets facts; if it is new to the index, it starts out retired */
    EDIT_FORGET    /* a file is removed, if it is retired */
} edit_kind;

typedef struct file_edit {
    edit_kind kind;
    file_key key;
    const uint64_t *placement; /* RETIRE: that the file must have, or NULL */
    tarn_bytes entry;          /* ADD and DESCRIBE: packed */
    const file_facts *facts;   /* DESCRIBE */
} file_edit;

typedef struct edit_batch {
    const file_edit *edits; /* applied in order */
    size_t count;
    /* For RETIRE and ADD: the head that they were worked out from. */
    const index_head *basis;
    /* With a basis: afterwards the live files are those of the state's snapshot. */
    bool reaches_snapshot;

    /* Results. */
    index_head head;
    int64_t forgotten;
    bool is_mismatch; /* it failed because a file was live or not, against expectation */
} edit_batch;

/* Creates the index if need be. TARN_ERR_CONFLICT if its live files are no longer the basis's. */
tarn_status tarn__index_edit(table_state *state, edit_batch *batch, tarn_error *err);

#endif
