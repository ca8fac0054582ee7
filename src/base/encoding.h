/* Text files as editors save them: byte-order marks and UTF-16. */
#ifndef TARN_BASE_ENCODING_H
#define TARN_BASE_ENCODING_H

#include "base/buf.h"

typedef enum text_encoding {
    ENCODING_UTF8,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
    ENCODING_UTF32
} text_encoding;

/* From a file's first four bytes: by its mark, or else by the NULs beside an ASCII character. */
text_encoding tarn__detect_encoding(const uint8_t *start, size_t size, size_t *mark_size);

/*
 * Append UTF-16 as UTF-8. `*used` stops short of a character that is cut off at the end, for the
 * caller to pass again with what follows. TARN_ERR_INVALID for a surrogate without its partner.
 */
tarn_status tarn__utf16_to_utf8(const uint8_t *data, size_t size, text_encoding encoding,
                                tarn__buf *out, size_t *used, tarn_error *err);

/* Turn a whole file's bytes into UTF-8 without a mark. UTF-8 input is not checked. */
tarn_status tarn__decode_text(tarn__buf *text, tarn_error *err);

/* A small local file or pipe, decoded so, with a NUL after it. Messages call it "it". */
tarn_status tarn__read_text_file(const char *path, tarn__buf *text, tarn_error *err);

#endif
