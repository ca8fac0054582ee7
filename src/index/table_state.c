#include "index/table_state.h"

#include "base/text.h"
#include "catalog/directory.h"
#include "index/confirmed.h"
#include "paimon/binary_row.h"
#include "paimon/lineage.h"
#include "paimon/table_options.h"

/* For schemas of a table that has files. Some replaces look like alters, and are not found. */
static bool is_replaced_between(const tarn_schema *a, const tarn_schema *b)
{
    return a->primary_keys.count != b->primary_keys.count ||
           !(a->id <= b->id ? tarn__schema_may_follow(a, b) : tarn__schema_may_follow(b, a));
}

/* Takes `schema`, even on failure. */
static tarn_status add_schema(table_state *state, tarn_schema *schema, const file_schema **out,
                              tarn_error *err)
{
    file_schema *added = tarn__arena_calloc(&state->arena, 1, sizeof *added);

    if (!added || !tarn__variant_columns(schema->row, &state->arena, &added->variants) ||
        !tarn__buf_append(&state->schemas, (const void *)&added, sizeof(file_schema *))) {
        tarn_schema_free(schema);
        return tarn__out_of_memory(err);
    }
    added->schema = schema;
    added->highest_field_id = tarn__type_highest_id(schema->row);
    added->is_of_another_life = state->read && is_replaced_between(schema, state->read->schema);
    *out = state->last_used = added;
    return TARN_OK;
}

tarn_status tarn__state_schema(table_state *state, int64_t id, const file_schema **out,
                               tarn_error *err)
{
    file_schema **schemas = BUF_ITEMS(&state->schemas, file_schema *);
    tarn_schema *schema;
    tarn_status status;

    if (state->last_used->schema->id == id) {
        *out = state->last_used;
        return TARN_OK;
    }
    for (size_t i = 0; i < BUF_COUNT(&state->schemas, file_schema *); i++) {
        if (schemas[i]->schema->id == id) {
            *out = state->last_used = schemas[i];
            return TARN_OK;
        }
    }
    status = tarn__confirmed_schema(state->table, state->newest->schema, id, &schema, err);
    if (status == TARN_ERR_NOT_FOUND)
        return tarn__error_as(err, TARN_ERR_CORRUPT);
    return status == TARN_OK ? add_schema(state, schema, out, err) : status;
}

static tarn_status describe_keys(table_state *state, tarn_error *err)
{
    const tarn_schema *schema = state->read->schema;
    tarn_status status = tarn__layout_new(state->table->path, schema, &state->layout, err);

    if (status != TARN_OK)
        return status;
    state->partition_type = tarn__layout_partition_type(state->layout);
    /* With that option, the entries' keys are those of the clustering columns. */
    state->key_type = tarn__schema_flag(schema, "pk-clustering-override", false)
                          ? tarn__type_row(&state->arena, NULL, 0, false)
                          : tarn__schema_trimmed_key_type(schema, &state->arena);
    return state->key_type ? TARN_OK : tarn__out_of_memory(err);
}

/*
 * The schema is read before the snapshot. A replace empties the table before it writes its schema,
 * so in the other order the old table's files could meet the new table's columns.
 */
static tarn_status read_metadata(table_state *state, int64_t snapshot, const char *tag,
                                 tarn_error *err)
{
    tarn_schema *schema;
    tarn_status status = tarn__confirmed_snapshot(state->table, snapshot, tag, &state->arena,
                                                  &schema, &state->snapshot, err);

    if (schema && add_schema(state, schema, &state->newest, err) != TARN_OK)
        return TARN_ERR_NOMEM;
    if (status != TARN_OK || !schema || state->snapshot.schema_id <= schema->id)
        return status;
    return tarn__state_schema(state, state->snapshot.schema_id, &state->newest, err);
}

static void mark_other_lives(table_state *state)
{
    for (size_t i = 0; i < BUF_COUNT(&state->schemas, file_schema *); i++) {
        file_schema *each = BUF_ITEMS(&state->schemas, file_schema *)[i];

        each->is_of_another_life =
            each != state->read && is_replaced_between(each->schema, state->read->schema);
    }
}

tarn_status tarn__state_open(const tarn_table *table, int64_t snapshot, const char *tag,
                             table_state *state, tarn_error *err)
{
    tarn_status status;

    *state = (table_state){.table = table};
    if (snapshot < 0 || (snapshot && tag))
        return tarn__fail(err, TARN_ERR_INVALID, "give a snapshot's id, from 1, or a tag");
    status = read_metadata(state, snapshot, tag, err);
    if (status != TARN_OK)
        return status;
    if (!state->snapshot.id)
        state->snapshot.base_list = state->snapshot.delta_list = "";
    state->read = state->newest;
    if (snapshot || tag)
        status = tarn__state_schema(state, state->snapshot.schema_id, &state->read, err);
    if (status == TARN_OK)
        status = tarn__options_check(state->read->schema, USE_LIST, err);
    if (status != TARN_OK)
        return status;
    mark_other_lives(state);
    return describe_keys(state, err);
}

