/*
 * Credentials come from the first of: the host's callback, options, AWS_* variables, the shared
 * credentials file. tarn asks no metadata service and runs no helper program.
 */
#include "io/s3.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/encoding.h"
#include "base/text.h"

#define ACCESS_KEY "s3.access-key"
#define SECRET_KEY "s3.secret-key"
#define TOKEN "s3.session-token"

#define REFRESH_MARGIN_MILLIS INT64_C(300000)

static const struct {
    const char *key;
    const char *variable; /* also, in lower case, its name in the file */
} parts[] = {
    {ACCESS_KEY, "AWS_ACCESS_KEY_ID"},
    {SECRET_KEY, "AWS_SECRET_ACCESS_KEY"},
    {TOKEN, "AWS_SESSION_TOKEN"},
};

/* From `options`, or if that is NULL from the environment. */
static tarn_status copy_parts(const tarn_options *options, tarn_options *found, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < COUNT_OF(parts); i++) {
        const char *key;
        const char *value = options ? tarn__s3_option(options, parts[i].key + strlen("s3."), &key)
                                    : getenv(parts[i].variable);

        if (value && *value)
            status = tarn_options_set(found, parts[i].key, value, err);
    }
    return status;
}

static tarn_status read_profile_line(tarn_str line, tarn_options *found, tarn_error *err)
{
    const char *equals = memchr(line.data, '=', line.size);
    tarn_status status = TARN_OK;

    for (size_t i = 0; equals && status == TARN_OK && i < COUNT_OF(parts); i++) {
        size_t name_size = (size_t)(equals - line.data);
        tarn_str value = tarn__trim((tarn_str){equals + 1, line.size - name_size - 1});
        char *text;

        if (!value.size ||
            !tarn__equal_fold(tarn__trim((tarn_str){line.data, name_size}), parts[i].variable))
            continue;
        text = tarn__strndup(value.data, value.size);
        status = text ? tarn_options_set(found, parts[i].key, text, err) : tarn__out_of_memory(err);
        free(text);
    }
    return status;
}

static tarn_status read_profile(const char *text, tarn_options *found, tarn_error *err)
{
    const char *profile = getenv("AWS_PROFILE");
    tarn_status status = TARN_OK;
    bool is_wanted = false;

    while (status == TARN_OK && *text) {
        size_t size = strcspn(text, "\r\n");
        tarn_str line = tarn__trim((tarn_str){text, size});

        if (line.size && line.data[0] == '[') {
            const char *end = memchr(line.data, ']', line.size);
            tarn_str name = {line.data + 1, end ? (size_t)(end - line.data - 1) : 0};

            is_wanted =
                str_equal(tarn__trim(name), str_of(profile && *profile ? profile : "default"));
        } else if (is_wanted) {
            status = read_profile_line(line, found, err);
        }
        text += size + (text[size] != '\0');
    }
    return status;
}

static tarn_status read_shared_file(tarn_options *found, tarn_error *err)
{
    const char *named = getenv("AWS_SHARED_CREDENTIALS_FILE");
    const char *profile = getenv("AWS_PROFILE");
    const char *home = getenv("HOME");
    char *path = named && *named ? tarn__strdup(named)
                                 : tarn__format("%s/.aws/credentials", home ? home : "");
    tarn__buf text = {0};
    tarn_status status = path ? tarn__read_text_file(path, &text, err) : tarn__out_of_memory(err);

    if (status == TARN_OK)
        status = read_profile((char *)text.data, found, err);
    if (status == TARN_ERR_NOT_FOUND)
        status = TARN_OK;
    if (status == TARN_OK && profile && *profile && tarn_options_count(found) == 0)
        status =
            tarn__fail(err, TARN_ERR_PERMISSION, "it has no keys for AWS_PROFILE '%s'", profile);
    if (path)
        status = tarn__context(err, status, "credentials file %s", path);
    tarn__buf_free(&text);
    free(path);
    return status;
}

static tarn_status ask_provider(s3_client *client, tarn_options *found, tarn_error *err)
{
    tarn_error failure = {.message = "it gave no reason"};
    int64_t expires = 0;
    int64_t now = tarn__wall_millis();

    /* Its own status could be taken for the file's, as "not found" would. */
    if (client->provider.fetch(client->provider.user, found, &expires, &failure) != TARN_OK)
        return tarn__fail(err, TARN_ERR_PERMISSION, "the credentials callback failed: %s",
                          failure.message);
    if (expires > 0)
        client->refresh_at_millis = expires - MIN_OF(REFRESH_MARGIN_MILLIS, (expires - now) / 2);
    return TARN_OK;
}

static tarn_status check_parts(const tarn_options *found, tarn_error *err)
{
    const char *value;

    if (tarn_options_count(found) == 0)
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "there are no S3 credentials: set " ACCESS_KEY " and " SECRET_KEY
                          ", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or s3.anonymous=true");
    if (!tarn_options_get(found, ACCESS_KEY) || !tarn_options_get(found, SECRET_KEY))
        return tarn__fail(err, TARN_ERR_PERMISSION, "the S3 credentials lack the %s key",
                          tarn_options_get(found, ACCESS_KEY) ? "secret" : "access");
    for (size_t i = 0; (value = tarn_options_value(found, i)); i++)
        for (; *value; value++)
            if ((uint8_t)*value < ' ')
                return tarn__fail(err, TARN_ERR_INVALID,
                                  "the S3 credential %s holds a control character",
                                  tarn_options_key(found, i));
    return TARN_OK;
}

static tarn_status fetch(s3_client *client, tarn_error *err)
{
    tarn_options *found;
    tarn_status status = tarn_options_new(&found, err);

    tarn_options_free(client->credentials);
    client->credentials = NULL;
    client->refresh_at_millis = INT64_MAX;
    if (status == TARN_OK && client->provider.fetch) {
        status = ask_provider(client, found, err);
    } else if (status == TARN_OK) {
        status = copy_parts(client->options, found, err);
        if (status == TARN_OK && tarn_options_count(found) == 0)
            status = copy_parts(NULL, found, err);
        if (status == TARN_OK && tarn_options_count(found) == 0)
            status = read_shared_file(found, err);
    }
    if (status == TARN_OK)
        status = check_parts(found, err);
    if (status != TARN_OK) {
        tarn_options_free(found);
        return status;
    }
    client->credentials = found;
    client->generation++;
    return TARN_OK;
}

static bool copy_part(const s3_client *client, const char *key, tarn__arena *arena,
                      const char **out)
{
    const char *value = tarn_options_get(client->credentials, key);

    *out = value ? tarn__arena_strdup(arena, value) : NULL;
    return *out || !value;
}

tarn_status tarn__s3_credentials(s3_client *client, uint64_t refused, tarn__arena *arena,
                                 s3_credentials *out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    *out = (s3_credentials){0};
    if (client->settings.is_anonymous)
        return TARN_OK;
    pthread_mutex_lock(&client->mutex);
    if (!client->credentials || refused == client->generation ||
        tarn__wall_millis() >= client->refresh_at_millis)
        status = fetch(client, err);
    out->generation = client->generation;
    if (status == TARN_OK && !(copy_part(client, ACCESS_KEY, arena, &out->access_key) &&
                               copy_part(client, SECRET_KEY, arena, &out->secret_key) &&
                               copy_part(client, TOKEN, arena, &out->token)))
        status = tarn__out_of_memory(err);
    pthread_mutex_unlock(&client->mutex);
    return status;
}
