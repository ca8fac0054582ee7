/* Keeping a client's credentials fresh. They come from the host's callback, or from aws_chain.c. */
#include "io/s3.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/text.h"
#include "io/aws_sources.h"

#define ACCESS_KEY "s3.access-key"
#define SECRET_KEY "s3.secret-key"
#define TOKEN "s3.session-token"

#define REFRESH_MARGIN_MILLIS INT64_C(300000)
/* How long to go on with the old credentials after a failed renewal, before the next. */
#define RENEWAL_PAUSE_MILLIS INT64_C(30000)

static bool copy_part(const char *part, tarn__arena *arena, const char **out)
{
    *out = part ? tarn__arena_strdup(arena, part) : NULL;
    return *out || !part;
}

tarn_status tarn__s3_copy_keys(const s3_credentials *keys, tarn__arena *arena, s3_credentials *out,
                               tarn_error *err)
{
    return copy_part(keys->access_key, arena, &out->access_key) &&
                   copy_part(keys->secret_key, arena, &out->secret_key) &&
                   copy_part(keys->token, arena, &out->token)
               ? TARN_OK
               : tarn__out_of_memory(err);
}

tarn_status tarn__s3_check_keys(const s3_credentials *keys, tarn_error *err)
{
    static const char *const NAMES[] = {ACCESS_KEY, SECRET_KEY, TOKEN};
    const char *parts[] = {keys->access_key, keys->secret_key, keys->token};

    if (!keys->access_key && !keys->secret_key && !keys->token)
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "there are no S3 credentials: set " ACCESS_KEY " and " SECRET_KEY
                          ", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or "
                          "s3.instance-role=true, or s3.anonymous=true");
    if (!keys->access_key || !keys->secret_key)
        return tarn__fail(err, TARN_ERR_PERMISSION, "the S3 credentials lack the %s key",
                          keys->access_key ? "secret" : "access");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const char *at = parts[i]; at && *at; at++)
            if ((uint8_t)*at < ' ')
                return tarn__fail(err, TARN_ERR_INVALID,
                                  "the S3 credential %s holds a control character", NAMES[i]);
    return TARN_OK;
}

static tarn_status ask_provider(aws_search *search, tarn_error *err)
{
    const tarn_credentials_provider *provider = &search->client->provider;
    tarn_error failure = {.message = "it gave no reason"};
    tarn_options *given;
    tarn_status status = tarn_options_new(&given, err);

    if (status != TARN_OK)
        return status;
    if (provider->fetch(provider->user, given, &search->expires_millis, &failure) != TARN_OK)
        status = tarn__fail(err, TARN_ERR_PERMISSION, "the credentials callback failed: %s",
                            failure.message);
    else
        status = tarn__s3_copy_keys(&(s3_credentials){tarn_options_get(given, ACCESS_KEY),
                                                      tarn_options_get(given, SECRET_KEY),
                                                      tarn_options_get(given, TOKEN)},
                                    &search->arena, &search->found, err);
    tarn_options_free(given);
    return status;
}

static tarn_status fetch(aws_search *search, tarn_error *err)
{
    tarn_status status =
        search->client->provider.fetch ? ask_provider(search, err) : tarn__aws_search(search, err);

    if (status == TARN_OK)
        return tarn__s3_check_keys(&search->found, err);
    /* A missing token file must not read as a missing object. */
    return status == TARN_ERR_NOT_FOUND ? tarn__error_as(err, TARN_ERR_PERMISSION) : status;
}

/* Takes the search's arena. */
static void keep(s3_credential_cache *cache, aws_search *search)
{
    int64_t expires = search->expires_millis > 0 ? search->expires_millis : INT64_MAX;

    search->found.generation = cache->keys.generation + 1;
    tarn__arena_free(&cache->arena);
    cache->arena = search->arena;
    cache->keys = search->found;
    cache->source = search->source;
    cache->expires_millis = expires;
    cache->renew_at_millis =
        expires - MIN_OF(REFRESH_MARGIN_MILLIS, (expires - tarn__wall_millis()) / 2);
}

/* Call it with the mutex held. It lets go meanwhile, since a source may take minutes. */
static tarn_status renew(s3_client *client, tarn_error *err)
{
    s3_credential_cache *cache = &client->credentials;
    aws_search search = {client, .source = cache->source};
    tarn_error failure = {0};

    cache->is_fetching = true;
    pthread_mutex_unlock(&client->mutex);
    tarn_status status = fetch(&search, &failure);

    pthread_mutex_lock(&client->mutex);
    cache->is_fetching = false;
    pthread_cond_broadcast(&cache->fetched);
    if (status == TARN_OK) {
        keep(cache, &search);
        return TARN_OK;
    }
    int64_t now = tarn__wall_millis();

    tarn__arena_free(&search.arena);
    if (now < cache->expires_millis) {
        cache->renew_at_millis =
            now + MIN_OF(RENEWAL_PAUSE_MILLIS, (cache->expires_millis - now) / 2);
        return TARN_OK;
    }
    cache->renew_at_millis = 0;
    cache->failure = failure;
    cache->failure.status = status;
    cache->failure_count++;
    return tarn__fail(err, status, "%s", failure.message);
}

/* Call it with the mutex held. One thread renews, and others wait only if they have no keys. */
static tarn_status have_keys(s3_client *client, tarn_error *err)
{
    s3_credential_cache *cache = &client->credentials;
    uint64_t earlier_failures = cache->failure_count;

    while (cache->is_fetching) {
        if (tarn__wall_millis() < cache->expires_millis)
            return TARN_OK;
        pthread_cond_wait(&cache->fetched, &client->mutex);
        /* Threads that waited for an attempt share its failure, rather than each repeat it. */
        if (cache->renew_at_millis == 0 && cache->failure_count != earlier_failures)
            return tarn__fail(err, cache->failure.status, "%s", cache->failure.message);
    }
    return tarn__wall_millis() >= cache->renew_at_millis ? renew(client, err) : TARN_OK;
}

tarn_status tarn__s3_credentials(s3_client *client, uint64_t refused, tarn__arena *arena,
                                 s3_credentials *out, tarn_error *err)
{
    s3_client *owner = client->credentials_owner;
    s3_credential_cache *cache = &owner->credentials;

    *out = (s3_credentials){0};
    if (client->settings.is_anonymous)
        return TARN_OK;
    pthread_mutex_lock(&owner->mutex);
    if (refused && refused == cache->keys.generation)
        cache->expires_millis = cache->renew_at_millis = 0;
    tarn_status status = have_keys(owner, err);

    if (status == TARN_OK)
        status = tarn__s3_copy_keys(&cache->keys, arena, out, err);
    out->generation = cache->keys.generation;
    pthread_mutex_unlock(&owner->mutex);
    return status;
}
