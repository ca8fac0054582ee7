#include "parquet/footer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "parquet/fields.h"
#include "parquet/origin.h"
#include "parquet/schema.h"

/* The fewest bytes that a ColumnChunk with its required fields can take. */
#define MIN_CHUNK_SIZE 16

typedef struct footer_parser {
    thrift_reader in;
    parquet_footer *footer;
    parquet_node *root;
    tarn__buf leaves; /* parquet_node pointers */
    parquet_origin origin;
} footer_parser;

static tarn_status damaged(tarn_error *err, const char *cause)
{
    return tarn__fail(err, TARN_ERR_CORRUPT, "the footer is damaged: %s", cause);
}

static tarn_status encrypted(tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_UNSUPPORTED, "the file is encrypted");
}

/* ---- Row groups ---- */

static void read_stats(thrift_reader *in, unsigned type, parquet_raw_stats *stats)
{
    tarn_bytes old_min = {0}, old_max = {0};

    tarn__thrift_struct(in, type);
    for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
        if (field.id == STATS_OLD_MAX || field.id == STATS_OLD_MIN)
            *(field.id == STATS_OLD_MAX ? &old_max : &old_min) =
                tarn__thrift_binary(in, field.type);
        else if (field.id == STATS_MAX || field.id == STATS_MIN)
            *(field.id == STATS_MAX ? &stats->max : &stats->min) =
                tarn__thrift_binary(in, field.type);
        else if (field.id == STATS_MAX_EXACT)
            stats->max_exact = tarn__thrift_bool(in, field.type);
        else if (field.id == STATS_MIN_EXACT)
            stats->min_exact = tarn__thrift_bool(in, field.type);
        else if (field.id == STATS_NULL_COUNT)
            stats->null_count = tarn__thrift_i64(in, field.type);
        else if (field.id == STATS_NAN_COUNT)
            stats->nan_count = tarn__thrift_i64(in, field.type);
        else
            tarn__thrift_skip(in, field.type);
    }
    if (!stats->min.data && !stats->max.data) {
        stats->min = old_min;
        stats->max = old_max;
        stats->legacy = true;
    }
}

/* The bytes of a chunk's strings, which a dictionary makes far more than those of its pages. */
static int64_t read_string_bytes(thrift_reader *in, unsigned type)
{
    int64_t size = 0;

    tarn__thrift_struct(in, type);
    for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
        if (field.id == SIZE_STRING_BYTES)
            size = tarn__thrift_i64(in, field.type);
        else
            tarn__thrift_skip(in, field.type);
    }
    return size;
}

static bool lists_split_bytes(thrift_reader *in, unsigned type)
{
    unsigned element = 0;
    bool is_listed = false;

    for (size_t left = tarn__thrift_list(in, type, &element); left > 0 && !in->failed; left--)
        is_listed |= tarn__thrift_i32(in, element) == PARQUET_BYTE_STREAM_SPLIT;
    return is_listed;
}

/* Returns the physical type that the chunk claims. */
static int32_t read_chunk_metadata(thrift_reader *in, unsigned type, parquet_chunk *chunk)
{
    int32_t physical = -1;
    int64_t dictionary = 0, page_bytes = 0, string_bytes = 0;

    tarn__thrift_struct(in, type);
    for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
        if (field.id == META_TYPE)
            physical = tarn__thrift_i32(in, field.type);
        else if (field.id == META_ENCODINGS)
            chunk->splits_bytes = lists_split_bytes(in, field.type);
        else if (field.id == META_CODEC)
            chunk->codec = tarn__thrift_i32(in, field.type);
        else if (field.id == META_VALUE_COUNT)
            chunk->value_count = tarn__thrift_i64(in, field.type);
        else if (field.id == META_COMPRESSED_SIZE)
            chunk->pages.size = tarn__thrift_i64(in, field.type);
        else if (field.id == META_UNCOMPRESSED_SIZE)
            page_bytes = tarn__thrift_i64(in, field.type);
        else if (field.id == META_SIZE_STATISTICS)
            string_bytes = read_string_bytes(in, field.type);
        else if (field.id == META_DATA_OFFSET)
            chunk->pages.offset = tarn__thrift_i64(in, field.type);
        else if (field.id == META_DICTIONARY_OFFSET)
            dictionary = tarn__thrift_i64(in, field.type);
        else if (field.id == META_STATISTICS)
            read_stats(in, field.type, &chunk->stats);
        else
            tarn__thrift_skip(in, field.type);
    }
    chunk->decoded_size = MAX_OF(MAX_OF(page_bytes, string_bytes), 0);
    /* Some writers store 0 for an offset that they do not have. */
    if (dictionary > 0 && dictionary < chunk->pages.offset)
        chunk->dictionary_size = chunk->pages.offset - dictionary;
    if (dictionary > 0 && (dictionary < chunk->pages.offset || chunk->pages.offset == 0))
        chunk->pages.offset = dictionary;
    return physical;
}

