#include "plan/file_list.h"

#include "base/text.h"
#include "index/facts.h"
#include "paimon/binary_row.h"

#define POSTPONED_BUCKET (-2)

/* A guess at the bytes of a file's path below its table, and of its split. */
#define USUAL_FILE_EXTRA 160

#define MAX_RESERVED_BYTES ((size_t)30 << 20)

typedef struct known_partition {
    tarn_bytes bytes;
    const tarn_value *values;
    tarn_str folder; /* with a '/', once it is known to be the only one; until then empty */
} known_partition;

typedef struct unnamed_shredding {
    int64_t id;
    tarn_shredding *shredding;
} unnamed_shredding;

void tarn__file_list_clear(file_list *files)
{
    tarn__buf_clear(&files->files);
    files->hidden = (tarn_plan_tally){0};
    files->hint = NULL;
    if (files->tallies)
        memset(files->tallies, 0, files->term_count * sizeof *files->tallies);
    tarn__arena_reset(&files->arena);
    tarn__map_clear(&files->partitions);
    tarn__buf_clear(&files->known_partitions);
    tarn__buf_clear(&files->folder);
    files->last_schema = NULL;
    tarn__map_clear(&files->layouts);
    tarn__buf_clear(&files->layout_columns);
    tarn__buf_clear(&files->unnamed);
    files->has_vectors = false;
}

void tarn__file_list_free(file_list *files)
{
    tarn__pruner_free(files->pruner);
    tarn__state_close(&files->state);
    tarn__buf_free(&files->files);
    tarn__arena_free(&files->arena);
    tarn__map_free(&files->partitions);
    tarn__buf_free(&files->known_partitions);
    tarn__buf_free(&files->folder);
    tarn__buf_free(&files->last_ids);
    tarn__map_free(&files->layouts);
    tarn__buf_free(&files->layout_columns);
    tarn__buf_free(&files->unnamed);
    tarn__buf_free(&files->scratch);
}

/* The allocator keeps one large block for the next plan, but gives many back to the system. */
tarn_status tarn__file_list_reserve(file_list *files, int64_t count, tarn_error *err)
{
    size_t each = sizeof(listed_file) + strlen(files->state.table->path) + USUAL_FILE_EXTRA;
    size_t reserved = (size_t)MIN_OF((uint64_t)count, MAX_RESERVED_BYTES / each);

    return tarn__arena_reserve(&files->arena, reserved * each) &&
                   tarn__buf_reserve(&files->files, reserved * sizeof(listed_file *))
               ? TARN_OK
               : tarn__out_of_memory(err);
}

/* ---- Shredding schemas ---- */

tarn_shredding **tarn__new_shreddings(variant_columns variants, tarn__arena *arena)
{
    tarn_shredding *items = tarn__arena_calloc(arena, variants.count, sizeof *items);
    tarn_shredding **list =
        (tarn_shredding **)tarn__arena_calloc(arena, variants.count, sizeof(tarn_shredding *));

    for (size_t i = 0; items && list && i < variants.count; i++) {
        items[i] = (tarn_shredding){variants.items[i].name, variants.items[i].field_id, NULL};
        list[i] = &items[i];
    }
    return items ? list : NULL;
}

/* Files of one layout share its description. It becomes the last one met. */
static tarn_status find_layout(file_list *files, const file_schema *schema, tarn_bytes ids,
                               tarn_error *err)
{
    tarn_shredding **list;
    ptrdiff_t number = -1;
    bool is_new = false;

    if (ids.size != schema->variants.count * sizeof(int64_t))
        return index_damaged(err, "a file's shredding schemas");
    tarn__buf_clear(&files->scratch);
    pack_int(&files->scratch, schema->schema->id);
    if (tarn__buf_append(&files->scratch, ids.data, ids.size) && !files->scratch.failed)
        number = tarn__map_add(&files->layouts, files->scratch.data, files->scratch.size, &is_new);
    if (number < 0)
        return tarn__out_of_memory(err);
    if (is_new) {
        list = tarn__new_shreddings(schema->variants, &files->arena);
        for (size_t i = 0; list && i < schema->variants.count; i++) {
            unnamed_shredding unnamed = {load_i64(ids.data + i * sizeof(int64_t)), list[i]};

            if (unnamed.id)
                tarn__buf_append(&files->unnamed, &unnamed, sizeof unnamed);
        }
        if (!list || files->unnamed.failed ||
            !tarn__buf_append(&files->layout_columns, (const void *)&list, sizeof list))
            return tarn__out_of_memory(err);
    }
    files->last_schema = NULL;
    tarn__buf_clear(&files->last_ids);
    if (!tarn__buf_append(&files->last_ids, ids.data, ids.size))
        return tarn__out_of_memory(err);
    files->last_schema = schema;
    files->last_columns = BUF_ITEMS(&files->layout_columns, const tarn_shredding *const *)[number];
    return TARN_OK;
}

