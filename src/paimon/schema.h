/*
 * A table's schemas: <table>/schema/schema-<N>, pretty-printed JSON, N from 0.
 *
 * The current schema is the highest N in a listing. A file is published once and never replaced.
 * A tarn_schema is immutable; free it with tarn_schema_free(). Messages name the file or column
 * but not the table, which the caller adds.
 */
#ifndef TARN_PAIMON_SCHEMA_H
#define TARN_PAIMON_SCHEMA_H

#include <tarn/schema.h>
#include <tarn/sys/io.h>

#include "base/arena.h"
#include "paimon/json_cache.h"
#include "types/type.h"

/* The newest format of a schema file that tarn knows. */
#define NEWEST_SCHEMA_VERSION 3

#define MAX_SCHEMA_FILE_SIZE ((size_t)64 << 20)

/* In a primary key, and in a partition key. */
#define MAX_KEY_COLUMNS 1000

#define OPTION_SHREDDING "variant.shreddingSchema"
#define OPTION_SHREDDING_ALIAS "parquet.variant.shreddingSchema"

typedef struct name_list {
    const char *const *names;
    size_t count;
} name_list;

struct tarn_schema {
    shared_json shared;
    int32_t version; /* of the file format: 1 to 3 so far */
    int64_t id;
    const tarn_type *row; /* the columns; field ids are unique at any depth */
    int32_t highest_field_id;
    name_list partition_keys; /* every key names a top-level column */
    name_list primary_keys;
    tarn_options *options; /* as stored; see tarn_schema_option() for defaults */
    const char *comment;   /* or NULL */
    int64_t time_millis;
    const char *json; /* the file's bytes, unknown keys and all, NUL-terminated */
    size_t json_size;
    tarn__arena arena;
};

/* ---- Making one. Nothing here touches a file. ---- */

/* TARN_ERR_CORRUPT if `text` is not a schema; TARN_ERR_UNSUPPORTED if it is a newer Paimon's. */
tarn_status tarn__schema_parse(const char *text, size_t size, tarn_schema **out, tarn_error *err);

/*
 * Schema 0 for the caller's `def` (of any struct_size), validated. `catalog_options` may be NULL;
 * its `table-default.<key>` entries fill in the options that `def` does not give.
 */
tarn_status tarn__schema_create(const tarn_table_def *def, const tarn_options *catalog_options,
                                int64_t time_millis, tarn_schema **out, tarn_error *err);

/* The same, as the schema that replaces the table's schema `previous_id`. */
tarn_status tarn__schema_create_after(int64_t previous_id, const tarn_table_def *def,
                                      const tarn_options *catalog_options, int64_t time_millis,
                                      tarn_schema **out, tarn_error *err);

/* The schema after `old`, validated. JSON keys that tarn does not know are carried over. */
tarn_status tarn__schema_apply(const tarn_schema *old, const tarn_changes *changes,
                               bool has_snapshot, int64_t time_millis, tarn_schema **out,
                               tarn_error *err);

/* TARN_ERR_UNSUPPORTED if the schema is in a newer format, which stops all writes. */
tarn_status tarn__schema_check_version(const tarn_schema *schema, tarn_error *err);

/* ---- Files. For `branch_path`, see paths.h. ---- */

/* The ids present, ascending, in an array to free(). None if the directory is missing. */
tarn_status tarn__schema_list(tarn_io *io, const char *branch_path, int64_t **ids, size_t *count,
                              tarn_error *err);

/* TARN_ERR_NOT_FOUND if that file is missing; TARN_ERR_CORRUPT, naming it, if it is damaged. */
tarn_status tarn__schema_read(tarn_io *io, const char *branch_path, int64_t id, tarn_schema **out,
                              tarn_error *err);

/* The current schema. TARN_ERR_NOT_FOUND if there is no schema file at all. */
tarn_status tarn__schema_read_latest(tarn_io *io, const char *branch_path, tarn_schema **out,
                                     tarn_error *err);

/* The same, but parsing only a text that `cache`, which may be NULL, does not hold. */
tarn_status tarn__schema_cache_new(json_cache **out, tarn_error *err);
tarn_status tarn__schema_read_cached(tarn_io *io, const char *branch_path, json_cache *cache,
                                     tarn_schema **out, tarn_error *err);

/* Write the file durably; schema 0 with its directories. TARN_ERR_EXISTS if that id is taken. */
tarn_status tarn__schema_publish(tarn_io *io, const char *branch_path, const tarn_schema *schema,
                                 tarn_error *err);

/* ---- Reading options and keys ---- */

/* Whether the option is "true", in any case. `fallback` if it is not set. */
bool tarn__schema_flag(const tarn_schema *schema, const char *key, bool fallback);

/* Whether the option, or else `fallback` (may be NULL), is `word`, in any case. */
bool tarn__schema_option_is(const tarn_schema *schema, const char *key, const char *fallback,
                            const char *word);

/* The `bucket` option in effect. TARN_ERR_INVALID if it is not an integer. */
tarn_status tarn__schema_bucket(const tarn_schema *schema, int32_t *out, tarn_error *err);

/* The position of `name`, or -1. */
ptrdiff_t tarn__name_list_find(name_list list, const char *name);

/* ROWs of the partition columns, and of the primary key less those. NULL when out of memory. */
const tarn_type *tarn__schema_partition_type(const tarn_schema *schema, tarn__arena *arena);
const tarn_type *tarn__schema_trimmed_key_type(const tarn_schema *schema, tarn__arena *arena);

/*
 * What `sync-all-properties` copies into SQL: the options, and `primary-key`, `partition` and
 * `bucket-key` where they are not empty. The caller frees `*out`.
 */
tarn_status tarn__schema_properties(const tarn_schema *schema, tarn_options **out, tarn_error *err);

/* Another hold on a schema, to give up with tarn_schema_free(). */
static inline tarn_schema *tarn__schema_share(const tarn_schema *schema)
{
    tarn_schema *shared = (tarn_schema *)schema;

    atomic_fetch_add(&shared->shared.other_holders, 1);
    return shared;
}

#endif
