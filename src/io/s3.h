/* S3 and stores that speak its protocol. The slots take `s3://bucket/key`, and an s3_client. */
#ifndef TARN_IO_S3_H
#define TARN_IO_S3_H

#include <pthread.h>
#include <stdatomic.h>

#include <tarn/sys/io.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/cancel.h"

typedef struct s3_backoff {
    int64_t limit; /* of retries */
    int64_t first_millis;
} s3_backoff;

typedef struct s3_encryption {
    const char *headers[3];
    size_t header_count;
    bool has_customer_key; /* which reads need too */
} s3_encryption;

typedef struct s3_settings {
    const char *scheme; /* "http" or "https" */
    const char *host;   /* with its port */
    const char *region;
    const char *ca_bundle;      /* or NULL */
    const char *proxy;          /* a host, or NULL to leave it to the usual variables */
    const char *proxy_user;     /* or NULL */
    const char *proxy_password; /* or NULL */
    int64_t proxy_port;
    bool proxy_has_tls;
    const char *unmet_option; /* one that tarn cannot honour and must not ignore, or NULL */
    const char *unmet_remedy;
    bool unmet_stops_reads; /* as well as writes */
    bool is_path_style;
    bool is_anonymous;
    int64_t connect_millis;
    int64_t stall_millis; /* the longest that a request may go without progress */
    s3_backoff on_failure;
    s3_backoff on_throttle;
    s3_encryption encryption;
    unsigned credential_sources; /* see aws_chain.c */
    bool sends_checksums;
    bool has_conditional_writes;
} s3_settings;

/* In an arena. `token` may be NULL. */
typedef struct s3_credentials {
    const char *access_key;
    const char *secret_key;
    const char *token;
    uint64_t generation; /* counts the times that they were fetched */
} s3_credentials;

typedef struct s3_credential_cache {
    tarn__arena arena;
    s3_credentials keys;
    int64_t expires_millis;
    int64_t renew_at_millis; /* 0 while there are no usable keys */
    unsigned source;         /* the one that gave them: see aws_chain.c */
    bool is_fetching;        /* a thread is, without the mutex */
    pthread_cond_t fetched;
    uint64_t failure_count;
    tarn_error failure;
} s3_credential_cache;

/* The catalogs that use a client. */
enum {
    S3_CATALOG_HAS_LOCK = 1,
    S3_CATALOG_LACKS_LOCK = 2
};

/* How far a cancellation has got, for all the buckets of one file system. */
typedef struct s3_cancel {
    cancel_hook hook;
    _Atomic int64_t since_millis; /* when it was first seen, or 0 */
    atomic_bool has_stopped_removing;
} s3_cancel;

typedef struct s3_client {
    tarn_options *options;
    char *bucket;      /* whose own options come first, or NULL */
    s3_cancel *cancel; /* the `own_cancel` of the client without a bucket */
    s3_cancel own_cancel;
    tarn_credentials_provider provider;
    struct s3_client *credentials_owner; /* one client asks the provider, so never two at once */
    atomic_uint catalog_locks;           /* in the client without a bucket */
    atomic_bool has_refused_condition;
    atomic_int parts_under_way; /* on other threads than their writers'; in the same client */

    pthread_mutex_t mutex; /* for all that follows; the settings are fixed once they are read */
    tarn__arena arena;
    bool has_settings;
    s3_settings settings;
    s3_credential_cache credentials;
    tarn__buf idle_connections;
    struct s3_client *next; /* a list of those with a bucket, from the one without */
} s3_client;

extern const tarn_io_ops tarn__s3_io;

/* Free it with tarn__s3_io.destroy(). */
tarn_status tarn__s3_client_new(const tarn_options *options,
                                const tarn_credentials_provider *provider, s3_client **out,
                                tarn_error *err);

/* `client` itself, or if options name that bucket, a client for it that `client` owns. */
tarn_status tarn__s3_client_for_bucket(s3_client *client, tarn_str bucket, s3_client **out,
                                       tarn_error *err);

/* ---- s3_settings.c ---- */

/* An option by its name after `s3.`, in any spelling of Paimon's, Hadoop's or pypaimon's. */
const char *tarn__s3_option(const s3_client *client, const char *name, const char **key);

/* The key that such an option was given under, or NULL, which no option has. */
const char *tarn__s3_key(const s3_client *client, const char *name);

/* NULL if it is unset or empty. */
const char *tarn__aws_variable(const char *name);

/* An option, or else `variable`, which may be NULL. NULL if both are unset or empty. */
const char *tarn__s3_setting(const s3_client *client, const char *name, const char *variable);

/* If the option is set, have writes fail with `remedy`, and perhaps reads too. */
void tarn__s3_refuse_option(const s3_client *client, s3_settings *settings, const char *name,
                            bool stops_reads, const char *remedy);

bool tarn__s3_has_bucket_options(const tarn_options *options, tarn_str bucket);

/* Read `client->settings`, if nobody has yet. */
tarn_status tarn__s3_read_settings(s3_client *client, tarn_error *err);

/* ---- s3_credentials.c ---- */

/* `refused` is the generation that the server called expired, or 0. */
tarn_status tarn__s3_credentials(s3_client *client, uint64_t refused, tarn__arena *arena,
                                 s3_credentials *out, tarn_error *err);

