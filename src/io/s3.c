/* The slots that read, list and remove. They use GET, never HEAD, whose refusals give no reason. */
#include "io/s3.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/text.h"
#include "io/s3_reply.h"

/* Opening a file of unknown size fetches its end: all of most metadata, or a Parquet footer. */
#define TAIL_SIZE 262144
#define MAX_READ_SIZE ((size_t)16 << 20)
#define HTTP_PARTIAL_CONTENT 206
#define HTTP_RANGE_NOT_SATISFIABLE 416

typedef struct s3_file {
    s3_client *client;
    char *path;
    int64_t size;
    tarn__buf tail;
} s3_file;

/* Where a reply's bytes lie in their object. */
typedef struct extent {
    int64_t first;
    int64_t total;
} extent;

/* A range that lies past the end gives no bytes, and a total of 0. */
static tarn_status get_range(s3_client *client, const char *path, const char *range, size_t size,
                             s3_reply *reply, extent *found, tarn_error *err)
{
    s3_request request = {"read", "GET", path, .header = range, .reply_limit = size};
    tarn_status status = tarn__s3_request(client, &request, reply, err);
    int64_t stated;

    *found = (extent){0};
    if (status != TARN_OK) {
        reply->body.size = 0;
        return reply->code == HTTP_RANGE_NOT_SATISFIABLE ? TARN_OK : status;
    }
    if (reply->code != HTTP_PARTIAL_CONTENT || reply->body.size == 0) {
        found->total = (int64_t)reply->body.size;
        return TARN_OK;
    }
    if (!tarn__s3_read_range(reply->content_range, &found->first, &stated, &found->total) ||
        stated != (int64_t)reply->body.size)
        return tarn__fail(err, TARN_ERR_IO, "cannot read %s: the server's Content-Range is wrong",
                          path);
    return TARN_OK;
}

static void s3_close(void *handle)
{
    s3_file *file = handle;

    tarn__buf_free(&file->tail);
    free(file->path);
    free(file);
}

static tarn_status fetch_tail(s3_file *file, tarn_error *err)
{
    char range[64];
    s3_reply reply = {0};
    extent found;
    tarn_status status;

    (void)snprintf(range, sizeof range, "Range: bytes=-%d", TAIL_SIZE);
    status = get_range(file->client, file->path, range, TAIL_SIZE, &reply, &found, err);
    file->size = found.total;
    file->tail = reply.body;
    if (found.first + (int64_t)reply.body.size != found.total)
        file->tail.size = 0;
    return status;
}

static tarn_status s3_open(void *client, const char *path, void **handle, int64_t *size,
                           tarn_error *err)
{
    s3_file *file = calloc(1, sizeof *file);
    tarn_status status = TARN_OK;

    if (!file)
        return tarn__out_of_memory(err);
    *file = (s3_file){client, tarn__strdup(path), *size};
    if (!file->path)
        status = tarn__out_of_memory(err);
    else if (*size < 0)
        status = fetch_tail(file, err);
    if (status != TARN_OK) {
        s3_close(file);
        return status;
    }
    *size = file->size;
    *handle = file;
    return TARN_OK;
}

static tarn_status s3_read(void *handle, uint64_t offset, void *buffer, size_t size, size_t *done,
                           tarn_error *err)
{
    const s3_file *file = handle;
    uint64_t tail_start = (uint64_t)file->size - file->tail.size;
    s3_reply reply = {0};
    char range[80];
    tarn_status status;
    extent found;

    *done = 0;
    if (offset >= (uint64_t)file->size || size == 0)
        return TARN_OK;
    if (offset >= tail_start) {
        *done = MIN_OF(size, (uint64_t)file->size - offset);
        memcpy(buffer, file->tail.data + (offset - tail_start), *done);
        return TARN_OK;
    }
    size = MIN_OF(MIN_OF(size, MAX_READ_SIZE), tail_start - offset);
    (void)snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, offset,
                   offset + size - 1);
    status = get_range(file->client, file->path, range, size, &reply, &found, err);
    if (status == TARN_OK && found.total != file->size)
        status =
            tarn__fail(err, TARN_ERR_CORRUPT, "%s does not have the %" PRId64 " bytes expected",
                       file->path, file->size);
    if (status == TARN_OK && ((uint64_t)found.first != offset || reply.body.size == 0))
        status = tarn__fail(err, TARN_ERR_IO, "cannot read %s: the server sent another range",
                            file->path);
    if (status == TARN_OK) {
        *done = MIN_OF(size, reply.body.size);
        memcpy(buffer, reply.body.data, *done);
    }
    tarn__buf_free(&reply.body);
    return status;
}

