/*
 * What a query engine does with tarn: plan once, then read the splits on threads of its own.
 *
 *     cc engine.c -pthread $(pkg-config --cflags --libs tarn) -o engine
 *     ./engine catalog.db warehouse shop events 'payload.user.id > 4000'
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include <tarn/tarn.h>

#define WORKERS 4

/* Tables, plans and filters never change, so the threads share them. */
typedef struct query {
    tarn_table *table;
    tarn_filter *filter;
    tarn_plan *plan;
    atomic_size_t next_split;
    _Atomic int64_t rows;
    _Atomic int64_t files_opened;
} query;

typedef struct worker {
    query *query;
    pthread_t thread;
    tarn_status status;
    tarn_error err;
} worker;

static tarn_status read_split(query *shared, size_t split, tarn_error *err)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn_scan *scan = NULL;
    tarn_batch *batch = NULL;
    tarn_status status;

    options.filter = shared->filter; /* a plan keeps whole files, so filter their rows too */
    options.threads = 1;
    status = tarn_scan_split(shared->table, shared->plan, split, &options, &scan, err);
    while (status == TARN_OK && (status = tarn_scan_next(scan, &batch, err)) == TARN_OK && batch) {
        shared->rows += (int64_t)tarn_batch_rows(batch);
        tarn_batch_free(batch);
    }
    if (status == TARN_OK)
        shared->files_opened += tarn_scan_get_stats(scan)->files_read;
    tarn_scan_free(scan);
    return status;
}

static void *work(void *argument)
{
    worker *self = argument;
    size_t split;

    while (self->status == TARN_OK &&
           (split = self->query->next_split++) < tarn_plan_split_count(self->query->plan))
        self->status = read_split(self->query, split, &self->err);
    return NULL;
}

static tarn_status run_workers(query *shared, tarn_error *err)
{
    worker workers[WORKERS];
    tarn_status status = TARN_OK;
    size_t started = 0;

    for (; started < WORKERS; started++) {
        workers[started] = (worker){.query = shared};
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0) {
            status = tarn_error_set(err, TARN_ERR_NOMEM, "cannot start a thread");
            break;
        }
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].status != TARN_OK) {
            status = workers[i].status;
            *err = workers[i].err;
        }
    }
    return status;
}

int main(int argc, char **argv)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);
    tarn_plan_options options = TARN_INIT(tarn_plan_options);
    tarn_catalog *catalog = NULL;
    query shared = {0};
    tarn_status status;
    tarn_error err;

    if (argc != 6) {
        fputs("usage: engine URI WAREHOUSE DATABASE TABLE FILTER\n", stderr);
        return 2;
    }
    config.uri = argv[1];
    config.warehouse = argv[2];
    status = tarn_catalog_open(&config, &catalog, &err);
    if (status == TARN_OK)
        status = tarn_table_open(catalog, argv[3], argv[4], &shared.table, &err);
    if (status == TARN_OK)
        status = tarn_filter_parse(argv[5], &shared.filter, &err);
    options.filter = shared.filter;
    if (status == TARN_OK)
        status = tarn_plan_create(shared.table, &options, &shared.plan, &err);
    if (status == TARN_OK)
        status = run_workers(&shared, &err);

    if (status == TARN_OK)
        printf("%" PRId64 " rows from %" PRId64 " of %" PRId64 " files\n", (int64_t)shared.rows,
               (int64_t)shared.files_opened, tarn_plan_files_total(shared.plan));
    else
        fprintf(stderr, "engine: %s\n", err.message);
    tarn_plan_free(shared.plan);
    tarn_filter_free(shared.filter);
    tarn_table_free(shared.table);
    tarn_catalog_close(catalog);
    return status != TARN_OK;
}
