#include "catalog/directory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"
#include "io/path.h"
#include "paimon/paths.h"
#include "paimon/schema.h"

table_identity tarn__schema_identity(const tarn_schema *schema)
{
    return (table_identity){schema->id, tarn__hash(schema->json, schema->json_size)};
}

static tarn_status hash_schema(tarn_io *io, const char *path, int64_t id, uint64_t *hash,
                               tarn_error *err)
{
    tarn__arena arena = {0};
    tarn__buf text = {0};
    const char *file = tarn__folder_id_path(path, FOLDER_SCHEMA, id, &arena);
    tarn_status status = file ? tarn__io_read_all(io, file, MAX_SCHEMA_FILE_SIZE, &text, err)
                              : tarn__out_of_memory(err);

    if (status == TARN_OK)
        *hash = tarn__hash(text.data, text.size);
    tarn__buf_free(&text);
    tarn__arena_free(&arena);
    return status;
}

static tarn_status oldest_schema(tarn_io *io, const char *path, int64_t *id, tarn_error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;
    tarn_status status = tarn__schema_list(io, path, &ids, &count, err);

    *id = status == TARN_OK && count > 0 ? ids[0] : NO_SCHEMA_ID;
    free(ids);
    return status;
}

tarn_status tarn__directory_identity(tarn_io *io, const char *path, table_identity *out,
                                     tarn_error *err)
{
    tarn_status status = oldest_schema(io, path, &out->schema_id, err);

    out->hash = 0;
    if (status != TARN_OK || out->schema_id == NO_SCHEMA_ID)
        return status;
    return hash_schema(io, path, out->schema_id, &out->hash, err);
}

tarn_status tarn__directory_content(tarn_io *io, const char *path, table_identity identity,
                                    directory_content *out, tarn_error *err)
{
    uint64_t hash = 0;
    int64_t id;
    tarn_status status = TARN_ERR_NOT_FOUND;

    if (identity.schema_id != NO_SCHEMA_ID)
        status = hash_schema(io, path, identity.schema_id, &hash, err);
    *out = status == TARN_OK && hash == identity.hash ? HOLDS_THIS_TABLE : HOLDS_ANOTHER_TABLE;
    if (status != TARN_ERR_NOT_FOUND)
        return status;
    status = oldest_schema(io, path, &id, err);
    if (status == TARN_OK && id == NO_SCHEMA_ID)
        *out = HOLDS_NO_TABLE;
    return status;
}

static tarn_status has_moved(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_CONFLICT, "it was renamed or dropped while it was being read");
}

tarn_status tarn__directory_check_unmoved(tarn_io *io, const char *path, table_identity identity,
                                          tarn_error *err)
{
    directory_content content;
    tarn_status status = tarn__directory_content(io, path, identity, &content, err);

    return status == TARN_OK && content != HOLDS_THIS_TABLE ? has_moved(err) : status;
}

tarn_status tarn__directory_explain(tarn_io *io, const char *path, table_identity identity,
                                    tarn_status failure, tarn_error *err)
{
    if ((failure == TARN_ERR_NOT_FOUND || failure == TARN_ERR_CORRUPT) &&
        tarn__directory_check_unmoved(io, path, identity, NULL) == TARN_ERR_CONFLICT)
        return has_moved(err);
    return failure;
}

/* ---- Its files ---- */

typedef struct tree_walk {
    const char *directory; /* being listed */
    size_t root_size;
    tarn__arena *arena;
    tarn__buf directories; /* const char *: those still to list */
    tarn__buf *files;
} tree_walk;

static tarn_status visit_entry(void *context, const char *name, tarn_file_kind kind,
                               tarn_error *err)
{
    tree_walk *walk = context;
    tarn__buf *list = kind == TARN_FILE_DIRECTORY ? &walk->directories : walk->files;
    const char *path = tarn__arena_printf(walk->arena, "%s/%s", walk->directory, name);

    if (!path)
        return tarn__out_of_memory(err);
    if (kind != TARN_FILE_DIRECTORY)
        path += walk->root_size + 1;
    tarn__buf_append(list, (const void *)&path, sizeof path);
    return tarn__buf_status(list, err);
}

