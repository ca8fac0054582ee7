/* tarn branch. */
#include "cli/versions.h"

static tarn_status run_create(cli_call *call, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status = tarn_branch_create(table, call->operands[1], cli_value(call, "tag"),
                                    cli_change_flags(call), err);
    tarn_table_free(table);
    return status;
}

static tarn_status run_list(cli_call *call, tarn_error *err)
{
    return cli_list_refs(call, CLI_BRANCHES, err);
}

static tarn_status run_rename(cli_call *call, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status = tarn_branch_rename(table, call->operands[1], call->operands[2], err);
    tarn_table_free(table);
    return status;
}

static tarn_status run_forward(cli_call *call, tarn_error *err)
{
    tarn_cleanup_options options = cli_cleanup_options(call);
    tarn_cleanup_result result = TARN_INIT(tarn_cleanup_result);
    tarn_table *table = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status = tarn_branch_forward(table, call->operands[1], &options, &result, err);
    if (status == TARN_OK)
        status = cli_print_rewind(call, table, &result, err);
    tarn_table_free(table);
    return status;
}

static tarn_status run_drop(cli_call *call, tarn_error *err)
{
    tarn_cleanup_options options = cli_cleanup_options(call);
    tarn_cleanup_result result = TARN_INIT(tarn_cleanup_result);
    tarn_table *table = NULL;
    tarn_status status = cli_open_table(call, call->operands[0], &table, err);

    if (status == TARN_OK)
        status = tarn_branch_drop(table, call->operands[1], &options, cli_change_flags(call),
                                  &result, err);
    if (status == TARN_OK)
        status = cli_print_cleanup(call, table, call->operands[1], &result, err);
    tarn_table_free(table);
    return status;
}

static const cli_flag create_flags[] = {
    {"tag", "NAME", "start with this tag's rows, and not with none", false},
    CLI_IF_NOT_EXISTS,
    {0},
};

static const cli_flag list_flags[] = {CLI_LIKE, {0}};
static const cli_flag forward_flags[] = {CLI_ONLY_COUNT, {0}};
static const cli_flag drop_flags[] = {CLI_IF_EXISTS, CLI_ONLY_COUNT, {0}};

const cli_command cli_branch_commands[] = {
    {.name = "branch create",
     .operands = "DB.T NAME",
     .min_operands = 2,
     .max_operands = 2,
     .summary = "start a branch, at a tag or with no rows",
     .details = "Keep the tag while the branch lives: Java Paimon's expiry does not look at "
                "branches.",
     .example = "tarn tag create shop.events start\n"
                "tarn branch create shop.events trial --tag start",
     .flags = create_flags,
     .run = run_create},
    {.name = "branch list",
     .operands = "DB.T",
     .min_operands = 1,
     .max_operands = 1,
     .summary = "list a table's branches",
     .example = "tarn branch list shop.events",
     .flags = list_flags,
     .run = run_list},
    {.name = "branch rename",
     .operands = "DB.T OLD NEW",
     .min_operands = 3,
     .max_operands = 3,
     .summary = "rename a branch",
     .example = "tarn branch rename shop.events trial review",
     .run = run_rename},
    {.name = "branch forward",
     .operands = "DB.T NAME",
     .min_operands = 2,
     .max_operands = 2,
     .summary = "give the table a branch's history in place of its own",
     .details = "The table loses the snapshots, schemas and tags that it has gained since the "
                "branch began. Stop the writers of both first.",
     .example = "tarn branch forward shop.events review --dry-run",
     .flags = forward_flags,
     .run = run_forward},
    {.name = "branch drop",
     .operands = "DB.T NAME",
     .min_operands = 2,
     .max_operands = 2,
     .summary = "drop a branch, and delete the files that only it held",
     .example = "tarn branch drop shop.events review",
     .flags = drop_flags,
     .run = run_drop},
    {0},
};
