#include "serve/routes.h"

#include <string.h>

static const serve_route *const LISTS[] = {
    serve_status_routes,    serve_plan_routes,       rest_database_routes, rest_table_routes,
    rest_table_life_routes, rest_table_alter_routes, rest_view_routes,     rest_snapshot_routes,
    rest_schema_routes,     rest_tag_routes,         rest_branch_routes,   rest_partition_routes,
    rest_consumer_routes,   rest_absent_routes,
};

/* -1 if the path does not fit. Otherwise a rank, in which an earlier fixed segment counts more. */
static int match(const char *pattern, const serve_request *request)
{
    int rank = 0;

    for (size_t i = 0; i < request->segment_count; i++) {
        const char *segment = request->segments[i];

        if (*pattern++ != '/')
            return -1;
        bool is_fixed = *pattern != '{';

        for (; *pattern && *pattern != '/'; pattern++)
            if (is_fixed && *segment++ != *pattern)
                return -1;
        if (is_fixed ? *segment : !*segment)
            return -1;
        rank = 2 * rank + is_fixed;
    }
    return *pattern ? -1 : rank;
}

/* The route that fits best, of those with that method or, for NULL, with any. */
static const serve_route *best_route(const serve_request *request, const char *method)
{
    const serve_route *best = NULL;
    int best_rank = -1;

    for (size_t i = 0; i < sizeof LISTS / sizeof *LISTS; i++)
        for (const serve_route *route = LISTS[i]; route->pattern; route++) {
            if (method && strcmp(route->method, method) != 0)
                continue;
            int rank = match(route->pattern, request);

            if (rank > best_rank) {
                best_rank = rank;
                best = route;
            }
        }
    return best;
}

void serve_route_find(serve_request *request, const char *method)
{
    request->route = best_route(request, strcmp(method, "HEAD") == 0 ? "GET" : method);
    if (request->route)
        return;
    /* Paimon's clients would take 404 to mean that a table or a database does not exist. */
    if (best_route(request, NULL))
        serve_reply_error(request, 405, NULL, NULL, "this path does not take that method");
    else if (strcmp(request->segments[0], "v1") == 0)
        serve_reply_error(request, 501, NULL, NULL, "tarn does not have this operation");
    else
        serve_reply_error(request, 404, NULL, NULL, "nothing is served at this path");
}
