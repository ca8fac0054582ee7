/*
 * A partition's rows wait until they fill a row group, which is then encoded on the pool while more
 * rows arrive. Half of the writer's buffer is for waiting rows. When that is full, the largest
 * partition goes early if it would make a fair row group; otherwise all are parked on disk, so that
 * input in no order still gives few and large files.
 *
 * Groups are written strictly in turn, and only when room is needed. A file's size is not known
 * until then, so it is ended by an estimate, from how well the groups before it were compressed.
 */
#include "write/router.h"

#include <stdlib.h>

#include "base/map.h"
#include "paimon/binary_row.h"
#include "write/data_file.h"
#include "write/spill.h"

#define MAX_GROUP_BYTES ((size_t)32 << 20)
#define MAX_GROUP_ROWS ((size_t)1 << 20)
#define MAX_QUEUED_GROUPS 6 /* each also holds its encoding and statistics */
#define FIRST_COMPRESSION_GUESS 0.25

/* What a column's buffers and struct take even for one row. */
#define COLUMN_OVERHEAD 512

/* An open file holds its statistics so far, and on an object store a part not yet uploaded. */
#define MAX_OPEN_FILES 32
#define MAX_OPEN_OBJECTS 8

typedef struct rolling_file {
    data_file file;
    size_t partition;
    int64_t rows;           /* given to it so far */
    size_t unwritten_bytes; /* of those not yet written, before encoding */
    size_t unwritten_groups;
    bool is_full;              /* it ends after those groups */
    struct rolling_file *next; /* the one that was used before it */
} rolling_file;

typedef struct queued_group {
    row_group group;
    rolling_file *file;
    size_t bytes;
    struct queued_group *next;
} queued_group;

typedef struct partition {
    tarn_column rows;    /* zeroed while none wait in memory */
    size_t memory;       /* what `rows` counts for */
    tarn__buf parked;    /* spilled_rows, which come before `rows` */
    size_t waiting_rows; /* in both places */
    size_t waiting_bytes;
    rolling_file *file;
    size_t batch_count; /* of its rows in the batch being sorted */
    size_t batch_end;
} partition;

struct row_router {
    tarn_writer *writer;
    const tarn_type *key_type;
    size_t *key_columns;
    tarn_value *key_values;
    size_t overhead; /* of a partition that has rows in memory */
    size_t group_bytes;
    size_t max_queued;
    size_t max_open;
    double compression;

    tarn__map keys; /* BinaryRows */
    tarn__buf partitions;
    size_t waiting_memory;
    row_spill spill;
    tarn_column spare; /* a written group's buffers, to use again */

    rolling_file *files; /* most recently used first */
    queued_group *oldest;
    queued_group *newest;
    size_t queued_count;
    size_t queued_bytes;

    tarn__buf key;
    tarn__buf row_partitions; /* uint32_t, as are the next two */
    tarn__buf sorted_rows;
    tarn__buf touched;
};

static size_t count_columns(const tarn_type *type)
{
    size_t count = type->kind == TARN_TYPE_VARIANT ? 3 : 1;

    for (size_t i = 0; i < tarn__type_member_count(type); i++)
        count += count_columns(tarn__type_member(type, i));
    return count;
}

