/* How long to wait before a request is sent again. The options and their defaults are Hadoop's. */
#include "io/s3.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/options.h"
#include "base/text.h"

#define LONGEST_WAIT_MILLIS 20000
#define MAX_RETRY_LIMIT 100

static tarn_status read_backoff(const s3_client *client, const char *limit, const char *interval,
                                s3_backoff *backoff, tarn_error *err)
{
    tarn_status status = tarn__option_int(client->options, tarn__s3_key(client, limit), 0,
                                          MAX_RETRY_LIMIT, &backoff->limit, err);

    if (status != TARN_OK)
        return status;
    return tarn__option_millis(client->options, tarn__s3_key(client, interval),
                               &backoff->first_millis, err);
}

tarn_status tarn__s3_read_retry_options(const s3_client *client, s3_settings *settings,
                                        tarn_error *err)
{
    const char *variable = tarn__aws_variable("AWS_MAX_ATTEMPTS");
    int64_t attempts;

    settings->on_failure = (s3_backoff){7, 500};
    settings->on_throttle = (s3_backoff){20, 100};
    if (variable && tarn__parse_int64(tarn__trim(str_of(variable)), &attempts) && attempts > 0)
        settings->on_failure.limit = settings->on_throttle.limit =
            MIN_OF(attempts - 1, MAX_RETRY_LIMIT);
    tarn_status status =
        read_backoff(client, "retry.limit", "retry.interval", &settings->on_failure, err);

    if (status != TARN_OK)
        return status;
    /* A limit given alone is for throttling too. */
    if (tarn__s3_key(client, "retry.limit"))
        settings->on_throttle.limit = settings->on_failure.limit;
    return read_backoff(client, "retry.throttle.limit", "retry.throttle.interval",
                        &settings->on_throttle, err);
}

s3_retry tarn__s3_retry_start(const s3_client *client)
{
    return (s3_retry){client, tarn__steady_millis()};
}

/* Negative if there is to be no other attempt. */
static int64_t next_wait(s3_retry *retry, s3_failure failure)
{
    const s3_settings *settings = &retry->client->settings;
    bool is_throttled = failure == S3_THROTTLED;
    const s3_backoff *backoff = is_throttled ? &settings->on_throttle : &settings->on_failure;
    unsigned *count = is_throttled ? &retry->throttles : &retry->failures;
    int64_t patience =
        failure == S3_UNREACHABLE ? settings->connect_millis : settings->stall_millis;
    int64_t now = tarn__steady_millis();

    if (failure == S3_REFUSED || *count >= backoff->limit)
        return -1;
    int64_t wait = tarn__backoff_millis((*count)++, backoff->first_millis,
                                        MAX_OF(LONGEST_WAIT_MILLIS, backoff->first_millis));

    /* The timeouts bound a run of failures. A server that throttles is alive, and is waited for. */
    if (is_throttled)
        retry->since_millis = now + wait;
    else if (patience && now + wait - retry->since_millis >= patience)
        return -1;
    return wait;
}

bool tarn__s3_retry_wait(s3_retry *retry, s3_failure failure, tarn_status *status, tarn_error *err)
{
    int64_t wait = next_wait(retry, failure);

    if (wait < 0)
        return false;
    if (tarn__cancel_sleep(retry->client->cancel->hook, wait))
        return true;
    *status = tarn__fail(err, TARN_ERR_CANCELLED, "cancelled while waiting for S3");
    return false;
}
