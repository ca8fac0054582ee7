#include "load/row_mapper.h"

#include <stdlib.h>

#include "base/remedy.h"
#include "base/text.h"
#include "load/column_expression.h"
#include "load/conform.h"
#include "types/value.h"
#include "write/notices.h"
#include "write/router.h"

#define NO_FIELD SIZE_MAX

typedef struct mapped_column {
    size_t field; /* of the input, or NO_FIELD */
    column_expression expression;
    const conform_plan *plan; /* NULL if neither of those gives values */
    tarn_column conformed;
    tarn_column filled;
    bool contradicts_folder;
} mapped_column;

struct row_mapper {
    const column_rules *rules;
    mapped_column *columns;
    tarn_column output; /* its children are shallow copies */
    tarn_column one_row;
    conformer conformer;
    tarn__arena arena;
};

/* ---- Setting up ---- */

static bool is_read_by_expression(const row_mapper *mapper, size_t field)
{
    for (size_t i = 0; i < mapper->output.child_count; i++) {
        const bound_select *select = mapper->columns[i].expression.select;

        for (size_t ref = 0; select && ref < select->ref_count; ref++)
            if (select->refs[ref].column == field)
                return true;
    }
    return false;
}

static tarn_status refuse_field(const tarn_type *columns, const char *name, tarn_error *err)
{
    size_t unused;

    (void)tarn__column_rules_find(columns, name, "in the table", &unused, err);
    return tarn__error_as(err, TARN_ERR_TYPE);
}

static tarn_status match_fields(row_mapper *mapper, const tarn_type *input, tarn_error *err)
{
    const column_rules *rules = mapper->rules;

    for (size_t i = 0; i < input->field_count; i++) {
        const char *name = input->fields[i].name;
        size_t column = 0;
        tarn_status status = tarn__key_map_find(&rules->keys, str_of(name),
                                                &mapper->conformer.scalars.scratch, &column, NULL);

        if (status == TARN_ERR_NOMEM)
            return tarn__out_of_memory(err);
        if (status != TARN_OK && is_read_by_expression(mapper, i))
            continue;
        if (status != TARN_OK)
            return refuse_field(rules->columns, name, err);
        if (mapper->columns[column].field != NO_FIELD)
            return tarn__fail(err, TARN_ERR_TYPE, "two columns stand for '%s'",
                              rules->columns->fields[column].name);
        mapper->columns[column].field = i;
    }
    return TARN_OK;
}

static tarn_status plan_column(row_mapper *mapper, const tarn_type *input, size_t index,
                               tarn_error *err)
{
    const key_map *keys = &mapper->rules->keys.members[index];
    mapped_column *column = &mapper->columns[index];
    const tarn_type *from = column->expression.values.type;
    tarn_status status;

    if (!from && column->field == NO_FIELD)
        return TARN_OK;
    from = from ? from : input->fields[column->field].type;
    status = tarn__conform_plan(&mapper->arena, from, keys->type, keys, &column->plan, err);
    if (status == TARN_ERR_TYPE && !column->expression.select)
        tarn__error_set_remedy(err, TARN_REMEDY_CAST_COLUMN);
    return status;
}

static tarn_status in_column(const row_mapper *mapper, size_t index, tarn_status status,
                             tarn_error *err)
{
    return tarn__context(err, status, "column '%s'", mapper->rules->columns->fields[index].name);
}

static tarn_status set_up(row_mapper *mapper, const tarn_type *input, tarn_error *err)
{
    const column_rules *rules = mapper->rules;
    size_t count = rules->columns->field_count;
    tarn_status status;

    mapper->columns = tarn__arena_calloc(&mapper->arena, count, sizeof *mapper->columns);
    mapper->output.children = tarn__arena_calloc(&mapper->arena, count, sizeof(tarn_column));
    if (!mapper->columns || !mapper->output.children)
        return tarn__out_of_memory(err);
    mapper->output.child_count = count;
    for (size_t i = 0; i < count; i++) {
        mapper->columns[i].field = NO_FIELD;
        if (rules->rules[i].kind != RULE_EXPRESSION)
            continue;
        status = tarn__column_expression_init(&mapper->columns[i].expression, &mapper->arena,
                                              rules->rules[i].text, input, err);
        if (status != TARN_OK)
            return tarn__context(err, status, "the expression for column '%s'",
                                 rules->columns->fields[i].name);
    }
    status = match_fields(mapper, input, err);
    for (size_t i = 0; status == TARN_OK && i < count; i++) {
        status = plan_column(mapper, input, i, err);
        status = in_column(mapper, i, status, err);
    }
    return status;
}

tarn_status tarn__mapper_new(const column_rules *rules, const tarn_type *input, row_mapper **out,
                             tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (row_mapper){.rules = rules,
                         .output.type = rules->columns,
                         .conformer.scalars.date_order = rules->date_order};
    return set_up(*out, input, err);
}

void tarn__mapper_free(row_mapper *mapper)
{
    if (!mapper)
        return;
    for (size_t i = 0; i < mapper->output.child_count; i++) {
        tarn__column_expression_free(&mapper->columns[i].expression);
        tarn__column_free(&mapper->columns[i].conformed);
        tarn__column_free(&mapper->columns[i].filled);
    }
    tarn__column_free(&mapper->one_row);
    tarn__conform_free(&mapper->conformer);
    tarn__arena_free(&mapper->arena);
    free(mapper);
}

