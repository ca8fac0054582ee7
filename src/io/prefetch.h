/*
 * Fetches parts of files before they are read, where each request takes long.
 *
 *     tarn__prefetch_attach(prefetcher, &file, err);
 *     tarn__prefetch_ranges(&file, ranges, count, PREFETCH_NOW, err);
 *     tarn__io_read(&file, ...);
 *
 * Ranges that lie near each other become one request, and all threads that read the file share its
 * reply. Memory is bounded: a read of what is not held goes to the store, as without a prefetcher.
 */
#ifndef TARN_IO_PREFETCH_H
#define TARN_IO_PREFETCH_H

#include "io/io.h"

typedef struct io_prefetcher io_prefetcher;

/* Up to `depth` requests at once. With 1 it has no threads, and fetches each range when it is read.
 */
tarn_status tarn__prefetcher_new(size_t depth, io_prefetcher **out, tarn_error *err);

/* Close its files first. Accepts NULL. */
void tarn__prefetcher_free(io_prefetcher *prefetcher);

/* Put an open file under the prefetcher. With a NULL one, this and all that follows do nothing. */
tarn_status tarn__prefetch_attach(io_prefetcher *prefetcher, io_file *file, tarn_error *err);

bool tarn__prefetch_is_attached(const io_file *file);

typedef struct prefetch_range {
    int64_t offset;
    int64_t size;
    /* When its first and its last byte will be read, in any unit, such as row numbers. */
    double first_due;
    double last_due;
} prefetch_range;

typedef enum prefetch_urgency {
    PREFETCH_NOW,      /* all of it will be read */
    PREFETCH_ON_DEMAND /* some of it may be: the first read fetches its neighbours too */
} prefetch_urgency;

/* Sorts `ranges`. Bytes that an earlier call has named, or that the file lacks, are passed over. */
tarn_status tarn__prefetch_ranges(const io_file *file, prefetch_range *ranges, size_t count,
                                  prefetch_urgency urgency, tarn_error *err);

/* Start to fetch the last `size` bytes, or the whole of a shorter file. */
tarn_status tarn__prefetch_end(const io_file *file, uint64_t size, tarn_error *err);

#endif
