#include "plan/hint.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/token.h"
#include "filter/bound.h"
#include "index/path_key.h"
#include "plan/nearest_path.h"
#include "variant/spark_text.h"

#define NUMBERS (STATS_BIT(STATS_EXACT) | STATS_BIT(STATS_FLOATING) | STATS_BIT(STATS_NAN))
#define CALENDAR                                                                                   \
    (STATS_BIT(STATS_DATE) | STATS_BIT(STATS_INSTANT) | STATS_BIT(STATS_LOCAL_TIMESTAMP))
#define NO_VALUE (STATS_BIT(STATS_MISSING) | STATS_BIT(STATS_VARIANT_NULL))

typedef struct hinter {
    const bound_filter *filter;
    const index_roots *roots;
    stats_set totals; /* of all the live files, sorted by key */
    bool has_totals;
    tarn__buf key, path, text;
    tarn__arena arena;
    tarn_error *err;
} hinter;

/* ---- What the whole table holds ---- */

static tarn_status sum_up(const index_node *roots, size_t count, stats_set *out, tarn_error *err)
{
    index_node *total = calloc(1, sizeof *total);
    uint64_t used = 0;
    tarn_status status = total ? TARN_OK : tarn__out_of_memory(err);

    for (unsigned i = 0; status == TARN_OK && i < count; i++) {
        uint64_t live = tarn__node_live_slots(&roots[i]);

        used |= live ? SLOT_BIT(i) : 0;
        status = tarn__node_summarize(&roots[i], live, &total->slots[i], out, err);
        if (status == TARN_OK && !tarn__node_put_stats(total, i, out))
            status = tarn__out_of_memory(err);
    }
    if (status == TARN_OK)
        status = tarn__node_summarize(total, used, &(node_slot){0}, out, err);
    if (total)
        tarn__node_free(total);
    free(total);
    return status;
}

/* Replace the totals, which are of the filter's paths, with those of every path. */
static tarn_status sum_up_all_paths(hinter *h)
{
    const index_roots *roots = h->roots;
    index_node *nodes = calloc(roots->count + 1, sizeof *nodes);
    tarn_status status;

    if (!nodes)
        return tarn__out_of_memory(h->err);
    for (size_t i = 0; i < roots->count; i++)
        nodes[i].id = roots->nodes[i].id;
    status = tarn__nodes_read(roots->txn, roots->index_id, nodes, roots->count,
                              (node_request){NULL, UINT64_MAX, false}, h->err);
    if (status == TARN_OK)
        status = sum_up(nodes, roots->count, &h->totals, h->err);
    for (size_t i = 0; i < roots->count; i++)
        tarn__node_free(&nodes[i]);
    free(nodes);
    return status;
}

typedef struct path_finding {
    enum {
        PATH_IS_UNKNOWN,
        PATH_IS_ABSENT,
        PATH_IS_FOUND
    } state;
    size_t found_size; /* of the key of the last path on the way that has values */
    filter_stats stats;
} path_finding;

/* This leaves the ref's key in `h->key`. */
static void look_up(hinter *h, const filter_ref *ref, path_finding *out)
{
    bool is_closed = false;

    *out = (path_finding){PATH_IS_UNKNOWN};
    tarn__buf_clear(&h->key);
    tarn__key_of_variant(&h->key, ref->field->id);
    out->found_size = h->key.size;
    for (size_t depth = 0; depth <= ref->step_count; depth++) {
        const stats_item *item;
        path_stats stats;

        if (depth)
            tarn__key_add_step(&h->key, ref->steps[depth - 1].key);
        item = tarn__stats_set_find(&h->totals, bytes_of(&h->key));
        if (!item ||
            !tarn__path_stats_unpack((tarn_bytes){item->packed, item->packed_size}, &stats)) {
            out->state = is_closed ? PATH_IS_ABSENT : PATH_IS_UNKNOWN;
            continue;
        }
        is_closed = stats.flags & PATH_CLOSED;
        out->found_size = stats.kinds ? h->key.size : out->found_size;
        out->state = stats.kinds || !depth ? PATH_IS_FOUND : PATH_IS_ABSENT;
        if (stats.flags & PATH_PARTIAL)
            out->state = PATH_IS_UNKNOWN;
        tarn__path_stats_to_filter_stats(&stats, &out->stats);
    }
}

/* ---- Wording ---- */

static void write_column(const filter_ref *ref, tarn__buf *out)
{
    tarn_str name = str_of(ref->fields[0]->name);

    if (tarn__is_bare_name(name, false))
        tarn__buf_append(out, name.data, name.size);
    else
        tarn__token_write_quoted(out, name, '`');
    for (size_t i = 1; i < ref->field_count; i++)
        tarn__write_step(out, str_of(ref->fields[i]->name));
}

