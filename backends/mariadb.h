/* What the MySQL backend's two halves share. */
#ifndef TARN_BACKENDS_MARIADB_H
#define TARN_BACKENDS_MARIADB_H

#include "backends/uri.h"

#ifdef HAVE_MARIADB

#include <mysql.h>

/* Connects and logs in. After a failure `*out` is NULL. */
tarn_status tarn__mysql_connect(const backend_uri *uri, const tarn_backend_config *config,
                                MYSQL **out, tarn_error *err);

#endif
#endif
