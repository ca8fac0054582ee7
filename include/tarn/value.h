/** One scalar of any kind: a literal, a bound, a partition value or a cell of a batch. */
#ifndef TARN_VALUE_H
#define TARN_VALUE_H

#include <tarn/core.h>

TARN_BEGIN_DECLS

/** A 128-bit two's complement integer of at most 38 digits, divided by 10^scale (0 to 38). */
typedef struct tarn_decimal {
    uint64_t low;
    int64_t high;
    int32_t scale;
} tarn_decimal;

/** Time since 1970-01-01T00:00:00. `nanos` is 0 to 999,999,999, also before 1970. */
typedef struct tarn_timestamp {
    int64_t seconds;
    int32_t nanos;
} tarn_timestamp;

/** Says which member of tarn_value.as holds the value. */
typedef enum tarn_value_kind {
    TARN_VALUE_NULL = 0,
    TARN_VALUE_BOOLEAN = 1,
    TARN_VALUE_INTEGER = 2,
    TARN_VALUE_DECIMAL = 3,
    TARN_VALUE_FLOAT = 4, /**< in `real`, widened */
    TARN_VALUE_DOUBLE = 5,
    TARN_VALUE_STRING = 6,
    TARN_VALUE_BINARY = 7,
    TARN_VALUE_DATE = 8,
    TARN_VALUE_TIME = 9,
    TARN_VALUE_INSTANT = 10,         /**< in `timestamp`, in UTC */
    TARN_VALUE_LOCAL_TIMESTAMP = 11, /**< in `timestamp`, in no zone */
    TARN_VALUE_UUID = 12
} tarn_value_kind;

/** One scalar. It owns no memory: the bytes of a string or a binary are borrowed. */
typedef struct tarn_value {
    tarn_value_kind kind;
    union {
        bool boolean;
        int64_t integer;
        tarn_decimal decimal;
        double real;
        tarn_str string;
        tarn_bytes binary;
        int32_t date; /**< days since 1970-01-01 */
        int64_t time; /**< nanoseconds since midnight */
        tarn_timestamp timestamp;
        uint8_t uuid[16]; /**< in the order in which it is written */
    } as;
} tarn_value;

/**
 * A value as text, without quotes: numbers exact, times in ISO 8601, a binary in base64, and "NULL"
 * for a null. Free `*out` with tarn_free(). `size` may be NULL; a string can hold NUL.
 */
TARN_API tarn_status tarn_value_to_text(const tarn_value *value, char **out, size_t *size,
                                        tarn_error *err);

/** A value as JSON. NaN and the infinities become strings. Free `*out` with tarn_free(). */
TARN_API tarn_status tarn_value_to_json(const tarn_value *value, char **out, tarn_error *err);

TARN_END_DECLS

#endif
