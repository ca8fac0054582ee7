/*
 * tarn_scan, as DuckDB runs a query. The table is planned when the query starts, so a prepared
 * statement sees new commits. Each of DuckDB's threads then takes one split after another.
 */
#include "reader.h"

#include <stdlib.h>
#include <time.h>

/* A split with fewer rows is not worth threads of tarn's own. */
#define LARGE_SPLIT_ROWS 250000
/* How long a thread looks for matching rows before it lets DuckDB notice an interrupt. */
#define HEARTBEAT_SECONDS 0.1
/* A client's own thread takes 50 chunks before it returns to look for a signal. */
#define HEARTBEAT_CHUNKS 64

/* What the threads of one run share. */
typedef struct scan_run {
    extension_state *state;
    const scan_call *call;
    int64_t id; /* in the log */
    tarn_filter *filter;
    tarn_select *select;
    tarn_plan *plan;
    idx_t *columns; /* of the batches, for each that DuckDB asked for */
    idx_t column_count;
    uint32_t threads_per_split;
    atomic_size_t next_split;
} scan_run;

/* One thread's part. */
typedef struct split_reader {
    extension_state *state;
    int64_t run_id;
    size_t split;
    int heartbeats_due;
    tarn_scan *scan; /* NULL between splits */
    duckdb_v2_arrow_importer_handle importer;
    struct ArrowSchema schema; /* the importer's */
} split_reader;

/* ---- Starting a run ---- */

static void free_run(void *data)
{
    scan_run *run = data;

    tarn_plan_free(run->plan);
    tarn_select_free(run->select);
    tarn_filter_free(run->filter);
    free(run->columns);
    free(run);
}

static bool table_has_changed(const scan_call *call, tarn_error *err)
{
    return fail(err, TARN_ERR_CONFLICT,
                "the columns of %s.%s have changed since the query was prepared; prepare it again",
                call->object.database, call->object.name);
}

static bool has_columns(const tarn_type *row, const tarn_type *wanted)
{
    for (size_t i = 0; i < tarn_type_field_count(wanted); i++) {
        const tarn_field *field = tarn_type_field(wanted, i);
        const tarn_field *found = tarn_type_field(row, i);

        if (!found || strcmp(tarn_field_name(found), tarn_field_name(field)) != 0)
            found = tarn_type_find_field(row, tarn_field_name(field));
        if (!found || !tarn_type_equal(tarn_field_type(found), tarn_field_type(field)))
            return false;
    }
    return true;
}

static bool plan_run(scan_run *run, tarn_error *err)
{
    const scan_call *call = run->call;
    tarn_plan_options options = TARN_INIT(tarn_plan_options);

    if (!pushdown_make_filter(&call->pushed, call->where, &run->filter, err))
        return false;
    options.filter = run->filter;
    options.snapshot = call->snapshot;
    options.tag = call->tag;
    if (tarn_plan_create(call->table, &options, &run->plan, err) != TARN_OK)
        return false;
    if (!call->select &&
        !has_columns(tarn_schema_row_type(tarn_plan_schema(run->plan)), call->columns))
        return table_has_changed(call, err);
    return scan_log_start(&run->state->scans, tarn_options_get(call->arguments, "name"),
                          run->filter, run->plan, &run->id, err);
}

/* Read only the columns that DuckDB asked for. */
static bool select_columns(scan_run *run, tarn_error *err)
{
    tarn_expr **items = (tarn_expr **)calloc(run->column_count, sizeof(tarn_expr *));
    tarn_filter_builder *builder = NULL;
    bool ok = (items || out_of_memory(err)) && tarn_filter_builder_new(&builder, err) == TARN_OK;

    for (idx_t i = 0; ok && i < run->column_count; i++) {
        const tarn_field *field = tarn_type_field(run->call->columns, run->columns[i]);

        items[i] = tarn_expr_column(builder, tarn_field_name(field));
        run->columns[i] = i;
    }
    ok = ok && tarn_filter_builder_finish_select(builder, items, NULL, run->column_count,
                                                 &run->select, err) == TARN_OK;
    tarn_filter_builder_free(builder);
    free((void *)items);
    return ok;
}

