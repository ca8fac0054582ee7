#include "plan/pruner.h"

#include <stdlib.h>

#include "index/path_key.h"

/* How the statistics of one of the filter's refs are found. */
typedef struct ref_source {
    enum {
        SOURCE_NONE,
        SOURCE_COLUMN,
        SOURCE_VARIANT
    } kind;
    column_place place; /* of the top-level column */
    int32_t field_id;
    tarn_bytes key;
    uint64_t key_hash; /* that its Bloom filters are stored under */
    /* An ordinary column's filters have a key of their own. It is empty for a partition's. */
    tarn_bytes bloom_key;
    const node_column *bloom_column; /* in the current node */
    /* The ref's key, and before it those of the paths that lead there, as sizes of `key`. */
    size_t *key_sizes;
    const node_column **columns; /* for each, in the current node */
    size_t key_count;
    bool is_too_deep; /* the last key is still only on the way */
    bool is_pooled;
} ref_source;

struct file_pruner {
    const bound_filter *filter;
    ref_source *sources;
    stats_verdict *verdicts; /* NULL unless explaining */
    tarn__map paths;
    uint64_t shards;
    tarn__arena arena;

    const index_node *node; /* that the sources' columns are of */
    node_id node_id;
    bloom_cache blooms;

    /* The check in hand. */
    const evidence *given;
    tarn_status status;
    tarn_error *err;
    bool lacks_a_path;
    bloom_target target;
    size_t list_size;   /* of the IN that is being probed for, or 1 */
    bool has_long_list; /* one that a Bloom filter could not be expected to rule out */
    bool is_screening;
    uint64_t candidates; /* while screening: the slots that some probe has allowed */
    path_stats path;
    filter_stats stats;
    const ref_source *stats_source; /* whose `stats` are, or NULL: a range asks for them twice */
};

/* ---- Setting up ---- */

static bool request_key(file_pruner *pruner, const tarn__buf *key)
{
    if (key->failed)
        return false;
    pruner->shards |= SLOT_BIT(tarn__part_of_key(bytes_of(key)) - PART_FIRST_SHARD);
    return tarn__map_add(&pruner->paths, key->data, key->size, NULL) >= 0;
}

static bool add_key(file_pruner *pruner, ref_source *source, const tarn__buf *key)
{
    source->key_sizes[source->key_count++] = key->size;
    return request_key(pruner, key);
}

static bool describe_column_bloom(file_pruner *pruner, ref_source *source, tarn__buf *key)
{
    tarn__buf_clear(key);
    tarn__key_of_column_bloom(key, source->place.field);
    if (!request_key(pruner, key))
        return false;
    source->bloom_key =
        (tarn_bytes){tarn__arena_memdup(&pruner->arena, key->data, key->size), key->size};
    source->key_hash = tarn__hash(key->data, key->size);
    return source->bloom_key.data != NULL;
}

static bool describe_ref(file_pruner *pruner, const table_state *state, const filter_ref *ref,
                         ref_source *source, tarn__buf *key)
{
    size_t steps = MIN_OF(ref->step_count, MAX_PATH_STEPS);
    bool ok;

    source->place = tarn__column_place(state, ref->fields[0]);
    source->field_id = ref->field->id;
    tarn__buf_clear(key);
    if (ref->field->type->kind == TARN_TYPE_VARIANT) {
        source->kind = SOURCE_VARIANT;
        tarn__key_of_variant(key, ref->field->id);
    } else if (ref->field_count == 1 && !ref->step_count) {
        source->kind = SOURCE_COLUMN;
        tarn__key_of_column(key, ref->field);
    } else {
        return true;
    }
    source->is_too_deep = steps < ref->step_count;
    source->key_sizes = tarn__arena_calloc(&pruner->arena, steps + 1, sizeof(size_t));
    source->columns =
        (const node_column **)tarn__arena_calloc(&pruner->arena, steps + 1, sizeof(node_column *));
    ok = source->key_sizes && source->columns && add_key(pruner, source, key);
    for (size_t i = 0; ok && i < steps; i++) {
        source->is_pooled |= !ref->steps[i].key.data;
        tarn__key_add_step(key, ref->steps[i].key);
        ok = add_key(pruner, source, key);
    }
    source->key.data = ok ? tarn__arena_memdup(&pruner->arena, key->data, key->size) : NULL;
    source->key.size = key->size;
    source->key_hash = tarn__hash(key->data, key->size);
    if (source->key.data && source->kind == SOURCE_COLUMN && source->place.in_partition < 0)
        return describe_column_bloom(pruner, source, key);
    return source->key.data != NULL;
}

