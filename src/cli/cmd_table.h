/* The parts of `tarn table` that have files of their own. */
#ifndef TARN_CLI_CMD_TABLE_H
#define TARN_CLI_CMD_TABLE_H

#include "cli/objects.h"

extern const cli_flag cli_table_alter_flags[];

tarn_status cli_table_alter(cli_call *call, tarn_error *err);
tarn_status cli_table_show(cli_call *call, tarn_error *err);
tarn_status cli_table_history(cli_call *call, tarn_error *err);

/*
 * Cut a name off the front of `*rest`, in place, up to `separator` or the end, after which `*rest`
 * is NULL. Blanks around it are dropped; backticks around it are too, and protect what they hold.
 */
char *cli_take_name(char **rest, char separator);

#endif
