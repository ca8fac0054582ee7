/* What one listing showed of all the objects below a directory. It never changes once it is made.
 */
#ifndef TARN_IO_LISTED_KEYS_H
#define TARN_IO_LISTED_KEYS_H

#include "base/map.h"

/* Starts zeroed, but for `root`. */
typedef struct listed_keys {
    char *root;
    tarn__map files; /* relative to the root, like the directories */
    tarn__buf sizes; /* uint64_t, for each file */
    tarn__map directories;
} listed_keys;

tarn_status tarn__listed_keys_add(void *keys, const char *key, uint64_t size, tarn_error *err);

/* Frees `keys` itself, and its root. Accepts NULL. */
void tarn__listed_keys_free(listed_keys *keys);

/* False if the listing did not show a file at `path`. */
bool tarn__listed_keys_size(const listed_keys *keys, const char *path, uint64_t *size);

/* Whether `path` is below the root, and the listing showed nothing in it. */
bool tarn__listed_keys_lack_directory(const listed_keys *keys, const char *path);

#endif
