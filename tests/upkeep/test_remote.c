/* The calls that a server makes for remote engines. tests/cli/test_serve_rest.py has the rest. */
#include <stdio.h>

#include <tarn/remote.h>

#include "support/catalogs.h"
#include "support/warehouse.h"
#include "versions.h"

static void set_option(const tarn_table *table, const char *value)
{
    tarn_changes *changes = NULL;

    assert_ok(tarn_changes_new(&changes, &test_error));
    assert_ok(tarn_changes_set_option(changes, "k", value, &test_error));
    assert_ok(tarn_branch_alter(table, changes, &test_error));
    tarn_changes_free(changes);
}

static tarn_status reopened_origin(const writing *w, tarn_table_origin *origin)
{
    return tarn_table_get_origin(branch_of(w, NULL), origin, &test_error);
}

TEST(a_handle_never_gives_the_id_of_a_later_table_of_its_name)
{
    tarn_table_def def = {.struct_size = sizeof def, .columns = "n INT"};
    tarn_table_origin first = TARN_INIT(tarn_table_origin), later = first;
    writing *w = versioned_table(NULL, 0);

    assert_ok(tarn_table_get_origin(w->table, &first, &test_error));
    set_option(w->table, "1");
    const tarn_table *altered = branch_of(w, NULL);

    assert_ok(tarn_table_get_origin(altered, &later, &test_error));
    assert_string_equal(later.id, first.id);
    assert_int_equal(later.created_millis, tarn_schema_time_millis(tarn_table_schema(w->table)));
    assert_ok(tarn_table_drop(w->catalog, "db", "t", 0, &test_error));
    assert_fails(tarn_table_get_origin(altered, &later, &test_error), TARN_ERR_CONFLICT, "dropped");
    assert_ok(tarn_table_create(w->catalog, "db", "t", &def, 0, &test_error));
    assert_fails(tarn_table_get_origin(altered, &later, &test_error), TARN_ERR_CONFLICT, "dropped");
    assert_ok(reopened_origin(w, &later));
    assert_string_not_equal(later.id, first.id);
}

TEST(a_table_that_has_been_dropped_does_not_pass_for_an_empty_one)
{
    writing *w = versioned_table(NULL, 1);
    char *json = NULL;

    assert_ok(tarn_table_drop(w->catalog, "db", "t", 0, &test_error));
    assert_fails(tarn_snapshot_json(w->table, 0, NULL, &json, &test_error), TARN_ERR_CONFLICT,
                 "dropped");
}

TEST(a_commit_does_not_bring_a_dropped_branch_back)
{
    writing *w = versioned_table(NULL, 1);
    const char *json = test_read_file(path_in(w, "snapshot/snapshot-1"), NULL);

    assert_ok(tarn_branch_create(w->table, "b", NULL, 0, &test_error));
    const tarn_table *branch = branch_of(w, "b");

    assert_ok(tarn_snapshot_publish(branch, json, NULL, &test_error));
    assert_string_equal(rows_at(w, "b", 0, NULL), "1");
    assert_ok(tarn_branch_drop(w->table, "b", NULL, 0, NULL, &test_error));
    assert_fails(tarn_snapshot_publish(branch, json, NULL, &test_error), TARN_ERR_NOT_FOUND, "'b'");
    assert_string_equal(names_in(w, "branch"), "");
}

TEST(a_schema_stays_while_a_tag_or_a_manifest_needs_it)
{
    writing *w = versioned_table(NULL, 1);

    set_option(w->table, "1");
    add_row(w, 2);
    const char *path = path_in(w, "snapshot/snapshot-2");
    char *json = test_read_file(path, NULL);

    tag_snapshot(w, "kept", 2);
    test_remove(path);
    assert_fails(tarn_table_rollback_schema(w->table, 0, &test_error), TARN_ERR_CONFLICT, "kept");
    test_remove(path_in(w, "tag/tag-kept"));

    /* As a writer with an old handle would have it, on top of newer files. */
    *strchr(strstr(json, "\"schemaId\""), '1') = '0';
    assert_ok(tarn_snapshot_publish(w->table, json, NULL, &test_error));
    assert_fails(tarn_table_rollback_schema(w->table, 0, &test_error), TARN_ERR_CONFLICT,
                 "needs schema 1");
    assert_ok(roll_back_to(w->table, 1, NULL));
    assert_ok(tarn_table_rollback_schema(w->table, 0, &test_error));
    assert_string_equal(names_in(w, "schema"), "schema-0");
    assert_string_equal(rows_at(w, NULL, 0, NULL), "1");
}

TEST(a_branch_rolls_back_only_its_own_schemas)
{
    writing *w = versioned_table(NULL, 0);
    tarn_schema *schema = NULL;

    set_option(w->table, "main");
    assert_ok(tarn_branch_create(w->table, "b", NULL, 0, &test_error));
    set_option(branch_of(w, "b"), "branch");
    assert_ok(tarn_table_read_schema(branch_of(w, "b"), 2, &schema, &test_error));
    assert_string_equal(tarn_schema_option(schema, "k"), "branch");
    tarn_schema_free(schema);
    assert_fails(tarn_table_read_schema(w->table, 2, &schema, &test_error), TARN_ERR_NOT_FOUND,
                 "schema 2");
    assert_ok(tarn_table_rollback_schema(branch_of(w, "b"), 0, &test_error));
    assert_string_equal(names_in(w, "branch/branch-b/schema"), "schema-0");
    assert_string_equal(names_in(w, "schema"), "schema-0,schema-1");
}
