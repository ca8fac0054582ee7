/*
 * Above the leaves, a slot is left out by its summary. A path whose values are scattered has no
 * useful summary, and would cost every leaf. So the leaves that remain are first screened by their
 * stripes of Bloom filters, and read only if some file may match; then only those files are
 * checked.
 */
#include "plan/descent.h"

#include <stdlib.h>

#include "plan/hint.h"

/* Enough to spare round trips, and few enough to stay in the processor's cache. */
#define NODES_PER_READ 64

/* After a screen, little is done with each leaf, and round trips count for more. */
#define SCREENED_LEAVES_PER_READ 256

/* Fewer leaves are simply read. */
#define MIN_SCREENED_LEAVES 8

/* The files of one leaf that may yet match. */
typedef struct leaf_candidates {
    const index_node *node; /* its parent, until the leaf itself has been read */
    int64_t number;
    uint64_t slots;
    uint64_t unsettled; /* those of them that have still to be checked */
} leaf_candidates;

void tarn__descent_free(descent *d)
{
    for (unsigned level = 0; level < MAX_TREE_LEVELS; level++) {
        for (size_t i = 0; i < BUF_COUNT(&d->nodes[level], index_node); i++)
            tarn__node_free(&BUF_ITEMS(&d->nodes[level], index_node)[i]);
        tarn__buf_free(&d->nodes[level]);
    }
    tarn__buf_free(&d->leaves);
    tarn__buf_free(&d->slots);
    tarn__arena_free(&d->entry_arena);
}

void tarn__descent_use(descent *d, sql_txn *txn, const index_head *head)
{
    d->txn = txn;
    d->index_id = head->id;
    tarn__pruner_use(d->files->pruner, txn, head);
}

/* Read nodes of one level, in place of those read before. */
static tarn_status read_nodes(descent *d, unsigned level, const int64_t *numbers, size_t count,
                              const index_node **out, tarn_error *err)
{
    tarn__buf *nodes = &d->nodes[level];

    while (BUF_COUNT(nodes, index_node) < count) {
        if (!BUF_PUSH(nodes, index_node))
            return tarn__out_of_memory(err);
    }
    for (size_t i = 0; i < count; i++)
        tarn__node_reset(&BUF_ITEMS(nodes, index_node)[i], (node_id){level, numbers[i]});
    *out = BUF_ITEMS(nodes, index_node);
    return tarn__nodes_read(d->txn, d->index_id, BUF_ITEMS(nodes, index_node), count,
                            tarn__pruner_request(d->files->pruner), err);
}

/* By the index's statistics alone. */
static tarn_status may_match(const descent *d, const index_node *node, unsigned slot, bool *out,
                             tarn_error *err)
{
    prune_result found;
    tarn_status status = tarn__pruner_check(
        d->files->pruner, &(evidence){.node = node, .slot = slot, .keys_only = d->files->is_merged},
        &found, err);

    *out = found.term == NO_TERM;
    return status;
}

/* ---- Narrowing a leaf's candidates ---- */

/* Settles what it can without a row of a Bloom filter that has yet to be fetched. */
typedef tarn_status (*narrow_fn)(const descent *d, leaf_candidates *leaf, tarn_error *err);

static tarn_status screen_leaf(const descent *d, leaf_candidates *leaf, tarn_error *err)
{
    const bloom_cache *blooms = tarn__pruner_blooms(d->files->pruner);
    const evidence summary = {.node = leaf->node,
                              .slot = (unsigned)(leaf->number % NODE_SLOTS),
                              .keys_only = d->files->is_merged};
    size_t misses = blooms->misses;
    uint64_t slots;
    tarn_status status = tarn__pruner_screen(d->files->pruner, &summary, &slots, err);

    if (blooms->misses == misses) {
        leaf->slots = slots;
        leaf->unsettled = 0;
    }
    return status;
}

/* An explanation needs each file, so for one this only fetches. */
static tarn_status check_files(const descent *d, leaf_candidates *leaf, tarn_error *err)
{
    const bloom_cache *blooms = tarn__pruner_blooms(d->files->pruner);
    tarn_status status = TARN_OK;

    for (uint64_t left = leaf->unsettled; status == TARN_OK && left; left &= left - 1) {
        unsigned slot = lowest_slot(left);
        size_t misses = blooms->misses;
        bool is_wanted;

        status = may_match(d, leaf->node, slot, &is_wanted, err);
        if (blooms->misses != misses)
            continue;
        leaf->unsettled &= ~SLOT_BIT(slot);
        if (!is_wanted && !d->files->explains)
            leaf->slots &= ~SLOT_BIT(slot);
    }
    return status;
}

/*
 * Narrow leaves, fetching what all of them lack between one pass and the next. `*count` is lowered
 * if they lack too much to hold at once, but not to 0.
 */
