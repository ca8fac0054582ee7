/**
 * Data types: Apache Paimon's type system, as SQL text and as the JSON that Paimon stores.
 *
 * A type is an immutable tree, so any number of threads may read one. A function that hands out
 * a `tarn_type *` gives it to the caller, who frees it with tarn_type_free(). A
 * `const tarn_type *` or `const tarn_field *` is borrowed, and lives as long as what it came from.
 * Getters accept NULL, and then return zero or NULL.
 */
#ifndef TARN_TYPES_H
#define TARN_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/core.h>

TARN_BEGIN_DECLS

/** The most ARRAY, MULTISET, MAP and ROW types that may lie one inside another. */
#define TARN_MAX_TYPE_DEPTH 256

/** The length of STRING and BYTES, which are the longest VARCHAR and VARBINARY. */
#define TARN_MAX_LENGTH INT32_MAX

/** The kinds of data type. */
typedef enum tarn_type_kind {
    TARN_TYPE_NONE = 0, /**< the kind of a NULL pointer; no type has it */
    TARN_TYPE_BOOLEAN = 1,
    TARN_TYPE_TINYINT = 2,
    TARN_TYPE_SMALLINT = 3,
    TARN_TYPE_INT = 4,
    TARN_TYPE_BIGINT = 5,
    TARN_TYPE_FLOAT = 6,
    TARN_TYPE_DOUBLE = 7,
    TARN_TYPE_DECIMAL = 8,
    TARN_TYPE_CHAR = 9,
    TARN_TYPE_VARCHAR = 10,
    TARN_TYPE_BINARY = 11,
    TARN_TYPE_VARBINARY = 12,
    TARN_TYPE_DATE = 13,
    TARN_TYPE_TIME = 14,
    TARN_TYPE_TIMESTAMP = 15,     /**< a local date and time */
    TARN_TYPE_TIMESTAMP_LTZ = 16, /**< an instant: TIMESTAMP WITH LOCAL TIME ZONE */
    TARN_TYPE_VARIANT = 17,
    TARN_TYPE_BLOB = 18,
    TARN_TYPE_GEOMETRY = 19,
    TARN_TYPE_GEOGRAPHY = 20,
    TARN_TYPE_ARRAY = 21,
    TARN_TYPE_MULTISET = 22,
    TARN_TYPE_MAP = 23,
    TARN_TYPE_ROW = 24,
    TARN_TYPE_VECTOR = 25,
    TARN_TYPE_UUID = 26 /**< found in Parquet files; a table or a view cannot have it */
} tarn_type_kind;

/** A data type. */
typedef struct tarn_type tarn_type;

/** A member of a ROW, or a column of a table or view. */
typedef struct tarn_field tarn_field;

/**
 * Parse SQL text such as `DECIMAL(10, 2) NOT NULL` or `MAP<STRING, ARRAY<ROW<a INT, b DATE>>>`.
 *
 * Keywords ignore case. Fields are written as for tarn_type_parse_columns(), and get ids from 0
 * in Paimon's order.
 * Errors: the message gives the position and what was expected there. `*out` is then NULL.
 */
TARN_API tarn_status tarn_type_parse(const char *sql, tarn_type **out, tarn_error *err);

/**
 * Parse a list of columns into a ROW: `id BIGINT NOT NULL, city STRING DEFAULT 'Oslo'`.
 *
 * A column is `name TYPE [NOT NULL] [DEFAULT literal] [COMMENT 'text']`. A name is bare, or quoted
 * with backticks or double quotes; a quote inside a name or a string is doubled.
 */
TARN_API tarn_status tarn_type_parse_columns(const char *sql, tarn_type **out, tarn_error *err);

/** Parse Paimon's JSON form. Either every field has an id, or none has and they count from 0. */
TARN_API tarn_status tarn_type_from_json(const char *json, tarn_type **out, tarn_error *err);

/** Make a copy that does not depend on `type` or on what it came from. */
TARN_API tarn_status tarn_type_copy(const tarn_type *type, tarn_type **out, tarn_error *err);

/** Free a type that one of the functions above made. Accepts NULL. */
TARN_API void tarn_type_free(tarn_type *type);

/** The type as SQL text, which has no field ids. Free `*out` with tarn_free(). */
TARN_API tarn_status tarn_type_to_sql(const tarn_type *type, char **out, tarn_error *err);

/** Paimon's JSON form, on one line. Free it with tarn_free(). */
TARN_API tarn_status tarn_type_to_json(const tarn_type *type, char **out, tarn_error *err);

/** Whether two types are equal, ignoring their fields' ids, comments and default values. */
TARN_API bool tarn_type_equal(const tarn_type *a, const tarn_type *b);

/** The keyword for a kind, such as "VARCHAR" or "TIMESTAMP_LTZ". Never NULL. */
TARN_API const char *tarn_type_kind_name(tarn_type_kind kind);

/** The kind of a type. */
TARN_API tarn_type_kind tarn_type_get_kind(const tarn_type *type);

/** False if the type is NOT NULL. */
TARN_API bool tarn_type_nullable(const tarn_type *type);

/** The n of CHAR, VARCHAR, BINARY, VARBINARY and VECTOR; otherwise 0. */
TARN_API int32_t tarn_type_length(const tarn_type *type);

/** The digits of a DECIMAL, or of a TIME's or timestamp's fraction of a second; otherwise 0. */
TARN_API int32_t tarn_type_precision(const tarn_type *type);

/** The digits after a DECIMAL's point; otherwise 0. */
TARN_API int32_t tarn_type_scale(const tarn_type *type);

/** The coordinate reference system of a GEOMETRY or GEOGRAPHY; otherwise NULL. */
TARN_API const char *tarn_type_crs(const tarn_type *type);

/** The edge algorithm of a GEOGRAPHY, in lower case; otherwise NULL. */
TARN_API const char *tarn_type_edge_algorithm(const tarn_type *type);

/** The element of an ARRAY, MULTISET or VECTOR; otherwise NULL. */
TARN_API const tarn_type *tarn_type_element(const tarn_type *type);

/** The key type of a MAP; otherwise NULL. */
TARN_API const tarn_type *tarn_type_key(const tarn_type *type);

/** The value type of a MAP; otherwise NULL. */
TARN_API const tarn_type *tarn_type_value(const tarn_type *type);

/** The number of fields in a ROW; otherwise 0. */
TARN_API size_t tarn_type_field_count(const tarn_type *type);

/** A ROW's field at a position, or NULL if there is none. */
TARN_API const tarn_field *tarn_type_field(const tarn_type *type, size_t index);

/** A ROW's field with exactly this name, or NULL if there is none. */
TARN_API const tarn_field *tarn_type_find_field(const tarn_type *type, const char *name);

/** The field's id, which a rename does not change. It is unique in a table, at any depth. */
TARN_API int32_t tarn_field_id(const tarn_field *field);

/** The field's name. */
TARN_API const char *tarn_field_name(const tarn_field *field);

/** The field's type. */
TARN_API const tarn_type *tarn_field_type(const tarn_field *field);

/** The field's comment, or NULL if it has none. */
TARN_API const char *tarn_field_comment(const tarn_field *field);

/** The field's default value as stored, or NULL if it has none. */
TARN_API const char *tarn_field_default_value(const tarn_field *field);

TARN_END_DECLS

#endif
