#include "write/file_fit.h"

#include "base/remedy.h"
#include "base/text.h"
#include "column/column.h"
#include "parquet/rewrite.h"
#include "parquet/stats.h"
#include "write/scalar_text.h"

static bool is_list(const tarn_type *type)
{
    return type->kind == TARN_TYPE_ARRAY || type->kind == TARN_TYPE_VECTOR;
}

/* Whether `table` holds every value of the scalar `file`. Parquet records no text's length. */
static bool holds_scalar(const tarn_type *table, const tarn_type *file)
{
    if (tarn__type_is_integer(table))
        return tarn__type_is_integer(file) && file->kind <= table->kind;
    if (tarn__type_is_text(table))
        return tarn__type_is_text(file);
    if (tarn__type_is_binary(table))
        return tarn__type_is_binary(file);
    if (table->kind != file->kind)
        return table->kind == TARN_TYPE_DOUBLE && file->kind == TARN_TYPE_FLOAT;
    if (table->kind == TARN_TYPE_DECIMAL)
        return file->scale == table->scale && file->precision <= table->precision;
    if (table->kind == TARN_TYPE_TIME)
        return file->precision <= MAX_STORED_TIME_PRECISION;
    return !tarn__type_is_timestamp(table) ||
           tarn__column_ticks_per_second(file) <= tarn__column_ticks_per_second(table);
}

static tarn_status check_type(const tarn_type *table, const tarn_type *file, bool has_no_nulls,
                              tarn_error *err);

static tarn_status refuse_extra(const tarn_type *table, const char *name, tarn_error *err)
{
    tarn__suggestion nearest = {.typed = name};

    for (size_t i = 0; i < table->field_count; i++)
        tarn__suggest(&nearest, table->fields[i].name);
    tarn_error_set(err, TARN_ERR_TYPE, "the table has no column '%s'", name);
    tarn__error_set_object(err, TARN_OBJECT_COLUMN, name);
    if (nearest.best)
        tarn__error_append(err, "; it has '%s', and names must match exactly", nearest.best);
    return TARN_ERR_TYPE;
}

/* `given` are fields that the file need not have. */
static tarn_status check_names(const tarn_type *table, const tarn_type *file, name_list given,
                               tarn_error *err)
{
    for (size_t i = 0; i < file->field_count; i++) {
        const char *name = file->fields[i].name;

        if (!tarn_type_find_field(table, name))
            return refuse_extra(table, name, err);
        if (tarn_type_find_field(file, name) != &file->fields[i])
            return tarn__fail(err, TARN_ERR_TYPE, "the file has two columns '%s'", name);
    }
    for (size_t i = 0; i < table->field_count; i++) {
        const tarn_field *field = &table->fields[i];

        if (!field->type->nullable && !tarn_type_find_field(file, field->name) &&
            tarn__name_list_find(given, field->name) < 0)
            return tarn__fail(err, TARN_ERR_TYPE, "the file lacks the NOT NULL column '%s'",
                              field->name);
    }
    return TARN_OK;
}

static tarn_status check_field(const tarn_type *table, const tarn_field *field, bool has_no_nulls,
                               tarn_error *err)
{
    tarn_status status = check_type(tarn_field_type(tarn_type_find_field(table, field->name)),
                                    field->type, has_no_nulls, err);

    return tarn__context(err, status, "column '%s'", field->name);
}

static tarn_status check_type(const tarn_type *table, const tarn_type *file, bool has_no_nulls,
                              tarn_error *err)
{
    bool is_multiset = table->kind == TARN_TYPE_MULTISET;
    tarn_status status = TARN_OK;

    if (!table->nullable && file->nullable && !has_no_nulls)
        return tarn__fail(err, TARN_ERR_TYPE,
                          "it is NOT NULL, but the file has nulls there, or does not count them");
    if (file == &tarn__parquet_null_type)
        return TARN_OK;
    if (table->kind == TARN_TYPE_ROW && file->kind == TARN_TYPE_ROW) {
        status = check_names(table, file, (name_list){0}, err);
        for (size_t i = 0; status == TARN_OK && i < file->field_count; i++)
            status = check_field(table, &file->fields[i], has_no_nulls, err);
        return status;
    }
    if (is_list(table) && is_list(file))
        return check_type(table->element, file->element, has_no_nulls, err);
    if ((table->kind == TARN_TYPE_MAP || is_multiset) && file->kind == TARN_TYPE_MAP) {
        status = check_type(is_multiset ? table->element : table->key, file->key, true, err);
        if (status == TARN_OK)
            status = check_type(is_multiset ? tarn__type_of(TARN_TYPE_INT, true) : table->value,
                                file->value, has_no_nulls, err);
        return status;
    }
    if (table->kind == TARN_TYPE_TIME && file->kind == TARN_TYPE_TIME && !holds_scalar(table, file))
        return tarn__fail(err, TARN_ERR_TYPE,
                          "the file has %s, and Paimon's files hold any TIME in milliseconds",
                          tarn__type_label(file).text);
    if (tarn__type_is_nested(table) || !holds_scalar(table, file))
        return tarn__fail(err, TARN_ERR_TYPE, "the file has %s, and the table %s",
                          tarn__type_label(file).text, tarn__type_label(table).text);
    return TARN_OK;
}

