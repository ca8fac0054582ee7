/* A handle stays open while its table is renamed: it reads one whole table, or names the rename. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/writing.h"

/*
 * db.t has three snapshots and two schemas. db.other has one snapshot, and a schema 0 whose field
 * ids mean other columns.
 */
static writing *two_tables(void)
{
    writing *w = writing_new("x BIGINT, y BIGINT", NULL);
    tarn_changes *changes;

    assert_ok(load(w, "{'x':1,'y':100}"));
    assert_ok(load(w, "{'x':2,'y':200}"));
    writing_create_table(w, "other", "y BIGINT, x BIGINT", NULL);
    assert_ok(load(w, "{'x':7,'y':700}"));
    assert_ok(tarn_changes_new(&changes, &test_error));
    assert_ok(tarn_changes_set_option(changes, "owner", "ops", &test_error));
    assert_ok(tarn_table_alter(w->catalog, "db", "t", changes, 0, &test_error));
    tarn_changes_free(changes);
    tarn_table_free(w->table);
    assert_ok(tarn_table_open(w->catalog, "db", "t", &w->table, &test_error));
    assert_ok(load(w, "{'x':3,'y':300}"));
    return w;
}

static bool starts_with_x(const tarn_type *row)
{
    return strcmp(tarn_field_name(tarn_type_field(row, 0)), "x") == 0;
}

/* Whether it planned. */
static bool plan_whole_or_fail_for_rename(const tarn_table *table, bool ignores_index)
{
    tarn_plan_options options = TARN_INIT(tarn_plan_options);
    tarn_plan *plan;
    bool is_first;

    options.ignore_index = ignores_index;
    if (tarn_plan_create(table, &options, &plan, &test_error) != TARN_OK) {
        assert_contains(test_error.message, "renamed");
        return false;
    }
    is_first = starts_with_x(tarn_schema_row_type(tarn_plan_schema(plan)));
    assert_int_equal(tarn_plan_snapshot(plan), is_first ? 3 : 1);
    assert_int_equal(tarn_plan_file_count(plan), is_first ? 3 : 1);
    for (size_t i = 0; i < tarn_plan_file_count(plan); i++)
        assert_int_equal(starts_with_x(tarn_plan_file(plan, i)->columns), is_first);
    tarn_plan_free(plan);
    return true;
}

static bool plan_by_index(const tarn_table *table)
{
    return plan_whole_or_fail_for_rename(table, false);
}

static bool plan_by_manifests(const tarn_table *table)
{
    return plan_whole_or_fail_for_rename(table, true);
}

static bool scan_whole_or_fail_for_rename(const tarn_table *table)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn_scan *scan = NULL;
    tarn_batch *batch = NULL;
    size_t rows = 0;
    bool is_first;
    tarn_status status;

    options.threads = 1;
    status = tarn_scan_table(table, &options, &scan, &test_error);
    is_first = status == TARN_OK && starts_with_x(tarn_scan_type(scan));
    while (status == TARN_OK && (status = tarn_scan_next(scan, &batch, &test_error)) == TARN_OK &&
           batch) {
        rows += tarn_batch_rows(batch);
        tarn_batch_free(batch);
    }
    tarn_scan_free(scan);
    if (status == TARN_OK)
        assert_int_equal(rows, is_first ? 3 : 1);
    else
        assert_contains(test_error.message, "renamed");
    return status == TARN_OK;
}

/* The directory leaves before one step of I/O, and is back before a later one. */
typedef struct absence {
    const char *path, *aside, *other; /* `other` takes its place, unless it is NULL */
    size_t step, leaves, returns;
} absence;

static void move_directories(void *user, const char *operation, const char *path)
{
    absence *away = user;

    (void)operation;
    (void)path;
    if (away->step == away->leaves) {
        assert_int_equal(rename(away->path, away->aside), 0);
        assert_true(!away->other || rename(away->other, away->path) == 0);
    } else if (away->step == away->returns && away->step > away->leaves) {
        assert_true(!away->other || rename(away->path, away->other) == 0);
        assert_int_equal(rename(away->aside, away->path), 0);
    }
    away->step++;
}

