#include "io/mount.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/sized.h"
#include "base/text.h"
#include "io/io.h"
#include "io/local.h"
#include "io/path.h"
#include "io/s3.h"

/* At 20 ms a request this is 1,600 a second, well below the rate at which S3 throttles a prefix. */
#define S3_DEPTH 32

static bool has_required_slots(const tarn_io_ops *ops)
{
    bool has_directories = ops->make_directory && ops->sync_directory && ops->rename;
    bool is_object_store = !ops->make_directory && !ops->sync_directory && !ops->rename;

    return ops->open && ops->read && ops->close && ops->create && ops->write && ops->finish &&
           ops->discard && ops->put && ops->stat && ops->list && ops->remove &&
           (has_directories || is_object_store);
}

tarn_status tarn_io_new(const tarn_io_ops *ops, void *user, tarn_io **out, tarn_error *err)
{
    tarn_io io = {.references = 1, .is_custom = true, .user = user};
    tarn_status status;

    if (out)
        *out = NULL;
    if (!ops || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "new file system: ops or out is NULL");
    /* A newer host's extra slots are optional ones, which we would never call. */
    if (ops->struct_size > sizeof io.ops) {
        io.ops = *ops;
    } else {
        status = tarn__copy_sized(&io.ops, sizeof io.ops, ops, err);
        if (status != TARN_OK)
            return status;
    }
    if (!has_required_slots(&io.ops))
        return tarn__fail(err, TARN_ERR_INVALID, "new file system: a required slot is NULL");
    *out = malloc(sizeof io);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = io;
    return TARN_OK;
}

tarn_status tarn_io_builtin(const tarn_options *options,
                            const tarn_credentials_provider *credentials, tarn_io **out,
                            tarn_error *err)
{
    s3_client *client = NULL;
    tarn_status status;

    if (!out)
        return tarn__fail(err, TARN_ERR_INVALID, "built-in file system: out is NULL");
    *out = NULL;
    status = tarn__s3_client_new(options, credentials, &client, err);
    if (status != TARN_OK)
        return status;
    status = tarn_io_new(&tarn__s3_io, client, out, err);
    if (status == TARN_OK)
        (*out)->is_custom = false;
    else
        tarn__s3_io.destroy(client);
    return status;
}

void tarn_io_set_cancel(tarn_io *io, bool (*is_cancelled)(void *user), void *user)
{
    if (io && !io->is_custom)
        ((s3_client *)io->user)->cancel->hook = (cancel_hook){is_cancelled, user};
}

tarn_io *tarn__io_retain(tarn_io *io)
{
    io->references++;
    return io;
}

void tarn_io_free(tarn_io *io)
{
    if (!io || --io->references > 0)
        return;
    if (io->ops.destroy)
        io->ops.destroy(io->user);
    tarn__uploads_free(io->uploads);
    tarn__kept_files_free(io->kept);
    tarn__listed_keys_free(io->listed);
    tarn_io_free(io->base);
    free(io);
}

tarn_status tarn__io_mount(tarn_io *io, const char *path, io_mount *mount, tarn_error *err)
{
    tarn_str scheme = {path, tarn__path_scheme_size(path)};

    if (io->uploads)
        tarn__uploads_wait(io->uploads, path);
    if (io->base)
        return tarn__io_mount(io->base, path, mount, err);
    *mount = (io_mount){&io->ops, io->user};
    if (io->is_custom)
        return TARN_OK;
    if (tarn__path_local(path)) {
        *mount = (io_mount){&tarn__local_io, NULL};
        return TARN_OK;
    }
    if (!tarn__path_is_s3(path))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "cannot use a %.*s:// location: tarn serves local paths, file:///, s3:// "
                          "and s3a://",
                          (int)scheme.size, scheme.data);
    if (!tarn_has_feature("s3"))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "this build of tarn cannot use S3; install libcurl "
                          "(libcurl4-openssl-dev) and build it again");
    return TARN_OK;
}

bool tarn__io_is_object_store(tarn_io *io, const char *path)
{
    if (io->base)
        return tarn__io_is_object_store(io->base, path);
    return io->is_custom ? !io->ops.rename : !tarn__path_local(path);
}

size_t tarn__io_depth(tarn_io *io, const char *path)
{
    if (io->base)
        return tarn__io_depth(io->base, path);
    if (!tarn__io_is_object_store(io, path))
        return 1;
    if (!io->is_custom)
        return S3_DEPTH;

    size_t wanted = io->ops.concurrency ? io->ops.concurrency(io->user, path) : 1;

    return MIN_OF(MAX_OF(wanted, 1), MAX_THREADS);
}

bool tarn__io_is_local(tarn_io *io, const char *path)
{
    return io->base ? tarn__io_is_local(io->base, path) : !io->is_custom && tarn__path_local(path);
}
