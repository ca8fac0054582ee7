/*
 * The PostgreSQL backend.
 *
 * A connection is always in pipeline mode and never blocks. A batch is queued whole and ends in one
 * Sync; results are read while the rest is still being written, so neither end can stall the other.
 * After an error the server skips to the Sync, and so do we. Values travel in binary form.
 *
 * A pooler may hand each transaction to another server process, which lacks our prepared
 * statements. It gives itself away at login with a made-up process id, and then all statements are
 * unnamed. One that does not is found out by the first error about a statement's name. They are
 * unnamed too once a column's type has changed, after which a prepared statement always fails.
 */
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/backends.h"
#include "backends/common.h"
#include "backends/postgresql_connect.h"
#include "base/bytes.h"
#include "base/text.h"

/* The server takes no more in one message. */
#define MAX_VALUE_BYTES ((1 << 30) - (1 << 20))

enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_NAME = 19,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_NUMERIC = 1700
};

typedef enum prepared_state {
    NOT_PREPARED,
    PREPARING,
    PREPARED
} prepared_state;

typedef struct prepared_statement {
    prepared_state state;
    char name[24];
} prepared_statement;

typedef struct pg_connection {
    PGconn *pg;
    backend_uri uri;
    int64_t statement_timeout_ms;
    cancel_hook cancel;
    bool names_statements;
    tarn__map keys; /* a statement's text, then its parameters' types */
    prepared_statement prepared[MAX_PREPARED_STATEMENTS];
    tarn__buf prepares; /* for each statement of the batch, the slot that it prepares or -1 */
    tarn__buf params;
    tarn__buf text;
    tarn__buf row;
} pg_connection;

/* A batch under way. It keeps its first failure. */
typedef struct pg_exchange {
    pg_connection *conn;
    tarn_sql_batch *batch;
    tarn_error *err;
    tarn_status status;
    bool is_broken;
} pg_exchange;

/* ---- Failures ---- */

static tarn_sql_fault classify(const char *sqlstate)
{
    static const struct {
        const char *prefix;
        tarn_sql_fault fault;
    } FAULTS[] = {
        {"23505", TARN_SQL_FAULT_DUPLICATE},     {"42P01", TARN_SQL_FAULT_NO_TABLE},
        {"42501", TARN_SQL_FAULT_PERMISSION},    {"25006", TARN_SQL_FAULT_PERMISSION},
        {"22001", TARN_SQL_FAULT_TOO_LONG},      {"54000", TARN_SQL_FAULT_TOO_LONG},
        {"22021", TARN_SQL_FAULT_ENCODING},      {"22P05", TARN_SQL_FAULT_ENCODING},
        {"55P03", TARN_SQL_FAULT_BUSY},          {"40001", TARN_SQL_FAULT_RETRY},
        {"40P01", TARN_SQL_FAULT_RETRY},         {"26000", TARN_SQL_FAULT_RETRY},
        {"42P05", TARN_SQL_FAULT_RETRY},         {"42P07", TARN_SQL_FAULT_RETRY},
        {"57014", TARN_SQL_FAULT_TIMEOUT},       {"08", TARN_SQL_FAULT_DISCONNECTED},
        {"57P", TARN_SQL_FAULT_DISCONNECTED},    {"25P03", TARN_SQL_FAULT_DISCONNECTED},
        {"40003", TARN_SQL_FAULT_INDETERMINATE},
    };

    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        if (starts_with(sqlstate, FAULTS[i].prefix))
            return FAULTS[i].fault;
    return TARN_SQL_FAULT_NONE;
}

/*
 * Gives the connection up. Unless the server had refused one, any statement may have run.
 * `message` says how the connection was lost, or is NULL if the server is just silent.
 */
static void break_off(pg_exchange *x, const char *message)
{
    if (x->is_broken)
        return;
    x->is_broken = true;
    if (x->batch->fault == TARN_SQL_FAULT_NONE)
        x->batch->failed_at = x->batch->count - 1;
    x->status =
        message ? tarn__backend_fail(x->batch, TARN_SQL_FAULT_DISCONNECTED, x->conn->uri.display,
                                     message, x->err)
                : tarn__backend_give_up(x->batch, x->conn->uri.display, x->conn->cancel, x->err);
}

