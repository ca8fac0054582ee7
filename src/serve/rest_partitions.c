/* A table's partitions. The catalog keeps no list of them: they are those that have files. */
#include "serve/rest.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SPECS 1000

typedef struct partition_list {
    tarn_partitions *partitions;
    const tarn_partition **sorted; /* by name, descending, as the protocol lists them */
    size_t count;
} partition_list;

static int by_name_descending(const void *left, const void *right)
{
    return strcmp((*(const tarn_partition *const *)right)->name,
                  (*(const tarn_partition *const *)left)->name);
}

/* Start with a zeroed list, and free it even after a failure. */
static tarn_status read_partitions(const tarn_table *table, partition_list *list, tarn_error *err)
{
    static const char *const other_branches[] = {"scan.fallback-branch", "scan.primary-branch",
                                                 "scan.fallback-snapshot-branch"};

    /* On 501 the client lists them from the files itself. */
    for (size_t i = 0; i < REST_COUNT(other_branches); i++)
        if (tarn_schema_option(tarn_table_schema(table), other_branches[i]))
            return serve_fail(err, TARN_ERR_UNSUPPORTED,
                              "option %s gives the table the partitions of another branch",
                              other_branches[i]);
    tarn_status status = tarn_partition_list(table, NULL, &list->partitions, err);

    if (status != TARN_OK)
        return rest_change_status(status);
    size_t count = tarn_partitions_count(list->partitions);

    list->sorted = (const tarn_partition **)calloc(count + 1, sizeof *list->sorted);
    if (!list->sorted)
        return serve_out_of_memory(err);
    for (; list->count < count; list->count++)
        list->sorted[list->count] = tarn_partitions_get(list->partitions, list->count);
    qsort((void *)list->sorted, count, sizeof *list->sorted, by_name_descending);
    return TARN_OK;
}

static void free_partitions(partition_list *list)
{
    free((void *)list->sorted);
    tarn_partitions_free(list->partitions);
}

static const char *key_name(const partition_list *list, size_t index)
{
    return tarn_schema_partition_key(tarn_partitions_schema(list->partitions), index);
}

/* NULL when out of memory. */
static json_t *describe(const partition_list *list, const tarn_partition *partition)
{
    json_t *spec = json_object();

    for (size_t i = 0; spec && i < partition->key_count; i++) {
        const char *value = partition->spec[i];

        if (json_object_set_new(spec, key_name(list, i), serve_json_text(value, strlen(value))) !=
            0) {
            json_decref(spec);
            return NULL;
        }
    }
    return json_pack("{s:o, s:I, s:I, s:I, s:I, s:I, s:b}", "spec", spec, "recordCount",
                     (json_int_t)partition->rows, "fileSizeInBytes", (json_int_t)partition->bytes,
                     "fileCount", (json_int_t)partition->files, "lastFileCreationTime",
                     (json_int_t)partition->last_file_millis, "totalBuckets",
                     (json_int_t)partition->total_buckets, "done", false);
}

/* ---- Pages ---- */

/* A pattern is for `key=value/key=value` with nothing escaped, unlike the folders' names. */
static bool matches(const partition_list *list, const tarn_partition *partition,
                    rest_pattern pattern)
{
    const char *rest = pattern.text;

    for (size_t i = 0; rest && i < partition->key_count; i++) {
        const char *pieces[] = {i ? "/" : "", key_name(list, i), "=", partition->spec[i]};

        for (size_t j = 0; j < REST_COUNT(pieces); j++) {
            size_t size = strnlen(rest, strlen(pieces[j]));

            if (strncmp(rest, pieces[j], size) != 0)
                return false;
            if (pieces[j][size])
                return pattern.is_prefix;
            rest += size;
        }
    }
    return !rest || !*rest;
}

static tarn_status add_matching(const partition_list *list, rest_pattern pattern, rest_page *page,
                                tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < list->count; i++) {
        const tarn_partition *partition = list->sorted[i];
        const char *name = partition->name;

        /* NULL and a blank share a name, and a token could not tell them apart. */
        if (rest_page_is_full(page) && strcmp(name, list->sorted[i - 1]->name) != 0)
            break;
        if ((!page->after || strcmp(name, page->after) < 0) && matches(list, partition, pattern))
            status = rest_page_add(page, describe(list, partition),
                                   serve_json_text(name, strlen(name)), err);
    }
    return status;
}

/* Each page costs a reading of the manifests, so there is one unless the client asks for more. */
static tarn_status fill_page(const tarn_table *table, const char *pattern_text, int64_t size,
                             rest_page *page, tarn_error *err)
{
    partition_list list = {0};
    rest_pattern pattern;
    tarn_status status = rest_pattern_parse(pattern_text, &pattern, err);

    page->size = size > 0 ? (size_t)size : SIZE_MAX;
    if (status != TARN_OK)
        goto done;
    status = read_partitions(table, &list, err);
    if (status != TARN_OK)
        goto done;
    status = add_matching(&list, pattern, page, err);
done:
    free_partitions(&list);
    free(pattern.text);
    return status;
}

static tarn_status list_partitions(serve_request *request, const tarn_table *table, tarn_error *err)
{
    int64_t size = 0;
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status != TARN_OK)
        goto done;
    status = serve_query_integer(request, "maxResults", 0, INT32_MAX, &size, err);
    if (status != TARN_OK)
        goto done;
    status = fill_page(table, serve_query(request, "partitionNamePattern"), size, &page, err);
done:
    return rest_page_close(request, &page, "partitions", status, err);
}

