#include "index/bloom_rows.h"

#include <stdlib.h>

#include "index/stripes.h"

/* What a commit's update may read back to stripe it, and what is in memory at once. */
#define STRIPING_BYTES ((size_t)32 << 20)

/* The filters of one path are striped in memory, so beyond this they stay loose. */
#define MAX_PATH_BYTES ((size_t)512 << 20)

#define BYTES_PER_INSERT ((size_t)1 << 20)

#define OF_NODE " WHERE index_id = ?1 AND node_no = ?2"
#define OF_PATH OF_NODE " AND path_hash = ?3"

/* The filters of one path in the leaf. */
typedef struct leaf_path {
    struct leaf_writer *writer;
    int64_t hash;
    stripe_directory old; /* zeroed if there is none */
    bool has_lost_filters;
    size_t loose_parts; /* stored */
    bool has_added;

    /* While they are gathered. */
    stripe_directory next;
    uint8_t *bits[NODE_SLOTS];
    size_t parts_read, parts_due, stripes_read;
} leaf_path;

typedef struct leaf_writer {
    sql_txn *txn;
    int64_t index_id;
    const bloom_changes *changes;
    tarn__map hashes;
    tarn__buf paths; /* leaf_path *, by number in `hashes` */
    tarn__arena arena;
    tarn__arena filters; /* that have been read back */

    /* Rows to insert. */
    tarn__buf content;
    tarn__buf rows; /* tarn_sql_value */
    tarn__arena row_contents;
    size_t row_bytes;
} leaf_writer;

static void writer_free(leaf_writer *w)
{
    tarn__map_free(&w->hashes);
    tarn__buf_free(&w->paths);
    tarn__arena_free(&w->arena);
    tarn__arena_free(&w->filters);
    tarn__buf_free(&w->content);
    tarn__buf_free(&w->rows);
    tarn__arena_free(&w->row_contents);
}

/* ---- Rows ---- */

enum {
    BLOOM_COLUMNS = 6
};

static tarn_status flush_rows(leaf_writer *w, tarn_error *err)
{
    static const sql_query INSERT = {SQL_INDEX, "INSERT INTO tarn_blooms (index_id, node_no,"
                                                " path_hash, part_no, file_no, content)"};
    size_t count = BUF_COUNT(&w->rows, tarn_sql_value) / BLOOM_COLUMNS;
    tarn_status status =
        count ? tarn__sql_insert(w->txn, &INSERT, BUF_ITEMS(&w->rows, tarn_sql_value),
                                 BLOOM_COLUMNS, count, err)
              : TARN_OK;

    tarn__buf_clear(&w->rows);
    tarn__arena_reset(&w->row_contents);
    w->row_bytes = 0;
    return status;
}

/* Insert `w->content`, and empty it. */
static tarn_status add_row(leaf_writer *w, int64_t node, int64_t path_hash, int64_t part,
                           int64_t file, tarn_error *err)
{
    tarn_sql_value row[BLOOM_COLUMNS] = {sql_int(w->index_id), sql_int(node), sql_int(path_hash),
                                         sql_int(part), sql_int(file)};
    const void *copy;

    tarn__seal(&w->content, (const int64_t[]){path_hash, part, file});
    copy = tarn__arena_memdup(&w->row_contents, w->content.data, w->content.size);
    row[BLOOM_COLUMNS - 1] = sql_blob(copy, w->content.size);
    if (!copy || w->content.failed || !tarn__buf_append(&w->rows, row, sizeof row))
        return tarn__out_of_memory(err);
    w->row_bytes += w->content.size;
    tarn__buf_clear(&w->content);
    return w->row_bytes < BYTES_PER_INSERT ? TARN_OK : flush_rows(w, err);
}

