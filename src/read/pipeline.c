/*
 * A window of files slides over the query's list. A worker takes the earliest part that nobody has,
 * or else opens the next file, and puts the batches in that part's queue. The caller empties the
 * queues in order, so it meets rows and errors in the same order whatever the threads do.
 *
 * A worker waits while the queues hold too many bytes, unless its part is the one that the caller
 * waits for. That part always has a worker, since parts are taken earliest first.
 */
#include "read/pipeline.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/part.h"

#define QUEUED_BYTES_PER_THREAD ((size_t)32 << 20)
#define MAX_QUEUED_BYTES ((size_t)512 << 20)
#define DUE_BATCHES 2 /* what the part that is due may queue, however full the others are */
#define FILES_PER_THREAD 2

typedef struct batch_queue {
    tarn_batch *first;
    tarn_batch *last;
    size_t count;
    bool is_done;
} batch_queue;

typedef struct file_job {
    bool is_open; /* or has failed to */
    open_file *file;
    batch_queue *queues; /* one for each part */
    size_t part_count;
    size_t parts_taken;
} file_job;

typedef struct position {
    size_t file;
    size_t part;
} position;

struct scan_pipeline {
    scan_query *query;
    open_file *first_file; /* until a job takes it */
    part_cursor *cursor;   /* the caller's own, where there are no threads */

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    pthread_cond_t has_output;
    file_job *jobs; /* a ring */
    size_t window;
    size_t next_file;
    position due;
    size_t queued_bytes;
    size_t queued_limit;
    position failed_at; /* the earliest failure so far, if `error` has a status */
    tarn_error error;
    pthread_t *threads;
    size_t thread_count;
    size_t idle_count;
};

static void *run_worker(void *argument);

static file_job *job_of(const scan_pipeline *p, size_t file)
{
    return &p->jobs[file % p->window];
}

static bool is_before(position a, position b)
{
    return a.file < b.file || (a.file == b.file && a.part < b.part);
}

/* ---- Files ---- */

static tarn_status open_job(scan_pipeline *p, size_t number, file_job *job, tarn_error *err)
{
    const scan_file *entry = &p->query->source.files[number];
    tarn_status status = TARN_OK;

    *job = (file_job){.is_open = true};
    if (number == 0 && p->first_file) {
        job->file = p->first_file;
        p->first_file = NULL;
    } else {
        status = tarn__file_open(p->query, entry, &job->file, err);
        if (status == TARN_OK)
            status = tarn__file_prepare(p->query, entry, job->file, err);
    }
    if (status != TARN_OK)
        return status;
    job->queues = calloc(BUF_COUNT(&job->file->parts, file_part) + 1, sizeof *job->queues);
    if (!job->queues)
        return tarn__out_of_memory(err);
    job->part_count = BUF_COUNT(&job->file->parts, file_part);
    return TARN_OK;
}

static void clear_job(file_job *job)
{
    for (size_t i = 0; i < job->part_count; i++) {
        while (job->queues[i].first) {
            tarn_batch *batch = job->queues[i].first;

            job->queues[i].first = batch->next;
            tarn_batch_free(batch);
        }
    }
    free(job->queues);
    tarn__file_close(job->file);
    *job = (file_job){0};
}

/* ---- On the caller's thread alone ---- */

