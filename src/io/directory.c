/* Names and directories, over any file system. */
#include "io/io.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/text.h"
#include "io/local.h"
#include "io/mount.h"
#include "io/path.h"

tarn_status tarn__io_stat(tarn_io *io, const char *path, bool follow_link, tarn_file_info *info,
                          tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(io, path, &mount, err);

    *info = (tarn_file_info){0};
    return status != TARN_OK ? status : mount.ops->stat(mount.user, path, follow_link, info, err);
}

tarn_status tarn__io_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err)
{
    tarn_file_info info;
    tarn_status status = tarn__io_stat(io, path, true, &info, err);

    *exists = status == TARN_OK;
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

tarn_status tarn__io_file_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err)
{
    if (!tarn__io_has_keys(io, path))
        return tarn__io_exists(io, path, exists, err);

    io_file file;
    tarn_status status = tarn__io_open(io, path, -1, &file, err);

    tarn__io_close(&file);
    *exists = status == TARN_OK;
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

tarn_status tarn__io_directory_exists(tarn_io *io, const char *path, bool *exists, tarn_error *err)
{
    if (!tarn__io_has_keys(io, path))
        return tarn__io_exists(io, path, exists, err);

    char *prefix = tarn__format("%s/", path);
    tarn_status status =
        prefix ? tarn__io_exists(io, prefix, exists, err) : tarn__out_of_memory(err);

    free(prefix);
    return status;
}

typedef struct relay {
    tarn_list_fn visit;
    void *user;
    tarn_status status;
} relay;

static tarn_status relay_entry(void *user, const char *name, tarn_file_kind kind, tarn_error *err)
{
    relay *to = user;

    to->status = to->visit(to->user, name, kind, err);
    return to->status;
}

tarn_status tarn__io_list(tarn_io *io, const char *path, tarn_list_fn visit, void *user,
                          tarn_error *err)
{
    if (io->listed && tarn__listed_keys_lack_directory(io->listed, path))
        return TARN_OK;

    relay to = {visit, user, TARN_OK};
    io_mount mount;
    tarn_status status = tarn__io_mount(io, path, &mount, err);

    if (status == TARN_OK)
        status = mount.ops->list(mount.user, path, relay_entry, &to, err);
    /* The visitor's own "not found" is not the directory's. */
    return status == TARN_ERR_NOT_FOUND ? to.status : status;
}

typedef struct listing {
    tarn__arena *arena;
    tarn__buf entries;
} listing;

static tarn_status collect_entry(void *user, const char *name, tarn_file_kind kind, tarn_error *err)
{
    listing *found = user;
    io_entry entry = {tarn__arena_strdup(found->arena, name), kind};

    if (!entry.name || !tarn__buf_append(&found->entries, &entry, sizeof entry))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const io_entry *)a)->name, ((const io_entry *)b)->name);
}

tarn_status tarn__io_list_sorted(tarn_io *io, const char *path, tarn__arena *arena,
                                 io_entry **entries, size_t *count, tarn_error *err)
{
    listing found = {.arena = arena};
    tarn_status status = tarn__io_list(io, path, collect_entry, &found, err);

    *entries = NULL;
    *count = 0;
    if (status == TARN_OK) {
        *entries = tarn__arena_memdup(arena, found.entries.data, found.entries.size);
        if (*entries) {
            *count = BUF_COUNT(&found.entries, io_entry);
            qsort(*entries, *count, sizeof **entries, compare_entries);
        } else {
            status = tarn__out_of_memory(err);
        }
    }
    tarn__buf_free(&found.entries);
    return status;
}

/* Uploads go only to object stores, where there is nothing to do to a directory but wait for them.
 */
static tarn_io *without_uploads(tarn_io *io)
{
    return io->uploads ? io->base : io;
}

tarn_status tarn__io_make_directory(tarn_io *io, const char *path, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(without_uploads(io), path, &mount, err);

    if (status != TARN_OK || !mount.ops->make_directory)
        return status;
    return mount.ops->make_directory(mount.user, path, err);
}

tarn_status tarn__io_sync_directory(tarn_io *io, const char *path, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(without_uploads(io), path, &mount, err);

    if (status != TARN_OK || !mount.ops->sync_directory)
        return status;
    return mount.ops->sync_directory(mount.user, path, err);
}

typedef struct overlap {
    tarn_io *io;
    io_work work;
    void *user;
    const char *const *directories;
    size_t count;
} overlap;

static tarn_status run_half(void *user, size_t half, size_t worker, tarn_error *err)
{
    const overlap *both = user;
    tarn_status status = TARN_OK;

    (void)worker;
    if (half == 0)
        return both->work(both->user, err);
    for (size_t i = 0; status == TARN_OK && i < both->count; i++)
        status = tarn__io_sync_directory(both->io, both->directories[i], err);
    return status;
}

tarn_status tarn__io_work_and_sync(tarn_io *io, io_work work, void *user,
                                   const char *const *directories, size_t count, tarn_error *err)
{
    overlap both = {io, work, user, directories, count};
    io_mount mount;
    tarn_status status = tarn__io_mount(io, directories[0], &mount, err);

    if (status != TARN_OK)
        return status;
    /* In a host's file system, a file may get its name only when it is finished. */
    return tarn__parallel_for(2, mount.ops == &tarn__local_io ? 2 : 1, run_half, &both, err);
}

