#include "paimon/newest.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/remedy.h"
#include "base/text.h"
#include "io/io.h"
#include "paimon/schema.h"

enum {
    LIST_FOLDERS,
    READ_SCHEMA,
    READ_SNAPSHOT,
    STEP_COUNT
};

typedef struct search {
    tarn_io *io;
    const char *branch_path;
    newest_query *query;
    tarn__arena *arena;
    newest_ids listed;
    bool is_same_schema;
    bool has_hinted_snapshot;
} search;

static tarn_status compare_schema(search *self, tarn_error *err)
{
    const newest_query *query = self->query;
    char *path = tarn__folder_id_path(self->branch_path, FOLDER_SCHEMA, query->schema_id, NULL);
    tarn__buf text = {0};
    tarn_status status = path ? tarn__io_read_all(self->io, path, MAX_SCHEMA_FILE_SIZE, &text, err)
                              : tarn__out_of_memory(err);

    self->is_same_schema =
        status == TARN_OK &&
        str_equal((tarn_str){(const char *)text.data, text.size}, query->schema_text);
    tarn__buf_free(&text);
    free(path);
    return status;
}

static tarn_status read_snapshot(search *self, int64_t id, tarn_error *err)
{
    return tarn__snapshot_read(self->io, self->branch_path, id, self->arena, &self->query->snapshot,
                               err);
}

/* The long way would only meet these again, perhaps after another long wait. */
static tarn_status if_lasting(tarn_status status)
{
    return status == TARN_ERR_UNAVAILABLE || status == TARN_ERR_CANCELLED ||
                   status == TARN_ERR_NOMEM
               ? status
               : TARN_OK;
}

static tarn_status run_step(void *user, size_t step, size_t worker, tarn_error *err)
{
    search *self = user;
    tarn_status status = TARN_OK;

    (void)worker;
    if (step == LIST_FOLDERS) {
        status = tarn__folder_list_newest(self->io, self->branch_path, &self->listed, err);
    } else if (step == READ_SCHEMA && self->query->schema_text.size) {
        status = compare_schema(self, err);
    } else if (step == READ_SNAPSHOT && self->query->snapshot_hint > 0) {
        status = read_snapshot(self, self->query->snapshot_hint, err);
        self->has_hinted_snapshot = status == TARN_OK;
    }
    return if_lasting(status);
}

tarn_status tarn__newest_find(tarn_io *io, const char *branch_path, newest_query *query,
                              tarn__arena *arena, tarn_error *err)
{
    search self = {io, branch_path, query, arena, .is_same_schema = !query->schema_text.size};
    tarn_error cause;
    tarn_status status;

    query->is_found = query->is_next_unseen = false;
    if (!tarn__io_has_keys(io, branch_path))
        return TARN_OK;
    status = tarn__parallel_for(STEP_COUNT, STEP_COUNT, run_step, &self, err);
    if (status != TARN_OK || !self.is_same_schema || self.listed.schema != query->schema_id)
        return status;
    if (self.listed.snapshot == ID_NOT_LISTED)
        status = tarn__snapshot_read_latest(io, branch_path, arena, &query->snapshot, &cause);
    else if (self.listed.snapshot == 0)
        query->snapshot = (paimon_snapshot){0};
    else if (!self.has_hinted_snapshot || self.listed.snapshot != query->snapshot_hint)
        status = read_snapshot(&self, self.listed.snapshot, &cause);
    query->is_found = status == TARN_OK && query->snapshot.schema_id <= query->schema_id;
    query->is_next_unseen = self.listed.snapshot == query->snapshot_hint;
    return if_lasting(status) == TARN_OK ? TARN_OK : tarn__fail_as(err, &cause);
}

tarn_status tarn__newest_snapshot(tarn_io *io, const char *branch_path, tarn__arena *arena,
                                  paimon_snapshot *out, tarn_error *err)
{
    newest_ids listed = {ID_NOT_LISTED, ID_NOT_LISTED};
    tarn_status status = tarn__io_has_keys(io, branch_path)
                             ? tarn__folder_list_newest(io, branch_path, &listed, err)
                             : TARN_OK;

    if (status == TARN_OK && listed.snapshot > 0)
        status = tarn__snapshot_read(io, branch_path, listed.snapshot, arena, out, err);
    if (if_lasting(status) != TARN_OK || (status == TARN_OK && listed.snapshot > 0))
        return status;
    return tarn__snapshot_read_latest(io, branch_path, arena, out, err);
}
