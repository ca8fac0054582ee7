#include "paimon/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "paimon/binary_row.h"
#include "paimon/manifest_format.h"

/* Keeps sums of a list's counts far from overflow. */
#define MAX_MANIFEST_ENTRIES INT32_MAX

manifest_entry tarn__entry_for_append(int64_t schema_id)
{
    static const int64_t no_counts[1];
    static const tarn_str no_names[1];
    paimon_stats no_stats = {tarn__empty_row, tarn__empty_row, {no_counts, 0}};

    return (manifest_entry){.kind = ENTRY_ADD,
                            .partition = tarn__empty_row,
                            .total_buckets = -1,
                            .min_key = tarn__empty_row,
                            .max_key = tarn__empty_row,
                            .key_stats = no_stats,
                            .value_stats = no_stats,
                            .schema_id = schema_id,
                            .extra_files = {no_names, 0},
                            .creation_millis = tarn__wall_millis(),
                            .stats_columns = {no_names, 0},
                            .first_row_id = PAIMON_NULL};
}

/* ---- Manifest lists ---- */

typedef struct list_builder {
    tarn__arena *arena;
    tarn__buf items;
} list_builder;

static tarn_status add_meta(void *user, const void *record, tarn_error *err)
{
    list_builder *list = user;
    stored_meta stored = *(const stored_meta *)record;
    manifest_meta *meta = &stored.meta;
    tarn_status status = tarn__check_record_version(stored.version, MANIFEST_VERSION, err);

    if (status != TARN_OK)
        return status;
    if (!is_file_name(stored.name) || meta->size < 0 ||
        (uint64_t)meta->added > MAX_MANIFEST_ENTRIES ||
        (uint64_t)meta->deleted > MAX_MANIFEST_ENTRIES)
        return tarn__fail(err, TARN_ERR_CORRUPT, "a manifest's name, size or count is impossible");
    if (!tarn__avro_record_keep(&tarn__meta_record, &stored, list->arena))
        return tarn__out_of_memory(err);
    meta->name = stored.name.data;
    return tarn__buf_append(&list->items, meta, sizeof *meta) ? TARN_OK : tarn__out_of_memory(err);
}

typedef struct list_file {
    const char *name;
    int64_t size;
    io_file file;
} list_file;

/* On a distant store, a snapshot's two lists are fetched side by side. */
static tarn_status open_lists(tarn_io *io, const char *table_path, list_file *files, size_t count,
                              io_prefetcher **prefetcher, tarn_error *err)
{
    tarn_status status = count > 1 && tarn__io_depth(io, table_path) > 1
                             ? tarn__prefetcher_new(count, prefetcher, err)
                             : TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = tarn__manifest_file_open(io, table_path, files[i].name, files[i].size, *prefetcher,
                                          &files[i].file, err);
    return status;
}

static tarn_status read_lists(tarn_io *io, const char *table_path, list_file *files, size_t count,
                              tarn__arena *arena, manifest_list *out, tarn_error *err)
{
    avro_reader reader = {.record = &tarn__meta_record};
    list_builder list = {.arena = arena};
    stored_meta record = {0};
    io_prefetcher *prefetcher = NULL;
    tarn_status status = open_lists(io, table_path, files, count, &prefetcher, err);

    *out = (manifest_list){0};
    for (size_t i = 0; status == TARN_OK && i < count; i++)
        status = tarn__manifest_file_visit(&files[i].file, files[i].size, MANIFEST_VERSION, &reader,
                                           &record, add_meta, &list, err);
    for (size_t i = 0; i < count; i++)
        tarn__io_close(&files[i].file);
    tarn__prefetcher_free(prefetcher);
    if (status == TARN_OK && list.items.size) {
        out->items = tarn__arena_memdup(arena, list.items.data, list.items.size);
        if (out->items)
            out->count = BUF_COUNT(&list.items, manifest_meta);
        else
            status = tarn__out_of_memory(err);
    }
    tarn__buf_free(&list.items);
    tarn__avro_reader_free(&reader);
    return status;
}

