/*
 * A file's ranges are cut into pieces, each of which is one request. A piece is fetched at most
 * once: by a thread of the pool, or by the first reader that needs it. It is spent when as many
 * bytes have been read as were announced, and the spent ones give way when memory is short.
 */
#include "io/prefetch.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/parallel.h"

/* Fetching this many unwanted bytes takes a small part of the time of a request. */
#define MAX_GAP ((int64_t)256 << 10)
#define MIN_PIECE_LIMIT ((int64_t)1 << 20)
#define MAX_PIECE_LIMIT ((int64_t)8 << 20)
#define PIECES_PER_CALL 16

/* Files that nobody reads yet get half of the memory, so they cannot starve the others. */
#define MAX_HELD_BYTES ((size_t)128 << 20)
#define MAX_HELD_BYTES_AHEAD (MAX_HELD_BYTES / 2)
/* Threads that share a chunk read some bytes twice, so a spent piece may still be in use. */
#define MIN_SPENT_BYTES (MAX_HELD_BYTES / 4)

typedef enum piece_state {
    PIECE_WAITING,
    PIECE_FETCHING,
    PIECE_HELD,
    PIECE_FAILED,
    PIECE_DROPPED
} piece_state;

typedef struct piece {
    int64_t offset;
    int64_t size;
    int64_t unread;
    double due;
    piece_state state;
    bool is_spent;
    size_t readers; /* that are copying from `data` */
    uint8_t *data;
    struct piece *next_queued;
    struct piece *next_spent;
} piece;

typedef struct attached_file {
    io_prefetcher *owner;
    io_file stored;
    tarn__buf pieces; /* piece *, by offset */
    piece *first_queued, *last_queued;
    piece *first_spent, *last_spent;
    size_t held_bytes;
    size_t fetch_count;
    bool is_being_read; /* elsewhere than at its end, which is read to open it */
    tarn_error failure; /* of the pieces that have failed */
    tarn__arena arena;
    struct attached_file *next;
} attached_file;

typedef struct fetcher {
    pool_task task; /* first, so that a task is its fetcher */
    io_prefetcher *owner;
} fetcher;

struct io_prefetcher {
    pthread_mutex_t mutex; /* guards all that follows, the files and their pieces */
    pthread_cond_t has_work;
    pthread_cond_t has_fetched;
    attached_file *files; /* the oldest first */
    size_t held_bytes;
    size_t spent_bytes;
    bool is_closing;
    task_pool *pool;
    size_t depth;
    size_t idle_count;
    size_t fetcher_count;
    fetcher fetchers[];
};

/* ---- Memory. From here on, the mutex is held unless a function takes it. ---- */

static void drop(attached_file *file, piece *part)
{
    file->held_bytes -= (size_t)part->size;
    file->owner->held_bytes -= (size_t)part->size;
    if (part->is_spent)
        file->owner->spent_bytes -= (size_t)part->size;
    free(part->data);
    part->data = NULL;
    part->state = PIECE_DROPPED;
}

static void mark_spent(attached_file *file, piece *part)
{
    part->is_spent = true;
    file->owner->spent_bytes += (size_t)part->size;
    *(file->first_spent ? &file->last_spent->next_spent : &file->first_spent) = part;
    file->last_spent = part;
}

static bool make_room(io_prefetcher *prefetcher, size_t size)
{
    attached_file *file = prefetcher->files;

    while (prefetcher->held_bytes + size > MAX_HELD_BYTES) {
        while (file && (!file->first_spent || file->first_spent->readers))
            file = file->next;
        if (!file || prefetcher->spent_bytes <= MIN_SPENT_BYTES)
            return false;
        drop(file, file->first_spent);
        file->first_spent = file->first_spent->next_spent;
    }
    return true;
}

/* ---- Fetching ---- */

static void call_for_help(io_prefetcher *prefetcher);

/* Gives up the mutex meanwhile. */
static void fetch(attached_file *file, piece *part)
{
    io_prefetcher *prefetcher = file->owner;
    size_t size = (size_t)part->size;
    tarn_error error;

    part->state = PIECE_FETCHING;
    file->fetch_count++;
    file->held_bytes += size;
    prefetcher->held_bytes += size;
    call_for_help(prefetcher);
    pthread_mutex_unlock(&prefetcher->mutex);

    uint8_t *data = malloc(size);
    tarn_status status =
        data ? tarn__io_read(&file->stored, (uint64_t)part->offset, data, size, &error)
             : tarn__out_of_memory(&error);

    pthread_mutex_lock(&prefetcher->mutex);
    part->data = data;
    part->state = PIECE_HELD;
    if (status != TARN_OK) {
        drop(file, part);
        part->state = PIECE_FAILED;
        file->failure = error;
        file->failure.status = status;
        file->first_queued = NULL;
    }
    file->fetch_count--;
    pthread_cond_broadcast(&prefetcher->has_fetched);
}

