/* Types as Arrow schemas. Every node owns its strings and children, so that each can be moved. */
#include <stdio.h>
#include <stdlib.h>

#include "column/arrow.h"

#define NO_FIELD_ID (-1)

typedef struct schema_memory {
    char format[24];
    tarn__buf name;
    tarn__buf metadata;
    struct ArrowSchema dictionary;
    struct ArrowSchema **pointers;
    struct ArrowSchema children[];
} schema_memory;

static bool export_field(const char *name, int32_t id, const tarn_type *type, bool nullable,
                         struct ArrowSchema *out);

static void release_schema(struct ArrowSchema *schema)
{
    schema_memory *memory = schema->private_data;

    for (int64_t i = 0; i < schema->n_children; i++) {
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    }
    if (memory->dictionary.release)
        memory->dictionary.release(&memory->dictionary);
    tarn__buf_free(&memory->name);
    tarn__buf_free(&memory->metadata);
    free((void *)memory->pointers);
    free(memory);
    schema->release = NULL;
}

/* After a failure `out` is released, or is still to be. */
static bool new_schema(const char *name, bool nullable, size_t child_count, struct ArrowSchema *out)
{
    schema_memory *memory = calloc(1, sizeof *memory + child_count * sizeof *out);

    *out = (struct ArrowSchema){0};
    if (!memory)
        return false;
    memory->pointers = (struct ArrowSchema **)calloc(child_count + 1, sizeof(struct ArrowSchema *));
    tarn__buf_append_text(&memory->name, name);
    *out = (struct ArrowSchema){.format = memory->format,
                                .name = tarn__buf_text(&memory->name),
                                .flags = nullable ? ARROW_FLAG_NULLABLE : 0,
                                .n_children = (int64_t)child_count,
                                .children = memory->pointers,
                                .release = release_schema,
                                .private_data = memory};
    for (size_t i = 0; memory->pointers && i < child_count; i++)
        memory->pointers[i] = &memory->children[i];
    return memory->pointers && out->name;
}

/* Metadata is a count of pairs, then each key and value after its length; all are int32. */
static bool add_metadata(struct ArrowSchema *schema, const char *key, const char *value)
{
    tarn__buf *metadata = &((schema_memory *)schema->private_data)->metadata;
    const char *parts[] = {key, value};

    if (metadata->size == 0)
        tarn__buf_fill(metadata, 0, sizeof(int32_t));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int32_t size = (int32_t)strlen(parts[i]);

        tarn__buf_append(metadata, &size, sizeof size);
        tarn__buf_append_text(metadata, parts[i]);
    }
    if (metadata->failed)
        return false;
    store_i32(metadata->data, load_i32(metadata->data) + 1);
    schema->metadata = (const char *)metadata->data;
    return true;
}

static const char *plain_format(tarn_type_kind kind)
{
    static const char *const formats[] = {
        [TARN_TYPE_BOOLEAN] = "b",   [TARN_TYPE_TINYINT] = "c",  [TARN_TYPE_SMALLINT] = "s",
        [TARN_TYPE_INT] = "i",       [TARN_TYPE_BIGINT] = "l",   [TARN_TYPE_FLOAT] = "f",
        [TARN_TYPE_DOUBLE] = "g",    [TARN_TYPE_CHAR] = "u",     [TARN_TYPE_VARCHAR] = "u",
        [TARN_TYPE_DATE] = "tdD",    [TARN_TYPE_VARIANT] = "+s", [TARN_TYPE_ARRAY] = "+l",
        [TARN_TYPE_MULTISET] = "+m", [TARN_TYPE_MAP] = "+m",     [TARN_TYPE_ROW] = "+s",
        [TARN_TYPE_VECTOR] = "+l",   [TARN_TYPE_UUID] = "w:16"};

    return formats[kind] ? formats[kind] : "z";
}

