#include "backends/mariadb_connect.h"

#ifdef HAVE_MARIADB

#include <errmsg.h>
#include <mysqld_error.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "backends/common.h"
#include "base/bytes.h"
#include "base/options.h"
#include "base/text.h"

#define MAX_PORT 65535
/* The connector turns seconds into milliseconds within an int. */
#define MAX_TIMEOUT_SECONDS 2000000

#define MYSQL_ACCOUNT_LOCKED 3118
#define MARIADB_ACCOUNT_LOCKED 4151

typedef enum tls_mode {
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFIED
} tls_mode;

/* The connector checks a certificate only together with the host's name. */
static const struct {
    const char *name;
    tls_mode mode;
} TLS_MODES[] = {
    {"disabled", TLS_DISABLED},        {"disable", TLS_DISABLED},    {"preferred", TLS_PREFERRED},
    {"prefer", TLS_PREFERRED},         {"required", TLS_REQUIRED},   {"require", TLS_REQUIRED},
    {"trust", TLS_REQUIRED},           {"verify_ca", TLS_VERIFIED},  {"verify-ca", TLS_VERIFIED},
    {"verify_identity", TLS_VERIFIED}, {"verify-full", TLS_VERIFIED}};

static const char *const MODE_KEYS[] = {"ssl-mode", "sslMode", "sslmode"};

static const struct {
    const char *key;
    enum mysql_option option;
} TEXT_OPTIONS[] = {{"ssl-ca", MYSQL_OPT_SSL_CA},
                    {"serverSslCert", MYSQL_OPT_SSL_CA},
                    {"ssl-capath", MYSQL_OPT_SSL_CAPATH},
                    {"ssl-cert", MYSQL_OPT_SSL_CERT},
                    {"ssl-key", MYSQL_OPT_SSL_KEY},
                    {"ssl-cipher", MYSQL_OPT_SSL_CIPHER},
                    {"ssl-crl", MYSQL_OPT_SSL_CRL},
                    {"tls-version", MARIADB_OPT_TLS_VERSION},
                    {"tlsVersions", MARIADB_OPT_TLS_VERSION},
                    {"enabledTLSProtocols", MARIADB_OPT_TLS_VERSION},
                    {"enabledSslProtocolSuites", MARIADB_OPT_TLS_VERSION},
                    {"defaults-file", MYSQL_READ_DEFAULT_FILE}};

/* The Java drivers' lists of cipher suites, whose names the connector does not take. */
static const char *const SUITE_KEYS[] = {"tlsCiphersuites", "enabledSSLCipherSuites",
                                         "enabledSslCipherSuites"};

static const char *const OTHER_KEYS[] = {"user",
                                         "password",
                                         "host",
                                         "port",
                                         "dbname",
                                         "socket",
                                         "connectTimeout",
                                         "sessionVariables",
                                         "useSSL",
                                         "requireSSL",
                                         "useSsl",
                                         "verifyServerCertificate",
                                         "trustServerCertificate"};

typedef struct login {
    const backend_uri *uri;
    mysql_wait_fn wait;
    tls_mode tls;
    bool server_has_tls; /* as the last attempt found */
    int64_t port;
    int64_t connect_ms;
    int64_t silence_ms;
} login;

static const char *setting(const login *how, const char *key)
{
    return tarn_options_get(how->uri->settings, key);
}

