/*
 * Thrift's compact protocol.
 *
 * A struct is fields up to a zero byte. A field starts with a byte that holds its type and how far
 * its id is past the last one's; a boolean's value is its type. Integers are zigzag varints.
 *
 * A reader's failure is sticky and makes every later read give zero, so check it once at the end:
 *
 *     for (thrift_field field = {0}; tarn__thrift_next(in, &field);)
 *         if (field.id == 1) size = tarn__thrift_i32(in, field.type);
 *         else tarn__thrift_skip(in, field.type);
 */
#ifndef TARN_PARQUET_THRIFT_H
#define TARN_PARQUET_THRIFT_H

#include "base/buf.h"

typedef enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I16 = 4,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_DOUBLE = 7,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_SET = 10,
    THRIFT_MAP = 11,
    THRIFT_STRUCT = 12,
    THRIFT_UUID = 13
} thrift_type;

typedef struct thrift_reader {
    const uint8_t *at, *end;
    bool failed;
    bool cut_short; /* the failure was that the bytes ran out */
} thrift_reader;

typedef struct thrift_field {
    int id;
    unsigned type;
} thrift_field;

static inline thrift_reader tarn__thrift_reader(const uint8_t *data, size_t size)
{
    return (thrift_reader){.at = data, .end = data + size};
}

void tarn__thrift_fail(thrift_reader *in);

/* Move `field`, which starts zeroed, to the struct's next field. False at the struct's end. */
bool tarn__thrift_next(thrift_reader *in, thrift_field *field);

/* Each of these fails unless `type`, a field's or a list element's, is one that it can read. */
bool tarn__thrift_struct(thrift_reader *in, unsigned type);
bool tarn__thrift_bool(thrift_reader *in, unsigned type);
int64_t tarn__thrift_i64(thrift_reader *in, unsigned type);
int32_t tarn__thrift_i32(thrift_reader *in, unsigned type);
tarn_bytes tarn__thrift_binary(thrift_reader *in, unsigned type);
/* The number of elements, which is at most the bytes left. A boolean element is a THRIFT_BYTE. */
size_t tarn__thrift_list(thrift_reader *in, unsigned type, unsigned *element_type);

void tarn__thrift_skip(thrift_reader *in, unsigned type);

/* One struct being appended to a buffer, whose status says whether all went well. */
typedef struct thrift_writer {
    tarn__buf *out;
    int last_id;
} thrift_writer;

void tarn__thrift_put_field(thrift_writer *writer, int id, unsigned type);
void tarn__thrift_put_bool(thrift_writer *writer, int id, bool value);
void tarn__thrift_put_i32(thrift_writer *writer, int id, int32_t value);
void tarn__thrift_put_i64(thrift_writer *writer, int id, int64_t value);
void tarn__thrift_put_binary(thrift_writer *writer, int id, const void *data, size_t size);
void tarn__thrift_put_list(thrift_writer *writer, int id, thrift_type element_type, size_t count);
/* Returns the inner struct, to be ended before `writer` goes on. */
thrift_writer tarn__thrift_put_struct(thrift_writer *writer, int id);
void tarn__thrift_end(thrift_writer *writer);

/* The elements of a list. */
void tarn__thrift_append_int(tarn__buf *out, int64_t value);
void tarn__thrift_append_binary(tarn__buf *out, const void *data, size_t size);

#endif
