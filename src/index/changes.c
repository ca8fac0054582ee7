#include "index/changes.h"

/* What the two sides say of one identity. */
typedef struct file_balance {
    int64_t sum;          /* of the new side, less the old */
    bool was_deleted;     /* by the old side */
    bool was_added_last;  /* likewise */
    uint64_t old_hash;    /* of that entry */
    tarn_bytes new_entry; /* if the new side's last word is to add it */
} file_balance;

typedef struct ledger {
    manifest_reader *reader;
    tarn__map identities;
    tarn__buf balances;
    tarn__buf scratch;
    tarn__arena *arena;
} ledger;

/* The manifests of `list` that `other` lacks, in `arena`. Adds their entries to `*entries`. */
static bool subtract(manifest_list list, manifest_list other, tarn__arena *arena,
                     manifest_list *out, uint64_t *entries)
{
    tarn__map names = {0};
    bool ok = true;

    *out = (manifest_list){tarn__arena_calloc(arena, list.count, sizeof *out->items), 0};
    for (size_t i = 0; ok && i < other.count; i++)
        ok = tarn__map_add(&names, other.items[i].name, strlen(other.items[i].name), NULL) >= 0;
    for (size_t i = 0; ok && out->items && i < list.count; i++) {
        const manifest_meta *meta = &list.items[i];

        if (tarn__map_find(&names, meta->name, strlen(meta->name)) < 0) {
            out->items[out->count++] = *meta;
            *entries += MIN_OF((uint64_t)meta->added + (uint64_t)meta->deleted, UINT32_MAX);
        }
    }
    tarn__map_free(&names);
    return ok && out->items;
}

static bool enter(ledger *book, const manifest_entry *entry, bool is_new_side)
{
    file_identity identity = tarn__entry_identity(entry, tarn__entry_side_hash(entry));
    bool is_add = entry->kind == ENTRY_ADD, is_first;
    ptrdiff_t number = tarn__map_add(&book->identities, &identity, sizeof identity, &is_first);
    file_balance *balance;

    if (number < 0 || (is_first && !BUF_PUSH(&book->balances, file_balance)))
        return false;
    balance = &BUF_ITEMS(&book->balances, file_balance)[number];
    balance->sum += is_add == is_new_side ? 1 : -1;
    if (is_new_side) {
        balance->new_entry =
            is_add ? tarn__entry_keep(entry, &book->scratch, book->arena) : (tarn_bytes){NULL, 0};
        return !is_add || balance->new_entry.data;
    }
    balance->was_deleted |= !is_add;
    balance->was_added_last = is_add;
    tarn__buf_clear(&book->scratch);
    tarn__entry_pack(entry, &book->scratch);
    balance->old_hash = tarn__hash(book->scratch.data, book->scratch.size);
    return !book->scratch.failed;
}

static tarn_status enter_all(ledger *book, manifest_list manifests, bool is_new_side,
                             tarn_error *err)
{
    tarn_status status = tarn__manifest_reader_expect(book->reader, manifests, false, err);

    for (size_t i = 0; status == TARN_OK && i < manifests.count; i++) {
        const manifest_entry *entry;

        status = tarn__manifest_open(book->reader, &manifests.items[i], err);
        while (status == TARN_OK &&
               (status = tarn__manifest_next(book->reader, &entry, err)) == TARN_OK && entry) {
            if (!enter(book, entry, is_new_side))
                status = tarn__out_of_memory(err);
        }
    }
    return status;
}

/* False if a file's state also depends on manifests that were not read. */
static bool is_settled(const file_balance *balance)
{
    tarn_bytes entry = balance->new_entry;

    if (balance->sum)
        return balance->sum == (entry.data ? 1 : -1);
    if (entry.data)
        return balance->was_added_last && balance->old_hash == tarn__hash(entry.data, entry.size);
    return !(balance->was_deleted && balance->was_added_last);
}

static tarn_status settle(const ledger *book, file_changes *out, tarn_error *err)
{
    for (size_t i = 0; i < book->identities.count; i++) {
        const file_balance *balance = &BUF_ITEMS(&book->balances, file_balance)[i];
        tarn_str identity = tarn__map_key(&book->identities, i);

        if (!is_settled(balance))
            return TARN_OK;
        if (balance->sum < 0 &&
            tarn__map_add(&out->removed, identity.data, identity.size, NULL) < 0)
            return tarn__out_of_memory(err);
        if (balance->sum > 0 &&
            !tarn__buf_append(&out->added, &balance->new_entry, sizeof(tarn_bytes)))
            return tarn__out_of_memory(err);
    }
    out->is_known = true;
    return TARN_OK;
}

static tarn_status compare(const tarn_table *table, manifest_list before, manifest_list after,
                           file_changes *out, tarn_error *err)
{
    ledger book = {.arena = &out->arena};
    manifest_list old_side, new_side;
    uint64_t entries = 0;
    tarn_status status;

    if (!subtract(before, after, &out->arena, &old_side, &entries) ||
        !subtract(after, before, &out->arena, &new_side, &entries))
        return tarn__out_of_memory(err);
    if (entries > MAX_CHANGED_ENTRIES || (old_side.count && new_side.count == after.count))
        return TARN_OK;
    status = tarn__manifest_reader_new(table->io, table->path, &book.reader, err);
    /* The new side goes first, so that its files are numbered in their order. */
    if (status == TARN_OK)
        status = enter_all(&book, new_side, true, err);
    if (status == TARN_OK)
        status = enter_all(&book, old_side, false, err);
    if (status == TARN_OK)
        status = settle(&book, out, err);
    tarn__manifest_reader_free(book.reader);
    tarn__map_free(&book.identities);
    tarn__buf_free(&book.balances);
    tarn__buf_free(&book.scratch);
    return status;
}

tarn_status tarn__changes_since(const tarn_table *table, const index_head *head,
                                manifest_list manifests, file_changes *out, tarn_error *err)
{
    const paimon_snapshot indexed = {.id = head->snapshot_id,
                                     .base_list = head->base_list,
                                     .base_list_size = PAIMON_NULL,
                                     .delta_list = head->delta_list,
                                     .delta_list_size = PAIMON_NULL};
    manifest_list before;
    tarn_status status;

    *out = (file_changes){0};
    if (!head->has_lists)
        return TARN_OK;
    status = tarn__snapshot_manifests(table->io, table->path, &indexed, &out->arena, &before, err);
    if (status == TARN_OK)
        status = compare(table, before, manifests, out, err);
    /* The old manifests may have expired, or been another table's. */
    return status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT ? TARN_OK : status;
}

void tarn__changes_free(file_changes *changes)
{
    tarn__map_free(&changes->removed);
    tarn__buf_free(&changes->added);
    tarn__arena_free(&changes->arena);
}
