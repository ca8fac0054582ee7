#include "parquet/element.h"

#include "base/utf8.h"

enum {
    ELEMENT_TYPE = 1,
    ELEMENT_TYPE_LENGTH = 2,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILDREN = 5,
    ELEMENT_CONVERTED_TYPE = 6,
    ELEMENT_SCALE = 7,
    ELEMENT_PRECISION = 8,
    ELEMENT_LOGICAL_TYPE = 10
};

/* By ConvertedType. */
static const parquet_annotation converted_types[] = {
    {.kind = PARQUET_LOGICAL_STRING},
    {.kind = PARQUET_LOGICAL_MAP},
    {.kind = PARQUET_LOGICAL_MAP}, /* MAP_KEY_VALUE, which old writers put in MAP's place */
    {.kind = PARQUET_LOGICAL_LIST},
    {.kind = PARQUET_LOGICAL_ENUM},
    {.kind = PARQUET_LOGICAL_DECIMAL},
    {.kind = PARQUET_LOGICAL_DATE},
    {.kind = PARQUET_LOGICAL_TIME, .precision = 3, .is_utc = true},
    {.kind = PARQUET_LOGICAL_TIME, .precision = 6, .is_utc = true},
    {.kind = PARQUET_LOGICAL_TIMESTAMP, .precision = 3, .is_utc = true},
    {.kind = PARQUET_LOGICAL_TIMESTAMP, .precision = 6, .is_utc = true},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 8, .is_unsigned = true},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 16, .is_unsigned = true},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 32, .is_unsigned = true},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 64, .is_unsigned = true},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 8},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 16},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 32},
    {.kind = PARQUET_LOGICAL_INTEGER, .precision = 64},
    {.kind = PARQUET_LOGICAL_JSON},
    {.kind = PARQUET_LOGICAL_BSON},
};

/* ---- Reading ---- */

/* A copy in which NUL, and each byte that is not UTF-8, is a question mark. */
static char *clean_text(tarn__arena *arena, tarn_bytes raw)
{
    char *text = tarn__arena_strndup(arena, (const char *)raw.data, raw.size);

    for (size_t at = 0; text && at < raw.size;) {
        uint32_t code_point = (uint8_t)text[at];
        size_t size =
            code_point < 0x80 ? 1 : tarn__utf8_decode(text + at, raw.size - at, &code_point);

        if (size == 0 || code_point == 0)
            text[at++] = '?';
        else
            at += size;
    }
    return text;
}

/* The digits of a TimeUnit: a union of MILLIS, MICROS and NANOS. 0 for any other. */
static int32_t read_time_unit(thrift_reader *in, unsigned type)
{
    int32_t digits = 0;

    tarn__thrift_struct(in, type);
    for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
        digits = field.id >= 1 && field.id <= 3 ? 3 * field.id : 0;
        tarn__thrift_skip(in, field.type);
    }
    return digits;
}

/* The first or second field of a logical type. */
static void read_parameter(thrift_reader *in, thrift_field field, parquet_annotation *annotation,
                           tarn_bytes *crs)
{
    bool first = field.id == 1;

    switch (annotation->kind) {
    case PARQUET_LOGICAL_DECIMAL:
        *(first ? &annotation->scale : &annotation->precision) = tarn__thrift_i32(in, field.type);
        break;
    case PARQUET_LOGICAL_TIME:
    case PARQUET_LOGICAL_TIMESTAMP:
        if (first)
            annotation->is_utc = tarn__thrift_bool(in, field.type);
        else
            annotation->precision = read_time_unit(in, field.type);
        break;
    case PARQUET_LOGICAL_INTEGER:
        if (first)
            annotation->precision = tarn__thrift_i32(in, field.type);
        else
            annotation->is_unsigned = !tarn__thrift_bool(in, field.type);
        break;
    case PARQUET_LOGICAL_GEOMETRY:
    case PARQUET_LOGICAL_GEOGRAPHY:
        if (first)
            *crs = tarn__thrift_binary(in, field.type);
        else
            annotation->algorithm = tarn__thrift_i32(in, field.type);
        break;
    default:
        tarn__thrift_skip(in, field.type);
    }
}

