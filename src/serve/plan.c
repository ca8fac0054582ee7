/* POST /tarn/v1/plan: the files of one exact snapshot that a filter needs. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/plan.h>
#include <tarn/versions.h>

#include "serve/filter_tree.h"
#include "serve/json_text.h"
#include "serve/routes.h"
#include "serve/service.h"

#define ANY_SCHEMA (-1)

typedef struct snapshot_identity {
    int64_t id; /* 0 for none */
    const char *base_list;
    const char *delta_list;
} snapshot_identity;

typedef struct plan_request {
    const char *database;
    const char *table;
    const char *branch;
    const char *tag;
    snapshot_identity snapshot;
    int64_t schema_id;
    tarn_filter *filter;
    bool wants_only_names;
} plan_request;

/* ---- The request ---- */

static tarn_status check_members(json_t *body, tarn_error *err)
{
    static const char *const MEMBERS[] = {"database", "table", "branch", "tag",   "snapshot",
                                          "schemaId", "where", "filter", "detail"};

    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        const char *key = json_object_iter_key(at);
        bool is_known = false;

        for (size_t i = 0; i < sizeof MEMBERS / sizeof *MEMBERS; i++)
            is_known |= strcmp(key, MEMBERS[i]) == 0;
        if (!is_known)
            return serve_fail(err, TARN_ERR_INVALID, "a plan request has no member '%.100s'", key);
    }
    return TARN_OK;
}

static tarn_status read_names(const json_t *body, plan_request *out, tarn_error *err)
{
    const char *detail = "files";
    const struct {
        const char *key;
        serve_need need;
        const char **value;
    } members[] = {
        {"database", SERVE_REQUIRED, &out->database}, {"table", SERVE_REQUIRED, &out->table},
        {"branch", SERVE_OPTIONAL, &out->branch},     {"tag", SERVE_OPTIONAL, &out->tag},
        {"detail", SERVE_OPTIONAL, &detail},
    };

    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        tarn_status status =
            serve_get_string(body, members[i].key, members[i].need, members[i].value, err);

        if (status != TARN_OK)
            return status;
    }
    out->wants_only_names = strcmp(detail, "names") == 0;
    if (!out->wants_only_names && strcmp(detail, "files") != 0)
        return serve_fail(err, TARN_ERR_INVALID, "'detail' must be \"files\" or \"names\"");
    return TARN_OK;
}

static tarn_status read_snapshot(const json_t *body, snapshot_identity *out, tarn_error *err)
{
    json_t *snapshot = NULL;
    tarn_status status = serve_get_object(body, "snapshot", SERVE_OPTIONAL, &snapshot, err);

    if (status != TARN_OK || !snapshot)
        return status;
    *out = (snapshot_identity){json_integer_value(json_object_get(snapshot, "id")),
                               json_string_value(json_object_get(snapshot, "baseManifestList")),
                               json_string_value(json_object_get(snapshot, "deltaManifestList"))};
    if (out->id < 1 || !out->base_list || !out->delta_list)
        return serve_fail(err, TARN_ERR_INVALID,
                          "'snapshot' needs an 'id' from 1, a 'baseManifestList' and a "
                          "'deltaManifestList'");
    return TARN_OK;
}

static tarn_status read_schema_id(const json_t *body, int64_t *id, tarn_error *err)
{
    tarn_status status = serve_get_integer(body, "schemaId", SERVE_OPTIONAL, id, err);

    if (status == TARN_OK && json_integer_value(json_object_get(body, "schemaId")) < 0)
        return serve_fail(err, TARN_ERR_INVALID, "'schemaId' must not be negative");
    return status;
}