static tarn_status add_loose(leaf_writer *w, unsigned slot, const bloom_filter *bloom,
                             tarn_error *err)
{
    int64_t leaf = w->changes->leaf;
    uint32_t count = bloom_first_part(bloom->order);
    tarn_status status = TARN_OK;

    for (uint32_t i = 0; status == TARN_OK && i < count; i++) {
        tarn__buf_append(&w->content, bloom->bits + i * bloom->part_size, bloom->part_size);
        status =
            add_row(w, leaf, (int64_t)bloom->path_hash, count + i, leaf * NODE_SLOTS + slot, err);
    }
    return status;
}

static tarn_status add_directory(leaf_writer *w, int64_t path_hash,
                                 const stripe_directory *directory, tarn_error *err)
{
    int64_t leaf = w->changes->leaf;

    tarn__stripes_pack_directory(directory, &w->content);
    return add_row(w, directory_node(leaf), path_hash, DIRECTORY_PART, leaf, err);
}

static void delete_striped(const leaf_writer *w, int64_t node, int64_t path_hash)
{
    static const sql_query DELETE = {SQL_INDEX,
                                     "DELETE FROM tarn_blooms" OF_PATH " AND file_no = ?4"};

    tarn__sql_exec(w->txn, &DELETE,
                   SQL_ARGS(sql_int(w->index_id), sql_int(node), sql_int(path_hash),
                            sql_int(w->changes->leaf)));
}

static tarn_status add_reminder(leaf_writer *w, tarn_error *err)
{
    delete_striped(w, REMINDER_NODE, 0);
    return add_row(w, REMINDER_NODE, 0, 0, w->changes->leaf, err);
}

/* ---- What the leaf has ---- */

static size_t path_count(const leaf_writer *w)
{
    return BUF_COUNT(&w->paths, leaf_path *);
}

static leaf_path *path_at(const leaf_writer *w, size_t number)
{
    return BUF_ITEMS(&w->paths, leaf_path *)[number];
}

/* NULL when out of memory. */
static leaf_path *path_of(leaf_writer *w, int64_t hash)
{
    ptrdiff_t number = tarn__map_find(&w->hashes, &hash, sizeof hash);
    leaf_path *path;

    if (number >= 0)
        return path_at(w, (size_t)number);
    path = tarn__arena_calloc(&w->arena, 1, sizeof *path);
    if (!path || !tarn__buf_append(&w->paths, (const void *)&path, sizeof(leaf_path *)) ||
        tarn__map_add(&w->hashes, &hash, sizeof hash, NULL) < 0)
        return NULL;
    path->writer = w;
    path->hash = hash;
    return path;
}

static tarn_status take_directory(void *context, const tarn_sql_value *row, size_t columns,
                                  tarn_error *err)
{
    leaf_writer *w = context;
    leaf_path *path = path_of(w, row[0].integer);
    tarn_bytes content;
    tarn_status status = path ? tarn__bloom_row_open(row, &content, err) : tarn__out_of_memory(err);

    (void)columns;
    if (status != TARN_OK)
        return status;
    if (!tarn__stripes_unpack_directory(content, &path->old))
        return index_damaged(err, "a directory of Bloom filters");
    path->has_lost_filters = (path->old.valid & w->changes->dropped) != 0;
    path->old.valid &= ~w->changes->dropped;
    return TARN_OK;
}

static tarn_status take_loose_count(void *context, const tarn_sql_value *row, size_t columns,
                                    tarn_error *err)
{
    leaf_path *path = path_of(context, row[0].integer);

    (void)columns;
    if (!path)
        return tarn__out_of_memory(err);
    path->loose_parts = (size_t)row[1].integer;
    return TARN_OK;
}

