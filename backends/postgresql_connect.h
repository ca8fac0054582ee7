/* Turning a URI into libpq's settings, and logging in. */
#ifndef TARN_BACKENDS_POSTGRESQL_CONNECT_H
#define TARN_BACKENDS_POSTGRESQL_CONNECT_H

#include "backends/uri.h"
#include "dynamic/libpq.h"

/* Connects and logs in. After a failure `*out` is NULL. */
tarn_status tarn__postgresql_connect(const backend_uri *uri, const tarn_backend_config *config,
                                     PGconn **out, tarn_error *err);

#endif
