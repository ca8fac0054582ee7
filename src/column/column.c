/* A column's buffers and children. */
#include "column/column.h"

#include <stdlib.h>

size_t tarn__column_width(const tarn_type *type)
{
    static const uint8_t widths[] = {
        [TARN_TYPE_TINYINT] = 1,       [TARN_TYPE_SMALLINT] = 2,  [TARN_TYPE_INT] = 4,
        [TARN_TYPE_BIGINT] = 8,        [TARN_TYPE_FLOAT] = 4,     [TARN_TYPE_DOUBLE] = 8,
        [TARN_TYPE_DECIMAL] = 16,      [TARN_TYPE_DATE] = 4,      [TARN_TYPE_TIME] = 8,
        [TARN_TYPE_TIMESTAMP_LTZ] = 8, [TARN_TYPE_TIMESTAMP] = 8, [TARN_TYPE_UUID] = 16,
    };

    return tarn__column_has_wide_ticks(type) ? sizeof(int128) : widths[type->kind];
}

static bool has_parallel_children(const tarn_type *type)
{
    return type->kind == TARN_TYPE_ROW || type->kind == TARN_TYPE_VARIANT;
}

bool tarn__column_has_offsets(const tarn_type *type)
{
    return type->kind != TARN_TYPE_BOOLEAN && !has_parallel_children(type) &&
           tarn__column_width(type) == 0;
}

size_t tarn__column_child_count(const tarn_type *type)
{
    if (type->kind == TARN_TYPE_ROW)
        return type->field_count;
    if (type->kind == TARN_TYPE_ARRAY || type->kind == TARN_TYPE_VECTOR)
        return 1;
    return type->kind == TARN_TYPE_VARIANT || tarn__type_is_nested(type) ? 2 : 0;
}

const tarn_type *tarn__column_child_type(const tarn_type *type, size_t index)
{
    static const tarn_type bytes = {
        .kind = TARN_TYPE_VARBINARY, .nullable = true, .length = TARN_MAX_LENGTH};
    static const tarn_type count = {.kind = TARN_TYPE_INT};

    if (type->kind == TARN_TYPE_ROW)
        return type->fields[index].type;
    if (type->kind == TARN_TYPE_MULTISET && index == MAP_VALUE_CHILD)
        return &count;
    if (type->kind == TARN_TYPE_MAP)
        return index == MAP_KEY_CHILD ? type->key : type->value;
    return type->kind == TARN_TYPE_VARIANT ? &bytes : type->element;
}

tarn_status tarn__column_init(tarn_column *column, const tarn_type *type, tarn_error *err)
{
    size_t count = tarn__column_child_count(type);
    tarn_status status = TARN_OK;

    *column = (tarn_column){.type = type};
    if (tarn__column_has_offsets(type) && !tarn__buf_fill(&column->offsets, 0, sizeof(int32_t)))
        return tarn__out_of_memory(err);
    if (count == 0)
        return tarn__buf_reserve(&column->values, 0) ? TARN_OK : tarn__out_of_memory(err);
    column->children = calloc(count, sizeof *column->children);
    if (!column->children)
        return tarn__out_of_memory(err);
    column->child_count = count;
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = tarn__column_init(&column->children[i], tarn__column_child_type(type, i), err);
    return status;
}

void tarn__column_free(tarn_column *column)
{
    for (size_t i = 0; i < column->child_count; i++)
        tarn__column_free(&column->children[i]);
    free(column->children);
    tarn__buf_free(&column->validity);
    tarn__buf_free(&column->offsets);
    tarn__buf_free(&column->values);
    *column = (tarn_column){0};
}

void tarn__column_swap(tarn_column *a, tarn_column *b)
{
    tarn_column old_a = *a;
    tarn_column old_b = *b;

    *a = old_b;
    a->type = old_a.type;
    a->children = old_a.children;
    *b = old_a;
    b->type = old_b.type;
    b->children = old_b.children;
    for (size_t i = 0; i < a->child_count; i++)
        tarn__column_swap(&a->children[i], &b->children[i]);
}

static void cut(tarn__buf *buf, size_t size)
{
    buf->size = size;
    buf->failed = false;
}

void tarn__column_truncate(tarn_column *column, size_t length)
{
    size_t child_length;

    if (!column->type)
        return;
    length = MIN_OF(length, column->length);
    if (length == 0)
        column->null_count = 0;
    for (size_t row = length; column->null_count && row < column->length; row++)
        column->null_count -= !bit_get(column->validity.data, row);
    column->length = child_length = length;
    cut(&column->validity, column->null_count ? bitmap_size(length) : 0);

    if (column->offsets.size) {
        child_length = (size_t)tarn__column_offsets(column)[length];
        cut(&column->offsets, (length + 1) * sizeof(int32_t));
        cut(&column->values, column->child_count ? 0 : child_length);
    } else if (column->type->kind == TARN_TYPE_BOOLEAN) {
        cut(&column->values, bitmap_size(length));
    } else {
        cut(&column->values, length * tarn__column_width(column->type));
    }
    for (size_t i = 0; i < column->child_count; i++)
        tarn__column_truncate(&column->children[i], child_length);
}

