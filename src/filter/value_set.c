#include "filter/value_set.h"

#include <stdlib.h>

#include "base/number.h"

static stats_class run_of(const tarn_value *value)
{
    stats_class class = tarn__stats_class(value);

    return class == STATS_NAN ? STATS_FLOATING : class;
}

static int compare_members(const void *a, const void *b)
{
    stats_class run = run_of(a);
    int order = (int)run - (int)run_of(b);

    return order || run == STATS_MISSING ? order : tarn__value_compare(a, b);
}

static bool as_integer(const tarn_value *exact, int64_t *out)
{
    int128 whole;

    if (exact->kind == TARN_VALUE_INTEGER) {
        *out = exact->as.integer;
        return true;
    }
    if (!tarn__rescale(decimal_unscaled(exact->as.decimal), exact->as.decimal.scale, 0, &whole))
        return false;
    *out = (int64_t)whole;
    return *out == whole;
}

const value_set *tarn__value_set_new(tarn__arena *arena, tarn_value *values, size_t count)
{
    value_set *set = tarn__arena_calloc(arena, 1, sizeof *set);
    int64_t *integers;

    if (!set)
        return NULL;
    set->count = count;
    qsort(values, count, sizeof *values, compare_members);
    for (size_t i = 0; i < count && values[i].kind != TARN_VALUE_NULL; i++) {
        value_run *run = &set->runs[run_of(&values[i])];

        if (run->count++ == 0)
            run->values = &values[i];
    }
    integers = tarn__arena_calloc(arena, set->runs[STATS_EXACT].count, sizeof *integers);
    if (!integers)
        return NULL;
    for (size_t i = 0; i < set->runs[STATS_EXACT].count; i++)
        set->integer_count += as_integer(&values[i], &integers[set->integer_count]);
    set->integers = integers;
    return set;
}

void tarn__value_set_runs(const value_set *set, stats_class class, value_run runs[2])
{
    runs[0] = runs[1] = (value_run){0};
    if (class == STATS_EXACT || class == STATS_FLOATING || class == STATS_NAN) {
        runs[0] = set->runs[STATS_EXACT];
        runs[1] = set->runs[STATS_FLOATING];
    } else if (class < STATS_BOUNDED_COUNT) {
        runs[0] = set->runs[class];
    }
}

/* How many of the run's values are less than `value`, or with `or_equal`, not greater. */
static size_t count_below(value_run run, const tarn_value *value, bool or_equal)
{
    size_t low = 0;
    size_t high = run.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (tarn__value_compare(&run.values[middle], value) < (int)or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

value_run tarn__value_run_between(value_run run, const tarn_value *min, const tarn_value *max)
{
    size_t first = min->kind == TARN_VALUE_NULL ? 0 : count_below(run, min, false);
    size_t end = max->kind == TARN_VALUE_NULL ? run.count : count_below(run, max, true);

    return first < end ? (value_run){run.values + first, end - first} : (value_run){0};
}

truth tarn__value_set_miss(const value_set *set, stats_class class)
{
    value_run runs[2];

    tarn__value_set_runs(set, class, runs);
    return runs[0].count + runs[1].count == set->count ? TRUTH_FALSE : TRUTH_NULL;
}

truth tarn__value_set_test(const value_set *set, const tarn_value *value)
{
    stats_class class = tarn__stats_class(value);
    value_run runs[2];

    tarn__value_set_runs(set, class, runs);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        size_t at = count_below(runs[i], value, false);

        if (at < runs[i].count && tarn__value_compare(&runs[i].values[at], value) == 0)
            return TRUTH_TRUE;
    }
    return tarn__value_set_miss(set, class);
}
