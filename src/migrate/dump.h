/*
 * The dump: JSON Lines, with one object a line between a header and a trailer.
 *
 *     {"format":"tarn-catalog","version":1}
 *     {"type":"database","database":D,"properties":{K:V,...},"checksum":C}
 *     {"type":"table","database":D,"name":N,"properties":{K:V,...},"checksum":C}
 *     {"type":"view","database":D,"name":N,"schema":V,"checksum":C}
 *     {"type":"end","objects":COUNT}
 *
 * Lines are sorted by the bytes of D and then N, and properties by K. A property's V may be null.
 * Text that is not UTF-8 is written {"hex":"..."}. C is the object's digest (records.h) in 16 hex
 * digits; it covers values and not their spelling, and a line that is edited on purpose omits it.
 */
#ifndef TARN_MIGRATE_DUMP_H
#define TARN_MIGRATE_DUMP_H

#include <inttypes.h>

#include <tarn/migrate.h>

#include "migrate/records.h"

#define DUMP_FORMAT "tarn-catalog"
#define DUMP_VERSION 1
#define DUMP_CHECKSUM "%016" PRIx64
#define MAX_DUMP_LINE_SIZE (128 << 20)

/* Adds a whole dump's records to `set`. */
tarn_status tarn__dump_read(tarn_dump_reader read, void *user, tarn_progress progress,
                            record_set *set, tarn_error *err);

/* Sorts `set`, and writes it. */
tarn_status tarn__dump_write(record_set *set, tarn_dump_writer write, void *user,
                             tarn_progress progress, tarn_error *err);

#endif
