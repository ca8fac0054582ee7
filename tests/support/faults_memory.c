/* Test programs are linked with --wrap for each allocator, which sends tarn's calls here. */
#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/faults.h"

#define NEVER SIZE_MAX

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
char *__wrap_strdup(const char *text);
char *__wrap_strndup(const char *text, size_t size);

static atomic_size_t allocations;
static atomic_size_t doomed = NEVER;

static bool must_fail(void)
{
    if (allocations++ != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return must_fail() ? NULL : __real_realloc(memory, size);
}

char *__wrap_strdup(const char *text)
{
    return must_fail() ? NULL : __real_strdup(text);
}

char *__wrap_strndup(const char *text, size_t size)
{
    return must_fail() ? NULL : __real_strndup(text, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

__attribute__((constructor)) static void watch_jansson(void)
{
    json_set_alloc_funcs(__wrap_malloc, free);
}

void *test_allocate(size_t size)
{
    void *memory = __real_calloc(1, size ? size : 1);

    if (!memory)
        abort();
    return memory;
}

void fail_allocation(size_t n)
{
    doomed = allocations + n;
}

bool stop_failing_allocations(void)
{
    return allocations > atomic_exchange(&doomed, NEVER);
}

size_t count_allocations(void)
{
    return allocations;
}
