/* A text has one slot, and evicts what was there. */
#include "paimon/json_cache.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"

#define SLOT_COUNT 4096
#define MAX_CACHED_TEXT_BYTES ((size_t)4 << 20)

typedef struct slot {
    tarn_str text;
    shared_json *object;
} slot;

struct json_cache {
    pthread_mutex_t mutex;
    void (*release)(void *object);
    size_t text_bytes;
    slot slots[SLOT_COUNT];
};

tarn_status tarn__json_cache_new(void (*release)(void *object), json_cache **out, tarn_error *err)
{
    json_cache *cache = calloc(1, sizeof *cache);

    if (!cache || pthread_mutex_init(&cache->mutex, NULL) != 0) {
        free(cache);
        return tarn__out_of_memory(err);
    }
    cache->release = release;
    *out = cache;
    return TARN_OK;
}

void tarn__json_cache_free(json_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; cache->text_bytes > 0 && i < SLOT_COUNT; i++)
        if (cache->slots[i].object)
            cache->release(cache->slots[i].object);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static slot *slot_of(json_cache *cache, tarn_str text)
{
    return &cache->slots[tarn__hash(text.data, text.size) % SLOT_COUNT];
}

void *tarn__json_cache_find(json_cache *cache, tarn_str text)
{
    slot *place = slot_of(cache, text);

    pthread_mutex_lock(&cache->mutex);
    shared_json *object = str_equal(place->text, text) ? place->object : NULL;

    if (object)
        atomic_fetch_add(&object->other_holders, 1);
    pthread_mutex_unlock(&cache->mutex);
    return object;
}

void tarn__json_cache_keep(json_cache *cache, tarn_str text, shared_json *object)
{
    slot *place = slot_of(cache, text);

    pthread_mutex_lock(&cache->mutex);
    slot evicted = *place;

    *place = (slot){0};
    cache->text_bytes -= evicted.text.size;
    if (cache->text_bytes + text.size <= MAX_CACHED_TEXT_BYTES) {
        atomic_fetch_add(&object->other_holders, 1);
        *place = (slot){text, object};
        cache->text_bytes += text.size;
    }
    pthread_mutex_unlock(&cache->mutex);
    if (evicted.object)
        cache->release(evicted.object);
}