static tarn_status narrow(const descent *d, leaf_candidates *leaves, size_t *count, narrow_fn step,
                          tarn_error *err)
{
    bloom_cache *blooms = tarn__pruner_blooms(d->files->pruner);
    bool is_settled = !blooms;
    tarn_status status = TARN_OK;

    if (blooms)
        tarn__bloom_cache_trim(blooms);
    while (status == TARN_OK && !is_settled) {
        is_settled = true;
        blooms->defers = true;
        for (size_t i = 0; status == TARN_OK && i < *count; i++) {
            if (leaves[i].unsettled)
                status = step(d, &leaves[i], err);
            is_settled &= !leaves[i].unsettled;
            if (tarn__bloom_cache_wants_much(blooms))
                *count = i + 1;
        }
        blooms->defers = false;
        if (status == TARN_OK)
            status = tarn__bloom_cache_fetch(blooms, err);
        if (status == TARN_OK)
            status = tarn__progress_add(&d->files->meter, 0, err);
    }
    return status;
}

/* ---- Leaves ---- */

static tarn_status offer_file(descent *d, const index_node *leaf, unsigned slot, tarn_error *err)
{
    entry_parts parts = d->files->pruner ? ENTRY_WHOLE : ENTRY_WITHOUT_STATS;
    file_record record;
    file_entry entry;
    tarn_status status =
        tarn__record_read(leaf, slot, parts, &d->entry_arena, &record, &entry, err);

    if (status != TARN_OK)
        return status;
    if (d->removed->count) {
        file_identity identity = tarn__entry_identity(&entry.manifest, entry.side_hash);

        if (tarn__map_find(d->removed, &identity, sizeof identity) >= 0)
            return TARN_OK;
    }
    return tarn__file_list_offer(d->files, &entry.manifest, leaf, slot, &record, err);
}

static tarn_status offer_files(descent *d, const leaf_candidates *leaf, tarn_error *err)
{
    uint64_t live = tarn__node_live_slots(leaf->node);
    tarn_status status =
        tarn__progress_add(&d->files->meter, (uint64_t)__builtin_popcountll(live), err);

    tarn__arena_reset(&d->entry_arena);
    for (uint64_t left = leaf->slots; status == TARN_OK && left; left &= left - 1)
        status = offer_file(d, leaf->node, lowest_slot(left), err);
    return status;
}

/* Put the `slots` of leaves that have been read into `d->slots`, unsettled. */
static tarn_status note_slots(descent *d, const index_node *leaves, const uint64_t *slots,
                              size_t count, tarn_error *err)
{
    tarn__buf_clear(&d->slots);
    for (size_t i = 0; i < count; i++)
        tarn__buf_append(&d->slots,
                         &(leaf_candidates){&leaves[i], leaves[i].id.number, slots[i], slots[i]},
                         sizeof(leaf_candidates));
    return tarn__buf_status(&d->slots, err);
}

/* `slots` loses those that are not live. */
static tarn_status visit_leaves(descent *d, const index_node *leaves, uint64_t *slots, size_t count,
                                tarn_error *err)
{
    tarn_status status;

    for (size_t i = 0; i < count; i++)
        slots[i] &= tarn__node_live_slots(&leaves[i]);
    status = note_slots(d, leaves, slots, count, err);
    for (size_t first = 0, size = 0; status == TARN_OK && first < count; first += size) {
        leaf_candidates *batch = BUF_ITEMS(&d->slots, leaf_candidates) + first;

        size = count - first;
        status = narrow(d, batch, &size, check_files, err);
        for (size_t i = 0; status == TARN_OK && i < size; i++)
            status = offer_files(d, &batch[i], err);
    }
    return status;
}

tarn_status tarn__descent_read_leaves(descent *d, const int64_t *numbers, const uint64_t *slots,
                                      size_t count, const index_node **out, tarn_error *err)
{
    tarn_status status = read_nodes(d, 0, numbers, count, out, err);

    if (status == TARN_OK)
        status = note_slots(d, *out, slots, count, err);
    if (status != TARN_OK)
        return status;
    return narrow(d, BUF_ITEMS(&d->slots, leaf_candidates), &count, check_files, err);
}

/* Read and visit those of the leaves that have candidates. */
static tarn_status read_and_visit(descent *d, const leaf_candidates *leaves, size_t count,
                                  tarn_error *err)
{
    const bloom_cache *blooms = tarn__pruner_blooms(d->files->pruner);
    size_t per_read = blooms && blooms->misses ? SCREENED_LEAVES_PER_READ : NODES_PER_READ;
    tarn_status status = TARN_OK;

    for (size_t next = 0; status == TARN_OK && next < count;) {
        int64_t numbers[SCREENED_LEAVES_PER_READ];
        uint64_t slots[SCREENED_LEAVES_PER_READ];
        const index_node *nodes;
        size_t size = 0;

        for (; next < count && size < per_read; next++) {
            numbers[size] = leaves[next].number;
            slots[size] = leaves[next].slots;
            size += slots[size] != 0;
        }
        status = read_nodes(d, 0, numbers, size, &nodes, err);
        if (status == TARN_OK)
            status = visit_leaves(d, nodes, slots, size, err);
    }
    return status;
}

