#include "read/file.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"
#include "parquet/prefetch.h"

static tarn_status read_footer(const scan_query *query, open_file *file, tarn_error *err)
{
    const scan_file *entry = file->entry;
    tarn_status status = tarn__io_open(query->io, entry->path, entry->bytes, &file->io, err);

    if (status != TARN_OK)
        return status;
    status = tarn__prefetch_attach(query->prefetcher, &file->io, err);
    if (status != TARN_OK)
        return status;
    status = tarn__parquet_prefetch_footer(&file->io, true, err);
    if (status != TARN_OK)
        return status;
    return tarn__parquet_footer_read(&file->io, entry->columns, &file->footer, err);
}

tarn_status tarn__file_open(scan_query *query, const scan_file *entry, open_file **out,
                            tarn_error *err)
{
    open_file *file = calloc(1, sizeof *file);
    tarn_status status;

    *out = NULL;
    if (!file)
        return tarn__out_of_memory(err);
    file->entry = entry;
    file->file_system = query->io;
    status = read_footer(query, file, err);
    if (status == TARN_ERR_NOT_FOUND && entry->columns) {
        tarn__error_prefix(err,
                           "a data file of the snapshot is missing; the table may have been "
                           "renamed or dropped, or the snapshot expired, since it was planned");
        status = tarn__error_as(err, TARN_ERR_CORRUPT);
    }
    if (status == TARN_OK && entry->columns && entry->rows != file->footer->row_count)
        status =
            tarn__fail(err, TARN_ERR_CORRUPT, "%s: it has %lld rows, but its manifest says %lld",
                       entry->path, (long long)file->footer->row_count, (long long)entry->rows);
    if (status == TARN_OK && entry->deletion_vector)
        status = tarn__deleted_rows_read(query->io, entry->deletion_vector, entry->rows,
                                         &file->deleted, err);
    if (status != TARN_OK) {
        tarn__file_close(file);
        return status;
    }
    query->counters.files_read++;
    query->counters.row_groups_total += (int64_t)file->footer->row_group_count;
    query->counters.bytes_read += file->footer->bytes_read + file->deleted.bytes_read;
    *out = file;
    return TARN_OK;
}

void tarn__file_close(open_file *file)
{
    if (!file)
        return;
    tarn__deleted_rows_free(&file->deleted);
    tarn__parquet_footer_free(file->footer);
    tarn__io_close(&file->io);
    free(file);
}

static tarn_status read_by_name(void *handle, uint64_t offset, void *buffer, size_t size,
                                size_t *done, tarn_error *err)
{
    const open_file *file = handle;
    io_file io = {0};
    tarn_status status =
        tarn__io_open(file->file_system, file->io.path, (int64_t)file->io.size, &io, err);

    if (status == TARN_OK)
        status = io.ops->read(io.handle, offset, buffer, size, done, err);
    tarn__io_close(&io);
    return status;
}

static void close_nothing(void *handle)
{
    (void)handle;
}

void tarn__file_release_handle(open_file *file)
{
    static const tarn_io_ops by_name = {sizeof by_name, .read = read_by_name,
                                        .close = close_nothing};

    if (tarn__prefetch_is_attached(&file->io))
        return;
    file->io.ops->close(file->io.handle);
    file->io.ops = &by_name;
    file->io.handle = file;
}

/* ---- Finding the refs ---- */

#define KEY_PREFIX "_KEY_"

typedef struct ref_finder {
    const scan_source *source;
    const scan_file *entry;
    file_binding *binding;
    tarn__map target_keys;
    tarn__buf key;
} ref_finder;

/* A ref's field as the file has it. `node` is NULL if the file lacks it. */
typedef struct found_field {
    const parquet_node *node;
    const tarn_type *stored;
    const tarn_type *written;
} found_field;

/* A field is mostly where it always was, which keeps this linear in a wide table's columns. */
static ptrdiff_t find_by_id(const tarn_type *row, int32_t id, size_t guess)
{
    return guess < row->field_count && row->fields[guess].id == id
               ? (ptrdiff_t)guess
               : tarn__type_index_of_id(row, id);
}

static ptrdiff_t find_by_name(const tarn_type *row, const char *name, size_t guess)
{
    return guess < row->field_count && strcmp(row->fields[guess].name, name) == 0
               ? (ptrdiff_t)guess
               : tarn__type_index_of_name(row, name);
}

