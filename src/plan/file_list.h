/* The files of a snapshot that a filter leaves, described as the public API describes them. */
#ifndef TARN_PLAN_FILE_LIST_H
#define TARN_PLAN_FILE_LIST_H

#include <tarn/remedy.h>

#include "base/progress.h"
#include "paimon/deletion_vectors.h"
#include "plan/pruner.h"

typedef struct listed_file {
    tarn_file file;
    prune_result pruning; /* a file that is ruled out stays if it may be needed for a merge */
    int64_t number;       /* in the index, or NO_FILE */
    size_t position;      /* in the list */
    size_t partition_number;
    tarn_bytes partition; /* this and `name` are as in its manifest entry */
    const char *name;
    const tarn_bytes *keys; /* the least and the greatest, if files are merged */
    bool lacks_variants;
    /* That writer repeats keys within a file, and at first hashed them in its own way. */
    bool is_of_early_pypaimon;
} listed_file;

/* Set the first members, and leave the rest zero. */
typedef struct file_list {
    table_state state;
    file_pruner *pruner;        /* or NULL */
    const bound_filter *filter; /* the pruner's, if a hint about it is wanted */
    tarn_plan_tally *tallies;   /* when explaining: of each term */
    bool explains;
    bool ignores_index;
    bool is_merged;        /* files are only ruled out by their keys, and fully checked for later */
    bool hides_level_zero; /* leave out what Paimon's readers ignore */
    bool hides_postponed;
    size_t term_count;
    tarn_progress progress;

    /* Results. */
    tarn__buf files; /* listed_file *, oldest first */
    int64_t files_total;
    tarn_plan_tally hidden;
    int64_t index_id;    /* that the files' numbers are of */
    const char *warning; /* why the index was not used, or NULL */
    tarn_remedy warning_remedy;
    const char *hint; /* see plan/hint.h; or NULL */

    tarn__arena arena;
    tarn__map partitions;
    tarn__buf known_partitions; /* by number */
    size_t last_partition;
    tarn__buf folder; /* of that partition and `last_bucket`, or empty */
    int64_t last_bucket;
    tarn__map layouts;              /* a schema's id and shredding ids */
    tarn__buf layout_columns;       /* tarn_shredding ** */
    const file_schema *last_schema; /* these three are of the layout that was last met */
    tarn__buf last_ids;
    const tarn_shredding *const *last_columns;
    tarn__buf unnamed; /* shreddings whose JSON is still to be fetched */
    deletion_vectors vectors;
    bool has_vectors;
    tarn__buf scratch;
    progress_meter meter;
} file_list;

/* Fill in the results, from the index as far as it goes and from the manifests for the rest. */
tarn_status tarn__file_list_fill(file_list *files, tarn_error *err);

/* Frees the state and the pruner too. */
void tarn__file_list_free(file_list *files);

static inline size_t file_list_count(const file_list *files)
{
    return BUF_COUNT(&files->files, listed_file *);
}

static inline listed_file **file_list_items(const file_list *files)
{
    return BUF_ITEMS(&files->files, listed_file *);
}

static inline void tally_add(tarn_plan_tally *tally, int64_t bytes)
{
    tally->files++;
    tally->bytes = bytes > INT64_MAX - tally->bytes ? INT64_MAX : tally->bytes + bytes;
}

/* ---- For the search ---- */

/* Forget all files, to start again. */
void tarn__file_list_clear(file_list *files);

/* Make room for `count` files that are all likely to be kept. */
tarn_status tarn__file_list_reserve(file_list *files, int64_t count, tarn_error *err);

/* Check a live file, and keep it or count it. `leaf` and `record` are NULL if it is not indexed. */
tarn_status tarn__file_list_offer(file_list *files, const manifest_entry *entry,
                                  const index_node *leaf, unsigned slot, const file_record *record,
                                  tarn_error *err);

/* Fetch the shredding schemas of the files kept since the last call. */
tarn_status tarn__file_list_name_shreddings(file_list *files, sql_txn *txn, tarn_error *err);

/* A file's `shredding`, with every `type_json` NULL. NULL when out of memory. */
tarn_shredding **tarn__new_shreddings(variant_columns variants, tarn__arena *arena);

#endif
