/* Folders, Parquet, expressions and saved scans, when memory or a file operation fails. */
#include <sys/stat.h>

#include "support/writing.h"

#define COLUMNS "p INT, q STRING NOT NULL, n BIGINT, r ROW<xs ARRAY<VARIANT>>, v VARIANT"
#define ROWS                                                                                       \
    "{'p':1,'q':'x','n':5,'v':{'a':5}}\n{'p':2,'q':'x','n':6,'r':{'xs':[[1]]},'v':{'a':6}}\n"

static const char *make_folder(void)
{
    const char *folder = test_directory();
    const char *json = json_of("{'v':{'a':5}}\n{'v':{'a':'bad'}}");
    const char *row = json_of("{'r':{'xs':['[1]']},'v':{'a':6}}");
    tarn_type *type = NULL;
    tarn_writer *writer = NULL;

    assert_int_equal(mkdir(test_format("%s/p=1", folder), 0777), 0);
    assert_int_equal(mkdir(test_format("%s/p=2", folder), 0777), 0);
    test_write_file(test_format("%s/p=1/a.json", folder), json, strlen(json));
    assert_ok(tarn_type_parse_columns("v VARIANT, r ROW<xs ARRAY<STRING>>", &type, &test_error));
    assert_ok(tarn_writer_open_file(NULL, test_format("%s/p=2/b.parquet", folder), type, NULL,
                                    &writer, &test_error));
    assert_ok(tarn_writer_load_text(writer, row, strlen(row), NULL, &test_error));
    assert_ok(tarn_writer_commit(writer, NULL, &test_error));
    tarn_writer_free(writer);
    tarn_type_free(type);
    return test_format("%s/p=*", folder);
}

static tarn_status skip_record(void *user, const tarn_bad_record *record, tarn_error *err)
{
    (void)user;
    (void)err;
    assert_int_equal(record->line, 2);
    return TARN_OK;
}

static writing *new_lake(void)
{
    writing *l = writing_new(COLUMNS, "partition=p,q");

    l->load.columns = options_of("n=v.a::int");
    l->load.partition = options_of("q=x");
    l->load.on_bad_record = skip_record;
    return l;
}

static tarn_status load_glob(writing *l, const char *glob)
{
    tarn_writer *writer = NULL;
    tarn_names *files = NULL;
    tarn_status status = tarn_writer_open(l->table, &l->write, &writer, &test_error);

    if (status == TARN_OK)
        status = tarn_writer_find_files(writer, glob, &files, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_load_files(writer, files, &l->load, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_commit(writer, &l->result, &test_error);
    tarn_names_free(files);
    tarn_writer_free(writer);
    return status;
}

TEST(a_load_of_a_folder_fails_cleanly_at_every_allocation)
{
    const char *glob = make_folder();
    writing *l = new_lake();
    bool was_hit = true;

    l->write.dry_run = true;
    for (size_t n = 0; was_hit; n++) {
        tarn_status status;

        fail_allocation(n);
        status = load_glob(l, glob);
        was_hit = stop_failing_allocations();
        assert_true(status == TARN_OK || was_hit);
        if (status == TARN_OK) {
            assert_int_equal(l->result.rows, 2);
            assert_int_equal(l->result.bad_records, 1);
        }
    }
    l->write.dry_run = false;
    assert_ok(load_glob(l, glob));
    assert_rows(scan_table(l->table), ROWS);
}

static tarn_status save(const writing *l, const char *path)
{
    tarn_scan_options options = {sizeof options, .threads = 1};
    tarn_scan *scan = NULL;
    tarn_status status = tarn_scan_table(l->table, &options, &scan, &test_error);

    if (status == TARN_OK)
        status = tarn_scan_save_parquet(scan, NULL, path, &test_error);
    tarn_scan_free(scan);
    return status;
}

TEST(a_saved_scan_is_whole_or_absent_whatever_fails)
{
    writing *l = new_lake();

    assert_ok(load_glob(l, make_folder()));
    for (int fails_files = 0; fails_files <= 1; fails_files++) {
        bool was_hit = true;

        for (size_t n = 0; was_hit; n += fails_files ? 1 : 5) {
            const char *folder = test_directory();
            const char *path = test_format("%s/out.parquet", folder);
            tarn_scan *scan = NULL;
            tarn_status status;

            if (fails_files)
                faulty_io_arm(l->faulty, IO_FAULT_DISK_FULL, n);
            else
                fail_allocation(n);
            status = save(l, path);
            was_hit = fails_files ? l->faulty->was_hit : stop_failing_allocations();
            faulty_io_arm(l->faulty, IO_FAULT_NONE, 0);
            assert_true(status == TARN_OK || was_hit);
            assert_int_equal(test_count_files(folder), test_file_exists(path));
            if (status != TARN_OK && !test_file_exists(path))
                continue;
            assert_ok(tarn_scan_file(NULL, path, NULL, &scan, &test_error));
            assert_rows(scan_text(scan), ROWS);
        }
    }
}