static tarn_status describe_shredding(file_list *files, const file_schema *schema, tarn_bytes ids,
                                      tarn_file *file, tarn_error *err)
{
    if (schema != files->last_schema || !bytes_equal(ids, bytes_of(&files->last_ids))) {
        tarn_status status = find_layout(files, schema, ids, err);

        if (status != TARN_OK)
            return status;
    }
    file->shredding = files->last_columns;
    file->shredding_count = schema->variants.count;
    return TARN_OK;
}

typedef struct shredding_fetch {
    tarn__arena *arena;
    const unnamed_shredding *unnamed;
} shredding_fetch;

static tarn_status take_shredding(void *context, const tarn_sql_value *row, size_t columns,
                                  tarn_error *err)
{
    const shredding_fetch *fetch = context;
    tarn_bytes json = sql_bytes_of(&row[0]);
    const char **text = &fetch->unnamed->shredding->type_json;

    (void)columns;
    if (!json.size || tarn__shredding_id(json) != fetch->unnamed->id)
        return index_damaged(err, "a shredding schema");
    *text = tarn__arena_strndup(fetch->arena, (const char *)json.data, json.size);
    return *text ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__file_list_name_shreddings(file_list *files, sql_txn *txn, tarn_error *err)
{
    static const sql_query FIND = {SQL_INDEX, "SELECT type_json FROM tarn_shredding_schemas"
                                              " WHERE index_id = ?1 AND shredding_id = ?2"};
    const unnamed_shredding *unnamed = BUF_ITEMS(&files->unnamed, unnamed_shredding);
    size_t count = BUF_COUNT(&files->unnamed, unnamed_shredding);
    shredding_fetch fetches[256];
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        shredding_fetch *fetch = &fetches[i % COUNT_OF(fetches)];

        *fetch = (shredding_fetch){&files->arena, &unnamed[i]};
        tarn__sql_rows(txn, &FIND, SQL_ARGS(sql_int(files->index_id), sql_int(unnamed[i].id)),
                       take_shredding, fetch);
        if (i + 1 == count || (i + 1) % COUNT_OF(fetches) == 0)
            status = tarn__sql_flush(txn, err);
    }
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        if (!unnamed[i].shredding->type_json)
            status = index_damaged(err, "a shredding schema is missing");
    }
    tarn__buf_clear(&files->unnamed);
    return status;
}

/* ---- Describing a file ---- */

static known_partition *last_partition(const file_list *files)
{
    return &BUF_ITEMS(&files->known_partitions, known_partition)[files->last_partition];
}

static tarn_status add_partition(file_list *files, tarn_str key, tarn_error *err)
{
    const tarn_type *type = files->state.partition_type;
    known_partition *added = BUF_PUSH(&files->known_partitions, known_partition);
    tarn_value *values;

    if (!added)
        return tarn__out_of_memory(err);
    added->bytes = (tarn_bytes){(const uint8_t *)key.data, key.size};
    if (!type->field_count)
        return TARN_OK;
    added->values = values = tarn__arena_calloc(&files->arena, type->field_count, sizeof *values);
    return values ? tarn__binary_row_decode(added->bytes, type, values, err)
                  : tarn__out_of_memory(err);
}

/* Make it the last one met. Files mostly come in runs of one partition. */
static tarn_status turn_to_partition(file_list *files, tarn_bytes partition, tarn_error *err)
{
    ptrdiff_t number;
    bool is_new;

    if (files->known_partitions.size && bytes_equal(partition, last_partition(files)->bytes))
        return TARN_OK;
    number = tarn__map_add(&files->partitions, partition.data, partition.size, &is_new);
    if (number < 0)
        return tarn__out_of_memory(err);
    files->last_partition = (size_t)number;
    tarn__buf_clear(&files->folder);
    return is_new ? add_partition(files, tarn__map_key(&files->partitions, (size_t)number), err)
                  : TARN_OK;
}

