/*
 * One append that loads, parks rows, copies a file in and commits, with a fault at each step in
 * turn. It is then all there or not there at all, and only a kill may leave a file behind.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/backends.h"
#include "support/warehouse.h"
#include "support/writing.h"

#define COLUMNS "p INT, v VARIANT"
#define OPTIONS "partition=p;variant.inferShreddingSchema=true;manifest.merge-min-count=2"
#define LOADED "{\"p\":1,\"v\":{\"a\":1}}\n{\"p\":2,\"v\":[2]}\n"
#define ADDED "{\"p\":1,\"v\":3}\n"

typedef struct sweep {
    writing *lake;
    const char *file;
    size_t appends; /* that are known to be committed */
    size_t file_count;
} sweep;

static tarn_status append(const sweep *s, const tarn_table *table)
{
    tarn_writer *writer = NULL;
    tarn_status status = tarn_writer_open(table, &s->lake->write, &writer, &test_error);

    if (status == TARN_OK)
        status = tarn_writer_load_text(writer, LOADED, strlen(LOADED), NULL, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_add_file(writer, s->file, NULL, &test_error);
    if (status == TARN_OK)
        status = tarn_writer_commit(writer, NULL, &test_error);
    tarn_writer_free(writer);
    return status;
}

static sweep start_sweep(writing *l)
{
    sweep s = {l, test_format("%s/file.parquet", test_directory())};
    tarn_writer *writer = NULL;

    assert_ok(tarn_writer_open_file(NULL, s.file, tarn_schema_row_type(tarn_table_schema(l->table)),
                                    NULL, &writer, &test_error));
    assert_ok(tarn_writer_load_text(writer, ADDED, strlen(ADDED), NULL, &test_error));
    assert_ok(tarn_writer_commit(writer, NULL, &test_error));
    tarn_writer_free(writer);
    l->write.buffer_size = 8000;
    s.file_count = test_count_files(tarn_table_path(l->table));
    return s;
}

static void assert_whole(const sweep *s)
{
    tarn__buf *wanted = new_buffer();

    for (size_t i = 0; i < s->appends; i++)
        tarn__buf_append_text(wanted, LOADED ADDED);
    assert_rows_in_any_order(scan_table(s->lake->table), tarn__buf_text(wanted));
}

static void check_outcome(sweep *s, tarn_status status)
{
    size_t file_count = test_count_files(tarn_table_path(s->lake->table));

    s->appends += status == TARN_OK;
    if (status != TARN_OK)
        assert_int_equal(file_count, s->file_count);
    s->file_count = file_count;
}

TEST(an_append_fails_cleanly_at_every_file_step)
{
    static const io_fault faults[] = {IO_FAULT_LOST_REPLY, IO_FAULT_DISK_FULL};

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        sweep s = start_sweep(writing_new(COLUMNS, "partition=p"));
        faulty_io *faulty = s.lake->faulty;
        bool was_hit = true;

        /* A table that grows takes more steps, so stop at the first success past the commit. */
        for (size_t step = 0; was_hit && s.appends < 12; step++) {
            tarn_status status;

            faulty_io_arm(faulty, faults[i], step);
            status = append(&s, s.lake->table);
            was_hit = faulty->was_hit;
            faulty_io_arm(faulty, IO_FAULT_NONE, 0);
            assert_true(was_hit || status == TARN_OK);
            check_outcome(&s, status);
        }
        faulty->is_choppy = true;
        assert_ok(append(&s, s.lake->table));
        s.appends++;
        assert_whole(&s);
    }
}

TEST(an_append_fails_cleanly_at_every_allocation)
{
    size_t stride = test_size("TARN_TEST_SCALE", 1) > 1 ? 1 : 13;
    sweep s = start_sweep(writing_new(COLUMNS, OPTIONS));
    bool was_hit = true;

    for (size_t n = 0; was_hit; n += stride) {
        tarn_status status;

        fail_allocation(n);
        status = append(&s, s.lake->table);
        was_hit = stop_failing_allocations();
        check_outcome(&s, status);
        if (status == TARN_OK) {
            assert_whole(&s);
            writing_create_table(s.lake, test_format("t%zu", n), COLUMNS, OPTIONS);
            s = (sweep){s.lake, s.file, 0, 1};
        } else {
            assert_true(was_hit);
        }
    }
}

static bool stop_at_count(void *user, const tarn_progress_report *report)
{
    (void)report;
    return (*(int *)user)-- > 0;
}

TEST(an_append_can_be_cancelled_at_every_report)
{
    sweep s = start_sweep(writing_new(COLUMNS, OPTIONS));
    tarn_status status = TARN_ERR_CANCELLED;
    int left;
    int reports = 0;

    s.lake->write.progress = (tarn_progress){stop_at_count, &left};
    s.lake->write.threads = 2;
    for (; status == TARN_ERR_CANCELLED; reports++) {
        left = reports;
        status = append(&s, s.lake->table);
        check_outcome(&s, status);
    }
    assert_ok(status);
    assert_true(reports > 4);
    assert_whole(&s);
}

/* Whether a process of its own was killed before that step. */
static bool append_until_killed(const sweep *s, size_t step)
{
    int status = 0;
    pid_t child = fork();

    assert_true(child >= 0);
    if (child == 0) {
        writing *own = writing_open(s->lake->uri, s->lake->warehouse,
                                    (tarn_catalog_config){.io = s->lake->faulty->io});

        if (tarn_table_open(own->catalog, "db", "t", &own->table, NULL) != TARN_OK)
            _exit(1);
        faulty_io_arm(s->lake->faulty, IO_FAULT_KILL, step);
        _exit(append(s, own->table) != TARN_OK);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status);
}

TEST(an_append_is_whole_or_absent_after_a_kill_at_every_file_step)
{
    sweep s = start_sweep(writing_new(COLUMNS, OPTIONS));
    writing *l = s.lake;
    tarn_catalog_config config = {sizeof config, l->uri, l->warehouse};
    bool was_killed = true;

    for (size_t step = 0; was_killed && s.appends < 4; step++) {
        /* SQLite must not be open across a fork. */
        tarn_table_free(l->table);
        tarn_catalog_close(l->catalog);
        was_killed = append_until_killed(&s, step);
        assert_ok(tarn_catalog_open(&config, &l->catalog, &test_error));
        assert_ok(tarn_table_open(l->catalog, "db", "t", &l->table, &test_error));
        s.appends = (size_t)tarn_files_snapshot(list_files(l));
        assert_whole(&s);
    }
    assert_true(s.appends > 0);
    assert_ok(append(&s, l->table));
    s.appends++;
    assert_whole(&s);
}

TEST(a_lost_connection_never_loses_or_doubles_an_append)
{
    static test_backend wrapper;
    test_db db;
    sweep s;
    writing *l;

    test_db_create(&db, TEST_POSTGRESQL);
    test_backend_init(&wrapper, db.uri);
    l = writing_open(db.uri, test_warehouse(), (tarn_catalog_config){.backend = &wrapper.backend});
    writing_create_table(l, "t", COLUMNS, OPTIONS);
    s = start_sweep(l);
    for (long step = 1; step == 1 || (wrapper.fired && s.appends < 25); step++) {
        test_backend_arm(&wrapper, TEST_SQL_DROP_AFTER, step);
        check_outcome(&s, append(&s, l->table));
    }
    test_backend_arm(&wrapper, TEST_SQL_ERROR, 0);
    assert_true(s.appends > 0);
    assert_whole(&s);
}
