#include <stdio.h>
#include <unistd.h>

#include "catalog/table.h"
#include "support/catalogs.h"
#include "support/faults.h"
#include "support/warehouse.h"

#define E (&test_error)
#define COPY_IN_SQL                                                                                \
    "SELECT database_name, table_name, property_key, property_value FROM paimon_table_properties " \
    "ORDER BY property_key"

static tarn_status make_table_with(tarn_catalog *catalog, const char *name, const char *options,
                                   uint32_t flags)
{
    tarn_table_def def = TARN_INIT(tarn_table_def);

    def.columns = "id BIGINT, payload VARIANT";
    def.options = options_of(options);
    return tarn_table_create(catalog, "d", name, &def, flags, E);
}

static tarn_status set_option(tarn_catalog *catalog, const char *name, const char *key,
                              const char *value, uint32_t flags)
{
    tarn_changes *changes = NULL;
    tarn_status status;

    assert_ok(tarn_changes_new(&changes, E));
    assert_ok(tarn_changes_set_option(changes, key, value, E));
    status = tarn_table_alter(catalog, "d", name, changes, flags, E);
    tarn_changes_free(changes);
    return status;
}

static test_site *sqlite_site(void)
{
    test_db db;

    test_db_create(&db, TEST_SQLITE);
    return site_new(&db, NULL);
}

TEST_BACKENDS(a_table_and_its_properties_go_through_life_together)
{
    test_site *site = site_new(db, "table-default.a=default;table-default.b=default");
    tarn_catalog *catalog = site->catalog;
    const tarn_table *table;
    tarn_table *none = NULL;

    assert_ok(make_table_with(catalog, "t", "b=given", 0));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "d|t|a|default\nd|t|b|given\n");
    assert_fails(make_table(catalog, "d", "t"), TARN_ERR_EXISTS, "Table d.t already exists.");
    assert_ok(make_table_with(catalog, "t", "b=again", TARN_IF_NOT_EXISTS));
    assert_fails(make_table(catalog, "no", "t"), TARN_ERR_NOT_FOUND, "Database no does not exist.");

    assert_ok(set_option(catalog, "t", "a", "set", 0));
    assert_fails(add_column(catalog, "d", "t", "id INT"), TARN_ERR_EXISTS, "d.t");
    assert_fails(set_option(catalog, "no", "a", "b", 0), TARN_ERR_NOT_FOUND, "d.no");
    assert_ok(set_option(catalog, "no", "a", "b", TARN_IF_EXISTS));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "d|t|a|set\nd|t|b|given\n");

    site_write(site, "d.db/t/bucket-0/data", "rows");
    assert_fails(tarn_table_rename(catalog, "d", "t", "X", "u", RENAME_FLAGS, NULL, E),
                 TARN_ERR_NOT_FOUND, "Database X does not exist.");
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "t", RENAME_FLAGS, NULL, E),
                 TARN_ERR_EXISTS, "d.t");
    assert_ok(tarn_table_rename(catalog, "d", "t", "e", "Mixed", RENAME_FLAGS, NULL, E));
    assert_ok(
        tarn_table_rename(catalog, "d", "t", "e", "u", RENAME_FLAGS | TARN_IF_EXISTS, NULL, E));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "e|Mixed|a|set\ne|Mixed|b|given\n");
    assert_fails(tarn_table_open(catalog, "d", "t", &none, E), TARN_ERR_NOT_FOUND,
                 "Table d.t does not exist.");
    table = table_of(catalog, "e", "Mixed");
    assert_string_equal(tarn_table_database(table), "e");
    assert_string_equal(tarn_table_name(table), "Mixed");
    assert_string_equal(tarn_table_path(table), site_path(site, "e.db/Mixed"));
    assert_int_equal(tarn_schema_id(tarn_table_schema(table)), 1);
    assert_true(test_file_exists(site_path(site, "e.db/Mixed/bucket-0/data")));

    assert_ok(tarn_table_drop(catalog, "e", "Mixed", 0, E));
    assert_fails(tarn_table_drop(catalog, "e", "Mixed", 0, E), TARN_ERR_NOT_FOUND, "e.Mixed");
    assert_ok(tarn_table_drop(catalog, "e", "Mixed", TARN_IF_EXISTS, E));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "");
    assert_int_equal(test_count_files(site->warehouse), 0);
    assert_string_equal(site->warnings, "");
}

