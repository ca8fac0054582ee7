/*
 * Parsed schemas or views, found by their whole text. Parsing costs more than fetching, and since
 * the text is fetched every time, nothing here can be stale. Threads may share a cache.
 */
#ifndef TARN_PAIMON_JSON_CACHE_H
#define TARN_PAIMON_JSON_CACHE_H

#include <stdatomic.h>

#include "base/error.h"

/* The first member of an immutable object that may have several holders. Zeroed, it has one. */
typedef struct shared_json {
    atomic_size_t other_holders;
} shared_json;

/* Give up a hold. True if it was the last, and the object must now be freed. */
static inline bool shared_json_release(shared_json *shared)
{
    return atomic_fetch_sub(&shared->other_holders, 1) == 0;
}

typedef struct json_cache json_cache;

/* `release` gives up one hold on an object. */
tarn_status tarn__json_cache_new(void (*release)(void *object), json_cache **out, tarn_error *err);
void tarn__json_cache_free(json_cache *cache);

/* A new hold on the object with this text, or NULL. */
void *tarn__json_cache_find(json_cache *cache, tarn_str text);

/* Take a hold on `object` if there is room. `text` lives as long as the object. */
void tarn__json_cache_keep(json_cache *cache, tarn_str text, shared_json *object);

#endif
