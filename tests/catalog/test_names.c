#include "support/catalogs.h"
#include "support/warehouse.h"

#define E (&test_error)

static const char *parsed(const char *text)
{
    char *database = NULL;
    char *name = NULL;
    const char *result = "refused";

    if (tarn_name_parse(text, &database, &name, E) == TARN_OK)
        result = test_format("%s|%s", database, name);
    tarn_free(database);
    tarn_free(name);
    return result;
}

TEST(names_split_at_the_first_dot_outside_backticks)
{
    static const char *const cases[][2] = {
        {"d.t", "d|t"},        {"d.t.u", "d|t.u"},    {"`a.b`.`c.d`", "a.b|c.d"},
        {"`a``b`.c", "a`b|c"}, {"a`b.c", "a`b|c"},    {"d", "refused"},
        {"d.", "refused"},     {".t", "refused"},     {"`d.t", "refused"},
        {"`d`x.t", "refused"}, {"d.`t`x", "refused"}, {"``.t", "refused"},
        {"d.`t``", "refused"}, {"", "refused"},
    };
    char *database = NULL;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(parsed(cases[i][0]), cases[i][1]);
    assert_ok(tarn_name_parse("`a.b`", &database, NULL, E));
    assert_string_equal(database, "a.b");
    tarn_free(database);
}

TEST_BACKENDS(awkward_names_stay_as_they_are)
{
    static const char *const names[] = {
        "it's",  "\"q\"", "100%",   "a_b", "=1+1",
        "a b",   " lead", "trail ", "a.b", "`t`",
        "?1",    "--",    "é😀",     "%2F", "x';DROP TABLE paimon_tables;--",
        ".tarn", "NULL"};
    test_site *site = site_new(db, "lock.enabled=true");
    tarn_catalog *catalog = site->catalog;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *name = names[i];

        assert_ok(tarn_database_create(catalog, name, NULL, 0, E));
        assert_ok(make_table(catalog, name, name));
        assert_string_equal(tables_of(catalog, name), name);
        assert_true(test_file_exists(site_path(site, test_format("%s.db/%s/schema", name, name))));
        assert_ok(tarn_table_rename(catalog, name, name, "d", name, RENAME_FLAGS, NULL, E));
        assert_ok(make_view(catalog, name, name));
        assert_string_equal(views_of(catalog, name), name);
        assert_ok(tarn_table_drop(catalog, "d", name, 0, E));
        assert_ok(tarn_database_drop(catalog, name, TARN_CASCADE, E));
    }
    assert_string_equal(databases_of(catalog), "d,e");
}

TEST_DIALECTS(unsafe_names_are_refused)
{
    static const char *const never[] = {"",     ".",       "..",   "../x", "a/b", "/",
                                        "a\nb", "\x1b[0m", "\xff", "  ",   NULL};
    test_site *site = site_new(db, "lock.enabled=false");
    tarn_catalog *catalog = site->catalog;
    const char *longest = test_format("%0255d", 1);

    assert_ok(make_table(catalog, "d", "t"));
    for (size_t i = 0; i < sizeof never / sizeof *never; i++) {
        assert_fails(tarn_database_create(catalog, never[i], NULL, 0, E), TARN_ERR_INVALID, "name");
        assert_fails(make_table(catalog, "d", never[i]), TARN_ERR_INVALID, "name");
        assert_fails(make_view(catalog, "d", never[i]), TARN_ERR_INVALID, "name");
        assert_fails(tarn_table_rename(catalog, "d", "t", "d", never[i], RENAME_FLAGS, NULL, E),
                     TARN_ERR_INVALID, "name");
    }
    assert_fails(make_table(catalog, "d", "t$snapshots"), TARN_ERR_INVALID, "system table");
    assert_fails(tarn_table_drop(catalog, "d", "t$files", TARN_IF_EXISTS, E), TARN_ERR_INVALID,
                 "system table");
    assert_fails(make_table(catalog, "d", "s3:x"), TARN_ERR_INVALID, "':'");
    assert_ok(make_table(catalog, "d", longest));
    assert_ok(tarn_table_drop(catalog, "d", longest, 0, E));
    assert_fails(make_view(catalog, "d", test_format("%s ", longest)), TARN_ERR_LIMIT, "255");
    assert_fails(tarn_database_create(catalog, longest, NULL, 0, E), TARN_ERR_LIMIT, "252 bytes");
}

