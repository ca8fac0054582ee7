#include "plan/plan.h"

#include <stdlib.h>

#include "base/sized.h"
#include "paimon/table_options.h"
#include "plan/splits.h"

#define MAX_ATTEMPTS 3

struct tarn_plan {
    atomic_size_t other_owners;
    file_list files;
    merge_rule rule;
    const bucket_lookup *lookup; /* or NULL */
    split_list splits;
    tarn_plan_term *terms; /* when explaining */
};

static tarn_status use_filter(tarn_plan *plan, const tarn_filter *filter, tarn_error *err)
{
    file_list *files = &plan->files;
    tarn__arena *arena = &files->state.arena;
    const bound_filter *bound;
    tarn_status status =
        tarn__filter_bind(arena, filter, files->state.read->schema->row, &bound, err);

    files->filter = bound;
    if (status == TARN_OK)
        status = tarn__pruner_new(bound, &files->state, files->explains, &files->pruner, err);
    if (status == TARN_OK)
        status =
            tarn__bucket_lookup_new(arena, files->state.read->schema, bound, &plan->lookup, err);
    if (status != TARN_OK || !files->explains)
        return status;
    files->tallies = tarn__arena_calloc(arena, bound->term_count, sizeof *files->tallies);
    plan->terms = tarn__arena_calloc(arena, bound->term_count, sizeof *plan->terms);
    if (!files->tallies || !plan->terms)
        return tarn__out_of_memory(err);
    files->term_count = bound->term_count;
    for (size_t i = 0; i < bound->term_count; i++)
        plan->terms[i] = (tarn_plan_term){bound->terms[i].text, &files->tallies[i]};
    return TARN_OK;
}

/* After a rollback past a replace, a filter could rule out the old files before they are seen. */
static tarn_status check_snapshot_schema(table_state *state, tarn_error *err)
{
    const file_schema *schema;

    if (state->snapshot.total_rows <= 0 || state->snapshot.schema_id == state->read->schema->id)
        return TARN_OK;
    tarn_status status = tarn__state_schema(state, state->snapshot.schema_id, &schema, err);

    return status == TARN_OK ? tarn__state_check_life(state, schema, err) : status;
}

static tarn_status fill_plan(tarn_plan *plan, const tarn_table *table,
                             const tarn_plan_options *options, tarn_error *err)
{
    file_list *files = &plan->files;
    tarn_status status =
        tarn__state_open(table, options->snapshot, options->tag, &files->state, err);

    files->explains = options->explain;
    files->ignores_index = options->ignore_index;
    files->progress = options->progress;
    if (status == TARN_OK)
        status = tarn__read_rules(files, &plan->rule, err);
    /* Java goes back in time with today's options, which may send it to other rows. */
    if (status == TARN_OK && files->state.newest != files->state.read &&
        !files->state.newest->is_of_another_life)
        status = tarn__options_check(files->state.newest->schema, USE_PLAN, err);
    if (status == TARN_OK && options->filter)
        status = check_snapshot_schema(&files->state, err);
    if (status == TARN_OK && options->filter)
        status = use_filter(plan, options->filter, err);
    if (status == TARN_OK)
        status = tarn__file_list_fill(files, err);
    return status == TARN_OK
               ? tarn__make_splits(files, plan->rule, plan->lookup, &plan->splits, err)
               : status;
}

tarn_status tarn_plan_create(const tarn_table *table, const tarn_plan_options *options,
                             tarn_plan **out, tarn_error *err)
{
    tarn_plan_options wanted;
    bool is_worth_retrying = true;
    tarn_status status;

    if (out)
        *out = NULL;
    if (!table || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "plan: table or out is NULL");
    status = tarn__copy_sized(&wanted, sizeof wanted, options, err);
    if (status != TARN_OK)
        return status;
    for (unsigned tries = 0; tries < MAX_ATTEMPTS && is_worth_retrying; tries++) {
        tarn_plan *plan = calloc(1, sizeof *plan);

        status = plan ? fill_plan(plan, table, &wanted, err) : tarn__out_of_memory(err);
        if (status == TARN_OK) {
            *out = plan;
            return TARN_OK;
        }
        if (!plan)
            break;
        status = tarn__state_explain(&plan->files.state, status, err);
        /* A file may have been missing only while the table was away under another name. */
        is_worth_retrying =
            (tries == 0 && (status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT)) ||
            (!wanted.snapshot && !wanted.tag && tarn__state_expired(&plan->files.state, status));
        tarn_plan_free(plan);
    }
    return tarn__about_table(table, status, err);
}

