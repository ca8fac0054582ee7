#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"

#define STACK_SIZE ((size_t)8 << 20)

typedef struct job {
    parallel_task task;
    void *user;
    size_t count;
    atomic_size_t next_item;
    atomic_bool has_failed;
} job;

typedef struct worker {
    job *job;
    size_t number;
    pthread_t thread;
    size_t item;
    tarn_status status;
    tarn_error error;
} worker;

static long count_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

size_t tarn__thread_count(size_t requested)
{
    if (requested == 0) {
        long cores = count_cores();

        requested = cores > 0 ? (size_t)cores : 1;
    }
    return MIN_OF(requested, MAX_THREADS);
}

tarn_status tarn__thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                               tarn_error *err)
{
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;
    int code = pthread_attr_init(&attributes);

    if (code != 0)
        return tarn__fail_errno(err, code, "cannot start a thread");
    (void)sigfillset(&all);
    code = pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (code == 0)
        code = pthread_sigmask(SIG_SETMASK, &all, &before);
    if (code == 0) {
        code = pthread_create(thread, &attributes, run, argument);
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    (void)pthread_attr_destroy(&attributes);
    return code == 0 ? TARN_OK : tarn__fail_errno(err, code, "cannot start a thread");
}

static void *work(void *argument)
{
    worker *self = argument;
    job *shared = self->job;

    while (!shared->has_failed && (self->item = shared->next_item++) < shared->count) {
        self->status = shared->task(shared->user, self->item, self->number, &self->error);
        if (self->status != TARN_OK)
            shared->has_failed = true;
    }
    return NULL;
}

tarn_status tarn__parallel_for(size_t count, size_t threads, parallel_task task, void *user,
                               tarn_error *err)
{
    job shared = {.task = task, .user = user, .count = count};
    size_t wanted = MAX_OF(MIN_OF(threads, count), 1);
    worker *workers = calloc(wanted, sizeof *workers);
    const worker *failed = NULL;
    tarn_status status;
    size_t started = 1;

    if (!workers)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < wanted; i++) {
        workers[i].job = &shared;
        workers[i].number = i;
    }
    /* If the system has no more threads to give, those that we have do the work. */
    while (started < wanted &&
           tarn__thread_start(&workers[started].thread, work, &workers[started], NULL) == TARN_OK)
        started++;
    work(&workers[0]);

    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            (void)pthread_join(workers[i].thread, NULL);
        if (workers[i].status != TARN_OK && (!failed || workers[i].item < failed->item))
            failed = &workers[i];
    }
    status = failed ? failed->status : TARN_OK;
    if (failed && err)
        *err = failed->error;
    free(workers);
    return status;
}
