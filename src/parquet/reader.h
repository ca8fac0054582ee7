/*
 * Reads batches of rows from one Parquet file.
 *
 *     tarn__parquet_reader_open(file, footer, targets, count, &reader, err);
 *     tarn__parquet_reader_start(reader, row_group, ranges, range_count, err);
 *     while (tarn__parquet_reader_next(reader, 4096, &batch)) {
 *         tarn__parquet_reader_read(reader, 0, NULL, 0, &filter_input, err);
 *         tarn__parquet_reader_read(reader, 1, passed, passed_count, &output, err);
 *     }
 *
 * Nothing is fetched or decoded until it is read: a target that a batch does not read costs
 * nothing, and pages that hold no wanted row are not decompressed, nor fetched if the chunk is
 * large and has a page index. Memory is one batch, and one page and dictionary for each leaf.
 * One thread uses a reader at a time; readers may share a footer and a file.
 */
#ifndef TARN_PARQUET_READER_H
#define TARN_PARQUET_READER_H

#include "column/dictionary_column.h"
#include "parquet/target.h"

typedef struct parquet_reader parquet_reader;

/* Rows of a row group, counted from its start. */
typedef struct parquet_range {
    int64_t first;
    int64_t count;
} parquet_range;

/*
 * `file` and `footer` must outlive the reader; `targets` is copied. Reads nothing yet.
 * Errors: UNSUPPORTED, naming the column, if a target holds a type that cannot be read.
 */
tarn_status tarn__parquet_reader_open(const io_file *file, const parquet_footer *footer,
                                      const parquet_target *targets, size_t target_count,
                                      parquet_reader **out, tarn_error *err);
void tarn__parquet_reader_free(parquet_reader *reader);

/*
 * Move to a row group, in any order. `ranges` are ascending and disjoint, and must last until the
 * next start; NULL means every row.
 */
tarn_status tarn__parquet_reader_start(parquet_reader *reader, size_t row_group,
                                       const parquet_range *ranges, size_t range_count,
                                       tarn_error *err);

/* The numbers of the leaves that may be read in this row group, until the next start. */
const size_t *tarn__parquet_reader_leaves(const parquet_reader *reader, size_t *count);

/* Move to the next batch, up to `max_rows` consecutive rows. False at the row group's end. */
bool tarn__parquet_reader_next(parquet_reader *reader, size_t max_rows, parquet_range *batch);

/* Leave all but the first `rows` of a batch, of which nothing has been read, to the next. */
void tarn__parquet_reader_shorten(parquet_reader *reader, size_t rows);

/*
 * Decode a target for the current batch, at most once. `rows` are ascending positions in the
 * batch, and the result holds just those; NULL means every row. After an error, the reader can
 * only be freed or recovered.
 * Errors: CORRUPT, naming the file, the column and the cause; UNSUPPORTED; LIMIT.
 */
tarn_status tarn__parquet_reader_read(parquet_reader *reader, size_t target, const uint32_t *rows,
                                      size_t row_count, parquet_values *out, tarn_error *err);

/*
 * The same, unless the target is a column of text whose rows here all come from a small dictionary.
 * Then they are put in `encoded`, which is empty, and `out` is zeroed.
 */
tarn_status tarn__parquet_reader_read_encoded(parquet_reader *reader, size_t target,
                                              const uint32_t *rows, size_t row_count,
                                              dictionary_column *encoded, parquet_values *out,
                                              tarn_error *err);

/*
 * After a failed read. If the batch was only too large, go back to its start and return TARN_OK:
 * the next batches have fewer rows. Otherwise return `failure`.
 */
tarn_status tarn__parquet_reader_recover(parquet_reader *reader, tarn_status failure,
                                         tarn_error *err);

/* What the strings and array elements that were read of this batch take in their leaves. */
size_t tarn__parquet_reader_batch_size(const parquet_reader *reader);

/* The bytes fetched from the file so far. The footer is not among them. */
int64_t tarn__parquet_reader_bytes(const parquet_reader *reader);

#endif
