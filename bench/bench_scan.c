/*
 * Times a query from opening the catalog to its last row, through the Arrow stream.
 *
 *     bench_scan CATALOG WAREHOUSE DATABASE TABLE SELECT WHERE THREADS REPEATS [SNAPSHOT]
 *
 * SELECT starts with a BIGINT, and WHERE may be empty. After one run to warm up, each line printed
 * is a run's seconds, its rows and the sum of that column.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tarn/scan.h>

typedef struct totals {
    int64_t rows;
    int64_t sum;
} totals;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static tarn_status add_up(tarn_scan *scan, totals *out, tarn_error *err)
{
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    tarn_status status = tarn_scan_to_arrow(scan, &stream, err);
    int code;

    if (status != TARN_OK)
        return status;
    while ((code = stream.get_next(&stream, &batch)) == 0 && batch.release) {
        const int64_t *values = batch.children[0]->buffers[1];
        int64_t sum = 0;

        /* tarn leaves zero in the slot of a null. */
#pragma GCC unroll 8
        for (int64_t row = 0; row < batch.length; row++)
            sum += values[row];
        out->sum += sum;
        out->rows += batch.length;
        batch.release(&batch);
    }
    if (code)
        status = tarn_error_set(err, TARN_ERR_IO, "%s", stream.get_last_error(&stream));
    stream.release(&stream);
    return status;
}

static tarn_status run(char **argv, totals *out, tarn_error *err)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);
    tarn_scan_options options = TARN_INIT(tarn_scan_options);
    tarn_catalog *catalog = NULL;
    tarn_filter *filter = NULL;
    tarn_table *table = NULL;
    tarn_scan *scan = NULL;
    tarn_status status = *argv[6] ? tarn_filter_parse(argv[6], &filter, err) : TARN_OK;

    config.uri = argv[1];
    config.warehouse = argv[2];
    options.select = argv[5];
    options.filter = filter;
    options.snapshot = argv[9] ? strtol(argv[9], NULL, 10) : 0;
    options.threads = (uint32_t)strtoul(argv[7], NULL, 10);
    if (status == TARN_OK)
        status = tarn_catalog_open(&config, &catalog, err);
    if (status == TARN_OK)
        status = tarn_table_open(catalog, argv[3], argv[4], &table, err);
    if (status == TARN_OK)
        status = tarn_scan_table(table, &options, &scan, err);
    if (status == TARN_OK)
        status = add_up(scan, out, err);
    tarn_table_free(table);
    tarn_catalog_close(catalog);
    tarn_filter_free(filter);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 9 && argc != 10) {
        fputs("usage: bench_scan CATALOG WAREHOUSE DATABASE TABLE SELECT WHERE THREADS REPEATS "
              "[SNAPSHOT]\n",
              stderr);
        return 2;
    }
    for (long i = 0; i <= strtol(argv[8], NULL, 10); i++) {
        double start = now();
        totals found = {0};
        tarn_error err;

        if (run(argv, &found, &err) != TARN_OK) {
            fprintf(stderr, "bench_scan: %s\n", err.message);
            return 1;
        }
        if (i)
            printf("%.9f %" PRId64 " %" PRId64 "\n", now() - start, found.rows, found.sum);
    }
    return 0;
}
