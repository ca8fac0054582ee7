/* Threads that run tasks in the order given, while the one thread that gives them goes on. */
#ifndef TARN_WRITE_POOL_H
#define TARN_WRITE_POOL_H

#include <tarn/core.h>

typedef struct task_pool task_pool;

/* A member of a task's own struct. Set `run`; the rest is the pool's. */
typedef struct pool_task {
    tarn_status (*run)(struct pool_task *task, tarn_error *err);
    struct pool_task *next;
    bool is_pending;
    tarn_status status;
    tarn_error error;
} pool_task;

/* Threads start as they are needed. For a count of 1 there are none: tasks run when given. */
tarn_status tarn__pool_new(size_t threads, task_pool **out, tarn_error *err);

/* Every task must have been waited for or withdrawn. */
void tarn__pool_free(task_pool *pool);

void tarn__pool_submit(task_pool *pool, pool_task *task);

/* The task's own result; TARN_OK for a zeroed one that was never given. */
tarn_status tarn__pool_wait(task_pool *pool, pool_task *task, tarn_error *err);

/* Drop a task that has not started, or wait for one that has. Accepts one that was never given. */
void tarn__pool_withdraw(task_pool *pool, pool_task *task);

#endif
