/* tarn scan */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tarn/scan.h>

#include "cli/data_files.h"
#include "cli/remedies.h"

/* A table is aligned a page at a time, so that its memory does not follow the rows. */
#define ROWS_PER_PAGE 10000
#define BYTES_PER_PAGE ((size_t)8 << 20)
#define CELL_OVERHEAD 32

typedef enum scan_format {
    FORMAT_TABLE,
    FORMAT_JSONL,
    FORMAT_CSV,
    FORMAT_PARQUET
} scan_format;

/* ---- Flags ---- */

static const char *const format_names[] = {"table", "jsonl", "csv", "parquet"};

/* The file to write, or NULL for standard output. */
static const char *output_path(const cli_call *call)
{
    const char *path = cli_value(call, "output");

    return path && strcmp(path, "-") != 0 ? path : NULL;
}

static scan_format default_format(const cli_call *call)
{
    const char *path = output_path(call);
    const char *extension = path ? strrchr(path, '.') : NULL;

    if (call->json)
        return FORMAT_JSONL;
    for (scan_format each = FORMAT_CSV; extension && each <= FORMAT_PARQUET; each++)
        if (strcasecmp(extension + 1, format_names[each]) == 0)
            return each;
    return path || cli_has(call, "variant-bytes") ? FORMAT_JSONL : FORMAT_TABLE;
}

static tarn_status read_format(const cli_call *call, scan_format *format, tarn_error *err)
{
    const char *name = cli_value(call, "format");

    *format = name ? FORMAT_TABLE : default_format(call);
    for (; name && strcasecmp(name, format_names[*format]) != 0; ++*format) {
        if (*format == FORMAT_PARQUET)
            return cli_fail(err, TARN_ERR_INVALID,
                            "--format is table, jsonl, csv or parquet, not '%s'", name);
    }
    if (call->json && *format != FORMAT_JSONL)
        return cli_fail(err, TARN_ERR_INVALID, "--json means --format jsonl, not %s", name);
    if (cli_has(call, "variant-bytes") && *format != FORMAT_JSONL && *format != FORMAT_CSV)
        return cli_fail(err, TARN_ERR_INVALID, "--variant-bytes needs --format jsonl or csv");
    if (*format == FORMAT_PARQUET && !output_path(call))
        return cli_fail(err, TARN_ERR_INVALID, "--format parquet needs --output FILE");
    if (*format == FORMAT_TABLE && output_path(call))
        return cli_fail(err, TARN_ERR_INVALID, "--output needs --format jsonl, csv or parquet");
    return cli_check_location("--output", output_path(call), err);
}

static bool prints_to_file(void)
{
    struct stat info;

    return fstat(STDOUT_FILENO, &info) == 0 && S_ISREG(info.st_mode);
}

static tarn_status read_options(const cli_call *call, tarn_scan_options *options, tarn_error *err)
{
    int64_t limit = 0;
    int32_t threads = 0;
    tarn_status status = cli_snapshot_or_tag(call, &options->snapshot, &options->tag, err);

    if (status == TARN_OK)
        status = cli_integer(call, "limit", 0, INT64_MAX, &limit, err);
    if (status == TARN_OK)
        status = cli_threads(call, &threads, err);
    options->select = cli_value(call, "select");
    options->has_limit = cli_has(call, "limit");
    options->limit = (uint64_t)limit;
    options->threads = (uint32_t)threads;
    options->canonical_variants = cli_has(call, "canonical");
    /* Anywhere else, the progress line could land among the rows. */
    if (output_path(call) || prints_to_file())
        options->progress = cli_progress();
    return status;
}

/* ---- Starting ---- */