tarn_status tarn__router_new(tarn_writer *writer, row_router **out, tarn_error *err)
{
    static const tarn_type no_keys = {.kind = TARN_TYPE_ROW};
    const tarn_type *columns = writer->settings.columns;
    const tarn_type *keys = writer->table
                                ? tarn__layout_partition_type(tarn__staging_layout(writer->staging))
                                : &no_keys;
    const char *directory = writer->table ? writer->table->path : writer->path;
    size_t *key_columns = tarn__arena_calloc(&writer->arena, keys->field_count, sizeof(size_t));
    tarn_value *values = tarn__arena_calloc(&writer->arena, keys->field_count, sizeof *values);
    /* A group is two tasks. With no other threads, it is done as soon as it is queued. */
    size_t max_queued = MIN_OF(writer->threads / 2 + (writer->threads > 2), MAX_QUEUED_GROUPS);
    size_t group_bytes = writer->buffer_size / MAX_OF(max_queued + 2, 4);

    *out = key_columns && values ? malloc(sizeof **out) : NULL;
    if (!*out)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < keys->field_count; i++)
        key_columns[i] = (size_t)tarn__type_index_of_name(columns, keys->fields[i].name);
    **out =
        (row_router){.writer = writer,
                     .key_type = keys,
                     .key_columns = key_columns,
                     .key_values = values,
                     .overhead = keys->field_count ? count_columns(columns) * COLUMN_OVERHEAD : 0,
                     .group_bytes = MIN_OF(group_bytes, MAX_GROUP_BYTES),
                     .max_queued = max_queued,
                     .max_open = tarn__io_is_object_store(writer->io, directory) ? MAX_OPEN_OBJECTS
                                                                                 : MAX_OPEN_FILES,
                     .compression = FIRST_COMPRESSION_GUESS,
                     .spill = {.io = writer->io, .directory = directory}};
    return TARN_OK;
}

static partition *partition_at(const row_router *router, size_t number)
{
    return &BUF_ITEMS(&router->partitions, partition)[number];
}

static size_t partition_count(const row_router *router)
{
    return BUF_COUNT(&router->partitions, partition);
}

static void unlink_file(row_router *router, const rolling_file *file)
{
    rolling_file **link = &router->files;

    while (*link && *link != file)
        link = &(*link)->next;
    *link = file->next;
}

static void drop_file(row_router *router, rolling_file *file)
{
    unlink_file(router, file);
    tarn__data_file_free(&file->file);
    free(file);
}

static void drop_oldest_group(row_router *router)
{
    queued_group *queued = router->oldest;

    router->oldest = queued->next;
    router->queued_count--;
    router->queued_bytes -= queued->bytes;
    tarn__row_group_free(&queued->group);
    free(queued);
}

void tarn__router_free(row_router *router)
{
    if (!router)
        return;
    while (router->oldest)
        drop_oldest_group(router);
    for (rolling_file *file = router->files, *next; file; file = next) {
        next = file->next;
        drop_file(router, file);
    }
    for (size_t i = 0; i < partition_count(router); i++) {
        tarn__column_free(&partition_at(router, i)->rows);
        tarn__buf_free(&partition_at(router, i)->parked);
    }
    tarn__spill_free(&router->spill);
    tarn__column_free(&router->spare);
    tarn__map_free(&router->keys);
    tarn__buf_free(&router->partitions);
    tarn__buf_free(&router->key);
    tarn__buf_free(&router->row_partitions);
    tarn__buf_free(&router->sorted_rows);
    tarn__buf_free(&router->touched);
    free(router);
}

/* ---- Files ---- */

static tarn_status finish_if_done(row_router *router, rolling_file *file, tarn_error *err)
{
    tarn_status st;

    if (!file->is_full || file->unwritten_groups > 0)
        return TARN_OK;
    st = tarn__data_file_finish(&file->file, err);
    drop_file(router, file);
    return st;
}

static tarn_status end_file(row_router *router, partition *part, tarn_error *err)
{
    rolling_file *file = part->file;

    if (!file)
        return TARN_OK;
    part->file = NULL;
    file->is_full = true;
    return finish_if_done(router, file, err);
}

static tarn_status limit_open_files(row_router *router, tarn_error *err)
{
    const rolling_file *least_used = NULL;
    size_t count = 0;

    for (const rolling_file *file = router->files; file; file = file->next) {
        if (!file->is_full) {
            least_used = file;
            count++;
        }
    }
    if (!least_used || count < router->max_open)
        return TARN_OK;
    return end_file(router, partition_at(router, least_used->partition), err);
}

