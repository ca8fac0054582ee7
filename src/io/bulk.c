/* Many files at once, in as few requests as their file system allows. */
#include "io/io.h"

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/remedy.h"
#include "io/mount.h"
#include "io/path.h"
#include "io/s3_bulk.h"

bool tarn__io_has_keys(tarn_io *io, const char *path)
{
    if (io->base)
        return tarn__io_has_keys(io->base, path);
    return !io->is_custom && tarn__path_is_s3(path);
}

tarn_status tarn__io_list_keys(tarn_io *io, key_listing *listing, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(io, listing->directory, &mount, err);

    return status == TARN_OK ? tarn__s3_list_keys(mount.user, listing, err) : status;
}

typedef struct removal {
    tarn_io *io;
    const char *const *paths;
    tarn_error failure; /* the first, if it has a status */
    atomic_flag has_failed;
} removal;

static tarn_status remove_one(void *user, size_t item, size_t worker, tarn_error *err)
{
    removal *work = user;
    tarn_error cause;
    tarn_status status = tarn__io_remove(work->io, work->paths[item], &cause);

    (void)worker;
    if (status == TARN_ERR_UNAVAILABLE || status == TARN_ERR_CANCELLED)
        return tarn__fail_as(err, &cause);
    if (status != TARN_OK && !atomic_flag_test_and_set(&work->has_failed))
        work->failure = cause;
    return TARN_OK;
}

static tarn_status remove_batch(removal *work, size_t count, tarn_error *err)
{
    bool is_batch = count > 1, is_done = false;
    tarn_status status = TARN_OK;
    io_mount mount = {0};

    for (size_t i = 0; is_batch && i < count; i++)
        is_batch = tarn__io_has_keys(work->io, work->paths[i]) &&
                   tarn__io_mount(work->io, work->paths[i], &mount, NULL) == TARN_OK;
    if (is_batch)
        status = tarn__s3_remove_batch(mount.user, work->paths, count, &is_done, err);
    if (status != TARN_OK || is_done)
        return status;

    size_t depth = tarn__io_depth(work->io, work->paths[0]);

    if (depth > 1)
        return tarn__parallel_for(count, depth, remove_one, work, err);
    /* This is how a failed call cleans up, so it must work with no memory to spare. */
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = remove_one(work, i, 0, err);
    return status;
}

tarn_status tarn__io_remove_many(tarn_io *io, const char *const *paths, size_t count,
                                 tarn_error *err)
{
    removal work = {io, .has_failed = ATOMIC_FLAG_INIT};

    for (size_t first = 0; first < count; first += S3_MAX_KEYS) {
        work.paths = paths + first;
        tarn_status status = remove_batch(&work, MIN_OF(count - first, S3_MAX_KEYS), err);

        if (status != TARN_OK)
            return status;
    }
    return work.failure.status == TARN_OK ? TARN_OK : tarn__fail_as(err, &work.failure);
}