static tarn_status list_stored_paths(leaf_writer *w, tarn_error *err)
{
    static const sql_query DIRECTORIES = {SQL_INDEX, SELECT_BLOOM_ROWS OF_NODE " AND file_no = ?3"};
    static const sql_query LOOSE = {SQL_INDEX, "SELECT path_hash, COUNT(*) FROM tarn_blooms" OF_NODE
                                               " GROUP BY path_hash"};
    int64_t leaf = w->changes->leaf;

    if (!w->changes->was_begun)
        return TARN_OK;
    if (w->changes->was_full)
        tarn__sql_rows(w->txn, &DIRECTORIES,
                       SQL_ARGS(sql_int(w->index_id), sql_int(directory_node(leaf)), sql_int(leaf)),
                       take_directory, w);
    tarn__sql_rows(w->txn, &LOOSE, SQL_ARGS(sql_int(w->index_id), sql_int(leaf)), take_loose_count,
                   w);
    return tarn__sql_flush(w->txn, err);
}

static bool needs_striping(const leaf_path *path)
{
    return path->has_added || path->loose_parts || path->old.valid != path->old.stored;
}

/* At most the bytes that striping the path reads back. */
static size_t read_back_size(const leaf_path *path)
{
    if (!needs_striping(path))
        return 0;
    return path->loose_parts * MAX_BLOOM_PART_BLOCKS * BLOOM_BLOCK_SIZE +
           (path->old.valid ? tarn__stripes_size(&path->old) : 0);
}

/* ---- Gathering a path's filters ---- */

static bool make_filter(leaf_path *path, unsigned slot, bloom_shape shape)
{
    path->next.stored |= SLOT_BIT(slot);
    path->next.shapes[slot] = shape;
    path->bits[slot] = tarn__arena_alloc(&path->writer->filters, bloom_shape_size(shape));
    return path->bits[slot] != NULL;
}

static tarn_status take_loose_part(void *context, const tarn_sql_value *row, size_t columns,
                                   tarn_error *err)
{
    leaf_path *path = context;
    unsigned slot = (unsigned)((uint64_t)row[2].integer % NODE_SLOTS);
    uint64_t part = (uint64_t)row[1].integer;
    tarn_bytes content;
    bloom_shape shape;
    tarn_status status = tarn__bloom_row_open(row, &content, err);

    (void)columns;
    if (status != TARN_OK)
        return status;
    if (!part || part >> MAX_BLOOM_ORDER || !content.size || content.size % BLOOM_BLOCK_SIZE ||
        content.size > MAX_BLOOM_PART_BLOCKS * BLOOM_BLOCK_SIZE || path->old.valid & SLOT_BIT(slot))
        return index_damaged(err, "a Bloom filter");
    shape = (bloom_shape){(uint16_t)(64 - __builtin_clzll(part)),
                          (uint16_t)(content.size / BLOOM_BLOCK_SIZE)};
    if (!path->bits[slot]) {
        if (!make_filter(path, slot, shape))
            return tarn__out_of_memory(err);
        path->parts_due += bloom_first_part(shape.order);
    }
    if (memcmp(&shape, &path->next.shapes[slot], sizeof shape) != 0)
        return index_damaged(err, "a Bloom filter");
    memcpy(path->bits[slot] + (part - bloom_first_part(shape.order)) * content.size, content.data,
           content.size);
    path->parts_read++;
    return TARN_OK;
}

static tarn_status take_stripe(void *context, const tarn_sql_value *row, size_t columns,
                               tarn_error *err)
{
    leaf_path *path = context;
    uint32_t stripe = (uint32_t)stripe_part(row[1].integer);
    tarn_bytes content, pieces[NODE_SLOTS];
    tarn_status status = tarn__bloom_row_open(row, &content, err);

    (void)columns;
    if (status != TARN_OK)
        return status;
    if (!tarn__stripes_split(&path->old, stripe, content, pieces))
        return index_damaged(err, "a stripe of Bloom filters");
    for (uint64_t left = path->old.valid; left; left &= left - 1) {
        unsigned slot = lowest_slot(left);

        memcpy(path->bits[slot] + tarn__stripes_piece(&path->old, slot, stripe).offset,
               pieces[slot].data, pieces[slot].size);
    }
    path->stripes_read++;
    return TARN_OK;
}

