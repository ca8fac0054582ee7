/* MariaDB Connector/C, which also speaks to MySQL. */
#ifndef TARN_DYNAMIC_LIBMARIADB_H
#define TARN_DYNAMIC_LIBMARIADB_H

#ifdef HAVE_MARIADB

#include <mysql.h>

#include "dynamic/library.h"

/* clang-format off */
#define LIBMARIADB_FUNCTIONS(F) \
    F(mariadb_stmt_fetch_fields) \
    F(mysql_affected_rows) \
    F(mysql_close) \
    F(mysql_errno) \
    F(mysql_error) \
    F(mysql_field_count) \
    F(mysql_free_result) \
    F(mysql_get_optionv) \
    F(mysql_get_ssl_cipher) \
    F(mysql_init) \
    F(mysql_optionsv) \
    F(mysql_real_connect) \
    F(mysql_real_query) \
    F(mysql_server_init) \
    F(mysql_sqlstate) \
    F(mysql_stmt_affected_rows) \
    F(mysql_stmt_bind_param) \
    F(mysql_stmt_bind_result) \
    F(mysql_stmt_close) \
    F(mysql_stmt_errno) \
    F(mysql_stmt_error) \
    F(mysql_stmt_execute) \
    F(mysql_stmt_fetch) \
    F(mysql_stmt_fetch_column) \
    F(mysql_stmt_field_count) \
    F(mysql_stmt_free_result) \
    F(mysql_stmt_init) \
    F(mysql_stmt_prepare) \
    F(mysql_stmt_sqlstate) \
    F(mysql_store_result)
/* clang-format on */

DECLARE_LIBRARY(libmariadb, LIBMARIADB_FUNCTIONS);

#endif
#endif
