/**
 * Variant values, as Apache Parquet encodes them: reading, building, JSON, paths, casts,
 * shredding and the inference of shredding types. Nothing here needs a catalog.
 *
 * A `tarn_variant` is a view: it owns nothing, is copied by assignment, and lives as long as the
 * bytes under it. Get one from tarn_variant_open(), from a builder or from another view. Reading
 * neither copies nor allocates, and any number of threads may read the same bytes.
 *
 * `err` may be NULL everywhere. Outputs are written only on success unless a comment says more.
 */
#ifndef TARN_VARIANT_H
#define TARN_VARIANT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/core.h>
#include <tarn/options.h>
#include <tarn/types.h>
#include <tarn/value.h>

TARN_BEGIN_DECLS

/** The most bytes in a value, and in its metadata. Past it, calls fail with TARN_ERR_LIMIT. */
#define TARN_VARIANT_MAX_SIZE ((size_t)128 << 20)

/** The most objects and arrays that may lie one inside another. */
#define TARN_VARIANT_MAX_DEPTH 1000

/** A view of a Variant's bytes, or of a part of them. */
typedef struct tarn_variant {
    const uint8_t *metadata; /**< the dictionary of keys, shared by all parts of one document */
    size_t metadata_size;
    const uint8_t *value;
    size_t value_size;
    uint32_t hints; /**< what the library knows about the bytes; 0 is always right */
} tarn_variant;

/**
 * The type of a Variant value. The first 21 are the encoding's primitive type ids. A short string
 * is a STRING.
 */
typedef enum tarn_variant_tag {
    TARN_VARIANT_NULL = 0,
    TARN_VARIANT_TRUE = 1,
    TARN_VARIANT_FALSE = 2,
    TARN_VARIANT_INT8 = 3,
    TARN_VARIANT_INT16 = 4,
    TARN_VARIANT_INT32 = 5,
    TARN_VARIANT_INT64 = 6,
    TARN_VARIANT_DOUBLE = 7,
    TARN_VARIANT_DECIMAL4 = 8,
    TARN_VARIANT_DECIMAL8 = 9,
    TARN_VARIANT_DECIMAL16 = 10,
    TARN_VARIANT_DATE = 11,
    TARN_VARIANT_INSTANT = 12,         /**< microseconds since the epoch, in UTC */
    TARN_VARIANT_LOCAL_TIMESTAMP = 13, /**< microseconds, in no time zone */
    TARN_VARIANT_FLOAT = 14,
    TARN_VARIANT_BINARY = 15,
    TARN_VARIANT_STRING = 16,
    TARN_VARIANT_TIME = 17,
    TARN_VARIANT_INSTANT_NANOS = 18,
    TARN_VARIANT_LOCAL_TIMESTAMP_NANOS = 19,
    TARN_VARIANT_UUID = 20,
    TARN_VARIANT_OBJECT = 64,
    TARN_VARIANT_ARRAY = 65
} tarn_variant_tag;

/** Flags, to be joined with `|`. Each function says which it takes, and refuses the others. */
enum {
    TARN_VARIANT_KEEP_LAST_KEY = 1, /**< of an object's repeated keys, keep the last */
    TARN_VARIANT_PRETTY = 2,        /**< JSON on many lines, indented by two spaces */
    TARN_VARIANT_TRY = 4            /**< a cast that fails gives null */
};

/* ---- Reading ---- */

/**
 * Check untrusted bytes and make a view of them, in time linear in their size.
 *
 * Bytes after the end of either part are left out of the view. Keys may come in any order, as
 * they do from DuckDB and Paimon 2.0. Only such objects, and very long keys, make it allocate.
 * Errors: TARN_ERR_CORRUPT, with the offset; TARN_ERR_UNSUPPORTED for a later version or an
 *   unknown type id; TARN_ERR_LIMIT.
 */
TARN_API tarn_status tarn_variant_open(const void *metadata, size_t metadata_size,
                                       const void *value, size_t value_size, tarn_variant *out,
                                       tarn_error *err);

/** As tarn_variant_open(), for metadata followed directly by its value. */
TARN_API tarn_status tarn_variant_open_joined(const void *bytes, size_t size, tarn_variant *out,
                                              tarn_error *err);

/** The type of the value. */
TARN_API tarn_variant_tag tarn_variant_get_tag(const tarn_variant *variant);

