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
    LOOK_FOR_NEXT,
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
    bool has_next; /* both are false if that is unknown */
    bool lacks_next;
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

/*
 * A snapshot names files that no other table has, and the schema that it uses cannot change. So if
 * the one that was seen is still there, the schema need not be read.
 */
static bool may_prove_schema(const newest_query *query)
{
    const paimon_snapshot *seen = query->seen;

    return seen && seen->id > 0 && seen->id == query->snapshot_hint &&
           seen->schema_id == query->schema_id;
}

static tarn_status confirm_schema(search *self, tarn_error *err)
{
    self->is_same_schema = self->has_hinted_snapshot &&
                           tarn__snapshot_is_same(&self->query->snapshot, self->query->seen);
    return self->is_same_schema ? TARN_OK : compare_schema(self, err);
}

static tarn_status read_snapshot(search *self, int64_t id, tarn_error *err)
{
    return tarn__snapshot_read(self->io, self->branch_path, id, self->arena, &self->query->snapshot,
                               err);
}

static tarn_status look_for_next(search *self, tarn_error *err)
{
    int64_t id = self->query->snapshot_hint + 1;
    char *path = tarn__folder_id_path(self->branch_path, FOLDER_SNAPSHOT, id, NULL);
    tarn_status status = path ? tarn__io_file_exists(self->io, path, &self->has_next, err)
                              : tarn__out_of_memory(err);

    self->lacks_next = status == TARN_OK && !self->has_next;
    free(path);
    return status;
}

/* Whether a snapshot has been read that is newer than all that the listing showed. */
static bool is_listing_behind(const search *self)
{
    int64_t hint = self->query->snapshot_hint;

    return (self->has_hinted_snapshot && self->listed.snapshot < hint) ||
           (self->has_next && self->listed.snapshot <= hint);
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
    } else if (step == READ_SCHEMA && self->query->schema_text.size &&
               !may_prove_schema(self->query)) {
        status = compare_schema(self, err);
    } else if (step == READ_SNAPSHOT && self->query->snapshot_hint > 0) {
        status = read_snapshot(self, self->query->snapshot_hint, err);
        self->has_hinted_snapshot = status == TARN_OK;
    } else if (step == LOOK_FOR_NEXT) {
        status = look_for_next(self, err);
    }
    return if_lasting(status);
}

tarn_status tarn__newest_find(tarn_io *io, const char *branch_path, newest_query *query,
                              tarn__arena *arena, tarn_error *err)
{
    search self = {io, branch_path, query, arena, .is_same_schema = !query->schema_text.size};
    size_t steps = query->will_publish ? STEP_COUNT : LOOK_FOR_NEXT;
    tarn_error cause;
    tarn_status status;

    query->is_found = query->is_next_unseen = false;
    if (!tarn__io_has_keys(io, branch_path))
        return TARN_OK;
    status = tarn__parallel_for(steps, steps, run_step, &self, err);
    if (status == TARN_OK && may_prove_schema(query))
        status = if_lasting(confirm_schema(&self, err));
    if (status != TARN_OK || !self.is_same_schema || self.listed.schema != query->schema_id)
        return status;
    if (is_listing_behind(&self))
        self.listed.snapshot = ID_NOT_LISTED;
    if (self.listed.snapshot == ID_NOT_LISTED)
        status = tarn__snapshot_read_latest(io, branch_path, arena, &query->snapshot, &cause);
    else if (self.listed.snapshot == 0)
        query->snapshot = (paimon_snapshot){0};
    else if (!self.has_hinted_snapshot || self.listed.snapshot != query->snapshot_hint)
        status = read_snapshot(&self, self.listed.snapshot, &cause);
    query->is_found = status == TARN_OK && query->snapshot.schema_id <= query->schema_id;
    query->is_next_unseen = self.lacks_next && self.listed.snapshot == query->snapshot_hint;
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
