/* All that the index records of one data file: shredding schemas, statistics and Bloom filters. */
#ifndef TARN_INDEX_FACTS_H
#define TARN_INDEX_FACTS_H

#include "parquet/footer.h"

typedef struct file_facts file_facts;

/* What the footer of a file that was written with the ROW `columns` proves. */
tarn_status tarn__facts_from_footer(const parquet_footer *footer, const tarn_type *columns,
                                    file_facts **out, tarn_error *err);

/* The bytes of memory that they hold. */
size_t tarn__facts_size(const file_facts *facts);
void tarn__facts_free(file_facts *facts);

#endif