tarn_status tarn__pruner_new(const bound_filter *filter, const table_state *state, bool explains,
                             file_pruner **out, tarn_error *err)
{
    file_pruner *pruner = calloc(1, sizeof *pruner);
    tarn__buf key = {0};
    bool ok = pruner != NULL;

    if (ok) {
        pruner->filter = filter;
        pruner->sources = tarn__arena_calloc(&pruner->arena, filter->ref_count, sizeof(ref_source));
        if (explains)
            pruner->verdicts =
                tarn__arena_calloc(&pruner->arena, filter->term_count, sizeof(stats_verdict));
        ok = pruner->sources && (pruner->verdicts || !explains);
    }
    for (size_t i = 0; ok && i < filter->ref_count; i++)
        ok = describe_ref(pruner, state, &filter->refs[i], &pruner->sources[i], &key);
    tarn__buf_free(&key);
    if (!ok)
        tarn__pruner_free(pruner);
    *out = ok ? pruner : NULL;
    return ok ? TARN_OK : tarn__out_of_memory(err);
}

void tarn__pruner_free(file_pruner *pruner)
{
    if (!pruner)
        return;
    tarn__map_free(&pruner->paths);
    tarn__bloom_cache_free(&pruner->blooms);
    tarn__arena_free(&pruner->arena);
    free(pruner);
}

node_request tarn__pruner_request(const file_pruner *pruner)
{
    static const tarn__map no_paths;

    return pruner ? (node_request){&pruner->paths, pruner->shards, true}
                  : (node_request){&no_paths, 0, true};
}

void tarn__pruner_use(file_pruner *pruner, sql_txn *txn, const index_head *head)
{
    if (!pruner)
        return;
    tarn__bloom_cache_use(&pruner->blooms, txn, head);
    pruner->node = NULL;
}

bloom_cache *tarn__pruner_blooms(file_pruner *pruner)
{
    return pruner ? &pruner->blooms : NULL;
}

bool tarn__pruner_names_column(const file_pruner *pruner, bool (*test)(const tarn_type *))
{
    for (size_t i = 0; pruner && i < pruner->filter->ref_count; i++) {
        if (pruner->sources[i].kind == SOURCE_COLUMN && test(pruner->sources[i].place.field->type))
            return true;
    }
    return false;
}

static void turn_to_node(file_pruner *pruner, const index_node *node)
{
    if (node == pruner->node && node->id.level == pruner->node_id.level &&
        node->id.number == pruner->node_id.number)
        return;
    pruner->node = node;
    pruner->node_id = node->id;
    for (size_t i = 0; i < pruner->filter->ref_count; i++) {
        ref_source *source = &pruner->sources[i];

        for (size_t k = 0; k < source->key_count; k++)
            source->columns[k] =
                tarn__node_column(node, (tarn_bytes){source->key.data, source->key_sizes[k]});
        if (source->bloom_key.size)
            source->bloom_column = tarn__node_column(node, source->bloom_key);
    }
}

/* ---- Bloom filters ---- */

static bool will_probe(void *context, size_t count)
{
    file_pruner *pruner = context;
    bool suits = tarn__bloom_cache_suits(&pruner->blooms, &pruner->target, count);

    pruner->list_size = count;
    pruner->has_long_list |= !suits;
    return suits;
}

