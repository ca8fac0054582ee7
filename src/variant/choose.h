/* The ways to choose what to shred. A node costs one of the width, and a typed scalar one more. */
#ifndef TARN_VARIANT_CHOOSE_H
#define TARN_VARIANT_CHOOSE_H

#include "variant/shape.h"

typedef struct chooser {
    shape_store *store;
    int64_t width;    /* what is left of it */
    double admission; /* the share of rows that a field needs */
    double retention; /* the same, if the last file had the field */
    double rows;      /* of the column at hand */
} chooser;

/* Paimon's choice for one file: fields in the order of their names, until the width is spent. */
const shape *tarn__choose_by_name(chooser *c, const shape *evidence);

/* Paimon's choice for a later file in adaptive mode. `combined` holds `current` and the past. */
const shape *tarn__choose_adaptively(chooser *c, const shape *combined, const shape *current,
                                     const shape *previous);

/* The most frequent paths of all columns, each typed as its most frequent kind. */
void tarn__choose_by_frequency(chooser *c, variant_sample *sample, size_t columns,
                               const shape **chosen);

#endif
