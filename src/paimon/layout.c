#include "paimon/layout.h"

#include <math.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/path.h"
#include "paimon/binary_row.h"
#include "types/value.h"

#define BUCKET_PREFIX "bucket-"
#define POSTPONE_NAME "postpone"
#define POSTPONE_BUCKET (-2)
#define NANOS_PER_MILLI 1000000

/* Past this many, the remembered directories are forgotten. */
#define MAX_REMEMBERED_PARTITIONS 50000

struct table_layout {
    tarn_str table_path;
    const tarn_schema *schema;
    const tarn_type *partition_type;
    tarn_str root;
    const char *data_path; /* starts with the root and a '/', and ends in '/' */
    bool has_legacy_names;
    tarn_value *values;
    tarn__arena arena;

    tarn__map partitions;
    tarn__buf directories; /* a tarn_str for each, in partitions.arena */
    tarn__buf directory;
    tarn__buf text;
};

/* ---- The data directory ---- */

/* The length of `scheme:` and `//authority`, as far as `path` has them. */
static size_t origin_size(const char *path)
{
    size_t size = tarn__path_scheme_size(path);

    size += size > 0;
    return starts_with(path + size, "//") ? size + 2 + strcspn(path + size + 2, "/") : size;
}

/* Append the parts of `path` to a directory that ends in '/', going up for `..` as a URI does. */
static void append_parts(tarn__buf *out, size_t top, const char *path)
{
    while (*path && !out->failed) {
        tarn_str part = {path, strcspn(path, "/")};

        if (str_equal(part, str_of(".."))) {
            out->size -= out->size > top;
            while (out->size > top && out->data[out->size - 1] != '/')
                out->size--;
        } else if (is_file_name(part)) {
            tarn__buf_append(out, part.data, part.size);
            tarn__buf_append_byte(out, '/');
        }
        path += part.size + (path[part.size] == '/');
    }
}

/* An absolute path takes what it lacks of a scheme and an authority from the table's. */
static void resolve_directory(const char *table, const char *directory, tarn__buf *out)
{
    const char *local = tarn__path_scheme_size(directory) ? tarn__path_local(directory) : NULL;
    size_t origin = origin_size(directory);
    size_t table_origin = tarn__path_scheme_size(table) ? origin_size(table) : 0;
    size_t top;

    if (local) {
        directory = local;
    } else if (origin) {
        if (directory[0] == '/' && table_origin)
            tarn__buf_append(out, table, tarn__path_scheme_size(table) + 1);
        tarn__buf_append(out, directory, origin);
        directory += origin;
    } else {
        tarn__buf_append(out, table, table_origin);
    }
    top = out->size + 1;
    if (!local && !origin && directory[0] != '/')
        tarn__buf_append_text(out, table + table_origin);
    tarn__buf_append_byte(out, '/');
    append_parts(out, top, directory);
}

/* False when out of memory. */
static bool find_data_path(table_layout *layout)
{
    const char *option = tarn_schema_option(layout->schema, "data-file.path-directory");
    tarn_str table = layout->table_path;
    tarn__buf *path = &layout->directory;

    resolve_directory(table.data, option ? option : "", path);
    if (!tarn__buf_text(path))
        return false;
    layout->data_path = tarn__arena_strdup(&layout->arena, tarn__buf_text(path));
    if (!layout->data_path)
        return false;
    layout->root = table;
    if (!starts_with(layout->data_path, table.data) || layout->data_path[table.size] != '/')
        layout->root = (tarn_str){
            tarn__arena_strndup(&layout->arena, layout->data_path, path->size - 1), path->size - 1};
    return layout->root.data != NULL;
}

/* ---- The layout ---- */

tarn_status tarn__layout_new(const char *table_path, const tarn_schema *schema, table_layout **out,
                             tarn_error *err)
{
    table_layout *layout = calloc(1, sizeof *layout);

    *out = NULL;
    if (!layout)
        return tarn__out_of_memory(err);
    layout->table_path = str_of(table_path);
    layout->schema = schema;
    layout->has_legacy_names = tarn__schema_flag(schema, "partition.legacy-name", true);
    layout->partition_type = tarn__schema_partition_type(schema, &layout->arena);
    layout->values =
        tarn__arena_calloc(&layout->arena, schema->partition_keys.count, sizeof(tarn_value));
    if (!layout->partition_type || !layout->values || !find_data_path(layout)) {
        tarn__layout_free(layout);
        return tarn__out_of_memory(err);
    }
    *out = layout;
    return TARN_OK;
}

void tarn__layout_free(table_layout *layout)
{
    if (!layout)
        return;
    tarn__arena_free(&layout->arena);
    tarn__map_free(&layout->partitions);
    tarn__buf_free(&layout->directories);
    tarn__buf_free(&layout->directory);
    tarn__buf_free(&layout->text);
    free(layout);
}

const char *tarn__layout_table_path(const table_layout *layout)
{
    return layout->table_path.data;
}

