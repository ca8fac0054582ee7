#include "io/path.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

size_t tarn__path_scheme_size(const char *path)
{
    size_t size = 0;

    if (!ascii_is_letter(path[0]))
        return 0;
    while (ascii_is_letter(path[size]) || ascii_is_digit(path[size]) ||
           (path[size] && strchr("+-.", path[size])))
        size++;
    return starts_with(path + size, ":/") ? size : 0;
}

const char *tarn__path_local(const char *path)
{
    size_t scheme = tarn__path_scheme_size(path);

    if (scheme == 0)
        return path;
    if (!tarn__equal_fold((tarn_str){path, scheme}, "file"))
        return NULL;
    path += scheme + 1;
    if (starts_with(path, "//localhost/"))
        return path + strlen("//localhost");
    if (starts_with(path, "///"))
        return path + 2;
    return starts_with(path, "//") ? NULL : path;
}

const char *tarn__path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *tarn__path_join(const char *directory, const char *name)
{
    tarn__buf path = {0};

    tarn__buf_append_text(&path, directory);
    if (!tarn__ends_with(directory, "/"))
        tarn__buf_append_byte(&path, '/');
    tarn__buf_append_text(&path, name);
    return tarn__buf_take(&path);
}

static size_t without_trailing_slashes(const char *path, size_t size)
{
    while (size > 1 && path[size - 1] == '/')
        size--;
    return size;
}

char *tarn__path_parent(const char *path)
{
    size_t size = without_trailing_slashes(path, strlen(path));

    while (size > 0 && path[size - 1] != '/')
        size--;
    return size ? tarn__strndup(path, without_trailing_slashes(path, size)) : tarn__strdup(".");
}

bool tarn__path_is_s3(const char *path)
{
    tarn_str scheme = {path, tarn__path_scheme_size(path)};

    return tarn__equal_fold(scheme, "s3") || tarn__equal_fold(scheme, "s3a");
}

/* Hadoop and some stores tidy a key's parts and others do not, so they would find different files.
 */
static tarn_status check_s3_location(const char *path, tarn_error *err)
{
    const char *part = path + tarn__path_scheme_size(path) + 1;

    part += strspn(part, "/");
    if (!*part || strcspn(part, ":@") < strcspn(part, "/")) /* unquoted: it may hold a password */
        return tarn__fail(err, TARN_ERR_INVALID, S3_LOCATION_RULE);
    while (part[strspn(part, "/")]) {
        size_t size = strcspn(part, "/");

        if (size <= 2 && strspn(part, ".") == size)
            return tarn__fail(err, TARN_ERR_INVALID, "%s has a part that is empty, '.' or '..'",
                              path);
        part += size + (part[size] != '\0');
    }
    return TARN_OK;
}

tarn_status tarn__path_absolute(const char *path, char **out, tarn_error *err)
{
    const char *local = tarn__path_local(path);

    *out = NULL;
    if (tarn__path_is_s3(path) && check_s3_location(path, err) != TARN_OK)
        return TARN_ERR_INVALID;
    if (local && local[0] != '/') {
        char *current = getcwd(NULL, 0);

        if (!current)
            return tarn__fail_errno(err, errno, "cannot find the current directory");
        while (starts_with(local, "./"))
            local += 1 + strspn(local + 1, "/");
        *out = tarn__path_join(current, strcmp(local, ".") == 0 ? "" : local);
        free(current);
    } else {
        *out = tarn__strdup(local ? local : path);
    }
    if (!*out)
        return tarn__out_of_memory(err);
    (*out)[without_trailing_slashes(*out, strlen(*out))] = '\0';
    return TARN_OK;
}