/* Give the partition a file with room, and put that first in the list. */
static tarn_status use_file(row_router *router, size_t number, const tarn_column *rows,
                            tarn_error *err)
{
    partition *part = partition_at(router, number);
    rolling_file *file = part->file;
    tarn_str key = tarn__map_key(&router->keys, number);
    tarn_status st = TARN_OK;

    if (file &&
        (double)file->file.output.size + (double)file->unwritten_bytes * router->compression <
            (double)router->writer->settings.file_bytes) {
        unlink_file(router, file);
    } else {
        st = file ? end_file(router, part, err) : limit_open_files(router, err);
        if (st != TARN_OK)
            return st;
        file = part->file = calloc(1, sizeof *file);
        if (!file)
            return tarn__out_of_memory(err);
        file->partition = number;
        st = tarn__data_file_open(&file->file, router->writer,
                                  (tarn_bytes){(const uint8_t *)key.data, key.size}, rows, err);
    }
    file->next = router->files;
    router->files = file;
    return st;
}

/* ---- Row groups ---- */

static tarn_status write_oldest_group(row_router *router, tarn_error *err)
{
    queued_group *queued = router->oldest;
    rolling_file *file = queued->file;
    tarn_status st = tarn__data_file_append(&file->file, &queued->group, err);

    if (st != TARN_OK)
        return st;
    router->compression = (double)(tarn__parquet_encoded_size(queued->group.encoded) + 1) /
                          (double)(queued->bytes + 1);
    file->unwritten_bytes -= queued->bytes;
    file->unwritten_groups--;
    /* With partitions, large buffers might go to one that stays small. */
    if (router->key_type->field_count == 0 && !router->spare.type) {
        router->spare = queued->group.rows;
        queued->group.rows = (tarn_column){0};
    }
    drop_oldest_group(router);
    return finish_if_done(router, file, err);
}

static void release_rows(row_router *router, partition *part)
{
    tarn__column_free(&part->rows);
    part->rows = (tarn_column){0};
    router->waiting_memory -= part->memory;
    part->memory = 0;
}

static tarn_status take_waiting_rows(row_router *router, partition *part, tarn_column *out,
                                     tarn_error *err)
{
    size_t parked = BUF_COUNT(&part->parked, spilled_rows);
    tarn_status st = TARN_OK;

    if (parked == 0) {
        *out = part->rows;
        part->rows = (tarn_column){0};
    } else {
        st = tarn__column_init(out, router->writer->settings.columns, err);
    }
    for (size_t i = 0; st == TARN_OK && i < parked; i++)
        st = tarn__spill_take(&router->spill, &BUF_ITEMS(&part->parked, spilled_rows)[i], out, err);
    if (st == TARN_OK && part->rows.length > 0)
        st = tarn__column_append_range(out, &part->rows, 0, part->rows.length, err);
    tarn__buf_clear(&part->parked);
    release_rows(router, part);
    part->waiting_rows = part->waiting_bytes = 0;
    return st;
}

static bool is_queue_too_long(const row_router *router)
{
    const tarn_writer *writer = router->writer;
    size_t waiting = MAX_OF(router->waiting_memory, router->group_bytes);

    return router->queued_count > router->max_queued ||
           router->queued_bytes + waiting > writer->buffer_size;
}

static tarn_status queue_group(row_router *router, size_t number, tarn_error *err)
{
    partition *part = partition_at(router, number);
    queued_group *queued = calloc(1, sizeof *queued);
    tarn_status st;

    if (!queued)
        return tarn__out_of_memory(err);
    queued->bytes = part->waiting_bytes;
    *(router->oldest ? &router->newest->next : &router->oldest) = queued;
    router->newest = queued;
    router->queued_count++;
    router->queued_bytes += queued->bytes;
    st = take_waiting_rows(router, part, &queued->group.rows, err);
    if (st == TARN_OK)
        st = use_file(router, number, &queued->group.rows, err);
    if (st != TARN_OK)
        return st;

    queued->file = part->file;
    part->file->rows += (int64_t)queued->group.rows.length;
    part->file->unwritten_bytes += queued->bytes;
    part->file->unwritten_groups++;
    tarn__data_file_encode(&part->file->file, &queued->group);
    if (part->file->rows >= router->writer->settings.file_rows)
        st = end_file(router, part, err);
    while (st == TARN_OK && router->oldest && is_queue_too_long(router))
        st = write_oldest_group(router, err);
    return st;
}

/* ---- Waiting rows ---- */

