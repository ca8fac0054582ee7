/* Dates and times in the proleptic Gregorian calendar, as numbers and as ISO 8601 text. */
#ifndef TARN_BASE_CALENDAR_H
#define TARN_BASE_CALENDAR_H

#include <tarn/value.h>

#define SECONDS_PER_DAY 86400
#define NANOS_PER_SECOND INT64_C(1000000000)

/* Room for what any tarn__format_* function writes. They add a NUL and return the length. */
#define TIME_TEXT_SIZE 64

typedef struct civil_date {
    int64_t year;
    int month; /* from 1 */
    int day;   /* from 1 */
} civil_date;

static inline int64_t floor_divide(int64_t value, int64_t positive_divisor)
{
    return value / positive_divisor - (value % positive_divisor < 0);
}

static inline int64_t floor_modulo(int64_t value, int64_t positive_divisor)
{
    int64_t rest = value % positive_divisor;

    return rest < 0 ? rest + positive_divisor : rest;
}

/* Days count from 1970-01-01. */
int64_t tarn__days_from_civil(civil_date date);
civil_date tarn__civil_from_days(int64_t days);
int tarn__days_in_month(int64_t year, int month);

/* `per_second` is 1, 1000, 10^6 or 10^9. */
static inline tarn_timestamp timestamp_from_ticks(int64_t ticks, int64_t per_second)
{
    int64_t nanos = floor_modulo(ticks, per_second) * (NANOS_PER_SECOND / per_second);

    return (tarn_timestamp){floor_divide(ticks, per_second), (int32_t)nanos};
}

/* Rounds down. False on overflow. */
bool tarn__timestamp_to_ticks(tarn_timestamp time, int64_t per_second, int64_t *out);

/* `2025-01-31`, `12:00:00.250`, `2025-01-31T12:00:00Z`. A fraction has 3, 6 or 9 digits, or none.
 */
size_t tarn__format_date(int64_t days, char *out);
size_t tarn__format_time(int64_t nanos, char *out);
size_t tarn__format_timestamp(tarn_timestamp time, bool is_instant, char *out);

/* Year first, parted by `-`, `/` or `.`: the spellings that can mean only one day. */
bool tarn__parse_date(tarn_str text, int32_t *days);

/* `H:MM[:SS[.fraction]]`, with up to nine digits of fraction. */
bool tarn__parse_time(tarn_str text, int64_t *nanos);

/*
 * A date, then optionally `T` or a blank and a time, then optionally `Z`, `UTC`, `GMT` or an offset
 * (`+01`, `+0100`, `+01:00`). With a zone the result is in UTC and `*has_zone` is set.
 */
bool tarn__parse_timestamp(tarn_str text, tarn_timestamp *out, bool *has_zone);

#endif
