/*
 * A window of splits slides over the query's list. A worker takes the earliest part that nobody
 * has, or else opens the next split, and puts the batches in that part's queue. The caller empties
 * the queues in order, so it meets rows and errors in the same order whatever the threads do.
 *
 * A worker waits while the queues hold too many bytes, unless its part is the one that the caller
 * waits for. That part always has a worker, since parts are taken earliest first.
 *
 * On local files the caller is one of the threads: while nothing is due, it reads a part of its
 * own, a batch at a time. So no more threads run than were asked for, and few batches change
 * threads.
 */
#include "read/pipeline.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/opener.h"
#include "read/part.h"

#define QUEUED_BYTES_PER_THREAD ((size_t)32 << 20)
#define MAX_QUEUED_BYTES ((size_t)512 << 20)
#define DUE_BATCHES 2 /* what the part that is due may queue, however full the others are */
#define SPLITS_PER_THREAD 2

typedef struct batch_queue {
    tarn_batch *first;
    tarn_batch *last;
    size_t count;
    bool is_done;
} batch_queue;

typedef struct split_job {
    bool is_open; /* or has failed to */
    open_split *split;
    batch_queue *queues; /* one for each part */
    size_t part_count;
    size_t parts_taken;
} split_job;

typedef struct position {
    size_t split;
    size_t part;
} position;

typedef struct worker {
    pool_task task;
    scan_pipeline *pipeline;
} worker;

struct scan_pipeline {
    scan_query *query;
    split_opener *opener;
    open_split *first_split; /* until a job takes it */
    bool is_alone;           /* the caller's thread does all the work */
    bool caller_helps;       /* or some of it */
    part_cursor *cursor;     /* the caller's */
    position cursor_at;      /* if it helps */

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    pthread_cond_t has_output;
    split_job *jobs; /* a ring */
    size_t window;
    size_t next_split;
    position due;
    size_t queued_bytes;
    size_t queued_limit;
    position failed_at; /* the earliest failure so far, if `error` has a status */
    tarn_error error;
    task_pool *pool;
    worker *workers;
    size_t worker_count;
    size_t idle_count;
};

static tarn_status run_worker(pool_task *task, tarn_error *err);

static split_job *job_of(const scan_pipeline *p, size_t split)
{
    return &p->jobs[split % p->window];
}

static bool is_before(position a, position b)
{
    return a.split < b.split || (a.split == b.split && a.part < b.part);
}

/* ---- Splits ---- */

static tarn_status open_job(scan_pipeline *p, size_t number, split_job *job, tarn_error *err)
{
    *job = (split_job){.is_open = true};
    if (number == 0 && p->first_split) {
        job->split = p->first_split;
        p->first_split = NULL;
    } else {
        tarn_status status = tarn__opener_take(p->opener, number, &job->split, err);

        if (status != TARN_OK)
            return status;
    }
    job->queues = calloc(job->split->part_count + 1, sizeof *job->queues);
    if (!job->queues)
        return tarn__out_of_memory(err);
    job->part_count = job->split->part_count;
    return TARN_OK;
}

static void clear_job(split_job *job)
{
    for (size_t i = 0; i < job->part_count; i++) {
        while (job->queues[i].first) {
            tarn_batch *batch = job->queues[i].first;

            job->queues[i].first = batch->next;
            tarn_batch_free(batch);
        }
    }
    free(job->queues);
    tarn__split_close(job->split);
    *job = (split_job){0};
}

static tarn_status count_files(scan_pipeline *p, size_t split, tarn_error *err)
{
    return tarn__progress_add(&p->query->progress, p->query->source.splits[split].file_count, err);
}

/* ---- On the caller's thread alone ---- */

static tarn_status next_alone(scan_pipeline *p, tarn_batch **out, tarn_error *err)
{
    split_job *job = p->jobs;
    tarn_status status = TARN_OK;

    while (status == TARN_OK && !*out && p->due.split < p->query->source.split_count) {
        if (!job->is_open) {
            status = open_job(p, p->due.split, job, err);
        } else if (p->cursor) {
            status = tarn__part_next(p->cursor, out, err);
            if (!*out) {
                tarn__part_close(p->cursor);
                p->cursor = NULL;
            }
        } else if (job->parts_taken < job->part_count) {
            status = tarn__part_open(p->query, job->split, job->parts_taken++, &p->cursor, err);
        } else {
            clear_job(job);
            status = count_files(p, p->due.split++, err);
        }
    }
    return status;
}

/* ---- Workers. These are called, and return, with the lock held. ---- */

static void record_failure(scan_pipeline *p, position at, const tarn_error *error)
{
    if (p->error.status != TARN_OK && !is_before(at, p->failed_at))
        return;
    p->failed_at = at;
    p->error = *error;
}

static bool find_part(const scan_pipeline *p, size_t *split)
{
    for (*split = p->due.split; *split < p->next_split; ++*split) {
        if (job_of(p, *split)->parts_taken < job_of(p, *split)->part_count)
            return true;
    }
    return false;
}