TEST_DIALECTS(no_properties_are_written_with_sync_off)
{
    tarn_catalog *catalog = site_new(db, "sync-all-properties=false")->catalog;

    assert_ok(make_table_with(catalog, "t", "a=b", 0));
    assert_ok(set_option(catalog, "t", "c", "d", 0));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "");
}

TEST_BACKENDS(tables_and_views_share_one_namespace)
{
    tarn_catalog *catalog = site_new(db, NULL)->catalog;
    tarn_table *table = NULL;
    tarn_view *view = NULL;

    assert_ok(make_table(catalog, "d", "t"));
    assert_ok(make_view(catalog, "d", "v"));
    assert_fails(make_table(catalog, "d", "v"), TARN_ERR_EXISTS, "a view already exists");
    assert_fails(make_view(catalog, "d", "t"), TARN_ERR_EXISTS, "a table already exists");
    assert_ok(make_table_with(catalog, "v", NULL, TARN_IF_NOT_EXISTS));
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "v", RENAME_FLAGS, NULL, E),
                 TARN_ERR_EXISTS, "view");
    assert_fails(tarn_view_rename(catalog, "d", "v", "d", "t", 0, E), TARN_ERR_EXISTS, "table");
    for (uint32_t flags = 0; flags <= TARN_IF_EXISTS; flags += TARN_IF_EXISTS) {
        assert_fails(tarn_table_drop(catalog, "d", "v", flags, E), TARN_ERR_NOT_FOUND, "is a view");
        assert_fails(tarn_view_drop(catalog, "d", "t", flags, E), TARN_ERR_NOT_FOUND, "is a table");
    }
    assert_fails(tarn_table_open(catalog, "d", "v", &table, E), TARN_ERR_NOT_FOUND, "is a view");
    assert_fails(tarn_view_get(catalog, "d", "t", &view, E), TARN_ERR_NOT_FOUND, "is a table");
    assert_fails(add_column(catalog, "d", "v", "x INT"), TARN_ERR_NOT_FOUND, "is a view");
    assert_fails(add_dialect(catalog, "d", "t", "x"), TARN_ERR_NOT_FOUND, "is a table");
    assert_string_equal(tables_of(catalog, "d"), "t");
    assert_string_equal(views_of(catalog, "d"), "v");
}

TEST_DIALECTS(a_damaged_table_is_listed_explained_and_dropped)
{
    test_site *site = site_new(db, NULL);
    tarn_catalog *catalog = site->catalog;
    const char *names[] = {"cut", "empty", "gone"};
    tarn_table *table = NULL;

    for (size_t i = 0; i < 3; i++)
        assert_ok(make_table(catalog, "d", names[i]));
    site_write(site, "d.db/cut/schema/schema-1", "{\"version\" : 3, \"id\"");
    site_write(site, "d.db/empty/schema/schema-0", "");
    test_remove(site_path(site, "d.db/gone"));

    assert_string_equal(tables_of(catalog, "d"), "cut,empty,gone");
    assert_fails(tarn_table_open(catalog, "d", "cut", &table, E), TARN_ERR_CORRUPT,
                 "cut/schema/schema-1");
    assert_fails(tarn_table_open(catalog, "d", "empty", &table, E), TARN_ERR_CORRUPT,
                 "empty/schema/schema-0");
    assert_fails(tarn_table_open(catalog, "d", "gone", &table, E), TARN_ERR_CORRUPT,
                 "no schema file");
    assert_fails(tarn_table_rename(catalog, "d", "gone", "d", "x", RENAME_FLAGS, NULL, E),
                 TARN_ERR_CORRUPT, "no schema file");
    for (size_t i = 0; i < 3; i++) {
        assert_fails(add_column(catalog, "d", names[i], "x INT"), TARN_ERR_CORRUPT, names[i]);
        assert_ok(tarn_table_drop(catalog, "d", names[i], 0, E));
    }
    assert_int_equal(test_count_files(site->warehouse), 0);
}

