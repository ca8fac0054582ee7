/*
 * tarn's side of bench/catalog.py: bench_catalog URI WAREHOUSE
 *
 * Each line of input, `WORK NAME COUNT`, runs that work COUNT times and is answered with the
 * seconds it took and its last result. The "bare" works send one prepared statement straight
 * through SQLite or libpq, and make their own system calls. CatalogBench.java speaks the same
 * lines.
 */
#include <fcntl.h>
#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <tarn/view.h>

#define DATABASE "bench"
#define QUERY "SELECT id, name FROM orders WHERE total > 100"

enum {
    BARE_SELECT,
    BARE_INSERT,
    BARE_INSERT_TABLE,
    BARE_COUNT
};

static const char *const bare_sql[BARE_COUNT] = {
    "SELECT view_schema FROM paimon_views "
    "WHERE catalog_key = $1 AND database_name = $2 AND view_name = $3",
    "INSERT INTO paimon_views (catalog_key, database_name, view_name, view_schema) "
    "VALUES ($1, $2, $3, $4)",
    "INSERT INTO paimon_tables (catalog_key, database_name, table_name) VALUES ($1, $2, $3)",
};
static const char *const bare_names[BARE_COUNT] = {"select", "insert", "insert_table"};

typedef struct bench {
    const char *uri;
    tarn_catalog *catalog;
    sqlite3 *sqlite;
    sqlite3_stmt *statements[BARE_COUNT];
    PGconn *postgresql;
    char stored_view[4096]; /* what the last bare SELECT read, for bare INSERTs to write */
    char schema[4096];      /* of the table that bare creates copy */
    char answer[256];
    tarn_error err;
} bench;

static void require(bool ok, const char *message)
{
    if (ok)
        return;
    (void)fprintf(stderr, "bench_catalog: %s\n", message);
    exit(1);
}

static void check(bench *self, tarn_status status)
{
    require(status == TARN_OK, self->err.message);
}

static void get_table(bench *self, const char *name, long number)
{
    tarn_table *table = NULL;

    check(self, tarn_table_open(self->catalog, DATABASE, name, &table, &self->err));
    if (number == 0)
        (void)snprintf(self->answer, sizeof self->answer, "%zu",
                       tarn_type_field_count(tarn_schema_row_type(tarn_table_schema(table))));
    tarn_table_free(table);
}

static void get_view(bench *self, const char *name, long number)
{
    tarn_view *view = NULL;

    check(self, tarn_view_get(self->catalog, DATABASE, name, &view, &self->err));
    if (number == 0)
        (void)snprintf(self->answer, sizeof self->answer, "%s", tarn_view_query(view, "spark"));
    tarn_view_free(view);
}

static void create_view(bench *self, const char *prefix, long number)
{
    tarn_view_def def = {
        .struct_size = sizeof def, .columns = "id BIGINT, name STRING", .query = QUERY};
    char name[128];

    (void)snprintf(name, sizeof name, "%s_%ld", prefix, number);
    check(self, tarn_view_create(self->catalog, DATABASE, name, &def, 0, &self->err));
}

static void alter_view(bench *self, const char *name, long number)
{
    tarn_view_changes *changes = NULL;
    char value[32];

    (void)snprintf(value, sizeof value, "%ld", number);
    check(self, tarn_view_changes_new(&changes, &self->err));
    check(self, tarn_view_changes_set_option(changes, "number", value, &self->err));
    check(self, tarn_view_alter(self->catalog, DATABASE, name, changes, 0, &self->err));
    tarn_view_changes_free(changes);
}

static void create_table(bench *self, const char *prefix, long number)
{
    tarn_table_def def = {.struct_size = sizeof def,
                          .columns = "id BIGINT, name STRING, total DOUBLE, payload VARIANT"};
    char name[128];

    (void)snprintf(name, sizeof name, "%s_%ld", prefix, number);
    check(self, tarn_table_create(self->catalog, DATABASE, name, &def, 0, &self->err));
}

/* ---- The same statements, bare ---- */

static void connect_bare(bench *self)
{
    if (strncmp(self->uri, "postgresql:", strlen("postgresql:")) == 0) {
        self->postgresql = PQconnectdb(self->uri);
        for (int i = 0; i < BARE_COUNT; i++) {
            PGresult *result = PQprepare(self->postgresql, bare_names[i], bare_sql[i], 0, NULL);

            require(PQresultStatus(result) == PGRES_COMMAND_OK, PQerrorMessage(self->postgresql));
            PQclear(result);
        }
        return;
    }
    bool ok =
        sqlite3_open(self->uri, &self->sqlite) == SQLITE_OK &&
        sqlite3_exec(self->sqlite, "PRAGMA synchronous = FULL", NULL, NULL, NULL) == SQLITE_OK;

    for (int i = 0; ok && i < BARE_COUNT; i++)
        ok = sqlite3_prepare_v2(self->sqlite, bare_sql[i], -1, &self->statements[i], NULL) ==
             SQLITE_OK;
    require(ok, sqlite3_errmsg(self->sqlite));
}

static void keep_view(bench *self, const void *text, int size)
{
    require(text && size > 0 && (size_t)size < sizeof self->stored_view, "no such view");
    memcpy(self->stored_view, text, (size_t)size + 1);
}

