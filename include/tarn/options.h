/**
 * A map from strings to strings, for options, properties and dialects. It keeps keys in the order
 * in which they were first set. Any number of threads may read one that nobody changes.
 */
#ifndef TARN_OPTIONS_H
#define TARN_OPTIONS_H

#include <tarn/core.h>

TARN_BEGIN_DECLS

/** A map from strings to strings. */
typedef struct tarn_options tarn_options;

/** Create an empty map. Free it with tarn_options_free(). */
TARN_API tarn_status tarn_options_new(tarn_options **out, tarn_error *err);

/** Copy a map. A copy of NULL is an empty map. */
TARN_API tarn_status tarn_options_copy(const tarn_options *options, tarn_options **out,
                                       tarn_error *err);

/** Free a map. Accepts NULL. */
TARN_API void tarn_options_free(tarn_options *options);

/** Add a key or replace its value, copying both. After a failure the map is as it was. */
TARN_API tarn_status tarn_options_set(tarn_options *options, const char *key, const char *value,
                                      tarn_error *err);

/** Remove a key. False if it was not there. */
TARN_API bool tarn_options_remove(tarn_options *options, const char *key);

/**
 * Set the options in a file of `key=value` lines. Blanks and quotes around both are dropped; a line
 * that starts with `#`, `;` or `!` is a comment. The file may be UTF-8 or UTF-16, with any line
 * ends. A value that other formats would read otherwise, as with ` #` or `\:`, needs quotes.
 * Errors: TARN_ERR_INVALID gives the line, but never quotes it, as it may hold a password.
 */
TARN_API tarn_status tarn_options_load(tarn_options *options, const char *path, tarn_error *err);

/* These take NULL for an empty map. Their strings are borrowed until that key is set or removed. */

/** The value, or NULL if the key is not there. */
TARN_API const char *tarn_options_get(const tarn_options *options, const char *key);

/** The number of keys. */
TARN_API size_t tarn_options_count(const tarn_options *options);

/** The key at a position, or NULL past the end. */
TARN_API const char *tarn_options_key(const tarn_options *options, size_t index);

/** The value at a position, or NULL past the end. */
TARN_API const char *tarn_options_value(const tarn_options *options, size_t index);

TARN_END_DECLS

#endif