static void lose_connection(pg_exchange *x)
{
    break_off(x, tarn__libpq.PQerrorMessage(x->conn->pg));
}

static void note_error(pg_exchange *x, size_t index, const PGresult *result)
{
    const char *sqlstate = tarn__libpq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *severity = tarn__libpq.PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *message = tarn__libpq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (!sqlstate || !message) {
        lose_connection(x);
        return;
    }
    tarn_sql_fault fault = classify(sqlstate);
    if (strcmp(sqlstate, "26000") == 0 || strcmp(sqlstate, "42P05") == 0)
        x->conn->names_statements = false;
    if (strcmp(sqlstate, "0A000") == 0 && x->conn->names_statements) {
        x->conn->names_statements = false;
        fault = TARN_SQL_FAULT_RETRY;
    }
    if (fault == TARN_SQL_FAULT_DISCONNECTED || (severity && strcmp(severity, "ERROR") != 0)) {
        break_off(x, message);
    } else if (x->status == TARN_OK) {
        x->batch->failed_at = index;
        x->status = tarn__backend_fail(x->batch, fault, x->conn->uri.display, message, x->err);
    } else {
        return;
    }
    tarn__backend_codes(x->err, 0, sqlstate);
}

/* ---- Sending ---- */

typedef struct pg_params {
    uint64_t *numbers;
    const char **values;
    int *lengths;
    int *formats;
    Oid *types;
} pg_params;

static uint64_t network_number(const tarn_sql_value *value)
{
    return __builtin_bswap64(value->type == TARN_SQL_REAL ? load_u64(&value->real)
                                                          : (uint64_t)value->integer);
}

static tarn_status encode_params(pg_connection *conn, const tarn_sql_statement *statement,
                                 pg_params *out, tarn_error *err)
{
    static const Oid TYPES[] = {[TARN_SQL_INTEGER] = OID_INT8,
                                [TARN_SQL_REAL] = OID_FLOAT8,
                                [TARN_SQL_TEXT] = OID_TEXT,
                                [TARN_SQL_BLOB] = OID_BYTEA};
    size_t count = statement->param_count;

    tarn__buf_clear(&conn->params);
    out->numbers = tarn__buf_extend(
        &conn->params, count * (sizeof(uint64_t) + sizeof(char *) + 2 * sizeof(int) + sizeof(Oid)));
    if (!out->numbers)
        return tarn__out_of_memory(err);
    out->values = (const char **)(out->numbers + count);
    out->lengths = (int *)(out->values + count);
    out->formats = out->lengths + count;
    out->types = (Oid *)(out->formats + count);

    for (size_t i = 0; i < count; i++) {
        const tarn_sql_value *value = &statement->params[i];
        bool is_number = value->type == TARN_SQL_INTEGER || value->type == TARN_SQL_REAL;
        const char *bytes = value->data ? value->data : "";

        if (value->size > MAX_VALUE_BYTES)
            return tarn__fail(err, TARN_ERR_LIMIT,
                              "a value of %zu bytes is too long for PostgreSQL", value->size);
        out->numbers[i] = network_number(value);
        out->values[i] = is_number ? (const char *)&out->numbers[i] : bytes;
        if (value->type == TARN_SQL_NULL)
            out->values[i] = NULL;
        out->lengths[i] = (int)(is_number ? sizeof(uint64_t) : value->size);
        out->formats[i] = 1;
        out->types[i] = TYPES[value->type];
    }
    return TARN_OK;
}

/* Named by content, so that a namesake left behind a pooler is the same statement. */
static ptrdiff_t find_slot(pg_connection *conn, const tarn_sql_statement *statement,
                           const pg_params *params)
{
    tarn__buf *key = &conn->text;

    if (!conn->names_statements)
        return -1;
    tarn__buf_clear(key);
    tarn__buf_append(key, statement->sql, strlen(statement->sql) + 1);
    tarn__buf_append(key, params->types, statement->param_count * sizeof(Oid));
    ptrdiff_t slot =
        key->failed ? -1 : tarn__backend_slot(&conn->keys, key->data, key->size, statement->flags);
    if (slot >= 0 && !conn->prepared[slot].name[0])
        (void)snprintf(conn->prepared[slot].name, sizeof conn->prepared[slot].name,
                       "tarn_%016" PRIx64, tarn__hash(key->data, key->size));
    return slot;
}

