/* A listing of an object store's keys, whatever directories they are in. */
#ifndef TARN_IO_KEYS_H
#define TARN_IO_KEYS_H

#include <tarn/core.h>

/* `key` is relative to the directory. That of a directory's marker ends in '/', or is empty. */
typedef tarn_status (*key_visitor)(void *user, const char *key, uint64_t size, tarn_error *err);

typedef struct key_listing {
    const char *directory;
    const char *prefix; /* of the relative keys that are wanted */
    key_visitor visit;
    void *user;
    size_t limit;      /* 0 for all; otherwise one request, for at most so many keys */
    bool is_truncated; /* the result: there are more */
} key_listing;

#endif