/* ---- A batch ---- */

/* Make an empty column, with the memory of the last batch if there was one. */
static tarn_status reuse(tarn_column *column, const tarn_type *type, tarn_error *err)
{
    if (!column->type)
        return tarn__column_init(column, type, err);
    tarn__column_clear(column);
    return TARN_OK;
}

/* The values of the input or of the expression, as the table's type. */
static tarn_status read_values(row_mapper *mapper, size_t index, const tarn_column *input,
                               const tarn_column **out, tarn_error *err)
{
    mapped_column *column = &mapper->columns[index];
    tarn_status status;

    *out = &column->conformed;
    if (column->expression.select) {
        status = tarn__column_expression_run(&column->expression, input, err);
        if (status != TARN_OK)
            return status;
        *out = &column->expression.values;
    } else if (column->plan) {
        *out = &input->children[column->field];
    }
    if (column->plan && tarn__conform_is_copy(column->plan))
        return TARN_OK;
    status = reuse(&column->conformed, mapper->rules->keys.members[index].type, err);
    if (status != TARN_OK)
        return status;
    status = column->plan ? tarn__conform_append(&mapper->conformer, column->plan, *out, 0,
                                                 input->length, &column->conformed, err)
                          : tarn__column_append_nulls(&column->conformed, input->length, err);
    *out = &column->conformed;
    return status;
}

static bool agrees(const tarn_value *own, const tarn_value *constant)
{
    /* Hive puts empty text in the folder of NULL. */
    if (constant->kind == TARN_VALUE_NULL)
        return own->kind == TARN_VALUE_STRING && own->as.string.size == 0;
    return tarn__value_compare(own, constant) == 0;
}

static tarn_status fill(const column_rule *rule, const tarn_column *values, mapped_column *column,
                        tarn_error *err)
{
    tarn_status status = reuse(&column->filled, values->type, err);

    if (rule->fault && values->null_count > 0)
        return tarn__fail(err, TARN_ERR_TYPE, "the value of its folder: %s", rule->fault);
    for (size_t row = 0; status == TARN_OK && row < values->length; row++) {
        tarn_value value = tarn__column_value(values, row);

        if (value.kind == TARN_VALUE_NULL) {
            value = rule->constant;
        } else if (!rule->fault && !agrees(&value, &rule->constant)) {
            if (rule->kind == RULE_PARTITION)
                return tarn__fail(err, TARN_ERR_TYPE,
                                  "its value is not '%s', the partition that was given",
                                  rule->text);
            column->contradicts_folder = true;
        }
        status = tarn__column_append_value(&column->filled, &value, err);
    }
    return status;
}

static tarn_status map_column(row_mapper *mapper, size_t index, const tarn_column *input,
                              tarn_error *err)
{
    const column_rule *rule = &mapper->rules->rules[index];
    const tarn_type *type = mapper->rules->columns->fields[index].type;
    const tarn_column *values = NULL;
    tarn_status status = read_values(mapper, index, input, &values, err);

    if (status == TARN_OK && (rule->kind == RULE_PARTITION || rule->kind == RULE_FOLDER)) {
        status = fill(rule, values, &mapper->columns[index], err);
        values = &mapper->columns[index].filled;
    }
    if (status != TARN_OK)
        return status;
    if (values->null_count > 0 && !type->nullable)
        return tarn__fail(err, TARN_ERR_TYPE, "it is NOT NULL, but has no value");
    mapper->output.children[index] = *values;
    mapper->output.children[index].type = type;
    return TARN_OK;
}

tarn_status tarn__mapper_run(row_mapper *mapper, const tarn_column *input, tarn_error *err)
{
    mapper->output.length = 0;
    for (size_t i = 0; input->length > 0 && i < mapper->output.child_count; i++) {
        tarn_status status = map_column(mapper, i, input, err);

        if (status != TARN_OK)
            return in_column(mapper, i, status, err);
    }
    mapper->output.length = input->length;
    return TARN_OK;
}

tarn_status tarn__mapper_check_row(row_mapper *mapper, const tarn_column *input, size_t row,
                                   tarn_error *err)
{
    tarn_status status = reuse(&mapper->one_row, input->type, err);

    if (status == TARN_OK)
        status = tarn__column_append_range(&mapper->one_row, input, row, 1, err);
    return status == TARN_OK ? tarn__mapper_run(mapper, &mapper->one_row, err) : status;
}

tarn_status tarn__mapper_write(const row_mapper *mapper, tarn_writer *writer, const char *name,
                               tarn_error *err)
{
    if (mapper->output.length == 0)
        return TARN_OK;
    for (size_t i = 0; i < mapper->output.child_count; i++) {
        const char *column = mapper->rules->columns->fields[i].name;

        if (mapper->columns[i].contradicts_folder)
            tarn__notice_folder_differs(writer, name, column);
    }
    tarn__notice_rows(writer, &mapper->output);
    return tarn__router_add(writer->router, &mapper->output, err);
}