static tarn_status read_filter(const json_t *body, tarn_filter **out, tarn_error *err)
{
    const char *text = NULL;
    json_t *tree = NULL;
    tarn_status status = serve_get_string(body, "where", SERVE_OPTIONAL, &text, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_object(body, "filter", SERVE_OPTIONAL, &tree, err);
    if (status != TARN_OK)
        return status;
    if (text && tree)
        return serve_fail(err, TARN_ERR_INVALID, "give 'where' or 'filter', not both");
    if (tree)
        return serve_filter_from_tree(tree, out, err);
    return text ? tarn_filter_parse(text, out, err) : TARN_OK;
}

static tarn_status read_request(json_t *body, plan_request *out, tarn_error *err)
{
    tarn_status status = check_members(body, err);

    if (status != TARN_OK)
        return status;
    status = read_names(body, out, err);
    if (status != TARN_OK)
        return status;
    status = read_snapshot(body, &out->snapshot, err);
    if (status != TARN_OK)
        return status;
    status = read_schema_id(body, &out->schema_id, err);
    return status == TARN_OK ? read_filter(body, &out->filter, err) : status;
}

/* ---- Planning ---- */

static tarn_status open_table(tarn_catalog *catalog, const plan_request *wanted, tarn_table **out,
                              tarn_error *err)
{
    tarn_status status = tarn_table_open(catalog, wanted->database, wanted->table, out, err);
    tarn_table *main_branch = *out;

    if (status != TARN_OK || !wanted->branch)
        return status;
    status = tarn_table_open_branch(main_branch, wanted->branch, out, err);
    tarn_table_free(main_branch);
    return status;
}

static snapshot_identity snapshot_of(const tarn_plan *plan)
{
    return (snapshot_identity){tarn_plan_snapshot(plan), tarn_plan_base_manifest_list(plan),
                               tarn_plan_delta_manifest_list(plan)};
}

static bool is_same_snapshot(snapshot_identity a, snapshot_identity b)
{
    return a.id == b.id && (!a.id || (strcmp(a.base_list, b.base_list) == 0 &&
                                      strcmp(a.delta_list, b.delta_list) == 0));
}

static bool has_wanted_schema(const plan_request *wanted, const tarn_plan *plan)
{
    return wanted->schema_id == ANY_SCHEMA ||
           wanted->schema_id == tarn_schema_id(tarn_plan_schema(plan));
}

static tarn_status read_stored(const tarn_table *table, const plan_request *wanted, json_t **json,
                               tarn_error *err)
{
    char *text;
    tarn_status status =
        tarn_snapshot_json(table, wanted->tag ? 0 : wanted->snapshot.id, wanted->tag, &text, err);

    if (status != TARN_OK)
        return status;
    status = serve_json_parse(text, strlen(text), json, err);
    tarn_free(text);
    return status == TARN_ERR_INVALID ? serve_fail(err, TARN_ERR_CORRUPT, "a snapshot is damaged")
                                      : status;
}

static tarn_status other_snapshot(const plan_request *wanted, tarn_error *err)
{
    return serve_fail(err, TARN_ERR_CONFLICT,
                      "table %s.%s: snapshot %" PRId64 " is not the one that the request "
                      "describes; the table was rolled back, or is another of the same name",
                      wanted->database, wanted->table, wanted->snapshot.id);
}

static tarn_status other_schema(const plan_request *wanted, tarn_error *err)
{
    return serve_fail(err, TARN_ERR_CONFLICT,
                      "table %s.%s: cannot plan with schema %" PRId64 ": only the newest snapshot "
                      "is planned with the newest schema, and any other with its own",
                      wanted->database, wanted->table, wanted->schema_id);
}

/*
 * The library plans a snapshot that is named with that snapshot's schema, and otherwise the newest
 * snapshot with the newest schema. Choose the one that can give the schema that is wanted.
 */
static tarn_status should_name_snapshot(const tarn_table *table, const plan_request *wanted,
                                        bool *should_name, tarn_error *err)
{
    json_t *stored = NULL;

    *should_name = wanted->snapshot.id || wanted->tag;
    /* While a table has only its first schema, the two are the same. */
    if (!*should_name || wanted->schema_id == ANY_SCHEMA ||
        tarn_schema_id(tarn_table_schema(table)) == 0)
        return TARN_OK;
    tarn_status status = read_stored(table, wanted, &stored, err);

    *should_name = json_integer_value(json_object_get(stored, "schemaId")) == wanted->schema_id;
    json_decref(stored);
    if (status == TARN_OK && !*should_name &&
        (!wanted->snapshot.id || wanted->schema_id != tarn_schema_id(tarn_table_schema(table))))
        return other_schema(wanted, err);
    return status;
}

static bool is_still_wanted(void *service, const tarn_progress_report *report)
{
    (void)report;
    return !((serve_service *)service)->is_cancelled;
}

/* The checks are of the finished plan, so nothing can change between them and it. */
static tarn_status make_plan(serve_service *service, const tarn_table *table,
                             const plan_request *wanted, tarn_plan **plan, tarn_error *err)
{
    tarn_plan_options options = TARN_INIT(tarn_plan_options);
    bool is_named;
    tarn_status status = should_name_snapshot(table, wanted, &is_named, err);

    if (status != TARN_OK)
        return status;
    options.filter = wanted->filter;
    options.tag = is_named ? wanted->tag : NULL;
    options.snapshot = is_named && !wanted->tag ? wanted->snapshot.id : 0;
    options.progress = (tarn_progress){is_still_wanted, service};
    status = tarn_plan_create(table, &options, plan, err);
    if (status != TARN_OK)
        return status;
    if (wanted->snapshot.id && !is_same_snapshot(wanted->snapshot, snapshot_of(*plan)))
        return is_named ? other_snapshot(wanted, err) : other_schema(wanted, err);
    return has_wanted_schema(wanted, *plan) ? TARN_OK : other_schema(wanted, err);
}

/* ---- The answer ---- */

/* A message may have been cut inside a character, so it is mended. A file's name never is. */
static void add_message(serve_text *text, const char *key, const char *message)
{
    json_t *mended = message ? serve_json_text(message, strlen(message)) : NULL;

    serve_text_add(text, ",%s:%s", key, json_string_value(mended));
    json_decref(mended);
}

static void add_summary(serve_text *text, const tarn_table *table, const tarn_plan *plan)
{
    snapshot_identity planned = snapshot_of(plan);

    serve_text_add(text, "{'location':%s,'snapshot':", tarn_table_path(table));
    if (planned.id)
        serve_text_add(text, "{'id':%d,'baseManifestList':%s,'deltaManifestList':%s}", planned.id,
                       planned.base_list, planned.delta_list);
    else
        serve_text_add(text, "null");
    serve_text_add(text, ",'schemaId':%d,'filesTotal':%d,'filesKept':%d",
                   tarn_schema_id(tarn_plan_schema(plan)), tarn_plan_files_total(plan),
                   (int64_t)tarn_plan_file_count(plan));
    add_message(text, "warning", tarn_plan_warning(plan));
    add_message(text, "hint", tarn_plan_hint(plan));
}

static void add_names(serve_text *text, const tarn_plan *plan)
{
    size_t count = tarn_plan_file_count(plan);

    if ((int64_t)count == tarn_plan_files_total(plan)) {
        serve_text_add(text, ",'fileNames':null");
        return;
    }
    serve_text_add(text, ",'fileNames':[");
    for (size_t i = 0; i < count; i++)
        serve_text_add(text, i ? ",%s" : "%s", tarn_plan_file_name(plan, i));
    serve_text_add(text, "]");
}

static void add_files(serve_text *text, const tarn_plan *plan)
{
    size_t position = 0;

    serve_text_add(text, ",'files':[");
    for (size_t number = 0; number < tarn_plan_split_count(plan); number++) {
        const tarn_split *split = tarn_plan_split(plan, number);

        for (size_t i = 0; i < split->file_count; i++, position++) {
            const tarn_file *file = split->files[i];

            serve_text_add(text, position ? ",{" : "{");
            serve_text_add(text,
                           "'name':%s,'path':%s,'rows':%d,'bytes':%d,'split':%d,'rawReadable':%b}",
                           tarn_plan_file_name(plan, position), file->path, file->rows, file->bytes,
                           (int64_t)number, split->raw_readable);
        }
    }
    serve_text_add(text, "]");
}

static tarn_status reply_with_plan(serve_request *request, const tarn_table *table,
                                   const tarn_plan *plan, bool wants_only_names, tarn_error *err)
{
    serve_text text = {0};

    add_summary(&text, table, plan);
    if (wants_only_names)
        add_names(&text, plan);
    else
        add_files(&text, plan);
    serve_text_add(&text, "}");
    if (!text.has_failed)
        return serve_reply_text(request, text.data, text.size, err);
    free(text.data);
    return serve_fail(err, TARN_ERR_IO,
                      "cannot write the plan: a file's path is not UTF-8, or memory ran out");
}

static tarn_status answer(serve_request *request, const plan_request *wanted, tarn_error *err)
{
    serve_service *service = request->service;
    tarn_table *table = NULL;
    tarn_plan *plan = NULL;
    tarn_status status = open_table(request->catalog, wanted, &table, err);

    if (status != TARN_OK)
        goto done;
    status = make_plan(service, table, wanted, &plan, err);
    if (status != TARN_OK)
        goto done;
    status = reply_with_plan(request, table, plan, wanted->wants_only_names, err);
    if (status == TARN_OK)
        serve_metrics_count_plan(service->metrics, (uint64_t)tarn_plan_files_total(plan),
                                 tarn_plan_file_count(plan));
done:
    tarn_plan_free(plan);
    tarn_table_free(table);
    return status;
}

static tarn_status post_plan(serve_request *request, tarn_error *err)
{
    plan_request wanted = {.schema_id = ANY_SCHEMA};
    tarn_status status = read_request(request->body, &wanted, err);

    if (status != TARN_OK)
        return status;
    while (sem_wait(&request->service->plan_slots) != 0 && errno == EINTR)
        continue;
    status = answer(request, &wanted, err);
    (void)sem_post(&request->service->plan_slots);
    tarn_filter_free(wanted.filter);
    return status;
}

const serve_route serve_plan_routes[] = {
    {"POST", "/tarn/v1/plan", "plan", SERVE_READ, post_plan},
    {0},
};
