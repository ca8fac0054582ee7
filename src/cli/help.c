/* --help, and the commands that describe the command itself. */
#include "cli/commands.h"

#include <string.h>

#define LINE_WIDTH 100
#define FLAG_HELP_COLUMN 30
#define SUMMARY_COLUMN 24

/* `column` is where the line stands now; later lines start at `indent`. */
static void put_wrapped(FILE *stream, const char *text, int column, int indent)
{
    bool has_word = false;

    while (*text) {
        int size = (int)strcspn(text, " \n");

        if (has_word && column + 1 + size > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        } else if (has_word) {
            column += fprintf(stream, " ");
        }
        if (size && column < indent)
            column += fprintf(stream, "%*s", indent - column, "");
        column += fprintf(stream, "%.*s", size, text);
        text += size;
        has_word = *text != '\n';
        if (*text == '\n') {
            fputc('\n', stream);
            column = 0;
        }
        text += *text != '\0';
    }
    fputc('\n', stream);
}

static void put_flags(FILE *stream, const char *title, const cli_flag *flags)
{
    if (!flags || !flags->name)
        return;
    fprintf(stream, "\n%s:\n", title);
    for (; flags->name; flags++) {
        int column = fprintf(stream, "  %s%s%s%s%s", flags->name[1] ? "--" : "-", flags->name,
                             flags->value ? " " : "", flags->value ? flags->value : "",
                             flags->repeats ? " ..." : "");

        if (column > FLAG_HELP_COLUMN - 2) {
            fputc('\n', stream);
            column = 0;
        }
        put_wrapped(stream, flags->help, column, FLAG_HELP_COLUMN);
    }
}

static void put_indented(FILE *stream, const char *lines)
{
    while (*lines) {
        size_t size = strcspn(lines, "\n");

        fprintf(stream, "  %.*s\n", (int)size, lines);
        lines += size + (lines[size] != '\0');
    }
}

void cli_print_command_help(FILE *stream, const cli_command *command)
{
    const char *operands = command->operands ? command->operands : "";

    fprintf(stream, "tarn %s: %s\n\nUsage: tarn %s%s%s [FLAGS]\n", command->name, command->summary,
            command->name, *operands ? " " : "", operands);
    if (command->details) {
        fputc('\n', stream);
        put_wrapped(stream, command->details, 0, 0);
    }
    put_flags(stream, "Flags", command->flags);
    fputs("\nExample:\n", stream);
    put_indented(stream, command->example);
    fputs("\nSee 'tarn --help' for the flags that every command takes.\n", stream);
}

static void put_group_examples(FILE *stream, const char *group)
{
    const cli_command *command;

    fputs("\nExamples:\n", stream);
    if (!*group)
        put_indented(stream, "tarn db create shop\n"
                             "tarn table create shop.events --columns 'payload VARIANT'\n"
                             "tarn load shop.events events.jsonl --into payload\n"
                             "tarn plan shop.events --where 'payload.user.id = 42' --explain");
    for (size_t i = 0; *group && (command = cli_command_at(i)); i++)
        if (cli_in_group(command, group))
            put_indented(stream, command->example);
}

void cli_print_group_help(FILE *stream, const char *group)
{
    const cli_command *command;

    if (!*group)
        fputs("tarn: a catalog of tables and views for data lakes that skips files on any Variant "
              "path\n\n",
              stream);
    fprintf(stream, "Usage: tarn %s%sCOMMAND [FLAGS]\n\nCommands:\n", group, *group ? " " : "");
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        if (cli_in_group(command, group))
            put_wrapped(stream, command->summary, fprintf(stream, "  %s ", command->name),
                        SUMMARY_COLUMN);
    if (!*group) {
        put_flags(stream, "Flags for every command", cli_global_flags);
        fputc('\n', stream);
        put_wrapped(stream, cli_environment_help, 0, 0);
        fputc('\n', stream);
        put_wrapped(stream, cli_exit_code_help, 0, 0);
    }
    put_group_examples(stream, group);
    fprintf(stream, "\nSee 'tarn %s%sCOMMAND --help' for more.\n", group, *group ? " " : "");
}

const char cli_environment_help[] =
    "Flags override TARN_URI and TARN_WAREHOUSE, which override the config file. With none of them "
    "the catalog is tarn-lake/catalog.db, beside tarn-lake/warehouse.";

const char cli_exit_code_help[] =
    "Exit codes: 0 done; 1 other failure; 2 invalid input; 3 not found; 4 exists, not empty or "
    "conflict; 5 server or lock unavailable.";

static tarn_status run_completion(cli_call *call, tarn_error *err)
{
    if (strcmp(call->operands[0], "bash") == 0)
        cli_print_bash_completion();
    else if (strcmp(call->operands[0], "zsh") == 0)
        cli_print_zsh_completion();
    else
        return cli_fail(err, TARN_ERR_INVALID, "there is completion for bash and zsh, not for '%s'",
                        call->operands[0]);
    return TARN_OK;
}

static tarn_status run_manual(cli_call *call, tarn_error *err)
{
    (void)call;
    (void)err;
    cli_print_manual();
    return TARN_OK;
}

const cli_command cli_help_commands[] = {
    {.name = "completion",
     .operands = "bash|zsh",
     .min_operands = 1,
     .max_operands = 1,
     .summary = "print a completion script for a shell",
     .example = "source <(tarn completion bash)",
     .run = run_completion},
    {.name = "manual",
     .operands = "",
     .summary = "print the manual page, as roff",
     .example = "tarn manual | man -l -",
     .run = run_manual},
    {0},
};
