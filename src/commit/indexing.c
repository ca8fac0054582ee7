#include "commit/indexing.h"

#include <inttypes.h>

#include "paimon/manifest_format.h"

/* Past this much, the facts of finished files go to the index ahead of the commit. */
#define MAX_HELD_FACTS ((size_t)32 << 20)

static void drop_files(commit_indexing *indexing)
{
    for (size_t i = 0; i < BUF_COUNT(&indexing->files, recorded_file); i++)
        tarn__facts_free((file_facts *)BUF_ITEMS(&indexing->files, recorded_file)[i].facts);
    tarn__buf_clear(&indexing->files);
    tarn__arena_reset(&indexing->arena);
    indexing->size = 0;
}

/* After one failure the rest is left to the next update of the index. */
static void record_files(commit_indexing *indexing, const published_snapshot *published)
{
    tarn_error error;

    if (indexing->error.status == TARN_OK &&
        tarn__index_record_commit(indexing->table, BUF_ITEMS(&indexing->files, recorded_file),
                                  BUF_COUNT(&indexing->files, recorded_file), published,
                                  &error) != TARN_OK)
        indexing->error = error;
    drop_files(indexing);
}

tarn_status tarn__indexing_add(commit_indexing *indexing, const manifest_entry *entry,
                               file_facts *facts, tarn_error *err)
{
    stored_entry *copy;

    if (!indexing->table->catalog) {
        tarn__facts_free(facts);
        return TARN_OK;
    }
    copy = tarn__arena_memdup(&indexing->arena, &(stored_entry){.entry = *entry}, sizeof *copy);
    if (!copy || !tarn__avro_record_keep(&tarn__entry_record, copy, &indexing->arena) ||
        !tarn__buf_append(&indexing->files, &(recorded_file){&copy->entry, facts},
                          sizeof(recorded_file))) {
        tarn__facts_free(facts);
        return tarn__out_of_memory(err);
    }
    indexing->size += (facts ? tarn__facts_size(facts) : 0) + 2 * entry->value_stats.max.size;
    if (indexing->size > MAX_HELD_FACTS)
        record_files(indexing, NULL);
    return TARN_OK;
}

void tarn__indexing_finish(commit_indexing *indexing, const published_snapshot *published)
{
    const tarn_table *table = indexing->table;

    if (!table->catalog)
        return;
    record_files(indexing, published);
    if (indexing->error.status != TARN_OK)
        tarn__advise(table->catalog, TARN_REMEDY_DEEP_INDEX,
                     "snapshot %" PRId64 " of %s.%s is committed, but is not in the index until "
                     "a deep update: %s",
                     published->snapshot->id, table->database, table->name,
                     indexing->error.message);
}

void tarn__indexing_free(commit_indexing *indexing)
{
    drop_files(indexing);
    tarn__buf_free(&indexing->files);
    tarn__arena_free(&indexing->arena);
}