static bool lies_in_data(const parquet_footer *footer, parquet_extent extent)
{
    int64_t end = footer->file_size - PARQUET_TRAILER_SIZE - (int64_t)footer->thrift.size;

    return extent.offset >= PARQUET_MAGIC_SIZE && extent.size >= 0 && extent.offset <= end &&
           extent.size <= end - extent.offset;
}

static tarn_status check_chunk(const parquet_footer *footer, const parquet_node *leaf,
                               int32_t physical, parquet_chunk *chunk, tarn_error *err)
{
    if (physical != (int32_t)leaf->physical)
        return damaged(err, "a chunk's type is not its column's");
    if (chunk->value_count < 0)
        return damaged(err, "a chunk has no count of values");
    if (chunk->value_count == 0)
        chunk->pages = (parquet_extent){0};
    else if (!lies_in_data(footer, chunk->pages))
        return damaged(err, "a chunk lies outside the file's data");
    /* A page index only saves work, so one that is misplaced or too large is left unused. */
    if (!lies_in_data(footer, chunk->offset_index) ||
        chunk->offset_index.size > PARQUET_MAX_INDEX_SIZE)
        chunk->offset_index = (parquet_extent){0};
    if (!lies_in_data(footer, chunk->column_index) ||
        chunk->column_index.size > PARQUET_MAX_INDEX_SIZE)
        chunk->column_index = (parquet_extent){0};
    return TARN_OK;
}

static tarn_status read_chunk(footer_parser *p, const parquet_node *leaf, parquet_chunk *chunk,
                              tarn_error *err)
{
    thrift_reader *in = &p->in;
    int32_t physical = -1;
    bool is_elsewhere = false;
    bool can_be_cut = leaf->physical == PARQUET_BYTE_ARRAY || leaf->physical == PARQUET_FIXED;

    chunk->value_count = chunk->stats.null_count = chunk->stats.nan_count = -1;
    chunk->stats.min_exact = chunk->stats.max_exact = !can_be_cut;
    for (thrift_field field = {0}; tarn__thrift_next(in, &field);) {
        if (field.id == CHUNK_FILE_PATH)
            is_elsewhere = tarn__thrift_binary(in, field.type).size > 0;
        else if (field.id == CHUNK_METADATA)
            physical = read_chunk_metadata(in, field.type, chunk);
        else if (field.id == CHUNK_OFFSET_INDEX_OFFSET)
            chunk->offset_index.offset = tarn__thrift_i64(in, field.type);
        else if (field.id == CHUNK_OFFSET_INDEX_SIZE)
            chunk->offset_index.size = tarn__thrift_i32(in, field.type);
        else if (field.id == CHUNK_COLUMN_INDEX_OFFSET)
            chunk->column_index.offset = tarn__thrift_i64(in, field.type);
        else if (field.id == CHUNK_COLUMN_INDEX_SIZE)
            chunk->column_index.size = tarn__thrift_i32(in, field.type);
        else if (field.id == CHUNK_CRYPTO)
            return encrypted(err);
        else
            tarn__thrift_skip(in, field.type);
    }
    if (in->failed)
        return damaged(err, "a chunk is not valid Thrift");
    if (is_elsewhere)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED, "its data is in another file");
    return check_chunk(p->footer, leaf, physical, chunk, err);
}

