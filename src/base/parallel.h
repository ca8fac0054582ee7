/* Threads. Ours block every signal, so that the host's handlers run on the host's threads. */
#ifndef TARN_BASE_PARALLEL_H
#define TARN_BASE_PARALLEL_H

#include <pthread.h>

#include <tarn/core.h>

#define MAX_THREADS 256

/* `requested`, or for 0 the cores that this process may use; 1 to MAX_THREADS. */
size_t tarn__thread_count(size_t requested);

/* With a stack of 8 MiB, whatever the host's default, since nested values recurse. */
tarn_status tarn__thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                               tarn_error *err);

/* `worker` is below the thread count, and is one thread's own: use it to find scratch memory. */
typedef tarn_status (*parallel_task)(void *user, size_t item, size_t worker, tarn_error *err);

/*
 * Run `task` for items 0 to count - 1 on up to `threads` threads, the caller's included. After a
 * failure no new item starts, and the failure of the lowest item is returned.
 */
tarn_status tarn__parallel_for(size_t count, size_t threads, parallel_task task, void *user,
                               tarn_error *err);

#endif
