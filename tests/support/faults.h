/*
 * Faults at the Nth step, for every N:
 *
 *     for (size_t n = 0;; n++) {
 *         fail_allocation(n);
 *         status = operation();
 *         if (!stop_failing_allocations())
 *             break; // it needed fewer than n: check that it succeeded
 *         // check that it gave TARN_ERR_NOMEM or coped, and lost nothing
 *     }
 */
#ifndef TARN_TESTS_FAULTS_H
#define TARN_TESTS_FAULTS_H

#include <tarn/sys/io.h>

/* Fail the nth malloc, calloc, realloc or strdup from now (from 0), in tarn or in Jansson. */
void fail_allocation(size_t n);

/* Whether that allocation was reached. */
bool stop_failing_allocations(void);

/* Zeroed memory for the test itself, which is never failed or counted. */
void *test_allocate(size_t size);

/* The allocations so far, for tests that there is none per row. */
size_t count_allocations(void);

typedef enum io_fault {
    IO_FAULT_NONE,
    IO_FAULT_ONCE,       /* the step fails with TARN_ERR_IO, and does nothing */
    IO_FAULT_DISK_FULL,  /* from the step on, all that needs space fails */
    IO_FAULT_LOST_REPLY, /* a put is done but reports TARN_ERR_COMMIT_UNKNOWN; else as ONCE */
    IO_FAULT_KILL        /* SIGKILL before the step: fork first */
} io_fault;

/* Local files, watched. Set the first members before or between operations. */
typedef struct faulty_io {
    io_fault fault;
    size_t at_step; /* from 0, against `steps` */
    bool is_choppy; /* every read and write is a short one */
    void (*before_step)(void *user, const char *operation, const char *path); /* or NULL */
    void *user;

    _Atomic size_t steps;
    _Atomic size_t files_opened;
    _Atomic uint64_t bytes_read;
    _Atomic uint64_t bytes_written;
    _Atomic bool was_hit;
    tarn_io *io; /* pass this to tarn */
} faulty_io;

/* Both last until the test ends. The second has no rename or directories, like an object store. */
faulty_io *faulty_io_new(void);
faulty_io *faulty_object_store_new(void);

/* Count steps from 0 again, with this fault. */
void faulty_io_arm(faulty_io *faulty, io_fault fault, size_t at_step);

#endif