static piece *next_queued(attached_file *file)
{
    while (file->first_queued &&
           (file->first_queued->state != PIECE_WAITING || file->first_queued->unread <= 0))
        file->first_queued = file->first_queued->next_queued;
    return file->first_queued;
}

static bool goes_before(const attached_file *a, const attached_file *b)
{
    return a->is_being_read != b->is_being_read ? a->is_being_read : a->held_bytes < b->held_bytes;
}

/* The file whose first queued piece should be fetched next; NULL if there is none, or no room. */
static attached_file *choose_file(io_prefetcher *prefetcher)
{
    attached_file *best = NULL;

    for (attached_file *file = prefetcher->files; file; file = file->next)
        if (next_queued(file) && (!best || goes_before(file, best)))
            best = file;
    if (!best)
        return NULL;

    size_t size = (size_t)best->first_queued->size;
    bool has_room = best->is_being_read ? make_room(prefetcher, size)
                                        : prefetcher->held_bytes + size <= MAX_HELD_BYTES_AHEAD;

    return has_room ? best : NULL;
}

static tarn_status run_fetcher(pool_task *task, tarn_error *err)
{
    io_prefetcher *prefetcher = ((fetcher *)task)->owner;

    (void)err;
    pthread_mutex_lock(&prefetcher->mutex);
    while (!prefetcher->is_closing) {
        attached_file *file = choose_file(prefetcher);

        if (file) {
            fetch(file, file->first_queued);
            continue;
        }
        prefetcher->idle_count++;
        pthread_cond_wait(&prefetcher->has_work, &prefetcher->mutex);
        prefetcher->idle_count--;
    }
    pthread_mutex_unlock(&prefetcher->mutex);
    return TARN_OK;
}

/* A thread starts only while all the others wait for the store, so a quick store gets few. */
static void call_for_help(io_prefetcher *prefetcher)
{
    if (prefetcher->depth == 1 || !choose_file(prefetcher))
        return;
    if (prefetcher->idle_count) {
        pthread_cond_signal(&prefetcher->has_work);
    } else if (prefetcher->fetcher_count < prefetcher->depth) {
        fetcher *next = &prefetcher->fetchers[prefetcher->fetcher_count];

        *next = (fetcher){{.run = run_fetcher}, prefetcher};
        prefetcher->fetcher_count += tarn__pool_try_start(prefetcher->pool, &next->task);
    }
}

/* ---- An attached file ---- */

static int64_t end_of(const piece *part)
{
    return part->offset + part->size;
}

