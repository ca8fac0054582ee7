/* Completion scripts. bash and zsh share one shell function, which maps typed words to choices. */
#include "cli/commands.h"

static void put_flags(const cli_flag *flags, bool only_with_value)
{
    for (; flags && flags->name; flags++)
        if (flags->value || !only_with_value)
            printf(" %s%s", flags->name[1] ? "--" : "-", flags->name);
}

static void put_choices_function(void)
{
    const cli_command *command;

    fputs("_tarn_choices() {\n"
          "    local current=$1 typed='' skip='' word name\n"
          "    shift\n"
          "    for word in \"$@\"; do\n"
          "        if [[ $word == = ]]; then skip=1; elif [[ -n $skip ]]; then skip=''\n"
          "        elif [[ '",
          stdout);
    put_flags(cli_global_flags, true);
    fputs(" ' == *\" $word \"* ]]; then skip=1\n"
          "        elif [[ $word != -* ]]; then typed+=\"$word \"; fi\n"
          "    done\n"
          "    [[ -n $skip ]] && return\n"
          "    if [[ $current == -* ]]; then\n"
          "        echo",
          stdout);
    put_flags(cli_global_flags, false);
    puts("\n        case $typed in");
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        printf("        '%s '*) echo", command->name);
        put_flags(command->flags, false);
        puts(" ;;");
    }
    fputs("        esac\n"
          "        return\n"
          "    fi\n"
          "    for name in",
          stdout);
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        printf(" '%s'", command->name);
    puts("; do\n"
         "        [[ $name == \"$typed\"* ]] || continue\n"
         "        name=${name#\"$typed\"}\n"
         "        echo \"${name%% *}\"\n"
         "    done | uniq\n"
         "}\n");
}

void cli_print_bash_completion(void)
{
    put_choices_function();
    puts("_tarn() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} choices\n"
         "    choices=$(_tarn_choices \"$current\" \"${COMP_WORDS[@]:1:COMP_CWORD-1}\")\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$current\")\n"
         "}\n\n"
         "complete -o default -F _tarn tarn");
}

void cli_print_zsh_completion(void)
{
    puts("#compdef tarn\n");
    put_choices_function();
    puts("_tarn() {\n"
         "    local -a choices\n"
         "    choices=($(_tarn_choices \"${words[CURRENT]}\" \"${(@)words[2,CURRENT-1]}\"))\n"
         "    compadd -a choices || _files\n"
         "}\n\n"
         "if [[ ${funcstack[1]} == _tarn ]]; then _tarn \"$@\"; else compdef _tarn tarn; fi");
}