static void try_every_absence(bool (*read)(const tarn_table *))
{
    writing *w = two_tables();
    absence away = {tarn_table_path(w->table), test_format("%s/db.db/aside", w->warehouse), NULL, 0,
                    SIZE_MAX};
    size_t steps, failures = 0, successes = 0;

    w->faulty->before_step = move_directories;
    w->faulty->user = &away;
    assert_true(read(w->table));
    steps = away.step;
    for (int is_swapped = 0; is_swapped < 2; is_swapped++) {
        away.other = is_swapped ? test_format("%s/db.db/other", w->warehouse) : NULL;
        for (away.leaves = 0; away.leaves < steps; away.leaves++) {
            for (size_t length = 1; length < 2 * steps; length += 1 + length / 4) {
                away.step = 0;
                away.returns = away.leaves + length;
                *(read(w->table) ? &successes : &failures) += 1;
                if (away.step > away.leaves && away.step <= away.returns) {
                    away.step = away.returns;
                    move_directories(&away, NULL, NULL);
                }
            }
        }
    }
    w->faulty->before_step = NULL;
    assert_true(successes > 0 && failures > 0);
}

TEST(a_plan_is_whole_whenever_its_table_is_away)
{
    try_every_absence(plan_by_index);
}

TEST(a_plan_from_manifests_is_whole_whenever_its_table_is_away)
{
    try_every_absence(plan_by_manifests);
}

TEST(a_scan_is_whole_whenever_its_table_is_away)
{
    try_every_absence(scan_whole_or_fail_for_rename);
}

typedef struct renamer {
    tarn_catalog *catalog;
    tarn_status status;
    atomic_bool is_done;
} renamer;

static void *rename_round(void *context)
{
    static const char *const moves[][2] = {{"t", "old"}, {"other", "t"}, {"old", "other"}};
    renamer *r = context;

    for (size_t i = 0; i < 60 && r->status == TARN_OK; i++)
        r->status = tarn_table_rename(r->catalog, "db", moves[i % 3][0], "db", moves[i % 3][1], 0,
                                      NULL, NULL);
    r->is_done = true;
    return NULL;
}

TEST(plans_are_whole_while_another_thread_renames_tables_round)
{
    writing *w = two_tables();
    renamer r = {w->catalog};
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, rename_round, &r), 0);
    while (!r.is_done)
        plan_by_index(w->table);
    pthread_join(thread, NULL);
    assert_ok(r.status);
    assert_true(plan_by_index(w->table));
}

typedef struct swapper {
    const char *database, *path, *other, *aside;
    atomic_size_t plans;
    atomic_bool is_done;
    bool has_failed;
} swapper;

/* Before each swap the directory gets an old time of its own, and a plan is let start on that. */
static void *swap_after_a_long_rest(void *context)
{
    swapper *s = context;

    for (time_t round = 1; round <= 300 && !s->has_failed; round++) {
        const struct timespec times[] = {{.tv_sec = round}, {.tv_sec = round}};

        s->has_failed = utimensat(AT_FDCWD, s->database, times, 0) != 0;
        for (size_t enough = s->plans + 2; s->plans < enough;)
            sched_yield();
        s->has_failed |= rename(s->path, s->aside) != 0 || rename(s->other, s->path) != 0 ||
                         rename(s->aside, s->other) != 0;
    }
    s->is_done = true;
    return NULL;
}

/* Only the built-in file system lets a plan trust the directory's time. */
TEST(plans_are_whole_when_a_rename_ends_a_long_rest)
{
    writing *w = two_tables();
    writing *builtin = writing_open(w->uri, w->warehouse, (tarn_catalog_config){0});
    const char *database = test_format("%s/db.db", w->warehouse);
    swapper s = {database, test_format("%s/t", database), test_format("%s/other", database),
                 test_format("%s/aside", database)};
    pthread_t thread;

    assert_ok(tarn_table_open(builtin->catalog, "db", "t", &builtin->table, &test_error));
    assert_int_equal(pthread_create(&thread, NULL, swap_after_a_long_rest, &s), 0);
    for (; !s.is_done; s.plans++)
        plan_by_manifests(builtin->table);
    pthread_join(thread, NULL);
    assert_false(s.has_failed);
    assert_true(plan_by_manifests(builtin->table));
}
