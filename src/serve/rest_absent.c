/*
 * What the catalog does not have, where an engine asks in passing and 501 would fail its query.
 * Data tokens, permissions, policies, labels and semantic views get the 501 of any unknown route.
 */
#include "serve/rest.h"

#define REST_FUNCTION REST_DATABASE "/functions/{function}"

static tarn_status reply_none(serve_request *request, const char *key, tarn_error *err)
{
    const char *database = serve_param(request, "database");
    tarn_options *properties = NULL;
    tarn_status status =
        database ? tarn_database_get(request->catalog, database, &properties, err) : TARN_OK;

    tarn_options_free(properties);
    if (status != TARN_OK)
        return status;
    return serve_reply(request, json_pack("{s:[], s:n}", key, "nextPageToken"), err);
}

static tarn_status list_functions(serve_request *request, tarn_error *err)
{
    return reply_none(request, "functions", err);
}

static tarn_status list_function_details(serve_request *request, tarn_error *err)
{
    return reply_none(request, "functionDetails", err);
}

static tarn_status find_function(serve_request *request, tarn_error *err)
{
    (void)err;
    return serve_reply_error(request, 404, "FUNCTION", serve_param(request, "function"),
                             "the catalog stores no functions");
}

static tarn_status create_function(serve_request *request, tarn_error *err)
{
    (void)request;
    return serve_fail(err, TARN_ERR_UNSUPPORTED, "the catalog stores no functions");
}

/* Whoever may read a table may read all its rows and columns. */
static tarn_status authorize_query(serve_request *request, const tarn_table *table, tarn_error *err)
{
    (void)table;
    return serve_reply(request, json_object(), err);
}

const serve_route rest_absent_routes[] = {
    {"GET", REST_ROOT "/functions", "list_all_functions", SERVE_READ, list_functions},
    {"GET", REST_DATABASE "/functions", "list_functions", SERVE_READ, list_functions},
    {"GET", REST_DATABASE "/function-details", "list_function_details", SERVE_READ,
     list_function_details},
    {"POST", REST_DATABASE "/functions", "create_function", SERVE_WRITE, create_function},
    {"GET", REST_FUNCTION, "get_function", SERVE_READ, find_function},
    {"POST", REST_FUNCTION, "alter_function", SERVE_WRITE, find_function},
    {"DELETE", REST_FUNCTION, "drop_function", SERVE_WRITE, find_function},
    {"POST", REST_TABLE "/auth", "authorize_query", SERVE_READ, rest_on_table, authorize_query},
    {0},
};