/* While screening, the answer is for the slots that no probe allows, and the others are noted. */
static bool may_contain(void *context, uint64_t hash)
{
    file_pruner *pruner = context;
    tarn_bytes blocks;
    uint64_t slots = tarn__bloom_cache_probe(&pruner->blooms, &pruner->target, hash, &blocks);

    if (pruner->is_screening) {
        pruner->candidates |= slots;
        return pruner->candidates == UINT64_MAX;
    }
    if (!(slots & SLOT_BIT(pruner->target.slot)))
        return false;
    if (pruner->verdicts && pruner->list_size > 1)
        pruner->has_long_list |=
            tarn__bloom_false_positives(blocks) * (double)pruner->list_size >= 1;
    return true;
}

/* Let `pruner->stats` probe the source's filter, of `order`, in the slot in hand, if it has one. */
static void attach_bloom(file_pruner *pruner, const ref_source *source, unsigned order)
{
    node_id id = pruner->given->node->id;
    unsigned slot = pruner->given->slot;

    if (pruner->is_screening)
        pruner->target = (bloom_target){node_child(id, slot).number, source->key_hash};
    else if (order && id.level == 0)
        pruner->target = (bloom_target){id.number, source->key_hash, slot, order};
    else
        return;
    pruner->list_size = 1;
    pruner->stats.may_contain = may_contain;
    pruner->stats.will_probe = will_probe;
    pruner->stats.may_contain_context = pruner;
}

/* ---- Statistics ---- */

static bool always_missing(file_pruner *pruner)
{
    tarn__stats_constant(&pruner->stats, &(tarn_value){TARN_VALUE_NULL});
    return true;
}

/* These fill in `pruner->stats`, or give false if nothing is known. */
static bool stats_from_node(file_pruner *pruner, const ref_source *source)
{
    const evidence *given = pruner->given;
    size_t nearest = source->key_count;
    tarn_bytes packed = {0};

    if (given->node->slots[given->slot].highest_field_id < source->field_id)
        return always_missing(pruner);
    while (nearest && !packed.data)
        packed = column_packed_stats(source->columns[--nearest], given->slot);
    if (!packed.data)
        return false;
    if (nearest + 1 < source->key_count || source->is_too_deep)
        return packed.data[0] & PATH_CLOSED && always_missing(pruner);
    if (!tarn__path_stats_unpack(packed, &pruner->path)) {
        pruner->status = index_damaged(pruner->err, "a path's statistics");
        return false;
    }
    tarn__path_stats_to_filter_stats(&pruner->path, &pruner->stats);
    pruner->stats.pooled = source->is_pooled;
    pruner->lacks_a_path |= source->kind == SOURCE_VARIANT && pruner->path.flags & PATH_PARTIAL;
    if (source->kind == SOURCE_VARIANT)
        attach_bloom(pruner, source, pruner->path.bloom_order);
    return true;
}

static bool stats_of_column(file_pruner *pruner, ref_source *source)
{
    const evidence *given = pruner->given;
    bool is_known = given->entry ? tarn__entry_column_stats(given->entry, given->schema,
                                                            &source->place, &pruner->stats)
                                 : stats_from_node(pruner, source);
    tarn_bytes packed = column_packed_stats(given->node ? source->bloom_column : NULL, given->slot);
    path_stats bloom;

    if (!packed.data)
        return is_known;
    if (!tarn__path_stats_unpack(packed, &bloom)) {
        pruner->status = index_damaged(pruner->err, "a column's statistics");
        return false;
    }
    if (!is_known)
        pruner->stats = (filter_stats){0};
    attach_bloom(pruner, source, bloom.bloom_order);
    return true;
}

static bool stats_of_variant(file_pruner *pruner, const ref_source *source)
{
    const evidence *given = pruner->given;

    if (given->entry && given->schema->highest_field_id < source->field_id)
        return always_missing(pruner);
    if (given->node && stats_from_node(pruner, source))
        return true;
    pruner->lacks_a_path = true;
    return false;
}

