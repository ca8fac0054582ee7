/* Pages and name patterns. A token is the last name of its page, so the server keeps no cursor. */
#include "serve/rest.h"

#include <stdlib.h>
#include <string.h>

/* ---- Pages ---- */

tarn_status rest_page_open(const serve_request *request, rest_page *page, tarn_error *err)
{
    const char *token = serve_query(request, "pageToken");
    int64_t size = 0;
    tarn_status status = serve_query_integer(request, "maxResults", 0, INT32_MAX, &size, err);

    *page = (rest_page){.after = token && *token ? token : NULL};
    if (status != TARN_OK)
        return status;
    page->size = size > 0 && size < REST_MAX_PAGE_SIZE ? (size_t)size : REST_MAX_PAGE_SIZE;
    page->items = json_array();
    return page->items ? TARN_OK : serve_out_of_memory(err);
}

bool rest_page_is_full(const rest_page *page)
{
    return json_array_size(page->items) >= page->size;
}

tarn_status rest_page_add(rest_page *page, json_t *item, json_t *token, tarn_error *err)
{
    json_decref(page->token);
    page->token = token;
    return json_array_append_new(page->items, item) == 0 && token ? TARN_OK
                                                                  : serve_out_of_memory(err);
}

tarn_status rest_page_close(serve_request *request, rest_page *page, const char *key,
                            tarn_status status, tarn_error *err)
{
    if (status == TARN_OK)
        status = serve_reply(request,
                             json_pack("{s:O, s:O?}", key, page->items, "nextPageToken",
                                       rest_page_is_full(page) ? page->token : NULL),
                             err);
    json_decref(page->items);
    json_decref(page->token);
    return status;
}

/* ---- Patterns ---- */

tarn_status rest_pattern_parse(const char *pattern, rest_pattern *out, tarn_error *err)
{
    size_t size = 0;

    *out = (rest_pattern){0};
    if (!pattern || !*pattern)
        return TARN_OK;
    out->text = calloc(strlen(pattern) + 1, 1);
    if (!out->text)
        return serve_out_of_memory(err);
    for (; *pattern && *pattern != '%'; pattern++) {
        if (*pattern == '\\' && pattern[1])
            pattern++;
        out->text[size++] = *pattern;
    }
    out->is_prefix = *pattern == '%';
    if (pattern[strspn(pattern, "%")])
        return serve_fail(err, TARN_ERR_INVALID,
                          "a name pattern may have a wildcard only at its end");
    return TARN_OK;
}

tarn_status rest_like(const char *text, bool is_prefix, char **like, tarn_error *err)
{
    size_t size = 0;

    *like = NULL;
    if (!text)
        return TARN_OK;
    *like = calloc(strlen(text) + 1, 2);
    if (!*like)
        return serve_out_of_memory(err);
    for (; *text; text++) {
        if (strchr("%_\\", *text))
            (*like)[size++] = '\\';
        (*like)[size++] = *text;
    }
    if (is_prefix)
        (*like)[size] = '%';
    return TARN_OK;
}

static tarn_status query_like(const serve_request *request, const char *key, char **like,
                              tarn_error *err)
{
    rest_pattern pattern;
    tarn_status status = rest_pattern_parse(serve_query(request, key), &pattern, err);

    if (status == TARN_OK)
        status = rest_like(pattern.text, pattern.is_prefix, like, err);
    free(pattern.text);
    return status;
}

/* ---- Databases, tables and views ---- */

tarn_status rest_list_databases(const serve_request *request, const char *after, size_t most,
                                tarn_names **out, tarn_error *err)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    char *like = NULL;
    tarn_status status = query_like(request, "databaseNamePattern", &like, err);

    options.like = like;
    options.page_size = most;
    options.page_token = after;
    if (status == TARN_OK)
        status = tarn_database_list(request->catalog, &options, out, err);
    free(like);
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

tarn_status rest_describe_name(const serve_request *request, rest_identifier object, json_t **item,
                               tarn_error *err)
{
    (void)request;
    *item = serve_json_text(object.name, strlen(object.name));
    return *item ? TARN_OK : serve_out_of_memory(err);
}

tarn_status rest_describe_identifier(const serve_request *request, rest_identifier object,
                                     json_t **item, tarn_error *err)
{
    (void)request;
    *item = json_pack("{s:s, s:s}", "database", object.database, "object", object.name);
    return *item ? TARN_OK : serve_out_of_memory(err);
}

typedef struct listing_run {
    const serve_request *request;
    const rest_listing *listing;
    bool is_global; /* so a token is `database/name`. No database's name holds a slash */
    char *like;
    rest_page page;
} listing_run;

static tarn_status add_object(listing_run *run, rest_identifier object, tarn_error *err)
{
    json_t *item = NULL;
    tarn_status status = run->listing->describe(run->request, object, &item, err);

    if (status != TARN_OK || !item)
        return status == TARN_ERR_NOT_FOUND ? TARN_OK : status; /* it has just been dropped */
    return rest_page_add(&run->page, item,
                         run->is_global ? json_sprintf("%s/%s", object.database, object.name)
                                        : serve_json_text(object.name, strlen(object.name)),
                         err);
}

/* A describer may leave names out, so one page can take several from the catalog. */
static tarn_status add_database(listing_run *run, const char *database, const char *after,
                                tarn_error *err)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    tarn_names *names = NULL;
    tarn_status status;

    options.like = run->like;
    options.page_size = run->page.size;
    options.page_token = after;
    do {
        tarn_names *previous = names;

        status = run->listing->list(run->request->catalog, database, &options, &names, err);
        tarn_names_free(previous);
        for (size_t i = 0;
             status == TARN_OK && i < tarn_names_count(names) && !rest_page_is_full(&run->page);
             i++)
            status = add_object(run, (rest_identifier){database, tarn_names_get(names, i)}, err);
        options.page_token = tarn_names_next_token(names);
    } while (status == TARN_OK && options.page_token && !rest_page_is_full(&run->page));
    tarn_names_free(names);
    return status;
}

static tarn_status add_every_database(listing_run *run, tarn_error *err)
{
    const char *token = run->page.after ? run->page.after : "";
    const char *slash = strchr(token, '/');
    char *first = strndup(token, strcspn(token, "/"));
    tarn_names *databases = NULL;
    tarn_status status = first ? rest_list_databases(run->request, NULL, 0, &databases, err)
                               : serve_out_of_memory(err);

    for (size_t i = 0;
         status == TARN_OK && i < tarn_names_count(databases) && !rest_page_is_full(&run->page);
         i++) {
        const char *database = tarn_names_get(databases, i);
        int order = strcmp(database, first);

        if (order >= 0)
            status = add_database(run, database, order == 0 && slash ? slash + 1 : NULL, err);
        if (status == TARN_ERR_NOT_FOUND)
            status = TARN_OK; /* it has just been dropped */
    }
    tarn_names_free(databases);
    free(first);
    return status;
}

tarn_status rest_list(serve_request *request, const rest_listing *listing, tarn_error *err)
{
    const char *database = serve_param(request, "database");
    listing_run run = {.request = request, .listing = listing, .is_global = !database};
    tarn_status status = rest_page_open(request, &run.page, err);

    if (status != TARN_OK)
        goto done;
    status = query_like(request, listing->pattern_key, &run.like, err);
    if (status != TARN_OK)
        goto done;
    status = database ? add_database(&run, database, run.page.after, err)
                      : add_every_database(&run, err);
done:
    free(run.like);
    return rest_page_close(request, &run.page, listing->key, status, err);
}
