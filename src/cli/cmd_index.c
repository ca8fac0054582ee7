/* tarn index: record files' shredding schemas and statistics, once or as commits come. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include <tarn/index.h>

#include "cli/data_files.h"
#include "cli/index_status.h"

#define DEFAULT_INTERVAL_SECONDS 2
#define MAX_INTERVAL_SECONDS 86400
#define NAPS_PER_SECOND 10

typedef struct index_run {
    cli_call *call;
    tarn_catalog *catalog;
    tarn_index_options options;
    bool is_watching;
    json_t *reports;   /* of this round, for --json */
    json_t *warned;    /* the messages given so far, so that a watch does not repeat them */
    json_t *snapshots; /* by database and table: the one last reported */
    bool has_failed;
    bool only_looks; /* for --status */
    cli_grid statuses;
    int64_t files_outdated;
} index_run;

static void warn_once(index_run *run, const char *message)
{
    run->has_failed = true;
    if (json_object_get(run->warned, message))
        return;
    /* Without memory to note it, it is only said again. */
    (void)json_object_set_new_nocheck(run->warned, message, json_true());
    cli_warn("%s", message);
}

static void on_unreadable(void *context, const char *path, const char *message)
{
    char text[sizeof(tarn_error)];
    bool names_file = strstr(message, path) != NULL;

    (void)snprintf(text, sizeof text, "not indexed: %s%s%s", names_file ? "" : path,
                   names_file ? "" : ": ", message);
    warn_once(context, text);
}

static json_t *report_to_json(const char *database, const char *name,
                              const tarn_index_report *report)
{
    return json_pack("{s:o, s:o, s:o, s:I, s:I, s:I, s:I, s:I}", "database",
                     cli_json_text(database), "table", cli_json_text(name), "snapshot",
                     report->snapshot ? json_integer(report->snapshot) : json_null(), "files_total",
                     (json_int_t)report->files_total, "files_deep", (json_int_t)report->files_deep,
                     "files_indexed", (json_int_t)report->files_indexed, "files_unreadable",
                     (json_int_t)report->files_unreadable, "files_forgotten",
                     (json_int_t)report->files_forgotten);
}

static void print_report(const char *database, const char *name, const tarn_index_report *report)
{
    char unreadable[64] = "", forgotten[64] = "";

    if (report->files_unreadable)
        (void)snprintf(unreadable, sizeof unreadable, ", could not read %s",
                       cli_count((uint64_t)report->files_unreadable).text);
    if (report->files_forgotten)
        (void)snprintf(forgotten, sizeof forgotten, ", forgot %s",
                       cli_count((uint64_t)report->files_forgotten).text);
    cli_say("%s.%s: indexed %s file%s%s%s; %s of %s have deep statistics.", database, name,
            cli_count((uint64_t)report->files_indexed).text, cli_plural(report->files_indexed),
            unreadable, forgotten, cli_count((uint64_t)report->files_deep).text,
            cli_count((uint64_t)report->files_total).text);
}

/* A watch reports a table when it is first seen, and then only when something has happened. */
static bool is_news(index_run *run, const char *database, const char *name,
                    const tarn_index_report *report)
{
    if (!json_object_get(run->snapshots, database))
        (void)json_object_set_new_nocheck(run->snapshots, database, json_object());

    json_t *tables = json_object_get(run->snapshots, database);
    const json_t *last = json_object_get(tables, name);
    bool is_new_snapshot = !last || json_integer_value(last) != report->snapshot;

    (void)json_object_set_new_nocheck(tables, name, json_integer(report->snapshot));
    return is_new_snapshot || report->files_indexed || report->files_forgotten;
}

static void show_report(index_run *run, const char *database, const char *name,
                        const tarn_index_report *report)
{
    if (!is_news(run, database, name, report))
        return;
    if (run->call->json)
        cli_json_append(&run->reports, report_to_json(database, name, report));
    else
        print_report(database, name, report);
}

static tarn_status note_status(index_run *run, const tarn_table *table, tarn_error *err)
{
    tarn_index_status_options options = TARN_INIT(tarn_index_status_options);
    tarn_index_status found = TARN_INIT(tarn_index_status);
    tarn_status status;

    options.progress = run->options.progress;
    status = tarn_index_get_status(table, &options, &found, err);
    cli_progress_clear();
    if (status != TARN_OK)
        return status;
    if (run->call->json)
        cli_json_append(&run->reports, cli_index_status_json(table, &found));
    else
        cli_index_status_row(&run->statuses, table, &found);
    run->files_outdated += found.files_outdated;
    return TARN_OK;
}

static tarn_status update_table(index_run *run, const tarn_table *table, tarn_error *err)
{
    tarn_index_report *report;
    tarn_status status = tarn_index_update(table, &run->options, &report, err);

    cli_progress_clear();
    if (status == TARN_OK)
        show_report(run, tarn_table_database(table), tarn_table_name(table), report);
    tarn_free(report);
    return status;
}

static tarn_status index_table(index_run *run, const tarn_table *table, tarn_error *err)
{
    return run->only_looks ? note_status(run, table, err) : update_table(run, table, err);
}

