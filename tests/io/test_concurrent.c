/* Reading ahead and finishing files behind, on a store of our own whose files are made up. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/parallel.h"
#include "io/prefetch.h"
#include "support/test.h"

#define MIB (INT64_C(1) << 20)
#define READ_SIZE 100000

typedef struct made_up_store {
    int64_t bad_offset;   /* a read that takes it in fails; or -1 */
    const char *bad_path; /* cannot be finished; or NULL */
    _Atomic size_t reads;
    _Atomic int64_t bytes_read;
    _Atomic size_t finished;
    _Atomic size_t discarded;
    size_t finished_before_put;
    size_t puts;
} made_up_store;

static made_up_store store;

static uint8_t byte_at(uint64_t offset)
{
    return (uint8_t)(offset / 4096 % 251);
}

static tarn_status store_open(void *user, const char *path, void **file, int64_t *size,
                              tarn_error *err)
{
    (void)path;
    (void)err;
    *size = *size < 0 ? 0 : *size;
    *file = user;
    return TARN_OK;
}

static tarn_status store_read(void *file, uint64_t offset, void *buffer, size_t size, size_t *done,
                              tarn_error *err)
{
    (void)file;
    store.reads++;
    store.bytes_read += (int64_t)size;
    if ((uint64_t)store.bad_offset - offset < size)
        return tarn__fail(err, TARN_ERR_IO, "a bad sector");
    for (size_t at = 0, run; at < size; at += run) {
        run = MIN_OF(size - at, 4096 - (offset + at) % 4096);
        memset((uint8_t *)buffer + at, byte_at(offset + at), run);
    }
    *done = size;
    return TARN_OK;
}

static void store_close(void *file)
{
    (void)file;
}

static tarn_status store_create(void *user, const char *path, void **file, tarn_error *err)
{
    (void)err;
    *file = store.bad_path && strcmp(path, store.bad_path) == 0 ? NULL : user;
    return TARN_OK;
}

static tarn_status store_write(void *file, const void *data, size_t size, size_t *done,
                               tarn_error *err)
{
    (void)file;
    (void)data;
    (void)err;
    *done = size;
    return TARN_OK;
}

static tarn_status store_finish(void *file, tarn_error *err)
{
    store.finished++;
    return file ? TARN_OK : tarn__fail(err, TARN_ERR_IO, "the quota is used up");
}

static void store_discard(void *file)
{
    (void)file;
    store.discarded++;
}

static tarn_status store_put(void *user, const char *path, const void *data, size_t size,
                             tarn_put_mode mode, tarn_error *err)
{
    (void)user;
    (void)path;
    (void)data;
    (void)size;
    (void)mode;
    (void)err;
    store.finished_before_put = store.finished;
    store.puts++;
    return TARN_OK;
}

static tarn_status store_stat(void *user, const char *path, bool follow_link, tarn_file_info *info,
                              tarn_error *err)
{
    (void)user;
    (void)follow_link;
    (void)info;
    return tarn__fail(err, TARN_ERR_NOT_FOUND, "no %s", path);
}

static tarn_status store_list(void *user, const char *path, tarn_list_fn visit, void *visit_user,
                              tarn_error *err)
{
    (void)visit;
    (void)visit_user;
    return store_stat(user, path, false, NULL, err);
}

static tarn_status store_remove(void *user, const char *path, tarn_error *err)
{
    return store_stat(user, path, false, NULL, err);
}

static uint32_t store_concurrency(void *user, const char *path)
{
    (void)user;
    (void)path;
    return 8;
}

static void free_io(void *io)
{
    tarn_io_free(io);
}

static tarn_io *new_store(size_t struct_size)
{
    tarn_io_ops ops = {struct_size,
                       store_open,
                       store_read,
                       store_close,
                       store_create,
                       store_write,
                       store_finish,
                       store_discard,
                       store_put,
                       store_stat,
                       store_list,
                       store_remove,
                       .concurrency = store_concurrency};
    tarn_io *io;

    store = (made_up_store){.bad_offset = -1};
    assert_ok(tarn_io_new(&ops, &store, &io, &test_error));
    test_defer(free_io, io);
    return io;
}

TEST(a_file_system_from_before_the_concurrency_slot_gets_one_call_at_a_time)
{
    assert_int_equal(tarn__io_depth(new_store(offsetof(tarn_io_ops, concurrency)), "x"), 1);
    assert_int_equal(tarn__io_depth(new_store(sizeof(tarn_io_ops)), "x"), 8);
}

/* ---- Reading ---- */

static tarn_status read_and_compare(void *user, size_t item, size_t worker, tarn_error *err)
{
    const io_file *file = user;
    uint64_t offset = (uint64_t)item * READ_SIZE;
    size_t size = MIN_OF(READ_SIZE, file->size - offset);
    uint8_t bytes[READ_SIZE];
    tarn_status status = tarn__io_read(file, offset, bytes, size, err);

    (void)worker;
    for (size_t i = 0; status == TARN_OK && i < size; i += 997)
        if (bytes[i] != byte_at(offset + i))
            return tarn__fail(err, TARN_ERR_CORRUPT, "a wrong byte");
    return status;
}

