/* The commands that append to a table: `load` and `files add`. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tarn/write.h>

#include "cli/objects.h"
#include "cli/remedies.h"

#define MAX_BAD_RECORDS_SHOWN 10
#define INTERRUPT_CHECK_MILLIS 200
#define MAX_LOAD_THREADS 256
#define LARGE_BLOCK_SIZE (1 << 20)

/* ---- What both commands do ---- */

/*
 * glibc keeps freed blocks for each thread, and an object store is reached by many threads. That
 * nearly doubles the peak. Mapping large blocks afresh costs little beside the network.
 */
static void limit_kept_memory(const cli_call *call, const tarn_table *table)
{
    bool is_remote = strstr(tarn_table_path(table), "://") != NULL;

    for (size_t i = 1; i < call->operand_count; i++)
        is_remote |= strstr(call->operands[i], "://") != NULL;
#ifdef M_MMAP_THRESHOLD
    if (is_remote)
        (void)mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_SIZE);
#endif
}

static tarn_status open_writer(cli_call *call, tarn_writer **out, tarn_error *err)
{
    tarn_write_options options = TARN_INIT(tarn_write_options);
    tarn_options *overrides = NULL;
    tarn_table *table = NULL;
    int64_t threads = 0;
    tarn_status status =
        cli_integer(call, "rows-per-file", 1, INT64_MAX, &options.rows_per_file, err);

    if (status == TARN_OK)
        status = cli_integer(call, "threads", 1, MAX_LOAD_THREADS, &threads, err);
    if (status == TARN_OK)
        status = cli_pairs(call, "option", &overrides, err);
    if (status == TARN_OK)
        status = cli_open_table(call, call->operands[0], &table, err);
    if (status == TARN_OK) {
        limit_kept_memory(call, table);
        options.options = overrides;
        options.threads = (size_t)threads;
        options.progress = cli_progress();
        options.overwrite = cli_has(call, "overwrite");
        options.dry_run = cli_has(call, "dry-run");
        options.commit_id = cli_value(call, "commit-id");
        status = tarn_writer_open(table, &options, out, err);
    }
    tarn_table_free(table);
    tarn_options_free(overrides);
    return status;
}

/* What each operand stands for. The list of `-` is NULL. */
typedef struct input_lists {
    tarn_names **files;
    size_t count;
} input_lists;

/* All are found first, so that a mistyped name stops the command before it has done any work. */
static tarn_status find_inputs(const cli_call *call, tarn_writer *writer, bool takes_stdin,
                               input_lists *out, tarn_error *err)
{
    tarn_status status = TARN_OK;

    out->files = (tarn_names **)calloc(call->operand_count, sizeof(tarn_names *));
    if (!out->files)
        return cli_out_of_memory(err);
    out->count = call->operand_count - 1;
    for (size_t i = 0; status == TARN_OK && i < out->count; i++) {
        const char *operand = call->operands[i + 1];

        if (!takes_stdin || strcmp(operand, "-") != 0)
            status = tarn_writer_find_files(writer, operand, &out->files[i], err);
    }
    return status;
}

