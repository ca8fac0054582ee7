/* Runs the tests that registered themselves. */
#include <stdio.h>

#include "support/test.h"

#define MAX_TESTS 4096

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

static int clean_up(void **state)
{
    (void)state;
    test_run_deferred();
    return 0;
}

void test_register(const char *name, void (*body)(void **state), void *state)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){
        .name = name, .test_func = body, .teardown_func = clean_up, .initial_state = state};
}

int main(int argc, char **argv)
{
    /* Unbuffered, so that a forked child does not print the parent's lines again. */
    if (setvbuf(stdout, NULL, _IONBF, 0) != 0)
        return EXIT_FAILURE;
    /* The developer's own profiles must not steer the tests. */
    if (setenv("AWS_CONFIG_FILE", "/dev/null", 1) != 0 ||
        setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1) != 0)
        return EXIT_FAILURE;
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
