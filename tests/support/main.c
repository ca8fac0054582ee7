/* Runs the tests that registered themselves. */
#include <stdio.h>

#include "support/test.h"
#include "support/warehouse.h"

#define MAX_TESTS 4096

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

static struct {
    void *state;
    bool has_warehouse;
} notes[MAX_TESTS];
static size_t running;

/* cmocka does not say which test is running, so each starts with its own entry as its state. */
static int set_up(void **state)
{
    running = (size_t)((struct CMUnitTest *)*state - tests);
    *state = notes[running].state;
    test_has_warehouse = false;
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    notes[running].has_warehouse = test_has_warehouse;
    test_run_deferred();
    return 0;
}

void test_register(const char *name, void (*body)(void **state), void *state)
{
    if (test_count == MAX_TESTS)
        abort();
    notes[test_count].state = state;
    tests[test_count] = (struct CMUnitTest){name, body, set_up, clean_up, &tests[test_count]};
    test_count++;
}

static int run_again_on_s3(void)
{
    static struct CMUnitTest again[MAX_TESTS];
    size_t count = 0;

    for (size_t i = 0; i < test_count; i++)
        if (notes[i].has_warehouse && test_belongs_on_s3(tests[i].name))
            again[count++] = tests[i];
    if (count == 0)
        return 0;
    print_message("Again, with warehouses on S3:\n");
    return test_switch_to_s3() ? _cmocka_run_group_tests("on S3", again, count, NULL, NULL) : 1;
}

int main(int argc, char **argv)
{
    /* Unbuffered, so that a forked child does not print the parent's lines again. */
    if (setvbuf(stdout, NULL, _IONBF, 0) != 0)
        return EXIT_FAILURE;
    /* The developer's own profiles must not steer the tests. */
    if (setenv("AWS_CONFIG_FILE", "/dev/null", 1) != 0 ||
        setenv("AWS_EC2_METADATA_DISABLED", "true", 1) != 0 ||
        setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1) != 0)
        return EXIT_FAILURE;
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL);

    return (test_s3_exceptions && run_again_on_s3() != 0) || failures != 0;
}
