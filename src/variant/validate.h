/*
 * Checking untrusted bytes. tarn_variant_open() is these two in turn; call them apart to check a
 * dictionary once for the many rows or `value` leaves that share it.
 */
#ifndef TARN_VARIANT_VALIDATE_H
#define TARN_VARIANT_VALIDATE_H

#include "column/column.h"
#include "variant/encoding.h"

/* Sets the metadata members of `*out`, without any bytes that trail the dictionary. */
tarn_status tarn__variant_check_metadata(const uint8_t *metadata, size_t size, tarn_variant *out,
                                         tarn_error *err);

/* Sets the other members of `*variant`, whose metadata has passed the check above. */
tarn_status tarn__variant_check_value(const uint8_t *value, size_t size, tarn_variant *variant,
                                      tarn_error *err);

/*
 * Check each row of a VARIANT column that is to be stored. If any has keys out of order or bytes
 * to spare, the column is rebuilt without them, since other readers rely on that.
 */
tarn_status tarn__variant_accept_column(tarn_column *variants, tarn_error *err);

#endif
