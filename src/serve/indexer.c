/*
 * A poller compares each table's newest snapshot with the one last indexed, and marks the tables
 * that differ as behind. A change through the server marks its table at once. Workers take the
 * table that has waited longest; there are two, so that one large table does not hold up the rest.
 *
 * Snapshots are compared by their whole text, since ids come round again.
 */
#include "serve/indexer.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include <tarn/index.h>
#include <tarn/versions.h>

#include "serve/log.h"
#include "serve/metrics.h"
#include "serve/request.h"

#define WORKER_COUNT 2
#define FIRST_RETRY_SECONDS 2
/* Even an unchanged table is updated this often, in case its index was dropped or a file mended. */
#define REFRESH_SECONDS 600

typedef struct watched_table {
    const char *database; /* both lie after the struct */
    const char *name;
    struct watched_table *next;
    struct watched_table *next_queued;
    bool is_queued;
    bool is_busy;        /* a worker has it */
    bool is_seen;        /* in this round of polling */
    char *snapshot;      /* as last indexed; "" for none, and NULL before the first update */
    double behind_since; /* 0 if it is current */
    double queued_at;
    double next_update;   /* of the refresh, or of the retry after a failure */
    double retry_seconds; /* 0 unless the last update failed */
} watched_table;

struct serve_indexer {
    tarn_catalog *catalog;
    int64_t poll_seconds;
    pthread_t threads[1 + WORKER_COUNT];
    size_t thread_count;
    atomic_bool is_stopping;

    pthread_mutex_t mutex; /* guards the rest, and every watched_table but its names */
    pthread_cond_t has_work;
    pthread_cond_t has_stopped;
    void *tree;            /* of tsearch(), to find a table by its name */
    watched_table *tables; /* only the poller removes any */
    watched_table *queue;
    watched_table **queue_end;
    bool needs_pruning;
    double polled_at;
    uint64_t files_indexed;
    uint64_t failures;
};

/* ---- The tables. The mutex is held. ---- */

static int by_name(const void *left, const void *right)
{
    const watched_table *a = left, *b = right;
    int order = strcmp(a->database, b->database);

    return order ? order : strcmp(a->name, b->name);
}

/* Find or add it, and mark it as seen. NULL when out of memory: the next round tries again. */
static watched_table *watch(serve_indexer *indexer, const char *database, const char *name,
                            size_t name_size)
{
    size_t database_size = strlen(database) + 1;
    watched_table *added = calloc(1, sizeof *added + database_size + name_size + 1);

    if (!added)
        return NULL;
    added->database = memcpy(added + 1, database, database_size);
    added->name = memcpy((char *)(added + 1) + database_size, name, name_size);
    watched_table **slot = (watched_table **)tsearch(added, &indexer->tree, by_name);
    watched_table *table = slot ? *slot : NULL;

    if (table == added) {
        added->next = indexer->tables;
        indexer->tables = added;
    } else {
        free(added);
    }
    if (table)
        table->is_seen = true;
    return table;
}

static void enqueue(serve_indexer *indexer, watched_table *table, bool is_behind)
{
    double now = serve_seconds();

    if (is_behind && table->behind_since == 0)
        table->behind_since = now;
    if (table->is_queued)
        return;
    table->is_queued = true;
    table->queued_at = is_behind ? now : 0;
    table->next_queued = NULL;
    *indexer->queue_end = table;
    indexer->queue_end = &table->next_queued;
    pthread_cond_signal(&indexer->has_work);
}

/* The first that no other worker has, or NULL. */
static watched_table *dequeue(serve_indexer *indexer)
{
    watched_table **link = &indexer->queue;

    while (*link && (*link)->is_busy)
        link = &(*link)->next_queued;
    watched_table *table = *link;

    if (!table)
        return NULL;
    *link = table->next_queued;
    if (!*link)
        indexer->queue_end = link;
    table->is_queued = false;
    table->is_busy = true;
    return table;
}