TEST_DIALECTS(an_unsafe_name_in_a_row_reaches_no_file)
{
    test_site *site = site_new(db, NULL);
    tarn_table *table = NULL;

    assert_ok(make_table(site->catalog, "e", "t"));
    test_db_exec(db, "INSERT INTO paimon_tables VALUES ('jdbc', 'd', '../e.db/t'), "
                     "('jdbc', 'd', '..')");
    assert_fails(tarn_table_open(site->catalog, "d", "../e.db/t", &table, E), TARN_ERR_INVALID,
                 "leave");
    assert_fails(tarn_table_drop(site->catalog, "d", "..", 0, E), TARN_ERR_INVALID, "leave");
    assert_ok(tarn_database_drop(site->catalog, "d", TARN_CASCADE | TARN_PURGE, E));
    assert_non_null(table_of(site->catalog, "e", "t"));
}

TEST_BACKENDS(names_that_differ_in_case_or_blanks_are_different)
{
    tarn_catalog *catalog = site_new(db, NULL)->catalog;

    assert_ok(make_table(catalog, "d", "Sales"));
    assert_ok(make_table(catalog, "d", "sales"));
    assert_ok(make_view(catalog, "d", "sales "));
    assert_ok(tarn_database_create(catalog, "D", NULL, 0, E));
    assert_ok(tarn_table_drop(catalog, "d", "sales", 0, E));
    assert_ok(tarn_database_drop(catalog, "D", TARN_CASCADE, E));
    assert_string_equal(tables_of(catalog, "d"), "Sales");
}

/* The SQL tables as Java creates them, with the server's default collation. */
static void create_paimons_tables(const test_db *db)
{
#define KEYS "(catalog_key VARCHAR(255) NOT NULL, database_name VARCHAR(255) NOT NULL, "
#define COLLATION ") CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci"
    test_db_exec(db, "CREATE TABLE paimon_tables" KEYS "table_name VARCHAR(255) NOT NULL, "
                     "PRIMARY KEY (catalog_key, database_name, table_name)" COLLATION);
    test_db_exec(db, "CREATE TABLE paimon_database_properties" KEYS "property_key VARCHAR(255), "
                     "property_value VARCHAR(1000), "
                     "PRIMARY KEY (catalog_key, database_name, property_key)" COLLATION);
    test_db_exec(db, "CREATE TABLE paimon_views" KEYS "view_name VARCHAR(255) NOT NULL, "
                     "view_schema TEXT NOT NULL, "
                     "PRIMARY KEY (catalog_key, database_name, view_name)" COLLATION);
    test_db_exec(db,
                 "CREATE TABLE paimon_distributed_locks (lock_id VARCHAR(255) NOT NULL, "
                 "acquired_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL, expire_time_seconds "
                 "BIGINT DEFAULT 0 NOT NULL, PRIMARY KEY (lock_id)" COLLATION);
}

TEST(in_paimons_mysql_tables_a_lookalike_is_refused_and_never_touched)
{
    tarn_view_def def = TARN_INIT(tarn_view_def);
    tarn_table *table = NULL;
    tarn_names *names = NULL;
    tarn_catalog *catalog;
    test_db db;

    test_db_create(&db, TEST_MYSQL);
    create_paimons_tables(&db);
    catalog = site_new(&db, NULL)->catalog;
    assert_ok(make_table(catalog, "d", "Sales"));
    assert_ok(make_view(catalog, "d", "Report"));

    assert_fails(make_table(catalog, "d", "sales"), TARN_ERR_EXISTS, "'d.Sales' already exists");
    assert_fails(make_view(catalog, "d", "Sales "), TARN_ERR_EXISTS, "collation");
    assert_fails(tarn_database_create(catalog, "D", NULL, TARN_IF_NOT_EXISTS, E), TARN_ERR_EXISTS,
                 "collation");
    assert_fails(make_table(catalog, "D", "x"), TARN_ERR_NOT_FOUND, "Database D");
    assert_fails(tarn_table_list(catalog, "D", NULL, &names, E), TARN_ERR_NOT_FOUND, "Database D");
    assert_fails(tarn_table_open(catalog, "d", "sales", &table, E), TARN_ERR_NOT_FOUND, "d.sales");
    assert_fails(tarn_table_drop(catalog, "d", "sales", 0, E), TARN_ERR_NOT_FOUND, "d.sales");
    assert_fails(tarn_view_drop(catalog, "d", "report", 0, E), TARN_ERR_NOT_FOUND, "d.report");
    assert_fails(tarn_database_drop(catalog, "D", TARN_CASCADE, E), TARN_ERR_NOT_FOUND, "D");
    def.columns = "a INT";
    def.query = test_format("SELECT %100000s", "1");
    assert_fails(tarn_view_create(catalog, "d", "report", &def, TARN_OR_REPLACE, E),
                 TARN_ERR_EXISTS, "collation");
    assert_fails(tarn_view_create(catalog, "d", "large", &def, 0, E), TARN_ERR_LIMIT, "LONGTEXT");

    assert_ok(tarn_table_rename(catalog, "d", "Sales", "d", "SALES", RENAME_FLAGS, NULL, E));
    assert_string_equal(tables_of(catalog, "d"), "SALES");
    assert_string_equal(views_of(catalog, "d"), "Report");
}

