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

static bool read_id(table_folder folder, const char *entry, tarn_file_kind kind, int64_t *id)
{
    const char *digits = name_in(folder, entry, kind);

    /* `schema-01` and `schema-+1` are not the name that id 1 is read from. */
    return digits && ascii_is_digit(digits[0]) && (digits[0] != '0' || digits[1] == '\0') &&
           tarn__parse_int64(str_of(digits), id) && *id >= folders[folder].first_id;
}

static tarn_status add_id(void *user, const char *entry, tarn_file_kind kind, tarn_error *err)
{
    id_listing *listing = user;
    int64_t id;

    if (!read_id(listing->folder, entry, kind, &id))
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

/* ---- Both newest ids from one listing ---- */

/* What the names of the two folders start with. The schemas sort first. */
#define COMMON_PREFIX "s"
/* A longer page would cost a table with a long history more time than it saves the others. */
#define MAX_NEWEST_KEYS 250

typedef struct newest_search {
    table_folder folder;
    int64_t id;
    bool has_keys;
    bool is_passed; /* a key that sorts after the folder's has come */
    bool is_out_of_order;
} newest_search;

static void note_key(newest_search *search, const char *key)
{
    const char *name = folders[search->folder].name;
    size_t size = strlen(name);
    int order = strncmp(key, name, size);
    int64_t id;

    if (order == 0)
        order = (uint8_t)key[size] - '/';
    search->is_out_of_order |= search->is_passed && order <= 0;
    search->is_passed |= order > 0;
    search->has_keys |= order == 0 && key[size + 1];
    if (order == 0 && read_id(search->folder, key + size + 1, TARN_FILE_REGULAR, &id))
        search->id = id > search->id ? id : search->id;
}

static tarn_status note_in_both(void *user, const char *key, uint64_t size, tarn_error *err)
{
    (void)size;
    (void)err;
    note_key((newest_search *)user, key);
    note_key((newest_search *)user + 1, key);
    return TARN_OK;
}

tarn_status tarn__folder_list_newest(tarn_io *io, const char *root, newest_ids *out,
                                     tarn_error *err)
{
    newest_search found[] = {{FOLDER_SCHEMA, ID_NOT_LISTED}, {FOLDER_SNAPSHOT, ID_NOT_LISTED}};
    key_listing listing = {root, COMMON_PREFIX, note_in_both, found, MAX_NEWEST_KEYS};
    tarn_status status = tarn__io_list_keys(io, &listing, err);
    bool is_sorted = !found[0].is_out_of_order && !found[1].is_out_of_order;

    *out = (newest_ids){ID_NOT_LISTED, ID_NOT_LISTED};
    if (status != TARN_OK)
        return status;
    if (!listing.is_truncated || (is_sorted && found[0].is_passed))
        out->schema = found[0].id;
    /*
     * A hint without a snapshot may mean that one went and another came while the listing ran. Only
     * a whole listing shows that there is none, since a store may list folders in any order.
     */
    if (!listing.is_truncated || (is_sorted && found[1].is_passed && found[1].has_keys))
        out->snapshot = found[1].has_keys ? found[1].id : 0;
    return TARN_OK;
}