static const char *listing_query(tarn__buf *query, const char *prefix, const tarn__buf *token,
                                 bool wants_all)
{
    tarn__buf_clear(query);
    if (token->size) {
        tarn__buf_append_text(query, "continuation-token=");
        tarn__percent_encode(query, xml_of(token), "");
        tarn__buf_append_byte(query, '&');
    }
    tarn__buf_printf(query, "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%d&prefix=",
                     wants_all ? 1000 : 2);
    tarn__percent_encode(query, str_of(prefix), "");
    return tarn__buf_text(query);
}

/* Without `visit`, stop at the first entry. Any page, even one that is not the last, may be empty.
 */
static tarn_status list_pages(s3_client *client, const char *path, tarn_list_fn visit, void *user,
                              bool *has_entries, tarn_error *err)
{
    s3_request request = {"list", "GET", path, .is_for_bucket = true};
    s3_reply reply = {0};
    tarn__buf query = {0};
    tarn__buf tokens[2] = {{0}};
    tarn_status status = TARN_OK;
    const char *key;
    tarn_str bucket;
    char *prefix;

    tarn__s3_split(path, &bucket, &key);
    prefix = tarn__format("%s%s", key, !*key || tarn__ends_with(key, "/") ? "" : "/");
    *has_entries = !*key;
    for (size_t page = 0; status == TARN_OK; page++) {
        tarn__buf *next = &tokens[(page + 1) % 2];

        request.query = prefix ? listing_query(&query, prefix, &tokens[page % 2], visit) : NULL;
        status = request.query ? tarn__s3_request(client, &request, &reply, err)
                               : tarn__out_of_memory(err);
        if (status == TARN_OK)
            status = tarn__s3_read_listing(xml_of(&reply.body), prefix, visit, user, next,
                                           has_entries, err);
        if (status != TARN_OK || next->size == 0 || (!visit && *has_entries))
            break;
        if (str_equal(xml_of(&tokens[0]), xml_of(&tokens[1])))
            status =
                tarn__fail(err, TARN_ERR_IO, "cannot list %s: the server repeats a page", path);
    }
    free(prefix);
    tarn__buf_free(&query);
    tarn__buf_free(&tokens[0]);
    tarn__buf_free(&tokens[1]);
    tarn__buf_free(&reply.body);
    return status;
}

static tarn_status s3_list(void *client, const char *path, tarn_list_fn visit, void *user,
                           tarn_error *err)
{
    bool has_entries;

    return list_pages(client, path, visit, user, &has_entries, err);
}

static tarn_status s3_stat(void *client, const char *path, bool follow_link, tarn_file_info *info,
                           tarn_error *err)
{
    tarn_status status = TARN_ERR_NOT_FOUND;
    s3_reply reply = {0};
    extent found = {0};
    bool has_entries;
    const char *key;
    tarn_str bucket;

    (void)follow_link;
    tarn__s3_split(path, &bucket, &key);
    if (*key && !tarn__ends_with(key, "/"))
        status = get_range(client, path, "Range: bytes=0-0", 1, &reply, &found, err);
    tarn__buf_free(&reply.body);
    *info = (tarn_file_info){TARN_FILE_REGULAR, (uint64_t)found.total, reply.modified_millis};
    /* Stores that keep real directories answer for one as for an empty object. */
    if (status != TARN_ERR_NOT_FOUND && (status != TARN_OK || found.total > 0))
        return status;

    const bool is_empty_object = status == TARN_OK;
    status = list_pages(client, path, NULL, NULL, &has_entries, err);
    if (status == TARN_OK && has_entries)
        *info = (tarn_file_info){.kind = TARN_FILE_DIRECTORY};
    else if (status == TARN_OK && !is_empty_object)
        return tarn__fail(err, TARN_ERR_NOT_FOUND, "cannot find %s", path);
    return status;
}

