/*
 * JSON to Variant and back. The parser's state is a tarn_variant_builder: keep one for each
 * thread, and it allocates nothing per document.
 */
#ifndef TARN_VARIANT_JSON_H
#define TARN_VARIANT_JSON_H

#include "base/buf.h"
#include "variant/encoding.h"

/* Where parsing stopped. */
typedef struct json_stop {
    size_t offset;  /* just after the document, or at the fault */
    bool cut_short; /* the fault is that the text ended: more of it may mend that */
} json_stop;

/*
 * Parse the first document in `text`, which needs no padding and no NUL. White space before it is
 * skipped, and nothing after it is looked at. `*out` lasts until the builder's next document.
 *
 * Text that is empty or all white space is cut short. So is a bare number that reaches the end,
 * if `more_follows`. `*stop` is always set. Messages give the cause but not the place: the caller
 * adds that, knowing the line on which `text` starts.
 */
tarn_status tarn__variant_parse_json(tarn_variant_builder *builder, const char *text, size_t size,
                                     bool more_follows, tarn_variant *out, json_stop *stop,
                                     tarn_error *err);

/* Long keys that repeat can make a small Variant's JSON huge. */
#define VARIANT_MAX_JSON_SIZE ((size_t)1 << 30)

/* With the flags of tarn_variant_to_json(): spell numbers and times as Spark's to_json does. */
#define VARIANT_JSON_SPARK 0x100U

/* Append a Variant's JSON. */
tarn_status tarn__variant_write_json(const tarn_variant *variant, uint32_t flags, tarn__buf *out,
                                     tarn_error *err);

#endif