TEST_DIALECTS(a_long_option_is_kept_whole_and_left_out_of_sql)
{
    test_site *site = site_new(db, NULL);
    tarn_table_def def = TARN_INIT(tarn_table_def);
    const char *option;

    def.columns = "payload VARIANT";
    def.options = options_of("a=b");
    def.shred = "payload.first INT";
    for (int i = 0; i < 120; i++)
        def.shred = test_format("%s, payload.key_number_%d BIGINT", def.shred, i);
    assert_ok(tarn_table_create(site->catalog, "d", "t", &def, 0, E));
    option = tarn_schema_option(tarn_table_schema(table_of(site->catalog, "d", "t")),
                                "variant.shreddingSchema");
    assert_true(strlen(option) > 5000);
    assert_contains(option, "key_number_119");
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "d|t|a|b\n");
    assert_contains(site->warnings, "variant.shreddingSchema");

    site->warnings[0] = '\0';
    assert_ok(set_option(site->catalog, "t", "a", test_format("%1001s", "x"), 0));
    assert_string_equal(test_db_text(db, COPY_IN_SQL), "");
    assert_contains(site->warnings, "option a,");
}

TEST_DIALECTS(a_wrong_warehouse_is_refused_unless_forced)
{
    test_site *site = site_new(db, NULL);
    test_site *wrong = site_of((test_site){.uri = db->uri, .warehouse = test_warehouse()});
    tarn_catalog *catalog = wrong->catalog;

    assert_ok(make_table(site->catalog, "d", "t"));
    assert_ok(make_table(site->catalog, "e", "t"));
    assert_fails(make_table(catalog, "d", "u"), TARN_ERR_INVALID, "wrong warehouse");
    assert_remedy(tarn_table_drop(catalog, "d", "t", 0, E), TARN_ERR_INVALID, TARN_REMEDY_FORCE);
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "u", RENAME_FLAGS, NULL, E),
                 TARN_ERR_INVALID, "wrong warehouse");
    assert_fails(add_column(catalog, "d", "t", "x INT"), TARN_ERR_INVALID, "wrong warehouse");
    assert_fails(tarn_database_drop(catalog, "d", TARN_CASCADE | TARN_PURGE, E), TARN_ERR_INVALID,
                 "wrong warehouse");
    assert_true(test_is_on_s3() ? !test_file_exists(wrong->warehouse)
                                : rmdir(wrong->warehouse) == 0); /* it is still empty */
    assert_ok(make_view(catalog, "d", "v"));

    assert_ok(tarn_table_drop(catalog, "d", "t", TARN_FORCE, E));
    assert_true(test_file_exists(site_path(site, "d.db/t")));
    site_write(wrong, "e.db/anything", "");
    assert_ok(make_table(catalog, "d", "u"));
}

TEST(a_drop_follows_no_link_and_reports_external_paths)
{
    test_site *site = sqlite_site();
    const char *outside = test_directory();

    test_write_file(test_format("%s/precious", outside), "x", 1);
    assert_ok(make_table_with(site->catalog, "t",
                              test_format("data-file.external-paths=file://%s", outside), 0));
    assert_int_equal(symlink(outside, site_path(site, "d.db/t/bucket-0")), 0);
    assert_ok(tarn_table_drop(site->catalog, "d", "t", 0, E));
    assert_contains(site->warnings, outside);
    assert_false(test_file_exists(site_path(site, "d.db/t")));

    assert_int_equal(symlink(outside, site_path(site, "d.db/link")), 0);
    assert_ok(make_table(site->catalog, "d", "link"));
    assert_ok(tarn_table_drop(site->catalog, "d", "link", 0, E));
    assert_false(test_file_exists(site_path(site, "d.db/link")));
    assert_int_equal(test_count_files(outside), 2);
}

