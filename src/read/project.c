#include "read/project.h"

static tarn_status load_ref(void *context, size_t ref, operand *out, tarn_error *err)
{
    projector *p = context;

    return p->rows->load(p->rows, p->first_ref + ref, out, err);
}

bool tarn__projector_filters(const projector *p)
{
    const bound_filter *filter = p->query->filter;

    for (size_t i = 0; filter && i < filter->term_count; i++) {
        if (!p->verdicts || p->verdicts[i] != STATS_EVERY_ROW)
            return true;
    }
    return false;
}

static tarn_status keep_matches(projector *p, size_t limit, tarn_error *err)
{
    lazy_rows *rows = p->rows;
    bool filters = tarn__projector_filters(p);
    tarn_status status = TARN_OK;
    size_t count = limit;
    uint32_t *passed;

    if (rows->count == 0 || (!filters && rows->count <= limit))
        return TARN_OK;
    if (!tarn__buf_reserve(&p->passed, rows->count * sizeof *passed))
        return tarn__out_of_memory(err);
    passed = BUF_ITEMS(&p->passed, uint32_t);
    p->first_ref = 0;
    if (filters) {
        status = tarn__eval_filter(&p->eval, p->query->filter, p->verdicts, rows->count, limit,
                                   passed, &count, err);
    } else {
        for (uint32_t row = 0; row < count; row++)
            passed[row] = row;
    }
    return status == TARN_OK ? rows->keep(rows, passed, count, err) : status;
}

/* The ref that an item gives as it is, or after a cast that may change nothing. Or NULL. */
static const bound_expr *plain_ref(const bound_expr *item)
{
    if (item->kind == EXPR_CAST && !tarn__type_is_nested(item->type))
        item = item->operand;
    return item->kind == EXPR_COLUMN ? item : NULL;
}

/* If an item is more than a ref, it may read any: then all are left uncounted. */
static bool count_ref_uses(projector *p)
{
    const bound_select *select = p->query->select;
    size_t count = select->type->field_count;

    if (!tarn__buf_fill(&p->ref_uses, 0, (select->ref_count + 1) * sizeof(uint32_t)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!plain_ref(select->items[i]) && select->items[i]->kind != EXPR_LITERAL)
            return true;
    }
    for (size_t i = 0; i < count; i++) {
        if (plain_ref(select->items[i]))
            BUF_ITEMS(&p->ref_uses, uint32_t)[plain_ref(select->items[i])->as.ref]++;
    }
    return true;
}

static tarn_status append_item(projector *p, size_t number, tarn_column *out, tarn_error *err)
{
    const bound_expr *item = p->query->select->items[number];
    const bound_expr *ref = plain_ref(item);
    dictionary_column *encoded = p->encoded && ref == item ? &p->encoded[number] : NULL;
    lazy_rows *rows = p->rows;

    if (rows->move && ref && out->length == 0 && rows->count >= MIN_MOVED_ROWS) {
        if (!p->ref_uses.size && !count_ref_uses(p))
            return tarn__out_of_memory(err);
        tarn_status status = BUF_ITEMS(&p->ref_uses, uint32_t)[ref->as.ref] == 1
                                 ? rows->move(rows, p->first_ref + ref->as.ref, out, encoded, err)
                                 : TARN_OK;

        if (status != TARN_OK || out->length || (encoded && encoded->indices.length))
            return status;
    }
    return tarn__eval_item(&p->eval, item, rows->count, out, err);
}

tarn_status tarn__project(projector *p, lazy_rows *rows, size_t limit, tarn_column *out,
                          tarn_error *err)
{
    tarn_status status;

    p->eval.load = load_ref;
    p->eval.context = p;
    p->rows = rows;
    status = keep_matches(p, limit, err);
    p->first_ref = query_filter_refs(p->query);
    for (size_t i = 0; i < out->child_count && rows->count && status == TARN_OK; i++)
        status = append_item(p, i, &out->children[i], err);
    if (status == TARN_OK) {
        out->length += rows->count;
        return TARN_OK;
    }
    tarn__column_truncate(out, out->length);
    for (size_t i = 0; p->encoded && i < out->child_count; i++)
        dictionary_column_clear(&p->encoded[i]);
    return status;
}

void tarn__projector_free(projector *p)
{
    tarn__eval_free(&p->eval);
    tarn__buf_free(&p->passed);
    tarn__buf_free(&p->ref_uses);
}