static bool can_open(const scan_pipeline *p)
{
    return p->next_split < p->query->source.split_count &&
           p->next_split - p->due.split < p->window && p->error.status == TARN_OK;
}

static bool start_worker(scan_pipeline *p)
{
    worker *next = &p->workers[p->worker_count];

    *next = (worker){{.run = run_worker}, p};
    if (!tarn__pool_try_start(p->pool, &next->task))
        return false;
    p->worker_count++;
    return true;
}

/* Threads are started only as there is work for them. The scan does without one that will not. */
static void call_for_help(scan_pipeline *p)
{
    size_t split;

    if (!find_part(p, &split) && !can_open(p))
        return;
    if (p->idle_count)
        pthread_cond_signal(&p->has_work);
    else if (p->worker_count + p->caller_helps < p->query->threads && !p->query->is_stopping)
        start_worker(p);
    else if (p->caller_helps)
        pthread_cond_signal(&p->has_output);
}

static void open_next_split(scan_pipeline *p)
{
    size_t number = p->next_split++;
    tarn_error error;
    tarn_status status;
    split_job job;

    call_for_help(p);
    pthread_mutex_unlock(&p->lock);
    status = open_job(p, number, &job, &error);
    pthread_mutex_lock(&p->lock);
    *job_of(p, number) = job;
    if (status != TARN_OK)
        record_failure(p, (position){number, 0}, &error);
    if (number == p->due.split && job.part_count == 0)
        pthread_cond_signal(&p->has_output);
}

static void enqueue(scan_pipeline *p, position at, tarn_batch *batch)
{
    batch_queue *queue = &job_of(p, at.split)->queues[at.part];

    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    queue->count++;
    p->queued_bytes += tarn__batch_size(batch);
    if (!is_before(p->due, at))
        pthread_cond_signal(&p->has_output);
}

/* Whether a part that has so many batches in its queue may make another. */
static bool has_room(const scan_pipeline *p, position at, size_t queued)
{
    return p->queued_bytes <= p->queued_limit || (!is_before(p->due, at) && queued < DUE_BATCHES);
}

static void end_part(scan_pipeline *p, position at, tarn_status status, const tarn_error *error)
{
    if (status != TARN_OK)
        record_failure(p, at, error);
    job_of(p, at.split)->queues[at.part].is_done = true;
    if (!is_before(p->due, at))
        pthread_cond_signal(&p->has_output);
}

static void read_part(scan_pipeline *p, size_t split)
{
    split_job *job = job_of(p, split);
    position at = {split, job->parts_taken++};
    open_split *source = job->split;
    tarn_batch *batch = NULL;
    part_cursor *cursor;
    tarn_error error;
    tarn_status status;

    call_for_help(p);
    pthread_mutex_unlock(&p->lock);
    status = tarn__part_open(p->query, source, at.part, &cursor, &error);
    while (status == TARN_OK && (status = tarn__part_next(cursor, &batch, &error)) == TARN_OK &&
           batch) {
        pthread_mutex_lock(&p->lock);
        enqueue(p, at, batch);
        while (!p->query->is_stopping && !has_room(p, at, job->queues[at.part].count))
            pthread_cond_wait(&p->has_room, &p->lock);
        pthread_mutex_unlock(&p->lock);
    }
    tarn__part_close(cursor);
    pthread_mutex_lock(&p->lock);
    end_part(p, at, status, &error);
}

static tarn_status run_worker(pool_task *task, tarn_error *err)
{
    scan_pipeline *p = ((worker *)task)->pipeline;
    size_t split;

    (void)err;
    pthread_mutex_lock(&p->lock);
    while (!p->query->is_stopping) {
        if (find_part(p, &split)) {
            read_part(p, split);
        } else if (can_open(p)) {
            open_next_split(p);
        } else {
            p->idle_count++;
            pthread_cond_wait(&p->has_work, &p->lock);
            p->idle_count--;
        }
    }
    pthread_mutex_unlock(&p->lock);
    return TARN_OK;
}

/* ---- The caller's side, with the lock held ---- */

static tarn_batch *dequeue(scan_pipeline *p, batch_queue *queue)
{
    tarn_batch *batch = queue->first;

    queue->first = batch->next;
    queue->count--;
    p->queued_bytes -= tarn__batch_size(batch);
    pthread_cond_broadcast(&p->has_room);
    return batch;
}

static tarn_status pass_split(scan_pipeline *p, tarn_error *err)
{
    size_t number = p->due.split;
    split_job done = *job_of(p, p->due.split);
    tarn_status status;

    *job_of(p, p->due.split) = (split_job){0};
    p->due = (position){p->due.split + 1, 0};
    pthread_cond_broadcast(&p->has_room);
    call_for_help(p);
    pthread_mutex_unlock(&p->lock);
    clear_job(&done);
    status = count_files(p, number, err);
    pthread_mutex_lock(&p->lock);
    return status;
}

