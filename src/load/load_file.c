/* Loads files, each as JSON or as Parquet. On an object store it opens and fetches them ahead. */
#include <stdlib.h>

#include "base/text.h"
#include "io/path.h"
#include "io/prefetch.h"
#include "load/load.h"
#include "load/parquet_input.h"
#include "paimon/enclosing.h"
#include "write/notices.h"
#include "write/writer.h"

/* Of a file that is waiting for its turn. */
#define FETCHED_AHEAD ((int64_t)1 << 20)
#define MAGIC_SIZE 4

/* The files that are open at once. */
typedef struct file_window {
    tarn_writer *writer;
    const char **paths;
    io_file *files;
    size_t count;
    io_prefetcher *prefetcher; /* NULL for local files */
} file_window;

typedef struct file_cursor {
    const io_file *file;
    uint64_t offset;
} file_cursor;

static tarn_status read_file(void *user, void *buffer, size_t capacity, size_t *size,
                             tarn_error *err)
{
    file_cursor *cursor = user;

    *size = MIN_OF(capacity, cursor->file->size - cursor->offset);
    cursor->offset += *size;
    return *size ? tarn__io_read(cursor->file, cursor->offset - *size, buffer, *size, err)
                 : TARN_OK;
}

static tarn_status prefetch_start(const io_file *file, int64_t size, tarn_error *err)
{
    prefetch_range range = {0, MIN_OF(size, (int64_t)file->size), 0, (double)file->size};

    return tarn__prefetch_ranges(file, &range, 1, PREFETCH_NOW, err);
}

static tarn_status load_open_file(tarn_writer *writer, const io_file *file,
                                  const tarn_load_options *options, tarn_error *err)
{
    char magic[MAGIC_SIZE] = {0};
    file_cursor cursor = {file};
    tarn_status status =
        file->size >= MAGIC_SIZE ? tarn__io_read(file, 0, magic, MAGIC_SIZE, err) : TARN_OK;

    if (status != TARN_OK)
        return status;
    /* The second is an encrypted file's, which the footer's reader explains. */
    if (memcmp(magic, "PAR1", MAGIC_SIZE) == 0 || memcmp(magic, "PARE", MAGIC_SIZE) == 0)
        return tarn__parquet_input_load(writer, file, options, err);
    status = prefetch_start(file, INT64_MAX, err);
    if (status != TARN_OK)
        return status;
    return tarn__load_json(writer, (json_input){file->path, read_file, &cursor, file->size, true},
                           options, err);
}

static tarn_status open_file(void *user, size_t item, size_t worker, tarn_error *err)
{
    const file_window *window = user;

    (void)worker;
    return tarn__io_open(window->writer->io, window->paths[item], -1, &window->files[item], err);
}

static tarn_status load_window(file_window *window, const tarn_load_options *options,
                               tarn_error *err)
{
    tarn_status status = tarn__parallel_for(window->count, window->count, open_file, window, err);

    for (size_t i = 0; status == TARN_OK && i < window->count; i++) {
        status = tarn__prefetch_attach(window->prefetcher, &window->files[i], err);
        if (status == TARN_OK)
            status = prefetch_start(&window->files[i], FETCHED_AHEAD, err);
    }
    for (size_t i = 0; i < window->count; i++) {
        if (status == TARN_OK)
            status = load_open_file(window->writer, &window->files[i], options, err);
        tarn__io_close(&window->files[i]);
        window->files[i] = (io_file){0};
    }
    return status;
}

static tarn_str folder_of(const char *path)
{
    return (tarn_str){path, (size_t)(tarn__path_name(path) - path)};
}

/* Naming such a file is how its rows are rescued, but a shell's `*` names them too. */
static tarn_status notice_files_of_tables(tarn_writer *writer, const char **paths, size_t count,
                                          tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        char *table = NULL;

        if (i == 0 || !str_equal(folder_of(paths[i - 1]), folder_of(paths[i])))
            status = tarn__table_around_data(writer->io, paths[i], &table, err);
        if (table && tarn__notice_is_due(writer, "table", table))
            tarn__warn(writer->table->catalog,
                       "%s is a file of the Paimon table at %s, whose files also hold rows that "
                       "were deleted or rewritten; to copy a table, export its rows",
                       paths[i], table);
        free(table);
    }
    return status;
}

/* There is at least one path. */
static tarn_status load_paths(tarn_writer *writer, const char **paths, size_t count,
                              const tarn_load_options *given, tarn_error *err)
{
    size_t depth = tarn__io_depth(writer->io, paths[0]);
    file_window window = {.writer = writer};
    tarn_load_options options;
    tarn_status status = tarn__load_read_options(given, &options, err);

    if (status == TARN_OK)
        status = notice_files_of_tables(writer, paths, count, err);
    if (status != TARN_OK)
        return status;
    window.files = calloc(depth, sizeof *window.files);
    if (!window.files)
        return tarn__out_of_memory(err);
    if (depth > 1)
        status = tarn__prefetcher_new(depth, &window.prefetcher, err);
    for (size_t first = 0; status == TARN_OK && first < count; first += depth) {
        window.paths = paths + first;
        window.count = MIN_OF(depth, count - first);
        status = load_window(&window, &options, err);
    }
    tarn__prefetcher_free(window.prefetcher);
    free(window.files);
    return status;
}

tarn_status tarn_writer_load_file(tarn_writer *writer, const char *path,
                                  const tarn_load_options *options, tarn_error *err)
{
    tarn_status status = tarn__writer_enter(writer, path != NULL, err);

    if (status != TARN_OK)
        return status;
    return tarn__writer_leave(writer, load_paths(writer, &path, 1, options, err), err);
}

tarn_status tarn_writer_load_files(tarn_writer *writer, const tarn_names *files,
                                   const tarn_load_options *options, tarn_error *err)
{
    size_t count = tarn_names_count(files);
    const char **paths;
    tarn_status status = tarn__writer_enter(writer, files != NULL, err);

    if (status != TARN_OK || count == 0)
        return status;
    paths = (const char **)calloc(count, sizeof *paths);
    for (size_t i = 0; paths && i < count; i++)
        paths[i] = tarn_names_get(files, i);
    status = paths ? load_paths(writer, paths, count, options, err) : tarn__out_of_memory(err);
    free((void *)paths);
    return tarn__writer_leave(writer, status, err);
}
