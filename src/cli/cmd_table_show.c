/* tarn table show, and tarn table history. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/cmd_table.h"

#define SHREDDING_OPTION "variant.shreddingSchema"

static void put(const char *text)
{
    cli_put_text(stdout, text, strlen(text));
}

static void print_keys(const char *label, const tarn_schema *schema,
                       const char *(*key)(const tarn_schema *, size_t))
{
    if (!key(schema, 0))
        return;
    printf("%-14s ", label);
    for (size_t i = 0; key(schema, i); i++) {
        put(i > 0 ? ", " : "");
        put(key(schema, i));
    }
    putchar('\n');
}

/* The option's JSON is for machines, so people get its shapes as SQL. Removes it from `options`. */
static tarn_status print_shredding(tarn_options *options, tarn_error *err)
{
    const char *json = tarn_options_get(options, SHREDDING_OPTION);
    cli_grid grid = {.headers = "SHREDDED\tAS"};
    tarn_type *shapes = NULL;
    tarn_status st = TARN_OK;

    if (!json || tarn_type_from_json(json, &shapes, NULL) != TARN_OK)
        return TARN_OK;
    for (size_t i = 0; st == TARN_OK && i < tarn_type_field_count(shapes); i++) {
        const tarn_field *shape = tarn_type_field(shapes, i);
        char *sql = NULL;

        st = tarn_type_to_sql(tarn_field_type(shape), &sql, err);
        cli_cell(&grid, "%s", tarn_field_name(shape));
        cli_cell(&grid, "%s", sql ? sql : "");
        tarn_free(sql);
    }
    if (st == TARN_OK && tarn_type_field_count(shapes) > 0) {
        tarn_options_remove(options, SHREDDING_OPTION);
        putchar('\n');
        st = cli_grid_print(&grid, err);
    } else {
        cli_grid_free(&grid);
    }
    tarn_type_free(shapes);
    return st;
}

static tarn_status print_table(const tarn_table *table, tarn_error *err)
{
    const tarn_schema *schema = tarn_table_schema(table);
    tarn_options *options = NULL;

    cli_say("%-14s %s.%s", "Table", tarn_table_database(table), tarn_table_name(table));
    cli_print_fact("Comment", tarn_schema_comment(schema));
    cli_print_fact("Location", tarn_table_path(table));
    cli_say("%-14s %" PRId64, "Schema", tarn_schema_id(schema));
    print_keys("Primary key", schema, tarn_schema_primary_key);
    print_keys("Partitioned by", schema, tarn_schema_partition_key);

    tarn_status st = cli_print_columns(tarn_schema_row_type(schema), err);

    if (st == TARN_OK)
        st = tarn_options_copy(tarn_schema_options(schema), &options, err);
    if (st == TARN_OK)
        st = print_shredding(options, err);
    if (st == TARN_OK)
        st = cli_print_options("OPTION\tVALUE", options, err);
    tarn_options_free(options);
    return st;
}

tarn_status cli_table_show(cli_call *call, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status st = cli_open_table(call, call->operands[0], &table, err);

    if (st == TARN_OK && call->json)
        cli_print_stored(tarn_schema_json(tarn_table_schema(table)));
    else if (st == TARN_OK)
        st = print_table(table, err);
    tarn_table_free(table);
    return st;
}

/* ---- History ---- */

static cli_label time_label(int64_t millis)
{
    cli_label label = {"-"};
    time_t seconds = (time_t)(millis / 1000);
    struct tm parts;

    if (millis > 0 && gmtime_r(&seconds, &parts))
        (void)strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M:%S", &parts);
    return label;
}

/* The column with that id. Columns mostly keep their order, so the search starts at `*hint`. */
static const tarn_field *find_by_id(const tarn_type *row, int32_t id, size_t *hint)
{
    size_t count = tarn_type_field_count(row);

    for (size_t i = 0; i < count; i++) {
        const tarn_field *column = tarn_type_field(row, (*hint + i) % count);

        if (tarn_field_id(column) == id) {
            *hint = (*hint + i) % count;
            return column;
        }
    }
    return NULL;
}

static bool differ(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) != 0 : a != b;
}

/* Unlike tarn_type_equal(), this sees the comments and defaults of nested fields. */
static bool types_differ(const tarn_type *a, const tarn_type *b)
{
    char *first = NULL;
    char *second = NULL;
    bool result = !tarn_type_equal(a, b) ||
                  (tarn_type_to_json(a, &first, NULL) == TARN_OK &&
                   tarn_type_to_json(b, &second, NULL) == TARN_OK && differ(first, second));

    tarn_free(second);
    tarn_free(first);
    return result;
}

static void describe_columns(FILE *out, const tarn_type *before, const tarn_type *after)
{
    size_t hint = 0;
    bool reordered = false;

    for (size_t i = 0; i < tarn_type_field_count(before); i++)
        if (!find_by_id(after, tarn_field_id(tarn_type_field(before, i)), &hint))
            (void)fprintf(out, ", drop %s", tarn_field_name(tarn_type_field(before, i)));
    hint = 0;
    for (size_t i = 0; i < tarn_type_field_count(after); i++) {
        size_t previous = hint;
        const tarn_field *now = tarn_type_field(after, i);
        const tarn_field *was = find_by_id(before, tarn_field_id(now), &hint);

        reordered = reordered || hint < previous;
        if (!was)
            (void)fprintf(out, ", add %s", tarn_field_name(now));
        if (was && differ(tarn_field_name(was), tarn_field_name(now)))
            (void)fprintf(out, ", rename %s to %s", tarn_field_name(was), tarn_field_name(now));
        if (was && (types_differ(tarn_field_type(was), tarn_field_type(now)) ||
                    differ(tarn_field_comment(was), tarn_field_comment(now)) ||
                    differ(tarn_field_default_value(was), tarn_field_default_value(now))))
            (void)fprintf(out, ", change %s", tarn_field_name(now));
    }
    if (reordered)
        (void)fputs(", reorder columns", out);
}

