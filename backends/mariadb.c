/*
 * The MySQL and MariaDB backend, over MariaDB Connector/C. Each statement is a round trip.
 *
 * The session is strict, so that a value too long for its column is an error rather than cut short.
 * It also lifts the limits that a server may set for its users: one of them drops rows in silence.
 */
#include "backends/backends.h"
#include "backends/common.h"
#include "backends/mariadb_connect.h"

#ifdef HAVE_MARIADB

#include <errmsg.h>
#include <mysqld_error.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/number.h"
#include "base/text.h"

#define SESSION                                                                                    \
    "SET NAMES utf8mb4 COLLATE utf8mb4_bin, autocommit = 1, completion_type = 0,"                  \
    " sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0,"         \
    " sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'"

#define BINARY_CHARSET 63
/* What a parameter adds to a packet, at most. */
#define PARAM_OVERHEAD 16

/* Codes that only MySQL, or only MariaDB, has. */
#define MYSQL_QUERY_TIMEOUT 3024
#define MYSQL_USER_LOCK_DEADLOCK 3058
#define MYSQL_IMPOSSIBLE_CONVERSION 3988
#define MYSQL_CLIENT_IDLE 4031
#define MARIADB_CONNECTION_KILLED 1927
#define MARIADB_STATEMENT_TIMEOUT 1969

typedef struct prepared_statement {
    MYSQL_STMT *stmt;
    tarn__buf order; /* see tarn__backend_translate() */
} prepared_statement;

typedef struct result_column {
    int64_t integer;
    double real;
    unsigned long length;
    my_bool is_null;
} result_column;

typedef struct mysql_connection {
    MYSQL *mysql;
    backend_uri uri;
    int64_t statement_timeout_ms;
    cancel_hook cancel;
    int64_t lock_wait_seconds; /* as the session has it; 0 until set */
    int64_t max_packet;
    bool uses_tls;
    tarn__map texts;
    prepared_statement prepared[MAX_PREPARED_STATEMENTS];
    tarn__buf text;
    tarn__buf binds;
    tarn__buf columns;
    tarn__buf row;
    tarn__buf bytes;
} mysql_connection;

/* The connector's own timeout is fixed at login, and its hook for waiting takes no context. */
typedef struct wait_state {
    int64_t patience_ms;
    cancel_hook cancel;
    bool is_logging_in; /* then the connector's timeout holds */
    bool ran_out;
} wait_state;

static _Thread_local wait_state waiting;

static int wait_for_socket(my_socket socket, my_bool is_read, int timeout_ms)
{
    int ready = tarn__backend_wait(socket, is_read ? POLLIN : POLLOUT,
                                   waiting.is_logging_in ? timeout_ms : waiting.patience_ms,
                                   waiting.cancel);

    if (ready == 0) {
        waiting.ran_out = true;
        errno = ETIMEDOUT;
    }
    return ready;
}