tarn_status tarn__state_open_at(const tarn_table *table, const tarn_schema *schema,
                                const paimon_snapshot *snapshot, table_state *state,
                                tarn_error *err)
{
    *state = (table_state){.table = table, .snapshot = *snapshot};
    if (!tarn__snapshot_keep(&state->snapshot, &state->arena))
        return tarn__out_of_memory(err);

    tarn_status status = add_schema(state, tarn__schema_share(schema), &state->newest, err);

    if (status != TARN_OK)
        return status;
    state->read = state->newest;
    status = tarn__options_check(schema, USE_LIST, err);
    return status == TARN_OK ? describe_keys(state, err) : status;
}

void tarn__state_close(table_state *state)
{
    tarn__layout_free(state->layout);
    for (size_t i = 0; i < BUF_COUNT(&state->schemas, file_schema *); i++) {
        file_schema *each = BUF_ITEMS(&state->schemas, file_schema *)[i];

        tarn__folder_search_free(&each->search);
        tarn__layout_free(each->own_layout);
        tarn_schema_free(each->schema);
    }
    tarn__buf_free(&state->schemas);
    tarn__arena_free(&state->arena);
    *state = (table_state){0};
}

bool tarn__state_expired(const table_state *state, tarn_status failure)
{
    int64_t newest;

    return (failure == TARN_ERR_NOT_FOUND || failure == TARN_ERR_CORRUPT) && state->snapshot.id &&
           tarn__snapshot_latest_id(state->table->io, branch_path_of(state->table), &newest,
                                    NULL) == TARN_OK &&
           newest != state->snapshot.id;
}

tarn_status tarn__state_explain(const table_state *state, tarn_status failure, tarn_error *err)
{
    if (!state->newest)
        return failure;
    return tarn__directory_explain(state->table->io, branch_path_of(state->table),
                                   tarn__schema_identity(state->newest->schema), failure, err);
}

tarn_status tarn__state_check_life(const table_state *state, const file_schema *schema,
                                   tarn_error *err)
{
    if (!schema->is_of_another_life)
        return TARN_OK;
    return tarn__fail(
        err, TARN_ERR_UNSUPPORTED,
        "snapshot %lld has files of schema %lld, which schema %lld has replaced; name a "
        "snapshot or a tag of that schema to read them",
        (long long)state->snapshot.id, (long long)schema->schema->id,
        (long long)state->read->schema->id);
}

static tarn_status layout_of(table_state *state, const manifest_entry *entry, table_layout **out,
                             tarn_error *err)
{
    const file_schema *found;
    file_schema *schema;
    tarn_status status = tarn__state_schema(state, entry->schema_id, &found, err);

    *out = state->layout;
    if (status != TARN_OK || !found->is_of_another_life)
        return status;
    schema = (file_schema *)found; /* the state owns it */
    if (!schema->own_layout)
        status = tarn__layout_new(state->table->path, schema->schema, &schema->own_layout, err);
    *out = schema->own_layout;
    return status;
}

tarn_status tarn__state_file_path(table_state *state, const manifest_entry *entry, tarn__buf *path,
                                  tarn_error *err)
{
    table_layout *layout;
    tarn_status status = layout_of(state, entry, &layout, err);

    if (status != TARN_OK)
        return status;
    tarn__buf_clear(path);
    status = tarn__layout_file_path(layout, entry, path, err);
    return status == TARN_OK && !tarn__buf_text(path) ? tarn__out_of_memory(err) : status;
}

tarn_status tarn__state_find_file(table_state *state, const manifest_entry *entry, tarn__buf *path,
                                  tarn_error *err)
{
    const file_schema *schema;
    table_layout *layout;
    tarn_status status = layout_of(state, entry, &layout, err);

    if (status == TARN_OK)
        status = tarn__state_schema(state, entry->schema_id, &schema, err);
    if (status != TARN_OK)
        return status;
    /* The state owns its schemas. Those that share a layout share a search. */
    schema = layout == state->layout ? state->read : schema;
    return tarn__folder_search_find(&((file_schema *)schema)->search, state->table->io, layout,
                                    entry, path, NULL, err);
}

bool tarn__entry_lacks_variants(const manifest_entry *entry, const file_schema *schema)
{
    avro_strings written = entry->write_columns;

    for (size_t i = 0; i < written.count; i++) {
        for (size_t v = 0; v < schema->variants.count; v++) {
            const char *name = schema->variants.items[v].name;
            size_t size = written.items[i].size;

            if (strlen(name) >= size && str_equal((tarn_str){name, size}, written.items[i]) &&
                (name[size] == '\0' || name[size] == '.'))
                return false;
        }
    }
    return written.count != 0;
}

tarn_status tarn__about_table(const tarn_table *table, tarn_status status, tarn_error *err)
{
    return tarn__context(err, status, "table %s.%s", table->database, table->name);
}

/* ---- Ordinary columns in manifests ---- */

column_place tarn__column_place(const table_state *state, const tarn_field *field)
{
    return (column_place){.field = field,
                          .in_partition = tarn__type_index_of_id(state->partition_type, field->id),
                          .in_key = tarn__type_index_of_id(state->key_type, field->id),
                          .partition_width = state->partition_type->field_count,
                          .key_width = state->key_type->field_count};
}