/* ---- Listings ---- */

/* Every page, with a bar after each. */
static const char *pages_of(tarn_catalog *catalog, bool of_tables, const char *like, size_t size)
{
    tarn_list_options options = TARN_INIT(tarn_list_options);
    const char *text = "";

    options.like = like;
    options.page_size = size;
    do {
        tarn_names *names = NULL;
        const char *token;

        assert_ok(
            (of_tables ? tarn_table_list : tarn_view_list)(catalog, "d", &options, &names, E));
        text = test_format("%s%s|", text, text_of_names(names));
        token = tarn_names_next_token(names);
        options.page_token = token ? test_format("%s", token) : NULL;
        tarn_names_free(names);
    } while (options.page_token);
    return text;
}

TEST_BACKENDS(listings_are_sorted_by_bytes_matched_and_paged)
{
    static const char *const cases[][2] = {
        {"a%", "a%b,a_b|ab|"},    {"a_b", "a%b,a_b|"}, {"a\\_b", "a_b|"},
        {"_", "B,z|é|"},          {"b", "|"},          {"%b", "a%b,a_b|ab|"},
        {"", "B,a%b|a_b,ab|z,é|"}};
    tarn_catalog *catalog = site_new(db, NULL)->catalog;
    tarn_list_options options = TARN_INIT(tarn_list_options);
    tarn_names *names = NULL;

    test_db_exec(db, "INSERT INTO paimon_tables VALUES ('jdbc', 'd', 'é'), ('jdbc', 'd', 'ab'), "
                     "('jdbc', 'd', 'z'), ('jdbc', 'd', 'B'), ('jdbc', 'd', 'a_b'), "
                     "('jdbc', 'd', 'a%b'), ('jdbc', 'other', 'aa')");
    test_db_exec(db, "INSERT INTO paimon_views SELECT catalog_key, database_name, table_name, '' "
                     "FROM paimon_tables");
    for (int of_tables = 0; of_tables < 2; of_tables++) {
        assert_string_equal(pages_of(catalog, of_tables, NULL, 0), "B,a%b,a_b,ab,z,é|");
        assert_string_equal(pages_of(catalog, of_tables, NULL, 6), "B,a%b,a_b,ab,z,é|");
        assert_string_equal(pages_of(catalog, of_tables, NULL, SIZE_MAX), "B,a%b,a_b,ab,z,é|");
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            assert_string_equal(pages_of(catalog, of_tables, cases[i][0], 2), cases[i][1]);
    }
    options.page_size = 1;
    options.page_token = "d";
    assert_ok(tarn_database_list(catalog, &options, &names, E));
    assert_string_equal(text_of_names(names), "e");
    assert_string_equal(tarn_names_next_token(names), "e");
    tarn_names_free(names);
    assert_fails(tarn_view_list(catalog, "X", &options, &names, E), TARN_ERR_NOT_FOUND,
                 "Database X does not exist.");
}

TEST_DIALECTS(a_page_is_found_beyond_many_names_that_do_not_match)
{
    tarn_catalog *catalog = site_new(db, NULL)->catalog;
    const char *sql = "INSERT INTO paimon_tables VALUES ('jdbc', 'd', 'a')";

    for (int i = 0; i < 1000; i++)
        sql = test_format("%s,('jdbc','d','%03d')", sql, i);
    test_db_exec(db, sql);
    assert_string_equal(pages_of(catalog, true, "_99", 4),
                        "099,199,299,399|499,599,699,799|899,999|");
}
