/* Dates and times as people spell them. */
#ifndef TARN_WRITE_DATES_H
#define TARN_WRITE_DATES_H

#include <tarn/value.h>
#include <tarn/write.h>

/*
 * Read trimmed text as a DATE, TIME, INSTANT or LOCAL_TIMESTAMP. On failure, `*hint` is why text
 * that looks like one was refused, or is left as it was.
 */
bool tarn__read_temporal(tarn_str text, tarn_value_kind kind, tarn_date_order order,
                         tarn_value *out, const char **hint);

#endif