TEST(files_under_a_free_name_are_never_taken_over)
{
    test_site *site = sqlite_site();
    tarn_catalog *catalog = site->catalog;
    uint64_t before;

    assert_ok(make_table(catalog, "d", "t"));
    assert_ok(make_table(catalog, "d", "kept"));
    assert_ok(tarn_table_drop(catalog, "d", "kept", TARN_KEEP_FILES, E));
    site_write(site, "d.db/notes/readme", "text");
    site_write(site, "d.db/file", "text");
    site_write(site, "d.db/history/snapshot/snapshot-1", "{}");
    before = test_hash_tree(site->warehouse);

    assert_fails(make_table(catalog, "d", "kept"), TARN_ERR_EXISTS, "d.db/kept");
    assert_fails(make_table(catalog, "d", "history"), TARN_ERR_EXISTS, "d.db/history");
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "kept", RENAME_FLAGS, NULL, E),
                 TARN_ERR_EXISTS, "d.db/kept");
    assert_fails(tarn_table_rename(catalog, "d", "t", "d", "notes", RENAME_FLAGS, NULL, E),
                 TARN_ERR_EXISTS, "d.db/notes");
    if (!test_is_on_s3()) { /* there an object and a directory may share a name */
        assert_int_not_equal(make_table(catalog, "d", "file"), TARN_OK);
        assert_fails(tarn_table_rename(catalog, "d", "t", "d", "file", RENAME_FLAGS, NULL, E),
                     TARN_ERR_EXISTS, "d.db/file");
    }
    assert_int_equal(test_hash_tree(site->warehouse), before);
    assert_string_equal(tables_of(catalog, "d"), "t");
}

/* ---- Work under a table's locks ---- */

static tarn_status count_call(void *calls, tarn_error *err)
{
    return ++*(int *)calls == 2 ? tarn_error_set(err, TARN_ERR_EXISTS, "the second call") : TARN_OK;
}

TEST_BACKENDS(locked_work_runs_only_for_the_same_table)
{
    tarn_catalog *catalog = site_new(db, NULL)->catalog;
    const tarn_table *table;
    tarn_table *fresh = NULL;
    int calls = 0;

    assert_ok(make_table(catalog, "d", "t"));
    table = table_of(catalog, "d", "t");
    assert_ok(add_column(catalog, "d", "t", "x INT"));
    assert_ok(tarn__table_locked(table, count_call, &calls, E));
    assert_fails(tarn__table_locked(table, count_call, &calls, E), TARN_ERR_EXISTS, "second call");
    assert_ok(tarn__table_open_for_write(table, (tarn_progress){0}, &fresh, E));
    assert_int_equal(tarn_schema_id(tarn_table_schema(fresh)), 1);
    tarn_table_free(fresh);

    assert_ok(tarn_table_rename(catalog, "d", "t", "d", "u", RENAME_FLAGS, NULL, E));
    assert_fails(tarn__table_locked(table, count_call, &calls, E), TARN_ERR_NOT_FOUND, "d.t");
    assert_ok(make_table_with(catalog, "t", "another=table", 0));
    assert_fails(tarn__table_locked(table, count_call, &calls, E), TARN_ERR_CONFLICT, "replaced");
    assert_fails(tarn__table_open_for_write(table, (tarn_progress){0}, &fresh, E),
                 TARN_ERR_CONFLICT, "replaced");
    assert_int_equal(calls, 2);
}

/* As pypaimon would, which takes no lock. */
static void publish_first(void *user, const char *operation, const char *path)
{
    const test_site *site = user;

    if (strcmp(operation, "put") == 0 && strstr(path, "schema-1") && !test_file_exists(path))
        site_write(site, "d.db/t/schema/schema-1",
                   test_read_file(site_path(site, "d.db/u/schema/schema-1"), NULL));
}

TEST(an_alter_that_loses_a_race_is_applied_to_the_winner)
{
    test_site *site = sqlite_site();
    faulty_io *io = faulty_io_new();
    test_site *racer =
        site_of((test_site){.uri = site->uri, .warehouse = site->warehouse, .io = io->io});
    const tarn_type *row;

    assert_ok(make_table(site->catalog, "d", "t"));
    assert_ok(make_table(site->catalog, "d", "u"));
    assert_ok(add_column(site->catalog, "d", "u", "theirs INT"));
    io->before_step = publish_first;
    io->user = site;
    assert_ok(add_column(racer->catalog, "d", "t", "ours INT"));
    row = tarn_schema_row_type(tarn_table_schema(table_of(site->catalog, "d", "t")));
    assert_string_equal(tarn_field_name(tarn_type_field(row, 2)), "theirs");
    assert_string_equal(tarn_field_name(tarn_type_field(row, 3)), "ours");
}
