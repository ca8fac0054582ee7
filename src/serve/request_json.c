/*
 * Jansson's parser, made safe for what clients send.
 *
 * When an allocation fails, that parser drops a character and goes on, and may read past a buffer.
 * And its tree can be eighty times the size of the text. So while it runs its allocations are
 * recorded and counted, and one that cannot be had jumps out of the parser.
 */
#include "serve/request.h"

#include <setjmp.h>
#include <stdlib.h>

#define MAX_TREE_MIB 128
#define MAX_GROWTH 80

typedef struct parse_memory {
    jmp_buf escape;
    void **allocated;
    void **released; /* freed only after the parse, so that `allocated` stays valid */
    size_t allocated_count;
    size_t released_count;
    size_t capacity; /* of both */
    size_t bytes;
} parse_memory;

static _Thread_local parse_memory *current;

static bool grow(void ***blocks, size_t capacity)
{
    void **grown = realloc(*blocks, capacity * sizeof *grown);

    if (grown)
        *blocks = grown;
    return grown != NULL;
}

static bool is_over_limit(const parse_memory *memory)
{
    return memory->bytes > (size_t)MAX_TREE_MIB << 20;
}

static void *allocate(size_t size)
{
    parse_memory *memory = current;

    if (!memory)
        return malloc(size);
    if (memory->allocated_count == memory->capacity) {
        memory->capacity = 2 * memory->capacity + 64;
        if (!grow(&memory->allocated, memory->capacity) ||
            !grow(&memory->released, memory->capacity))
            longjmp(memory->escape, 1);
    }
    /* With the two records, and the allocator's own header. */
    memory->bytes += size + 4 * sizeof(void *);
    void *block = is_over_limit(memory) ? NULL : malloc(size);

    if (!block)
        longjmp(memory->escape, 1);
    memory->allocated[memory->allocated_count++] = block;
    return block;
}

static void release(void *block)
{
    if (current && block)
        current->released[current->released_count++] = block;
    else
        free(block);
}

size_t serve_json_most_bytes(size_t size)
{
    const size_t limit = (size_t)MAX_TREE_MIB << 20;

    return size < limit / MAX_GROWTH ? size * MAX_GROWTH : limit;
}

void serve_json_init(void)
{
    json_object_seed(0);
    json_set_alloc_funcs(allocate, release);
}

/* False if the parser was jumped out of. */
static bool run_parser(parse_memory *memory, const char *text, size_t size, json_t **out,
                       json_error_t *fault)
{
    if (setjmp(memory->escape))
        return false;
    *out = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, fault);
    return true;
}

tarn_status serve_json_parse(const char *text, size_t size, json_t **out, tarn_error *err)
{
    parse_memory memory = {0};
    json_error_t fault = {0};

    *out = NULL;
    current = &memory;
    bool has_finished = run_parser(&memory, text ? text : "", size, out, &fault);

    current = NULL;
    for (size_t i = 0; i < (has_finished ? memory.released_count : memory.allocated_count); i++)
        free(has_finished ? memory.released[i] : memory.allocated[i]);
    free(memory.allocated);
    free(memory.released);

    if (is_over_limit(&memory))
        return serve_fail(err, TARN_ERR_LIMIT, "the JSON needs more than %d MiB once it is parsed",
                          MAX_TREE_MIB);
    if (!has_finished)
        return serve_out_of_memory(err);
    if (!*out)
        return serve_fail(err, TARN_ERR_INVALID, "bad JSON at line %d, column %d: %s", fault.line,
                          fault.column, fault.text);
    return TARN_OK;
}
