/* The command line: words that name a command, then operands, with flags anywhere among them. */
#include "cli/commands.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CHOICES 64

typedef struct parser {
    cli_call *call;
    char *group;
    char **next;
    char **end;
} parser;

static const cli_flag *find_flag(const cli_flag *flags, const char *name, size_t size)
{
    for (; flags && flags->name; flags++)
        if (strlen(flags->name) == size && memcmp(flags->name, name, size) == 0)
            return flags;
    return NULL;
}

static size_t list_flags(const cli_flag *flags, const char **names, size_t count)
{
    for (; flags && flags->name && count < MAX_CHOICES; flags++)
        names[count++] = flags->name;
    return count;
}

/* The message leaves out any `=value`, which may be a password. */
static tarn_status fail_unknown_flag(const parser *state, const char *word, tarn_error *err)
{
    const cli_command *command = state->call->command;
    const char *names[MAX_CHOICES];
    size_t count = list_flags(cli_global_flags, names, 0);
    const char *nearest;
    char typed[MAX_GROUP_SIZE];

    count = list_flags(command ? command->flags : NULL, names, count);
    (void)snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    nearest = tarn_nearest_name(typed + strspn(typed, "-"), names, count);
    if (nearest)
        return cli_fail(err, TARN_ERR_INVALID, "unknown flag %s; did you mean --%s?", typed,
                        nearest);
    if (!command)
        return cli_fail(err, TARN_ERR_INVALID,
                        "unknown flag %s; a command's own flags go after its name", typed);
    return cli_fail(err, TARN_ERR_INVALID, "unknown flag %s; see 'tarn %s --help'", typed,
                    command->name);
}

static const cli_flag *identify_flag(const parser *state, const char *word, const char **value)
{
    const cli_command *command = state->call->command;
    size_t size = strcspn(word + 2, "=");
    const cli_flag *flag;

    *value = NULL;
    if (strcmp(word, "-h") == 0)
        return find_flag(cli_global_flags, "help", 4);
    if (word[1] == 'o' && (!word[2] || word[2 + size])) { /* -o, or -oKEY=VALUE */
        *value = word[2] ? word + 2 : NULL;
        return find_flag(cli_global_flags, "o", 1);
    }
    if (word[1] != '-')
        return NULL;
    *value = word[2 + size] ? word + 3 + size : NULL;
    flag = find_flag(command ? command->flags : NULL, word + 2, size);
    return flag ? flag : find_flag(cli_global_flags, word + 2, size);
}

static bool is_global(const cli_flag *flag)
{
    return find_flag(cli_global_flags, flag->name, strlen(flag->name)) == flag;
}

static tarn_status take_flag(parser *state, const char *word, tarn_error *err)
{
    cli_call *call = state->call;
    const char *value;
    const cli_flag *flag = identify_flag(state, word, &value);

    if (!flag)
        return fail_unknown_flag(state, word, err);
    if (!flag->value && value)
        return cli_fail(err, TARN_ERR_INVALID, "--%s takes no value", flag->name);
    if (flag->value && !value) {
        if (state->next == state->end)
            return cli_fail(err, TARN_ERR_INVALID, "%s needs a value: %s", word, flag->value);
        value = *state->next++;
    }
    /* A global flag may come again, to override what an alias or a script put first. */
    if (flag->value && !flag->repeats && !is_global(flag) && cli_has(call, flag->name))
        return cli_fail(err, TARN_ERR_INVALID, "--%s is given twice", flag->name);
    call->arguments[call->argument_count++] = (cli_argument){flag, value};
    return TARN_OK;
}

static tarn_status fail_unknown_command(const char *group, const char *word, tarn_error *err)
{
    const char *blank = *group ? " " : "";
    size_t skipped = strlen(group) + strlen(blank);
    char words[MAX_CHOICES][MAX_GROUP_SIZE];
    const char *names[MAX_CHOICES];
    const cli_command *command;
    const char *nearest;
    size_t count = 0;

    for (size_t i = 0; count < MAX_CHOICES && (command = cli_command_at(i)); i++) {
        if (!cli_in_group(command, group))
            continue;
        (void)snprintf(words[count], sizeof words[count], "%.*s",
                       (int)strcspn(command->name + skipped, " "), command->name + skipped);
        names[count] = words[count];
        count++;
    }
    nearest = tarn_nearest_name(word, names, count);
    if (nearest)
        return cli_fail(err, TARN_ERR_INVALID, "unknown command '%s%s%s'; did you mean '%s%s%s'?",
                        group, blank, word, group, blank, nearest);
    return cli_fail(err, TARN_ERR_INVALID, "unknown command '%s%s%s'; see 'tarn %s%s--help'", group,
                    blank, word, group, blank);
}

static tarn_status take_command_word(parser *state, const char *word, tarn_error *err)
{
    const cli_command *command;
    char longer[MAX_GROUP_SIZE];

    if (!*state->group && strcmp(word, "help") == 0)
        return take_flag(state, "--help", err);
    (void)snprintf(longer, sizeof longer, "%s%s%s", state->group, *state->group ? " " : "", word);
    for (size_t i = 0; *word && (command = cli_command_at(i)); i++)
        if (cli_in_group(command, longer)) {
            memcpy(state->group, longer, sizeof longer);
            if (strcmp(command->name, longer) == 0)
                state->call->command = command;
            return TARN_OK;
        }
    return fail_unknown_command(state->group, word, err);
}

/* A negative number is none, nor is a query that opens with a `-- comment` line. */
static bool looks_like_flag(const char *word)
{
    if (word[0] != '-' || word[1] == '\0' || (word[1] >= '0' && word[1] <= '9'))
        return false;
    return word[1] != '-' || !(word[2] == ' ' || word[strcspn(word, "=\n")] == '\n');
}

tarn_status cli_parse(int argc, char **argv, cli_call *call, char group[MAX_GROUP_SIZE],
                      tarn_error *err)
{
    parser state = {call, group, argv + (argc > 0), argv + argc};
    tarn_status status = TARN_OK;
    bool are_flags_over = false;

    group[0] = '\0';
    call->operands = calloc((size_t)argc + 1, sizeof *call->operands);
    call->arguments = calloc((size_t)argc + 1, sizeof *call->arguments);
    if (!call->operands || !call->arguments)
        return cli_out_of_memory(err);

    while (status == TARN_OK && state.next < state.end) {
        const char *word = *state.next++;

        if (!are_flags_over && strcmp(word, "--") == 0)
            are_flags_over = true;
        else if (!are_flags_over && looks_like_flag(word))
            status = take_flag(&state, word, err);
        else if (!call->command)
            status = take_command_word(&state, word, err);
        else
            call->operands[call->operand_count++] = word;
    }
    call->json = cli_has(call, "json");
    return status;
}
