/*
 * One request, as a route's handler sees it.
 *
 *     static tarn_status get_database(serve_request *request, tarn_error *err)
 *     {
 *         const char *name = serve_param(request, "database");
 *         ...
 *         return serve_reply(request, json_pack("{s:s}", "name", name), err);
 *     }
 *
 * A handler that returns TARN_OK without a reply gives 200 with no body. Any other status becomes
 * the protocol's error body, made from `err`. Handlers run on many threads at once, and may block.
 */
#ifndef TARN_SERVE_REQUEST_H
#define TARN_SERVE_REQUEST_H

#include <jansson.h>

#include <tarn/catalog.h>

#define SERVE_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Expressions worth the status. */
#define serve_fail(err, status, ...) (tarn_error_set((err), (status), __VA_ARGS__), (status))
#define serve_out_of_memory(err) serve_fail((err), TARN_ERR_NOMEM, "out of memory")

#define SERVE_MAX_SEGMENTS 16

/* Each includes those before it. */
typedef enum serve_access {
    SERVE_PUBLIC = 1,
    SERVE_READ,
    SERVE_WRITE
} serve_access;

typedef struct serve_request serve_request;
typedef struct serve_service serve_service;

typedef struct serve_route {
    const char *method;
    /* Such as "/v1/{prefix}/databases/{database}". A fixed segment wins over a parameter. */
    const char *pattern;
    const char *name; /* labels its metrics: "get_database" */
    serve_access access;
    tarn_status (*handle)(serve_request *request, tarn_error *err);
    /* Only if `handle` is rest_on_table(), which calls this with the table open. */
    tarn_status (*on_table)(serve_request *request, const tarn_table *table, tarn_error *err);
} serve_route;

typedef struct serve_response {
    unsigned code; /* 0 until there is a response */
    const char *content_type;
    char *text; /* from malloc(), or NULL for no body */
    size_t size;
} serve_response;

struct serve_request {
    serve_service *service;
    tarn_catalog *catalog;
    const tarn_options *catalog_options; /* they hold passwords: never send them */
    const serve_route *route;

    /* Decoded, and free of NUL, but otherwise as the client sent them. */
    char *segments[SERVE_MAX_SEGMENTS];
    size_t segment_count;
    tarn_options *query;

    /*
     * An object; NULL only if the method is not POST and there is no body. No key repeats, no
     * string holds NUL, and integers are exact: one beyond 64 bits has been refused.
     */
    json_t *body;

    serve_response response;
};

/* ---- Reading the request (request.c) ---- */

/* Fill in the segments and the query from a request target such as `/v1/config?warehouse=w`. */
tarn_status serve_request_parse_target(serve_request *request, const char *target, tarn_error *err);
void serve_request_clear(serve_request *request);

/* The segment that the route's pattern calls `{name}`, or NULL if it has none so called. */
const char *serve_param(const serve_request *request, const char *name);

/* A parameter of the query, or NULL. */
const char *serve_query(const serve_request *request, const char *name);

/* Leaves `*value` as it is if the parameter is missing or empty. */
tarn_status serve_query_integer(const serve_request *request, const char *name, int64_t min,
                                int64_t max, int64_t *value, tarn_error *err);

/*
 * A member of a JSON object, lent. Another type is TARN_ERR_INVALID. So is a member that is missing
 * or null, if it is required; if it is optional, `*value` is left as it is.
 */
typedef enum serve_need {
    SERVE_OPTIONAL,
    SERVE_REQUIRED
} serve_need;

tarn_status serve_get_string(const json_t *object, const char *key, serve_need need,
                             const char **value, tarn_error *err);
tarn_status serve_get_integer(const json_t *object, const char *key, serve_need need,
                              int64_t *value, tarn_error *err);
tarn_status serve_get_boolean(const json_t *object, const char *key, serve_need need, bool *value,
                              tarn_error *err);
tarn_status serve_get_object(const json_t *object, const char *key, serve_need need, json_t **value,
                             tarn_error *err);
tarn_status serve_get_array(const json_t *object, const char *key, serve_need need, json_t **value,
                            tarn_error *err);

/* ---- JSON text (request_json.c) ---- */

/* Use this, not json_loads(), which is unsafe when memory runs out. Bad text is TARN_ERR_INVALID.
 */
tarn_status serve_json_parse(const char *text, size_t size, json_t **out, tarn_error *err);

/* About the most memory that a text of this size can take once it is parsed. */
size_t serve_json_most_bytes(size_t size);

/* Call it once, before any other thread uses Jansson. */
void serve_json_init(void);

/* ---- Answering (request_reply.c) ---- */

/* 200 with `json`, which is consumed. NULL, from a failed constructor, is out of memory. */
tarn_status serve_reply(serve_request *request, json_t *json, tarn_error *err);

/* 200 with JSON that is text already. It consumes `text`, which is from malloc(), or NULL. */
tarn_status serve_reply_text(serve_request *request, char *text, size_t size, tarn_error *err);

/*
 * Answer with the protocol's error body, where the usual one for a status will not do.
 * `resource_type`, such as "FUNCTION", and `resource_name` may be NULL. It returns TARN_OK.
 */
tarn_status serve_reply_error(serve_request *request, unsigned code, const char *resource_type,
                              const char *resource_name, const char *format, ...)
    SERVE_PRINTF(5, 6);

/* The usual one. The code follows from the status, and the resource from the error's object. */
void serve_reply_failure(serve_request *request, tarn_status status, const tarn_error *err);

/* A JSON string of any bytes: if they are not UTF-8, those beyond ASCII become '?'. */
json_t *serve_json_text(const char *text, size_t size);

#endif
