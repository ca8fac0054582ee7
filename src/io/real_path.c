#include "io/real_path.h"

#include <stdlib.h>

#include "io/path.h"

const char *tarn__path_real(const char *path, char buffer[PATH_MAX])
{
    const char *local = tarn__path_local(path);

    return local && realpath(local, buffer) ? buffer : path;
}

const char *tarn__path_identity(const char *path, char buffer[PATH_MAX])
{
    return tarn__path_is_s3(path) ? path + tarn__path_scheme_size(path)
                                  : tarn__path_real(path, buffer);
}
