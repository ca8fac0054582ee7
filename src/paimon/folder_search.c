#include "paimon/folder_search.h"

#include "base/calendar.h"
#include "base/number.h"
#include "base/text.h"
#include "io/io.h"
#include "paimon/binary_row.h"
#include "types/value.h"

#define MAX_ZONE_SECONDS (INT64_C(18) * 3600)
#define ESCAPED_COLON "%3A"

/* A selective plan keeps few files, and a look at each costs less than a list of all partitions. */
#define MAX_DIRECT_LOOKS 8

/* A folder whose name is not the layout's for the value that it spells. */
typedef struct stranger {
    const char *name;
    tarn_value value; /* NULL if the name cannot be read, so that it may stand for any */
} stranger;

typedef struct path_range {
    size_t first, count;
} path_range;

/* The search for one partition's folders. */
typedef struct partition_walk {
    folder_search *search;
    tarn_io *io;
    table_layout *layout;
    const tarn_type *type;
    tarn_value *values;
} partition_walk;

/* ---- A folder's name ---- */

static bool has_one_printed_form(const tarn_type *type)
{
    tarn_value_kind kind = tarn__value_kind_of_type(type);

    return kind == TARN_VALUE_INTEGER || kind == TARN_VALUE_STRING || kind == TARN_VALUE_BINARY;
}

/* `text` is what follows the '='. Only colons are escaped in the types that come here. */
static tarn_value parse_folder(const char *text, const tarn_type *type)
{
    tarn_value_kind kind = tarn__value_kind_of_type(type);
    tarn_value value = {.kind = kind};
    char plain[128];
    size_t size = 0;
    int64_t number;

    while (*text && size < sizeof plain) {
        bool is_colon = starts_with(text, ESCAPED_COLON);

        plain[size++] = (char)(is_colon ? ':' : *text);
        text += is_colon ? strlen(ESCAPED_COLON) : 1;
    }
    if ((kind == TARN_VALUE_DATE || kind == TARN_VALUE_TIME) &&
        tarn__parse_int64((tarn_str){plain, size}, &number) && number == (int32_t)number) {
        if (kind == TARN_VALUE_DATE)
            value.as.date = (int32_t)number;
        else
            value.as.time = number * (NANOS_PER_SECOND / 1000);
        return value;
    }
    return !*text && tarn__value_parse((tarn_str){plain, size}, kind, &value)
               ? value
               : (tarn_value){.kind = TARN_VALUE_NULL};
}

static bool may_stand_for(const tarn_value *spelled, const tarn_value *value)
{
    const tarn_timestamp *a = &spelled->as.timestamp, *b = &value->as.timestamp;

    if (spelled->kind != value->kind)
        return spelled->kind == TARN_VALUE_NULL;
    if (value->kind == TARN_VALUE_INSTANT)
        return a->nanos == b->nanos && b->seconds >= a->seconds - MAX_ZONE_SECONDS &&
               b->seconds <= a->seconds + MAX_ZONE_SECONDS;
    return value->kind == TARN_VALUE_NULL || tarn__value_compare(spelled, value) == 0;
}

/* The layout's name for the value, lent until `text` is next used. NULL when out of memory. */
static const char *own_name(const partition_walk *walk, size_t column, tarn_value value)
{
    tarn__buf *text = &walk->search->text;

    tarn__buf_clear(text);
    tarn__layout_write_folder(walk->layout, column, value, text);
    return tarn__buf_text(text);
}

/* pypaimon's name for an integer, a text or a null. NULL when out of memory. */
static const char *unescaped_name(const partition_walk *walk, size_t column)
{
    const tarn_value *value = &walk->values[column];
    tarn__buf *text = &walk->search->text;

    tarn__buf_clear(text);
    tarn__buf_printf(text, "%s=", walk->type->fields[column].name);
    if (value->kind == TARN_VALUE_NULL)
        tarn__buf_append_text(text, "None");
    else
        tarn__value_write_paimon_text(value, walk->type->fields[column].type, text);
    return tarn__buf_text(text);
}

/* ---- Listing ---- */

typedef struct parent_listing {
    const partition_walk *walk;
    const char *parent; /* ends in '/' */
    size_t column;
    tarn__buf *strangers;
} parent_listing;

static tarn_status note_folder(void *user, const char *name, tarn_file_kind kind, tarn_error *err)
{
    const parent_listing *listing = user;
    folder_search *search = listing->walk->search;
    const tarn_field *field = &listing->walk->type->fields[listing->column];
    const char *equals = strrchr(name, '=');
    stranger found;
    const char *own;

    if (kind == TARN_FILE_REGULAR || !equals)
        return TARN_OK;
    if (has_one_printed_form(field->type)) {
        tarn__buf_clear(&search->text);
        tarn__buf_printf(&search->text, "%s%s", listing->parent, name);
        if (search->text.failed ||
            tarn__map_add(&search->folders, search->text.data, search->text.size, NULL) < 0)
            return tarn__out_of_memory(err);
        return TARN_OK;
    }
    found.value = parse_folder(equals + 1, field->type);
    own = own_name(listing->walk, listing->column, found.value);
    if (!own)
        return tarn__out_of_memory(err);
    if (strcmp(own, name) == 0 && !tarn__layout_is_zoned(listing->walk->layout, &found.value))
        return TARN_OK;
    found.name = tarn__arena_strdup(&search->arena, name);
    return found.name && tarn__buf_append(listing->strangers, &found, sizeof found)
               ? TARN_OK
               : tarn__out_of_memory(err);
}