/* Whether a failure with one table says nothing about the others. */
static bool is_local(tarn_status status)
{
    return status == TARN_ERR_CORRUPT || status == TARN_ERR_IO || status == TARN_ERR_LIMIT ||
           status == TARN_ERR_CONFLICT || status == TARN_ERR_LOCK_TIMEOUT;
}

/* A format or object table has no snapshots, so nobody expects it to be indexed. */
static bool is_of_another_type(const tarn_table *table)
{
    const char *type = table ? tarn_schema_option(tarn_table_schema(table), "type") : NULL;

    return type && strcasecmp(type, "table") != 0 && strcasecmp(type, "materialized-table") != 0;
}

/* A table whose index is current gives the library no occasion to notice. */
static tarn_status check_interrupted(tarn_error *err)
{
    return cli_interrupted() ? cli_fail(err, TARN_ERR_CANCELLED, "cancelled while indexing")
                             : TARN_OK;
}

static tarn_status index_named(index_run *run, const char *database, const char *name,
                               tarn_error *err)
{
    tarn_table *table;
    tarn_status status = tarn_table_open(run->catalog, database, name, &table, err);

    if (status == TARN_OK)
        status = index_table(run, table, err);
    if (is_local(status) || (status == TARN_ERR_UNSUPPORTED && !is_of_another_type(table)))
        warn_once(run, err->message);
    tarn_table_free(table);
    /* A table that was dropped meanwhile, or that tarn cannot index, is passed over. */
    if (is_local(status) || status == TARN_ERR_NOT_FOUND || status == TARN_ERR_UNSUPPORTED)
        status = TARN_OK;
    return status == TARN_OK ? check_interrupted(err) : status;
}

/* `tables` has a list for each database, which is NULL if it was dropped meanwhile. */
static tarn_status index_listed(index_run *run, const tarn_names *databases, tarn_names **tables,
                                size_t count, tarn_error *err)
{
    const char **owners = (const char **)calloc(count + 1, sizeof *owners);
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    tarn_index_report **idle = (tarn_index_report **)calloc(count + 1, sizeof(tarn_index_report *));
    tarn_status status = TARN_OK;

    if (!owners || !names || !idle) {
        status = cli_out_of_memory(err);
        goto done;
    }
    for (size_t d = 0, at = 0; d < tarn_names_count(databases); d++) {
        for (size_t i = 0; i < tarn_names_count(tables[d]); i++, at++) {
            owners[at] = tarn_names_get(databases, d);
            names[at] = tarn_names_get(tables[d], i);
        }
    }
    if (!run->only_looks)
        status = tarn_index_find_idle(run->catalog, owners, names, count, &run->options, idle, err);
    cli_progress_clear();
    for (size_t i = 0; i < count; i++) {
        if (status == TARN_OK && idle[i])
            show_report(run, owners[i], names[i], idle[i]);
        else if (status == TARN_OK)
            status = index_named(run, owners[i], names[i], err);
        tarn_free(idle[i]);
    }
done:
    free((void *)owners);
    free((void *)names);
    free((void *)idle);
    return status == TARN_OK ? check_interrupted(err) : status;
}

static tarn_status index_databases(index_run *run, const tarn_names *databases, tarn_error *err)
{
    size_t database_count = tarn_names_count(databases), count = 0;
    tarn_names **tables = (tarn_names **)calloc(database_count + 1, sizeof(tarn_names *));
    tarn_status status = TARN_OK;

    if (!tables)
        return cli_out_of_memory(err);
    for (size_t i = 0; status == TARN_OK && i < database_count; i++) {
        status = tarn_table_list(run->catalog, tarn_names_get(databases, i), NULL, &tables[i], err);
        count += tarn_names_count(tables[i]);
        if (status == TARN_OK || status == TARN_ERR_NOT_FOUND)
            status = check_interrupted(err);
    }
    if (status == TARN_OK)
        status = index_listed(run, databases, tables, count, err);
    for (size_t i = 0; i < database_count; i++)
        tarn_names_free(tables[i]);
    free((void *)tables);
    return status;
}

static tarn_status index_all(index_run *run, tarn_error *err)
{
    tarn_names *names = NULL;
    int64_t removed = 0;
    tarn_status status = tarn_database_list(run->catalog, NULL, &names, err);

    if (status == TARN_OK)
        status = index_databases(run, names, err);
    tarn_names_free(names);
    if (status == TARN_OK && !run->only_looks)
        status = tarn_index_prune(run->catalog, &removed, err);
    if (removed)
        cli_note("Removed the index of %s dropped table%s.", cli_count((uint64_t)removed).text,
                 cli_plural(removed));
    return status;
}

/* A watch prints a line of JSON for each report, as it comes. */
static tarn_status print_reports(index_run *run, tarn_error *err)
{
    if (!run->reports)
        return cli_out_of_memory(err);
    if (!run->is_watching)
        return cli_print_json(
            json_incref(run->call->operand_count ? json_array_get(run->reports, 0) : run->reports),
            err);
    for (size_t i = 0; i < json_array_size(run->reports); i++) {
        char *line = json_dumps(json_array_get(run->reports, i), 0);

        if (!line)
            return cli_out_of_memory(err);
        cli_print_json_line(line);
        free(line);
    }
    return TARN_OK;
}