/* A file that is not thin stores each column of the key a second time, under a prefix. */
static ptrdiff_t find_key_copy(const tarn_type *stored, const char *name)
{
    for (size_t i = 0; i < stored->field_count; i++) {
        const char *each = stored->fields[i].name;

        if (starts_with(each, KEY_PREFIX) && strcmp(each + strlen(KEY_PREFIX), name) == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

static found_field find_system_field(const parquet_node *root, const tarn_field *field)
{
    ptrdiff_t stored = tarn__type_index_of_name(root->type, field->name);

    if (stored < 0)
        return (found_field){0};
    return (found_field){&root->children[stored], root->type->fields[stored].type, field->type};
}

/* The search ends early at a field that was not written, or is not stored, as a ROW. */
static found_field find_field(const ref_finder *finder, const filter_ref *ref, size_t *depth)
{
    const parquet_node *root = finder->binding->file->footer->root;
    const tarn_type *columns = finder->entry->columns;
    const tarn_type *wanted = finder->source->row;
    found_field found = {root, root->type, columns ? columns : wanted};
    ref_list refs = finder->binding->wanted;
    bool is_key = (size_t)(ref - refs.items) < refs.key_count;

    *depth = 1;
    if (ref->column == SYSTEM_COLUMN)
        return find_system_field(root, ref->field);
    for (*depth = 0; *depth < ref->field_count && found.stored->kind == TARN_TYPE_ROW &&
                     found.written->kind == TARN_TYPE_ROW;
         ++*depth) {
        const tarn_field *field = ref->fields[*depth];
        ptrdiff_t old = field - wanted->fields;
        ptrdiff_t stored = old;

        if (columns) {
            old = find_by_id(found.written, field->id, (size_t)old);
            if (old < 0)
                return (found_field){0};
            stored = is_key ? find_key_copy(found.stored, found.written->fields[old].name) : -1;
            if (stored < 0)
                stored = find_by_name(found.stored, found.written->fields[old].name, (size_t)old);
            if (stored < 0)
                return (found_field){0};
        }
        found = (found_field){&found.node->children[stored], found.stored->fields[stored].type,
                              found.written->fields[old].type};
        wanted = field->type;
    }
    return found;
}

static parquet_target variant_target(const parquet_node *node, const filter_ref *ref,
                                     size_t *steps_cut)
{
    parquet_place place = tarn__parquet_place(node, ref->steps, ref->step_count);
    bool has_typed_leaf = place.slot.kind == PARQUET_SLOT_SCALAR && place.steps_left == 0;

    if (ref->use == REF_NULLNESS)
        return (parquet_target){.node = tarn__parquet_metadata(node)};
    /* All the paths into one `value` leaf share its bytes. */
    *steps_cut = place.slot.kind == PARQUET_SLOT_UNTYPED ? place.steps_left : 0;
    return (parquet_target){node, true, ref->steps, ref->step_count - *steps_cut,
                            ref->use == REF_ENCODED || !has_typed_leaf};
}

static tarn_status add_target(ref_finder *finder, const parquet_target *target,
                              const file_input *input, size_t *number, tarn_error *err)
{
    tarn__buf *key = &finder->key;
    ptrdiff_t found = -1;
    bool is_new = false;

    tarn__buf_clear(key);
    tarn__buf_append(key, (const void *)&target->node, sizeof(parquet_node *));
    tarn__buf_append_byte(key, target->as_variant);
    tarn__steps_append_key(target->steps, target->step_count, key);
    if (!key->failed)
        found = tarn__map_add(&finder->target_keys, key->data, key->size, &is_new);
    if (found < 0 ||
        (is_new && (!tarn__buf_append(&finder->binding->targets, target, sizeof *target) ||
                    !tarn__buf_append(&finder->binding->inputs, input, sizeof *input))))
        return tarn__out_of_memory(err);
    *number = (size_t)found;
    return TARN_OK;
}

static tarn_status find_stored(ref_finder *finder, const filter_ref *ref, file_ref *out,
                               tarn_error *err)
{
    static const tarn_value null;
    const parquet_footer *footer = finder->binding->file->footer;
    size_t depth;
    found_field found = find_field(finder, ref, &depth);
    parquet_target target = {.node = found.node};
    file_input input = {.type = ref->field->type};
    tarn_status status = TARN_OK;

    if (ref->column == SYSTEM_COLUMN && (!found.node || found.stored == &tarn__parquet_null_type))
        return tarn__fail(err, TARN_ERR_CORRUPT, "the file lacks it");
    if (!found.node || (finder->entry->columns && found.stored == &tarn__parquet_null_type)) {
        out->constant = &null;
        return TARN_OK;
    }
    if (depth < ref->field_count)
        return tarn__fail(err, TARN_ERR_CORRUPT, "the file holds %s where its schema has a ROW",
                          tarn__type_label(found.stored).text);
    /* The reader explains what it cannot read. */
    if (finder->entry->columns && !found.node->unsupported)
        status = tarn__conversion_plan(&finder->binding->arena, found.stored, found.written,
                                       input.type, &input.conversion, err);
    if (status != TARN_OK)
        return status;
    if (found.stored->kind == TARN_TYPE_VARIANT &&
        !tarn__parquet_variant_of(footer, found.node)->unsupported)
        target = variant_target(found.node, ref, &out->steps_cut);
    if (tarn__conversion_keeps_values(input.conversion))
        out->leaves = tarn__stats_leaves(footer, found.node, ref->steps, ref->step_count);
    return add_target(finder, &target, &input, &out->input, err);
}

static tarn_status find_ref(ref_finder *finder, const filter_ref *ref, file_ref *out,
                            tarn_error *err)
{
    ptrdiff_t key = tarn__column_list_find(finder->source->partition_keys, ref->column);
    tarn_status status;

    if (key >= 0) {
        out->constant = &finder->entry->partition[key];
        return TARN_OK;
    }
    status = find_stored(finder, ref, out, err);
    return tarn__context(err, status, "%s: column %s", finder->entry->path, ref->fields[0]->name);
}

tarn_status tarn__file_bind(const scan_source *source, const open_file *file, ref_list refs,
                            file_binding *out, tarn_error *err)
{
    ref_finder finder = {source, file->entry, out};
    tarn_status status = TARN_OK;

    *out = (file_binding){file, refs};
    out->refs = tarn__arena_calloc(&out->arena, refs.count, sizeof *out->refs);
    if (!out->refs)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < refs.count && status == TARN_OK; i++)
        status = find_ref(&finder, &refs.items[i], &out->refs[i], err);
    tarn__map_free(&finder.target_keys);
    tarn__buf_free(&finder.key);
    return status;
}

void tarn__file_binding_free(file_binding *binding)
{
    tarn__buf_free(&binding->targets);
    tarn__buf_free(&binding->inputs);
    tarn__arena_free(&binding->arena);
}

tarn_status tarn__file_prefetch(const scan_query *query, const file_binding *binding,
                                size_t sure_refs, const bool *row_groups, tarn_error *err)
{
    const open_file *file = binding->file;
    const parquet_target *targets = BUF_ITEMS(&binding->targets, parquet_target);
    size_t count = BUF_COUNT(&binding->targets, parquet_target), sure = 0;
    tarn_status status = TARN_OK;

    if (!query->prefetcher)
        return TARN_OK;
    /* Targets are numbered in the order of the refs. */
    for (size_t i = 0; i < sure_refs && query->limit == UINT64_MAX; i++)
        if (!binding->refs[i].constant)
            sure = MAX_OF(sure, binding->refs[i].input + 1);
    if (sure > 0)
        status = tarn__parquet_prefetch_chunks(&file->io, file->footer, targets, sure, row_groups,
                                               PREFETCH_NOW, err);
    if (status != TARN_OK || sure == count)
        return status;
    return tarn__parquet_prefetch_chunks(&file->io, file->footer, targets + sure, count - sure,
                                         row_groups, PREFETCH_ON_DEMAND, err);
}

tarn_status tarn__file_prefetch_all(const scan_query *query, const file_binding *binding,
                                    tarn_error *err)
{
    return tarn__file_prefetch(query, binding, query->filter ? 0 : binding->wanted.count, NULL,
                               err);
}

decoded_size tarn__file_decoded_size(const file_binding *binding, size_t row_group)
{
    const parquet_footer *footer = binding->file->footer;
    const parquet_chunk *chunks = footer->row_groups[row_group].chunks;
    decoded_size size = {.has_page_index = true};

    for (size_t i = 0; i < binding->wanted.count; i++) {
        const parquet_target *target;
        const parquet_node *node;

        if (binding->refs[i].constant)
            continue;
        target = &BUF_ITEMS(&binding->targets, parquet_target)[binding->refs[i].input];
        node = target->node;
        if (target->is_path)
            node = tarn__parquet_place(node, target->steps, target->step_count).slot.group;
        for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
            if (tarn__parquet_all_null(footer, row_group, footer->leaves[leaf]))
                continue;
            size.has_page_index &= chunks[leaf].offset_index.size != 0;
            size.dictionary_bytes += (double)chunks[leaf].dictionary_size;
            size.bytes +=
                2 * (double)chunks[leaf].pages.size + 4 * (double)chunks[leaf].value_count;
        }
    }
    return size;
}
