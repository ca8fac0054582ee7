#include "cli/versions.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

cli_label cli_time(int64_t millis)
{
    cli_label label = {"-"};
    time_t seconds = (time_t)(millis / 1000);
    struct tm parts;

    if (millis > 0 && gmtime_r(&seconds, &parts))
        (void)strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M:%S", &parts);
    return label;
}

tarn_status cli_duration(const cli_call *call, const char *flag, int64_t *millis, tarn_error *err)
{
    const char *text = cli_value(call, flag);
    size_t digits = text ? strspn(text, "0123456789 ") : 0;

    if (!text)
        return TARN_OK;
    /* Paimon reads a bare number as milliseconds, and `--older-than 7` would empty the history. */
    if (!text[digits] && text[strspn(text, "0 ")])
        return cli_fail(err, TARN_ERR_INVALID, "--%s needs a unit, as in %sd or %sh", flag, text,
                        text);
    return tarn_duration_parse(text, millis, err);
}

/* ---- Tags and branches ---- */

static tarn_status read_refs(const tarn_table *table, cli_ref_kind kind, const char *like,
                             tarn_refs **out, tarn_error *err)
{
    tarn_list_options options = {.struct_size = sizeof options, .like = like};
    tarn_status status =
        (kind == CLI_TAGS ? tarn_tag_list : tarn_branch_list)(table, &options, out, err);

    for (size_t i = 0; i < tarn_refs_count(*out); i++)
        if (tarn_refs_get(*out, i)->problem)
            cli_warn("%s", tarn_refs_get(*out, i)->problem);
    return status;
}

static int64_t expiry_of(const tarn_ref *ref)
{
    return ref->retain_millis ? ref->created_millis + ref->retain_millis : 0;
}

static tarn_status print_refs(const tarn_refs *refs, cli_ref_kind kind, tarn_error *err)
{
    cli_grid grid = {.headers = kind == CLI_TAGS ? "TAG\t>SNAPSHOT\tTIME (UTC)\t>ROWS\tEXPIRES"
                                                 : "BRANCH\t>SNAPSHOT\tTIME (UTC)\t>ROWS"};

    for (size_t i = 0; i < tarn_refs_count(refs); i++) {
        const tarn_ref *ref = tarn_refs_get(refs, i);

        cli_cell(&grid, "%s", ref->name);
        if (ref->snapshot_id)
            cli_cell(&grid, "%" PRId64, ref->snapshot_id);
        else
            cli_cell(&grid, "%s", ref->problem ? "?" : "-");
        cli_cell(&grid, "%s", cli_time(ref->time_millis).text);
        cli_cell(&grid, "%" PRId64, ref->total_rows);
        if (kind == CLI_TAGS)
            cli_cell(&grid, "%s", cli_time(expiry_of(ref)).text);
    }
    return cli_grid_print(&grid, err);
}