const char *tarn__layout_root(const table_layout *layout)
{
    return layout->root.data;
}

bool tarn__layout_is_outside(const table_layout *layout)
{
    return layout->root.data != layout->table_path.data;
}

const char *tarn__layout_data_path(const table_layout *layout)
{
    return layout->data_path;
}

const tarn_schema *tarn__layout_schema(const table_layout *layout)
{
    return layout->schema;
}

const tarn_type *tarn__layout_partition_type(const table_layout *layout)
{
    return layout->partition_type;
}

const char *tarn__default_partition_name(const tarn_schema *schema)
{
    const char *name = tarn_schema_option(schema, "partition.default-name");

    return name ? name : "__DEFAULT_PARTITION__";
}

/* ---- A partition value as Java spells it ---- */

/* As Java's LocalDateTime.toString(), which leaves out seconds that are zero. */
static void write_legacy_timestamp(tarn__buf *out, tarn_timestamp time)
{
    char text[TIME_TEXT_SIZE];
    size_t size = tarn__format_timestamp(time, false, text);

    tarn__buf_append(out, text, time.seconds % 60 || time.nanos ? size : size - strlen(":00"));
}

static void write_value(tarn__buf *out, tarn_value value, const tarn_type *type, bool is_legacy)
{
    if (is_legacy && value.kind == TARN_VALUE_DATE)
        value = value_of_integer(value.as.date);
    else if (is_legacy && value.kind == TARN_VALUE_TIME)
        value = value_of_integer(value.as.time / NANOS_PER_MILLI);

    if (is_legacy && (value.kind == TARN_VALUE_INSTANT || value.kind == TARN_VALUE_LOCAL_TIMESTAMP))
        write_legacy_timestamp(out, value.as.timestamp);
    else if (value.kind != TARN_VALUE_NULL)
        tarn__value_write_paimon_text(&value, type, out);
}

/* By Java's Character.isWhitespace(), which leaves out the spaces that do not break. */
static bool is_blank(tarn_str text)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        uint32_t c = 0;

        size = tarn__utf8_decode(text.data + at, text.size - at, &c);
        if (size == 0 || !((c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ') || c == 0x1680 ||
                           (c >= 0x2000 && c <= 0x200A && c != 0x2007) || c == 0x2028 ||
                           c == 0x2029 || c == 0x205F || c == 0x3000))
            return false;
    }
    return true;
}

static bool needs_escaping(uint8_t byte)
{
    return !ascii_is_letter(byte) && !ascii_is_digit(byte) &&
           (byte < ' ' || strchr("\"#%'*/:=?\\{}[]^\x7F", byte));
}

static void write_escaped(tarn__buf *out, tarn_str text)
{
    for (size_t at = 0; at < text.size;) {
        size_t start = at;

        while (at < text.size && !needs_escaping((uint8_t)text.data[at]))
            at++;
        tarn__buf_append(out, text.data + start, at - start);
        if (at < text.size)
            tarn__buf_printf(out, "%%%02X", (uint8_t)text.data[at++]);
    }
}

void tarn__layout_write_folder(table_layout *layout, size_t column, tarn_value value,
                               tarn__buf *out)
{
    const tarn_field *field = &layout->partition_type->fields[column];
    tarn_str text;

    tarn__buf_clear(&layout->text);
    write_value(&layout->text, value, field->type, layout->has_legacy_names);
    text = (tarn_str){(const char *)layout->text.data, layout->text.size};
    write_escaped(out, str_of(field->name));
    tarn__buf_append_byte(out, '=');
    write_escaped(out,
                  is_blank(text) ? str_of(tarn__default_partition_name(layout->schema)) : text);
    out->failed |= layout->text.failed;
}

/* ---- Spellings that depend on the JVM ---- */

bool tarn__layout_is_zoned(const table_layout *layout, const tarn_value *value)
{
    return value->kind == TARN_VALUE_INSTANT && !layout->has_legacy_names;
}

/*
 * Before JDK 19, the digits are not always the shortest where integers are no longer exact, among
 * subnormal numbers, and at small powers of two.
 */
static bool digits_depend_on_jdk(const tarn_value *value)
{
    bool is_float = value->kind == TARN_VALUE_FLOAT;
    double size;
    int exponent;

    if (!is_float && value->kind != TARN_VALUE_DOUBLE)
        return false;
    size = fabs(value->as.real);
    if (size == 0 || !isfinite(size))
        return false;
    return size > (is_float ? 0x1p24 : 0x1p53) || size < (is_float ? 0x1p-126 : 0x1p-1022) ||
           (size < 0x1p-20 && frexp(size, &exponent) == 0.5);
}

