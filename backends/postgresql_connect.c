#include "backends/postgresql_connect.h"

#include <poll.h>
#include <stdlib.h>

#include "backends/common.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/options.h"
#include "base/text.h"

#define SQLSTATE_SIZE 5

#define DEFAULT_FACTORY "org.postgresql.ssl.LibPQFactory"
#define TRUSTING_FACTORY "org.postgresql.ssl.NonValidatingFactory"
#define SYSTEM_FACTORY "org.postgresql.ssl.DefaultJavaSSLFactory"
/* libpq finds the system's certificates only from version 16 on. */
#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"

/* The Java driver's names for libpq's settings. A NULL `value` matches any, and keeps it. */
static const struct {
    const char *key;
    const char *value;
    const char *libpq_key;
    const char *libpq_value;
} ALIASES[] = {
    {"ApplicationName", NULL, "application_name", NULL},
    {"connectTimeout", NULL, "connect_timeout", NULL},
    {"gssEncMode", "allow", "gssencmode", "prefer"},
    {"gssEncMode", NULL, "gssencmode", NULL},
    {"channelBinding", NULL, "channel_binding", NULL},
    {"kerberosServerName", NULL, "krbsrvname", NULL},
    {"targetServerType", "primary", "target_session_attrs", "read-write"},
    {"targetServerType", "master", "target_session_attrs", "read-write"},
    {"targetServerType", "secondary", "target_session_attrs", "read-only"},
    {"targetServerType", "preferSecondary", "target_session_attrs", "prefer-standby"},
    {"targetServerType", "slave", "target_session_attrs", "read-only"},
    {"targetServerType", "preferSlave", "target_session_attrs", "prefer-standby"},
};

/* The Java driver's settings that are read on their own, or that change nothing here. */
static const char *const OTHER_KEYS[] = {
    "ssl",           "sslfactory",   "sslResponseTimeout", "sslNegotiation",
    "currentSchema", "loginTimeout", "prepareThreshold"};

static const char *const TLS_MODES[] = {"disable", "allow",     "prefer",
                                        "require", "verify-ca", "verify-full"};

static bool libpq_knows(const PQconninfoOption *known, const char *key)
{
    while (known->keyword && strcmp(known->keyword, key) != 0)
        known++;
    return known->keyword != NULL;
}

static tarn_status set_default(tarn_options *settings, const char *key, const char *value,
                               tarn_error *err)
{
    return tarn_options_get(settings, key) ? TARN_OK : tarn_options_set(settings, key, value, err);
}

static tarn_status translate(const backend_uri *uri, const PQconninfoOption *known, const char *key,
                             const char *value, tarn_options *settings, tarn_error *err)
{
    if (libpq_knows(known, key))
        return tarn_options_set(settings, key, value, err);
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (strcmp(key, ALIASES[i].key) == 0 &&
            (!ALIASES[i].value || strcmp(value, ALIASES[i].value) == 0))
            return set_default(settings, ALIASES[i].libpq_key,
                               ALIASES[i].value ? ALIASES[i].libpq_value : value, err);
    for (size_t i = 0; i < COUNT_OF(OTHER_KEYS); i++)
        if (strcmp(key, OTHER_KEYS[i]) == 0)
            return TARN_OK;
    return tarn__uri_unknown_setting(uri, key, err);
}

static tarn_status add_search_path(tarn_options *settings, const char *path, tarn_error *err)
{
    const char *before = tarn_options_get(settings, "options");
    tarn__buf text = {0};

    tarn__buf_printf(&text, "%s -c search_path=", before ? before : "");
    for (; *path; path++) {
        if (ascii_is_space(*path) || *path == '\\')
            tarn__buf_append_byte(&text, '\\');
        tarn__buf_append_byte(&text, (uint8_t)*path);
    }
    tarn_status status = tarn__buf_text(&text)
                             ? tarn_options_set(settings, "options", tarn__buf_text(&text), err)
                             : tarn__out_of_memory(err);
    tarn__buf_free(&text);
    return status;
}

/* The mode that `sslmode` or `ssl` asks for, or NULL. libpq names a mode that it does not know. */
static tarn_status read_tls_mode(const backend_uri *uri, bool trusts_anyone, const char **mode,
                                 tarn_error *err)
{
    const char *ssl = tarn_options_get(uri->settings, "ssl");
    bool uses_tls = false;

    *mode = tarn_options_get(uri->settings, "sslmode");
    for (size_t i = 0; *mode && i < COUNT_OF(TLS_MODES); i++)
        if (tarn__equal_fold(str_of(*mode), TLS_MODES[i]))
            *mode = TLS_MODES[i];
    if ((*mode && **mode) || !ssl)
        return TARN_OK;
    /* To the Java driver a bare `ssl` is true, and true means a check of the certificate. */
    tarn_status status = *ssl ? tarn__uri_bool(uri, "ssl", &uses_tls, err) : TARN_OK;
    if (uses_tls || !*ssl)
        *mode = uri->is_jdbc && !trusts_anyone ? "verify-full" : "require";
    return status;
}

