#include "load/column_rules.h"

#include "base/remedy.h"
#include "base/text.h"
#include "write/folder_values.h"
#include "write/notices.h"
#include "write/partition_text.h"

tarn_status tarn__column_rules_find(const tarn_type *columns, const char *name, const char *purpose,
                                    size_t *out, tarn_error *err)
{
    ptrdiff_t index = tarn__type_index_of_name(columns, name);
    tarn__suggestion nearest = {.typed = name};

    *out = (size_t)index;
    if (index >= 0)
        return TARN_OK;
    for (size_t i = 0; i < columns->field_count; i++)
        tarn__suggest(&nearest, columns->fields[i].name);
    (void)tarn__fail_about(err, TARN_ERR_INVALID, TARN_OBJECT_COLUMN, name,
                           "there is no column '%s' %s", name, purpose);
    if (nearest.best)
        tarn__error_append(err, "; did you mean '%s'?", nearest.best);
    return TARN_ERR_INVALID;
}

static tarn_status read_constant(const tarn_writer *writer, column_rules *rules, size_t column,
                                 tarn_error *err)
{
    const tarn_field *field = &rules->columns->fields[column];
    column_rule *rule = &rules->rules[column];
    tarn_error cause;
    tarn_status status =
        tarn__partition_text_parse(writer->table ? writer->table->schema : NULL, field->type,
                                   rule->text, &rules->arena, &rule->constant, &cause);

    if (status == TARN_OK)
        return TARN_OK;
    if (rule->kind == RULE_PARTITION || status == TARN_ERR_NOMEM) {
        tarn__error_prefix(&cause, "partition column '%s'", field->name);
        return tarn__fail_as(err, &cause);
    }
    rule->constant = (tarn_value){0};
    rule->fault = tarn__arena_strdup(&rules->arena, cause.message);
    return rule->fault ? TARN_OK : tarn__out_of_memory(err);
}

/* A folder yields to a rule that the caller gave. */
static tarn_status add_rules(tarn_writer *writer, rule_kind kind, const tarn_options *texts,
                             column_rules *rules, tarn_error *err)
{
    for (size_t i = 0; i < tarn_options_count(texts); i++) {
        const char *name = tarn_options_key(texts, i);
        size_t column = 0;
        tarn_status status = tarn__column_rules_find(rules->columns, name, "to fill", &column, err);
        column_rule *rule;

        if (status != TARN_OK)
            return status;
        rule = &rules->rules[column];
        if (rule->kind != RULE_INPUT && kind == RULE_FOLDER)
            continue;
        if (rule->kind != RULE_INPUT)
            return tarn__fail(err, TARN_ERR_INVALID,
                              "column '%s' is given both an expression and a partition's value",
                              name);
        *rule =
            (column_rule){kind, tarn__arena_strdup(&rules->arena, tarn_options_value(texts, i))};
        if (!rule->text)
            return tarn__out_of_memory(err);
        status = kind == RULE_EXPRESSION ? TARN_OK : read_constant(writer, rules, column, err);
        if (status != TARN_OK)
            return status;
        if (kind == RULE_PARTITION)
            tarn__notice_partition_given(writer, name);
        if (kind != RULE_FOLDER)
            tarn__folder_values_replace(writer, name);
        rules->fills_any = true;
    }
    return TARN_OK;
}

static tarn_status add_folder_rules(tarn_writer *writer, const char *path, bool is_json,
                                    column_rules *rules, tarn_error *err)
{
    tarn_options *values = NULL;
    tarn_status status = tarn__folder_values_read(writer, path, is_json, &values, err);

    if (status == TARN_OK)
        status = add_rules(writer, RULE_FOLDER, values, rules, err);
    tarn_options_free(values);
    return status;
}

/* NULL when out of memory. */
static const tarn_type *record_type(column_rules *rules)
{
    const tarn_type *columns = rules->columns;
    tarn_field *fields;

    if (!rules->fills_any)
        return columns;
    fields = tarn__fields_new(&rules->arena, columns->field_count);
    for (size_t i = 0; fields && i < columns->field_count; i++) {
        fields[i] = columns->fields[i];
        if (rules->rules[i].kind != RULE_INPUT)
            fields[i].type = tarn__type_with_nullable(&rules->arena, fields[i].type, true);
        if (!fields[i].type)
            return NULL;
    }
    return fields ? tarn__type_row(&rules->arena, fields, columns->field_count, false) : NULL;
}

tarn_status tarn__column_rules_read(tarn_writer *writer, const tarn_load_options *options,
                                    const char *path, bool is_json, column_rules *out,
                                    tarn_error *err)
{
    const tarn_type *partition_keys =
        writer->staging ? tarn__layout_partition_type(tarn__staging_layout(writer->staging)) : NULL;
    const tarn_type *record;
    tarn_status status;

    *out = (column_rules){.columns = writer->settings.columns, .date_order = options->date_order};
    out->rules = tarn__arena_calloc(&out->arena, out->columns->field_count, sizeof *out->rules);
    if (!out->rules)
        return tarn__out_of_memory(err);
    status = tarn__partition_text_check_names(partition_keys, options->partition, err);
    if (status != TARN_OK)
        return status;
    status = add_rules(writer, RULE_EXPRESSION, options->columns, out, err);
    if (status != TARN_OK)
        return status;
    status = add_rules(writer, RULE_PARTITION, options->partition, out, err);
    if (status != TARN_OK)
        return status;
    status = path ? add_folder_rules(writer, path, is_json, out, err) : TARN_OK;
    if (status != TARN_OK)
        return status;
    record = record_type(out);
    return record ? tarn__key_map_init(&out->keys, record, err) : tarn__out_of_memory(err);
}

void tarn__column_rules_free(column_rules *rules)
{
    tarn__key_map_free(&rules->keys);
    tarn__arena_free(&rules->arena);
}