tarn_status tarn__layout_check_writable(table_layout *layout, tarn_bytes partition, tarn_error *err)
{
    const tarn_type *type = layout->partition_type;
    tarn_status status =
        type->field_count ? tarn__binary_row_decode(partition, type, layout->values, err) : TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < type->field_count; i++) {
        if (tarn__layout_is_zoned(layout, &layout->values[i]))
            return tarn__fail(
                err, TARN_ERR_UNSUPPORTED,
                "under option partition.legacy-name=false, Java looks for the folders "
                "of partition column '%s' by its own time zone, and might not find the files",
                type->fields[i].name);
        if (digits_depend_on_jdk(&layout->values[i]))
            return tarn__fail(
                err, TARN_ERR_UNSUPPORTED,
                "partition column '%s' has a number so large or so small that versions "
                "of Java may spell its folder differently, and not find the files",
                type->fields[i].name);
    }
    return status;
}

/* ---- Directories ---- */

/* Set layout->directory to `key=value/` for each partition column. */
static tarn_status spell_partition(table_layout *layout, tarn_bytes partition, tarn_error *err)
{
    const tarn_type *type = layout->partition_type;
    tarn__buf *out = &layout->directory;
    tarn_status status = tarn__binary_row_decode(partition, type, layout->values, err);

    tarn__buf_clear(out);
    for (size_t i = 0; status == TARN_OK && i < type->field_count; i++) {
        const tarn_field *field = &type->fields[i];

        /* Java's legacy name for these is the address of the array, new each time. */
        if (layout->has_legacy_names && tarn__type_is_binary(field->type))
            return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                              "binary partition column '%s' needs partition.legacy-name=false",
                              field->name);
        tarn__layout_write_folder(layout, i, layout->values[i], out);
        tarn__buf_append_byte(out, '/');
        status = tarn__buf_status(out, err);
    }
    return status;
}

static tarn_status append_partition(table_layout *layout, tarn_bytes partition, tarn__buf *out,
                                    tarn_error *err)
{
    ptrdiff_t number = tarn__map_find(&layout->partitions, partition.data, partition.size);
    tarn_str directory;

    if (number < 0) {
        tarn_status status = spell_partition(layout, partition, err);

        if (status != TARN_OK)
            return status;
        if (layout->partitions.count == MAX_REMEMBERED_PARTITIONS) {
            tarn__map_clear(&layout->partitions);
            tarn__buf_clear(&layout->directories);
        }
        directory.size = layout->directory.size;
        directory.data =
            tarn__arena_memdup(&layout->partitions.arena, layout->directory.data, directory.size);
        if (directory.data && tarn__buf_reserve(&layout->directories, sizeof directory))
            number = tarn__map_add(&layout->partitions, partition.data, partition.size, NULL);
        if (number < 0)
            return tarn__out_of_memory(err);
        tarn__buf_append(&layout->directories, &directory, sizeof directory);
    }
    directory = BUF_ITEMS(&layout->directories, tarn_str)[number];
    tarn__buf_append(out, directory.data, directory.size);
    return TARN_OK;
}

void tarn__layout_write_bucket(int64_t bucket, tarn__buf *out)
{
    char number[NUMBER_TEXT_SIZE];

    tarn__buf_append_text(out, BUCKET_PREFIX);
    if (bucket == POSTPONE_BUCKET)
        tarn__buf_append_text(out, POSTPONE_NAME);
    else
        tarn__buf_append(out, number, tarn__format_int64(bucket, number));
    tarn__buf_append_byte(out, '/');
}

tarn_status tarn__layout_bucket_directory(table_layout *layout, tarn_bytes partition,
                                          int64_t bucket, tarn__buf *out, tarn_error *err)
{
    tarn__buf_append_text(out, layout->data_path + layout->root.size + 1);
    if (layout->partition_type->field_count) {
        tarn_status status = append_partition(layout, partition, out, err);

        if (status != TARN_OK)
            return status;
    }
    tarn__layout_write_bucket(bucket, out);
    return tarn__buf_status(out, err);
}

bool tarn__layout_is_bucket_folder(const char *name)
{
    const char *rest = starts_with(name, BUCKET_PREFIX) ? name + strlen(BUCKET_PREFIX) : "";

    return *rest &&
           (strspn(rest, "0123456789") == strlen(rest) || strcmp(rest, POSTPONE_NAME) == 0);
}

tarn_status tarn__layout_file_path(table_layout *layout, const manifest_entry *entry,
                                   tarn__buf *out, tarn_error *err)
{
    tarn_str rest = entry->external_path;

    if (rest.size == 0) {
        tarn_status status;

        tarn__buf_append(out, layout->root.data, layout->root.size);
        tarn__buf_append_byte(out, '/');
        status = tarn__layout_bucket_directory(layout, entry->partition, entry->bucket, out, err);
        if (status != TARN_OK)
            return status;
        rest = entry->file_name;
    } else if (memchr(rest.data, '\0', rest.size)) {
        return tarn__fail(err, TARN_ERR_CORRUPT, "an external path in a manifest holds a NUL");
    }
    tarn__buf_append(out, rest.data, rest.size);
    return tarn__buf_status(out, err);
}
