/* Every change to a table's versions, killed or failed at each of its steps. */
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "support/catalogs.h"
#include "support/warehouse.h"
#include "versions.h"

typedef tarn_status (*change_fn)(tarn_catalog *catalog, const tarn_table *table);

static tarn_status expire(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return expire_with(table,
                       (tarn_expire_options){.keep = 1, .orphans = true, .has_orphan_age = true});
}

static tarn_status create_tag(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return tarn_tag_create(table, "new", NULL, TARN_IF_NOT_EXISTS, &test_error);
}

static tarn_status drop_tag(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return tarn_tag_drop(table, "old", NULL, TARN_IF_EXISTS, NULL, &test_error);
}

static tarn_status create_branch(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return tarn_branch_create(table, "new", "old", TARN_IF_NOT_EXISTS, &test_error);
}

static tarn_status drop_branch(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return tarn_branch_drop(table, "b", NULL, TARN_IF_EXISTS, NULL, &test_error);
}

static tarn_status forward(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return tarn_branch_forward(table, "b", NULL, NULL, &test_error);
}

static tarn_status roll_back(tarn_catalog *catalog, const tarn_table *table)
{
    (void)catalog;
    return roll_back_to(table, 0, "old");
}

static tarn_status replace(tarn_catalog *catalog, const tarn_table *table)
{
    tarn_table_def def = {.struct_size = sizeof def, .columns = "other INT, n INT"};

    return tarn_schema_id(tarn_table_schema(table)) > 0
               ? TARN_OK
               : tarn_table_replace(catalog, "db", "t", &def, 0, &test_error);
}

/* Snapshots 3 and 4, a tag of the expired first, and a branch with a row of its own. */
static const char *make_lake(void)
{
    writing *w = versioned_table(NULL, 1);
    const char *lake = test_warehouse();

    tag_snapshot(w, "old", 0);
    overwrite_with(w, 2);
    tag_snapshot(w, "start", 0);
    assert_ok(tarn_branch_create(w->table, "b", "start", 0, &test_error));
    add_row(w, 7);
    move_to_branch(w, "b", 4);
    add_row(w, 3);
    assert_ok(expire_with(w->table, (tarn_expire_options){.keep = 2}));
    test_move(test_warehouse_copy(w->warehouse), test_format("%s/warehouse", lake));
    return lake;
}

typedef struct sweep {
    const char *name;
    change_fn change;
    io_fault fault;
} sweep;

typedef struct attempt {
    change_fn change;
    faulty_io *faulty;
    io_fault fault;
    size_t step;
} attempt;

static tarn_status try_change(tarn_catalog *catalog, size_t index, void *context)
{
    const attempt *run = context;
    tarn_table *table = NULL;
    tarn_status status = tarn_table_open(catalog, "db", "t", &table, &test_error);

    (void)index;
    faulty_io_arm(run->faulty, run->fault, run->step);
    if (status == TARN_OK)
        status = run->change(catalog, table);
    tarn_table_free(table);
    return status;
}

static void reset_table(const test_site *site, const char *lake)
{
    const char *path = site_path(site, "db.db");

    test_remove(path);
    test_move(test_warehouse_copy(test_format("%s/warehouse/db.db", lake)), path);
}

static const char *versions_at(const test_site *site)
{
    writing view = {.catalog = site->catalog};

    view.table = (tarn_table *)table_of(site->catalog, "db", "t");
    return all_versions(&view);
}

static bool has_line(const char *text, const char *line, size_t size)
{
    for (; *text; text = strchr(text, '\n') + 1)
        if (strncmp(text, line, size) == 0)
            return true;
    return false;
}

/* Each version that is left has the rows that it had or will have; none that both have is lost. */
static void assert_between(const char *now, const char *before, const char *after)
{
    for (const char *line = now; *line; line = strchr(line, '\n') + 1) {
        size_t size = strcspn(line, "\n") + 1;

        assert_true(has_line(before, line, size) || has_line(after, line, size));
    }
    for (const char *line = before; *line; line = strchr(line, '\n') + 1) {
        size_t size = strcspn(line, "\n") + 1;

        assert_true(!has_line(after, line, size) || has_line(now, line, size));
    }
    assert_true(starts_with(now, "main@"));
}