static tarn_status next_alone(scan_pipeline *p, tarn_batch **out, tarn_error *err)
{
    file_job *job = p->jobs;
    tarn_status status = TARN_OK;

    while (status == TARN_OK && !*out && p->due.file < p->query->source.file_count) {
        if (!job->is_open) {
            status = open_job(p, p->due.file, job, err);
        } else if (p->cursor) {
            status = tarn__part_next(p->cursor, out, err);
            if (!*out) {
                tarn__part_close(p->cursor);
                p->cursor = NULL;
            }
        } else if (job->parts_taken < job->part_count) {
            status = tarn__part_open(p->query, job->file, job->parts_taken++, &p->cursor, err);
        } else {
            clear_job(job);
            p->due.file++;
            status = tarn__progress_add(&p->query->progress, 1, err);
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

static bool find_part(const scan_pipeline *p, size_t *file)
{
    for (*file = p->due.file; *file < p->next_file; ++*file) {
        if (job_of(p, *file)->parts_taken < job_of(p, *file)->part_count)
            return true;
    }
    return false;
}

static bool can_open(const scan_pipeline *p)
{
    return p->next_file < p->query->source.file_count && p->next_file - p->due.file < p->window &&
           p->error.status == TARN_OK;
}

/* Threads are started only as there is work for them. The scan does without one that will not. */
static void call_for_help(scan_pipeline *p)
{
    size_t file;

    if (!find_part(p, &file) && !can_open(p))
        return;
    if (p->idle_count)
        pthread_cond_signal(&p->has_work);
    else if (p->thread_count < p->query->threads &&
             tarn__thread_start(&p->threads[p->thread_count], run_worker, p, NULL) == TARN_OK)
        p->thread_count++;
}

static void open_next_file(scan_pipeline *p)
{
    size_t number = p->next_file++;
    tarn_error error;
    tarn_status status;
    file_job job;

    call_for_help(p);
    pthread_mutex_unlock(&p->lock);
    status = open_job(p, number, &job, &error);
    pthread_mutex_lock(&p->lock);
    *job_of(p, number) = job;
    if (status != TARN_OK)
        record_failure(p, (position){number, 0}, &error);
    if (number == p->due.file && job.part_count == 0)
        pthread_cond_signal(&p->has_output);
}

static void enqueue(scan_pipeline *p, position at, tarn_batch *batch)
{
    batch_queue *queue = &job_of(p, at.file)->queues[at.part];

    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    queue->count++;
    p->queued_bytes += tarn__batch_size(batch);
    if (!is_before(p->due, at))
        pthread_cond_signal(&p->has_output);
    while (!p->query->is_stopping && p->queued_bytes > p->queued_limit &&
           (is_before(p->due, at) || queue->count >= DUE_BATCHES))
        pthread_cond_wait(&p->has_room, &p->lock);
}

static void read_part(scan_pipeline *p, size_t file)
{
    file_job *job = job_of(p, file);
    position at = {file, job->parts_taken++};
    open_file *source = job->file;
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
        pthread_mutex_unlock(&p->lock);
    }
    tarn__part_close(cursor);
    pthread_mutex_lock(&p->lock);
    if (status != TARN_OK)
        record_failure(p, at, &error);
    job->queues[at.part].is_done = true;
    if (!is_before(p->due, at))
        pthread_cond_signal(&p->has_output);
}

static void *run_worker(void *argument)
{
    scan_pipeline *p = argument;
    size_t file;

    pthread_mutex_lock(&p->lock);
    while (!p->query->is_stopping) {
        if (find_part(p, &file)) {
            read_part(p, file);
        } else if (can_open(p)) {
            open_next_file(p);
        } else {
            p->idle_count++;
            pthread_cond_wait(&p->has_work, &p->lock);
            p->idle_count--;
        }
    }
    pthread_mutex_unlock(&p->lock);
    return NULL;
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

static tarn_status pass_file(scan_pipeline *p, tarn_error *err)
{
    file_job done = *job_of(p, p->due.file);
    tarn_status status;

    *job_of(p, p->due.file) = (file_job){0};
    p->due = (position){p->due.file + 1, 0};
    pthread_cond_broadcast(&p->has_room);
    call_for_help(p);
    pthread_mutex_unlock(&p->lock);
    clear_job(&done);
    status = tarn__progress_add(&p->query->progress, 1, err);
    pthread_mutex_lock(&p->lock);
    return status;
}

static tarn_status next_from_workers(scan_pipeline *p, tarn_batch **out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    while (status == TARN_OK && !*out && p->due.file < p->query->source.file_count) {
        file_job *job = job_of(p, p->due.file);
        batch_queue *queue = p->due.part < job->part_count ? &job->queues[p->due.part] : NULL;

        if (queue && queue->first) {
            *out = dequeue(p, queue);
        } else if (p->error.status != TARN_OK && !is_before(p->due, p->failed_at)) {
            status = p->error.status;
            *err = p->error;
        } else if (!job->is_open || (queue && !queue->is_done)) {
            pthread_cond_wait(&p->has_output, &p->lock);
        } else if (queue) {
            p->due.part++;
            pthread_cond_broadcast(&p->has_room);
        } else {
            status = pass_file(p, err);
        }
    }
    return status;
}

tarn_status tarn__pipeline_next(scan_pipeline *pipeline, tarn_batch **out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    *out = NULL;
    if (pipeline->query->threads == 1)
        return next_alone(pipeline, out, err);
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->thread_count == 0) {
        status = tarn__thread_start(pipeline->threads, run_worker, pipeline, err);
        pipeline->thread_count = status == TARN_OK;
    }
    if (status == TARN_OK)
        status = next_from_workers(pipeline, out, err);
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

tarn_status tarn__pipeline_new(scan_query *query, open_file *first, scan_pipeline **out,
                               tarn_error *err)
{
    scan_pipeline *p = malloc(sizeof *p);
    size_t window = query->threads * FILES_PER_THREAD;

    *out = NULL;
    if (!p) {
        tarn__file_close(first);
        return tarn__out_of_memory(err);
    }
    *p = (scan_pipeline){.query = query,
                         .first_file = first,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER,
                         .has_output = PTHREAD_COND_INITIALIZER,
                         .jobs = calloc(window, sizeof *p->jobs),
                         .window = window,
                         .queued_limit =
                             MIN_OF(query->threads * QUEUED_BYTES_PER_THREAD, MAX_QUEUED_BYTES),
                         .threads = calloc(query->threads, sizeof *p->threads)};
    if (!p->jobs || !p->threads) {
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
    for (size_t i = 0; i < pipeline->thread_count; i++)
        pthread_join(pipeline->threads[i], NULL);

    tarn__part_close(pipeline->cursor);
    for (size_t i = 0; pipeline->jobs && i < pipeline->window; i++)
        clear_job(&pipeline->jobs[i]);
    tarn__file_close(pipeline->first_file);
    pthread_cond_destroy(&pipeline->has_work);
    pthread_cond_destroy(&pipeline->has_room);
    pthread_cond_destroy(&pipeline->has_output);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline->jobs);
    free(pipeline->threads);
    free(pipeline);
}
