#include "io/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "io/path.h"

typedef struct local_file {
    int descriptor;
    char path[];
} local_file;

static const char *plain(const char *path)
{
    const char *local = tarn__path_local(path);

    return local ? local : path;
}

static int open_retrying(const char *path, int flags)
{
    int descriptor;

    do
        descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

static tarn_status open_file(const char *path, int flags, local_file **out, tarn_error *err)
{
    size_t size = strlen(path) + 1;
    local_file *file = malloc(sizeof *file + size);
    int code;

    if (!file)
        return tarn__out_of_memory(err);
    memcpy(file->path, path, size);
    file->descriptor = open_retrying(path, flags);
    if (file->descriptor >= 0) {
        *out = file;
        return TARN_OK;
    }
    code = errno;
    free(file);
    return tarn__fail_errno(err, code, "cannot %s %s", flags & O_CREAT ? "create" : "open", path);
}

static void local_close(void *handle)
{
    local_file *file = handle;

    (void)close(file->descriptor);
    free(file);
}

static tarn_status local_open(void *user, const char *path, void **handle, int64_t *size,
                              tarn_error *err)
{
    local_file *file = NULL;
    struct stat info;
    /* Without O_NONBLOCK a named pipe would hold us up for ever. */
    tarn_status status = open_file(plain(path), O_RDONLY | O_NONBLOCK, &file, err);

    (void)user;
    if (!file)
        return status;
    if (fstat(file->descriptor, &info) != 0)
        status = tarn__fail_errno(err, errno, "cannot open %s", path);
    else if (!S_ISREG(info.st_mode))
        status = tarn__fail(err, TARN_ERR_IO, "cannot open %s: it is %s", path,
                            S_ISDIR(info.st_mode) ? "a directory" : "not a regular file");
    if (status != TARN_OK) {
        local_close(file);
        return status;
    }
    *handle = file;
    *size = info.st_size;
    return TARN_OK;
}

static tarn_status local_read(void *handle, uint64_t offset, void *buffer, size_t size,
                              size_t *done, tarn_error *err)
{
    const local_file *file = handle;
    ssize_t count;

    do
        count = pread(file->descriptor, buffer, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return tarn__fail_errno(err, errno, "cannot read %s", file->path);
    *done = (size_t)count;
    return TARN_OK;
}

static tarn_status local_create(void *user, const char *path, void **handle, tarn_error *err)
{
    local_file *file = NULL;
    tarn_status status = open_file(plain(path), O_WRONLY | O_CREAT | O_EXCL, &file, err);

    (void)user;
    *handle = file;
    return status;
}

static tarn_status local_write(void *handle, const void *data, size_t size, size_t *done,
                               tarn_error *err)
{
    const local_file *file = handle;
    ssize_t count;

    do
        count = write(file->descriptor, data, size);
    while (count < 0 && errno == EINTR);
    if (count <= 0)
        return tarn__fail_errno(err, count < 0 ? errno : ENOSPC, "cannot write %s", file->path);
    *done = (size_t)count;
    return TARN_OK;
}

static void local_discard(void *handle)
{
    (void)unlink(((local_file *)handle)->path);
    local_close(handle);
}

static tarn_status close_written(local_file *file, bool is_durable, tarn_error *err)
{
    int code = is_durable && fdatasync(file->descriptor) != 0 ? errno : 0;
    tarn_status status = TARN_OK;

    if (close(file->descriptor) != 0 && errno != EINTR && code == 0)
        code = errno;
    if (code != 0) {
        status = tarn__fail_errno(err, code, "cannot write %s", file->path);
        (void)unlink(file->path);
    }
    free(file);
    return status;
}

static tarn_status local_finish(void *handle, tarn_error *err)
{
    return close_written(handle, true, err);
}

static tarn_status local_sync_directory(void *user, const char *path, tarn_error *err)
{
    int descriptor = open_retrying(plain(path), O_RDONLY | O_DIRECTORY);
    /* EINVAL: this file system does not sync directories, and promises what it promises. */
    int code = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;

    (void)user;
    if (descriptor >= 0)
        (void)close(descriptor);
    return code == 0 ? TARN_OK : tarn__fail_errno(err, code, "cannot sync %s", path);
}

/* Returns 0 or an errno. */
static int rename_without_replacing(const char *from, const char *to)
{
    struct stat info;

#ifdef RENAME_NOREPLACE
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP)
        return errno;
#endif
    /* NFS and others lack that flag. A hard link is as exclusive, but is for files only. */
    if (link(from, to) == 0) {
        (void)unlink(from);
        return 0;
    }
    if (errno == EEXIST || lstat(to, &info) == 0)
        return EEXIST;
    if (rename(from, to) == 0)
        return 0;
    return errno == ENOTEMPTY ? EEXIST : errno;
}

static tarn_status write_draft(const char *path, const uint8_t *data, size_t size, bool is_durable,
                               tarn_error *err)
{
    void *file;
    tarn_status status = local_create(NULL, path, &file, err);

    if (!file)
        return status;
    for (size_t at = 0, done = 0; at < size; at += done) {
        status = local_write(file, data + at, size - at, &done, err);
        if (status != TARN_OK) {
            local_discard(file);
            return status;
        }
    }
    return close_written(file, is_durable, err);
}

/* The draft is named as Paimon names its own, which every reader of the warehouse ignores. */
static tarn_status local_put(void *user, const char *path, const void *data, size_t size,
                             tarn_put_mode mode, tarn_error *err)
{
    char uuid[UUID_TEXT_SIZE];
    char *directory = tarn__path_parent(plain(path));
    char *draft = NULL;
    tarn_status status;
    int code;

    tarn__new_uuid(uuid);
    if (directory)
        draft = tarn__format("%s/.%.128s.%s.tmp", directory, tarn__path_name(path), uuid);
    status = draft ? write_draft(draft, data, size, mode != TARN_PUT_HINT, err)
                   : tarn__out_of_memory(err);
    if (status != TARN_OK)
        goto done;

    if (mode == TARN_PUT_CREATE)
        code = rename_without_replacing(draft, plain(path));
    else
        code = rename(draft, plain(path)) == 0 ? 0 : errno;
    if (code != 0) {
        (void)unlink(draft);
        status = tarn__fail_errno(err, code, "cannot create %s", path);
    } else if (mode != TARN_PUT_HINT && local_sync_directory(user, directory, err) != TARN_OK) {
        status = tarn__error_as(err, TARN_ERR_COMMIT_UNKNOWN);
    }
done:
    free(draft);
    free(directory);
    return status;
}

static tarn_file_kind kind_of_mode(mode_t mode)
{
    if (S_ISREG(mode))
        return TARN_FILE_REGULAR;
    if (S_ISDIR(mode))
        return TARN_FILE_DIRECTORY;
    return S_ISLNK(mode) ? TARN_FILE_LINK : TARN_FILE_OTHER;
}

static tarn_status local_stat(void *user, const char *path, bool follow_link, tarn_file_info *info,
                              tarn_error *err)
{
    struct stat found;

    (void)user;
    if (fstatat(AT_FDCWD, plain(path), &found, follow_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        return tarn__fail_errno(err, errno, "cannot find %s", path);
    *info = (tarn_file_info){
        .kind = kind_of_mode(found.st_mode),
        .size = (uint64_t)found.st_size,
        .modified_millis = (int64_t)found.st_mtim.tv_sec * 1000 + found.st_mtim.tv_nsec / 1000000,
    };
    return TARN_OK;
}

static tarn_file_kind kind_of_entry(DIR *directory, const struct dirent *entry)
{
    struct stat found;

    if (entry->d_type != DT_UNKNOWN)
        return kind_of_mode(DTTOIF(entry->d_type));
    if (fstatat(dirfd(directory), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) != 0)
        return TARN_FILE_OTHER;
    return kind_of_mode(found.st_mode);
}

static tarn_status local_list(void *user, const char *path, tarn_list_fn visit, void *visit_user,
                              tarn_error *err)
{
    DIR *directory = opendir(plain(path));
    tarn_status status = TARN_OK;

    (void)user;
    if (!directory)
        return tarn__fail_errno(err, errno, "cannot list %s", path);
    while (status == TARN_OK) {
        const struct dirent *entry;

        errno = 0;
        entry = readdir(directory);
        if (!entry) {
            if (errno != 0)
                status = tarn__fail_errno(err, errno, "cannot list %s", path);
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = visit(visit_user, entry->d_name, kind_of_entry(directory, entry), err);
    }
    (void)closedir(directory);
    return status;
}

static tarn_status local_remove(void *user, const char *path, tarn_error *err)
{
    (void)user;
    return remove(plain(path)) == 0 ? TARN_OK
                                    : tarn__fail_errno(err, errno, "cannot remove %s", path);
}

static tarn_status local_make_directory(void *user, const char *path, tarn_error *err)
{
    (void)user;
    if (mkdir(plain(path), 0777) != 0)
        return tarn__fail_errno(err, errno, "cannot make the directory %s", path);
    return TARN_OK;
}

static tarn_status local_rename(void *user, const char *from, const char *to, tarn_error *err)
{
    int code = rename_without_replacing(plain(from), plain(to));

    (void)user;
    return code == 0 ? TARN_OK : tarn__fail_errno(err, code, "cannot move %s to %s", from, to);
}

const tarn_io_ops tarn__local_io = {
    .struct_size = sizeof(tarn_io_ops),
    .open = local_open,
    .read = local_read,
    .close = local_close,
    .create = local_create,
    .write = local_write,
    .finish = local_finish,
    .discard = local_discard,
    .put = local_put,
    .stat = local_stat,
    .list = local_list,
    .remove = local_remove,
    .make_directory = local_make_directory,
    .sync_directory = local_sync_directory,
    .rename = local_rename,
};
