#include "io/listed_keys.h"

#include <stdlib.h>

#include "base/text.h"

tarn_status tarn__listed_keys_add(void *keys, const char *key, uint64_t size, tarn_error *err)
{
    listed_keys *self = keys;
    bool is_new = false;

    for (const char *slash = strchr(key, '/'); slash; slash = strchr(slash + 1, '/'))
        if (tarn__map_add(&self->directories, key, (size_t)(slash - key), NULL) < 0)
            return tarn__out_of_memory(err);
    if (tarn__map_add(&self->files, key, strlen(key), &is_new) < 0 ||
        (is_new && !tarn__buf_append(&self->sizes, &size, sizeof size)))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

void tarn__listed_keys_free(listed_keys *keys)
{
    if (!keys)
        return;
    free(keys->root);
    tarn__map_free(&keys->files);
    tarn__buf_free(&keys->sizes);
    tarn__map_free(&keys->directories);
    free(keys);
}

/* NULL if `path` is not below the root. */
static const char *relative_path(const listed_keys *keys, const char *path)
{
    size_t size = strlen(keys->root);

    return starts_with(path, keys->root) && path[size] == '/' ? path + size + 1 : NULL;
}

bool tarn__listed_keys_size(const listed_keys *keys, const char *path, uint64_t *size)
{
    const char *key = relative_path(keys, path);
    ptrdiff_t number = key ? tarn__map_find(&keys->files, key, strlen(key)) : -1;

    if (number >= 0)
        *size = BUF_ITEMS(&keys->sizes, uint64_t)[number];
    return number >= 0;
}

bool tarn__listed_keys_lack_directory(const listed_keys *keys, const char *path)
{
    const char *key = relative_path(keys, path);

    return key && *key && !tarn__ends_with(key, "/") &&
           tarn__map_find(&keys->directories, key, strlen(key)) < 0;
}