static bool choose_columns(scan_run *run, duckdb_v2_table_function_init_global_info_handle info,
                           tarn_error *err)
{
    if (!DUCK(err, table_function_init_global_get_column_count, info, &run->column_count))
        return false;
    run->columns = calloc(run->column_count, sizeof *run->columns);
    if (!run->columns)
        return out_of_memory(err);
    for (idx_t i = 0; i < run->column_count; i++) {
        if (!DUCK(err, table_function_init_global_get_column_index, info, i, &run->columns[i]))
            return false;
    }
    return run->call->select || select_columns(run, err);
}

/* With fewer splits than DuckDB has threads, tarn's own threads make up the number. */
static bool share_threads(scan_run *run, duckdb_v2_table_function_init_global_info_handle info,
                          duck_context context, tarn_error *err)
{
    size_t splits = tarn_plan_split_count(run->plan);
    duckdb_v2_config_handle config;
    DUCKDB_V2_SETTING_SCOPE scope;
    duck_value setting = NULL;
    uint32_t threads = 1;
    bool ok = DUCK(err, context_get_config, context, &config) &&
              DUCK(err, config_get_option_value, config, DUCK_TEXT("threads"), &setting, &scope) &&
              DUCK(err, value_get_uint, setting, &threads) &&
              DUCK(err, table_function_init_global_set_max_threads, info, splits ? splits : 1);

    duckdb_v2_value_destroy(&setting);
    run->threads_per_split = splits && threads > splits ? (uint32_t)(threads / splits) : 1;
    return ok;
}

static bool start_run(duckdb_v2_table_function_init_global_info_handle info, duck_context context,
                      tarn_error *err)
{
    void *call;

    if (!DUCK(err, table_function_init_global_get_bind_data, info, &call))
        return false;

    scan_run *run = calloc(1, sizeof *run);

    if (!run)
        return out_of_memory(err);
    run->call = call;
    run->state = run->call->state;
    if (plan_run(run, err) && choose_columns(run, info, err) &&
        share_threads(run, info, context, err) &&
        DUCK(err, table_function_init_global_set_global_state, info,
             &(duckdb_v2_opaque){run, free_run, NULL}))
        return true;
    free_run(run);
    return false;
}

static void on_start(duckdb_v2_table_function_init_global_info_handle info, duck_context context,
                     duck_error *slot)
{
    tarn_error err;

    if (!start_run(info, context, &err))
        duck_report(&err, slot);
}

/* ---- Splits ---- */

static void close_split(split_reader *reader)
{
    if (!reader->scan)
        return;
    scan_log_add(&reader->state->scans, reader->run_id, tarn_scan_get_stats(reader->scan));
    tarn_scan_free(reader->scan);
    reader->scan = NULL;
}

static void close_importer(split_reader *reader)
{
    duckdb_v2_arrow_importer_destroy(&reader->importer);
    if (reader->schema.release)
        reader->schema.release(&reader->schema);
}

static void free_reader(void *data)
{
    split_reader *reader = data;

    close_split(reader);
    close_importer(reader);
    state_release(reader->state);
    free(reader);
}

static bool is_large(const tarn_split *split)
{
    for (size_t i = 0; i < split->file_count; i++) {
        if (split->files[i]->rows >= LARGE_SPLIT_ROWS)
            return true;
    }
    return false;
}

static bool open_split(split_reader *reader, const scan_run *run, tarn_error *err)
{
    const scan_call *call = run->call;
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn_scan *scan;

    options.select = call->select;
    options.select_list = run->select;
    /* Where no heartbeat can be sent, DuckDB drops the rows, so that it can be interrupted. */
    options.filter = call->pushed.rejects_nulls ? run->filter : call->where;
    options.threads =
        is_large(tarn_plan_split(run->plan, reader->split)) ? run->threads_per_split : 1;
    if (tarn_scan_split(call->table, run->plan, reader->split, &options, &scan, err) != TARN_OK)
        return false;
    if (call->select && !tarn_type_equal(tarn_scan_type(scan), call->columns)) {
        tarn_scan_free(scan);
        return table_has_changed(call, err);
    }
    reader->scan = scan;
    return true;
}

