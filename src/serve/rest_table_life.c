/* Creating, registering, replacing, renaming and dropping tables. */
#include "serve/rest.h"

#include <stdlib.h>
#include <string.h>

#include <tarn/check.h>

/* The body's `schema`. Start it zeroed. */
typedef struct table_request {
    tarn_table_def def;
    tarn_type *row_type;
    tarn_options *options;
    rest_strings primary_keys;
    rest_strings partition_keys;
} table_request;

static void free_table_request(table_request *wanted)
{
    tarn_type_free(wanted->row_type);
    tarn_options_free(wanted->options);
    free((void *)wanted->primary_keys.items);
    free((void *)wanted->partition_keys.items);
}

/* Whether `path`, which may be a `file:` URI, spells that directory. */
static bool is_directory(const char *path, const char *directory)
{
    size_t size = strlen(directory);

    if (strncmp(path, "file:/", strlen("file:/")) == 0)
        path += strlen("file:");
    while (path[0] == '/' && path[1] == '/')
        path++;
    return strncmp(path, directory, size) == 0 && (!path[size] || strcmp(path + size, "/") == 0);
}

static tarn_status read_options(const json_t *schema, const tarn_table *replaced,
                                tarn_options **out, tarn_error *err)
{
    tarn_status status = rest_get_options(schema, "options", out, err);
    const char *path = tarn_options_get(*out, "path");

    /* A client adds the directory to the options that it reads, and may send them back. */
    if (path && replaced && is_directory(path, tarn_table_path(replaced)))
        tarn_options_remove(*out, "path");
    for (size_t i = 0; status == TARN_OK && i < tarn_options_count(*out); i++)
        status = rest_check_option(replaced, tarn_options_key(*out, i), tarn_options_value(*out, i),
                                   err);
    return status;
}

/* `replaced` is NULL for a new table. */
static tarn_status read_table_request(const serve_request *request, const tarn_table *replaced,
                                      table_request *wanted, tarn_error *err)
{
    json_t *schema = NULL;
    const char *comment = NULL;
    tarn_status status = serve_get_object(request->body, "schema", SERVE_REQUIRED, &schema, err);

    if (status != TARN_OK)
        return status;
    status = rest_get_fields(schema, &wanted->row_type, err);
    if (status != TARN_OK)
        return status;
    status = rest_get_strings(schema, "primaryKeys", &wanted->primary_keys, err);
    if (status != TARN_OK)
        return status;
    status = rest_get_strings(schema, "partitionKeys", &wanted->partition_keys, err);
    if (status != TARN_OK)
        return status;
    status = serve_get_string(schema, "comment", SERVE_OPTIONAL, &comment, err);
    if (status != TARN_OK)
        return status;
    status = read_options(schema, replaced, &wanted->options, err);
    wanted->def = (tarn_table_def){.struct_size = sizeof wanted->def,
                                   .row_type = wanted->row_type,
                                   .primary_keys = wanted->primary_keys.items,
                                   .primary_key_count = wanted->primary_keys.count,
                                   .partition_keys = wanted->partition_keys.items,
                                   .partition_key_count = wanted->partition_keys.count,
                                   .options = wanted->options,
                                   .comment = comment};
    return status;
}

/* Files that are in the way are no table, so a client must not be told that one exists. */
static tarn_status name_status(tarn_status status, const tarn_error *err)
{
    if (status == TARN_ERR_EXISTS && tarn_error_remedy(err) != TARN_REMEDY_NONE)
        return TARN_ERR_INVALID;
    return rest_change_status(status);
}

/* A schema's failure may be about a column, which a client would take for the table or database. */
static tarn_status definition_status(tarn_status status, const tarn_error *err)
{
    if (status != TARN_OK && tarn_error_object_kind(err) == TARN_OBJECT_COLUMN)
        return TARN_ERR_INVALID;
    return name_status(status, err);
}

static tarn_status create_table(serve_request *request, tarn_error *err)
{
    table_request wanted = {0};
    rest_identifier table;
    tarn_status status = rest_get_identifier(request, "identifier", &table, err);

    if (status != TARN_OK)
        return status;
    status = read_table_request(request, NULL, &wanted, err);
    if (status == TARN_OK)
        status =
            tarn_table_create(request->catalog, table.database, table.name, &wanted.def, 0, err);
    free_table_request(&wanted);
    return definition_status(status, err);
}