static void note_change(void *user, const char *operation, const char *path)
{
    bool only_looks = !strcmp(operation, "open") || !strcmp(operation, "read") ||
                      !strcmp(operation, "stat") || !strcmp(operation, "list");

    (void)path;
    tarn__buf_append_byte(user, !only_looks);
}

static void run_sweep(void **state)
{
    const sweep *wanted = *state;
    const char *lake = make_lake(), *before, *after;
    attempt run = {wanted->change, faulty_io_new()};
    test_site *site = site_of((test_site){.uri = test_format("%s/catalog.db", test_directory()),
                                          .warehouse = test_warehouse(),
                                          .io = run.faulty->io});
    size_t stride = test_size("TARN_TEST_STRIDE", 11), steps;
    tarn__buf *changes = new_buffer();

    assert_ok(tarn_database_create(site->catalog, "db", NULL, 0, &test_error));
    assert_ok(make_table(site->catalog, "db", "t"));
    reset_table(site, lake);
    before = versions_at(site);
    run.faulty->user = changes;
    run.faulty->before_step = note_change;
    assert_ok(try_change(site->catalog, 0, &run));
    run.faulty->before_step = NULL;
    steps = run.faulty->steps;
    after = versions_at(site);
    assert_string_not_equal(before, after);
    /* The noted steps start with those of opening the table, which the faults do not count. */
    for (size_t step = 0, first = changes->size - steps; step < steps; step++) {
        attempt faulted = {run.change, run.faulty, wanted->fault, step};

        /* A kill before a step that only looks is the same as one before the next change. */
        if (!changes->data[first + step] && (wanted->fault == IO_FAULT_KILL || step % stride))
            continue;
        reset_table(site, lake);
        if (wanted->fault == IO_FAULT_KILL) {
            site_close(site);
            assert_int_equal(wait_for_process(site_fork(site, try_change, 0, &faulted)), -SIGKILL);
            site_open(site);
        } else {
            (void)try_change(site->catalog, 0, &faulted);
        }
        faulty_io_arm(run.faulty, IO_FAULT_NONE, 0);
        assert_between(versions_at(site), before, after);
        assert_ok(try_change(site->catalog, 0, &run));
        assert_string_equal(versions_at(site), after);
    }
}

__attribute__((constructor)) static void register_sweeps(void)
{
#define SWEEPS(change)                                                                             \
    {#change "_survives_a_kill_at_every_step", change, IO_FAULT_KILL},                             \
    {                                                                                              \
#change "_survives_a_failure_or_lost_reply", change, IO_FAULT_LOST_REPLY                   \
    }
    static sweep sweeps[] = {SWEEPS(expire),        SWEEPS(create_tag),  SWEEPS(drop_tag),
                             SWEEPS(create_branch), SWEEPS(drop_branch), SWEEPS(forward),
                             SWEEPS(roll_back),     SWEEPS(replace)};

    for (size_t i = 0; i < COUNT_OF(sweeps); i++)
        test_register(sweeps[i].name, run_sweep, &sweeps[i]);
}

TEST(an_expiry_that_runs_out_of_memory_deletes_nothing_that_is_needed)
{
    writing *w = versioned_table(NULL, 1);
    bool was_hit = true;

    tag_snapshot(w, "old", 0);
    overwrite_with(w, 2);
    for (size_t n = 0; was_hit; n += test_size("TARN_TEST_STRIDE", 7)) {
        tarn_status status;

        fail_allocation(n);
        status = expire(w->catalog, w->table);
        was_hit = stop_failing_allocations();
        assert_true(status == TARN_OK || was_hit);
        assert_string_equal(rows_at(w, NULL, 0, "old"), "1");
        assert_string_equal(rows_at(w, NULL, 0, NULL), "2");
    }
}
