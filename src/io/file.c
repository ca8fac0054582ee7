/* The bytes of files, over any file system. */
#include "io/io.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/text.h"
#include "io/mount.h"
#include "io/s3.h"

#define COPY_CHUNK_SIZE ((size_t)4 << 20)

static tarn_status open_handle(tarn_io *io, const char *path, io_file *file, int64_t *size,
                               tarn_error *err)
{
    const tarn_bytes *copy = io->kept ? tarn__kept_files_find(io->kept, path) : NULL;
    io_mount mount;

    if (copy) {
        *file = (io_file){&tarn__kept_file_io, (void *)copy};
        *size = (int64_t)copy->size;
        return TARN_OK;
    }

    tarn_status status = tarn__io_mount(io, path, &mount, err);

    *file = (io_file){.kept = io->kept};
    if (status == TARN_OK)
        status = mount.ops->open(mount.user, path, &file->handle, size, err);
    if (status == TARN_OK)
        file->ops = mount.ops;
    return status;
}

tarn_status tarn__io_open(tarn_io *io, const char *path, int64_t expected_size, io_file *file,
                          tarn_error *err)
{
    int64_t size = expected_size < 0 ? -1 : expected_size;
    tarn_status status = open_handle(io, path, file, &size, err);

    if (status != TARN_OK)
        return status;
    file->size = (uint64_t)size;
    file->path = tarn__strdup(path);
    if (file->path && size >= 0)
        return TARN_OK;
    tarn__io_close(file);
    return size < 0 ? tarn__fail(err, TARN_ERR_IO, "the file system gave no size for %s", path)
                    : tarn__out_of_memory(err);
}

tarn_status tarn__io_read(const io_file *file, uint64_t offset, void *buffer, size_t size,
                          tarn_error *err)
{
    bool is_inside = offset <= file->size && size <= file->size - offset;
    size_t done = 1;
    size_t at = 0;

    for (; is_inside && done && at < size; at += done) {
        tarn_status status =
            file->ops->read(file->handle, offset + at, (char *)buffer + at, size - at, &done, err);

        if (status != TARN_OK)
            return status;
    }
    if (file->kept && is_inside && at == file->size)
        tarn__kept_files_add(file->kept, file->path, (tarn_bytes){buffer, size});
    if (is_inside && at == size)
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_CORRUPT, "%s is cut short: it lacks the %zu bytes at %" PRIu64,
                      file->path, size, offset);
}

void tarn__io_close(io_file *file)
{
    if (file->ops)
        file->ops->close(file->handle);
    free(file->path);
    *file = (io_file){0};
}

tarn_status tarn__io_read_all(tarn_io *io, const char *path, size_t limit, tarn__buf *out,
                              tarn_error *err)
{
    io_file file;
    tarn_status status = tarn__io_open(io, path, -1, &file, err);

    tarn__buf_clear(out);
    if (status != TARN_OK)
        return status;
    if (file.size > limit)
        status = tarn__fail(err, TARN_ERR_LIMIT, "%s has %" PRIu64 " bytes, and the limit is %zu",
                            path, file.size, limit);
    else if (!tarn__buf_extend(out, (size_t)file.size) || !tarn__buf_text(out))
        status = tarn__out_of_memory(err);
    else
        status = tarn__io_read(&file, 0, out->data, out->size, err);
    if (status != TARN_OK)
        out->size = 0;
    tarn__io_close(&file);
    return status;
}

tarn_status tarn__io_create(tarn_io *io, const char *path, io_writer *writer, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(io, path, &mount, err);

    *writer = (io_writer){.ops = mount.ops};
    if (status == TARN_OK)
        status = mount.ops->create(mount.user, path, &writer->handle, err);
    writer->is_open = status == TARN_OK;
    /* Without the memory for that, the file is finished on the writer's thread. */
    if (writer->is_open && io->uploads && tarn__io_depth(io, path) > 1)
        writer->path = tarn__strdup(path);
    writer->uploads = writer->path ? io->uploads : NULL;
    return status;
}

