/* Parsing a view costs more than fetching it. A text has one slot, and evicts what was there. */
#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "catalog/view.h"

#define SLOT_COUNT 4096
#define MAX_CACHED_JSON_BYTES ((size_t)4 << 20)

struct view_cache {
    pthread_mutex_t mutex;
    size_t json_bytes;
    tarn_view *slots[SLOT_COUNT];
};

tarn_status tarn__view_cache_new(view_cache **out, tarn_error *err)
{
    view_cache *cache = calloc(1, sizeof *cache);

    if (!cache || pthread_mutex_init(&cache->mutex, NULL) != 0) {
        free(cache);
        return tarn__out_of_memory(err);
    }
    *out = cache;
    return TARN_OK;
}

void tarn__view_cache_free(view_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; cache->json_bytes > 0 && i < SLOT_COUNT; i++)
        tarn_view_free(cache->slots[i]);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static tarn_view *find(view_cache *cache, size_t slot, const char *text, size_t size)
{
    tarn_view *view;

    pthread_mutex_lock(&cache->mutex);
    view = cache->slots[slot];
    if (view && view->json_size == size && memcmp(view->json, text, size) == 0)
        atomic_fetch_add(&view->references, 1);
    else
        view = NULL;
    pthread_mutex_unlock(&cache->mutex);
    return view;
}

static void keep(view_cache *cache, size_t slot, tarn_view *view)
{
    tarn_view *evicted;

    pthread_mutex_lock(&cache->mutex);
    evicted = cache->slots[slot];
    cache->slots[slot] = NULL;
    if (evicted)
        cache->json_bytes -= evicted->json_size;
    if (cache->json_bytes + view->json_size <= MAX_CACHED_JSON_BYTES) {
        atomic_fetch_add(&view->references, 1);
        cache->slots[slot] = view;
        cache->json_bytes += view->json_size;
    }
    pthread_mutex_unlock(&cache->mutex);
    tarn_view_free(evicted);
}

tarn_status tarn__view_cache_parse(view_cache *cache, const char *text, size_t size,
                                   tarn_view **out, tarn_error *err)
{
    size_t slot = (size_t)(tarn__hash(text, size) % SLOT_COUNT);
    tarn_status st;

    *out = find(cache, slot, text, size);
    if (*out)
        return TARN_OK;
    st = tarn__view_parse(text, size, out, err);
    if (st == TARN_OK)
        keep(cache, slot, *out);
    return st;
}