void tarn_plan_free(tarn_plan *plan)
{
    if (!plan || atomic_fetch_sub(&plan->other_owners, 1) != 0)
        return;
    tarn__file_list_free(&plan->files);
    free(plan);
}

tarn_plan *tarn__plan_share(const tarn_plan *plan)
{
    tarn_plan *shared = (tarn_plan *)plan;

    atomic_fetch_add(&shared->other_owners, 1);
    return shared;
}

bool tarn__plan_file_only_hides(const tarn_plan *plan, const tarn_file *file)
{
    return plan->rule == MERGE_ONE_WINS && ((const listed_file *)file)->pruning.term != NO_TERM;
}

table_state *tarn__plan_state(tarn_plan *plan)
{
    return &plan->files.state;
}

manifest_entry tarn__plan_file_entry(const tarn_file *file)
{
    const listed_file *listed = (const listed_file *)file;

    return (manifest_entry){.partition = listed->partition,
                            .bucket = file->bucket,
                            .file_name = {listed->name, strlen(listed->name)},
                            .row_count = file->rows};
}

int64_t tarn_plan_snapshot(const tarn_plan *plan)
{
    return plan ? plan->files.state.snapshot.id : 0;
}

const char *tarn_plan_base_manifest_list(const tarn_plan *plan)
{
    return tarn_plan_snapshot(plan) ? plan->files.state.snapshot.base_list : NULL;
}

const char *tarn_plan_delta_manifest_list(const tarn_plan *plan)
{
    return tarn_plan_snapshot(plan) ? plan->files.state.snapshot.delta_list : NULL;
}

const tarn_schema *tarn_plan_schema(const tarn_plan *plan)
{
    return plan ? plan->files.state.read->schema : NULL;
}

int64_t tarn_plan_files_total(const tarn_plan *plan)
{
    return plan ? plan->files.files_total : 0;
}

size_t tarn_plan_split_count(const tarn_plan *plan)
{
    return plan ? plan->splits.split_count : 0;
}

const tarn_split *tarn_plan_split(const tarn_plan *plan, size_t index)
{
    return index < tarn_plan_split_count(plan) ? &plan->splits.splits[index] : NULL;
}

size_t tarn_plan_file_count(const tarn_plan *plan)
{
    return plan ? plan->splits.file_count : 0;
}

const tarn_file *tarn_plan_file(const tarn_plan *plan, size_t index)
{
    return index < tarn_plan_file_count(plan) ? plan->splits.files[index] : NULL;
}

const char *tarn_plan_file_name(const tarn_plan *plan, size_t index)
{
    const listed_file *file = (const listed_file *)tarn_plan_file(plan, index);

    return file ? file->name : NULL;
}

const char *tarn_plan_warning(const tarn_plan *plan)
{
    return plan ? plan->files.warning : NULL;
}

tarn_remedy tarn_plan_warning_remedy(const tarn_plan *plan)
{
    return plan ? plan->files.warning_remedy : TARN_REMEDY_NONE;
}

const char *tarn_plan_hint(const tarn_plan *plan)
{
    return plan ? plan->files.hint : NULL;
}

size_t tarn_plan_term_count(const tarn_plan *plan)
{
    return plan ? plan->files.term_count : 0;
}

const tarn_plan_term *tarn_plan_term_at(const tarn_plan *plan, size_t index)
{
    return index < tarn_plan_term_count(plan) ? &plan->terms[index] : NULL;
}

const tarn_plan_tally *tarn_plan_reason_tally(const tarn_plan *plan, tarn_plan_reason reason)
{
    if (!plan || !plan->files.explains || (unsigned)reason >= REASON_COUNT)
        return NULL;
    return &plan->splits.reasons[reason];
}
