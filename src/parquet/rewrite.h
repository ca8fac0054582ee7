/* Field ids for files that lack them: Java Paimon cannot read a shredded Variant without. */
#ifndef TARN_PARQUET_REWRITE_H
#define TARN_PARQUET_REWRITE_H

#include "base/buf.h"
#include "parquet/footer.h"

/* Whether a shredded Variant has a node without the field id that Java Paimon needs. */
bool tarn__parquet_lacks_field_ids(const parquet_footer *footer);

/*
 * Succeeds unless the footer shows something else that Java Paimon cannot read, such as a shredded
 * UUID. That is UNSUPPORTED, with a message to pass on as a warning.
 */
tarn_status tarn__parquet_check_for_java(const parquet_footer *footer, tarn_error *err);

/*
 * Append to `tail` a footer and trailer in which every node has a field id: that of the field of
 * the same name in the ROW `columns`, or else the one it had, or else one made up as Java does.
 * All else in the footer is kept. The first `*keep` bytes of the file and then `tail` make the
 * new file.
 */
tarn_status tarn__parquet_add_field_ids(const parquet_footer *footer, const tarn_type *columns,
                                        int64_t *keep, tarn__buf *tail, tarn_error *err);

#endif