tarn_status tarn__io_make_directories(tarn_io *io, const char *base, const char *path,
                                      tarn_error *err)
{
    tarn_file_info info;
    tarn_status status;
    char *parent;

    if (base && strlen(path) <= strlen(base) && !tarn__io_is_object_store(io, path))
        return tarn__io_stat(io, base, true, &info, err);
    status = tarn__io_make_directory(io, path, err);
    if (status != TARN_OK && status != TARN_ERR_NOT_FOUND)
        return status == TARN_ERR_EXISTS ? TARN_OK : status;

    parent = tarn__path_parent(path);
    if (!parent)
        return tarn__out_of_memory(err);
    if (status == TARN_ERR_NOT_FOUND && strlen(parent) < strlen(path)) {
        status = tarn__io_make_directories(io, base, parent, err);
        if (status == TARN_OK)
            status = tarn__io_make_directory(io, path, err);
    }
    if (status == TARN_OK || status == TARN_ERR_EXISTS)
        status = tarn__io_sync_directory(io, parent, err);
    free(parent);
    return status;
}

tarn_status tarn__io_rename(tarn_io *io, const char *from, const char *to, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(io, from, &mount, err);

    if (status != TARN_OK)
        return status;
    if (!mount.ops->rename || tarn__io_is_object_store(io, to))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "cannot move %s: an object store has no rename", from);
    return mount.ops->rename(mount.user, from, to, err);
}

tarn_status tarn__io_remove(tarn_io *io, const char *path, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(io, path, &mount, err);

    if (status == TARN_OK)
        status = mount.ops->remove(mount.user, path, err);
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

/* The longest path that the system takes bounds the recursion. */
static tarn_status remove_entry(tarn_io *io, const char *path, tarn_file_kind kind, tarn_error *err)
{
    tarn__arena arena = {0};
    tarn_status status = TARN_OK;
    io_entry *entries = NULL;
    size_t count = 0;

    if (kind == TARN_FILE_DIRECTORY)
        status = tarn__io_list_sorted(io, path, &arena, &entries, &count, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        const char *child = tarn__arena_printf(&arena, "%s/%s", path, entries[i].name);

        status = child ? remove_entry(io, child, entries[i].kind, err) : tarn__out_of_memory(err);
    }
    /* Hadoop marks a directory on an object store with an empty object whose key ends in `/`. */
    if (status == TARN_OK && kind == TARN_FILE_DIRECTORY && tarn__io_is_object_store(io, path))
        path = tarn__arena_printf(&arena, "%s/", path);
    if (status == TARN_OK)
        status = path ? tarn__io_remove(io, path, err) : tarn__out_of_memory(err);
    tarn__arena_free(&arena);
    return status;
}

typedef struct doomed_keys {
    const char *directory;
    tarn__buf paths; /* const char * */
    tarn__arena arena;
} doomed_keys;

static tarn_status note_key(void *user, const char *key, uint64_t size, tarn_error *err)
{
    doomed_keys *keys = user;
    const char *path = tarn__arena_printf(&keys->arena, "%s/%s", keys->directory, key);

    (void)size;
    if (!path || !tarn__buf_append(&keys->paths, (const void *)&path, sizeof path))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

/* `*is_gone` is false if there were no keys, or if the store keeps real directories. */
static tarn_status remove_keys(tarn_io *io, const char *path, bool *is_gone, tarn_error *err)
{
    doomed_keys keys = {path};
    tarn_status status = tarn__io_list_keys(io, &(key_listing){path, "", note_key, &keys}, err);
    size_t count = BUF_COUNT(&keys.paths, const char *);
    bool is_left = true;

    if (status == TARN_OK)
        status = tarn__io_remove_many(io, BUF_ITEMS(&keys.paths, const char *), count, err);
    if (status == TARN_OK && count > 0)
        status = tarn__io_directory_exists(io, path, &is_left, err);
    *is_gone = !is_left;
    tarn__buf_free(&keys.paths);
    tarn__arena_free(&keys.arena);
    return status;
}

tarn_status tarn__io_remove_tree(tarn_io *io, const char *path, tarn_error *err)
{
    bool is_gone = false;
    tarn_file_info info;
    tarn_status status =
        tarn__io_has_keys(io, path) ? remove_keys(io, path, &is_gone, err) : TARN_OK;

    if (status != TARN_OK || is_gone)
        return status;
    status = tarn__io_stat(io, path, false, &info, err);
    if (status != TARN_OK)
        return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
    return remove_entry(io, path, info.kind, err);
}

static tarn_status note_directory(void *user, const char *name, tarn_file_kind kind,
                                  tarn_error *err)
{
    doomed_keys *keys = user;
    const char *key = tarn__arena_printf(&keys->arena, "%s/", name);

    if (!key)
        return tarn__out_of_memory(err);
    return kind == TARN_FILE_DIRECTORY ? note_key(keys, key, 0, err) : TARN_OK;
}

/* S3 itself has nothing left by now, but some stores keep real directories. */
tarn_status tarn__io_remove_emptied_tree(tarn_io *io, const char *path, tarn_error *err)
{
    if (!tarn__io_has_keys(io, path))
        return tarn__io_remove_tree(io, path, err);

    doomed_keys keys = {path};
    bool is_left = true;
    tarn_status status = tarn__io_list(io, path, note_directory, &keys, err);

    if (status == TARN_OK)
        status = note_key(&keys, "", 0, err);
    if (status == TARN_OK &&
        tarn__io_remove_many(io, BUF_ITEMS(&keys.paths, const char *),
                             BUF_COUNT(&keys.paths, const char *), NULL) == TARN_OK)
        status = tarn__io_directory_exists(io, path, &is_left, err);
    tarn__buf_free(&keys.paths);
    tarn__arena_free(&keys.arena);
    return status == TARN_OK && is_left ? tarn__io_remove_tree(io, path, err) : status;
}
