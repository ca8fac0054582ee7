/* Writing objects: small ones in one request, large ones in parts, and some only if they are new.
 */
#include "io/s3.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/s3_reply.h"

/* S3 takes 10,000 parts of at least 5 MiB. Doubling the size every 1,000 reaches its 5 TiB. */
#define FIRST_PART_SIZE ((size_t)8 << 20)
#define PARTS_PER_DOUBLING 1000

#define HTTP_NOT_FOUND 404

/* Each holds its bytes, so the second limit, for all of a client's uploads, bounds the memory. */
#define PARTS_AT_ONCE 4
#define CLIENT_PARTS_AT_ONCE 6

typedef struct sent_part {
    pool_task task; /* first, so that a task is its part */
    const struct s3_upload *upload;
    size_t number;
    bool is_counted; /* among the client's parts under way */
    tarn__buf bytes;
    s3_reply reply;
} sent_part;

typedef struct s3_upload {
    s3_client *client;
    char *path;
    bool may_replace; /* so an object of that name need not be ours */
    uint64_t size;
    tarn__buf part;
    size_t parts_sent;
    size_t parts_listed; /* in `manifest`; those that follow are in `parts`, a ring */
    sent_part parts[PARTS_AT_ONCE];
    task_pool *pool;
    tarn__buf id;       /* "uploadId=...", once there is more than one part */
    tarn__buf manifest; /* the XML that completes it */
    s3_reply reply;
} s3_upload;

static void release_bytes(sent_part *part)
{
    tarn__buf_free(&part->bytes);
    if (part->is_counted)
        part->upload->client->parts_under_way--;
    part->is_counted = false;
}

static void stop_parts(s3_upload *upload)
{
    tarn__pool_free(upload->pool);
    upload->pool = NULL;
    for (size_t i = 0; i < PARTS_AT_ONCE; i++) {
        release_bytes(&upload->parts[i]);
        tarn__buf_free(&upload->parts[i].reply.body);
    }
}

static void free_upload(s3_upload *upload)
{
    stop_parts(upload);
    free(upload->path);
    tarn__buf_free(&upload->part);
    tarn__buf_free(&upload->id);
    tarn__buf_free(&upload->manifest);
    tarn__buf_free(&upload->reply.body);
    free(upload);
}

tarn_status tarn__s3_create(void *client, const char *path, void **file, tarn_error *err)
{
    s3_upload *upload = malloc(sizeof *upload);

    if (!upload)
        return tarn__out_of_memory(err);
    *upload = (s3_upload){.client = client, .path = tarn__strdup(path)};
    if (!upload->path) {
        free(upload);
        return tarn__out_of_memory(err);
    }
    *file = upload;
    return TARN_OK;
}

void tarn__s3_allow_replacing(void *file)
{
    ((s3_upload *)file)->may_replace = true;
}

static tarn_status send_request(s3_upload *upload, const char *method, const char *query,
                                const tarn__buf *body, tarn_error *err)
{
    s3_request request = {"write", method, upload->path, .query = query};

    if (body)
        request.body = (tarn_bytes){body->data, body->size};
    return tarn__s3_request(upload->client, &request, &upload->reply, err);
}

static tarn_status start_parts(s3_upload *upload, tarn_error *err)
{
    tarn__buf id = {0};
    tarn_status status = upload->pool ? TARN_OK : tarn__pool_new(PARTS_AT_ONCE, &upload->pool, err);

    if (status == TARN_OK)
        status = send_request(upload, "POST", "uploads=", NULL, err);
    if (status == TARN_OK)
        status = tarn__xml_text(xml_of(&upload->reply.body), "UploadId", &id, err);
    if (status == TARN_OK) {
        tarn__buf_append_text(&upload->id, "uploadId=");
        tarn__percent_encode(&upload->id, xml_of(&id), "");
        tarn__buf_append_text(&upload->manifest, "<CompleteMultipartUpload>");
        status = tarn__buf_text(&upload->id) ? TARN_OK : tarn__out_of_memory(err);
    }
    tarn__buf_free(&id);
    return status;
}

static tarn_status put_part(pool_task *task, tarn_error *err)
{
    sent_part *part = (sent_part *)task;
    const s3_upload *upload = part->upload;
    char *query = tarn__format("partNumber=%zu&%s", part->number, (char *)upload->id.data);
    s3_request request = {"write", "PUT", upload->path, .query = query,
                          .body = {part->bytes.data, part->bytes.size}};
    tarn_status status = query ? tarn__s3_request(upload->client, &request, &part->reply, err)
                               : tarn__out_of_memory(err);

    free(query);
    release_bytes(part);
    return status;
}

