/* Wraps the built-in file system. Every slot that can fail is one step. */
#include <signal.h>

#include "io/io.h"
#include "io/local.h"
#include "io/mount.h"
#include "io/path.h"
#include "support/faults.h"
#include "support/test.h"
#include "support/warehouse.h"

#define LOCAL (&tarn__local_io)

typedef struct watched {
    faulty_io public;
    bool is_object_store;
} watched;

typedef struct watched_file {
    faulty_io *faulty;
    const tarn_io_ops *ops;
    void *inner;
} watched_file;

static io_mount mount_of(const char *path)
{
    io_mount mount = {LOCAL, NULL};

    if (test_is_on_s3() && tarn__io_mount(test_builtin_io(), path, &mount, NULL) != TARN_OK)
        abort();
    return mount;
}

static bool is_hit(faulty_io *faulty, const char *operation, const char *path, bool needs_space)
{
    size_t step = faulty->steps++;
    bool hit = faulty->fault == IO_FAULT_DISK_FULL
                   ? needs_space && step >= faulty->at_step
                   : faulty->fault != IO_FAULT_NONE && step == faulty->at_step;

    if (faulty->before_step)
        faulty->before_step(faulty->user, operation, path);
    if (hit)
        faulty->was_hit = true;
    if (hit && faulty->fault == IO_FAULT_KILL)
        (void)raise(SIGKILL);
    return hit;
}

static tarn_status step(faulty_io *faulty, const char *operation, const char *path,
                        bool needs_space, tarn_error *err)
{
    int code = faulty->fault == IO_FAULT_DISK_FULL ? ENOSPC : EIO;

    return is_hit(faulty, operation, path, needs_space)
               ? tarn__fail_errno(err, code, "cannot %s %s", operation, path)
               : TARN_OK;
}

static void *watch(faulty_io *faulty, const char *path, void *inner)
{
    watched_file *file = test_allocate(sizeof *file);

    *file = (watched_file){faulty, mount_of(path).ops, inner};
    return file;
}

static size_t chop(const faulty_io *faulty, size_t size)
{
    return faulty->is_choppy ? (size + 2) / 3 : size;
}

/* An object store needs no directory for a key. */
static void make_parents(const faulty_io *faulty, const char *path)
{
    char *prefix;

    if (!((const watched *)faulty)->is_object_store || tarn__path_is_s3(path))
        return;
    prefix = strcpy(test_allocate(strlen(path) + 1), path); /* NOLINT(*insecureAPI*): sized above */
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)LOCAL->make_directory(NULL, prefix, NULL);
        *slash = '/';
    }
    free(prefix);
}

static tarn_status faulty_open(void *user, const char *path, void **file, int64_t *size,
                               tarn_error *err)
{
    faulty_io *faulty = user;
    tarn_status status = step(faulty, "open", path, false, err);

    if (status == TARN_OK)
        status = mount_of(path).ops->open(mount_of(path).user, path, file, size, err);
    if (status == TARN_OK) {
        faulty->files_opened++;
        *file = watch(faulty, path, *file);
    }
    return status;
}

static tarn_status faulty_read(void *handle, uint64_t offset, void *buffer, size_t size,
                               size_t *done, tarn_error *err)
{
    watched_file *file = handle;
    tarn_status status = step(file->faulty, "read", "a file", false, err);

    if (status == TARN_OK)
        status = file->ops->read(file->inner, offset, buffer, chop(file->faulty, size), done, err);
    if (status == TARN_OK)
        file->faulty->bytes_read += *done;
    return status;
}

static void faulty_close(void *handle)
{
    watched_file *file = handle;

    file->ops->close(file->inner);
    free(file);
}

static tarn_status faulty_create(void *user, const char *path, void **file, tarn_error *err)
{
    tarn_status status = step(user, "create", path, true, err);

    if (status != TARN_OK)
        return status;
    make_parents(user, path);
    status = mount_of(path).ops->create(mount_of(path).user, path, file, err);
    if (status == TARN_OK)
        *file = watch(user, path, *file);
    return status;
}

static tarn_status faulty_write(void *handle, const void *data, size_t size, size_t *done,
                                tarn_error *err)
{
    watched_file *file = handle;
    tarn_status status = step(file->faulty, "write", "a file", true, err);

    if (status == TARN_OK)
        status = file->ops->write(file->inner, data, chop(file->faulty, size), done, err);
    if (status == TARN_OK)
        file->faulty->bytes_written += *done;
    return status;
}