static tarn_status park_all(row_router *router, tarn_error *err)
{
    tarn_status st = TARN_OK;

    for (size_t i = 0; st == TARN_OK && i < partition_count(router); i++) {
        partition *part = partition_at(router, i);
        spilled_rows *parked;

        if (part->rows.length == 0)
            continue;
        parked = BUF_PUSH(&part->parked, spilled_rows);
        st = parked ? tarn__spill_put(&router->spill, &part->rows, parked, err)
                    : tarn__out_of_memory(err);
        release_rows(router, part);
    }
    return st == TARN_OK ? tarn__spill_seal(&router->spill, err) : st;
}

static tarn_status make_room(row_router *router, tarn_error *err)
{
    size_t largest = 0;

    for (size_t i = 1; i < partition_count(router); i++)
        if (partition_at(router, i)->memory > partition_at(router, largest)->memory)
            largest = i;
    if (partition_at(router, largest)->memory >= router->overhead + router->group_bytes / 4)
        return queue_group(router, largest, err);
    return park_all(router, err);
}

/* How many more rows of about `row_bytes` fill the partition's group; 0 if it is full. */
static size_t room_for_rows(const row_router *router, const partition *part, size_t row_bytes)
{
    const write_settings *settings = &router->writer->settings;
    double third_of_file = (double)settings->file_bytes / router->compression / 3;
    size_t bytes = (size_t)MIN_OF((double)router->group_bytes, third_of_file);
    size_t rows = (size_t)(settings->file_rows - (part->file ? part->file->rows : 0));

    if (part->waiting_rows > 0 && part->waiting_bytes >= bytes)
        return 0;
    rows = MIN_OF(rows, MAX_GROUP_ROWS) - part->waiting_rows;
    return MIN_OF(rows, (bytes - part->waiting_bytes) / row_bytes + 1);
}

/* Some rows of a batch: those listed, or else a run. */
typedef struct row_choice {
    const tarn_column *batch;
    size_t row_bytes; /* on average */
    const uint32_t *listed;
    size_t first;
    size_t count;
} row_choice;

static tarn_status hold_rows(row_router *router, partition *part, row_choice rows, tarn_error *err)
{
    size_t before = part->memory ? part->memory - router->overhead : 0;
    tarn_status st = TARN_OK;

    if (!part->rows.type && router->spare.type) {
        part->rows = router->spare;
        router->spare = (tarn_column){0};
        tarn__column_clear(&part->rows);
    } else if (!part->rows.type) {
        st = tarn__column_init(&part->rows, router->writer->settings.columns, err);
    }
    if (st == TARN_OK)
        st = rows.listed
                 ? tarn__column_append_rows(&part->rows, rows.batch, rows.listed + rows.first,
                                            rows.count, err)
                 : tarn__column_append_range(&part->rows, rows.batch, rows.first, rows.count, err);
    if (st != TARN_OK)
        return st;
    router->waiting_memory -= part->memory;
    part->memory = tarn__column_size(&part->rows) + router->overhead;
    router->waiting_memory += part->memory;
    part->waiting_bytes += part->memory - router->overhead - before;
    part->waiting_rows += rows.count;
    return TARN_OK;
}

static tarn_status add_to_partition(row_router *router, size_t number, row_choice rows,
                                    tarn_error *err)
{
    partition *part = partition_at(router, number);
    size_t end = rows.first + rows.count;
    tarn_status st = TARN_OK;

    for (; st == TARN_OK && rows.first < end; rows.first += rows.count) {
        rows.count = room_for_rows(router, part, rows.row_bytes);
        rows.count = MIN_OF(rows.count, end - rows.first);
        if (rows.count > 0)
            st = hold_rows(router, part, rows, err);
        if (st == TARN_OK && room_for_rows(router, part, rows.row_bytes) == 0)
            st = queue_group(router, number, err);
    }
    while (st == TARN_OK && router->waiting_memory > router->writer->buffer_size / 2)
        st = make_room(router, err);
    return st;
}

/* ---- Sorting a batch by partition ---- */

