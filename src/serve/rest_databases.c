/* The catalog's configuration, and its databases. */
#include "serve/rest.h"

#include <stdlib.h>
#include <string.h>

/* Clients encode `warehouse` once or twice. The server has one catalog, so it is not looked at. */
static tarn_status get_config(serve_request *request, tarn_error *err)
{
    return serve_reply(
        request, json_pack("{s:{s:s}, s:{}}", "defaults", "prefix", "tarn", "overrides"), err);
}

static tarn_status list_databases(serve_request *request, tarn_error *err)
{
    tarn_names *names = NULL;
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status == TARN_OK)
        status = rest_list_databases(request, page.after, page.size, &names, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(names); i++) {
        const char *name = tarn_names_get(names, i);
        json_t *item = serve_json_text(name, strlen(name));

        status = rest_page_add(&page, item, json_incref(item), err);
    }
    tarn_names_free(names);
    return rest_page_close(request, &page, "databases", status, err);
}

static tarn_status create_database(serve_request *request, tarn_error *err)
{
    tarn_options *properties = NULL;
    const char *name = NULL;
    tarn_status status = serve_get_string(request->body, "name", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    status = rest_get_options(request->body, "options", &properties, err);
    if (status == TARN_OK)
        status = tarn_database_create(request->catalog, name, properties, 0, err);
    tarn_options_free(properties);
    return rest_change_status(status);
}

static tarn_status get_database(serve_request *request, tarn_error *err)
{
    const char *name = serve_param(request, "database");
    tarn_options *properties = NULL;
    tarn_status status = tarn_database_get(request->catalog, name, &properties, err);

    if (status != TARN_OK)
        return status;
    json_t *database = json_pack("{s:s, s:s, s:o, s:o}", "id", name, "name", name, "location",
                                 rest_location(request->catalog, name, NULL), "options",
                                 rest_options_json(properties));

    status = serve_reply(request, rest_add_audit(database, properties, 0, 0), err);
    tarn_options_free(properties);
    return status;
}

/* NULL when out of memory. */
static json_t *describe_alter(const tarn_options *before, const tarn_options *updates,
                              rest_strings removals)
{
    json_t *removed = json_array(), *updated = json_array(), *missing = json_array();
    json_t *result =
        json_pack("{s:o, s:o, s:o}", "removed", removed, "updated", updated, "missing", missing);
    bool ok = result != NULL;

    for (size_t i = 0; ok && i < removals.count; i++)
        ok = json_array_append_new(tarn_options_get(before, removals.items[i]) ? removed : missing,
                                   json_string(removals.items[i])) == 0;
    for (size_t i = 0; ok && i < tarn_options_count(updates); i++)
        ok = json_array_append_new(updated, json_string(tarn_options_key(updates, i))) == 0;
    if (ok)
        return result;
    json_decref(result);
    return NULL;
}

static tarn_status alter_database(serve_request *request, tarn_error *err)
{
    const char *name = serve_param(request, "database");
    tarn_options *before = NULL, *updates = NULL;
    rest_strings removals = {0};
    tarn_status status = rest_get_options(request->body, "updates", &updates, err);

    if (status != TARN_OK)
        goto done;
    status = rest_get_strings(request->body, "removals", &removals, err);
    if (status != TARN_OK)
        goto done;
    status = tarn_database_get(request->catalog, name, &before, err);
    if (status != TARN_OK)
        goto done;
    status = tarn_database_alter(request->catalog, name, updates, removals.items, removals.count, 0,
                                 err);
    if (status == TARN_OK)
        status = serve_reply(request, describe_alter(before, updates, removals), err);
done:
    free((void *)removals.items);
    tarn_options_free(updates);
    tarn_options_free(before);
    return rest_change_status(status);
}

/*
 * The request does not say whether the user asked for a cascade: the client has looked for tables
 * itself, and one may have been made since. So no file is deleted.
 */
static tarn_status drop_database(serve_request *request, tarn_error *err)
{
    return rest_change_status(
        tarn_database_drop(request->catalog, serve_param(request, "database"), TARN_CASCADE, err));
}

const serve_route rest_database_routes[] = {
    {"GET", "/v1/config", "get_config", SERVE_READ, get_config},
    {"GET", REST_ROOT "/databases", "list_databases", SERVE_READ, list_databases},
    {"POST", REST_ROOT "/databases", "create_database", SERVE_WRITE, create_database},
    {"GET", REST_DATABASE, "get_database", SERVE_READ, get_database},
    {"POST", REST_DATABASE, "alter_database", SERVE_WRITE, alter_database},
    {"DELETE", REST_DATABASE, "drop_database", SERVE_WRITE, drop_database},
    {0},
};
