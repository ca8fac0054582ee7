/* tarn tag. */
#include "cli/versions.h"

static tarn_status run_create(cli_call *call, tarn_error *err)
{
    tarn_tag_options options = TARN_INIT(tarn_tag_options);
    tarn_table *table = NULL;
    tarn_status status = cli_integer(call, "snapshot", 1, INT64_MAX, &options.snapshot, err);

    if (status == TARN_OK)
        status = cli_duration(call, "retain", &options.retain_millis, err);
    if (status != TARN_OK)
        return status;
    if (cli_has(call, "retain") && options.retain_millis == 0)
        return cli_fail(err, TARN_ERR_INVALID, "--retain must be at least a millisecond");
    status = cli_open_table(call, call->operands[0], &table, err);
    if (status == TARN_OK)
        status = tarn_tag_create(table, call->operands[1], &options, cli_change_flags(call), err);
    tarn_table_free(table);
    return status;
}

static tarn_status run_list(cli_call *call, tarn_error *err)
{
    return cli_list_refs(call, CLI_TAGS, err);
}

static tarn_status run_drop(cli_call *call, tarn_error *err)
{
    tarn_cleanup_options options = cli_cleanup_options(call);
    tarn_cleanup_result result = TARN_INIT(tarn_cleanup_result);
    tarn_table *table = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status =
            tarn_tag_drop(table, call->operands[1], &options, cli_change_flags(call), &result, err);
    if (status == TARN_OK)
        status = cli_print_cleanup(call, table, NULL, &result, err);
    tarn_table_free(table);
    return status;
}

static const cli_flag create_flags[] = {
    {"snapshot", "N", "tag this snapshot, not the newest", false},
    {"retain", "DURATION", "let an expiry drop the tag after this long, such as 7d", false},
    CLI_BRANCH,
    CLI_IF_NOT_EXISTS,
    {0},
};

static const cli_flag list_flags[] = {CLI_LIKE, CLI_BRANCH, {0}};
static const cli_flag drop_flags[] = {CLI_BRANCH, CLI_IF_EXISTS, CLI_ONLY_COUNT, {0}};

const cli_command cli_tag_commands[] = {
    {.name = "tag create",
     .operands = "DB.T NAME",
     .min_operands = 2,
     .max_operands = 2,
     .summary = "name a snapshot, so that it outlives its expiry",
     .example = "tarn tag create shop.events before-import",
     .flags = create_flags,
     .run = run_create},
    {.name = "tag list",
     .operands = "DB.T",
     .min_operands = 1,
     .max_operands = 1,
     .summary = "list a table's tags",
     .example = "tarn tag list shop.events",
     .flags = list_flags,
     .run = run_list},
    {.name = "tag drop",
     .operands = "DB.T NAME",
     .min_operands = 2,
     .max_operands = 2,
     .summary = "drop a tag, and delete the files that only it held",
     .example = "tarn tag drop shop.events before-import",
     .flags = drop_flags,
     .run = run_drop},
    {0},
};