static bool have_same_encodings(const struct ArrowSchema *a, const struct ArrowSchema *b)
{
    for (int64_t i = 0; i < a->n_children; i++) {
        if (!a->children[i]->dictionary != !b->children[i]->dictionary)
            return false;
    }
    return true;
}

/* An importer has one schema, and strings come with a dictionary in only some batches. */
static bool fit_importer(split_reader *reader, struct ArrowSchema *schema, duck_context context,
                         duckdb_v2_data_chunk_handle output, tarn_error *err)
{
    idx_t capacity;

    if (reader->importer && have_same_encodings(&reader->schema, schema)) {
        schema->release(schema);
        return true;
    }
    close_importer(reader);
    reader->schema = *schema;
    return DUCK(err, data_chunk_get_capacity, output, &capacity) &&
           DUCK(err, arrow_importer_create, context, &reader->schema, capacity, &reader->importer);
}

/* DuckDB would take a file that is not found for an error of its catalog. */
static bool scan_failed(tarn_error *err)
{
    if (err->status == TARN_ERR_NOT_FOUND)
        err->status = TARN_ERR_IO;
    return false;
}

/* Hand the split's next batch to the importer, or close the split at its end. */
static bool import_batch(split_reader *reader, duck_context context,
                         duckdb_v2_data_chunk_handle output, tarn_error *err)
{
    struct ArrowSchema schema;
    struct ArrowArray batch;

    if (tarn_scan_next_arrow(reader->scan, &schema, &batch, err) != TARN_OK)
        return scan_failed(err);
    if (!batch.release) {
        close_split(reader);
        return true;
    }

    bool ok = fit_importer(reader, &schema, context, output, err) &&
              DUCK(err, arrow_importer_append, reader->importer, &batch, true, true);

    if (batch.release)
        batch.release(&batch);
    return ok;
}

/* ---- Rows ---- */

/* This destroys `rows`. Nothing is copied. */
static bool send_rows(const scan_run *run, duckdb_v2_data_chunk_handle rows,
                      duckdb_v2_data_chunk_handle output, tarn_error *err)
{
    bool ok = true;

    for (idx_t i = 0; ok && i < run->column_count; i++) {
        duckdb_v2_vector_handle source;
        duckdb_v2_vector_handle target;

        ok = DUCK(err, data_chunk_get_vector, rows, run->columns[i], &source) &&
             DUCK(err, data_chunk_get_vector, output, i, &target) &&
             DUCK(err, vector_reference, target, source);
    }
    duckdb_v2_data_chunk_destroy(&rows);
    return ok;
}

/*
 * DuckDB notices an interrupt only between chunks, and takes an empty chunk for the end. So a long
 * search that finds nothing sends a row of NULLs, which DuckDB's filter is known to reject.
 */
static bool send_heartbeat(const scan_run *run, duckdb_v2_data_chunk_handle output, tarn_error *err)
{
    bool ok = true;

    for (idx_t i = 0; ok && i < run->column_count; i++) {
        duckdb_v2_vector_handle vector;

        ok = DUCK(err, data_chunk_get_vector, output, i, &vector) &&
             DUCK(err, vector_set_size, vector, 1) && DUCK(err, vector_set_null, vector, 0);
    }
    return ok;
}

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool read_rows(split_reader *reader, scan_run *run, duck_context context,
                      duckdb_v2_data_chunk_handle output, tarn_error *err)
{
    double deadline = seconds_now() + HEARTBEAT_SECONDS;

    for (;;) {
        duckdb_v2_data_chunk_handle rows = NULL;

        if (reader->importer && !DUCK(err, arrow_importer_next_chunk, reader->importer, &rows))
            return false;
        if (rows)
            return send_rows(run, rows, output, err);
        if (reader->heartbeats_due) {
            reader->heartbeats_due--;
            return send_heartbeat(run, output, err);
        }
        if (!reader->scan) {
            size_t split = atomic_fetch_add(&run->next_split, 1);

            if (split >= tarn_plan_split_count(run->plan))
                return true;
            reader->split = split;
            if (!open_split(reader, run, err))
                return false;
        }
        if (!import_batch(reader, context, output, err))
            return false;
        /* Only at the end of a split: a chunk must bear the number of one that this thread took. */
        if (!reader->scan && run->call->pushed.rejects_nulls && seconds_now() > deadline)
            reader->heartbeats_due = HEARTBEAT_CHUNKS;
    }
}

