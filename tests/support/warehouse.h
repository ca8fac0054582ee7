/*
 * Running table tests a second time, on S3.
 *
 * In a program that has RUN_AGAIN_ON_S3(), each test that asked for test_warehouse() runs again
 * with its warehouse on the S3 server. Of a test on many SQL backends, only the SQLite one does.
 * The file functions here and in test.h, and faulty_io, take s3:// paths too.
 */
#ifndef TARN_TESTS_WAREHOUSE_H
#define TARN_TESTS_WAREHOUSE_H

#include <tarn/sys/io.h>

typedef struct s3_exception {
    const char *tests;  /* a glob over names; NULL ends a list */
    const char *reason; /* why they need a disk; or NULL if they are only slow on S3, and run there
                           when TARN_TEST_S3_SWEEPS=1 */
} s3_exception;

#define RUN_AGAIN_ON_S3(...)                                                                       \
    __attribute__((constructor)) static void run_again_on_s3(void)                                 \
    {                                                                                              \
        static const s3_exception exceptions[] = {__VA_ARGS__, {NULL, NULL}};                      \
        test_s3_exceptions = exceptions;                                                           \
    }

/* ---- For main() ---- */

extern const s3_exception *test_s3_exceptions; /* NULL if nothing runs again */
extern bool test_has_warehouse;                /* set by test_warehouse() */

bool test_belongs_on_s3(const char *name);

/* From here on warehouses are on S3, and every built-in file system can reach it. */
bool test_switch_to_s3(void);

/* ---- For tests ---- */

bool test_is_on_s3(void);

/* What tarn_table_rename() needs in order to work here. */
#define RENAME_FLAGS (test_is_on_s3() ? (uint32_t)TARN_COPY : 0U)

/* A new empty place for a warehouse or a table; and one with a copy of the files under `path`. */
const char *test_warehouse(void);
const char *test_warehouse_copy(const char *path);

/* These take a file or a directory. */
void test_move(const char *from, const char *to);
void test_remove(const char *path);

/* The built-in file system. Each process has its own, so that a fork shares no connection. */
tarn_io *test_builtin_io(void);

/* The files under `path` as sorted relative paths, then NULL. They last until the test ends. */
const char **test_list_files(const char *path);

#endif