tarn_status tarn__snapshot_manifests(tarn_io *io, const char *table_path,
                                     const paimon_snapshot *snapshot, tarn__arena *arena,
                                     manifest_list *out, tarn_error *err)
{
    list_file files[] = {{snapshot->base_list, snapshot->base_list_size},
                         {snapshot->delta_list, snapshot->delta_list_size}};

    return read_lists(io, table_path, files, snapshot->id ? COUNT_OF(files) : 0, arena, out, err);
}

tarn_status tarn__manifest_list_read(tarn_io *io, const char *table_path, const char *name,
                                     int64_t size, tarn__arena *arena, manifest_list *out,
                                     tarn_error *err)
{
    return read_lists(io, table_path, &(list_file){name, size}, 1, arena, out, err);
}

/* ---- Entries ---- */

/* Manifests that are being fetched before their turn. */
typedef struct manifests_ahead {
    manifest_list expected;
    bool wants_only_deletes;
    size_t next; /* in `expected` */
    io_prefetcher *prefetcher;
    size_t depth;
    struct opened_manifest {
        const manifest_meta *meta; /* NULL if the slot is free */
        io_file file;
    } slots[];
} manifests_ahead;

struct manifest_reader {
    tarn_io *io;
    const char *table_path;
    manifests_ahead *ahead; /* or NULL */
    io_file file;
    avro_reader avro;
    stored_entry record;
    const manifest_meta *meta;
    uint64_t passed; /* entries read */
    int64_t seen[2]; /* entries read, by kind */
};

tarn_status tarn__manifest_reader_new(tarn_io *io, const char *table_path, manifest_reader **out,
                                      tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out =
        (manifest_reader){.io = io, .table_path = table_path, .avro.record = &tarn__entry_record};
    return TARN_OK;
}

static void close_ahead(manifests_ahead *ahead)
{
    for (size_t i = 0; i < ahead->depth; i++) {
        tarn__io_close(&ahead->slots[i].file);
        ahead->slots[i].meta = NULL;
    }
}

tarn_status tarn__manifest_reader_expect(manifest_reader *reader, manifest_list manifests,
                                         bool wants_only_deletes, tarn_error *err)
{
    size_t depth = tarn__io_depth(reader->io, reader->table_path);

    if (depth == 1)
        return TARN_OK;
    if (!reader->ahead) {
        reader->ahead = calloc(1, sizeof *reader->ahead + depth * sizeof *reader->ahead->slots);
        if (!reader->ahead)
            return tarn__out_of_memory(err);
        reader->ahead->depth = depth;
    }
    close_ahead(reader->ahead);
    reader->ahead->expected = manifests;
    reader->ahead->wants_only_deletes = wants_only_deletes;
    reader->ahead->next = 0;
    return reader->ahead->prefetcher ? TARN_OK
                                     : tarn__prefetcher_new(depth, &reader->ahead->prefetcher, err);
}

/* A manifest that cannot be opened now is tried again in its turn, and the failure reported then.
 */
static void fill_slots(const manifest_reader *reader, manifests_ahead *ahead)
{
    for (size_t slot = 0; slot < ahead->depth; slot++) {
        struct opened_manifest *opened = &ahead->slots[slot];

        while (!opened->meta && ahead->next < ahead->expected.count) {
            const manifest_meta *meta = &ahead->expected.items[ahead->next++];

            if (meta->size > 0 && (meta->deleted > 0 || !ahead->wants_only_deletes) &&
                tarn__manifest_file_open(reader->io, reader->table_path, meta->name, meta->size,
                                         ahead->prefetcher, &opened->file, NULL) == TARN_OK)
                opened->meta = meta;
        }
    }
}

