/* A table's branches. Every other route reaches one by the name `table$branch_name`. */
#include "serve/rest.h"

#include <string.h>

/* The protocol has no pages here. */
static tarn_status list_branches(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_refs *branches = NULL;
    tarn_status status = tarn_branch_list(table, NULL, &branches, err);

    if (status != TARN_OK)
        return status;
    json_t *names = json_array();

    for (size_t i = 0; names && i < tarn_refs_count(branches); i++) {
        const char *name = tarn_refs_get(branches, i)->name;

        if (json_array_append_new(names, serve_json_text(name, strlen(name))) != 0) {
            json_decref(names);
            names = NULL;
        }
    }
    tarn_refs_free(branches);
    return serve_reply(request, json_pack("{s:o}", "branches", names), err);
}

static tarn_status create_branch(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *name = NULL, *tag = NULL;
    tarn_status status = serve_get_string(request->body, "branch", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_string(request->body, "fromTag", SERVE_OPTIONAL, &tag, err);
    if (status != TARN_OK)
        return status;
    return rest_change_status(tarn_branch_create(table, name, tag, 0, err));
}

static tarn_status drop_branch(serve_request *request, const tarn_table *table, tarn_error *err)
{
    return tarn_branch_drop(table, serve_param(request, "branch"), NULL, 0, NULL, err);
}

static tarn_status rename_branch(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *name = NULL;
    tarn_status status = serve_get_string(request->body, "toBranch", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    return tarn_branch_rename(table, serve_param(request, "branch"), name, err);
}

static tarn_status forward_branch(serve_request *request, const tarn_table *table, tarn_error *err)
{
    return tarn_branch_forward(table, serve_param(request, "branch"), NULL, NULL, err);
}

const serve_route rest_branch_routes[] = {
    {"GET", REST_TABLE "/branches", "list_branches", SERVE_READ, rest_on_table, list_branches},
    {"POST", REST_TABLE "/branches", "create_branch", SERVE_WRITE, rest_on_table, create_branch},
    {"DELETE", REST_TABLE "/branches/{branch}", "drop_branch", SERVE_WRITE, rest_on_table,
     drop_branch},
    {"POST", REST_TABLE "/branches/{branch}/rename", "rename_branch", SERVE_WRITE, rest_on_table,
     rename_branch},
    {"POST", REST_TABLE "/branches/{branch}/forward", "forward_branch", SERVE_WRITE, rest_on_table,
     forward_branch},
    {0},
};