static void send_statement(pg_exchange *x, const tarn_sql_statement *statement, ptrdiff_t *prepares)
{
    pg_connection *conn = x->conn;
    int count = (int)statement->param_count;
    pg_params params;
    int sent = 1;

    *prepares = -1;
    x->status = encode_params(conn, statement, &params, x->err);
    if (x->status != TARN_OK)
        return;
    ptrdiff_t slot = find_slot(conn, statement, &params);
    prepared_statement *prepared = slot >= 0 ? &conn->prepared[slot] : NULL;
    if (!prepared || prepared->state == NOT_PREPARED)
        x->status =
            tarn__backend_translate(statement, TARN_SQL_POSTGRESQL, &conn->text, NULL, x->err);
    if (x->status != TARN_OK)
        return;

    const char *text = (const char *)conn->text.data;
    if (prepared && prepared->state == NOT_PREPARED) {
        sent = tarn__libpq.PQsendPrepare(conn->pg, prepared->name, text, count, params.types);
        prepared->state = PREPARING;
        *prepares = slot;
    }
    if (sent && prepared)
        sent = tarn__libpq.PQsendQueryPrepared(conn->pg, prepared->name, count, params.values,
                                               params.lengths, params.formats, 1);
    else if (sent)
        sent = tarn__libpq.PQsendQueryParams(conn->pg, text, count, params.types, params.values,
                                             params.lengths, params.formats, 1);
    if (!sent)
        lose_connection(x);
}

/* ---- Receiving ---- */

/*
 * As tarn__backend_wait(). The TLS library may hold input that libpq had no room for, which poll()
 * cannot see; so there the wait is cut into slices, and libpq is asked after each.
 */
static int await_input(const pg_exchange *x, short events)
{
    PGconn *pg = x->conn->pg;
    int64_t patience = backend_patience(x->conn->statement_timeout_ms, x->batch);
    int64_t slice = 1;

    if (tarn__libpq.PQsocket(pg) < 0)
        return -1;
    if (!tarn__libpq.PQsslInUse(pg) && !tarn__libpq.PQgssEncInUse(pg))
        return tarn__backend_wait(tarn__libpq.PQsocket(pg), events, patience, x->conn->cancel);
    for (int64_t waited = 0; patience == 0 || waited < patience;
         slice = MIN_OF(2 * slice, CANCEL_CHECK_MS)) {
        int ready = tarn__backend_wait(tarn__libpq.PQsocket(pg), events, slice, (cancel_hook){0});

        if (ready != 0)
            return ready;
        if (!tarn__libpq.PQconsumeInput(pg))
            return -1;
        if (!tarn__libpq.PQisBusy(pg))
            return 1;
        waited += slice;
        if (waited >= CANCEL_CHECK_MS && cancel_is_requested(x->conn->cancel))
            break;
    }
    return 0;
}

/* NULL at the end of a statement's results, or once the exchange is broken. */
static PGresult *next_result(pg_exchange *x)
{
    PGconn *pg = x->conn->pg;

    while (!x->is_broken && tarn__libpq.PQisBusy(pg)) {
        int unsent = tarn__libpq.PQflush(pg);

        /* Flushing reads too, when the socket is full. */
        if (unsent >= 0 && !tarn__libpq.PQisBusy(pg))
            break;
        int ready = unsent < 0 ? -1 : await_input(x, unsent ? POLLIN | POLLOUT : POLLIN);
        if (ready == 0)
            break_off(x, NULL);
        else if (ready < 0 || !tarn__libpq.PQconsumeInput(pg))
            lose_connection(x);
    }
    return x->is_broken ? NULL : tarn__libpq.PQgetResult(pg);
}

/* Four 16-bit words (count, weight, sign, scale), then digits in base 10,000. */
static void read_numeric(const uint8_t *data, size_t size, tarn_sql_value *value)
{
    int64_t weight = (int64_t)load_signed_be(data + 2, 2);
    int sign = data[4] == 0x40 ? -1 : 1;
    int64_t count = (int64_t)(size - 8) / 2;
    bool is_whole = count <= weight + 1 && weight <= 4;
    int128 whole = 0;
    double real = 0;

    for (int64_t i = 0; i < MAX_OF(count, weight + 1); i++) {
        int digit = i < count ? (uint16_t)load_signed_be(data + 8 + 2 * i, 2) : 0;

        whole = is_whole ? whole * 10000 + digit : 0;
        real = real * 10000 + digit;
    }
    for (int64_t i = weight + 1; i < count; i++)
        real /= 10000;
    if (is_whole && whole <= INT64_MAX)
        *value = (tarn_sql_value){TARN_SQL_INTEGER, sign * (int64_t)whole, 0, "", 0};
    else
        *value = (tarn_sql_value){TARN_SQL_REAL, 0, sign * real, "", 0};
}

