/* The routes for those who run the server. */
#include "serve/routes.h"

#include <stdlib.h>

#include "serve/log.h"
#include "serve/service.h"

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

static tarn_status get_metrics(serve_request *request, tarn_error *err)
{
    serve_service *service = request->service;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return serve_out_of_memory(err);
    serve_metrics_write(service->metrics, out);
    serve_metric_write(out, "tarn_requests_in_flight", "gauge",
                       "Requests that have begun and not ended, this one included.",
                       (double)service->requests_in_flight);
    if (service->indexer)
        serve_indexer_write_metrics(service->indexer, out);
    bool is_written = !ferror(out);

    if (fclose(out) != 0 || !is_written) {
        free(text);
        return serve_out_of_memory(err);
    }
    request->response = (serve_response){200, "text/plain; version=0.0.4", text, size};
    return TARN_OK;
}

const serve_route serve_status_routes[] = {
    {"GET", "/healthz", "health", SERVE_PUBLIC, get_health},
    {"GET", "/metrics", "metrics", SERVE_READ, get_metrics},
    {0},
};
