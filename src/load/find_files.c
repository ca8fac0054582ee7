/* Turns a file, a folder or a glob into the data files that it stands for. */
#include <fnmatch.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/listing.h"
#include "io/path.h"
#include "io/real_path.h"
#include "paimon/enclosing.h"
#include "write/folder_values.h"
#include "write/notices.h"
#include "write/writer.h"

#define WILDCARDS "*?["
#define ANY_DEPTH "**"
#define NAMES_A_FILE SIZE_MAX

typedef struct file_search {
    tarn_writer *writer;
    tarn_names *found;
    size_t named_size; /* of the folder that each path starts with, or NAMES_A_FILE */
    size_t matches;    /* of the glob, whether or not they gave a new file */
    size_t file_count; /* those found before included */
    tarn__map folders; /* that have been walked */
    tarn__map cleared; /* the folders of found files, which are no table's */
    tarn__buf links;   /* const char *: still to be followed */
    progress_meter meter;
    tarn__arena arena;
} file_search;

/* ---- Names ---- */

/* What Hadoop and Spark leave beside data. A shell's `*` names these, so a name is no request. */
static bool is_marker(const char *name)
{
    static const char *const patterns[] = {"_SUCCESS",          "_metadata",
                                           "_common_metadata",  "_temporary",
                                           "_committed_[0-9]*", "_committed_vacuum*",
                                           "_started_[0-9]*",   "*_$folder$",
                                           "*._COPYING_",       ".*.crc"};

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* As in Spark, `_key=value` is a partition. A backup would give its rows a second time. */
static bool is_hidden(const char *name)
{
    return name[0] == '.' || (name[0] == '_' && !strchr(name, '=')) || is_marker(name) ||
           tarn__ends_with(name, "~") || strcmp(name, "Thumbs.db") == 0 ||
           strcmp(name, "desktop.ini") == 0;
}

/* An empty `folder` is the current one, which is not spelled. */
static const char *join(file_search *search, const char *folder, const char *name)
{
    bool needs_slash = *folder && !tarn__ends_with(folder, "/");

    return tarn__arena_printf(&search->arena, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

/* Add a path to a set, by a spelling that has no links and no choice of scheme. */
static tarn_status remember(tarn__map *set, const char *path, bool *is_new, tarn_error *err)
{
    char buffer[PATH_MAX];

    path = tarn__path_identity(path, buffer);
    return tarn__map_add(set, path, strlen(path), is_new) < 0 ? tarn__out_of_memory(err) : TARN_OK;
}

/* ---- Files and folders ---- */

static tarn_status fail_table(const char *folder, const char *format, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "%s is a %s table, whose files also hold rows that were deleted; "
                      "export its rows, and load those",
                      folder, format);
}

/* A search that starts in a partition's or a bucket's folder never lists the table's own. */
static tarn_status refuse_file_of_table(file_search *search, const char *path, tarn_error *err)
{
    char buffer[PATH_MAX];
    const char *real = tarn__path_real(path, buffer);
    char *table = NULL;
    bool is_new = false;
    tarn_status status;

    if (tarn__map_add(&search->cleared, real, (size_t)(tarn__path_name(real) - real), &is_new) < 0)
        return tarn__out_of_memory(err);
    status = is_new ? tarn__table_around_data(search->writer->io, path, &table, err) : TARN_OK;
    if (table)
        status = fail_table(table, "Paimon", err);
    free(table);
    return status;
}

static tarn_status add_file(file_search *search, const char *path, tarn_error *err)
{
    tarn_writer *writer = search->writer;
    bool is_new = false;
    tarn_status status = remember(&writer->found_files, path, &is_new, err);

    search->file_count++;
    if (status == TARN_OK && search->named_size != NAMES_A_FILE)
        status = refuse_file_of_table(search, path, err);
    if (status == TARN_OK && is_new && search->named_size != NAMES_A_FILE)
        status = tarn__folder_values_note_search(writer, path, search->named_size, err);
    if (status != TARN_OK || is_new)
        return status == TARN_OK ? tarn__names_add(search->found, path, err) : status;
    if (tarn__notice_is_due(writer, "twice", ""))
        tarn__warn(writer->table->catalog,
                   "%s is reached more than once; each such file is taken once", path);
    return TARN_OK;
}

static bool has_entry(const io_entry *entries, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(entries[i].name, name) == 0)
            return true;
    return false;
}

static tarn_status refuse_table(const char *folder, const io_entry *entries, size_t count,
                                tarn_error *err)
{
    const char *format = NULL;

    if (has_entry(entries, count, "_delta_log"))
        format = "Delta Lake";
    else if (has_entry(entries, count, ".hoodie"))
        format = "Hudi";
    else if (has_entry(entries, count, "schema") && has_entry(entries, count, "manifest"))
        format = "Paimon";
    return format ? fail_table(folder, format, err) : TARN_OK;
}

static tarn_status list(file_search *search, const char *folder, io_entry **entries, size_t *count,
                        tarn_error *err)
{
    tarn_status status = tarn__progress_add(&search->meter, 1, err);

    if (status != TARN_OK)
        return status;
    folder = *folder ? folder : ".";
    status = tarn__io_list_sorted(search->writer->io, folder, &search->arena, entries, count, err);
    return status == TARN_OK ? refuse_table(folder, *entries, *count, err) : status;
}

static tarn_status visit(file_search *search, const char *path, tarn_file_kind kind,
                         tarn_error *err);

static tarn_status walk(file_search *search, const char *folder, tarn_error *err)
{
    io_entry *entries = NULL;
    size_t count = 0;
    bool is_new = false;
    tarn_status status = remember(&search->folders, *folder ? folder : ".", &is_new, err);

    if (status == TARN_OK && is_new)
        status = list(search, folder, &entries, &count, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        if (!is_hidden(entries[i].name))
            status = visit(search, join(search, folder, entries[i].name), entries[i].kind, err);
    return status;
}

/* `path` is NULL if there was no memory for it. Pipes and devices are passed over. */
static tarn_status visit(file_search *search, const char *path, tarn_file_kind kind,
                         tarn_error *err)
{
    if (!path)
        return tarn__out_of_memory(err);
    if (kind == TARN_FILE_DIRECTORY)
        return walk(search, path, err);
    if (kind == TARN_FILE_REGULAR)
        return add_file(search, path, err);
    if (kind == TARN_FILE_LINK &&
        !tarn__buf_append(&search->links, (const void *)&path, sizeof path))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

/* Links come last, so that `latest` does not take the files of `day=2025-01-31` from it. */
static tarn_status follow_links(file_search *search, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&search->links, const char *); i++) {
        const char *path = BUF_ITEMS(&search->links, const char *)[i];
        tarn_file_info info;

        status = tarn__io_stat(search->writer->io, path, true, &info, err);
        if (status == TARN_OK && info.kind != TARN_FILE_LINK)
            status = visit(search, path, info.kind, err);
    }
    return status;
}

/* ---- Globs ---- */

static tarn_status expand(file_search *search, const char *folder, const char *pattern,
                          tarn_error *err);

/* Go on from an entry that a part of the glob has matched, with the parts that are left. */
static tarn_status take_match(file_search *search, const char *path, tarn_file_kind kind,
                              const char *rest, tarn_error *err)
{
    if (!path)
        return tarn__out_of_memory(err);
    if (*rest)
        return kind == TARN_FILE_DIRECTORY || kind == TARN_FILE_LINK
                   ? expand(search, path, rest, err)
                   : TARN_OK;
    search->matches++;
    return visit(search, path, kind, err);
}

/* A hidden name matches only a part that starts as it does. */
static bool matches(const char *part, const char *name)
{
    if (is_marker(name) || (is_hidden(name) && (part[0] != name[0] || !strchr("._", part[0]))))
        return false;
    return fnmatch(part, name, 0) == 0;
}

/* As in a shell, `**` follows no link. */
static tarn_status expand_any_depth(file_search *search, const char *folder, const char *pattern,
                                    const char *rest, tarn_error *err)
{
    io_entry *entries = NULL;
    size_t count = 0;
    tarn_status status = take_match(search, folder, TARN_FILE_DIRECTORY, rest, err);

    if (status == TARN_OK && *rest)
        status = list(search, folder, &entries, &count, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        if (entries[i].kind == TARN_FILE_DIRECTORY && !is_hidden(entries[i].name))
            status = take_match(search, join(search, folder, entries[i].name), entries[i].kind,
                                pattern, err);
    return status;
}

static tarn_status expand(file_search *search, const char *folder, const char *pattern,
                          tarn_error *err)
{
    size_t size = strcspn(pattern, "/");
    const char *rest = pattern + size + strspn(pattern + size, "/");
    const char *part = tarn__arena_strndup(&search->arena, pattern, size);
    io_entry *entries = NULL;
    size_t count = 0;
    tarn_status status;

    if (!part)
        return tarn__out_of_memory(err);
    if (strcmp(part, ANY_DEPTH) == 0)
        return expand_any_depth(search, folder, pattern, rest, err);
    if (*rest && !strpbrk(part, WILDCARDS))
        return take_match(search, join(search, folder, part), TARN_FILE_DIRECTORY, rest, err);
    status = list(search, folder, &entries, &count, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        bool is_wanted = !pattern[size] || entries[i].kind != TARN_FILE_REGULAR;

        if (is_wanted && matches(part, entries[i].name))
            status = take_match(search, join(search, folder, entries[i].name), entries[i].kind,
                                rest, err);
    }
    return status;
}

static tarn_status search_glob(file_search *search, const char *glob, tarn_error *err)
{
    size_t fixed = strcspn(glob, WILDCARDS);
    const char *folder;
    tarn_status status;

    while (fixed > 0 && glob[fixed - 1] != '/')
        fixed--;
    search->named_size = fixed;
    folder = tarn__arena_strndup(&search->arena, glob, fixed);
    status = folder ? expand(search, folder, glob + fixed, err) : tarn__out_of_memory(err);
    if (status == TARN_OK && search->matches == 0)
        return tarn__fail(err, TARN_ERR_NOT_FOUND, "no file matches %s", glob);
    return status;
}

/* ---- A search ---- */

/* A marker that holds something may be data under an unlucky name. */
static tarn_status leave_out_marker(tarn_writer *writer, const char *path,
                                    const tarn_file_info *info)
{
    if (info->size > 0 && tarn__notice_is_due(writer, "marker", tarn__path_name(path)))
        tarn__warn(writer->table->catalog,
                   "%s is left out, since it has the name of a marker of Hadoop or Spark", path);
    return TARN_OK;
}

/* A name that exists is never a glob. */
static tarn_status search_path(file_search *search, const char *path, tarn_error *err)
{
    const tarn_table *table = search->writer->table;
    tarn_file_info info;
    tarn_status status = tarn__io_stat(search->writer->io, path, true, &info, err);

    search->named_size =
        status == TARN_OK && info.kind == TARN_FILE_DIRECTORY ? strlen(path) : NAMES_A_FILE;
    if (status == TARN_ERR_NOT_FOUND && strpbrk(path, WILDCARDS))
        status = search_glob(search, path, err);
    else if (status != TARN_OK)
        return status;
    else if (is_marker(tarn__path_name(path)))
        return leave_out_marker(search->writer, path, &info);
    else if (info.kind == TARN_FILE_DIRECTORY)
        status = walk(search, path, err);
    else
        status = add_file(search, path, err);
    if (status == TARN_OK)
        status = follow_links(search, err);
    if (status == TARN_OK && search->file_count == 0 && table)
        tarn__warn(table->catalog, "%s has no data files", path);
    return status;
}

tarn_status tarn_writer_find_files(tarn_writer *writer, const char *path, tarn_names **out,
                                   tarn_error *err)
{
    file_search search = {.writer = writer};
    tarn_status status = tarn__writer_enter(writer, path && out, err);

    if (out)
        *out = NULL;
    if (status != TARN_OK)
        return status;
    tarn__progress_start(&search.meter, writer->progress, "listing", "folders", 0);
    search.found = tarn__names_new();
    status = search.found ? search_path(&search, path, err) : tarn__out_of_memory(err);
    if (status == TARN_OK)
        *out = search.found;
    else
        tarn_names_free(search.found);
    tarn__map_free(&search.folders);
    tarn__map_free(&search.cleared);
    tarn__buf_free(&search.links);
    tarn__arena_free(&search.arena);
    return tarn__writer_leave(writer, status, err);
}
