/* Altering a table: Paimon's schema changes, as a batch of tarn's. */
#include "serve/rest.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tarn/filter.h>
#include <tarn/remote.h>

/* One change of the request, with the members that several actions have. */
typedef struct wanted_change {
    const tarn_table *table;
    json_t *json;
    char *path;
    tarn_type *type;
    const char *text;
} wanted_change;

typedef struct column_move {
    const char *name;
    tarn_position position;
    const char *anchor;
} column_move;

/* ---- Members ---- */

/* An error names a column by its path, so a name that needs no backticks gets none. */
static bool needs_backticks(const char *name)
{
    size_t size = strlen(name);

    return size == 0 || strpbrk(name, ".`") || isspace((unsigned char)name[0]) ||
           isspace((unsigned char)name[size - 1]);
}

static tarn_status join_steps(rest_strings steps, char **path, tarn_error *err)
{
    size_t size = 0;
    FILE *out = open_memstream(path, &size);
    tarn_status status = TARN_OK;
    bool is_written = true;

    if (!out)
        return serve_out_of_memory(err);
    for (size_t i = 0; status == TARN_OK && is_written && i < steps.count; i++) {
        char *quoted = NULL;

        if (needs_backticks(steps.items[i]))
            status = tarn_quote(TARN_QUOTE_NAME, steps.items[i], &quoted, err);
        is_written = fprintf(out, "%s%s", i ? "." : "", quoted ? quoted : steps.items[i]) >= 0;
        tarn_free(quoted);
    }
    return fclose(out) == 0 && is_written && *path ? status : serve_out_of_memory(err);
}

static tarn_status read_path(wanted_change *change, tarn_error *err)
{
    rest_strings steps = {0};
    tarn_status status = rest_get_strings(change->json, "fieldNames", &steps, err);

    if (status != TARN_OK)
        goto done;
    if (steps.count == 0) {
        status = serve_fail(err, TARN_ERR_INVALID, "a change has no \"fieldNames\"");
        goto done;
    }
    status = join_steps(steps, &change->path, err);
done:
    free((void *)steps.items);
    return status;
}

/* The table gives new fields their ids, and those that a client sends may repeat. */
static void remove_field_ids(json_t *json)
{
    const char *key;
    json_t *member;

    json_object_del(json, "id");
    json_object_foreach(json, key, member) remove_field_ids(member);
    for (size_t i = 0; i < json_array_size(json); i++)
        remove_field_ids(json_array_get(json, i));
}

static tarn_status read_type(wanted_change *change, const char *key, tarn_error *err)
{
    json_t *type = json_object_get(change->json, key);

    if (!type)
        return serve_fail(err, TARN_ERR_INVALID, "a change has no \"%s\"", key);
    remove_field_ids(type);
    return rest_parse_type(type, &change->type, err);
}

static tarn_status read_move(const json_t *change, serve_need need, column_move *move,
                             tarn_error *err)
{
    static const char *const names[] = {[TARN_POSITION_FIRST] = "FIRST",
                                        [TARN_POSITION_LAST] = "LAST",
                                        [TARN_POSITION_BEFORE] = "BEFORE",
                                        [TARN_POSITION_AFTER] = "AFTER"};
    json_t *json = NULL;
    const char *type = NULL;
    tarn_status status = serve_get_object(change, "move", need, &json, err);

    if (status != TARN_OK || !json)
        return status;
    status = serve_get_string(json, "fieldName", need, &move->name, err);
    if (status != TARN_OK)
        return status;
    status = serve_get_string(json, "type", SERVE_REQUIRED, &type, err);
    if (status != TARN_OK)
        return status;
    for (size_t i = TARN_POSITION_FIRST; i < REST_COUNT(names); i++)
        if (strcmp(type, names[i]) == 0)
            move->position = (tarn_position)i;
    if (move->position == TARN_POSITION_DEFAULT)
        return serve_fail(err, TARN_ERR_INVALID, "a move is FIRST, LAST, BEFORE or AFTER");
    if (move->position == TARN_POSITION_FIRST || move->position == TARN_POSITION_LAST)
        return TARN_OK;
    return serve_get_string(json, "referenceFieldName", SERVE_REQUIRED, &move->anchor, err);
}

/* ---- Actions ---- */

static tarn_status set_option(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    const char *value = NULL;
    tarn_status status = serve_get_string(change->json, "value", SERVE_REQUIRED, &value, err);

    if (status != TARN_OK)
        return status;
    status = rest_check_option(change->table, change->text, value, err);
    return status == TARN_OK ? tarn_changes_set_option(changes, change->text, value, err) : status;
}

static tarn_status remove_option(tarn_changes *changes, const wanted_change *change,
                                 tarn_error *err)
{
    return tarn_changes_remove_option(changes, change->text, err);
}

static tarn_status set_comment(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    return tarn_changes_set_comment(changes, change->text, err);
}

static tarn_status add_column(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    column_move move = {0};
    tarn_status status = read_move(change->json, SERVE_OPTIONAL, &move, err);

    if (status != TARN_OK)
        return status;
    return tarn_changes_add_column(changes, change->path, change->type, change->text, move.position,
                                   move.anchor, err);
}