/* Look for a file of the last partition, and note the folder if the others can be nowhere else. */
static tarn_status search_for_file(file_list *files, const manifest_entry *entry, listed_file *out,
                                   tarn_error *err)
{
    table_state *state = &files->state;
    tarn_status status = tarn__state_find_file(state, entry, &files->scratch, err);
    size_t size = files->scratch.size;
    const char *path;

    if (status != TARN_OK)
        return status;
    out->file.path = path = tarn__arena_memdup(&files->arena, files->scratch.data, size + 1);
    if (!path)
        return tarn__out_of_memory(err);
    if (entry->external_path.data) {
        out->name =
            tarn__arena_strndup(&files->arena, entry->file_name.data, entry->file_name.size);
        return out->name ? TARN_OK : tarn__out_of_memory(err);
    }
    size -= entry->file_name.size;
    out->name = path + size;
    if (!tarn__folder_search_is_settled(&state->read->search, state->layout, entry->partition,
                                        path))
        return TARN_OK;
    /* Back over the bucket's folder. */
    for (size--; path[size - 1] != '/';)
        size--;
    last_partition(files)->folder = (tarn_str){path, size};
    return TARN_OK;
}

/* For a file of the last partition. */
static tarn_status describe_path(file_list *files, const manifest_entry *entry, listed_file *out,
                                 tarn_error *err)
{
    tarn_str partition = last_partition(files)->folder, name = entry->file_name;
    tarn__buf *folder = &files->folder;
    char *path;

    if (!partition.size || entry->external_path.data)
        return search_for_file(files, entry, out, err);
    if (!folder->size || entry->bucket != files->last_bucket) {
        tarn__buf_clear(folder);
        tarn__buf_append(folder, partition.data, partition.size);
        tarn__layout_write_bucket(entry->bucket, folder);
        files->last_bucket = entry->bucket;
    }
    path = folder->failed ? NULL : tarn__arena_alloc(&files->arena, folder->size + name.size + 1);
    if (!path)
        return tarn__out_of_memory(err);
    memcpy(path, folder->data, folder->size);
    if (name.size)
        memcpy(path + folder->size, name.data, name.size);
    path[folder->size + name.size] = '\0';
    out->file.path = path;
    out->name = path + folder->size;
    return TARN_OK;
}

static tarn_status describe_deletions(file_list *files, const manifest_entry *entry,
                                      tarn_file *file, tarn_error *err)
{
    table_state *state = &files->state;
    const deletion_vector *found;
    tarn_deletion_vector *vector;

    if (!state->snapshot.index_manifest)
        return TARN_OK;
    if (!files->has_vectors) {
        tarn_status status = tarn__deletion_vectors_read(
            state->table->io, state->layout, &state->snapshot, &files->arena, &files->vectors, err);

        if (status != TARN_OK)
            return status;
        files->has_vectors = true;
    }
    found = tarn__deletion_vector_find(files->vectors, entry);
    if (!found)
        return TARN_OK;
    file->deletion_vector = vector = tarn__arena_alloc(&files->arena, sizeof *vector);
    if (!vector)
        return tarn__out_of_memory(err);
    *vector = (tarn_deletion_vector){found->path, found->offset, found->length,
                                     MAX_OF(found->cardinality, -1)};
    return TARN_OK;
}

static bool describe_written_columns(file_list *files, avro_strings names, tarn_file *file)
{
    const char **copies;

    if (!names.items)
        return true;
    copies = (const char **)tarn__arena_calloc(&files->arena, names.count, sizeof(char *));
    for (size_t i = 0; copies && i < names.count; i++) {
        copies[i] = tarn__arena_strndup(&files->arena, names.items[i].data, names.items[i].size);
        if (!copies[i])
            return false;
    }
    file->written_columns = copies;
    file->written_column_count = names.count;
    return copies != NULL;
}

