/*
 * Numbers the distinct values of a chunk as its pages are written. The values are kept end to end
 * in the plain encoding, which is what a dictionary page holds. A zeroed dictionary is empty.
 */
#ifndef TARN_PARQUET_DICTIONARY_H
#define TARN_PARQUET_DICTIONARY_H

#include "base/buf.h"

typedef struct parquet_dictionary {
    tarn__buf plain;
    uint32_t count;
    struct dictionary_slot *slots;
    unsigned slot_bits;
} parquet_dictionary;

typedef enum dictionary_result {
    DICTIONARY_OK,
    DICTIONARY_FULL, /* and of no more use, but for the values that it had before */
    DICTIONARY_NO_MEMORY
} dictionary_result;

/*
 * Give each of `count` plain values its number. `size` is that of a value, or 0 for strings.
 * The dictionary is full once it passes `limit` bytes.
 */
dictionary_result tarn__dictionary_add(parquet_dictionary *dictionary, const uint8_t *plain,
                                       size_t count, size_t size, size_t limit, uint32_t *indices);

/* Free the means to add values, and keep the values. */
void tarn__dictionary_close(parquet_dictionary *dictionary);

#endif