/* The position of the first piece that ends after `offset`. */
static size_t find_piece(const attached_file *file, int64_t offset)
{
    size_t low = 0;

    for (size_t high = BUF_COUNT(&file->pieces, piece *); low < high;) {
        size_t middle = low + (high - low) / 2;

        if (end_of(BUF_ITEMS(&file->pieces, piece *)[middle]) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The piece that has the byte at `offset`, or NULL. `*size` is cut to where that changes. */
static piece *piece_at(const attached_file *file, int64_t offset, int64_t *size)
{
    size_t position = find_piece(file, offset);
    piece *part;

    if (position == BUF_COUNT(&file->pieces, piece *))
        return NULL;
    part = BUF_ITEMS(&file->pieces, piece *)[position];
    *size = MIN_OF(*size, (part->offset <= offset ? end_of(part) : part->offset) - offset);
    return part->offset <= offset ? part : NULL;
}

static void await_piece(attached_file *file, piece *part)
{
    io_prefetcher *prefetcher = file->owner;

    file->is_being_read |= end_of(part) < (int64_t)file->stored.size;
    if (part->state == PIECE_WAITING && make_room(prefetcher, (size_t)part->size))
        fetch(file, part);
    while (part->state == PIECE_FETCHING)
        pthread_cond_wait(&prefetcher->has_fetched, &prefetcher->mutex);
}

/* Gives up the mutex meanwhile. */
static void copy_out(attached_file *file, piece *part, int64_t offset, void *buffer, int64_t size)
{
    part->readers++;
    pthread_mutex_unlock(&file->owner->mutex);
    memcpy(buffer, part->data + (offset - part->offset), (size_t)size);
    pthread_mutex_lock(&file->owner->mutex);
    part->readers--;
    if (part->unread <= 0 && !part->is_spent)
        mark_spent(file, part);
}

static tarn_status read_attached(void *handle, uint64_t offset, void *buffer, size_t wanted,
                                 size_t *done, tarn_error *err)
{
    attached_file *file = handle;
    int64_t size = (int64_t)wanted;
    piece_state state = PIECE_DROPPED;
    tarn_status status = TARN_OK;

    pthread_mutex_lock(&file->owner->mutex);
    piece *part = piece_at(file, (int64_t)offset, &size);

    if (part) {
        bool was_being_read = file->is_being_read, was_spent = part->is_spent;

        await_piece(file, part);
        part->unread -= size;
        state = part->state;
        if (state == PIECE_HELD)
            copy_out(file, part, (int64_t)offset, buffer, size);
        if (was_being_read != file->is_being_read || was_spent != part->is_spent)
            call_for_help(file->owner);
    }
    if (state == PIECE_FAILED) {
        status = file->failure.status;
        if (err)
            *err = file->failure;
    }
    pthread_mutex_unlock(&file->owner->mutex);
    *done = (size_t)size;
    if (state == PIECE_HELD || state == PIECE_FAILED)
        return status;
    return tarn__io_read(&file->stored, offset, buffer, (size_t)size, err);
}

static void close_attached(void *handle)
{
    attached_file *file = handle;
    io_prefetcher *prefetcher = file->owner;
    attached_file **link = &prefetcher->files;

    pthread_mutex_lock(&prefetcher->mutex);
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    while (file->fetch_count)
        pthread_cond_wait(&prefetcher->has_fetched, &prefetcher->mutex);
    for (size_t i = 0; i < BUF_COUNT(&file->pieces, piece *); i++)
        if (BUF_ITEMS(&file->pieces, piece *)[i]->state == PIECE_HELD)
            drop(file, BUF_ITEMS(&file->pieces, piece *)[i]);
    call_for_help(prefetcher);
    pthread_mutex_unlock(&prefetcher->mutex);

    file->stored.ops->close(file->stored.handle);
    tarn__buf_free(&file->pieces);
    tarn__arena_free(&file->arena);
    free(file);
}

static const tarn_io_ops attached_ops = {sizeof attached_ops, .read = read_attached,
                                         .close = close_attached};

tarn_status tarn__prefetch_attach(io_prefetcher *prefetcher, io_file *file, tarn_error *err)
{
    if (!prefetcher)
        return TARN_OK;

    attached_file *attached = malloc(sizeof *attached);
    attached_file **link = &prefetcher->files;

    if (!attached)
        return tarn__out_of_memory(err);
    *attached = (attached_file){.owner = prefetcher, .stored = *file};
    file->ops = &attached_ops;
    file->handle = attached;
    pthread_mutex_lock(&prefetcher->mutex);
    while (*link)
        link = &(*link)->next;
    *link = attached;
    pthread_mutex_unlock(&prefetcher->mutex);
    return TARN_OK;
}

bool tarn__prefetch_is_attached(const io_file *file)
{
    return file->ops == &attached_ops;
}

/* ---- Ranges, to pieces ---- */

typedef struct piece_cutter {
    attached_file *file;
    prefetch_urgency urgency;
    int64_t limit;
    tarn__buf added; /* piece * */
    piece *last;     /* of those */
} piece_cutter;

/* Bytes that no piece has. They join the last piece if they are near it and nothing is between. */
static bool add_bytes(piece_cutter *cutter, int64_t offset, int64_t size, double due)
{
    attached_file *file = cutter->file;
    size_t position = find_piece(file, offset);
    piece *part = cutter->last;

    if (!part || position == 0 || BUF_ITEMS(&file->pieces, piece *)[position - 1] != part ||
        offset - end_of(part) > MAX_GAP || offset + size - part->offset > cutter->limit) {
        size_t after = file->pieces.size - position * sizeof(piece *);

        part = tarn__arena_calloc(&file->arena, 1, sizeof *part);
        if (!part || !tarn__buf_append(&cutter->added, (const void *)&part, sizeof(piece *)) ||
            !tarn__buf_extend(&file->pieces, sizeof(piece *)))
            return false;
        piece **place = BUF_ITEMS(&file->pieces, piece *) + position;

        memmove((void *)(place + 1), (const void *)place, after);
        *part = (piece){.offset = offset, .due = due};
        *place = cutter->last = part;
    }
    part->size = offset + size - part->offset;
    part->due = MIN_OF(part->due, due);
    part->unread += cutter->urgency == PREFETCH_NOW ? size : 0;
    return true;
}

static bool add_range(piece_cutter *cutter, const prefetch_range *range)
{
    int64_t file_size = (int64_t)cutter->file->stored.size;

    if (range->offset < 0 || range->size > file_size - range->offset)
        return true;
    for (int64_t done = 0, size; done < range->size; done += size) {
        double share = (double)done / (double)range->size;
        double due = range->first_due + share * (range->last_due - range->first_due);

        size = MIN_OF(range->size - done, cutter->limit);
        if (!piece_at(cutter->file, range->offset + done, &size) &&
            !add_bytes(cutter, range->offset + done, size, due))
            return false;
    }
    return true;
}

static int by_offset(const void *left, const void *right)
{
    const prefetch_range *a = left, *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static int by_due(const void *left, const void *right)
{
    const piece *a = *(piece *const *)left, *b = *(piece *const *)right;

    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void queue_pieces(attached_file *file, piece **pieces, size_t count)
{
    qsort((void *)pieces, count, sizeof(piece *), by_due);
    for (size_t i = 0; i < count; i++) {
        *(file->first_queued ? &file->last_queued->next_queued : &file->first_queued) = pieces[i];
        file->last_queued = pieces[i];
    }
    call_for_help(file->owner);
}

/* Enough pieces to share among connections, and no more. */
static int64_t piece_limit(const prefetch_range *ranges, size_t count)
{
    int64_t limit = 0;

    for (size_t i = 0; i < count && limit < MAX_PIECE_LIMIT; i++)
        limit += MAX_OF(ranges[i].size, 0) / PIECES_PER_CALL;
    return MIN_OF(MAX_OF(limit, MIN_PIECE_LIMIT), MAX_PIECE_LIMIT);
}

tarn_status tarn__prefetch_ranges(const io_file *file, prefetch_range *ranges, size_t count,
                                  prefetch_urgency urgency, tarn_error *err)
{
    if (!tarn__prefetch_is_attached(file) || count == 0)
        return TARN_OK;

    attached_file *attached = file->handle;
    piece_cutter cutter = {attached, urgency,
                           urgency == PREFETCH_NOW ? piece_limit(ranges, count) : MIN_PIECE_LIMIT};
    bool ok = true;

    qsort(ranges, count, sizeof *ranges, by_offset);
    pthread_mutex_lock(&attached->owner->mutex);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_range(&cutter, &ranges[i]);
    if (ok && urgency == PREFETCH_NOW && cutter.added.size)
        queue_pieces(attached, BUF_ITEMS(&cutter.added, piece *),
                     BUF_COUNT(&cutter.added, piece *));
    pthread_mutex_unlock(&attached->owner->mutex);
    tarn__buf_free(&cutter.added);
    return ok ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__prefetch_end(const io_file *file, uint64_t size, tarn_error *err)
{
    size = MIN_OF(size, file->size);
    return tarn__prefetch_ranges(
        file, &(prefetch_range){(int64_t)(file->size - size), (int64_t)size}, 1, PREFETCH_NOW, err);
}

/* ---- The prefetcher ---- */

tarn_status tarn__prefetcher_new(size_t depth, io_prefetcher **out, tarn_error *err)
{
    io_prefetcher *prefetcher = malloc(sizeof *prefetcher + depth * sizeof(fetcher));
    tarn_status status;

    *out = NULL;
    if (!prefetcher)
        return tarn__out_of_memory(err);
    *prefetcher = (io_prefetcher){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .has_work = PTHREAD_COND_INITIALIZER,
                                  .has_fetched = PTHREAD_COND_INITIALIZER,
                                  .depth = depth};
    status = tarn__pool_new(depth, &prefetcher->pool, err);
    if (status == TARN_OK)
        *out = prefetcher;
    else
        tarn__prefetcher_free(prefetcher);
    return status;
}

void tarn__prefetcher_free(io_prefetcher *prefetcher)
{
    if (!prefetcher)
        return;
    pthread_mutex_lock(&prefetcher->mutex);
    prefetcher->is_closing = true;
    pthread_cond_broadcast(&prefetcher->has_work);
    pthread_mutex_unlock(&prefetcher->mutex);
    tarn__pool_free(prefetcher->pool);
    pthread_cond_destroy(&prefetcher->has_work);
    pthread_cond_destroy(&prefetcher->has_fetched);
    pthread_mutex_destroy(&prefetcher->mutex);
    free(prefetcher);
}
