/*
 * Copying the index. Its tables and columns are read from its schema script: tarn_indexes has a row
 * for each indexed table, and every other row hangs from one of those by its index_id.
 */
#ifndef TARN_MIGRATE_INDEX_COPY_H
#define TARN_MIGRATE_INDEX_COPY_H

#include "migrate/survey.h"
#include "sql/schema.h"

/* Start with {.survey = survey}. */
typedef struct index_copy {
    copy_survey *survey;
    tarn__buf moves;   /* one for each index to copy */
    tarn__buf indexed; /* a byte for each object: whether the target has an index by its name */
} index_copy;

/*
 * Picks the indexes of the tables that are written, and of identical ones that have none in the
 * target. Counts them in the survey.
 */
tarn_status tarn__index_copy_plan(index_copy *copy, tarn_error *err);

/* Writes them under new ids, and reads them back. */
tarn_status tarn__index_copy_write(index_copy *copy, const sql_schema *schema, tarn_error *err);
void tarn__index_copy_free(index_copy *copy);

#endif