static parquet_annotation read_logical_type(thrift_reader *in, unsigned type, tarn_bytes *crs)
{
    parquet_annotation annotation = {0};

    tarn__thrift_struct(in, type);
    for (thrift_field kind = {0}; tarn__thrift_next(in, &kind);) {
        bool known = kind.id > 0 && kind.id <= PARQUET_LOGICAL_GEOGRAPHY;

        annotation =
            (parquet_annotation){.kind = known ? (parquet_logical)kind.id : PARQUET_LOGICAL_OTHER};
        tarn__thrift_struct(in, kind.type);
        for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
            if (field.id == 1 || field.id == 2)
                read_parameter(in, field, &annotation, crs);
            else
                tarn__thrift_skip(in, field.type);
        }
    }
    return annotation;
}

static int32_t read_up_to(thrift_reader *in, unsigned type, int32_t max)
{
    int32_t value = tarn__thrift_i32(in, type);

    if (value >= 0 && value <= max)
        return value;
    tarn__thrift_fail(in);
    return 0;
}

/* What an element holds that is not kept as it is. */
typedef struct raw_element {
    tarn_bytes name, crs;
    int32_t converted_type, precision, scale;
} raw_element;

static void read_field(thrift_reader *in, thrift_field field, parquet_node *node, raw_element *raw)
{
    switch (field.id) {
    case ELEMENT_TYPE:
        node->physical = (parquet_physical)read_up_to(in, field.type, PARQUET_FIXED);
        node->is_leaf = true;
        break;
    case ELEMENT_TYPE_LENGTH:
        node->type_length = tarn__thrift_i32(in, field.type);
        break;
    case ELEMENT_REPETITION:
        node->repetition = (parquet_repetition)read_up_to(in, field.type, PARQUET_REPEATED);
        break;
    case ELEMENT_NAME:
        raw->name = tarn__thrift_binary(in, field.type);
        break;
    case ELEMENT_CHILDREN:
        node->child_count = (size_t)read_up_to(in, field.type, INT32_MAX);
        break;
    case ELEMENT_CONVERTED_TYPE:
        raw->converted_type = read_up_to(in, field.type, INT32_MAX);
        break;
    case ELEMENT_SCALE:
        raw->scale = tarn__thrift_i32(in, field.type);
        break;
    case ELEMENT_PRECISION:
        raw->precision = tarn__thrift_i32(in, field.type);
        break;
    case ELEMENT_FIELD_ID:
        node->field_id = tarn__thrift_i32(in, field.type);
        node->has_field_id = true;
        break;
    case ELEMENT_LOGICAL_TYPE:
        node->annotation = read_logical_type(in, field.type, &raw->crs);
        break;
    default:
        tarn__thrift_skip(in, field.type);
    }
}

static parquet_annotation from_converted_type(const raw_element *raw)
{
    if ((size_t)raw->converted_type >= COUNT_OF(converted_types))
        return (parquet_annotation){.kind = PARQUET_LOGICAL_OTHER};
    parquet_annotation annotation = converted_types[raw->converted_type];

    if (annotation.kind == PARQUET_LOGICAL_DECIMAL) {
        annotation.precision = raw->precision;
        annotation.scale = raw->scale;
    }
    return annotation;
}

bool tarn__parquet_element_read(thrift_reader *in, tarn__arena *arena, parquet_node *node)
{
    raw_element raw = {.converted_type = -1};

    for (thrift_field field = {0}; tarn__thrift_next(in, &field);)
        read_field(in, field, node, &raw);
    if (!raw.name.data || in->failed) {
        tarn__thrift_fail(in);
        return true;
    }
    node->is_leaf &= node->child_count == 0;
    if (node->annotation.kind == PARQUET_LOGICAL_NONE && raw.converted_type >= 0)
        node->annotation = from_converted_type(&raw);
    if (raw.crs.size > 0) {
        node->annotation.crs = clean_text(arena, raw.crs);
        if (!node->annotation.crs)
            return false;
    }
    node->name = clean_text(arena, raw.name);
    if (node->name && memcmp(node->name, raw.name.data, raw.name.size) != 0)
        node->unsupported = "its name holds NUL or is not UTF-8";
    return node->name != NULL;
}