/* As the filter has it. It lasts until the next call. */
static const char *spell_path(hinter *h, const bound_expr *path, const element_scope *scope)
{
    const filter_ref *ref = &h->filter->refs[bound_ref(path)];
    step_run run = {ref->steps, ref->step_count};
    const char *text;

    tarn__buf_clear(&h->path);
    if (path->kind == EXPR_ELEMENTS && scope) {
        tarn__buf_append_text(&h->path, scope->text);
        run = path->as.element.steps;
    } else {
        write_column(ref, &h->path);
    }
    for (size_t i = 0; i < run.count; i++) {
        if (run.steps[i].key.data)
            tarn__write_step(&h->path, run.steps[i].key);
        else
            tarn__buf_printf(&h->path, "[%u]", run.steps[i].index);
    }
    text = tarn__buf_text(&h->path);
    return text ? text : "";
}

static tarn_status tell_of_absence(hinter *h, const filter_ref *ref, const char *path,
                                   size_t found_size)
{
    const char *nearest;
    tarn_status status = sum_up_all_paths(h);

    if (status != TARN_OK)
        return status;
    if (h->key.failed ||
        !tarn__nearest_path(&h->totals, bytes_of(&h->key), found_size, &h->arena, &nearest))
        return tarn__out_of_memory(h->err);
    tarn__buf_printf(&h->text, "no file has the path %s", path);
    if (nearest) {
        tarn__buf_append_text(&h->text, "; did you mean ");
        write_column(ref, &h->text);
        tarn__buf_printf(&h->text, "%s?", nearest);
    }
    return TARN_OK;
}

/* "strings", or "numbers and objects". */
static void write_kinds(const filter_stats *stats, tarn__buf *out)
{
    uint32_t classes = STATS_ALL & ~stats->absent & ~NO_VALUE;
    const char *separator = "";

    if (classes & NUMBERS)
        classes = (classes & ~NUMBERS) | STATS_BIT(STATS_EXACT);
    if (!classes)
        tarn__buf_append_text(out, "nulls");
    for (; classes; classes &= classes - 1, separator = " and ") {
        stats_class class = (stats_class)__builtin_ctz(classes);
        const char *name = tarn__variant_kind_name(class, stats->has_no_objects, false);

        tarn__buf_printf(out, "%s%s%s", separator, name, class == STATS_BINARY ? " values" : "s");
        if (class == STATS_NESTED && !stats->has_no_objects && !stats->has_no_arrays)
            tarn__buf_append_text(out, " or arrays");
    }
}

/* Strings that the index has no readings of are judged by their least and their greatest. */
static string_readings readings_of(const filter_stats *stats)
{
    const stats_bounds *bounds = &stats->bounds[STATS_STRING];
    string_readings readings = stats->readings;

    if (!readings.seen && bounds->min.kind == TARN_VALUE_STRING &&
        bounds->max.kind == TARN_VALUE_STRING) {
        readings_add(&readings, bounds->min.as.string);
        readings_add(&readings, bounds->max.as.string);
    }
    return readings;
}

/* For the kinds that no reading tells of. */
static bool reads_as(const tarn_value *bound, stats_class wanted)
{
    tarn_value value;

    if (bound->kind != TARN_VALUE_STRING)
        return false;
    if (wanted == STATS_BOOLEAN)
        return tarn__spark_parse_boolean(bound->as.string, &value.as.boolean);
    return tarn__value_parse(bound->as.string,
                             wanted == STATS_TIME ? TARN_VALUE_TIME : TARN_VALUE_UUID, &value);
}

