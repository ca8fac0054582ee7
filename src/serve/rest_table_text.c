/* The columns and keys go out as the schema file has them, with no tree built. */
#include "serve/rest_table_text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <tarn/remote.h>

#include "serve/json_text.h"
#include "serve/rest.h"

/* The last format of a schema file in which some options had other defaults than today's. */
#define OLD_DEFAULTS_VERSION 2

enum {
    VERSION_KEY,
    FIELDS_KEY,
    PARTITION_KEYS_KEY,
    PRIMARY_KEYS_KEY,
    KEY_COUNT
};

static tarn_str list_or_empty(tarn_str value)
{
    return value.data && *value.data == '[' ? value : (tarn_str){"[]", 2};
}

/* The protocol's schema has no version, so a client would apply today's defaults to an old one. */
static void add_options(serve_text *text, const tarn_schema *schema, bool has_old_defaults)
{
    static const char *const OLD_KEYS[] = {"bucket", "file.format"};
    const tarn_options *options = tarn_schema_options(schema);
    size_t count = 0;

    for (size_t i = 0; i < tarn_options_count(options); i++) {
        const char *key = tarn_options_key(options, i);

        /* Java sometimes stores the directory here, where a rename leaves it wrong. */
        if (strcmp(key, "path") != 0)
            serve_text_add(text, count++ ? ",%s:%s" : "%s:%s", key, tarn_options_value(options, i));
    }
    for (size_t i = 0; has_old_defaults && i < REST_COUNT(OLD_KEYS); i++)
        if (!tarn_options_get(options, OLD_KEYS[i]))
            serve_text_add(text, count++ ? ",%s:%s" : "%s:%s", OLD_KEYS[i],
                           tarn_schema_option(schema, OLD_KEYS[i]));
}

static void add_schema(serve_text *text, const tarn_schema *schema, const char *stored)
{
    static const char *const KEYS[KEY_COUNT] = {"version", "fields", "partitionKeys",
                                                "primaryKeys"};
    tarn_str values[KEY_COUNT];

    serve_text_find(stored, KEYS, KEY_COUNT, values);
    long version = values[VERSION_KEY].data ? strtol(values[VERSION_KEY].data, NULL, 10) : 0;

    serve_text_add(text, "{'fields':%j,'partitionKeys':%j,'primaryKeys':%j,'options':{",
                   list_or_empty(values[FIELDS_KEY]), list_or_empty(values[PARTITION_KEYS_KEY]),
                   list_or_empty(values[PRIMARY_KEYS_KEY]));
    add_options(text, schema, version <= OLD_DEFAULTS_VERSION);
    serve_text_add(text, "},'comment':%s}", tarn_schema_comment(schema));
}

/* `*out` stays NULL unless a key may be spelled with escapes. Then it is the JSON without those. */
static tarn_status respell(const char *stored, char **out, tarn_error *err)
{
    json_t *json = NULL;

    if (!strstr(stored, "\\u00"))
        return TARN_OK;
    tarn_status status = rest_parse_stored(stored, &json, err);

    *out = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return status == TARN_OK && !*out ? serve_out_of_memory(err) : status;
}

/*
 * An object table's own folder of objects, or NULL. Java also stores a table's directory under
 * that key, where a rename leaves it wrong.
 */
static const char *external_path(const tarn_schema *schema)
{
    const char *type = tarn_schema_option(schema, "type");
    const char *path = tarn_options_get(tarn_schema_options(schema), "path");

    if (!path || !type || strcasecmp(type, "object-table") != 0)
        return NULL;
    const char *slash = strrchr(path, '/');
    bool is_in_database = slash && slash - path >= 3 && strncmp(slash - 3, ".db", 3) == 0;

    return is_in_database ? NULL : path;
}

tarn_status rest_table_text(const tarn_table *table, const char *name, char **out, tarn_error *err)
{
    const tarn_schema *schema = tarn_table_schema(table);
    const char *owner = tarn_options_get(tarn_schema_options(schema), "owner");
    const char *external = external_path(schema);
    tarn_table_origin origin = TARN_INIT(tarn_table_origin);
    serve_text text = {0};
    char *respelled = NULL;
    tarn_status status = tarn_table_get_origin(table, &origin, err);

    *out = NULL;
    if (status != TARN_OK)
        return rest_change_status(status);
    status = respell(tarn_schema_json(schema), &respelled, err);
    if (status != TARN_OK)
        return status;
    serve_text_add(
        &text,
        "{'id':%s,'database':%s,'name':%s,'path':%s,'isExternal':%b,'schemaId':%d,"
        "'owner':%s,'createdAt':%d,'createdBy':'','updatedAt':%d,'updatedBy':'','schema':",
        origin.id, tarn_table_database(table), name, external ? external : tarn_table_path(table),
        external != NULL, tarn_schema_id(schema), owner ? owner : "", origin.created_millis,
        tarn_schema_time_millis(schema));
    add_schema(&text, schema, respelled ? respelled : tarn_schema_json(schema));
    serve_text_add(&text, "}");
    free(respelled);
    if (text.has_failed) {
        free(text.data);
        return serve_fail(err, TARN_ERR_IO,
                          "cannot describe the table: its path is not UTF-8, or memory ran out");
    }
    *out = text.data;
    return TARN_OK;
}