/* Wait for the oldest parts, until at most `most_left` are under way. */
static tarn_status list_parts(s3_upload *upload, size_t most_left, tarn_error *err)
{
    while (upload->parts_sent - upload->parts_listed > most_left) {
        sent_part *part = &upload->parts[upload->parts_listed % PARTS_AT_ONCE];
        const char *etag = part->reply.etag;
        tarn_status status = tarn__pool_wait(upload->pool, &part->task, err);

        if (status != TARN_OK)
            return status;
        if (!*etag || strpbrk(etag, "<>&"))
            return tarn__fail(err, TARN_ERR_IO, "cannot write %s: a part got no valid ETag",
                              upload->path);
        tarn__buf_printf(&upload->manifest,
                         "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>",
                         ++upload->parts_listed, etag);
    }
    return tarn__buf_status(&upload->manifest, err);
}

/* The part goes on another thread if the limits allow, so that the writer can fill the next. */
static tarn_status send_part(s3_upload *upload, tarn_error *err)
{
    tarn_status status = upload->id.size ? TARN_OK : start_parts(upload, err);

    if (status == TARN_OK)
        status = list_parts(upload, PARTS_AT_ONCE - 1, err);
    if (status != TARN_OK)
        return status;

    sent_part *part = &upload->parts[upload->parts_sent++ % PARTS_AT_ONCE];

    tarn__buf_free(&part->reply.body);
    *part = (sent_part){{.run = put_part}, upload, upload->parts_sent, true, upload->part};
    upload->part = (tarn__buf){0};
    if (upload->client->parts_under_way++ < CLIENT_PARTS_AT_ONCE &&
        tarn__pool_try_start(upload->pool, &part->task))
        return TARN_OK;
    part->task.status = put_part(&part->task, &part->task.error);
    return list_parts(upload, 0, err);
}

static size_t part_size(const s3_upload *upload)
{
    return FIRST_PART_SIZE << upload->parts_sent / PARTS_PER_DOUBLING;
}

tarn_status tarn__s3_write(void *file, const void *data, size_t size, size_t *done, tarn_error *err)
{
    s3_upload *upload = file;
    tarn_status status = upload->part.size == part_size(upload) ? send_part(upload, err) : TARN_OK;

    if (status != TARN_OK)
        return status;
    *done = MIN_OF(size, part_size(upload) - upload->part.size);
    upload->size += *done;
    return tarn__buf_append(&upload->part, data, *done) ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status complete_parts(s3_upload *upload, tarn_error *err)
{
    tarn_status status = send_part(upload, err);
    tarn_file_info info;

    if (status == TARN_OK)
        status = list_parts(upload, 0, err);
    if (status != TARN_OK)
        return status;
    if (!tarn__buf_append_text(&upload->manifest, "</CompleteMultipartUpload>"))
        return tarn__out_of_memory(err);
    status = send_request(upload, "POST", (char *)upload->id.data, &upload->manifest, err);
    if (status == TARN_OK) {
        status = tarn__xml_text(xml_of(&upload->reply.body), "CompleteMultipartUploadResult",
                                &upload->part, err);
        status = tarn__context(err, status, "cannot write %s", upload->path);
    }
    /* An attempt whose reply was lost may have worked, and the next then finds no upload. */
    bool is_gone = upload->reply.may_have_run && upload->reply.code == HTTP_NOT_FOUND;

    if (status != TARN_OK && (is_gone || !upload->may_replace) &&
        tarn__s3_io.stat(upload->client, upload->path, false, &info, NULL) == TARN_OK &&
        info.size == upload->size)
        return TARN_OK;
    return status;
}

void tarn__s3_discard(void *file)
{
    s3_upload *upload = file;

    /* A part that arrived after the end of its upload would stay, and be paid for. */
    stop_parts(upload);
    if (upload->id.size && !upload->id.failed)
        (void)send_request(upload, "DELETE", (char *)upload->id.data, NULL, NULL);
    free_upload(upload);
}

tarn_status tarn__s3_finish(void *file, tarn_error *err)
{
    s3_upload *upload = file;
    tarn_status status = upload->id.size ? complete_parts(upload, err)
                                         : send_request(upload, "PUT", NULL, &upload->part, err);

    if (status == TARN_OK) {
        free_upload(upload);
        return TARN_OK;
    }
    if (upload->reply.may_have_run && !upload->may_replace)
        (void)tarn__s3_io.remove(upload->client, upload->path, NULL);
    tarn__s3_discard(upload);
    return status;
}