static bool read_column(const PGresult *result, int row, int column, tarn_sql_value *value)
{
    const char *data = tarn__libpq.PQgetvalue(result, row, column);
    size_t size = (size_t)tarn__libpq.PQgetlength(result, row, column);
    Oid type = tarn__libpq.PQftype(result, column);

    *value = (tarn_sql_value){.data = ""};
    if (size == 0 && tarn__libpq.PQgetisnull(result, row, column))
        return true;
    if (type == OID_TEXT || type == OID_VARCHAR || type == OID_BYTEA || type == OID_NAME ||
        type == OID_BPCHAR) {
        *value =
            (tarn_sql_value){type == OID_BYTEA ? TARN_SQL_BLOB : TARN_SQL_TEXT, 0, 0, data, size};
    } else if ((type == OID_INT8 || type == OID_INT4 || type == OID_INT2 || type == OID_BOOL) &&
               size >= 1 && size <= 8) {
        value->type = TARN_SQL_INTEGER;
        value->integer = (int64_t)load_signed_be((const uint8_t *)data, size);
    } else if (type == OID_FLOAT8 && size == 8) {
        value->type = TARN_SQL_REAL;
        store_u64(&value->real, __builtin_bswap64(load_u64(data)));
    } else if (type == OID_FLOAT4 && size == 4) {
        value->type = TARN_SQL_REAL;
        value->real = load_f32(&(uint32_t){load_u32_be(data)});
    } else if (type == OID_NUMERIC && size >= 8) {
        read_numeric((const uint8_t *)data, size, value);
    }
    return value->type != TARN_SQL_NULL;
}

static tarn_status pass_rows(pg_connection *conn, const tarn_sql_statement *statement,
                             const PGresult *result, tarn_error *err)
{
    int columns = tarn__libpq.PQnfields(result);
    int rows = tarn__libpq.PQntuples(result);
    tarn_status status = TARN_OK;

    tarn__buf_clear(&conn->row);
    tarn_sql_value *values = tarn__buf_extend(&conn->row, (size_t)columns * sizeof *values);
    if (!values)
        return tarn__out_of_memory(err);
    for (int row = 0; row < rows && status == TARN_OK; row++) {
        for (int column = 0; column < columns; column++)
            if (!read_column(result, row, column, &values[column]))
                return tarn__fail(err, TARN_ERR_BACKEND,
                                  "catalog %s: column %s has an unexpected type (OID %u)",
                                  conn->uri.display, tarn__libpq.PQfname(result, column),
                                  tarn__libpq.PQftype(result, column));
        status = statement->sink(statement->context, values, (size_t)columns, err);
    }
    return status;
}

/* Reads the results of statement `index`, or of preparing it. Returns whether it ran. */
static bool receive(pg_exchange *x, size_t index, bool is_preparation)
{
    const tarn_sql_statement *statement = &x->batch->statements[index];
    bool has_run = false;
    PGresult *result;

    if (!is_preparation && (statement->flags & TARN_SQL_STREAM))
        tarn__libpq.PQsetSingleRowMode(x->conn->pg);
    while ((result = next_result(x)) != NULL) {
        ExecStatusType kind = tarn__libpq.PQresultStatus(result);

        has_run = kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK || kind == PGRES_SINGLE_TUPLE;
        if (!has_run && kind != PGRES_PIPELINE_ABORTED)
            note_error(x, index, result);
        if (has_run && !is_preparation && x->status == TARN_OK) {
            x->batch->failed_at = index;
            if (statement->changes)
                *statement->changes = strtoll(tarn__libpq.PQcmdTuples(result), NULL, 10);
            if (statement->sink)
                x->status = pass_rows(x->conn, statement, result, x->err);
        }
        tarn__libpq.PQclear(result);
    }
    return has_run;
}