static void forget(serve_indexer *indexer, watched_table **link)
{
    watched_table *table = *link;

    *link = table->next;
    (void)tdelete(table, &indexer->tree, by_name);
    free(table->snapshot);
    free(table);
}

/* ---- Reading a table ---- */

/* A format or object table has no snapshots, so it is not expected to be indexed. */
static bool has_snapshots(const tarn_table *table)
{
    const char *type = tarn_schema_option(tarn_table_schema(table), "type");

    return !type || strcasecmp(type, "table") == 0 || strcasecmp(type, "materialized-table") == 0;
}

/* `*snapshot` is "" if there is none, and is for free(). The caller frees `*table` in any case. */
static tarn_status open_newest(tarn_catalog *catalog, const watched_table *watched,
                               tarn_table **table, char **snapshot, tarn_error *err)
{
    char *json = NULL;
    tarn_status status = tarn_table_open(catalog, watched->database, watched->name, table, err);

    *snapshot = NULL;
    if (status == TARN_OK && has_snapshots(*table))
        status = tarn_snapshot_json(*table, 0, NULL, &json, err);
    if (status != TARN_OK && status != TARN_ERR_NOT_FOUND)
        return status;
    *snapshot = strdup(json ? json : "");
    tarn_free(json);
    return *snapshot ? TARN_OK : serve_out_of_memory(err);
}

/* ---- The workers ---- */

static bool goes_on(void *indexer, const tarn_progress_report *report)
{
    (void)report;
    return !((serve_indexer *)indexer)->is_stopping;
}

/* Only the first of an update is logged, since a store that is down would fill the log. */
static void note_unreadable(void *context, const char *path, const char *message)
{
    tarn_error *first = context;

    if (first->status == TARN_OK)
        tarn_error_set(first, TARN_ERR_IO, "cannot read %s: %s", path, message);
}

/* The snapshot is read first, so a commit that comes meanwhile is noticed by the next poll. */
static tarn_status update(serve_indexer *indexer, const watched_table *watched, char **snapshot,
                          int64_t *files_indexed, tarn_error *err)
{
    tarn_index_options options = TARN_INIT(tarn_index_options);
    tarn_index_report *report = NULL;
    tarn_error unreadable = {0};
    tarn_table *table;
    tarn_status status = open_newest(indexer->catalog, watched, &table, snapshot, err);

    if (status != TARN_OK || !**snapshot)
        goto done;
    options.deep = true;
    options.progress = (tarn_progress){goes_on, indexer};
    options.unreadable = note_unreadable;
    options.unreadable_context = &unreadable;
    status = tarn_index_update(table, &options, &report, err);
    if (status != TARN_OK)
        goto done;
    *files_indexed = report->files_indexed;
    if (unreadable.status != TARN_OK)
        status = serve_fail(err, TARN_ERR_IO, "%s", unreadable.message);
done:
    tarn_free(report);
    tarn_table_free(table);
    return status;
}

/* The mutex is held. Consumes `snapshot`. */
static void record(serve_indexer *indexer, watched_table *table, tarn_status status, char *snapshot)
{
    table->is_busy = false;
    if (snapshot) {
        free(table->snapshot);
        table->snapshot = snapshot;
    }
    if (status == TARN_OK) {
        table->behind_since = table->is_queued ? table->queued_at : 0;
        table->retry_seconds = 0;
        table->next_update = serve_seconds() + REFRESH_SECONDS;
        return;
    }
    indexer->failures++;
    if (table->behind_since == 0)
        table->behind_since = serve_seconds();
    table->retry_seconds =
        table->retry_seconds > 0 ? 2 * table->retry_seconds : FIRST_RETRY_SECONDS;
    if (table->retry_seconds > REFRESH_SECONDS)
        table->retry_seconds = REFRESH_SECONDS;
    table->next_update = serve_seconds() + table->retry_seconds;
}