static tarn_status read_chunks(footer_parser *p, unsigned type, parquet_row_group *group,
                               tarn_error *err)
{
    size_t count = tarn__thrift_list(&p->in, type, &type);

    if (count != p->footer->leaf_count || (count > 0 && type != THRIFT_STRUCT) || group->chunks)
        return damaged(err, "a row group does not have one chunk for each column");
    parquet_chunk *chunks = tarn__arena_calloc(&p->footer->arena, count, sizeof *chunks);

    if (!chunks)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        const parquet_node *leaf = p->footer->leaves[i];
        tarn_status status = read_chunk(p, leaf, &chunks[i], err);

        if (status != TARN_OK)
            return tarn__context(err, status, "column %s", tarn__parquet_label(leaf).text);
    }
    group->chunks = chunks;
    return TARN_OK;
}

static tarn_status read_row_group(footer_parser *p, parquet_row_group *group, tarn_error *err)
{
    parquet_footer *footer = p->footer;
    tarn_status status = TARN_OK;

    group->row_count = -1;
    for (thrift_field field = {0}; status == TARN_OK && tarn__thrift_next(&p->in, &field);) {
        if (field.id == GROUP_COLUMNS)
            status = read_chunks(p, field.type, group, err);
        else if (field.id == GROUP_ROW_COUNT)
            group->row_count = tarn__thrift_i64(&p->in, field.type);
        else
            tarn__thrift_skip(&p->in, field.type);
    }
    if (status != TARN_OK)
        return status;
    if (!group->chunks || group->row_count < 0 || group->row_count > INT64_MAX - footer->row_count)
        return damaged(err, "a row group lacks its columns or its count of rows");
    for (size_t i = 0; i < footer->leaf_count; i++) {
        int64_t values = group->chunks[i].value_count;

        if (footer->leaves[i]->rep_level ? values < group->row_count : values != group->row_count)
            return tarn__fail(err, TARN_ERR_CORRUPT,
                              "column %s: a chunk has %" PRId64 " values for %" PRId64 " rows",
                              tarn__parquet_label(footer->leaves[i]).text, values,
                              group->row_count);
    }
    group->first_row = footer->row_count;
    footer->row_count += group->row_count;
    return TARN_OK;
}

static tarn_status read_row_groups(footer_parser *p, unsigned type, tarn_error *err)
{
    size_t count = tarn__thrift_list(&p->in, type, &type);

    if (!p->root || p->footer->row_groups || (count > 0 && type != THRIFT_STRUCT))
        return damaged(err, "its row groups are out of place");
    if (count > PARQUET_MAX_ROW_GROUPS)
        return tarn__fail(err, TARN_ERR_LIMIT, "the file has %zu row groups, and the limit is %d",
                          count, PARQUET_MAX_ROW_GROUPS);
    if (count * p->footer->leaf_count > (size_t)(p->in.end - p->in.at) / MIN_CHUNK_SIZE)
        return damaged(err, "it is too short to have a chunk for each column of each row group");
    parquet_row_group *groups = tarn__arena_calloc(&p->footer->arena, count, sizeof *groups);
    tarn_status status = groups ? TARN_OK : tarn__out_of_memory(err);

    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = read_row_group(p, &groups[i], err);
    p->footer->row_groups = groups;
    p->footer->row_group_count = count;
    return status;
}

/* ---- FileMetaData ---- */

static tarn_status read_schema(footer_parser *p, unsigned type, tarn_error *err)
{
    parquet_footer *footer = p->footer;

    if (p->root)
        return damaged(err, "it has two schemas");
    tarn_status status =
        tarn__parquet_schema_read(&p->in, type, &footer->arena, &p->root, &p->leaves, err);

    if (status != TARN_OK)
        return status;
    footer->root = p->root;
    footer->leaf_count = p->root->leaf_count;
    footer->leaves = (const parquet_node *const *)tarn__arena_memdup(&footer->arena, p->leaves.data,
                                                                     p->leaves.size);
    return footer->leaves ? TARN_OK : tarn__out_of_memory(err);
}

static void read_column_orders(footer_parser *p, unsigned type)
{
    size_t count = tarn__thrift_list(&p->in, type, &type);

    for (size_t i = 0; i < count && tarn__thrift_struct(&p->in, type); i++) {
        parquet_order order = PARQUET_ORDER_OTHER;

        for (thrift_field field = {0}; tarn__thrift_next(&p->in, &field);) {
            if (field.id >= PARQUET_ORDER_TYPE && field.id < PARQUET_ORDER_OTHER)
                order = (parquet_order)field.id;
            tarn__thrift_skip(&p->in, field.type);
        }
        if (count == p->footer->leaf_count)
            BUF_ITEMS(&p->leaves, parquet_node *)[i]->order = order;
    }
}