void tarn__column_clear(tarn_column *column)
{
    tarn__column_truncate(column, 0);
}

size_t tarn__column_size(const tarn_column *column)
{
    size_t size = column->validity.size + column->offsets.size + column->values.size;

    for (size_t i = 0; i < column->child_count; i++)
        size += tarn__column_size(&column->children[i]);
    return size;
}

/* ---- Appending ---- */

/* Make a bitmap of `length` bits `count` longer. */
static bool append_bits(tarn__buf *bitmap, size_t length, size_t count, bool value)
{
    size_t size = bitmap_size(length + count);

    bitmap->size = bitmap_size(length);
    if (size > bitmap->size && !tarn__buf_fill(bitmap, value ? 0xFF : 0, size - bitmap->size))
        return false;
    for (size_t bit = length; bit % 8 && bit < length + count; bit++)
        bit_put(bitmap->data, bit, value);
    return true;
}

bool tarn__column_add_valid_bits(tarn_column *column, size_t count)
{
    if (!append_bits(&column->validity, column->length, count, true))
        return false;
    column->length += count;
    return true;
}

bool tarn__column_add_nulls(tarn_column *column, size_t count)
{
    if (count == 0)
        return true;
    if (column->null_count == 0 && !append_bits(&column->validity, 0, column->length, true))
        return false;
    if (!append_bits(&column->validity, column->length, count, false))
        return false;
    column->length += count;
    column->null_count += count;
    return true;
}

static tarn_status append_offsets(tarn_column *column, size_t end, size_t count, tarn_error *err)
{
    int32_t *offsets;

    if (end > INT32_MAX)
        return tarn__fail(err, TARN_ERR_LIMIT, "one batch of a column would pass 2 GiB");
    offsets = tarn__buf_extend(&column->offsets, count * sizeof *offsets);
    if (!offsets)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        offsets[i] = (int32_t)end;
    return TARN_OK;
}

static size_t last_offset(const tarn_column *column)
{
    return (size_t)tarn__column_offsets(column)[BUF_COUNT(&column->offsets, int32_t) - 1];
}

tarn_status tarn__column_append_nulls(tarn_column *column, size_t count, tarn_error *err)
{
    tarn_status status = TARN_OK;
    bool ok = true;

    if (column->offsets.size)
        status = append_offsets(column, last_offset(column), count, err);
    else if (column->type->kind == TARN_TYPE_BOOLEAN)
        ok = append_bits(&column->values, column->length, count, false);
    else if (!has_parallel_children(column->type))
        ok = tarn__buf_fill(&column->values, 0, count * tarn__column_width(column->type));
    else
        for (size_t i = 0; status == TARN_OK && i < column->child_count; i++)
            status = tarn__column_append_nulls(&column->children[i], count, err);
    if (status != TARN_OK)
        return status;
    return ok && tarn__column_add_nulls(column, count) ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__column_append_bytes(tarn_column *column, const void *data, size_t size,
                                      tarn_error *err)
{
    tarn_status status = append_offsets(column, column->values.size + size, 1, err);

    if (status != TARN_OK)
        return status;
    return tarn__buf_append(&column->values, data, size) && tarn__column_add_valid(column, 1)
               ? TARN_OK
               : tarn__out_of_memory(err);
}

tarn_status tarn__column_end_row(tarn_column *column, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (column->offsets.size)
        status = append_offsets(column, column->children[0].length, 1, err);
    if (status == TARN_OK && !tarn__column_add_valid(column, 1))
        return tarn__out_of_memory(err);
    return status;
}

tarn_status tarn__column_append_variant(tarn_column *column, tarn_bytes metadata, tarn_bytes value,
                                        tarn_error *err)
{
    tarn_status status = tarn__column_append_bytes(&column->children[VARIANT_METADATA_CHILD],
                                                   metadata.data, metadata.size, err);

    if (status == TARN_OK)
        status = tarn__column_append_bytes(&column->children[VARIANT_VALUE_CHILD], value.data,
                                           value.size, err);
    return status != TARN_OK ? status : tarn__column_end_row(column, err);
}

/* ---- Copying rows ---- */

/* Overwrite `count` bits at `to_bit`, and return how many of them are set. */
static size_t copy_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit,
                        size_t count)
{
    size_t set = 0;

    for (size_t i = 0; i < count;) {
        /* 56 bits at a time, while a whole word can be touched on both sides. */
        if ((to_bit + i) % 8 == 0 && count - i >= 64) {
            uint64_t word = load_u64(from + (from_bit + i) / 8) >> (from_bit + i) % 8;

            store_u64(to + (to_bit + i) / 8, word);
            set += (size_t)__builtin_popcountll(word << 8);
            i += 56;
        } else {
            bit_put(to, to_bit + i, bit_get(from, from_bit + i));
            set += bit_get(from, from_bit + i);
            i++;
        }
    }
    return set;
}

