#include "parquet/prefetch.h"

#include "parquet/reader.h"

/* It takes about as long to receive this much as to make a second request. */
#define SMALL_FILE_SIZE ((uint64_t)1 << 20)
/* Most footers, with the page indexes that lie before them. */
#define TAIL_SIZE ((uint64_t)256 << 10)

tarn_status tarn__parquet_prefetch_footer(const io_file *file, bool wants_rows, tarn_error *err)
{
    if (!wants_rows)
        return tarn__prefetch_end(file, PARQUET_FOOTER_FIRST_READ, err);
    return tarn__prefetch_end(file, file->size <= SMALL_FILE_SIZE ? file->size : TAIL_SIZE, err);
}

static void add_range(tarn__buf *ranges, parquet_extent extent, const parquet_row_group *group)
{
    prefetch_range range = {extent.offset, extent.size, (double)group->first_row,
                            (double)group->first_row + (double)group->row_count};

    if (extent.size > 0)
        tarn__buf_append(ranges, &range, sizeof range);
}

static tarn_status announce(const io_file *file, const tarn__buf *ranges, prefetch_urgency urgency,
                            tarn_error *err)
{
    if (ranges->failed)
        return tarn__out_of_memory(err);
    return tarn__prefetch_ranges(file, BUF_ITEMS(ranges, prefetch_range),
                                 BUF_COUNT(ranges, prefetch_range), urgency, err);
}

tarn_status tarn__parquet_prefetch_chunks(const io_file *file, const parquet_footer *footer,
                                          const parquet_target *targets, size_t target_count,
                                          const bool *wanted, prefetch_urgency urgency,
                                          tarn_error *err)
{
    tarn__buf pages = {0}, indexes = {0};
    parquet_reader *reader = NULL;
    tarn_status status;

    if (!tarn__prefetch_is_attached(file) || file->size <= SMALL_FILE_SIZE)
        return TARN_OK;
    /* What cannot be read is for the real reader to refuse, if it comes to that. */
    status = tarn__parquet_reader_open(file, footer, targets, target_count, &reader, NULL);
    if (status != TARN_OK)
        return status == TARN_ERR_NOMEM ? tarn__out_of_memory(err) : TARN_OK;
    for (size_t i = 0; i < footer->row_group_count; i++) {
        const parquet_row_group *group = &footer->row_groups[i];
        size_t count;

        if (wanted && !wanted[i])
            continue;
        status = tarn__parquet_reader_start(reader, i, NULL, 0, err);
        if (status != TARN_OK)
            goto done;
        const size_t *leaves = tarn__parquet_reader_leaves(reader, &count);

        for (size_t k = 0; k < count; k++) {
            add_range(&pages, group->chunks[leaves[k]].pages, group);
            add_range(&indexes, group->chunks[leaves[k]].offset_index, group);
            add_range(&indexes, group->chunks[leaves[k]].column_index, group);
        }
    }
    status = announce(file, &pages, urgency, err);
    if (status == TARN_OK)
        status = announce(file, &indexes, PREFETCH_ON_DEMAND, err);
done:
    tarn__parquet_reader_free(reader);
    tarn__buf_free(&pages);
    tarn__buf_free(&indexes);
    return status;
}
