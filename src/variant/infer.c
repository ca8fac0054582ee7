/* The inferrer: its options, and what it carries from one file to the next. */
#include <stdlib.h>

#include "base/options.h"
#include "base/text.h"
#include "variant/choose.h"
#include "variant/shredding.h"

#define PREFIX "variant.shredding."
#define MAX_INFERRED_COLUMNS 100000

typedef struct inference_options {
    bool is_adaptive;
    bool is_by_frequency;
    int64_t width;
    int64_t depth;
    int64_t first_rows;
    int64_t later_rows;
    double admission;
    double retention;
} inference_options;

/* What the last file left, with an item for each column. */
typedef struct outcome {
    shape_store store;
    double *rows;
    const shape **evidence;
    const shape **chosen;
    const tarn_type **types;
} outcome;

struct tarn_variant_inferrer {
    inference_options options;
    size_t columns;
    variant_sample sample;
    bool is_started; /* the sample is ready for values */
    outcome last;
};

static tarn_status read_choice(const tarn_options *options, const char *key, const char *usual,
                               const char *other, bool *is_other, tarn_error *err)
{
    const char *text = tarn_options_get(options, key);
    tarn_str word = tarn__trim(str_of(text ? text : usual));

    *is_other = tarn__equal_fold(word, other);
    if (*is_other || tarn__equal_fold(word, usual))
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_INVALID, "option %s must be %s or %s, not '%s'", key, usual,
                      other, text);
}

static tarn_status read_adaptive_options(const tarn_options *options, inference_options *out,
                                         tarn_error *err)
{
    tarn_status status = tarn__option_int(options, PREFIX "adaptive.maxInferBufferRow", 1,
                                          INT32_MAX, &out->later_rows, err);

    if (status == TARN_OK)
        status = tarn__option_double(options, PREFIX "adaptive.retentionRatio", 0, 1,
                                     &out->retention, err);
    if (status == TARN_OK && out->retention > out->admission)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "option " PREFIX "adaptive.retentionRatio must not be above " PREFIX
                          "minFieldCardinalityRatio");
    return status;
}

static tarn_status read_options(const tarn_options *options, inference_options *out,
                                tarn_error *err)
{
    tarn_status status;

    *out = (inference_options){.width = 300,
                               .depth = 50,
                               .first_rows = 4096,
                               .later_rows = 256,
                               .admission = 0.1,
                               .retention = 0.05};
    status = read_choice(options, PREFIX "inferenceMode", "per-file", "adaptive", &out->is_adaptive,
                         err);
    if (status == TARN_OK)
        status = read_choice(options, PREFIX "strategy", "paimon", "frequency",
                             &out->is_by_frequency, err);
    if (status == TARN_OK)
        status = tarn__option_int(options, PREFIX "maxSchemaWidth", INT32_MIN, INT32_MAX,
                                  &out->width, err);
    if (status == TARN_OK)
        status = tarn__option_int(options, PREFIX "maxSchemaDepth", INT32_MIN, INT32_MAX,
                                  &out->depth, err);
    if (status == TARN_OK)
        status = tarn__option_int(options, PREFIX "maxInferBufferRow", 1, INT32_MAX,
                                  &out->first_rows, err);
    if (status == TARN_OK)
        status = tarn__option_double(options, PREFIX "minFieldCardinalityRatio", 0, 1,
                                     &out->admission, err);
    if (status == TARN_OK && out->is_adaptive)
        status = read_adaptive_options(options, out, err);
    out->depth = MIN_OF(out->depth, MAX_SHREDDING_DEPTH);
    return status;
}

