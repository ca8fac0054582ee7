/*
 * Types as plain structs, which all code reads directly.
 *
 * A type never changes once built, so trees may share nodes. Nodes and their strings live in an
 * arena or in static storage. Members that a kind does not use are zero. Every parser holds
 * nesting to TARN_MAX_TYPE_DEPTH, and code that builds types from other input must do so too,
 * because walks over a type recurse.
 */
#ifndef TARN_TYPES_TYPE_H
#define TARN_TYPES_TYPE_H

#include <jansson.h>

#include <tarn/types.h>

#include "base/arena.h"
#include "base/buf.h"

#define MAX_DECIMAL_PRECISION 38
#define MAX_TIME_PRECISION 9

/* Paimon keeps the ids from here up for its system fields. */
#define FIRST_RESERVED_FIELD_ID 1073741823

struct tarn_type {
    tarn_type_kind kind;
    bool nullable;
    int32_t length;           /* CHAR, VARCHAR, BINARY, VARBINARY, VECTOR */
    int32_t precision;        /* DECIMAL, TIME, TIMESTAMP, TIMESTAMP_LTZ */
    int32_t scale;            /* DECIMAL */
    const tarn_type *element; /* ARRAY, MULTISET, VECTOR */
    const tarn_type *key;     /* MAP */
    const tarn_type *value;   /* MAP */
    const tarn_field *fields; /* ROW */
    size_t field_count;       /* ROW */
    const char *crs;          /* GEOMETRY, GEOGRAPHY */
    const char *algorithm;    /* GEOGRAPHY */
};

struct tarn_field {
    int32_t id;
    const char *name; /* UTF-8 without NUL */
    const tarn_type *type;
    const char *description;   /* or NULL */
    const char *default_value; /* or NULL */
};

/* ---- Classes of kinds ---- */

static inline bool tarn__type_is_integer(const tarn_type *type)
{
    return type->kind >= TARN_TYPE_TINYINT && type->kind <= TARN_TYPE_BIGINT;
}

static inline bool tarn__type_is_number(const tarn_type *type)
{
    return type->kind >= TARN_TYPE_TINYINT && type->kind <= TARN_TYPE_DECIMAL;
}

static inline bool tarn__type_is_text(const tarn_type *type)
{
    return type->kind == TARN_TYPE_CHAR || type->kind == TARN_TYPE_VARCHAR;
}

static inline bool tarn__type_is_binary(const tarn_type *type)
{
    return type->kind == TARN_TYPE_BINARY || type->kind == TARN_TYPE_VARBINARY;
}

static inline bool tarn__type_is_timestamp(const tarn_type *type)
{
    return type->kind == TARN_TYPE_TIMESTAMP || type->kind == TARN_TYPE_TIMESTAMP_LTZ;
}

/* ARRAY, MULTISET, MAP, ROW or VECTOR. */
static inline bool tarn__type_is_nested(const tarn_type *type)
{
    return type->kind >= TARN_TYPE_ARRAY && type->kind <= TARN_TYPE_VECTOR;
}

/* ---- Building ----
 * Constructors return NULL when out of memory or when given a NULL type, so calls can be nested
 * and checked once. They check no ranges, and borrow the types and fields passed to them. */

/*
 * The static type of a kind that has no members; never fails. VARCHAR is STRING, VARBINARY is
 * BYTES, CHAR and BINARY have length 1, DECIMAL is (10, 0), TIME has precision 0 and the
 * timestamps 6. NULL for a nested kind.
 */
const tarn_type *tarn__type_of(tarn_type_kind kind, bool nullable);

/* A shallow copy of `model`: tarn__type_new(arena, &(tarn_type){.kind = ..., .length = 3}). */
const tarn_type *tarn__type_new(tarn__arena *arena, const tarn_type *model);

const tarn_type *tarn__type_decimal(tarn__arena *arena, int32_t precision, int32_t scale,
                                    bool nullable);
/* `kind` is TIME, TIMESTAMP or TIMESTAMP_LTZ. */
const tarn_type *tarn__type_temporal(tarn__arena *arena, tarn_type_kind kind, int32_t precision,
                                     bool nullable);
const tarn_type *tarn__type_array(tarn__arena *arena, const tarn_type *element, bool nullable);
const tarn_type *tarn__type_map(tarn__arena *arena, const tarn_type *key, const tarn_type *value,
                                bool nullable);
/* `fields` must live as long as the type: see tarn__fields_new(). */
const tarn_type *tarn__type_row(tarn__arena *arena, const tarn_field *fields, size_t count,
                                bool nullable);
/* `type` itself if it already has that nullability. */
const tarn_type *tarn__type_with_nullable(tarn__arena *arena, const tarn_type *type, bool nullable);

/* `count` zeroed fields to fill in. Not NULL for a count of 0. */
tarn_field *tarn__fields_new(tarn__arena *arena, size_t count);

/* A deep copy, strings included, that depends on nothing but `arena`. */
const tarn_type *tarn__type_copy(tarn__arena *arena, const tarn_type *type);

/*
 * `type` with new field ids from `*next_id` on, in Paimon's order: a field of the outermost ROW
 * comes before its contents if `as_columns`, and every other field after them. Strings are shared.
 */
