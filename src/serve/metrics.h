/* Counts of what the server has done, in Prometheus's text format. Threads may share them. */
#ifndef TARN_SERVE_METRICS_H
#define TARN_SERVE_METRICS_H

#include <stdint.h>
#include <stdio.h>

typedef struct serve_metrics serve_metrics;

/* NULL when out of memory. */
serve_metrics *serve_metrics_new(void);
void serve_metrics_free(serve_metrics *metrics);

/* `route` is a constant, never a client's text, so that the number of series is bounded. */
void serve_metrics_count_request(serve_metrics *metrics, const char *route, unsigned code,
                                 double seconds);
void serve_metrics_count_plan(serve_metrics *metrics, uint64_t files_total, uint64_t files_kept);

void serve_metrics_write(serve_metrics *metrics, FILE *out);

/* A metric that has no labels. `type` is "counter" or "gauge". */
void serve_metric_write(FILE *out, const char *name, const char *type, const char *help,
                        double value);

#endif