static tarn_sql_fault classify(unsigned code, const char *sqlstate)
{
    switch (code) {
    case ER_DUP_ENTRY:
    case ER_DUP_ENTRY_WITH_KEY_NAME:
        return TARN_SQL_FAULT_DUPLICATE;
    case ER_NO_SUCH_TABLE:
        return TARN_SQL_FAULT_NO_TABLE;
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_OPEN_AS_READONLY:
    case ER_READ_ONLY_MODE:
    case ER_MUST_CHANGE_PASSWORD:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
        return TARN_SQL_FAULT_PERMISSION;
    case ER_DATA_TOO_LONG:
    case ER_TOO_LONG_KEY:
        return TARN_SQL_FAULT_TOO_LONG;
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_INVALID_CHARACTER_STRING:
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case MYSQL_IMPOSSIBLE_CONVERSION:
        return TARN_SQL_FAULT_ENCODING;
    case ER_LOCK_WAIT_TIMEOUT:
        return TARN_SQL_FAULT_BUSY;
    case ER_LOCK_DEADLOCK:
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
    case MYSQL_USER_LOCK_DEADLOCK:
        return TARN_SQL_FAULT_RETRY;
    case ER_QUERY_INTERRUPTED:
    case MYSQL_QUERY_TIMEOUT:
    case MARIADB_STATEMENT_TIMEOUT:
        return TARN_SQL_FAULT_TIMEOUT;
    case ER_ERROR_DURING_COMMIT:
        return TARN_SQL_FAULT_INDETERMINATE;
    case MARIADB_CONNECTION_KILLED:
    case MYSQL_CLIENT_IDLE:
        return TARN_SQL_FAULT_DISCONNECTED;
    default:
        /* After an error of the connector's own, the state of the protocol is anyone's guess. */
        return (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
                       (code >= CER_MIN_ERROR && code <= CER_MAX_ERROR) ||
                       starts_with(sqlstate, "08")
                   ? TARN_SQL_FAULT_DISCONNECTED
                   : TARN_SQL_FAULT_NONE;
    }
}

/* The last error of `stmt`, or of the connection if that is NULL. */
static tarn_status fail(const mysql_connection *conn, MYSQL_STMT *stmt, tarn_sql_batch *batch,
                        tarn_error *err)
{
    unsigned code =
        stmt ? tarn__libmariadb.mysql_stmt_errno(stmt) : tarn__libmariadb.mysql_errno(conn->mysql);
    const char *sqlstate = stmt ? tarn__libmariadb.mysql_stmt_sqlstate(stmt)
                                : tarn__libmariadb.mysql_sqlstate(conn->mysql);
    const char *message =
        stmt ? tarn__libmariadb.mysql_stmt_error(stmt) : tarn__libmariadb.mysql_error(conn->mysql);

    if (waiting.ran_out)
        return tarn__backend_give_up(batch, conn->uri.display, conn->cancel, err);
    tarn_status status =
        tarn__backend_fail(batch, classify(code, sqlstate), conn->uri.display, message, err);
    if (code == ER_BINLOG_STMT_MODE_AND_ROW_ENGINE)
        tarn__error_append(err, " tarn writes under READ COMMITTED: set binlog_format to MIXED or "
                                "ROW, on the server or in the URI's sessionVariables");
    tarn__backend_codes(err, (int)code, sqlstate);
    return status;
}

/* ---- Rows ---- */

static enum enum_field_types fetched_type(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return MYSQL_TYPE_LONGLONG;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return MYSQL_TYPE_DOUBLE;
    default:
        return MYSQL_TYPE_STRING;
    }
}

static void *zeroed_array(tarn__buf *buf, size_t count, size_t size)
{
    tarn__buf_clear(buf);
    return tarn__buf_push_zeroed(buf, count * size);
}

/* Strings get no buffer here: a fetch gives their lengths, and read_row() then their bytes. */
static bool bind_columns(mysql_connection *conn, MYSQL_STMT *stmt, const MYSQL_FIELD *fields,
                         size_t count)
{
    MYSQL_BIND *binds = zeroed_array(&conn->binds, count, sizeof *binds);
    result_column *columns = zeroed_array(&conn->columns, count, sizeof *columns);

    if (!binds || !columns || !zeroed_array(&conn->row, count, sizeof(tarn_sql_value)))
        return false;
    for (size_t i = 0; i < count; i++) {
        binds[i].buffer_type = fetched_type(&fields[i]);
        binds[i].length = &columns[i].length;
        binds[i].is_null = &columns[i].is_null;
        if (binds[i].buffer_type == MYSQL_TYPE_LONGLONG)
            binds[i].buffer = &columns[i].integer;
        else if (binds[i].buffer_type == MYSQL_TYPE_DOUBLE)
            binds[i].buffer = &columns[i].real;
    }
    return tarn__libmariadb.mysql_stmt_bind_result(stmt, binds) == 0;
}

static tarn_sql_value string_value(const MYSQL_FIELD *field, tarn_str text)
{
    tarn_sql_value number = {.type = TARN_SQL_INTEGER, .data = ""};

    if (field->type != MYSQL_TYPE_NEWDECIMAL)
        return (tarn_sql_value){field->charsetnr == BINARY_CHARSET ? TARN_SQL_BLOB : TARN_SQL_TEXT,
                                0, 0, text.data, text.size};
    if (!tarn__parse_int64(text, &number.integer) && tarn__parse_double(text, &number.real))
        number.type = TARN_SQL_REAL;
    return number;
}

static bool read_row(mysql_connection *conn, MYSQL_STMT *stmt, const MYSQL_FIELD *fields,
                     size_t count)
{
    const result_column *columns = BUF_ITEMS(&conn->columns, result_column);
    tarn_sql_value *row = BUF_ITEMS(&conn->row, tarn_sql_value);
    size_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += columns[i].is_null ? 0 : columns[i].length + 1;
    tarn__buf_clear(&conn->bytes);
    char *bytes = tarn__buf_extend(&conn->bytes, total);

    for (size_t i = 0; bytes && i < count; i++) {
        enum enum_field_types type = fetched_type(&fields[i]);
        size_t size = columns[i].length;

        if (columns[i].is_null) {
            row[i] = (tarn_sql_value){.data = ""};
        } else if (type != MYSQL_TYPE_STRING) {
            row[i] = (tarn_sql_value){type == MYSQL_TYPE_DOUBLE ? TARN_SQL_REAL : TARN_SQL_INTEGER,
                                      columns[i].integer, columns[i].real, "", 0};
        } else {
            MYSQL_BIND bind = {.buffer_type = type, .buffer = bytes, .buffer_length = size + 1};

            if (size > 0 &&
                tarn__libmariadb.mysql_stmt_fetch_column(stmt, &bind, (unsigned)i, 0) != 0)
                return false;
            bytes[size] = '\0';
            row[i] = string_value(&fields[i], (tarn_str){bytes, size});
            bytes += size + 1;
        }
    }
    return bytes != NULL;
}

