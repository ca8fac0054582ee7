#include "io/kept_files.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/text.h"

#define MAX_KEPT_BYTES ((size_t)16 << 20)

struct kept_files {
    const char *prefix;
    pthread_mutex_t mutex; /* guards all that follows */
    tarn__map paths;
    tarn__buf copies; /* const tarn_bytes *, for each path */
    size_t bytes;
    tarn__arena arena;
};

tarn_status tarn__kept_files_new(const char *directory, kept_files **out, tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (kept_files){.mutex = PTHREAD_MUTEX_INITIALIZER};
    (*out)->prefix = tarn__arena_printf(&(*out)->arena, "%s/", directory);
    return (*out)->prefix ? TARN_OK : tarn__out_of_memory(err);
}

void tarn__kept_files_free(kept_files *files)
{
    if (!files)
        return;
    tarn__map_free(&files->paths);
    tarn__buf_free(&files->copies);
    tarn__arena_free(&files->arena);
    pthread_mutex_destroy(&files->mutex);
    free(files);
}

static void add_copy(kept_files *files, const char *path, tarn_bytes content)
{
    const tarn_bytes *copy;

    files->bytes += content.size;
    content.data = tarn__arena_memdup(&files->arena, content.data, content.size);
    copy = tarn__arena_memdup(&files->arena, &content, sizeof content);
    if (content.data && copy && tarn__buf_reserve(&files->copies, sizeof(tarn_bytes *)) &&
        tarn__map_add(&files->paths, path, strlen(path), NULL) >= 0)
        tarn__buf_append(&files->copies, (const void *)&copy, sizeof(tarn_bytes *));
}

void tarn__kept_files_add(kept_files *files, const char *path, tarn_bytes content)
{
    if (!starts_with(path, files->prefix))
        return;
    pthread_mutex_lock(&files->mutex);
    if (content.size <= MAX_KEPT_BYTES - files->bytes &&
        tarn__map_find(&files->paths, path, strlen(path)) < 0)
        add_copy(files, path, content);
    pthread_mutex_unlock(&files->mutex);
}

const tarn_bytes *tarn__kept_files_find(kept_files *files, const char *path)
{
    pthread_mutex_lock(&files->mutex);
    ptrdiff_t number = tarn__map_find(&files->paths, path, strlen(path));
    const tarn_bytes *copy =
        number < 0 ? NULL : BUF_ITEMS(&files->copies, const tarn_bytes *)[number];

    pthread_mutex_unlock(&files->mutex);
    return copy;
}

static tarn_status read_copy(void *handle, uint64_t offset, void *buffer, size_t size, size_t *done,
                             tarn_error *err)
{
    const tarn_bytes *copy = handle;

    (void)err;
    *done = offset < copy->size ? MIN_OF(size, copy->size - offset) : 0;
    if (*done)
        memcpy(buffer, copy->data + offset, *done);
    return TARN_OK;
}

static void close_copy(void *handle)
{
    (void)handle;
}

const tarn_io_ops tarn__kept_file_io = {sizeof(tarn_io_ops), .read = read_copy,
                                        .close = close_copy};