static tarn_status visit_key(void *context, const char *key, uint64_t size, tarn_error *err)
{
    tree_walk *walk = context;

    (void)size;
    if (!*key || tarn__ends_with(key, "/"))
        return TARN_OK;
    key = tarn__arena_strdup(walk->arena, key);
    if (!key || !tarn__buf_append(walk->files, (const void *)&key, sizeof key))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

tarn_status tarn__directory_files(tarn_io *io, const char *path, tarn__arena *arena,
                                  tarn__buf *files, tarn_error *err)
{
    tree_walk walk = {.directory = path, .root_size = strlen(path), .arena = arena, .files = files};

    if (tarn__io_has_keys(io, path))
        return tarn__io_list_keys(io, &(key_listing){path, "", visit_key, &walk}, err);

    tarn_status status = tarn__io_list(io, path, visit_entry, &walk, err);

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&walk.directories, const char *); i++) {
        walk.directory = BUF_ITEMS(&walk.directories, const char *)[i];
        status = tarn__io_list(io, walk.directory, visit_entry, &walk, err);
    }
    tarn__buf_free(&walk.directories);
    return status;
}

bool tarn__is_fixed_name(const char *relative)
{
    static const char *const folders[] = {"schema/",   "snapshot/",  "tag/",    "branch/",
                                          "consumer/", "changelog/", "service/"};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (starts_with(relative, folders[i]))
            return true;
    return false;
}

/* ---- Moving and removing ---- */

tarn_status tarn__directory_move(tarn_io *io, const char *from, const char *to, tarn_error *err)
{
    char *from_parent = tarn__path_parent(from);
    char *to_parent = tarn__path_parent(to);
    bool is_across = from_parent && to_parent && strcmp(from_parent, to_parent) != 0;
    tarn_status status = from_parent && to_parent ? TARN_OK : tarn__out_of_memory(err);

    if (is_across)
        status = tarn__io_make_directories(io, NULL, to_parent, err);
    if (status == TARN_OK)
        status = tarn__io_rename(io, from, to, err);
    if (status == TARN_OK)
        status = tarn__io_sync_directory(io, to_parent, err);
    if (status == TARN_OK && is_across)
        status = tarn__io_sync_directory(io, from_parent, err);
    free(from_parent);
    free(to_parent);
    return status;
}

tarn_status tarn__directory_remove_if_empty(tarn_io *io, const char *path, tarn_error *err)
{
    tarn_file_info info;
    tarn_status status = tarn__io_stat(io, path, false, &info, err);

    if (status != TARN_OK)
        return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
    if (info.kind != TARN_FILE_DIRECTORY || tarn__io_is_object_store(io, path))
        return tarn__fail(err, TARN_ERR_NOT_EMPTY, "%s is not an empty directory", path);
    return tarn__io_remove(io, path, err);
}

tarn_status tarn__directory_remove(tarn_io *io, const char *path, table_identity identity,
                                   tarn_error *err)
{
    tarn__arena arena = {0};
    tarn__buf files = {0};
    const char *last = tarn__folder_id_path(path, FOLDER_SCHEMA, identity.schema_id, &arena);
    tarn_status status =
        last ? tarn__directory_files(io, path, &arena, &files, err) : tarn__out_of_memory(err);
    const char **paths = BUF_ITEMS(&files, const char *);
    size_t count = 0;

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&files, const char *); i++) {
        const char *file = tarn__arena_printf(&arena, "%s/%s", path, paths[i]);

        if (!file)
            status = tarn__out_of_memory(err);
        else if (strcmp(file, last) != 0)
            paths[count++] = file;
    }
    if (status == TARN_OK)
        status = tarn__io_remove_many(io, paths, count, err);
    if (status == TARN_OK && count < BUF_COUNT(&files, const char *))
        status = tarn__io_remove(io, last, err);
    if (status == TARN_OK)
        status = tarn__io_remove_emptied_tree(io, path, err);
    tarn__buf_free(&files);
    tarn__arena_free(&arena);
    return status;
}
