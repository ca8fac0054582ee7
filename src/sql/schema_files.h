/* The scripts schema/<dialect>/<version>_<name>.sql, which tools/embed-schema compiles in. */
#ifndef TARN_SQL_SCHEMA_FILES_H
#define TARN_SQL_SCHEMA_FILES_H

#include <stddef.h>

typedef struct tarn__schema_file {
    const char *dialect;
    int version;
    const char *name;
    const char *text;
} tarn__schema_file;

/* By dialect, then by version. */
extern const tarn__schema_file tarn__schema_files[];
extern const size_t tarn__schema_file_count;

#endif
