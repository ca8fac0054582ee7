/* A table's schema files. See schema.h. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "io/io.h"
#include "io/path.h"
#include "paimon/paths.h"
#include "paimon/schema.h"

tarn_status tarn__schema_list(tarn_io *io, const char *branch_path, int64_t **ids, size_t *count,
                              tarn_error *err)
{
    return tarn__folder_list_ids(io, branch_path, FOLDER_SCHEMA, ids, count, err);
}

static void release(void *schema)
{
    tarn_schema_free(schema);
}

tarn_status tarn__schema_cache_new(json_cache **out, tarn_error *err)
{
    return tarn__json_cache_new(release, out, err);
}

static tarn_status parse(json_cache *cache, tarn_str text, tarn_schema **out, tarn_error *err)
{
    *out = cache ? tarn__json_cache_find(cache, text) : NULL;
    if (*out)
        return TARN_OK;
    tarn_status status = tarn__schema_parse(text.data, text.size, out, err);

    if (status == TARN_OK && cache)
        tarn__json_cache_keep(cache, (tarn_str){(*out)->json, text.size}, &(*out)->shared);
    return status;
}

static tarn_status read_file(tarn_io *io, const char *branch_path, int64_t id, json_cache *cache,
                             tarn_schema **out, tarn_error *err)
{
    tarn__buf text = {0};
    char *path = tarn__folder_id_path(branch_path, FOLDER_SCHEMA, id, NULL);
    tarn_status status = path ? tarn__io_read_all(io, path, MAX_SCHEMA_FILE_SIZE, &text, err)
                              : tarn__out_of_memory(err);

    *out = NULL;
    if (status == TARN_OK) {
        status = parse(cache, (tarn_str){(const char *)text.data, text.size}, out, err);
        if (status == TARN_OK && (*out)->id != id) {
            status = tarn__fail(err, TARN_ERR_CORRUPT, "its \"id\" is %" PRId64, (*out)->id);
            tarn_schema_free(*out);
            *out = NULL;
        }
        if (status == TARN_ERR_CORRUPT)
            tarn__error_prefix(err, "the schema file %s is damaged", path);
    }
    tarn__buf_free(&text);
    free(path);
    return status;
}

tarn_status tarn__schema_read(tarn_io *io, const char *branch_path, int64_t id, tarn_schema **out,
                              tarn_error *err)
{
    return read_file(io, branch_path, id, NULL, out, err);
}

typedef struct latest_search {
    tarn_io *io;
    const char *branch_path;
    json_cache *cache;
    int64_t *ids;
    size_t count;
    tarn_schema *first; /* schema 0, if it has been read */
} latest_search;

/* Most tables have never been altered, so on S3 the first schema is read while they are listed. */
static tarn_status list_or_read_first(void *user, size_t step, size_t worker, tarn_error *err)
{
    latest_search *search = user;

    (void)worker;
    if (step == 0)
        return tarn__schema_list(search->io, search->branch_path, &search->ids, &search->count,
                                 err);
    (void)read_file(search->io, search->branch_path, 0, search->cache, &search->first, NULL);
    return TARN_OK;
}

tarn_status tarn__schema_read_cached(tarn_io *io, const char *branch_path, json_cache *cache,
                                     tarn_schema **out, tarn_error *err)
{
    latest_search search = {io, branch_path, cache};
    tarn_status status = tarn__io_has_keys(io, branch_path)
                             ? tarn__parallel_for(2, 2, list_or_read_first, &search, err)
                             : list_or_read_first(&search, 0, 0, err);

    *out = NULL;
    if (status != TARN_OK)
        goto done;
    if (search.count == 0) {
        status =
            tarn__fail(err, TARN_ERR_NOT_FOUND, "there is no schema file under %s", branch_path);
    } else if (search.first && search.ids[search.count - 1] == 0) {
        *out = search.first;
        search.first = NULL;
    } else {
        status = read_file(io, branch_path, search.ids[search.count - 1], cache, out, err);
    }
done:
    tarn_schema_free(search.first);
    free(search.ids);
    return status;
}

tarn_status tarn__schema_read_latest(tarn_io *io, const char *branch_path, tarn_schema **out,
                                     tarn_error *err)
{
    return tarn__schema_read_cached(io, branch_path, NULL, out, err);
}

static tarn_status ensure_directory(tarn_io *io, const char *path, tarn_error *err)
{
    tarn_status status = tarn__io_make_directory(io, path, err);

    if (status == TARN_ERR_NOT_FOUND)
        status = tarn__io_make_directories(io, NULL, path, err);
    return status == TARN_ERR_EXISTS ? TARN_OK : status;
}

typedef struct first_schema {
    tarn_io *io;
    const char *path;
    const tarn_schema *schema;
} first_schema;

static tarn_status put_first(void *user, tarn_error *err)
{
    const first_schema *first = user;

    return tarn__io_put(first->io, first->path, first->schema->json, first->schema->json_size,
                        TARN_PUT_CREATE, err);
}

/* The file and the new directories above it need not reach the disk in any order. */
static tarn_status publish_first(tarn_io *io, const char *branch_path, const char *path,
                                 const tarn_schema *schema, tarn_error *err)
{
    char *parent = tarn__path_parent(branch_path);
    char *directory = tarn__path_parent(path);
    tarn_status status =
        parent && directory ? ensure_directory(io, branch_path, err) : tarn__out_of_memory(err);

    if (status == TARN_OK)
        status = ensure_directory(io, directory, err);
    if (status == TARN_OK)
        status = tarn__io_work_and_sync(io, put_first, &(first_schema){io, path, schema},
                                        (const char *[]){branch_path, parent}, 2, err);
    free(directory);
    free(parent);
    return status;
}

tarn_status tarn__schema_publish(tarn_io *io, const char *branch_path, const tarn_schema *schema,
                                 tarn_error *err)
{
    char *path = tarn__folder_id_path(branch_path, FOLDER_SCHEMA, schema->id, NULL);

    if (!path)
        return tarn__out_of_memory(err);
    /* An alter that raced with a drop must not bring the directory back. */
    tarn_status status = schema->id == 0 ? publish_first(io, branch_path, path, schema, err)
                                         : tarn__io_put(io, path, schema->json, schema->json_size,
                                                        TARN_PUT_CREATE, err);

    free(path);
    return status;
}
