/*
 * The load for bench/serve.py. Both forms print the seconds that COUNT calls took, WIDTH of them at
 * a time, and then the answer of one.
 *
 *   bench_serve library WIDTH COUNT URI WAREHOUSE POOL_SIZE TABLE [FILTER]
 *       Threads get the table, or with a filter plan it, as the server does for a request.
 *   bench_serve http WIDTH COUNT PORT REQUEST
 *       Connections to that port of loopback each send the request's bytes, and wait for the reply.
 */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include <tarn/plan.h>
#include <tarn/remote.h>

#define MAX_WIDTH 256
#define MAX_REPLY_SIZE 16384

static void require(bool ok, const char *message)
{
    if (ok)
        return;
    (void)fprintf(stderr, "bench_serve: %s\n", message);
    exit(1);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* ---- In process ---- */

typedef struct library_load {
    tarn_catalog *catalog;
    const char *table;
    const char *where;
    atomic_long left;
} library_load;

static void plan_table(const tarn_table *table, const char *where, bool prints)
{
    tarn_plan_options options = TARN_INIT(tarn_plan_options);
    tarn_filter *filter;
    tarn_plan *plan;
    tarn_error err;

    require(tarn_filter_parse(where, &filter, &err) == TARN_OK, err.message);
    options.filter = filter;
    require(tarn_plan_create(table, &options, &plan, &err) == TARN_OK, err.message);
    for (size_t i = 0; prints && i < tarn_plan_file_count(plan); i++)
        puts(tarn_plan_file(plan, i)->path);
    tarn_plan_free(plan);
    tarn_filter_free(filter);
}

static void call_library(const library_load *load, bool prints)
{
    tarn_table_origin origin = TARN_INIT(tarn_table_origin);
    tarn_table *table;
    tarn_error err;

    require(tarn_table_open(load->catalog, "bench", load->table, &table, &err) == TARN_OK,
            err.message);
    if (load->where)
        plan_table(table, load->where, prints);
    else
        require(tarn_table_get_origin(table, &origin, &err) == TARN_OK, err.message);
    if (prints && !load->where)
        puts(origin.id);
    tarn_table_free(table);
}

static void *call_until_done(void *user)
{
    library_load *load = user;

    while (atomic_fetch_sub(&load->left, 1) > 0)
        call_library(load, false);
    return NULL;
}

static double run_threads(library_load *load, long width, long count)
{
    pthread_t threads[MAX_WIDTH];
    double start = now();

    load->left = count;
    for (long i = 0; i < width; i++)
        require(pthread_create(&threads[i], NULL, call_until_done, load) == 0, "no thread");
    for (long i = 0; i < width; i++)
        pthread_join(threads[i], NULL);
    return now() - start;
}

static void load_library(long width, long count, char **arguments)
{
    tarn_catalog_config config = TARN_INIT(tarn_catalog_config);
    library_load load = {.table = arguments[3], .where = arguments[4]};
    tarn_options *options;
    tarn_error err;

    require(tarn_options_new(&options, &err) == TARN_OK &&
                tarn_options_set(options, "client-pool-size", arguments[2], &err) == TARN_OK,
            err.message);
    config.uri = arguments[0];
    config.warehouse = arguments[1];
    config.options = options;
    require(tarn_catalog_open(&config, &load.catalog, &err) == TARN_OK, err.message);
    /* The server has its connections and prepared statements already. */
    run_threads(&load, width, count / 5 + width);
    printf("%.9f\n", run_threads(&load, width, count));
    call_library(&load, true);
    tarn_catalog_close(load.catalog);
    tarn_options_free(options);
}

/* ---- Over HTTP ---- */

typedef struct client {
    int socket;
    size_t size;
    char reply[MAX_REPLY_SIZE];
} client;

static void send_request(client *sender, const char *request)
{
    size_t size = strlen(request);

    sender->size = 0;
    require(write(sender->socket, request, size) == (ssize_t)size, "cannot send a request");
}

/* Read what has come. The body once it is whole, and otherwise NULL. */
static const char *receive(client *receiver)
{
    static const char LENGTH[] = "Content-Length: ";
    char *reply = receiver->reply;
    ssize_t got =
        read(receiver->socket, reply + receiver->size, MAX_REPLY_SIZE - 1 - receiver->size);

    require(got > 0, "a connection was closed, or a reply is too long");
    receiver->size += (size_t)got;
    reply[receiver->size] = '\0';
    const char *blank_line = strstr(reply, "\r\n\r\n");

    if (!blank_line)
        return NULL;
    const char *length = strstr(reply, LENGTH);
    const char *body = blank_line + 4;

    require(length && strncmp(reply, "HTTP/1.1 200", 12) == 0, reply);
    return strlen(body) == strtoul(length + strlen(LENGTH), NULL, 10) ? body : NULL;
}

static void load_http(long width, long count, long port, const char *request)
{
    static client clients[MAX_WIDTH];
    const struct sockaddr_in server = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int watcher = epoll_create1(0);
    const char *body = "";
    long sent = 0;
    double start = now();

    for (; sent < width && sent < count; sent++) {
        client *each = &clients[sent];
        struct epoll_event event = {EPOLLIN, {.ptr = each}};

        each->socket = socket(AF_INET, SOCK_STREAM, 0);
        require(each->socket >= 0 &&
                    connect(each->socket, (const struct sockaddr *)&server, sizeof server) == 0 &&
                    epoll_ctl(watcher, EPOLL_CTL_ADD, each->socket, &event) == 0,
                "cannot connect");
        send_request(each, request);
    }
    for (long answered = 0; answered < count;) {
        struct epoll_event events[MAX_WIDTH];
        int ready = epoll_wait(watcher, events, MAX_WIDTH, -1);

        for (int i = 0; i < ready; i++) {
            const char *whole = receive(events[i].data.ptr);

            if (!whole)
                continue;
            body = whole;
            answered++;
            if (sent++ < count)
                send_request(events[i].data.ptr, request);
        }
    }
    printf("%.9f\n%s\n", now() - start, body);
}

int main(int argc, char **argv)
{
    require(argc >= 6, "usage: library|http WIDTH COUNT ...");
    long width = strtol(argv[2], NULL, 10);
    long count = strtol(argv[3], NULL, 10);

    require(width > 0 && width <= MAX_WIDTH && count > 0, "a count is out of range");
    if (strcmp(argv[1], "http") == 0) {
        load_http(width, count, strtol(argv[4], NULL, 10), argv[5]);
        return 0;
    }
    require(argc >= 8, "usage: library WIDTH COUNT URI WAREHOUSE POOL_SIZE TABLE [FILTER]");
    load_library(width, count, argv + 4);
    return 0;
}
