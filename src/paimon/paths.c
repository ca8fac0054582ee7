#include "paimon/paths.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "io/io.h"

static const struct {
    const char *name;
    const char *prefix; /* of the names in it */
    int64_t first_id;
} folders[] = {
    [FOLDER_SCHEMA] = {"schema", "schema-", 0},
    [FOLDER_SNAPSHOT] = {"snapshot", "snapshot-", 1},
    [FOLDER_CHANGELOG] = {"changelog", "changelog-", 1},
    [FOLDER_TAG] = {"tag", "tag-"},
    [FOLDER_CONSUMER] = {"consumer", "consumer-"},
    [FOLDER_MANIFEST] = {"manifest", ""},
    [FOLDER_INDEX] = {"index", ""},
    [FOLDER_STATISTICS] = {"statistics", ""},
    [FOLDER_BRANCH] = {"branch", "branch-"},
};

/* ---- Paths ---- */

#define FORMAT_PATH(arena, ...)                                                                    \
    ((arena) ? tarn__arena_printf(arena, __VA_ARGS__) : tarn__format(__VA_ARGS__))

char *tarn__folder_path(const char *root, table_folder folder, tarn__arena *arena)
{
    return FORMAT_PATH(arena, "%s/%s", root, folders[folder].name);
}

char *tarn__folder_name_path(const char *root, table_folder folder, const char *name,
                             tarn__arena *arena)
{
    return FORMAT_PATH(arena, "%s/%s/%s%s", root, folders[folder].name, folders[folder].prefix,
                       name);
}

char *tarn__folder_id_path(const char *root, table_folder folder, int64_t id, tarn__arena *arena)
{
    char digits[NUMBER_TEXT_SIZE];

    digits[tarn__format_int64(id, digits)] = '\0';
    return tarn__folder_name_path(root, folder, digits, arena);
}

void tarn__folder_append_path(const char *root, table_folder folder, tarn_str name, tarn__buf *out)
{
    tarn__buf_printf(out, "%s/%s/%s", root, folders[folder].name, folders[folder].prefix);
    tarn__buf_append(out, name.data, name.size);
}

char *tarn__folder_hint_path(const char *root, table_folder folder, folder_hint hint,
                             tarn__arena *arena)
{
    return FORMAT_PATH(arena, "%s/%s/%s", root, folders[folder].name,
                       hint == HINT_LATEST ? "LATEST" : "EARLIEST");
}

char *tarn__branch_staging_path(const char *table_path, tarn__arena *arena)
{
    return FORMAT_PATH(arena, "%s/%s/.tarn-staging", table_path, folders[FOLDER_BRANCH].name);
}

tarn_status tarn__folder_check_name(table_folder folder, const char *name, tarn_error *err)
{
    if (*name && !strchr(name, '/'))
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_INVALID, "'%s' cannot be the name of a %s", name,
                      folders[folder].name);
}

tarn_status tarn__branch_path(const char *table_path, const char *branch, tarn__arena *arena,
                              char **out, tarn_error *err)
{
    bool is_main = !branch || strcmp(branch, MAIN_BRANCH) == 0;
    tarn_status status = is_main ? TARN_OK : tarn__folder_check_name(FOLDER_BRANCH, branch, err);

    *out = NULL;
    if (status != TARN_OK)
        return status;
    *out = is_main ? FORMAT_PATH(arena, "%s", table_path)
                   : tarn__folder_name_path(table_path, FOLDER_BRANCH, branch, arena);
    return *out ? TARN_OK : tarn__out_of_memory(err);
}

/* ---- Listing ---- */

/* What follows the folder's prefix in an entry that belongs there; else NULL. */
static const char *name_in(table_folder folder, const char *entry, tarn_file_kind kind)
{
    const char *prefix = folders[folder].prefix;
    bool is_misplaced =
        folder == FOLDER_BRANCH ? kind == TARN_FILE_REGULAR : kind == TARN_FILE_DIRECTORY;

    if (is_misplaced || !starts_with(entry, prefix) || !entry[strlen(prefix)])
        return NULL;
    return entry + strlen(prefix);
}

typedef struct id_listing {
    table_folder folder;
    tarn__buf ids;
} id_listing;

static tarn_status add_id(void *user, const char *entry, tarn_file_kind kind, tarn_error *err)
{
    id_listing *listing = user;
    const char *digits = name_in(listing->folder, entry, kind);
    int64_t id;

    /* `schema-01` and `schema-+1` are not the name that id 1 is read from. */
    if (!digits || !ascii_is_digit(digits[0]) || (digits[0] == '0' && digits[1] != '\0') ||
        !tarn__parse_int64(str_of(digits), &id) || id < folders[listing->folder].first_id)
        return TARN_OK;
    return tarn__buf_append(&listing->ids, &id, sizeof id) ? TARN_OK : tarn__out_of_memory(err);
}

static int compare_ids(const void *a, const void *b)
{
    return (load_i64(a) > load_i64(b)) - (load_i64(a) < load_i64(b));
}

tarn_status tarn__folder_list_ids(tarn_io *io, const char *root, table_folder folder, int64_t **ids,
                                  size_t *count, tarn_error *err)
{
    char *path = tarn__folder_path(root, folder, NULL);
    id_listing listing = {.folder = folder};
    tarn_status status =
        path ? tarn__io_list(io, path, add_id, &listing, err) : tarn__out_of_memory(err);

    free(path);
    *ids = NULL;
    *count = 0;
    if (status != TARN_OK) {
        tarn__buf_free(&listing.ids);
        return status;
    }
    *ids = BUF_ITEMS(&listing.ids, int64_t);
    *count = BUF_COUNT(&listing.ids, int64_t);
    if (*count > 1)
        qsort(*ids, *count, sizeof **ids, compare_ids);
    return TARN_OK;
}

tarn_status tarn__folder_list_names(tarn_io *io, const char *root, table_folder folder,
                                    tarn__arena *arena, const char ***names, size_t *count,
                                    tarn_error *err)
{
    const char *path = tarn__folder_path(root, folder, arena);
    io_entry *entries = NULL;
    size_t entry_count = 0;
    tarn_status status = path ? tarn__io_list_sorted(io, path, arena, &entries, &entry_count, err)
                              : tarn__out_of_memory(err);

    *count = 0;
    if (status != TARN_OK)
        return status;
    *names = (const char **)tarn__arena_calloc(arena, entry_count, sizeof **names);
    if (!*names)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < entry_count; i++) {
        const char *name = name_in(folder, entries[i].name, entries[i].kind);

        if (name)
            (*names)[(*count)++] = name;
    }
    return TARN_OK;
}
