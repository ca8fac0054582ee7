/* What the PostgreSQL backend's two halves share. */
#ifndef TARN_BACKENDS_POSTGRESQL_H
#define TARN_BACKENDS_POSTGRESQL_H

#include <libpq-fe.h>

#include "backends/uri.h"

/* Connects and logs in. After a failure `*out` is NULL. */
tarn_status tarn__postgresql_connect(const backend_uri *uri, int64_t timeout_ms, PGconn **out,
                                     tarn_error *err);

#endif
