/* A table's snapshots: reading them, committing one, and rolling back to one. */
#include "serve/rest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/remote.h>

/* What the protocol has for a statistic that is not known. */
#define UNKNOWN_STATISTIC (-1)

/* A client asks before every read and commit, so no manifest is read for the files' totals. */
static tarn_status get_newest(serve_request *request, const tarn_table *table, tarn_error *err)
{
    json_t *snapshot = NULL;
    tarn_status status = rest_read_snapshot(table, 0, NULL, &snapshot, err);

    if (status != TARN_OK)
        return rest_change_status(status);
    const json_t *rows = json_object_get(snapshot, "totalRecordCount");

    return serve_reply(
        request,
        json_pack("{s:{s:o, s:I, s:i, s:i, s:i}}", "snapshot", "snapshot", snapshot, "recordCount",
                  json_is_integer(rows) ? json_integer_value(rows) : UNKNOWN_STATISTIC,
                  "fileSizeInBytes", UNKNOWN_STATISTIC, "fileCount", UNKNOWN_STATISTIC,
                  "lastFileCreationTime", UNKNOWN_STATISTIC),
        err);
}

static tarn_status read_version(const tarn_table *table, const char *version, json_t **out,
                                tarn_error *err)
{
    int64_t id = 0, newest = 0;

    if (strcmp(version, "LATEST") == 0)
        return rest_read_snapshot(table, 0, NULL, out, err);
    if (strcmp(version, "EARLIEST") == 0) {
        tarn_status status = tarn_snapshot_range(table, &id, &newest, err);

        return status == TARN_OK ? rest_read_snapshot(table, id, NULL, out, err) : status;
    }
    if (rest_parse_id(version, &id) && id > 0)
        return rest_read_snapshot(table, id, NULL, out, err);
    return rest_read_snapshot(table, 0, version, out, err);
}

static tarn_status get_version(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *version = serve_param(request, "version");
    json_t *snapshot = NULL;
    tarn_status status = read_version(table, version, &snapshot, err);

    if (status == TARN_ERR_NOT_FOUND)
        return serve_reply_error(request, 404, "SNAPSHOT", version, "%s", err->message);
    if (status != TARN_OK)
        return status;
    return serve_reply(request, json_pack("{s:o}", "snapshot", snapshot), err);
}

/* The newest first. */
static tarn_status add_snapshots(const tarn_table *table, rest_page *page, tarn_error *err)
{
    int64_t oldest = 0, id = 0, before = INT64_MAX;
    size_t missing = 0;

    if (page->after && !rest_parse_id(page->after, &before))
        return serve_fail(err, TARN_ERR_INVALID, "the page token is not a snapshot's id");
    tarn_status status = tarn_snapshot_range(table, &oldest, &id, err);

    if (id >= before)
        id = before - 1;
    for (; status == TARN_OK && id > 0 && id >= oldest && !rest_page_is_full(page); id--) {
        json_t *snapshot = NULL;

        status = rest_read_snapshot(table, id, NULL, &snapshot, err);
        if (status == TARN_OK)
            status = rest_page_add(page, snapshot, json_sprintf("%" PRId64, id), err);
        /* It has just expired or been rolled back. A stray file must not make the search endless.
         */
        if (status == TARN_ERR_NOT_FOUND && ++missing == REST_MAX_PAGE_SIZE)
            return TARN_OK;
        if (status == TARN_ERR_NOT_FOUND)
            status = TARN_OK;
    }
    return status;
}

static tarn_status list_snapshots(serve_request *request, const tarn_table *table, tarn_error *err)
{
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status == TARN_OK)
        status = add_snapshots(table, &page, err);
    return rest_page_close(request, &page, "snapshots", status, err);
}

/* ---- Committing ---- */

/* `*is_same` is also true if the client gives no id. */
static tarn_status compare_table_id(const serve_request *request, const tarn_table *table,
                                    bool *is_same, tarn_error *err)
{
    tarn_table_origin origin = TARN_INIT(tarn_table_origin);
    const char *id = NULL;
    tarn_status status = serve_get_string(request->body, "tableId", SERVE_OPTIONAL, &id, err);

    *is_same = !id;
    if (status != TARN_OK || !id)
        return status;
    status = tarn_table_get_origin(table, &origin, err);
    *is_same = strcmp(id, origin.id) == 0;
    return status;
}

