#include "catalog/catalog.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/remedy.h"
#include "base/sized.h"
#include "base/text.h"
#include "catalog/view_json.h"
#include "io/io.h"
#include "io/path.h"
#include "io/s3.h"
#include "paimon/schema.h"

#define DEFAULT_MAX_SLEEP_MS 8000

static tarn_status set_warehouse(tarn_catalog *catalog, const char *warehouse, tarn_error *err)
{
    tarn_status status;

    if (!warehouse)
        return TARN_OK;
    if (!*warehouse)
        return tarn__fail(err, TARN_ERR_INVALID, "the warehouse's path is empty");
    status = tarn__path_absolute(warehouse, &catalog->warehouse, err);
    if (status == TARN_OK)
        catalog->is_object_store = tarn__io_is_object_store(catalog->io, catalog->warehouse);
    return status;
}

static tarn_status read_lock_options(tarn_catalog *catalog, tarn_error *err)
{
    const char *type = tarn_options_get(catalog->options, "lock.type");
    bool is_enabled = catalog->is_object_store;
    tarn_status status = tarn__option_bool(catalog->options, "lock.enabled", &is_enabled, err);

    if (status != TARN_OK)
        return status;
    if (is_enabled)
        catalog->lock_rows = LOCK_ROW_ALWAYS;
    else if (tarn_options_get(catalog->options, "lock.enabled"))
        catalog->lock_rows = LOCK_ROW_NEVER;
    else
        catalog->lock_rows = LOCK_ROW_IF_TABLE_EXISTS;

    /* Java would commit snapshots under a lock that we cannot take. */
    if (type && catalog->lock_rows != LOCK_ROW_NEVER &&
        !tarn__equal_fold(tarn__trim(str_of(type)), "jdbc"))
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "lock.type '%s' is not supported: the only type is jdbc", type);

    catalog->max_sleep_ms = DEFAULT_MAX_SLEEP_MS;
    return tarn__option_millis(catalog->options, "lock-check-max-sleep", &catalog->max_sleep_ms,
                               err);
}

static tarn_status read_options(tarn_catalog *catalog, tarn_error *err)
{
    const char *metastore = tarn_options_get(catalog->options, "metastore");
    tarn_status status;

    if (metastore && tarn__equal_fold(tarn__trim(str_of(metastore)), "filesystem")) {
        catalog->is_filesystem = true;
        catalog->lock_rows = LOCK_ROW_NEVER;
        catalog->max_sleep_ms = DEFAULT_MAX_SLEEP_MS;
        return tarn__need_warehouse(catalog, err);
    }
    if (metastore && !tarn__equal_fold(tarn__trim(str_of(metastore)), "jdbc"))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "metastore '%s' is not supported: give jdbc or filesystem", metastore);
    catalog->syncs_properties = true;
    status =
        tarn__option_bool(catalog->options, "sync-all-properties", &catalog->syncs_properties, err);
    return status == TARN_OK ? read_lock_options(catalog, err) : status;
}

static tarn_status configure(tarn_catalog *catalog, const tarn_catalog_config *config,
                             tarn_error *err)
{
    const char *uri = config->uri ? config->uri : tarn_options_get(config->options, "uri");
    const char *warehouse =
        config->warehouse ? config->warehouse : tarn_options_get(config->options, "warehouse");
    tarn_status status;

    if (!uri)
        return tarn__fail(err, TARN_ERR_INVALID, "no URI was given for the catalog");
    catalog->on_warning = config->on_warning;
    catalog->on_advice = config->on_advice;
    catalog->warning_user = config->warning_user;
    status = tarn_options_copy(config->options, &catalog->options, err);
    if (status == TARN_OK && !config->io)
        status = tarn_io_builtin(config->options,
                                 config->credentials.fetch ? &config->credentials : NULL,
                                 &catalog->own_io, err);
    catalog->io = config->io ? config->io : catalog->own_io;
    if (status == TARN_OK)
        status = set_warehouse(catalog, warehouse, err);
    if (status == TARN_OK)
        status = read_options(catalog, err);
    if (status == TARN_OK)
        status = tarn__schema_cache_new(&catalog->schemas, err);
    if (status == TARN_OK)
        status = tarn__view_cache_new(&catalog->views, err);
    if (status == TARN_OK)
        status = tarn__sql_open(uri, catalog->options, config->backend, &catalog->sql, err);
    if (status != TARN_OK)
        return status;
    if (catalog->is_filesystem)
        tarn__sql_make_optional(catalog->sql);
    catalog->key = tarn__sql_settings(catalog->sql)->catalog_key;
    tarn__sql_set_cancel(catalog->sql, (cancel_hook){config->is_cancelled, config->cancel_user});
    tarn__s3_add_catalog(catalog->io, catalog->lock_rows == LOCK_ROW_ALWAYS);
    tarn_io_set_cancel(catalog->own_io, config->is_cancelled, config->cancel_user);
    return TARN_OK;
}