static tarn_status set_tls(const backend_uri *uri, tarn_options *settings, tarn_error *err)
{
    const char *factory = tarn_options_get(uri->settings, "sslfactory");
    bool trusts_anyone = factory && strcmp(factory, TRUSTING_FACTORY) == 0;
    bool trusts_system = factory && strcmp(factory, SYSTEM_FACTORY) == 0;
    const char *mode;

    if (factory && !trusts_anyone && !trusts_system && strcmp(factory, DEFAULT_FACTORY) != 0)
        return tarn__uri_unknown_setting(uri, "sslfactory", err);
    tarn_status status = read_tls_mode(uri, trusts_anyone, &mode, err);
    if (status != TARN_OK)
        return status;
    if (trusts_system) {
        const char *file = getenv("SSL_CERT_FILE");

        /* This factory checks the chain in every mode; libpq's `prefer` would go on without TLS. */
        if (!mode || !*mode || strcmp(mode, "allow") == 0 || strcmp(mode, "prefer") == 0 ||
            strcmp(mode, "require") == 0)
            mode = "verify-ca";
        status =
            set_default(settings, "sslrootcert", file && *file ? file : SYSTEM_CERTIFICATES, err);
    }
    return status == TARN_OK && mode ? tarn_options_set(settings, "sslmode", mode, err) : status;
}

static tarn_status fill_settings(const backend_uri *uri, tarn_options *settings, tarn_error *err)
{
    const char *schema = tarn_options_get(uri->settings, "currentSchema");
    PQconninfoOption *known = tarn__libpq.PQconninfoParse("", NULL);
    tarn_status status = known ? TARN_OK : tarn__out_of_memory(err);

    for (size_t i = 0; status == TARN_OK && i < tarn_options_count(uri->settings); i++)
        status = translate(uri, known, tarn_options_key(uri->settings, i),
                           tarn_options_value(uri->settings, i), settings, err);
    tarn__libpq.PQconninfoFree(known);
    if (status == TARN_OK)
        status = set_tls(uri, settings, err);
    if (status == TARN_OK && schema)
        status = add_search_path(settings, schema, err);
    if (status == TARN_OK)
        status = set_default(settings, "fallback_application_name", "tarn", err);
    return status == TARN_OK ? tarn_options_set(settings, "client_encoding", "UTF8", err) : status;
}

/* A timeout in the URI wins over the catalog's option. Java ignores a bad `loginTimeout`. */
static tarn_status agree_on_timeout(const backend_uri *uri, tarn_options *settings,
                                    int64_t *timeout_ms, tarn_error *err)
{
    char text[NUMBER_TEXT_SIZE];
    double login_seconds = -1;
    int64_t seconds = -1;
    tarn_status status = tarn__option_int(settings, "connect_timeout", 0, INT32_MAX, &seconds, err);

    if (seconds >= 0)
        *timeout_ms = seconds * 1000;
    else if (tarn__option_double(uri->settings, "loginTimeout", 0, INT32_MAX, &login_seconds,
                                 NULL) == TARN_OK &&
             login_seconds >= 0)
        *timeout_ms = (int64_t)(login_seconds * 1000);
    tarn__format_int64((*timeout_ms + 999) / 1000, text);
    return status == TARN_OK ? tarn_options_set(settings, "connect_timeout", text, err) : status;
}

/* `*are_valid` is false if libpq gave up over the settings, before it tried any server. */
static PGconn *start(const tarn_options *settings, bool *are_valid)
{
    size_t count = tarn_options_count(settings);
    const char **keys = (const char **)calloc(2 * (count + 1), sizeof *keys);

    if (!keys)
        return NULL;
    const char **values = keys + count + 1;
    for (size_t i = 0; i < count; i++) {
        keys[i] = tarn_options_key(settings, i);
        values[i] = tarn_options_value(settings, i);
    }
    PGconn *pg = tarn__libpq.PQconnectStartParams(keys, values, 0);
    *are_valid = !pg || tarn__libpq.PQstatus(pg) != CONNECTION_BAD ||
                 tarn__libpq.PQpingParams(keys, values, 0) != PQPING_NO_ATTEMPT;
    free((void *)keys);
    return pg;
}

