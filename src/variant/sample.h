/* What a sample of values holds: for each path, how often each kind of value was there. */
#ifndef TARN_VARIANT_SAMPLE_H
#define TARN_VARIANT_SAMPLE_H

#include "base/map.h"
#include "variant/encoding.h"

/* Past these, further paths and longer keys are left unshredded. */
#define MAX_SAMPLED_PATHS 500000
#define MAX_SAMPLED_KEY_SIZE 65536

#define NO_PATH UINT32_MAX

/* The digits of the greatest BIGINT. */
#define LONG_DIGITS 19

typedef enum sampled_kind {
    SAMPLED_OBJECT,
    SAMPLED_ARRAY,
    SAMPLED_EXACT,
    SAMPLED_STRING,
    SAMPLED_DOUBLE,
    SAMPLED_BOOLEAN,
    SAMPLED_FLOAT,
    SAMPLED_BINARY,
    SAMPLED_DATE,
    SAMPLED_INSTANT,
    SAMPLED_LOCAL_TIMESTAMP,
    SAMPLED_UNTYPED, /* what Java cannot shred, and containers past the depth limit */
    SAMPLED_KINDS
} sampled_kind;

/* The widest of some exact numbers. */
typedef struct exact_range {
    int whole_digits; /* of all but the integers of 19 digits */
    int scale;
    bool has_long; /* an integer of 19 digits */
} exact_range;

typedef struct sampled_path {
    uint32_t parent;
    uint32_t first_field;
    uint32_t next_field;
    uint32_t element;
    double count; /* Variant nulls included */
    double kinds[SAMPLED_KINDS];
    exact_range range;
    bool has_hollow_array; /* one that is empty or all null */
    bool is_chosen;        /* by the frequency strategy, for the last file */
} sampled_path;

/* Path number c, below the number of columns, is the root of column c. A zeroed sample is empty. */
typedef struct variant_sample {
    tarn__map names; /* the parent's number, then the key */
    tarn__buf paths;
    tarn__buf name;
    int max_depth;
} variant_sample;

/* These return false when out of memory. */

/* Forget all, and make the roots. */
bool tarn__sample_start(variant_sample *sample, size_t columns, int max_depth);
bool tarn__sample_add(variant_sample *sample, size_t column, const tarn_variant *variant);
void tarn__sample_free(variant_sample *sample);

static inline sampled_path *tarn__sample_path(const variant_sample *sample, uint32_t number)
{
    return BUF_ITEMS(&sample->paths, sampled_path) + number;
}

static inline uint32_t tarn__sample_size(const variant_sample *sample)
{
    return (uint32_t)BUF_COUNT(&sample->paths, sampled_path);
}

/* A field's key, which ends in a NUL. */
const char *tarn__sample_key(const variant_sample *sample, uint32_t number);

#endif