/* The type to cast the path to, for it to compare with `wanted`. NULL if no cast would help. */
static const char *likely_type(const filter_stats *stats, stats_class wanted, bool *some_fail)
{
    static const char *const types[STATS_CLASS_COUNT] = {
        [STATS_BOOLEAN] = "boolean", [STATS_DATE] = "date",
        [STATS_TIME] = "time",       [STATS_INSTANT] = "timestamp",
        [STATS_UUID] = "uuid",       [STATS_LOCAL_TIMESTAMP] = "timestamp_ntz"};
    const uint32_t times =
        READING_BIT(READ_ZONELESS) | READING_BIT(READ_ZONED) | READING_BIT(READ_DATE);
    uint32_t present = STATS_ALL & ~stats->absent & ~NO_VALUE;
    string_readings readings = readings_of(stats);
    uint32_t seen = readings.seen;
    bool min_reads, max_reads;

    *some_fail = present & (present - 1);
    if (!(present & STATS_BIT(STATS_STRING))) {
        if (wanted == STATS_STRING && present & ~STATS_BIT(STATS_NESTED))
            return present & ~CALENDAR ? "string" : "timestamp";
        return present & CALENDAR && STATS_BIT(wanted) & CALENDAR ? types[wanted] : NULL;
    }
    if (STATS_BIT(wanted) & NUMBERS) {
        *some_fail |= readings_have(&readings, READ_NO_NUMBER);
        if (seen & (READING_BIT(READ_DECIMAL) | READING_BIT(READ_ODD_NUMBER)))
            return "double";
        return seen & READING_BIT(READ_INTEGER) ? "bigint" : NULL;
    }
    if (STATS_BIT(wanted) & CALENDAR) {
        *some_fail |= readings_have(&readings, READ_NO_TIME);
        return seen & times ? types[wanted] : NULL;
    }
    min_reads = reads_as(&stats->bounds[STATS_STRING].min, wanted);
    max_reads = reads_as(&stats->bounds[STATS_STRING].max, wanted);
    *some_fail |= min_reads != max_reads;
    return min_reads || max_reads ? types[wanted] : NULL;
}

static void tell_of_kinds(hinter *h, const char *path, const filter_stats *stats,
                          const bound_expr *test, stats_class wanted)
{
    /* IS DISTINCT FROM and IS NOT TRUE are the NOT of such a test, and so always true. */
    bool is_null_safe = test->kind == EXPR_COMPARE && test->as.op == TARN_COMPARE_SAME;
    bool some_fail;
    const char *type = likely_type(stats, wanted, &some_fail);

    tarn__buf_printf(&h->text, "%s holds only ", path);
    write_kinds(stats, &h->text);
    tarn__buf_printf(
        &h->text,
        is_null_safe ? ", so it never equals %s %s" : ", so comparing it with %s %s is never true",
        wanted == STATS_INSTANT ? "an" : "a", tarn__variant_kind_name(wanted, false, false));
    if (type)
        tarn__buf_printf(
            &h->text, some_fail ? "; did you mean TRY_CAST(%s AS %s)?" : "; did you mean %s::%s?",
            path, type);
    else if (stats->has_no_objects && !(stats->absent & STATS_BIT(STATS_NESTED)))
        tarn__buf_printf(&h->text, "; did you mean %s[]?", path);
}

/* ---- The filter ---- */

/* The classes of value that a test can be true or false of. 0 if it is not about one kind. */
static uint32_t compared_classes(const bound_expr *test)
{
    uint32_t classes = 0;

    if (test->kind == EXPR_LIKE)
        return STATS_BIT(STATS_STRING);
    if (test->kind == EXPR_COMPARE && bound_is_test(test))
        classes = STATS_BIT(tarn__stats_class(&test->operand->next->as.literal)) & ~NO_VALUE;
    for (unsigned each = 0; test->kind == EXPR_IN && each < STATS_BOUNDED_COUNT; each++)
        classes |= test->as.set->runs[each].count ? STATS_BIT(each) : 0;
    return classes & NUMBERS ? classes | NUMBERS : classes;
}

/*
 * Whether the first slot with the path in some root has a value there, of a `wanted` class if any
 * is named. Then there is nothing to tell, as for most filters, and no need to sum up the table.
 */
static bool is_plainly_held(hinter *h, const filter_ref *ref, uint32_t wanted)
{
    tarn__buf_clear(&h->key);
    tarn__key_of_variant(&h->key, ref->field->id);
    for (size_t i = 0; i < ref->step_count; i++)
        tarn__key_add_step(&h->key, ref->steps[i].key);
    for (size_t i = 0; !h->key.failed && i < h->roots->count; i++) {
        const index_node *root = &h->roots->nodes[i];
        const node_column *column = tarn__node_column(root, bytes_of(&h->key));
        uint64_t slots = column ? column->present & tarn__node_live_slots(root) : 0;
        path_stats stats;
        filter_stats view;

        if (!slots ||
            !tarn__path_stats_unpack(column_packed_stats(column, lowest_slot(slots)), &stats))
            continue;
        tarn__path_stats_to_filter_stats(&stats, &view);
        if (stats.kinds && (!wanted || wanted & ~view.absent))
            return true;
    }
    return false;
}