const tarn_type *tarn__type_number(tarn__arena *arena, const tarn_type *type, bool as_columns,
                                   int32_t *next_id);

/* ---- Looking. tarn_type_equal() and tarn_type_find_field() are public. ---- */

/* As tarn_type_equal(), and the fields' ids, comments and default values agree too. */
bool tarn__type_identical(const tarn_type *a, const tarn_type *b);

/* The position of a ROW's own field, or -1. Linear in the number of fields. */
ptrdiff_t tarn__type_index_of_name(const tarn_type *row, const char *name);
ptrdiff_t tarn__type_index_of_id(const tarn_type *row, int32_t id);

/* The types directly inside `type`: its element, its key and value, or those of its fields. */
size_t tarn__type_member_count(const tarn_type *type);
const tarn_type *tarn__type_member(const tarn_type *type, size_t index);

/* The number of fields at any depth. */
size_t tarn__type_total_fields(const tarn_type *type);

/* A default value as Paimon reads it, without its outer quotes. `data` is NULL if there is none. */
tarn_str tarn__field_default_text(const tarn_field *field);

/* Whether `type` is of that kind or holds one at any depth. */
bool tarn__type_contains(const tarn_type *type, tarn_type_kind kind);

/* The greatest field id at any depth, or -1 if there are no fields. */
int32_t tarn__type_highest_id(const tarn_type *type);

/*
 * Refuse what Paimon cannot read in a table or a view: UUID, a blank field name, a name repeated
 * in one ROW, nesting past the limit. The parsers below accept the first two, for records of
 * what files hold.
 */
tarn_status tarn__type_check_storable(const tarn_type *type, tarn_error *err);

/* Whether Java takes `name` for empty or all blanks, and so refuses it as a field's name. */
bool tarn__name_is_blank(const char *name);

/* Refuse, with the status `invalid`, a name that two of `fields` share. */
tarn_status tarn__fields_check_names(const tarn_field *fields, size_t count, tarn_status invalid,
                                     tarn_error *err);

/* Refuse, likewise, a field id that is negative, reserved or used twice at any depth. */
tarn_status tarn__type_check_ids(const tarn_type *type, tarn_status invalid, tarn_error *err);

/* Refuse a default value, of `field` or of a field inside it, that is no value of its type. */
tarn_status tarn__field_check_defaults(const tarn_field *field, tarn_error *err);

typedef enum type_change {
    TYPE_CHANGE_REFUSED,
    TYPE_CHANGE_EXPLICIT, /* refused under `disable-explicit-type-casting` */
    TYPE_CHANGE_IMPLICIT
} type_change;

/* Whether Paimon can read a column's old files after its type changes. */
type_change tarn__type_change(const tarn_type *from, const tarn_type *to);

/* ---- SQL text. Results are in `arena`; fields are numbered from 0. ---- */

tarn_status tarn__type_parse(tarn__arena *arena, const char *sql, size_t size,
                             const tarn_type **out, tarn_error *err);

/* A list of columns, as a ROW. */
tarn_status tarn__type_parse_columns(tarn__arena *arena, const char *sql, size_t size,
                                     const tarn_type **out, tarn_error *err);

/*
 * The type at the start of `sql`, for `x::decimal(10, 2) > 1`. `*used` is the bytes it took. It
 * leaves a trailing `NULL`, `NOT NULL` or `ARRAY` unread, and the type is nullable. As in Spark's
 * casts, a bare TIMESTAMP is an instant, and text and binary without a length have no limit.
 */
tarn_status tarn__type_parse_prefix(tarn__arena *arena, const char *sql, size_t size, size_t *used,
                                    const tarn_type **out, tarn_error *err);

/* Append the SQL text. False when out of memory. */
bool tarn__type_write_sql(const tarn_type *type, tarn__buf *out);

/* The SQL text for a message, cut short if long: "%s", tarn__type_label(type).text */
typedef struct type_label {
    char text[96];
} type_label;
type_label tarn__type_label(const tarn_type *type);

/* ---- Paimon's JSON. Bad input is reported with the status `invalid`. ---- */

/* A standalone type: either every field has an id, or none has and they count from 0. */
tarn_status tarn__type_from_json(tarn__arena *arena, const json_t *json, tarn_status invalid,
                                 const tarn_type **out, tarn_error *err);
tarn_status tarn__type_from_json_text(tarn__arena *arena, const char *text, size_t size,
                                      tarn_status invalid, const tarn_type **out, tarn_error *err);

/* The "fields" array of a schema or a view, as a NOT NULL ROW. Every field needs an id. */
tarn_status tarn__fields_from_json(tarn__arena *arena, const json_t *array, tarn_status invalid,
                                   const tarn_type **out, tarn_error *err);

/* New references, or NULL when out of memory. The second gives a ROW's "fields" array. */
json_t *tarn__type_to_json(const tarn_type *type);
json_t *tarn__fields_to_json(const tarn_type *row);

/* Append the JSON on one line; identical types give equal text. False when out of memory. */
bool tarn__type_write_json(const tarn_type *type, tarn__buf *out);

#endif