/* The protocol allows partitions that the filter rules out, since the client applies it again. */
static tarn_status list_by_filter(serve_request *request, const tarn_table *table, tarn_error *err)
{
    const json_t *body = request->body;
    const char *pattern = NULL, *token = "";
    int64_t size = 0;
    rest_page page;
    tarn_status status = rest_page_open(request, &page, err);

    if (status != TARN_OK)
        goto done;
    status = serve_get_string(body, "partitionNamePattern", SERVE_OPTIONAL, &pattern, err);
    if (status != TARN_OK)
        goto done;
    status = serve_get_string(body, "pageToken", SERVE_OPTIONAL, &token, err);
    if (status != TARN_OK)
        goto done;
    status = serve_get_integer(body, "maxResults", SERVE_OPTIONAL, &size, err);
    if (status != TARN_OK)
        goto done;
    page.after = *token ? token : NULL;
    status = fill_page(table, pattern, size, &page, err);
done:
    return rest_page_close(request, &page, "partitions", status, err);
}

/* ---- By their specs ---- */

static tarn_status get_specs(const json_t *body, const char *key, json_t **specs, tarn_error *err)
{
    tarn_status status = serve_get_array(body, key, SERVE_REQUIRED, specs, err);

    if (status == TARN_OK && json_array_size(*specs) > MAX_SPECS)
        return serve_fail(err, TARN_ERR_LIMIT, "\"%s\" has more than %d items", key, MAX_SPECS);
    return status;
}

static bool has_spec(const partition_list *list, const tarn_partition *partition,
                     const json_t *spec)
{
    for (size_t i = 0; i < partition->key_count; i++) {
        const char *value = json_string_value(json_object_get(spec, key_name(list, i)));

        if (!value || strcmp(value, partition->spec[i]) != 0)
            return false;
    }
    return json_object_size(spec) == partition->key_count;
}

/* Put the partitions that have one of the specs in `*found`, which is the caller's to release. */
static tarn_status find_specs(const tarn_table *table, const json_t *specs, json_t **found,
                              tarn_error *err)
{
    partition_list list = {0};
    tarn_status status = read_partitions(table, &list, err);

    *found = json_array();
    if (status == TARN_OK && !*found)
        status = serve_out_of_memory(err);
    for (size_t i = 0; status == TARN_OK && i < list.count; i++) {
        bool is_wanted = false;

        for (size_t j = 0; !is_wanted && j < json_array_size(specs); j++)
            is_wanted = has_spec(&list, list.sorted[i], json_array_get(specs, j));
        if (is_wanted && json_array_append_new(*found, describe(&list, list.sorted[i])) != 0)
            status = serve_out_of_memory(err);
    }
    free_partitions(&list);
    return status;
}

static tarn_status list_by_names(serve_request *request, const tarn_table *table, tarn_error *err)
{
    json_t *specs = NULL, *found = NULL;
    tarn_status status = get_specs(request->body, "specs", &specs, err);

    if (status != TARN_OK)
        return status;
    status = find_specs(table, specs, &found, err);
    if (status == TARN_OK)
        status = serve_reply(request, json_pack("{s:O, s:n}", "partitions", found, "nextPageToken"),
                             err);
    json_decref(found);
    return status;
}

/* A partition comes with its first file, so as in the JDBC catalog this creates nothing. */
static tarn_status create_partitions(serve_request *request, const tarn_table *table,
                                     tarn_error *err)
{
    json_t *specs = NULL, *found = NULL;
    bool may_exist = true;
    tarn_status status = get_specs(request->body, "partitionSpecs", &specs, err);

    if (status != TARN_OK)
        return status;
    status = serve_get_boolean(request->body, "ignoreIfExists", SERVE_OPTIONAL, &may_exist, err);
    if (status != TARN_OK)
        return status;
    status = find_specs(table, specs, &found, err);
    for (size_t i = 0; status == TARN_OK && i < json_array_size(found); i++)
        if (json_array_set(found, i, json_object_get(json_array_get(found, i), "spec")) != 0)
            status = serve_out_of_memory(err);
    if (status == TARN_OK && !may_exist && json_array_size(found) > 0)
        status = serve_reply_error(request, 409, "PARTITION", NULL,
                                   "%zu of the partitions already exist", json_array_size(found));
    else if (status == TARN_OK)
        status = serve_reply(request, json_pack("{s:[], s:O}", "created", "existed", found), err);
    json_decref(found);
    return status;
}

/* Clients ignore 501 when they mark partitions as done, and drop rows by a commit of their own. */
static tarn_status refuse_list_change(serve_request *request, const tarn_table *table,
                                      tarn_error *err)
{
    (void)request;
    (void)table;
    return serve_fail(err, TARN_ERR_UNSUPPORTED,
                      "the catalog keeps no list of partitions: they are those that have files");
}

const serve_route rest_partition_routes[] = {
    {"GET", REST_TABLE "/partitions", "list_partitions", SERVE_READ, rest_on_table,
     list_partitions},
    {"POST", REST_TABLE "/partitions/list-by-names", "list_partitions_by_names", SERVE_READ,
     rest_on_table, list_by_names},
    {"POST", REST_TABLE "/partitions/list-by-filter", "list_partitions_by_filter", SERVE_READ,
     rest_on_table, list_by_filter},
    {"POST", REST_TABLE "/partitions", "create_partitions", SERVE_WRITE, rest_on_table,
     create_partitions},
    {"POST", REST_TABLE "/partitions/drop", "drop_partitions", SERVE_WRITE, rest_on_table,
     refuse_list_change},
    {"POST", REST_TABLE "/partitions/mark", "mark_partitions", SERVE_WRITE, rest_on_table,
     refuse_list_change},
    {0},
};