static tarn_status pass_rows(mysql_connection *conn, MYSQL_STMT *stmt, tarn_sql_batch *batch,
                             const tarn_sql_statement *statement, tarn_error *err)
{
    const MYSQL_FIELD *fields = tarn__libmariadb.mariadb_stmt_fetch_fields(stmt);
    size_t count = tarn__libmariadb.mysql_stmt_field_count(stmt);
    tarn_status status =
        bind_columns(conn, stmt, fields, count) ? TARN_OK : tarn__out_of_memory(err);

    while (status == TARN_OK) {
        int code = tarn__libmariadb.mysql_stmt_fetch(stmt);
        wait_state own = waiting;

        if (code == MYSQL_NO_DATA)
            break;
        if (code != 0 && code != MYSQL_DATA_TRUNCATED)
            return fail(conn, stmt, batch, err);
        if (!statement->sink)
            continue;
        status = read_row(conn, stmt, fields, count)
                     ? statement->sink(statement->context, BUF_ITEMS(&conn->row, tarn_sql_value),
                                       count, err)
                     : tarn__out_of_memory(err);
        waiting = own; /* the sink may have used another connection */
    }
    return status;
}

/* ---- Statements ---- */

static MYSQL_BIND bind_value(const tarn_sql_value *value)
{
    switch (value->type) {
    case TARN_SQL_INTEGER:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = (void *)&value->integer};
    case TARN_SQL_REAL:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = (void *)&value->real};
    case TARN_SQL_TEXT:
    case TARN_SQL_BLOB:
        return (MYSQL_BIND){.buffer_type = value->type == TARN_SQL_TEXT ? MYSQL_TYPE_STRING
                                                                        : MYSQL_TYPE_LONG_BLOB,
                            .buffer = (void *)(value->data ? value->data : ""),
                            .buffer_length = value->size};
    default:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    }
}

static tarn_status execute(mysql_connection *conn, const prepared_statement *prepared,
                           tarn_sql_batch *batch, const tarn_sql_statement *statement,
                           tarn_error *err)
{
    size_t count = BUF_COUNT(&prepared->order, size_t);
    MYSQL_BIND *binds = zeroed_array(&conn->binds, count, sizeof *binds);
    MYSQL_STMT *stmt = prepared->stmt;
    size_t packet = 0;

    if (!binds)
        return tarn__out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        size_t position = BUF_ITEMS(&prepared->order, size_t)[i];

        if (position >= statement->param_count)
            return tarn__fail(err, TARN_ERR_BACKEND, "too few parameters for: %s", statement->sql);
        binds[i] = bind_value(&statement->params[position]);
        packet += binds[i].buffer_length + PARAM_OVERHEAD;
    }
    /* The server would just hang up. */
    if (packet > (size_t)conn->max_packet)
        return tarn__backend_fail(batch, TARN_SQL_FAULT_TOO_LONG, conn->uri.display,
                                  "a value is larger than the server's max_allowed_packet", err);
    if ((count > 0 && tarn__libmariadb.mysql_stmt_bind_param(stmt, binds) != 0) ||
        tarn__libmariadb.mysql_stmt_execute(stmt) != 0)
        return fail(conn, stmt, batch, err);
    if (tarn__libmariadb.mysql_stmt_field_count(stmt) == 0) {
        if (statement->changes)
            *statement->changes = (int64_t)tarn__libmariadb.mysql_stmt_affected_rows(stmt);
        return TARN_OK;
    }
    tarn_status status = pass_rows(conn, stmt, batch, statement, err);
    tarn__libmariadb.mysql_stmt_free_result(stmt);
    return status;
}

static void forget(prepared_statement *prepared)
{
    if (prepared->stmt)
        tarn__libmariadb.mysql_stmt_close(prepared->stmt);
    prepared->stmt = NULL;
    tarn__buf_free(&prepared->order);
}

