/* Views. */
#include "serve/rest.h"

#include <string.h>

#include <tarn/view.h>

#define REST_VIEW REST_DATABASE "/views/{view}"

/* ---- Reading ---- */

static tarn_status describe_view(const serve_request *request, rest_identifier name, json_t **out,
                                 tarn_error *err)
{
    tarn_view *view = NULL;
    json_t *stored = NULL;
    tarn_status status = tarn_view_get(request->catalog, name.database, name.name, &view, err);

    if (status != TARN_OK)
        return status;
    status = rest_parse_stored(tarn_view_json(view), &stored, err);
    if (status != TARN_OK)
        goto done;
    /* A view has no id that would outlast its name. */
    *out = rest_add_audit(
        json_pack("{s:s++, s:s, s:{s:O, s:s, s:o, s:s?, s:o}}", "id", name.database, ".", name.name,
                  "name", name.name, "schema", "fields", json_object_get(stored, "fields"), "query",
                  tarn_view_query(view, NULL), "dialects",
                  rest_options_json(tarn_view_dialects(view)), "comment", tarn_view_comment(view),
                  "options", rest_options_json(tarn_view_options(view))),
        tarn_view_options(view), 0, 0);
    if (!*out)
        status = serve_out_of_memory(err);
done:
    json_decref(stored);
    tarn_view_free(view);
    return status;
}

static rest_identifier named_view(const serve_request *request)
{
    return (rest_identifier){serve_param(request, "database"), serve_param(request, "view")};
}

static tarn_status get_view(serve_request *request, tarn_error *err)
{
    json_t *json = NULL;
    tarn_status status = describe_view(request, named_view(request), &json, err);

    return status == TARN_OK ? serve_reply(request, json, err) : status;
}

static tarn_status list_views(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"views", "viewNamePattern", tarn_view_list,
                                         rest_describe_name};

    return rest_list(request, &listing, err);
}

static tarn_status list_view_details(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"viewDetails", "viewNamePattern", tarn_view_list,
                                         describe_view};

    return rest_list(request, &listing, err);
}

static tarn_status list_all_views(serve_request *request, tarn_error *err)
{
    static const rest_listing listing = {"views", "viewNamePattern", tarn_view_list,
                                         rest_describe_identifier};

    return rest_list(request, &listing, err);
}

/* ---- Creating, renaming and dropping ---- */

static tarn_status create_from_schema(tarn_catalog *catalog, rest_identifier name,
                                      const json_t *schema, tarn_error *err)
{
    tarn_view_def def = TARN_INIT(tarn_view_def);
    tarn_options *dialects = NULL, *options = NULL;
    tarn_type *row_type = NULL;
    tarn_status status = serve_get_string(schema, "query", SERVE_REQUIRED, &def.query, err);

    if (status != TARN_OK)
        goto done;
    status = serve_get_string(schema, "comment", SERVE_OPTIONAL, &def.comment, err);
    if (status != TARN_OK)
        goto done;
    status = rest_get_fields(schema, &row_type, err);
    if (status != TARN_OK)
        goto done;
    status = rest_get_options(schema, "dialects", &dialects, err);
    if (status != TARN_OK)
        goto done;
    status = rest_get_options(schema, "options", &options, err);
    if (status != TARN_OK)
        goto done;
    def.row_type = row_type;
    def.dialects = dialects;
    def.options = options;
    status = tarn_view_create(catalog, name.database, name.name, &def, 0, err);
done:
    tarn_options_free(options);
    tarn_options_free(dialects);
    tarn_type_free(row_type);
    return rest_change_status(status);
}