static bool names_file(const char *operand)
{
    const char *extension = strrchr(operand, '.');
    struct stat info;

    return strchr(operand, '/') || (extension && strcasecmp(extension, ".parquet") == 0) ||
           (stat(operand, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0);
}

static tarn_status start_scan(cli_call *call, tarn_scan_options *options, tarn_io **io,
                              tarn_scan **out, tarn_error *err)
{
    const char *operand = call->operands[0];
    const tarn_options *settings;
    tarn_table *table = NULL;
    tarn_status status;

    if (names_file(operand)) {
        if (cli_has(call, "as-of") || cli_has(call, "branch"))
            return cli_fail(err, TARN_ERR_INVALID, "a file has no snapshots or branches");
        status = cli_options(call, &settings, err);
        if (status == TARN_OK)
            status = tarn_io_builtin(settings, NULL, io, err);
        if (status == TARN_OK)
            tarn_io_set_cancel(*io, cli_is_cancelled, NULL);
        if (status == TARN_OK)
            status = tarn_scan_file(*io, operand, options, out, err);
    } else {
        status = cli_open_version(call, operand, &table, &options->snapshot, err);
        if (status == TARN_OK)
            status = tarn_scan_table(table, options, out, err);
        tarn_table_free(table);
    }
    if (tarn_scan_warning(*out))
        cli_warn_with_remedy(NULL, tarn_scan_warning(*out), tarn_scan_warning_remedy(*out));
    if (tarn_scan_hint(*out))
        cli_warn("%s", tarn_scan_hint(*out));
    return status;
}

/* ---- Printing ---- */

static tarn_status check_output(tarn_error *err)
{
    if (!ferror(stdout))
        return TARN_OK;
    return cli_fail(err, TARN_ERR_IO, "cannot write to standard output: %s", strerror(errno));
}

static tarn_status write_json(void *user, const char *text, size_t size, tarn_error *err)
{
    (void)user;
    cli_put_json(text, size);
    return check_output(err);
}

static tarn_status write_csv(void *user, const char *text, size_t size, tarn_error *err)
{
    const bool *is_terminal = user;

    for (const char *end = text + size; *is_terminal && text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));

        cli_put_text(stdout, text, (size_t)(line_end - text));
        putchar('\n');
        text = line_end + 1;
    }
    if (!*is_terminal)
        fwrite(text, 1, size, stdout);
    return check_output(err);
}

static tarn_status print_text(const cli_call *call, tarn_scan *scan, scan_format format,
                              tarn_error *err)
{
    tarn_text_options options = TARN_INIT(tarn_text_options);
    bool is_terminal = isatty(STDOUT_FILENO);

    options.format = format == FORMAT_CSV ? TARN_TEXT_CSV : TARN_TEXT_JSONL;
    options.variant_bytes = cli_has(call, "variant-bytes");
    options.raw_text = cli_has(call, "raw-text");
    if (output_path(call))
        return tarn_scan_save_text(scan, NULL, output_path(call), &options, err);
    return tarn_scan_write_text(scan, &options, format == FORMAT_CSV ? write_csv : write_json,
                                &is_terminal, err);
}

typedef struct table_printer {
    const tarn_type *type;
    size_t columns;
    bool *align_right;
    cli_grid grid;
    size_t rows; /* of this page */
    size_t bytes;
} table_printer;

static void start_page(table_printer *table)
{
    table->grid = (cli_grid){0};
    table->rows = table->bytes = 0;
    for (size_t i = 0; i < table->columns; i++)
        cli_cell(&table->grid, "%s", tarn_field_name(tarn_type_field(table->type, i)));
}

static tarn_status print_page(table_printer *table, tarn_error *err)
{
    tarn_status status =
        cli_grid_print_columns(&table->grid, table->columns, table->align_right, err);

    table->grid = (cli_grid){0};
    return status == TARN_OK ? check_output(err) : status;
}

static tarn_status add_row(table_printer *table, const tarn_batch *batch, size_t row,
                           tarn_error *err)
{
    tarn_status status = TARN_OK;

    if (table->rows == ROWS_PER_PAGE || table->bytes >= BYTES_PER_PAGE) {
        status = print_page(table, err);
        putchar('\n');
        start_page(table);
    }
    for (size_t i = 0; i < table->columns && status == TARN_OK; i++) {
        char *text;
        size_t size;

        status = tarn_column_text(tarn_batch_column(batch, i), row, &text, &size, err);
        cli_cell_text(&table->grid, text ? text : "NULL", text ? size : strlen("NULL"));
        table->bytes += CELL_OVERHEAD + (text ? size : 0);
        tarn_free(text);
    }
    table->rows++;
    return status;
}

