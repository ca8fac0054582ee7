/*
 * What a command is, and what it may call on. The command uses the library's public API only.
 *
 * A command returns a status, and main() prints the message and picks the exit code. Results go to
 * standard output through stdio, unchecked: main() checks the stream once, at the end.
 */
#ifndef TARN_CLI_CLI_H
#define TARN_CLI_CLI_H

#include <jansson.h>
#include <stdio.h>

#include <tarn/core.h>
#include <tarn/options.h>

#define CLI_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define CLI_ANY_NUMBER 1000000

typedef struct tarn_catalog tarn_catalog;

typedef struct cli_flag {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value, or NULL if it takes none */
    const char *help;
    bool repeats;
} cli_flag;

/* One flag as typed. */
typedef struct cli_argument {
    const cli_flag *flag;
    const char *value;
} cli_argument;

typedef struct cli_call cli_call;

typedef struct cli_command {
    const char *name;     /* "plan", "table create", "view dialect add" */
    const char *operands; /* for help: "DB.T FILE..." */
    size_t min_operands;
    size_t max_operands;
    const char *summary;   /* one line, lower case, no full stop */
    const char *details;   /* more for --help, wrapped for you; or NULL */
    const char *example;   /* whole command lines, parted by newlines */
    const cli_flag *flags; /* ends with {0}; or NULL */
    tarn_status (*run)(cli_call *call, tarn_error *err);
} cli_command;

struct cli_call {
    const cli_command *command;
    const char **operands;
    size_t operand_count;
    cli_argument *arguments; /* in the order typed, the global ones too */
    size_t argument_count;
    bool json;
    int exit_code; /* set it to exit with other than 0 after TARN_OK, as `check` does */

    /* Use cli_options() and cli_catalog(). */
    tarn_options *options;
    tarn_catalog *catalog;
};

/* Each cmd_*.c defines one of these lists, which ends with {0}. */
extern const cli_command cli_truncate_commands[], cli_partition_drop_commands[],
    cli_rewrite_commands[];
extern const cli_command cli_db_commands[], cli_table_commands[], cli_view_commands[],
    cli_files_list_commands[], cli_files_add_commands[], cli_index_commands[], cli_paths_commands[],
    cli_plan_commands[], cli_load_commands[], cli_scan_commands[], cli_variant_commands[],
    cli_migrate_commands[], cli_check_commands[], cli_lock_commands[], cli_serve_commands[],
    cli_help_commands[];

/* An expression worth `status`. */
#define cli_fail(err, status, ...) (tarn_error_set((err), (status), __VA_ARGS__), (status))
#define cli_out_of_memory(err) cli_fail((err), TARN_ERR_NOMEM, "out of memory")

/* ---- Flags (flags.c) ---- */

bool cli_has(const cli_call *call, const char *flag);

/* NULL if it was not given. */
const char *cli_value(const cli_call *call, const char *flag);

/* Each value of a flag that repeats: for (size_t at = 0; (v = cli_next(call, "set", &at));) */
const char *cli_next(const cli_call *call, const char *flag, size_t *at);

/* Leaves `*value` as it is if the flag was not given. */
tarn_status cli_integer(const cli_call *call, const char *flag, int64_t min, int64_t max,
                        int64_t *value, tarn_error *err);

/* Split `KEY=VALUE` at its first `=`. Free `*key`; `*value` points into `text`. */
tarn_status cli_split_pair(const char *flag, const char *text, char **key, const char **value,
                           tarn_error *err);

/* Every `--flag KEY=VALUE`, as a new map. */
tarn_status cli_pairs(const cli_call *call, const char *flag, tarn_options **out, tarn_error *err);

/* The same, where each key is a column. One that is named twice is an error. */
tarn_status cli_column_pairs(const cli_call *call, const char *flag, tarn_options **out,
                             tarn_error *err);

/* TARN_ERR_INVALID if both were given. */
tarn_status cli_exclusive(const cli_call *call, const char *flag, const char *other,
                          tarn_error *err);

/* ---- The catalog (session.c). Both are lent, and made on first use. ---- */

/* The config file, the environment, `-o` and the global flags, merged. */
tarn_status cli_options(cli_call *call, const tarn_options **out, tarn_error *err);
tarn_status cli_catalog(cli_call *call, tarn_catalog **out, tarn_error *err);

/* Refuse `~/lake`, `$HOME/lake` and `lake\r`, which would make a file so named. Accepts NULL. */
tarn_status cli_check_location(const char *what, const char *location, tarn_error *err);

/* ---- Output (output.c) ---- */

/* Text from the user or the catalog, with control characters escaped so that it cannot steer a
 * terminal. The second keeps newlines and tabs, for SQL and the like. */
void cli_put_text(FILE *stream, const char *text, size_t size);
void cli_put_lines(FILE *stream, const char *text);

/* Lines to standard output: exact for a program, and escaped on a terminal. */
void cli_put_source(const char *text);

/* JSON to standard output: as it is, but that a terminal gets control characters as escapes. */
void cli_put_json(const char *json, size_t size);
void cli_print_json_line(const char *json);

/* A line for people, escaped likewise: a result; a remark on standard error; a warning there. */
void cli_say(const char *format, ...) CLI_PRINTF(1, 2);
void cli_note(const char *format, ...) CLI_PRINTF(1, 2);
void cli_warn(const char *format, ...) CLI_PRINTF(1, 2);

/* Print and consume `json`. NULL, from a failed constructor, is reported as out of memory. */
tarn_status cli_print_json(json_t *json, tarn_error *err);

/* For people: "%s", cli_bytes(n).text gives "1.5 MiB", and cli_count(n).text "12,345". */
typedef struct cli_label {
    char text[32];
} cli_label;
cli_label cli_bytes(uint64_t bytes);
cli_label cli_count(uint64_t count);

/* ---- Aligned tables (grid.c) ---- */

/* Start with {.headers = "NAME\t>ROWS"}: tabs part the columns, and `>` aligns one to the right. */
typedef struct cli_grid {
    const char *headers;
    char **cells;
    size_t count;
    size_t capacity;
    bool failed;
} cli_grid;

/* Add the next cell, escaped. Running out of memory is reported by cli_grid_print(). */
void cli_cell(cli_grid *grid, const char *format, ...) CLI_PRINTF(2, 3);
void cli_cell_text(cli_grid *grid, const char *text, size_t size);

/* For headers that are data: leave `headers` NULL, and give them as the first `columns` cells. */
tarn_status cli_grid_print_columns(cli_grid *grid, size_t columns, const bool *align_right,
                                   tarn_error *err);

/* Both print to standard output and free the cells. */
tarn_status cli_grid_print(cli_grid *grid, tarn_error *err);
void cli_grid_free(cli_grid *grid);

/* ---- Progress and Ctrl-C (progress.c) ---- */

/*
 * A callback that draws progress when standard error is a terminal. From this call on, the first
 * SIGINT or SIGTERM cancels through it, and does not kill, so that the library can clean up.
 */
tarn_progress cli_progress(void);
bool cli_interrupted(void);

/* The same, for the library to ask while it waits. */
bool cli_is_cancelled(void *user);

/* Erase the progress line. The output functions above do so themselves. */
void cli_progress_clear(void);

#endif