static void faulty_discard(void *handle)
{
    watched_file *file = handle;

    file->ops->discard(file->inner);
    free(file);
}

static tarn_status faulty_finish(void *handle, tarn_error *err)
{
    watched_file *file = handle;
    tarn_status status = step(file->faulty, "finish", "a file", true, err);

    if (status == TARN_OK)
        status = file->ops->finish(file->inner, err);
    else
        file->ops->discard(file->inner);
    free(file);
    return status;
}

static tarn_status faulty_put(void *user, const char *path, const void *data, size_t size,
                              tarn_put_mode mode, tarn_error *err)
{
    faulty_io *faulty = user;
    tarn_status fault = step(faulty, "put", path, true, err);
    tarn_status status;

    if (fault != TARN_OK && faulty->fault != IO_FAULT_LOST_REPLY)
        return fault;
    make_parents(faulty, path);
    status = mount_of(path).ops->put(mount_of(path).user, path, data, size, mode, err);
    if (status == TARN_OK)
        faulty->bytes_written += size;
    if (fault != TARN_OK)
        return tarn__fail(err, TARN_ERR_COMMIT_UNKNOWN, "the reply to storing %s was lost", path);
    return status;
}

static tarn_status faulty_stat(void *user, const char *path, bool follow_link, tarn_file_info *info,
                               tarn_error *err)
{
    tarn_status status = step(user, "stat", path, false, err);

    return status != TARN_OK
               ? status
               : mount_of(path).ops->stat(mount_of(path).user, path, follow_link, info, err);
}

static tarn_status faulty_list(void *user, const char *path, tarn_list_fn visit, void *visit_user,
                               tarn_error *err)
{
    tarn_status status = step(user, "list", path, false, err);

    return status != TARN_OK
               ? status
               : mount_of(path).ops->list(mount_of(path).user, path, visit, visit_user, err);
}

static tarn_status faulty_remove(void *user, const char *path, tarn_error *err)
{
    tarn_status status = step(user, "remove", path, false, err);

    return status != TARN_OK ? status : mount_of(path).ops->remove(mount_of(path).user, path, err);
}

static tarn_status faulty_make_directory(void *user, const char *path, tarn_error *err)
{
    tarn_status status = step(user, "make_directory", path, true, err);

    return status != TARN_OK ? status : LOCAL->make_directory(NULL, path, err);
}

static tarn_status faulty_sync_directory(void *user, const char *path, tarn_error *err)
{
    tarn_status status = step(user, "sync_directory", path, false, err);

    return status != TARN_OK ? status : LOCAL->sync_directory(NULL, path, err);
}

static tarn_status faulty_rename(void *user, const char *from, const char *to, tarn_error *err)
{
    tarn_status status = step(user, "rename", from, true, err);

    return status != TARN_OK ? status : LOCAL->rename(NULL, from, to, err);
}

static void free_io(void *io)
{
    tarn_io_free(io);
}

static faulty_io *new_watched(bool is_object_store)
{
    watched *self = test_allocate(sizeof *self);
    tarn_io_ops ops = {
        .struct_size = sizeof ops,
        .open = faulty_open,
        .read = faulty_read,
        .close = faulty_close,
        .create = faulty_create,
        .write = faulty_write,
        .finish = faulty_finish,
        .discard = faulty_discard,
        .put = faulty_put,
        .stat = faulty_stat,
        .list = faulty_list,
        .remove = faulty_remove,
        .destroy = free,
    };

    if (!is_object_store) {
        ops.make_directory = faulty_make_directory;
        ops.sync_directory = faulty_sync_directory;
        ops.rename = faulty_rename;
    }
    self->is_object_store = is_object_store;
    assert_ok(tarn_io_new(&ops, self, &self->public.io, &test_error));
    test_defer(free_io, self->public.io);
    return &self->public;
}

faulty_io *faulty_io_new(void)
{
    if (test_is_on_s3())
        test_builtin_io(); /* now, before any allocation is made to fail */
    return new_watched(test_is_on_s3());
}

faulty_io *faulty_object_store_new(void)
{
    return new_watched(true);
}

void faulty_io_arm(faulty_io *faulty, io_fault fault, size_t at_step)
{
    faulty->fault = fault;
    faulty->at_step = at_step;
    faulty->steps = 0;
    faulty->was_hit = false;
}