/* What leads from one schema to the next, each part after ", ". */
static void describe(FILE *out, const tarn_schema *before, const tarn_schema *after)
{
    const tarn_options *was = tarn_schema_options(before);
    const tarn_options *now = tarn_schema_options(after);

    describe_columns(out, tarn_schema_row_type(before), tarn_schema_row_type(after));
    for (size_t i = 0; i < tarn_options_count(now); i++)
        if (differ(tarn_options_value(now, i), tarn_options_get(was, tarn_options_key(now, i))))
            (void)fprintf(out, ", set %s", tarn_options_key(now, i));
    for (size_t i = 0; i < tarn_options_count(was); i++)
        if (!tarn_options_get(now, tarn_options_key(was, i)))
            (void)fprintf(out, ", unset %s", tarn_options_key(was, i));
    if (tarn_schema_primary_key_count(before) != tarn_schema_primary_key_count(after))
        (void)fputs(", change the primary key", out);
    if (differ(tarn_schema_comment(before), tarn_schema_comment(after)))
        (void)fputs(", change the comment", out);
}

static void add_changes_cell(cli_grid *grid, const tarn_schema *before, const tarn_schema *after)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    if (stream)
        describe(stream, before, after);
    if (stream && fclose(stream) == 0 && text)
        cli_cell(grid, "%s", size > 0 ? text + strlen(", ") : "");
    else
        grid->failed = true;
    free(text);
}

static tarn_status print_history(const tarn_history *history, tarn_error *err)
{
    cli_grid schemas = {.headers = ">SCHEMA\tTIME (UTC)\tCHANGES"};
    cli_grid snapshots = {.headers = ">SNAPSHOT\tTIME (UTC)\tKIND\t>SCHEMA\t>ROWS\t>CHANGE"};

    for (size_t i = 0; i < tarn_history_schema_count(history); i++) {
        const tarn_schema *schema = tarn_history_schema(history, i);

        cli_cell(&schemas, "%" PRId64, tarn_schema_id(schema));
        cli_cell(&schemas, "%s", time_label(tarn_schema_time_millis(schema)).text);
        if (i > 0)
            add_changes_cell(&schemas, tarn_history_schema(history, i - 1), schema);
        else
            cli_cell(&schemas, "%s", tarn_schema_id(schema) == 0 ? "create" : "");
    }
    tarn_status st = cli_grid_print(&schemas, err);

    if (st != TARN_OK || tarn_history_snapshot_count(history) == 0)
        return st;
    for (size_t i = 0; i < tarn_history_snapshot_count(history); i++) {
        const tarn_snapshot_info *snapshot = tarn_history_snapshot(history, i);

        cli_cell(&snapshots, "%" PRId64, snapshot->id);
        cli_cell(&snapshots, "%s", time_label(snapshot->time_millis).text);
        cli_cell(&snapshots, "%s", snapshot->commit_kind);
        cli_cell(&snapshots, "%" PRId64, snapshot->schema_id);
        cli_cell(&snapshots, "%" PRId64, snapshot->total_rows);
        cli_cell(&snapshots, "%+" PRId64, snapshot->delta_rows);
    }
    putchar('\n');
    return cli_grid_print(&snapshots, err);
}

static json_t *history_to_json(const tarn_history *history)
{
    json_t *schemas = json_array();
    json_t *snapshots = json_array();

    for (size_t i = 0; i < tarn_history_schema_count(history); i++)
        cli_json_append(&schemas,
                        json_loads(tarn_schema_json(tarn_history_schema(history, i)), 0, NULL));
    for (size_t i = 0; i < tarn_history_snapshot_count(history); i++) {
        const tarn_snapshot_info *snapshot = tarn_history_snapshot(history, i);

        cli_json_append(&snapshots,
                        json_pack("{s:I, s:I, s:I, s:s?, s:s?, s:I, s:I}", "id",
                                  (json_int_t)snapshot->id, "schema_id",
                                  (json_int_t)snapshot->schema_id, "time_millis",
                                  (json_int_t)snapshot->time_millis, "commit_kind",
                                  snapshot->commit_kind, "commit_user", snapshot->commit_user,
                                  "total_rows", (json_int_t)snapshot->total_rows, "delta_rows",
                                  (json_int_t)snapshot->delta_rows));
    }
    return json_pack("{s:o, s:o}", "schemas", schemas, "snapshots", snapshots);
}

tarn_status cli_table_history(cli_call *call, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_history *history = NULL;
    tarn_status st = cli_open_table(call, call->operands[0], &table, err);

    if (st == TARN_OK)
        st = tarn_table_history(table, &history, err);
    if (st == TARN_OK)
        st = call->json ? cli_print_json(history_to_json(history), err)
                        : print_history(history, err);
    tarn_history_free(history);
    tarn_table_free(table);
    return st;
}
