/* Files and directories for tests. */
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "io/io.h"
#include "io/path.h"
#include "support/faults.h"
#include "support/test.h"
#include "support/warehouse.h"

typedef void (*visitor)(const char *path, const char *relative, mode_t mode, void *user);

/* Parents first, in order of name. */
static void walk(const char *root, const char *relative, visitor visit, void *user)
{
    char *path;
    struct dirent **entries;
    struct stat status;
    int count = 0;

    if (tarn__path_is_s3(root)) {
        for (const char **file = test_list_files(root); *file; file++)
            visit(test_format("%s/%s", root, *file), *file, S_IFREG, user);
        return;
    }
    assert_true(asprintf(&path, "%s%s", root, relative) >= 0);
    if (lstat(path, &status) == 0) {
        visit(path, relative, status.st_mode, user);
        if (S_ISDIR(status.st_mode))
            count = scandir(path, &entries, NULL, alphasort);
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *child;

        assert_true(asprintf(&child, "%s/%s", relative, name) >= 0);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            walk(root, child, visit, user);
        free(child);
        free(entries[i]);
    }
    if (count > 0)
        free(entries);
    free(path);
}

static void remove_now(void *path)
{
    (void)remove(path);
}

/* Deferred steps run newest first, which puts children before their parents. */
static void remove_later(const char *path, const char *relative, mode_t mode, void *user)
{
    (void)relative;
    (void)user;
    if (S_ISDIR(mode))
        (void)chmod(path, 0700);
    test_defer(remove_now, test_format("%s", path));
}

static void remove_tree(void *path)
{
    walk(path, "", remove_later, NULL);
}

const char *test_directory(void)
{
    const char *base = getenv("TMPDIR");
    char *path = test_format("%s/tarn-test-XXXXXX", base && *base ? base : "/tmp");

    assert_non_null(mkdtemp(path));
    test_defer(remove_tree, path);
    return path;
}

const char *test_source_path(const char *relative)
{
    const char *root = getenv("TARN_SOURCE");

    return test_format("%s/%s", root && *root ? root : ".", relative);
}

const char *test_shared_path(const char *relative)
{
    const char *root = getenv("TARN_SHARED");

    if (!root || !*root)
        root = test_source_path("../shared");
    if (!test_file_exists(root))
        test_needs(test_format("the public corpora, in %s or where TARN_SHARED says", root));
    return test_format("%s/%s", root, relative);
}

static char *read_object(const char *path, size_t *size)
{
    tarn__buf bytes = {0};

    assert_ok(tarn__io_read_all(test_builtin_io(), path, INT32_MAX, &bytes, &test_error));
    test_defer(free, bytes.data);
    if (size)
        *size = bytes.size;
    return (char *)bytes.data;
}

char *test_read_file(const char *path, size_t *size)
{
    if (tarn__path_is_s3(path))
        return read_object(path, size);
    FILE *file = fopen(path, "rb");
    struct stat status = {0};
    char *data;

    if (!file)
        print_error("cannot open %s\n", path);
    assert_non_null(file);
    assert_int_equal(fstat(fileno(file), &status), 0);
    data = test_allocate((size_t)status.st_size + 1);
    test_defer(free, data);
    assert_int_equal(fread(data, 1, (size_t)status.st_size, file), status.st_size);
    assert_int_equal(fclose(file), 0);
    if (size)
        *size = (size_t)status.st_size;
    return data;
}

void test_write_file(const char *path, const void *data, size_t size)
{
    if (tarn__path_is_s3(path)) {
        assert_ok(tarn__io_put(test_builtin_io(), path, data, size, TARN_PUT_REPLACE, &test_error));
        return;
    }
    FILE *file = fopen(path, "wb");

    assert_non_null(file);
    assert_int_equal(size ? fwrite(data, 1, size, file) : 0, size);
    assert_int_equal(fclose(file), 0);
}

bool test_file_exists(const char *path)
{
    struct stat status;
    bool exists;

    if (!tarn__path_is_s3(path))
        return lstat(path, &status) == 0;
    assert_ok(tarn__io_exists(test_builtin_io(), path, &exists, &test_error));
    return exists;
}

static void copy_entry(const char *path, const char *relative, mode_t mode, void *target)
{
    const char *copy = test_format("%s%s", (const char *)target, relative);
    size_t size;

    if (S_ISREG(mode)) {
        const char *data = test_read_file(path, &size);

        test_write_file(copy, data, size);
    } else if (*relative) {
        assert_int_equal(mkdir(copy, 0777), 0);
    }
}

const char *test_copy_tree(const char *path)
{
    const char *target = test_directory();

    assert_true(test_file_exists(path));
    walk(test_format("%s/", path), "", copy_entry, (void *)target);
    return target;
}

static void hash_entry(const char *path, const char *relative, mode_t mode, void *user)
{
    uint64_t *hash = user;
    size_t size = 0;
    const char *data = S_ISREG(mode) ? test_read_file(path, &size) : "";
    const uint64_t parts[] = {*hash, tarn__hash(relative, strlen(relative)),
                              tarn__hash(data, size)};

    *hash = tarn__hash(parts, sizeof parts);
}

uint64_t test_hash_tree(const char *path)
{
    uint64_t hash = 0;

    walk(path, "", hash_entry, &hash);
    return hash;
}

static void count_entry(const char *path, const char *relative, mode_t mode, void *count)
{
    (void)path;
    (void)relative;
    *(size_t *)count += !S_ISDIR(mode);
}

size_t test_count_files(const char *path)
{
    size_t count = 0;

    walk(path, "", count_entry, &count);
    return count;
}
