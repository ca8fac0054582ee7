/*
 * Shredding: Variants to and from columns.
 *
 * A logical type gives the shape of the values: ROW, ARRAY and scalars, with VARIANT for what is
 * untyped. Its physical type is what a file holds. There, each node of the logical type is a
 * group: a ROW of `value` (BYTES) and `typed_value`, with `metadata` (BYTES) too at the root.
 * `typed_value` is a scalar, an ARRAY of groups or a ROW of groups. Children are found by name.
 * Files from other writers may lack either `value` or `typed_value`, and make anything nullable.
 */
#ifndef TARN_VARIANT_SHREDDING_H
#define TARN_VARIANT_SHREDDING_H

#include "column/column.h"
#include "types/type.h"
#include "variant/encoding.h"

/* ---- Types ---- */

/* A physical type is twice as deep as its logical one, and must fit TARN_MAX_TYPE_DEPTH. */
#define MAX_SHREDDING_DEPTH 100

/*
 * TARN_ERR_INVALID, naming the path, unless Java Paimon can read files shredded by this logical
 * type: no TIME, UUID, MAP, empty ROW, blank name or timestamp finer than microseconds.
 */
tarn_status tarn__shredding_check(const tarn_type *logical, tarn_error *err);

/*
 * The physical type, a nullable ROW, with Paimon's field ids. Below `metadata`, only the groups
 * are NOT NULL, and the `value` of an untyped root or element. CHAR and VARCHAR become STRING,
 * BINARY and VARBINARY become BYTES, TIME has precision 6, and timestamps have 6 or 9.
 * It accepts all that the Parquet specification does, which is more than the check above.
 */
tarn_status tarn__shredding_physical(tarn__arena *arena, const tarn_type *logical,
                                     const tarn_type **out, tarn_error *err);

/*
 * The reverse, with everything nullable and fields numbered from 0. VARIANT if the root has no
 * `typed_value`. TARN_ERR_CORRUPT if `physical` is no layout that the specification allows.
 * Names are shared with `physical`.
 */
tarn_status tarn__shredding_logical(tarn__arena *arena, const tarn_type *physical,
                                    const tarn_type **out, tarn_error *err);

/* The positions of a group's children, or -1 for one that it lacks. */
typedef struct shredded_group {
    ptrdiff_t metadata;
    ptrdiff_t value;
    ptrdiff_t typed_value;
} shredded_group;

static inline shredded_group tarn__shredded_group(const tarn_type *group)
{
    return (shredded_group){tarn__type_index_of_name(group, "metadata"),
                            tarn__type_index_of_name(group, "value"),
                            tarn__type_index_of_name(group, "typed_value")};
}

/* A row of a VARIANT column whose bytes are valid. For SQL NULL, `value` is NULL. */
static inline tarn_variant tarn__column_variant(const tarn_column *variants, size_t row)
{
    tarn_bytes metadata = tarn__column_bytes(&variants->children[VARIANT_METADATA_CHILD], row);
    tarn_bytes value = tarn__column_bytes(&variants->children[VARIANT_VALUE_CHILD], row);

    if (tarn__column_is_null(variants, row))
        return (tarn_variant){0};
    return (tarn_variant){metadata.data, metadata.size, value.data, value.size, 0};
}

static inline tarn_status tarn__column_append_view(tarn_column *variants,
                                                   const tarn_variant *variant, tarn_error *err)
{
    return tarn__column_append_variant(variants,
                                       (tarn_bytes){variant->metadata, variant->metadata_size},
                                       (tarn_bytes){variant->value, variant->value_size}, err);
}

/* ---- Shredding. One thread at a time. ---- */

typedef struct variant_shredder variant_shredder;

/* `physical` comes from tarn__shredding_physical(), and outlives the shredder. */
tarn_status tarn__shredder_new(const tarn_type *physical, variant_shredder **out, tarn_error *err);
void tarn__shredder_free(variant_shredder *shredder);

/* From now on, leave untyped a number that would come back as another type or at another scale. */
void tarn__shredder_keep_number_types(variant_shredder *shredder);

/*
 * Append `count` rows to `out`, a column of the physical type. A Variant whose `value` is NULL is
 * SQL NULL. Batches of hundreds of rows are much faster than single rows when the type is wide.
 * After a failure, `out` is fit only to be cleared or freed.
 */
tarn_status tarn__shred(variant_shredder *shredder, const tarn_variant *variants, size_t count,
                        tarn_column *out, tarn_error *err);

/* The same for rows [first, first + count) of a VARIANT column whose bytes are valid. */
tarn_status tarn__shred_column(variant_shredder *shredder, const tarn_column *variants,
                               size_t first, size_t count, tarn_column *out, tarn_error *err);

/* ---- Reassembly. One thread at a time. ---- */

/*
 * It trusts none of the bytes in its input, and its output is valid and sorted. It keeps each
 * leaf's width: 1 in a BIGINT leaf is an int64. A plain column, a ROW of `metadata` and `value`, is
 * checked and copied. Where `value` repeats a shredded key, the shredded field wins.
 */
typedef struct variant_assembler variant_assembler;

/*
 * `group` is a physical type or any group inside one, and outlives the assembler. Errors are those
 * of tarn__shredding_logical().
 */
tarn_status tarn__assembler_new(const tarn_type *group, variant_assembler **out, tarn_error *err);
void tarn__assembler_free(variant_assembler *assembler);

/*
 * Rebuild one row of `group`, a column of the assembler's type, given the metadata of the
 * document that it is part of. If the row is NULL, or both its children are, `out->value` is
 * NULL: a missing field. `*out` lasts until the next call, and no longer than its input.
 */
tarn_status tarn__assemble_row(variant_assembler *assembler, tarn_bytes metadata,
                               const tarn_column *group, size_t row, tarn_variant *out,
                               tarn_error *err);

/*
 * Append rows of a root group to `out`, a VARIANT column: the `count` listed in `rows`, or the
 * first `count` if that is NULL. A NULL row is SQL NULL; one with NULL children, a Variant null.
 */
tarn_status tarn__assemble(variant_assembler *assembler, const tarn_column *shredded,
                           const uint32_t *rows, size_t count, tarn_column *out, tarn_error *err);

/*
 * The same for every row, replacing those of `out`, and much faster. Typed strings must be known to
 * be UTF-8. A row may keep its metadata, unused keys and all. `shredded` may lose its buffers to
 * `out`, and must be filled afresh before it is read again.
 */
tarn_status tarn__assemble_batch(variant_assembler *assembler, tarn_column *shredded,
                                 tarn_column *out, tarn_error *err);

#endif
