#include "paimon/enclosing.h"

#include <stdlib.h>

#include "base/remedy.h"
#include "base/text.h"
#include "io/io.h"
#include "io/path.h"
#include "io/real_path.h"
#include "paimon/paths.h"

/* To free(); NULL when out of memory. The file itself may be a link. */
static char *real_folder_of(const char *file)
{
    char buffer[PATH_MAX];
    char *parent = tarn__path_parent(tarn__path_real(file, buffer));
    char *folder = parent ? tarn__strdup(tarn__path_real(parent, buffer)) : NULL;

    free(parent);
    return folder;
}

static tarn_status has_first_schema(tarn_io *io, const char *folder, bool *exists, tarn_error *err)
{
    char *path = tarn__folder_id_path(folder, FOLDER_SCHEMA, 0, NULL);
    tarn_error cause;
    tarn_status status =
        path ? tarn__io_file_exists(io, path, exists, &cause) : tarn__out_of_memory(&cause);

    free(path);
    if (status != TARN_OK)
        *exists = false;
    if (status == TARN_ERR_UNAVAILABLE || status == TARN_ERR_CANCELLED || status == TARN_ERR_NOMEM)
        return tarn__fail_as(err, &cause);
    return TARN_OK;
}

/* Cut the last part off `folder`, unless only a root or a bucket is left. */
static bool go_up(char *folder)
{
    size_t scheme = tarn__path_scheme_size(folder);
    char *top = folder + (scheme ? scheme + 1 : 0);
    char *slash = strrchr(top + strspn(top, "/"), '/');

    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static tarn_status find_table(tarn_io *io, const char *file, const char *folder_prefix, char **out,
                              tarn_error *err)
{
    char *folder = real_folder_of(file);
    tarn_status status = TARN_OK;
    bool is_table = false;

    *out = NULL;
    if (!folder)
        return tarn__out_of_memory(err);
    if (starts_with(tarn__path_name(folder), folder_prefix)) {
        do
            status = has_first_schema(io, folder, &is_table, err);
        while (status == TARN_OK && !is_table && go_up(folder));
    }
    if (is_table)
        *out = folder;
    else
        free(folder);
    return status;
}

tarn_status tarn__table_around(tarn_io *io, const char *file, char **out, tarn_error *err)
{
    return find_table(io, file, "", out, err);
}

tarn_status tarn__table_around_data(tarn_io *io, const char *file, char **out, tarn_error *err)
{
    return find_table(io, file, "bucket-", out, err);
}
