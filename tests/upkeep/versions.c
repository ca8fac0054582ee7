#include "versions.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "commit/commit.h"
#include "io/io.h"
#include "support/warehouse.h"

tarn_cleanup_result removed = {.struct_size = sizeof removed};

writing *versioned_table(const char *options, int count)
{
    writing *w = writing_new("n INT", options);

    for (int n = 1; n <= count; n++)
        add_row(w, n);
    return w;
}

void add_row(writing *w, int n)
{
    assert_ok(load(w, test_format("{'n':%d}", n)));
}

void overwrite_with(writing *w, int n)
{
    tarn_table *table;
    table_commit *commit;
    commit_result result;

    assert_ok(tarn__table_open_for_write(w->table, (tarn_progress){0}, &table, &test_error));
    assert_ok(
        tarn__commit_new(table, &(commit_spec){.kind = COMMIT_OVERWRITE}, &commit, &test_error));
    assert_ok(tarn__commit_remove_partitions(commit, NULL, NULL, &test_error));
    add_row(w, n);
    assert_ok(tarn__commit_publish(commit, &result, &test_error));
    tarn__commit_free(commit);
    tarn_table_free(table);
}

static void free_table(void *table)
{
    tarn_table_free(table);
}

const tarn_table *branch_of(const writing *w, const char *name)
{
    tarn_table *branch;

    assert_ok(tarn_table_open_branch(w->table, name, &branch, &test_error));
    test_defer(free_table, branch);
    return branch;
}

const char *rows_at(const writing *w, const char *branch, int64_t snapshot, const char *tag)
{
    tarn_scan_options options = {
        .struct_size = sizeof options, .select = "n", .snapshot = snapshot, .tag = tag};
    const char *text, *rows = "";
    tarn_scan *scan;

    options.threads = 1;
    assert_ok(tarn_scan_table(branch_of(w, branch), &options, &scan, &test_error));
    text = scan_text(scan);
    for (int n = 1; n < 100; n++) {
        char row[16];

        (void)snprintf(row, sizeof row, ":%d}", n);
        for (const char *at = strstr(text, row); at; at = strstr(at + 1, row))
            rows = test_format("%s%s%d", rows, *rows ? "," : "", n);
    }
    return rows;
}

static const char *versions_of(const writing *w, const char *name)
{
    const tarn_table *branch = branch_of(w, name);
    const char *text = "";
    tarn_history *history;
    tarn_refs *tags;

    assert_ok(tarn_table_history(branch, &history, &test_error));
    for (size_t i = 0; i < tarn_history_snapshot_count(history); i++) {
        int64_t id = tarn_history_snapshot(history, i)->id;

        text = test_format("%s%s@%" PRId64 "=%s\n", text, name, id, rows_at(w, name, id, NULL));
    }
    tarn_history_free(history);
    assert_ok(tarn_tag_list(branch, NULL, &tags, &test_error));
    for (size_t i = 0; i < tarn_refs_count(tags); i++) {
        const char *tag = tarn_refs_get(tags, i)->name;

        text = test_format("%s%s:%s=%s\n", text, name, tag, rows_at(w, name, 0, tag));
    }
    tarn_refs_free(tags);
    return text;
}

const char *all_versions(const writing *w)
{
    const char *text = versions_of(w, "main");
    tarn_refs *branches;

    assert_ok(tarn_branch_list(w->table, NULL, &branches, &test_error));
    for (size_t i = 0; i < tarn_refs_count(branches); i++)
        text = test_format("%s%s", text, versions_of(w, tarn_refs_get(branches, i)->name));
    tarn_refs_free(branches);
    return text;
}

const char *path_in(const writing *w, const char *relative)
{
    return test_format("%s/%s", tarn_table_path(w->table), relative);
}

const char *names_in(const writing *w, const char *folder)
{
    tarn__arena arena = {0};
    const char *names = "";
    io_entry *entries;
    size_t count;

    assert_ok(tarn__io_list_sorted(w->table->io, path_in(w, folder), &arena, &entries, &count,
                                   &test_error));
    for (size_t i = 0; i < count; i++)
        names = test_format("%s%s%s", names, i ? "," : "", entries[i].name);
    tarn__arena_free(&arena);
    return names;
}

size_t count_in(const writing *w, const char *folder)
{
    return test_count_files(path_in(w, folder));
}

void tag_snapshot(const writing *w, const char *name, int64_t snapshot)
{
    tarn_tag_options options = {.struct_size = sizeof options, .snapshot = snapshot};

    assert_ok(tarn_tag_create(w->table, name, &options, 0, &test_error));
}

void move_to_branch(writing *w, const char *branch, int64_t first)
{
    for (int64_t id = first;; id++) {
        const char *from = path_in(w, test_format("snapshot/snapshot-%" PRId64, id));

        if (!test_file_exists(from))
            break;
        test_move(from, path_in(w, test_format("branch/branch-%s/snapshot/snapshot-%" PRId64,
                                               branch, id)));
    }
    test_remove(path_in(w, "snapshot/LATEST"));
}

tarn_status expire_with(const tarn_table *table, tarn_expire_options options)
{
    options.struct_size = sizeof options;
    return tarn_table_expire(table, &options, &removed, &test_error);
}

tarn_status roll_back_to(const tarn_table *table, int64_t snapshot, const char *tag)
{
    tarn_rollback_options options = {
        .struct_size = sizeof options, .snapshot = snapshot, .tag = tag};

    return tarn_table_rollback(table, &options, &removed, &test_error);
}
