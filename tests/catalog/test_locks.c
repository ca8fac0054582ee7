/* Paimon's lock rows, as Java leaves them. */
#include <tarn/lock.h>

#include "catalog/lock_row.h"
#include "catalog/table.h"
#include "support/catalogs.h"
#include "support/warehouse.h"

#define E (&test_error)
#define HOUR 3600
#define IMPATIENT "lock-acquire-timeout=60ms"

static void hold_lock(const test_db *db, const char *id, int age, int lease)
{
    const char *time = test_format("datetime('now', '%d seconds')", -age);

    if (db->dialect == TARN_SQL_POSTGRESQL)
        time = test_format("LOCALTIMESTAMP - INTERVAL '%d seconds'", age);
    else if (db->dialect == TARN_SQL_MYSQL)
        time = test_format("NOW() - INTERVAL %d SECOND", age);
    test_db_exec(db, test_format("INSERT INTO paimon_distributed_locks VALUES ('%s', %s, %d)", id,
                                 time, lease));
}

static int64_t lock_count(const test_db *db)
{
    return test_db_integer(db, "SELECT COUNT(*) FROM paimon_distributed_locks");
}

/* The wait is short, so a lock that a busy machine is slow to grant must not be mistaken for it. */
static tarn_catalog *impatient(const test_site *site)
{
    tarn_catalog *catalog = site_again(site, IMPATIENT)->catalog;

    (void)databases_of(catalog);
    return catalog;
}

TEST_BACKENDS(a_held_row_blocks_every_change_to_its_name)
{
    test_site *site = site_new(db, NULL);
    tarn_catalog *catalog = impatient(site);

    assert_ok(make_table(site->catalog, "d", "t"));
    assert_ok(make_view(site->catalog, "d", "v"));
    hold_lock(db, "jdbc.d.x", 3, 480);
    hold_lock(db, "jdbc.d.t", 3, 480);
    assert_fails(make_view(catalog, "d", "x"), TARN_ERR_LOCK_TIMEOUT, "lease of 480 s");
    assert_remedy(make_table(catalog, "d", "x"), TARN_ERR_LOCK_TIMEOUT, TARN_REMEDY_RELEASE_LOCK);
    assert_object(TARN_OBJECT_LOCK, "jdbc.d.x");
    assert_fails(tarn_view_rename(catalog, "d", "v", "d", "x", 0, E), TARN_ERR_LOCK_TIMEOUT,
                 "jdbc.d.x");
    assert_fails(add_column(catalog, "d", "t", "c INT"), TARN_ERR_LOCK_TIMEOUT, "jdbc.d.t");
    assert_fails(tarn_table_drop(catalog, "d", "t", 0, E), TARN_ERR_LOCK_TIMEOUT, "jdbc.d.t");
    assert_string_equal(views_of(catalog, "d"), "v");
    assert_non_null(table_of(catalog, "d", "t"));

    assert_ok(make_view(site->catalog, "d", "other"));
    assert_ok(make_view(site_again(site, "lock.enabled=false")->catalog, "d", "x"));
    assert_int_equal(lock_count(db), 2);
}

static bool stop(void *user, const tarn_progress_report *report)
{
    (void)user;
    (void)report;
    return false;
}

static tarn_status never_called(void *context, tarn_error *err)
{
    (void)context;
    return tarn_error_set(err, TARN_ERR_BACKEND, "the lock was taken");
}

static void free_table(void *table)
{
    tarn_table_free(table);
}

TEST(a_wait_for_a_row_can_be_cancelled)
{
    tarn_progress progress = {stop, NULL};
    tarn_table *writers = NULL;
    test_db db;

    test_db_create(&db, TEST_SQLITE);
    tarn_catalog *catalog = site_new(&db, "lock.enabled=true;lock-acquire-timeout=20s")->catalog;
    assert_ok(make_table(catalog, "d", "t"));
    const tarn_table *table = table_of(catalog, "d", "t");
    assert_ok(tarn__table_open_for_write(table, (tarn_progress){0}, &writers, E));
    test_defer(free_table, writers);
    writers->progress = progress;
    hold_lock(&db, "jdbc.d.t", 3, 480);
    assert_fails(tarn__table_locked(writers, never_called, NULL, E), TARN_ERR_CANCELLED, "lock");
    assert_fails(tarn__table_open_for_write(table, progress, &writers, E), TARN_ERR_CANCELLED,
                 "lock");
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "u", RENAME_FLAGS, &progress, E),
                 TARN_ERR_CANCELLED, "lock");
}

TEST_BACKENDS(a_live_lock_from_another_time_zone_is_not_broken)
{
    static const int ages[] = {17 * HOUR + 5, -17 * HOUR + 5, 5 * HOUR + 2700, 26 * HOUR,
                               -26 * HOUR};
    test_site *site = site_new(db, NULL);
    tarn_catalog *catalog = impatient(site);

    for (size_t i = 0; i < sizeof ages / sizeof *ages; i++) {
        const char *name = test_format("v%zu", i);

        hold_lock(db, test_format("jdbc.d.%s", name), ages[i], 480);
        assert_fails(make_view(catalog, "d", name), TARN_ERR_LOCK_TIMEOUT, name);
    }
    assert_int_equal(lock_count(db), 5);
}

