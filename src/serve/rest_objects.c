/* The tables and views that a request names. */
#include "serve/rest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tarn_status open_table(const serve_request *request, tarn_table **out, tarn_error *err)
{
    const char *database = serve_param(request, "database");
    const char *object = serve_param(request, "table");
    const char *mark = strstr(object, REST_BRANCH_MARK);

    /* Spark looks for a table called `/data/x` before it reads the files there. */
    if (strchr(object, '/'))
        return serve_fail(err, TARN_ERR_NOT_FOUND, "no table or branch has a '/' in its name");
    if (!mark)
        return tarn_table_open(request->catalog, database, object, out, err);
    char *name = strndup(object, (size_t)(mark - object));
    tarn_table *table = NULL;
    tarn_status status = name ? tarn_table_open(request->catalog, database, name, &table, err)
                              : serve_out_of_memory(err);

    if (status == TARN_OK)
        status = tarn_table_open_branch(table, mark + strlen(REST_BRANCH_MARK), out, err);
    tarn_table_free(table);
    free(name);
    return status;
}

/* Java ignores a failed alter whose 404 is about anything else, such as the table's database. */
tarn_status rest_reply_no_table(serve_request *request, const tarn_error *cause)
{
    return serve_reply_error(request, 404, "TABLE", serve_param(request, "table"), "%s",
                             cause->message);
}

tarn_status rest_reply_no_snapshot(serve_request *request, int64_t id, const tarn_error *cause)
{
    char name[sizeof "-9223372036854775808"];

    (void)snprintf(name, sizeof name, "%" PRId64, id);
    return serve_reply_error(request, 404, "SNAPSHOT", id ? name : "LATEST", "%s", cause->message);
}

tarn_status rest_on_table(serve_request *request, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = open_table(request, &table, err);

    if (status != TARN_OK)
        return status == TARN_ERR_NOT_FOUND ? rest_reply_no_table(request, err) : status;
    status = request->route->on_table(request, table, err);
    tarn_table_free(table);
    if (status != TARN_ERR_NOT_FOUND)
        return status;
    switch (tarn_error_object_kind(err)) {
    case TARN_OBJECT_DATABASE:
    case TARN_OBJECT_VIEW:
        return rest_reply_no_table(request, err);
    case TARN_OBJECT_NONE:
        /* A file is missing, which a client must not take for a table that does not exist. */
        return TARN_ERR_IO;
    default:
        return status;
    }
}

tarn_status rest_get_identifier(const serve_request *request, const char *key, rest_identifier *out,
                                tarn_error *err)
{
    const char *database = serve_param(request, "database");
    json_t *identifier = NULL;
    tarn_status status = serve_get_object(request->body, key, SERVE_REQUIRED, &identifier, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_string(identifier, "database", SERVE_REQUIRED, &out->database, err);
    if (status != TARN_OK)
        return status;
    if (database && strcmp(database, out->database) != 0)
        return serve_fail(err, TARN_ERR_INVALID, "the path and \"%s\" name different databases",
                          key);
    return serve_get_string(identifier, "object", SERVE_REQUIRED, &out->name, err);
}

static bool is_about_database(const tarn_error *err, const char *database)
{
    tarn_str name = tarn_error_object_name(err);

    return tarn_error_object_kind(err) == TARN_OBJECT_DATABASE && name.size == strlen(database) &&
           strncmp(name.data, database, name.size) == 0;
}

tarn_status rest_rename(serve_request *request, rest_rename_fn rename_object, tarn_error *err)
{
    rest_identifier from, to;
    tarn_status status = rest_get_identifier(request, "source", &from, err);

    if (status != TARN_OK)
        return status;
    status = rest_get_identifier(request, "destination", &to, err);
    if (status != TARN_OK)
        return status;
    status = rename_object(request->catalog, from, to, err);
    /* A client takes any 404 to be about the source, and may ignore it. */
    if (status == TARN_ERR_NOT_FOUND && strcmp(from.database, to.database) != 0 &&
        is_about_database(err, to.database))
        return TARN_ERR_INVALID;
    return rest_change_status(status);
}

json_t *rest_location(const tarn_catalog *catalog, const char *database, const char *name)
{
    const char *warehouse = tarn_catalog_warehouse(catalog);

    if (!warehouse)
        return json_string("");
    return json_sprintf("%s/%s.db%s%s", warehouse, database, name ? "/" : "", name ? name : "");
}
