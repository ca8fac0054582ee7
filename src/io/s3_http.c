/* One HTTP exchange, by libcurl. A multi handle keeps a connection between requests. */
#include "io/s3.h"

#ifdef HAVE_LIBCURL

#include <stdio.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/text.h"
#include "dynamic/libcurl.h"

#define MAX_XML_REPLY_SIZE ((size_t)16 << 20)
#define MAX_ERROR_REPLY_SIZE ((size_t)64 << 10)
#define POLL_MILLIS 50

typedef struct transfer {
    CURL *curl;
    s3_cancel *cancel;
    int64_t start_millis;
    const http_request *request;
    s3_reply *reply;
    struct curl_slist *headers;
    bool is_too_long;
    unsigned sendings; /* libcurl sends again, without saying, if a kept connection dies */
} transfer;

static CURLcode start_result;

static void start_libcurl(void)
{
    start_result = tarn__libcurl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

static CURLM *take_connection(s3_client *client, const http_request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tarn__buf *idle = &client->idle_connections;
    CURLM *multi = NULL;

    if (pthread_once(&once, start_libcurl) != 0 || start_result != CURLE_OK)
        return NULL;
    if (request->is_for_credentials)
        return tarn__libcurl.curl_multi_init();
    pthread_mutex_lock(&client->mutex);
    if (idle->size) {
        idle->size -= sizeof multi;
        memcpy(&multi, idle->data + idle->size, sizeof multi);
    }
    pthread_mutex_unlock(&client->mutex);
    return multi ? multi : tarn__libcurl.curl_multi_init();
}

static void return_connection(s3_client *client, CURLM *multi)
{
    bool is_kept;

    pthread_mutex_lock(&client->mutex);
    is_kept = tarn__buf_append(&client->idle_connections, &multi, sizeof multi);
    pthread_mutex_unlock(&client->mutex);
    if (!is_kept)
        tarn__libcurl.curl_multi_cleanup(multi);
}

void tarn__s3_close_connections(s3_client *client)
{
    for (size_t i = 0; i < BUF_COUNT(&client->idle_connections, CURLM *); i++)
        tarn__libcurl.curl_multi_cleanup(BUF_ITEMS(&client->idle_connections, CURLM *)[i]);
    tarn__buf_free(&client->idle_connections);
}

static size_t receive(char *data, size_t one, size_t size, void *user)
{
    transfer *self = user;
    size_t asked = self->request->reply_limit;
    size_t limit = asked ? MAX_OF(asked, MAX_ERROR_REPLY_SIZE) : MAX_XML_REPLY_SIZE;

    (void)one;
    self->is_too_long = size > limit - self->reply->body.size;
    return !self->is_too_long && tarn__buf_append(&self->reply->body, data, size) ? size : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the signature */
static int count_sending(void *user, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer;
    (void)local;
    (void)peer_port;
    (void)local_port;
    ((transfer *)user)->sendings++;
    return CURL_PREREQFUNC_OK;
}

#define SET(option, value)                                                                         \
    (tarn__libcurl.curl_easy_setopt(self->curl, CURLOPT_##option, value) == CURLE_OK)

static bool set_headers(transfer *self)
{
    for (size_t i = 0; i < self->request->header_count; i++) {
        struct curl_slist *longer =
            tarn__libcurl.curl_slist_append(self->headers, self->request->headers[i]);

        if (!longer)
            return false;
        self->headers = longer;
    }
    return SET(HTTPHEADER, self->headers);
}

static bool set_body(transfer *self)
{
    const tarn_bytes *body = &self->request->body;

    return SET(POSTFIELDSIZE_LARGE, (curl_off_t)body->size) &&
           SET(POSTFIELDS, body->size ? (const char *)body->data : "");
}

static bool set_proxy(transfer *self, const s3_settings *settings)
{
    if (self->request->is_local)
        return SET(PROXY, "");
    if (!settings->proxy)
        return true;
    return SET(PROXY, settings->proxy) && SET(PROXYPORT, (long)settings->proxy_port) &&
           SET(PROXYTYPE, (long)(settings->proxy_has_tls ? CURLPROXY_HTTPS : CURLPROXY_HTTP)) &&
           SET(PROXYUSERNAME, settings->proxy_user) && SET(PROXYPASSWORD, settings->proxy_password);
}

static bool set_options(transfer *self, const s3_settings *settings)
{
    const http_request *request = self->request;
    long stall_seconds = (long)MIN_OF((settings->stall_millis + 999) / 1000, 30000);

    return SET(URL, request->url) && SET(PATH_AS_IS, 1L) && SET(CUSTOMREQUEST, request->method) &&
           SET(NOSIGNAL, 1L) && SET(FILETIME, 1L) && SET(USERAGENT, "tarn/" TARN_VERSION) &&
           SET(CONNECTTIMEOUT_MS, (long)MIN_OF(settings->connect_millis, INT32_MAX)) &&
           SET(LOW_SPEED_LIMIT, 1L) && SET(LOW_SPEED_TIME, stall_seconds) &&
           SET(WRITEFUNCTION, receive) && SET(WRITEDATA, self) &&
           SET(PREREQFUNCTION, count_sending) && SET(PREREQDATA, self) &&
           (!settings->ca_bundle || SET(CAINFO, settings->ca_bundle)) &&
           set_proxy(self, settings) && (request->method[0] != 'P' || set_body(self)) &&
           set_headers(self);
}

static void copy_header(CURL *curl, const char *name, char *out, size_t size)
{
    struct curl_header *header;
    bool is_there =
        tarn__libcurl.curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;

    (void)snprintf(out, size, "%s", is_there && strlen(header->value) < size ? header->value : "");
}

static void read_reply(CURL *curl, s3_reply *reply)
{
    curl_off_t modified;

    if (tarn__libcurl.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->code) != CURLE_OK)
        reply->code = 0;
    if (tarn__libcurl.curl_easy_getinfo(curl, CURLINFO_FILETIME_T, &modified) == CURLE_OK &&
        modified > 0)
        reply->modified_millis = (int64_t)modified * 1000;
    copy_header(curl, "ETag", reply->etag, sizeof reply->etag);
    copy_header(curl, "Content-Range", reply->content_range, sizeof reply->content_range);
    copy_header(curl, "x-amz-bucket-region", reply->bucket_region, sizeof reply->bucket_region);
}

static tarn_status fail_transfer(const transfer *self, CURLcode result, tarn_error *err)
{
    const char *url = self->request->url;
    const char *host = strchr(url, ':') + strlen("://");
    bool is_lasting = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_URL_MALFORMAT ||
                      result == CURLE_SSL_CACERT_BADFILE;
    const char *hint =
        result == CURLE_SSL_CONNECT_ERROR ? "; if it has no TLS, start it with http://" : "";

    if (result == CURLE_ABORTED_BY_CALLBACK)
        return tarn__fail(err, TARN_ERR_CANCELLED, "cancelled while waiting for S3");
    if (self->is_too_long)
        return tarn__fail(err, TARN_ERR_IO, "the server sent more than was asked for");
    if (self->reply->body.failed || result == CURLE_OUT_OF_MEMORY)
        return tarn__out_of_memory(err);
    return tarn__fail(err, is_lasting ? TARN_ERR_IO : TARN_ERR_UNAVAILABLE,
                      "the %s endpoint %.*s %s: %s%s", self->request->service,
                      (int)(host + strcspn(host, "/") - url), url,
                      self->sendings ? "did not answer" : "is unreachable",
                      tarn__libcurl.curl_easy_strerror(result), hint);
}

/*
 * After a cancellation all requests together get a short while to end. Removals go on for as long
 * as each is that quick, since they are how a cancelled call cleans up.
 */
static bool must_give_up(const transfer *self)
{
    s3_cancel *cancel = self->cancel;
    int64_t now = tarn__steady_millis();

    if (!cancel_is_requested(cancel->hook)) {
        cancel->since_millis = 0;
        cancel->has_stopped_removing = false;
        return false;
    }
    if (cancel->since_millis == 0)
        cancel->since_millis = now;
    if (!self->request->is_removal)
        return now - cancel->since_millis >= CANCEL_CHECK_MS;
    if (now - self->start_millis >= CANCEL_CHECK_MS)
        cancel->has_stopped_removing = true;
    return cancel->has_stopped_removing;
}

/* As curl_easy_perform(), which on a silent connection would ask only once a second. */
static CURLcode perform(transfer *self, CURLM *multi)
{
    CURLMcode code = tarn__libcurl.curl_multi_add_handle(multi, self->curl);
    int running = 1;
    int queued;

    while (code == CURLM_OK && running && !must_give_up(self)) {
        code = tarn__libcurl.curl_multi_perform(multi, &running);
        if (code == CURLM_OK && running)
            code = tarn__libcurl.curl_multi_poll(multi, NULL, 0, POLL_MILLIS, NULL);
    }
    const CURLMsg *message = tarn__libcurl.curl_multi_info_read(multi, &queued);
    CURLcode result = code == CURLM_OK ? CURLE_ABORTED_BY_CALLBACK : CURLE_OUT_OF_MEMORY;

    if (message)
        result = message->data.result;
    tarn__libcurl.curl_multi_remove_handle(multi, self->curl);
    return result;
}

tarn_status tarn__s3_exchange(s3_client *client, const http_request *request, s3_reply *reply,
                              tarn_error *err)
{
    tarn_status status = LOAD_LIBRARY(libcurl, "S3", err);

    if (status != TARN_OK)
        return status;
    CURLM *connection = take_connection(client, request);
    transfer self = {connection ? tarn__libcurl.curl_easy_init() : NULL, client->cancel,
                     tarn__steady_millis(), request, reply};
    CURLcode result = CURLE_OUT_OF_MEMORY;

    if (!self.curl) {
        tarn__libcurl.curl_multi_cleanup(connection);
        return tarn__out_of_memory(err);
    }
    tarn__buf_clear(&reply->body);
    reply->code = 0;
    if (set_options(&self, &client->settings))
        result = perform(&self, connection);
    reply->may_have_run |= self.sendings > (result == CURLE_OK ? 1U : 0U);
    if (result == CURLE_OK)
        read_reply(self.curl, reply);
    else
        status = fail_transfer(&self, result, err);
    tarn__libcurl.curl_easy_cleanup(self.curl);
    if (request->is_for_credentials)
        tarn__libcurl.curl_multi_cleanup(connection);
    else
        return_connection(client, connection);
    tarn__libcurl.curl_slist_free_all(self.headers);
    return status;
}

#else

tarn_status tarn__s3_exchange(s3_client *client, const http_request *request, s3_reply *reply,
                              tarn_error *err)
{
    (void)client;
    (void)request;
    (void)reply;
    return tarn__fail(err, TARN_ERR_UNSUPPORTED, "this tarn was built without libcurl");
}

void tarn__s3_close_connections(s3_client *client)
{
    (void)client;
}

#endif