static bool is_known(const char *key)
{
    bool found = false;

    for (size_t i = 0; i < COUNT_OF(MODE_KEYS); i++)
        found |= strcmp(key, MODE_KEYS[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(TEXT_OPTIONS); i++)
        found |= strcmp(key, TEXT_OPTIONS[i].key) == 0;
    for (size_t i = 0; i < COUNT_OF(SUITE_KEYS); i++)
        found |= strcmp(key, SUITE_KEYS[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(OTHER_KEYS); i++)
        found |= strcmp(key, OTHER_KEYS[i]) == 0;
    return found;
}

/* Without a mode: the Java drivers' older switches, and a CA, which is given to be used. */
static tarn_status infer_tls_mode(login *how, tarn_error *err)
{
    bool has_switch = setting(how, "useSSL") || setting(how, "useSsl");
    bool verify =
        setting(how, "ssl-ca") || setting(how, "ssl-capath") || setting(how, "serverSslCert");
    bool use = true;
    bool require = false;
    bool trust = false;
    const struct {
        const char *key;
        bool *value;
    } switches[] = {{"useSSL", &use},
                    {"useSsl", &use},
                    {"requireSSL", &require},
                    {"verifyServerCertificate", &verify},
                    {"trustServerCertificate", &trust}};

    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        tarn_status status = tarn__uri_bool(how->uri, switches[i].key, switches[i].value, err);

        if (status != TARN_OK)
            return status;
    }
    require |= has_switch;
    /* MariaDB's Java driver checks the certificate unless it is told not to. */
    verify |= has_switch && how->uri->is_jdbc && how->uri->is_mariadb && !trust;
    if (!use)
        how->tls = TLS_DISABLED;
    else if (verify)
        how->tls = TLS_VERIFIED;
    else
        how->tls = require ? TLS_REQUIRED : TLS_PREFERRED;
    return TARN_OK;
}

static tarn_status read_tls_mode(login *how, tarn_error *err)
{
    const char *name = NULL;

    for (size_t i = 0; i < COUNT_OF(MODE_KEYS) && !name; i++)
        name = setting(how, MODE_KEYS[i]);
    if (!name)
        return infer_tls_mode(how, err);
    for (size_t i = 0; i < COUNT_OF(TLS_MODES); i++) {
        if (tarn__equal_fold(str_of(name), TLS_MODES[i].name)) {
            how->tls = TLS_MODES[i].mode;
            return TARN_OK;
        }
    }
    return tarn__fail(err, TARN_ERR_INVALID,
                      "ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or "
                      "VERIFY_IDENTITY");
}

static tarn_status read_login(login *how, tarn_error *err)
{
    const tarn_options *settings = how->uri->settings;
    const char *host = setting(how, "host");
    const char *file = setting(how, "defaults-file");
    tarn_status status = TARN_OK;

    if (!setting(how, "dbname"))
        return tarn__fail(err, TARN_ERR_INVALID,
                          "invalid catalog URI: name a database, as in mysql://HOST/DATABASE");
    if (host && strchr(host, ','))
        return tarn__fail(err, TARN_ERR_INVALID, "invalid catalog URI: MySQL takes one host");
    /* The connector would go on without the file, and so perhaps to another server. */
    if (file && access(file, R_OK) != 0) {
        tarn__error_from_errno(err, errno, "cannot read the defaults-file %s", file);
        return tarn__error_as(err, TARN_ERR_INVALID);
    }
    for (size_t i = 0; status == TARN_OK && i < tarn_options_count(settings); i++)
        if (!is_known(tarn_options_key(settings, i)))
            status = tarn__uri_unknown_setting(how->uri, tarn_options_key(settings, i), err);
    if (status == TARN_OK)
        status = tarn__option_int(settings, "port", 1, MAX_PORT, &how->port, err);
    if (status == TARN_OK)
        status = tarn__option_int(settings, "connectTimeout", 0, INT32_MAX, &how->connect_ms, err);
    return status == TARN_OK ? read_tls_mode(how, err) : status;
}

static int set_timeout(MYSQL *mysql, enum mysql_option option, int64_t millis)
{
    unsigned seconds = (unsigned)MIN_OF((millis + 999) / 1000, MAX_TIMEOUT_SECONDS);

    return seconds ? tarn__libmariadb.mysql_optionsv(mysql, option, &seconds) : 0;
}

static bool set_options(MYSQL *mysql, const login *how)
{
    my_bool use_tls = (my_bool)(how->tls != TLS_DISABLED);
    my_bool verify = (my_bool)(how->tls == TLS_VERIFIED);
    unsigned tcp = MYSQL_PROTOCOL_TCP;
    unsigned off = 0;
    int failed = tarn__libmariadb.mysql_optionsv(mysql, MYSQL_READ_DEFAULT_GROUP, "tarn");

    failed |= tarn__libmariadb.mysql_optionsv(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    failed |= tarn__libmariadb.mysql_optionsv(mysql, MARIADB_OPT_IO_WAIT, how->wait);
    failed |= tarn__libmariadb.mysql_optionsv(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
    failed |= tarn__libmariadb.mysql_optionsv(mysql, MYSQL_OPT_SSL_ENFORCE, &use_tls);
    failed |= tarn__libmariadb.mysql_optionsv(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
    failed |= set_timeout(mysql, MYSQL_OPT_CONNECT_TIMEOUT, how->connect_ms);
    failed |= set_timeout(mysql, MYSQL_OPT_READ_TIMEOUT, how->silence_ms);
    failed |= set_timeout(mysql, MYSQL_OPT_WRITE_TIMEOUT, how->silence_ms);
    /* The connector would take "localhost" for its socket, whatever the port. */
    if ((how->port || how->uri->is_jdbc) && !setting(how, "socket"))
        failed |= tarn__libmariadb.mysql_optionsv(mysql, MYSQL_OPT_PROTOCOL, &tcp);
    for (size_t i = 0; i < COUNT_OF(TEXT_OPTIONS); i++) {
        const char *value = setting(how, TEXT_OPTIONS[i].key);

        if (value && (use_tls || TEXT_OPTIONS[i].option == MYSQL_READ_DEFAULT_FILE))
            failed |= tarn__libmariadb.mysql_optionsv(mysql, TEXT_OPTIONS[i].option, value);
    }
    return !failed;
}

static tarn_status refuse(const login *how, MYSQL *mysql, tarn_error *err)
{
    unsigned code = tarn__libmariadb.mysql_errno(mysql);
    tarn_status status = TARN_ERR_UNAVAILABLE;

    if (code == ER_BAD_DB_ERROR)
        status = TARN_ERR_NOT_FOUND;
    else if (code == ER_DBACCESS_DENIED_ERROR || code == ER_HOST_NOT_PRIVILEGED ||
             code == ER_ACCESS_DENIED_NO_PASSWORD_ERROR || code == ER_MUST_CHANGE_PASSWORD_LOGIN ||
             code == MYSQL_ACCOUNT_LOCKED || code == MARIADB_ACCOUNT_LOCKED ||
             starts_with(tarn__libmariadb.mysql_sqlstate(mysql), "28"))
        status = TARN_ERR_PERMISSION;
    tarn_error_set(err, status, "cannot connect to catalog %s: %s", how->uri->display,
                   tarn__libmariadb.mysql_error(mysql));
    if (code == CR_SSL_CONNECTION_ERROR && how->tls == TLS_VERIFIED && how->server_has_tls)
        tarn__error_append(err, "; even under VERIFY_CA the certificate must name the host, so "
                                "connect by a name that it has, and give its CA as ssl-ca");
    tarn__backend_codes(err, (int)code, tarn__libmariadb.mysql_sqlstate(mysql));
    return status;
}

static bool lists_suite(const char *list, const char *suite)
{
    tarn_str item;

    while (tarn__next_item(&list, &item))
        if (tarn__equal_fold(item, suite))
            return true;
    return false;
}

/* Java and OpenSSL share the names of TLS 1.3's suites. For older ones, ssl-cipher stands in. */
static tarn_status check_suite(const login *how, const char *suite, tarn_error *err)
{
    if (!suite || (setting(how, "ssl-cipher") && !starts_with(suite, "TLS_")))
        return TARN_OK;
    for (size_t i = 0; i < COUNT_OF(SUITE_KEYS); i++) {
        const char *list = setting(how, SUITE_KEYS[i]);

        if (list && *list && !lists_suite(list, suite))
            return tarn__fail(err, TARN_ERR_INVALID,
                              "cannot connect to catalog %s: the cipher suite %s is not named in "
                              "%s; add it, or choose by tls-version and ssl-cipher",
                              how->uri->display, suite, SUITE_KEYS[i]);
    }
    return TARN_OK;
}

/* The connector may go on without TLS, and an option file overrides what we set. */
static tarn_status check_session(const login *how, MYSQL *mysql, tarn_error *err)
{
    my_bool verified = 0;
    my_bool off = 0;

    /* A silent reconnection would lose the lock and the transaction. */
    tarn__libmariadb.mysql_optionsv(mysql, MYSQL_OPT_RECONNECT, &off);
    tarn__libmariadb.mysql_get_optionv(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verified);
    if (how->tls >= TLS_REQUIRED && !tarn__libmariadb.mysql_get_ssl_cipher(mysql))
        return tarn__fail(err, TARN_ERR_UNAVAILABLE,
                          "cannot connect to catalog %s: TLS is required, but the server has none",
                          how->uri->display);
    if (how->tls == TLS_VERIFIED && !verified)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "cannot connect to catalog %s: an option file turns off the check of "
                          "the server's certificate",
                          how->uri->display);
    return check_suite(how, tarn__libmariadb.mysql_get_ssl_cipher(mysql), err);
}

static tarn_status log_in(login *how, MYSQL **out, unsigned *code, tarn_error *err)
{
    MYSQL *mysql = tarn__libmariadb.mysql_init(NULL);
    tarn_status status;

    if (!mysql || !set_options(mysql, how)) {
        status = tarn__out_of_memory(err);
    } else if (!tarn__libmariadb.mysql_real_connect(mysql, setting(how, "host"),
                                                    setting(how, "user"), setting(how, "password"),
                                                    setting(how, "dbname"), (unsigned)how->port,
                                                    setting(how, "socket"), CLIENT_FOUND_ROWS)) {
        how->server_has_tls = (mysql->server_capabilities & CLIENT_SSL) != 0;
        status = refuse(how, mysql, err);
    } else {
        status = check_session(how, mysql, err);
    }
    *code = mysql ? tarn__libmariadb.mysql_errno(mysql) : 0;
    if (status != TARN_OK)
        tarn__libmariadb.mysql_close(mysql);
    *out = status == TARN_OK ? mysql : NULL;
    return status;
}

/* The connector ignores SIGPIPE for the whole process, which is not ours to decide. */
static void start_library(void)
{
    struct sigaction action;
    bool is_saved = sigaction(SIGPIPE, NULL, &action) == 0;

    tarn__libmariadb.mysql_server_init(0, NULL, NULL);
    if (is_saved)
        sigaction(SIGPIPE, &action, NULL);
}

tarn_status tarn__mysql_connect(const backend_uri *uri, const tarn_backend_config *config,
                                mysql_wait_fn wait, MYSQL **out, tarn_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    login how = {.uri = uri, .wait = wait, .connect_ms = config->connect_timeout_ms};
    unsigned code = 0;

    *out = NULL;
    if (config->statement_timeout_ms > 0)
        how.silence_ms = config->statement_timeout_ms + config->lock_wait_ms;
    pthread_once(&once, start_library);
    tarn_status status = read_login(&how, err);
    if (status == TARN_OK)
        status = log_in(&how, out, &code, err);
    /* Java's drivers do without TLS only if the server has none, not after a failed handshake. */
    if (code == CR_SSL_CONNECTION_ERROR && how.tls == TLS_PREFERRED &&
        !(uri->is_jdbc && how.server_has_tls)) {
        how.tls = TLS_DISABLED;
        status = log_in(&how, out, &code, err);
    }
    return status;
}

#endif
