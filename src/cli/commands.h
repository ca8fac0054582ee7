/* The table of commands, and what main() does with it. */
#ifndef TARN_CLI_COMMANDS_H
#define TARN_CLI_COMMANDS_H

#include "cli/cli.h"

extern const cli_flag cli_global_flags[];
extern const char cli_environment_help[];
extern const char cli_exit_code_help[];

/* Every command in the order of the help, by position; NULL past the end. */
const cli_command *cli_command_at(size_t index);

/* Whether a command's name starts with the words of `group`. All start with "". */
bool cli_in_group(const cli_command *command, const char *group);

#define MAX_GROUP_SIZE 64

/*
 * Fill in `call` from the command line. If that names only a group of commands, such as "table",
 * `call->command` is NULL and `group` holds it.
 */
tarn_status cli_parse(int argc, char **argv, cli_call *call, char group[MAX_GROUP_SIZE],
                      tarn_error *err);

void cli_print_command_help(FILE *stream, const cli_command *command);
void cli_print_group_help(FILE *stream, const char *group);

/* The manual page, and completion scripts: all made from the table. */
void cli_print_manual(void);
void cli_print_bash_completion(void);
void cli_print_zsh_completion(void);

/* The signal that cancelled the command, or 0. */
int cli_caught_signal(void);

#endif
