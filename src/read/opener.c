#include "read/opener.h"

#include <stdlib.h>

#include "base/parallel.h"

typedef struct opening {
    pool_task task; /* first, so that a task is its opening */
    scan_query *query;
    size_t number;
    open_split *split;
    struct opening *next;
} opening;

struct split_opener {
    scan_query *query;
    task_pool *pool;       /* NULL if nothing is opened ahead */
    pthread_mutex_t mutex; /* guards all that follows */
    opening *openings;     /* started, and not taken */
    size_t files_ahead;    /* in those */
    size_t next_split;
};

tarn_status tarn__opener_new(scan_query *query, split_opener **out, tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (split_opener){.query = query, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (query->io_depth == 1 || query->source.split_count == 1)
        return TARN_OK;
    return tarn__pool_new(query->io_depth, &(*out)->pool, err);
}

static tarn_status open_ahead(pool_task *task, tarn_error *err)
{
    opening *self = (opening *)task;

    return tarn__split_open(self->query, &self->query->source.splits[self->number], &self->split,
                            err);
}

/* A scan with a limit may end at any split, so it looks further ahead only as it goes on. */
static size_t most_files_ahead(const scan_query *query, size_t split)
{
    return query->limit == UINT64_MAX ? query->io_depth : MIN_OF(2 * split, query->io_depth);
}

/* A split that cannot be started here is opened by the thread that takes it. */
static void start_those_after(split_opener *opener, size_t split)
{
    const scan_source *source = &opener->query->source;

    opener->next_split = MAX_OF(opener->next_split, split + 1);
    while (opener->next_split < source->split_count &&
           opener->files_ahead < most_files_ahead(opener->query, split)) {
        opening *next = malloc(sizeof *next);

        if (!next)
            return;
        *next = (opening){{.run = open_ahead}, opener->query, opener->next_split};
        if (!tarn__pool_try_start(opener->pool, &next->task)) {
            free(next);
            return;
        }
        next->next = opener->openings;
        opener->openings = next;
        opener->files_ahead += source->splits[opener->next_split++].file_count;
    }
}

static opening *take_opening(split_opener *opener, size_t split)
{
    opening **link = &opener->openings;
    opening *found;

    pthread_mutex_lock(&opener->mutex);
    while (*link && (*link)->number != split)
        link = &(*link)->next;
    found = *link;
    if (found) {
        *link = found->next;
        opener->files_ahead -= opener->query->source.splits[split].file_count;
    }
    start_those_after(opener, split);
    pthread_mutex_unlock(&opener->mutex);
    return found;
}

tarn_status tarn__opener_take(split_opener *opener, size_t split, open_split **out, tarn_error *err)
{
    opening *found = opener->pool ? take_opening(opener, split) : NULL;
    tarn_status status;

    if (!found)
        return tarn__split_open(opener->query, &opener->query->source.splits[split], out, err);
    status = tarn__pool_wait(opener->pool, &found->task, err);
    *out = found->split;
    free(found);
    return status;
}

void tarn__opener_free(split_opener *opener)
{
    if (!opener)
        return;
    tarn__pool_free(opener->pool);
    while (opener->openings) {
        opening *left = opener->openings;

        opener->openings = left->next;
        tarn__split_close(left->split);
        free(left);
    }
    pthread_mutex_destroy(&opener->mutex);
    free(opener);
}