static bool describe_keys(file_list *files, const manifest_entry *entry, listed_file *out)
{
    tarn_bytes keys[] = {entry->min_key, entry->max_key};
    const tarn_type *type = files->state.key_type;

    /* Keys that cannot be decoded count as unknown. */
    for (size_t i = 0; i < type->field_count; i++) {
        if (!tarn__entry_is_sound_for(entry, type->fields[i].type))
            keys[0].size = keys[1].size = 0;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        keys[i].data = tarn__arena_memdup(&files->arena, keys[i].data, keys[i].size);
    out->keys = tarn__arena_memdup(&files->arena, keys, sizeof keys);
    return keys[0].data && keys[1].data && out->keys;
}

/* The extension of the entry's name, since a file that was added where it lies may have any path.
 */
static const char *format_of(file_list *files, tarn_str name)
{
    static const char usual[] = ".parquet";
    size_t start = name.size;

    if (start >= strlen(usual) &&
        memcmp(name.data + start - strlen(usual), usual, strlen(usual)) == 0)
        return usual + 1;
    while (start && name.data[start - 1] != '.')
        start--;
    return start ? tarn__arena_strndup(&files->arena, name.data + start, name.size - start) : "";
}

static tarn_status describe_file(file_list *files, const evidence *given, listed_file *out,
                                 tarn_error *err)
{
    const manifest_entry *entry = given->entry;
    tarn_status status = turn_to_partition(files, entry->partition, err);

    if (status != TARN_OK)
        return status;
    out->partition = last_partition(files)->bytes;
    out->partition_number = files->state.partition_type->field_count ? files->last_partition : 0;
    out->file = (tarn_file){.format = format_of(files, entry->file_name),
                            .partition = last_partition(files)->values,
                            .partition_count = files->state.partition_type->field_count,
                            .rows = entry->row_count,
                            .bytes = entry->file_size,
                            .columns = given->schema->schema->row,
                            .schema_id = entry->schema_id,
                            .bucket = (int32_t)entry->bucket,
                            .total_buckets = (int32_t)entry->total_buckets,
                            .level = (int32_t)entry->level,
                            .min_sequence = entry->min_sequence,
                            .max_sequence = entry->max_sequence,
                            .delete_rows = MAX_OF(entry->delete_row_count, -1),
                            .first_row_id = MAX_OF(entry->first_row_id, -1),
                            .indexed = given->depth};
    if (!out->file.format || !describe_written_columns(files, entry->write_columns, &out->file) ||
        (files->is_merged && !describe_keys(files, entry, out)))
        return tarn__out_of_memory(err);
    status = describe_path(files, entry, out, err);
    return status == TARN_OK ? describe_deletions(files, entry, &out->file, err) : status;
}

static tarn_status keep_file(file_list *files, const evidence *given, prune_result found,
                             const file_record *record, tarn_error *err)
{
    listed_file *file = tarn__arena_alloc(&files->arena, sizeof *file);
    tarn_status status;

    if (!file)
        return tarn__out_of_memory(err);
    file->pruning = found;
    file->number = given->node ? given->node->id.number * NODE_SLOTS + given->slot : NO_FILE;
    file->position = file_list_count(files);
    file->keys = NULL;
    file->lacks_variants = tarn__entry_lacks_variants(given->entry, given->schema);
    file->is_of_early_pypaimon = given->entry->has_local_time_bounds;
    status = describe_file(files, given, file, err);
    if (status == TARN_OK && !given->schema->variants.count)
        status = describe_shredding(files, given->schema, (tarn_bytes){NULL, 0}, &file->file, err);
    else if (status == TARN_OK && record && record->depth != TARN_INDEX_NONE)
        status = describe_shredding(files, given->schema, record->shredding_ids, &file->file, err);
    if (status == TARN_OK &&
        !tarn__buf_append(&files->files, (const void *)&file, sizeof(listed_file *)))
        status = tarn__out_of_memory(err);
    return status;
}

tarn_status tarn__file_list_offer(file_list *files, const manifest_entry *entry,
                                  const index_node *leaf, unsigned slot, const file_record *record,
                                  tarn_error *err)
{
    evidence given = {.entry = entry,
                      .node = leaf,
                      .slot = slot,
                      .depth = record ? record->depth : TARN_INDEX_NONE,
                      .keys_only = files->is_merged};
    prune_result found = {NO_TERM, TARN_KEPT_MAY_MATCH};
    tarn_status status;

    if ((files->hides_level_zero && entry->level == 0) ||
        (files->hides_postponed && entry->bucket == POSTPONED_BUCKET)) {
        tally_add(&files->hidden, entry->file_size);
        return TARN_OK;
    }
    status = tarn__state_schema(&files->state, entry->schema_id, &given.schema, err);
    if (status == TARN_OK)
        status = tarn__state_check_life(&files->state, given.schema, err);
    if (status == TARN_OK && files->pruner)
        status = tarn__pruner_check(files->pruner, &given, &found, err);
    if (status != TARN_OK)
        return status;
    if (found.term != NO_TERM) {
        if (files->tallies)
            tally_add(&files->tallies[found.term], entry->file_size);
        return TARN_OK;
    }
    given.keys_only = false;
    if (files->is_merged)
        status = tarn__pruner_check(files->pruner, &given, &found, err);
    return status == TARN_OK ? keep_file(files, &given, found, record, err) : status;
}
