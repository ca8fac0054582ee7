/* Expiry deletes all that nothing needs, and nothing else. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <tarn/index.h>

#include "base/clock.h"
#include "catalog/table.h"
#include "index/store.h"
#include "io/io.h"
#include "paimon/snapshot.h"
#include "support/catalogs.h"
#include "support/warehouse.h"
#include "versions.h"

#define KEEP(count) ((tarn_expire_options){.keep = (count)})
#define ORPHANS ((tarn_expire_options){.orphans = true})
#define ALL_ORPHANS ((tarn_expire_options){.orphans = true, .has_orphan_age = true})

static void make_old(const char *path)
{
    const struct timespec times[] = {{1000000000}, {1000000000}};

    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static const char *old_file(const writing *w, const char *relative)
{
    test_write_file(path_in(w, relative), "old", 3);
    if (!test_is_on_s3())
        make_old(path_in(w, relative));
    return path_in(w, relative);
}

static const char *base_list_of(const writing *w, const char *tag)
{
    tarn__arena arena = {0};
    paimon_snapshot snapshot;
    const char *path;

    assert_ok(tarn__tag_read(w->table->io, w->table->path, tag, &arena, &snapshot, &test_error));
    path = path_in(w, test_format("manifest/%s", snapshot.base_list));
    tarn__arena_free(&arena);
    return path;
}

static int64_t retired_in_index(const writing *w)
{
    index_head head;

    assert_ok(tarn__head_fetch(w->table, &head, &test_error));
    return head.retired_files;
}

TEST(expiry_deletes_the_files_and_index_rows_that_only_old_snapshots_held)
{
    writing *w = versioned_table(NULL, 2);
    tarn_cleanup_result foreseen;
    uint64_t before;

    overwrite_with(w, 3);
    assert_int_equal(retired_in_index(w), 2);
    before = test_hash_tree(w->warehouse);
    assert_ok(expire_with(w->table, (tarn_expire_options){.keep = 1, .dry_run = true}));
    assert_true(test_hash_tree(w->warehouse) == before);
    foreseen = removed;
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_memory_equal(&foreseen, &removed, sizeof removed);
    assert_true(removed.snapshots == 3 && removed.data_files == 2 && removed.snapshot_id == 4);
    assert_string_equal(all_versions(w), "main@4=3\n");
    assert_int_equal(count_in(w, "bucket-0"), 1);
    assert_int_equal(retired_in_index(w), 0);
    assert_string_equal(test_read_file(path_in(w, "snapshot/EARLIEST"), NULL), "4");
    assert_ok(expire_with(w->table, ALL_ORPHANS));
    assert_int_equal(removed.orphan_files, 0);
}

TEST(the_options_decide_unless_the_caller_does)
{
    static const struct {
        const char *table;
        tarn_expire_options call;
        int64_t removed;
    } cases[] = {
        {NULL, {0}, 0},
        {"snapshot.num-retained.min=1;snapshot.num-retained.max=3", {0}, 1},
        {"snapshot.num-retained.min=2;snapshot.time-retained=1 ms", {0}, 2},
        {"snapshot.num-retained.min=1;snapshot.num-retained.max=1", {.keep = 3}, 1},
        {NULL, {.has_older_than = true}, 3},
        {"snapshot.num-retained.min=3", {.has_older_than = true}, 1},
        {NULL, {.keep = 2, .has_older_than = true}, 2},
        {NULL, {.keep = 1, .has_older_than = true, .older_than_millis = 3600000}, 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        writing *w = versioned_table(cases[i].table, 4);

        tarn__sleep_millis(2);
        assert_ok(expire_with(w->table, cases[i].call));
        assert_int_equal(removed.snapshots, cases[i].removed);
    }
}

TEST(tags_and_branches_hold_their_files_until_the_last_goes)
{
    writing *w = versioned_table(NULL, 1);

    tag_snapshot(w, "one", 0);
    assert_ok(tarn_branch_create(w->table, "b", "one", 0, &test_error));
    overwrite_with(w, 2);
    tag_snapshot(w, "two", 0);
    overwrite_with(w, 3);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_ok(tarn_tag_drop(w->table, "one", NULL, 0, &removed, &test_error));
    assert_int_equal(removed.data_files + removed.metadata_files, 0);
    assert_string_equal(all_versions(w), "main@5=3\nmain:two=2\nb@1=1\nb:one=1\n");
    assert_ok(tarn_branch_drop(w->table, "b", NULL, 0, NULL, &test_error));
    assert_ok(tarn_tag_drop(w->table, "two", NULL, 0, NULL, &test_error));
    assert_int_equal(count_in(w, "bucket-0"), 1);
    assert_ok(expire_with(w->table, ALL_ORPHANS));
    assert_int_equal(removed.orphan_files, 0);
    assert_string_equal(all_versions(w), "main@5=3\n");
}

TEST(a_tag_expires_by_its_own_time_in_any_zone)
{
    writing *w = versioned_table(NULL, 1);
    tarn_tag_options brief = {.struct_size = sizeof brief, .retain_millis = 1};
    tarn_tag_options hour = {.struct_size = sizeof hour, .retain_millis = 3600000};
    const char *snapshot = test_read_file(path_in(w, "snapshot/snapshot-1"), NULL);
    time_t west = time(NULL) - (time_t)8 * 3600;
    struct tm clock;
    const char *text;

    gmtime_r(&west, &clock);
    text = test_format("{\"tagCreateTime\":[%d,%d,%d,%d,%d],\"tagTimeRetained\":3600.000000000,%s",
                       clock.tm_year + 1900, clock.tm_mon + 1, clock.tm_mday, clock.tm_hour,
                       clock.tm_min, snapshot + 1);
    assert_ok(tarn_tag_create(w->table, "brief", &brief, 0, &test_error));
    assert_ok(tarn_tag_create(w->table, "hour", &hour, 0, &test_error));
    test_write_file(path_in(w, "tag/tag-west"), text, strlen(text));
    tarn__sleep_millis(20);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_string_equal(names_in(w, "tag"), "tag-hour,tag-west");
    make_old(path_in(w, "tag/tag-west"));
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_string_equal(names_in(w, "tag"), "tag-hour");
}

TEST(a_consumer_keeps_the_snapshots_that_it_has_yet_to_read)
{
    writing *w = versioned_table(NULL, 4);
    tarn_refs *refs;

    assert_fails(tarn_consumer_reset(w->table, "job", 6, &test_error), TARN_ERR_NOT_FOUND, "6");
    assert_ok(tarn_consumer_reset(w->table, "job", 2, &test_error));
    assert_ok(tarn_consumer_list(w->table, NULL, &refs, &test_error));
    assert_int_equal(tarn_refs_get(refs, 0)->snapshot_id, 2);
    tarn_refs_free(refs);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_int_equal(removed.snapshots, 1);
    assert_contains(w->warning, "consumer");
    test_write_file(path_in(w, "consumer/consumer-job"), "{}", 2);
    assert_fails(expire_with(w->table, KEEP(1)), TARN_ERR_CORRUPT, "consumer-job");
    assert_ok(tarn_consumer_reset(w->table, "job", 0, &test_error));
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_int_equal(removed.snapshots, 2);
}

TEST(no_file_is_deleted_while_another_tag_cannot_be_read)
{
    writing *w = versioned_table(NULL, 1);
    tarn_tag_options brief = {.struct_size = sizeof brief, .retain_millis = 1};
    uint64_t before;

    tag_snapshot(w, "dropped", 0);
    add_row(w, 2);
    tag_snapshot(w, "damaged", 0);
    overwrite_with(w, 3);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_ok(tarn_tag_create(w->table, "due", &brief, 0, &test_error));
    overwrite_with(w, 4);
    test_remove(base_list_of(w, "damaged"));
    before = test_hash_tree(w->warehouse);
    assert_fails(expire_with(w->table, KEEP(1)), TARN_ERR_CORRUPT, "tag 'damaged'");
    assert_fails(expire_with(w->table, ALL_ORPHANS), TARN_ERR_CORRUPT, "no file is deleted");
    assert_true(test_hash_tree(w->warehouse) == before);
    assert_ok(tarn_tag_drop(w->table, "dropped", NULL, 0, &removed, &test_error));
    assert_contains(w->warning, "tag 'damaged'");
    assert_int_equal(count_in(w, "bucket-0"), 4);
    assert_ok(tarn_tag_drop(w->table, "damaged", NULL, 0, NULL, &test_error));
    assert_ok(expire_with(w->table, KEEP(1)));
}

TEST(orphans_are_old_unnamed_files_in_paimons_own_folders)
{
    writing *w = versioned_table(NULL, 1);
    const char *outside = test_directory();
    const char *orphans[] = {old_file(w, "bucket-0/data-x.parquet"), old_file(w, "manifest/m"),
                             old_file(w, "snapshot/.snapshot-2.x.tmp"), old_file(w, ".rows.x.tmp")};
    const char *others[] = {old_file(w, "notes.txt"),
                            old_file(w, "bucket-0/_SUCCESS"),
                            old_file(w, "bucket-0/a.managed.blob"),
                            old_file(w, "snapshot/notes"),
                            path_in(w, "bucket-0/young.parquet"),
                            path_in(w, "bucket-1/linked"),
                            path_in(w, "index/linked"),
                            old_file(w, ".notes.tmp")};

    test_write_file(others[4], "", 0);
    assert_int_equal(symlink(outside, path_in(w, "bucket-1")), 0);
    assert_int_equal(symlink(outside, path_in(w, "index")), 0);
    old_file(w, "index/linked");
    make_old(tarn_files_get(list_files(w), 0)->path);
    assert_ok(expire_with(w->table, ORPHANS));
    assert_int_equal(removed.orphan_files, COUNT_OF(orphans));
    for (size_t i = 0; i < COUNT_OF(orphans); i++)
        assert_false(test_file_exists(orphans[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_true(test_file_exists(others[i]));
    assert_string_equal(w->warning, "");
    assert_ok(expire_with(w->table, ALL_ORPHANS));
    assert_contains(w->warning, "running writer");
    assert_false(test_file_exists(others[4]));
    assert_string_equal(all_versions(w), "main@1=1\n");
}

TEST(no_orphan_is_deleted_without_snapshots_or_with_keys_that_are_unknown)
{
    writing *w = versioned_table(NULL, 1);
    const char *path = path_in(w, "snapshot/snapshot-1");
    const char *text = test_format("{\"newList\":\"x\",%s", test_read_file(path, NULL) + 1);

    test_write_file(path, text, strlen(text));
    assert_fails(expire_with(w->table, ALL_ORPHANS), TARN_ERR_UNSUPPORTED, "does not know");
    test_remove(path);
    assert_ok(expire_with(w->table, ALL_ORPHANS));
    assert_int_equal(count_in(w, "bucket-0"), 1);
}

TEST(a_changelog_that_lacks_a_manifest_stops_the_deletion)
{
    writing *other = versioned_table(NULL, 1), *w = versioned_table(NULL, 2);
    const char *path = path_in(w, "snapshot/snapshot-2");
    const char *text =
        test_format("{\"changelogManifestList\":\"changes\",%s", test_read_file(path, NULL) + 1);
    tarn__arena arena = {0};
    paimon_snapshot snapshot;
    size_t size;

    assert_ok(tarn__snapshot_read(other->faulty->io, tarn_table_path(other->table), 1, &arena,
                                  &snapshot, &test_error));
    const char *list =
        test_read_file(path_in(other, test_format("manifest/%s", snapshot.delta_list)), &size);

    tarn__arena_free(&arena);
    test_write_file(path, text, strlen(text));
    test_write_file(path_in(w, "manifest/changes"), list, size);
    assert_fails(expire_with(w->table, KEEP(1)), TARN_ERR_CORRUPT, "manifest");
    assert_true(test_file_exists(path_in(w, "snapshot/snapshot-1")));
    test_remove(path_in(w, "manifest/changes"));
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_false(test_file_exists(path_in(w, "snapshot/snapshot-1")));
}

TEST(a_file_that_was_added_where_it_lay_is_not_deleted)
{
    writing *source = versioned_table(NULL, 1), *w = versioned_table(NULL, 0);
    const char *path = tarn_files_get(list_files(source), 0)->path;
    tarn_add_options in_place = {.struct_size = sizeof in_place, .in_place = true};
    tarn_writer *writer;

    assert_ok(tarn_writer_open(w->table, NULL, &writer, &test_error));
    assert_ok(tarn_writer_add_file(writer, path, &in_place, &test_error));
    assert_ok(tarn_writer_commit(writer, NULL, &test_error));
    tarn_writer_free(writer);
    overwrite_with(w, 2);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_true(removed.files_left == 1 && removed.data_files == 0);
    assert_true(test_file_exists(path));
}

TEST(a_stale_hint_is_mended_before_its_snapshot_goes)
{
    writing *w = versioned_table(NULL, 4);

    test_write_file(path_in(w, "snapshot/LATEST"), "1", 1);
    assert_ok(expire_with(w->table, KEEP(1)));
    assert_string_equal(test_read_file(path_in(w, "snapshot/LATEST"), NULL), "4");
}

/* ---- Another engine acts before each step ---- */

