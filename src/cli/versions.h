/* What the commands for tags, branches, rollback and expiry share. */
#ifndef TARN_CLI_VERSIONS_H
#define TARN_CLI_VERSIONS_H

#include <tarn/versions.h>

#include "cli/data_files.h"

/* clang-format off */
#define CLI_ONLY_COUNT {"dry-run", NULL, "say what would be removed, and change nothing", false}
/* clang-format on */

extern const cli_command cli_tag_commands[], cli_branch_commands[], cli_rollback_commands[],
    cli_partition_list_commands[], cli_expire_commands[];

/* `2025-01-31 12:00:00` in UTC, or `-` for none. */
cli_label cli_time(int64_t millis);

/* Leaves `*millis` as it is if the flag was not given. */
tarn_status cli_duration(const cli_call *call, const char *flag, int64_t *millis, tarn_error *err);

/* ---- Tags and branches ---- */

typedef enum cli_ref_kind {
    CLI_TAGS,
    CLI_BRANCHES
} cli_ref_kind;

/* A blank line and a table for each kind that the table has. */
tarn_status cli_print_all_refs(const tarn_table *table, tarn_error *err);

/* A JSON array of them all. */
tarn_status cli_refs_as_json(const tarn_table *table, cli_ref_kind kind, json_t **out,
                             tarn_error *err);

/* The whole of `tag list` or `branch list`. */
tarn_status cli_list_refs(cli_call *call, cli_ref_kind kind, tarn_error *err);

/* ---- What was removed ---- */

tarn_cleanup_options cli_cleanup_options(const cli_call *call);

/* NULL when out of memory. */
json_t *cli_cleanup_to_json(const cli_call *call, const tarn_table *table,
                            const tarn_cleanup_result *result);

/* As JSON, or as a line for people. `branch` is the one that was dropped, or NULL. */
tarn_status cli_print_cleanup(const cli_call *call, const tarn_table *table, const char *branch,
                              const tarn_cleanup_result *result, tarn_error *err);

/* The same after a rollback or a forward, which leave their files. */
tarn_status cli_print_rewind(const cli_call *call, const tarn_table *table,
                             const tarn_cleanup_result *result, tarn_error *err);

#endif
