#include "parquet/thrift.h"

#include "base/bytes.h"

#define MAX_SKIP_DEPTH 32
#define LONG_LIST 15

/* ---- Reading ---- */

void tarn__thrift_fail(thrift_reader *in)
{
    in->failed = true;
    in->at = in->end;
}

static void run_out(thrift_reader *in)
{
    in->cut_short |= !in->failed;
    tarn__thrift_fail(in);
}

static bool has_left(thrift_reader *in, uint64_t size)
{
    if (size > (uint64_t)(in->end - in->at))
        run_out(in);
    return !in->failed;
}

static bool expect(thrift_reader *in, bool holds)
{
    if (!holds)
        tarn__thrift_fail(in);
    return !in->failed;
}

static uint8_t read_byte(thrift_reader *in)
{
    return has_left(in, 1) ? *in->at++ : 0;
}

static uint64_t read_varint(thrift_reader *in)
{
    uint64_t value;

    if (load_varint(&in->at, in->end, &value))
        return value;
    if (has_left(in, MAX_VARINT_SIZE))
        tarn__thrift_fail(in);
    return 0;
}

bool tarn__thrift_next(thrift_reader *in, thrift_field *field)
{
    uint8_t byte = read_byte(in);

    if (byte == 0)
        return false;
    int64_t id = byte >> 4 ? field->id + (byte >> 4) : zigzag_decode(read_varint(in));

    if (!expect(in, id >= INT16_MIN && id <= INT16_MAX))
        return false;
    field->id = (int)id;
    field->type = byte & 0x0FU;
    return true;
}

bool tarn__thrift_struct(thrift_reader *in, unsigned type)
{
    return expect(in, type == THRIFT_STRUCT);
}

bool tarn__thrift_bool(thrift_reader *in, unsigned type)
{
    if (type == THRIFT_BYTE)
        return read_byte(in) == THRIFT_TRUE;
    return expect(in, type == THRIFT_TRUE || type == THRIFT_FALSE) && type == THRIFT_TRUE;
}

int64_t tarn__thrift_i64(thrift_reader *in, unsigned type)
{
    if (type == THRIFT_BYTE)
        return (int8_t)read_byte(in);
    return expect(in, type >= THRIFT_I16 && type <= THRIFT_I64) ? zigzag_decode(read_varint(in))
                                                                : 0;
}

int32_t tarn__thrift_i32(thrift_reader *in, unsigned type)
{
    int64_t value = tarn__thrift_i64(in, type);

    return expect(in, value >= INT32_MIN && value <= INT32_MAX) ? (int32_t)value : 0;
}

static tarn_bytes take(thrift_reader *in, uint64_t size)
{
    if (!has_left(in, size))
        return (tarn_bytes){in->end, 0};
    in->at += size;
    return (tarn_bytes){in->at - size, (size_t)size};
}

tarn_bytes tarn__thrift_binary(thrift_reader *in, unsigned type)
{
    return take(in, expect(in, type == THRIFT_BINARY) ? read_varint(in) : 0);
}

static unsigned as_element(unsigned type)
{
    return type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type;
}

size_t tarn__thrift_list(thrift_reader *in, unsigned type, unsigned *element_type)
{
    uint8_t byte = expect(in, type == THRIFT_LIST || type == THRIFT_SET) ? read_byte(in) : 0;
    uint64_t count = byte >> 4 == LONG_LIST ? read_varint(in) : (uint64_t)(byte >> 4);

    *element_type = as_element(byte & 0x0FU);
    return has_left(in, count) ? (size_t)count : 0;
}

static void skip(thrift_reader *in, unsigned type, int depth);

static void skip_container(thrift_reader *in, unsigned type, int depth)
{
    if (type == THRIFT_STRUCT) {
        for (thrift_field field = {0}; tarn__thrift_next(in, &field);)
            skip(in, field.type, depth);
    } else if (type == THRIFT_MAP) {
        uint64_t count = read_varint(in);
        unsigned types = count ? read_byte(in) : 0;

        for (; count > 0 && !in->failed; count--) {
            skip(in, as_element(types >> 4), depth);
            skip(in, as_element(types & 0x0F), depth);
        }
    } else {
        unsigned element;

        for (size_t count = tarn__thrift_list(in, type, &element); count && !in->failed; count--)
            skip(in, element, depth);
    }
}

static void skip(thrift_reader *in, unsigned type, int depth)
{
    if (type == THRIFT_TRUE || type == THRIFT_FALSE)
        return;
    if (type >= THRIFT_BYTE && type <= THRIFT_I64)
        tarn__thrift_i64(in, type);
    else if (type == THRIFT_DOUBLE || type == THRIFT_UUID)
        take(in, type == THRIFT_DOUBLE ? 8 : 16);
    else if (type == THRIFT_BINARY)
        tarn__thrift_binary(in, type);
    else if (expect(in, depth < MAX_SKIP_DEPTH))
        skip_container(in, type, depth + 1);
}

void tarn__thrift_skip(thrift_reader *in, unsigned type)
{
    skip(in, type, 0);
}

/* ---- Writing ---- */

static void append_varint(tarn__buf *out, uint64_t value)
{
    uint8_t bytes[MAX_VARINT_SIZE];

    tarn__buf_append(out, bytes, store_varint(bytes, value));
}

void tarn__thrift_append_int(tarn__buf *out, int64_t value)
{
    append_varint(out, zigzag_encode(value));
}

void tarn__thrift_append_binary(tarn__buf *out, const void *data, size_t size)
{
    append_varint(out, size);
    tarn__buf_append(out, data, size);
}

void tarn__thrift_put_field(thrift_writer *writer, int id, unsigned type)
{
    int step = id - writer->last_id;

    if (step > 0 && step <= 15) {
        tarn__buf_append_byte(writer->out, (uint8_t)((unsigned)step << 4 | type));
    } else {
        tarn__buf_append_byte(writer->out, (uint8_t)type);
        tarn__thrift_append_int(writer->out, id);
    }
    writer->last_id = id;
}

void tarn__thrift_put_bool(thrift_writer *writer, int id, bool value)
{
    tarn__thrift_put_field(writer, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void tarn__thrift_put_i32(thrift_writer *writer, int id, int32_t value)
{
    tarn__thrift_put_field(writer, id, THRIFT_I32);
    tarn__thrift_append_int(writer->out, value);
}

void tarn__thrift_put_i64(thrift_writer *writer, int id, int64_t value)
{
    tarn__thrift_put_field(writer, id, THRIFT_I64);
    tarn__thrift_append_int(writer->out, value);
}

void tarn__thrift_put_binary(thrift_writer *writer, int id, const void *data, size_t size)
{
    tarn__thrift_put_field(writer, id, THRIFT_BINARY);
    tarn__thrift_append_binary(writer->out, data, size);
}

void tarn__thrift_put_list(thrift_writer *writer, int id, thrift_type element_type, size_t count)
{
    tarn__thrift_put_field(writer, id, THRIFT_LIST);
    tarn__buf_append_byte(writer->out, (uint8_t)(MIN_OF(count, LONG_LIST) << 4 | element_type));
    if (count >= LONG_LIST)
        append_varint(writer->out, count);
}

thrift_writer tarn__thrift_put_struct(thrift_writer *writer, int id)
{
    tarn__thrift_put_field(writer, id, THRIFT_STRUCT);
    return (thrift_writer){.out = writer->out};
}

void tarn__thrift_end(thrift_writer *writer)
{
    tarn__buf_append_byte(writer->out, 0);
}
