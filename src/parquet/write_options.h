/* How a Parquet file is to be written. */
#ifndef TARN_PARQUET_WRITE_OPTIONS_H
#define TARN_PARQUET_WRITE_OPTIONS_H

#include "base/buf.h"
#include "column/column.h"
#include "parquet/codecs.h"
#include "parquet/footer.h"

/* Bounds on strings and bytes are cut to about this size. A string's stay UTF-8. */
#define PARQUET_BOUND_SIZE 64

/* How to shred one Variant, at the top level or inside rows. */
typedef struct parquet_shredding {
    int32_t field_id;      /* of the VARIANT field */
    const tarn_type *type; /* its shape, as in `variant.shreddingSchema` */
} parquet_shredding;

/* A level or a size of 0 means the default. */
typedef struct parquet_write_options {
    parquet_codec codec;
    int level;
    size_t page_bytes; /* 1 MiB, before compression */
    size_t page_rows;  /* 20,000 */
    bool no_dictionary;
    bool no_variant_annotation; /* for readers that refuse a logical type they do not know */
    bool keeps_number_types;    /* see tarn__shredder_keep_number_types() */
    bool keeps_time_types; /* store times and instants as Parquet does, where Paimon would lose some
                            */
    const parquet_shredding *shredding; /* Variants that it does not name are plain */
    size_t shredding_count;
} parquet_write_options;

typedef struct parquet_layout parquet_layout;

/*
 * Lay out the ROW `columns`. It and the shredding types must outlive the layout, which must
 * outlive its encoders and writers.
 * Errors: UNSUPPORTED, naming the column, for a type that Parquet cannot hold; LIMIT.
 */
tarn_status tarn__parquet_layout_new(const tarn_type *columns, const parquet_write_options *options,
                                     parquet_layout **out, tarn_error *err);
void tarn__parquet_layout_free(parquet_layout *layout);

#endif