static tarn_status replace_table(serve_request *request, const tarn_table *table, tarn_error *err)
{
    table_request wanted = {0};

    if (strcmp(tarn_table_branch(table), "main") != 0)
        return serve_fail(err, TARN_ERR_INVALID, "a branch cannot be replaced");
    tarn_status status = read_table_request(request, table, &wanted, err);

    if (status == TARN_OK)
        status = tarn_table_replace(request->catalog, tarn_table_database(table),
                                    tarn_table_name(table), &wanted.def, 0, err);
    free_table_request(&wanted);
    return definition_status(status, err);
}

static tarn_status rename_in_catalog(tarn_catalog *catalog, rest_identifier from,
                                     rest_identifier to, tarn_error *err)
{
    return name_status(
        tarn_table_rename(catalog, from.database, from.name, to.database, to.name, 0, NULL, err),
        err);
}

static tarn_status rename_table(serve_request *request, tarn_error *err)
{
    return rest_rename(request, rename_in_catalog, err);
}

/* It is not opened first, so that a damaged table can be dropped. */
static tarn_status drop_table(serve_request *request, tarn_error *err)
{
    tarn_status status = tarn_table_drop(request->catalog, serve_param(request, "database"),
                                         serve_param(request, "table"), 0, err);

    return status == TARN_ERR_NOT_FOUND ? rest_reply_no_table(request, err)
                                        : rest_change_status(status);
}

/* ---- Registering ---- */

static tarn_status check_own_directory(const serve_request *request, rest_identifier table,
                                       tarn_error *err)
{
    const char *path = NULL;
    tarn_status status = serve_get_string(request->body, "path", SERVE_REQUIRED, &path, err);

    if (status != TARN_OK)
        return status;
    json_t *location = rest_location(request->catalog, table.database, table.name);

    if (!location)
        return serve_out_of_memory(err);
    if (!is_directory(path, json_string_value(location)))
        status = serve_fail(err, TARN_ERR_INVALID,
                            "a table's place follows from its name, so %s.%s can only be in %s",
                            table.database, table.name, json_string_value(location));
    json_decref(location);
    return status;
}

static tarn_status find_table(const serve_request *request, rest_identifier name, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = tarn_table_open(request->catalog, name.database, name.name, &table, err);

    tarn_table_free(table);
    return status;
}

static tarn_status add_row(const serve_request *request, rest_identifier table, tarn_error *err)
{
    tarn_check_options options = TARN_INIT(tarn_check_options);
    tarn_report *report = NULL;

    options.database = table.database;
    options.name = table.name;
    options.skip_files = true;
    tarn_status status = tarn_repair(request->catalog, &options, &report, err);

    tarn_report_free(report);
    if (status == TARN_OK)
        status = find_table(request, table, err);
    if (status != TARN_ERR_NOT_FOUND)
        return rest_change_status(status);
    return serve_fail(err, TARN_ERR_INVALID,
                      "there is no table in the directory of %s.%s, or a view has that name",
                      table.database, table.name);
}

static tarn_status register_table(serve_request *request, tarn_error *err)
{
    rest_identifier table;
    tarn_status status = rest_get_identifier(request, "identifier", &table, err);

    if (status != TARN_OK)
        return status;
    status = check_own_directory(request, table, err);
    if (status != TARN_OK)
        return status;
    status = find_table(request, table, err);
    if (status == TARN_OK)
        return serve_reply_error(request, 409, "TABLE", table.name, "table %s.%s already exists",
                                 table.database, table.name);
    if (status != TARN_ERR_NOT_FOUND || tarn_error_object_kind(err) == TARN_OBJECT_DATABASE)
        return status;
    return add_row(request, table, err);
}

const serve_route rest_table_life_routes[] = {
    {"POST", REST_DATABASE "/tables", "create_table", SERVE_WRITE, create_table},
    {"POST", REST_DATABASE "/register", "register_table", SERVE_WRITE, register_table},
    {"POST", REST_TABLE "/replace", "replace_table", SERVE_WRITE, rest_on_table, replace_table},
    {"POST", REST_ROOT "/tables/rename", "rename_table", SERVE_WRITE, rename_table},
    {"DELETE", REST_TABLE, "drop_table", SERVE_WRITE, drop_table},
    {0},
};
