/* The routes for those who run the server. */
#include "serve/routes.h"

#include "serve/log.h"

/* It needs no token, so the cause of a failure goes only to the log. */
static tarn_status get_health(serve_request *request, tarn_error *err)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    tarn_names *names = NULL;

    options.page_size = 1;
    tarn_status status = tarn_database_list(request->catalog, &options, &names, err);

    tarn_names_free(names);
    /* A catalog that does not exist yet is made by the first change. */
    if (status == TARN_OK || status == TARN_ERR_NOT_FOUND)
        return serve_reply(request, json_pack("{s:s}", "status", "ok"), err);
    serve_log("unhealthy: %s", err->message);
    return serve_reply_error(request, 503, NULL, NULL, "the catalog cannot be read");
}

const serve_route serve_status_routes[] = {
    {"GET", "/healthz", "health", SERVE_PUBLIC, get_health},
    {0},
};
