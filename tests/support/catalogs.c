#include "support/catalogs.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tarn/migrate.h>

#include "support/faults.h"
#include "support/warehouse.h"

static void note_warning(void *user, const char *message)
{
    test_site *site = user;
    size_t used = strlen(site->warnings);

    (void)snprintf(site->warnings + used, sizeof site->warnings - used, "%s\n", message);
}

static tarn_status open_catalog(test_site *site)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);

    config.uri = site->uri;
    config.warehouse = site->warehouse;
    config.options = options_of(site->options);
    config.on_warning = note_warning;
    config.warning_user = site;
    config.backend = site->backend;
    config.io = site->io;
    return tarn_catalog_open(&config, &site->catalog, &test_error);
}

void site_open(test_site *site)
{
    assert_ok(open_catalog(site));
}

void site_close(test_site *site)
{
    tarn_catalog_close(site->catalog);
    site->catalog = NULL;
}

static void free_site(void *site)
{
    site_close(site);
    free(site);
}

test_site *site_of(test_site model)
{
    test_site *site = test_allocate(sizeof *site);

    *site = model;
    site->uri = test_format("%s", model.uri);
    site->catalog = NULL;
    site->warnings[0] = '\0';
    test_defer(free_site, site);
    site_open(site);
    return site;
}

test_site *site_new(const test_db *db, const char *options)
{
    test_site *site =
        site_of((test_site){.uri = db->uri, .warehouse = test_warehouse(), .options = options});

    assert_ok(tarn_migrate_up(site->catalog, NULL, &test_error)); /* for SQLite's lock table */
    assert_ok(tarn_database_create(site->catalog, "d", NULL, 0, &test_error));
    assert_ok(tarn_database_create(site->catalog, "e", NULL, 0, &test_error));
    return site;
}

test_site *site_again(const test_site *site, const char *options)
{
    return site_of((test_site){.uri = site->uri, .warehouse = site->warehouse, .options = options});
}

const char *site_path(const test_site *site, const char *relative)
{
    return test_format("%s/%s", site->warehouse, relative);
}

void site_write(const test_site *site, const char *relative, const char *text)
{
    char *path = test_format("%s/%s", site->warehouse, relative);

    for (char *slash = strchr(path + 1, '/'); *path == '/' && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
    test_write_file(path, text, strlen(text));
}

tarn_status make_table(tarn_catalog *catalog, const char *database, const char *name)
{
    tarn_table_def def = TARN_INIT(tarn_table_def);

    def.columns = "id BIGINT, payload VARIANT";
    return tarn_table_create(catalog, database, name, &def, 0, &test_error);
}

tarn_status make_view(tarn_catalog *catalog, const char *database, const char *name)
{
    tarn_view_def def = TARN_INIT(tarn_view_def);

    def.columns = "one INT";
    def.query = "SELECT 1";
    return tarn_view_create(catalog, database, name, &def, 0, &test_error);
}

tarn_status add_column(tarn_catalog *catalog, const char *database, const char *name,
                       const char *sql)
{
    tarn_changes *changes = NULL;
    tarn_status status = tarn_changes_new(&changes, &test_error);

    if (status == TARN_OK)
        status = tarn_changes_add_columns(changes, sql, &test_error);
    if (status == TARN_OK)
        status = tarn_table_alter(catalog, database, name, changes, 0, &test_error);
    tarn_changes_free(changes);
    return status;
}

tarn_status add_dialect(tarn_catalog *catalog, const char *database, const char *name,
                        const char *dialect)
{
    tarn_view_changes *changes = NULL;
    tarn_status status = tarn_view_changes_new(&changes, &test_error);

    if (status == TARN_OK)
        status = tarn_view_changes_add_dialect(changes, dialect, "SELECT 2", &test_error);
    if (status == TARN_OK)
        status = tarn_view_alter(catalog, database, name, changes, 0, &test_error);
    tarn_view_changes_free(changes);
    return status;
}

const char *text_of_names(const tarn_names *names)
{
    const char *text = "";

    for (size_t i = 0; i < tarn_names_count(names); i++)
        text = test_format("%s%s%s", text, i ? "," : "", tarn_names_get(names, i));
    return text;
}

const char *text_of_options(const tarn_options *options)
{
    const char *text = "";

    for (size_t i = 0; i < tarn_options_count(options); i++)
        text = test_format("%s%s%s=%s", text, i ? ";" : "", tarn_options_key(options, i),
                           tarn_options_value(options, i));
    return text;
}

static const char *take_names(tarn_names *names)
{
    const char *text = text_of_names(names);

    tarn_names_free(names);
    return text;
}

const char *databases_of(tarn_catalog *catalog)
{
    tarn_names *names = NULL;

    assert_ok(tarn_database_list(catalog, NULL, &names, &test_error));
    return take_names(names);
}

const char *tables_of(tarn_catalog *catalog, const char *database)
{
    tarn_names *names = NULL;

    assert_ok(tarn_table_list(catalog, database, NULL, &names, &test_error));
    return take_names(names);
}

const char *views_of(tarn_catalog *catalog, const char *database)
{
    tarn_names *names = NULL;

    assert_ok(tarn_view_list(catalog, database, NULL, &names, &test_error));
    return take_names(names);
}

static void free_table(void *table)
{
    tarn_table_free(table);
}

const tarn_table *table_of(tarn_catalog *catalog, const char *database, const char *name)
{
    tarn_table *table = NULL;

    assert_ok(tarn_table_open(catalog, database, name, &table, &test_error));
    test_defer(free_table, table);
    return table;
}

static void free_view(void *view)
{
    tarn_view_free(view);
}

const tarn_view *view_of(tarn_catalog *catalog, const char *database, const char *name)
{
    tarn_view *view = NULL;

    assert_ok(tarn_view_get(catalog, database, name, &view, &test_error));
    test_defer(free_view, view);
    return view;
}

pid_t site_fork(test_site *site, site_work work, size_t index, void *context)
{
    pid_t pid;
    tarn_status status;

    assert_null(site->catalog);
    (void)fflush(NULL);
    pid = fork();
    assert_true(pid >= 0);
    if (pid > 0)
        return pid;
    status = open_catalog(site);
    if (status == TARN_OK)
        status = work(site->catalog, index, context);
    if (status != TARN_OK)
        (void)fprintf(stderr, "process %zu: %s\n", index, test_error.message);
    site_close(site);
    _exit((int)status);
}

int wait_for_process(pid_t pid)
{
    int status = 0;

    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

/* The mapping starts with its own size. */
static void unmap(void *mapping)
{
    (void)munmap(mapping, *(size_t *)mapping);
}

void *shared_memory(size_t size)
{
    size_t total = size + sizeof(max_align_t);
    char *mapping = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    assert_true(mapping != MAP_FAILED);
    memcpy(mapping, &total, sizeof total);
    test_defer(unmap, mapping);
    return mapping + sizeof(max_align_t);
}