tarn_status tarn__io_write(io_writer *writer, const void *data, size_t size, tarn_error *err)
{
    for (size_t at = 0, done = 0; at < size; at += done) {
        tarn_status status =
            writer->ops->write(writer->handle, (const char *)data + at, size - at, &done, err);

        if (status != TARN_OK)
            return status;
        if (done == 0)
            return tarn__fail(err, TARN_ERR_IO, "the file system takes no more bytes");
        writer->size += done;
    }
    return TARN_OK;
}

tarn_status tarn__io_finish(io_writer *writer, tarn_error *err)
{
    writer->is_open = false;
    if (!writer->uploads)
        return writer->ops->finish(writer->handle, err);
    return tarn__uploads_finish(writer->uploads, writer->ops, writer->handle, writer->path,
                                writer->size, err);
}

void tarn__io_discard(io_writer *writer)
{
    if (!writer->is_open)
        return;
    writer->ops->discard(writer->handle);
    free(writer->path);
    writer->is_open = false;
}

tarn_status tarn__io_write_all(tarn_io *io, const char *path, const void *data, size_t size,
                               tarn_error *err)
{
    io_writer writer;
    tarn_status status = tarn__io_create(io, path, &writer, err);

    if (status == TARN_OK)
        status = tarn__io_write(&writer, data, size, err);
    if (status == TARN_OK)
        status = tarn__io_finish(&writer, err);
    if (status == TARN_OK && io->kept)
        tarn__kept_files_add(io->kept, path, (tarn_bytes){data, size});
    tarn__io_discard(&writer);
    return status;
}

/* The failure of an earlier file must not pass for an answer about this name. */
static tarn_status mount_for_put(tarn_io *io, const char *path, io_mount *mount, tarn_error *err)
{
    tarn_status status = tarn__io_flush(io, err);

    if (status == TARN_ERR_EXISTS || status == TARN_ERR_COMMIT_UNKNOWN)
        return tarn__error_as(err, TARN_ERR_IO);
    return status == TARN_OK ? tarn__io_mount(io, path, mount, err) : status;
}

tarn_status tarn__io_put_unseen(tarn_io *io, const char *path, const void *data, size_t size,
                                tarn_error *err)
{
    io_mount mount;
    tarn_status status = mount_for_put(io, path, &mount, err);

    if (status != TARN_OK)
        return status;
    if (tarn__io_has_keys(io, path))
        return tarn__s3_put_unseen(mount.user, path, data, size, err);
    return mount.ops->put(mount.user, path, data, size, TARN_PUT_CREATE, err);
}

tarn_status tarn__io_put(tarn_io *io, const char *path, const void *data, size_t size,
                         tarn_put_mode mode, tarn_error *err)
{
    io_mount mount;
    tarn_status status = mount_for_put(io, path, &mount, err);

    return status != TARN_OK ? status : mount.ops->put(mount.user, path, data, size, mode, err);
}

tarn_status tarn__io_copy(tarn_io *io, const char *from, const char *to, tarn_error *err)
{
    io_writer writer = {0};
    tarn__buf chunk = {0};
    io_file file;
    tarn_status status = tarn__io_open(io, from, -1, &file, err);

    if (status == TARN_OK && !tarn__buf_reserve(&chunk, MIN_OF(file.size, COPY_CHUNK_SIZE)))
        status = tarn__out_of_memory(err);
    if (status == TARN_OK)
        status = tarn__io_create(io, to, &writer, err);
    while (status == TARN_OK && writer.size < file.size) {
        size_t size = MIN_OF(file.size - writer.size, COPY_CHUNK_SIZE);

        status = tarn__io_read(&file, writer.size, chunk.data, size, err);
        if (status == TARN_OK)
            status = tarn__io_write(&writer, chunk.data, size, err);
    }
    if (status == TARN_OK)
        status = tarn__io_finish(&writer, err);
    tarn__io_discard(&writer);
    tarn__io_close(&file);
    tarn__buf_free(&chunk);
    return status;
}
