#include <stdlib.h>
#include <string.h>

#include "base/error.h"

const char *tarn_version(void)
{
    return TARN_VERSION;
}

int32_t tarn_version_number(void)
{
    return TARN_VERSION_NUMBER;
}

bool tarn_has_feature(const char *name)
{
    static const char *const features[] = {
#ifdef HAVE_MARIADB
        "mysql",
#endif
#ifdef HAVE_LIBCURL
        "s3",
#endif
        NULL};

    for (size_t i = 0; name && features[i]; i++)
        if (strcmp(name, features[i]) == 0)
            return true;
    return false;
}

const char *tarn_status_name(tarn_status status)
{
    static const char *const names[] = {
        [TARN_OK] = "ok",
        [TARN_ERR_INVALID] = "invalid",
        [TARN_ERR_NOT_FOUND] = "not_found",
        [TARN_ERR_EXISTS] = "exists",
        [TARN_ERR_NOT_EMPTY] = "not_empty",
        [TARN_ERR_CONFLICT] = "conflict",
        [TARN_ERR_UNAVAILABLE] = "unavailable",
        [TARN_ERR_LOCK_TIMEOUT] = "lock_timeout",
        [TARN_ERR_COMMIT_UNKNOWN] = "commit_unknown",
        [TARN_ERR_PERMISSION] = "permission",
        [TARN_ERR_CORRUPT] = "corrupt",
        [TARN_ERR_IO] = "io",
        [TARN_ERR_BACKEND] = "backend",
        [TARN_ERR_UNSUPPORTED] = "unsupported",
        [TARN_ERR_TYPE] = "type",
        [TARN_ERR_LIMIT] = "limit",
        [TARN_ERR_NOMEM] = "nomem",
        [TARN_ERR_CANCELLED] = "cancelled",
        [TARN_ERR_VERSION] = "version",
    };

    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown";
}

void tarn_free(void *memory)
{
    free(memory);
}
