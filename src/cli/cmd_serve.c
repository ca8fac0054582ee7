/* tarn serve: the catalog over HTTP. */
#include "cli/cli.h"

#include "serve/serve.h"

#define DEFAULT_INTERVAL_SECONDS 2
#define MAX_INTERVAL_SECONDS 86400

static void say_where(void *user, const char *url)
{
    const cli_call *call = user;

    if (call->json)
        printf("{\"url\": \"%s\"}\n", url); /* one line, for a program that waits for it */
    else
        cli_say("Listening on %s", url);
    fflush(stdout);
}

static tarn_status run_serve(cli_call *call, tarn_error *err)
{
    serve_options options = {
        .address = cli_has(call, "listen") ? cli_value(call, "listen") : SERVE_DEFAULT_ADDRESS,
        .tokens_file = cli_value(call, "tokens"),
        .tls_cert_file = cli_value(call, "tls-cert"),
        .tls_key_file = cli_value(call, "tls-key"),
        .index_poll_seconds = cli_has(call, "index") ? DEFAULT_INTERVAL_SECONDS : 0,
        .on_listening = say_where,
        .user = call,
    };

    if (!options.tls_cert_file != !options.tls_key_file)
        return cli_fail(err, TARN_ERR_INVALID, "--tls-cert and --tls-key go together");
    if (cli_has(call, "interval") && !cli_has(call, "index"))
        return cli_fail(err, TARN_ERR_INVALID, "--interval needs --index");
    tarn_status status =
        cli_integer(call, "interval", 1, MAX_INTERVAL_SECONDS, &options.index_poll_seconds, err);

    if (status != TARN_OK)
        return status;
    status = cli_options(call, &options.catalog, err);
    return status == TARN_OK ? serve_run(&options, err) : status;
}

static const cli_flag serve_flags[] = {
    {"listen", "HOST:PORT",
     "where to listen (default " SERVE_DEFAULT_ADDRESS "); port 0 takes any free port"},
    {"tokens", "FILE", "ask for bearer tokens: a line 'TOKEN read' or 'TOKEN write' for each"},
    {"tls-cert", "FILE", "serve HTTPS with this PEM certificate chain"},
    {"tls-key", "FILE", "the certificate's PEM key"},
    {"index", NULL, "keep every table's deep index current"},
    {"interval", "SECONDS",
     "with --index, the pause between looks for other writers' commits (default 2)"},
    {0},
};

const cli_command cli_serve_commands[] = {
    {.name = "serve",
     .operands = "",
     .summary = "serve the catalog over Paimon's REST protocol, and plans over HTTP",
     .details = "An address other than loopback needs --tokens. Each request is logged to standard "
                "error. SIGHUP reads the tokens again, and SIGTERM stops the server once the "
                "requests in flight are done.",
     .example = "tarn serve --listen 127.0.0.1:8181 --index",
     .flags = serve_flags,
     .run = run_serve},
    {0},
};