static void read_key_values(footer_parser *p, unsigned type)
{
    size_t count = tarn__thrift_list(&p->in, type, &type);

    for (size_t i = 0; i < count && tarn__thrift_struct(&p->in, type); i++) {
        tarn_bytes key = {0}, value = {0};

        for (thrift_field field = {0}; tarn__thrift_next(&p->in, &field);) {
            if (field.id == KEY_VALUE_KEY)
                key = tarn__thrift_binary(&p->in, field.type);
            else if (field.id == KEY_VALUE_VALUE)
                value = tarn__thrift_binary(&p->in, field.type);
            else
                tarn__thrift_skip(&p->in, field.type);
        }
        tarn__parquet_origin_note(&p->origin, (tarn_str){(const char *)key.data, key.size},
                                  (tarn_str){(const char *)value.data, value.size});
    }
}

static tarn_status read_created_by(footer_parser *p, unsigned type, tarn_error *err)
{
    tarn_bytes text = tarn__thrift_binary(&p->in, type);

    p->footer->created_by =
        tarn__arena_strndup(&p->footer->arena, (const char *)text.data, text.size);
    return p->footer->created_by ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status read_file_metadata(footer_parser *p, tarn_error *err)
{
    tarn_status status = TARN_OK;
    int64_t row_count = -1;

    for (thrift_field field = {0}; status == TARN_OK && tarn__thrift_next(&p->in, &field);) {
        if (field.id == FILE_SCHEMA)
            status = read_schema(p, field.type, err);
        else if (field.id == FILE_ROW_COUNT)
            row_count = tarn__thrift_i64(&p->in, field.type);
        else if (field.id == FILE_ROW_GROUPS)
            status = read_row_groups(p, field.type, err);
        else if (field.id == FILE_KEY_VALUES)
            read_key_values(p, field.type);
        else if (field.id == FILE_CREATED_BY)
            status = read_created_by(p, field.type, err);
        else if (field.id == FILE_COLUMN_ORDERS)
            read_column_orders(p, field.type);
        else
            tarn__thrift_skip(&p->in, field.type);
    }
    if (status != TARN_OK)
        return status;
    if (p->in.failed)
        return damaged(err, "it is not valid Thrift");
    if (!p->footer->row_groups)
        return damaged(err, "it lacks its schema or its row groups");
    /* An early Rust writer left the total at 0. */
    if (row_count != p->footer->row_count && row_count != 0)
        return damaged(err, "its row groups do not add up to its count of rows");
    return TARN_OK;
}

static tarn_status parse(parquet_footer *footer, const tarn_type *columns, tarn_error *err)
{
    footer_parser p = {.in = tarn__thrift_reader(footer->thrift.data, footer->thrift.size),
                       .footer = footer};
    tarn_status status = read_file_metadata(&p, err);

    if (status == TARN_OK)
        status = tarn__parquet_origin_apply(&p.origin, footer, BUF_ITEMS(&p.leaves, parquet_node *),
                                            columns != NULL, err);
    /* Spark's INT96 timestamps hold microseconds, and reach years that nanoseconds cannot. */
    if (status == TARN_OK)
        status =
            tarn__parquet_schema_resolve(footer, p.root, columns, p.origin.by_spark ? 6 : 9, err);
    tarn__buf_free(&p.leaves);
    return tarn__context(err, status, "%s", footer->name);
}

/* ---- Getting the bytes ---- */

static parquet_footer *footer_new(const char *name, int64_t file_size)
{
    parquet_footer *footer = calloc(1, sizeof *footer);

    if (!footer)
        return NULL;
    footer->file_size = file_size;
    footer->name = tarn__arena_strdup(&footer->arena, name);
    if (footer->name)
        return footer;
    tarn__parquet_footer_free(footer);
    return NULL;
}

static tarn_status check_trailer(const uint8_t *trailer, uint64_t file_size, tarn_error *err)
{
    uint32_t size = load_u32(trailer);

    if (memcmp(trailer + sizeof size, "PARE", PARQUET_MAGIC_SIZE) == 0)
        return encrypted(err);
    if (memcmp(trailer + sizeof size, PARQUET_MAGIC, PARQUET_MAGIC_SIZE) != 0)
        return tarn__fail(err, TARN_ERR_CORRUPT,
                          "not a Parquet file, or cut short: it does not end in " PARQUET_MAGIC);
    if (size > file_size - PARQUET_TRAILER_SIZE - PARQUET_MAGIC_SIZE)
        return damaged(err, "it claims to be longer than the file");
    if (size > PARQUET_MAX_FOOTER_SIZE)
        return tarn__fail(err, TARN_ERR_LIMIT,
                          "the footer has %" PRIu32 " bytes, and the limit is %d", size,
                          PARQUET_MAX_FOOTER_SIZE);
    return TARN_OK;
}

static tarn_status fetch(const io_file *file, parquet_footer *footer, tarn_error *err)
{
    uint8_t tail[PARQUET_FOOTER_FIRST_READ];
    size_t tail_size = (size_t)MIN_OF(file->size, sizeof tail);

    if (tail_size < PARQUET_MAGIC_SIZE + PARQUET_TRAILER_SIZE)
        return tarn__fail(err, TARN_ERR_CORRUPT, "%s: not a Parquet file: it has only %zu bytes",
                          footer->name, tail_size);
    const uint8_t *trailer = tail + tail_size - PARQUET_TRAILER_SIZE;
    tarn_status status = tarn__io_read(file, file->size - tail_size, tail, tail_size, err);

    if (status != TARN_OK)
        return status;
    status = check_trailer(trailer, file->size, err);
    if (status != TARN_OK)
        return tarn__context(err, status, "%s", footer->name);
    size_t size = load_u32(trailer);
    size_t have = MIN_OF(size, tail_size - PARQUET_TRAILER_SIZE);
    uint8_t *thrift = tarn__arena_alloc(&footer->arena, size);

    if (!thrift)
        return tarn__out_of_memory(err);
    memcpy(thrift + size - have, trailer - have, have);
    footer->thrift = (tarn_bytes){thrift, size};
    footer->bytes_read = (int64_t)(tail_size + size - have);
    if (have == size)
        return TARN_OK;
    return tarn__io_read(file, file->size - PARQUET_TRAILER_SIZE - size, thrift, size - have, err);
}

static tarn_status parse_or_free(tarn_status status, const tarn_type *columns,
                                 parquet_footer **footer, tarn_error *err)
{
    if (status == TARN_OK)
        status = parse(*footer, columns, err);
    if (status != TARN_OK) {
        tarn__parquet_footer_free(*footer);
        *footer = NULL;
    }
    return status;
}

tarn_status tarn__parquet_footer_read(const io_file *file, const tarn_type *columns,
                                      parquet_footer **out, tarn_error *err)
{
    *out = footer_new(file->path, (int64_t)file->size);
    if (!*out)
        return tarn__out_of_memory(err);
    return parse_or_free(fetch(file, *out, err), columns, out, err);
}

tarn_status tarn__parquet_footer_parse(const char *name, int64_t file_size, tarn_bytes thrift,
                                       const tarn_type *columns, parquet_footer **out,
                                       tarn_error *err)
{
    *out = footer_new(name, file_size);
    if (!*out)
        return tarn__out_of_memory(err);
    thrift.data = tarn__arena_memdup(&(*out)->arena, thrift.data, thrift.size);
    (*out)->thrift = thrift;
    return parse_or_free(thrift.data ? TARN_OK : tarn__out_of_memory(err), columns, out, err);
}

void tarn__parquet_footer_free(parquet_footer *footer)
{
    if (!footer)
        return;
    tarn__arena_free(&footer->arena);
    free(footer);
}

tarn_status tarn__parquet_end_footer(tarn__buf *out, size_t size, tarn_error *err)
{
    uint32_t stored = (uint32_t)size;

    if (size > PARQUET_MAX_FOOTER_SIZE)
        return tarn__fail(err, TARN_ERR_LIMIT, "the footer would pass the limit of %d bytes",
                          PARQUET_MAX_FOOTER_SIZE);
    tarn__buf_append(out, &stored, sizeof stored);
    tarn__buf_append(out, PARQUET_MAGIC, PARQUET_MAGIC_SIZE);
    return tarn__buf_status(out, err);
}
