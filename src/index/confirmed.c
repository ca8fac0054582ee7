#include "index/confirmed.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "catalog/directory.h"
#include "io/path.h"
#include "paimon/newest.h"

/* Commits may come so fast that no two readings agree. Each of them is then right. */
#define MAX_READINGS 8

/* How long two changes to a directory may get the same time: by the clock's tick, or the disk's. */
#define FINE_TIME_MILLIS 50
#define COARSE_TIME_MILLIS 3000

typedef struct reading {
    tarn_status status;
    tarn_schema *schema;
    paimon_snapshot snapshot;
} reading;

static bool same_schema(const tarn_schema *a, const tarn_schema *b)
{
    if (!a || !b)
        return a == b;
    return str_equal((tarn_str){a->json, a->json_size}, (tarn_str){b->json, b->json_size});
}

static bool readings_agree(const reading *a, const reading *b)
{
    if (a->status != b->status || !same_schema(a->schema, b->schema))
        return false;
    return a->status != TARN_OK ||
           (a->snapshot.id == b->snapshot.id &&
            (!a->snapshot.id || strcmp(a->snapshot.delta_list, b->snapshot.delta_list) == 0));
}

/* Whether a rename could have led to this outcome. */
static bool needs_confirming(const tarn_table *table, tarn_status status)
{
    return (status == TARN_OK || status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT) &&
           !tarn__io_is_object_store(table->io, branch_path_of(table));
}

static reading read_once(const tarn_table *table, int64_t id, const char *tag, tarn__arena *arena,
                         tarn_error *err)
{
    reading got = {0};

    got.status = tarn__schema_read_cached(table->io, branch_path_of(table), table->catalog->schemas,
                                          &got.schema, err);
    if (got.status == TARN_ERR_NOT_FOUND)
        tarn__error_prefix(err, "it has been renamed or dropped since it was opened");
    if (got.status == TARN_OK)
        got.status = tarn__snapshot_resolve(table->io, branch_path_of(table), id, tag, arena,
                                            &got.snapshot, err);
    return got;
}

/* An object store's table is removed file by file, after its row and with a schema file last. */
static tarn_status check_still_listed(const tarn_table *table, tarn_error *err)
{
    tarn_table *again;
    tarn_status status = tarn_table_open(table->catalog, table->database, table->name, &again, err);

    tarn_table_free(again);
    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail(err, status, "it has been renamed or dropped since it was opened");
    return status;
}

/*
 * When the entries of the database's directory last changed, as they do whenever a table is
 * renamed, dropped or created. It is 0 if that is unknown, or so recent that another change might
 * not show.
 */
static int64_t time_of_last_move(const tarn_table *table)
{
    if (table->branch || !tarn__io_is_local(table->io, table->path))
        return 0;

    char *directory = tarn__path_parent(table->path);
    int64_t now = tarn__wall_millis();
    tarn_file_info info = {0};

    if (directory && tarn__io_stat(table->io, directory, true, &info, NULL) != TARN_OK)
        info.modified_millis = 0;
    free(directory);

    int64_t margin = info.modified_millis % 1000 ? FINE_TIME_MILLIS : COARSE_TIME_MILLIS;

    return info.modified_millis < now - margin ? info.modified_millis : 0;
}

/* On S3, for a table that has not been altered since it was opened. Else `*newest` stays NULL. */
static tarn_status find_by_listing(const tarn_table *table, tarn__arena *arena,
                                   tarn_schema **newest, paimon_snapshot *out, tarn_error *err)
{
    const tarn_schema *schema = table->schema;
    newest_query query = {schema->id, {schema->json, schema->json_size}};
    tarn_status status = tarn__newest_find(table->io, branch_path_of(table), &query, arena, err);

    if (status != TARN_OK || !query.is_found)
        return status;
    *newest = tarn__schema_share(schema);
    *out = query.snapshot;
    return out->id ? TARN_OK : check_still_listed(table, err);
}

tarn_status tarn__confirmed_snapshot(const tarn_table *table, int64_t id, const char *tag,
                                     tarn__arena *arena, tarn_schema **newest, paimon_snapshot *out,
                                     tarn_error *err)
{
    *newest = NULL;
    *out = (paimon_snapshot){0};

    tarn_status status = id || tag ? TARN_OK : find_by_listing(table, arena, newest, out, err);

    if (status != TARN_OK || *newest)
        return status;

    int64_t moved_at = time_of_last_move(table);
    reading last = read_once(table, id, tag, arena, err);
    /* Java drops a table file by file, so one without a snapshot is always looked at again. */
    bool is_unmoved = moved_at && last.status == TARN_OK && last.snapshot.id &&
                      time_of_last_move(table) == moved_at;
    bool is_agreed = is_unmoved;

    for (int i = 1; i < MAX_READINGS && !is_agreed && needs_confirming(table, last.status); i++) {
        reading next = read_once(table, id, tag, arena, err);

        is_agreed = readings_agree(&last, &next);
        tarn_schema_free(last.schema);
        last = next;
    }
    *newest = last.schema;
    *out = last.snapshot;
    if (last.status != TARN_OK || is_unmoved)
        return last.status;
    if (tarn__io_is_object_store(table->io, branch_path_of(table)))
        return out->id ? TARN_OK : check_still_listed(table, err);
    return tarn__directory_check_unmoved(table->io, branch_path_of(table),
                                         tarn__schema_identity(*newest), err);
}

tarn_status tarn__confirmed_schema(const tarn_table *table, const tarn_schema *known, int64_t id,
                                   tarn_schema **out, tarn_error *err)
{
    tarn_status status = tarn__schema_read(table->io, branch_path_of(table), id, out, err);

    if (status != TARN_OK || !needs_confirming(table, status))
        return status;
    status = tarn__directory_check_unmoved(table->io, branch_path_of(table),
                                           tarn__schema_identity(known), err);
    if (status == TARN_OK)
        status = tarn__directory_check_unmoved(table->io, branch_path_of(table),
                                               tarn__schema_identity(*out), err);
    if (status != TARN_OK) {
        tarn_schema_free(*out);
        *out = NULL;
    }
    return status;
}
