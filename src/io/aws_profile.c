#include "io/aws_profile.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "io/aws_sources.h"

#define MAX_NAME_SIZE 64

/*
 * inih cuts a line at 200 bytes and a section's name at 49, and a session token or a profile's name
 * may be longer. So those two are taken from the whole lines.
 */
typedef struct section_reader {
    const char *kind; /* "profile" for [profile NAME], or NULL for [NAME] */
    const char *name;
    tarn_options *found;
    tarn_error *err;
    tarn_status status;
    char *unread;
    char *line;
    const char *cut_line; /* inih's copy */
    size_t indent;
    bool is_in_section;
    char parent[MAX_NAME_SIZE]; /* a setting without a value, whose parts are indented below it */
    size_t parent_indent;
} section_reader;

static tarn_str without_quotes(tarn_str text)
{
    bool is_quoted = text.size >= 2 && (*text.data == '"' || *text.data == '\'') &&
                     text.data[text.size - 1] == *text.data;

    return is_quoted ? (tarn_str){text.data + 1, text.size - 2} : text;
}

static bool is_wanted(const section_reader *reader, tarn_str title)
{
    size_t size = reader->kind ? strlen(reader->kind) : 0;

    if (size && title.size > size && starts_with(title.data, reader->kind) &&
        ascii_is_space(title.data[size]))
        title = tarn__trim((tarn_str){title.data + size, title.size - size});
    else if (size && strcmp(reader->name, "default") != 0)
        return false;
    return str_equal(without_quotes(title), str_of(reader->name));
}

static char *next_line(char *buffer, int size, void *user)
{
    section_reader *reader = user;
    char *start = strsep(&reader->unread, "\r\n");

    if (!start || reader->status != TARN_OK)
        return NULL;
    tarn_str line = tarn__trim(str_of(start));

    reader->indent = (size_t)(line.data - start);
    reader->line = start + reader->indent;
    reader->line[line.size] = '\0';
    if (*line.data == '[') {
        reader->is_in_section =
            is_wanted(reader, tarn__trim((tarn_str){line.data + 1, strcspn(line.data + 1, "]")}));
        *reader->parent = '\0';
    }
    reader->cut_line = buffer;
    (void)snprintf(buffer, (size_t)size, "%.*s\n", size - 3, line.data);
    return buffer;
}

/* Drops a comment that follows a blank, and quotes around the rest. */
static const char *plain_value(char *value)
{
    size_t size = 0;

    while (value[size] &&
           !(ascii_is_space(value[size]) && value[size + 1] && strchr("#;", value[size + 1])))
        size++;
    tarn_str plain = without_quotes(tarn__trim((tarn_str){value, size}));

    value[(size_t)(plain.data - value) + plain.size] = '\0';
    return plain.data;
}

static int keep_setting(void *user, const char *section, const char *name, const char *value)
{
    section_reader *reader = user;
    bool is_nested = *reader->parent && reader->indent > reader->parent_indent;
    char key[2 * MAX_NAME_SIZE];

    (void)section;
    if (!reader->is_in_section || !*name)
        return 1;
    (void)snprintf(key, sizeof key, "%s%s%s", is_nested ? reader->parent : "", is_nested ? "." : "",
                   name);
    for (char *at = key; *at; at++)
        *at = ascii_lower(*at);
    if (!is_nested) {
        (void)snprintf(reader->parent, sizeof reader->parent, "%s", *value ? "" : key);
        reader->parent_indent = reader->indent;
    }
    if (!*value)
        return 1;
    char *whole = reader->line + (value - reader->cut_line);

    /* A command's quotes and semicolons are the shell's. */
    value = strcmp(key, "credential_process") == 0 ? whole : plain_value(whole);
    if (*value)
        reader->status = tarn_options_set(reader->found, key, value, reader->err);
    return 1;
}

/* Joined files have byte-order marks inside, and pasted text has no-break spaces. Either would hide
 * a section's title, and so give its keys to the section above. */
static void blank_unseen_characters(char *text)
{
    static const char *const UNSEEN[] = {"\xEF\xBB\xBF", "\xC2\xA0"};

    for (size_t i = 0; i < COUNT_OF(UNSEEN); i++)
        for (char *at = text; (at = strstr(at, UNSEEN[i])) != NULL;)
            memset(at, ' ', strlen(UNSEEN[i]));
}

/* A service often runs with a HOME that it may not enter. To AWS's tools no file is there. */
static bool is_out_of_sight(const char *path)
{
    struct stat info;

    return stat(path, &info) != 0 && errno == EACCES;
}

/* `named` is the path that the user gave, or NULL. A line that means nothing is passed over. */
static tarn_status read_section(const char *named, const char *file, const char *kind,
                                const char *name, tarn_options *found, tarn_error *err)
{
    const char *home = tarn__aws_variable("HOME");
    section_reader reader = {kind, name, found, err};
    tarn__buf text = {0};
    char *path;

    if (!named && !home)
        return TARN_OK;
    if (!named)
        path = tarn__format("%s/.aws/%s", home, file);
    else if (home && starts_with(named, "~/"))
        path = tarn__format("%s%s", home, named + 1);
    else
        path = tarn__strdup(named);
    if (!path)
        return tarn__out_of_memory(err);
    tarn_status status = !named && is_out_of_sight(path) ? TARN_ERR_NOT_FOUND
                                                         : tarn__aws_read_file(path, &text, err);

    if (status == TARN_OK) {
        reader.unread = (char *)text.data;
        blank_unseen_characters(reader.unread);
        status = ini_parse_stream(next_line, &reader, keep_setting, &reader) < 0
                     ? tarn__out_of_memory(err)
                     : reader.status;
    }
    if (status == TARN_ERR_NOT_FOUND)
        status = TARN_OK;
    status = tarn__context(err, status, "%s file %s", file, path);
    tarn__buf_free(&text);
    free(path);
    return status;
}

const char *tarn__aws_profile_name(const s3_client *client)
{
    return tarn__s3_setting(client, "auth.profile.name", "AWS_PROFILE");
}

static tarn_status read_config(const char *name, tarn_options *found, tarn_error *err)
{
    const char *path = tarn__aws_variable("AWS_CONFIG_FILE");
    tarn_status status = read_section(path, "config", "profile", name, found, err);

    if (status != TARN_OK || !tarn_options_get(found, "services"))
        return status;
    char *services = tarn__strdup(tarn_options_get(found, "services"));

    status = services ? read_section(path, "config", "services", services, found, err)
                      : tarn__out_of_memory(err);
    free(services);
    return status;
}

tarn_status tarn__aws_profile_read(const s3_client *client, const char *name, tarn_options **out,
                                   tarn_error *err)
{
    tarn_status status = tarn_options_new(out, err);

    if (!name)
        name = "default";
    if (status == TARN_OK)
        status = read_config(name, *out, err);
    if (status != TARN_OK)
        return status;
    return read_section(
        tarn__s3_setting(client, "auth.profile.file", "AWS_SHARED_CREDENTIALS_FILE"), "credentials",
        NULL, name, *out, err);
}

tarn_status tarn__aws_profile_read_current(const s3_client *client, tarn_options **out,
                                           tarn_error *err)
{
    tarn_status status = tarn__aws_profile_read(client, tarn__aws_profile_name(client), out, err);

    /* A service may run with another user's files, and need nothing from them. */
    return status == TARN_ERR_PERMISSION ? TARN_OK : status;
}