/* Make one batch of the caller's part, which is opened first if it is new. */
static void read_own_batch(scan_pipeline *p)
{
    open_split *split = job_of(p, p->cursor_at.split)->split;
    tarn_status status = TARN_OK;
    tarn_batch *batch = NULL;
    tarn_error error;

    pthread_mutex_unlock(&p->lock);
    if (!p->cursor)
        status = tarn__part_open(p->query, split, p->cursor_at.part, &p->cursor, &error);
    if (status == TARN_OK)
        status = tarn__part_next(p->cursor, &batch, &error);
    if (!batch) {
        tarn__part_close(p->cursor);
        p->cursor = NULL;
    }
    pthread_mutex_lock(&p->lock);
    if (batch)
        enqueue(p, p->cursor_at, batch);
    else
        end_part(p, p->cursor_at, status, &error);
}

/* Do a little of the work. False if there is none for the caller now. */
static bool help(scan_pipeline *p)
{
    size_t split;

    /* The caller comes here only when the queue that is due is empty. */
    if (p->cursor) {
        if (!has_room(p, p->cursor_at, 0))
            return false;
    } else if (find_part(p, &split)) {
        p->cursor_at = (position){split, job_of(p, split)->parts_taken};
        if (!has_room(p, p->cursor_at, 0))
            return false;
        job_of(p, split)->parts_taken++;
        call_for_help(p);
    } else if (can_open(p)) {
        open_next_split(p);
        return true;
    } else {
        return false;
    }
    read_own_batch(p);
    return true;
}

static tarn_status next_from_workers(scan_pipeline *p, tarn_batch **out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    while (status == TARN_OK && !*out && p->due.split < p->query->source.split_count) {
        split_job *job = job_of(p, p->due.split);
        batch_queue *queue = p->due.part < job->part_count ? &job->queues[p->due.part] : NULL;

        if (queue && queue->first) {
            *out = dequeue(p, queue);
        } else if (p->error.status != TARN_OK && !is_before(p->due, p->failed_at)) {
            status = p->error.status;
            *err = p->error;
        } else if (!job->is_open || (queue && !queue->is_done)) {
            if (!p->caller_helps || !help(p))
                pthread_cond_wait(&p->has_output, &p->lock);
        } else if (queue) {
            p->due.part++;
            pthread_cond_broadcast(&p->has_room);
        } else {
            status = pass_split(p, err);
        }
    }
    return status;
}

tarn_status tarn__pipeline_next(scan_pipeline *pipeline, tarn_batch **out, tarn_error *err)
{
    tarn_status status;

    *out = NULL;
    if (pipeline->is_alone)
        return next_alone(pipeline, out, err);
    pthread_mutex_lock(&pipeline->lock);
    if (!pipeline->caller_helps && pipeline->worker_count == 0 && !start_worker(pipeline)) {
        pthread_mutex_unlock(&pipeline->lock);
        pipeline->is_alone = true;
        return next_alone(pipeline, out, err);
    }
    status = next_from_workers(pipeline, out, err);
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

tarn_status tarn__pipeline_new(scan_query *query, open_split *first, scan_pipeline **out,
                               tarn_error *err)
{
    scan_pipeline *p = malloc(sizeof *p);
    size_t window = query->threads * SPLITS_PER_THREAD;

    *out = NULL;
    if (!p) {
        tarn__split_close(first);
        return tarn__out_of_memory(err);
    }
    *p = (scan_pipeline){
        .query = query,
        .first_split = first,
        .is_alone = query->threads == 1,
        /* Waiting on a store, or on a later part, would hold up rows that are due. */
        .caller_helps = !query->prefetcher && query->limit == UINT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .has_output = PTHREAD_COND_INITIALIZER,
        .jobs = calloc(window, sizeof *p->jobs),
        .window = window,
        .queued_limit = MIN_OF(query->threads * QUEUED_BYTES_PER_THREAD, MAX_QUEUED_BYTES),
        .workers = calloc(query->threads, sizeof *p->workers)};
    if (!p->jobs || !p->workers || tarn__pool_new(query->threads, &p->pool, err) != TARN_OK ||
        tarn__opener_new(query, &p->opener, err) != TARN_OK) {
        tarn__pipeline_free(p);
        return tarn__out_of_memory(err);
    }
    *out = p;
    return TARN_OK;
}

void tarn__pipeline_free(scan_pipeline *pipeline)
{
    if (!pipeline)
        return;
    /* Once this is set under the lock, no more threads are started. */
    pthread_mutex_lock(&pipeline->lock);
    pipeline->query->is_stopping = true;
    pthread_cond_broadcast(&pipeline->has_work);
    pthread_cond_broadcast(&pipeline->has_room);
    pthread_mutex_unlock(&pipeline->lock);
    tarn__pool_free(pipeline->pool);
    tarn__opener_free(pipeline->opener);

    tarn__part_close(pipeline->cursor);
    for (size_t i = 0; pipeline->jobs && i < pipeline->window; i++)
        clear_job(&pipeline->jobs[i]);
    tarn__split_close(pipeline->first_split);
    pthread_cond_destroy(&pipeline->has_work);
    pthread_cond_destroy(&pipeline->has_room);
    pthread_cond_destroy(&pipeline->has_output);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline->jobs);
    free(pipeline->workers);
    free(pipeline);
}
