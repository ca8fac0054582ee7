/* What all requests share. None of it outlives the process, or needs to. */
#ifndef TARN_SERVE_SERVICE_H
#define TARN_SERVE_SERVICE_H

#include <semaphore.h>
#include <stdatomic.h>

#include "serve/indexer.h"
#include "serve/metrics.h"
#include "serve/tokens.h"

struct serve_service {
    tarn_catalog *catalog;
    const tarn_options *catalog_options;
    serve_tokens *tokens;   /* NULL if none is asked for */
    serve_indexer *indexer; /* or NULL */
    serve_metrics *metrics;
    sem_t plan_slots; /* a plan can take much memory, so only some are made at once */

    atomic_size_t requests_in_flight;
    atomic_size_t body_bytes; /* held for all those requests */
    atomic_size_t tree_bytes; /* the most that their bodies can take once they are parsed */
    atomic_bool is_draining;  /* it is stopping, so connections are not kept open */
    atomic_bool is_cancelled; /* it has waited long enough for the requests in flight */
};

#endif