/* `*strangers` is a copy of the search's own buffer, which does not change once it is filled. */
static tarn_status list_once(const partition_walk *walk, const char *parent, size_t column,
                             tarn__buf *strangers, tarn_error *err)
{
    folder_search *search = walk->search;
    ptrdiff_t number = tarn__map_find(&search->parents, parent, strlen(parent));
    const char *folder;
    tarn_status status;

    if (number >= 0) {
        *strangers = BUF_ITEMS(&search->strangers, tarn__buf)[number];
        return TARN_OK;
    }
    *strangers = (tarn__buf){0};
    folder = tarn__arena_strndup(&search->arena, parent, strlen(parent) - 1);
    if (!folder || !tarn__buf_reserve(&search->strangers, sizeof *strangers))
        return tarn__out_of_memory(err);
    status = tarn__io_list(walk->io, folder, note_folder,
                           &(parent_listing){walk, parent, column, strangers}, err);
    if (status == TARN_OK && tarn__map_add(&search->parents, parent, strlen(parent), NULL) < 0)
        status = tarn__out_of_memory(err);
    if (status == TARN_OK)
        tarn__buf_append(&search->strangers, strangers, sizeof *strangers);
    else
        tarn__buf_free(strangers);
    return status;
}

/* ---- The folders of a partition ---- */

static tarn_status add_places(const partition_walk *walk, const char *parent, size_t column,
                              tarn_error *err);

static const char *path_below(const partition_walk *walk, const char *parent, const char *name)
{
    char *path =
        name ? tarn__arena_alloc(&walk->search->arena, strlen(parent) + strlen(name) + sizeof "/")
             : NULL;

    if (path)
        memcpy(stpcpy(stpcpy(path, parent), name), "/", sizeof "/");
    return path;
}

/* An unescaped '/' makes several folders of one value. A `..` among them would lead elsewhere. */
static tarn_status add_unescaped(const partition_walk *walk, const char *parent, size_t column,
                                 const char *own, tarn_error *err)
{
    const char *path = path_below(walk, parent, unescaped_name(walk, column));
    size_t start = strlen(parent);
    tarn__buf strangers;
    tarn_status status;

    if (!path)
        return tarn__out_of_memory(err);
    if (strcmp(path, own) == 0 || strstr(path + start, "/../"))
        return TARN_OK;
    status = list_once(walk, parent, column, &strangers, err);
    if (status != TARN_OK ||
        tarn__map_find(&walk->search->folders, path, start + strcspn(path + start, "/")) < 0)
        return status;
    return add_places(walk, path, column + 1, err);
}

static tarn_status add_strangers(const partition_walk *walk, const char *parent, size_t column,
                                 const char *own, tarn_error *err)
{
    tarn__buf strangers = {0};
    tarn_status status = list_once(walk, parent, column, &strangers, err);

    if (status == TARN_OK && column == 0)
        walk->search->is_top_regular = strangers.size == 0;
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&strangers, stranger); i++) {
        const stranger *folder = &BUF_ITEMS(&strangers, stranger)[i];
        const char *path;

        if (!may_stand_for(&folder->value, &walk->values[column]))
            continue;
        path = path_below(walk, parent, folder->name);
        if (!path)
            return tarn__out_of_memory(err);
        if (strcmp(path, own) != 0)
            status = add_places(walk, path, column + 1, err);
    }
    return status;
}

/* Add each path that spells the values from `column` on below `parent`, the layout's own first. */
static tarn_status add_places(const partition_walk *walk, const char *parent, size_t column,
                              tarn_error *err)
{
    const char *own;
    tarn_status status;

    if (column == walk->type->field_count) {
        tarn_str path = str_of(parent);

        return tarn__buf_append(&walk->search->paths, &path, sizeof path)
                   ? TARN_OK
                   : tarn__out_of_memory(err);
    }
    own = path_below(walk, parent, own_name(walk, column, walk->values[column]));
    status = own ? add_places(walk, own, column + 1, err) : tarn__out_of_memory(err);
    if (status != TARN_OK)
        return status;
    return has_one_printed_form(walk->type->fields[column].type)
               ? add_unescaped(walk, parent, column, own, err)
               : add_strangers(walk, parent, column, own, err);
}

