/* Every route of the server. */
#ifndef TARN_SERVE_ROUTES_H
#define TARN_SERVE_ROUTES_H

#include "serve/request.h"

/* Each file of handlers defines one list, which ends with {0}. Name it in routes.c too. */
extern const serve_route serve_status_routes[];
extern const serve_route rest_database_routes[];
extern const serve_route rest_table_routes[];
extern const serve_route rest_table_life_routes[];
extern const serve_route rest_table_alter_routes[];
extern const serve_route rest_view_routes[];
extern const serve_route rest_snapshot_routes[];
extern const serve_route rest_schema_routes[];
extern const serve_route rest_tag_routes[];
extern const serve_route rest_branch_routes[];
extern const serve_route rest_partition_routes[];
extern const serve_route rest_consumer_routes[];
extern const serve_route rest_absent_routes[];
extern const serve_route serve_plan_routes[];

/* Set `request->route` from the method and the segments; or, if none fits, the response. */
void serve_route_find(serve_request *request, const char *method);

#endif