static tarn_status create_view(serve_request *request, tarn_error *err)
{
    json_t *schema = NULL;
    rest_identifier name;
    tarn_status status = rest_get_identifier(request, "identifier", &name, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_object(request->body, "schema", SERVE_REQUIRED, &schema, err);
    return status == TARN_OK ? create_from_schema(request->catalog, name, schema, err) : status;
}

static tarn_status rename_in_catalog(tarn_catalog *catalog, rest_identifier from,
                                     rest_identifier to, tarn_error *err)
{
    return tarn_view_rename(catalog, from.database, from.name, to.database, to.name, 0, err);
}

static tarn_status rename_view(serve_request *request, tarn_error *err)
{
    return rest_rename(request, rename_in_catalog, err);
}

static tarn_status drop_view(serve_request *request, tarn_error *err)
{
    rest_identifier name = named_view(request);

    return rest_change_status(tarn_view_drop(request->catalog, name.database, name.name, 0, err));
}

/* ---- Altering ---- */

/* An action has one string, or two. */
typedef struct view_action {
    const char *name;
    const char *first_key;
    serve_need first_need;
    tarn_status (*record_one)(tarn_view_changes *changes, const char *first, tarn_error *err);
    const char *second_key;
    tarn_status (*record_two)(tarn_view_changes *changes, const char *first, const char *second,
                              tarn_error *err);
} view_action;

static const view_action ACTIONS[] = {
    {"setOption", "key", SERVE_REQUIRED, NULL, "value", tarn_view_changes_set_option},
    {"removeOption", "key", SERVE_REQUIRED, tarn_view_changes_remove_option},
    {"updateComment", "comment", SERVE_OPTIONAL, tarn_view_changes_set_comment},
    {"addDialect", "dialect", SERVE_REQUIRED, NULL, "query", tarn_view_changes_add_dialect},
    {"updateDialect", "dialect", SERVE_REQUIRED, NULL, "query", tarn_view_changes_update_dialect},
    {"dropDialect", "dialect", SERVE_REQUIRED, tarn_view_changes_drop_dialect},
};

static tarn_status record_action(tarn_view_changes *changes, const view_action *action,
                                 const json_t *json, tarn_error *err)
{
    const char *first = NULL, *second = NULL;
    tarn_status status = serve_get_string(json, action->first_key, action->first_need, &first, err);

    if (status != TARN_OK)
        return status;
    if (action->record_one)
        return action->record_one(changes, first, err);
    status = serve_get_string(json, action->second_key, SERVE_REQUIRED, &second, err);
    return status == TARN_OK ? action->record_two(changes, first, second, err) : status;
}

static tarn_status record_change(tarn_view_changes *changes, const json_t *json, tarn_error *err)
{
    const char *name = NULL;
    tarn_status status = serve_get_string(json, "action", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < REST_COUNT(ACTIONS); i++)
        if (strcmp(name, ACTIONS[i].name) == 0)
            return record_action(changes, &ACTIONS[i], json, err);
    return serve_fail(err, TARN_ERR_UNSUPPORTED, "tarn does not know the change \"%.100s\"", name);
}

static tarn_status alter_view(serve_request *request, tarn_error *err)
{
    rest_identifier name = named_view(request);
    tarn_view_changes *changes = NULL;
    json_t *list = NULL;
    tarn_status status = serve_get_array(request->body, "changes", SERVE_REQUIRED, &list, err);

    if (status != TARN_OK)
        return status;
    status = tarn_view_changes_new(&changes, err);
    for (size_t i = 0; status == TARN_OK && i < json_array_size(list); i++)
        status = record_change(changes, json_array_get(list, i), err);
    if (status == TARN_OK)
        status = tarn_view_alter(request->catalog, name.database, name.name, changes, 0, err);
    tarn_view_changes_free(changes);
    return rest_change_status(status);
}

const serve_route rest_view_routes[] = {
    {"GET", REST_VIEW, "get_view", SERVE_READ, get_view},
    {"GET", REST_DATABASE "/views", "list_views", SERVE_READ, list_views},
    {"GET", REST_DATABASE "/view-details", "list_view_details", SERVE_READ, list_view_details},
    {"GET", REST_ROOT "/views", "list_all_views", SERVE_READ, list_all_views},
    {"POST", REST_DATABASE "/views", "create_view", SERVE_WRITE, create_view},
    {"POST", REST_VIEW, "alter_view", SERVE_WRITE, alter_view},
    {"POST", REST_ROOT "/views/rename", "rename_view", SERVE_WRITE, rename_view},
    {"DELETE", REST_VIEW, "drop_view", SERVE_WRITE, drop_view},
    {0},
};
