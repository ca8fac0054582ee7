#include "parquet/source.h"

#include <stdlib.h>

#include "base/bytes.h"

#define SMALL_CHUNK (128 << 10)
#define SMALL_SPARSE_CHUNK (8 << 10)
#define MAX_GAP (4 << 10)
#define MAX_SPAN (2 << 20)

/* An entry takes about this much when decoded, however little it takes in a page. */
#define ENTRY_SIZE 4
#define MAX_ESTIMATE (INT64_C(1) << 56)

/* Shared out among the large chunks. */
#define READ_AHEAD_BUDGET (8 << 20)
#define MIN_READ_AHEAD (32 << 10)
#define MAX_READ_AHEAD (1 << 20)

void tarn__source_start(parquet_source *source, size_t row_group, bool is_sparse)
{
    source->group = &source->footer->row_groups[row_group];
    source->is_sparse = is_sparse;
    source->large_chunks = 0;
    source->expected_size = 0;
    tarn__buf_clear(&source->leaves);
    tarn__buf_clear(&source->spans);
    tarn__arena_reset(&source->arena);
}

void tarn__source_expect(parquet_source *source, const parquet_node *leaf)
{
    const parquet_chunk *chunk = &source->group->chunks[leaf->first_leaf];
    source_span span = {.extent = chunk->pages};
    size_t number = leaf->first_leaf;

    tarn__buf_append(&source->leaves, &number, sizeof number);
    source->expected_size += MIN_OF(chunk->decoded_size, MAX_ESTIMATE) +
                             MIN_OF(chunk->value_count, MAX_ESTIMATE) * ENTRY_SIZE;
    source->expected_size = MIN_OF(source->expected_size, MAX_ESTIMATE);
    if (chunk->pages.size > (source->is_sparse ? SMALL_SPARSE_CHUNK : SMALL_CHUNK))
        source->large_chunks++;
    else if (chunk->pages.size > 0)
        tarn__buf_append(&source->spans, &span, sizeof span);
}

static int64_t end_of(parquet_extent extent)
{
    return extent.offset + extent.size;
}

static int compare_spans(const void *a, const void *b)
{
    int64_t first = ((const source_span *)a)->extent.offset;
    int64_t second = ((const source_span *)b)->extent.offset;

    return (first > second) - (first < second);
}

tarn_status tarn__source_plan(parquet_source *source, tarn_error *err)
{
    source_span *spans = BUF_ITEMS(&source->spans, source_span);
    size_t count = BUF_COUNT(&source->spans, source_span);
    size_t share = READ_AHEAD_BUDGET / MAX_OF(source->large_chunks, 1);
    size_t last = 0;

    if (source->leaves.failed)
        return tarn__out_of_memory(err);
    source->read_ahead = MIN_OF(MAX_OF(share, MIN_READ_AHEAD), MAX_READ_AHEAD);
    if (count == 0)
        return tarn__buf_status(&source->spans, err);
    qsort(spans, count, sizeof *spans, compare_spans);
    for (size_t i = 1; i < count; i++) {
        parquet_extent *merged = &spans[last].extent;
        int64_t size = MAX_OF(end_of(*merged), end_of(spans[i].extent)) - merged->offset;

        if (spans[i].extent.offset <= end_of(*merged) + MAX_GAP && size <= MAX_SPAN)
            merged->size = size;
        else
            spans[++last] = spans[i];
    }
    source->spans.size = (last + 1) * sizeof *spans;
    return tarn__buf_status(&source->spans, err);
}

tarn_status tarn__source_read(parquet_source *source, int64_t offset, void *out, size_t size,
                              tarn_error *err)
{
    source->bytes_read += (int64_t)size;
    return tarn__io_read(source->file, (uint64_t)offset, out, size, err);
}

static source_span *find_span(const parquet_source *source, parquet_extent extent)
{
    source_span *spans = BUF_ITEMS(&source->spans, source_span);
    size_t low = 0;

    for (size_t high = BUF_COUNT(&source->spans, source_span); low < high;) {
        size_t middle = low + (high - low) / 2;

        if (spans[middle].extent.offset <= extent.offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && end_of(extent) <= end_of(spans[low - 1].extent) ? &spans[low - 1] : NULL;
}

tarn_status tarn__source_chunk(parquet_source *source, const parquet_chunk *chunk,
                               const uint8_t **out, tarn_error *err)
{
    source_span *span = find_span(source, chunk->pages);
    tarn_status status = TARN_OK;

    *out = NULL;
    if (!span)
        return TARN_OK;
    if (!span->data) {
        size_t size = (size_t)span->extent.size;

        span->data = tarn__arena_alloc(&source->arena, size);
        if (!span->data)
            return tarn__out_of_memory(err);
        status = tarn__source_read(source, span->extent.offset, span->data, size, err);
    }
    *out = span->data + (chunk->pages.offset - span->extent.offset);
    return status;
}

void tarn__source_free(parquet_source *source)
{
    tarn__buf_free(&source->leaves);
    tarn__buf_free(&source->spans);
    tarn__arena_free(&source->arena);
    tarn__codec_state_free(&source->codec);
}
