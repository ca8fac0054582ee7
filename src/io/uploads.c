#include "io/uploads.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

#define MAX_PENDING_BYTES ((uint64_t)64 << 20)
/* A store's client holds only the last parts of a large file. */
#define MAX_BYTES_PER_FILE ((uint64_t)16 << 20)

typedef struct upload {
    pool_task task; /* first, so that a task is its upload */
    io_uploads *owner;
    const tarn_io_ops *ops;
    void *handle;
    char *path;
    uint64_t bytes;
    bool is_done;
    struct upload *next;
} upload;

struct io_uploads {
    task_pool *pool;
    size_t depth;
    pthread_mutex_t mutex; /* guards all that follows */
    pthread_cond_t has_ended;
    upload *started;
    size_t count;
    uint64_t bytes;
    tarn_error failure; /* the first, if it has a status */
};

tarn_status tarn__uploads_new(size_t depth, io_uploads **out, tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (io_uploads){
        .depth = depth, .mutex = PTHREAD_MUTEX_INITIALIZER, .has_ended = PTHREAD_COND_INITIALIZER};
    return tarn__pool_new(depth, &(*out)->pool, err);
}

void tarn__uploads_free(io_uploads *uploads)
{
    if (!uploads)
        return;
    tarn__uploads_wait(uploads, "");
    tarn__pool_free(uploads->pool);
    pthread_cond_destroy(&uploads->has_ended);
    pthread_mutex_destroy(&uploads->mutex);
    free(uploads);
}

static tarn_status run_upload(pool_task *task, tarn_error *err)
{
    upload *self = (upload *)task;
    io_uploads *uploads = self->owner;
    tarn_status status = self->ops->finish(self->handle, err);

    pthread_mutex_lock(&uploads->mutex);
    if (status != TARN_OK && uploads->failure.status == TARN_OK) {
        uploads->failure = *err;
        uploads->failure.status = status;
    }
    self->is_done = true;
    pthread_cond_broadcast(&uploads->has_ended);
    pthread_mutex_unlock(&uploads->mutex);
    return status;
}

/* Forget those that have ended, and say whether one with `prefix` has not. The mutex is held. */
static bool collect(io_uploads *uploads, const char *prefix)
{
    bool is_pending = false;

    for (upload **link = &uploads->started; *link;) {
        upload *each = *link;

        if (!each->is_done) {
            is_pending |= starts_with(each->path, prefix);
            link = &each->next;
            continue;
        }
        (void)tarn__pool_wait(uploads->pool, &each->task, NULL);
        *link = each->next;
        uploads->count--;
        uploads->bytes -= each->bytes;
        free(each->path);
        free(each);
    }
    return is_pending;
}

static tarn_status first_failure(io_uploads *uploads, tarn_error *err)
{
    pthread_mutex_lock(&uploads->mutex);
    tarn_status status = uploads->failure.status;

    if (status != TARN_OK && err)
        *err = uploads->failure;
    pthread_mutex_unlock(&uploads->mutex);
    return status;
}

/* False if there is no thread for it, or if a file has failed. */
static bool start(io_uploads *uploads, upload *next)
{
    pthread_mutex_lock(&uploads->mutex);
    while (collect(uploads, "") &&
           (uploads->count == uploads->depth || uploads->bytes + next->bytes > MAX_PENDING_BYTES))
        pthread_cond_wait(&uploads->has_ended, &uploads->mutex);

    bool is_started =
        uploads->failure.status == TARN_OK && tarn__pool_try_start(uploads->pool, &next->task);

    if (is_started) {
        next->next = uploads->started;
        uploads->started = next;
        uploads->count++;
        uploads->bytes += next->bytes;
    }
    pthread_mutex_unlock(&uploads->mutex);
    return is_started;
}

tarn_status tarn__uploads_finish(io_uploads *uploads, const tarn_io_ops *ops, void *handle,
                                 char *path, uint64_t size, tarn_error *err)
{
    upload *next = malloc(sizeof *next);
    tarn_status status;

    if (next) {
        *next = (upload){
            {.run = run_upload}, uploads, ops, handle, path, MIN_OF(size, MAX_BYTES_PER_FILE)};
        if (start(uploads, next))
            return TARN_OK;
    }
    free(next);
    free(path);
    status = first_failure(uploads, err);
    if (status == TARN_OK)
        return ops->finish(handle, err);
    ops->discard(handle);
    return status;
}

void tarn__uploads_wait(io_uploads *uploads, const char *prefix)
{
    pthread_mutex_lock(&uploads->mutex);
    while (collect(uploads, prefix))
        pthread_cond_wait(&uploads->has_ended, &uploads->mutex);
    pthread_mutex_unlock(&uploads->mutex);
}

tarn_status tarn__uploads_flush(io_uploads *uploads, tarn_error *err)
{
    tarn__uploads_wait(uploads, "");
    return first_failure(uploads, err);
}
