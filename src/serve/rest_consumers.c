/* The positions of a table's streaming readers. */
#include "serve/rest.h"

#include <string.h>

static tarn_status add_consumer(rest_page *page, const tarn_ref *consumer, tarn_error *err)
{
    if (consumer->problem)
        return serve_fail(err, TARN_ERR_CORRUPT, "%s", consumer->problem);
    json_t *name = serve_json_text(consumer->name, strlen(consumer->name));

    return rest_page_add(page,
                         json_pack("{s:O, s:I}", "consumerId", name, "nextSnapshot",
                                   (json_int_t)consumer->snapshot_id),
                         name, err);
}

static tarn_status list_consumers(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    tarn_refs *consumers = NULL;
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    options.page_size = page.size;
    options.page_token = page.after;
    if (status == TARN_OK)
        status = tarn_consumer_list(table, &options, &consumers, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_refs_count(consumers); i++)
        status = add_consumer(&page, tarn_refs_get(consumers, i), err);
    tarn_refs_free(consumers);
    return rest_page_close(request, &page, "consumers", status, err);
}

/* Without a snapshot, the consumer is forgotten. */
static tarn_status reset_consumer(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *name = NULL;
    int64_t next = 0;
    tarn_status status = serve_get_string(request->body, "consumerId", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_integer(request->body, "nextSnapshotId", SERVE_OPTIONAL, &next, err);
    if (status != TARN_OK)
        return status;
    if (json_is_integer(json_object_get(request->body, "nextSnapshotId")) && next < 1)
        return serve_fail(err, TARN_ERR_INVALID, "\"nextSnapshotId\" must be at least 1");
    status = tarn_consumer_reset(table, name, next, err);
    if (status == TARN_ERR_NOT_FOUND && tarn_error_object_kind(err) == TARN_OBJECT_SNAPSHOT)
        return rest_reply_no_snapshot(request, next, err);
    return rest_change_status(status);
}

const serve_route rest_consumer_routes[] = {
    {"GET", REST_TABLE "/consumers", "list_consumers", SERVE_READ, rest_on_table, list_consumers},
    {"POST", REST_TABLE "/consumers/reset", "reset_consumer", SERVE_WRITE, rest_on_table,
     reset_consumer},
    {0},
};