static tarn_status run_round(index_run *run, tarn_error *err)
{
    tarn_table *table = NULL;
    tarn_status status;

    run->reports = json_array();
    if (run->call->operand_count) {
        status = cli_open_table(run->call, run->call->operands[0], &table, err);
        if (status == TARN_OK)
            status = index_table(run, table, err);
    } else {
        status = index_all(run, err);
    }
    if (status == TARN_OK && run->call->json)
        status = print_reports(run, err);
    else if (status == TARN_OK && run->only_looks)
        status = cli_grid_print(&run->statuses, err);
    if (status == TARN_OK && run->files_outdated)
        cli_note("An older tarn indexed %s file%s; `tarn index` adds the newer statistics.",
                 cli_count((uint64_t)run->files_outdated).text, cli_plural(run->files_outdated));
    cli_grid_free(&run->statuses);
    tarn_table_free(table);
    json_decref(run->reports);
    return status;
}

/* After the first round, a failure may pass, so it is a warning. Ctrl-C is the way to stop. */
static tarn_status watch(index_run *run, int64_t interval, tarn_error *err)
{
    const struct timespec nap = {0, 1000000000 / NAPS_PER_SECOND};
    tarn_status status = run_round(run, err);

    run->options.rebuild = false;
    while (status == TARN_OK && !cli_interrupted()) {
        if (fflush(stdout) != 0)
            return cli_fail(err, TARN_ERR_IO, "cannot write to standard output");
        for (int64_t naps = 0; naps < interval * NAPS_PER_SECOND && !cli_interrupted(); naps++)
            nanosleep(&nap, NULL);
        status = cli_interrupted() ? TARN_OK : run_round(run, err);
        if (status != TARN_OK && status != TARN_ERR_CANCELLED && status != TARN_ERR_VERSION) {
            warn_once(run, err->message);
            status = TARN_OK;
        }
    }
    return status == TARN_ERR_CANCELLED ? TARN_OK : status;
}

static tarn_status run_index(cli_call *call, tarn_error *err)
{
    index_run run = {call, .options = TARN_INIT(tarn_index_options),
                     .is_watching = cli_has(call, "watch"), .only_looks = cli_has(call, "status"),
                     .statuses.headers = CLI_INDEX_STATUS_HEADERS};
    int64_t interval = DEFAULT_INTERVAL_SECONDS;
    tarn_status status;

    if (call->operand_count ? cli_has(call, "all") : !cli_has(call, "all") && !run.only_looks)
        return cli_fail(err, TARN_ERR_INVALID, "give either a table or --all");
    if (run.only_looks && (run.is_watching || cli_has(call, "deep") || cli_has(call, "rebuild")))
        return cli_fail(err, TARN_ERR_INVALID,
                        "--status changes nothing, so it takes no --deep, --rebuild or --watch");
    if (cli_has(call, "interval") && !run.is_watching)
        return cli_fail(err, TARN_ERR_INVALID, "--interval needs --watch");
    status = cli_integer(call, "interval", 1, MAX_INTERVAL_SECONDS, &interval, err);
    if (status == TARN_OK)
        status = cli_threads(call, &run.options.threads, err);
    if (status == TARN_OK)
        status = cli_catalog(call, &run.catalog, err);
    if (status != TARN_OK)
        return status;
    run.options.deep = cli_has(call, "deep");
    run.options.rebuild = cli_has(call, "rebuild");
    run.options.progress = cli_progress();
    run.options.unreadable = on_unreadable;
    run.options.unreadable_context = &run;
    run.warned = json_object();
    run.snapshots = json_object();
    status = run.is_watching ? watch(&run, interval, err) : run_round(&run, err);
    if (run.has_failed && !run.is_watching)
        call->exit_code = 1;
    json_decref(run.warned);
    json_decref(run.snapshots);
    return status;
}

const cli_command cli_index_commands[] = {
    {"index", "DB.T|--all", 0, 1, "record how files are shredded and what is in them",
     "Only files that the index lacks are read, and work is kept as it goes, so an interrupted run "
     "resumes. A file that cannot be read is reported and stays unknown, and the exit code is 1.",
     "tarn index shop.events --deep\ntarn index --all --deep --watch\ntarn index --status",
     (const cli_flag[]){
         {"all", NULL, "index every table, and remove the indexes of dropped ones", false},
         {"deep", NULL, "read the values, to skip on paths that are not shredded", false},
         {"rebuild", NULL, "discard what is recorded and start again", false},
         {"status", NULL, "only show how far behind and how large each index is", false},
         {"watch", NULL, "keep up with new commits until interrupted", false},
         {"interval", "SECONDS", "how often --watch looks (default: 2)", false},
         CLI_THREADS,
         {0}},
     run_index},
    {0}};
