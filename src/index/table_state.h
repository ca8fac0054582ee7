/* A table at one snapshot, with the schemas that its files were written with. For one thread. */
#ifndef TARN_INDEX_TABLE_STATE_H
#define TARN_INDEX_TABLE_STATE_H

#include "catalog/table.h"
#include "filter/stats.h"
#include "index/variant_columns.h"
#include "paimon/folder_search.h"

typedef struct file_schema {
    tarn_schema *schema;
    variant_columns variants;
    int32_t highest_field_id; /* of the fields that it has */
    /* A replace lies between it and the state's `read`, so their field ids have nothing in common.
     */
    bool is_of_another_life;
    table_layout *own_layout; /* of its files, made when first needed if it is of another life */
    folder_search search;     /* of `own_layout`, or in `read` of the state's layout */
} file_schema;

typedef struct table_state {
    const tarn_table *table;
    paimon_snapshot snapshot; /* its id is 0, and its lists are "", if there is none */
    const file_schema *newest;
    const file_schema *read; /* whose columns, keys and options are in force: see below */
    table_layout *layout;
    const tarn_type *partition_type;
    const tarn_type *key_type; /* no fields unless the manifests have bounds of a primary key */
    tarn__buf schemas;         /* file_schema * */
    const file_schema *last_used;
    tarn__arena arena;
} table_state;

/*
 * Reads the tag, or else the snapshot, or for 0 the newest one; and the newest schema, which is
 * no older. `read` is the newest schema, or the snapshot's own if one is named.
 * TARN_ERR_UNSUPPORTED if an option rules out listing files. Close `state` even after a failure.
 * Closing does not need the table.
 */
tarn_status tarn__state_open(const tarn_table *table, int64_t snapshot, const char *tag,
                             table_state *state, tarn_error *err);

/* The same for a snapshot and a schema that the caller knows to be the newest. It reads nothing. */
tarn_status tarn__state_open_at(const tarn_table *table, const tarn_schema *schema,
                                const paimon_snapshot *snapshot, table_state *state,
                                tarn_error *err);

void tarn__state_close(table_state *state);

/* Whether a failure may be because the snapshot, once the newest, expired under its reader. */
bool tarn__state_expired(const table_state *state, tarn_status failure);

/* Put a failure down to a rename or a drop, if there was one. Otherwise return it as it is. */
tarn_status tarn__state_explain(const table_state *state, tarn_status failure, tarn_error *err);

tarn_status tarn__state_schema(table_state *state, int64_t id, const file_schema **out,
                               tarn_error *err);

/* TARN_ERR_UNSUPPORTED if files of `schema` cannot be read with the state's columns. */
tarn_status tarn__state_check_life(const table_state *state, const file_schema *schema,
                                   tarn_error *err);

/* Replace `path` with a file's full path, and a NUL that is not counted. */
tarn_status tarn__state_file_path(table_state *state, const manifest_entry *entry, tarn__buf *path,
                                  tarn_error *err);

/* The same, but looking at the folders in case its writer spelled its partition's otherwise. */
tarn_status tarn__state_find_file(table_state *state, const manifest_entry *entry, tarn__buf *path,
                                  tarn_error *err);

/* Whether a file holds only other columns, as under data evolution. It may then be a blob file. */
bool tarn__entry_lacks_variants(const manifest_entry *entry, const file_schema *schema);

/* Put the table's name before a failure's message, and return `status`. */
tarn_status tarn__about_table(const tarn_table *table, tarn_status status, tarn_error *err);

/* Where a top-level column of the table's is found in manifests. A position is -1 if it has none.
 */
typedef struct column_place {
    const tarn_field *field;
    ptrdiff_t in_partition;
    ptrdiff_t in_key;
    size_t partition_width, key_width; /* the fields that those rows must have */
    /* What the last file's schema said, to spare a search. */
    const file_schema *schema;
    ptrdiff_t in_schema;
} column_place;

column_place tarn__column_place(const table_state *state, const tarn_field *field);

/*
 * Whether an entry's bounds, keys and partition values of this type can be believed. pypaimon
 * before 2.0 shifted timestamps by its own time zone, and wrote wide decimals in the form of narrow
 * ones.
 */
bool tarn__entry_is_sound_for(const manifest_entry *entry, const tarn_type *type);

/* Whether some entry is not sound for the type. */
bool tarn__type_may_be_misstated(const tarn_type *type);

/* What an entry says of a column. Bounds borrow from the entry. False if it says nothing. */
bool tarn__entry_column_stats(const manifest_entry *entry, const file_schema *schema,
                              column_place *place, filter_stats *out);

/* What a manifest list says of a partition column in one manifest. */
bool tarn__manifest_column_stats(const manifest_meta *meta, const column_place *place,
                                 filter_stats *out);

#endif
