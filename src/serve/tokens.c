#include "serve/tokens.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_TOKEN_SIZE 512
#define BLANKS " \t\r\n"

/* Padded with zeros, so that all take as long to compare. */
typedef struct padded_token {
    uint64_t words[MAX_TOKEN_SIZE / sizeof(uint64_t)];
} padded_token;

typedef struct token_entry {
    padded_token token;
    serve_access access;
} token_entry;

typedef struct token_list {
    token_entry *entries;
    size_t count;
} token_list;

struct serve_tokens {
    const char *path;
    pthread_mutex_t mutex;
    token_list list;
};

static bool pad(const char *text, size_t size, padded_token *out)
{
    *out = (padded_token){0};
    if (size == 0 || size > MAX_TOKEN_SIZE)
        return false;
    memcpy(out->words, text, size);
    return true;
}

static bool is_same(const padded_token *a, const padded_token *b)
{
    volatile uint64_t difference = 0; /* or the compiler could stop at the first */

    for (size_t i = 0; i < sizeof a->words / sizeof *a->words; i++)
        difference |= a->words[i] ^ b->words[i];
    return difference == 0;
}

static serve_access find(const token_list *list, const padded_token *token)
{
    unsigned access = 0;

    for (size_t i = 0; i < list->count; i++)
        access |= is_same(&list->entries[i].token, token) * (unsigned)list->entries[i].access;
    return access ? (serve_access)access : SERVE_PUBLIC;
}

/* NULL, or what is wrong with the line. */
static const char *add_line(token_list *list, char *line)
{
    char *rest;
    const char *token = strtok_r(line, BLANKS, &rest);

    if (!token || *token == '#')
        return NULL;
    const char *right = strtok_r(NULL, BLANKS, &rest);
    token_entry entry;

    if (!right || strtok_r(NULL, BLANKS, &rest) ||
        (strcmp(right, "read") != 0 && strcmp(right, "write") != 0))
        return "expected 'TOKEN read' or 'TOKEN write'";
    for (const char *at = token; *at; at++)
        if (*at <= ' ' || *at > '~')
            return "a token must be printable ASCII";
    if (!pad(token, strlen(token), &entry.token))
        return "a token may have at most 512 characters";
    if (find(list, &entry.token) != SERVE_PUBLIC)
        return "this token is on an earlier line too";
    entry.access = strcmp(right, "write") == 0 ? SERVE_WRITE : SERVE_READ;

    token_entry *entries = realloc(list->entries, (list->count + 1) * sizeof *entries);

    if (!entries)
        return "out of memory";
    list->entries = entries;
    entries[list->count++] = entry;
    return NULL;
}

static tarn_status read_list(const char *path, token_list *list, tarn_error *err)
{
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "re");
    tarn_status status = TARN_OK;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t size;

    if (!file)
        return serve_fail(err, TARN_ERR_INVALID, "cannot open the tokens file %s: %s", path,
                          strerror(errno));
    for (size_t number = 1; (size = getline(&line, &capacity, file)) >= 0; number++) {
        size_t skipped = number == 1 && strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
        const char *fault = strlen(line) != (size_t)size ? "it holds a NUL byte; save it as UTF-8"
                                                         : add_line(list, line + skipped);

        if (fault) {
            status = serve_fail(err, TARN_ERR_INVALID, "%s, line %zu: %s", path, number, fault);
            goto done;
        }
    }
    if (!feof(file))
        status = serve_fail(err, TARN_ERR_IO, "cannot read the tokens file %s: %s", path,
                            strerror(errno));
done:
    free(line);
    (void)fclose(file);
    return status;
}

tarn_status serve_tokens_reload(serve_tokens *tokens, size_t *count, tarn_error *err)
{
    token_list list = {0};
    tarn_status status = read_list(tokens->path, &list, err);

    if (status != TARN_OK) {
        free(list.entries);
        return status;
    }
    *count = list.count;
    pthread_mutex_lock(&tokens->mutex);
    free(tokens->list.entries);
    tokens->list = list;
    pthread_mutex_unlock(&tokens->mutex);
    return TARN_OK;
}

tarn_status serve_tokens_open(const char *path, serve_tokens **out, tarn_error *err)
{
    serve_tokens *tokens = malloc(sizeof *tokens);
    size_t count = 0;

    *out = NULL;
    if (!tokens)
        return serve_out_of_memory(err);
    *tokens = (serve_tokens){.path = path, .mutex = PTHREAD_MUTEX_INITIALIZER};
    tarn_status status = serve_tokens_reload(tokens, &count, err);

    if (status == TARN_OK && count == 0)
        status = serve_fail(err, TARN_ERR_INVALID, "the tokens file %s has no token", path);
    if (status != TARN_OK) {
        serve_tokens_free(tokens);
        return status;
    }
    *out = tokens;
    return TARN_OK;
}

void serve_tokens_free(serve_tokens *tokens)
{
    if (!tokens)
        return;
    free(tokens->list.entries);
    free(tokens);
}

serve_access serve_tokens_check(serve_tokens *tokens, const char *authorization)
{
    static const char SCHEME[] = "Bearer ";
    padded_token token;

    if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return SERVE_PUBLIC;
    const char *text = authorization + strlen(SCHEME);

    text += strspn(text, BLANKS);
    size_t size = strcspn(text, BLANKS);

    if (text[size + strspn(text + size, BLANKS)] || !pad(text, size, &token))
        return SERVE_PUBLIC;
    pthread_mutex_lock(&tokens->mutex);
    serve_access access = find(&tokens->list, &token);

    pthread_mutex_unlock(&tokens->mutex);
    return access;
}