/* Queue the statements that read the path's stored filters, and then delete them. */
static bool take_stored(leaf_writer *w, leaf_path *path)
{
    static const sql_query LOOSE = {SQL_INDEX, SELECT_BLOOM_ROWS OF_PATH, .flags = TARN_SQL_STREAM};
    static const sql_query DELETE_LOOSE = {SQL_INDEX, "DELETE FROM tarn_blooms" OF_PATH};
    static const sql_query STRIPES = {SQL_INDEX, SELECT_BLOOM_ROWS OF_PATH " AND file_no = ?4",
                                      .flags = TARN_SQL_STREAM};
    int64_t leaf = w->changes->leaf;
    sql_args of_loose = SQL_ARGS(sql_int(w->index_id), sql_int(leaf), sql_int(path->hash));

    for (uint64_t left = path->old.valid; left; left &= left - 1) {
        if (!make_filter(path, lowest_slot(left), path->old.shapes[lowest_slot(left)]))
            return false;
    }
    if (path->old.valid)
        tarn__sql_rows(w->txn, &STRIPES,
                       SQL_ARGS(sql_int(w->index_id), sql_int(stripe_node(leaf)),
                                sql_int(path->hash), sql_int(leaf)),
                       take_stripe, path);
    if (path->old.stored) {
        delete_striped(w, directory_node(leaf), path->hash);
        delete_striped(w, stripe_node(leaf), path->hash);
    }
    if (path->loose_parts) {
        tarn__sql_rows(w->txn, &LOOSE, of_loose, take_loose_part, path);
        tarn__sql_exec(w->txn, &DELETE_LOOSE, of_loose);
    }
    return true;
}

static void take_added(const leaf_writer *w, leaf_path *path)
{
    for (unsigned slot = 0; slot < NODE_SLOTS; slot++) {
        const file_facts *facts = w->changes->added[slot];

        for (size_t i = 0; facts && i < BUF_COUNT(&facts->blooms, bloom_filter); i++) {
            const bloom_filter *bloom = &BUF_ITEMS(&facts->blooms, const bloom_filter)[i];

            if ((int64_t)bloom->path_hash != path->hash)
                continue;
            path->next.stored |= SLOT_BIT(slot);
            path->next.shapes[slot] = bloom_shape_of(bloom);
            path->bits[slot] = bloom->bits;
        }
    }
}

/* ---- Striping ---- */

static tarn_status write_stripes(leaf_writer *w, leaf_path *path, tarn_error *err)
{
    stripe_directory *next = &path->next;
    int64_t leaf = w->changes->leaf;
    tarn_status status;

    if (path->parts_read != path->parts_due ||
        path->stripes_read != (path->old.valid ? (size_t)1 << path->old.bits : 0))
        return index_damaged(err, "a part of a Bloom filter is missing");
    take_added(w, path);
    if (!next->stored)
        return TARN_OK;
    next->valid = next->stored;
    tarn__stripes_choose_count(next);
    status = add_directory(w, path->hash, next, err);
    for (uint32_t stripe = 0; status == TARN_OK && !(stripe >> next->bits); stripe++) {
        for (uint64_t left = next->stored; left; left &= left - 1) {
            stripe_piece piece = tarn__stripes_piece(next, lowest_slot(left), stripe);

            tarn__buf_append(&w->content, path->bits[lowest_slot(left)] + piece.offset, piece.size);
        }
        status = add_row(w, stripe_node(leaf), path->hash, stripe_part(stripe), leaf, err);
    }
    return status;
}

static bool will_stripe(const leaf_path *path)
{
    return needs_striping(path) && read_back_size(path) <= MAX_PATH_BYTES;
}

