/**
 * Batches: runs of rows, held column by column, as a scan returns them.
 *
 *     const tarn_column *ids = tarn_batch_column(batch, 0);
 *     for (size_t row = 0; row < tarn_batch_rows(batch); row++) {
 *         tarn_value id;
 *         if (tarn_column_value(ids, row, &id, &err) == TARN_OK && id.kind != TARN_VALUE_NULL)
 *             ...
 *     }
 *
 * A batch never changes, so threads may share it, and it may outlive its scan. Its type, its
 * columns and the bytes of its values are borrowed, and live until tarn_batch_free(). Getters
 * accept NULL, and then return zero or NULL. For work on whole columns, see <tarn/arrow.h>.
 */
#ifndef TARN_BATCH_H
#define TARN_BATCH_H

#include <stdbool.h>
#include <stddef.h>

#include <tarn/core.h>
#include <tarn/types.h>
#include <tarn/value.h>
#include <tarn/variant.h>

TARN_BEGIN_DECLS

/** Some rows of a scan, stored column by column. */
typedef struct tarn_batch tarn_batch;

/** One column of a batch, or a child of a nested column. */
typedef struct tarn_column tarn_column;

/** The number of rows in the batch. */
TARN_API size_t tarn_batch_rows(const tarn_batch *batch);

/** A ROW that has the name and type of each column. */
TARN_API const tarn_type *tarn_batch_type(const tarn_batch *batch);

/** A column by position. NULL if there is none. */
TARN_API const tarn_column *tarn_batch_column(const tarn_batch *batch, size_t index);

/** Free a batch, with its columns. Accepts NULL. */
TARN_API void tarn_batch_free(tarn_batch *batch);

/** The column's type. */
TARN_API const tarn_type *tarn_column_type(const tarn_column *column);

/** The number of rows in the column. */
TARN_API size_t tarn_column_rows(const tarn_column *column);

/** Whether a row is SQL NULL, or past the end. A Variant null is not SQL NULL. */
TARN_API bool tarn_column_is_null(const tarn_column *column, size_t row);

/**
 * A row of a column of scalars. SQL NULL has the kind TARN_VALUE_NULL.
 *
 * Errors: TARN_ERR_TYPE for a VARIANT or nested column; TARN_ERR_INVALID for a row past the end.
 */
TARN_API tarn_status tarn_column_value(const tarn_column *column, size_t row, tarn_value *out,
                                       tarn_error *err);

/**
 * A row of a VARIANT column.
 *
 * Errors: TARN_ERR_TYPE for another column; TARN_ERR_NOT_FOUND for SQL NULL; TARN_ERR_INVALID for
 *   a row past the end.
 */
TARN_API tarn_status tarn_column_variant(const tarn_column *column, size_t row, tarn_variant *out,
                                         tarn_error *err);

/**
 * A part of a nested column, or NULL if there is none. A ROW has one per field, with the same rows
 * as itself. An ARRAY or VECTOR has its elements (0); a MAP has keys (0) and values (1); a MULTISET
 * has elements (0) and their counts (1). tarn_column_range() says which belong to a row.
 */
TARN_API const tarn_column *tarn_column_child(const tarn_column *column, size_t index);

/**
 * The rows of its children that make up one row of an ARRAY, VECTOR, MAP or MULTISET: `*count` of
 * them from `*first`. SQL NULL has none.
 *
 * Errors: TARN_ERR_TYPE for another column; TARN_ERR_INVALID for a row past the end.
 */
TARN_API tarn_status tarn_column_range(const tarn_column *column, size_t row, size_t *first,
                                       size_t *count, tarn_error *err);

/**
 * A row of any column as text, for people: a string as it is, other scalars as in JSON but without
 * quotes, and Variants and nested values as JSON. `*out` is NULL for SQL NULL.
 *
 * Ownership: free `*out` with tarn_free(). It ends in NUL, which `*size` (optional) leaves out.
 */
TARN_API tarn_status tarn_column_text(const tarn_column *column, size_t row, char **out,
                                      size_t *size, tarn_error *err);

TARN_END_DECLS

#endif