static tarn_status open_file(manifest_reader *reader, const manifest_meta *meta, tarn_error *err)
{
    manifests_ahead *ahead = reader->ahead;

    if (ahead)
        fill_slots(reader, ahead);
    for (size_t i = 0; ahead && i < ahead->depth; i++) {
        if (ahead->slots[i].meta == meta) {
            reader->file = ahead->slots[i].file;
            ahead->slots[i] = (struct opened_manifest){0};
            return TARN_OK;
        }
    }
    return tarn__manifest_file_open(reader->io, reader->table_path, meta->name, meta->size, NULL,
                                    &reader->file, err);
}

void tarn__manifest_reader_free(manifest_reader *reader)
{
    if (!reader)
        return;
    tarn__io_close(&reader->file);
    tarn__avro_reader_free(&reader->avro);
    if (reader->ahead) {
        close_ahead(reader->ahead);
        tarn__prefetcher_free(reader->ahead->prefetcher);
        free(reader->ahead);
    }
    free(reader);
}

static tarn_status in_manifest(const manifest_reader *reader, tarn_status status, tarn_error *err)
{
    if (status == TARN_OK)
        return TARN_OK;
    status = tarn__manifest_file_explain(&reader->file, MANIFEST_VERSION, status, err);
    return tarn__context(err, status, "%s", reader->file.path);
}

tarn_status tarn__manifest_open(manifest_reader *reader, const manifest_meta *meta, tarn_error *err)
{
    tarn_status status;

    tarn__io_close(&reader->file);
    reader->file = (io_file){0};
    reader->meta = meta;
    reader->passed = 0;
    reader->seen[ENTRY_ADD] = reader->seen[ENTRY_DELETE] = 0;
    status = open_file(reader, meta, err);
    if (status != TARN_OK)
        return status;
    status = tarn__avro_reader_start(&reader->avro, &reader->file, err);
    if (status != TARN_OK)
        return in_manifest(reader, status, err);
    reader->record.entry.has_local_time_bounds =
        reader->avro.codec == CODEC_NONE &&
        strcmp(reader->avro.decoder.record_name, "ManifestEntry") == 0;
    return TARN_OK;
}

static tarn_status miscounted(const manifest_meta *meta, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_CORRUPT,
                      "it does not hold the %" PRId64 " added and %" PRId64
                      " deleted files that its list gives",
                      meta->added, meta->deleted);
}

static tarn_status check_entry(manifest_reader *reader, tarn_error *err)
{
    const manifest_entry *entry = &reader->record.entry;
    const manifest_meta *meta = reader->meta;

    if (reader->record.version != MANIFEST_VERSION)
        return tarn__check_record_version(reader->record.version, MANIFEST_VERSION, err);
    if (entry->kind != ENTRY_ADD && entry->kind != ENTRY_DELETE)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "entry %" PRIu64 " is of kind %" PRId64 ", which tarn does not know",
                          reader->passed, entry->kind);
    if (entry->file_size < 0 || entry->row_count < 0 || entry->schema_id < 0 ||
        !is_file_name(entry->file_name))
        return tarn__fail(err, TARN_ERR_CORRUPT, "entry %" PRIu64 " is impossible", reader->passed);
    reader->passed++;
    if (++reader->seen[entry->kind] > (entry->kind == ENTRY_ADD ? meta->added : meta->deleted))
        return miscounted(meta, err);
    return TARN_OK;
}

tarn_status tarn__manifest_next(manifest_reader *reader, const manifest_entry **entry,
                                tarn_error *err)
{
    bool found = false;
    tarn_status status = tarn__avro_reader_next(&reader->avro, &reader->record, &found, err);

    if (status == TARN_OK && found)
        status = check_entry(reader, err);
    else if (status == TARN_OK &&
             reader->passed != (uint64_t)(reader->meta->added + reader->meta->deleted))
        status = miscounted(reader->meta, err);
    *entry = status == TARN_OK && found ? &reader->record.entry : NULL;
    return in_manifest(reader, status, err);
}

bool tarn__manifest_has_unknown_fields(const manifest_reader *reader)
{
    return reader->avro.decoder.has_unknown_fields;
}