static json_t *number_or_null(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *refs_to_json(const tarn_refs *refs, cli_ref_kind kind)
{
    json_t *array = json_array();

    for (size_t i = 0; i < tarn_refs_count(refs); i++) {
        const tarn_ref *ref = tarn_refs_get(refs, i);

        cli_json_append(
            &array,
            json_pack("{s:o, s:o, s:o, s:I, s:o*, s:o*}", "name", cli_json_text(ref->name),
                      "snapshot", number_or_null(ref->snapshot_id), "time_millis",
                      number_or_null(ref->time_millis), "total_rows", (json_int_t)ref->total_rows,
                      "expires_millis", kind == CLI_TAGS ? number_or_null(expiry_of(ref)) : NULL,
                      "problem", ref->problem ? cli_json_text(ref->problem) : NULL));
    }
    return array;
}

/* What else is shown of a table must not depend on these, so a failure to list them is a warning.
 */
static tarn_status read_if_possible(const tarn_table *table, cli_ref_kind kind, tarn_refs **out,
                                    tarn_error *err)
{
    tarn_status status = read_refs(table, kind, NULL, out, err);

    if (status == TARN_OK || status == TARN_ERR_NOMEM || status == TARN_ERR_CANCELLED)
        return status;
    cli_warn("%s", err->message);
    return TARN_OK;
}

tarn_status cli_print_all_refs(const tarn_table *table, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (cli_ref_kind kind = CLI_TAGS; status == TARN_OK && kind <= CLI_BRANCHES; kind++) {
        tarn_refs *refs = NULL;

        status = read_if_possible(table, kind, &refs, err);
        if (tarn_refs_count(refs) > 0) {
            putchar('\n');
            status = print_refs(refs, kind, err);
        }
        tarn_refs_free(refs);
    }
    return status;
}

tarn_status cli_refs_as_json(const tarn_table *table, cli_ref_kind kind, json_t **out,
                             tarn_error *err)
{
    tarn_refs *refs = NULL;
    tarn_status status = read_if_possible(table, kind, &refs, err);

    *out = status == TARN_OK ? refs_to_json(refs, kind) : NULL;
    tarn_refs_free(refs);
    return status == TARN_OK && !*out ? cli_out_of_memory(err) : status;
}

tarn_status cli_list_refs(cli_call *call, cli_ref_kind kind, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_refs *refs = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status = read_refs(table, kind, cli_value(call, "like"), &refs, err);
    if (status == TARN_OK && call->json)
        status = cli_print_json(refs_to_json(refs, kind), err);
    else if (tarn_refs_count(refs) > 0)
        status = print_refs(refs, kind, err);
    tarn_refs_free(refs);
    tarn_table_free(table);
    return status;
}

/* ---- What was removed ---- */

tarn_cleanup_options cli_cleanup_options(const cli_call *call)
{
    return (tarn_cleanup_options){.struct_size = sizeof(tarn_cleanup_options),
                                  .dry_run = cli_has(call, "dry-run"),
                                  .progress = cli_progress()};
}

json_t *cli_cleanup_to_json(const cli_call *call, const tarn_table *table,
                            const tarn_cleanup_result *result)
{
    return json_pack(
        "{s:o, s:o, s:b, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "database",
        cli_json_text(tarn_table_database(table)), "table", cli_json_text(tarn_table_name(table)),
        "dry_run", (int)cli_has(call, "dry-run"), "snapshot", number_or_null(result->snapshot_id),
        "snapshots", (json_int_t)result->snapshots, "tags", (json_int_t)result->tags, "data_files",
        (json_int_t)result->data_files, "metadata_files", (json_int_t)result->metadata_files,
        "bytes", (json_int_t)result->bytes, "orphan_files", (json_int_t)result->orphan_files,
        "files_left", (json_int_t)result->files_left);
}

#define COUNTED(number) cli_count((uint64_t)(number)).text, cli_plural(number)

tarn_status cli_print_cleanup(const cli_call *call, const tarn_table *table, const char *branch,
                              const tarn_cleanup_result *result, tarn_error *err)
{
    char orphans[64] = "";

    if (call->json)
        return cli_print_json(cli_cleanup_to_json(call, table, result), err);
    if (result->orphan_files)
        (void)snprintf(orphans, sizeof orphans, ", with %s orphan%s",
                       COUNTED(result->orphan_files));
    cli_say("%s.%s%s%s: %s %s snapshot%s, %s tag%s, %s data file%s and %s metadata file%s (%s%s).",
            tarn_table_database(table), tarn_table_name(table), branch ? ", branch " : "",
            branch ? branch : "", cli_has(call, "dry-run") ? "would remove" : "removed",
            COUNTED(result->snapshots), COUNTED(result->tags), COUNTED(result->data_files),
            COUNTED(result->metadata_files), cli_bytes((uint64_t)result->bytes).text, orphans);
    return TARN_OK;
}

tarn_status cli_print_rewind(const cli_call *call, const tarn_table *table,
                             const tarn_cleanup_result *result, tarn_error *err)
{
    bool is_dry_run = cli_has(call, "dry-run");

    if (call->json)
        return cli_print_json(cli_cleanup_to_json(call, table, result), err);
    cli_say("%s.%s %s at snapshot %" PRId64 ": %s %s snapshot%s and %s tag%s.",
            tarn_table_database(table), tarn_table_name(table), is_dry_run ? "would be" : "is",
            result->snapshot_id, is_dry_run ? "would remove" : "removed",
            COUNTED(result->snapshots), COUNTED(result->tags));
    if (result->files_left && !is_dry_run)
        cli_note("`tarn expire --orphans` deletes the %s file%s that only those held.",
                 COUNTED(result->files_left));
    return TARN_OK;
}