static void set_format(struct ArrowSchema *schema, const tarn_type *type)
{
    schema_memory *memory = schema->private_data;
    int64_t ticks = tarn__column_ticks_per_second(type);
    const char *unit = ticks == 1000 ? "m" : "u";

    unit = ticks > 1000000 ? "n" : unit;
    if (type->kind == TARN_TYPE_DECIMAL)
        (void)snprintf(memory->format, sizeof memory->format, "d:%d,%d", type->precision,
                       type->scale);
    else if (type->kind == TARN_TYPE_TIME)
        (void)snprintf(memory->format, sizeof memory->format, "tt%s", unit);
    else if (tarn__type_is_timestamp(type))
        (void)snprintf(memory->format, sizeof memory->format, "ts%s:%s", unit,
                       type->kind == TARN_TYPE_TIMESTAMP_LTZ ? "UTC" : "");
    else
        (void)snprintf(memory->format, sizeof memory->format, "%s", plain_format(type->kind));
}

static bool export_entries(const tarn_type *type, struct ArrowSchema *out)
{
    const tarn_type *value = tarn__column_child_type(type, MAP_VALUE_CHILD);

    if (!new_schema("entries", false, 2, out))
        return false;
    set_format(out, &(tarn_type){.kind = TARN_TYPE_ROW});
    return export_field("key", NO_FIELD_ID, tarn__column_child_type(type, MAP_KEY_CHILD), false,
                        out->children[0]) &&
           export_field("value", NO_FIELD_ID, value, value->nullable, out->children[1]);
}

static bool mark_extension(struct ArrowSchema *schema, const char *name)
{
    return add_metadata(schema, ARROW_EXTENSION_KEY, name) &&
           add_metadata(schema, "ARROW:extension:metadata", "");
}

static bool export_children(const tarn_type *type, struct ArrowSchema *out)
{
    const tarn_type *bytes = tarn__type_of(TARN_TYPE_VARBINARY, false);

    if (type->kind == TARN_TYPE_VARIANT)
        return mark_extension(out, ARROW_VARIANT_EXTENSION) &&
               export_field("metadata", NO_FIELD_ID, bytes, false, out->children[0]) &&
               export_field("value", NO_FIELD_ID, bytes, false, out->children[1]);
    if (type->kind == TARN_TYPE_UUID)
        return mark_extension(out, ARROW_UUID_EXTENSION);
    if (tarn__column_is_map(type))
        return export_entries(type, out->children[0]);
    if (type->element)
        return export_field("element", NO_FIELD_ID, type->element, type->element->nullable,
                            out->children[0]);
    for (size_t i = 0; i < type->field_count; i++) {
        const tarn_field *field = &type->fields[i];

        if (!export_field(field->name, field->id, field->type, field->type->nullable,
                          out->children[i]))
            return false;
    }
    return true;
}

static bool export_field(const char *name, int32_t id, const tarn_type *type, bool nullable,
                         struct ArrowSchema *out)
{
    char id_text[16];

    if (!new_schema(name, nullable, tarn__column_is_map(type) ? 1 : tarn__column_child_count(type),
                    out))
        return false;
    set_format(out, type);
    (void)snprintf(id_text, sizeof id_text, "%d", id);
    return (id < 0 || add_metadata(out, "PARQUET:field_id", id_text)) && export_children(type, out);
}

bool tarn__arrow_schema_add_dictionary(struct ArrowSchema *field)
{
    schema_memory *memory = field->private_data;

    field->dictionary = &memory->dictionary;
    set_format(field, tarn__type_of(TARN_TYPE_INT, true));
    return export_field("", NO_FIELD_ID, tarn__type_of(TARN_TYPE_VARCHAR, true), true,
                        field->dictionary);
}

tarn_status tarn_type_to_arrow(const tarn_type *type, struct ArrowSchema *out, tarn_error *err)
{
    if (!type || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "type to Arrow: type or out is NULL");
    if (export_field("", NO_FIELD_ID, type, type->nullable, out))
        return TARN_OK;
    if (out->release)
        out->release(out);
    return tarn__out_of_memory(err);
}