static void free_inputs(input_lists *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        tarn_names_free(inputs->files[i]);
    free((void *)inputs->files);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* The keys of a flag that was not given are left out. */
static json_t *result_json(const cli_call *call, const tarn_write_result *result)
{
    bool overwrites = cli_has(call, "overwrite");

    return json_pack("{so sI sI sI sI so* so* so* so*}", "snapshot",
                     result->snapshot_id ? json_integer(result->snapshot_id) : json_null(), "rows",
                     (json_int_t)result->rows, "files", (json_int_t)result->files, "bytes",
                     (json_int_t)result->bytes, "bad_records", (json_int_t)result->bad_records,
                     "rows_removed", overwrites ? json_integer(result->rows_removed) : NULL,
                     "files_removed", overwrites ? json_integer(result->files_removed) : NULL,
                     "dry_run", cli_has(call, "dry-run") ? json_true() : NULL, "committed_before",
                     cli_has(call, "commit-id") ? json_boolean(result->was_committed_before)
                                                : NULL);
}

static void print_summary(const cli_call *call, const tarn_write_result *result, const char *verb)
{
    const char *name = call->operands[0];
    bool is_dry_run = cli_has(call, "dry-run");

    if (result->was_committed_before) {
        cli_say("Snapshot %" PRId64 " has this commit id already, so %s is unchanged.",
                result->snapshot_id, name);
        return;
    }
    if (is_dry_run)
        cli_say("Would load %s row%s. %s is unchanged.", cli_count((uint64_t)result->rows).text,
                plural(result->rows), name);
    else if (result->snapshot_id == 0)
        cli_say("There were no rows, so %s is unchanged.", name);
    else
        cli_say("%s %s row%s in %s file%s (%s) as snapshot %" PRId64 " of %s.", verb,
                cli_count((uint64_t)result->rows).text, plural(result->rows),
                cli_count((uint64_t)result->files).text, plural(result->files),
                cli_bytes((uint64_t)result->bytes).text, result->snapshot_id, name);
    if (cli_has(call, "overwrite") && result->rows > 0)
        cli_say("That %s %s row%s in %s file%s.", is_dry_run ? "would remove" : "removed",
                cli_count((uint64_t)result->rows_removed).text, plural(result->rows_removed),
                cli_count((uint64_t)result->files_removed).text, plural(result->files_removed));
}

static tarn_status commit(const cli_call *call, tarn_writer *writer, const char *verb,
                          tarn_error *err)
{
    tarn_write_result result = TARN_INIT(tarn_write_result);
    tarn_status status = tarn_writer_commit(writer, &result, err);

    if (status != TARN_OK)
        return status;
    if (result.bad_records > 0)
        cli_warn("set %s bad record%s aside in %s", cli_count((uint64_t)result.bad_records).text,
                 plural(result.bad_records), cli_value(call, "skip-bad"));
    if (call->json)
        return cli_print_json(result_json(call, &result), err);
    print_summary(call, &result, verb);
    return TARN_OK;
}

/* ---- load ---- */

static tarn_status fail_file(const char *action, const char *path, tarn_error *err)
{
    tarn_status status = errno == ENOENT ? TARN_ERR_NOT_FOUND : TARN_ERR_IO;

    return cli_fail(err, status, "cannot %s %s: %s", action, path, strerror(errno));
}

typedef struct bad_file {
    const char *path;
    FILE *stream;
    size_t count;
} bad_file;

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_an_input(const input_lists *inputs, const char *path)
{
    struct stat target;
    struct stat input;

    if (stat(path, &target) != 0 || !S_ISREG(target.st_mode))
        return false;
    for (size_t i = 0; i < inputs->count; i++) {
        const tarn_names *files = inputs->files[i];

        if (!files && fstat(STDIN_FILENO, &input) == 0 && is_same_file(&input, &target))
            return true;
        for (size_t file = 0; file < tarn_names_count(files); file++)
            if (stat(tarn_names_get(files, file), &input) == 0 && is_same_file(&input, &target))
                return true;
    }
    return false;
}

/* It may be the only copy of an earlier load's records, or an input typed in the wrong place. */
static tarn_status keep_earlier_file(const input_lists *inputs, const char *path, tarn_error *err)
{
    size_t size = strlen(path) + sizeof "~";
    struct stat info;
    char *backup;
    tarn_status status = TARN_OK;

    if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
        return TARN_OK;
    backup = malloc(size);
    if (!backup)
        return cli_out_of_memory(err);
    (void)snprintf(backup, size, "%s~", path);
    if (is_an_input(inputs, backup))
        status = cli_fail(err, TARN_ERR_INVALID, "--skip-bad would overwrite the input %s", backup);
    else if (rename(path, backup) == 0)
        cli_warn("--skip-bad replaces %s; what it held is now in %s", path, backup);
    else
        status = fail_file("keep a copy of", path, err);
    free(backup);
    return status;
}

static tarn_status open_bad_file(const input_lists *inputs, bad_file *bad, tarn_error *err)
{
    tarn_status status;

    if (is_an_input(inputs, bad->path))
        return cli_fail(err, TARN_ERR_INVALID, "--skip-bad would overwrite the input %s",
                        bad->path);
    status = keep_earlier_file(inputs, bad->path, err);
    if (status != TARN_OK)
        return status;
    bad->stream = fopen(bad->path, "w");
    return bad->stream ? TARN_OK : fail_file("create", bad->path, err);
}

static tarn_status set_aside(void *user, const tarn_bad_record *record, tarn_error *err)
{
    bad_file *bad = user;

    if (bad->count++ < MAX_BAD_RECORDS_SHOWN)
        cli_warn("%s:%" PRId64 ":%" PRId64 ": %s%s", record->source, record->line, record->column,
                 record->message, cli_remedy_hint(record->remedy).text);
    if (fwrite(record->text.data, 1, record->text.size, bad->stream) != record->text.size ||
        fputc('\n', bad->stream) == EOF)
        return fail_file("write", bad->path, err);
    return TARN_OK;
}

/* It may be the only copy of those records, so it is safe before the rest is committed. */
static tarn_status sync_bad_file(const bad_file *bad, tarn_error *err)
{
    if (fflush(bad->stream) != 0 || (fsync(fileno(bad->stream)) != 0 && errno != EINVAL))
        return fail_file("write", bad->path, err);
    return TARN_OK;
}

typedef struct pipe_input {
    const char *name;
    int descriptor;
} pipe_input;

static tarn_status read_pipe(void *user, void *buffer, size_t capacity, size_t *size,
                             tarn_error *err)
{
    const pipe_input *input = user;
    struct pollfd waiting = {.fd = input->descriptor, .events = POLLIN};

    while (!cli_interrupted()) {
        int ready = poll(&waiting, 1, INTERRUPT_CHECK_MILLIS);
        ssize_t count = ready > 0 ? read(input->descriptor, buffer, capacity) : -1;

        if (count >= 0) {
            *size = (size_t)count;
            return TARN_OK;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return fail_file("read", input->name, err);
    }
    return cli_fail(err, TARN_ERR_CANCELLED, "interrupted");
}

static tarn_status load_list(tarn_writer *writer, const tarn_names *files,
                             const tarn_load_options *options, tarn_error *err)
{
    const char *path = tarn_names_get(files, 0);
    pipe_input input = {"<stdin>", STDIN_FILENO};
    struct stat info;
    tarn_status status;

    if (!files)
        return tarn_writer_load(writer, input.name, read_pipe, &input, options, err);
    /* A pipe is only ever named by itself. */
    if (!path || stat(path, &info) != 0 || S_ISREG(info.st_mode))
        return tarn_writer_load_files(writer, files, options, err);
    input = (pipe_input){path, open(path, O_RDONLY | O_CLOEXEC)};
    if (input.descriptor < 0)
        return fail_file("open", path, err);
    status = tarn_writer_load(writer, path, read_pipe, &input, options, err);
    (void)close(input.descriptor);
    return status;
}

static tarn_status load_inputs(const cli_call *call, tarn_writer *writer, tarn_load_options options,
                               tarn_error *err)
{
    bad_file bad = {.path = cli_value(call, "skip-bad")};
    input_lists inputs = {0};
    tarn_status status = find_inputs(call, writer, true, &inputs, err);

    if (status == TARN_OK && bad.path)
        status = open_bad_file(&inputs, &bad, err);
    options.on_bad_record = bad.stream ? set_aside : NULL;
    options.user = &bad;
    for (size_t i = 0; status == TARN_OK && i < inputs.count; i++)
        status = load_list(writer, inputs.files[i], &options, err);
    if (status == TARN_OK && bad.stream)
        status = sync_bad_file(&bad, err);
    if (bad.stream)
        (void)fclose(bad.stream);
    free_inputs(&inputs);
    return status;
}

/* What feeds a retry that has nothing to load would otherwise die of a broken pipe. */
static tarn_status discard_piped_input(const cli_call *call, tarn_error *err)
{
    pipe_input input = {"<stdin>", STDIN_FILENO};
    char buffer[BUFSIZ];
    size_t size = 0;
    tarn_status status = TARN_OK;

    for (size_t i = 1; i < call->operand_count; i++)
        size |= strcmp(call->operands[i], "-") == 0;
    while (status == TARN_OK && size > 0)
        status = read_pipe(&input, buffer, sizeof buffer, &size, err);
    return status;
}

/* 0 if the flag was not given, and otherwise 1 or 2 for those words. */
static tarn_status choose(const cli_call *call, const char *flag, const char *first,
                          const char *second, int *out, tarn_error *err)
{
    const char *word = cli_value(call, flag);

    if (!word)
        return TARN_OK;
    if (strcasecmp(word, first) != 0 && strcasecmp(word, second) != 0)
        return cli_fail(err, TARN_ERR_INVALID, "--%s must be %s or %s, not '%s'", flag, first,
                        second, word);
    *out = strcasecmp(word, first) == 0 ? 1 : 2;
    return TARN_OK;
}

static tarn_status read_json_flags(const cli_call *call, tarn_load_options *options,
                                   tarn_error *err)
{
    int arrays = 0;
    int order = 0;
    tarn_status status = choose(call, "arrays", "rows", "value", &arrays, err);

    if (status == TARN_OK)
        status = choose(call, "date-order", "dmy", "mdy", &order, err);
    options->into = cli_value(call, "into");
    options->arrays = (tarn_array_mode)arrays;
    options->date_order = (tarn_date_order)order;
    return status;
}

static tarn_status run_load(cli_call *call, tarn_error *err)
{
    tarn_load_options options = TARN_INIT(tarn_load_options);
    tarn_options *columns = NULL;
    tarn_options *partition = NULL;
    tarn_writer *writer = NULL;
    tarn_status status = read_json_flags(call, &options, err);

    if (status != TARN_OK)
        goto done;
    status = cli_column_pairs(call, "column", &columns, err);
    if (status != TARN_OK)
        goto done;
    status = cli_column_pairs(call, "partition", &partition, err);
    if (status != TARN_OK)
        goto done;
    status = open_writer(call, &writer, err);
    if (status != TARN_OK)
        goto done;
    options.columns = columns;
    options.partition = partition;
    status = tarn_writer_earlier_snapshot(writer) ? discard_piped_input(call, err)
                                                  : load_inputs(call, writer, options, err);
    if (status == TARN_OK)
        status = commit(call, writer, "Loaded", err);
done:
    tarn_writer_free(writer);
    tarn_options_free(partition);
    tarn_options_free(columns);
    return status;
}

static const cli_flag load_flags[] = {
    {"into", "COLUMN", "put each whole JSON value into this column", false},
    {"column", "NAME=EXPR", "fill this column from a select expression", true},
    {"partition", "COLUMN=VALUE", "put every row in this partition", true},
    {"rows-per-file", "N", "start a new file after this many rows", false},
    {"skip-bad", "FILE", "write bad JSON records to FILE, and load the rest", false},
    {"date-order", "dmy|mdy", "how to read a date such as 01/02/2025", false},
    {"arrays", "rows|value", "with --into: a top-level array is a list of rows, or one row", false},
    {"overwrite", NULL, "replace the partitions that get rows, or a whole unpartitioned table",
     false},
    {"commit-id", "KEY", "do nothing if an unexpired snapshot was loaded with this key", false},
    {"dry-run", NULL, "check the input, say what would change, and change nothing", false},
    {"option", "KEY=VALUE", "a table option for this load only", true},
    {"threads", "N", "threads that parse and encode (default: one for each core)", false},
    {0},
};

const cli_command cli_load_commands[] = {
    {
        .name = "load",
        .operands = "DB.T FILE|FOLDER|GLOB|-...",
        .min_operands = 2,
        .max_operands = CLI_ANY_NUMBER,
        .summary = "append JSON or Parquet to a table, as one snapshot",
        .details =
            "Reads JSON Lines, an array of objects or pretty-printed objects, plain or compressed "
            "with gzip or zstd; and Parquet, which it rewrites. Keys and Parquet columns name the "
            "table's columns, and one that is missing is SQL NULL. A key=value folder gives its "
            "column's value. After an error or Ctrl-C, the table is as it was.",
        .example =
            "tarn load shop.events events.jsonl.gz\n"
            "tarn load shop.events 's3://logs/2025-*/*.zst' --into e --column 'day=e.at::date'\n"
            "tarn load shop.events - --into payload --skip-bad rejected.jsonl",
        .flags = load_flags,
        .run = run_load,
    },
    {0},
};

/* ---- files add ---- */

static tarn_status add_inputs(const cli_call *call, tarn_writer *writer,
                              const tarn_add_options *options, tarn_error *err)
{
    input_lists inputs = {0};
    tarn_status status = find_inputs(call, writer, false, &inputs, err);

    for (size_t i = 0; i < inputs.count; i++)
        for (size_t file = 0; status == TARN_OK && file < tarn_names_count(inputs.files[i]); file++)
            status =
                tarn_writer_add_file(writer, tarn_names_get(inputs.files[i], file), options, err);
    free_inputs(&inputs);
    return status;
}

static tarn_status run_add(cli_call *call, tarn_error *err)
{
    tarn_add_options options = TARN_INIT(tarn_add_options);
    tarn_options *partition = NULL;
    tarn_writer *writer = NULL;
    tarn_status status = cli_pairs(call, "partition", &partition, err);

    if (status == TARN_OK)
        status = open_writer(call, &writer, err);
    options.in_place = cli_has(call, "in-place");
    options.partition = partition;
    if (status == TARN_OK)
        status = add_inputs(call, writer, &options, err);
    if (status == TARN_OK)
        status = commit(call, writer, "Added", err);
    tarn_writer_free(writer);
    tarn_options_free(partition);
    return status;
}

static const cli_flag add_flags[] = {
    {"in-place", NULL, "record where each file is, and do not copy it", false},
    {"partition", "COLUMN=VALUE", "the files' partition, if no folder or statistics show it", true},
    {0},
};

const cli_command cli_files_add_commands[] = {
    {
        .name = "files add",
        .operands = "DB.T FILE|FOLDER|GLOB...",
        .min_operands = 2,
        .max_operands = CLI_ANY_NUMBER,
        .summary = "add Parquet files to a table, as one snapshot",
        .details = "Each file's columns must match the table's by name. The copy is given the "
                   "field ids that Java Paimon needs. A file added in place belongs to the table: "
                   "Paimon's snapshot expiry may delete it after a compaction.",
        .example = "tarn files add shop.events part-00000.parquet\n"
                   "tarn files add shop.sales eu.parquet --partition region=eu --in-place",
        .flags = add_flags,
        .run = run_add,
    },
    {0},
};
