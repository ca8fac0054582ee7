/* tarn_index_find_idle(): two requests a table, and many tables at once. */
#include <tarn/index.h>

#include <stdlib.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "base/sized.h"
#include "catalog/name.h"
#include "index/upkeep.h"
#include "paimon/newest.h"

#define REQUESTS_PER_TABLE 2

typedef struct candidate {
    const char *path; /* NULL if its SQL rows show that there is work to do */
    index_head head;
    tarn_index_report report;
} candidate;

typedef struct idle_search {
    tarn_catalog *catalog;
    tarn_index_options options;
    candidate *tables;
    tarn_index_report **reports;
    progress_meter meter;
    tarn__arena arena;
} idle_search;

/* Whatever is wrong with a table or its index is left for its update to report. */
static tarn_status read_index(idle_search *search, object_name name, candidate *out,
                              tarn_error *err)
{
    const tarn_table table = {
        .catalog = search->catalog, .database = name.database, .name = name.name};
    bool is_complete = false;

    if (tarn__check_object(KIND_TABLE, name, NULL) != TARN_OK)
        return TARN_OK;

    tarn_status status = tarn__index_is_complete(&table, search->options.deep, &out->head,
                                                 &out->report, &is_complete, err);

    if (status == TARN_ERR_CORRUPT || status == TARN_ERR_VERSION)
        return TARN_OK;
    if (status != TARN_OK || !is_complete)
        return status;
    out->path = tarn__table_path(search->catalog, name, &search->arena);
    return out->path ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status look_at_table(void *user, size_t item, size_t worker, tarn_error *err)
{
    idle_search *search = user;
    const candidate *table = &search->tables[item];
    newest_query query = {table->head.schema_id, .snapshot_hint = table->head.snapshot_id};
    tarn__arena arena = {0};
    tarn_status status = tarn__progress_add(&search->meter, 1, err);

    (void)worker;
    if (status != TARN_OK || !table->path)
        return status;
    status = tarn__newest_find(search->catalog->io, table->path, &query, &arena, err);

    bool is_idle = status == TARN_OK && query.is_found &&
                   query.snapshot.id == table->head.snapshot_id &&
                   (query.snapshot.id == 0 || tarn__head_is_at(&table->head, &query.snapshot));

    tarn__arena_free(&arena);
    if (!is_idle)
        return status;
    search->reports[item] = malloc(sizeof table->report);
    if (!search->reports[item])
        return tarn__out_of_memory(err);
    *search->reports[item] = table->report;
    return TARN_OK;
}

static tarn_status find_idle(idle_search *search, const char *const *databases,
                             const char *const *names, size_t count, tarn_error *err)
{
    const tarn_catalog *catalog = search->catalog;
    size_t threads = tarn__io_depth(catalog->io, catalog->warehouse) / REQUESTS_PER_TABLE;

    search->tables = tarn__arena_calloc(&search->arena, count, sizeof *search->tables);
    if (!search->tables)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        tarn_status status =
            read_index(search, (object_name){databases[i], names[i]}, &search->tables[i], err);

        if (status != TARN_OK)
            return status;
    }
    tarn__progress_start(&search->meter, search->options.progress, "looking at", "tables", count);
    return tarn__parallel_for(count, threads, look_at_table, search, err);
}

tarn_status tarn_index_find_idle(tarn_catalog *catalog, const char *const *databases,
                                 const char *const *names, size_t count,
                                 const tarn_index_options *options, tarn_index_report **reports,
                                 tarn_error *err)
{
    idle_search search = {.catalog = catalog, .reports = reports};
    tarn_status status;

    if (!catalog || (count && (!databases || !names || !reports)))
        return tarn__fail(err, TARN_ERR_INVALID, "find idle tables: an argument is NULL");
    for (size_t i = 0; i < count; i++)
        reports[i] = NULL;
    status = tarn__copy_sized(&search.options, sizeof search.options, options, err);
    if (status != TARN_OK || search.options.rebuild || catalog->is_filesystem ||
        !catalog->warehouse || !tarn__io_has_keys(catalog->io, catalog->warehouse))
        return status;
    status = find_idle(&search, databases, names, count, err);
    for (size_t i = 0; status != TARN_OK && i < count; i++) {
        free(reports[i]);
        reports[i] = NULL;
    }
    tarn__arena_free(&search.arena);
    return status;
}
