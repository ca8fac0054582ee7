#include "io/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "io/local.h"
#include "io/mount.h"
#include "io/path.h"
#include "io/s3.h"

#define PERMISSION_BITS 0777

/* Only the built-in file system can put one file in another's place. */
static tarn_status prepare_to_replace(io_output *output, const char *path, tarn_file_kind kind,
                                      struct stat *old, tarn_error *err)
{
    io_mount mount;
    tarn_status status = tarn__io_mount(output->io, path, &mount, err);

    if (status != TARN_OK)
        return status;
    if (kind != TARN_FILE_REGULAR)
        return tarn__fail(err, TARN_ERR_INVALID, "cannot write %s: it is %s", path,
                          kind == TARN_FILE_DIRECTORY ? "a directory" : "not a regular file");
    if (mount.ops != &tarn__local_io)
        return tarn__fail(err, TARN_ERR_EXISTS, "%s already exists", path);
    output->path = realpath(tarn__path_local(path), NULL);
    if (!output->path || stat(output->path, old) != 0 || access(output->path, W_OK) != 0)
        return tarn__fail_errno(err, errno, "cannot write %s", path);
    output->replaces = true;
    return TARN_OK;
}

static tarn_status open_draft(io_output *output, const char *path, tarn_error *err)
{
    char uuid[UUID_TEXT_SIZE];
    struct stat old = {0};
    tarn_file_info info;
    tarn_status status = tarn__io_stat(output->io, path, true, &info, err);

    if (status == TARN_OK)
        status = prepare_to_replace(output, path, info.kind, &old, err);
    else if (status == TARN_ERR_NOT_FOUND)
        status = (output->path = tarn__strdup(path)) ? TARN_OK : tarn__out_of_memory(err);
    if (status != TARN_OK)
        return status;
    tarn__new_uuid(uuid);
    output->draft = tarn__format("%.*s.%s.tmp", (int)(tarn__path_name(output->path) - output->path),
                                 output->path, uuid);
    if (!output->draft)
        return tarn__out_of_memory(err);
    status = tarn__io_create(output->io, output->draft, &output->writer, err);
    if (status != TARN_OK)
        return tarn__context(err, status, "cannot write %s", path);
    if (output->replaces && chmod(output->draft, old.st_mode & PERMISSION_BITS) != 0)
        return tarn__fail_errno(err, errno, "cannot keep the permissions of %s", path);
    return TARN_OK;
}

/* An object appears only when it is whole, so it needs no draft. */
static tarn_status open_object(io_output *output, const char *path, tarn_error *err)
{
    tarn_status status = tarn__io_create(output->io, path, &output->writer, err);

    if (status == TARN_OK && output->writer.ops->create == tarn__s3_create)
        tarn__s3_allow_replacing(output->writer.handle);
    return status;
}

tarn_status tarn__output_open(tarn_io *io, const char *path, io_output *out, tarn_error *err)
{
    *out = (io_output){.io = io};
    if (!*tarn__path_name(path))
        return tarn__fail(err, TARN_ERR_INVALID, "cannot write '%s': it names no file", path);
    if (tarn__io_is_object_store(io, path))
        return open_object(out, path, err);
    return open_draft(out, path, err);
}

tarn_status tarn__output_publish(io_output *output, tarn_error *err)
{
    tarn_status status = tarn__io_finish(&output->writer, err);
    char *directory;

    if (status != TARN_OK || !output->draft)
        return status;
    directory = tarn__path_parent(output->path);
    if (!directory)
        return tarn__out_of_memory(err);
    if (!output->replaces)
        status = tarn__io_rename(output->io, output->draft, output->path, err);
    else if (rename(output->draft, output->path) != 0)
        status = tarn__fail_errno(err, errno, "cannot replace %s", output->path);
    if (status == TARN_OK) {
        free(output->draft);
        output->draft = NULL;
        status = tarn__io_sync_directory(output->io, directory, err);
    }
    free(directory);
    return status;
}

void tarn__output_free(io_output *output)
{
    tarn__io_discard(&output->writer);
    if (output->draft)
        (void)tarn__io_remove(output->io, output->draft, NULL);
    free(output->draft);
    free(output->path);
}
