/* A table's tags. */
#include "serve/rest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static tarn_status list_tags(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    tarn_refs *tags = NULL;
    char *like = NULL;
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status != TARN_OK)
        goto done;
    status = rest_like(serve_query(request, "tagNamePrefix"), true, &like, err);
    if (status != TARN_OK)
        goto done;
    options.like = like;
    options.page_size = page.size;
    options.page_token = page.after;
    status = tarn_tag_list(table, &options, &tags, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_refs_count(tags); i++) {
        const char *name = tarn_refs_get(tags, i)->name;
        json_t *item = serve_json_text(name, strlen(name));

        status = rest_page_add(&page, item, json_incref(item), err);
    }
done:
    tarn_refs_free(tags);
    free(like);
    return rest_page_close(request, &page, "tags", status, err);
}

/* In ISO 8601, which Java's Duration parses. */
static json_t *duration_json(int64_t millis)
{
    if (millis % 1000)
        return json_sprintf("PT%" PRId64 ".%03dS", millis / 1000, (int)(millis % 1000));
    if (millis % 3600000)
        return json_sprintf("PT%" PRId64 "S", millis / 1000);
    return json_sprintf("PT%" PRId64 "H", millis / 3600000);
}

static tarn_status get_tag(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const char *name = serve_param(request, "tag");
    json_t *snapshot = NULL;
    tarn_refs *found = NULL;
    tarn_status status = tarn_tag_get(table, name, &found, err);

    if (status != TARN_OK)
        return status;
    const tarn_ref *tag = tarn_refs_get(found, 0);

    status = rest_read_snapshot(table, 0, name, &snapshot, err);
    if (status == TARN_OK)
        status = serve_reply(
            request,
            json_pack("{s:o, s:o, s:o, s:o}", "tagName", serve_json_text(name, strlen(name)),
                      "snapshot", snapshot, "tagCreateTime",
                      tag->created_millis ? json_integer(tag->created_millis) : json_null(),
                      "tagTimeRetained",
                      tag->retain_millis > 0 ? duration_json(tag->retain_millis) : json_null()),
            err);
    tarn_refs_free(found);
    return status;
}

static tarn_status read_tag_options(const json_t *body, tarn_tag_options *options, tarn_error *err)
{
    const char *retained = NULL;
    tarn_status status =
        serve_get_integer(body, "snapshotId", SERVE_OPTIONAL, &options->snapshot, err);

    if (status != TARN_OK)
        return status;
    if (json_is_integer(json_object_get(body, "snapshotId")) && options->snapshot < 1)
        return serve_fail(err, TARN_ERR_INVALID, "\"snapshotId\" must be at least 1");
    status = serve_get_string(body, "timeRetained", SERVE_OPTIONAL, &retained, err);
    if (status != TARN_OK || !retained)
        return status;
    return tarn_duration_parse(retained, &options->retain_millis, err);
}

static tarn_status create_tag(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_tag_options options = TARN_INIT(tarn_tag_options);
    const char *name = NULL;
    tarn_status status = serve_get_string(request->body, "tagName", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    status = read_tag_options(request->body, &options, err);
    if (status != TARN_OK)
        return status;
    status = tarn_tag_create(table, name, &options, 0, err);
    if (status == TARN_ERR_NOT_FOUND && tarn_error_object_kind(err) == TARN_OBJECT_SNAPSHOT)
        return rest_reply_no_snapshot(request, options.snapshot, err);
    return rest_change_status(status);
}

static tarn_status drop_tag(serve_request *request, const tarn_table *table, tarn_error *err)
{
    return tarn_tag_drop(table, serve_param(request, "tag"), NULL, 0, NULL, err);
}

const serve_route rest_tag_routes[] = {
    {"GET", REST_TABLE "/tags", "list_tags", SERVE_READ, rest_on_table, list_tags},
    {"POST", REST_TABLE "/tags", "create_tag", SERVE_WRITE, rest_on_table, create_tag},
    {"GET", REST_TABLE "/tags/{tag}", "get_tag", SERVE_READ, rest_on_table, get_tag},
    {"DELETE", REST_TABLE "/tags/{tag}", "drop_tag", SERVE_WRITE, rest_on_table, drop_tag},
    {0},
};