static void *work(void *user)
{
    serve_indexer *indexer = user;

    pthread_mutex_lock(&indexer->mutex);
    while (!indexer->is_stopping) {
        watched_table *table = dequeue(indexer);
        int64_t files_indexed = 0;
        char *snapshot;
        tarn_error err;

        if (!table) {
            pthread_cond_wait(&indexer->has_work, &indexer->mutex);
            continue;
        }
        pthread_mutex_unlock(&indexer->mutex);
        tarn_status status = update(indexer, table, &snapshot, &files_indexed, &err);

        if (status != TARN_OK && !indexer->is_stopping)
            serve_log("warning: cannot index %s.%s: %s", table->database, table->name, err.message);
        pthread_mutex_lock(&indexer->mutex);
        indexer->files_indexed += (uint64_t)files_indexed;
        record(indexer, table, status, snapshot);
    }
    pthread_mutex_unlock(&indexer->mutex);
    return NULL;
}

/* ---- The poller ---- */

static void poll_table(serve_indexer *indexer, const char *database, const char *name)
{
    tarn_table *opened;
    char *snapshot;

    pthread_mutex_lock(&indexer->mutex);
    watched_table *table = watch(indexer, database, name, strlen(name));
    bool is_idle = table && !table->is_queued && !table->is_busy;

    pthread_mutex_unlock(&indexer->mutex);
    if (!is_idle)
        return;
    /* A worker meets the same failure, and reports it. */
    bool is_read = open_newest(indexer->catalog, table, &opened, &snapshot, NULL) == TARN_OK;

    tarn_table_free(opened);
    pthread_mutex_lock(&indexer->mutex);
    bool has_changed = is_read ? !table->snapshot || strcmp(table->snapshot, snapshot) != 0
                               : table->retry_seconds == 0;

    if (has_changed || serve_seconds() >= table->next_update)
        enqueue(indexer, table, has_changed);
    pthread_mutex_unlock(&indexer->mutex);
    free(snapshot);
}