/** A name for messages, such as "int16" or "object". Never NULL. */
TARN_API const char *tarn_variant_tag_name(tarn_variant_tag tag);

/** The fields of an object or the elements of an array; otherwise 0. */
TARN_API size_t tarn_variant_count(const tarn_variant *variant);

/** Find a field. False if it is missing, or for a non-object. `out` may be `object`. */
TARN_API bool tarn_variant_find(const tarn_variant *object, const char *key, size_t key_size,
                                tarn_variant *out);

/** A field by position. False past the end, or for a non-object. Either output may be NULL. */
TARN_API bool tarn_variant_field_at(const tarn_variant *object, size_t index, tarn_str *key,
                                    tarn_variant *out);

/** An element by position. False past the end, or for a non-array. `out` may be `array`. */
TARN_API bool tarn_variant_element(const tarn_variant *array, size_t index, tarn_variant *out);

/* Each of these getters fails with TARN_ERR_TYPE for any other type, a Variant null included. */

/** Read a boolean. */
TARN_API tarn_status tarn_variant_as_bool(const tarn_variant *variant, bool *out, tarn_error *err);

/** Read an integer of any width. */
TARN_API tarn_status tarn_variant_as_int64(const tarn_variant *variant, int64_t *out,
                                           tarn_error *err);

/** Read a decimal, at its stored scale, or an integer. */
TARN_API tarn_status tarn_variant_as_decimal(const tarn_variant *variant, tarn_decimal *out,
                                             tarn_error *err);

/** Read a float. */
TARN_API tarn_status tarn_variant_as_float(const tarn_variant *variant, float *out,
                                           tarn_error *err);

/** Read a double or a float. */
TARN_API tarn_status tarn_variant_as_double(const tarn_variant *variant, double *out,
                                            tarn_error *err);

/** Read a string. It points into the value, and does not end in NUL. */
TARN_API tarn_status tarn_variant_as_string(const tarn_variant *variant, tarn_str *out,
                                            tarn_error *err);

/** Read a binary. It points into the value. */
TARN_API tarn_status tarn_variant_as_binary(const tarn_variant *variant, tarn_bytes *out,
                                            tarn_error *err);

/** Read a date, as days since 1970. */
TARN_API tarn_status tarn_variant_as_date(const tarn_variant *variant, int32_t *out,
                                          tarn_error *err);

/** Read a time, as nanoseconds since midnight. */
TARN_API tarn_status tarn_variant_as_time(const tarn_variant *variant, int64_t *out,
                                          tarn_error *err);

/** Read an instant, stored in microseconds or nanoseconds. */
TARN_API tarn_status tarn_variant_as_instant(const tarn_variant *variant, tarn_timestamp *out,
                                             tarn_error *err);

/** Read a local timestamp, stored in microseconds or nanoseconds. */
TARN_API tarn_status tarn_variant_as_local_timestamp(const tarn_variant *variant,
                                                     tarn_timestamp *out, tarn_error *err);

/** Read a UUID. */
TARN_API tarn_status tarn_variant_as_uuid(const tarn_variant *variant, uint8_t out[16],
                                          tarn_error *err);

/** Read any value that is not an object or an array. */
TARN_API tarn_status tarn_variant_as_value(const tarn_variant *variant, tarn_value *out,
                                           tarn_error *err);

/* These fail with TARN_ERR_NOT_FOUND if the key is missing, and TARN_ERR_TYPE for a non-object. */

/** Read an object's field as tarn_variant_as_bool() does. */
TARN_API tarn_status tarn_variant_field_bool(const tarn_variant *object, const char *key, bool *out,
                                             tarn_error *err);

