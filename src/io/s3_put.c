/*
 * Publishing a small object, perhaps only if it is new.
 *
 * `If-None-Match: *` has the store see to that. Some stores ignore the header, so we look first.
 * Some refuse it, and then only the look and the catalog's lock keep two commits from taking one
 * name.
 */
#include "io/s3.h"

#include "base/bytes.h"
#include "io/mount.h"

/* How much larger than ours an object in the way may be. */
#define MAX_EXTRA_SIZE ((size_t)8 << 20)

static tarn_status fail_exists(const char *path, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_EXISTS, "cannot create %s: the object exists", path);
}

/* TARN_OK if the object is there and holds the body; TARN_ERR_EXISTS if it holds something else. */
static tarn_status compare_stored(s3_client *client, const s3_request *put, tarn_error *err)
{
    s3_request request = {"read", "GET", put->path, .reply_limit = put->body.size + MAX_EXTRA_SIZE};
    s3_reply reply = {0};
    tarn_status status = tarn__s3_request(client, &request, &reply, err);

    if (status == TARN_OK &&
        compare_bytes(reply.body.data, reply.body.size, put->body.data, put->body.size) != 0)
        status = fail_exists(put->path, err);
    tarn__buf_free(&reply.body);
    return status;
}

static tarn_status check_absent(s3_client *client, const s3_request *put, tarn_error *err)
{
    tarn_status status = compare_stored(client, put, err);

    if (status == TARN_OK)
        return fail_exists(put->path, err);
    return status == TARN_ERR_NOT_FOUND ? TARN_OK : status;
}

typedef struct put_outcome {
    bool may_have_run; /* only ever set */
    bool is_answered;  /* by the store, so a failure is not one of our own */
} put_outcome;

static tarn_status send_put(s3_client *client, const s3_request *request, put_outcome *outcome,
                            tarn_error *err)
{
    s3_reply reply = {0};
    tarn_status status = tarn__s3_request(client, request, &reply, err);

    outcome->may_have_run |= reply.may_have_run;
    outcome->is_answered = reply.code != 0;
    tarn__buf_free(&reply.body);
    return status;
}

static tarn_status put_if_absent(s3_client *client, s3_request request, bool is_unseen,
                                 put_outcome *outcome, tarn_error *err)
{
    s3_client *store;
    tarn_status status = tarn__s3_client_for_path(client, request.path, &store, err);

    if (status != TARN_OK)
        return status;
    if (store->settings.has_conditional_writes && !store->has_refused_condition) {
        request.header = "If-None-Match: *";
        status = send_put(client, &request, outcome, err);
        if (status != TARN_ERR_UNSUPPORTED || !outcome->is_answered)
            return status;
    }
    if (client->catalog_locks != S3_CATALOG_HAS_LOCK)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "cannot create %s: without conditional writes (If-None-Match) a commit "
                          "needs the catalog's lock; use a SQL catalog, and give every writer "
                          "lock.enabled=true",
                          request.path);
    /* With no condition to fall back on, the look must come just before the write. */
    status = is_unseen ? check_absent(client, &request, err) : TARN_OK;
    if (status != TARN_OK)
        return status;
    /* A long back-off may outlast the lock, so each further attempt looks again. */
    request.header = NULL;
    request.before_retry = check_absent;
    status = send_put(client, &request, outcome, err);
    /* Only now is it sure that the condition was what the store refused, and not the encryption. */
    if (status == TARN_OK)
        store->has_refused_condition = true;
    return status;
}

static tarn_status put(s3_client *client, const char *path, tarn_bytes body, tarn_put_mode mode,
                       bool is_unseen, tarn_error *err)
{
    s3_request request = {"create", "PUT", path, .body = body};
    put_outcome outcome = {0};
    tarn_status status =
        mode == TARN_PUT_CREATE && !is_unseen ? check_absent(client, &request, err) : TARN_OK;

    if (status != TARN_OK)
        return status;
    status = mode == TARN_PUT_CREATE ? put_if_absent(client, request, is_unseen, &outcome, err)
                                     : send_put(client, &request, &outcome, err);
    if (status != TARN_ERR_EXISTS)
        return status != TARN_OK && outcome.may_have_run
                   ? tarn__error_as(err, TARN_ERR_COMMIT_UNKNOWN)
                   : status;

    /* What is in the way may be our own first attempt. */
    status = compare_stored(client, &request, err);
    if (status == TARN_OK || status == TARN_ERR_EXISTS)
        return status;
    return tarn__error_as(err, TARN_ERR_COMMIT_UNKNOWN);
}

tarn_status tarn__s3_put(void *client, const char *path, const void *data, size_t size,
                         tarn_put_mode mode, tarn_error *err)
{
    return put(client, path, (tarn_bytes){data, size}, mode, false, err);
}

tarn_status tarn__s3_put_unseen(void *client, const char *path, const void *data, size_t size,
                                tarn_error *err)
{
    return put(client, path, (tarn_bytes){data, size}, TARN_PUT_CREATE, true, err);
}

void tarn__s3_add_catalog(tarn_io *io, bool has_lock)
{
    io_mount mount;

    if (tarn__io_mount(io, "s3://", &mount, NULL) == TARN_OK && mount.ops->put == tarn__s3_put)
        ((s3_client *)mount.user)->catalog_locks |=
            has_lock ? S3_CATALOG_HAS_LOCK : S3_CATALOG_LACKS_LOCK;
}
