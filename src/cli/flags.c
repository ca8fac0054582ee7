/* Reading the flags that a command was given. */
#include "cli/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const cli_argument *find_last(const cli_call *call, const char *flag)
{
    for (size_t i = call->argument_count; i-- > 0;)
        if (strcmp(call->arguments[i].flag->name, flag) == 0)
            return &call->arguments[i];
    return NULL;
}

bool cli_has(const cli_call *call, const char *flag)
{
    return find_last(call, flag) != NULL;
}

const char *cli_value(const cli_call *call, const char *flag)
{
    const cli_argument *argument = find_last(call, flag);

    return argument ? argument->value : NULL;
}

const char *cli_next(const cli_call *call, const char *flag, size_t *at)
{
    while (*at < call->argument_count) {
        const cli_argument *argument = &call->arguments[(*at)++];

        if (strcmp(argument->flag->name, flag) == 0)
            return argument->value;
    }
    return NULL;
}

tarn_status cli_integer(const cli_call *call, const char *flag, int64_t min, int64_t max,
                        int64_t *value, tarn_error *err)
{
    const char *text = cli_value(call, flag);
    long long parsed;
    char *end;

    if (!text)
        return TARN_OK;
    errno = 0;
    parsed = strtoll(text, &end, 10);
    if (end != text && !*end && errno == 0 && parsed >= min && parsed <= max) {
        *value = parsed;
        return TARN_OK;
    }
    if (max == INT64_MAX)
        return cli_fail(err, TARN_ERR_INVALID,
                        "--%s is '%s', but must be a whole number of at least %" PRId64, flag, text,
                        min);
    return cli_fail(err, TARN_ERR_INVALID,
                    "--%s is '%s', but must be a whole number from %" PRId64 " to %" PRId64, flag,
                    text, min, max);
}

tarn_status cli_split_pair(const char *flag, const char *text, char **key, const char **value,
                           tarn_error *err)
{
    const char *equals = strchr(text, '=');
    const char *end = equals ? equals : text;

    /* In `spark = SELECT ...` the blanks are not part of the name. */
    while (text < end && *text == ' ')
        text++;
    while (end > text && end[-1] == ' ')
        end--;
    *key = NULL;
    if (strcmp(flag, "o") == 0 && end == text)
        return cli_fail(err, TARN_ERR_INVALID, "-o takes KEY=VALUE"); /* it may be a password */
    if (end == text)
        return cli_fail(err, TARN_ERR_INVALID, "--%s takes a name, then '=' and a value, not '%s'",
                        flag, text);
    *key = strndup(text, (size_t)(end - text));
    *value = equals + 1;
    return *key ? TARN_OK : cli_out_of_memory(err);
}

static tarn_status read_pairs(const cli_call *call, const char *flag, bool are_columns,
                              tarn_options **out, tarn_error *err)
{
    tarn_status status = tarn_options_new(out, err);
    const char *text;

    for (size_t at = 0; status == TARN_OK && (text = cli_next(call, flag, &at));) {
        const char *value;
        char *key;

        status = cli_split_pair(flag, text, &key, &value, err);
        if (status == TARN_OK && are_columns && tarn_options_get(*out, key))
            status = cli_fail(err, TARN_ERR_INVALID, "--%s names the column '%s' twice", flag, key);
        if (status == TARN_OK)
            status = tarn_options_set(*out, key, value, err);
        free(key);
    }
    if (status != TARN_OK) {
        tarn_options_free(*out);
        *out = NULL;
    }
    return status;
}

tarn_status cli_pairs(const cli_call *call, const char *flag, tarn_options **out, tarn_error *err)
{
    return read_pairs(call, flag, false, out, err);
}

tarn_status cli_column_pairs(const cli_call *call, const char *flag, tarn_options **out,
                             tarn_error *err)
{
    return read_pairs(call, flag, true, out, err);
}

tarn_status cli_exclusive(const cli_call *call, const char *flag, const char *other,
                          tarn_error *err)
{
    if (cli_has(call, flag) && cli_has(call, other))
        return cli_fail(err, TARN_ERR_INVALID, "give --%s or --%s, not both", flag, other);
    return TARN_OK;
}