static tarn_status s3_remove(void *client, const char *path, tarn_error *err)
{
    s3_request request = {"remove", "DELETE", path};
    s3_reply reply = {0};
    tarn_status status;
    const char *key;
    tarn_str bucket;

    /* A bucket is a directory that always stays. */
    tarn__s3_split(path, &bucket, &key);
    status = *key ? tarn__s3_request(client, &request, &reply, err) : TARN_OK;
    tarn__buf_free(&reply.body);
    return status;
}

static void s3_destroy(void *user)
{
    s3_client *client = user;

    if (client->next)
        s3_destroy(client->next);
    free(client->bucket);
    tarn__s3_close_connections(client);
    tarn_options_free(client->options);
    tarn__arena_free(&client->credentials.arena);
    tarn__arena_free(&client->arena);
    pthread_cond_destroy(&client->credentials.fetched);
    pthread_mutex_destroy(&client->mutex);
    free(client);
}

tarn_status tarn__s3_client_new(const tarn_options *options,
                                const tarn_credentials_provider *provider, s3_client **out,
                                tarn_error *err)
{
    s3_client *client = calloc(1, sizeof *client);
    tarn_status status;

    if (!client || pthread_mutex_init(&client->mutex, NULL) != 0) {
        free(client);
        return tarn__out_of_memory(err);
    }
    if (pthread_cond_init(&client->credentials.fetched, NULL) != 0) {
        pthread_mutex_destroy(&client->mutex);
        free(client);
        return tarn__out_of_memory(err);
    }
    client->cancel = &client->own_cancel;
    client->credentials_owner = client;
    if (provider)
        client->provider = *provider;
    status = tarn_options_copy(options, &client->options, err);
    if (status == TARN_OK)
        *out = client;
    else
        s3_destroy(client);
    return status;
}

/* Call it with the mutex held. */
static tarn_status add_bucket_client(s3_client *client, tarn_str bucket, s3_client **out,
                                     tarn_error *err)
{
    char *name = tarn__strndup(bucket.data, bucket.size);
    tarn_status status = name ? tarn__s3_client_new(client->options, &client->provider, out, err)
                              : tarn__out_of_memory(err);

    if (status != TARN_OK) {
        free(name);
        return status;
    }
    (*out)->bucket = name;
    (*out)->cancel = client->cancel;
    (*out)->credentials_owner = client->provider.fetch ? client : *out;
    (*out)->next = client->next;
    client->next = *out;
    return TARN_OK;
}

tarn_status tarn__s3_client_for_bucket(s3_client *client, tarn_str bucket, s3_client **out,
                                       tarn_error *err)
{
    *out = client;
    if (!tarn__s3_has_bucket_options(client->options, bucket))
        return TARN_OK;
    pthread_mutex_lock(&client->mutex);
    *out = client->next;
    while (*out && !str_equal(str_of((*out)->bucket), bucket))
        *out = (*out)->next;
    tarn_status status = *out ? TARN_OK : add_bucket_client(client, bucket, out, err);
    pthread_mutex_unlock(&client->mutex);
    return status;
}

const tarn_io_ops tarn__s3_io = {
    .struct_size = sizeof(tarn_io_ops),
    .open = s3_open,
    .read = s3_read,
    .close = s3_close,
    .create = tarn__s3_create,
    .write = tarn__s3_write,
    .finish = tarn__s3_finish,
    .discard = tarn__s3_discard,
    .put = tarn__s3_put,
    .stat = s3_stat,
    .list = s3_list,
    .remove = s3_remove,
    .destroy = s3_destroy,
};
