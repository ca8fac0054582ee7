/* Between the protocol's JSON and the library's values. */
#include "serve/rest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* tarn_options keeps its keys in a list, so many would cost time. */
#define MAX_OPTIONS 10000

tarn_status rest_get_options(const json_t *object, const char *key, tarn_options **out,
                             tarn_error *err)
{
    json_t *map = NULL, *value;
    const char *name;
    tarn_status status = serve_get_object(object, key, SERVE_OPTIONAL, &map, err);

    if (status != TARN_OK)
        return status;
    if (json_object_size(map) > MAX_OPTIONS)
        return serve_fail(err, TARN_ERR_LIMIT, "\"%s\" has more than %d keys", key, MAX_OPTIONS);
    status = tarn_options_new(out, err);
    if (status != TARN_OK)
        return status;
    json_object_foreach(map, name, value)
    {
        if (json_is_null(value))
            continue;
        if (!json_is_string(value))
            return serve_fail(err, TARN_ERR_INVALID, "the values of \"%s\" must be strings", key);
        status = tarn_options_set(*out, name, json_string_value(value), err);
        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

tarn_status rest_get_strings(const json_t *object, const char *key, rest_strings *out,
                             tarn_error *err)
{
    json_t *array = NULL;
    tarn_status status = serve_get_array(object, key, SERVE_OPTIONAL, &array, err);

    if (status != TARN_OK || json_array_size(array) == 0)
        return status;
    out->items = (const char **)calloc(json_array_size(array), sizeof *out->items);
    if (!out->items)
        return serve_out_of_memory(err);
    for (; out->count < json_array_size(array); out->count++) {
        out->items[out->count] = json_string_value(json_array_get(array, out->count));
        if (!out->items[out->count])
            return serve_fail(err, TARN_ERR_INVALID, "the items of \"%s\" must be strings", key);
    }
    return TARN_OK;
}

tarn_status rest_parse_type(const json_t *json, tarn_type **out, tarn_error *err)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    tarn_status status = text ? tarn_type_from_json(text, out, err) : serve_out_of_memory(err);

    free(text);
    return status == TARN_ERR_CORRUPT ? TARN_ERR_INVALID : status;
}

tarn_status rest_get_fields(const json_t *schema, tarn_type **out, tarn_error *err)
{
    json_t *fields = NULL;
    tarn_status status = serve_get_array(schema, "fields", SERVE_REQUIRED, &fields, err);

    if (status != TARN_OK || json_array_size(fields) == 0)
        return status;
    json_t *row = json_pack("{s:s, s:O}", "type", "ROW", "fields", fields);

    status = row ? rest_parse_type(row, out, err) : serve_out_of_memory(err);
    json_decref(row);
    return status;
}

json_t *rest_options_json(const tarn_options *options)
{
    json_t *map = json_object();

    for (size_t i = 0; map && i < tarn_options_count(options); i++) {
        const char *value = tarn_options_value(options, i);

        if (json_object_set_new(map, tarn_options_key(options, i),
                                serve_json_text(value, strlen(value))) != 0) {
            json_decref(map);
            return NULL;
        }
    }
    return map;
}

tarn_status rest_parse_stored(const char *text, json_t **out, tarn_error *err)
{
    tarn_status status = serve_json_parse(text, strlen(text), out, err);

    return status == TARN_ERR_INVALID || status == TARN_ERR_LIMIT ? TARN_ERR_CORRUPT : status;
}

tarn_status rest_read_snapshot(const tarn_table *table, int64_t id, const char *tag, json_t **out,
                               tarn_error *err)
{
    char *text = NULL;
    tarn_status status = tarn_snapshot_json(table, id, tag, &text, err);

    if (status == TARN_OK)
        status = rest_parse_stored(text, out, err);
    tarn_free(text);
    return status;
}

/* Clients copy these into the object's options, so an owner that is stored there is repeated. */
json_t *rest_add_audit(json_t *object, const tarn_options *options, int64_t created_millis,
                       int64_t updated_millis)
{
    const char *owner = tarn_options_get(options, "owner");

    if (!owner)
        owner = "";
    if (json_object_set_new(object, "owner", serve_json_text(owner, strlen(owner))) == 0 &&
        json_object_set_new(object, "createdAt", json_integer(created_millis)) == 0 &&
        json_object_set_new(object, "createdBy", json_string("")) == 0 &&
        json_object_set_new(object, "updatedAt", json_integer(updated_millis)) == 0 &&
        json_object_set_new(object, "updatedBy", json_string("")) == 0)
        return object;
    json_decref(object);
    return NULL;
}

bool rest_parse_id(const char *text, int64_t *id)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *id = strtoll(text, NULL, 10);
    return errno == 0;
}
