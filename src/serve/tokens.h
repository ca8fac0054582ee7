/* The bearer tokens of a file with a line `TOKEN read` or `TOKEN write` for each. */
#ifndef TARN_SERVE_TOKENS_H
#define TARN_SERVE_TOKENS_H

#include "serve/request.h"

/* Threads may share it. No message of these functions quotes the file. */
typedef struct serve_tokens serve_tokens;

/* `path` must outlive `*out`. A file with no token is refused. */
tarn_status serve_tokens_open(const char *path, serve_tokens **out, tarn_error *err);
void serve_tokens_free(serve_tokens *tokens);

/* Read the file again; it may be empty, to revoke all. After a failure the old tokens stay. */
tarn_status serve_tokens_reload(serve_tokens *tokens, size_t *count, tarn_error *err);

/*
 * What an Authorization header, which may be NULL, allows: SERVE_PUBLIC if it has no known token.
 * The time taken depends on neither the content nor the length of the tokens in the file.
 */
serve_access serve_tokens_check(serve_tokens *tokens, const char *authorization);

#endif