static void run_bare(bench *self, int which, const char *name)
{
    const char *values[] = {"jdbc", DATABASE, name, self->stored_view};
    bool is_select = which == BARE_SELECT;
    int count = which == BARE_INSERT ? 4 : 3;

    if (!self->sqlite && !self->postgresql)
        connect_bare(self);
    if (self->postgresql) {
        PGresult *result =
            PQexecPrepared(self->postgresql, bare_names[which], count, values, NULL, NULL, 0);

        require(PQresultStatus(result) == (is_select ? PGRES_TUPLES_OK : PGRES_COMMAND_OK),
                PQerrorMessage(self->postgresql));
        if (is_select)
            keep_view(self, PQgetvalue(result, 0, 0), PQgetlength(result, 0, 0));
        PQclear(result);
        return;
    }
    sqlite3_stmt *statement = self->statements[which];

    for (int i = 0; i < count; i++)
        sqlite3_bind_text(statement, i + 1, values[i], -1, SQLITE_STATIC);
    require(sqlite3_step(statement) == (is_select ? SQLITE_ROW : SQLITE_DONE),
            "a bare step failed");
    if (is_select) {
        const void *text = sqlite3_column_text(statement, 0);

        keep_view(self, text, sqlite3_column_bytes(statement, 0));
    }
    sqlite3_reset(statement);
}

static void bare_select(bench *self, const char *name, long number)
{
    (void)number;
    run_bare(self, BARE_SELECT, name);
}

static void bare_insert(bench *self, const char *prefix, long number)
{
    char name[128];

    (void)snprintf(name, sizeof name, "%s_%ld", prefix, number);
    run_bare(self, BARE_INSERT, name);
}

static void sync_directory(int parent, const char *path)
{
    int directory = openat(parent, path, O_RDONLY | O_DIRECTORY);

    require(directory >= 0 && fsync(directory) == 0 && close(directory) == 0, "cannot sync");
}

static void write_synced(int parent, const char *path, const char *text)
{
    int file = openat(parent, path, O_WRONLY | O_CREAT | O_EXCL, 0666);

    require(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text) &&
                fdatasync(file) == 0 && close(file) == 0,
            "cannot write a file");
}

static void read_schema(bench *self, const char *name, long number)
{
    tarn_table *table = NULL;

    (void)number;
    check(self, tarn_table_open(self->catalog, DATABASE, name, &table, &self->err));
    (void)snprintf(self->schema, sizeof self->schema, "%s",
                   tarn_schema_json(tarn_table_schema(table)));
    tarn_table_free(table);
}

/* The five syncs without which a power cut could lose a new table: its schema file, the three
 * directories that gain an entry, and the row. There is no marker, lock or check. */
static void bare_create(bench *self, const char *prefix, long number)
{
    char path[4096];
    char name[128];

    (void)snprintf(name, sizeof name, "%s_%ld", prefix, number);
    (void)snprintf(path, sizeof path, "%s/" DATABASE ".db/%s",
                   tarn_catalog_warehouse(self->catalog), name);
    require(mkdir(path, 0777) == 0, "cannot make a table's directory");
    int table = open(path, O_RDONLY | O_DIRECTORY);

    require(table >= 0 && mkdirat(table, "schema", 0777) == 0, "cannot make a schema's directory");
    write_synced(table, "schema/.draft", self->schema);
    require(renameat(table, "schema/.draft", table, "schema/schema-0") == 0, "cannot rename");
    sync_directory(table, "schema");
    sync_directory(table, ".");
    sync_directory(table, "..");
    close(table);
    run_bare(self, BARE_INSERT_TABLE, name);
}

/* The same between the two syncs and the removal of a crash marker, one after another. */
static void bare_marked_create(bench *self, const char *prefix, long number)
{
    char folder[4096];
    char path[4096 + 16];

    (void)snprintf(folder, sizeof folder, "%s/.tarn", tarn_catalog_warehouse(self->catalog));
    (void)snprintf(path, sizeof path, "%s/bare", folder);
    write_synced(AT_FDCWD, path, prefix);
    sync_directory(AT_FDCWD, folder);
    bare_create(self, prefix, number);
    require(unlink(path) == 0, "cannot remove a marker");
}

/* ---- Requests ---- */

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void serve(bench *self, const char *work, const char *name, long count)
{
    static const struct {
        const char *name;
        void (*run)(bench *self, const char *name, long number);
    } works[] = {
        {"get_table", get_table},       {"get_view", get_view},
        {"create_view", create_view},   {"alter_view", alter_view},
        {"create_table", create_table}, {"bare_select", bare_select},
        {"bare_insert", bare_insert},   {"read_schema", read_schema},
        {"bare_create", bare_create},   {"bare_marked_create", bare_marked_create},
    };
    size_t which = 0;

    while (strcmp(works[which].name, work) != 0)
        require(++which < sizeof works / sizeof works[0], "unknown work");
    double start = now();

    self->answer[0] = '\0';
    for (long number = 0; number < count; number++)
        works[which].run(self, name, number);
    printf("%.9f %s\n", now() - start, self->answer);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);
    tarn_options *options = NULL;
    bench self = {0};
    char work[32];
    char name[64];
    char count[16];

    require(argc == 3, "usage: bench_catalog URI WAREHOUSE");
    check(&self, tarn_options_new(&options, &self.err));
    check(&self, tarn_options_set(options, "lock.enabled", "true", &self.err));
    config.uri = self.uri = argv[1];
    config.warehouse = argv[2];
    config.options = options;
    check(&self, tarn_catalog_open(&config, &self.catalog, &self.err));
    while (scanf("%31s %63s %15s", work, name, count) == 3)
        serve(&self, work, name, strtol(count, NULL, 10));

    for (int i = 0; i < BARE_COUNT; i++)
        sqlite3_finalize(self.statements[i]);
    sqlite3_close(self.sqlite);
    PQfinish(self.postgresql);
    tarn_catalog_close(self.catalog);
    tarn_options_free(options);
    return 0;
}
