/**
 * SQL backends, for those who add or wrap one.
 *
 * A backend moves SQL and rows and holds no catalog rule. Pooling, transactions, locks and retries
 * are the library's: they reach the backend as ordinary statements in the dialect that it names.
 * Give a backend to a catalog when opening it; there is no global registry.
 *
 * Stability: tarn_sql_value and tarn_sql_statement never change. The other structs only grow at
 * their end, and enums only gain values.
 */
#ifndef TARN_SYS_BACKEND_H
#define TARN_SYS_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tarn/core.h>
#include <tarn/options.h>

TARN_BEGIN_DECLS

/** The SQL that a backend speaks. */
typedef enum tarn_sql_dialect {
    TARN_SQL_SQLITE = 1,
    TARN_SQL_POSTGRESQL = 2,
    TARN_SQL_MYSQL = 3 /**< and MariaDB */
} tarn_sql_dialect;

/** The type of a tarn_sql_value. */
typedef enum tarn_sql_type {
    TARN_SQL_NULL = 0,
    TARN_SQL_INTEGER = 1, /**< booleans too */
    TARN_SQL_REAL = 2,
    TARN_SQL_TEXT = 3, /**< UTF-8 */
    TARN_SQL_BLOB = 4
} tarn_sql_type;

/**
 * A parameter, or a column of a row. Members that the type does not use are zero, except that in a
 * row `data` is never NULL and has a NUL after its `size` bytes.
 */
typedef struct tarn_sql_value {
    tarn_sql_type type;
    int64_t integer;
    double real;
    const char *data; /**< TEXT and BLOB */
    size_t size;
} tarn_sql_value;

/**
 * Receives one row, which is valid only during the call. Any status but TARN_OK ends the batch, and
 * the backend returns it with `err` as the sink left it.
 */
typedef tarn_status (*tarn_sql_sink)(void *context, const tarn_sql_value *row, size_t columns,
                                     tarn_error *err);

/** The text is unlikely to come again, so preparing it for reuse would be a waste. */
#define TARN_SQL_ONCE 1u
/** The result may be large: pass rows on as they arrive. */
#define TARN_SQL_STREAM 2u

/** One statement, its parameters, and where its rows go. */
typedef struct tarn_sql_statement {
    /** One statement. `?N` is parameter N, from 1; a bare `?` follows the highest one so far. */
    const char *sql;
    const tarn_sql_value *params;
    size_t param_count;
    tarn_sql_sink sink; /**< NULL discards the rows */
    void *context;
    int64_t
        *changes;   /**< if not NULL, receives the rows that an INSERT, UPDATE or DELETE matched */
    uint32_t flags; /**< TARN_SQL_ONCE, TARN_SQL_STREAM */
} tarn_sql_statement;

/** Why the database refused, told from its error code and never from its message. */
typedef enum tarn_sql_fault {
    TARN_SQL_FAULT_NONE = 0,          /**< a sink's failure, or none of those below */
    TARN_SQL_FAULT_DUPLICATE = 1,     /**< a unique key; TARN_ERR_EXISTS */
    TARN_SQL_FAULT_NO_TABLE = 2,      /**< TARN_ERR_BACKEND */
    TARN_SQL_FAULT_PERMISSION = 3,    /**< or a read-only database; TARN_ERR_PERMISSION */
    TARN_SQL_FAULT_TOO_LONG = 4,      /**< TARN_ERR_LIMIT */
    TARN_SQL_FAULT_ENCODING = 5,      /**< text that the column cannot hold; TARN_ERR_INVALID */
    TARN_SQL_FAULT_BUSY = 6,          /**< a lock wait timed out; TARN_ERR_LOCK_TIMEOUT */
    TARN_SQL_FAULT_RETRY = 7,         /**< a deadlock or the like; TARN_ERR_CONFLICT */
    TARN_SQL_FAULT_DISCONNECTED = 8,  /**< the connection is gone; TARN_ERR_UNAVAILABLE */
    TARN_SQL_FAULT_TIMEOUT = 9,       /**< no reply, so it was given up; TARN_ERR_UNAVAILABLE */
    TARN_SQL_FAULT_INDETERMINATE = 10 /**< a failed write that may have taken effect; TARN_ERR_IO */
} tarn_sql_fault;

/** Statements to run in order, and what went wrong if one fails. */
typedef struct tarn_sql_batch {
    size_t struct_size;
    const tarn_sql_statement *statements;
    size_t count;
    /** How long a statement may wait for a lock, on top of the statement timeout. */
    int64_t lock_wait_ms;

    /* Zero on entry, and set by the backend when it fails. */
    tarn_sql_fault fault;
    /** The statement that failed or, if the connection was lost, the last that may have run. */
    size_t failed_at;
} tarn_sql_batch;

/** What a backend needs to connect. */
typedef struct tarn_backend_config {
    size_t struct_size;
    const char *uri;
    const tarn_options
        *options;               /**< the catalog's; keys that start with "jdbc." are the driver's */
    bool create;                /**< a database that is a file may be created */
    int64_t connect_timeout_ms; /**< 0 for none */
    int64_t statement_timeout_ms; /**< the longest silence from a server; 0 for none */
    int64_t lock_wait_ms;         /**< how long opening may wait for a lock */

    /**
     * The catalog's tarn_catalog_config.is_cancelled, or NULL; a connection may keep both members.
     * A batch whose wait it ends fails with TARN_ERR_CANCELLED and TARN_SQL_FAULT_TIMEOUT.
     * Since: 0.2
     */
    bool (*is_cancelled)(void *user);
    void *cancel_user;
} tarn_backend_config;

/**
 * The functions of a SQL backend.
 * Every slot is required. `open` may be called from several threads at once; a connection is used
 * by one thread at a time. `err` may be NULL. No message may hold a password.
 */
typedef struct tarn_backend {
    size_t struct_size;
    tarn_sql_dialect dialect;
    void *user; /**< passed to `open`; must outlive the catalog */

    /**
     * Connect, in autocommit mode. `config` is valid only during the call. Fails with
     * TARN_ERR_NOT_FOUND if there is no such database, TARN_ERR_PERMISSION if the login is refused
     * and TARN_ERR_UNAVAILABLE if the server cannot be reached.
     */
    tarn_status (*open)(void *user, const tarn_backend_config *config, void **connection,
                        tarn_error *err);

    /**
     * Run the statements in order, in one round trip if possible. None runs after one that the
     * database refused, but some may after one whose sink failed.
     */
    tarn_status (*run)(void *connection, tarn_sql_batch *batch, tarn_error *err);

    /** Disconnect, which rolls back an open transaction and frees its locks. */
    void (*close)(void *connection);
} tarn_backend;

/**
 * Find the built-in backend for `uri`, without connecting.
 *
 * Ownership: `*out` is static.
 * Threads: any.
 * Errors: TARN_ERR_INVALID for an unknown scheme, TARN_ERR_UNSUPPORTED if the library was built
 *   without that backend.
 * Since: 0.1
 */
TARN_API tarn_status tarn_backend_for_uri(const char *uri, const tarn_backend **out,
                                          tarn_error *err);

TARN_END_DECLS

#endif