static const filter_stats *get_stats(void *context, size_t ref)
{
    file_pruner *pruner = context;
    const evidence *given = pruner->given;
    ref_source *source = &pruner->sources[ref];
    bool is_known;

    if (source == pruner->stats_source) {
        pruner->list_size = 1;
        return &pruner->stats;
    }
    if (source->kind == SOURCE_NONE ||
        (given->keys_only && source->place.in_partition < 0 && source->place.in_key < 0))
        return NULL;
    if (given->manifest)
        is_known = tarn__manifest_column_stats(given->manifest, &source->place, &pruner->stats);
    else if (source->kind == SOURCE_VARIANT)
        is_known = stats_of_variant(pruner, source);
    else
        is_known = stats_of_column(pruner, source);
    pruner->stats_source = is_known ? source : NULL;
    return is_known ? &pruner->stats : NULL;
}

static void start_check(file_pruner *pruner, const evidence *given, tarn_error *err)
{
    if (given->node)
        turn_to_node(pruner, given->node);
    pruner->given = given;
    pruner->stats_source = NULL;
    pruner->status = TARN_OK;
    pruner->err = pruner->blooms.err = err;
    pruner->lacks_a_path = pruner->has_long_list = false;
}

static tarn_status end_check(file_pruner *pruner)
{
    tarn_status status = pruner->status == TARN_OK ? pruner->blooms.status : pruner->status;

    pruner->blooms.status = TARN_OK;
    pruner->given = NULL;
    pruner->is_screening = false;
    return status;
}

tarn_status tarn__pruner_check(file_pruner *pruner, const evidence *given, prune_result *out,
                               tarn_error *err)
{
    static const tarn_plan_reason why_unknown[] = {
        [TARN_INDEX_NONE] = TARN_KEPT_NOT_INDEXED,
        [TARN_INDEX_FOOTER] = TARN_KEPT_NOT_SHREDDED,
        [TARN_INDEX_DEEP] = TARN_KEPT_OVER_BUDGET,
    };
    stats_verdict verdict;

    *out = (prune_result){NO_TERM, TARN_KEPT_MAY_MATCH};
    if (!pruner)
        return TARN_OK;
    start_check(pruner, given, err);
    verdict =
        tarn__filter_prune(pruner->filter, &(stats_provider){get_stats, pruner}, pruner->verdicts);
    if (verdict == STATS_NO_ROW) {
        out->term = 0;
        while (pruner->verdicts && (size_t)out->term + 1 < pruner->filter->term_count &&
               pruner->verdicts[out->term] != STATS_NO_ROW)
            out->term++;
    } else if (verdict == STATS_SOME_ROWS && pruner->lacks_a_path &&
               !(given->entry && tarn__entry_lacks_variants(given->entry, given->schema))) {
        out->reason = why_unknown[given->depth];
    } else if (verdict == STATS_SOME_ROWS && pruner->has_long_list) {
        out->reason = TARN_KEPT_LONG_LIST;
    }
    return end_check(pruner);
}

/*
 * A term is put to the summary as if no Bloom filter held any of its values. If that rules it out,
 * so it does for each file whose filters gave just those answers.
 */
tarn_status tarn__pruner_screen(file_pruner *pruner, const evidence *summary, uint64_t *slots,
                                tarn_error *err)
{
    bound_filter one_term = *pruner->filter;

    *slots = UINT64_MAX;
    start_check(pruner, summary, err);
    pruner->is_screening = true;
    one_term.term_count = 1;
    for (size_t i = 0; *slots && i < pruner->filter->term_count; i++) {
        one_term.terms = &pruner->filter->terms[i];
        pruner->candidates = 0;
        if (tarn__filter_prune(&one_term, &(stats_provider){get_stats, pruner}, NULL) ==
            STATS_NO_ROW)
            *slots &= pruner->candidates;
    }
    return end_check(pruner);
}