TEST_BACKENDS(a_dead_lock_does_not_block_for_good)
{
    test_site *site = site_new(db, "lock-acquire-timeout=30s");

    hold_lock(db, "jdbc.d.a", 17 * HOUR + 600, 480);
    hold_lock(db, "jdbc.d.b", 27 * HOUR, 480);
    assert_ok(make_table(site->catalog, "d", "a"));
    assert_ok(tarn_table_rename(site->catalog, "d", "a", "d", "b", RENAME_FLAGS, NULL, E));
    assert_int_equal(lock_count(db), 0);

    /* This one could be new, in some time zone, until it has been watched for its whole lease. */
    hold_lock(db, "jdbc.d.c", -17 * HOUR - 1, 0);
    assert_ok(make_view(site->catalog, "d", "c"));
    assert_int_equal(lock_count(db), 0);
}

TEST(a_lease_is_over_only_in_every_time_zone)
{
    assert_false(tarn__lease_is_over(0, 480));
    assert_false(tarn__lease_is_over(480, 480));
    assert_true(tarn__lease_is_over(481, 480));
    assert_true(tarn__lease_is_over(897, 480));
    assert_false(tarn__lease_is_over(900, 480));
    assert_false(tarn__lease_is_over(26 * HOUR + 480, 480));
    assert_true(tarn__lease_is_over(26 * HOUR + 900, 480));
    assert_true(tarn__lease_is_over(-26 * HOUR - 900, 480));
    assert_false(tarn__lease_is_over(20 * HOUR + 700, 900));
}

TEST_BACKENDS(locks_are_listed_and_released)
{
    tarn_catalog *catalog = site_new(db, NULL)->catalog;
    tarn_locks *locks = NULL;
    const tarn_lock_info *lock;

    hold_lock(db, "jdbc.d.old", 100 * HOUR, 60);
    hold_lock(db, "jdbc.d.new", 30, 480);
    hold_lock(db, "jdbc2.d.t", 0, 480);
    assert_ok(tarn_lock_list(catalog, NULL, &locks, E));
    assert_int_equal(tarn_locks_count(locks), 2);
    lock = tarn_locks_get(locks, 0);
    assert_string_equal(lock->id, "jdbc.d.new");
    assert_in_range(lock->age_seconds, 29, 400);
    assert_int_equal(lock->lease_seconds, 480);
    assert_contains(lock->acquired_at, ":");
    assert_false(lock->expired);
    assert_true(tarn_locks_get(locks, 1)->expired);
    assert_null(tarn_locks_get(locks, 2));
    tarn_locks_free(locks);

    assert_ok(tarn_lock_release(catalog, "jdbc.d.new", 0, E));
    assert_fails(tarn_lock_release(catalog, "jdbc.d.new", 0, E), TARN_ERR_NOT_FOUND, "jdbc.d.new");
    assert_ok(tarn_lock_release(catalog, "jdbc.d.new", TARN_IF_EXISTS, E));
    assert_ok(tarn_lock_list(catalog, "%new", &locks, E));
    assert_int_equal(tarn_locks_count(locks), 0);
    tarn_locks_free(locks);
}

TEST_DIALECTS(unset_locking_follows_the_lock_table_as_it_comes_and_goes)
{
    test_site *site = site_new(db, NULL);
    tarn_catalog *catalog = impatient(site);

    test_db_exec(db, "DROP TABLE paimon_distributed_locks");
    assert_ok(make_view(site->catalog, "d", "a"));
    assert_ok(make_view(catalog, "d", "b"));
    assert_ok(make_view(site_again(site, "lock.enabled=true")->catalog, "d", "c"));
    hold_lock(db, "jdbc.d.x", 0, 480);
    assert_fails(make_view(catalog, "d", "x"), TARN_ERR_LOCK_TIMEOUT, "jdbc.d.x");
}

TEST_BACKENDS(names_with_the_same_lock_id_do_not_block_each_other)
{
    tarn_catalog *catalog = site_new(db, "lock.enabled=true")->catalog;

    assert_ok(tarn_database_create(catalog, "d.a", NULL, 0, E));
    assert_ok(make_view(catalog, "d", "a.b"));
    assert_ok(tarn_view_rename(catalog, "d", "a.b", "d.a", "b", 0, E));
    assert_int_equal(lock_count(db), 0);
}

TEST_SERVERS(a_lock_id_that_is_too_long_is_an_error_and_not_a_wait)
{
    tarn_catalog *catalog = site_new(db, "lock.enabled=true;lock-key-max-length=16")->catalog;

    assert_ok(make_view(catalog, "d", "123456789"));
    assert_fails(make_view(catalog, "d", "1234567890"), TARN_ERR_LIMIT, "lock-key-max-length");
}
