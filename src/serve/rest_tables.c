/* Finding and listing tables. */
#include "serve/rest.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <tarn/remote.h>

#include "serve/rest_table_text.h"

static tarn_status reply_with_table(serve_request *request, const tarn_table *table,
                                    const char *name, tarn_error *err)
{
    char *text;
    tarn_status status = rest_table_text(table, name, &text, err);

    return status == TARN_OK ? serve_reply_text(request, text, strlen(text), err) : status;
}

static tarn_status describe_table(const tarn_table *table, json_t **out, tarn_error *err)
{
    char *text;
    tarn_status status = rest_table_text(table, tarn_table_name(table), &text, err);

    if (status == TARN_OK)
        status = rest_parse_stored(text, out, err);
    free(text);
    return status;
}

static tarn_status get_table(serve_request *request, const tarn_table *table, tarn_error *err)
{
    return reply_with_table(request, table, serve_param(request, "table"), err);
}

/* ---- Listings ---- */

static const char *wanted_type(const serve_request *request)
{
    const char *type = serve_query(request, "tableType");

    return type && *type ? type : NULL;
}

/* `*out` stays NULL if the table is of another type than the query asks for. */
static tarn_status open_if_wanted(const serve_request *request, rest_identifier object,
                                  tarn_table **out, tarn_error *err)
{
    const char *wanted = wanted_type(request);
    tarn_status status = tarn_table_open(request->catalog, object.database, object.name, out, err);
    const char *type = tarn_schema_option(tarn_table_schema(*out), "type");

    if (wanted && strcasecmp(wanted, type ? type : "table") != 0) {
        tarn_table_free(*out);
        *out = NULL;
    }
    return status;
}

static tarn_status describe_name(const serve_request *request, rest_identifier object,
                                 json_t **item, tarn_error *err)
{
    tarn_table *table = NULL;

    if (!wanted_type(request))
        return rest_describe_name(request, object, item, err);
    tarn_status status = open_if_wanted(request, object, &table, err);

    if (table)
        status = rest_describe_name(request, object, item, err);
    tarn_table_free(table);
    return status;
}

static tarn_status describe_details(const serve_request *request, rest_identifier object,
                                    json_t **item, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = open_if_wanted(request, object, &table, err);

    if (table)
        status = describe_table(table, item, err);
    tarn_table_free(table);
    return status;
}

static tarn_status list_tables(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"tables", "tableNamePattern", tarn_table_list,
                                         describe_name};

    return rest_list(request, &listing, err);
}

static tarn_status list_table_details(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"tableDetails", "tableNamePattern", tarn_table_list,
                                         describe_details};

    return rest_list(request, &listing, err);
}

static tarn_status list_all_tables(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"tables", "tableNamePattern", tarn_table_list,
                                         rest_describe_identifier};

    return rest_list(request, &listing, err);
}

/* ---- By id. No row holds one, so every table is opened. ---- */

static bool is_gone_or_unreadable(tarn_status status)
{
    return status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CONFLICT ||
           status == TARN_ERR_CORRUPT || status == TARN_ERR_UNSUPPORTED ||
           status == TARN_ERR_INVALID;
}

/* Keeps the table in `*found` if it has the id. */
static tarn_status consider_table(const serve_request *request, rest_identifier object,
                                  tarn_table **found, tarn_error *err)
{
    tarn_table_origin origin = TARN_INIT(tarn_table_origin);
    tarn_table *table = NULL;
    tarn_status status =
        tarn_table_open(request->catalog, object.database, object.name, &table, err);

    if (status == TARN_OK)
        status = tarn_table_get_origin(table, &origin, err);
    if (status != TARN_OK || strcmp(origin.id, serve_param(request, "id")) != 0) {
        tarn_table_free(table);
        return is_gone_or_unreadable(status) ? TARN_OK : status;
    }
    if (!*found) {
        *found = table;
        return TARN_OK;
    }
    tarn_table_free(table);
    return serve_fail(err, TARN_ERR_CONFLICT,
                      "tables %s.%s and %s.%s have the same id, as when one is a copy of the other",
                      tarn_table_database(*found), tarn_table_name(*found), object.database,
                      object.name);
}

static tarn_status search_database(const serve_request *request, const char *database,
                                   tarn_table **found, tarn_error *err)
{
    tarn_names *names = NULL;
    tarn_status status = tarn_table_list(request->catalog, database, NULL, &names, err);

    if (is_gone_or_unreadable(status))
        return TARN_OK;
    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(names); i++)
        status = consider_table(request, (rest_identifier){database, tarn_names_get(names, i)},
                                found, err);
    tarn_names_free(names);
    return status;
}

static tarn_status get_table_by_id(serve_request *request, tarn_error *err)
{
    tarn_names *databases = NULL;
    tarn_table *table = NULL;
    tarn_status status = rest_list_databases(request, NULL, 0, &databases, err);

    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(databases); i++)
        status = search_database(request, tarn_names_get(databases, i), &table, err);
    if (status != TARN_OK)
        goto done;
    if (!table) {
        status = serve_reply_error(request, 404, "TABLE", serve_param(request, "id"),
                                   "no table has that id");
        goto done;
    }
    status = reply_with_table(request, table, tarn_table_name(table), err);
done:
    tarn_table_free(table);
    tarn_names_free(databases);
    return status;
}

const serve_route rest_table_routes[] = {
    {"GET", REST_TABLE, "get_table", SERVE_READ, rest_on_table, get_table},
    {"GET", REST_DATABASE "/tables", "list_tables", SERVE_READ, list_tables},
    {"GET", REST_DATABASE "/table-details", "list_table_details", SERVE_READ, list_table_details},
    {"GET", REST_ROOT "/tables", "list_all_tables", SERVE_READ, list_all_tables},
    {"GET", REST_ROOT "/tables/id/{id}", "get_table_by_id", SERVE_READ, get_table_by_id},
    {0},
};