/* Stripe paths from `*next` on, as many as one read brings back. */
static tarn_status stripe_some(leaf_writer *w, size_t *next, tarn_error *err)
{
    size_t end = *next, size = 0;
    tarn_status status = TARN_OK;

    tarn__arena_reset(&w->filters);
    for (; end < path_count(w) && size < STRIPING_BYTES; end++) {
        if (!will_stripe(path_at(w, end)))
            continue;
        size += read_back_size(path_at(w, end));
        if (!take_stored(w, path_at(w, end)))
            return tarn__out_of_memory(err);
    }
    if (size)
        status = tarn__sql_flush(w->txn, err);
    for (; status == TARN_OK && *next < end; ++*next) {
        if (will_stripe(path_at(w, *next)))
            status = write_stripes(w, path_at(w, *next), err);
    }
    return status;
}

static tarn_status stripe_all(leaf_writer *w, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t next = 0; status == TARN_OK && next < path_count(w);)
        status = stripe_some(w, &next, err);
    return status;
}

/* ---- A transaction's changes ---- */

typedef tarn_status (*added_fn)(leaf_writer *w, unsigned slot, const bloom_filter *bloom,
                                tarn_error *err);

static tarn_status visit_added(leaf_writer *w, added_fn visit, tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (unsigned slot = 0; slot < NODE_SLOTS; slot++) {
        const file_facts *facts = w->changes->added[slot];
        size_t count = facts ? BUF_COUNT(&facts->blooms, bloom_filter) : 0;

        for (size_t i = 0; status == TARN_OK && i < count; i++)
            status = visit(w, slot, &BUF_ITEMS(&facts->blooms, const bloom_filter)[i], err);
    }
    return status;
}

static tarn_status note_added(leaf_writer *w, unsigned slot, const bloom_filter *bloom,
                              tarn_error *err)
{
    leaf_path *path = path_of(w, (int64_t)bloom->path_hash);

    (void)slot;
    if (!path)
        return tarn__out_of_memory(err);
    path->has_added = true;
    return TARN_OK;
}

/* Without rewriting a stripe: new filters are loose, and the directories disown dropped ones. */
static tarn_status store_for_now(leaf_writer *w, tarn_error *err)
{
    tarn_status status = visit_added(w, add_loose, err);

    for (size_t i = 0; status == TARN_OK && i < path_count(w); i++) {
        const leaf_path *path = path_at(w, i);

        if (!path->has_lost_filters)
            continue;
        delete_striped(w, directory_node(w->changes->leaf), path->hash);
        status = add_directory(w, path->hash, &path->old, err);
    }
    return status == TARN_OK ? add_reminder(w, err) : status;
}

static tarn_status store_in_full_leaf(leaf_writer *w, tarn_error *err)
{
    size_t size = 0;
    tarn_status status = list_stored_paths(w, err);

    if (status == TARN_OK)
        status = visit_added(w, note_added, err);
    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < path_count(w); i++)
        size += read_back_size(path_at(w, i));
    return size <= STRIPING_BYTES ? stripe_all(w, err) : store_for_now(w, err);
}

static bool changes_anything(const bloom_changes *changes)
{
    bool adds = false;

    for (unsigned slot = 0; slot < NODE_SLOTS; slot++)
        adds |= changes->added[slot] && changes->added[slot]->blooms.size;
    return adds || changes->dropped || changes->is_full != changes->was_full;
}

tarn_status tarn__blooms_store(sql_txn *txn, int64_t index_id, const bloom_changes *changes,
                               tarn_error *err)
{
    static const sql_query DELETE = {SQL_INDEX,
                                     "DELETE FROM tarn_blooms" OF_NODE " AND file_no = ?3"};
    leaf_writer w = {txn, index_id, changes};
    tarn_status status;

    if (!changes_anything(changes))
        return TARN_OK;
    for (uint64_t left = changes->dropped; left; left &= left - 1)
        tarn__sql_exec(txn, &DELETE,
                       SQL_ARGS(sql_int(index_id), sql_int(changes->leaf),
                                sql_int(changes->leaf * NODE_SLOTS + lowest_slot(left))));
    status = changes->is_full ? store_in_full_leaf(&w, err) : visit_added(&w, add_loose, err);
    if (status == TARN_OK)
        status = flush_rows(&w, err);
    writer_free(&w);
    return status;
}

