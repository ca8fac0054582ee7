/*
 * Fresh databases on every backend, and a backend that fails on demand.
 *
 * Servers are named by TARN_TEST_POSTGRESQL_URI, TARN_TEST_MYSQL_URI and TARN_TEST_PGBOUNCER_URI
 * (see tools/servers.sh). A test whose server is not named is skipped, or fails if CI is set.
 */
#ifndef TARN_TESTS_BACKENDS_H
#define TARN_TESTS_BACKENDS_H

#include <stdatomic.h>

#include <tarn/sys/backend.h>

#include "support/test.h"

typedef enum test_server {
    TEST_SQLITE,
    TEST_POSTGRESQL,
    TEST_MYSQL,
    TEST_PGBOUNCER
} test_server;

typedef struct test_db {
    test_server server;
    tarn_sql_dialect dialect;
    char uri[512];        /* of an empty database, or of a SQLite file that does not exist yet */
    char direct_uri[512]; /* the same, but never through PgBouncer */
    char name[64];        /* of the database on the server */
    char user[64];        /* set by test_db_role() */
} test_db;

/* The database is dropped when the test program ends, or after eight more have been made. */
void test_db_create(test_db *db, test_server server);

/* Runs one statement on a connection of its own, and fails the test if it is refused. */
void test_db_exec(const test_db *db, const char *sql);
/* The same, returning the first column of the last row, or 0 if there is none. */
int64_t test_db_integer(const test_db *db, const char *sql);
/* The same, returning "a|b\n" for each row. The text lasts until the test ends. */
const char *test_db_text(const test_db *db, const char *sql);

/* Has the server close every connection to the database, as a restart would. Not for SQLite. */
void test_db_disconnect(const test_db *db);

/*
 * Makes a login with only `privileges` ("SELECT", say; or NULL) on the tables that exist now, and
 * sets `role` to the same database as that login sees it. Not for SQLite or PgBouncer.
 */
void test_db_role(const test_db *db, const char *privileges, test_db *role);

/* Tests whose body has `const test_db *db`: NAME_sqlite, NAME_postgresql and so on. */
#define TEST_ON_(name, suffix, server)                                                             \
    TEST(name##_##suffix)                                                                          \
    {                                                                                              \
        test_db db;                                                                                \
        test_db_create(&db, server);                                                               \
        name##_body(&db);                                                                          \
    }
#define TEST_BODY_(name) static void name##_body(const test_db *db)

/* On PostgreSQL and MySQL. */
#define TEST_SERVERS(name)                                                                         \
    TEST_BODY_(name);                                                                              \
    TEST_ON_(name, postgresql, TEST_POSTGRESQL)                                                    \
    TEST_ON_(name, mysql, TEST_MYSQL)                                                              \
    TEST_BODY_(name)

/* On SQLite, PostgreSQL and MySQL. */
#define TEST_DIALECTS(name)                                                                        \
    TEST_BODY_(name);                                                                              \
    TEST_ON_(name, sqlite, TEST_SQLITE)                                                            \
    TEST_ON_(name, postgresql, TEST_POSTGRESQL)                                                    \
    TEST_ON_(name, mysql, TEST_MYSQL)                                                              \
    TEST_BODY_(name)

/* On those three, and through PgBouncer in transaction mode. */
#define TEST_BACKENDS(name)                                                                        \
    TEST_BODY_(name);                                                                              \
    TEST_ON_(name, sqlite, TEST_SQLITE)                                                            \
    TEST_ON_(name, postgresql, TEST_POSTGRESQL)                                                    \
    TEST_ON_(name, mysql, TEST_MYSQL)                                                              \
    TEST_ON_(name, pgbouncer, TEST_PGBOUNCER)                                                      \
    TEST_BODY_(name)

/* ---- A backend that wraps the built-in one. A step is a connect or a statement. ---- */

typedef enum test_sql_failure {
    TEST_SQL_ERROR,       /* the step is refused with TARN_ERR_BACKEND */
    TEST_SQL_DROP_BEFORE, /* the connection is lost before the step runs */
    TEST_SQL_DROP_AFTER,  /* the step runs, and the connection is lost before its reply */
    TEST_SQL_KILL_BEFORE, /* SIGKILL: fork first, and open the catalog in the child */
    TEST_SQL_KILL_AFTER
} test_sql_failure;

typedef struct test_backend {
    tarn_backend backend; /* open the catalog with this */
    const tarn_backend *inner;
    test_sql_failure failure;
    long fail_at;         /* counted from 1; 0 for never */
    long max_pages;       /* if not 0, a SQLite file can grow no larger, as on a full disk */
    _Atomic long steps;   /* since the last test_backend_arm() */
    _Atomic long batches; /* likewise: round trips on PostgreSQL */
    _Atomic bool fired;   /* whether step `fail_at` was reached */
} test_backend;

/* `wrapper` must not move afterwards. */
void test_backend_init(test_backend *wrapper, const char *uri);
void test_backend_arm(test_backend *wrapper, test_sql_failure failure, long step);

#endif