tarn_status tarn_variant_inferrer_new(const tarn_options *options, size_t columns,
                                      tarn_variant_inferrer **out, tarn_error *err)
{
    inference_options parsed;
    tarn_status status;

    if (!out)
        return tarn__fail(err, TARN_ERR_INVALID, "new inferrer: out is NULL");
    *out = NULL;
    if (columns > MAX_INFERRED_COLUMNS)
        return tarn__fail(err, TARN_ERR_LIMIT, "cannot infer types for more than %d columns",
                          MAX_INFERRED_COLUMNS);
    status = read_options(options, &parsed, err);
    if (status != TARN_OK)
        return status;
    *out = calloc(1, sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    (*out)->options = parsed;
    (*out)->columns = columns;
    return TARN_OK;
}

void tarn_variant_inferrer_free(tarn_variant_inferrer *inferrer)
{
    if (!inferrer)
        return;
    tarn__sample_free(&inferrer->sample);
    tarn__arena_free(&inferrer->last.store.arena);
    free(inferrer);
}

static bool has_past(const tarn_variant_inferrer *inferrer)
{
    return inferrer->options.is_adaptive && inferrer->last.types;
}

size_t tarn_variant_inferrer_sample_rows(const tarn_variant_inferrer *inferrer)
{
    if (!inferrer)
        return 0;
    return (size_t)(has_past(inferrer) ? inferrer->options.later_rows
                                       : inferrer->options.first_rows);
}

static bool start(tarn_variant_inferrer *inferrer)
{
    if (!inferrer->is_started)
        inferrer->is_started =
            tarn__sample_start(&inferrer->sample, inferrer->columns, (int)inferrer->options.depth);
    return inferrer->is_started;
}

tarn_status tarn_variant_inferrer_add(tarn_variant_inferrer *inferrer, size_t column,
                                      const tarn_variant *variant, tarn_error *err)
{
    if (!inferrer || !tarn__variant_is_present(variant))
        return tarn__fail(err, TARN_ERR_INVALID, "infer: inferrer or variant is NULL");
    if (column >= inferrer->columns)
        return tarn__fail(err, TARN_ERR_INVALID, "infer: there is no column %zu", column);
    return start(inferrer) && tarn__sample_add(&inferrer->sample, column, variant)
               ? TARN_OK
               : tarn__out_of_memory(err);
}

/* What scales the evidence of `rows` down to a later file's sample. */
static double fading(const tarn_variant_inferrer *inferrer, double rows)
{
    double most = (double)inferrer->options.later_rows;

    return rows > most ? most / rows : 1;
}

static const shape *choose_as_paimon(const tarn_variant_inferrer *inferrer, chooser *c,
                                     uint32_t column, outcome *next)
{
    const outcome *last = &inferrer->last;
    const shape *current = tarn__shape_of(c->store, &inferrer->sample, column);
    const shape *combined = current;
    double rows = tarn__sample_path(&inferrer->sample, column)->count;

    if (has_past(inferrer)) {
        combined = tarn__shape_merge(c->store, last->evidence[column], current);
        rows += last->rows[column];
    }
    if (inferrer->options.is_adaptive) {
        next->evidence[column] = tarn__shape_copy(&next->store, combined, fading(inferrer, rows));
        next->rows[column] = MIN_OF(rows, (double)inferrer->options.later_rows);
    }
    if (!has_past(inferrer)) {
        c->rows = rows;
        return tarn__choose_by_name(c, current);
    }
    c->rows = next->rows[column];
    return tarn__choose_adaptively(c, next->evidence[column], current, last->chosen[column]);
}

/* In adaptive mode the frequency strategy keeps its counts, scaled down, for the next file. */
static void fade_sample(const tarn_variant_inferrer *inferrer, double *factors)
{
    const variant_sample *sample = &inferrer->sample;

    for (uint32_t column = 0; column < inferrer->columns; column++)
        factors[column] = fading(inferrer, tarn__sample_path(sample, column)->count);
    for (uint32_t number = 0; number < tarn__sample_size(sample); number++) {
        sampled_path *path = tarn__sample_path(sample, number);
        uint32_t root = number;

        while (root >= inferrer->columns)
            root = tarn__sample_path(sample, root)->parent;
        path->count *= factors[root];
        for (sampled_kind kind = 0; kind < SAMPLED_KINDS; kind++)
            path->kinds[kind] *= factors[root];
    }
}

static bool choose(tarn_variant_inferrer *inferrer, shape_store *scratch, outcome *next)
{
    const inference_options *options = &inferrer->options;
    chooser c = {scratch, options->width, options->admission, options->retention, 0};

    if (options->is_by_frequency)
        tarn__choose_by_frequency(&c, &inferrer->sample, inferrer->columns, next->chosen);
    for (uint32_t column = 0; column < inferrer->columns && !scratch->failed; column++) {
        if (!options->is_by_frequency)
            next->chosen[column] = choose_as_paimon(inferrer, &c, column, next);
        next->chosen[column] = tarn__shape_copy(&next->store, next->chosen[column], 1);
        next->types[column] = tarn__shape_type(&next->store, next->chosen[column]);
        next->store.failed |= !next->types[column];
    }
    return !scratch->failed && !next->store.failed;
}

static bool allocate_outcome(outcome *out, size_t columns)
{
    tarn__arena *arena = &out->store.arena;

    out->rows = tarn__arena_calloc(arena, columns + 1, sizeof(double));
    out->evidence = tarn__arena_calloc(arena, columns + 1, sizeof(const shape *));
    out->chosen = tarn__arena_calloc(arena, columns + 1, sizeof(const shape *));
    out->types = tarn__arena_calloc(arena, columns + 1, sizeof(const tarn_type *));
    return out->rows && out->evidence && out->chosen && out->types;
}

tarn_status tarn_variant_inferrer_finish(tarn_variant_inferrer *inferrer, tarn_error *err)
{
    shape_store scratch = {0};
    outcome next = {0};
    bool is_chosen;

    if (!inferrer)
        return tarn__fail(err, TARN_ERR_INVALID, "infer: inferrer is NULL");
    is_chosen = start(inferrer) && allocate_outcome(&next, inferrer->columns) &&
                choose(inferrer, &scratch, &next);
    tarn__arena_free(&scratch.arena);
    if (!is_chosen) {
        tarn__arena_free(&next.store.arena);
        return tarn__out_of_memory(err);
    }
    tarn__arena_free(&inferrer->last.store.arena);
    inferrer->last = next;
    inferrer->is_started = inferrer->options.is_by_frequency && inferrer->options.is_adaptive &&
                           tarn__sample_size(&inferrer->sample) < MAX_SAMPLED_PATHS / 2;
    if (inferrer->is_started)
        fade_sample(inferrer, next.rows);
    return TARN_OK;
}

const tarn_type *tarn_variant_inferrer_type(const tarn_variant_inferrer *inferrer, size_t column)
{
    if (!inferrer || !inferrer->last.types || column >= inferrer->columns)
        return NULL;
    return inferrer->last.types[column];
}
