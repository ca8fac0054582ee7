/* tarn expire. */
#include <tarn/expire.h>

#include "cli/remedies.h"
#include "cli/versions.h"

typedef struct expire_run {
    cli_call *call;
    tarn_catalog *catalog;
    tarn_expire_options options;
    json_t *reports; /* for --all with --json */
} expire_run;

static tarn_status read_options(const cli_call *call, tarn_expire_options *options, tarn_error *err)
{
    bool has_age = cli_has(call, "older-than");
    tarn_status status = cli_integer(call, "keep", 1, INT32_MAX, &options->keep, err);

    options->orphans = cli_has(call, "orphans");
    options->dry_run = cli_has(call, "dry-run");
    options->has_orphan_age = has_age && options->orphans;
    options->has_older_than = has_age && !options->orphans;
    options->progress = cli_progress();
    if (status != TARN_OK)
        return status;
    status = cli_duration(
        call, "older-than",
        options->orphans ? &options->orphan_age_millis : &options->older_than_millis, err);
    /* Adding --orphans must not cost the snapshots that --older-than keeps without it. */
    options->least_age_millis = options->orphan_age_millis;
    return status;
}

static tarn_status expire_table(expire_run *run, const tarn_table *table, tarn_error *err)
{
    tarn_cleanup_result result = TARN_INIT(tarn_cleanup_result);
    tarn_status status = tarn_table_expire(table, &run->options, &result, err);

    if (status != TARN_OK)
        return status;
    if (!run->reports)
        return cli_print_cleanup(run->call, table, NULL, &result, err);
    cli_json_append(&run->reports, cli_cleanup_to_json(run->call, table, &result));
    return run->reports ? TARN_OK : cli_out_of_memory(err);
}

/* One table's trouble does not hold up the others. A table that has just gone is no trouble. */
static tarn_status expire_listed(expire_run *run, const char *database, const char *name,
                                 tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = tarn_table_open(run->catalog, database, name, &table, err);

    if (status == TARN_OK)
        status = expire_table(run, table, err);
    tarn_table_free(table);
    if (status == TARN_OK || status == TARN_ERR_NOT_FOUND)
        return TARN_OK;
    if (status == TARN_ERR_NOMEM || status == TARN_ERR_CANCELLED || status == TARN_ERR_UNAVAILABLE)
        return status;
    cli_warn("%s%s", err->message, cli_error_hint(err).text);
    if (status != TARN_ERR_UNSUPPORTED)
        run->call->exit_code = 1;
    return TARN_OK;
}

static tarn_status expire_database(expire_run *run, const char *database, tarn_error *err)
{
    tarn_names *names = NULL;
    tarn_status status = tarn_table_list(run->catalog, database, NULL, &names, err);

    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(names); i++)
        status = expire_listed(run, database, tarn_names_get(names, i), err);
    tarn_names_free(names);
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

static tarn_status expire_all(expire_run *run, tarn_error *err)
{
    tarn_names *names = NULL;
    tarn_status status = cli_catalog(run->call, &run->catalog, err);

    if (status != TARN_OK)
        return status;
    run->reports = run->call->json ? json_array() : NULL;
    if (run->call->json && !run->reports)
        return cli_out_of_memory(err);
    status = tarn_database_list(run->catalog, NULL, &names, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(names); i++)
        status = expire_database(run, tarn_names_get(names, i), err);
    tarn_names_free(names);
    if (status == TARN_OK && run->reports)
        return cli_print_json(run->reports, err);
    json_decref(run->reports);
    return status;
}

static tarn_status run_expire(cli_call *call, tarn_error *err)
{
    expire_run run = {.call = call, .options = TARN_INIT(tarn_expire_options)};
    tarn_table *table = NULL;
    tarn_status status = cli_exclusive(call, "all", "branch", err);

    if (status == TARN_OK)
        status = read_options(call, &run.options, err);
    if (status != TARN_OK)
        return status;
    if (cli_has(call, "all") == (call->operand_count == 1))
        return cli_fail(err, TARN_ERR_INVALID, "name one table, or give --all");
    if (call->operand_count == 0)
        return expire_all(&run, err);
    status = cli_open_table(call, call->operands[0], &table, err);
    if (status == TARN_OK)
        status = expire_table(&run, table, err);
    tarn_table_free(table);
    return status;
}

static const cli_flag flags[] = {
    {"all", NULL, "expire every table", false},
    {"keep", "N", "keep the newest N snapshots", false},
    {"older-than", "DURATION", "remove only what is older, such as 7d; orphans too, with --orphans",
     false},
    {"orphans", NULL, "also delete files that nothing names and that are over a day old", false},
    CLI_BRANCH,
    CLI_ONLY_COUNT,
    {0},
};

const cli_command cli_expire_commands[] = {
    {.name = "expire",
     .operands = "[DB.T]",
     .max_operands = 1,
     .summary = "remove old snapshots, and the files that only they held",
     .details = "Without --keep or --older-than, the table's snapshot.* options decide. The newest "
                "snapshot always stays, as does all that a tag, a branch or a consumer needs. Tags "
                "whose time is up are dropped.",
     .example = "tarn expire shop.events --keep 5 --older-than 7d\n"
                "tarn expire --all --orphans --dry-run",
     .flags = flags,
     .run = run_expire},
    {0},
};