static bool start_reader(duckdb_v2_table_function_init_local_info_handle info, tarn_error *err)
{
    void *data;

    if (!DUCK(err, table_function_init_local_get_global_state, info, &data))
        return false;

    const scan_run *run = data;
    split_reader *reader = malloc(sizeof *reader);

    if (!reader)
        return out_of_memory(err);
    *reader = (split_reader){.state = state_retain(run->state), .run_id = run->id};
    if (DUCK(err, table_function_init_local_set_local_state, info,
             &(duckdb_v2_opaque){reader, free_reader, NULL}))
        return true;
    free_reader(reader);
    return false;
}

static void on_new_thread(duckdb_v2_table_function_init_local_info_handle info,
                          duck_context context, duck_error *slot)
{
    tarn_error err;

    (void)context;
    if (!start_reader(info, &err))
        duck_report(&err, slot);
}

static void on_read(duckdb_v2_table_function_exec_info_handle info, duck_context context,
                    duck_error *slot)
{
    duckdb_v2_data_chunk_handle output;
    void *run;
    void *reader;
    tarn_error err;

    if (!DUCK(&err, table_function_exec_get_global_state, info, &run) ||
        !DUCK(&err, table_function_exec_get_local_state, info, &reader) ||
        !DUCK(&err, table_function_exec_get_output_chunk, info, &output) ||
        !read_rows(reader, run, context, output, &err))
        duck_report(&err, slot);
}

/* With the split's number, DuckDB keeps the rows in order however many threads read them. */
static void on_ask_order(duckdb_v2_table_function_partition_data_info_handle info,
                         duck_context context, duck_error *slot)
{
    void *reader;
    tarn_error err;

    (void)context;
    if (!DUCK(&err, table_function_partition_data_get_local_state, info, &reader) ||
        !DUCK(&err, table_function_partition_data_set_batch_index, info,
              ((split_reader *)reader)->split))
        duck_report(&err, slot);
}

static double fraction_done(scan_run *run)
{
    size_t count = run ? tarn_plan_split_count(run->plan) : 0;

    /* Splits are counted as they are taken, so stay short of the end. */
    return count ? (double)atomic_load(&run->next_split) / (double)(count + 1) : 0;
}

static void on_ask_progress(duckdb_v2_table_function_progress_info_handle info,
                            duck_context context, duck_error *slot)
{
    void *run;
    tarn_error err;

    (void)context;
    if (!DUCK(&err, table_function_progress_get_global_state, info, &run) ||
        !DUCK(&err, table_function_progress_set_progress, info, fraction_done(run)))
        duck_report(&err, slot);
}

bool reader_set_callbacks(duckdb_v2_table_function_handle function, tarn_error *err)
{
    return DUCK(err, table_function_set_projection_pushdown, function, true) &&
           DUCK(err, table_function_set_init_global_callback, function, on_start) &&
           DUCK(err, table_function_set_init_local_callback, function, on_new_thread) &&
           DUCK(err, table_function_set_exec_callback, function, on_read) &&
           DUCK(err, table_function_set_partition_data_callback, function, on_ask_order) &&
           DUCK(err, table_function_set_progress_callback, function, on_ask_progress);
}
