/* An input's bytes as UTF-8 without a byte-order mark, from gzip, zstd or UTF-16 if need be. */
#ifndef TARN_LOAD_TEXT_SOURCE_H
#define TARN_LOAD_TEXT_SOURCE_H

#include <tarn/write.h>

#include "base/buf.h"

typedef struct text_source text_source;

tarn_status tarn__text_source_new(tarn_read_fn read, void *user, text_source **out,
                                  tarn_error *err);
void tarn__text_source_free(text_source *source);

/* Append to `text` until it holds at least `size` bytes, or the input has ended. */
tarn_status tarn__text_source_fill(text_source *source, tarn__buf *text, size_t size,
                                   bool *has_ended, tarn_error *err);

#endif