tarn_status tarn__s3_copy_keys(const s3_credentials *keys, tarn__arena *arena, s3_credentials *out,
                               tarn_error *err);

/* Fails unless both keys are there, and all parts are safe in a header. */
tarn_status tarn__s3_check_keys(const s3_credentials *keys, tarn_error *err);

/* ---- s3_retry.c ---- */

typedef enum s3_failure {
    S3_REFUSED, /* or it succeeded: another attempt would not help */
    S3_UNREACHABLE,
    S3_FAILED,
    S3_THROTTLED
} s3_failure;

/* The attempts at one request. */
typedef struct s3_retry {
    const s3_client *client;
    int64_t since_millis;
    unsigned failures;
    unsigned throttles;
} s3_retry;

tarn_status tarn__s3_read_retry_options(const s3_client *client, s3_settings *settings,
                                        tarn_error *err);
s3_retry tarn__s3_retry_start(const s3_client *client);

/* Sleeps, and says whether to try again. A cancellation replaces `*status`. */
bool tarn__s3_retry_wait(s3_retry *retry, s3_failure failure, tarn_status *status, tarn_error *err);

/* ---- s3_request.c ---- */

typedef struct s3_request {
    const char *action; /* for messages: "read". "remove" goes on briefly after a cancellation. */
    const char *method;
    const char *path;
    bool is_for_bucket; /* leave the key out of the URL */
    const char *query;  /* encoded and sorted, with `=` after every name; or NULL */
    const char *header; /* or NULL */
    tarn_bytes body;
    size_t reply_limit; /* 0 for the most that an XML reply may be */
    /* Optional. Its failure ends the attempts. */
    tarn_status (*before_retry)(s3_client *client, const struct s3_request *request,
                                tarn_error *err);
} s3_request;

/* Start with zeros, and free `body`. */
typedef struct s3_reply {
    long code;
    tarn__buf body;
    char etag[256];
    char content_range[96];
    char bucket_region[64];
    int64_t modified_millis;
    bool may_have_run; /* an attempt was sent, and got no clear answer */
} s3_reply;

/* The bucket and the key, which may be empty, of `s3://bucket/key`. */
void tarn__s3_split(const char *path, tarn_str *bucket, const char **key);

/* The client for the bucket of `path`, with its settings read. */
tarn_status tarn__s3_client_for_path(s3_client *client, const char *path, s3_client **out,
                                     tarn_error *err);

/* Send a request, again if that may help. A missing key is TARN_ERR_NOT_FOUND, but a missing bucket
 * is not, lest it pass for an empty one. A failed condition is TARN_ERR_EXISTS. */
tarn_status tarn__s3_request(s3_client *client, const s3_request *request, s3_reply *reply,
                             tarn_error *err);

/* ---- s3_http.c ---- */

#define HTTP_MAX_HEADERS 16

typedef struct http_request {
    const char *service; /* for messages: "S3" */
    const char *method;
    const char *url;
    const char *headers[HTTP_MAX_HEADERS]; /* each "Name: value" */
    size_t header_count;
    tarn_bytes body;
    size_t reply_limit; /* as in s3_request */
    bool is_removal;
    bool is_for_credentials; /* so rare that its connection is not kept */
    bool is_local;           /* to a service on this machine, so never through a proxy */
} http_request;

/* False if `header` is NULL, as it is from a failed allocation. */
static inline bool http_add_header(http_request *request, const char *header)
{
    if (!header || request->header_count == HTTP_MAX_HEADERS)
        return false;
    request->headers[request->header_count++] = header;
    return true;
}

/* One attempt. Any reply is TARN_OK; TARN_ERR_UNAVAILABLE is worth another try. */
tarn_status tarn__s3_exchange(s3_client *client, const http_request *request, s3_reply *reply,
                              tarn_error *err);
void tarn__s3_close_connections(s3_client *client);

/* ---- s3_encryption.c ---- */

/* Needs the endpoint to have been read. */
tarn_status tarn__s3_read_encryption(s3_client *client, s3_settings *settings, tarn_error *err);

/* Adds those of the encryption headers that `request` needs. */
bool tarn__s3_add_encryption(const s3_encryption *encryption, const s3_request *request,
                             http_request *http);

/* ---- s3_upload.c and s3_put.c: the slots that write ---- */

tarn_status tarn__s3_create(void *client, const char *path, void **file, tarn_error *err);
tarn_status tarn__s3_write(void *file, const void *data, size_t size, size_t *done,
                           tarn_error *err);
tarn_status tarn__s3_finish(void *file, tarn_error *err);
void tarn__s3_discard(void *file);

/* Say that an object may have the name already. A failure then leaves the name alone. */
void tarn__s3_allow_replacing(void *file);

tarn_status tarn__s3_put(void *client, const char *path, const void *data, size_t size,
                         tarn_put_mode mode, tarn_error *err);

/* See tarn__io_put_unseen(). */
tarn_status tarn__s3_put_unseen(void *client, const char *path, const void *data, size_t size,
                                tarn_error *err);

/* Say that a catalog uses `io`, and whether it commits under Paimon's lock row. A store without
 * conditional writes is written only if all such catalogs do. */
void tarn__s3_add_catalog(tarn_io *io, bool has_lock);

#endif
