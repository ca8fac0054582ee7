/*
 * A Parquet file's footer: its schema, as a tree of nodes and as a type, and its row groups.
 *
 * A footer never changes once read, so threads may share it. It does not hold the file open.
 * Every error of this folder starts with the file's name.
 */
#ifndef TARN_PARQUET_FOOTER_H
#define TARN_PARQUET_FOOTER_H

#include "base/arena.h"
#include "io/io.h"
#include "parquet/format.h"
#include "types/type.h"

/*
 * The type of a leaf with Parquet's Null annotation: an INT, known by its address. It holds only
 * nulls, so it can stand for any type of a table.
 */
extern const tarn_type tarn__parquet_null_type;

/* The stored dates or timestamps that mean what they say. An INT96 counts here in days. */
typedef struct parquet_trusted_range {
    int64_t least, most;
    const char *refusal; /* of any other value; NULL if all are trusted */
} parquet_trusted_range;

/* A Variant group's shredded fields and elements have no role of their own: see shredding.h. */
typedef struct parquet_node parquet_node;
struct parquet_node {
    const char *name;
    const parquet_node *parent; /* NULL at the root */
    parquet_node *children;
    size_t child_count;
    /* The leaves at or below this node are numbered from first_leaf. */
    size_t first_leaf;
    size_t leaf_count;

    /*
     * What reading the node gives. Unsigned integers widen (UINT64 to DECIMAL(20, 0)), FLOAT16 is
     * FLOAT, and INT96 is TIMESTAMP(9), or TIMESTAMP(6) in a file by Spark.
     * For a repeated node it is the type of one repetition.
     */
    const tarn_type *type;
    const char *unsupported; /* why it cannot be read, or NULL */
    size_t variant;          /* for a VARIANT, its place in the footer's list */

    bool has_field_id;
    int32_t field_id;
    parquet_repetition repetition;
    uint8_t def_level; /* the definition level at which this node is present */
    uint8_t rep_level; /* the repeated nodes from the root to here, inclusive */

    bool is_leaf;
    parquet_physical physical;
    int32_t type_length; /* of FIXED_LEN_BYTE_ARRAY */
    parquet_annotation annotation;
    parquet_order order;

    /* What the footer tells of the writer's habits: see origin.h. */
    parquet_trusted_range trusted;
    bool has_julian_dates;  /* those before 1582-10-15, which reading converts */
    bool is_instant;        /* an INT96 that counts from midnight in UTC */
    bool is_shifted_to_utc; /* an INT96 that was a local time in another zone */
};

/* Statistics as stored, which stats.h interprets. A count is -1 and a bound NULL if absent. */
typedef struct parquet_raw_stats {
    tarn_bytes min, max;
    int64_t null_count;
    int64_t nan_count;
    bool legacy; /* the bounds are from the old fields, in signed order */
    bool min_exact, max_exact;
} parquet_raw_stats;

typedef struct parquet_extent {
    int64_t offset;
    int64_t size; /* 0 if absent */
} parquet_extent;

/* One leaf in one row group. */
typedef struct parquet_chunk {
    parquet_extent pages;
    parquet_extent offset_index;
    parquet_extent column_index;
    int64_t value_count;     /* nulls included */
    int64_t decoded_size;    /* an estimate, at least 0 */
    int64_t dictionary_size; /* as stored; 0 if there is none, or the footer does not say */
    int32_t codec;
    bool splits_bytes; /* some page is in BYTE_STREAM_SPLIT */
    parquet_raw_stats stats;
} parquet_chunk;

typedef struct parquet_row_group {
    int64_t first_row;
    int64_t row_count;
    const parquet_chunk *chunks; /* by leaf number */
} parquet_row_group;

/* A Variant group, at the top level or inside rows, arrays and maps. */
typedef struct parquet_variant {
    const parquet_node *node;
    const tarn_type *physical; /* the group as a ROW */
    const char *name;          /* "payload", or "order.items.element" when nested */
    /*
     * The shape that it is shredded to, as `variant.shreddingSchema` spells it: VARIANT stands
     * for an untyped part, everything is nullable, and fields are numbered from 0, so equal
     * layouts give identical types. NULL for a plain column.
     */
    const tarn_type *shredding;
    /* Why it cannot be read, such as a typed_value of a type that Variant lacks; or NULL. */
    const char *unsupported;
} parquet_variant;

typedef struct parquet_footer {
    const char *name; /* of the file, for messages */
    int64_t file_size;
    int64_t row_count;
    const char *created_by; /* or NULL */
    const char *warning;    /* the columns that lose their meaning when read, or NULL */

    /*
     * root->type is a ROW whose field i is root->children[i]. A field's id is the file's, or -1
     * if it has none.
     */
    const parquet_node *root;
    const parquet_node *const *leaves;
    size_t leaf_count;
    const parquet_variant *variants; /* in schema order */
    size_t variant_count;
    const parquet_row_group *row_groups;
    size_t row_group_count;

    tarn_bytes thrift;  /* the encoded FileMetaData, which ends 8 bytes before the file does */
    int64_t bytes_read; /* to get all this */
    tarn__arena arena;
} parquet_footer;

/*
 * Read the footer: one read, or two if it is longer than PARQUET_FOOTER_FIRST_READ.
 *
 * A group without the VARIANT annotation is taken for a Variant if it holds a binary `metadata`,
 * `value` or `typed_value` or both, and nothing else. `columns`, which may be NULL, is the ROW
 * that the file is meant to hold: a group that it names as a ROW stays one.
 * Errors: CORRUPT; UNSUPPORTED for an encrypted file; LIMIT; those of the file.
 */
tarn_status tarn__parquet_footer_read(const io_file *file, const tarn_type *columns,
                                      parquet_footer **out, tarn_error *err);

/* The same from the encoded FileMetaData, which is copied. */
tarn_status tarn__parquet_footer_parse(const char *name, int64_t file_size, tarn_bytes thrift,
                                       const tarn_type *columns, parquet_footer **out,
                                       tarn_error *err);
void tarn__parquet_footer_free(parquet_footer *footer);

/* Append what follows a FileMetaData of `size` bytes: that size, and the magic. */
tarn_status tarn__parquet_end_footer(tarn__buf *out, size_t size, tarn_error *err);

/* A group's child by its exact name, or NULL. Linear in the number of children. */
const parquet_node *tarn__parquet_child(const parquet_node *group, const char *name);

/* The entry of footer->variants for a node of type VARIANT. */
const parquet_variant *tarn__parquet_variant_of(const parquet_footer *footer,
                                                const parquet_node *node);

/* A node's dotted path for a message, cut short if long: "%s", tarn__parquet_label(node).text */
typedef struct parquet_label {
    char text[160];
} parquet_label;
parquet_label tarn__parquet_label(const parquet_node *node);

#endif