/* ---- Writing ---- */

/* Old readers know only this. As in other writers, a local time gets that of a UTC one. */
static void write_converted_type(thrift_writer *element, const parquet_annotation *annotation)
{
    bool is_decimal = annotation->kind == PARQUET_LOGICAL_DECIMAL;

    for (size_t i = 0; i < COUNT_OF(converted_types); i++) {
        const parquet_annotation *converted = &converted_types[i];

        if (converted->kind == annotation->kind &&
            converted->is_unsigned == annotation->is_unsigned &&
            (is_decimal || converted->precision == annotation->precision)) {
            tarn__thrift_put_i32(element, ELEMENT_CONVERTED_TYPE, (int32_t)i);
            break;
        }
    }
    if (is_decimal) {
        tarn__thrift_put_i32(element, ELEMENT_SCALE, annotation->scale);
        tarn__thrift_put_i32(element, ELEMENT_PRECISION, annotation->precision);
    }
}

static void write_byte(thrift_writer *writer, int id, uint8_t value)
{
    tarn__thrift_put_field(writer, id, THRIFT_BYTE);
    tarn__buf_append_byte(writer->out, value);
}

static void write_parameters(thrift_writer *type, const parquet_annotation *annotation)
{
    parquet_logical kind = annotation->kind;

    if (kind == PARQUET_LOGICAL_DECIMAL) {
        tarn__thrift_put_i32(type, 1, annotation->scale);
        tarn__thrift_put_i32(type, 2, annotation->precision);
    } else if (kind == PARQUET_LOGICAL_TIME || kind == PARQUET_LOGICAL_TIMESTAMP) {
        tarn__thrift_put_bool(type, 1, annotation->is_utc);
        thrift_writer units = tarn__thrift_put_struct(type, 2);
        thrift_writer unit = tarn__thrift_put_struct(&units, annotation->precision / 3);

        tarn__thrift_end(&unit);
        tarn__thrift_end(&units);
    } else if (kind == PARQUET_LOGICAL_INTEGER) {
        write_byte(type, 1, (uint8_t)annotation->precision);
        tarn__thrift_put_bool(type, 2, !annotation->is_unsigned);
    } else if (kind == PARQUET_LOGICAL_VARIANT) {
        write_byte(type, 1, 1); /* the version of the specification */
    }
    if (annotation->crs)
        tarn__thrift_put_binary(type, 1, annotation->crs, strlen(annotation->crs));
    if (kind == PARQUET_LOGICAL_GEOGRAPHY)
        tarn__thrift_put_i32(type, 2, annotation->algorithm);
}

void tarn__parquet_element_write(const parquet_node *node, tarn__buf *out)
{
    thrift_writer element = {.out = out};

    if (node->is_leaf)
        tarn__thrift_put_i32(&element, ELEMENT_TYPE, (int32_t)node->physical);
    if (node->is_leaf && node->physical == PARQUET_FIXED)
        tarn__thrift_put_i32(&element, ELEMENT_TYPE_LENGTH, node->type_length);
    if (node->parent)
        tarn__thrift_put_i32(&element, ELEMENT_REPETITION, (int32_t)node->repetition);
    tarn__thrift_put_binary(&element, ELEMENT_NAME, node->name, strlen(node->name));
    if (!node->is_leaf)
        tarn__thrift_put_i32(&element, ELEMENT_CHILDREN, (int32_t)node->child_count);
    write_converted_type(&element, &node->annotation);
    if (node->has_field_id)
        tarn__thrift_put_i32(&element, ELEMENT_FIELD_ID, node->field_id);
    if (node->annotation.kind != PARQUET_LOGICAL_NONE) {
        thrift_writer logical = tarn__thrift_put_struct(&element, ELEMENT_LOGICAL_TYPE);
        thrift_writer type = tarn__thrift_put_struct(&logical, (int)node->annotation.kind);

        write_parameters(&type, &node->annotation);
        tarn__thrift_end(&type);
        tarn__thrift_end(&logical);
    }
    tarn__thrift_end(&element);
}