static tarn_status find_places(partition_walk *walk, tarn_bytes partition, path_range *out,
                               tarn_error *err)
{
    folder_search *search = walk->search;
    ptrdiff_t number = tarn__map_find(&search->partitions, partition.data, partition.size);
    tarn_status status;

    if (number >= 0) {
        *out = BUF_ITEMS(&search->places, path_range)[number];
        return TARN_OK;
    }
    walk->values = tarn__arena_calloc(&search->arena, walk->type->field_count, sizeof(tarn_value));
    if (!walk->values || !tarn__buf_reserve(&search->places, sizeof *out))
        return tarn__out_of_memory(err);
    out->first = BUF_COUNT(&search->paths, tarn_str);
    status = tarn__binary_row_decode(partition, walk->type, walk->values, err);
    if (status == TARN_OK)
        status = add_places(walk, tarn__layout_data_path(walk->layout), 0, err);
    if (status != TARN_OK)
        return status;
    out->count = BUF_COUNT(&search->paths, tarn_str) - out->first;
    if (tarn__map_add(&search->partitions, partition.data, partition.size, NULL) < 0)
        return tarn__out_of_memory(err);
    tarn__buf_append(&search->places, out, sizeof *out);
    return TARN_OK;
}

/* ---- A file ---- */

/* `path` holds the layout's path, which starts with places[0]. */
static tarn_status try_places(folder_search *search, tarn_io *io, const tarn_str *places,
                              size_t count, tarn__buf *path, bool *is_astray, tarn_error *err)
{
    const char *bucket_and_name = (const char *)path->data + places[0].size;
    tarn__buf *tried = &search->text;

    for (size_t i = 0; i < count; i++) {
        bool exists = false;
        tarn_status status;

        tarn__buf_clear(tried);
        tarn__buf_printf(tried, "%s%s", places[i].data, bucket_and_name);
        if (!tarn__buf_text(tried))
            return tarn__out_of_memory(err);
        status = tarn__io_exists(io, tarn__buf_text(tried), &exists, err);
        if (status != TARN_OK)
            return status;
        if (!exists)
            continue;
        if (is_astray)
            *is_astray = i > 0;
        tarn__buf_clear(path);
        tarn__buf_append(path, tried->data, tried->size);
        break;
    }
    return tarn__buf_text(path) ? TARN_OK : tarn__out_of_memory(err);
}

/* Whether the folders in the layout's `path` are known to have no other spelling. */
static bool has_one_spelling(const folder_search *search, table_layout *layout, const char *path)
{
    const tarn_type *type = tarn__layout_partition_type(layout);
    const char *folders = path + strlen(tarn__layout_data_path(layout));
    size_t first = search->is_top_regular;

    if (first == type->field_count)
        return true;
    for (size_t i = first; i < type->field_count; i++)
        if (!has_one_printed_form(type->fields[i].type))
            return false;
    return !strchr(folders, '%') &&
           !strstr(folders, tarn__default_partition_name(tarn__layout_schema(layout)));
}

/* False says nothing, so a failure is left for the search to meet. */
static bool is_seen_directly(const partition_walk *walk, const char *path)
{
    bool exists = false;

    if (walk->search->direct_looks == MAX_DIRECT_LOOKS || tarn__io_is_object_store(walk->io, path))
        return false;
    walk->search->direct_looks++;
    return tarn__io_exists(walk->io, path, &exists, NULL) == TARN_OK && exists;
}

tarn_status tarn__folder_search_find(folder_search *search, tarn_io *io, table_layout *layout,
                                     const manifest_entry *entry, tarn__buf *path, bool *is_astray,
                                     tarn_error *err)
{
    partition_walk walk = {search, io, layout, tarn__layout_partition_type(layout)};
    path_range places = {0};
    tarn_status status;

    if (is_astray)
        *is_astray = false;
    tarn__buf_clear(path);
    status = tarn__layout_file_path(layout, entry, path, err);
    if (status != TARN_OK)
        return status;
    if (!tarn__buf_text(path))
        return tarn__out_of_memory(err);
    if (entry->external_path.size || !walk.type->field_count)
        return TARN_OK;
    if (has_one_spelling(search, layout, tarn__buf_text(path)) ||
        is_seen_directly(&walk, tarn__buf_text(path)))
        return TARN_OK;
    status = find_places(&walk, entry->partition, &places, err);
    if (status != TARN_OK || places.count == 1)
        return status;
    return try_places(search, io, BUF_ITEMS(&search->paths, tarn_str) + places.first, places.count,
                      path, is_astray, err);
}

bool tarn__folder_search_is_settled(const folder_search *search, table_layout *layout,
                                    tarn_bytes partition, const char *path)
{
    ptrdiff_t number = tarn__map_find(&search->partitions, partition.data, partition.size);

    /* Once a partition has been searched for, `path` may be in another writer's spelling. */
    if (number >= 0)
        return BUF_ITEMS(&search->places, path_range)[number].count == 1;
    return has_one_spelling(search, layout, path);
}

void tarn__folder_search_free(folder_search *search)
{
    for (size_t i = 0; i < BUF_COUNT(&search->strangers, tarn__buf); i++)
        tarn__buf_free(&BUF_ITEMS(&search->strangers, tarn__buf)[i]);
    tarn__map_free(&search->folders);
    tarn__map_free(&search->parents);
    tarn__map_free(&search->partitions);
    tarn__buf_free(&search->strangers);
    tarn__buf_free(&search->places);
    tarn__buf_free(&search->paths);
    tarn__buf_free(&search->text);
    tarn__arena_free(&search->arena);
    *search = (folder_search){0};
}
