/* Comparisons of a run of numbers with constants, by vector code where the processor has it. */
#ifndef TARN_FILTER_KERNELS_H
#define TARN_FILTER_KERNELS_H

#include "filter/truth.h"

typedef struct filter_kernels {
    /* Whether each is from `low` to `high`, where low <= high; the reverse with `flip` TRUE. */
    void (*within_32)(const int32_t *values, size_t count, int32_t low, int32_t high, truth flip,
                      truth *out);
    void (*within_64)(const int64_t *values, size_t count, int64_t low, int64_t high, truth flip,
                      truth *out);
    /* NaN is within nothing. */
    void (*within_double)(const double *values, size_t count, double low, double high, truth flip,
                          truth *out);
} filter_kernels;

/* The fastest that this processor can run, and the ones that any can. */
const filter_kernels *tarn__filter_kernels(void);
extern const filter_kernels tarn__portable_kernels;

#endif
