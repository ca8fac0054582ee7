/* The programs and services that hand out credentials. Messages never quote what they send. */
#ifndef TARN_IO_AWS_SOURCES_H
#define TARN_IO_AWS_SOURCES_H

#include "io/aws_endpoint.h"
#include "io/s3.h"

/* One search for credentials, without the client's mutex. A client makes one at a time. */
typedef struct aws_search {
    s3_client *client;
    tarn__arena arena;
    s3_credentials found;   /* in `arena`; zeros until a source has given some */
    int64_t expires_millis; /* or 0 for never */
    unsigned source;        /* the one that gave them. If it is set at first, no other is asked */
} aws_search;

typedef struct aws_role {
    const char *arn;
    const char *token_file;   /* of a web identity; or NULL to sign with what has been found */
    const char *session_name; /* this and the rest may be NULL or 0 */
    const char *external_id;
    const char *policy;
    int64_t seconds;
} aws_role;

/* ---- aws_chain.c ---- */

/* Decide from the options which sources may be used. Part of reading the settings. */
tarn_status tarn__aws_choose_sources(const s3_client *client, s3_settings *settings,
                                     tarn_error *err);

/* Ask each source in turn. If none has credentials, `search->found` stays empty. */
tarn_status tarn__aws_search(aws_search *search, tarn_error *err);

/* ---- aws_process.c ---- */

/* Run a shell command that prints credentials. */
tarn_status tarn__aws_from_process(aws_search *search, const char *command, tarn_error *err);

/* ---- aws_sts.c ---- */

tarn_status tarn__aws_sts_endpoint(aws_search *search, aws_endpoint *out, const char **region,
                                   tarn_error *err);

/* Replace `search->found` with the role's credentials. */
tarn_status tarn__aws_assume_role(aws_search *search, const aws_role *role, tarn_error *err);

/* ---- aws_metadata.c ---- */

/* `out->host` is NULL outside a container. */
tarn_status tarn__aws_container_endpoint(aws_search *search, aws_endpoint *out, tarn_error *err);
tarn_status tarn__aws_instance_endpoint(aws_search *search, aws_endpoint *out, tarn_error *err);

/* Finds nothing outside a container. */
tarn_status tarn__aws_from_container(aws_search *search, tarn_error *err);
tarn_status tarn__aws_from_instance(aws_search *search, tarn_error *err);

/* ---- aws_service.c: what the sources share ---- */

/* Send a request, again while that may help. `*body` is the reply, in the arena. A refusal is
 * TARN_ERR_PERMISSION. */
tarn_status tarn__aws_call(aws_search *search, const http_request *request, const char **body,
                           tarn_error *err);

/* Take credentials from a JSON object. A process's has a Version, and names its token otherwise. */
tarn_status tarn__aws_read_json(aws_search *search, const char *text, bool is_from_process,
                                tarn_error *err);

/* `expiration` is ISO 8601 text, or NULL for never. */
tarn_status tarn__aws_set_expiry(aws_search *search, const char *expiration, tarn_error *err);

/* As tarn__read_text_file(), but a NUL is an error, since it would hide what follows. */
tarn_status tarn__aws_read_file(const char *path, tarn__buf *text, tarn_error *err);

/* A token, without blanks at its ends. It is read afresh each time, since tokens are rotated. */
tarn_status tarn__aws_read_token(aws_search *search, const char *path, const char **out,
                                 tarn_error *err);

/* TARN_ERR_INVALID unless `text` is printable ASCII, which is safe in an HTTP header. */
tarn_status tarn__aws_check_text(const char *text, const char *what, tarn_error *err);

#endif
