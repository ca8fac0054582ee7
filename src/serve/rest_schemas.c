/* A table's schemas, as they are stored, and rolling back to one. */
#include "serve/rest.h"

#include <inttypes.h>
#include <string.h>

#include <tarn/remote.h>

static tarn_status read_schema(const tarn_table *table, int64_t id, json_t **out, tarn_error *err)
{
    tarn_schema *schema = NULL;
    tarn_status status = tarn_table_read_schema(table, id, &schema, err);

    if (status == TARN_OK)
        status = rest_parse_stored(tarn_schema_json(schema), out, err);
    tarn_schema_free(schema);
    return status;
}

static tarn_status get_schema(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *version = serve_param(request, "version");
    json_t *schema = NULL;
    int64_t id = 0;

    if (strcmp(version, "LATEST") == 0)
        id = tarn_schema_id(tarn_table_schema(table));
    else if (strcmp(version, "EARLIEST") != 0 && !rest_parse_id(version, &id))
        return serve_fail(err, TARN_ERR_INVALID, "a schema's version is EARLIEST, LATEST or an id");
    tarn_status status = read_schema(table, id, &schema, err);

    if (status == TARN_ERR_NOT_FOUND)
        return serve_reply_error(request, 404, "SCHEMA", version, "%s", err->message);
    if (status != TARN_OK)
        return status;
    return serve_reply(request, json_pack("{s:o}", "schema", schema), err);
}

/* The newest first. */
static tarn_status add_schemas(const tarn_table *table, rest_page *page, tarn_error *err)
{
    int64_t id = tarn_schema_id(tarn_table_schema(table)), before = INT64_MAX;
    tarn_status status = TARN_OK;

    if (page->after && !rest_parse_id(page->after, &before))
        return serve_fail(err, TARN_ERR_INVALID, "the page token is not a schema's id");
    if (id >= before)
        id = before - 1;
    for (; status == TARN_OK && id >= 0 && !rest_page_is_full(page); id--) {
        json_t *schema = NULL;

        status = read_schema(table, id, &schema, err);
        if (status == TARN_OK)
            status = rest_page_add(page, schema, json_sprintf("%" PRId64, id), err);
    }
    return status;
}

static tarn_status list_schemas(serve_request *request, const tarn_table *table, tarn_error *err)
{
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status == TARN_OK)
        status = add_schemas(table, &page, err);
    return rest_page_close(request, &page, "schemas", status, err);
}

static tarn_status roll_back(serve_request *request, const tarn_table *table, tarn_error *err)
{
    int64_t id = 0;
    tarn_status status = serve_get_integer(request->body, "schemaId", SERVE_REQUIRED, &id, err);

    if (status != TARN_OK)
        return status;
    status = tarn_table_rollback_schema(table, id, err);
    /* A client takes any 404 here to be about the table. */
    if (status == TARN_ERR_NOT_FOUND && tarn_error_object_kind(err) == TARN_OBJECT_NONE)
        return TARN_ERR_INVALID;
    if (status != TARN_ERR_CONFLICT || tarn_error_object_kind(err) != TARN_OBJECT_SNAPSHOT)
        return status;
    /* In the words by which Paimon's suite for catalogs knows it. The message ends with the id. */
    return serve_reply_error(request, 409, "SCHEMA", NULL,
                             "Cannot rollback to schema %" PRId64
                             ", schema%s is still referenced by snapshots/tags/changelogs: %s",
                             id, strrchr(err->message, ' '), err->message);
}

const serve_route rest_schema_routes[] = {
    {"GET", REST_TABLE "/schemas", "list_schemas", SERVE_READ, rest_on_table, list_schemas},
    {"GET", REST_TABLE "/schemas/{version}", "get_schema", SERVE_READ, rest_on_table, get_schema},
    {"POST", REST_TABLE "/rollback-schema", "rollback_schema", SERVE_WRITE, rest_on_table,
     roll_back},
    {0},
};
