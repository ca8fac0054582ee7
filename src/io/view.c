/* File systems that stand in front of another for the length of one job, to spare it requests. */
#include "io/io.h"

#include <stdlib.h>

#include "base/text.h"
#include "io/mount.h"

static tarn_io *new_view(tarn_io *base)
{
    tarn_io *view = malloc(sizeof *view);

    if (view)
        *view = (tarn_io){.references = 1, .is_custom = true, .base = tarn__io_retain(base)};
    return view;
}

static tarn_status hand_over(tarn_io *view, tarn_status status, tarn_io **out)
{
    *out = status == TARN_OK ? view : NULL;
    if (status != TARN_OK)
        tarn_io_free(view);
    return status;
}

tarn_status tarn__io_view_for_writer(tarn_io *io, const char *kept_directory, size_t depth,
                                     tarn_io **out, tarn_error *err)
{
    tarn_io *view = new_view(io);
    tarn_status status =
        view ? tarn__kept_files_new(kept_directory, &view->kept, err) : tarn__out_of_memory(err);

    if (status == TARN_OK && depth > 1)
        status = tarn__uploads_new(depth, &view->uploads, err);
    return hand_over(view, status, out);
}

tarn_status tarn__io_flush(tarn_io *io, tarn_error *err)
{
    return io->uploads ? tarn__uploads_flush(io->uploads, err) : TARN_OK;
}

tarn_status tarn__io_view_as_listed(tarn_io *io, const char *directory, tarn_io **out,
                                    tarn_error *err)
{
    if (!tarn__io_has_keys(io, directory)) {
        *out = tarn__io_retain(io);
        return TARN_OK;
    }

    tarn_io *view = new_view(io);

    if (view)
        view->listed = calloc(1, sizeof *view->listed);
    if (!view || !view->listed || !(view->listed->root = tarn__strdup(directory)))
        return hand_over(view, tarn__out_of_memory(err), out);

    key_listing listing = {directory, "", tarn__listed_keys_add, view->listed};

    return hand_over(view, tarn__io_list_keys(io, &listing, err), out);
}

bool tarn__io_listed_size(tarn_io *io, const char *path, uint64_t *size)
{
    return io->listed && tarn__listed_keys_size(io->listed, path, size);
}