static tarn_status check_path(hinter *h, const bound_expr *path, const bound_expr *parent,
                              const element_scope *scope)
{
    const filter_ref *ref = &h->filter->refs[bound_ref(path)];
    uint32_t wanted = parent ? compared_classes(parent) : 0;
    path_finding found;

    if (ref->field->type->kind != TARN_TYPE_VARIANT || ref->step_count > MAX_PATH_STEPS ||
        is_plainly_held(h, ref, wanted))
        return TARN_OK;
    if (h->key.failed)
        return tarn__out_of_memory(h->err);
    if (!h->has_totals) {
        tarn_status status = sum_up(h->roots->nodes, h->roots->count, &h->totals, h->err);

        if (status != TARN_OK)
            return status;
        h->has_totals = true;
    }
    look_up(h, ref, &found);
    if (found.state == PATH_IS_ABSENT)
        return tell_of_absence(h, ref, spell_path(h, path, scope), found.found_size);
    if (found.state == PATH_IS_FOUND && wanted && !(wanted & ~found.stats.absent))
        tell_of_kinds(h, spell_path(h, path, scope), &found.stats, parent,
                      (stats_class)__builtin_ctz(wanted));
    return TARN_OK;
}

/* Whether variant_kind() can give `name`; or variant_type(). Each name is offered to `nearest`. */
static bool is_kind_name(const char *name, bool splits_numbers, tarn__suggestion *nearest)
{
    for (unsigned i = 0; i < 2 * STATS_CLASS_COUNT; i++) {
        const char *each = tarn__variant_kind_name((stats_class)(i / 2), i % 2, splits_numbers);

        if (each && strcmp(each, name) == 0)
            return true;
        if (each && nearest)
            tarn__suggest(nearest, each);
    }
    return false;
}

static void check_kind_name(hinter *h, bool splits_numbers, const tarn_value *literal)
{
    static const char *const functions[] = {"variant_kind()", "variant_type()"};
    tarn__suggestion nearest = {0};

    if (literal->kind != TARN_VALUE_STRING)
        return;
    tarn__buf_clear(&h->path);
    tarn__buf_append(&h->path, literal->as.string.data, literal->as.string.size);
    nearest.typed = tarn__buf_text(&h->path);
    if (!nearest.typed || is_kind_name(nearest.typed, splits_numbers, &nearest))
        return;
    tarn__buf_printf(&h->text, "%s never gives '%s'", functions[splits_numbers], nearest.typed);
    if (is_kind_name(nearest.typed, !splits_numbers, NULL))
        tarn__buf_printf(&h->text, "; did you mean %s?", functions[!splits_numbers]);
    else if (nearest.best)
        tarn__buf_printf(&h->text, "; did you mean '%s'?", nearest.best);
}

/* For a test whose operand is variant_kind() or variant_type(). */
static void check_kind_names(hinter *h, const bound_expr *test)
{
    bool splits_numbers = test->operand->as.splits_numbers;
    value_run names = {0};

    if (test->kind == EXPR_IN)
        names = test->as.set->runs[STATS_STRING];
    else if (test->kind == EXPR_COMPARE &&
             compare_holds(test->as.op, -1) == compare_holds(test->as.op, 1)) /* not an order */
        names = (value_run){&test->operand->next->as.literal, 1};
    for (size_t i = 0; i < names.count && !h->text.size; i++)
        check_kind_name(h, splits_numbers, &names.values[i]);
}

static tarn_status check_expr(hinter *h, const bound_expr *expr, const bound_expr *parent,
                              const element_scope *scope)
{
    tarn_status status = TARN_OK;

    if (bound_is_ref(expr))
        return check_path(h, expr, parent, scope);
    if (bound_is_test(expr) && expr->operand->kind == EXPR_KIND)
        check_kind_names(h, expr);
    scope = expr->kind == EXPR_ANY ? expr->as.scope : scope;
    for (const bound_expr *each = expr->operand; each && status == TARN_OK && !h->text.size;
         each = each->next)
        status = check_expr(h, each, expr, scope);
    return status;
}

tarn_status tarn__hint_find(const bound_filter *filter, const index_roots *roots,
                            tarn__arena *arena, const char **out, tarn_error *err)
{
    hinter h = {filter, roots, .err = err};
    tarn_status status = TARN_OK;

    *out = NULL;
    for (size_t i = 0; i < filter->term_count && status == TARN_OK && !h.text.size; i++)
        status = check_expr(&h, filter->terms[i].expr, NULL, NULL);
    if (status == TARN_OK && h.text.size)
        *out = tarn__arena_strndup(arena, (const char *)h.text.data, h.text.size);
    if (status == TARN_OK &&
        (h.key.failed || h.path.failed || h.text.failed || (h.text.size && !*out)))
        status = tarn__out_of_memory(err);
    tarn__stats_set_free(&h.totals);
    tarn__buf_free(&h.key);
    tarn__buf_free(&h.path);
    tarn__buf_free(&h.text);
    tarn__arena_free(&h.arena);
    return status;
}
