/* A column of strings in which each row is a position in a list, as in Arrow's dictionary arrays.
 */
#ifndef TARN_COLUMN_DICTIONARY_COLUMN_H
#define TARN_COLUMN_DICTIONARY_COLUMN_H

#include "column/column.h"

/* A zeroed one is empty. */
typedef struct dictionary_column {
    tarn_column indices; /* INT, and null where the row is */
    tarn_column values;  /* with no nulls; some may be unused, or repeated */
} dictionary_column;

static inline void dictionary_column_clear(dictionary_column *column)
{
    tarn__column_clear(&column->indices);
    tarn__column_clear(&column->values);
}

static inline void dictionary_column_free(dictionary_column *column)
{
    tarn__column_free(&column->indices);
    tarn__column_free(&column->values);
}

#endif