static tarn_status rename_column(tarn_changes *changes, const wanted_change *change,
                                 tarn_error *err)
{
    return tarn_changes_rename_column(changes, change->path, change->text, err);
}

static tarn_status drop_column(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    return tarn_changes_drop_column(changes, change->path, err);
}

static tarn_status set_type(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    bool keeps = false;
    tarn_status status =
        serve_get_boolean(change->json, "keepNullability", SERVE_OPTIONAL, &keeps, err);

    if (status != TARN_OK)
        return status;
    return tarn_changes_set_column_type(changes, change->path, change->type, keeps, err);
}

static tarn_status set_nullable(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    bool nullable = false;
    tarn_status status =
        serve_get_boolean(change->json, "newNullability", SERVE_REQUIRED, &nullable, err);

    if (status != TARN_OK)
        return status;
    return tarn_changes_set_column_nullable(changes, change->path, nullable, err);
}

static tarn_status set_column_comment(tarn_changes *changes, const wanted_change *change,
                                      tarn_error *err)
{
    return tarn_changes_set_column_comment(changes, change->path, change->text, err);
}

static tarn_status set_default(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    return tarn_changes_set_column_default(changes, change->path, change->text, err);
}

static tarn_status move_column(tarn_changes *changes, const wanted_change *change, tarn_error *err)
{
    column_move move = {0};
    tarn_status status = read_move(change->json, SERVE_REQUIRED, &move, err);

    if (status != TARN_OK)
        return status;
    return tarn_changes_move_column(changes, move.name, move.position, move.anchor, err);
}

static tarn_status drop_primary_key(tarn_changes *changes, const wanted_change *change,
                                    tarn_error *err)
{
    (void)change;
    return tarn_changes_drop_primary_key(changes, err);
}

typedef struct change_action {
    const char *name;
    tarn_status (*record)(tarn_changes *changes, const wanted_change *change, tarn_error *err);
    const char *text_key; /* or NULL */
    const char *type_key; /* or NULL */
    serve_need text_need;
    bool has_path;
} change_action;

static const change_action ACTIONS[] = {
    {"setOption", set_option, "key", .text_need = SERVE_REQUIRED},
    {"removeOption", remove_option, "key", .text_need = SERVE_REQUIRED},
    {"updateComment", set_comment, "comment"},
    {"addColumn", add_column, "comment", "dataType", .has_path = true},
    {"renameColumn", rename_column, "newName", .text_need = SERVE_REQUIRED, .has_path = true},
    {"dropColumn", drop_column, .has_path = true},
    {"updateColumnType", set_type, .type_key = "newDataType", .has_path = true},
    {"updateColumnNullability", set_nullable, .has_path = true},
    {"updateColumnComment", set_column_comment, "newComment", .has_path = true},
    {"updateColumnDefaultValue", set_default, "newDefaultValue", .has_path = true},
    {"updateColumnPosition", move_column},
    {"dropPrimaryKey", drop_primary_key},
};

static tarn_status record_action(tarn_changes *changes, const change_action *action,
                                 wanted_change *change, tarn_error *err)
{
    tarn_status status = action->has_path ? read_path(change, err) : TARN_OK;

    if (status == TARN_OK && action->type_key)
        status = read_type(change, action->type_key, err);
    if (status == TARN_OK && action->text_key)
        status =
            serve_get_string(change->json, action->text_key, action->text_need, &change->text, err);
    return status == TARN_OK ? action->record(changes, change, err) : status;
}

static tarn_status record_change(tarn_changes *changes, const tarn_table *table, json_t *json,
                                 tarn_error *err)
{
    wanted_change change = {.table = table, .json = json};
    const char *name = NULL;
    tarn_status status = serve_get_string(json, "action", SERVE_REQUIRED, &name, err);

    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < REST_COUNT(ACTIONS); i++) {
        if (strcmp(name, ACTIONS[i].name) != 0)
            continue;
        status = record_action(changes, &ACTIONS[i], &change, err);
        tarn_type_free(change.type);
        free(change.path);
        return status;
    }
    return serve_fail(err, TARN_ERR_UNSUPPORTED, "tarn does not know the change \"%.100s\"", name);
}

static tarn_status alter_table(serve_request *request, const tarn_table *table, tarn_error *err)
{
    tarn_changes *changes = NULL;
    json_t *list = NULL;
    tarn_status status = serve_get_array(request->body, "changes", SERVE_REQUIRED, &list, err);

    if (status != TARN_OK)
        return status;
    status = tarn_changes_new(&changes, err);
    for (size_t i = 0; status == TARN_OK && i < json_array_size(list); i++)
        status = record_change(changes, table, json_array_get(list, i), err);
    if (status == TARN_OK)
        status = tarn_branch_alter(table, changes, err);
    tarn_changes_free(changes);
    if (status == TARN_ERR_NOT_FOUND && tarn_error_object_kind(err) == TARN_OBJECT_BRANCH)
        return rest_reply_no_table(request, err);
    return status == TARN_ERR_INVALID ? rest_refuse_alter(request, err)
                                      : rest_change_status(status);
}

const serve_route rest_table_alter_routes[] = {
    {"POST", REST_TABLE, "alter_table", SERVE_WRITE, rest_on_table, alter_table},
    {0},
};