static tarn_status prepare(mysql_connection *conn, prepared_statement *prepared,
                           tarn_sql_batch *batch, const tarn_sql_statement *statement,
                           tarn_error *err)
{
    tarn_status status =
        tarn__backend_translate(statement, TARN_SQL_MYSQL, &conn->text, &prepared->order, err);

    if (status == TARN_OK) {
        prepared->stmt = tarn__libmariadb.mysql_stmt_init(conn->mysql);
        if (!prepared->stmt)
            status = tarn__out_of_memory(err);
        else if (tarn__libmariadb.mysql_stmt_prepare(prepared->stmt, (const char *)conn->text.data,
                                                     conn->text.size))
            status = fail(conn, prepared->stmt, batch, err);
    }
    if (status != TARN_OK)
        forget(prepared);
    return status;
}

/* For statements with neither parameters nor rows, some of which MySQL cannot prepare. */
static tarn_status run_text(mysql_connection *conn, tarn_sql_batch *batch, const char *sql,
                            int64_t *changes, tarn_error *err)
{
    if (tarn__libmariadb.mysql_real_query(conn->mysql, sql, strlen(sql)) != 0)
        return fail(conn, NULL, batch, err);
    if (changes)
        *changes = (int64_t)tarn__libmariadb.mysql_affected_rows(conn->mysql);
    if (tarn__libmariadb.mysql_field_count(conn->mysql) > 0)
        tarn__libmariadb.mysql_free_result(tarn__libmariadb.mysql_store_result(conn->mysql));
    return tarn__libmariadb.mysql_errno(conn->mysql) ? fail(conn, NULL, batch, err) : TARN_OK;
}

static tarn_status run_statement(mysql_connection *conn, tarn_sql_batch *batch,
                                 const tarn_sql_statement *statement, tarn_error *err)
{
    if (statement->param_count == 0 && !statement->sink)
        return run_text(conn, batch, statement->sql, statement->changes, err);

    ptrdiff_t slot =
        tarn__backend_slot(&conn->texts, statement->sql, strlen(statement->sql), statement->flags);
    prepared_statement single_use = {0};
    prepared_statement *prepared = slot >= 0 ? &conn->prepared[slot] : &single_use;
    tarn_status status = prepared->stmt ? TARN_OK : prepare(conn, prepared, batch, statement, err);

    if (status == TARN_OK)
        status = execute(conn, prepared, batch, statement, err);
    forget(&single_use);
    return status;
}

static tarn_status bound_lock_waits(mysql_connection *conn, tarn_sql_batch *batch, tarn_error *err)
{
    long long seconds = (batch->lock_wait_ms + 999) / 1000;
    char sql[128];

    if (seconds == 0 || seconds == conn->lock_wait_seconds)
        return TARN_OK;
    (void)snprintf(sql, sizeof sql, "SET innodb_lock_wait_timeout = %lld, lock_wait_timeout = %lld",
                   seconds, seconds);
    tarn_status status = run_text(conn, batch, sql, NULL, err);
    conn->lock_wait_seconds = status == TARN_OK ? seconds : 0;
    return status;
}

/* ---- SIGPIPE, which a TLS library raises when it writes to a closed socket ---- */

typedef struct pipe_guard {
    bool is_active;
    sigset_t signals;
} pipe_guard;

static pipe_guard hold_sigpipe(bool uses_tls)
{
    pipe_guard guard = {0};
    sigset_t before;

    if (!uses_tls)
        return guard;
    sigemptyset(&guard.signals);
    sigaddset(&guard.signals, SIGPIPE);
    guard.is_active =
        pthread_sigmask(SIG_BLOCK, &guard.signals, &before) == 0 && !sigismember(&before, SIGPIPE);
    return guard;
}

static void discard_sigpipe(const pipe_guard *guard)
{
    if (!guard->is_active)
        return;
    sigtimedwait(&guard->signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &guard->signals, NULL);
}

/* ---- Connections ---- */

static tarn_status mariadb_run(void *connection, tarn_sql_batch *batch, tarn_error *err)
{
    mysql_connection *conn = connection;
    pipe_guard guard = hold_sigpipe(conn->uses_tls);

    waiting = (wait_state){backend_patience(conn->statement_timeout_ms, batch), conn->cancel};
    tarn_status status = bound_lock_waits(conn, batch, err);
    for (size_t i = 0; i < batch->count && status == TARN_OK; i++) {
        batch->failed_at = i;
        status = run_statement(conn, batch, &batch->statements[i], err);
    }
    discard_sigpipe(&guard);
    return status;
}

