/* Randomness from the kernel, so that forked processes never repeat each other; and UUIDs. */
#ifndef TARN_BASE_RANDOM_H
#define TARN_BASE_RANDOM_H

#include <tarn/core.h>

#define UUID_TEXT_SIZE 37 /* with its NUL */

uint64_t tarn__random(void);

/* A new version 4 UUID, as text. */
void tarn__new_uuid(char out[UUID_TEXT_SIZE]);

void tarn__format_uuid(const uint8_t uuid[16], char out[UUID_TEXT_SIZE]);
bool tarn__parse_uuid(tarn_str text, uint8_t out[16]);

#endif
