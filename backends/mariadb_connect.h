/* Turning a URI into MariaDB Connector/C's options, and logging in. */
#ifndef TARN_BACKENDS_MARIADB_CONNECT_H
#define TARN_BACKENDS_MARIADB_CONNECT_H

#include "backends/uri.h"
#include "dynamic/libmariadb.h"

#ifdef HAVE_MARIADB

/* Waits for a socket in the connector's place. Above 0 once it is ready. */
typedef int (*mysql_wait_fn)(my_socket socket, my_bool is_read, int timeout_ms);

/* Connects and logs in. After a failure `*out` is NULL. */
tarn_status tarn__mysql_connect(const backend_uri *uri, const tarn_backend_config *config,
                                mysql_wait_fn wait, MYSQL **out, tarn_error *err);

#endif
#endif
