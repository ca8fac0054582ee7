#include "cli/commands.h"

#include <string.h>

#include "cli/versions.h"

const cli_flag cli_global_flags[] = {
    {"uri", "URI", "the catalog: a SQLite path, postgresql://..., mysql://... or a jdbc: URI"},
    {"warehouse", "PATH", "the root of the tables' files: a directory or s3://..."},
    {"config", "FILE", "a file of catalog options, one key=value a line"},
    {"o", "KEY=VALUE", "set a catalog option", true},
    {"json", NULL, "print results as JSON"},
    {"help", NULL, "show help, with an example"},
    {"version", NULL, "show the version"},
    {0},
};

const cli_command *cli_command_at(size_t index)
{
    static const cli_command *const lists[] = {
        cli_db_commands,
        cli_table_commands,
        cli_truncate_commands,
        cli_rollback_commands,
        cli_tag_commands,
        cli_branch_commands,
        cli_partition_list_commands,
        cli_partition_drop_commands,
        cli_view_commands,
        cli_files_list_commands,
        cli_files_add_commands,
        cli_index_commands,
        cli_paths_commands,
        cli_plan_commands,
        cli_load_commands,
        cli_rewrite_commands,
        cli_scan_commands,
        cli_expire_commands,
        cli_variant_commands,
        cli_migrate_commands,
        cli_check_commands,
        cli_lock_commands,
        cli_serve_commands,
        cli_help_commands,
    };

    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const cli_command *command = lists[i]; command->name; command++)
            if (index-- == 0)
                return command;
    return NULL;
}

bool cli_in_group(const cli_command *command, const char *group)
{
    size_t size = strlen(group);

    return size == 0 || (strncmp(command->name, group, size) == 0 &&
                         (command->name[size] == ' ' || command->name[size] == '\0'));
}
