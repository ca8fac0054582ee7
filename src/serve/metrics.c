#include "serve/metrics.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double BUCKET_SECONDS[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                        0.25,   0.5,   1,      2.5,   5,    10,    60};

#define BUCKET_COUNT (sizeof BUCKET_SECONDS / sizeof *BUCKET_SECONDS)
#define CODE_COUNT 600

typedef struct route_counts {
    struct route_counts *next;
    const char *route;
    uint64_t by_code[CODE_COUNT];
    uint64_t within[BUCKET_COUNT]; /* the requests that took no longer than each bound */
    uint64_t total;
    double seconds;
} route_counts;

struct serve_metrics {
    pthread_mutex_t mutex;
    route_counts *routes;
    uint64_t files_kept;
    uint64_t files_skipped;
};

serve_metrics *serve_metrics_new(void)
{
    serve_metrics *metrics = malloc(sizeof *metrics);

    if (metrics)
        *metrics = (serve_metrics){.mutex = PTHREAD_MUTEX_INITIALIZER};
    return metrics;
}

void serve_metrics_free(serve_metrics *metrics)
{
    while (metrics && metrics->routes) {
        route_counts *next = metrics->routes->next;

        free(metrics->routes);
        metrics->routes = next;
    }
    free(metrics);
}

/* NULL when out of memory. */
static route_counts *counts_of(serve_metrics *metrics, const char *route)
{
    route_counts **link = &metrics->routes;

    while (*link && strcmp((*link)->route, route) != 0)
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->route = route;
    return *link;
}

void serve_metrics_count_request(serve_metrics *metrics, const char *route, unsigned code,
                                 double seconds)
{
    pthread_mutex_lock(&metrics->mutex);
    route_counts *counts = counts_of(metrics, route);

    if (counts) {
        counts->by_code[code < CODE_COUNT ? code : 0]++;
        counts->total++;
        counts->seconds += seconds;
        for (size_t i = 0; i < BUCKET_COUNT; i++)
            counts->within[i] += seconds <= BUCKET_SECONDS[i];
    }
    pthread_mutex_unlock(&metrics->mutex);
}

void serve_metrics_count_plan(serve_metrics *metrics, uint64_t files_total, uint64_t files_kept)
{
    pthread_mutex_lock(&metrics->mutex);
    metrics->files_kept += files_kept;
    metrics->files_skipped += files_total > files_kept ? files_total - files_kept : 0;
    pthread_mutex_unlock(&metrics->mutex);
}

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void serve_metric_write(FILE *out, const char *name, const char *type, const char *help,
                        double value)
{
    describe(out, name, type, help);
    fprintf(out, "%s %.15g\n", name, value);
}

static void write_requests(const route_counts *routes, FILE *out)
{
    describe(out, "tarn_requests_total", "counter", "Requests, by route and HTTP status.");
    for (const route_counts *counts = routes; counts; counts = counts->next)
        for (unsigned code = 0; code < CODE_COUNT; code++)
            if (counts->by_code[code])
                fprintf(out, "tarn_requests_total{route=\"%s\",code=\"%u\"} %" PRIu64 "\n",
                        counts->route, code, counts->by_code[code]);
}

static void write_durations(const route_counts *routes, FILE *out)
{
    static const char NAME[] = "tarn_request_duration_seconds";

    describe(out, NAME, "histogram", "From a request's first line until its response was sent.");
    for (const route_counts *counts = routes; counts; counts = counts->next) {
        for (size_t i = 0; i < BUCKET_COUNT; i++)
            fprintf(out, "%s_bucket{route=\"%s\",le=\"%g\"} %" PRIu64 "\n", NAME, counts->route,
                    BUCKET_SECONDS[i], counts->within[i]);
        fprintf(out, "%s_bucket{route=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", NAME, counts->route,
                counts->total);
        fprintf(out, "%s_sum{route=\"%s\"} %.6f\n", NAME, counts->route, counts->seconds);
        fprintf(out, "%s_count{route=\"%s\"} %" PRIu64 "\n", NAME, counts->route, counts->total);
    }
}

void serve_metrics_write(serve_metrics *metrics, FILE *out)
{
    pthread_mutex_lock(&metrics->mutex);
    write_requests(metrics->routes, out);
    write_durations(metrics->routes, out);
    serve_metric_write(out, "tarn_plan_files_kept_total", "counter",
                       "Files that plans told their clients to read.", (double)metrics->files_kept);
    serve_metric_write(out, "tarn_plan_files_skipped_total", "counter",
                       "Files that plans left out.", (double)metrics->files_skipped);
    pthread_mutex_unlock(&metrics->mutex);
}
