#include "support/warehouse.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/directory.h"
#include "io/io.h"
#include "io/path.h"
#include "support/faults.h"
#include "support/s3.h"
#include "support/test.h"

const s3_exception *test_s3_exceptions;
bool test_has_warehouse;

static bool is_on_s3;

bool test_belongs_on_s3(const char *name)
{
    if (tarn__ends_with(name, "_postgresql") || tarn__ends_with(name, "_mysql") ||
        tarn__ends_with(name, "_pgbouncer"))
        return false;
    for (const s3_exception *at = test_s3_exceptions; at->tests; at++)
        if (fnmatch(at->tests, name, 0) == 0)
            return !at->reason && test_size("TARN_TEST_S3_SWEEPS", 0);
    return true;
}

bool test_switch_to_s3(void)
{
    static const char *const variables[][2] = {
        {"AWS_ENDPOINT_URL_S3", "TARN_TEST_S3_ENDPOINT"},
        {"AWS_ACCESS_KEY_ID", "TARN_TEST_S3_ACCESS_KEY"},
        {"AWS_SECRET_ACCESS_KEY", "TARN_TEST_S3_SECRET_KEY"}};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i][1]);

        if (value && setenv(variables[i][0], value, 1) != 0)
            return false;
    }
    is_on_s3 = true;
    return unsetenv("AWS_SESSION_TOKEN") == 0;
}

bool test_is_on_s3(void)
{
    return is_on_s3;
}

const char *test_warehouse(void)
{
    test_has_warehouse = true;
    return is_on_s3 ? test_s3_directory() : test_directory();
}

tarn_io *test_builtin_io(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static tarn_io *io;
    static pid_t owner;

    pthread_mutex_lock(&mutex);
    if (owner != getpid() && tarn_io_builtin(NULL, NULL, &io, NULL) != TARN_OK)
        abort();
    owner = getpid();
    pthread_mutex_unlock(&mutex);
    return io;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **test_list_files(const char *path)
{
    tarn__arena arena = {0};
    tarn__buf found = {0};

    assert_ok(tarn__directory_files(test_builtin_io(), path, &arena, &found, &test_error));
    size_t count = BUF_COUNT(&found, const char *);
    const char **files = (const char **)test_allocate((count + 1) * sizeof *files);

    test_defer(free, (void *)files);
    for (size_t i = 0; i < count; i++)
        files[i] = test_format("%s", BUF_ITEMS(&found, const char *)[i]);
    qsort((void *)files, count, sizeof *files, compare_paths);
    tarn__buf_free(&found);
    tarn__arena_free(&arena);
    return files;
}

static void copy_to_s3(const char *from, const char *to)
{
    tarn_io *io = test_builtin_io();
    tarn_file_info info;

    assert_ok(tarn__io_stat(io, from, false, &info, &test_error));
    if (info.kind != TARN_FILE_DIRECTORY) {
        assert_ok(tarn__io_copy(io, from, to, &test_error));
        return;
    }
    for (const char **file = test_list_files(from); *file; file++)
        assert_ok(tarn__io_copy(io, test_format("%s/%s", from, *file),
                                test_format("%s/%s", to, *file), &test_error));
}

const char *test_warehouse_copy(const char *path)
{
    test_has_warehouse = true;
    if (!is_on_s3)
        return test_copy_tree(path);
    const char *copy = test_s3_directory();

    copy_to_s3(path, copy);
    return copy;
}

void test_move(const char *from, const char *to)
{
    if (!tarn__path_is_s3(from)) {
        assert_int_equal(rename(from, to), 0);
        return;
    }
    copy_to_s3(from, to);
    test_remove(from);
}

void test_remove(const char *path)
{
    assert_true(test_file_exists(path));
    assert_ok(tarn__io_remove_tree(test_builtin_io(), path, &test_error));
}