/* ---- The levels above ---- */

/* The live slots that may match. An explanation needs each file, so it leaves out none. */
static tarn_status wanted_slots(const descent *d, const index_node *node, uint64_t *out,
                                tarn_error *err)
{
    tarn_status status = TARN_OK;

    *out = tarn__node_live_slots(node);
    for (uint64_t left = d->files->explains ? 0 : *out; status == TARN_OK && left;
         left &= left - 1) {
        bool is_wanted;

        status = may_match(d, node, lowest_slot(left), &is_wanted, err);
        if (!is_wanted)
            *out &= ~SLOT_BIT(lowest_slot(left));
    }
    return status;
}

static tarn_status list_leaves(descent *d, const index_node *parent, tarn_error *err)
{
    uint64_t left;
    tarn_status status = wanted_slots(d, parent, &left, err);

    for (; status == TARN_OK && left; left &= left - 1) {
        leaf_candidates leaf = {parent, node_child(parent->id, lowest_slot(left)).number,
                                UINT64_MAX, UINT64_MAX};

        tarn__buf_append(&d->leaves, &leaf, sizeof leaf);
    }
    return status == TARN_OK ? tarn__buf_status(&d->leaves, err) : status;
}

/* Nodes of level 1 are taken together, so that their leaves share round trips. */
static tarn_status visit_parents(descent *d, const index_node *parents, size_t count,
                                 tarn_error *err)
{
    size_t total;
    bool screens;
    tarn_status status = TARN_OK;

    tarn__buf_clear(&d->leaves);
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = list_leaves(d, &parents[i], err);
    total = BUF_COUNT(&d->leaves, leaf_candidates);
    screens = total >= MIN_SCREENED_LEAVES && !d->files->explains;
    for (size_t first = 0, size = 0; status == TARN_OK && first < total; first += size) {
        leaf_candidates *batch = BUF_ITEMS(&d->leaves, leaf_candidates) + first;

        size = total - first;
        if (screens)
            status = narrow(d, batch, &size, screen_leaf, err);
        if (status == TARN_OK)
            status = read_and_visit(d, batch, size, err);
    }
    return status;
}

static tarn_status visit(descent *d, const index_node *nodes, size_t count, tarn_error *err);

static tarn_status visit_children(descent *d, const index_node *node, tarn_error *err)
{
    uint64_t left;
    tarn_status status = wanted_slots(d, node, &left, err);

    while (status == TARN_OK && left) {
        int64_t numbers[NODES_PER_READ];
        const index_node *children;
        size_t count = 0;

        for (; left && count < NODES_PER_READ; left &= left - 1)
            numbers[count++] = node_child(node->id, lowest_slot(left)).number;
        status = read_nodes(d, node->id.level - 1, numbers, count, &children, err);
        if (status == TARN_OK)
            status = visit(d, children, count, err);
    }
    return status;
}

/* Nodes of one level. A leaf comes here only as a root, and so alone. */
static tarn_status visit(descent *d, const index_node *nodes, size_t count, tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (nodes->id.level == 0)
        return visit_leaves(d, nodes, &(uint64_t){UINT64_MAX}, 1, err);
    if (nodes->id.level == 1)
        return visit_parents(d, nodes, count, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = visit_children(d, &nodes[i], err);
    return status;
}

tarn_status tarn__descent_run(descent *d, sql_txn *txn, const index_head *head, tarn_error *err)
{
    node_id ids[MAX_TREE_LEVELS];
    size_t count = tarn__tree_roots(head->next_file_no, ids);
    index_node *roots = calloc(count + 1, sizeof *roots);
    int64_t live = 0;
    tarn_status status;

    if (!roots)
        return tarn__out_of_memory(err);
    tarn__file_list_clear(d->files);
    tarn__descent_use(d, txn, head);
    d->files->index_id = head->id;
    for (size_t i = 0; i < count; i++)
        roots[i].id = ids[i];
    status =
        tarn__nodes_read(txn, head->id, roots, count, tarn__pruner_request(d->files->pruner), err);
    if (status == TARN_OK && !d->files->pruner)
        status = tarn__file_list_reserve(d->files, head->live_files, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        for (unsigned slot = 0; slot < NODE_SLOTS; slot++)
            live += roots[i].slots[slot].live;
        status = visit(d, &roots[i], 1, err);
    }
    if (status == TARN_OK && live != head->live_files)
        status = index_damaged(err, "its counts disagree");
    if (status == TARN_OK)
        status = tarn__file_list_name_shreddings(d->files, txn, err);
    if (status == TARN_OK && d->files->filter && tarn__head_is_at(head, &d->files->state.snapshot))
        status = tarn__hint_find(d->files->filter, &(index_roots){txn, head->id, roots, count},
                                 &d->files->arena, &d->files->hint, err);
    for (size_t i = 0; i < count; i++)
        tarn__node_free(&roots[i]);
    free(roots);
    return status;
}
