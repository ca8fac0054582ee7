#include "paimon/live.h"

#include <stdlib.h>
#include <xxhash.h>

#include "avro/record.h"
#include "base/bytes.h"
#include "base/map.h"

#define NONE_OPEN SIZE_MAX

/* Where an entry is: an index into the manifest list, and its ordinal there among both kinds. */
typedef struct entry_position {
    size_t manifest;
    uint64_t ordinal;
} entry_position;

struct live_files {
    manifest_list manifests;
    manifest_reader *reader;
    size_t open_manifest;
    entry_position next;

    tarn__map deleted;      /* hashes of identities */
    tarn__buf last_deletes; /* an entry_position for each: the same file may be added again */
    tarn__buf identity;
};

/* What a DELETE has in common with the ADD that it cancels. False when out of memory. */
static bool hash_identity(live_files *files, const manifest_entry *entry, XXH128_hash_t *out)
{
    tarn__buf *identity = &files->identity;

    tarn__buf_clear(identity);
    tarn__avro_put_bytes(identity, entry->partition.data, entry->partition.size);
    tarn__avro_put_long(identity, entry->bucket);
    tarn__avro_put_long(identity, entry->level);
    tarn__avro_put_bytes(identity, entry->file_name.data, entry->file_name.size);
    tarn__avro_put_bytes(identity, entry->embedded_index.data, entry->embedded_index.size);
    tarn__avro_put_bytes(identity, entry->external_path.data, entry->external_path.size);
    for (size_t i = 0; i < entry->extra_files.count; i++)
        tarn__avro_put_bytes(identity, entry->extra_files.items[i].data,
                             entry->extra_files.items[i].size);
    *out = XXH3_128bits(identity->data, identity->size);
    return !identity->failed;
}

static tarn_status note_delete(live_files *files, const manifest_entry *entry, entry_position at,
                               tarn_error *err)
{
    XXH128_hash_t hash;
    bool is_new = false;
    ptrdiff_t number = hash_identity(files, entry, &hash)
                           ? tarn__map_add(&files->deleted, &hash, sizeof hash, &is_new)
                           : -1;

    if (number < 0 || (is_new && !BUF_PUSH(&files->last_deletes, entry_position)))
        return tarn__out_of_memory(err);
    BUF_ITEMS(&files->last_deletes, entry_position)[number] = at;
    return TARN_OK;
}

static tarn_status read_deletes(live_files *files, size_t manifest, tarn_error *err)
{
    const manifest_entry *entry = NULL;
    tarn_status status = tarn__manifest_open(files->reader, &files->manifests.items[manifest], err);

    for (entry_position at = {manifest, 0}; status == TARN_OK; at.ordinal++) {
        status = tarn__manifest_next(files->reader, &entry, err);
        if (!entry)
            break;
        if (entry->kind == ENTRY_DELETE)
            status = note_delete(files, entry, at, err);
    }
    return status;
}

tarn_status tarn__live_files_open(tarn_io *io, const char *table_path, manifest_list manifests,
                                  live_files **out, tarn_error *err)
{
    live_files *files = malloc(sizeof *files);
    tarn_status status;

    *out = NULL;
    if (!files)
        return tarn__out_of_memory(err);
    *files = (live_files){.manifests = manifests, .open_manifest = NONE_OPEN};
    status = tarn__manifest_reader_new(io, table_path, &files->reader, err);
    if (status == TARN_OK)
        status = tarn__manifest_reader_expect(files->reader, manifests, true, err);
    for (size_t i = 0; status == TARN_OK && i < manifests.count; i++)
        if (manifests.items[i].deleted > 0)
            status = read_deletes(files, i, err);
    if (status == TARN_OK)
        status = tarn__manifest_reader_expect(files->reader, manifests, false, err);
    if (status == TARN_OK)
        *out = files;
    else
        tarn__live_files_free(files);
    return status;
}

void tarn__live_files_free(live_files *files)
{
    if (!files)
        return;
    tarn__manifest_reader_free(files->reader);
    tarn__map_free(&files->deleted);
    tarn__buf_free(&files->last_deletes);
    tarn__buf_free(&files->identity);
    free(files);
}

static tarn_status check_live(live_files *files, const manifest_entry *entry, entry_position at,
                              bool *is_live, tarn_error *err)
{
    XXH128_hash_t hash;
    ptrdiff_t number;

    *is_live = entry->kind == ENTRY_ADD;
    if (!*is_live || files->deleted.count == 0)
        return TARN_OK;
    if (!hash_identity(files, entry, &hash))
        return tarn__out_of_memory(err);
    number = tarn__map_find(&files->deleted, &hash, sizeof hash);
    if (number >= 0) {
        entry_position last = BUF_ITEMS(&files->last_deletes, entry_position)[number];

        *is_live =
            at.manifest != last.manifest ? at.manifest > last.manifest : at.ordinal > last.ordinal;
    }
    return TARN_OK;
}

static tarn_status open_manifest(live_files *files, size_t manifest, tarn_error *err)
{
    tarn_status status = tarn__manifest_open(files->reader, &files->manifests.items[manifest], err);

    files->open_manifest = status == TARN_OK ? manifest : NONE_OPEN;
    files->next = (entry_position){manifest, 0};
    return status;
}

tarn_status tarn__live_files_next(live_files *files, const manifest_entry **entry, tarn_error *err)
{
    tarn_status status = TARN_OK;

    while (status == TARN_OK && files->next.manifest < files->manifests.count) {
        bool is_live = false;

        if (files->open_manifest != files->next.manifest)
            status = open_manifest(files, files->next.manifest, err);
        if (status == TARN_OK)
            status = tarn__manifest_next(files->reader, entry, err);
        if (status != TARN_OK)
            break;
        if (!*entry) {
            files->next.manifest++;
            continue;
        }
        status = check_live(files, *entry, files->next, &is_live, err);
        files->next.ordinal++;
        if (status == TARN_OK && is_live)
            return TARN_OK;
    }
    *entry = NULL;
    return status;
}

int64_t tarn__live_file_count(manifest_list manifests)
{
    int64_t count = 0;

    for (size_t i = 0; i < manifests.count; i++)
        count += manifests.items[i].added - manifests.items[i].deleted;
    return MAX_OF(count, 0);
}

size_t tarn__live_files_manifest(const live_files *files)
{
    return files->next.manifest;
}