/** Read an object's field as tarn_variant_as_int64() does. */
TARN_API tarn_status tarn_variant_field_int64(const tarn_variant *object, const char *key,
                                              int64_t *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_decimal() does. */
TARN_API tarn_status tarn_variant_field_decimal(const tarn_variant *object, const char *key,
                                                tarn_decimal *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_float() does. */
TARN_API tarn_status tarn_variant_field_float(const tarn_variant *object, const char *key,
                                              float *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_double() does. */
TARN_API tarn_status tarn_variant_field_double(const tarn_variant *object, const char *key,
                                               double *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_string() does. */
TARN_API tarn_status tarn_variant_field_string(const tarn_variant *object, const char *key,
                                               tarn_str *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_binary() does. */
TARN_API tarn_status tarn_variant_field_binary(const tarn_variant *object, const char *key,
                                               tarn_bytes *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_date() does. */
TARN_API tarn_status tarn_variant_field_date(const tarn_variant *object, const char *key,
                                             int32_t *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_time() does. */
TARN_API tarn_status tarn_variant_field_time(const tarn_variant *object, const char *key,
                                             int64_t *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_instant() does. */
TARN_API tarn_status tarn_variant_field_instant(const tarn_variant *object, const char *key,
                                                tarn_timestamp *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_local_timestamp() does. */
TARN_API tarn_status tarn_variant_field_local_timestamp(const tarn_variant *object, const char *key,
                                                        tarn_timestamp *out, tarn_error *err);

/** Read an object's field as tarn_variant_as_uuid() does. */
TARN_API tarn_status tarn_variant_field_uuid(const tarn_variant *object, const char *key,
                                             uint8_t out[16], tarn_error *err);

/**
 * Write JSON: exact numbers, ISO 8601 times, base64 for binary, and NaN and the infinities in
 * quotes. `flags` may hold TARN_VARIANT_PRETTY.
 *
 * `*out` ends in a NUL that `*size` does not count; free it with tarn_free(). `size` may be NULL.
 */
TARN_API tarn_status tarn_variant_to_json(const tarn_variant *variant, uint32_t flags, char **out,
                                          size_t *size, tarn_error *err);

/* ---- Building ---- */

/**
 * Builds one Variant after another. It reuses its memory, so it stops allocating once it has seen
 * values of the same size and keys.
 *
 * Use it from one thread at a time. After a begin, key, add or end call fails, later ones do
 * nothing and return the same status, and tarn_variant_builder_finish() gives the message. So it is
 * enough to check that last call.
 */
typedef struct tarn_variant_builder tarn_variant_builder;

/**
 * Create a builder. `flags` may hold TARN_VARIANT_KEEP_LAST_KEY; without it a repeated key is
 * TARN_ERR_INVALID.
 */
TARN_API tarn_status tarn_variant_builder_new(uint32_t flags, tarn_variant_builder **out,
                                              tarn_error *err);

/** Free a builder, with the value that it last built. Accepts NULL. */
TARN_API void tarn_variant_builder_free(tarn_variant_builder *builder);

/** Forget a value that is half built, and any failure. */
TARN_API void tarn_variant_builder_reset(tarn_variant_builder *builder);

/**
 * Take the value. The builder is then ready for the next, whether this one failed or not.
 *
 * `*out` points into the builder, and lasts until its next finish, parse or canonicalize call.
 */
TARN_API tarn_status tarn_variant_builder_finish(tarn_variant_builder *builder, tarn_variant *out,
                                                 tarn_error *err);

/** Start an object. Give a key before each value, then call tarn_variant_end(). */
TARN_API tarn_status tarn_variant_begin_object(tarn_variant_builder *builder);

/** Start an array. Add its elements, then call tarn_variant_end(). */
TARN_API tarn_status tarn_variant_begin_array(tarn_variant_builder *builder);

/** End the innermost object or array. */
TARN_API tarn_status tarn_variant_end(tarn_variant_builder *builder);

/** Name the next value of an object. Keys may come in any order, and must be UTF-8. */
TARN_API tarn_status tarn_variant_add_key(tarn_variant_builder *builder, const char *key,
                                          size_t size);

/** Add a Variant null. */
TARN_API tarn_status tarn_variant_add_null(tarn_variant_builder *builder);

/** Add a boolean. */
TARN_API tarn_status tarn_variant_add_bool(tarn_variant_builder *builder, bool value);

/** Add an integer, under the narrowest tag that holds it. */
TARN_API tarn_status tarn_variant_add_int64(tarn_variant_builder *builder, int64_t value);

/** Add a decimal, under the narrowest tag that holds it. */
TARN_API tarn_status tarn_variant_add_decimal(tarn_variant_builder *builder, tarn_decimal value);

/** Add a float. */
TARN_API tarn_status tarn_variant_add_float(tarn_variant_builder *builder, float value);

/** Add a double. */
TARN_API tarn_status tarn_variant_add_double(tarn_variant_builder *builder, double value);

/** Add a string, which must be UTF-8. */
TARN_API tarn_status tarn_variant_add_string(tarn_variant_builder *builder, const char *text,
                                             size_t size);

/** Add a binary. */
TARN_API tarn_status tarn_variant_add_binary(tarn_variant_builder *builder, const void *bytes,
                                             size_t size);

/** Add a date, as days since 1970. */
TARN_API tarn_status tarn_variant_add_date(tarn_variant_builder *builder, int32_t days);

/** Add a time, as nanoseconds since midnight. It must be whole microseconds. */
TARN_API tarn_status tarn_variant_add_time(tarn_variant_builder *builder, int64_t nanos);

/** Add an instant. It is stored in microseconds unless it needs nanoseconds. */
TARN_API tarn_status tarn_variant_add_instant(tarn_variant_builder *builder, tarn_timestamp value);

/** Add a local timestamp. It is stored in microseconds unless it needs nanoseconds. */
TARN_API tarn_status tarn_variant_add_local_timestamp(tarn_variant_builder *builder,
                                                      tarn_timestamp value);

/** Add a UUID. */
TARN_API tarn_status tarn_variant_add_uuid(tarn_variant_builder *builder, const uint8_t uuid[16]);

/** Add a scalar of any kind, as the function for that kind would. */
TARN_API tarn_status tarn_variant_add_value(tarn_variant_builder *builder, const tarn_value *value);

/** Add a scalar under a chosen tag, such as 1 as INT64. TARN_ERR_TYPE if the tag cannot hold it. */
TARN_API tarn_status tarn_variant_add_tagged(tarn_variant_builder *builder, const tarn_value *value,
                                             tarn_variant_tag tag);

/** Add a copy of another Variant, with its tags as they are. */
TARN_API tarn_status tarn_variant_add_variant(tarn_variant_builder *builder,
                                              const tarn_variant *variant);

/**
 * Turn one JSON document into a Variant. `*out` is valid as after tarn_variant_builder_finish().
 *
 * An integer takes the narrowest tag that holds it. Any other number of up to 38 digits and no
 * exponent is a decimal with the scale that it was written in. The rest are doubles.
 * Errors: TARN_ERR_INVALID or TARN_ERR_LIMIT, with the line and the column.
 */
TARN_API tarn_status tarn_variant_parse_json(tarn_variant_builder *builder, const char *json,
                                             size_t size, tarn_variant *out, tarn_error *err);

/**
 * As tarn_variant_parse_json(), for text that holds documents one after another, such as JSON
 * Lines. Start with `*offset` at 0; each call moves it on.
 *
 * Errors: also TARN_ERR_NOT_FOUND, once only white space is left.
 */
TARN_API tarn_status tarn_variant_parse_json_next(tarn_variant_builder *builder, const char *json,
                                                  size_t size, size_t *offset, tarn_variant *out,
                                                  tarn_error *err);

/**
 * The canonical form, for hashing and equality: equal values have equal metadata and equal value
 * bytes, whatever their dictionaries, the width and scale of their exact numbers, the unit of
 * their timestamps, or the sign of a zero. `*out` is valid as after tarn_variant_builder_finish().
 */
TARN_API tarn_status tarn_variant_canonicalize(tarn_variant_builder *builder,
                                               const tarn_variant *variant, tarn_variant *out,
                                               tarn_error *err);

/* ---- Paths and casts ---- */

/** A compiled path. It never changes, so threads may share it. */
typedef struct tarn_variant_path tarn_variant_path;

/**
 * Compile `$` followed by any of `.name`, `[0]`, `['name']` and `["name"]`.
 *
 * A bare name runs to the next `.` or `[`. A quote inside a quoted name is doubled.
 * Errors: TARN_ERR_INVALID, with the position. `*out` is then NULL.
 */
TARN_API tarn_status tarn_variant_path_parse(const char *text, tarn_variant_path **out,
                                             tarn_error *err);

/** Free a compiled path. Accepts NULL. */
TARN_API void tarn_variant_path_free(tarn_variant_path *path);

/** Follow a path. False if a step is missing or meets the wrong kind of value. */
TARN_API bool tarn_variant_find_path(const tarn_variant *variant, const tarn_variant_path *path,
                                     tarn_variant *out);

/**
 * As tarn_type_parse(), for the type of a cast. There, as in Spark, a bare `timestamp` is an
 * instant and `timestamp_ntz` is a local one.
 *
 * Errors: also TARN_ERR_INVALID for a type that no Variant can be cast to.
 */
TARN_API tarn_status tarn_variant_cast_type_parse(const char *sql, tarn_type **out,
                                                  tarn_error *err);

/**
 * SQL's `variant_get`: follow a path and cast to a scalar type as Spark 4 does in UTC.
 *
 * A missing path and a Variant null give a null value. `flags` may hold TARN_VARIANT_TRY, which
 * makes this `try_variant_get`. Text in `*out` points into `variant` or into `*storage`. `*storage`
 * is always set, usually to NULL; free it with tarn_free().
 * Errors: TARN_ERR_TYPE if the cast fails; TARN_ERR_INVALID if `type` is not a scalar type.
 */
TARN_API tarn_status tarn_variant_get(const tarn_variant *variant, const tarn_variant_path *path,
                                      const tarn_type *type, uint32_t flags, tarn_value *out,
                                      void **storage, tarn_error *err);

/**
 * Cast as tarn_variant_get() does and add the result, so that `type` may also be VARIANT, an
 * ARRAY, a ROW or a MAP with string keys. ROW and MAP give objects; SQL NULL gives a Variant null.
 */
TARN_API tarn_status tarn_variant_add_cast(tarn_variant_builder *builder,
                                           const tarn_variant *variant, const tarn_type *type,
                                           uint32_t flags);

/* ---- Shredding, to and from Arrow's C Data structs (see <tarn/arrow.h>) ---- */

struct ArrowArray;
struct ArrowSchema;

/**
 * Shred a batch into the columns that Parquet stores: a struct of `metadata`, `value` and
 * `typed_value`. It loses nothing but the width and scale of exact numbers.
 *
 * `type` is made of ROW, ARRAY and scalars, with VARIANT for what stays untyped. A zeroed view in
 * `variants` is SQL NULL. The caller releases `schema` and `array`; after a failure both are
 * released already.
 * Errors: TARN_ERR_INVALID for a type that the specification does not allow.
 */
TARN_API tarn_status tarn_variant_shred(const tarn_type *type, const tarn_variant *variants,
                                        size_t count, struct ArrowSchema *schema,
                                        struct ArrowArray *array, tarn_error *err);

/**
 * Undo tarn_variant_shred(), for such a struct from any writer. The result is a struct of
 * `metadata` and `value`, whose bytes have been checked. The caller still owns the inputs, and
 * releases the outputs.
 *
 * Errors: TARN_ERR_CORRUPT for a layout or a row that the specification does not allow.
 */
TARN_API tarn_status tarn_variant_reassemble(const struct ArrowSchema *shredded_schema,
                                             const struct ArrowArray *shredded,
                                             struct ArrowSchema *schema, struct ArrowArray *array,
                                             tarn_error *err);

/* ---- Inferring a shredding type ---- */

/**
 * Chooses how to shred the Variant columns of one file after another, from a sample of each.
 * Use it from one thread at a time.
 */
typedef struct tarn_variant_inferrer tarn_variant_inferrer;

/**
 * Create an inferrer for `columns` Variant columns, which share one budget of width, in order.
 * `options` are a table's, or NULL for the defaults; it reads those that start with
 * `variant.shredding.`.
 * Errors: TARN_ERR_INVALID names an option whose value is wrong.
 */
TARN_API tarn_status tarn_variant_inferrer_new(const tarn_options *options, size_t columns,
                                               tarn_variant_inferrer **out, tarn_error *err);

/** Free an inferrer. Accepts NULL. */
TARN_API void tarn_variant_inferrer_free(tarn_variant_inferrer *inferrer);

/** How many of the next file's first rows make its sample, SQL NULLs included. */
TARN_API size_t tarn_variant_inferrer_sample_rows(const tarn_variant_inferrer *inferrer);

/** Add one value of the sample. Leave SQL NULLs out. */
TARN_API tarn_status tarn_variant_inferrer_add(tarn_variant_inferrer *inferrer, size_t column,
                                               const tarn_variant *variant, tarn_error *err);

/** End the sample and choose the types. Values added afterwards belong to the next file. */
TARN_API tarn_status tarn_variant_inferrer_finish(tarn_variant_inferrer *inferrer, tarn_error *err);

/** A column's type, valid until the next finish. NULL before the first, or for no such column. */
TARN_API const tarn_type *tarn_variant_inferrer_type(const tarn_variant_inferrer *inferrer,
                                                     size_t column);

TARN_END_DECLS

#endif