static tarn_status poll_database(serve_indexer *indexer, const char *database, tarn_error *err)
{
    tarn_names *names;
    tarn_status status = tarn_table_list(indexer->catalog, database, NULL, &names, err);

    for (size_t i = 0; i < tarn_names_count(names) && !indexer->is_stopping; i++)
        poll_table(indexer, database, tarn_names_get(names, i));
    tarn_names_free(names);
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

/*
 * Forget the tables that have gone, and say whether their indexes should be deleted now. That waits
 * until each new table has been updated, since one that was renamed takes its index along.
 */
static bool end_round(serve_indexer *indexer)
{
    bool has_new_table = false;

    pthread_mutex_lock(&indexer->mutex);
    indexer->polled_at = serve_seconds();
    for (watched_table **link = &indexer->tables; *link;) {
        watched_table *table = *link;

        if (!table->is_seen && !table->is_queued && !table->is_busy) {
            forget(indexer, link);
            indexer->needs_pruning = true;
            continue;
        }
        has_new_table |= !table->snapshot && table->retry_seconds == 0;
        table->is_seen = false;
        link = &table->next;
    }
    bool should_prune = indexer->needs_pruning && !has_new_table;

    if (should_prune)
        indexer->needs_pruning = false;
    pthread_mutex_unlock(&indexer->mutex);
    return should_prune;
}

static tarn_status poll_catalog(serve_indexer *indexer, tarn_error *err)
{
    tarn_names *names;
    tarn_status status = tarn_database_list(indexer->catalog, NULL, &names, err);

    for (size_t i = 0; status == TARN_OK && i < tarn_names_count(names); i++)
        status = poll_database(indexer, tarn_names_get(names, i), err);
    tarn_names_free(names);
    /* A catalog that does not exist yet has no tables. */
    if ((status != TARN_OK && status != TARN_ERR_NOT_FOUND) || indexer->is_stopping)
        return status;
    if (end_round(indexer) && status == TARN_OK)
        return tarn_index_prune(indexer->catalog, NULL, err);
    return TARN_OK;
}

static void pause_polling(serve_indexer *indexer)
{
    struct timespec until = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += indexer->poll_seconds;
    pthread_mutex_lock(&indexer->mutex);
    while (!indexer->is_stopping && pthread_cond_clockwait(&indexer->has_stopped, &indexer->mutex,
                                                           CLOCK_MONOTONIC, &until) == 0)
        continue;
    pthread_mutex_unlock(&indexer->mutex);
}

static void *poll_forever(void *user)
{
    serve_indexer *indexer = user;
    tarn_status last = TARN_OK;

    while (!indexer->is_stopping) {
        tarn_error err;
        tarn_status status = poll_catalog(indexer, &err);

        if (status != TARN_OK && status != last && !indexer->is_stopping)
            serve_log("warning: cannot look for tables to index: %s", err.message);
        last = status;
        pause_polling(indexer);
    }
    return NULL;
}

/* ---- The interface ---- */

tarn_status serve_indexer_start(tarn_catalog *catalog, int64_t poll_seconds, serve_indexer **out,
                                tarn_error *err)
{
    serve_indexer *indexer = malloc(sizeof *indexer);

    *out = NULL;
    if (!indexer)
        return serve_out_of_memory(err);
    *indexer = (serve_indexer){.catalog = catalog,
                               .poll_seconds = poll_seconds,
                               .mutex = PTHREAD_MUTEX_INITIALIZER,
                               .has_work = PTHREAD_COND_INITIALIZER,
                               .has_stopped = PTHREAD_COND_INITIALIZER,
                               .queue_end = &indexer->queue,
                               .needs_pruning = true,
                               .polled_at = serve_seconds()};
    for (size_t i = 0; i < 1 + WORKER_COUNT; i++) {
        int fault = pthread_create(&indexer->threads[i], NULL, i ? work : poll_forever, indexer);

        if (fault) {
            serve_indexer_stop(indexer);
            return serve_fail(err, TARN_ERR_IO, "cannot start a thread: %s", strerror(fault));
        }
        indexer->thread_count++;
    }
    *out = indexer;
    return TARN_OK;
}

void serve_indexer_stop(serve_indexer *indexer)
{
    if (!indexer)
        return;
    pthread_mutex_lock(&indexer->mutex);
    indexer->is_stopping = true;
    pthread_cond_broadcast(&indexer->has_work);
    pthread_cond_broadcast(&indexer->has_stopped);
    pthread_mutex_unlock(&indexer->mutex);
    for (size_t i = 0; i < indexer->thread_count; i++)
        pthread_join(indexer->threads[i], NULL);
    while (indexer->tables)
        forget(indexer, &indexer->tables);
    free(indexer);
}

void serve_indexer_notify(serve_indexer *indexer, const char *database, const char *table)
{
    pthread_mutex_lock(&indexer->mutex);
    watched_table *watched = watch(indexer, database, table, strcspn(table, "$"));

    if (watched)
        enqueue(indexer, watched, true);
    pthread_mutex_unlock(&indexer->mutex);
}

void serve_indexer_write_metrics(serve_indexer *indexer, FILE *out)
{
    pthread_mutex_lock(&indexer->mutex);
    double now = serve_seconds();
    double oldest = now;
    size_t behind = 0;

    for (const watched_table *table = indexer->tables; table; table = table->next) {
        behind += table->behind_since > 0;
        if (table->behind_since > 0 && table->behind_since < oldest)
            oldest = table->behind_since;
    }
    serve_metric_write(out, "tarn_index_tables_behind", "gauge",
                       "Tables with a change that is not yet indexed.", (double)behind);
    serve_metric_write(out, "tarn_index_lag_seconds", "gauge",
                       "How long ago the oldest of those changes was noticed.", now - oldest);
    serve_metric_write(out, "tarn_index_poll_age_seconds", "gauge",
                       "How long ago every table was last looked at.", now - indexer->polled_at);
    serve_metric_write(out, "tarn_index_files_total", "counter", "Files read and indexed.",
                       (double)indexer->files_indexed);
    serve_metric_write(out, "tarn_index_failures_total", "counter",
                       "Updates of a table's index that failed.", (double)indexer->failures);
    pthread_mutex_unlock(&indexer->mutex);
}
