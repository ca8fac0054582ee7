/**
 * The Arrow C Data and C Stream interfaces. No Arrow library is linked.
 *
 * The three structs are Arrow's own, under its guards, so this header may come before or after any
 * other that declares them. Whoever is given one calls its `release` when done. What tarn exports
 * depends on no tarn handle, and may be released from any thread.
 *
 * A VARIANT is a struct of the binary fields `metadata` and `value`, marked as the extension type
 * `arrow.parquet.variant`. docs/scanning.md maps the other types.
 */
#ifndef TARN_ARROW_H
#define TARN_ARROW_H

#include <stdint.h>

#include <tarn/core.h>
#include <tarn/types.h>

TARN_BEGIN_DECLS

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/**
 * A type as an Arrow schema. A ROW, such as a table's columns, becomes a struct whose fields carry
 * their ids under the key `PARQUET:field_id`.
 */
TARN_API tarn_status tarn_type_to_arrow(const tarn_type *type, struct ArrowSchema *out,
                                        tarn_error *err);

/**
 * The type that holds an Arrow schema's values. Fields get ids from 0.
 *
 * Ownership: `schema` stays the caller's. Free `*out` with tarn_type_free().
 * Errors: TARN_ERR_UNSUPPORTED, naming the field, for a type that Paimon lacks, such as a union.
 */
TARN_API tarn_status tarn_type_from_arrow(const struct ArrowSchema *schema, tarn_type **out,
                                          tarn_error *err);

TARN_END_DECLS

#endif
