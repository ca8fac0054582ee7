/*
 * Shapes: Paimon's description of the values at a path, and also the types chosen from it.
 *
 * A shape never changes once made. NULL is the shape of nothing but nulls, and merges with any.
 */
#ifndef TARN_VARIANT_SHAPE_H
#define TARN_VARIANT_SHAPE_H

#include "types/type.h"
#include "variant/sample.h"

typedef struct shape_field {
    const char *name;
    double count;
    const struct shape *shape;
} shape_field;

typedef struct shape {
    sampled_kind kind;
    exact_range range;
    const struct shape *element;
    const shape_field *fields; /* in Java's order of names */
    size_t field_count;
} shape;

extern const shape tarn__untyped_shape;

/* Where shapes are made. Out of memory, functions set `failed` and give something harmless. */
typedef struct shape_store {
    tarn__arena arena;
    bool failed;
} shape_store;

const shape *tarn__shape_new(shape_store *store, shape model);
shape_field *tarn__shape_fields(shape_store *store, size_t count);

/* An object of these fields, which it sorts. */
const shape *tarn__shape_object(shape_store *store, shape_field *fields, size_t count);

/* A path's shape, by Paimon's rules. Its names point into the sample. */
const shape *tarn__shape_of(shape_store *store, const variant_sample *sample, uint32_t number);

/* The result shares parts with `a` and `b`. */
const shape *tarn__shape_merge(shape_store *store, const shape *a, const shape *b);

/* A copy that depends on nothing else, with each count multiplied by `factor`. */
const shape *tarn__shape_copy(shape_store *store, const shape *original, double factor);

/* A scalar widened to the type that Paimon gives it: BIGINT, or a decimal of 18 or 38 digits. */
const shape *tarn__shape_widen(shape_store *store, const shape *scalar);

/* NULL if `object` is no object or lacks the field. */
const shape_field *tarn__shape_find(const shape *object, const char *name);

/* As Java's String.compareTo(), which goes by UTF-16. */
int tarn__compare_java_names(const char *a, const char *b);

/* The type of a chosen shape, with each ROW's fields numbered from 0. NULL when out of memory. */
const tarn_type *tarn__shape_type(shape_store *store, const shape *chosen);

#endif
