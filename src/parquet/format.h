/*
 * The Parquet format's constants, numbered as parquet.thrift numbers them, and tarn's limits.
 *
 * A file is "PAR1", the column chunks of each row group, the page indexes, the footer in Thrift's
 * compact protocol, the footer's length in four bytes, and "PAR1" again. A chunk is an optional
 * dictionary page and then data pages, each behind a Thrift header.
 */
#ifndef TARN_PARQUET_FORMAT_H
#define TARN_PARQUET_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define PARQUET_MAGIC "PAR1"
#define PARQUET_MAGIC_SIZE 4
#define PARQUET_TRAILER_SIZE 8

#define PARQUET_FOOTER_FIRST_READ (16 << 10)
#define PARQUET_MAX_FOOTER_SIZE (64 << 20)
#define PARQUET_MAX_NODES 1000000
/* Levels fit in a byte. A shredded object takes two nodes a level, and a shredded array three. */
#define PARQUET_MAX_DEPTH 250
#define PARQUET_MAX_ROW_GROUPS 1000000
#define PARQUET_MAX_INDEX_SIZE (8 << 20)
/* Stored or decompressed. */
#define PARQUET_MAX_PAGE_SIZE (256 << 20)
/* In a dictionary, or the array elements that one leaf gives to one row. */
#define PARQUET_MAX_VALUES (32 << 20)
/* The strings and array elements of one row, over the leaves that are read. */
#define PARQUET_MAX_ROW_SIZE (384 << 20)

typedef enum parquet_physical {
    PARQUET_BOOLEAN = 0,
    PARQUET_INT32 = 1,
    PARQUET_INT64 = 2,
    PARQUET_INT96 = 3,
    PARQUET_FLOAT = 4,
    PARQUET_DOUBLE = 5,
    PARQUET_BYTE_ARRAY = 6,
    PARQUET_FIXED = 7
} parquet_physical;

typedef enum parquet_repetition {
    PARQUET_REQUIRED = 0,
    PARQUET_OPTIONAL = 1,
    PARQUET_REPEATED = 2
} parquet_repetition;

typedef enum parquet_logical {
    PARQUET_LOGICAL_NONE = 0,
    PARQUET_LOGICAL_STRING = 1,
    PARQUET_LOGICAL_MAP = 2,
    PARQUET_LOGICAL_LIST = 3,
    PARQUET_LOGICAL_ENUM = 4,
    PARQUET_LOGICAL_DECIMAL = 5,
    PARQUET_LOGICAL_DATE = 6,
    PARQUET_LOGICAL_TIME = 7,
    PARQUET_LOGICAL_TIMESTAMP = 8,
    PARQUET_LOGICAL_OTHER = 9, /* INTERVAL, or one newer than this list */
    PARQUET_LOGICAL_INTEGER = 10,
    PARQUET_LOGICAL_NULL = 11,
    PARQUET_LOGICAL_JSON = 12,
    PARQUET_LOGICAL_BSON = 13,
    PARQUET_LOGICAL_UUID = 14,
    PARQUET_LOGICAL_FLOAT16 = 15,
    PARQUET_LOGICAL_VARIANT = 16,
    PARQUET_LOGICAL_GEOMETRY = 17,
    PARQUET_LOGICAL_GEOGRAPHY = 18
} parquet_logical;

/* A LogicalType, or the older ConvertedType that stands for it. */
typedef struct parquet_annotation {
    parquet_logical kind;
    int32_t precision; /* DECIMAL; TIME and TIMESTAMP: 3, 6 or 9; INTEGER: the bits */
    int32_t scale;     /* DECIMAL */
    bool is_unsigned;  /* INTEGER */
    bool is_utc;       /* TIME, TIMESTAMP */
    int32_t algorithm; /* GEOGRAPHY */
    const char *crs;   /* GEOMETRY, GEOGRAPHY; NULL for the default */
} parquet_annotation;

/* The order of a leaf's bounds. */
typedef enum parquet_order {
    PARQUET_ORDER_ABSENT = 0,
    PARQUET_ORDER_TYPE = 1,
    PARQUET_ORDER_IEEE_754 = 2,
    PARQUET_ORDER_INT96 = 3,
    PARQUET_ORDER_OTHER = 4
} parquet_order;

typedef enum parquet_encoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
    PARQUET_BIT_PACKED = 4,
    PARQUET_DELTA_BINARY_PACKED = 5,
    PARQUET_DELTA_LENGTH_BYTE_ARRAY = 6,
    PARQUET_DELTA_BYTE_ARRAY = 7,
    PARQUET_RLE_DICTIONARY = 8,
    PARQUET_BYTE_STREAM_SPLIT = 9
} parquet_encoding;

typedef enum parquet_codec {
    PARQUET_UNCOMPRESSED = 0,
    PARQUET_SNAPPY = 1,
    PARQUET_GZIP = 2,
    PARQUET_LZO = 3,
    PARQUET_BROTLI = 4,
    PARQUET_LZ4_HADOOP = 5,
    PARQUET_ZSTD = 6,
    PARQUET_LZ4_RAW = 7
} parquet_codec;

typedef enum parquet_page_type {
    PARQUET_DATA_PAGE = 0,
    PARQUET_INDEX_PAGE = 1,
    PARQUET_DICTIONARY_PAGE = 2,
    PARQUET_DATA_PAGE_V2 = 3
} parquet_page_type;

#endif