typedef struct intruder {
    writing *other;
    size_t at_step, steps;
    bool has_acted;
} intruder;

/* It holds no lock, so it moves prepared files: snapshots 2 and 3 come, and 1 and 2 expire. */
static void commit_and_expire(void *user, const char *operation, const char *path)
{
    intruder *engine = user;
    const writing *w = engine->other;

    (void)operation;
    (void)path;
    if (engine->steps++ != engine->at_step)
        return;
    engine->has_acted = true;
    test_move(path_in(w, "snapshot-3"), path_in(w, "snapshot/snapshot-3"));
    test_remove(path_in(w, "snapshot/snapshot-2"));
}

TEST(old_files_stay_when_another_engine_commits_and_expires_during_the_walk)
{
    writing *w = versioned_table(NULL, 2);
    const char *second = path_in(w, "snapshot/snapshot-2");
    const char *text = test_read_file(second, NULL);
    char *third = test_format("%s", text);

    strstr(third, "\"id\" : 2")[strlen("\"id\" : ")] = '3';
    assert_ok(expire_with(w->table, KEEP(1)));
    for (intruder engine = {w, .has_acted = true}; engine.has_acted; engine.at_step++) {
        (void)tarn__io_remove(test_builtin_io(), path_in(w, "snapshot/snapshot-3"), NULL);
        test_write_file(second, text, strlen(text));
        test_write_file(path_in(w, "snapshot-3"), third, strlen(third));
        old_file(w, "bucket-0/orphan");
        engine.steps = 0;
        engine.has_acted = false;
        w->faulty->user = &engine;
        w->faulty->before_step = commit_and_expire;
        assert_ok(expire_with(w->table, ALL_ORPHANS));
        w->faulty->before_step = NULL;
        assert_string_equal(rows_at(w, NULL, 0, NULL), "1,2");
    }
}

static void tag_without_locks(void *user, const char *operation, const char *path)
{
    const writing *w = user;

    if (strcmp(operation, "remove") == 0 && strcmp(path, path_in(w, "snapshot/snapshot-1")) == 0)
        assert_ok(tarn__io_copy(test_builtin_io(), path, path_in(w, "tag/tag-late"), &test_error));
}

TEST(a_tag_that_is_made_during_an_expiry_keeps_its_files)
{
    writing *w = versioned_table(NULL, 1);

    overwrite_with(w, 2);
    tag_snapshot(w, "newest", 0);
    w->faulty->user = w;
    w->faulty->before_step = tag_without_locks;
    assert_ok(expire_with(w->table, KEEP(1)));
    w->faulty->before_step = NULL;
    assert_string_equal(all_versions(w), "main@3=2\nmain:late=1\nmain:newest=2\n");
}
