/*
 * The table options that name a place. The server deletes files on a table's behalf, and other
 * engines write them, so a client may not point a table out of its own directory.
 */
#include "serve/rest.h"

#include <string.h>

typedef enum place_kind {
    PLACE_ELSEWHERE, /* its purpose is to lead out of the table */
    PLACE_SUBFOLDER, /* a path under the table's directory */
    PLACE_NAME       /* part of the name of a file or a folder */
} place_kind;

static const struct {
    const char *key;
    place_kind kind;
} PLACES[] = {
    {"path", PLACE_ELSEWHERE},
    {"object-location", PLACE_ELSEWHERE},
    {"data-file.external-paths", PLACE_ELSEWHERE},
    {"global-index.external-path", PLACE_ELSEWHERE},
    {"blob-external-storage-path", PLACE_ELSEWHERE},
    {"metadata.iceberg.hadoop-conf-dir", PLACE_ELSEWHERE},
    {"metadata.iceberg.hive-conf-dir", PLACE_ELSEWHERE},
    {"data-file.path-directory", PLACE_SUBFOLDER},
    {"data-file.prefix", PLACE_NAME},
    {"changelog-file.prefix", PLACE_NAME},
    {"file.format", PLACE_NAME},
    {"file.compression", PLACE_NAME},
    {"file.format.per.level", PLACE_NAME},
    {"file.compression.per.level", PLACE_NAME},
    {"changelog-file.format", PLACE_NAME},
    {"changelog-file.compression", PLACE_NAME},
    {"vector.file.format", PLACE_NAME},
    {"consumer-id", PLACE_NAME},
    {"branch", PLACE_NAME},
    {"scan.tag-name", PLACE_NAME},
    {"scan.version", PLACE_NAME},
    {"incremental-between", PLACE_NAME},
    {"scan.fallback-branch", PLACE_NAME},
    {"scan.primary-branch", PLACE_NAME},
    {"scan.fallback-snapshot-branch", PLACE_NAME},
    {"scan.fallback-delta-branch", PLACE_NAME},
};

static bool stays_inside(place_kind kind, const char *value)
{
    switch (kind) {
    case PLACE_SUBFOLDER:
        return *value != '/' && !strpbrk(value, ":\\") && !strstr(value, "..");
    case PLACE_NAME:
        return !strpbrk(value, "/\\");
    default:
        return false;
    }
}

tarn_status rest_check_option(const tarn_table *table, const char *key, const char *value,
                              tarn_error *err)
{
    const char *stored = tarn_schema_option(tarn_table_schema(table), key);

    if (stored && strcmp(stored, value) == 0)
        return TARN_OK;
    for (size_t i = 0; i < REST_COUNT(PLACES); i++)
        if (strcmp(key, PLACES[i].key) == 0 && !stays_inside(PLACES[i].kind, value))
            return serve_fail(err, TARN_ERR_INVALID,
                              "option %s leads out of the table's directory, which the server "
                              "does not allow",
                              key);
    return TARN_OK;
}