/* Whether the statistics show that nothing at or below `node` is null. */
static bool lacks_nulls(const parquet_footer *footer, const parquet_node *node)
{
    parquet_stats stats;

    if (node->is_leaf) {
        tarn__parquet_file_stats(footer, node, &stats);
        return stats.null_count == 0;
    }
    for (size_t i = 0; i < node->child_count; i++) {
        const parquet_node *child = &node->children[i];
        bool is_variant_part = node->type && node->type->kind == TARN_TYPE_VARIANT &&
                               strcmp(child->name, "metadata") != 0;

        if (!is_variant_part && !lacks_nulls(footer, child))
            return false;
    }
    return true;
}

tarn_status tarn__check_file_readable(const parquet_footer *footer, tarn_error *err)
{
    for (size_t i = 0; i < footer->leaf_count; i++)
        if (footer->leaves[i]->unsupported)
            return tarn__fail(err, TARN_ERR_TYPE, "column '%s': %s",
                              tarn__parquet_label(footer->leaves[i]).text,
                              footer->leaves[i]->unsupported);
    for (size_t i = 0; i < footer->leaf_count; i++)
        if (footer->leaves[i]->is_shifted_to_utc &&
            footer->leaves[i]->type->kind == TARN_TYPE_TIMESTAMP)
            return tarn__fail(err, TARN_ERR_TYPE,
                              "column '%s': its times were moved to UTC from the zone in "
                              "writer.time.zone, so only a TIMESTAMP WITH LOCAL TIME ZONE reads "
                              "them rightly",
                              tarn__parquet_label(footer->leaves[i]).text);
    for (size_t i = 0; i < footer->variant_count; i++)
        if (footer->variants[i].unsupported)
            return tarn__fail(err, TARN_ERR_TYPE, "column '%s': %s", footer->variants[i].name,
                              footer->variants[i].unsupported);
    return TARN_OK;
}

tarn_status tarn__check_file_fits(const parquet_footer *footer, const tarn_schema *schema,
                                  tarn_error *err)
{
    const parquet_node *root = footer->root;
    tarn_status status = tarn__check_file_readable(footer, err);

    if (status == TARN_OK)
        status = check_names(schema->row, root->type, schema->partition_keys, err);
    for (size_t i = 0; status == TARN_OK && i < root->child_count; i++)
        status = check_field(schema->row, &root->type->fields[i],
                             lacks_nulls(footer, &root->children[i]), err);
    return status;
}

/* ---- Java Paimon 2.0 expects a file to have just the columns of the schema that it names. ---- */

static tarn_status check_type_for_java(const tarn_type *table, const tarn_type *file,
                                       tarn_error *err);

/* Java chooses a column's decoder by the table's type, and some of them look at the file's. */
static tarn_status check_null_type_for_java(const tarn_type *table, tarn_error *err)
{
    if (!tarn__type_is_nested(table) && table->kind != TARN_TYPE_VARIANT &&
        table->kind != TARN_TYPE_BOOLEAN && table->kind != TARN_TYPE_BIGINT &&
        table->kind != TARN_TYPE_DECIMAL && table->kind != TARN_TYPE_TIMESTAMP)
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "Java Paimon cannot read Parquet's Null type as the table's %s",
                      tarn_type_kind_name(table->kind));
}

static tarn_status check_row_for_java(const tarn_type *table, const tarn_type *file, bool is_nested,
                                      tarn_error *err)
{
    tarn_status status = TARN_OK;

    for (size_t i = 0; status == TARN_OK && i < table->field_count; i++) {
        const tarn_field *field = &table->fields[i];
        const tarn_field *found = tarn_type_find_field(file, field->name);

        if (found)
            status = check_type_for_java(field->type, found->type, err);
        else if (is_nested)
            status = tarn__fail(err, TARN_ERR_UNSUPPORTED,
                                "Java Paimon cannot read a file that lacks a field of a ROW");
        else if (tarn__type_contains(field->type, TARN_TYPE_VARIANT))
            status =
                tarn__fail(err, TARN_ERR_UNSUPPORTED,
                           "Java Paimon 2.0 cannot read a file that lacks a column with a Variant");
        status = tarn__context(err, status, "column '%s'", field->name);
    }
    return status;
}

static tarn_status check_type_for_java(const tarn_type *table, const tarn_type *file,
                                       tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (file == &tarn__parquet_null_type)
        return check_null_type_for_java(table, err);
    if (table->kind == TARN_TYPE_ROW)
        return check_row_for_java(table, file, true, err);
    for (size_t i = 0; status == TARN_OK && i < tarn__type_member_count(table); i++)
        status = check_type_for_java(tarn__type_member(table, i), tarn__type_member(file, i), err);
    if ((table->kind == TARN_TYPE_BIGINT || table->kind == TARN_TYPE_DOUBLE) &&
        file->kind != table->kind)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "Java Paimon 2.0 cannot read the file's %s as the table's %s",
                          tarn_type_kind_name(file->kind), tarn_type_kind_name(table->kind));
    if (tarn__type_is_timestamp(table) && file->precision <= 3 && table->precision > 3 &&
        table->precision <= 6)
        return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                          "Java Paimon 2.0 misreads the file's milliseconds as the table's %s",
                          tarn__type_label(table).text);
    return status;
}

tarn_status tarn__check_file_for_java(const parquet_footer *footer, const tarn_schema *schema,
                                      tarn_error *err)
{
    tarn_status status = tarn__parquet_check_for_java(footer, err);

    if (status != TARN_OK)
        return status;
    status = check_row_for_java(schema->row, footer->root->type, false, err);
    return tarn__context(err, status, "%s", footer->name);
}