static tarn_status publish(const serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *base_uuid = NULL;
    json_t *snapshot = NULL;
    tarn_status status =
        serve_get_object(request->body, "snapshot", SERVE_REQUIRED, &snapshot, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_string(request->body, "baseSnapshotUuid", SERVE_OPTIONAL, &base_uuid, err);
    if (status != TARN_OK)
        return status;
    char *text = json_dumps(snapshot, JSON_INDENT(2));

    status = text ? tarn_snapshot_publish(table, text, base_uuid, err) : serve_out_of_memory(err);
    free(text);
    return status;
}

/* The request's `statistics` are not needed: the manifests say the same. */
static tarn_status commit(serve_request *request, const tarn_table *table, tarn_error *err)
{
    bool is_same_table = false;
    tarn_status status = compare_table_id(request, table, &is_same_table, err);

    if (status != TARN_OK)
        return rest_change_status(status);
    if (!is_same_table)
        return serve_reply_error(request, 404, "TABLE", serve_param(request, "table"),
                                 "the name %s.%s has come to mean another table",
                                 tarn_table_database(table), tarn_table_name(table));
    status = publish(request, table, err);
    bool has_lost =
        status == TARN_ERR_CONFLICT && tarn_error_object_kind(err) == TARN_OBJECT_SNAPSHOT;

    if (status != TARN_OK && !has_lost)
        return rest_change_status(status);
    return serve_reply(request, json_pack("{s:b}", "success", !has_lost), err);
}

/* ---- Rolling back ---- */

static tarn_status read_rollback(const json_t *body, tarn_rollback_options *options,
                                 tarn_error *err)
{
    json_t *instant = NULL;
    const char *type = NULL;
    tarn_status status =
        serve_get_integer(body, "fromSnapshot", SERVE_OPTIONAL, &options->from_snapshot, err);

    if (status != TARN_OK)
        return status;
    if (json_is_integer(json_object_get(body, "fromSnapshot")) && options->from_snapshot < 1)
        return serve_fail(err, TARN_ERR_INVALID, "\"fromSnapshot\" must be at least 1");
    status = serve_get_object(body, "instant", SERVE_REQUIRED, &instant, err);
    if (status != TARN_OK)
        return status;
    status = serve_get_string(instant, "type", SERVE_REQUIRED, &type, err);
    if (status != TARN_OK)
        return status;
    if (strcmp(type, "snapshot") == 0)
        return serve_get_integer(instant, "snapshotId", SERVE_REQUIRED, &options->snapshot, err);
    if (strcmp(type, "tag") == 0)
        return serve_get_string(instant, "tagName", SERVE_REQUIRED, &options->tag, err);
    return serve_fail(err, TARN_ERR_INVALID, "an instant's type is \"snapshot\" or \"tag\"");
}

static tarn_status roll_back(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_rollback_options options = TARN_INIT(tarn_rollback_options);
    int64_t oldest = 0, newest = 0;
    tarn_status status = read_rollback(request->body, &options, err);

    if (status != TARN_OK)
        return status;
    status = tarn_table_rollback(table, &options, NULL, err);
    if (status == TARN_ERR_NOT_FOUND && tarn_error_object_kind(err) == TARN_OBJECT_SNAPSHOT)
        return rest_reply_no_snapshot(request, options.snapshot, err);
    /* In the words by which Paimon's suite for catalogs knows this refusal. */
    if (status == TARN_ERR_CONFLICT && options.from_snapshot &&
        tarn_snapshot_range(table, &oldest, &newest, NULL) == TARN_OK &&
        newest != options.from_snapshot)
        return serve_reply_error(request, 409, "SNAPSHOT", NULL,
                                 "Latest snapshot %" PRId64 " is not %" PRId64, newest,
                                 options.from_snapshot);
    return status;
}

const serve_route rest_snapshot_routes[] = {
    {"GET", REST_TABLE "/snapshot", "get_newest_snapshot", SERVE_READ, rest_on_table, get_newest},
    {"GET", REST_TABLE "/snapshots", "list_snapshots", SERVE_READ, rest_on_table, list_snapshots},
    {"GET", REST_TABLE "/snapshots/{version}", "get_snapshot", SERVE_READ, rest_on_table,
     get_version},
    {"POST", REST_TABLE "/commit", "commit", SERVE_WRITE, rest_on_table, commit},
    {"POST", REST_TABLE "/rollback", "rollback", SERVE_WRITE, rest_on_table, roll_back},
    {0},
};