/* ---- Reminders ---- */

tarn_status tarn__blooms_defer(sql_txn *txn, int64_t index_id, int64_t leaf, tarn_error *err)
{
    leaf_writer w = {txn, index_id, &(bloom_changes){.leaf = leaf}};
    tarn_status status = add_reminder(&w, err);

    if (status == TARN_OK)
        status = flush_rows(&w, err);
    writer_free(&w);
    return status;
}

typedef struct deferred_work {
    const tarn_table *table;
    int64_t index_id;
    tarn__buf leaves; /* int64_t */
    int64_t leaf;     /* the one in hand */
} deferred_work;

static tarn_status take_reminder(void *context, const tarn_sql_value *row, size_t columns,
                                 tarn_error *err)
{
    (void)columns;
    tarn__buf_append(context, &row[0].integer, sizeof row[0].integer);
    return tarn__buf_status(context, err);
}

static tarn_status list_reminders(sql_txn *txn, void *context, tarn_error *err)
{
    static const sql_query LIST = {SQL_INDEX, "SELECT file_no FROM tarn_blooms" OF_NODE};
    deferred_work *work = context;

    tarn__buf_clear(&work->leaves);
    tarn__sql_rows(txn, &LIST, SQL_ARGS(sql_int(work->index_id), sql_int(REMINDER_NODE)),
                   take_reminder, &work->leaves);
    return tarn__sql_flush(txn, err);
}

static tarn_status stripe_leaf(sql_txn *txn, void *context, tarn_error *err)
{
    const deferred_work *work = context;
    const bloom_changes none = {work->leaf, .was_begun = true, .was_full = true, .is_full = true};
    leaf_writer w = {txn, work->index_id, &none};
    index_head head;
    tarn_status status = tarn__head_read(txn, work->table, &head, err);

    if (status != TARN_OK || head.id != work->index_id)
        return status;
    if (work->leaf < 0 || !tarn__node_is_full((node_id){0, work->leaf}, head.next_file_no))
        return index_damaged(err, "a leaf's number");
    delete_striped(&w, REMINDER_NODE, 0);
    status = list_stored_paths(&w, err);
    if (status == TARN_OK)
        status = stripe_all(&w, err);
    if (status == TARN_OK)
        status = flush_rows(&w, err);
    writer_free(&w);
    return status;
}

tarn_status tarn__blooms_are_deferred(const tarn_table *table, int64_t index_id, bool *are_deferred,
                                      tarn_error *err)
{
    deferred_work work = {table, index_id};
    tarn_status status = tarn__sql_read(table->catalog->sql, 0, list_reminders, &work, err);

    *are_deferred = work.leaves.size > 0;
    tarn__buf_free(&work.leaves);
    return status;
}

tarn_status tarn__blooms_stripe_deferred(const tarn_table *table, int64_t index_id,
                                         tarn_progress progress, tarn_error *err)
{
    deferred_work work = {table, index_id};
    tarn_status status = tarn__sql_read(table->catalog->sql, 0, list_reminders, &work, err);
    size_t count = BUF_COUNT(&work.leaves, int64_t);
    progress_meter meter;

    tarn__progress_start(&meter, progress, "gathering Bloom filters", "files", count * NODE_SLOTS);
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        work.leaf = BUF_ITEMS(&work.leaves, int64_t)[i];
        status = tarn__index_write(table, stripe_leaf, &work, err);
        if (status == TARN_OK)
            status = tarn__progress_add(&meter, NODE_SLOTS, err);
    }
    tarn__buf_free(&work.leaves);
    return status;
}