/* Announces the ranges, and reads the whole file on four threads. */
static tarn_status read_through(tarn_io *io, size_t depth, int64_t size, prefetch_range *ranges,
                                size_t count, prefetch_urgency urgency)
{
    io_prefetcher *prefetcher;
    io_file file;

    assert_ok(tarn__prefetcher_new(depth, &prefetcher, &test_error));
    assert_ok(tarn__io_open(io, "file", size, &file, &test_error));
    assert_ok(tarn__prefetch_attach(prefetcher, &file, &test_error));
    assert_ok(tarn__prefetch_end(&file, 1000, &test_error));
    assert_ok(tarn__prefetch_ranges(&file, ranges, count, urgency, &test_error));

    tarn_status status = tarn__parallel_for((size_t)(size + READ_SIZE - 1) / READ_SIZE, 4,
                                            read_and_compare, &file, &test_error);

    tarn__io_close(&file);
    tarn__prefetcher_free(prefetcher);
    return status;
}

TEST(prefetch_merges_ranges_and_fetches_no_byte_twice)
{
    for (size_t round = 0; round < 4; round++) {
        tarn_io *io = new_store(sizeof(tarn_io_ops));
        /* Out of order, with gaps and overlaps, and two that are not in the file. */
        prefetch_range ranges[103] = {{-5, 10}, {5 * MIB, INT64_MAX}, {MIB, 3 * MIB}};

        for (int64_t i = 0; i < 100; i++)
            ranges[102 - i] = (prefetch_range){i * 60000, 59000};
        assert_ok(read_through(io, round % 2 ? 8 : 1, 6000000, ranges, COUNT_OF(ranges),
                               round / 2 ? PREFETCH_NOW : PREFETCH_ON_DEMAND));
        assert_int_equal(store.bytes_read, 6000000);
        assert_in_range(store.reads, 2, 16);
    }
}

TEST(prefetch_goes_on_through_a_file_that_is_larger_than_its_memory)
{
    tarn_io *io = new_store(sizeof(tarn_io_ops));

    assert_ok(
        read_through(io, 8, 200 * MIB, &(prefetch_range){0, 200 * MIB, 0, 1}, 1, PREFETCH_NOW));
    assert_int_equal(store.bytes_read, 200 * MIB);
    assert_int_equal(store.reads, 26);
}

TEST(prefetch_gives_a_failure_to_the_reader_of_those_bytes)
{
    tarn_io *io = new_store(sizeof(tarn_io_ops));

    store.bad_offset = 3 * MIB;
    assert_fails(read_through(io, 8, 6 * MIB, &(prefetch_range){0, 6 * MIB}, 1, PREFETCH_NOW),
                 TARN_ERR_IO, "a bad sector");
}

/* ---- Writing ---- */

static tarn_io *new_writer_view(void)
{
    tarn_io *view;

    assert_ok(
        tarn__io_view_for_writer(new_store(sizeof(tarn_io_ops)), "kept", 8, &view, &test_error));
    test_defer(free_io, view);
    return view;
}

TEST(a_put_follows_every_upload)
{
    tarn_io *view = new_writer_view();

    for (size_t i = 0; i < 100; i++)
        assert_ok(tarn__io_write_all(view, test_format("data/%zu", i), "x", 1, &test_error));
    assert_ok(tarn__io_put(view, "snapshot", "x", 1, TARN_PUT_CREATE, &test_error));
    assert_int_equal(store.finished_before_put, 100);
}

TEST(nothing_is_put_after_an_upload_has_failed)
{
    tarn_io *view = new_writer_view();

    store.bad_path = "data/7";
    for (size_t i = 0; i < 100; i++)
        (void)tarn__io_write_all(view, test_format("data/%zu", i), "x", 1, NULL);
    assert_fails(tarn__io_put(view, "snapshot", "x", 1, TARN_PUT_CREATE, &test_error), TARN_ERR_IO,
                 "the quota is used up");
    assert_int_equal(store.puts, 0);
    assert_int_equal(store.finished + store.discarded, 100);
}

TEST(a_writer_reads_only_the_kept_directory_from_memory)
{
    tarn_io *view = new_writer_view();
    tarn__buf text = {0};

    assert_ok(tarn__io_write_all(view, "kept/a", "ours", 4, &test_error));
    assert_ok(tarn__io_write_all(view, "kept2/a", "ours", 4, &test_error));
    assert_ok(tarn__io_read_all(view, "kept/a", 100, &text, &test_error));
    assert_string_equal((const char *)text.data, "ours");
    assert_ok(tarn__io_read_all(view, "kept2/a", 100, &text, &test_error));
    assert_int_equal(text.size, 0);
    tarn__buf_free(&text);
}