/* False if the time ran out, or the wait was cancelled. */
static bool log_in(PGconn *pg, int64_t timeout_ms, cancel_hook cancel)
{
    int64_t deadline = tarn__steady_millis() + timeout_ms;
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;

    while (tarn__libpq.PQstatus(pg) != CONNECTION_BAD && step != PGRES_POLLING_OK &&
           step != PGRES_POLLING_FAILED) {
        int64_t left = timeout_ms > 0 ? MAX_OF(deadline - tarn__steady_millis(), 1) : 0;

        if (tarn__backend_wait(tarn__libpq.PQsocket(pg),
                               step == PGRES_POLLING_READING ? POLLIN : POLLOUT, left, cancel) <= 0)
            return false;
        step = tarn__libpq.PQconnectPoll(pg);
    }
    return true;
}

/* libpq gives a login's SQLSTATE only within a verbose message: "SEVERITY:  CODE: text". */
static const char *find_sqlstate(const char *message)
{
    const char *found = NULL;

    while ((message = strstr(message, ":  ")) != NULL) {
        message += 3;
        if (strspn(message, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == SQLSTATE_SIZE &&
            starts_with(message + SQLSTATE_SIZE, ": "))
            found = message;
    }
    return found;
}

static tarn_status refuse(const backend_uri *uri, const PGconn *pg, tarn_error *err)
{
    const char *code = find_sqlstate(tarn__libpq.PQerrorMessage(pg));
    const char *message = code ? code + SQLSTATE_SIZE + 2 : tarn__libpq.PQerrorMessage(pg);
    tarn_status status = TARN_ERR_UNAVAILABLE;

    /* PgBouncer has one code, 08P01, for all its refusals. */
    if (tarn__libpq.PQconnectionNeedsPassword(pg) ||
        (code && (starts_with(code, "28") || starts_with(code, "42501") ||
                  (starts_with(code, "08P01") && tarn__libpq.PQconnectionUsedPassword(pg)))))
        status = TARN_ERR_PERMISSION;
    else if (code && starts_with(code, "3D000"))
        status = TARN_ERR_NOT_FOUND;
    tarn_error_set(err, status, "cannot connect to catalog %s: %.*s", uri->display,
                   (int)strcspn(message, "\n"), message);
    tarn__backend_codes(err, 0, code);
    return status;
}

/* libpq's own receiver prints. */
static void ignore_notice(void *user, const PGresult *notice)
{
    (void)user;
    (void)notice;
}

/* The list may come from the environment or a service file, which only libpq has read. */
static bool has_many_hosts(PGconn *pg)
{
    PQconninfoOption *options = tarn__libpq.PQconninfo(pg);
    bool found = false;

    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        found |= starts_with(option->keyword, "host") && option->val && strchr(option->val, ',');
    tarn__libpq.PQconninfoFree(options);
    return found;
}

static tarn_status finish_login(const backend_uri *uri, PGconn *pg, int64_t timeout_ms,
                                cancel_hook cancel, tarn_error *err)
{
    tarn__libpq.PQsetNoticeReceiver(pg, ignore_notice, NULL);
    tarn__libpq.PQsetErrorVerbosity(pg, PQERRORS_VERBOSE);
    if (!log_in(pg, timeout_ms, cancel)) {
        if (cancel_is_requested(cancel))
            return tarn__fail(err, TARN_ERR_CANCELLED, "cancelled while connecting to catalog %s",
                              uri->display);
        if (!has_many_hosts(pg))
            return tarn__fail(err, TARN_ERR_UNAVAILABLE,
                              "cannot connect to catalog %s: no answer within %lld ms",
                              uri->display, (long long)timeout_ms);
        /* Only libpq's blocking login moves on from a host that is silent. */
        tarn__libpq.PQreset(pg);
    }
    if (tarn__libpq.PQstatus(pg) != CONNECTION_OK)
        return refuse(uri, pg, err);
    tarn__libpq.PQsetErrorVerbosity(pg, PQERRORS_TERSE);
    return TARN_OK;
}

tarn_status tarn__postgresql_connect(const backend_uri *uri, const tarn_backend_config *config,
                                     PGconn **out, tarn_error *err)
{
    tarn_options *settings = NULL;
    int64_t timeout_ms = config->connect_timeout_ms;
    PGconn *pg = NULL;
    bool are_valid = true;
    tarn_status status = tarn_options_new(&settings, err);

    if (status == TARN_OK)
        status = fill_settings(uri, settings, err);
    if (status == TARN_OK)
        status = agree_on_timeout(uri, settings, &timeout_ms, err);
    if (status == TARN_OK) {
        pg = start(settings, &are_valid);
        status = pg ? finish_login(uri, pg, timeout_ms, tarn__backend_cancel_hook(config), err)
                    : tarn__out_of_memory(err);
    }
    if (!are_valid)
        status = tarn__error_as(err, TARN_ERR_INVALID);
    tarn_options_free(settings);
    if (status != TARN_OK)
        tarn__libpq.PQfinish(pg);
    *out = status == TARN_OK ? pg : NULL;
    return status;
}