static tarn_status find_partition(row_router *router, const tarn_column *batch, size_t row,
                                  uint32_t *out, tarn_error *err)
{
    ptrdiff_t number = -1;
    bool is_new = false;

    for (size_t i = 0; i < router->key_type->field_count; i++)
        router->key_values[i] = tarn__column_value(&batch->children[router->key_columns[i]], row);
    tarn__buf_clear(&router->key);
    if (tarn__binary_row_encode(router->key_type, router->key_values, &router->key))
        number = tarn__map_add(&router->keys, router->key.data, router->key.size, &is_new);
    if (number < 0 || (is_new && !BUF_PUSH(&router->partitions, partition)))
        return tarn__out_of_memory(err);
    if (number >= MAX_PARTITIONS_PER_WRITE)
        return tarn__fail(err, TARN_ERR_LIMIT, "the rows are of more than %d partitions",
                          MAX_PARTITIONS_PER_WRITE);
    *out = (uint32_t)number;
    return TARN_OK;
}

static uint32_t *numbers_in(tarn__buf *buf, size_t count)
{
    tarn__buf_clear(buf);
    return tarn__buf_extend(buf, count * sizeof(uint32_t));
}

/* A counting sort, which keeps each partition's rows in order. */
static tarn_status add_sorted(row_router *router, row_choice rows, tarn_error *err)
{
    size_t length = rows.count;
    uint32_t *numbers = numbers_in(&router->row_partitions, length);
    uint32_t *sorted = numbers_in(&router->sorted_rows, length);
    uint32_t *touched = numbers_in(&router->touched, length);
    size_t touched_count = 0;
    tarn_status st = TARN_OK;

    if (!numbers || !sorted || !touched)
        return tarn__out_of_memory(err);
    for (size_t row = 0; row < length; row++) {
        st = find_partition(router, rows.batch, row, &numbers[row], err);
        if (st != TARN_OK)
            return st;
        if (partition_at(router, numbers[row])->batch_count++ == 0)
            touched[touched_count++] = numbers[row];
    }
    for (size_t i = 0, start = 0; i < touched_count; i++) {
        partition_at(router, touched[i])->batch_end = start;
        start += partition_at(router, touched[i])->batch_count;
    }
    for (size_t row = 0; row < length; row++)
        sorted[partition_at(router, numbers[row])->batch_end++] = (uint32_t)row;

    rows.listed = touched_count > 1 ? sorted : NULL;
    for (size_t i = 0; st == TARN_OK && i < touched_count; i++) {
        partition *part = partition_at(router, touched[i]);

        rows.count = part->batch_count;
        rows.first = part->batch_end - rows.count;
        part->batch_count = 0;
        st = add_to_partition(router, touched[i], rows, err);
    }
    return st;
}

tarn_status tarn__router_add(row_router *router, const tarn_column *batch, tarn_error *err)
{
    row_choice rows = {.batch = batch, .count = batch->length};
    uint32_t only = 0;
    tarn_status st;

    if (batch->length == 0)
        return TARN_OK;
    rows.row_bytes = tarn__column_size(batch) / batch->length + 1;
    if (router->key_type->field_count > 0)
        return add_sorted(router, rows, err);
    st = find_partition(router, batch, 0, &only, err);
    return st == TARN_OK ? add_to_partition(router, only, rows, err) : st;
}

tarn_status tarn__router_finish(row_router *router, tarn_error *err)
{
    size_t count = partition_count(router);
    progress_meter meter;
    tarn_status st = TARN_OK;

    tarn__progress_start(&meter, router->writer->progress, "writing", "partitions", count);
    for (size_t i = 0; st == TARN_OK && i < count; i++) {
        if (partition_at(router, i)->waiting_rows > 0)
            st = queue_group(router, i, err);
        if (st == TARN_OK)
            st = end_file(router, partition_at(router, i), err);
        if (st == TARN_OK)
            st = tarn__progress_add(&meter, 1, err);
    }
    while (st == TARN_OK && router->oldest)
        st = write_oldest_group(router, err);
    /* The last chance to cancel. */
    return st == TARN_OK ? tarn__progress_add(&meter, 0, err) : st;
}
