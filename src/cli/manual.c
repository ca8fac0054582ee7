/* The manual page, in roff. */
#include "cli/commands.h"

static void put_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\n\\&", stdout);
        else if (*text == '\\' || *text == '-')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else if (*text == '\'' || *text == '`')
            fputs(*text == '`' ? "\\(ga" : "\\(aq", stdout);
        else
            putchar(*text);
    }
}

static void put_block(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_roff(text);
    fputs(after, stdout);
}

static void put_flags(const cli_flag *flags)
{
    for (; flags && flags->name; flags++) {
        put_block(flags->name[1] ? ".TP\n\\fB\\-\\-" : ".TP\n\\fB\\-", flags->name, "\\fR");
        if (flags->value)
            put_block(" \\fI", flags->value, flags->repeats ? "\\fR ..." : "\\fR");
        put_block("\n", flags->help, "\n");
    }
}

void cli_print_manual(void)
{
    const cli_command *command;

    printf(".TH TARN 1 \"\" \"tarn %s\" \"User Commands\"\n", tarn_version());
    puts(".SH NAME\ntarn \\- a catalog of tables and views for data lakes\n"
         ".SH SYNOPSIS\n\\fBtarn\\fR [\\fIFLAGS\\fR] \\fICOMMAND\\fR [\\fIARGUMENTS\\fR]\n"
         ".SH DESCRIPTION\n"
         "tarn keeps a catalog in SQLite, PostgreSQL or MySQL exactly as Apache Paimon's JDBC\n"
         "catalog does. It also records what each data file holds in its VARIANT columns, and so\n"
         "can skip files on any path.\n"
         "Results go to standard output; errors, warnings and progress go to standard error.\n"
         ".SH OPTIONS");
    put_flags(cli_global_flags);
    puts(".SH COMMANDS");
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        put_block(".SS tarn ", command->name, " ");
        put_block("", command->operands ? command->operands : "", "\n");
        put_block("", command->summary, "\n");
        if (command->details)
            put_block(".PP\n", command->details, "\n");
        put_flags(command->flags);
        put_block(".PP\n.RS\n.EX\n", command->example, "\n.EE\n.RE\n");
    }
    put_block(".SH ENVIRONMENT\n", cli_environment_help, "\n");
    put_block(".SH EXIT STATUS\n", cli_exit_code_help, "\n");
}