tarn_status tarn_catalog_open(const tarn_catalog_config *config, tarn_catalog **out,
                              tarn_error *err)
{
    tarn_catalog_config settings;
    tarn_catalog *catalog;
    tarn_status status;

    if (out)
        *out = NULL;
    if (!config || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "open catalog: config or out is NULL");
    status = tarn__copy_sized(&settings, sizeof settings, config, err);
    if (status != TARN_OK)
        return status;
    catalog = calloc(1, sizeof *catalog);
    if (!catalog)
        return tarn__out_of_memory(err);
    status = configure(catalog, &settings, err);
    if (status == TARN_OK)
        *out = catalog;
    else
        tarn_catalog_close(catalog);
    return status;
}

void tarn_catalog_close(tarn_catalog *catalog)
{
    if (!catalog)
        return;
    if (catalog->sql)
        tarn__sql_close(catalog->sql);
    tarn__json_cache_free(catalog->schemas);
    tarn__json_cache_free(catalog->views);
    tarn_io_free(catalog->own_io);
    tarn_options_free(catalog->options);
    free(catalog->warehouse);
    free(catalog);
}

const char *tarn_catalog_key(const tarn_catalog *catalog)
{
    return catalog ? catalog->key : NULL;
}

const char *tarn_catalog_warehouse(const tarn_catalog *catalog)
{
    return catalog ? catalog->warehouse : NULL;
}

void tarn__advise(const tarn_catalog *catalog, tarn_remedy remedy, const char *format, ...)
{
    tarn__buf message = {0};
    const char *text;
    va_list args;

    if (!catalog->on_warning && !catalog->on_advice)
        return;
    va_start(args, format);
    tarn__buf_vprintf(&message, format, args);
    va_end(args);
    text = tarn__buf_text(&message);
    if (!text)
        text = "a warning was lost: out of memory";
    if (catalog->on_advice)
        catalog->on_advice(catalog->warning_user, text, remedy);
    else
        catalog->on_warning(catalog->warning_user, text);
    tarn__buf_free(&message);
}

tarn_status tarn__need_warehouse(const tarn_catalog *catalog, tarn_error *err)
{
    if (catalog->warehouse)
        return TARN_OK;
    return tarn__fail_with_remedy(err, TARN_ERR_INVALID, TARN_REMEDY_WAREHOUSE,
                                  "this needs the tables' files, but no warehouse was given");
}

const char *tarn__database_path(const tarn_catalog *catalog, const char *database,
                                tarn__arena *arena)
{
    return tarn__arena_printf(arena, "%s/%s" DATABASE_SUFFIX, catalog->warehouse, database);
}

const char *tarn__table_path(const tarn_catalog *catalog, object_name name, tarn__arena *arena)
{
    return tarn__arena_printf(arena, "%s/%s" DATABASE_SUFFIX "/%s", catalog->warehouse,
                              name.database, name.name);
}

tarn_status tarn__check_call(const tarn_catalog *catalog, uint32_t flags, uint32_t allowed,
                             tarn_error *err)
{
    if (!catalog)
        return tarn__fail(err, TARN_ERR_INVALID, "the catalog is NULL");
    if (flags & ~allowed)
        return tarn__fail(err, TARN_ERR_INVALID, "this call does not take the flags 0x%x",
                          (unsigned)(flags & ~allowed));
    return TARN_OK;
}
