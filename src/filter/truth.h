/*
 * What a condition may come to: an interval in the order FALSE < NULL < TRUE.
 *
 * One row's outcome is usually a single point. A cast that failed, or a term that tarn cannot
 * evaluate, could be anything; so can a set of rows that only statistics describe. With two bits
 * for each end, SQL's AND and OR are the bitwise ones, and rows and statistics share one logic:
 * what the statistics rule out can neither match nor raise an error.
 */
#ifndef TARN_FILTER_TRUTH_H
#define TARN_FILTER_TRUTH_H

#include <tarn/filter.h>

typedef uint8_t truth;

enum {
    TRUTH_NEVER_FALSE = 1,
    TRUTH_ALWAYS_TRUE = 2,
    TRUTH_NOT_ALWAYS_FALSE = 4,
    TRUTH_MAY_BE_TRUE = 8,

    TRUTH_FALSE = 0,
    TRUTH_NULL = TRUTH_NEVER_FALSE | TRUTH_NOT_ALWAYS_FALSE,
    TRUTH_ANY = TRUTH_NOT_ALWAYS_FALSE | TRUTH_MAY_BE_TRUE,
    TRUTH_OF_NO_ROWS = TRUTH_NEVER_FALSE | TRUTH_ALWAYS_TRUE,
    TRUTH_TRUE = TRUTH_ANY | TRUTH_OF_NO_ROWS
};

static inline truth truth_of(bool holds)
{
    return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* NOT of eight at once. The ends swap and turn over, which reverses and inverts the four bits. */
static inline uint64_t truths_not(uint64_t t)
{
    return EACH_BYTE(TRUTH_TRUE) ^ ((t & EACH_BYTE(1)) << 3 | (t & EACH_BYTE(2)) << 1 |
                                    (t & EACH_BYTE(4)) >> 1 | (t & EACH_BYTE(8)) >> 3);
}

static inline truth truth_not(truth t)
{
    return (truth)truths_not(t);
}

/* The least interval that holds both. */
static inline truth truth_hull(truth a, truth b)
{
    return (truth)((a & b & TRUTH_OF_NO_ROWS) | ((a | b) & TRUTH_ANY));
}

/* Whether an operator holds of two values in this order. */
static inline bool compare_holds(tarn_compare op, int order)
{
    if (order < 0)
        return op == TARN_COMPARE_LT || op == TARN_COMPARE_LE || op == TARN_COMPARE_NE;
    if (order > 0)
        return op == TARN_COMPARE_GT || op == TARN_COMPARE_GE || op == TARN_COMPARE_NE;
    return op != TARN_COMPARE_LT && op != TARN_COMPARE_GT && op != TARN_COMPARE_NE;
}

#endif