/*
 * NULL, for unknown, where the row is damaged or has not `width` fields. Its slots are then those
 * of other columns than they seem, as when a writer leaves out the columns that have their own
 * files.
 */
static const tarn_value *field_of(tarn_bytes bytes, size_t slot, size_t width,
                                  const tarn_type *type, tarn_value *value)
{
    binary_row row;

    if (tarn__binary_row_open(bytes, &row, NULL) != TARN_OK || row.field_count != width ||
        tarn__binary_row_get(&row, slot, type, value, NULL) != TARN_OK)
        return NULL;
    return value;
}

/*
 * Java cuts a long maximum and raises its last character. U+D7FF becomes half of a surrogate pair,
 * which is stored as '?' and so lies below the value.
 */
static const tarn_value *trusted_max(const tarn_value *max)
{
    if (max && max->kind == TARN_VALUE_STRING && max->as.string.size &&
        max->as.string.data[max->as.string.size - 1] == '?')
        return NULL;
    return max;
}

static bool read_stats(const paimon_stats *stats, size_t slot, size_t width, const tarn_type *type,
                       int64_t rows, filter_stats *out)
{
    int64_t nulls = stats->null_counts.count == width ? stats->null_counts.items[slot] : -1;
    tarn_value min, max;

    tarn__stats_column(out, type, field_of(stats->min, slot, width, type, &min),
                       trusted_max(field_of(stats->max, slot, width, type, &max)), rows,
                       nulls < 0 ? -1 : nulls, -1);
    return true;
}

static ptrdiff_t value_slot(const manifest_entry *entry, const tarn_field *field, size_t position)
{
    const avro_strings *names = &entry->stats_columns;
    tarn_str name;

    if (!names->items)
        return entry->write_columns.items ? -1 : (ptrdiff_t)position;
    name = str_of(field->name);
    /* Columns without statistics are left out, so it is seldom far before its position. */
    for (size_t i = MIN_OF(position + 1, names->count); i-- > 0;) {
        if (str_equal(names->items[i], name))
            return (ptrdiff_t)i;
    }
    return -1;
}

/* Whether values that were written as `stored` read as the same values of `wanted`. */
static bool keeps_values(const tarn_type *stored, const tarn_type *wanted)
{
    if (tarn__type_is_integer(stored) && tarn__type_is_integer(wanted))
        return stored->kind <= wanted->kind;
    return stored->kind == wanted->kind && stored->length == wanted->length &&
           stored->precision == wanted->precision && stored->scale == wanted->scale;
}

bool tarn__type_may_be_misstated(const tarn_type *type)
{
    return type->kind == TARN_TYPE_TIMESTAMP || type->kind == TARN_TYPE_TIMESTAMP_LTZ ||
           (type->kind == TARN_TYPE_DECIMAL && type->precision > MAX_COMPACT_DECIMAL);
}

bool tarn__entry_is_sound_for(const manifest_entry *entry, const tarn_type *type)
{
    return !entry->has_local_time_bounds || !tarn__type_may_be_misstated(type);
}

bool tarn__entry_column_stats(const manifest_entry *entry, const file_schema *schema,
                              column_place *place, filter_stats *out)
{
    const tarn_type *type = place->field->type;
    const tarn_field *stored;
    tarn_value value = {TARN_VALUE_NULL};
    ptrdiff_t slot;
    size_t width;

    if (!tarn__entry_is_sound_for(entry, type))
        return false;
    if (place->in_partition >= 0) {
        if (!field_of(entry->partition, (size_t)place->in_partition, place->partition_width, type,
                      &value))
            return false;
        tarn__stats_constant(out, &value);
        return true;
    }
    if (place->in_key >= 0)
        return read_stats(&entry->key_stats, (size_t)place->in_key, place->key_width, type,
                          entry->row_count, out);
    if (place->schema != schema) {
        place->schema = schema;
        place->in_schema = tarn__type_index_of_id(schema->schema->row, place->field->id);
    }
    if (place->in_schema < 0) {
        tarn__stats_constant(out, &value);
        return true;
    }
    stored = &schema->schema->row->fields[place->in_schema];
    if (tarn__value_kind_of_type(type) == TARN_VALUE_NULL || !keeps_values(stored->type, type))
        return false;
    slot = value_slot(entry, stored, (size_t)place->in_schema);
    width =
        entry->stats_columns.items ? entry->stats_columns.count : schema->schema->row->field_count;
    return slot >= 0 && read_stats(&entry->value_stats, (size_t)slot, width, stored->type,
                                   entry->row_count, out);
}

bool tarn__manifest_column_stats(const manifest_meta *meta, const column_place *place,
                                 filter_stats *out)
{
    /* A list does not say who wrote each manifest. */
    return place->in_partition >= 0 && !tarn__type_may_be_misstated(place->field->type) &&
           read_stats(&meta->partition_stats, (size_t)place->in_partition, place->partition_width,
                      place->field->type, -1, out);
}