/* Count rows that are all valid for now, with a bitmap in which some can be marked null. */
static bool open_validity(tarn_column *column, size_t count)
{
    return (column->null_count || append_bits(&column->validity, 0, column->length, true)) &&
           tarn__column_add_valid_bits(column, count);
}

static void close_validity(tarn_column *column, size_t new_nulls)
{
    column->null_count += new_nulls;
    if (column->null_count == 0)
        column->validity.size = 0;
}

bool tarn__column_add_validity(tarn_column *column, const tarn_column *from, size_t first,
                               size_t count)
{
    if (from->null_count == 0)
        return tarn__column_add_valid(column, count);
    if (!open_validity(column, count))
        return false;
    close_validity(column, count - copy_bits(column->validity.data, column->length - count,
                                             from->validity.data, first, count));
    return true;
}

/* Copy the offsets of a run of rows, and turn the run into that of their bytes or elements. */
static tarn_status copy_offsets(tarn_column *column, const tarn_column *from, size_t *first,
                                size_t *count, tarn_error *err)
{
    const int32_t *source = tarn__column_offsets(from) + *first;
    size_t base = last_offset(column);
    size_t rows = *count;
    tarn_status status;

    *first = (size_t)source[0];
    *count = (size_t)(source[rows] - source[0]);
    status = append_offsets(column, base + *count, rows, err);
    for (size_t i = 1; status == TARN_OK && i < rows; i++)
        BUF_ITEMS(&column->offsets, int32_t)
    [column->length + i] = (int32_t)base + (source[i] - source[0]);
    return status;
}

tarn_status tarn__column_append_range(tarn_column *column, const tarn_column *from, size_t first,
                                      size_t count, tarn_error *err)
{
    size_t width = column->offsets.size ? 1 : tarn__column_width(column->type);
    size_t inner_first = first;
    size_t inner_count = count;
    tarn_status status = TARN_OK;
    bool ok = true;

    if (count == 0)
        return TARN_OK;
    if (column->offsets.size)
        status = copy_offsets(column, from, &inner_first, &inner_count, err);
    for (size_t i = 0; status == TARN_OK && i < column->child_count; i++)
        status = tarn__column_append_range(&column->children[i], &from->children[i], inner_first,
                                           inner_count, err);
    if (status != TARN_OK)
        return status;

    if (column->type->kind == TARN_TYPE_BOOLEAN) {
        ok = append_bits(&column->values, column->length, count, false);
        if (ok)
            copy_bits(column->values.data, column->length, from->values.data, first, count);
    } else if (column->child_count == 0 && width && inner_count) {
        ok = tarn__buf_append(&column->values, from->values.data + inner_first * width,
                              inner_count * width);
    }
    return ok && tarn__column_add_validity(column, from, first, count) ? TARN_OK
                                                                       : tarn__out_of_memory(err);
}

static bool gather_slots(tarn_column *column, const tarn_column *from, const uint32_t *rows,
                         size_t count)
{
    size_t width = tarn__column_width(column->type);
    uint8_t *to = tarn__buf_extend(&column->values, count * width);
    const uint8_t *slots = from->values.data;
    size_t nulls = 0;

    if (!to)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (width == 8)
            store_u64(to + 8 * i, load_u64(slots + 8 * (size_t)rows[i]));
        else if (width == 4)
            store_u32(to + 4 * i, load_u32(slots + 4 * (size_t)rows[i]));
        else
            memcpy(to + width * i, slots + width * rows[i], width);
    }
    if (from->null_count == 0)
        return tarn__column_add_valid(column, count);
    if (!open_validity(column, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool is_valid = bit_get(from->validity.data, rows[i]);

        bit_put(column->validity.data, column->length - count + i, is_valid);
        nulls += !is_valid;
    }
    close_validity(column, nulls);
    return true;
}

tarn_status tarn__column_append_rows(tarn_column *column, const tarn_column *from,
                                     const uint32_t *rows, size_t count, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (tarn__column_width(column->type))
        return gather_slots(column, from, rows, count) ? TARN_OK : tarn__out_of_memory(err);
    for (size_t run = 0, end = 1; status == TARN_OK && run < count; run = end++) {
        while (end < count && rows[end] == rows[end - 1] + 1)
            end++;
        status = tarn__column_append_range(column, from, rows[run], end - run, err);
    }
    return status;
}
