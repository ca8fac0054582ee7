#include "write/pool.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/parallel.h"

struct task_pool {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    pthread_cond_t has_result;
    pool_task *queue;
    size_t pending; /* queued or running */
    bool is_closing;
    size_t limit;
    size_t started;
    pthread_t threads[MAX_THREADS];
};

tarn_status tarn__pool_new(size_t threads, task_pool **out, tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (task_pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
                        .has_work = PTHREAD_COND_INITIALIZER,
                        .has_result = PTHREAD_COND_INITIALIZER,
                        .limit = threads > 1 ? threads : 0};
    return TARN_OK;
}

void tarn__pool_free(task_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->has_result);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

static void *work(void *argument)
{
    task_pool *pool = argument;

    pthread_mutex_lock(&pool->mutex);
    while (!pool->is_closing) {
        pool_task *task = pool->queue;

        if (!task) {
            pthread_cond_wait(&pool->has_work, &pool->mutex);
            continue;
        }
        pool->queue = task->next;
        pthread_mutex_unlock(&pool->mutex);
        task->status = task->run(task, &task->error);
        pthread_mutex_lock(&pool->mutex);
        task->is_pending = false;
        pool->pending--;
        pthread_cond_signal(&pool->has_result);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* The link that points at `task`, or else the queue's last. The queue is short. */
static pool_task **find_link(task_pool *pool, const pool_task *task)
{
    pool_task **link = &pool->queue;

    while (*link && *link != task)
        link = &(*link)->next;
    return link;
}

void tarn__pool_submit(task_pool *pool, pool_task *task)
{
    pthread_mutex_lock(&pool->mutex);
    if (pool->pending >= pool->started && pool->started < pool->limit) {
        if (tarn__thread_start(&pool->threads[pool->started], work, pool, NULL) == TARN_OK)
            pool->started++;
        else
            pool->limit = pool->started; /* fewer threads can do the same work */
    }
    task->is_pending = pool->started > 0;
    if (task->is_pending) {
        task->next = NULL;
        *find_link(pool, NULL) = task;
        pool->pending++;
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->mutex);
    if (pool->started == 0)
        task->status = task->run(task, &task->error);
}

tarn_status tarn__pool_wait(task_pool *pool, pool_task *task, tarn_error *err)
{
    pthread_mutex_lock(&pool->mutex);
    while (task->is_pending)
        pthread_cond_wait(&pool->has_result, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    if (task->status != TARN_OK && err)
        *err = task->error;
    return task->status;
}

void tarn__pool_withdraw(task_pool *pool, pool_task *task)
{
    pool_task **link;

    pthread_mutex_lock(&pool->mutex);
    link = find_link(pool, task);
    if (*link) {
        *link = task->next;
        task->is_pending = false;
        pool->pending--;
    }
    pthread_mutex_unlock(&pool->mutex);
    (void)tarn__pool_wait(pool, task, NULL);
}