static tarn_status print_table(tarn_scan *scan, tarn_error *err)
{
    table_printer table = {tarn_scan_type(scan), tarn_type_field_count(tarn_scan_type(scan))};
    tarn_batch *batch;
    tarn_status status;

    table.align_right = calloc(table.columns + 1, sizeof *table.align_right);
    if (!table.align_right)
        return cli_out_of_memory(err);
    for (size_t i = 0; i < table.columns; i++) {
        tarn_type_kind kind = tarn_type_get_kind(tarn_field_type(tarn_type_field(table.type, i)));

        table.align_right[i] = kind >= TARN_TYPE_TINYINT && kind <= TARN_TYPE_DECIMAL;
    }
    start_page(&table);
    do {
        status = tarn_scan_next(scan, &batch, err);
        for (size_t row = 0; row < tarn_batch_rows(batch) && status == TARN_OK; row++)
            status = add_row(&table, batch, row, err);
        tarn_batch_free(batch);
    } while (status == TARN_OK && batch);
    if (status == TARN_OK && table.columns)
        status = print_page(&table, err);
    cli_grid_free(&table.grid);
    free(table.align_right);
    return status;
}

static tarn_status write_rows(const cli_call *call, tarn_scan *scan, scan_format format,
                              tarn_error *err)
{
    if (format == FORMAT_PARQUET)
        return tarn_scan_save_parquet(scan, NULL, output_path(call), err);
    return format == FORMAT_TABLE ? print_table(scan, err) : print_text(call, scan, format, err);
}

static void print_stats(const tarn_scan_stats *stats)
{
    cli_progress_clear();
    fflush(stdout);
    fprintf(stderr,
            "{\"files_total\":%" PRId64 ",\"files_read\":%" PRId64 ",\"row_groups_total\":%" PRId64
            ",\"row_groups_read\":%" PRId64 ",\"bytes_read\":%" PRId64 ",\"rows_read\":%" PRId64
            ",\"rows_returned\":%" PRId64 "}\n",
            stats->files_total, stats->files_read, stats->row_groups_total, stats->row_groups_read,
            stats->bytes_read, stats->rows_read, stats->rows_returned);
}

static tarn_status run_scan(cli_call *call, tarn_error *err)
{
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn_filter *filter = NULL;
    tarn_scan *scan = NULL;
    tarn_io *io = NULL;
    scan_format format;
    tarn_status status = read_format(call, &format, err);

    if (status == TARN_OK)
        status = read_options(call, &options, err);
    if (status == TARN_OK && cli_has(call, "where"))
        status = tarn_filter_parse(cli_value(call, "where"), &filter, err);
    options.filter = filter;
    if (status == TARN_OK)
        status = start_scan(call, &options, &io, &scan, err);
    if (status == TARN_OK)
        status = write_rows(call, scan, format, err);
    if (status == TARN_OK && cli_has(call, "stats"))
        print_stats(tarn_scan_get_stats(scan));
    tarn_scan_free(scan);
    tarn_io_free(io);
    tarn_filter_free(filter);
    return status;
}

static const cli_flag scan_flags[] = {
    {"select", "LIST", "columns, paths and casts, each with an optional AS (default: *)", false},
    {"where", "EXPR", "only the rows that match this filter", false},
    {"limit", "N", "stop after this many rows", false},
    {"format", "FORMAT", "table (the default), jsonl, csv or parquet", false},
    {"output", "FILE", "write to this file, by default in the format of its extension", false},
    CLI_SNAPSHOT,
    CLI_TAG,
    CLI_AS_OF,
    CLI_BRANCH,
    {"stats", NULL, "end with a line of JSON on standard error that says what was read", false},
    {"variant-bytes", NULL, "print each Variant's metadata and value in hexadecimal", false},
    {"canonical", NULL, "put Variants in the form in which equal values have equal bytes", false},
    {"raw-text", NULL, "in CSV, put no ' before text that looks like a formula", false},
    CLI_THREADS,
    {0},
};

const cli_command cli_scan_commands[] = {
    {.name = "scan",
     .operands = "DB.T|FILE",
     .min_operands = 1,
     .max_operands = 1,
     .summary = "print the rows of a table or a Parquet file",
     .details =
         "Only the files, row groups, pages and Variant paths that the query needs are read. "
         "The operand is a file if it has a slash, ends in .parquet or is the name of one.",
     .example = "tarn scan shop.events --select 'id, payload.city' --where 'payload.user.id = 42'\n"
                "tarn scan events.parquet --select 'payload:score::double AS score' --format csv",
     .flags = scan_flags,
     .run = run_scan},
    {0},
};
