/*
 * Avro records as C structs.
 *
 * A table of avro_field says where each field lies in a struct. The same table gives the schema
 * that tarn writes, encodes records under it, and is matched by name against the schema of a file
 * that is read: fields that it lacks are skipped, and optional ones that the file lacks are null.
 */
#ifndef TARN_AVRO_RECORD_H
#define TARN_AVRO_RECORD_H

#include "avro/array.h"
#include "base/arena.h"
#include "base/buf.h"

#define MAX_AVRO_ARRAY_ITEMS ((size_t)1 << 22)

typedef enum avro_member {
    AVRO_INT,     /* int64_t, checked to fit 32 bits; null is AVRO_NULL */
    AVRO_LONG,    /* int64_t, likewise null */
    AVRO_STRING,  /* tarn_str; `data` is NULL for null */
    AVRO_BYTES,   /* tarn_bytes, likewise */
    AVRO_LONGS,   /* avro_longs */
    AVRO_STRINGS, /* avro_strings */
    AVRO_RECORD,  /* a struct, as `record` describes it; never null */
    AVRO_RECORDS  /* avro_records of such structs; only read */
} avro_member;

enum {
    AVRO_OPTIONAL = 1,
    AVRO_OPTIONAL_ITEMS = 2, /* of AVRO_LONGS */
    AVRO_MILLIS = 4          /* an AVRO_LONG of the logical type timestamp-millis */
};

typedef struct avro_record avro_record;

typedef struct avro_field {
    const char *name;
    avro_member member;
    size_t offset;
    unsigned flags;
    const avro_record *record;
} avro_field;

struct avro_record {
    const avro_field *fields;
    size_t count;
    size_t struct_size;
};

/* ---- Encoding. Failure is left in `out->failed`. ---- */

void tarn__avro_put_long(tarn__buf *out, int64_t value);
void tarn__avro_put_bytes(tarn__buf *out, const void *data, size_t size);

/* The schema's JSON, with records named as Paimon names them. */
void tarn__avro_put_schema(tarn__buf *out, const avro_record *record);

void tarn__avro_put_record(tarn__buf *out, const avro_record *record, const void *from);

/* ---- Decoding ---- */

/* A file's schema, matched against an avro_record. */
typedef struct avro_decoder {
    const struct avro_step *root;
    bool skips_fields; /* the file has fields that the record lacks */
} avro_decoder;

/* TARN_ERR_CORRUPT if `schema` is bad, lacks a required field or gives a field another type. */
tarn_status tarn__avro_decoder_init(avro_decoder *decoder, tarn_str schema,
                                    const avro_record *record, tarn__arena *arena, tarn_error *err);

/* Decode one record and move `*at` past it. Strings point into the input, arrays into `arrays`. */
tarn_status tarn__avro_decode(const avro_decoder *decoder, const uint8_t **at, const uint8_t *end,
                              tarn__arena *arrays, void *into, tarn_error *err);

#endif