static void mariadb_close(void *connection)
{
    mysql_connection *conn = connection;
    pipe_guard guard = hold_sigpipe(conn->uses_tls);

    /* In this order, closing the statements sends nothing. */
    waiting = (wait_state){.patience_ms = 1};
    tarn__libmariadb.mysql_close(conn->mysql);
    for (size_t i = 0; i < conn->texts.count; i++)
        forget(&conn->prepared[i]);
    discard_sigpipe(&guard);
    tarn__uri_free(&conn->uri);
    tarn__map_free(&conn->texts);
    tarn__buf_free(&conn->text);
    tarn__buf_free(&conn->binds);
    tarn__buf_free(&conn->columns);
    tarn__buf_free(&conn->row);
    tarn__buf_free(&conn->bytes);
    free(conn);
}

static tarn_status keep_max_packet(void *context, const tarn_sql_value *row, size_t columns,
                                   tarn_error *err)
{
    (void)columns;
    (void)err;
    ((mysql_connection *)context)->max_packet = row[0].integer;
    return TARN_OK;
}

/* Connector/J separates assignments by `,` or `;`, and allows empty ones. NULL if out of memory. */
static char *set_statement(const char *variables)
{
    tarn__buf text = {0};
    int depth = 0;

    tarn__buf_append_text(&text, "SET autocommit = 1");
    for (const char *start = variables, *at = start;; at = tarn__backend_skip_token(at)) {
        depth += (*at == '(') - (*at == ')');
        if (*at && (depth > 0 || !strchr(",;", *at)))
            continue;
        tarn_str assignment = tarn__trim((tarn_str){start, (size_t)(at - start)});

        if (assignment.size > 0)
            tarn__buf_printf(&text, ",%.*s", (int)assignment.size, assignment.data);
        if (!*at)
            return tarn__buf_take(&text);
        start = at + 1;
    }
}

static tarn_status start_session(mysql_connection *conn, tarn_error *err)
{
    const char *variables = tarn_options_get(conn->uri.settings, "sessionVariables");
    char *set = variables ? set_statement(variables) : NULL;
    const tarn_sql_statement statements[] = {
        {.sql = set},
        {.sql = SESSION},
        {"SELECT @@max_allowed_packet", NULL, 0, keep_max_packet, conn, NULL, TARN_SQL_ONCE}};
    size_t first = variables ? 0 : 1;
    tarn_sql_batch batch = {sizeof batch, statements + first, COUNT_OF(statements) - first};

    if (variables && !set)
        return tarn__out_of_memory(err);
    conn->uses_tls = tarn__libmariadb.mysql_get_ssl_cipher(conn->mysql) != NULL;
    tarn_status status = mariadb_run(conn, &batch, err);
    if (status != TARN_OK && variables && batch.failed_at == 0)
        tarn__error_append(err, " (in sessionVariables)");
    free(set);
    return status;
}

static tarn_status mariadb_open(void *user, const tarn_backend_config *config, void **connection,
                                tarn_error *err)
{
    tarn_status status = LOAD_LIBRARY(libmariadb, "a MySQL catalog", err);

    (void)user;
    *connection = NULL;
    if (status != TARN_OK)
        return status;
    mysql_connection *conn = calloc(1, sizeof *conn);
    if (!conn)
        return tarn__out_of_memory(err);
    conn->statement_timeout_ms = config->statement_timeout_ms;
    conn->cancel = tarn__backend_cancel_hook(config);
    status = tarn__uri_parse(config->uri, config->options, &conn->uri, err);
    if (status == TARN_OK) {
        pipe_guard guard = hold_sigpipe(true);

        waiting = (wait_state){.cancel = conn->cancel, .is_logging_in = true};
        status = tarn__mysql_connect(&conn->uri, config, wait_for_socket, &conn->mysql, err);
        if (status != TARN_OK && waiting.ran_out && cancel_is_requested(conn->cancel))
            status = tarn__fail(err, TARN_ERR_CANCELLED, "cancelled while connecting to catalog %s",
                                conn->uri.display);
        discard_sigpipe(&guard);
    }
    if (status == TARN_OK)
        status = start_session(conn, err);
    if (status == TARN_OK)
        *connection = conn;
    else
        mariadb_close(conn);
    return status;
}

const tarn_backend *tarn__mysql_backend(void)
{
    static const tarn_backend BACKEND = {sizeof BACKEND, TARN_SQL_MYSQL, NULL,
                                         mariadb_open,   mariadb_run,    mariadb_close};

    return &BACKEND;
}

#else

const tarn_backend *tarn__mysql_backend(void)
{
    return NULL;
}

#endif
