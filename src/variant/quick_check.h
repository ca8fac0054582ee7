/*
 * A faster way to check the rows of a column. It passes only what variant/validate.h would find
 * valid and sorted, with no bytes to spare. It gives no reason when it does not: ask that check.
 *
 * VARIANT_SLACK bytes must be readable after each metadata and each value.
 */
#ifndef TARN_VARIANT_QUICK_CHECK_H
#define TARN_VARIANT_QUICK_CHECK_H

#include "variant/store.h"

/* Deeper values are left to the full check. */
#define QUICK_MAX_DEPTH 64

/* What the first byte of a common scalar says of the rest. */
typedef struct scalar_rule {
    uint8_t size; /* 0 for any other value */
    uint8_t text_size;
    uint8_t max_second_byte;
} scalar_rule;

typedef struct quick_checker {
    tarn_bytes metadata; /* the last one that passed, borrowed; or empty */
    uint64_t serial;     /* changes with it */
    variant_dictionary dictionary;
    tarn__buf heads; /* room for a uint64_t for each of its keys: the key_head() */
    scalar_rule rules[256];
} quick_checker;

void tarn__quick_checker_init(quick_checker *checker);
void tarn__quick_checker_free(quick_checker *checker);

/* Call it before the last metadata is freed or overwritten. */
static inline void quick_checker_forget(quick_checker *checker)
{
    checker->metadata = (tarn_bytes){0};
}

bool tarn__quick_check_new_metadata(quick_checker *checker, tarn_bytes metadata);

static inline bool quick_check_metadata(quick_checker *checker, tarn_bytes metadata)
{
    return (metadata.size && metadata.size == checker->metadata.size &&
            memcmp(metadata.data, checker->metadata.data, metadata.size) == 0) ||
           tarn__quick_check_new_metadata(checker, metadata);
}

/* A value of the metadata that has just passed. */
bool tarn__quick_check_value(const quick_checker *checker, tarn_bytes value);

/* A key's first eight bytes, which must be readable, as a number that orders as they do. */
static inline uint64_t key_head(tarn_str key)
{
    static const uint64_t ones_then_zeros[2] = {UINT64_MAX, 0};
    uint64_t mask = load_u64((const uint8_t *)ones_then_zeros + 8 - MIN_OF(key.size, 8));

    return __builtin_bswap64(load_u64(key.data) & mask);
}

/* As tarn__variant_uint(), with no branch. Four bytes must be readable. */
static inline uint32_t load_padded_uint(const uint8_t *from, uint32_t width)
{
    return load_u32(from) & UINT32_MAX >> (32 - 8 * width);
}

#endif