static tarn_status postgresql_run(void *connection, tarn_sql_batch *batch, tarn_error *err)
{
    pg_connection *conn = connection;
    pg_exchange x = {conn, batch, err, TARN_OK, false};
    size_t sent = 0;

    tarn__buf_clear(&conn->prepares);
    ptrdiff_t *prepares = tarn__buf_extend(&conn->prepares, batch->count * sizeof *prepares);
    if (!prepares)
        return tarn__out_of_memory(err);
    while (sent < batch->count && x.status == TARN_OK) {
        batch->failed_at = sent;
        send_statement(&x, &batch->statements[sent], &prepares[sent]);
        sent += x.status == TARN_OK;
    }
    if (!x.is_broken && !tarn__libpq.PQpipelineSync(conn->pg))
        lose_connection(&x);

    for (size_t i = 0; i < sent && !x.is_broken; i++) {
        if (prepares[i] >= 0)
            conn->prepared[prepares[i]].state = receive(&x, i, true) ? PREPARED : NOT_PREPARED;
        receive(&x, i, false);
    }
    PGresult *sync = next_result(&x);
    if (sync && tarn__libpq.PQresultStatus(sync) != PGRES_PIPELINE_SYNC)
        note_error(&x, batch->count - 1, sync);
    if (tarn__libpq.PQresultStatus(sync) != PGRES_PIPELINE_SYNC)
        lose_connection(&x);
    tarn__libpq.PQclear(sync);
    return x.status;
}

/* ---- Connections ---- */

static void postgresql_close(void *connection)
{
    pg_connection *conn = connection;

    tarn__libpq.PQfinish(conn->pg);
    tarn__uri_free(&conn->uri);
    tarn__map_free(&conn->keys);
    tarn__buf_free(&conn->prepares);
    tarn__buf_free(&conn->params);
    tarn__buf_free(&conn->text);
    tarn__buf_free(&conn->row);
    free(conn);
}

static tarn_status compare_process(void *context, const tarn_sql_value *row, size_t columns,
                                   tarn_error *err)
{
    pg_connection *conn = context;

    (void)err;
    conn->names_statements = columns == 1 && row[0].integer == tarn__libpq.PQbackendPID(conn->pg);
    return TARN_OK;
}

static tarn_status start_pipeline(pg_connection *conn, tarn_error *err)
{
    const char *threshold = tarn_options_get(conn->uri.settings, "prepareThreshold");
    tarn_sql_statement ask = {
        .sql = "SELECT pg_backend_pid()", .sink = compare_process, .context = conn};
    tarn_sql_batch batch = {.struct_size = sizeof batch, .statements = &ask, .count = 1};

    if (tarn__libpq.PQsetnonblocking(conn->pg, 1) != 0 ||
        !tarn__libpq.PQenterPipelineMode(conn->pg))
        return tarn__backend_fail(&batch, TARN_SQL_FAULT_DISCONNECTED, conn->uri.display,
                                  tarn__libpq.PQerrorMessage(conn->pg), err);
    return threshold && strcmp(threshold, "0") == 0 ? TARN_OK : postgresql_run(conn, &batch, err);
}

static tarn_status postgresql_open(void *user, const tarn_backend_config *config, void **connection,
                                   tarn_error *err)
{
    tarn_status status = LOAD_LIBRARY(libpq, "a PostgreSQL catalog", err);

    (void)user;
    *connection = NULL;
    if (status != TARN_OK)
        return status;
    pg_connection *conn = calloc(1, sizeof *conn);
    if (!conn)
        return tarn__out_of_memory(err);
    conn->statement_timeout_ms = config->statement_timeout_ms;
    conn->cancel = tarn__backend_cancel_hook(config);
    status = tarn__uri_parse(config->uri, config->options, &conn->uri, err);
    if (status == TARN_OK)
        status = tarn__postgresql_connect(&conn->uri, config, &conn->pg, err);
    if (status == TARN_OK)
        status = start_pipeline(conn, err);
    if (status == TARN_OK)
        *connection = conn;
    else
        postgresql_close(conn);
    return status;
}

const tarn_backend *tarn__postgresql_backend(void)
{
    static const tarn_backend BACKEND = {sizeof BACKEND,  TARN_SQL_POSTGRESQL, NULL,
                                         postgresql_open, postgresql_run,      postgresql_close};

    return &BACKEND;
}
